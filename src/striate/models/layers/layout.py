"""Where in the image a layer's units lie. `locating.py` finds that out, and this file holds it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike


class Map(NamedTuple):
    """Consecutive units that reshape to outer × places × inner. The places go row by row.

    A map of channels × rows × columns has its channels `outer`. With channels last, as tokens have
    them, they are `inner`. Further axes, such as scales and orientations, count as channels.
    """

    outer: int
    rows: int
    columns: int
    inner: int
    leading: int = 0  # tokens before the first row, such as a class token and registers
    trailing: int = 0  # and after the last

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.outer, self.leading + self.rows * self.columns + self.trailing, self.inner

    @property
    def units(self) -> int:
        return math.prod(self.shape)

    def cells(self, values: Any) -> Any:
        """From images × units to images × outer × rows × columns × inner: arrays or tensors."""
        end = self.leading + self.rows * self.columns
        on_the_grid = values.reshape(-1, *self.shape)[:, :, self.leading : end]
        return on_the_grid.reshape(-1, self.outer, self.rows, self.columns, self.inner)


class Places(NamedTuple):
    """Of some units. Each is an array of floats, with NaN where it is not known."""

    channel: np.ndarray
    row: np.ndarray
    column: np.ndarray
    x: np.ndarray  # of the cell's centre, from 0 at the input's left edge to 1 at its right
    y: np.ndarray  # from 0 at the top to 1 at the bottom


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, ...]  # for one image
    # As a rule one. Several if the layer joins maps end to end; none for a vector, or if unknown.
    maps: tuple[Map, ...] = ()
    has_class_token: bool = False  # as the first of the leading tokens

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """From what `dataclasses.asdict` made of one, as JSON returns it."""
        maps = tuple(Map(*each) for each in stored["maps"])
        return cls(tuple(stored["shape"]), maps, stored["has_class_token"])

    @property
    def units(self) -> int:
        return math.prod(self.shape)

    @property
    def is_vector(self) -> bool:
        """One value for each channel, and so nothing to pool."""
        return not self.maps and sum(size > 1 for size in self.shape) <= 1

    def parts(self) -> Iterator[tuple[Map, slice]]:
        """Each map, with its share of the layer's units."""
        start = 0
        for each in self.maps:
            yield each, slice(start, start + each.units)
            start += each.units

    def locate(self, units: ArrayLike) -> Places:
        """The places of the units with these flat indices. A negative index is no unit.

        The cells of a map are taken to tile the input. Without padding they leave a margin, so the
        outer ones truly lie further in, by up to half a filter. A map of one cell, a class token
        and a vector's units have a channel but no position. Channels count on from map to map.
        """
        index = np.asarray(units, dtype=int)
        found = Places(*np.full((len(Places._fields), *index.shape), np.nan))
        if self.is_vector:
            found.channel[index >= 0] = index[index >= 0]
        channels = 0
        for each, part in self.parts():
            own = (part.start <= index) & (index < part.stop)
            outer, place, inner = np.unravel_index(index[own] - part.start, each.shape)
            found.channel[own] = channels + outer * each.inner + inner
            channels += each.outer * each.inner
            cell, cells = place - each.leading, each.rows * each.columns
            cell = np.where((cell >= 0) & (cell < cells) & (cells > 1), cell, np.nan)
            row, column = cell // each.columns, cell % each.columns
            found.row[own], found.y[own] = row, (row + 0.5) / each.rows
            found.column[own], found.x[own] = column, (column + 0.5) / each.columns
        return found

    def in_words(self) -> str:
        if len(self.maps) != 1:
            return (
                f"{len(self.maps)} maps" if self.maps else "none" if self.is_vector else "unknown"
            )
        (only,) = self.maps
        others = only.leading + only.trailing - self.has_class_token
        words = [f"{only.rows} × {only.columns}"]
        words += ["class token"] if self.has_class_token else []
        return " + ".join([*words, f"{others} more"] if others else words)


def as_record(layouts: Mapping[str, Layout]) -> dict[str, Any]:
    """What a model's description says of its layers."""
    return {
        "units": {name: layout.units for name, layout in layouts.items()},
        "layouts": {name: asdict(layout) for name, layout in layouts.items()},
    }


def layouts_of(record: Mapping[str, Any]) -> dict[str, Layout]:
    """Each layer's, from a model's description or the record of its activations.

    Those of release 0.4 and before have none.
    """
    return {name: Layout.of(stored) for name, stored in record.get("layouts", {}).items()}


def map_at(shape: tuple[int, ...], axis: int) -> Map:
    """With its rows on this axis, and its columns on the next."""
    return Map(math.prod(shape[:axis]), shape[axis], shape[axis + 1], math.prod(shape[axis + 2 :]))


def from_shape(shape: tuple[int, ...]) -> Layout:
    """For features from elsewhere, of which only the shape is known.

    Two neighbouring axes of one length are the rows and columns, if no other two could be.
    """
    axes = [axis for axis in range(len(shape) - 1) if shape[axis] == shape[axis + 1] > 1]
    is_clear = len(axes) == 1 and len(shape) > 2 and axes[0] >= len(shape) - 3
    return Layout(shape, (map_at(shape, axes[0]),) if is_clear else ())
