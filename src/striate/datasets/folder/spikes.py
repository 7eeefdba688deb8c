"""From an NWB file's spike times to a firing rate for each trial and unit."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from striate.datasets.folder.entry import Entry
from striate.datasets.trials import Trials
from striate.errors import InputError, first_few, suggest
from striate.io.arrays import as_texts
from striate.io.nwb import CLOCK_TOLERANCE, NwbFile
from striate.io.paths import split_key
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables.decimals import to_number
from striate.io.tables.id_lists import ID_COLUMNS, is_blank

log = logging.getLogger(__name__)

LONGEST_WINDOW = 10  # seconds; one that also outlasts the trials must be in milliseconds
NO_IMAGE = ("-1", "omitted")  # as the Allen Institute's files say it


def read_spikes(
    file: NwbFile, key: str | None, units: np.ndarray, entry: Entry, known: Sequence[str]
) -> tuple[Trials | None, np.ndarray]:
    """The trials, unless the config lists them, and trials × units in spikes per second.

    `key` is a table of intervals, or `table/column` with the column that names the images.
    """
    name, _, id_column = (key or "trials").partition("/")
    table = file.intervals(name)
    starts, stops = table["start_time"].astype(float), table["stop_time"].astype(float)
    if entry.window is not None:
        starts, stops = starts + entry.window[0], starts + entry.window[1]
        typical = np.median(np.diff(np.sort(starts))) if len(starts) > 1 else np.inf
        if entry.window[1] - entry.window[0] > max(typical, LONGEST_WINDOW):
            raise InputError(
                f"`window` is {list(entry.window)}, but the trials of {file.path} start every "
                f"{typical:.3g} s. Give it in seconds from a trial's start_time."
            )
        onsets = np.unique(table["start_time"].astype(float))
        if reaching := int((np.diff(onsets) < entry.window[1] - CLOCK_TOLERANCE).sum()):
            log.warning(
                "In %d of the %d trials of %s, `window` reaches past the next trial's start. "
                "Beyond the neurons' latency, it counts responses to the next image.",
                *(reaching, len(starts), file.path),
            )
    if not (starts < stops).all():
        raise InputError(
            f"{file.path} has trials without a start_time or a later stop_time. If only the ends "
            "are unknown, set `window`, in seconds from a trial's start."
        )
    areas = sorted(set(as_texts(file.unit_columns().get("location", np.empty(0)))))
    if entry.mask is None and len(areas) > 1:
        log.warning(
            "The units of %s lie in %s, and all are scored together. To pick some, set "
            "`mask: %s:location` and `labels`.",
            *(file.path, first_few(areas), split_key(entry.responses)[0]),
        )
    trials = None
    if id_column or entry.stimuli is None:
        trials = _trials(table, id_column, Stimuli(known), name, f"{file.path}:{name}")
    return trials, file.firing_rates(units, starts, stops)


def _trials(
    table: Mapping[str, np.ndarray], id_column: str, stimuli: Stimuli, name: str, source: str
) -> Trials:
    texts = {column: as_texts(values) for column, values in table.items()}
    ids = {column: _without_blanks(cells, stimuli) for column, cells in texts.items()}
    if id_column and id_column not in texts:
        raise InputError(f"{source} has no column '{id_column}'. {suggest(id_column, texts)}")
    columns = [id_column] if id_column else [x for x in ID_COLUMNS if ids.get(x)][:1]
    # Where the images are numbered, any count or code would seem to name them.
    columns = columns or [
        column
        for column, named in ids.items()
        if any(to_number(text) is None and text in stimuli for text in named)
    ]
    if len(columns) != 1:
        raise InputError(
            f"{source} has the columns {first_few(texts, 20)}. Say which names the images, as in "
            f"`key: {name}/{columns[0] if columns else 'frame'}`."
        )
    named = ids[columns[0]]
    stimulus_of = dict(zip(named, pair(named, stimuli.ids, source), strict=True))
    shown = [stimulus_of.get(text) for text in texts[columns[0]]]
    return Trials(source, shown, texts.get("run"), texts.get("group"))


def _without_blanks(cells: Sequence[str], stimuli: Stimuli) -> list[str]:
    return [
        text
        for text in dict.fromkeys(cells)
        if text in stimuli or not (is_blank(text, stimuli) or text in NO_IMAGE)
    ]
