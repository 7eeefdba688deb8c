"""Paths and keys that hold {subject} or {roi}."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from striate.errors import InputError, first_few


def fill(pattern: str, subject: str, roi: str) -> str:
    """Any other braces are text."""
    names = {"{subject}": subject, "{roi}": roi}
    return re.sub(r"\{subject\}|\{roi\}", lambda match: names[match[0]], str(pattern))


def locate(pattern: str, subject: str = "{subject}", roi: str = "{roi}") -> Path:
    return Path(fill(pattern, subject, roi)).expanduser()


def existing(patterns: Iterable[object], subject: str, roi: str) -> list[Path]:
    paths = (locate(pattern, subject, roi) for pattern in patterns if isinstance(pattern, str))
    return [path for path in paths if path.is_file()]


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Correct its path, which starts at {Path.cwd()}.")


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
