"""Whose RDMs a file holds: by rsatoolbox's descriptors, or else by the config's `subjects`."""

from collections.abc import Mapping

from striate.datasets.trials import require_own_roi
from striate.errors import InputError, first_few
from striate.io.paths import repeated
from striate.io.tables.columns import role

Descriptors = Mapping[str, list[str]]  # by name, a label for each RDM of a stack


def named_rois(descriptors: Descriptors) -> list[str] | None:
    """Each RDM's ROI, if the stack holds several."""
    rois = _with_role(descriptors, "roi")
    return rois if rois and len(set(rois)) > 1 else None


def subjects_of(
    count: int, descriptors: Descriptors, listed: list[str] | None, roi: str, source: str
) -> tuple[dict[str, int], list[str]]:
    """Each subject's place in a stack of `count` RDMs, and those whom `listed` leaves out.

    `listed` picks among the subjects that the file names or, if it has none of them, names all.
    """
    places = list(range(count))
    if rois := named_rois(descriptors):
        if roi not in rois:
            raise InputError(
                f"{source} holds RDMs of {first_few(dict.fromkeys(rois), 20)}, but none of {roi}. "
                "Correct `rois`."
            )
        places = [place for place in places if rois[place] == roi]
    elif stated := _with_role(descriptors, "roi"):
        require_own_roi(stated[0], roi, source)
    own = [names[place] for place in places] if (names := _names(descriptors, places)) else []
    if listed is not None and not set(listed) & set(own):
        if len(listed) != len(places):
            has = f" of {first_few(dict.fromkeys(own))}" if own else ""
            raise InputError(
                f"{source} holds {len(places)} RDMs{has} for the subjects {first_few(listed)}. "
                "Give `subjects` one name for each RDM."
            )
        return dict(zip(listed, places, strict=True)), []
    own = own or [f"sub-{number:02}" for number in range(1, len(places) + 1)]
    chosen = own if listed is None else listed
    if twice := [name for name in repeated(own) if name in chosen]:
        raise InputError(
            f"{source} holds several RDMs of the subject {first_few(twice)}, which would count as "
            "several subjects. Save one for each subject, such as the mean of its sessions."
        )
    if absent := [name for name in chosen if name not in own]:
        raise InputError(
            f"{source} has no RDM of {first_few(absent)}. It names its subjects "
            f"{first_few(own, 20)}. Correct `subjects`, or remove it to score them all."
        )
    left_out = [name for name in dict.fromkeys(own) if name not in chosen]
    return {name: places[own.index(name)] for name in chosen}, left_out


def _names(descriptors: Descriptors, places: list[int]) -> list[str] | None:
    if subjects := _with_role(descriptors, "subject"):
        return [name.removesuffix(".0") for name in subjects]
    names = descriptors.get("name")
    return names if names and not repeated(names[place] for place in places) else None


def _with_role(descriptors: Descriptors, kind: str) -> list[str] | None:
    return next((labels for name, labels in descriptors.items() if role(name) == kind), None)
