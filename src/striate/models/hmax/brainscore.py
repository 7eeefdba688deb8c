"""HMAX of Serre et al. (2007) as Brain-Score runs it (brain-score/vision, models/hmax).

It differs from `hmax.Hmax` in its signed input, at borders, and in its Gaussian S2 tuning.
"""

import torch
from torch import Tensor

from striate.models.hmax.serre import C1_LAYERS, C2_LAYERS, SerreStages
from striate.models.hmax.stages import local_maxima


class HmaxBrainScore(SerreStages):
    """Takes (B, 3, 224, 224) images, normalised with ImageNet's mean and standard deviation."""

    default_layers = (*C1_LAYERS, *C2_LAYERS)

    def grey(self, images: Tensor) -> Tensor:
        return images.mean(1, keepdim=True)

    def pool(self, s1: Tensor, size: int) -> Tensor:
        """Squares overlap by half, and the first is centred on the top left corner."""
        stride = size // 2
        cells = [side // stride + 1 for side in s1.shape[1:]]
        return local_maxima(s1, size, stride, start=-stride, cells=cells)

    def padding(self, size: int) -> tuple[int, int]:
        return size // 2, size // 2

    def tuning(self, squared_distance: Tensor) -> Tensor:
        return torch.exp(-squared_distance / 2)
