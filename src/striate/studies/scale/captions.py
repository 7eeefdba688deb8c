"""The study's figures, and captions that state a run's parameters. Nothing here imports torch."""

from collections.abc import Mapping
from typing import Any

from striate.studies.scale import presets
from striate.studies.scale.presets import CNNS, IMPRINTED, MODELS, PRESETS

ABLATIONS = [run for run, model in MODELS.items() if model.ablation]
# Each figure's title and the runs that it shows. One that would show none is not drawn.
FIGURES = {
    "cnns": (
        "CNNs by training range",
        [run for run, model in MODELS.items() if model.architecture in CNNS],
    ),
    "models": (
        "HMAX models against augmented CNNs",
        [
            "chmax",
            *IMPRINTED,
            "enn",
            *(f"{cnn}_{span}" for cnn in CNNS for span in ("1-4", "0.5-8")),
        ],
    ),
    "ablations": ("CHMAX and its ablations", ["chmax", *ABLATIONS]),
    "bands": ("The scale band that responds most", ["chmax", *ABLATIONS]),
    "hangul_conditions": ("One-shot Hangul by condition", list(MODELS)),
    "hangul_bars": ("One-shot Hangul over all conditions", list(MODELS)),
    "curves": ("Learning curves", [run for run in MODELS if run not in IMPRINTED]),
}


def shown(config: Mapping[str, Any], figure: str) -> list[str]:
    return [run for run in presets.chosen_models(config["scale"]) if run in FIGURES[figure][1]]


def title(config: Mapping[str, Any], figure: str) -> str:
    scale = config["scale"]
    has_substitutes = figure.startswith("hangul") and not scale["hangul"]
    substitute = "; substitute stimuli" if has_substitutes else ""
    return f"{FIGURES[figure][0]} ({presets.note(scale)}{substitute})"


def setting(config: Mapping[str, Any]) -> str:
    """What holds for every figure."""
    scale = config["scale"]
    runs = presets.chosen_models(scale)
    setups = [presets.setup(scale, run) for run in runs if run not in IMPRINTED]
    steps = " to ".join(f"{x:,}" for x in ends([each.steps for each in setups]))
    trained = f" Training takes {steps} steps of {setups[0].batch_size} digits." if setups else ""
    return (
        f"Preset {scale['preset']}: networks of {presets.note(scale)}, trained on a canvas of "
        f"{PRESETS[scale['preset']]['canvas']} px. {seeding(scale)}{trained}"
    )


def seeding(scale: Mapping[str, Any]) -> str:
    seeds = max((presets.seeds(scale, run) for run in presets.chosen_models(scale)), key=len)
    if len(seeds) == 1:
        return f"One run of each, with seed {seeds[0]}."
    return (
        f"CHMAX models and the pyramid HMAX have seeds {seeds[0]} to {seeds[-1]}, "
        f"any other model seed {seeds[0]}."
    )


def ends(values: list[int]) -> list[int]:
    return sorted({min(values), max(values)}) if values else []


def captions(config: Mapping[str, Any]) -> dict[str, str]:
    """For each results/scale/<preset>/<name>.png of this config, its caption as plain text."""
    scale = config["scale"]
    counts = presets.digit_counts(scale)
    tested = f"Accuracy on the same {counts['test']:,} test digits at each scale; chance is 0.1."
    ranges = "Training scales are in brackets."
    lines = "Of several seeds, thin lines show each and the thick one their mean."
    hangul = (
        "Same or different, by Pearson’s r of the penultimate layer and one threshold, chosen "
        "without the scored pair. Error bars are 95% intervals over pairs and seeds. Of several "
        "seeds, small dots show each. At 30′ / 30′ "
        f"a model’s “same” images are identical, so 0.6 over all conditions needs no invariance. "
        f"{ranges} Note: {presets.letters_note(scale)}."
    )
    own = {
        "cnns": f"{tested} The bars below the curves mark the training ranges.",
        "models": f"{tested} {ranges} {lines}",
        "ablations": f"{tested} {ranges} {lines}",
        "bands": (
            f"The share of {counts['test']:,} test digits that select each band, averaged over "
            "seeds; band 0 is the most magnified. The line is the ideal, 4 bands per octave."
        ),
        "hangul_conditions": f"A condition is the size of the target / of the test. {hangul}",
        "hangul_bars": f"The mean of the five size conditions. {hangul}",
        "curves": (
            f"Validation is on {counts['validation']:,} digits at each model’s training scales. "
            "Each seed has a line, whose dot marks the weights that were kept. CHMAX’s training "
            "loss has both its terms."
        ),
    }
    return {name: f"{own[name]} {setting(config)}" for name in FIGURES if shown(config, name)}
