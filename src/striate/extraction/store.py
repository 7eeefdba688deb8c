"""A model's activations on disk: `stimulus`, and `layers/<layer>` of images × units."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from striate.io import hdf5

# Extraction writes a batch of images, and scoring reads a block of units, in whole chunks.
CHUNK_UNITS = 2048


@contextmanager
def create(
    path: Path,
    stimuli: Sequence[str],
    shapes: Mapping[str, tuple[int, ...]],
    batch_size: int,
    attributes: Mapping[str, Any],
) -> Iterator[dict[str, h5py.Dataset]]:
    with hdf5.create(path, "activations", stimuli) as file:
        file.attrs.update(
            {name: json.dumps(value, default=str) for name, value in attributes.items()}
        )
        group, datasets = file.create_group("layers", track_order=True), {}
        for depth, (name, shape) in enumerate(shapes.items()):
            units = int(np.prod(shape))
            datasets[name] = group.create_dataset(
                name,
                (len(stimuli), units),
                np.float32,
                chunks=(min(batch_size, len(stimuli)), min(CHUNK_UNITS, units)),
                fill_time="never",
            )
            datasets[name].attrs.update(shape=np.array(shape, dtype=int), depth=depth)
        yield datasets


def record_of(path: Path) -> dict[str, Any]:
    """The attributes that `create` was given."""
    with hdf5.read(path, "activations") as file:
        names = sorted(set(file.attrs) - {"holds", "format_version"})
        return {name: json.loads(file.attrs[name]) for name in names}


def layers_of(file: h5py.File) -> dict[str, h5py.Dataset]:
    return dict(sorted(file["layers"].items(), key=lambda item: item[1].attrs["depth"]))
