"""Reading a study's data set: its images, checked and grouped, and its recordings."""

from pathlib import Path
from typing import Any

from striate.config.study import Study
from striate.datasets.catalogue import require_expected
from striate.datasets.near_duplicates import signatures
from striate.datasets.recordings import Recordings
from striate.datasets.responses import Responses
from striate.datasets.stimuli import checked_images
from striate.metrics.groups import Groups, group_images


def grouped_images(study: Study, reader: Any) -> tuple[dict[str, dict[str, str]], Groups]:
    """Each stimulus's path and checksum, and their groups. The reader checks all of its input."""
    images = checked_images(reader, study.rois)
    require_expected(study.dataset.entry, len(images), {})
    stimuli, paths = list(images), [Path(image["path"]) for image in images.values()]
    named = reader.groups(study.rois[0], stimuli) if hasattr(reader, "groups") else None
    return images, group_images(stimuli, signatures(paths), named, **study.grouping_settings())


def read_responses(
    study: Study, reader: Any, subject: str, roi: str, stimuli: list[str]
) -> Responses:
    responses = reader.responses(subject, roi, stimuli)
    voxels = {roi: len(responses.voxels) + responses.dropped}
    require_expected(study.dataset.entry, len(stimuli), voxels)
    return responses


def read_recordings(study: Study, reader: Any, roi: str, stimuli: list[str]) -> Recordings:
    if not study.dataset.has_voxels:
        return Recordings(stimuli, rdms=reader.rdms(roi, stimuli))
    subjects = {x: read_responses(study, reader, x, roi, stimuli) for x in study.subjects}
    return Recordings(stimuli, subjects)
