"""The study's models and sizes, and what a config makes of them. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from striate.errors import InputError, suggest
from striate.project import built_in

PRESETS = built_in("config/scale.yaml")
SCALES = tuple(2 ** (step / 4) for step in range(-4, 13))
CLASSES = 10
CONTROL = "pixels"  # judged on the letters like a model
PIXELS_PER_DEGREE = 26
LETTER_SIZES = {"30′": 0.5, "2°": 2, "5°": 5}  # in degrees
# The sizes of target and test, and the accuracy of people who read no Korean (Han et al. 2020),
# as Pant et al. transcribed it.
HUMANS = {
    ("30′", "30′"): 0.875,
    ("30′", "2°"): 0.85,
    ("2°", "30′"): 0.91,
    ("30′", "5°"): 0.90,
    ("5°", "30′"): 0.83,
}
WEIGHTS = "results/scale/{preset}/models/{model}.pt"
# Keys of `scale` that depart from a preset, so that every result must name them.
CHANGES = ("steps", "batch_size", "max_digits", "deep", "freeze_s1", "plain_digits")
IMPRINTED = ("hmax_pyramid", "hmax")  # architectures that sample prototypes, and take no steps
REPEATED = ("chmax", "hmax_pyramid")  # architectures that are trained from several seeds


@dataclass(frozen=True)
class Run:
    """An architecture and a way to train it: an entry of `scale.models`."""

    name: str
    architecture: str
    label: str
    span: tuple[float, float] = (2, 2)  # of the training scales
    ablation: dict[str, Any] = field(default_factory=dict)

    @property
    def scales(self) -> list[float]:
        return [scale for scale in SCALES if self.span[0] <= round(scale, 2) <= self.span[1]]

    @property
    def trained_on(self) -> str:
        return " to ".join(f"{scale:g}" for scale in dict.fromkeys(self.span))


CNNS = {"vgg16": "VGG-16", "resnet50": "ResNet-50"}
CNN_SPANS = {"2": (2, 2), "1-4": (1, 4), "0.5-8": (0.5, 8)}
MODELS = {
    "chmax": Run("chmax", "chmax", "CHMAX"),
    "chmax_no_contrastive": Run(
        "chmax_no_contrastive", "chmax", "CHMAX, no contrastive term", ablation={"contrastive": 0}
    ),
    "chmax_no_zoom": Run("chmax_no_zoom", "chmax", "CHMAX, no random zoom", ablation={"jitter": 0}),
    "hmax_pyramid": Run("hmax_pyramid", "hmax_pyramid", "HMAX, pyramid"),
    "hmax": Run("hmax", "hmax", "HMAX, filter sizes"),
    "enn": Run("enn", "enn", "ENN", (1.41, 2.83)),
} | {
    f"{cnn}_{suffix}": Run(cnn, cnn, label, span)
    for cnn, label in CNNS.items()
    for suffix, span in CNN_SPANS.items()
}


@dataclass(frozen=True, kw_only=True)
class Setup:
    """All that decides one model's weights, besides the digits."""

    architecture: str
    network: dict[str, Any]
    scales: list[float]
    canvas: int
    smooth: bool
    seed: int
    batch_size: int
    rate: float
    decay: bool
    checks: int  # how often training validates, and saves a checkpoint
    steps: int = 0
    images: int = 0  # HMAX takes no steps, but sees this many digits once


def setup(scale: Mapping[str, Any], name: str) -> Setup:
    """`scale` is that part of the config, and `name` that of a model or one of the `trainings`."""
    run, _, seed = name.partition(".seed")
    preset, model = PRESETS[scale["preset"]], MODELS[run]
    settings = preset["training"] | preset[model.architecture]
    settings |= {key: scale[key] for key in ("steps", "batch_size") if scale[key]}
    if model.architecture == "chmax":
        options = {key: True for key in ("deep", "freeze_s1") if scale[key]}
        settings["network"] = settings["network"] | options | model.ablation
    return Setup(
        architecture=model.architecture,
        scales=model.scales,
        canvas=preset["canvas"],
        smooth=not scale["plain_digits"],
        seed=int(seed or scale["seed"]),
        **settings,
    )


def chosen_models(scale: Mapping[str, Any]) -> list[str]:
    for name in scale["models"] or ():
        if name not in MODELS:
            raise InputError(f"`scale.models` cannot have '{name}'. {suggest(name, MODELS)}")
    return [name for name in MODELS if name in (scale["models"] or MODELS)]


def seeds(scale: Mapping[str, Any], run: str) -> range:
    count = scale["seeds"] or PRESETS[scale["preset"]]["seeds"]
    first = scale["seed"]
    return range(first, first + (count if MODELS[run].architecture in REPEATED else 1))


def trainings(scale: Mapping[str, Any]) -> dict[str, tuple[str, int]]:
    """Each training's run and seed, under the name of its files. A run's first has the run's."""
    return {
        run if seed == scale["seed"] else f"{run}.seed{seed}": (run, seed)
        for run in chosen_models(scale)
        for seed in seeds(scale, run)
    }


def folder(scale: Mapping[str, Any], key: str) -> Path | None:
    """The user's `mnist` or `hangul`."""
    return Path(scale[key]).expanduser() if scale[key] else None


def digit_counts(scale: Mapping[str, Any]) -> dict[str, int]:
    counts = PRESETS[scale["preset"]]["digits"]
    return {split: min(count, scale["max_digits"] or count) for split, count in counts.items()}


def note(scale: Mapping[str, Any]) -> str:
    """What every table and figure must say about the networks."""
    changes = [f"{key}: {scale[key]}".lower() for key in CHANGES if scale[key]]
    described = PRESETS[scale["preset"]]["note"]
    return f"{described}, but with {', '.join(changes)}" if changes else described


def letters_note(scale: Mapping[str, Any]) -> str:
    if scale["hangul"]:
        return (
            f"stimuli from {scale['hangul']}; human data come from the letters of Han et al. 2020"
        )
    return "substitute stimuli; human data come from other letters"


def weights(scale: Mapping[str, Any], model: str = "chmax") -> str:
    return WEIGHTS.format(preset=scale["preset"], model=model)


def with_trained_weights(entry: dict[str, Any], scale: Mapping[str, Any]) -> dict[str, Any]:
    """A zoo entry that is `trained_by` this study gets the CHMAX of the config's preset."""
    if "trained_by" not in entry:
        return entry
    network = setup(scale, "chmax").network
    # Its own test grid, which covers the whole image, stays.
    args = entry.get("args", {}) | {key: x for key, x in network.items() if "grid" not in key}
    if args != entry.get("args"):
        entry = {key: value for key, value in entry.items() if key != "units"}
    return entry | {"weights": weights(scale), "args": args, "note": note(scale)}
