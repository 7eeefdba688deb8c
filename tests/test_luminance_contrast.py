import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import striate
from striate.errors import InputError

RNG = np.random.default_rng(0)
CONTRAST = RNG.uniform(0.05, 0.9, 40)
NOISE = 255 * (0.5 + CONTRAST[:, None, None] * RNG.uniform(-0.5, 0.5, (40, 32, 32)))
IMAGES = NOISE.astype(np.uint8)
SMALL = {"like": "luminance_contrast", "size": 32}


def test_it_is_the_mean_and_deviation_of_the_image_and_of_its_cells():
    found, grey = striate.activations(SMALL, IMAGES), IMAGES / 255
    cells = grey.reshape(40, 8, 4, 8, 4)
    expected = {
        "luminance": grey.mean(axis=(1, 2))[:, None],
        "contrast": grey.std(axis=(1, 2))[:, None],
        "luminance_map": cells.mean(axis=(2, 4)).reshape(40, 64),
        "contrast_map": cells.std(axis=(2, 4)).reshape(40, 64),
    }
    expected["all"] = np.hstack([*expected.values()])
    for layer, values in expected.items():
        np.testing.assert_allclose(found[layer][:, : values.shape[1]], values, atol=1e-6)


def test_uniform_images_have_no_contrast_at_all():
    blanks = np.arange(0, 256, 15, dtype=np.uint8)[:, None, None].repeat(9, 1).repeat(9, 2)
    found = striate.activations("luminance_contrast", blanks)
    assert not np.any(found["contrast_map"]) and not np.any(found["contrast"][:, 0])


def test_the_rdm_of_one_number_is_how_far_apart_its_values_are():
    layer = np.asarray(striate.activations(SMALL, IMAGES)["contrast"])
    assert spearmanr(pdist(layer, "correlation"), pdist(layer[:, :1])).statistic > 0.99


def test_it_explains_cells_that_follow_contrast_and_every_layer_has_a_score():
    cells = CONTRAST[:, None] * RNG.uniform(1, 2, 10) + RNG.normal(0, 0.02, (40, 10)) + range(10)
    results = striate.compare({"it": SMALL}, {"a": cells}, IMAGES, reference=None)
    assert results.scores["score"].notna().all()
    summary = results.summary.set_index("metric")
    assert (summary.loc[["rsa", "match_units", "match_voxels", "ridge"], "score"] > 0.7).all()


@pytest.mark.parametrize(
    "keys", [{"args": {"cells": 1}}, {"args": {"cells": 2.5}}, {"args": {"cells": 33}}]
)
def test_cells_that_make_no_map_are_refused(keys):
    with pytest.raises(InputError, match="`cells`"):
        striate.activations(SMALL | keys, IMAGES)
