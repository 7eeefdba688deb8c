"""MNIST's four IDX files, found or downloaded, and split for training, validation and testing."""

import gzip
import math
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from striate.errors import InputError
from striate.io.files import atomic
from striate.studies.scale.mnist_files import FILES, find
from striate.studies.scale.presets import CLASSES

SIDE = 28
GZIP, UNSIGNED_BYTES = b"\x1f\x8b", b"\0\0\x08"
AGAIN = "Download it again, or remove `scale.mnist` to have MNIST downloaded."

Split = tuple[Tensor, Tensor]  # (N, 28, 28) bytes, and (N,) labels


def splits(folder: Path, counts: Mapping[str, int]) -> dict[str, Split]:
    """Validation digits come from the last sixth of the training file: MNIST's last 10,000."""
    paths = find(folder)
    train, test = (labelled(*(paths[name] for name in FILES[part])) for part in ("train", "test"))
    cut = len(train[0]) * 5 // 6
    pools = {"train": [x[:cut] for x in train], "validation": [x[cut:] for x in train]}
    chosen = {}
    for split, (digits, labels) in (pools | {"test": list(test)}).items():
        if len(digits) < (count := counts[split]):
            raise InputError(
                f"{folder} has {len(digits)} digits for the {split} set, but the preset takes "
                f"{count}. Give the whole of MNIST, or set `scale.max_digits`."
            )
        chosen[split] = digits[:count].clone(), labels[:count].long()
    return chosen


def labelled(digits_file: Path, labels_file: Path) -> Split:
    digits, labels = read_idx(digits_file), read_idx(labels_file)
    if digits.shape[1:] != (SIDE, SIDE):
        raise InputError(f"{digits_file} holds no images of {SIDE} × {SIDE} pixels. {AGAIN}")
    if labels.shape != (len(digits),) or labels.max() >= CLASSES:
        raise InputError(
            f"{labels_file} does not hold a label from 0 to 9 for each of the {len(digits)} "
            f"images in {digits_file.name}. {AGAIN}"
        )
    return digits, labels


def read_idx(path: Path) -> Tensor:
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(GZIP) else data  # whatever its name says
        shape = struct.unpack_from(f">{data[3]}I", data, offset=4)
    except (OSError, EOFError, zlib.error, IndexError, struct.error) as error:
        raise InputError(f"{path} cannot be read ({error}). {AGAIN}") from error
    values = bytearray(data[4 + 4 * len(shape) :])
    if not data.startswith(UNSIGNED_BYTES) or not 0 < len(values) == math.prod(shape):
        raise InputError(f"{path} is cut short, or is no IDX file. {AGAIN}")
    return torch.frombuffer(values, dtype=torch.uint8).view(shape)


def download(folder: Path) -> Path:
    from torchvision.datasets import MNIST

    if folder.exists():
        return folder
    try:
        with atomic(folder) as partial:  # torchvision would trust a half-unpacked file
            MNIST(partial, download=True)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"MNIST cannot be downloaded ({' '.join(str(error).split())[:300]}). Check the "
            "network, or set `scale.mnist` to a folder that holds its four files."
        ) from error
    return folder
