"""The data sets that have a name, and the `files` that any data set may list to be downloaded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from striate.errors import InputError, first_few
from striate.io.downloads import checksum_of, download
from striate.io.files import sha256
from striate.project import built_in

DEFAULT_ROIS = ["V1"]
DOWNLOADS = "resources/datasets/{name}"


def catalogue() -> dict[str, dict[str, Any]]:
    return built_in("config/datasets.yaml")


def with_root(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """Unless the user's `root` holds the `files`, they are downloaded to a folder of Striate's."""
    if "files" not in entry or "root" in entry:
        return entry
    return entry | {"root": DOWNLOADS.format(name=name), "download": True}


def listed_files(entry: Mapping[str, Any]) -> list[Path]:
    return [Path(entry["root"], file["path"]).expanduser() for file in entry.get("files", [])]


def fetch(entry: Mapping[str, Any]) -> dict[str, str]:
    """Makes sure of the entry's `files`, and gives their checksums."""
    files, paths = entry.get("files", []), listed_files(entry)
    if entry.get("download"):
        if entry.get("accept_terms") is False:
            raise InputError(
                "Nothing is downloaded until you have agreed to the terms of these data: "
                f"{entry.get('terms', 'see their publisher')}. If you do, set `accept_terms: true` "
                "in the data set's entry. Or set its `root` to a folder with your own copy."
            )
        download(files, Path(entry["root"]))
    elif missing := [path for path in paths if not path.is_file()]:
        raise InputError(
            f"The local copy lacks {first_few(missing, 3)}. Correct the data set's `root`, or "
            "remove it to have the files downloaded."
        )
    checksums = {file["path"]: sha256(path) for file, path in zip(files, paths, strict=True)}
    if other := [x["path"] for x in files if checksum_of(x) not in (None, checksums[x["path"]])]:
        raise InputError(
            f"In {entry['root']}, {first_few(other, 3)} differ from the published files. Get them "
            "again or, if you changed them on purpose, set `files: null` in the data set's entry."
        )
    return checksums


def require_expected(entry: Mapping[str, Any], images: int, voxels: Mapping[str, int]) -> None:
    """Holds the numbers of images, and of each ROI's voxels, to those that the entry `expect`s."""
    expected = entry.get("expect", {})
    counts = [("images", images, expected.get("images"))]
    counts += [(f"voxels in {x}", n, expected.get("voxels", {}).get(x)) for x, n in voxels.items()]
    for what, found, wanted in counts:
        if wanted not in (None, found):
            raise InputError(
                f"The data have {found:,} {what}, but the data set's `expect` says {wanted:,}. The "
                "files may be another version. Check them, and the entry's keys."
            )
