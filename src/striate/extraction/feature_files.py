"""`source: features`: activations that were computed elsewhere. Each array of a file is a layer."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from striate.errors import InputError, first_few
from striate.io.arrays import open_variables, reading
from striate.io.paths import repeated
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables.id_lists import ids_in_config, read_id_list
from striate.models.layers.patterns import matching
from striate.models.recipe import Recipe

IDS = "stimulus"


class Features:
    def __init__(self, recipe: Recipe, variables: Mapping[str, Any]) -> None:
        self.path = recipe.id
        self.ids = stimulus_ids(recipe, variables)
        # Striate's own files, with their group `layers`, are files of features too.
        keys = {
            key.removeprefix("layers/").replace("/", ".") or "features": key
            for key in variables
            if key != IDS
        }
        if not keys:
            raise InputError(f"{self.path} holds no features. Save an array for each layer.")
        names = matching(list(keys), recipe.layers) if recipe.layers else keys
        self.variables, self.keys = variables, {name: keys[name] for name in names}
        self.shapes = {name: self.layer(name).shape[1:] for name in names}

    def layer(self, name: str) -> Any:
        values = self.variables[self.keys[name]]
        values = values if hasattr(values, "dtype") else np.asarray(values)
        if (
            values.dtype.kind not in "biuf"
            or values.shape[:1] != (len(self.ids),)
            or not values.size
        ):
            raise InputError(
                f"'{name}' in {self.path} holds {values.dtype} of shape {values.shape}, not a row "
                f"of numbers for each of the {len(self.ids)} ids. Put the images on the first "
                "axis, or leave it out of `layers`."
            )
        return values

    def rows(self, stimuli: Sequence[str]) -> list[int]:
        """Each stimulus's row. The file may hold further images."""
        known = Stimuli(stimuli)
        rows = [row for row, text in enumerate(self.ids) if text in known]
        shown = pair([self.ids[row] for row in rows], stimuli, self.path)
        if twice := repeated(shown):
            raise InputError(f"{self.path} has several rows for {first_few(twice)}. Keep one.")
        row_of = dict(zip(shown, rows, strict=True))
        if absent := [stimulus for stimulus in stimuli if stimulus not in row_of]:
            raise InputError(
                f"{self.path} has no row for {first_few(absent)}. Its ids are "
                f"{first_few(self.ids, 3)}. Add the images, or correct the ids."
            )
        return [row_of[stimulus] for stimulus in stimuli]


@contextmanager
def open_features(recipe: Recipe) -> Iterator[Features]:
    path = Path(recipe.id).expanduser()
    with ExitStack() as stack:
        with reading(path):
            features = Features(recipe, stack.enter_context(open_variables(path)))
        yield features


def stimulus_ids(recipe: Recipe, variables: Mapping[str, Any]) -> list[str]:
    if (IDS in variables) == (recipe.stimuli is not None):
        raise InputError(
            f"Say which image each row of {recipe.id} belongs to, in one of two ways: an array of "
            f"text named `{IDS}` in the file, or `stimuli` in the zoo entry."
        )
    if isinstance(recipe.stimuli, str):
        _, rows, column = read_id_list(Path(recipe.stimuli).expanduser())
        return [row.cells[column] for row in rows]
    if recipe.stimuli is not None:
        return ids_in_config(recipe.stimuli)
    stored = np.ravel(variables[IDS]).tolist()
    return [each.decode() if isinstance(each, bytes) else str(each) for each in stored]
