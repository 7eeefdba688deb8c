"""The study's figures, drawn from its tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from striate.figures.style import GOLD, INK, REFERENCE_LINE, page, styled
from striate.studies.scale import captions
from striate.studies.scale.presets import CLASSES, CNNS, CONTROL, HUMANS, MODELS, SCALES
from striate.studies.scale.tables import ALL, CONDITIONS, bands_per_octave, over_seeds

# Okabe and Ito's colours tell the architectures apart; lines and markers, how they were trained.
COLOURS = {
    "chmax": "#D55E00",
    "hmax_pyramid": "#009E73",
    "hmax": "#E69F00",
    "enn": "#CC79A7",
    "vgg16": "#0072B2",
    "resnet50": "#56B4E9",
}
VARIANTS = [("-", "o"), ("--", "s"), (":", "^")]
OCTAVES = SCALES[::4]
SEED_LINE: dict[str, Any] = {"marker": "", "linewidth": 0.4, "alpha": 0.6}
SEED_DOT: dict[str, Any] = {
    "ls": "",
    "marker": "o",
    "mfc": "white",
    "mec": INK,
    "mew": 0.4,
}


@dataclass(frozen=True)
class Sheet:
    """One figure's tables, runs and words."""

    tables: Mapping[str, pd.DataFrame]
    runs: Sequence[str]
    title: str
    caption: str

    def rows(self, table: str, run: str) -> pd.DataFrame:
        return self.tables[table][self.tables[table]["run"] == run]

    def hangul_seeds(self, run: str) -> pd.DataFrame:
        """Accuracy as conditions × seeds, but without a seed that is the only one."""
        table = self.rows("hangul_trials", run).pivot_table("accuracy", "condition", "seed")
        return table.loc[CONDITIONS, table.columns if table.shape[1] > 1 else []]

    def page(
        self,
        panels: Sequence[str],
        size: tuple[float, float],
        legend: Sequence[Line2D],
        **options: Any,
    ) -> tuple[Figure, dict[str, Axes]]:
        return page(panels, size, title=self.title, legend=legend, caption=self.caption, **options)

    @property
    def legend(self) -> list[Line2D]:
        return [Line2D([], [], label=label(run), **look(run)) for run in self.runs]


def label(run: str) -> str:
    return "Pixels" if run == CONTROL else f"{MODELS[run].label} ({MODELS[run].trained_on})"


def look(run: str) -> dict[str, Any]:
    if run == CONTROL:
        return {"color": "#888888", "marker": "X", "markersize": 3, "linewidth": 1.1}
    architecture = MODELS[run].architecture
    siblings = [name for name, model in MODELS.items() if model.architecture == architecture]
    line, marker = VARIANTS[siblings.index(run)]
    drawn = {"linestyle": line, "marker": marker, "markersize": 2.8, "linewidth": 1.1}
    return {"color": COLOURS[architecture], **drawn}


def scale_axis(axes: Axes) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(OCTAVES, [f"{scale:g}" for scale in OCTAVES])
    axes.set_xlabel("Test scale")


def plot_accuracy(axes: Axes, sheet: Sheet, runs: Sequence[str]) -> None:
    for run in reversed(runs):  # the first lies on top
        seeds = sheet.rows("accuracy", run).pivot_table("accuracy", "scale", "seed")
        axes.plot(seeds, **look(run) | SEED_LINE)
        axes.plot(seeds.mean(axis=1), **look(run))
    axes.axhline(1 / CLASSES, **REFERENCE_LINE)
    axes.set(ylabel="Accuracy", ylim=(0, 1.02))
    scale_axis(axes)


def accuracy(sheet: Sheet) -> Figure:
    figure, panels = sheet.page([""], (5.6, 2.9), sheet.legend)
    plot_accuracy(panels[""], sheet, sheet.runs)
    return figure


def ablations(sheet: Sheet) -> Figure:
    figure = accuracy(sheet)
    lowest = min(sheet.rows("accuracy", run)["accuracy"].min() for run in sheet.runs)
    figure.axes[0].set_ylim(max(lowest - 0.03, 0), 1.005)
    return figure


def cnns(sheet: Sheet) -> Figure:
    names = list(dict.fromkeys(MODELS[run].label for run in sheet.runs))
    figure, panels = sheet.page(names, (3.3, 2.6), sheet.legend)
    for name, axes in panels.items():
        runs = [run for run in sheet.runs if MODELS[run].label == name]
        plot_accuracy(axes, sheet, runs)
        for row, run in enumerate(runs):
            axes.plot(MODELS[run].span, [-0.03 * (row + 1)] * 2, **look(run))
        axes.set(ylim=(-0.13, 1.02), yticks=np.linspace(0, 1, 6))
    return figure


def bands(sheet: Sheet) -> Figure:
    names = [MODELS[run].label for run in sheet.runs]
    figure, panels = sheet.page(names, (2.4 if len(names) > 1 else 3.6, 2.6), [], max_columns=3)
    for run, axes in zip(sheet.runs, panels.values(), strict=True):
        rows = sheet.rows("bands", run)
        shares = rows.pivot_table("share", "band", "scale")
        edges = np.geomspace(SCALES[0] / 2**0.125, SCALES[-1] * 2**0.125, len(SCALES) + 1)
        mesh = axes.pcolormesh(
            edges, np.arange(len(shares) + 1) - 0.5, shares, cmap="Oranges", vmin=0, vmax=1
        )
        axes.plot(SCALES, np.arange(len(SCALES)).clip(max=len(shares) - 1), **REFERENCE_LINE)
        slope = over_seeds(bands_per_octave(rows), ".2f", " bands per octave\n")
        axes.text(0.04, 0.96, slope, transform=axes.transAxes, va="top")
        axes.set(ylabel="Selected band", yticks=range(0, len(shares), 3))
        scale_axis(axes)
    figure.colorbar(mesh, ax=axes, label="Share of digits")
    return figure


def errors(rows: pd.DataFrame) -> np.ndarray:
    return np.abs([rows["accuracy"] - rows["low"], rows["high"] - rows["accuracy"]])


def hangul_conditions(sheet: Sheet) -> Figure:
    groups: dict[str, list[str]] = {}
    for run in sheet.runs:
        model = MODELS[run]
        group = "CHMAX" if model.name.startswith("chmax") else "HMAX, ENN and pixels"
        groups.setdefault(CNNS.get(model.architecture, group), []).append(run)
    groups.setdefault("HMAX, ENN and pixels", []).append(CONTROL)
    human: dict[str, Any] = {"color": INK, "marker": "*", "markersize": 8, "mfc": GOLD, "mew": 0.5}
    others = [Line2D([], [], label=label(CONTROL), **look(CONTROL))]
    others.append(Line2D([], [], label="Humans", linestyle="", **human))
    figure, panels = sheet.page(list(groups), (3.6, 2.1), [*sheet.legend, *others])
    places = np.arange(len(CONDITIONS))
    for runs, axes in zip(groups.values(), panels.values(), strict=True):
        for index, run in enumerate(runs):
            rows = sheet.rows("hangul", run).set_index("condition").loc[CONDITIONS]
            shift = 0.12 * (index - (len(runs) - 1) / 2)
            axes.errorbar(
                places + shift, rows["accuracy"], errors(rows), elinewidth=0.5, **look(run)
            )
            for _, seed in sheet.hangul_seeds(run).items():
                axes.plot(places + shift, seed, markersize=1.8, zorder=3, **SEED_DOT)
        axes.plot(places, list(HUMANS.values()), linestyle="", zorder=3, **human)
        axes.axhline(0.5, **REFERENCE_LINE)
        axes.set_xticks(places, CONDITIONS)
        axes.set(ylabel="Accuracy", ylim=(min(0.4, sheet.tables["hangul"]["low"].min()), 1.03))
    return figure


def hangul_bars(sheet: Sheet) -> Figure:
    runs = [*sheet.runs, CONTROL]
    rows = sheet.tables["hangul"].set_index(["condition", "run"]).sort_index().loc[ALL].loc[runs]
    figure, panels = sheet.page([""], (5.6, 0.9 + 0.19 * len(runs)), [])
    axes, human = panels[""], rows["human"].iloc[0]
    axes.barh("Humans", human, color=GOLD)
    colours = [look(run)["color"] for run in runs]
    names, thin = list(map(label, runs)), {"linewidth": 0.7}
    axes.barh(names, rows["accuracy"], color=colours, xerr=errors(rows), error_kw=thin)
    for place, run in enumerate(runs, start=1):
        seeds = sheet.hangul_seeds(run).mean()
        axes.plot(seeds, [place] * len(seeds), markersize=2.6, **SEED_DOT)
    for place, value in enumerate([human, *rows["accuracy"]]):
        axes.text(1.01, place, f"{value:.2f}", va="center")
    axes.axvline(0.5, **REFERENCE_LINE)
    axes.set(xlabel="Accuracy; chance is 0.5", xlim=(0, 1), ylim=(len(runs) + 0.6, -0.6))
    return figure


def curves(sheet: Sheet) -> Figure:
    columns = {
        "Training loss": "training_loss",
        "Validation loss": "validation_loss",
        "Validation accuracy": "validation_accuracy",
    }
    figure, panels = sheet.page(list(columns), (2.4, 2.4), sheet.legend, max_columns=3)
    for column, axes in zip(columns.values(), panels.values(), strict=True):
        for run in sheet.runs:
            for _, rows in sheet.rows("curves", run).groupby("seed"):
                axes.plot(rows["step"], rows[column], markevery=list(rows["kept"]), **look(run))
        axes.set_xlabel("Step")
        if column.endswith("loss"):
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter("{x:g}")  # its own labels are mathematics, which is off
            axes.minorticks_off()
    return figure


DRAWINGS: dict[str, Callable[[Sheet], Figure]] = {
    "cnns": cnns,
    "models": accuracy,
    "ablations": ablations,
    "bands": bands,
    "hangul_conditions": hangul_conditions,
    "hangul_bars": hangul_bars,
    "curves": curves,
}


def draw(name: str, tables: Mapping[str, pd.DataFrame], config: Mapping[str, Any]) -> Figure:
    words = captions.title(config, name), captions.captions(config)[name]
    with styled():
        return DRAWINGS[name](Sheet(tables, captions.shown(config, name), *words))
