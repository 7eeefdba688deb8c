"""What each voxel matched, and where in the image that lies."""

from collections import Counter

import literal_protocol as literal
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from test_metrics import study
from torch import nn

import striate
from striate.metrics import blocks
from striate.metrics.folds import split

QUICK = {"metrics": ["match_voxels"], "reference": None, "near_duplicates": "ignore", "beyond": []}


def test_a_voxels_unit_is_the_one_that_most_folds_chose(monkeypatch):
    monkeypatch.setitem(blocks.BLOCK, "cpu", 150)
    x, responses = study()
    layers = {"noise": np.random.default_rng(0).permutation(x), "true": x}
    results = striate.compare({"mine": layers, "dead": 0 * x}, responses, **QUICK)
    for subject, y in responses.items():
        trains = [np.setdiff1d(range(62), test) for test in split(62, 5, 42, None)]
        r = np.array([literal.correlations(x[train], y[train]) for train in trains])
        expected = []
        for units, best in zip(r.argmax(axis=1).T, r.max(axis=1).T, strict=True):
            votes = Counter(units)
            folds, _, unit = max((votes[u], own, u) for u, own in zip(units, best, strict=True))
            expected.append(["true", unit, folds])
        rows = results.voxels.query(f"model == 'mine' and subject == '{subject}'")
        assert rows[["matched_layer", "matched_unit", "matched_folds"]].values.tolist() == expected
    assert results.voxels["matched_folds"].nunique() > 3
    assert results.voxels[["matched_channel", "matched_x", "matched_y"]].isna().all(axis=None)
    assert results.voxels.query("model == 'dead'").filter(like="matched").isna().all(axis=None)
    with pytest.raises(striate.InputError, match="runs on the images"):
        results.plot("positions")


@pytest.mark.parametrize(
    ("shape", "entry", "settings"),
    [
        ((40, 64), {}, {}),
        ((64, 40), {}, {"crop": "checkpoint"}),
        ((64, 64), {"degrees": 6}, {"degrees": 8}),
        ((64, 64), {"degrees": 12, "grid": {"size": [8, 96]}}, {"degrees": 8}),
    ],
)
def test_a_place_is_in_the_images_own_frame(shape, entry, settings):
    """Each voxel sees one colour of one pixel, in images of blurred noise."""
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(20, *shape, 3)), (0, 1, 1, 0))
    images = (128 + 100 * noise).clip(0, 255).astype(np.uint8)
    row, column, colour = np.array([(10, 12, 0), (11, 37, 2), (36, 20, 1), (30, 9, 0)]).T
    size = {} if "grid" in entry else {"size": 64}
    results = striate.compare(
        {"net": nn.Sequential(nn.AvgPool2d(1))},
        {"a": noise[:, row, column, colour]},
        images,
        zoo={"net": entry | size},
        **QUICK | settings,
    )
    found = results.voxels
    assert found["matched_channel"].tolist() == colour.tolist()
    np.testing.assert_allclose(64 * found["matched_x"], column + 0.5 - shape[1] / 2, atol=0.9)
    np.testing.assert_allclose(64 * found["matched_y"], shape[0] / 2 - row - 0.5, atol=0.9)
    dots = results.plot("positions").axes[0].collections[0].get_offsets()
    places = found[["matched_x", "matched_y"]].to_numpy() * settings.get("degrees", 1)
    np.testing.assert_allclose(sorted(dots.tolist()), sorted(places.tolist()))
