"""Which image each row of an RDM belongs to: by the config, the file's labels or the names."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from striate.datasets.trials import Trials
from striate.errors import InputError, first_few
from striate.io.paths import repeated
from striate.io.stimulus_ids import Stimuli, id_order, pair

# How programs sort a stimulus's id and its file. Each word can mean several of these.
ORDERS: dict[str, list[Callable[[str, Path], Any]]] = {
    "natural": [
        lambda stimulus, _: id_order(stimulus),
        lambda stimulus, _: id_order(stimulus.casefold()),  # file browsers
        lambda stimulus, file: (id_order(file.parent.as_posix()), id_order(stimulus)),
    ],
    "alphabetical": [
        lambda _, file: file.as_posix(),  # Python's sorted
        lambda _, file: file.parts,  # MATLAB's dir and torchvision's ImageFolder
        lambda stimulus, _: stimulus,
        lambda _, file: file.as_posix().casefold(),
        lambda _, file: file.as_posix().upper(),  # as Windows lists it, with _ after the letters
    ],
}
IN_ORDER = "in_order"  # the order of the images, which for an array of them is beyond doubt
WORDS = (*ORDERS, IN_ORDER)
LIST_THEM = "Set `stimuli` to a file that lists the ids in the order of the rows, one to a line."


def row_order(
    listing: str | Trials | None,
    labels: Mapping[str, list[str]],
    unreadable: str | None,
    images: Mapping[str, Path],
    path: Path,
) -> list[str]:
    """Each row's stimulus, by the config's `stimuli` and by the file's labels, which must agree.

    `listing` is one of WORDS, or a list. `unreadable` names a list in the file that is pickled.
    """
    stimuli = Stimuli(images)
    named = [
        pair(texts, images, f"`{name}` in {path}")
        for name, texts in labels.items()
        if names_images(name, texts, stimuli)
    ]
    if isinstance(listing, Trials):
        source, order = listing.source, [each for each in listing.shown if each is not None]
        if len(order) < len(listing.shown):
            raise InputError(f"{source} has rows without an image. {LIST_THEM}")
    elif unreadable and not named:
        raise InputError(
            f"`{unreadable}` in {path} may name the rows, but it holds Python objects, and "
            "reading those can run any code. Save it with .astype(str)."
        )
    elif any(order != named[0] for order in named):
        raise InputError(
            f"{path} names its rows in several ways ({first_few(labels)}), which disagree. "
            + LIST_THEM
        )
    elif listing is not None:
        source = f"`stimuli: {listing}`"
        order = sorted_stimuli(images, None if listing == IN_ORDER else listing, path)
    elif named:
        source, order = str(path), named[0]
    else:
        _refuse_unknown_labels(labels, path)
        return sorted_stimuli(images, None, path)
    if twice := repeated(order):
        raise InputError(f"{source} repeats {first_few(twice)}. An RDM has one row per stimulus.")
    if named and order not in named:
        raise InputError(
            f"{path} names its rows itself ({first_few(named[0], 3)}), and {source} disagrees. "
            f"Remove `stimuli` or, if the file's list ({first_few(labels)}) is not the order "
            "of the rows, save the RDMs without it."
        )
    return order


def sorted_stimuli(images: Mapping[str, Path], order: str | None, source: Path) -> list[str]:
    """The images in one of ORDERS, or in all of them if `order` is None. Any doubt is an error."""
    orders = [
        (name, sorted(images, key=lambda stimulus: key(stimulus, images[stimulus])))
        for name in ([order] if order else ORDERS)
        for key in ORDERS[name]
    ]
    first = orders[0][1]
    for name, other in orders:
        if other != first:
            a, b = next((a, b) for a, b in zip(first, other, strict=True) if a != b)
            if name == orders[0][0]:
                raise InputError(
                    f"The order of the rows of {source} is unclear: in {name} order, some programs "
                    f"put '{a}' before '{b}' and others after it. {LIST_THEM}"
                )
            raise InputError(
                f"{source} does not say which image each row belongs to. Set `stimuli: natural` if "
                f"'{a}' comes before '{b}', as in a file browser, or `stimuli: alphabetical` if it "
                "comes after, as from Python's sorted and MATLAB's dir. For any other order, set "
                "`stimuli` to a file that lists the ids, one to a line."
            )
    return first


def names_images(name: str, texts: list[str], stimuli: Stimuli) -> bool:
    found = [text in stimuli for text in texts]
    # Numbers may count from 0 where the images count from 1, and `index` is rsatoolbox's own.
    if all(map(_is_count, texts)):
        return all(found) and name != "index"
    return 2 * sum(found) > len(found)


def _refuse_unknown_labels(labels: Mapping[str, list[str]], path: Path) -> None:
    """Labels that name no image still show that the rows have an order of their own."""
    for name, texts in labels.items():
        if not all(map(_is_count, texts)) or texts != sorted(texts, key=float):
            raise InputError(
                f"{path} labels its rows {first_few(texts, 3)} in `{name}`, and those are not the "
                f"images' file names. {LIST_THEM}"
            )


def _is_count(text: str) -> bool:
    return text.removesuffix(".0").isdecimal()
