"""V1 from one full-size NSD session over HTTP, with 30 ms added to each request.

    python benchmarks/nsd_http.py

It needs 1.2 GB in the temporary folder, and reaches only the loopback server that it starts.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from timing import best_time, peak_memory

from striate.datasets.nsd.reader import NsdReader

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from bucket_server import serve
from nsd_copies import FULL, write_full_size

DELAY = 0.03
TARGETS = {"MB moved": 20, "seconds": 20, "MB of memory": 1000}


def read(**keys):
    """The seconds taken, the process's peak memory in MB, and the responses."""
    nsd = NsdReader(**FULL, **keys)
    seconds, responses = best_time(
        lambda: nsd.responses("subj01", "V1", list(nsd.stimuli(["V1"]))), repeats=1
    )
    return seconds, peak_memory(), responses


def in_a_new_process(function, *arguments, **keys):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **keys).result()


def main():
    with tempfile.TemporaryDirectory() as folder:
        hdf5, nifti, cache = (Path(folder, name) for name in ("hdf5", "nifti", "cache"))
        in_a_new_process(write_full_size, hdf5, nifti)
        with serve(hdf5, DELAY) as server:
            seconds, memory, remote = in_a_new_process(
                read, root=server.url, accept_terms=True, cache=cache
            )
        size = next(hdf5.rglob("*.hdf5")).stat().st_size / 1e6
        print(f"{len(remote.voxels)} voxels from {size:.0f} MB in {len(server.requests)} requests")
        met = []
        figures = (sum(server.sent) / 1e6, seconds, memory)
        for (name, target), figure in zip(TARGETS.items(), figures, strict=True):
            print(f"{name:>14}: {figure:6.1f}  (target: at most {target})")
            met.append(figure <= target)
        for root in (nifti, hdf5):
            seconds, memory, local = in_a_new_process(read, root=root)
            equal = all(
                np.array_equal(getattr(remote, name), getattr(local, name))
                for name in ("responses", "trials", "voxels")
            )
            print(f"local {root.name}: {seconds:.1f} s, {memory:.0f} MB, exactly equal: {equal}")
            met.append(equal)
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
