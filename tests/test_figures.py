from io import BytesIO
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image
from scipy.stats import kendalltau

from striate.errors import InputError
from striate.figures.accuracy import accuracy
from striate.figures.agreement import agreement
from striate.figures.bars import bars
from striate.figures.depth import depth
from striate.figures.filters import filters
from striate.figures.frontier import frontier, frontier_curve
from striate.figures.rdms import rdms
from striate.figures.series import series
from striate.figures.style import save
from striate.inference.best_layer import summarize
from striate.inference.shown import as_shown
from striate.models.gabor_pyramid import GaborPyramid
from striate.models.steerable_pyramid import SteerablePyramid
from striate.models.vonenet.network import VOneNet

pytestmark = pytest.mark.filterwarnings("error")

TITLE = "demo, V1, 8 subjects (simulated)"
METRICS = ["rsa", "match_units", "match_voxels", "ridge"]


def model(name, year=None, family="CNN", note="", series="", step=None):
    about = {"year": year, "family": family, "note": note, "series": series, "step": step}
    return {"model": name, **about}


ZOO = [
    model("hmax", 1999, "bio-inspired"),
    model("pixels", None, "baseline"),
    model("alexnet", 2012),
    model("gabor_energy", 1980, "bio-inspired"),
    model("vit_base_patch16", 2020, "Transformer", "random weights"),
    model("steerable_pyramid", 1995, "bio-inspired"),
    model("hmax_sparse", 1999, "bio-inspired"),
    model("portilla_simoncelli", 2000, "bio-inspired"),
    model("v1like_pinto", 2008, "bio-inspired"),
    model("vgg16", 2014),
    model("vgg19_bn", 2014),
    model("googlenet", 2014),
    model("resnet18", 2015),
    model("resnet50", 2015),
    model("inception_v3", 2015),
    model("densenet121", 2016),
    model("resnext50_32x4d", 2017),
    model("cornet_s", 2018, "bio-inspired"),
    model("efficientnet_b0", 2019),
    model("vone_resnet50_gaussian", 2020, "bio-inspired", "noise swapped"),
    model("vone_alexnet", 2020, "bio-inspired"),
    model("simclr_resnet50", 2020, "self-supervised"),
    model("dino_vit_small16", 2021, "self-supervised"),
    model("clip_vit_base32", 2021, "Transformer"),
    model("swin_base", 2021, "Transformer"),
    model("mae_vit_large16", 2021, "self-supervised"),
    model("convnext_base", 2022),
    model("clip_convnext_large", 2023),
    model("dinov2_vit_base14", 2023, "self-supervised"),
    model("eva02_large_patch14", 2023, "Transformer"),
    model("siglip_vit_base16", 2023, "Transformer"),
    model("resnet50_untrained", 2015, "baseline", "untrained"),
]
CHECKPOINTS = [
    model(f"{name}_{step}", 2020, note="" if step else "untrained", series=name, step=step)
    for name in ("supervised", "contrastive")
    for step in (0, 10, 100, 1000, 10000)
]


def summary_of(zoo, **options):
    return as_shown(best_layers(zoo, **options), options.get("reference", "hmax"), "paper")


def best_layers(zoo, *, metrics=("rsa",), subjects=8, seed=0, reference="hmax", shift=0.0):
    """Made-up scores, nearly equal for the models since 2012."""
    rng = np.random.default_rng(seed)
    rows = []
    for metric in metrics:
        subject_effects = rng.normal(shift, 0.02, subjects)
        for entry in zoo:
            mean = rng.normal(0.2, 0.008 if (entry["year"] or 0) >= 2012 else 0.04)
            mean -= 0.1 * (entry["family"] == "baseline")
            for subject, score in enumerate(rng.normal(mean + subject_effects, 0.008)):
                rows.append((entry["model"], "out", metric, f"s{subject}", score))
    scores = pd.DataFrame(rows, columns=["model", "layer", "metric", "subject", "score"])
    return summarize(scores, pd.DataFrame(zoo), reference)


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def markers(axes):
    return [line for line in axes.lines if line.get_marker() in set("os^DXP*")]


def assert_legible(figure):
    """Every name, title, caption and legend lies on the page, clear of the others."""
    figure.draw_without_rendering()
    parts = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        assert axes.bbox.width > figure.dpi
        parts += [*axes.texts, axes.xaxis.label, axes.yaxis.label]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            parts += [text for place, text in ticks if low <= place <= high]
    boxes = [(part, part.get_window_extent()) for part in parts]
    boxes = [(part, box) for part, box in boxes if box.width]
    for part, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), part
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize(
    ("seed", "count", "panels"), [(0, 32, 4), (1, 32, 1), (2, 32, 1), (3, 32, 2), (4, 9, 1)]
)
def test_crowded_labels_cover_neither_each_other_nor_a_point(seed, count, panels):
    zoo = ZOO[:2] + ZOO[-(count - 2) :]
    options = {"seed": seed, "metrics": METRICS[:panels]}
    summary = with_intervals(zoo, **options) if seed % 2 else summary_of(zoo, **options)
    figure = frontier(summary, reference="hmax", title=TITLE)
    assert_legible(figure)
    for axes in figure.axes:
        names = {text.get_text().split()[0] for text in axes.texts}
        assert names == {entry["model"] for entry in zoo if entry["family"] != "baseline"}
        places = axes.transData.transform([line.get_xydata()[0] for line in markers(axes)])
        assert not any(text.get_window_extent().count_contains(places) for text in axes.texts)


def test_crowded_bars_are_legible():
    assert_legible(bars(summary_of(ZOO), reference="hmax", title=TITLE))


def test_the_curve_is_the_mean_of_the_best_in_a_half_open_window():
    points = pd.DataFrame(
        {"year": [2010, 2011, 2015, 2015, 2015, 2030], "score": [9.0, 5, 1, 2, 3, -4]}
    )
    assert frontier_curve(points, 2, 5).to_dict() == {2010: 9, 2011: 7, 2015: 4, 2030: -4}


def test_the_frontier_draws_only_dated_models_as_points():
    zoo = [*ZOO[:3], ZOO[-1], model("mine", note="pilot"), *CHECKPOINTS]
    summary = summary_of(zoo)
    score = summary.set_index("model")["score"]
    figure = frontier(summary, reference="hmax", title=TITLE, top=2, window=20)
    (axes,) = figure.axes
    assert {(*line.get_xydata()[0], line.get_marker()) for line in markers(axes)} == {
        (1999, score["hmax"], "*"),
        (2012, score["alexnet"], "o"),
    }
    (curve,) = [line for line in axes.lines if line.get_label() == "frontier"]
    expected = [[1999, score["hmax"]], [2012, score[["hmax", "alexnet"]].mean()]]
    np.testing.assert_allclose(curve.get_xydata(), expected)
    levels = {line.get_ydata()[0] for line in axes.lines if list(line.get_xdata()) == [0, 1]}
    assert levels == set(score[["hmax", "pixels", "resnet50_untrained"]])
    assert "for want of a year: mine (pilot)." in words(figure)
    assert "resnet50_untrained (untrained)" in words(figure)
    assert "supervised" not in words(figure)


def test_a_frontier_without_points_says_why_and_fits_at_any_resolution():
    summary = with_intervals([ZOO[1], model("hmax")])
    figure = frontier(summary, reference="hmax", title=TITLE)
    assert_legible(figure)
    assert "No points" in words(figure.axes[0]) and "a `year` in its zoo entry" in words(figure)
    assert "error bars" not in words(figure).lower()
    for dpi in (72, 110):
        figure.savefig(file := BytesIO(), dpi=dpi)
        assert np.asarray(Image.open(file))[:, -3:].min() == 255  # no letter reaches the edge


def test_each_bar_has_its_own_name_error_and_stars():
    summary = best_layers(ZOO[:5] + CHECKPOINTS)
    expected = summary[summary["series"] == ""].assign(
        t=[9, 4, 3, -1, -3], p_bonferroni=[0.0009, 0.001, np.nan, 0.05, 0.049]
    )
    shuffled = pd.concat([expected, summary[summary["series"] != ""]]).sample(
        frac=1, random_state=0
    )
    figure = bars(as_shown(shuffled, "hmax", "paper"), reference="hmax", title=TITLE)
    (axes,) = figure.axes
    assert [text.get_text().split()[0] for text in axes.get_yticklabels()] == list(expected.model)
    assert [bar.get_width() for bar in axes.patches] == list(expected.score)
    spans = [np.ptp(bar.get_segments()[0][:, 0]) for bar in axes.collections]
    np.testing.assert_allclose(spans, 2 * expected["sem"])
    verdicts = {text.get_position()[1]: text.get_text() for text in axes.texts}
    assert verdicts == {0: "▲ ***", 1: "▲ **", 3: "n.s.", 4: "▽ *"}
    assert "best-layer scores and speaks only for these images" in words(figure)


def test_series_run_in_order_of_step():
    summary = summary_of(ZOO[:3] + CHECKPOINTS)
    score = summary.set_index("model")["score"]
    figure = series(summary, reference="hmax", title=TITLE)
    (axes,) = figure.axes
    assert len(axes.containers) == 2
    for name, drawn in zip(["contrastive", "supervised"], axes.containers, strict=True):
        expected = [[step, score[f"{name}_{step}"]] for step in (0, 10, 100, 1000, 10000)]
        assert drawn.lines[0].get_xydata().tolist() == expected
        assert f"{name} (step 0: untrained)" in words(figure)
    assert [line.get_ydata()[0] for line in axes.lines if line.get_ls() == ":"] == [score["hmax"]]


def test_what_cannot_be_drawn_is_explained():
    with pytest.raises(InputError, match="No model belongs to a series"):
        series(summary_of(ZOO[:1]), reference="hmax", title=TITLE)
    with pytest.raises(InputError, match="Give one to late"):
        series(summary_of([ZOO[0], model("late", series="run")]), reference="hmax", title=TITLE)
    with pytest.raises(InputError, match="at least 1"):
        frontier(summary_of(ZOO[:1]), reference="hmax", title=TITLE, window=0)


@pytest.mark.parametrize("draw", [frontier, bars, series])
@pytest.mark.parametrize(
    ("zoo", "options"),
    [
        (ZOO[:1], {"subjects": 1}),
        (ZOO[1:2], {"reference": "pixels"}),
        ([], {"reference": None}),
        ([model("mine"), *ZOO[:3]], {"reference": "mine", "shift": -0.3}),
        (ZOO[:5], {"metrics": [*METRICS, "cka"]}),
    ],
    ids=["one subject", "a baseline", "only a series", "undated and negative", "five metrics"],
)
def test_unusual_runs_are_legible(draw, zoo, options):
    summary = summary_of(zoo + CHECKPOINTS[:2], **options)
    figure = draw(summary, reference=options.get("reference", "hmax"), title=TITLE)
    assert len(figure.axes) == summary["metric"].nunique()
    assert_legible(figure)
    shown = summary[(summary["series"] != "") == (draw is series)]
    for axes, metric in zip(figure.axes, summary["metric"].unique(), strict=True):
        low, high = axes.get_xlim() if draw is bars else axes.get_ylim()
        assert shown.loc[shown["metric"] == metric, "score"].between(low, high).all()
    assert ("no error bars" in words(figure)) == (options.get("subjects") == 1)


@pytest.mark.parametrize("draw", [frontier, bars, series])
def test_users_text_is_shown_whole_and_never_parsed(draw, tmp_path):
    odd = r"_a$\bad{$"
    zoo = [model(odd, 2000, note="$5 or $6"), model("b", series=odd + "s", step=0, note="pilot")]
    title = f"{odd} " + "WIDE_" * 20 + ", V1, 8 subjects (simulated)"
    figure = draw(summary_of(zoo, metrics=[odd], reference=odd), reference=odd, title=title)
    save(figure, [tmp_path / "figure.png"])
    assert_legible(figure)
    assert "".join(figure.get_suptitle().split()) == "".join(title.split())
    assert f"{odd} ($5 or $6), reference" in words(figure.legends[0])
    assert (f"{odd}s (pilot)" in words(figure)) == (draw is series)


@pytest.mark.parametrize("draw", [frontier, bars, series])
def test_files_depend_only_on_the_summary(draw, tmp_path, monkeypatch):
    """Not on the clock, the user's settings or a round trip through a table."""
    summary = summary_of(ZOO[:4] + CHECKPOINTS[:2])
    summary.to_csv(tmp_path / "summary.tsv", sep="\t", index=False)
    reread = pd.read_csv(tmp_path / "summary.tsv", sep="\t")
    runs = [(summary, {}), (reread, {"font.size": 30, "savefig.dpi": 50, "axes.grid": True})]
    files = []
    for run, (table, settings) in enumerate(runs):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1000 + run))
        paths = [tmp_path / f"{run}.png", tmp_path / f"{run}.pdf"]
        with matplotlib.rc_context(settings):
            before = matplotlib.rcParams.copy()
            save(draw(table, reference="hmax", title=TITLE), paths)
            assert dict.items(matplotlib.rcParams) == dict.items(before)
        files.append([path.read_bytes() for path in paths])
    assert files[0] == files[1]
    png, pdf = files[0]
    assert png.startswith(b"\x89PNG")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def with_intervals(zoo, **options):
    summary = best_layers(zoo, **options)
    score = summary["score"] - 0.005
    lead = score.where(summary["model"] != "hmax") - 0.2
    summary = summary.assign(score_crossfit=score, score_low=score - 0.02, score_high=score + 0.02)
    summary = summary.assign(difference=lead, family_low=lead - 0.02, family_high=lead + 0.02)
    summary = summary.assign(margin=0.03, p_difference=0.5, verdict="undecided", among_best=True)
    low = summary["metric"].map({"rsa": 0.3, "ridge": 0.9})
    summary = summary.assign(ceiling_low=low, ceiling_high=low + 0.05)
    return as_shown(summary.assign(verdict_chance="", verdict_ceiling=""), "hmax", "crossfit")


def test_intervals_and_ceilings_stand_beside_their_own_bars():
    summary = with_intervals(ZOO[:5], metrics=METRICS)
    figure = bars(summary, reference="hmax", title=TITLE)
    assert_legible(figure)
    for metric, left, right in zip(METRICS, figure.axes[:4], figure.axes[4:], strict=True):
        rows = summary[summary["metric"] == metric].reset_index().dropna(subset="difference")
        assert left.get_ylim() == right.get_ylim()
        drawn = [line.get_xydata()[0] for line in markers(right)]
        np.testing.assert_allclose(drawn, np.column_stack([rows["difference"], rows.index]))
        bands = [patch.get_x() for patch in left.patches[5:]]
        assert bands == {"rsa": [0.3], "ridge": [0.9]}.get(metric, [])


def test_frontiers_of_rois_stand_side_by_side_under_their_ceilings():
    rois = {"V1": 0, "V2": 0.05}
    summaries = (with_intervals(ZOO[:4], metrics=["rsa", "ridge"], shift=x) for x in rois.values())
    summary = pd.concat([x.assign(roi=roi) for x, roi in zip(summaries, rois, strict=True)])
    figure = frontier(summary.reset_index(), reference="hmax", title=TITLE)
    assert_legible(figure)
    titles = [axes.get_title("left") for axes in figure.axes]
    assert titles == ["RSA, V1", "RSA, V2", "Ridge regression, V1", "Ridge regression, V2"]
    stars = [x.get_ydata()[0] for axes in figure.axes for x in axes.lines if x.get_marker() == "*"]
    assert stars == summary.query("model == 'hmax'")["score"].iloc[[0, 2, 1, 3]].tolist()
    assert [len(axes.patches) for axes in figure.axes] == [1, 1, 0, 0]
    assert figure.axes[2].get_title("right") == "↑ ceiling 0.90 to 0.95"


def test_accuracy_and_agreement_show_the_summarys_numbers():
    summary = summary_of(ZOO[:7], metrics=METRICS[:3])
    summary["top1"] = summary["model"].map({"alexnet": 56.5, "vit_base_patch16": 81.0})
    scores = summary.pivot(index="model", columns="metric", values="score")
    figure = accuracy(summary, reference="hmax", title=TITLE)
    assert_legible(figure)
    points = {tuple(line.get_xydata()[0]) for line in markers(figure.axes[0])}
    assert points == {(56.5, scores.rsa["alexnet"]), (81, scores.rsa["vit_base_patch16"])}
    cells = agreement(summary, reference="hmax", title=TITLE).axes[0].texts
    taus = [kendalltau(scores[a], scores[b]).statistic for a, b in combinations(METRICS[:3], 2)]
    assert [text.get_text() for text in cells] == [f"{tau:.2f}" for tau in taus]


def test_depth_keeps_the_layers_order_and_rdms_their_models():
    layers = {"z": 0.1, "a": 0.3, "m": 0.2}
    rows = [
        (model, layer, "rsa", subject, score + (model == "alexnet"))
        for model in ("hmax", "alexnet")
        for layer, score in layers.items()
        for subject in "12"
    ]
    scores = pd.DataFrame(rows, columns=["model", "layer", "metric", "subject", "score"])
    summary = as_shown(summarize(scores, pd.DataFrame(ZOO), "hmax"), "hmax", "paper")
    figure = depth(summary, scores, reference="hmax", title=TITLE)
    assert_legible(figure)
    line, ring = figure.axes[1].lines
    assert [text.get_text() for text in figure.axes[1].get_xticklabels()] == list(layers)
    assert (list(line.get_ydata()), ring.get_xdata()[0]) == (list(layers.values()), 1)

    brain, *own = np.random.default_rng(0).random((3, 6, 6))
    models = {"hmax": own[0], "alexnet": own[1]}
    panels = rdms(summary, brain, models, reference="hmax", title=TITLE).axes[:3]
    assert [axes.get_title("left").split()[0] for axes in panels] == ["Brain", "alexnet", "hmax"]
    shown = [axes.images[0].get_array().argmax() for axes in panels]
    assert shown == [brain.argmax(), own[1].argmax(), own[0].argmax()]


def test_each_hand_built_model_shows_twelve_filters():
    models = {"gabor": GaborPyramid(), "pyramid": SteerablePyramid(), "vone": VOneNet("alexnet")}
    fields = {name: [x.numpy() for x in model.receptive_fields()] for name, model in models.items()}
    figure = filters(fields)
    assert [len(axes.images) for axes in figure.axes] == [12, 12, 12]
    assert all(np.ptp(image.get_array()) > 0 for axes in figure.axes for image in axes.images)
