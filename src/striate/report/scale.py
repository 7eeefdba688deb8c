"""The scale study's own page, whose section also joins a data set's report."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from striate.io import provenance
from striate.report.rendering import embedded, records, render
from striate.studies.scale import presets
from striate.studies.scale.captions import captions, setting

OUTDATED = (
    '<p id="scale" class="caution">The scale study is left out: its models or stimuli have '
    "changed since it ran. Make the targets <code>all scale_study</code>.</p>"
)


def page(claims: pd.DataFrame, pngs: Mapping[str, bytes], config: Mapping[str, Any]) -> str:
    return render(
        "scale.html",
        setting=setting(config),
        letters=presets.letters_note(config["scale"]),
        claims=records(claims),
        figures=embedded(pngs, captions(config)),
        versions=provenance.versions(),
    )


def section(page: str) -> str:
    """From the finished page, so that it holds one run's results whatever the config is now."""
    return "".join(re.findall('<section id="scale">.*</section>', page, re.DOTALL))
