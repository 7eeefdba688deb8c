"""A model's activations on disk: `stimulus`, and `layers/<layer>` of images × units."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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
            if layout := attributes.get("layouts", {}).get(name):
                datasets[name].attrs["layout"] = json.dumps(layout)
        yield datasets


class StoredActivations(NamedTuple):
    stimuli: list[str]
    layers: dict[str, h5py.Dataset]  # by depth; they stay on disk, to be streamed
    record: dict[str, Any]  # the attributes that `create` was given


@contextmanager
def read(path: str | Path) -> Iterator[StoredActivations]:
    with hdf5.read(Path(path), "activations") as file:
        layers = dict(sorted(file["layers"].items(), key=lambda item: item[1].attrs["depth"]))
        names = sorted(set(file.attrs) - {"holds", "format_version"})
        record = {name: json.loads(file.attrs[name]) for name in names}
        yield StoredActivations(hdf5.strings(file["stimulus"]), layers, record)
