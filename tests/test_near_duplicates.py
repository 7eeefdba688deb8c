"""Images that are the same or nearly so share a fold, and others do not."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance
from scipy.sparse.csgraph import connected_components

import striate
from striate.datasets import near_duplicates
from striate.datasets.near_duplicates import signatures
from striate.errors import InputError
from striate.io.images import list_images
from striate.io.photographs import FOR_LEARNING, FOR_THE_DEMO, crops
from striate.metrics.folds import split
from striate.metrics.groups import group_images

Y, X = np.mgrid[:64, :64] / 64 - 0.5


@pytest.fixture(scope="module")
def photographs():
    return crops(FOR_THE_DEMO + FOR_LEARNING, 13, 128)


def groups_in(folder, named=None, mode="group", folds=5, needs_folds=True):
    images = list_images(folder)
    settings = {"near_duplicates": mode, "folds": folds, "seed": 42, "needs_folds": needs_folds}
    return group_images(list(images), signatures(list(images.values())), named, **settings)


def save(folder, images):
    for number, image in enumerate(images):
        Image.fromarray(np.asarray(image).round().astype(np.uint8)).save(folder / f"{number}.png")
    return folder


def gratings(orientations, frequencies, phases):
    return [
        128 + 100 * np.exp(-12 * (X**2 + Y**2)) * np.cos(2 * np.pi * (cycles * along + phase))
        for angle in np.arange(orientations) * np.pi / orientations
        for along in [X * np.cos(angle) + Y * np.sin(angle)]
        for cycles in frequencies
        for phase in np.arange(phases) / phases
    ]


COPIES = {
    "same.png": lambda image: image,
    "compressed.jpg": lambda image: image,
    "resized.png": lambda image: image.resize((75, 75)),
    "faint.png": lambda image: ImageEnhance.Contrast(image).enhance(0.1),
    "grey.png": lambda image: image.convert("L"),
    "recoloured.png": lambda image: Image.merge("RGB", image.split()[::-1]),
    "zoomed.png": lambda image: image.crop((20, 20, 108, 108)),
    "shifted.png": lambda image: image.crop((1, 1, 128, 128)),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_picture_under_two_ids_is_one_group(tmp_path, photographs, name, caplog):
    save(tmp_path, photographs)
    for number, image in enumerate(photographs):
        COPIES[name](image).save(tmp_path / f"{number}_{name}", quality=40)
    assert groups_in(tmp_path) == ([str(row // 2) for row in range(26)], "near duplicates")
    assert "26 of the 26 images" in caplog.text
    assert "13 groups of up to 2" in caplog.text
    assert groups_in(tmp_path, mode="ignore") == (None, "")


@pytest.mark.parametrize("seen", [X < 1, np.hypot(X, Y) < 0.4, abs(Y) < 0.3])
def test_photographs_stay_apart_even_behind_one_aperture(tmp_path, photographs, seen, caplog):
    images = [np.where(seen[..., None], image.resize((64, 64)), 255) for image in photographs]
    assert groups_in(save(tmp_path, images)) == (None, "")
    assert not caplog.text


def test_blanks_are_grouped_only_with_blanks_of_their_colour(tmp_path, photographs):
    checks = 128 + 100 * (-1) ** np.indices((256, 256)).sum(axis=0)  # too fine for a thumbnail
    blanks = [np.full((8, 8), 128), np.full((9, 20), 128), np.zeros((8, 8)), checks]
    groups, _ = groups_in(save(tmp_path, [*blanks, *photographs]))
    assert groups == ["0", "0", *map(str, range(2, 17))]


@pytest.mark.parametrize("folds", [5, 10])
@pytest.mark.parametrize(
    "images",
    [
        gratings(12, (2, 3, 4), 8),
        gratings(120, (3,), 1),
        [
            128 + 80 * (X < 0)[..., None] * np.cos(hue + np.arange(3) * 2)
            for hue in np.arange(40) / 7
        ],
    ],
    ids=["gratings", "orientations", "hues"],
)
def test_images_that_all_resemble_their_neighbours_fill_the_folds(tmp_path, images, folds, caplog):
    groups, _ = groups_in(save(tmp_path, images), folds=folds)
    sizes = [len(fold) for fold in split(len(images), folds, 42, groups)]
    assert len(images) / folds / 4 <= min(sizes) <= max(sizes) <= 2.5 * len(images) / folds
    assert "not all of them can stay in one fold" in caplog.text


def test_copies_stay_together_where_neighbours_are_parted(tmp_path):
    save(tmp_path, gratings(60, (3,), 1))
    for number in range(60):
        Image.open(tmp_path / f"{number}.png").save(tmp_path / f"{number}_copy.jpg", quality=90)
    groups, _ = groups_in(tmp_path)
    assert groups[::2] == groups[1::2]


def test_copies_of_too_few_pictures_are_refused_with_the_mends(tmp_path, photographs):
    steps = [ImageEnhance.Contrast(x).enhance(c) for x in photographs[:4] for c in (0.3, 0.6, 1)]
    with pytest.raises(InputError, match=r"only 4 different.*fewer folds.*near_duplicates: ignore"):
        groups_in(save(tmp_path, steps))
    for settings in {"folds": 4}, {"needs_folds": False}:
        assert groups_in(tmp_path, **settings)[0] == [str(row // 3 * 3) for row in range(12)]


def test_named_groups_are_used_as_given_unless_they_part_identical_images(tmp_path, photographs):
    save(tmp_path, photographs)
    named = [f"g{row // 2}" for row in range(14)]
    photographs[0].save(tmp_path / "twin.jpg")
    assert groups_in(tmp_path, named) == (named, "named")
    with pytest.raises(InputError, match="7 groups of stimuli cannot fill 10 folds"):
        groups_in(tmp_path, named, folds=10)
    (tmp_path / "twin.jpg").unlink()
    photographs[0].save(tmp_path / "twin.bmp")
    with pytest.raises(InputError, match="'0' and 'twin' are the same image"):
        groups_in(tmp_path, named)


def test_the_forest_joins_what_all_correlations_would(monkeypatch):
    monkeypatch.setattr(near_duplicates, "BLOCK", 7)
    whole, *zoomed = views = np.random.default_rng(0).normal(size=(4, 60, 6))
    for vectors in views:
        near_duplicates.normalise(vectors)
    forest = near_duplicates.strongest_links(whole, views[1:], 0.4).toarray()
    middles = [each @ zoomed[0].T - near_duplicates.ZOOM_HANDICAP for each in zoomed[1:]]
    literal = np.max([whole @ whole.T, *middles], axis=0)
    for bound in 0.4, 0.7, 0.73, 0.8, 0.9:
        found, expected = (
            connected_components(links > bound, directed=False)[1] for links in (forest, literal)
        )
        np.testing.assert_array_equal(found, expected)


def test_the_92_objects_stay_apart(real_data):
    assert groups_in(real_data / "algonauts92/images") == (None, "")


def test_pixels_cannot_interpolate_between_the_frames_of_the_macaque_clips(real_data):
    root = real_data / "henaff2021"
    ids = pd.read_csv(root / "stimuli.tsv", sep="\t")["stimulus"]
    means = {}
    for path in sorted(root.glob("counts/*.npz")):
        counts = np.ma.masked_less(np.load(path)["counts"], 0)
        means.setdefault(path.name[:3], []).append(counts.mean(axis=0).data)
    responses = {name: pd.DataFrame(np.hstack(parts), ids) for name, parts in means.items()}
    pixels = striate.activations("pixels", root / "images")
    with pytest.warns(UserWarning, match="of the 440 images are the same as another"):
        assert striate.score(pixels, responses, "ridge").score.mean() < 0.15
