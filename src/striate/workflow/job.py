"""A job's log, and the messages in it that the user must not miss."""

import atexit
import errno
import gc
import logging
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from striate.errors import InputError
from striate.io.files import read_record

log = logging.getLogger("striate")

# Scripts import this first. A third of a short job would otherwise go on searching torch's modules
# for garbage: again and again while they load, and once more at exit.
gc.set_threshold(5000, 10, 1000)
atexit.register(gc.freeze)


@contextmanager
def job(snakemake: Any) -> Iterator[Any]:
    """Logs to the rule's log and the terminal. What the user can mend needs no traceback."""
    file = logging.FileHandler(snakemake.log[0], "w", encoding="utf-8")
    file.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    log.handlers, log.propagate = [file, terminal], False
    log.setLevel(logging.INFO)
    model = snakemake.wildcards.get("model")
    try:
        yield snakemake
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message = f"There is no room for {snakemake.output[0]}. Free some disk, and run again."
        elif isinstance(error, InputError):
            message = str(error)
        else:
            log.info(traceback.format_exc())
            message = f"{type(error).__name__}: {error}. The traceback is in {snakemake.log[0]}."
        named = model is None or f"'{model}'" in message
        log.error(" ".join((message if named else f"Model '{model}': {message}").split()))
        sys.exit(1)


def messages(logs: Iterable[Path], level: str, since: float = 0) -> list[str]:
    """Each distinct WARNING or ERROR in the logs that were written since a time."""
    recent = [path for path in sorted(logs) if path.stat().st_mtime >= since]
    text = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in recent)
    return list(dict.fromkeys(re.findall(rf"^{level}: (.*)", text, re.MULTILINE)))


def read_stimuli(path: str | Path) -> dict[str, Path]:
    images = read_record(path)["images"]
    return {stimulus: Path(image["path"]) for stimulus, image in images.items()}


def read_notices(paths: Iterable[str]) -> list[str]:
    return [notice for path in paths for notice in read_record(path)["notices"]]


def read_figures(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    return {name: (folder / f"{name}.png").read_bytes() for name in names}


def brain_files(inputs: Any, subjects: Sequence[str]) -> tuple[dict[str, str], str | None]:
    """A rule's `responses`, each under its subject, and its file of `rdms` if it has one."""
    return dict(zip(subjects, inputs.responses, strict=False)), next(iter(inputs.rdms), None)
