"""Striate's own files of tensors."""

import pytest
import torch

from striate import InputError
from striate.io import torch_files
from striate.io.files import FORMAT_VERSION


def test_content_comes_back_and_the_bytes_do_not_follow_the_name(tmp_path):
    content = {"state": {"weight": torch.arange(3.0)}, "epoch": 2}
    for name in ("a.pt", "b.pt"):
        torch_files.write(tmp_path / name, content)
    torch.testing.assert_close(torch_files.read(tmp_path / "a.pt"), content)
    assert (tmp_path / "a.pt").read_bytes() == (tmp_path / "b.pt").read_bytes()


def test_the_first_format_opens(tmp_path):
    torch.save({"format_version": 1, "checkpoint": None}, tmp_path / "a.pt")
    assert torch_files.read(tmp_path / "a.pt") == {"checkpoint": None}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "missing or damaged"),
        (lambda path: path.write_bytes(b"PK"), "missing or damaged"),
        (lambda path: torch.save(torch.ones(1), path), "not written by Striate"),
        (lambda path: torch.save({"format_version": FORMAT_VERSION + 1}, path), "later release"),
    ],
)
def test_any_other_file_is_refused(tmp_path, make, message):
    make(tmp_path / "a.pt")
    with pytest.raises(InputError, match=f"a.pt .*{message}"):
        torch_files.read(tmp_path / "a.pt")
