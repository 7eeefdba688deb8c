"""The Natural Scenes Dataset (Allen et al., 2022): from single-trial betas to responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from striate.datasets.nsd import layout
from striate.datasets.nsd.bucket import Bucket
from striate.datasets.nsd.cohort import Cohort, Source
from striate.datasets.nsd.local_copy import LocalCopy
from striate.datasets.responses import Responses
from striate.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class NsdReader:
    root: str | Path = layout.BUCKET
    accept_terms: bool = False
    subjects: Sequence[str | int] = layout.SUBJECTS
    sessions: Sequence[int] = layout.SESSIONS
    betas: str = layout.BETA_VERSIONS[0]
    min_ncsnr: float = 0.0
    cache: str | Path = "resources/nsd"

    @property
    def subject_names(self) -> list[str]:
        return layout.name_subjects(self.subjects)

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The images that every subject saw three times, once all input has been checked."""
        for roi in rois:
            layout.roi_labels(roi)
        cohort = self._cohort()
        stimuli = cohort.shared_stimuli()
        cohort.check(rois, stimuli)
        return {stimulus: cohort.source.path(layout.image_key(stimulus)) for stimulus in stimuli}

    def responses(self, subject: str, roi: str, stimuli: list[str]) -> Responses:
        if subject not in self.subject_names:
            raise InputError(
                f"'{subject}' is not among `subjects`. {suggest(subject, self.subject_names)}"
            )
        return self._cohort().responses(subject, roi, stimuli)

    @property
    def _folder(self) -> Path:
        return Path(self.root).expanduser()

    def _session_counts(self) -> dict[str, int]:
        if len(self.sessions) != len(layout.SUBJECTS) or min(self.sessions) < 0:
            raise InputError(
                f"`sessions` is {list(self.sessions)}. Give 8 counts, for subj01 to subj08, "
                "whichever `subjects` are chosen."
            )
        counts = dict(zip(layout.SUBJECTS, self.sessions, strict=True))
        return {subject: counts[subject] for subject in self.subject_names}

    def _cohort(self) -> Cohort:
        if self.betas not in layout.BETA_VERSIONS:
            raise InputError(
                f"NSD has no betas '{self.betas}'. {suggest(self.betas, layout.BETA_VERSIONS)}"
            )
        return Cohort(self._source(), self._session_counts(), self.betas, self.min_ncsnr)

    def _source(self) -> Source:
        if layout.is_url(self.root):
            if self.accept_terms is not True:
                raise InputError(
                    "Nothing is fetched from NSD until you have agreed to its terms. Fill in the "
                    f"access form at {layout.ACCESS_FORM}, then set `accept_terms: true`."
                )
            return Bucket(str(self.root).rstrip("/"), Path(self.cache).expanduser())
        if not self._folder.is_dir():
            raise InputError(
                f"`root` is {self.root}, which is neither a folder nor an http(s) address. Give "
                "the folder that holds nsddata/ and nsddata_betas/."
            )
        return LocalCopy(self._folder)
