"""The keys of a `kind: folder` entry in the config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from striate.datasets.missing import Missing
from striate.datasets.stimuli import PixelRange
from striate.errors import InputError, suggest
from striate.io.paths import fields_in, require_own_data, subject_names


@dataclass(frozen=True, kw_only=True)
class Entry:
    images: str
    responses: str
    subjects: Sequence[object]
    pixel_range: PixelRange = None
    key: str | None = None
    axes: Sequence[str] | None = None
    window: Sequence[float] | None = None
    mask: str | None = None
    labels: Mapping[str, Sequence[int | str]] | None = None
    voxels: str | None = None
    stimuli: str | Sequence[object] | None = None
    intersect: bool = False
    missing: Missing = None
    run_order: Sequence[object] | None = None
    trial_order: str | None = None
    keep_odd_trials: bool = False
    zscore: bool | None = None  # by default, wherever runs are known
    min_reliability: float | None = None

    def check(self, rois: Sequence[str]) -> None:
        """Refuses keys that contradict each other, before any file is opened."""
        paths = {"responses": self.responses, "key": self.key}
        require_own_data("subject", subject_names(self.subjects), **paths)
        if self.labels is None:
            require_own_data("roi", rois, **paths, mask=self.mask)
        elif self.mask is None:
            raise InputError("`labels` picks from an atlas. Give the atlas's path as `mask`.")
        elif unlabelled := [roi for roi in rois if roi not in self.labels]:
            raise InputError(
                f"`labels` does not say which labels make up the ROI '{unlabelled[0]}'. Add it, or "
                f"change `rois`. {suggest(unlabelled[0], self.labels)}"
            )
        if set(fields_in(self.mask)) - {"recording"}:
            raise InputError(f"`mask` is {self.mask}, but all runs must share it. Give one file.")
        for key in ("mask", "stimuli"):
            if "recording" in set(fields_in(getattr(self, key))) - set(fields_in(self.responses)):
                raise InputError(f"`{key}` holds {{recording}}, so `responses` must hold it too.")
        if self.window is not None and not self.window[0] < self.window[1]:
            raise InputError(f"`window` is {list(self.window)}. Give its start, then a later end.")

    def refuse(self, *keys: str, of: object, reason: str) -> None:
        """Refuses keys that would have no effect on a file."""
        if given := [f"`{key}`" for key in keys if getattr(self, key) is not None]:
            raise InputError(f"{of} {reason}. Remove {' and '.join(given)}.")
