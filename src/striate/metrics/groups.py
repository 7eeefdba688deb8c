"""Which images stay together in a fold: those that the data name, or near duplicates."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from striate.errors import InputError
from striate.metrics.folds import split

if TYPE_CHECKING:
    from striate.datasets.near_duplicates import Signature

log = logging.getLogger(__name__)


class Groups(NamedTuple):
    labels: list[str] | None = None  # for each image
    origin: str = ""  # "named" or "near duplicates"


def group_images(
    stimuli: Sequence[str],
    images: Iterable["Signature"] | None,
    named: list[str] | None,
    *,
    near_duplicates: str,
    folds: int,
    seed: int,
    needs_folds: bool = True,
) -> Groups:
    """The groups that the data have `named` or else, if the `images` are known, those found.

    They are the same whether or not a metric `needs_folds`, so that no metric's result depends on
    which others are run.
    """
    groups = Groups() if named is None else Groups(named, "named")
    if images is not None and named is not None:
        refuse_identical_apart(stimuli, images, named)
    elif images is not None and near_duplicates == "group":
        labels, notice = found_groups(stimuli, images, folds, seed, needs_folds)
        groups = groups if labels is None else Groups(labels, "near duplicates")
        if notice:
            log.warning("%s", notice)
    if needs_folds:
        split(len(stimuli), folds, seed, groups.labels)
    return groups


def refuse_identical_apart(
    stimuli: Sequence[str], images: Iterable["Signature"], groups: Sequence[str]
) -> None:
    first: dict[bytes, tuple[str, str]] = {}
    for stimulus, image, group in zip(stimuli, images, groups, strict=True):
        twin, its_group = first.setdefault(image.digest, (stimulus, group))
        if its_group != group:
            raise InputError(
                f"'{twin}' and '{stimulus}' are the same image, but lie in the groups "
                f"'{its_group}' and '{group}', so a model could be tested on an image that it was "
                "fitted to. Give the two one group, or one stimulus id."
            )


def found_groups(
    stimuli: Sequence[str],
    images: Iterable["Signature"],
    folds: int,
    seed: int,
    needs_folds: bool = True,
) -> tuple[list[str] | None, str]:
    """The groups of near duplicates, named after their first images, and what to tell the user."""
    from striate.datasets.near_duplicates import near_duplicates  # only this needs Pillow

    def fills_folds(firsts: np.ndarray) -> bool:
        return bool(seeded_folds(len(stimuli), [stimuli[k] for k in firsts], seed, folds))

    if needs_folds:
        split(len(stimuli), folds, seed)  # too few images are no matter of duplicates
    firsts, parted = near_duplicates(images, len(stimuli), fills_folds)
    groups = [stimuli[first] for first in firsts]
    members = defaultdict(list)
    for stimulus, group in zip(stimuli, groups, strict=True):
        members[group].append(stimulus)
    shared = [each for each in members.values() if len(each) > 1]
    notice = []
    if shared:
        largest = max(shared, key=len)
        notice.append(
            f"{sum(map(len, shared))} of the {len(stimuli)} images are the same as another or "
            f"nearly so, such as {largest[0]} and {largest[1]}. They form {len(shared)} "
            f"group{'s' if len(shared) > 1 else ''} of up to {len(largest)}. A group stays "
            "in one fold and counts as one sample, so that no model is tested on a near copy of "
            "an image that it was fitted to."
        )
    if parted:
        notice.append(
            "So many images resemble their neighbours, as gratings do, that not all of them can "
            "stay in one fold. Scores with folds therefore partly measure how well a model "
            "interpolates between similar images."
        )
    if not notice:
        return None, ""
    choices = "To decide yourself, name each image's `group`, or set `near_duplicates: ignore`."
    if shared and needs_folds and not fills_folds(firsts):
        raise InputError(
            f"Once copies of one picture are kept together, such as {largest[0]} and {largest[1]}, "
            f"the {len(stimuli)} images are only {len(members)} different ones, which cannot fill "
            f"{folds} folds. Use fewer folds, or only the metric rsa. {choices}"
        )
    return (groups if shared else None), " ".join([*notice, choices])


def seeded_folds(images: int, groups: list[str] | None, seed: int, folds: int) -> list[Any]:
    """Empty if they cannot be filled, which does not matter to a study without folds."""
    with suppress(InputError):
        return [fold.tolist() for fold in split(images, folds, seed, groups)]
    return []
