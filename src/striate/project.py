"""The workflow's own files, which lie inside an installed wheel or in a checkout."""

from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
FOLDER_CONFIG = Path("striate.yaml")  # read when no other config file is given


def built_in(name: str) -> Any:
    import yaml  # scoring and extraction do without it

    return yaml.load((ROOT / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
