"""What each rule's result depends on, besides its script and the outputs of other jobs."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from striate.config.study import HAND_BUILT, Study
from striate.datasets import inputs
from striate.datasets.kinds import DESCRIPTIVE
from striate.io.files import sha256
from striate.io.provenance import COMPUTING, versions
from striate.metrics import METRICS
from striate.models.zoo import without
from striate.project import ROOT
from striate.workflow.fingerprints import code
from striate.workflow.ledger import Origin

# Keys of a data set that only choose among subjects and stimuli, or say where files are kept.
BESIDE_THE_MATRIX = (*DESCRIPTIVE, "subjects", "intersect", "max_images", "accept_terms", "cache")


class Origins:
    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config
        # With a new version, the data are read and the models are built anew. Scores follow only
        # if those come out differently.
        self.versions = [versions(COMPUTING), sha256(ROOT / "envs/striate.yaml")]
        self.reader = "datasets.nsd" if study.kind == "demo" else f"datasets.{study.kind}"

    def stimuli(self) -> Origin:
        study = self.study
        files = [*inputs.image_files(study.dataset), *study.response_files()]
        settings = {
            "dataset": without(study.dataset, DESCRIPTIVE),
            "names": files,
            "needs_folds": bool(study.folds),
            "code": [code(self.reader), self.versions],
        }
        chosen = {key: self.config[key] for key in ("rois", "folds", "seed", "near_duplicates")}
        return Origin(settings | chosen, files)

    def responses(self, subject: str | None, roi: str) -> Origin:
        """Without a subject, the RDMs of all."""
        files = self.study.response_files(subject, roi)
        dataset = without(self.study.dataset, BESIDE_THE_MATRIX if subject else DESCRIPTIVE)
        return Origin([dataset, files, code(self.reader), self.versions], files)

    def weights(self, model: str) -> Origin:
        recipe = self.study.recipe(model)
        listed = Path(recipe.stimuli).expanduser() if isinstance(recipe.stimuli, str) else None
        weights = None if self.study.trained_here(model) else recipe.weights_file
        return Origin(
            [asdict(recipe), self.code_of(model), self.versions],
            files=[path for path in (recipe.origin.file, weights, listed) if path],
            volatile=self.may_read_anything(model) and not self.first_step(model),
        )

    def may_read_anything(self, model: str) -> bool:
        """A user's function, or a library that is given a file or folder."""
        recipe = self.study.recipe(model)
        names = texts([recipe.id.removeprefix("local-dir:"), recipe.args])
        return recipe.source == "python" or (
            recipe.source != "features" and any(map(exists, names))
        )

    def first_step(self, model: str) -> list[str]:
        """For a later checkpoint of a series, the first, which is built anew in place of all."""
        zoo = self.config["zoo"]
        if "series" not in zoo[model] or not self.may_read_anything(model):
            return []
        first = next(name for name in zoo if zoo[name].get("series") == zoo[model]["series"])
        return [] if first == model else [first]

    def activations(self, model: str) -> Origin:
        """The model's identity stands for its files, wherever they lie."""
        recipe = self.study.recipe(model)
        settings = without(asdict(recipe), ("weights", "state_key", "stimuli"))
        if recipe.origin.file:
            settings["id"] = recipe.id.rpartition(":")[2] if recipe.source == "python" else None
        is_rescaled = recipe.degrees and self.config["crop"] == "none"
        degrees = self.study.dataset.get("degrees") if is_rescaled else None
        return Origin([settings, self.config["crop"], degrees, self.code_of(model)], bulky=True)

    def code_of(self, model: str) -> str:
        source, own = self.study.recipe(model).source, self.study.own_module(model)
        modules = [] if source == "features" else [f"models.sources.{source}"]
        return code(self.study.extractor(model), *modules, *filter(None, [own]))

    def scores(self, family: str) -> Origin:
        metrics = self.study.metrics_of(family)
        modules = [f"metrics.{family}", *comparisons(metrics)]
        return Origin([self.study.settings(family), metrics, self.study.subjects, code(*modules)])

    def ceilings(self) -> Origin:
        metrics = sorted(self.study.metrics)
        return Origin([metrics, self.study.subjects, self.study.note, code(*comparisons(metrics))])

    def summary(self) -> Origin:
        return Origin([self.study.summary_settings(), self.versions])

    def filters(self) -> Origin:
        models = self.study.built_from(*HAND_BUILT)
        return Origin([(x, self.config["zoo"][x], self.code_of(x)) for x in models])


def comparisons(metrics: list[str]) -> list[str]:
    names = (METRICS[metric].comparison for metric in metrics)
    return [f"metrics.comparisons.{name}" for name in names if name]


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts(member)


def exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (any text will do)
