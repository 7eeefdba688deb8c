"""What each rule's result depends on, besides its script and the outputs of other jobs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from striate.workflow.job import read_stimuli
from striate.datasets.catalogue import listed_files
from striate.datasets.kinds import DESCRIPTIVE
from striate.errors import InputError
from striate.io.files import sha256
from striate.io.provenance import COMPUTING, versions
from striate.metrics import MATRIX_MAKERS, METHODS, Metric
from striate.models.zoo import without
from striate.project import ROOT
from striate.report.degrees import unused_degrees
from striate.workflow.fingerprints import code
from striate.workflow.ledger import Origin
from striate.workflow.plan import Plan

# Keys of a data set that only choose among subjects and stimuli, or say where files are kept.
BESIDE_THE_MATRIX = (*DESCRIPTIVE, "subjects", "intersect", "max_images", "accept_terms", "cache")


class Origins:
    def __init__(self, study: Plan) -> None:
        self.study, self.config = study, study.config
        # With a new version, the data are read and the models are built anew. Scores follow only
        # if those come out differently.
        self.versions = [versions(COMPUTING), sha256(ROOT / "envs/striate.yaml")]
        self.reader = code(f"datasets.{study.dataset.reader.partition(':')[0]}", "datasets.kinds")

    def users(self, files: list[Path]) -> list[Path]:
        """Without the data set's `files`, which the rule `download` looks after."""
        listed = set(listed_files(self.study.dataset.entry))
        return [path for path in files if path not in listed]

    def check(self) -> Origin:
        study = self.study
        keys = ("rois", "reference", "folds", "seed", "keep_activations", "equal_units")
        sizes = [(x, *map(entry.get, ("units", "grid"))) for x, entry in study.zoo.items()]
        settings = [*(self.config[key] for key in keys), unused_degrees(study)]
        return Origin([settings, sizes, list(study.asked_metrics), study.labels])

    def provenance(self) -> Origin:
        settings = [self.config, self.study.note, versions("striate")]
        return Origin(settings, self.users(self.study.response_files()))

    def stimuli(self, listing: str) -> Origin:
        """`listing` is its list of images. Those that it downloaded or unpacked may be gone."""
        study = self.study
        files = self.users([*study.dataset.image_files(), *study.response_files()])
        settings = {
            "dataset": without(dict(study.dataset.entry), DESCRIPTIVE),
            "names": files,
            "needs_folds": bool(study.folds),
            "code": [self.reader, self.versions],
        }
        chosen = {key: self.config[key] for key in ("rois", "folds", "seed", "near_duplicates")}
        return Origin(settings | chosen, files, volatile=lacks_images(Path(listing)))

    def responses(self, subject: str | None, roi: str) -> Origin:
        """Without a subject, the RDMs of all."""
        files = self.users(self.study.response_files(subject, roi))
        entry = dict(self.study.dataset.entry)
        dataset = without(entry, BESIDE_THE_MATRIX if subject else DESCRIPTIVE)
        return Origin([dataset, files, self.reader, self.versions], files)

    def weights(self, model: str) -> Origin:
        recipe = self.study.recipe(model)
        listed = Path(recipe.stimuli).expanduser() if isinstance(recipe.stimuli, str) else None
        weights = None if self.study.trained_here(model) else recipe.weights_file
        return Origin(
            # The order of a grid's keys shows in its layers' names.
            [asdict(recipe), list(recipe.grid or {}), self.code_of(model), self.versions],
            files=[path for path in (recipe.origin.file, weights, listed) if path],
            volatile=self.may_read_anything(model) and not self.first_step(model),
        )

    def may_read_anything(self, model: str) -> bool:
        """A user's function, or a library that is given a file or folder."""
        recipe = self.study.recipe(model)
        names = texts([recipe.id.removeprefix("local-dir:"), recipe.args, recipe.grid])
        return recipe.origin.is_users_code or (recipe.origin.is_network and any(map(exists, names)))

    def first_step(self, model: str) -> list[str]:
        """For a later checkpoint of a series, the first, which is built anew in place of all."""
        zoo = self.study.zoo
        if "series" not in zoo[model] or not self.may_read_anything(model):
            return []
        first = next(name for name in zoo if zoo[name].get("series") == zoo[model]["series"])
        return [] if first == model else [first]

    def activations(self, model: str) -> Origin:
        """The model's identity stands for its files, wherever they lie."""
        recipe = self.study.recipe(model)
        settings = without(asdict(recipe), ("weights", "state_key", "stimuli"))
        settings["id"] = recipe.origin.portable_id
        is_rescaled = recipe.has_degrees and self.config["crop"] == "none"
        degrees = self.study.dataset.degrees if is_rescaled else None
        return Origin([settings, self.config["crop"], degrees, self.code_of(model)], bulky=True)

    def code_of(self, model: str) -> str:
        return code(*self.study.recipe(model).origin.modules)

    def metric(self, name: str) -> Origin:
        """A user's function, which may import or read any file."""
        return Origin([asdict(self.study.metrics[name]), self.versions], volatile=True)

    def matrices(self, method: str) -> Origin:
        """The seed counts only through the folds, which are among the job's inputs."""
        settings = {key: self.config[key] for key in METHODS[method] if key != "seed"}
        return Origin([settings, code(f"metrics.{MATRIX_MAKERS[method]}")], bulky=True)

    def scores(self, batch: str) -> Origin:
        metrics = self.study.metric_batches[batch]
        scorers = {f"metrics.{metric.method}.scorer" for metric in metrics.values()}
        own_code = code(*sorted(scorers), *comparisons(metrics))
        settings = self.study.scoring_settings(metrics)
        return Origin([settings, list(metrics), self.study.subjects, own_code])

    def gains(self, model: str) -> Origin:
        study = self.study
        settings = study.scoring_settings(study.gain_metrics)
        return Origin(
            [settings, study.controls_of(model), sorted(study.gain_metrics), study.subjects]
        )

    def ceilings(self) -> Origin:
        study = self.study
        own_code = code(*comparisons(study.metrics))
        return Origin([sorted(study.metrics), study.subjects, study.note, own_code])

    def summary(self) -> Origin:
        return Origin([self.study.summary_settings(), self.versions])

    def filters(self) -> Origin:
        models = self.study.built_in_models("shows_filters")
        return Origin([(x, self.config["zoo"][x], self.code_of(x)) for x in models])


def lacks_images(listing: Path) -> bool:
    with suppress(OSError, InputError, KeyError):  # then the job is due anyway
        return not all(path.exists() for path in read_stimuli(listing).values())
    return False


def comparisons(metrics: Mapping[str, Metric]) -> list[str]:
    built_in = (metric.comparison for metric in metrics.values() if not metric.is_users)
    return sorted(f"metrics.comparisons.{name}" for name in built_in if name)


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts(member)


def exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (any text will do)
