"""From ids as users write them to stimulus ids, which are image names without the extension.

Where equal names lie in several folders, the ids are paths, such as cats/1 and dogs/1.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from natsort import natsort_key

from striate.errors import InputError, first_few
from striate.io.image_paths import SUFFIXES

NUMBER = re.compile(r"\d+(\.\d+)?")
EXPONENT = re.compile(r"\d\.\d+e\+\d\d")  # as np.savetxt writes a number


class Stimuli:
    """The known stimulus ids. `text in stimuli` tells whether a text could name one."""

    def __init__(self, known: Iterable[str]) -> None:
        self.ids = dict.fromkeys(known)
        self.alike: dict[str | Decimal, list[str]] = defaultdict(list)
        for stimulus in self.ids:
            self.alike[_loosely(stimulus.rpartition("/")[2])].append(stimulus)

    def __contains__(self, text: str) -> bool:
        return bool(self.candidates(text))

    def candidates(self, text: str) -> list[str]:
        """The stimuli that the text may name, by the strictest reading that finds any."""
        folder, name = _split(text)
        for reading in (text, text.strip(), f"{folder}/{name}"):
            if reading in self.ids:
                return [reading]
        fits = self.loose_candidates(text)
        return [each for each in fits if each.rpartition("/")[2] == name] or fits

    def loose_candidates(self, text: str) -> list[str]:
        """Those with a like name, whose innermost folders agree with the text's the furthest."""
        folder, name = _split(text)
        given = _folders(folder)
        depths = {}
        for stimulus in self.alike.get(_loosely(name), []):
            own = _folders(stimulus.rpartition("/")[0])
            depth = min(len(own), len(given))
            if own[:depth] == given[:depth]:
                depths[stimulus] = depth
        return [stimulus for stimulus, depth in depths.items() if depth == max(depths.values())]


def pair(ids: Iterable[object], known: Iterable[str], source: object, hint: str = "") -> list[str]:
    """The stimulus that each id names. `source` says in errors where the ids come from.

    `hint` is added to the error for an id without an image.

    An id may have a folder, an extension or surrounding spaces. It may differ in letter case or,
    if it is a number, in leading zeros, as long as only one stimulus fits. Its folders count only
    where the known ids have folders too.
    """
    texts, stimuli = [str(text) for text in ids], Stimuli(known)
    found = {text: stimuli.candidates(text) for text in dict.fromkeys(texts)}
    if unknown := [f"'{text}'" for text, fits in found.items() if not fits]:
        _refuse_shifted(list(found), stimuli, source)
        raise InputError(
            f"{source} has ids without an image: {first_few(unknown)}. An id is an image's file "
            f"name, such as {first_few(stimuli.ids, 3)}. Correct the ids or add the images."
            + hint
            + ("" if "".join(unknown).isascii() else " If letters are garbled, save as UTF-8.")
        )
    named = {fits[0] for fits in found.values() if len(fits) == 1}
    for text in found:
        # A spreadsheet turns 007 into 7, so 7 is unclear while 007 is known and never named.
        name = _split(text)[1]
        if NUMBER.fullmatch(name) and f"{Decimal(name).normalize():f}" == name:
            rivals = {x for x in stimuli.loose_candidates(text) if _split(x)[1] != name} - named
            found[text] = sorted({*found[text], *rivals})
    if unclear := [f"'{text}' ({' or '.join(fits)})" for text, fits in found.items() if fits[1:]]:
        raise InputError(
            f"{source} has ids that fit several images: {first_few(unclear)}. Write each as its "
            "image's full file name, with the extension, which a spreadsheet leaves alone, and "
            "with its folder if the name occurs in several."
        )
    paired = {text: fits[0] for text, fits in found.items()}
    _refuse_merging(paired, source)
    return [paired[text] for text in texts]


def id_order(stimulus: str) -> tuple[Any, ...]:
    """The key of the natural order: im2 before im10, and paths folder by folder."""
    return tuple(natsort_key(part) for part in stimulus.split("/"))


def natural_rows(ids: Sequence[str]) -> list[int]:
    """The rows in the order that `list_images` gives their images."""
    parts = [_split(text) for text in ids]
    names_recur = len({name for _, name in parts}) < len(set(parts))
    stimuli = [f"{folder}/{name}" if names_recur else name for folder, name in parts]
    return sorted(range(len(ids)), key=lambda row: (id_order(stimuli[row]), ids[row]))


def _refuse_shifted(texts: Sequence[str], stimuli: Stimuli, source: object) -> None:
    """If one side counts from 0 and the other from 1, all ids but one name the wrong image."""
    numbers = [x for text in texts if isinstance(x := _loosely(text), Decimal)]
    if len(numbers) < len(texts):
        return
    for first, step, mend in (0, 1, "Add 1 to"), (1, -1, "Subtract 1 from"):
        if min(numbers) == first and all(x + step in stimuli.alike for x in numbers):
            raise InputError(
                f"{source} counts the images from {first}, but their names count from "
                f"{first + step}. {mend} every id, or rename the images."
            )


def _refuse_merging(paired: dict[str, str], source: object) -> None:
    """cats/1 and dogs/1, or 7 and 007, may be two stimuli and must not be averaged as one."""
    first: dict[tuple[str, str], tuple[str, str]] = {}
    for text, stimulus in paired.items():
        folder, name = _split(text)
        for aspect, form in ("folder", folder), ("digits", name if NUMBER.fullmatch(name) else ""):
            if not form:
                continue
            other_form, other = first.setdefault((stimulus, aspect), (form, text))
            if other_form != form:
                raise InputError(
                    f"{source} has both '{other}' and '{text}', and only the image '{stimulus}' "
                    "fits them. Write them alike, or give each an image with a name of its own."
                )


def _split(text: str) -> tuple[str, str]:
    """The folder, and the file name without an image's extension."""
    path = unicodedata.normalize("NFC", text).strip().replace("\\", "/")
    folder, _, name = path.rpartition("/")
    return folder, name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


def _folders(folder: str) -> list[str | Decimal]:
    """The innermost first."""
    return [_loosely(part) for part in reversed(folder.split("/")) if part not in ("", ".")]


def _loosely(name: str) -> str | Decimal:
    name = name.strip().replace("\N{NO-BREAK SPACE}", " ")
    return Decimal(name) if NUMBER.fullmatch(name) or EXPONENT.fullmatch(name) else name.casefold()
