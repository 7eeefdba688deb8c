"""From a template and a run's results to a page that needs no network."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def embedded(pngs: Mapping[str, bytes], texts: Mapping[str, str]) -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "caption": caption,
            "png": base64.b64encode(pngs[name]).decode(),
        }
        for name, caption in texts.items()
    ]
