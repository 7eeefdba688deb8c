"""The activations of a network, which Striate runs on the images at each setting of its grid."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import nn

from striate.errors import InputError
from striate.extraction import identity, store
from striate.extraction.running import BATCH_SIZE, Extraction, Network, running
from striate.io import torch_files
from striate.io.digests import digest
from striate.io.files import sha256
from striate.io.images import read_image
from striate.models import loading
from striate.models.grid import Setting, about_setting, settings_of
from striate.models.layers.layout import Layout, as_record, layouts_of
from striate.models.layers.pooling import require_effect
from striate.models.layers.readout import Readout
from striate.models.layers.tracing import trace
from striate.models.recipe import Recipe

Result = TypeVar("Result")


class Candidate(NamedTuple):
    setting: Setting
    model: loading.Model
    checkpoint: Any = None  # what had to be downloaded or learned


@dataclass(frozen=True)
class Extractor:
    recipe: Recipe
    candidates: Sequence[Candidate]  # one for each setting of its grid, or else just one

    @classmethod
    def made(cls, recipe: Recipe, make: Callable[[Setting], tuple[loading.Model, Any]]) -> Self:
        candidates = []
        for setting in loading.settings(recipe):
            with about_setting(setting):
                candidates.append(Candidate(setting, *make(setting)))
        return cls(recipe, candidates)

    @classmethod
    def obtain(cls, recipe: Recipe) -> Self:
        return cls.made(recipe, lambda setting: loading.obtain(setting.recipe))

    @classmethod
    def of_module(cls, module: nn.Module, recipe: Recipe) -> Self:
        settings = settings_of(recipe)
        if recipe.weights or settings[0].recipe.args or not recipe.pretrained:
            raise InputError(
                "A module is scored as it is, so it takes no `weights`, `args`, `pretrained` or "
                "`grid` of arguments. For those, give its class, or a function that returns it."
            )
        return cls(recipe, [Candidate(x, loading.of_module(module, x.recipe)) for x in settings])

    def save(self, path: Path) -> None:
        torch_files.write(
            path, {x.setting.name("checkpoint"): x.checkpoint for x in self.candidates}
        )

    @classmethod
    def restore(cls, recipe: Recipe, path: Path) -> Self:
        saved = torch_files.read(path)
        return cls.made(
            recipe, lambda x: (loading.load(x.recipe, saved[x.name("checkpoint")]), None)
        )

    def each(self, ask: Callable[[loading.Model, str], Result]) -> dict[str, Result]:
        """`ask` gets each setting's model and label. Its answers stand under those labels."""
        answers = {}
        for setting, model, _ in self.candidates:
            with about_setting(setting):
                answers[setting.label] = ask(model, setting.label)
        return answers

    def identify(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        return self.each(lambda model, label: identity.identify(model, (earlier or {}).get(label)))

    def require_unchanged(self, earlier: dict[str, Any]) -> None:
        def has_changed(model: loading.Model, label: str) -> bool:
            return label not in earlier or identity.has_changed(model, earlier[label])

        if any(self.each(has_changed).values()):
            raise InputError(
                "It is not the model that it was when the run began. If its files were being "
                "written, run the same command again. If it draws random numbers, give its "
                "generator a seed."
            )

    def describe(self, found: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """What `identify` has `found` need not be found again."""
        weights, source = self.recipe.weights_file, self.recipe.origin.file
        by_label = self.each(
            lambda x, label: found[label]["tensors"] if found else identity.tensors(x)
        )
        tensors = digest(by_label) if self.recipe.grid else by_label[""]
        caveats = self.each(lambda model, _: loading.caveat(model)).values()
        return self.described_layers() | {
            "note": next(filter(None, caveats), ""),
            "weights_sha256": sha256(weights) if weights else tensors,
            "source_sha256": sha256(source) if source else None,
        }

    def described_layers(self) -> dict[str, Any]:
        by_label = self.each(lambda model, _: layouts(model))
        require_pooling(x.model.readout for x in self.candidates)
        return self.layers(by_label)

    def layers(self, by_label: Mapping[str, Mapping[str, Layout]]) -> dict[str, Any]:
        """The part of a description that has something for each layer."""
        named, settings = {}, {}
        for setting, _, _ in self.candidates:
            for layer, layout in by_label[setting.label].items():
                named[setting.name(layer)] = layout
                if setting.values:
                    settings[setting.name(layer)] = {"layer": layer} | setting.as_record()
        return as_record(named) | {"settings": settings}

    @contextmanager
    def extraction(
        self,
        images: Sequence[Path],
        *,
        crop: str = "none",
        degrees: float | None = None,
        device: str = "auto",
        batch_size: int = BATCH_SIZE,
        transform: Callable[[Any], torch.Tensor] | None = None,
    ) -> Iterator[Extraction]:
        """Ready to fill arrays. A `transform` takes the place of the model's preprocessing."""
        networks = []
        with ExitStack() as stack:
            for setting, model, _ in self.candidates:
                with about_setting(setting):
                    view = transform or model.view(crop, degrees)
                    target = stack.enter_context(running(model.module, device))
                    example = example_for(transform, images[0]).to(target) if transform else None
                    readout = model.readout if example is None else model.readout_for(example)
                    networks.append(Network(setting, readout, view))
            require_pooling(network.readout for network in networks)
            yield Extraction(networks, images, target, batch_size)

    def extract(
        self, images: Mapping[str, Path], path: Path, record: Mapping[str, Any], **settings: Any
    ) -> None:
        """`settings` are those of `extraction`. The file keeps the `record`, and what was done."""
        with self.extraction(list(images.values()), **settings) as run:
            done = self.layers({x.setting.label: x.readout.layouts for x in run.networks})
            views = {
                setting.name(layer.name): asdict(view)  # type: ignore[call-overload]
                for setting, readout, view in run.networks
                for layer in readout.layers
            }
            device = torch.cuda.get_device_name(run.device) if run.device.type == "cuda" else "cpu"
            done |= {
                "recipe": asdict(replace(self.recipe, function=None)),
                "preprocessing": next(iter(views.values())),
                # A grid may vary it.
                "preprocessing_by_layer": views if self.recipe.grid else {},
                "device": device,
            }
            shapes = {name: layout["shape"] for name, layout in done["layouts"].items()}
            with store.create(
                path, list(images), shapes, run.batch_size, {**record, **done}
            ) as file:
                run.fill(file)

    def filters(self) -> list[np.ndarray]:
        """Some of the first stage's, if it is one of the built-in models that show theirs."""
        module: Any = self.candidates[0].model.module
        return [field.numpy(force=True) for field in module.receptive_fields()]

    @classmethod
    def layouts(cls, recipe: Recipe) -> dict[str, Layout]:
        built = cls.made(recipe, lambda setting: (without_download(setting.recipe), None))
        return layouts_of(built.described_layers())

    @staticmethod
    def every_shape(recipe: Recipe) -> dict[str, tuple[int, ...]]:
        model = without_download(loading.settings(recipe)[0].recipe)
        with running(model.module, "cpu"):
            return {x.name: x.shape for x in trace(model.module, model.preprocessing.extremes())}


def without_download(recipe: Recipe) -> loading.Model:
    model = loading.build(recipe, download=False)
    loading.learn_from_photographs(model)
    return model


def layouts(model: loading.Model) -> dict[str, Layout]:
    with running(model.module, "cpu"):
        return model.readout.layouts


def require_pooling(readouts: Iterable[Readout]) -> None:
    require_effect((each.unpooled, each.layouts) for each in readouts if each.pool)


def example_for(transform: Callable[[Any], torch.Tensor], image: Path) -> torch.Tensor:
    """Not one of the images, if it can be helped, so that all data sets get the same layers."""
    extremes = getattr(transform, "extremes", None)
    return extremes() if extremes else transform(read_image(Path(image)))
