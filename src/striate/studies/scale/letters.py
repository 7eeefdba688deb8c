"""The Hangul task's stimuli: pairs of a target and a distractor, white on black, at three sizes."""

import re
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import torch
from natsort import natsorted
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from striate.errors import InputError
from striate.io.files import atomic
from striate.io.image_paths import SUFFIXES, image_files
from striate.io.images import read_image
from striate.models.chmax.zooming import centre, resizing
from striate.studies.scale.presets import LETTER_SIZES, PIXELS_PER_DEGREE

# Not the letters that people saw, which were not to be had. Each pair differs in one component.
SUBSTITUTES = (
    *("가카", "노도", "마바", "서저", "주추", "아하", "디티", "두루", "므프"),  # the initial
    *("나냐", "머며", "보뵤", "수슈", "다대", "거게", "로르", "자지", "호후"),  # the vowel
    *("간갈", "남납", "봄봉", "산삭", "말맡", "죽줌", "빗빚", "돈돋", "청첨"),  # the final
)
FONT_SIZE = 256
CANVAS = 224
ROLES = ("target", "distractor")
ROLE = re.compile(r"(target|distract[oe]r)s?", re.IGNORECASE)
FEWEST_PAIRS = 3
UNREADABLE = (".heic", ".heif", ".avif", ".gif", ".svg", ".eps", ".psd", ".pgm", ".ppm")
NOISE = 0.1  # of the ink's contrast: JPEG's ripples, or the grain of paper
NAMING = (
    "Name each pair as 01_target.png and 01_distractor.png, or as targets/01.png and "
    "distractors/01.png."
)


def stimuli(folder: Path | None) -> dict[str, Any]:
    """The `pairs`' names, and under each size their (pairs, 2, 224, 224) images, as bytes."""
    inks = read_pairs(folder) if folder else {x: list(map(draw, x)) for x in SUBSTITUTES}
    images = {
        size: torch.stack(
            [torch.stack([place(x, degrees) for x in pair]) for pair in inks.values()]
        )
        for size, degrees in LETTER_SIZES.items()
    }
    return {"pairs": list(inks), "images": images}


def draw(letter: str) -> Tensor:
    # Importing the package would change matplotlib's font, and needs distutils.
    path = "koreanize_matplotlib/fonts/NanumGothicBold.ttf"
    font = ImageFont.truetype(
        str(distribution("koreanize-matplotlib").locate_file(path)), FONT_SIZE
    )
    image = Image.new("L", (2 * FONT_SIZE,) * 2)
    ImageDraw.Draw(image).text((FONT_SIZE, FONT_SIZE), letter, fill=255, font=font, anchor="mm")
    return torch.from_numpy(np.array(image)) / 255


def place(ink: Tensor, degrees: float) -> Tensor:
    """Cropped to the ink, padded to a square of this size, and centred on the canvas."""
    strokes = (ink > 0.5).nonzero()
    (top, left), (bottom, right) = strokes.amin(0).tolist(), strokes.amax(0).tolist()
    letter = ink[top : bottom + 1, left : right + 1]
    side = max(letter.shape)
    shrink = resizing(side, round(degrees * PIXELS_PER_DEGREE), CANVAS)
    return (shrink @ centre(letter, side) @ shrink.T).mul(255).round().byte()


def read_pairs(folder: Path) -> dict[str, list[Tensor]]:
    pairs = {}
    for name, paths in find_pairs(folder).items():
        pairs[name] = list(map(read_ink, paths))
        if torch.equal(*pairs[name]):
            raise InputError(f"{paths[0]} and {paths[1]} show the same. Replace one of them.")
    return pairs


def find_pairs(folder: Path) -> dict[str, list[Path]]:
    """Two images are a pair if their paths differ only in the words target and distractor."""
    if not folder.is_dir():
        raise InputError(
            f"`scale.hangul` is {folder}, which is not a folder as seen from {Path.cwd()}. Give "
            "the folder that holds your letters, or remove the key to use substitutes."
        )
    pairs: dict[str, dict[str, Path]] = {}
    images = [x for each in [folder, *folder.glob("[!.]*/")] for x in image_files(each)]
    for path in [*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]:
        if path.suffix.lower() in UNREADABLE and path.with_suffix("") not in {
            x.with_suffix("") for x in images
        }:
            raise InputError(f"{path} cannot be read. Save it as one of {', '.join(SUFFIXES)}.")
    for path in images:
        name = path.relative_to(folder).with_suffix("").as_posix()
        roles = {ROLES[word.lower() != "target"] for word in ROLE.findall(name)}
        if len(roles) != 1:
            raise InputError(f"{path} is not clearly a target or a distractor. {NAMING}")
        pair = pairs.setdefault(re.sub(r"[\W_]+", " ", ROLE.sub(" ", name)).strip().lower(), {})
        if (other := pair.setdefault(role := roles.pop(), path)) != path:
            raise InputError(f"{other} and {path} are the {role} of one pair. Remove one.")
    for pair in pairs.values():
        if missing := [role for role in ROLES if role not in pair]:
            raise InputError(f"{next(iter(pair.values()))} has no {missing[0]}. {NAMING}")
    if len(pairs) < FEWEST_PAIRS:
        raise InputError(
            f"{folder} holds {len(pairs)} pairs of images, but the task needs at least "
            f"{FEWEST_PAIRS}. {NAMING}"
        )
    return {name: [pairs[name][role] for role in ROLES] for name in natsorted(pairs)}


def read_ink(path: Path) -> Tensor:
    """From 0 for the ground, be it black, white or transparent, to 1 for the letter."""
    grey = torch.from_numpy(np.array(read_image(path).convert("L"))).float()
    border = torch.cat([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    ink, on_border = (grey - border.median()).abs(), (border - border.median()).abs()
    if ink.max() == 0:
        raise InputError(f"{path} is blank. Replace it by an image of one letter.")
    if (on_border > ink.max() / 2).float().mean() > 0.25:
        raise InputError(
            f"{path} has so much ink on its edge that the letter cannot be told from its ground. "
            "Leave a plain margin around the letter."
        )
    if min(grey.max() - border.median(), border.median() - grey.min()) > ink.max() / 2:
        raise InputError(
            f"{path} has parts both lighter and darker than its edge, as a letter on a card has. "
            "Crop it so that the letter's own ground reaches the edge."
        )
    return torch.threshold(ink / ink.max(), NOISE, 0)


def write_sheet(images: Tensor, path: str | Path) -> None:
    """Each target above its distractor, for a look at what the models are shown."""
    columns = centre(images, 150).flatten(1, 2)
    rows = [torch.cat(list(row), dim=1) for row in columns.split(9)]
    sheet = torch.nn.utils.rnn.pad_sequence([row.T for row in rows]).permute(1, 2, 0).flatten(0, 1)
    with atomic(path) as partial:
        Image.fromarray(sheet.numpy()).save(partial, "PNG")
