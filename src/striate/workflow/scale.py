"""What follows from the config's `scale` for the workflow's rules."""

import csv
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from striate.studies.scale import mnist_files, presets
from striate.workflow.ledger import Origin


class ScalePlan:
    def __init__(self, scale: Mapping[str, Any]) -> None:
        self.config = scale
        self.trainings = presets.trainings(scale)
        self.jobs: dict[str, int] = presets.PRESETS[scale["preset"]]["jobs"]
        self.results = f"results/scale/{scale['preset']}"
        self.logs = f"{self.results}/logs"
        self.weights = presets.weights(scale, "{model}")
        self.digits = f"resources/scale/{scale['preset']}/digits.pt"
        self.letters = f"resources/scale/{scale['preset']}/letters.pt"

    def print_verdicts(self, since: float) -> None:
        """If they were made since that time."""
        claims = Path(self.results, "claims.tsv")
        if not claims.exists() or claims.stat().st_mtime < since:
            return
        rows = csv.DictReader(claims.read_text(encoding="utf-8").splitlines(), delimiter="\t")
        lines = [f"  {row['verdict']:<13} {row['claim']}" for row in rows]
        notes = f"{presets.note(self.config)}; {presets.letters_note(self.config)}"
        print(f"\nThe paper's claims ({notes}):", *lines, sep="\n")
        print(f"Tables, figures and report.html: {self.results}/")

    # Each of the rest says what one rule's result depends on, besides the rule's input files.

    def digits_origin(self) -> Origin:
        folder = presets.folder(self.config, "mnist")
        files = [
            x for name in mnist_files.NAMES if folder for x in mnist_files.copies(folder, name)
        ]
        return Origin([presets.digit_counts(self.config), bool(folder)], files)

    def letters_origin(self) -> Origin:
        folder = presets.folder(self.config, "hangul")
        files = sorted(path for path in folder.rglob("*") if path.is_file()) if folder else []
        return Origin([bool(folder), [path.name for path in files]], files)

    def training_origin(self, model: str) -> Origin:
        return Origin(asdict(presets.setup(self.config, model)))

    def tables_origin(self) -> Origin:
        notes = presets.note(self.config), presets.letters_note(self.config)
        return Origin([self.trainings, *notes])
