"""HDF5 files read over HTTP in a few rounds of concurrent range requests.

h5py reads one small piece at a time under a global lock, and learns the address of each piece from
the one before. So it never waits for the network here: a read of bytes that are not at hand fails
and is noted, all noted ranges are fetched together, and the failed reads are tried again. That
takes one round for each level of the file's index, however many voxels are read.
"""

import io
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import h5py

from striate.errors import InputError
from striate.io.http import CONNECTIONS, Client

T = TypeVar("T")
Range = tuple[int, int]  # start, stop

HEADER = 16_384  # bytes fetched first; they usually hold the whole header
GAP = 4_096  # ranges this close are fetched as one, which is cheaper than a second request
LONGEST = 1 << 20
MOST_BYTES = 256 << 20  # an ROI takes a few MB
MOST_ROUNDS = 40


class NotAtHand(Exception):
    """These bytes have not been fetched yet. h5py passes the exception on."""


class RemoteFile(io.RawIOBase):
    """The parts of a file that have been fetched, and the parts that were asked for in vain."""

    def __init__(self, client: Client, url: str) -> None:
        self.client, self.url = client, url
        header, self.version = client.get_range(url, 0, HEADER)
        self.parts: list[tuple[int, bytes]] = [(0, header)]  # by their start; none overlap
        self.wanted: list[Range] = []
        self.position = 0

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.version.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        start, stop = self.position, min(self.position + len(buffer), self.version.size)
        while self.position < stop:
            part = self._at_hand(self.position, stop)
            if not part:
                self.wanted.append((self.position, stop))
                raise NotAtHand
            memoryview(buffer).cast("B")[self.position - start :][: len(part)] = part
            self.position += len(part)
        return self.position - start

    def fetch_wanted(self) -> None:
        ranges, self.wanted = coalesce(self.wanted), []
        if sum(stop - start for start, stop in ranges) > MOST_BYTES:
            raise InputError(f"{self.url} is not laid out as NSD's files are. Use a local copy.")
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            answers = list(pool.map(lambda span: self.client.get_range(self.url, *span), ranges))
        if any(version != self.version for _, version in answers):
            raise InputError(f"{self.url} changed while it was being read. Run again.")
        fetched = [(start, data) for (start, _), (data, _) in zip(ranges, answers, strict=True)]
        everything, self.parts, end = sorted(self.parts + fetched), [], 0
        for start, data in everything:
            if start + len(data) > end:
                self.parts.append((max(start, end), data[max(end - start, 0) :]))
                end = start + len(data)

    def _at_hand(self, start: int, stop: int) -> bytes:
        offset, data = self.parts[bisect_right(self.parts, start, key=lambda part: part[0]) - 1]
        return data[start - offset : stop - offset]


def coalesce(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, stop in sorted(set(ranges)):
        if merged and start <= merged[-1][1] + GAP and stop - merged[-1][0] <= LONGEST:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return merged


def read_dataset(
    remote: RemoteFile, name: str, reads: Sequence[Callable[[h5py.Dataset], T]]
) -> list[T]:
    """What each of `reads` returns when it is given the dataset."""
    results: dict[int, T] = {}
    for _ in range(MOST_ROUNDS):
        with suppress(NotAtHand), h5py.File(remote, "r") as file:
            dataset = file[name]
            for index, read in enumerate(reads):
                if index not in results:
                    with suppress(NotAtHand):
                        results[index] = read(dataset)
        if not remote.wanted:
            return [results[index] for index in range(len(reads))]
        remote.fetch_wanted()
    raise InputError(f"{remote.url} is not laid out as NSD's files are. Use a local copy.")
