"""The trials and spike times of a Neurodata Without Borders file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from striate.errors import InputError, suggest
from striate.io.arrays import reading
from striate.io.paths import require_file

SUFFIX = ".nwb"
MILLISECONDS = 500  # times the trials' end; no recording outlasts its trials by so much
CLOCK_TOLERANCE = 1e-6  # seconds; onset plus duration need not round to the stored end


class NwbFile:
    def __init__(self, path: Path, content: Any) -> None:
        self.path, self._content, self._units = path, content, content.units
        if self._units is None or "spike_times" not in self._units.colnames:
            raise InputError(
                f"{path} has no units table with spike times. Save other responses, such as "
                "those of calcium imaging, as an array of trials × units."
            )

    @property
    def unit_ids(self) -> np.ndarray:
        return np.asarray(self._units.id[:])

    def intervals(self, name: str) -> dict[str, np.ndarray]:
        """The plain columns of a table of time intervals, such as `trials`."""
        tables = dict(self._content.intervals or {})
        if name not in tables:
            hint = suggest(name, tables) if tables else "It has none."
            raise InputError(
                f"{self.path} has no table of intervals called '{name}'. Name the one that lists "
                f"the images shown with `key`. {hint}"
            )
        return _plain_columns(tables[name])

    def unit_columns(self) -> dict[str, np.ndarray]:
        """The plain columns of the units table, and those of each unit's first electrode."""
        columns = _plain_columns(self._units)
        if "electrodes" in self._units.colnames:
            index = self._units["electrodes"]
            ends = np.asarray(index.data[:], dtype=int)
            if (counts := np.diff(ends, prepend=0)).all():
                first = np.asarray(index.target.data[:])[ends - counts]
                electrodes = _plain_columns(index.target.table)
                columns = {name: values[first] for name, values in electrodes.items()} | columns
        return columns

    def firing_rates(self, units: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Spikes per second in each [start, stop), as trials × units. `units` are rows.

        NaN where the unit was not observed throughout, or the file marks the time as invalid.
        """
        rates = np.empty((len(starts), len(units)))
        for column, unit in enumerate(units.tolist()):
            spikes = np.sort(self._units.get_unit_spike_times(unit))
            if spikes.size and spikes[-1] > MILLISECONDS * stops.max() > 0:
                raise InputError(
                    f"{self.path} has spikes until {spikes[-1]:,.0f}, but its trials end at "
                    f"{stops.max():,.0f} s, so its spike times seem to be milliseconds or samples. "
                    "Save them in seconds, as NWB requires."
                )
            counts = np.searchsorted(spikes, stops) - np.searchsorted(spikes, starts)
            rates[:, column] = counts / (stops - starts)
            if "obs_intervals" in self._units.colnames:
                observed = _time_within(self._units.get_unit_obs_intervals(unit), starts, stops)
                rates[observed < stops - starts - CLOCK_TOLERANCE, column] = np.nan
        if (invalid := self._content.invalid_times) is not None:
            times = np.column_stack([invalid["start_time"][:], invalid["stop_time"][:]])
            rates[_time_within(times, starts, stops) > CLOCK_TOLERANCE] = np.nan
        return rates


@contextmanager
def open_nwb(path: Path) -> Iterator[NwbFile]:
    require_file(path)
    try:
        from pynwb import NWBHDF5IO
    except ModuleNotFoundError:
        raise InputError(f"{path} needs pynwb. Install Striate with its extra, [nwb].") from None
    with reading(path), NWBHDF5IO(path, "r") as file:
        yield NwbFile(path, file.read())


def _plain_columns(table: Any) -> dict[str, np.ndarray]:
    """Those with one number or text in each row."""
    columns = {}
    for name in table.colnames:
        column = table[name]
        is_list_or_link = hasattr(column, "target") or hasattr(column, "table")
        if not is_list_or_link and len(table) and np.isscalar(column[0]):
            columns[name] = np.asarray(column[:])
    return columns


def _time_within(intervals: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """How much of each [start, stop) lies in any of the intervals, which may touch or overlap."""
    if not len(intervals):
        return np.zeros(len(starts))
    # In order, and each cut to begin no earlier than all before it have ended.
    edges = np.maximum.accumulate(intervals[np.argsort(intervals[:, 0])].ravel())
    steps = np.diff(edges, prepend=edges[0])
    steps[::2] = 0  # the gaps between them
    elapsed = np.cumsum(steps)
    return np.interp(stops, edges, elapsed) - np.interp(starts, edges, elapsed)
