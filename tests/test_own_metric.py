"""A user's own metric gets the scores, intervals and ceilings that a built-in one would."""

import threading
import time
from functools import partial

import literal_protocol as literal
import numpy as np
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import squareform
from test_inference import brain_of, scorer_of, unlike_subjects
from test_metrics import study

from striate.errors import InputError
from striate.inference.comparisons import Comparison
from striate.metrics import ceilings, chosen_metrics, own, read_entry, test_sets
from striate.metrics.rsa.intervals import FEW_BUNDLES
from striate.metrics.rsa.matrices import Matrix


def kendall(layer, subject):
    return stats.kendalltau(layer.pairs, subject.pairs).statistic


def pearson(layer, subject):
    return np.corrcoef(layer.pairs, subject.pairs)[0, 1]


def pearson_of_squares(layer, subject):
    upper = np.triu_indices(len(layer.square), 1)
    return np.corrcoef(layer.square[upper], subject.square[upper])[0, 1]


def alignment(layer, subject):
    a, b = layer.centred, subject.centred
    return np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b)


GRAM = {"function": alignment, "matrix": "gram"}


def leads(metrics, images=48, subjects="ab", **settings):
    """A table of scores, and each metric's lead of a model of two layers over one of one."""
    x, responses = study(images, units=60)
    brain = brain_of({name: responses[name] for name in subjects}, **settings)
    score = scorer_of(brain, metrics)
    deep, shallow = score({"a": x[:, :20], "b": x[:, 20:40]}), score({"c": x[:, 52:]})
    both = [{"m": deep.evidence[name], "r": shallow.evidence[name]} for name in deep.evidence]
    return deep.table, [Comparison(each, 0, 0.1).difference(["m"], ["r"]) for each in both]


@pytest.mark.parametrize("groups", [None, [str(image // 4) for image in range(100)]])
@pytest.mark.parametrize("both", [["rsa", kendall], ["cka", GRAM]])
def test_a_copy_of_a_metric_gives_its_scores_and_nearly_its_standard_error(
    both, groups, monkeypatch
):
    monkeypatch.setattr(test_sets, "MOST_BUNDLES", FEW_BUNDLES)
    table, (built_in, copy) = leads(both, 100, "a", groups=groups)
    scores = table.groupby("metric").score.agg(list)
    np.testing.assert_allclose(*scores, atol=1e-9)
    assert copy.value == pytest.approx(built_in.value, abs=0.1 * built_in.se)
    assert copy.se == pytest.approx(built_in.se, rel=0.1)


def test_pearson_gives_the_literal_score_however_it_is_written():
    table, (by_pairs, by_squares) = leads([pearson, pearson_of_squares], 60, "a")
    x, responses = study(60, units=60)
    expected = stats.pearsonr(*(literal.rdm(x.astype(float)) for x in (x[:, :20], responses["a"])))
    np.testing.assert_allclose(table.score[table.layer == "a"], expected.statistic, atol=1e-5)
    assert by_squares.se == pytest.approx(by_pairs.se)


@pytest.mark.parametrize(
    ("function", "reads_only_pairs"),
    [
        (kendall, True),
        (pearson, True),
        (pearson_of_squares, False),
        (lambda a, b: pearson(*(Matrix(squareform(x.pairs)) for x in (a, b))), False),
        (lambda a, b: (a.pairs - a.pairs.mean()) @ b.pairs, False),
        (lambda a, b: -np.abs(a.pairs - b.pairs).mean(), True),
    ],
)
def test_pairs_are_left_out_only_where_that_biases_nothing(function, reads_only_pairs):
    assert own.OwnMetric(*read_entry(function)).comparator().reads_only_pairs == reads_only_pairs


def test_more_images_cost_no_more_calls():
    calls = []

    def counted(layer, subject):
        calls[-1] += 1
        return pearson(layer, subject)

    for images in (30, 90):
        calls.append(0)
        x, responses = study(images, units=20)
        scorer_of(brain_of({"a": responses["a"]}), [counted])({"x": x})
    assert calls[0] == calls[1] < 400


def test_ceilings_pool_the_subjects_as_the_function_needs():
    def of_roots(layer, subject):
        return np.corrcoef(np.sqrt(layer.pairs), np.sqrt(subject.pairs))[0, 1]

    rdms = dict(enumerate(map(Matrix, unlike_subjects().get_matrices())))
    table = ceilings.of_rdms(rdms, chosen_metrics(["rsa", kendall, of_roots, GRAM]))
    lower = table.groupby("metric")["lower"].agg(list)
    assert set(lower.index) == {"rsa", "kendall", "of_roots"}
    np.testing.assert_allclose(lower["kendall"], lower["rsa"], atol=1e-9)
    others = sum(rdms[s].square / np.linalg.norm(rdms[s].pairs) for s in (1, 2, 3))
    assert lower["of_roots"][0] == pytest.approx(of_roots(Matrix(others), rdms[0]))


def test_writing_into_the_arguments_changes_no_other_score():
    def scribble(layer, subject):
        score = pearson(layer, subject)
        for each in (layer, subject):
            each.centred[:] = each.square[:] = 0
        return score

    others = [pearson_of_squares, "rsa"]
    _, (clean, rsa) = leads(others, 20)
    found = [lead[:3] for lead in leads([scribble, *others], 20)[1]]
    np.testing.assert_allclose(found, [clean[:3], clean[:3], rsa[:3]])


def test_the_function_never_runs_twice_at_once(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    busy = threading.Lock()

    def alone(layer, subject):
        assert busy.acquire(blocking=False)
        time.sleep(1e-4)
        busy.release()
        return pearson(layer, subject)

    assert leads([alone], 15)[0].score.notna().all()


@pytest.mark.filterwarnings("ignore:RSA is missing")
def test_nan_is_zero_for_a_constant_layer_and_otherwise_an_error():
    x, responses = study(20)

    def scores(metric, layer):
        return scorer_of(brain_of(responses), [metric])({"fc": layer}).table.score

    def slope(layer, subject):
        return stats.linregress(layer.pairs, subject.pairs).slope  # raises for a constant

    def negated_distance(layer, subject):
        return pearson(layer, subject) - 1

    def only_on_probes(layer, subject):
        return pearson(layer, subject) if len(layer.pairs) > 500 else np.nan

    assert (scores(pearson, 0 * x) == 0).all() and (scores(GRAM, 0 * x) == 0).all()
    assert (scores(slope, 0 * x) == 0).all()
    assert scores(pearson, x[:, :2].copy()).isna().all()
    with pytest.raises(InputError, match=r"'fc'.*'negated_distance' returns nan.*is constant"):
        scores(negated_distance, 0 * x)
    with pytest.raises(InputError, match=r"'fc'.*'only_on_probes' returns nan.* 20 images\."):
        scores(only_on_probes, x)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def mine(a, b:", "cannot be loaded.*SyntaxError"),
        ("import no_such_package", "cannot be loaded.*no_such_package.*line 2"),
        ("def mien(a, b): pass", "Did you mean 'mien'"),
        ("def mine(a): pass", "must take two arguments"),
        ("def mine(a, b, c): pass", "must take two arguments"),
        ("def mine(x, y): return np.linalg.norm(x.T @ y)", "plain arrays"),
        ("def mine(x, y): return np.corrcoef(x, y)[0, 1]", "plain arrays"),
        ("def mine(a, b): return a.pair @ b.pair", r"AttributeError.*line 2 of .*`\.pairs`"),
        ("def mine(a, b): return np.corrcoef(a.pairs, b.pairs)", r"one number.*shape \(2, 2\)"),
        ("def mine(a, b): a.pairs @ b.pairs", "one number, but returns None"),
        ("def mine(a, b): return np.nan", "returns nan"),
        ("def mine(a, b): return np.random.default_rng().random()", "called again"),
        ("def mine(a, b): return np.linalg.norm(a.pairs - b.pairs)", "seems to be a distance"),
    ],
)
def test_a_mistake_is_found_before_any_job(code, message, tmp_path):
    (tmp_path / "metric.py").write_text(f"import numpy as np\n{code}\n")
    with pytest.raises(InputError, match=f"The metric 'mine' .*{message}"):
        own.try_metric(*read_entry(f"{tmp_path}/metric.py:mine"))


def test_the_probes_tell_whether_a_function_changed():
    def as_tensor(layer, subject):
        return torch.tensor([[pearson(layer, subject)]])

    first, same, other = (own.try_metric(*read_entry(x)) for x in (pearson, as_tensor, kendall))
    assert first == same != other
