"""One ROI's RDMs on disk: `stimulus`, `subject`, and `rdms` of subjects × images × images."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from striate.io import hdf5


def save_rdms(path: Path, stimuli: Sequence[str], rdms: Mapping[str, np.ndarray]) -> None:
    with hdf5.create(path, "rdms", stimuli) as file:
        file.create_dataset("subject", data=list(rdms), dtype=h5py.string_dtype())
        file["rdms"] = np.array(list(rdms.values()))


def load_rdms(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    with hdf5.read(path, "rdms") as file:
        rdms = dict(zip(hdf5.strings(file["subject"]), file["rdms"][:], strict=True))
        return hdf5.strings(file["stimulus"]), rdms
