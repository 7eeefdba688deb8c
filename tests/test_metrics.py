import h5py
import literal_protocol as literal
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from scipy.stats import kendalltau
from torch._subclasses.fake_tensor import FakeTensorMode

import striate
from striate.metrics import METRICS, OF_THE_PAPER, blocks
from striate.metrics.brain import Brain
from striate.metrics.comparisons import tau_b
from striate.metrics.matching import candidates, pairs, partners, screening
from striate.metrics.ridge import kernels
from striate.metrics.ridge.solver import KernelRidge
from striate.metrics.rsa import rdm, scatter
from striate.metrics.rsa.matrices import Matrix

pytestmark = pytest.mark.filterwarnings("ignore:RSA is missing")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that small layers span several blocks and tiles."""
    monkeypatch.setitem(blocks.BLOCK, "cpu", 150)
    monkeypatch.setitem(candidates.TILE, "cpu", 1)


def study(images=62, units=400, seed=0):
    random = np.random.default_rng(seed)
    causes = random.normal(size=(images, 8))

    def view(columns, noise):
        mixed = causes @ random.normal(size=(8, columns))
        return (mixed + noise * random.normal(size=mixed.shape)).astype(np.float32)

    return view(units, 2), {"a": view(37, 3), "b": view(20, 6)}


def assert_literal(x, responses, **options):
    table = striate.score(x, responses, **options)
    options.pop("device", None)
    assert len(table) == len(options.pop("metrics", OF_THE_PAPER)) * len(responses)
    for row in table.itertuples():
        expected = literal.score(x, responses[row.subject], row.metric, **options)
        assert row.score == pytest.approx(expected, abs=1e-4, nan_ok=True), row


def dead(x, random):
    x[:, ::3] = 0
    x[:, 1::7] = 3.3
    x[::2, 1::7] = np.nextafter(np.float32(3.3), 4)
    return x


def once_firing(x, random):
    x[:, ::2] *= 10.0 ** random.integers(-30, -3, x[:, ::2].shape[1])
    x[:, ::8] = 0
    x[random.integers(0, len(x), x[:, ::2].shape[1]), np.arange(0, x.shape[1], 2)] = 5
    return x


def repeated_images(x, random):
    x[10:20] = x[:10]
    return x


def blank_images(x, random):
    x[[3, 8]] = 0.7
    x[5] = 0
    return x


LAYERS = {
    "plain": lambda x, random: x,
    "dead": dead,
    "duplicated": lambda x, random: np.hstack([x[:, :90], 3 * x[:, :90] + 1, x[:, :90]]),
    "once_firing": once_firing,
    "offset": lambda x, random: x + np.float32(1e4) * random.integers(1, 9, 400).astype("f4"),
    "far_offset_float64": lambda x, random: x + np.float64(1e6),
    "badly_scaled": lambda x, random: x * (10.0 ** random.uniform(-20, 20, 400)).astype("f4"),
    "sparse": lambda x, random: np.maximum(x - 6, 0),
    "binary": lambda x, random: x > 2,
    "narrow": lambda x, random: x[:, :9],
    "as_wide_as_training": lambda x, random: x[:, :49],
    "one_unit": lambda x, random: x[:, :1],
    "low_rank": lambda x, random: x[:, :5] @ random.normal(size=(5, 300)).astype("f4"),
    "repeated_images": repeated_images,
    "blank_images": blank_images,
}


@pytest.mark.parametrize("standardize", ["train", "per_fold"])
@pytest.mark.parametrize("kind", LAYERS)
def test_scores_equal_the_literal_protocol(kind, standardize):
    x, responses = study()
    assert_literal(LAYERS[kind](x, np.random.default_rng(1)), responses, standardize=standardize)


@pytest.mark.parametrize("kind", LAYERS)
def test_the_further_metrics_equal_their_literal_versions(kind):
    x, responses = study(images=41)
    x = LAYERS[kind](x, np.random.default_rng(1))
    further = [*METRICS.keys() - {*OF_THE_PAPER, "match_soft"}]  # see test_soft_matching.py
    assert_literal(x, responses, metrics=further, equal_units=70)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("spread", [1, 1e-2, 1e-3])
def test_screening_loses_no_partner_among_near_equals(dtype, spread, monkeypatch):
    if dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("this CPU cannot even emulate bfloat16")
    for module in (screening, candidates):
        monkeypatch.setattr(module, "quickest_dtype", lambda device: dtype)
    x, responses = study()
    x, y = (each[:, :1] + spread * each for each in (x, responses["a"]))
    assert_literal(x, {"a": y}, metrics=["match_units", "match_voxels"])


@pytest.mark.parametrize("kind", ["dead", "duplicated", "once_firing", "badly_scaled"])
def test_the_gpu_kernel_equals_the_literal_protocol(kind, monkeypatch):
    monkeypatch.setitem(pairs.SEARCH, "cpu", partners.choose_partners)
    x, responses = study()
    responses["a"][1:, 0] = 0
    assert_literal(LAYERS[kind](x, np.random.default_rng(1)), responses)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", LAYERS)
def test_scores_on_a_gpu(kind):
    x, responses = study()
    assert_literal(LAYERS[kind](x, np.random.default_rng(1)), responses, device="cuda")


def test_work_on_a_block_stays_on_its_device():
    _, responses = study()
    brain = Brain(responses=responses, device=torch.device("cpu"))
    with FakeTensorMode():
        block = torch.empty(62, 100, device="cuda")
        side = candidates.Candidates(block, brain.test_folds, ~np.eye(5, dtype=bool))
        found = pairs.Pairs(side).find(side)
        results = [
            *scatter.block_scatters(block, 0, [True], torch.float32)[True],
            *kernels.block_kernels(block, 0, brain.test_folds, "train", torch.float32),
            *found.partners,
            found.choosers,
            *found.sums,
        ]
    assert {result.device.type for result in results} == {"cuda"}


def test_awkward_voxels():
    x, responses = study()
    y = responses["a"]
    y[:, 0] = np.arange(len(y)) == 7  # constant in one training set and four test sets
    y[:, 1] += 1e4
    y[:, 2] = y[:, 3]
    assert_literal(x, {"a": y, "single": y[:, 4:5]})


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.integers(25, 70), st.integers(2, 500), st.sampled_from([2, 5]), st.integers(0, 999))
def test_any_shape_and_seed(images, units, folds, seed):
    x, responses = study(images, units, seed)
    x = once_firing(x, np.random.default_rng(seed))
    # With a few units, dissimilarities may differ by no more than the literal version's rounding.
    gaps = np.diff(np.sort(1 - literal.correlations(*[x.T.astype(float)] * 2), axis=None))
    assume(not ((gaps > 3e-15) & (gaps < 1e-13)).any())
    assert_literal(x, responses, folds=folds, seed=seed)


def test_more_images_than_one_strip_of_the_gram_matrix():
    assert_literal(*study(images=330, units=700))


GROUPINGS = {"clips": np.arange(62) % 10, "mostly_single": np.r_[0:10, 0:10, 3, 3, 5, 10:49]}


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize("kind", ["plain", "narrow", "once_firing", "low_rank", "repeated_images"])
def test_groups_stay_within_a_fold_and_are_left_out_whole_to_choose_alpha(kind, grouping):
    (x, responses), group = study(), GROUPINGS[grouping]
    x_of_group, y_of_group = study(seed=1)[0][group], study(seed=2)[1]["a"][group]
    x = LAYERS[kind](x + 2 * x_of_group, np.random.default_rng(1))
    assert_literal(x, {"a": responses["a"] + 2 * y_of_group}, groups=list(map(str, group)))


def test_copies_of_images_do_not_blur_the_validation_error_of_a_very_wide_layer():
    (x, responses), group = study(), GROUPINGS["mostly_single"]
    x, y = literal.standardize(x[group].astype(float)), torch.tensor(responses["a"]).double()
    kernel = 1e4 * torch.tensor(x @ x.T)  # as of four million units
    solver = KernelRidge(kernel, torch.arange(62) < 50, group)
    errors = [solver.leave_one_out_errors(alpha, [y @ y.T]).item() for alpha in (1e-8, 1)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-3)


def test_alpha_by_whole_clips_on_macaque_v1(real_data, monkeypatch):
    """With α chosen by single images, the grey pixels score 0.075."""
    monkeypatch.undo()  # whole blocks are quicker
    folder, monkeys = real_data / "henaff2021", {}
    for path in sorted(folder.glob("counts/*.npz")):
        (counts,) = np.load(path).values()
        means = np.ma.masked_equal(counts, -1).mean(axis=0).filled(np.nan)
        monkeys.setdefault(path.stem.split("_")[0], []).append(means)
    stimuli = pd.read_csv(folder / "stimuli.tsv", sep="\t")
    images = [folder / "images" / f"{name}.png" for name in stimuli.iloc[:, 0]]
    responses = {name: np.hstack(recordings) for name, recordings in monkeys.items()}
    pixels = np.asarray(striate.activations("pixels", images)["pixels"])
    table = striate.score(pixels, responses, "ridge", groups=list(stimuli["group"]))
    assert table.score.mean() == pytest.approx(0.089, abs=5e-4)


def test_one_training_group_cannot_choose_alpha():
    with pytest.raises(striate.InputError, match="only one group to train on"):
        striate.score(*study(), "ridge", folds=2, groups=list("ab" * 31))


@pytest.mark.parametrize("pattern", [0, 2.5, np.linspace(1, 2, 400)])
def test_a_constant_layer_scores_zero(pattern):
    x, responses = study()
    jitter = 1 + np.float32(1e-7) * (x > 0)
    assert (
        striate.score(
            (pattern * jitter).astype("f4"), responses, [*METRICS.keys() - {"rsa_ridge"}]
        ).score
        == 0
    ).all()


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9)), min_size=21, max_size=21))
def test_tau_b_equals_scipy_with_ties(entries):
    a, b = np.array(entries, dtype=float).T
    expected = np.nan_to_num(kendalltau(a, b).statistic)
    assert tau_b.score(Matrix(squareform(a)), Matrix(squareform(b))) == pytest.approx(
        expected, abs=1e-12
    )


def test_rdm_equals_rsatoolbox():
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm

    x, _ = study()
    expected = calc_rdm(Dataset(x.astype(float)), "correlation").get_vectors()[0]
    sums = scatter.scatters(x, [False], torch.device("cpu"), torch.float64)[False]
    found = rdm.as_matrix(rdm.correlation_distances(sums), "rdm").pairs
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_threads_change_nothing():
    x, responses = study()
    threads = torch.get_num_threads()
    tables = []
    for count in (1, 3, threads):
        torch.set_num_threads(count)
        tables.append(striate.score(x, responses))
        assert torch.get_num_threads() == count
    pd.testing.assert_frame_equal(tables[0], tables[1], atol=1e-12, rtol=0)


def test_every_form_of_array_gives_one_result_and_is_left_as_it_was(tmp_path):
    x, responses = study()
    narrow = x[:, :100].astype(float)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = narrow
        forms = {
            "array": narrow,
            "maps": narrow.reshape(-1, 4, 5, 5),
            "fortran": np.asfortranarray(narrow),
            "tensor": torch.tensor(narrow, requires_grad=True),
            "table": pd.DataFrame(narrow),
            "hdf5": file["x"],
        }
        table = striate.score(forms, responses)
    assert list(table.columns) == ["layer", "subject", "metric", "score"]
    assert (table.groupby(["subject", "metric"]).score.nunique() == 1).all()
    np.testing.assert_array_equal(narrow, x[:, :100])


def test_unusable_voxels_are_dropped():
    x, responses = study()
    y = responses["a"]
    padded = np.column_stack([y, np.ones(len(y)), np.where(y[:, 0] > 0, np.nan, y[:, 1])])
    with pytest.warns(UserWarning, match="2 voxels of 'a'"):
        table = striate.score(x, {"a": padded})
    pd.testing.assert_frame_equal(table, striate.score(x, {"a": y}))


@pytest.mark.parametrize("metric", OF_THE_PAPER)
def test_nan_names_the_layer_and_first_image(metric):
    x, responses = study()
    x[40, 3], x[12, 399] = np.nan, np.inf
    with pytest.raises(striate.InputError, match="layer 'fc', first for row 12"):
        striate.score({"fc": x}, responses, [metric])


def test_bad_arguments_name_their_cause():
    x, responses = study()
    with pytest.raises(striate.InputError, match="Did you mean 'ridge'"):
        striate.score(x, responses, ["rigde"])
    with pytest.raises(striate.InputError, match="400 rows but subject 'a' has 62"):
        striate.score(x.T, responses)
    with pytest.raises(striate.InputError, match="9 stimuli do not give 5 folds"):
        striate.score(x[:9], {"a": responses["a"][:9]})
