"""HMAX's dictionary: patches of C1 activity, and their distance from other C1 activity."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.errors import InputError
from striate.models.hmax.correlation import by_convolution, by_fourier_series

MARGIN = 3  # outer C1 cells, which see the image's edge, and from which no prototype is cut
FOURIER_SIZE = 10  # the smallest prototypes for which Fourier series are quicker than conv2d


class Prototypes(nn.Module):
    """`count` patches of 4 orientations × size × size C1 cells."""

    patches: Tensor

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("patches", torch.zeros(count, 4, size, size))
        self.learned = False
        self.register_load_state_dict_post_hook(Prototypes._note_if_learned)

    def _note_if_learned(self, *_: object) -> None:
        self.learned = bool(self.patches.any())

    def learn(self, c1: Tensor, generator: torch.Generator) -> None:
        """Cut the patches at random from (B, 4, rows, columns) maps, but none that is all zero."""
        inner = c1[:, :, MARGIN:-MARGIN, MARGIN:-MARGIN]
        if min(inner.shape[2:]) < self.size:
            raise InputError(
                f"The images are too small for HMAX to cut prototypes of {self.size} C1 cells. "
                "Give it larger ones, such as 224 px."
            )
        places = functional.max_pool2d(inner.amax(1), self.size, stride=1).nonzero()
        if len(places) == 0:
            raise InputError("HMAX cannot learn prototypes from blank images. Give it photographs.")
        draws = torch.randint(len(places), (len(self.patches),), generator=generator)
        image, row, column = places[draws].T
        windows = inner.unfold(2, self.size, 1).unfold(3, self.size, 1)
        self.patches.copy_(windows[image, :, row, column])
        self.learned = True

    def require_learned(self) -> None:
        if not self.learned:
            raise InputError(
                "HMAX has no prototypes, which its S2 and C2 layers need. "
                "Call learn(images) or load the state of a model that has learned."
            )

    def distances(self, c1: Tensor, padding: tuple[int, int]) -> Iterator[Tensor]:
        """For each image of a (B, 4, rows, columns) band, (count, rows, columns) squared distances.

        The band is padded with zeros before and after. Rounding may leave a match just below 0.
        """
        self.require_learned()
        lengths = self.patches.square().sum((1, 2, 3))
        if self.size < FOURIER_SIZE:
            cross_term = by_convolution(-2 * self.patches, padding)
        else:
            cross_term = by_fourier_series(-2 * self.patches, padding, rows=c1.shape[2])
        for band in c1:
            # ‖X − P‖² = ‖X‖² − 2 X·P + ‖P‖², for every window X and prototype P
            energy = functional.pad(band.square().sum(0), padding * 2)
            energy = energy.unfold(0, self.size, 1).sum(-1).unfold(1, self.size, 1).sum(-1)
            yield cross_term(band).add_(energy.unsqueeze(2)).add_(lengths).permute(2, 0, 1)
