"""The kinds of data set. Each class states what is known of its kind without opening a file.

The workflow asks at every start, so this imports nothing but Python. A kind's `reader` does the
rest. It takes the entry's keys, and has the methods:

- `stimuli(rois)`, which checks all input and gives each image to score under its id;
- `responses(subject, roi, stimuli)` or, without voxels, `rdms(roi, stimuli)`;
- `groups(roi, stimuli)`, if the data can name any.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from striate.datasets.catalogue import fetch
from striate.datasets.nsd import layout
from striate.io.image_paths import image_array, images_under
from striate.io.paths import existing, locate, subject_names

# Keys that do not concern the reader:
DESCRIPTIVE = ("degrees", "note", "unit_name", "description", "citation", "terms", "rois")
OF_THE_CATALOGUE = ("files", "download", "expect", "other_rois")
NO_PATHS = ("intersect", "in_order", "natural", "alphabetical")  # as values of `stimuli`
DEMO_ROOT = "resources/demo"


class DataSet:
    """An entry of the config's `datasets`."""

    reader: ClassVar[str]  # module:class, within this package
    defaults: ClassVar[Mapping[str, Any]] = {}  # for keys that the entry leaves out
    has_voxels: ClassVar[bool] = True
    label: ClassVar[str] = ""  # what every table and figure must say about such data
    credit: ClassVar[str] = ""  # how the methods name the data
    is_the_papers: ClassVar[bool] = False  # there are published figures to check a run against
    simulated_in: ClassVar[str] = ""  # the folder that the data must first be written to
    not_for_reader: ClassVar[Sequence[str]] = ("accept_terms",)

    def __init__(self, entry: Mapping[str, Any]) -> None:
        self.entry = entry

    @classmethod
    def completed(cls, entry: Mapping[str, Any]) -> dict[str, Any]:
        return {**cls.defaults, **entry}

    @property
    def unit_name(self) -> str:
        return self.entry.get("unit_name", "voxel")

    @property
    def note(self) -> str:
        return ", ".join(filter(None, [self.label, self.entry.get("note")]))

    @property
    def degrees(self) -> float | None:
        return self.entry.get("degrees")

    @property
    def subjects(self) -> list[str]:
        """Empty for a stack of RDMs that the entry does not name."""
        return subject_names(self.entry["subjects"]) if "subjects" in self.entry else []

    @property
    def is_remote(self) -> bool:
        return False

    def response_files(self, subject: str, roi: str) -> list[Path]:
        """The user's files that one subject's data are read from."""
        return []

    def image_files(self) -> list[Path]:
        return []

    def reader_keys(self) -> dict[str, Any]:
        others = ("kind", *DESCRIPTIVE, *OF_THE_CATALOGUE, *self.not_for_reader)
        return {key: value for key, value in self.entry.items() if key not in others}

    def open(self) -> Any:
        module, _, name = self.reader.partition(":")
        return getattr(import_module(f"striate.datasets.{module}"), name)(**self.reader_keys())

    def open_anywhere(self, folder: Path) -> Any:
        """Outside the workflow, which has rules for data that must be downloaded or simulated."""
        fetch(self.entry)
        return self.open()


class Folder(DataSet):
    reader = "folder.reader:FolderReader"
    not_for_reader = ("accept_terms", "root")

    @classmethod
    def completed(cls, entry: Mapping[str, Any]) -> dict[str, Any]:
        """With its paths starting at its `root`, if it has one."""
        paths = {
            key: str(Path(entry["root"], Path(entry[key]).expanduser()))
            for key in ("images", "responses", "rdms", "mask", "stimuli")
            if "root" in entry and isinstance(entry.get(key), str) and entry[key] not in NO_PATHS
        }
        return super().completed(entry) | paths

    def response_files(self, subject: str, roi: str) -> list[Path]:
        return existing(map(self.entry.get, ("responses", "mask", "stimuli")), subject, roi)

    def image_files(self) -> list[Path]:
        if array := image_array(self.entry["images"]):
            return [array[0]] if array[0].is_file() else []
        return [path for path in images_under(locate(self.entry["images"])) if path.is_file()]


class InMemory(DataSet):
    """Arrays that were given to `striate.compare`. No config can name this kind."""


class Rdms(Folder):
    reader = "rdms.reader:RdmReader"
    has_voxels = False

    def response_files(self, subject: str, roi: str) -> list[Path]:
        return existing(map(self.entry.get, ("rdms", "stimuli")), subject, roi)


class FromNsd(DataSet):
    """What the Natural Scenes Dataset shares with its other packings."""

    defaults: ClassVar[Mapping[str, Any]] = {"degrees": 8.4}

    @property
    def subjects(self) -> list[str]:
        return layout.name_subjects(self.entry.get("subjects", layout.SUBJECTS))

    def under_root(self, *patterns: str) -> list[Path]:
        if self.is_remote:
            return []
        root = Path(self.entry["root"]).expanduser()
        return [path for pattern in patterns for path in visible_files(root, pattern)]


class Nsd(FromNsd):
    reader = "nsd.reader:NsdReader"
    credit = "the Natural Scenes Dataset (Allen et al. 2022)"
    is_the_papers = True
    not_for_reader = ()

    @property
    def is_remote(self) -> bool:
        return layout.is_url(self.entry.get("root", layout.BUCKET))

    def response_files(self, subject: str, roi: str) -> list[Path]:
        betas = self.entry.get("betas", layout.BETA_VERSIONS[0])
        folder = layout.ncsnr_key(subject, betas).rpartition("/")[0]
        return self.under_root(layout.DESIGN, layout.roi_key(subject), f"{folder}/*")

    def image_files(self) -> list[Path]:
        return self.under_root(f"{layout.IMAGES}/*")


class Algonauts2023(FromNsd):
    reader = "algonauts2023:AlgonautsReader"
    credit = f"{Nsd.credit} as in Algonauts 2023"

    def response_files(self, subject: str, roi: str) -> list[Path]:
        folders = ("training_split/training_fmri", "roi_masks")
        return self.under_root(*(f"{subject}/{folder}/*" for folder in folders))

    def image_files(self) -> list[Path]:
        return self.under_root(f"{self.subjects[0]}/training_split/training_images/*")


class Demo(FromNsd):
    reader = Nsd.reader
    label = "simulated"
    simulated_in = DEMO_ROOT
    sessions = (4, 4, 3, 3, 4, 3, 4, 3)

    def reader_keys(self) -> dict[str, Any]:
        return {"root": self.simulated_in, "sessions": self.sessions} | super().reader_keys()

    def open_anywhere(self, folder: Path) -> Any:
        import_module("striate.datasets.demo.cohort").simulate(folder / "demo")
        return Demo({**self.entry, "root": folder / "demo"}).open()


KINDS: dict[str, type[DataSet]] = {
    "demo": Demo,
    "nsd": Nsd,
    "algonauts2023": Algonauts2023,
    "folder": Folder,
    "rdms": Rdms,
}
IN_MEMORY = "arrays"


def dataset_of(entry: Mapping[str, Any]) -> DataSet:
    return {**KINDS, IN_MEMORY: InMemory}[entry["kind"]](entry)


def visible_files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.name[0] != "." and path.is_file())
