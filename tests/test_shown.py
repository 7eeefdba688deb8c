"""One score and one test are on show, the same in the ranking, the figures and the report."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_figures import markers, words

import striate
from striate.config.study import Study
from striate.figures.series import series
from striate.inference.shown import as_shown
from striate.report.ranking import ranking

RANDOM = np.random.default_rng(0)
TRUE = RANDOM.normal(size=(60, 30))
RESPONSES = {name: TRUE + RANDOM.normal(size=TRUE.shape) for name in "abcd"}
# Made up, so that the two scores sort differently and the two tests disagree.
NUMBERS = pd.DataFrame(
    {
        "model": ["lucky", "better", "hmax", "twin"],
        "score": [0.5, 0.41, 0.31, 0.305],
        "sem": 0.007,
        "t": [9, 1, np.nan, -5],
        "p_bonferroni": [0.0001, 0.6, np.nan, 0.02],
        "score_crossfit": [0.2, 0.4006, 0.3004, 0.299],
        "p_difference": [0.03, 0.002, np.nan, 0.9],
        "verdict": ["below", "above", None, "tie"],
        "verdict_chance": ["undecided", "above", "above", "above"],
        "verdict_ceiling": ["below", "undecided", "undecided", "below"],
        "among_best": [False, True, True, True],
        "margin": 0.03004,
        "ceiling": 0.5,
        "normalized": 1.0,
    }
).eval(
    """
    score_low = score_crossfit - 0.05
    score_high = score_crossfit + 0.05
    difference = score_crossfit - 0.3004 + 0 * t
    family_low = difference - 0.02
    family_high = difference + 0.02
    """
)
CROSS_FITTED = {"better": 0.4006, "hmax": 0.3004, "twin": 0.299, "lucky": 0.2}
BEST_LAYERS = dict(zip(NUMBERS["model"], NUMBERS["score"], strict=True))


@pytest.fixture(scope="module")
def computed():
    models = {x: {"out": TRUE + RANDOM.normal(size=TRUE.shape)} for x in BEST_LAYERS}
    zoo = {x: {"year": 2000 + 9 * i, "top1": 50 + i} for i, x in enumerate(models)}
    return striate.compare(models, RESPONSES, metrics=["rsa", "ridge"], zoo=zoo, note="simulated")


def made_up(computed, statistics="crossfit", **columns):
    kept = computed.summary.drop(columns=NUMBERS.columns[1:])
    study = Study({**computed.study.config, "statistics": statistics})
    return replace(computed, summary=kept.merge(NUMBERS).assign(**columns), study=study)


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def flat(text):
    return " ".join(text.split())


def test_the_ranking_has_cross_fitted_scores_whose_rows_add_up_as_printed(computed):
    text = repr(made_up(computed))
    assert lines(text)[2:10] == [
        "rsa best layer score [95% interval] difference [interval] verdict",
        "1 better out 0.401 [0.351, 0.451] +0.101 [+0.080, +0.120] above **",
        "2 hmax out 0.300 [0.250, 0.350] reference",
        "3 twin out 0.299 [0.249, 0.349] -0.001 [-0.021, +0.019] tie",
        "4 lucky out 0.200 [0.150, 0.250] -0.100 [-0.120, -0.080] below *",
        "The best is better. Cannot be told from it: twin.",
        "Shown to be above chance: all but lucky. "
        "Shown to be below the noise ceiling: twin, lucky.",
        "Undecided, which does not mean that they reach it: better, hmax.",
    ]
    assert "under 10% of hmax's" in flat(text) and not re.search("Bonferroni|t-test|SEM", text)


def test_a_model_below_the_reference_is_told_from_it_when_that_is_the_best(computed):
    summary = made_up(computed, among_best=True).summary.query("model != 'better'")
    assert as_shown(summary, "hmax", "crossfit")["among_best"][:3].tolist() == [True, True, False]


def test_the_papers_ranking_has_nothing_of_the_other_test(computed):
    text = repr(made_up(computed, "paper"))
    assert lines(text)[3:8] == [
        "1 lucky out 0.500 ± 0.007 +0.190 above ***",
        "2 better out 0.410 ± 0.007 +0.100 n.s.",
        "3 hmax out 0.310 ± 0.007 reference",
        "4 twin out 0.305 ± 0.007 -0.005 below *",
        "",
    ]
    assert not re.search("cross-fit|interval|undecided|chance", text)


@pytest.mark.parametrize(
    ("statistics", "scores", "radius", "verdicts"),
    [
        ("crossfit", CROSS_FITTED, 0.05, ["▲ **", "tie", "▽ *"]),
        ("paper", BEST_LAYERS, 0.007, ["▲ ***", "n.s.", "▽ *"]),
    ],
)
def test_every_figure_shows_the_rankings_numbers(computed, statistics, scores, radius, verdicts):
    results, expected = made_up(computed, statistics), list(scores.values())
    figures = {name: results.plot(name, metrics="rsa") for name in ("bars", "frontier", "accuracy")}
    bars = figures["bars"].axes[0]
    assert [text.get_text() for text in bars.get_yticklabels()] == list(scores)
    assert [bar.get_width() for bar in bars.patches[:4]] == expected
    assert [text.get_text() for text in figures["bars"].axes[-1].texts] == verdicts
    for name, figure in figures.items():
        ends = [x.get_segments()[0][:, int(name != "bars")] for x in figure.axes[0].collections]
        np.testing.assert_allclose(ends, np.add.outer(expected, [-radius, radius]))
        assert ("Cross-fitted" in words(figure)) == (statistics == "crossfit")
        assert ("SEM" in words(figure)) == (statistics == "paper")
    panel = figures["frontier"].axes[0]
    assert [point.get_ydata()[0] for point in markers(panel)] == expected
    (curve,) = [line for line in panel.lines if line.get_label() == "frontier"]
    assert list(curve.get_ydata()) == [scores[model] for model in NUMBERS["model"]]
    titles = [axes.get_title("left") for axes in results.plot("rdms").axes[1:5]]
    title = "{}\nτ = {:.3f} in layer out"
    if statistics == "crossfit":
        title = "{}\nmodel's cross-fitted τ = {:.3f}\nlayer shown: out"
    assert titles == [title.format(*each) for each in scores.items()]

    steps = results.summary.query("metric == 'rsa'").assign(series="run", step=lambda x: x.year)
    (drawn,) = (
        series(as_shown(steps, None, statistics), reference=None, title="").axes[0].containers
    )
    assert list(drawn.lines[0].get_ydata()) == [scores[model] for model in NUMBERS["model"]]


def test_the_bars_interval_is_the_one_that_decides_and_depth_has_the_models_score(computed):
    results = made_up(computed)
    figure = results.plot("bars", metrics="rsa")
    ends = [line.get_segments()[0][:, 0] for line in figure.axes[1].collections]
    deciding = NUMBERS.set_index("model").loc[["better", "twin", "lucky"]]
    np.testing.assert_allclose(ends, deciding[["family_low", "family_high"]])
    assert "Bonferroni" not in words(figure)
    panels = results.plot("depth", metrics="rsa").axes
    assert {x.get_title("left"): x.lines[-1].get_ydata()[0] for x in panels} == CROSS_FITTED


def leaderboard(page):
    table = page.partition('<table class="sortable">')[2].partition("</table>")[0]
    cells = [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in table.split("</tr>")[:-1]]
    heading, *rows = [[html.unescape(re.sub("<.*?>", "", x)) for x in row] for row in cells]
    return pd.DataFrame(rows, columns=heading)


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    """Without its pictures, which take seconds."""
    monkeypatch.setattr(striate.Results, "plot", lambda *_: None)
    monkeypatch.setattr("striate.figures.style.encoded", lambda _: b"")
    return lambda results: results.report(tmp_path / "report.html").read_text()


def test_the_leaderboard_has_the_rankings_numbers(computed, page_of):
    table = leaderboard(page_of(made_up(computed)))
    assert table.loc[0, "Model":"Against the ceiling"].tolist() == [
        *("better", "2009", "out", "0.401", "[0.351, 0.451]", "0.80", "+0.101"),
        *("[+0.080, +0.120]", "above **", "0.002", "the best", "above", "undecided"),
    ]
    assert table["Against the best"][:4].tolist() == [
        "the best",
        "below",
        "cannot be told",
        "below",
    ]
    page = page_of(made_up(computed, "paper"))
    assert leaderboard(page).loc[0, "Model":].tolist() == [
        *("lucky", "2000", "out", "0.500", "0.007", "1.00", "+0.190", "above ***", "0.0001")
    ]
    assert "The claims keep their own rule" in page


def test_a_metric_that_is_not_cross_fitted_for_all_models_is_labelled(computed, page_of):
    def lacking(rows):
        return rows["score_crossfit"].mask((rows["metric"] == "ridge") & (rows["model"] == "twin"))

    results = made_up(computed, score_crossfit=lacking)
    assert {"1 lucky out 0.500 ± 0.007", "2 hmax out 0.300 [0.250, 0.350] reference"} < set(
        lines(repr(results))
    )
    assert "Not cross-fitted: these are the best layers' scores" in repr(results)
    table = leaderboard(page_of(results)).set_index("Metric")
    assert set(table.loc["Ridge regression (not cross-fitted)", "Against hmax"]) == {""}


def test_a_figure_labels_the_panel_that_is_not_cross_fitted(computed):
    results = made_up(computed, score_crossfit=lambda x: x.score_crossfit.where(x.metric == "rsa"))
    figure = results.plot("bars")
    assert ["not cross-fitted" in axes.get_xlabel() for axes in figure.axes[:2]] == [False, True]
    assert "Ridge regression: too few images" in words(figure) and "***" not in words(
        figure.axes[3]
    )


def test_a_grids_setting_stands_whole_below_its_layer(computed):
    setting = "[semisaturation=0.1 pooling=0.0625]"
    summary = made_up(
        computed, best_layer=f"voxels {setting}", note="designed on these data"
    ).summary
    text = ranking(as_shown(summary, "hmax", "crossfit"), "hmax")
    assert text.count(setting) == text.count("  voxels  ") == 8
    assert max(map(len, text.splitlines())) <= 100


def test_long_names_keep_the_ranking_within_100_columns_and_lose_nothing(computed):
    summary = made_up(computed).summary.assign(note="random weights, noise swapped")
    summary["model"] = summary["model"].replace({"lucky": "l" * 80})
    summary["best_layer"] = "encoder.layers.encoder_layer_11.mlp"
    text = ranking(as_shown(summary, "hmax", "crossfit"), "hmax")
    assert max(map(len, text.splitlines())) <= 100
    assert "-0.100 [-0.120, -0.080]" in text and text.count("swapped)") == 8
    assert sum(map(len, re.findall("l{3,}", text.partition("The best")[0]))) == 80


@pytest.mark.parametrize("statistics", ["crossfit", "paper"])
@pytest.mark.parametrize("reference", ["true", None])
def test_the_ranking_of_one_subject(reference, statistics):
    models, one = {"true": TRUE, "other": TRUE[::-1]}, {"a": RESPONSES["a"]}
    settings = {"metrics": "rsa", "reference": reference, "statistics": statistics}
    text = repr(striate.compare(models, one, **settings))
    assert "One subject" in text and not re.search("nan|None|±", text)
    assert ("below *" in text) == (bool(reference) and statistics == "crossfit")


def test_a_warning_names_its_models(computed):
    results = made_up(computed, warning=lambda x: x["model"].map({"lucky": "it is odd"}))
    assert repr(results).endswith("Beware: it is odd (lucky).")


def test_mispaired_responses_are_the_first_thing_said(computed, page_of):
    shifted = {name: np.roll(responses, 1, axis=0) for name, responses in RESPONSES.items()}
    results = striate.compare({"true": TRUE}, shifted, metrics="rsa")
    said = "may be mispaired"
    assert said in lines(repr(results))[2] and said in results._repr_html_().partition("<table")[0]
    assert said in page_of(results).partition("<nav>")[0]
    assert said not in repr(computed) + page_of(computed)


def test_every_two_models_are_a_pair(computed):
    pairs, scores = computed.pairs, computed.summary.set_index(["metric", "model"])
    first, second = (
        scores["score_crossfit"][list(zip(pairs["metric"], pairs[x], strict=True))].to_numpy()
        for x in ("model", "other")
    )
    assert len(pairs) == 12
    np.testing.assert_allclose(pairs["difference"], first - second, atol=1e-6)
