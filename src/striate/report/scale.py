"""The scale study's own page, whose section also joins a data set's report."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from striate.io import provenance, tsv
from striate.io.files import outdated
from striate.report.rendering import embedded, records, render
from striate.studies.scale import presets
from striate.studies.scale.captions import captions, setting

OUTDATED = (
    '<p id="scale" class="caution">The scale study is left out: its models or stimuli have '
    "changed since it ran. Make the targets <code>all scale_study</code>.</p>"
)


def page(folder: Path, config: Mapping[str, Any]) -> str:
    return render(
        "scale.html",
        setting=setting(config),
        letters=presets.letters_note(config["scale"]),
        claims=records(tsv.read(folder / "claims.tsv")),
        figures=embedded(folder, captions(config)),
        versions=provenance.versions(),
    )


def section(path: Path) -> str:
    """From the finished page, so that it holds one run's results whatever the config is now."""
    if not path.exists():
        return OUTDATED if outdated(path).exists() else ""
    text = path.read_text(encoding="utf-8")
    return "".join(re.findall('<section id="scale">.*</section>', text, re.DOTALL))
