"""The SHA-256 of files and folders. A file is read again only once it has been touched."""

import hashlib
import json
import sys
import time
from contextlib import suppress
from pathlib import Path

from striate.io.files import sha256, write_text

SETTLED = 3  # seconds. Within one tick of a coarse clock, a second write leaves no trace.
SLOW = 2**29  # bytes; the user is told why the start takes a while


class Checksums:
    def __init__(self, cache: Path = Path(".snakemake/striate-checksums.json")) -> None:
        self.cache = cache
        self.known: dict[str, list[str]] = {}  # path: its size and times, and its checksum
        with suppress(OSError, ValueError):
            self.known = json.loads(cache.read_bytes())

    def __call__(self, path: str | Path) -> str | None:
        """None if there is no such file."""
        path = Path(path)
        if path.is_dir():
            files = [(str(file.relative_to(path)), self(file)) for file in sorted(path.iterdir())]
            return hashlib.sha256(json.dumps(files).encode()).hexdigest()
        if not path.is_file():
            return None
        status = path.stat()
        # Unlike the time of the last write, no program can set back the time of the last change.
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if (known := self.known.get(str(path))) and known[0] == stamp:
            return known[1]
        if status.st_size > SLOW:
            print(f"Reading {path} once, to tell later whether it has changed.", file=sys.stderr)
        is_settled = time.time() - status.st_ctime > SETTLED
        try:
            checksum = sha256(path)
        except OSError:  # the job that needs the file will say what is wrong with it
            return None
        if is_settled:
            self.known[str(path)] = [stamp, checksum]
        return checksum

    def save(self) -> None:
        with suppress(OSError):  # it only saves time
            write_text(self.cache, json.dumps(self.known))
