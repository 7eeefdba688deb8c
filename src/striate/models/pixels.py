"""The image itself: the baseline, and the first step of every hand-built model."""

from torch import Tensor, nn

LUMINANCE = (0.299, 0.587, 0.114)  # of red, green and blue, by ITU-R BT.601


class Grey(nn.Module):
    """Luminance, from (B, 3, H, W) to (B, 1, H, W). Grey images pass through."""

    def forward(self, images: Tensor) -> Tensor:
        if images.shape[1] == 1:
            return images
        red, green, blue = images.split(1, dim=1)
        return LUMINANCE[0] * red + LUMINANCE[1] * green + LUMINANCE[2] * blue


class Pixels(nn.Module):
    default_layers = ("pixels",)

    def __init__(self) -> None:
        super().__init__()
        self.pixels = Grey()

    def forward(self, images: Tensor) -> Tensor:
        return self.pixels(images)
