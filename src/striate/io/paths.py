"""Paths and keys that hold {subject} or {roi}, and fields that match what is on disk."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from striate.errors import InputError, first_few

RUN_FIELDS = ("session", "run")  # files whose trials follow one another, in this order
ON_DISK = re.compile(r"\{(recording|session|run)\}")
WITH_KEY = re.compile(r"(.+\.(?:npy|npz|h5|hdf5|hdf|mat|nwb)):(.+)", re.IGNORECASE)


class NoFileError(InputError):
    """Nothing on disk fits a path."""


@contextmanager
def hinting_at_quotes(subjects: Iterable[object] | None) -> Iterator[None]:
    """A subject's file may be missing only because YAML took the name for a number."""
    try:
        yield
    except NoFileError as error:
        if all(isinstance(subject, str) for subject in subjects or []):
            raise
        raise InputError(
            f"{error} If a name in `subjects` starts with 0, put it in quotes: YAML reads 01 as 1 "
            "and 010 as 8."
        ) from None


def fill(pattern: str, subject: str, roi: str) -> str:
    """Any other braces are text."""
    names = {"{subject}": subject, "{roi}": roi}
    return re.sub(r"\{subject\}|\{roi\}", lambda match: names[match[0]], str(pattern))


def locate(pattern: str, subject: str = "{subject}", roi: str = "{roi}") -> Path:
    return Path(fill(pattern, subject, roi)).expanduser()


def split_key(pattern: str) -> tuple[str, str | None]:
    """The two halves of `file:key`."""
    match = WITH_KEY.fullmatch(pattern)
    return (match[1], match[2]) if match else (pattern, None)


def existing(patterns: Iterable[object], subject: str, roi: str) -> list[Path]:
    """Every file that the patterns stand for, without opening any."""
    texts = [split_key(pattern)[0] for pattern in patterns if isinstance(pattern, str)]
    paths = [path for text in texts for path in _matches(locate(text, subject, roi))]
    return list(dict.fromkeys(paths))


def fields_in(pattern: object) -> list[str]:
    return list(dict.fromkeys(ON_DISK.findall(str(pattern))))


def fill_fields(pattern: object, fields: Mapping[str, str]) -> str:
    return ON_DISK.sub(lambda match: fields.get(match[1], match[0]), str(pattern))


def find_files(pattern: Path) -> dict[Path, dict[str, str]]:
    """Each file that fits and what its fields stand for, by session and run: 2 comes before 10."""
    from natsort import natsorted  # scoring imports this module, and must not need it

    if not fields_in(pattern):
        require_file(pattern)
    if not (paths := _matches(pattern)):
        raise NoFileError(
            f"No file fits {pattern}. Correct its path, which starts at {Path.cwd()}."
        )
    found, shortest, longest = {}, _regex(pattern, "+?"), _regex(pattern, "+")
    for path in paths:
        one, other = (
            match.groupdict()
            for regex in (shortest, longest)
            if (match := regex.fullmatch(path.as_posix()))
        )
        if one != other:
            raise InputError(
                f"{path} fits {pattern} in two ways: {one} and {other}. Write more of the text "
                "between the fields into the pattern."
            )
        found[path] = one
    in_order = natsorted(paths, key=lambda path: [found[path].get(x, "") for x in RUN_FIELDS])
    return {path: found[path] for path in in_order}


def _matches(pattern: Path) -> list[Path]:
    paths = [pattern]
    if fields_in(pattern):
        regex, wildcards = _regex(pattern, "+"), ON_DISK.sub("?*", glob.escape(str(pattern)))
        paths = [Path(name) for name in sorted(glob.glob(wildcards))]  # noqa: PTH207
        paths = [path for path in paths if regex.fullmatch(path.as_posix())]
    return [path for path in paths if path.is_file()]


def _regex(pattern: Path, repetition: str) -> re.Pattern[str]:
    """A field stays within one folder's or file's name, and is the same wherever it recurs."""
    first, *pieces = ON_DISK.split(pattern.as_posix())
    regex = re.escape(first)
    for field, text in zip(pieces[::2], pieces[1::2], strict=True):
        recurs = f"(?P<{field}>" in regex
        regex += f"(?P={field})" if recurs else f"(?P<{field}>[^/]{repetition})"
        regex += re.escape(text)
    return re.compile(regex)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise NoFileError(f"{path} is not a file. Correct its path, which starts at {Path.cwd()}.")


def require_own_data(field: str, names: Sequence[str], **patterns: str | None) -> None:
    """Refuses to give the same numbers several names."""
    if len(names) > 1 and not any(f"{{{field}}}" in str(each) for each in patterns.values()):
        places = " or ".join(f"`{key}`" for key in patterns)
        raise InputError(
            f"{first_few(names)} would all be read from {next(iter(patterns.values()))}. "
            f"Put {{{field}}} into {places}, or list only one {field}."
        )


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def subject_names(subjects: Iterable[object]) -> list[str]:
    names = [str(subject) for subject in subjects]
    if not names or repeated(names):
        raise InputError(f"`subjects` is [{first_few(names, 20)}]. List each subject once.")
    return names
