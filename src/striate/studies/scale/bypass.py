"""Two forms of HMAX by its bypass route, S1 → C1 → S2b → C2b, under a linear classifier."""

import logging
from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.models.chmax import network as chmax
from striate.models.chmax.filtering import correlate
from striate.models.hmax import serre
from striate.models.hmax.filtering import window_sums
from striate.models.hmax.prototypes import Prototypes
from striate.models.hmax.stages import HmaxStages, local_maxima, stack_map
from striate.studies.scale.networks import Network
from striate.studies.scale.presets import CLASSES

log = logging.getLogger(__name__)

SIZES = (4, 8, 12, 16)
FAINTEST_NORM = 0.1  # or the faint rim of a blurred digit would count as much as its strokes
ACTIVE = 0.1  # of a map's maximum; a prototype is centred on a cell above this
STRENGTHS = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3)  # scikit-learn's C, the inverse L2 penalty


class Bypass(Network):
    """The stages after C1. They need `make_dictionary`, `imprint` and `fit`, in that order."""

    classifier: nn.Linear

    def make_dictionary(self, sizes: Sequence[int], count: int) -> None:
        """`count` blank prototypes of each size, and a classifier of their responses."""
        self.dictionary = [Prototypes(count, size) for size in sizes]
        self.prototypes = nn.ModuleList(self.dictionary)
        self.classifier = nn.Linear(count * len(sizes), CLASSES)

    def c1_bands(self, images: Tensor) -> list[Tensor]:
        """For each band, (B, 4, rows, columns)."""
        raise NotImplementedError

    def training_bands(self, images: Tensor) -> list[Tensor]:
        """Those that the prototypes are cut from."""
        return self.c1_bands(images)

    def features(self, images: Tensor) -> Tensor:
        """C2b: each prototype's least distance from C1, at any position and in any band."""
        c1 = self.c1_bands(images)
        c2b = [torch.stack([nearest(band, each) for band in c1]) for each in self.dictionary]
        return torch.cat(c2b, dim=2).amin(0).clamp(min=0).sqrt()

    def imprint(self, images: Tensor) -> None:
        """Cuts each prototype from a random image, band and active cell."""
        c1 = self.training_bands(images)
        for prototypes in self.dictionary:
            size = prototypes.size
            for patch in prototypes.patches:
                maps = draw(draw(c1))
                row, column = draw((maps.amax(0) >= ACTIVE * maps.max()).nonzero())
                padded = functional.pad(maps, (size // 2,) * 4)
                patch.copy_(padded[:, row : row + size, column : column + size])
            prototypes.learned = True

    def fit(self, train: Sequence[Tensor], validation: Sequence[Tensor]) -> dict[str, float]:
        """Logistic regression on standardised C2b, with the penalty that validates best.

        Both sets are C2b and labels. The result is the classifier's losses and accuracy.
        """
        from sklearn.linear_model import LogisticRegression

        mean, deviation = train[0].mean(0), train[0].std(0).clamp(min=1e-6)
        standard = ((train[0] - mean) / deviation).double().numpy()
        regression, fits = LogisticRegression(max_iter=5000, warm_start=True), {}
        for strength in STRENGTHS:
            regression.set_params(C=strength).fit(standard, train[1].numpy())
            weight = torch.zeros(CLASSES, len(mean))
            bias = torch.full((CLASSES,), -1e4)  # for a digit that a toy set lacks
            weight[regression.classes_] = torch.tensor(regression.coef_).float() / deviation
            bias[regression.classes_] = torch.tensor(regression.intercept_).float()
            fits[strength] = weight, bias - weight @ mean

        def loss(strength: float, data: Sequence[Tensor] = validation) -> float:
            logits = functional.linear(data[0], *fits[strength])
            return functional.cross_entropy(logits, data[1]).item()

        best = min(STRENGTHS, key=loss)
        log.info("C = %g, of the range from %g to %g.", best, STRENGTHS[0], STRENGTHS[-1])
        self.classifier.load_state_dict(dict(zip(("weight", "bias"), fits[best], strict=True)))
        correct = functional.linear(validation[0], *fits[best]).argmax(1) == validation[1]
        return {
            "training_loss": loss(best, train),
            "validation_loss": loss(best),
            "validation_accuracy": correct.float().mean().item(),
        }


class BypassHmax(HmaxStages, Bypass):
    """Serre et al. (2007): Gabors of 16 sizes on one image, and this many `prototypes` a size."""

    def __init__(self, prototypes: int) -> None:
        super().__init__([serre.gabors(scale) for scale in range(serre.SCALES)], serre.BANDS)
        self.make_dictionary(SIZES, prototypes)

    def simple_cells(self, images: Tensor) -> Iterator[Iterator[Tensor]]:
        for image, scales in zip(images, self.filters(images), strict=True):
            sums = window_sums(image[0].square(), self.filters.sizes)
            yield (
                s1.mul_(energy.sqrt().div_(FAINTEST_NORM).clamp_(max=1))
                for s1, energy in zip(scales, sums, strict=True)
            )

    def pool(self, s1: Tensor, size: int) -> Tensor:
        stride = size // 2
        cells = [side // stride + 1 for side in s1.shape[1:]]
        return local_maxima(s1, size, stride, start=-stride, cells=cells)

    def c1_bands(self, images: Tensor) -> list[Tensor]:
        s1 = self.simple_cells(images)
        return stack_map(lambda scales: list(self.complex_cells(scales)), s1, images.device)


class PyramidHmax(Bypass):
    """Mutch and Lowe's (2006) base model: Gabors of one size on a pyramid, here that of CHMAX.

    It takes CHMAX's settings and has its C1, with a prototype in the place of each S2b filter.
    """

    filters: Tensor

    def __init__(
        self, sizes: Sequence[int], channels: int, grid: int, test_grid: int | None = None
    ) -> None:
        super().__init__()
        self.grid, self.test_grid = grid, test_grid
        self.register_buffer("filters", chmax.gabor_filters())
        self.c1 = chmax.C1()
        self.make_dictionary(sizes, channels)

    def simple_cells(self, level: Tensor) -> Tensor:
        norms = energies(level, self.filters.shape[-1]).sqrt_().clamp_(min=FAINTEST_NORM)
        return correlate(level, self.filters).abs_().div_(norms)

    def bands_of(self, images: Tensor, levels: range, grid: int | None) -> list[Tensor]:
        zoomed, grids = chmax.pyramid(chmax.square(images), levels, grid)
        s1 = pairwise(map(self.simple_cells, zoomed))
        return [self.c1(*pair, side) for pair, side in zip(s1, grids, strict=True)]

    def c1_bands(self, images: Tensor) -> list[Tensor]:
        return self.bands_of(images, chmax.TEST_LEVELS, self.test_grid)

    def training_bands(self, images: Tensor) -> list[Tensor]:
        """The four in which CHMAX learns its filters."""
        return self.bands_of(images, chmax.TRAINING_LEVELS, self.grid)


def nearest(band: Tensor, prototypes: Prototypes) -> Tensor:
    """(B, prototypes) least squared distances, as ‖X‖² − 2 X·P + ‖P‖².

    For the whole batch at once: on bands this small, that is quicker than `Prototypes.distances`.
    """
    prototypes.require_learned()
    patches, size = prototypes.patches, prototypes.size
    padded = functional.pad(band, (size // 2,) * 4).contiguous(memory_format=torch.channels_last)
    maps = functional.conv2d(padded, -2 * patches).add_(energies(padded, size))
    return maps.amin((2, 3)) + patches.square().sum((1, 2, 3))


def energies(maps: Tensor, size: int) -> Tensor:
    """(B, 1, rows, columns): the sum of squares in each window of (B, C, H, W) maps."""
    squares = maps.square().sum(1, keepdim=True)
    return squares.unfold(2, size, 1).sum(-1).unfold(3, size, 1).sum(-1)


def draw(items: Sequence[Tensor] | Tensor) -> Tensor:
    return items[int(torch.randint(len(items), ()))]
