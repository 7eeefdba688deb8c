"""Result tables, as text that R, pandas and spreadsheets all read."""

import re
from pathlib import Path

import pandas as pd

from striate.errors import InputError
from striate.io.files import FORMAT_VERSION, REMAKE, write_text

# A layer named 0.10 and a subject named 007 or NA must come back as they were.
TEXT = ["model", "layer", "best_layer", "layers_crossfit", "metric", "subject", "roi", "data"]
TEXT += ["family", "note", "series", "hmax"]
# A spreadsheet would run such text, unless an apostrophe guards it. Text that looks as if it had a
# guard gets one too, so that reading can take exactly one away.
FORMULA = r"('*[=+\-@])"


def write(path: str | Path, table: pd.DataFrame) -> None:
    table = replaced(table, f"^{FORMULA}", r"'\1").assign(format_version=FORMAT_VERSION)
    write_text(path, table.to_csv(sep="\t", index=False, lineterminator="\n"))


def read(path: str | Path) -> pd.DataFrame:
    # The version ends each row, so a file that was cut within a row shows it.
    ending = re.fullmatch(rb"(\d+|format_version)\n", Path(path).read_bytes().rpartition(b"\t")[2])
    if not ending:
        raise InputError(f"{path} is cut short or was edited. {REMAKE}")
    if ending[1].isdigit() and int(ending[1]) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade Striate to read it.")
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(TEXT, str),
        keep_default_na=False,
        na_values=[""],
    )
    return replaced(table.drop(columns="format_version"), f"^'{FORMULA}", r"\1")


def replaced(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    """In the columns with text only, since pandas before 3 would change the others' types."""
    has_text = [name for name in table if any(isinstance(cell, str) for cell in table[name])]
    return table.assign(
        **{name: table[name].replace(pattern, replacement, regex=True) for name in has_text}
    )
