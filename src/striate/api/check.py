"""Reading all of a study's data without running a model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from striate.api.reading import grouped_images, read_recordings
from striate.config.study import Study
from striate.errors import collecting_notices
from striate.inference.overview import overview
from striate.report.check import understood


def check(study: Study) -> str:
    """What was understood. Whatever is wrong with the data is an error."""
    with TemporaryDirectory(prefix="striate-") as folder, collecting_notices() as notices:
        reader = study.dataset.open_anywhere(Path(folder))
        images, groups = grouped_images(study, reader)
        data = {}
        for roi in study.rois:
            recordings = read_recordings(study, reader, roi, list(images))
            data[roi] = overview(recordings, groups, study.folds, study.config["seed"])
    return understood(study, data, groups, notices)
