"""Errors that the user can mend, notices that the user must see, and wording that they share."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the mend, so it needs no traceback."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Says what the errors raised inside are about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__


def first_few(items: Iterable[object], limit: int = 5) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name or, if none is near, the choices."""
    by_case = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(str(name).casefold(), by_case, n=1):
        return f"Did you mean '{by_case[nearest[0]]}'?"
    return f"Choose from: {first_few(by_case.values(), 20)}."


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """The distinct warnings that Striate logs meanwhile, such as of voxels that are left out."""
    notices: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.getMessage() not in notices:
                notices.append(record.getMessage())

    log, collector = logging.getLogger("striate"), Collector(logging.WARNING)
    level = log.level
    log.setLevel(min(log.getEffectiveLevel(), logging.WARNING))
    log.addHandler(collector)
    try:
        yield notices
    finally:
        log.removeHandler(collector)
        log.setLevel(level)
