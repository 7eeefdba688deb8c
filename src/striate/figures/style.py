"""What the figures share: their look, their page of panels, and how they are saved."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from striate.errors import first_few
from striate.inference.best_layer import label
from striate.inference.shown import metrics_by
from striate.io.files import atomic
from striate.io.wording import reworded
from striate.metrics import NO_RDM, metric_named

TEXT_SIZE = 7
TITLE_SIZE = 9
INK = "#222222"
GOLD = "#FFD21F"

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers serve in grey print.
FAMILIES = {
    "CNN": ("#0072B2", "o"),
    "Transformer": ("#D55E00", "s"),
    "self-supervised": ("#CC79A7", "^"),
    "bio-inspired": ("#009E73", "D"),
    "baseline": ("#888888", "X"),
}
OTHER_FAMILY = ("#56B4E9", "P")
REFERENCE_STAR = {"marker": "*", "markersize": 11, "mfc": GOLD, "mec": INK, "mew": 0.6}
REFERENCE_LINE: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 0.9}

CEILING: dict[str, Any] = {"facecolor": "#E6E6E6", "edgecolor": "#BBBBBB", "lw": 0.6, "zorder": 0}
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "os^DvPX"  # one more than the colours, so that a pair repeats only after 42

# Hinting fits letters to pixels, which at a low resolution makes a line wider than it was measured.
_UNHINTED: dict[Any, str] = {"text.hinting": "none"}
_SETTINGS = {
    **_UNHINTED,
    "font.size": TEXT_SIZE,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "pdf.fonttype": 42,  # TrueType, which stays editable
    "figure.dpi": 300,  # labels are measured at the resolution that they are saved in
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
}


UNIT_NAME = ContextVar("unit_name", default="voxel")


@contextmanager
def calling_units(name: str) -> Iterator[None]:
    """Meanwhile, titles of metrics and captions have this word for a voxel."""
    token = UNIT_NAME.set(name)
    try:
        yield
    finally:
        UNIT_NAME.reset(token)


def styled() -> Any:
    """A context or decorator: the figures' settings, whatever the user's, and only meanwhile."""
    return matplotlib.style.context(["default", _SETTINGS])


class Page(Figure):
    def draw(self, renderer: RendererBase) -> None:
        """A user's own `savefig` comes after `styled` has ended."""
        with matplotlib.rc_context(_UNHINTED):
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A notebook shows a figure that pyplot did not make only if it has this."""
        return encoded(self), {"width": round(100 * self.get_figwidth())}


def page(
    metrics: Sequence[str],
    panel_size: tuple[float, float],
    *,
    title: str,
    legend: Sequence[Artist],
    caption: str,
    max_columns: int = 2,
) -> tuple[Figure, dict[str, Axes]]:
    """A title, an empty panel per metric, a legend and a caption. Sizes are in inches."""
    columns = min(len(metrics), max_columns)
    rows = math.ceil(len(metrics) / columns)
    names = [str(handle.get_label()) for handle in legend]
    entry_width = text_width(names) + 0.55
    width = max(columns * panel_size[0], entry_width + 0.2)
    legend_rows = math.ceil(len(legend) / int((width - 0.1) / entry_width))
    title = _wrap(title, width, TITLE_SIZE, "bold")
    caption = _wrap(reworded(caption, UNIT_NAME.get()), width, TEXT_SIZE, "normal")

    title_height = 0.1 + 0.16 * len(title.splitlines())
    caption_height = 0.12 + 0.125 * len(caption.splitlines())
    foot = caption_height + 0.05 + 0.16 * legend_rows
    height = title_height + rows * panel_size[1] + foot
    figure = Page(figsize=(width, height))
    FigureCanvasAgg(figure)
    figure.set_layout_engine(
        "constrained",
        rect=(0, foot / height, 1, rows * panel_size[1] / height),
        h_pad=0.06,
        w_pad=0.08,
    )
    left = 0.08 / width
    figure.suptitle(
        title, x=left, y=1 - 0.07 / height, ha="left", size=TITLE_SIZE, weight="bold"
    ).set_in_layout(False)
    figure.text(left, 0.06 / height, caption, va="bottom", color="#444444")
    if legend:
        figure.legend(
            legend,
            names,
            loc="lower center",
            bbox_to_anchor=(0.5, caption_height / height),
            borderaxespad=0,
            columnspacing=1.5,
            ncols=math.ceil(len(legend) / legend_rows),
        )
    grid = figure.add_gridspec(rows, columns)
    panels = {metric: figure.add_subplot(grid[index]) for index, metric in enumerate(metrics)}
    for metric, axes in panels.items():
        axes.set_title(metric_title(metric))
    return figure, panels


def fix_layout(figure: Figure) -> None:
    """Lays the panels out for good, so that no later drawing moves them."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")


def save(figure: Figure, paths: Iterable[str | Path]) -> None:
    """Writes each path, PNG or PDF by its suffix."""
    for path in map(Path, paths):
        with atomic(path) as partial:
            partial.write_bytes(encoded(figure, path.suffix.lower().removeprefix(".")))


@styled()
def encoded(figure: Figure, kind: str = "png") -> bytes:
    """The same figure gives the same bytes."""
    undated, file = {"CreationDate": None} if kind == "pdf" else None, BytesIO()
    figure.savefig(file, format=kind, metadata=undated)
    return file.getvalue()


def metric_title(metric: str) -> str:
    return reworded(metric_named(metric).title, UNIT_NAME.get())


def score_label(metric: str, rows: pd.DataFrame) -> str:
    """For the axis of the panel that shows these rows."""
    unit = metric_named(metric).unit
    return f"{unit}, not cross-fitted" if metric in metrics_by(rows, "stand-in") else unit


def family_marker(family: str) -> dict[str, Any]:
    colour, marker = FAMILIES.get(family, OTHER_FAMILY)
    size = 4.5 if marker in "sD" else 5.3  # these two look larger than they are
    return {"marker": marker, "markersize": size, "mfc": colour, "mec": "white", "mew": 0.4}


def family_legend(rows: pd.DataFrame) -> list[Line2D]:
    present = rows["family"].fillna("other").unique().tolist()
    families = [family for family in dict.fromkeys([*FAMILIES, *present]) if family in present]
    return [Line2D([], [], ls="", label=family, **family_marker(family)) for family in families]


def reference_legend(rows: pd.DataFrame, reference: str | None, *, star: bool) -> list[Line2D]:
    look: dict[str, Any] = REFERENCE_LINE | (REFERENCE_STAR if star else {})
    return [
        Line2D([], [], label=f"{label(row)}, reference", **look)
        for row in rows[rows["model"] == reference].head(1).itertuples()
    ]


def ceiling_of(rows: pd.DataFrame) -> tuple[float, float] | None:
    """The band of these rows' metric, if it has one."""
    bands = rows.reindex(columns=["ceiling_low", "ceiling_high"]).dropna()
    return None if bands.empty else tuple(bands.iloc[0])


def ceiling_legend(rows: pd.DataFrame) -> list[Any]:
    return [Patch(label="noise ceiling", **CEILING)] if ceiling_of(rows) else []


def score_caption(shown: pd.DataFrame, *, error_bars: bool = True) -> str:
    """Which scores are shown, with which error bars, and which are missing."""
    is_one = shown["subjects"].max() == 1
    whose = " of one subject" if is_one else ", averaged over subjects"
    sem = interval = ""
    if error_bars:
        sem = ", so there are no error bars" if is_one else "; error bars are ± SEM over subjects"
        over = "images" if is_one else "subjects and images"
        if shown["low"][shown["basis"] == "crossfit"].notna().any():
            interval = f" Error bars are 95% intervals over {over}."
    texts = []
    if metrics_by(shown, "paper"):
        texts.append(f"Best-layer scores{whose}{sem}.")
    if metrics_by(shown, "crossfit"):
        texts.append(
            f"Cross-fitted scores{whose}: each set of test images is scored in the layer that is "
            f"best without it.{interval}"
        )
    if metrics := metrics_by(shown, "stand-in"):
        texts.append(
            f"{', '.join(map(metric_title, metrics))}: too few images, groups or folds to "
            f"cross-fit or to test. Shown instead are best-layer scores{whose}{sem}."
        )
    return (" ".join(texts) + missing_caption(shown)).strip()


def missing_caption(summary: pd.DataFrame) -> str:
    """Names the models without a score, and tells of subjects that were left out."""
    missing, text = summary["model"][summary["score"].isna()].unique().tolist(), ""
    if missing:
        text += f" RSA is missing for {first_few(missing)}."
    fewest, most = summary["subjects"].agg(["min", "max"])
    if 0 < fewest < most:
        text += f" RSA is of {fewest} of the {most} subjects."
    return f"{text} {NO_RDM}" if text else ""


def say_missing(axes: Axes) -> None:
    """In a panel that has nothing to show."""
    axes.set_axis_off()
    axes.text(0.5, 0.5, "missing", ha="center", va="center", transform=axes.transAxes)


def text_width(texts: Iterable[str], size: float = TEXT_SIZE, weight: str = "normal") -> float:
    """The width of the widest line, in inches."""
    font = FontProperties(size=size, weight=weight)
    lines = [line for text in texts for line in text.splitlines()]
    points = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return max(points, default=0) / 72


def _wrap(text: str, inches: float, size: float, weight: str) -> str:
    """Matplotlib's own wrapping takes dollar signs for mathematics, and never splits a word."""
    characters = len(text) + 1
    while True:
        lines = textwrap.wrap(text, characters, break_on_hyphens=False)
        excess = text_width(lines, size, weight) / (inches - 0.2)
        if excess <= 1:
            return "\n".join(lines)
        characters = int(characters / excess)
