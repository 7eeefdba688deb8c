"""All that RSA and ridge need of a layer is a few matrices of images × images.

These depend on no subject or ROI, so they are made once and kept, in a file for each model and
method. Whatever is scored later reads them, and the activations may be gone by then.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from striate.compute.devices import WhileItFits, choose_device, full_precision
from striate.io import hdf5
from striate.metrics import MATRIX_MAKERS
from striate.metrics.blocks import LayerArray, about_layer
from striate.progress import progress

# A layer with up to so many units for each image is smaller than its matrices, and is kept instead.
NARROW = 4


class LayerMatrices(NamedTuple):
    """Stands in for a layer. Its matrices are symmetric, so one triangle of each will do."""

    shape: tuple[int, int]  # the layer's images × units
    triangles: Mapping[str, h5py.Dataset]

    def square(self, name: str) -> np.ndarray:
        square = np.empty((self.shape[0], self.shape[0]))
        upper = is_upper(len(square))
        square[upper] = square.T[upper] = self.triangles[name][:]
        return square


Layer = LayerArray | LayerMatrices


class StoredMatrices(NamedTuple):
    stimuli: list[str]
    layers: dict[str, Layer]  # by depth
    record: dict[str, Any]  # how the activations were made


def write(
    path: Path,
    method: str,
    model: str,
    stimuli: Sequence[str],
    layers: Mapping[str, LayerArray],
    record: Mapping[str, Any],
    *,
    device: str,
    **settings: Any,
) -> None:
    """`settings` are those of the method's `matrices_to_store`."""
    make = import_module(f"striate.metrics.{MATRIX_MAKERS[method]}").matrices_to_store
    while_it_fits = WhileItFits(choose_device(device))
    upper, units = is_upper(len(stimuli)), sum(layer.shape[1] for layer in layers.values())
    with hdf5.create(path, "matrices", stimuli) as file, progress("Reading", units, "units") as bar:
        file["record"] = json.dumps(record, default=str)
        for depth, (name, layer) in enumerate(layers.items()):
            # By number, since an array's name may not be one that HDF5 allows.
            stored = file.create_group(f"layers/{depth}")
            stored.attrs.update(name=name, units=layer.shape[1])
            if layer.shape[1] <= NARROW * len(stimuli):
                stored["activations"] = layer[:, :]
            else:
                with full_precision(), about_layer(f"Model '{model}'", name, stimuli):
                    squares = while_it_fits.run(partial(make, layer, **settings))
                for key in [*squares]:
                    stored[key] = squares.pop(key)[upper]
            bar.update(layer.shape[1])


@contextmanager
def read(path: str | Path) -> Iterator[StoredMatrices]:
    with hdf5.read(Path(path), "matrices") as file:
        stimuli, layers = hdf5.strings(file["stimulus"]), {}
        for depth in range(len(file["layers"])):
            stored = file[f"layers/{depth}"]
            matrices = LayerMatrices((len(stimuli), int(stored.attrs["units"])), stored)
            layers[stored.attrs["name"]] = stored.get("activations", matrices)
        yield StoredMatrices(stimuli, layers, json.loads(file["record"][()]))


def is_upper(images: int) -> np.ndarray:
    """On and above the diagonal."""
    return np.tri(images, dtype=bool).T
