"""Tables and a report for the models that finished, when others have failed."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from striate.io.digests import digest
from striate.io.files import write_text
from striate.models.zoo import without
from striate.project import ROOT

SETTINGS = "STRIATE_SETTINGS"  # names a checked config, which replaces all config files


def handed_on(config: Mapping[str, Any]) -> dict[str, str]:
    """The environment in which a further Snakemake has just this config."""
    path = Path(".snakemake", "striate-settings", f"{digest(config)}.yaml").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, yaml.safe_dump(dict(config), sort_keys=False))
    return {SETTINGS: str(path)}


def received() -> dict[str, Any] | None:
    path = os.getenv(SETTINGS)
    return yaml.safe_load(Path(path).read_bytes()) if path else None


def leaving_out(config: Mapping[str, Any], failed: Mapping[str, str]) -> dict[str, Any]:
    """`failed` has each failed model's error."""
    zoo = without(config["zoo"], list(failed))
    reference = None if config["reference"] in failed else config["reference"]
    rest = {"models": list(zoo), "zoo": zoo, "controls": without(config["controls"], list(failed))}
    return {**config, **rest, "reference": reference, "failed": {**failed}}


def finish(config: Mapping[str, Any], target: str, options: Sequence[str]) -> None:
    """By a second Snakemake under the lock of the first, which cannot change its jobs."""
    command = [sys.executable, "-m", "snakemake", target, "--snakefile", str(ROOT / "Snakefile")]
    command += ["--nolock", "--rerun-incomplete", "--quiet", "all", *options]
    subprocess.run(command, env=os.environ | handed_on(config), check=False)
