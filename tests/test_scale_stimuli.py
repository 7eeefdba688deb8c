"""Digits and letters: how they are drawn, and what users' folders may look like."""

import gzip
import threading
import unicodedata
from functools import partial
from hashlib import md5
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import scale_data
import torch
from PIL import Image
from scale_data import glyph, idx, write_letters, write_mnist
from scipy.ndimage import gaussian_filter
from torch.testing import assert_close
from torchvision.datasets import MNIST

from striate import InputError
from striate.studies.scale import letters, mnist
from striate.studies.scale.digits import render, render_each
from striate.studies.scale.presets import PRESETS, SCALES

COUNTS = {"train": 40, "validation": 10, "test": 4}


def literal_digit(digit, scale, canvas, smooth):
    side = 2 * round(14 * scale)
    resized = Image.fromarray(digit.float().numpy()).resize((side, side), Image.Resampling.BICUBIC)
    start = (side - canvas) // 2
    image = np.array(resized.crop((start, start, start + canvas, start + canvas))).clip(0, 255)
    if not smooth:
        return image / 255
    image = gaussian_filter(image, 7 * scale / 8, mode="constant")
    y, black, white = (2 / np.pi * np.arctan(0.02 * (x - 128)) for x in (image, 0, 255))
    return (y - black) / (white - black)


@pytest.mark.parametrize("smooth", [True, False])
def test_digits_follow_the_recipe_at_every_scale(smooth):
    digits = scale_data.digits(len(SCALES))[0]
    found = render_each(digits, SCALES, 112, smooth)
    for image, digit, scale in zip(found, digits, SCALES, strict=True):
        np.testing.assert_allclose(image[0], literal_digit(digit, scale, 112, smooth), atol=2e-3)
    assert render(digits, 1, 112)[..., 0, 0].abs().max() < 1e-6


@pytest.mark.parametrize(
    "name",
    [
        "{part}-{kind}-idx{axes}-ubyte",
        "MNIST/raw/{part}-{kind}-idx{axes}-ubyte.gz",
        "{part}-{kind}.idx{axes}-ubyte",
        "{part}-{kind}-idx{axes}-ubyte/{part}-{kind}-idx{axes}-ubyte",
    ],
)
def test_mnist_is_read_in_its_usual_layouts_and_validation_is_held_out(tmp_path, name):
    splits, (digits, labels) = (
        mnist.splits(write_mnist(tmp_path, name), COUNTS),
        scale_data.digits(60),
    )
    assert_close(splits["train"], (digits[:40], labels[:40]))
    assert_close(splits["validation"], (digits[50:], labels[50:]))
    assert_close(splits["test"], (digits[:4], labels[:4]))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("train-images", lambda data: data[:-30], "cannot be read"),
        ("train-images", lambda data: gzip.decompress(data)[:-1], "cut short"),
        ("t10k-images", lambda data: b"<html>403 Forbidden</html>", "cannot be read"),
        ("t10k-images", lambda data: b"", "cannot be read"),
        ("t10k-images", lambda data: idx(torch.zeros(10, 32, 32)), "28 × 28"),
        ("train-labels", lambda data: idx(torch.zeros(59)), "for each of the 60"),
        ("train-labels", lambda data: idx(torch.arange(60)), "from 0 to 9"),
    ],
)
def test_a_bad_file_of_mnist_is_named(tmp_path, name, damage, message):
    (path,) = write_mnist(tmp_path).glob(f"{name}*")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path.name} .*{message}.*Download it again"):
        mnist.splits(tmp_path, COUNTS)


def test_a_wrong_folder_of_mnist_is_explained(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        mnist.splits(tmp_path / "absent", COUNTS)
    with pytest.raises(InputError, match="has 50 digits for the train set"):
        mnist.splits(write_mnist(tmp_path), COUNTS | {"train": 51})
    (tmp_path / "t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(InputError, match="lacks t10k-labels-idx1-ubyte"):
        mnist.splits(tmp_path, COUNTS)


def test_mnist_is_downloaded_whole_or_not_at_all(tmp_path, monkeypatch):
    served, target = write_mnist(tmp_path / "served"), tmp_path / "mnist"
    files = [(path.name, md5(path.read_bytes()).hexdigest()) for path in sorted(served.iterdir())]
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(MNIST, "mirrors", [f"http://127.0.0.1:{server.server_port}/"])
        monkeypatch.setattr(MNIST, "resources", [*files, ("absent.gz", None)])
        with pytest.raises(InputError, match=r"cannot be downloaded.*scale\.mnist"):
            mnist.download(target)
        assert list(tmp_path.iterdir()) == [served]
        monkeypatch.setattr(MNIST, "resources", files)
        assert_close(mnist.splits(mnist.download(target), COUNTS), mnist.splits(served, COUNTS))
        server.shutdown()
    assert mnist.download(target) == target


def test_the_real_mnist_fills_the_papers_splits(real_data):
    splits = mnist.splits(real_data / "mnist", PRESETS["paper"]["digits"])
    assert [len(labels) for _, labels in splits.values()] == [50_000, 10_000, 10_000]
    assert splits["train"][1][:5].tolist() == [5, 0, 4, 1, 9]
    assert splits["test"][1][:5].tolist() == [7, 2, 1, 0, 4]


def test_the_substitutes_are_54_letters_that_differ_in_one_component():
    stimuli = letters.stimuli(None)
    for pair in stimuli["pairs"]:
        target, distractor = (unicodedata.normalize("NFD", letter) for letter in pair)
        assert sum(a != b for a, b in zip(target, distractor, strict=True)) == 1
    for images, side in zip(stimuli["images"].values(), (13, 52, 130), strict=True):
        assert images.shape == (27, 2, 224, 224)
        assert len({image.numpy().tobytes() for image in images.flatten(0, 1)}) == 54
        for image in images.flatten(0, 1):
            left, top, right, bottom = Image.fromarray(image.numpy()).getbbox()
            assert max(right - left, bottom - top) == side


@pytest.mark.parametrize(
    ("name", "look"),
    [
        ("{role}_{pair}.JPG", {"ground": 255, "ink": 0}),
        ("{Role}s/{pair}.bmp", {"mode": "RGB", "ground": (230, 220, 200), "ink": (0, 0, 90)}),
        ("pair {pair}/{role}.png", {"mode": "RGBA", "ground": (0,) * 4, "ink": (0, 0, 0, 255)}),
        ("=$쌍{pair} ({Role}).tif", {"mode": "LA", "ground": (255, 0), "ink": (255, 255)}),
    ],
)
def test_a_users_letters_are_paired_and_made_white_on_black(tmp_path, name, look):
    expected = letters.stimuli(write_letters(tmp_path / "plain"))
    folder = write_letters(tmp_path / "own", name, **look)
    for litter in (".DS_Store", "._1_target.png", "Thumbs.db", "notes.txt"):
        (folder / litter).write_text("litter")
    found = letters.stimuli(folder)
    assert expected["pairs"] == ["1", "2", "10"] and len(found["pairs"]) == 3
    for size, images in found["images"].items():
        ink = expected["images"][size].float()
        assert ((images - ink).abs().sum((2, 3)) < 0.1 * ink.sum((2, 3))).all()


@pytest.mark.parametrize(
    ("name", "image", "message"),
    [
        ("2_distractor.png", None, "2_target.png has no distractor"),
        ("3a.png", glyph("A", 50), "3a.png is not clearly a target"),
        ("2_target.jpg", glyph("A", 50), "2_target.png are the target of one pair"),
        ("2_target.png", glyph(" ", 50), "2_target.png is blank"),
        ("2_target.png", glyph("Q", 150), "2_distractor.png show the same"),
        ("2_target.png", Image.linear_gradient("L").point(lambda x: 255 * (x > 99)), "margin"),
    ],
)
def test_a_bad_letter_is_named(tmp_path, name, image, message):
    path = write_letters(tmp_path) / name
    image.save(path) if image else path.unlink()
    with pytest.raises(InputError, match=message):
        letters.stimuli(tmp_path)


def test_a_wrong_folder_of_letters_is_explained(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        letters.stimuli(tmp_path / "absent")
    with pytest.raises(InputError, match=r"holds 0 pairs.*01_target\.png"):
        letters.stimuli(tmp_path)


def test_a_letter_on_a_card_or_in_another_format_is_not_misread_or_dropped(tmp_path):
    (write_letters(tmp_path) / "7_target.HEIC").touch()
    with pytest.raises(InputError, match=r"7_target\.HEIC cannot be read"):
        letters.stimuli(tmp_path)
    card = Image.new("RGBA", (60, 60))
    card.paste("white", (10, 10, 50, 50))
    card.paste("black", (25, 20, 35, 40))
    card.save(tmp_path / "card.png")
    with pytest.raises(InputError, match="on a card"):
        letters.read_ink(tmp_path / "card.png")
