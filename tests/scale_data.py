"""Stand-ins for MNIST and for a user's letters, and settings of the scale study."""

import gzip
import struct

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from striate.config import loading as settings


def config(**scale):
    return settings.load({"scale": {"preset": "tiny"} | scale})


def glyph(text, side, ground=0, ink=255, mode="L", shift=(0, 0)):
    image = Image.new(mode, (side, side), ground)
    place = (side / 2 + shift[0], side / 2 + shift[1])
    font = ImageFont.load_default(0.8 * side)
    ImageDraw.Draw(image).text(place, text, ink, font, "mm", stroke_width=side / 50)
    return image


def digits(count, seed=0):
    """Printed digits, each a little off centre."""
    shifts = np.random.default_rng(seed).uniform(-2, 2, (count, 2))
    images = [np.array(glyph(str(n % 10), 28, shift=shift)) for n, shift in enumerate(shifts)]
    return torch.from_numpy(np.stack(images)), torch.arange(count) % 10


def splits(train=40):
    return {"train": digits(train), "validation": digits(10, 1), "test": digits(4, 2)}


def idx(tensor):
    header = struct.pack(f">3sB{tensor.ndim}I", b"\0\0\x08", tensor.ndim, *tensor.shape)
    return header + tensor.byte().numpy().tobytes()


def write_mnist(folder, name="{part}-{kind}-idx{axes}-ubyte.gz"):
    for part, count in (("train", 60), ("t10k", 10)):
        for kind, tensor in zip(("images", "labels"), digits(count), strict=True):
            path = folder / name.format(part=part, kind=kind, axes=tensor.ndim)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(idx(tensor)) if ".gz" in name else idx(tensor))
    return folder


def write_letters(folder, name="{pair}_{role}.png", pairs=("EF", "OQ", "PR"), **look):
    for pair, letters in zip((1, 2, 10), pairs, strict=True):
        for role, letter in zip(("target", "distractor"), letters, strict=True):
            path = folder / name.format(pair=pair, role=role, Role=role.title())
            path.parent.mkdir(parents=True, exist_ok=True)
            glyph(letter, 150, **look).save(path)
    return folder
