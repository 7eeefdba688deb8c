"""Noise ceilings: the score that the true model could reach on these data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from striate.datasets.recordings import Recordings
from striate.datasets.reliability import Ceiling, ceiling
from striate.errors import InputError
from striate.metrics import CEILING_ALPHA, Metric
from striate.metrics.brain import Brain
from striate.metrics.comparisons import Score
from striate.metrics.rsa.intervals import bundles_for, terms_of
from striate.metrics.rsa.matrices import Matrix, ratio
from striate.metrics.rsa.scorer import comparator_of, subject_matrices
from striate.metrics.terms import Terms, standard_error
from striate.metrics.test_sets import LEAST_FOR_SETS, PARTS, bundles, clusters, shown

COLUMNS = ["metric", "subject", "lower", "upper", "p", "se_images"]
SHUFFLES = round(1 / CEILING_ALPHA) - 1  # the fewest that can reach it
MOST_SHUFFLED = 200  # images; the time grows with their square
Scaling = Callable[[Matrix], np.ndarray]


class Ceilings(NamedTuple):
    table: pd.DataFrame  # a row for each metric that has a ceiling, and each subject
    mean_rdm: np.ndarray | None  # the subjects', of the images that a figure shows


def noise_ceilings(
    recordings: Recordings, metrics: Mapping[str, Metric], groups: Sequence[str] | None = None
) -> Ceilings:
    tables, mean_rdm = [], None
    bundle = bundles(clusters(len(recordings.stimuli), groups), 0)
    if not all(metric.needs_voxels for metric in metrics.values()):
        subjects = subject_matrices(Brain.of(recordings, "cpu"), "rdm")
        tables.append(of_rdms(subjects, dict(sorted(metrics.items())), bundle))
        some = shown(len(recordings.stimuli))
        squares = [rdm.square[some, some] for rdm in subjects.values()]
        images = len(recordings.stimuli[some])
        mean_rdm = np.mean(squares, axis=0) if squares else np.full((images, images), np.nan)
    if from_repeats := [name for name, metric in metrics.items() if metric.ceiling_from_repeats]:
        reliable = {subject: ceiling(own) for subject, own in recordings.responses.items()}
        responses = [own.responses for own in recordings.responses.values()]
        for table in (of_voxels(reliable, name) for name in from_repeats):
            tables.append(
                table.assign(se_images=error_of_voxels(responses, table["lower"], bundle))
            )
    filled = [table for table in tables if len(table)] or [pd.DataFrame(columns=COLUMNS)]
    return Ceilings(pd.concat(filled, ignore_index=True), mean_rdm)


def of_rdms(
    subjects: Mapping[str, Matrix], metrics: Mapping[str, Metric], bundle: np.ndarray | None = None
) -> pd.DataFrame:
    """Each subject against the pooled RDM of the others (lower), and of all (upper).

    Given each image's `bundle`, the mean lower bound gets its standard error over images.
    """
    comparators = {
        name: comparator_of(name, x) for name, x in metrics.items() if not x.needs_voxels
    }
    if len(subjects) < 2 or not comparators:
        return pd.DataFrame(columns=COLUMNS)
    scalings = {name: scaling_for(each.score) for name, each in comparators.items()}
    rows, p = [], chance_of_agreement(list(subjects.values()))
    terms: dict[str, list[Terms]] = {name: [] for name in comparators}
    own_bundles = {}
    if bundle is not None and len(bundle) >= LEAST_FOR_SETS and bundle.max() + 1 >= PARTS:
        own_bundles = {name: bundles_for(each, bundle) for name, each in comparators.items()}
    for scaled in dict.fromkeys(scalings.values()):
        total = sum(map(scaled, subjects.values()))
        everyone = Matrix(squareform(total / len(subjects)))
        for subject, rdm in subjects.items():
            others = Matrix(squareform((total - scaled(rdm)) / (len(subjects) - 1)))
            for metric in (name for name in comparators if scalings[name] is scaled):
                each = comparators[metric]
                lower = each.score(others, rdm)
                rows.append((metric, subject, lower, each.score(everyone, rdm), p))
                if own_bundles:
                    terms[metric].append(terms_of(each, others, rdm, own_bundles[metric], lower))
    errors = {x: standard_error(terms[x], np.bincount(own)) for x, own in own_bundles.items()}
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    return table.assign(se_images=table["metric"].map(errors).astype(float))


def of_voxels(subjects: Mapping[str, Ceiling | None], metric: str = "ridge") -> pd.DataFrame:
    """From the repeats, if every subject has some. It is 0 where they are not shown to agree."""
    rows = []
    for subject, found in subjects.items():
        if found is None:
            return pd.DataFrame(columns=COLUMNS)
        r = found.r if found.p <= CEILING_ALPHA else 0.0
        rows.append((metric, subject, r, r, found.p, np.nan))
    return pd.DataFrame(rows, columns=COLUMNS)


def error_of_voxels(responses: list[np.ndarray], ceilings: pd.Series, bundle: np.ndarray) -> float:
    """The standard error over images of the subjects' mean ceiling, if all of them have one.

    A ceiling r is √(1 − noise / total), so it rises by (1 − r²) / 2r of the total's relative rise.
    """
    if ceilings.empty or (ceilings == 0).any() or bundle.max() == 0:
        return np.nan
    terms = []
    for voxels, r in zip(responses, ceilings, strict=True):
        squares = np.square(voxels - voxels.mean(axis=0, dtype=float))
        rise = ratio(squares, squares.sum(axis=0)).mean(axis=1) - 1 / len(voxels)
        terms.append(Terms(r, np.bincount(bundle, rise * (1 - r**2) / (2 * r))))
    return standard_error(terms, np.bincount(bundle))


def ranks(rdm: Matrix) -> np.ndarray:
    return rdm.ranking.midranks()


def z_scores(rdm: Matrix) -> np.ndarray:
    return ratio(rdm.pairs - rdm.pairs.mean(), rdm.pairs.std())


def unit_length(rdm: Matrix) -> np.ndarray:
    return ratio(rdm.pairs, np.linalg.norm(rdm.pairs))


def scaling_for(score: Score) -> Scaling:
    """What a comparison ignores must be taken out of each subject's RDM before they are averaged.

    Trying it on two random RDMs tells what that is: all but the ranks for Kendall and Spearman, the
    mean and scale for Pearson, the scale for a cosine.
    """
    layer, subject = (Matrix(squareform(x)) for x in np.random.default_rng(0).random((2, 45)) ** 2)
    expected = score(layer, subject)
    for scaled in (ranks, z_scores, unit_length):
        with suppress(InputError):  # a user's function may refuse z-scores, which can be negative
            if np.isclose(score(Matrix(squareform(scaled(layer))), subject), expected, atol=0):
                return scaled
    return as_it_is


def as_it_is(rdm: Matrix) -> np.ndarray:
    return rdm.pairs


def chance_of_agreement(rdms: Sequence[Matrix]) -> float:
    """How often the subjects' ranks agree as well when each one's images are shuffled.

    The subjects' lower bounds share their data, so a t-test over them would not do.
    """
    count = len(rdms[0].square)
    some = np.linspace(0, count - 1, min(count, MOST_SHUFFLED)).round().astype(int)
    first, *others = (squareform(ranks(rdm.of(some))) for rdm in rdms)
    random = np.random.default_rng(0)

    def agreement(squares: list[np.ndarray]) -> float:
        """Rises with the mean Spearman correlation between subjects."""
        total = sum(squares, first)
        return float(np.vdot(total, total))

    def shuffled(square: np.ndarray) -> np.ndarray:
        order = random.permutation(len(square))
        return square[order][:, order]

    by_chance = np.array([agreement(list(map(shuffled, others))) for _ in range(SHUFFLES)])
    return float(1 + (by_chance >= agreement(others)).sum()) / (1 + SHUFFLES)
