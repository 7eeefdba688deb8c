"""Result tables, as text that R, pandas and spreadsheets all read."""

import re
from io import StringIO
from pathlib import Path

import pandas as pd

from striate.errors import InputError
from striate.io.files import FORMAT_VERSION, REMAKE, write_text

# A layer named 0.10 and a subject named 007 or NA must come back as they were.
TEXT = ["model", "layer", "best_layer", "layers_crossfit", "metric", "subject", "roi", "data"]
TEXT += ["family", "note", "series", "hmax", "recording", "other", "control", "note_of_control"]
TEXT += ["layers", "layers_of_control"]
TEXT += ["base_layer", "setting", "matched_layer"]
# A spreadsheet would run such text, unless an apostrophe guards it. Text that looks as if it had a
# guard gets one too, so that reading can take exactly one away.
FORMULA = r"('*[=+\-@])"


def write(path: str | Path, table: pd.DataFrame) -> None:
    write_text(path, as_text(table))


def read(path: str | Path) -> pd.DataFrame:
    content = Path(path).read_bytes()
    # The version ends each row, so a file that was cut within a row shows it.
    ending = re.fullmatch(rb"(\d+|format_version)\n", content.rpartition(b"\t")[2])
    if not ending:
        raise InputError(f"{path} is cut short or was edited. {REMAKE}")
    if ending[1].isdigit() and int(ending[1]) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade Striate to read it.")
    return parse(content.decode())


def as_stored(table: pd.DataFrame) -> pd.DataFrame:
    """With the types that it has once written and read, so that both ways give equal tables."""
    return parse(as_text(table))


def as_text(table: pd.DataFrame) -> str:
    table = replaced(table, f"^{FORMULA}", r"'\1").assign(format_version=FORMAT_VERSION)
    return table.to_csv(sep="\t", index=False, lineterminator="\n")


def parse(text: str) -> pd.DataFrame:
    table = pd.read_csv(
        StringIO(text),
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
