"""The original HMAX by its bypass route, S1 → C1 → S2b → C2b, under a linear classifier."""

import logging
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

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


class BypassHmax(HmaxStages, Network):
    """It has this many `prototypes` of each size, and needs `imprint` and then `fit`."""

    classifier: nn.Linear

    def __init__(self, prototypes: int) -> None:
        super().__init__([serre.gabors(scale) for scale in range(serre.SCALES)], serre.BANDS)
        self.dictionary = [Prototypes(prototypes, size) for size in SIZES]
        self.prototypes = nn.ModuleList(self.dictionary)
        self.classifier = nn.Linear(prototypes * len(SIZES), CLASSES)

    def simple_cells(self, images: Tensor) -> Iterator[Iterator[Tensor]]:
        for image, scales in zip(images, self.filters(images), strict=True):
            energies = window_sums(image[0].square(), self.filters.sizes)
            yield (
                s1.mul_(energy.sqrt().div_(FAINTEST_NORM).clamp_(max=1))
                for s1, energy in zip(scales, energies, strict=True)
            )

    def pool(self, s1: Tensor, size: int) -> Tensor:
        stride = size // 2
        cells = [side // stride + 1 for side in s1.shape[1:]]
        return local_maxima(s1, size, stride, start=-stride, cells=cells)

    def c1_bands(self, images: Tensor) -> list[Tensor]:
        s1 = self.simple_cells(images)
        return stack_map(lambda scales: list(self.complex_cells(scales)), s1, images.device)

    def features(self, images: Tensor) -> Tensor:
        """C2b: each prototype's least distance from C1, at any position and in any band."""
        c1 = self.c1_bands(images)
        c2b = [torch.stack([nearest(band, each) for band in c1]) for each in self.dictionary]
        return torch.cat(c2b, dim=2).amin(0).clamp(min=0).sqrt()

    def imprint(self, images: Tensor) -> None:
        """Cuts each prototype from a random image, band and active cell."""
        c1 = self.c1_bands(images)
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


def nearest(band: Tensor, prototypes: Prototypes) -> Tensor:
    """(B, prototypes) least squared distances."""
    maps = prototypes.distances(band, (prototypes.size // 2,) * 2)
    return torch.stack([squared.amin((1, 2)) for squared in maps])


def draw(items: Sequence[Tensor] | Tensor) -> Tensor:
    return items[int(torch.randint(len(items), ()))]
