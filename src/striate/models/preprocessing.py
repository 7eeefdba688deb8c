"""From a decoded image to a model's input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from striate.io.images import MID_GREY
from striate.models.pixels import LUMINANCE, Grey

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Preprocessing:
    """Pad to a square, resize to `resize`, crop or pad about the centre to `size`, normalise.

    It makes an RGB image a tensor of 3 × size × size or, with `grey`, its luminance, of
    1 × size × size. `mean` and `std` refer to pixels that run from 0 to 1.
    """

    size: int = 224
    resize: int = 224
    mean: Sequence[float] | float = IMAGENET_MEAN
    std: Sequence[float] | float = IMAGENET_STD
    interpolation: str = "bilinear"
    grey: bool = False

    def in_grey(self) -> Self:
        """For a network with one input channel. A mean or std of each colour becomes one number."""
        return replace(self, grey=True, mean=luminance(self.mean), std=luminance(self.std))

    def at_size(self, size: int) -> Self:
        return replace(self, size=size, resize=int(self.resize * size / self.size))

    def zoomed(self, zoom: float) -> Self:
        """The same view for every checkpoint: the image's side is `zoom` times the input's."""
        return replace(self, resize=max(round(self.size * zoom), 1), interpolation="bilinear")

    def extremes(self) -> Tensor:
        """An input that holds the lowest and the highest value that any image can give."""
        stripes = torch.arange(self.size).remainder(2).float()
        return self.normalised(stripes.repeat(3, self.size, 1))

    def __call__(self, image: Image.Image) -> Tensor:
        square = centred(image, max(image.size))
        resampling = Image.Resampling[self.interpolation.upper()]
        view = centred(square.resize((self.resize, self.resize), resampling), self.size)
        pixels = torch.from_numpy(np.array(view)).permute(2, 0, 1).contiguous().div(255)
        return self.normalised(pixels)

    def normalised(self, pixels: Tensor) -> Tensor:
        mean, std = (torch.tensor(each).reshape(-1, 1, 1) for each in (self.mean, self.std))
        pixels = Grey()(pixels[None])[0] if self.grey else pixels
        return pixels.sub_(mean).div_(std)


DEFAULT = Preprocessing(resize=256)  # ImageNet's usual one, for a network that states none


def luminance(colour: Sequence[float] | float) -> float:
    return round(float(np.broadcast_to(colour, 3) @ LUMINANCE), 9)


def centred(image: Image.Image, side: int) -> Image.Image:
    if image.size == (side, side):
        return image
    canvas = Image.new("RGB", (side, side), MID_GREY)
    # Rounded as torchvision's centre crop rounds.
    canvas.paste(image, (round((side - image.width) / 2), round((side - image.height) / 2)))
    return canvas
