"""No result depends on the unit in which responses, RDMs or features are given."""

import literal_protocol as literal
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from test_ceilings import recorded
from test_inference import assert_same_sample, brain_of, scorer_of
from test_metrics import study

from striate.datasets.reliability import ceiling
from striate.metrics import METRICS, ceilings
from striate.metrics.rsa.matrices import Matrix

UNITS = st.floats(-30, 30).map(lambda exponent: 10**exponent)
OF_RDMS = {name: metric for name, metric in METRICS.items() if not metric.needs_voxels}
seeded = settings(max_examples=5, deadline=None, derandomize=True, database=None)


def assert_same(metrics, *studies):
    """Each study is layers and a brain. Their scores, choices and evidence must agree."""
    (table, evidence), (other, others) = (scorer_of(y, metrics)(x) for x, y in studies)
    np.testing.assert_allclose(other.score, table.score, atol=1e-4)
    for metric in metrics:
        assert others[metric].layers == evidence[metric].layers
        assert_same_sample(others[metric].crossfit, evidence[metric].crossfit, atol=1e-3)


@seeded
@given(UNITS, UNITS, st.sampled_from(["f4", "f8"]), st.integers(0, 999))
@example(1e-14, 1e14, "f4", 0)
@example(1e25, 1e-25, "f4", 0)
@example(1e-25, 1e25, "f8", 0)
def test_of_features_and_responses(of_features, of_responses, dtype, seed):
    x, responses = study(images=30, units=90, seed=seed)

    def scaled(a, b):
        layers = {"wide": a * x.astype(dtype), "narrow": a * x[:, :12].astype(dtype)}
        return layers, brain_of({"a": b * responses["a"].astype(dtype), "b": responses["b"]})

    assert_same(list(METRICS), scaled(1, 1), scaled(of_features, of_responses))


@seeded
@given(st.tuples(UNITS, UNITS, UNITS), st.integers(0, 999))
@example((1e-14, 1e-14, 1e-14), 0)
@example((1e14, 1e14, 1e14), 0)
def test_of_rdms_and_their_ceilings(units, seed):
    x, _ = study(images=24, seed=seed)
    # With ties, some of which are exact only on paper.
    plain = {s: squareform(literal.rdm(x[:, s::30].astype(float)).round(1) + 0.3) for s in range(3)}
    plain[0][:12, :12] = plain[0][:12, :12] / 7 * 0.1 * 70
    scaled = {s: rdm * units[s] for s, rdm in plain.items()}
    layers = {"a": x[:, 100:140], "b": x[:, 140:180]}
    assert_same(OF_RDMS, (layers, brain_of(rdms=plain)), (layers, brain_of(rdms=scaled)))
    before, after = (
        ceilings.of_rdms({s: Matrix(rdm) for s, rdm in rdms.items()}, OF_RDMS)
        for rdms in (plain, scaled)
    )
    np.testing.assert_allclose(after[["lower", "upper", "p"]], before[["lower", "upper", "p"]])


@seeded
@given(UNITS)
@example(1e-25)
def test_of_ridges_ceiling(unit):
    r = np.linspace(0, 0.4, 30)
    assert ceiling(recorded(r, unit=unit)) == pytest.approx(ceiling(recorded(r)), rel=1e-3)
