"""What each axis of an array of responses is, and from that its repeats × trials × units."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from striate.datasets.folder.masks import Mask, without_ones
from striate.datasets.missing import Missing, with_nan
from striate.errors import InputError, about
from striate.io.brain_files import BrainFile

SPACE = ("x", "y", "z")  # name the units' axes one by one, where their order is not the mask's
NAME_THEM = (
    "Name its axes in order, from trial, stimulus, repeat, unit and time, such as "
    "`axes: [repeat, stimulus, unit]`."
)


@dataclass(frozen=True)
class Axes:
    """Where each lies in the array. An axis of length one may have no name."""

    units: tuple[int, ...]  # in the order of the mask's axes
    trial: int | None = None  # the one that the list of stimuli runs along
    repeat: int | None = None
    time: int | None = None
    may_be_transposed: bool = False  # only the length of that list can tell


def find_axes(file: BrainFile, names: Sequence[str] | None, mask: Mask | None, path: Path) -> Axes:
    """From the config's `axes`, the format and the mask's shape, if they leave one reading."""
    shape = file.array.shape
    readings = _unnamed(file, path) if names is None else _named(file, names, path)
    grids = [tuple(shape[axis] for axis in axes.units) for axes in readings]
    fitting = [axes for axes, grid in zip(readings, grids, strict=True) if _fits(grid, mask)]
    if not fitting:
        raise _misfit(file, names, mask, path)
    if names is not None or len(fitting) == 1:
        return fitting[0]
    if mask is None:
        return Axes(fitting[0].units, fitting[0].trial, may_be_transposed=True)
    choices = " or ".join(f"`axes: [{', '.join(_names_of(axes))}]`" for axes in fitting)
    raise InputError(
        f"{path} has the shape {shape}, which fits {mask.source} in more than one way. "
        f"Set {choices}."
    )


def as_trials(
    file: BrainFile,
    axes: Axes,
    units: np.ndarray,
    window: Sequence[float] | None,
    missing: Missing,
    path: Path,
) -> np.ndarray:
    """Repeats × trials × units, with NaN for no data. A trial needs every bin of the window."""
    shape = file.array.shape
    within = {} if axes.time is None else {axes.time: _bins(window, shape[axes.time], path)}
    with about(str(path)):
        values = file.array.pick(axes.units, units, within)
    values = with_nan(values, missing, path)
    others = [axis for axis in range(len(shape)) if axis not in axes.units]
    roles = (axes.repeat, axes.trial, axes.time)
    named = [others.index(axis) for axis in roles if axis is not None]
    sizes = [1 if axis is None else values.shape[others.index(axis)] for axis in roles]
    values = np.moveaxis(values, named, range(len(named))).reshape(*sizes, len(units))
    return values[:, :, 0] if sizes[2] == 1 else values.mean(axis=2, dtype=np.float64)


def _bins(window: Sequence[float] | None, count: int, path: Path) -> range:
    if window is None or any(edge != int(edge) or not 0 <= edge <= count for edge in window):
        raise InputError(
            f"{path} has {count} time bins. Set `window: [first, end]` to those to average, as "
            f"whole numbers: they count from 0 and `end` is left out, so [0, {count}] is all."
        )
    return range(int(window[0]), int(window[1]))


def _long_axes(file: BrainFile) -> list[int]:
    return [axis for axis, size in enumerate(file.array.shape) if size > 1]


def _unnamed(file: BrainFile, path: Path) -> list[Axes]:
    """The trials are on the first or the last axis, and the units on the rest."""
    long = _long_axes(file)
    if file.unit_axes is not None:
        others = [axis for axis in long if axis not in file.unit_axes]
        if len(others) > 1:
            raise InputError(
                f"{path} has the shape {file.array.shape}, so more than trials follow its voxels. "
                "Name its axes, such as `axes: [unit, stimulus, repeat]`."
            )
        return [Axes(file.unit_axes, others[0] if others else None)]
    if not long:
        return [Axes(())]
    first, last = Axes(tuple(long[1:]), long[0]), Axes(tuple(long[:-1]), long[-1])
    if len(long) == 1:  # one unit, or one trial
        return [first, Axes(tuple(long))]
    # What MATLAB writes to HDF5 shows in reverse in other programs: trials × z × y × x.
    return list(dict.fromkeys([first, last, Axes(first.units[::-1], first.trial)]))


def _named(file: BrainFile, names: Sequence[str], path: Path) -> list[Axes]:
    """With all of the array's axes, and then without those of length one."""
    spatial = [name for name in names if name in ("unit", *SPACE)]
    if ("trial" in names) == ("stimulus" in names) or sorted(spatial) not in (["unit"], [*SPACE]):
        raise InputError(
            f"`axes` is [{', '.join(names)}]. It needs either trial or stimulus, and either unit "
            "or x, y and z."
        )
    names = ["trial" if name == "stimulus" else name for name in names]
    roles = [name for name in names if name not in spatial]
    every, readings = list(range(len(file.array.shape))), []
    for axes in every, _long_axes(file):
        if file.unit_axes is not None:
            units, rest = file.unit_axes, [axis for axis in axes if axis not in file.unit_axes]
        elif "unit" in names:  # it stands for all of a volume's axes
            start, count = names.index("unit"), len(axes) - len(roles)
            units = tuple(axes[start : start + count])
            rest = [axis for axis in axes if axis not in units]
            if count < 1 and not (path.suffix.lower() == ".mat" and names[-1] == "unit"):
                continue  # MATLAB drops a last axis of length one, as of a single unit
        elif len(axes) == len(names):
            units = tuple(axes[names.index(name)] for name in SPACE)
            rest = [axis for axis in axes if axis not in units]
        else:
            continue
        if len(rest) == len(roles):
            place = dict(zip(roles, rest, strict=True))
            readings.append(Axes(units, place["trial"], place.get("repeat"), place.get("time")))
    return readings


def _names_of(axes: Axes) -> list[str]:
    names = dict(zip(axes.units, SPACE, strict=False)) if len(axes.units) == 3 else {}
    names = (names or {min(axes.units): "unit"}) | {axes.trial or 0: "trial"}
    return [names[axis] for axis in sorted(names)]


def _fits(grid: tuple[int, ...], mask: Mask | None) -> bool:
    return len(without_ones(grid)) <= 1 if mask is None else mask.fits(grid)


def _misfit(
    file: BrainFile, names: Sequence[str] | None, mask: Mask | None, path: Path
) -> InputError:
    has = f"{path} has the shape {file.array.shape}"
    if names is not None:
        against = "" if mask is None else f" and {mask.describe()}"
        mend = "Correct it." if mask else "Correct it or, for volumes, add a `mask`."
        return InputError(
            f"{has}, which does not fit `axes: [{', '.join(names)}]`{against}. {mend}"
        )
    if mask is None:
        volumes = "it holds volumes, set `mask` to a file that picks the ROI's voxels."
        if file.unit_axes is not None:
            return InputError(f"{has}. As {volumes}")
        return InputError(f"{has}, not trials × voxels. {NAME_THEM} If {volumes}")
    mend = (
        "The mask needs a value for each voxel or vertex, in the same arrangement: resample it to "
        "the responses' grid or surface, or reshape flattened volumes."
    )
    further = "" if file.unit_axes else " If there are repeats or time bins, set `axes`."
    return InputError(f"{has}, which does not fit {mask.describe()}. {mend}{further}")
