"""A study's images, checked and grouped."""

from pathlib import Path
from typing import Any

from striate.config.study import Study
from striate.datasets.near_duplicates import signatures
from striate.datasets.stimuli import checked_images
from striate.metrics.groups import Groups, group_images


def grouped_images(study: Study, reader: Any) -> tuple[dict[str, dict[str, str]], Groups]:
    """Each stimulus's path and checksum, and their groups. The reader checks all of its input."""
    images = checked_images(reader, study.rois)
    stimuli, paths = list(images), [Path(image["path"]) for image in images.values()]
    named = reader.groups(study.rois[0], stimuli) if hasattr(reader, "groups") else None
    return images, group_images(stimuli, signatures(paths), named, **study.grouping_settings())
