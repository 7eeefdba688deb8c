"""Natural images that ship with Striate's dependencies, so that none is downloaded.

The demo's stimuli and the images that hand-built models learn from share no photograph.
"""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from striate.io.images import read_image

FOR_LEARNING = (
    "sklearn/datasets/images/china.jpg",
    "sklearn/datasets/images/flower.jpg",
    "matplotlib/mpl-data/sample_data/grace_hopper.jpg",
)
FOR_THE_DEMO = (
    "skimage/data/astronaut.png",
    "skimage/data/brick.png",
    "skimage/data/camera.png",
    "skimage/data/chelsea.png",
    "skimage/data/coffee.png",
    "skimage/data/coins.png",
    "skimage/data/grass.png",
    "skimage/data/gravel.png",
    "skimage/data/motorcycle_left.png",
    "skimage/data/rocket.jpg",
)


def crops(photographs: Sequence[str], count: int, size: int, seed: int = 0) -> list[Image.Image]:
    """Random squares of `size` px, cut from the photographs in turn, half of them mirrored."""
    random = np.random.default_rng(seed)
    images = []
    for photograph in photographs:
        package, name = photograph.split("/", 1)
        images.append(read_image(Path(str(files(package) / name))))

    def cut(image: Image.Image) -> Image.Image:
        side = random.uniform(0.3, 0.9) * min(image.size)
        left, top = (random.uniform(0, extent - side) for extent in image.size)
        box = (left, top, left + side, top + side)
        square = image.resize((size, size), Image.Resampling.BILINEAR, box)
        mirrored = random.random() < 0.5
        return square.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else square

    return [cut(images[index % len(images)]) for index in range(count)]
