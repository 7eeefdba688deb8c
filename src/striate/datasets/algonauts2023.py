"""NSD as the Algonauts 2023 challenge packed it: on fsaverage, z-scored and averaged already."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from striate.datasets.nsd import layout
from striate.datasets.responses import Responses, average_repeats, log_dropped
from striate.errors import InputError, first_few, suggest

HEMISPHERES = ("lh", "rh")
IMAGE_NAME = re.compile(r"train-(?P<row>\d+)_(?P<stimulus>nsd-\d{5})\.png")
UNPACK = "Unpack the subject's archive again."


@dataclass(frozen=True, kw_only=True)
class AlgonautsReader:
    root: str | Path
    subjects: Sequence[str | int] = layout.SUBJECTS
    max_images: int = 1000  # two subjects share no more, but one alone saw nearly 10,000

    @property
    def subject_names(self) -> list[str]:
        return layout.name_subjects(self.subjects)

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The training images that all subjects saw, once all input has been checked."""
        self._require(self.subject_names)
        for subject in self.subject_names:
            rows = self._rows(subject)
            for roi in rois:
                self._hemispheres(subject, roi, len(rows))
        common = self._common_images()
        if not common:
            raise InputError(
                f"The subjects in {self.root} have no training image in common. Keep the "
                "challenge's own file names."
            )
        if self.max_images < 1:
            raise InputError(f"`max_images` is {self.max_images}. Raise it, or leave it out.")
        if len(common) > self.max_images:
            logging.getLogger(__name__).warning(
                "Using the first %d of %d images (`max_images`).", self.max_images, len(common)
            )
        return dict(list(common.items())[: self.max_images])

    def responses(self, subject: str, roi: str, stimuli: list[str]) -> Responses:
        """Vertices are numbered through the left hemisphere's columns, then the right's."""
        if subject not in self.subject_names:
            raise InputError(
                f"'{subject}' is not among `subjects`. {suggest(subject, self.subject_names)}"
            )
        self._require([subject])
        row_of = self._rows(subject)
        if unseen := [stimulus for stimulus in stimuli if stimulus not in row_of]:
            raise InputError(f"{self._images(subject)} lacks {first_few(unseen)}. {UNPACK}")
        rows = [row_of[stimulus] for stimulus in stimuli]
        tables, masks = self._hemispheres(subject, roi, len(row_of))
        means = np.hstack([table[rows][:, mask] for table, mask in zip(tables, masks, strict=True)])
        vertices = np.flatnonzero(np.concatenate(masks))
        responses = average_repeats(means, stimuli, stimuli, voxels=vertices)
        if not len(responses.voxels):
            raise InputError(f"No vertex of {subject}'s {roi} has valid data. {UNPACK}")
        log_dropped(responses, subject, roi)
        return responses

    def _folder(self, subject: str) -> Path:
        return Path(self.root).expanduser() / subject

    def _images(self, subject: str) -> Path:
        return self._folder(subject) / "training_split/training_images"

    def _table(self, subject: str, side: str) -> Path:
        return self._folder(subject) / f"training_split/training_fmri/{side}_training_fmri.npy"

    def _labels(self, subject: str, side: str) -> Path:
        return self._folder(subject) / f"roi_masks/{side}.prf-visualrois_challenge_space.npy"

    def _arrays(self, subject: str) -> list[Path]:
        return [path(subject, side) for path in (self._table, self._labels) for side in HEMISPHERES]

    def _require(self, subjects: Sequence[str]) -> None:
        missing = []
        for subject in subjects:
            folder = self._folder(subject)
            needed = (
                [self._images(subject), *self._arrays(subject)] if folder.is_dir() else [folder]
            )
            missing += [path for path in needed if not path.exists()]
        if missing:
            raise InputError(
                f"Missing: {first_few(missing)}. Set `root` to the folder that holds subj01/ and "
                "the others, and `subjects` to those that you have."
            )

    def _image_names(self, subject: str) -> list[re.Match[str]]:
        paths = self._images(subject).glob("train-*")
        return [name for path in paths if (name := IMAGE_NAME.fullmatch(path.name))]

    def _common_images(self) -> dict[str, Path]:
        first, *others = self.subject_names
        names = {name["stimulus"]: name.string for name in self._image_names(first)}
        common = set(names).intersection(
            *([name["stimulus"] for name in self._image_names(other)] for other in others)
        )
        return {stimulus: self._images(first) / names[stimulus] for stimulus in sorted(common)}

    def _rows(self, subject: str) -> dict[str, int]:
        """Each image's row in the subject's tables. The file names count rows from 1."""
        names = self._image_names(subject)
        rows = {name["stimulus"]: int(name["row"]) - 1 for name in names}
        if odd := set(range(len(names))).difference(rows.values()):
            examples = first_few(f"train-{row + 1:04d}" for row in sorted(odd))
            raise InputError(
                f"{self._images(subject)} must hold one image for each row, but has none of its "
                f"own for {examples}. {UNPACK}"
            )
        return rows

    def _hemispheres(
        self, subject: str, roi: str, images: int
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Each hemisphere's images × vertices, still on disk, and its mask of the ROI."""
        tables, masks = [], []
        for side in HEMISPHERES:
            table_path, labels_path = self._table(subject, side), self._labels(subject, side)
            table, labels = open_array(table_path), open_array(labels_path)
            if table.shape != (images, *labels.shape):
                raise InputError(
                    f"{table_path} has the shape {table.shape}, but there are {images} training "
                    f"images and {labels_path} labels {labels.size} vertices. {UNPACK}"
                )
            tables.append(table)
            masks.append(np.isin(labels, layout.roi_labels(roi)))
        if not any(mask.any() for mask in masks):
            raise InputError(
                f"{self._folder(subject)}/roi_masks labels no vertex as {roi}. Choose another ROI."
            )
        return tables, masks


def open_array(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")  # never unpickles
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}). {UNPACK}") from error
