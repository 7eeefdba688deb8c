from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

from striate.datasets.kinds import Folder
from striate.datasets.stimuli import stimulus_images
from striate.errors import InputError
from striate.io.image_paths import image_files
from striate.io.images import image_ids, list_images, read_image
from striate.io.stimulus_ids import natural_rows, pair

RGB = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
GREY = RGB[..., 0]


def saved(image, path, **options):
    image.save(path, **options)
    return np.asarray(read_image(path))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
def test_colour_grey_palette_and_binary_images_become_rgb(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    np.testing.assert_array_equal(saved(Image.fromarray(RGB), path), RGB)
    np.testing.assert_array_equal(saved(Image.fromarray(GREY), path), np.dstack([GREY] * 3))
    palette = Image.frombytes("P", (6, 4), bytes(range(24)))
    palette.putpalette(RGB.tobytes())
    np.testing.assert_array_equal(saved(palette, path), RGB)
    binary = GREY > 127
    np.testing.assert_array_equal(saved(Image.fromarray(binary), path)[..., 1], 255 * binary)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "<u2"), ("a.tif", "<u2"), ("a.tif", ">u2")])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, name, dtype):
    deep = Image.fromarray((GREY.astype(int) * 257).astype(dtype))
    np.testing.assert_array_equal(saved(deep, tmp_path / name), np.dstack([GREY] * 3))


def test_transparent_parts_are_mid_grey(tmp_path):
    path, expected = tmp_path / "a.png", [[[128] * 3, [255] * 3]]
    for mode, pixels in ("RGBA", [9, 9, 9, 0, 255, 255, 255, 255]), ("LA", [9, 0, 255, 255]):
        assert saved(Image.frombytes(mode, (2, 1), bytes(pixels)), path).tolist() == expected
    grey = Image.frombytes("L", (2, 1), bytes([0, 255]))
    deep = Image.fromarray(np.array([[0, 65535]], dtype=np.uint16))
    for image in grey, grey.convert("P"), deep:
        assert saved(image, path, transparency=0).tolist() == expected


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_exif_rotation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    image = Image.fromarray(RGB)
    plain = saved(image, tmp_path / f"plain{suffix}")
    turned = saved(image, tmp_path / f"turned{suffix}", exif=exif)
    np.testing.assert_array_equal(turned, np.rot90(plain, -1))


def test_float_pixels_are_refused(tmp_path):
    with pytest.raises(InputError, match="32-bit"):
        saved(Image.fromarray(GREY / np.float32(255)), tmp_path / "a.tif")


def test_a_stack_of_images_is_not_taken_for_its_first(tmp_path):
    pages = [Image.fromarray(RGB), Image.fromarray(255 - RGB)]
    with pytest.raises(InputError, match="2 frames"):
        saved(pages[0], tmp_path / "a.tif", save_all=True, append_images=pages[1:])


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_broken_image_is_named(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype="u1")).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a{suffix} cannot be read"):
        read_image(path)


def test_images_are_listed_in_natural_order_without_other_files(tmp_path):
    names = ["im10.PNG", "im2.jpeg", "007.bmp", "v1.5.tif", "cafe\u0301.png"]
    for name in [*names, ".DS_Store", "._im2.jpeg", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).touch()
    (tmp_path / "old.png").mkdir()
    assert list(list_images(tmp_path)) == ["007", "café", "im2", "im10", "v1.5"]
    assert {path.name for path in image_files(tmp_path)} == set(names)


def test_a_missing_folder_an_empty_one_and_twins_are_refused(tmp_path):
    assert image_files(tmp_path / "none") == []
    with pytest.raises(InputError, match="not a folder"):
        list_images(tmp_path / "none")
    with pytest.raises(InputError, match="no images"):
        list_images(tmp_path)
    for name in "a.png", "a.jpg":
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"a\.jpg and .*a\.png have the same stimulus id"):
        list_images(tmp_path)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_subfolders_count_only_where_the_folder_holds_no_images(tmp_path):
    zebra, axe = touch(tmp_path, "animals/wild/zebra.png", "tools/axe.jpg")
    touch(tmp_path, "README.txt", ".thumbnails/axe.png", "__MACOSX/tools/._axe.jpg")
    (tmp_path / "tools/back").symlink_to(tmp_path)
    entry = Folder({"images": str(tmp_path)})
    assert list(list_images(tmp_path).items()) == [("axe", axe), ("zebra", zebra)]
    assert entry.image_files() == [zebra, axe]
    own = touch(tmp_path, "cat.png")
    assert list(list_images(tmp_path).values()) == entry.image_files() == own


def test_a_path_tells_equal_names_apart(tmp_path):
    ids = ["cat/2", "cat/10", "cat-big/2", "set2/1", "set10/1", "set10/only"]
    paths = touch(tmp_path, *(f"{each}.png" for each in ids))
    assert list(list_images(tmp_path).items()) == list(zip(ids, paths, strict=True))
    assert image_ids([*paths[::-1], paths[0]]) == [*ids[::-1], ids[0]]
    for texts in ids, [path.as_posix() for path in paths]:
        assert natural_rows(texts[::-1]) == [5, 4, 3, 2, 1, 0]
        assert pair(texts, ids, "t") == ids
    assert pair(["C:\\stim\\CAT\\2.PNG", "only", "10"], ids, "t") == [
        "cat/2",
        "set10/only",
        "cat/10",
    ]
    with pytest.raises(InputError, match=r"'2' \(cat-big/2 or cat/2\).*folder"):
        pair(["2"], ids, "t")
    with pytest.raises(InputError, match="without an image: 'dog/10'"):
        pair(["dog/10"], ids, "t")


def test_folders_do_not_change_the_order_of_names_that_differ():
    assert natural_rows(["animals/zebra.png", "tools/axe.png"]) == [1, 0]


def test_the_fullest_path_wins():
    known = ["cats/1", "test/cats/1", "train/cats/1"]
    assert pair(["stimuli/test/cats/1.png", "cats/1.png"], known, "t") == [known[1], known[0]]
    with pytest.raises(InputError, match="several images"):
        pair(["cats/1.png"], known[1:], "t")


STACK = np.random.default_rng(1).integers(256, size=(12, 8, 8), dtype=np.uint8)


def test_an_array_of_images_is_read_from_any_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", STACK / 255)
    np.savez("a.npz", stimuli=STACK, responses=np.zeros(3))
    matlab = np.moveaxis(STACK, 0, -1)
    colour = np.stack([matlab] * 3, axis=2)
    scipy.io.savemat("a.mat", {"first": STACK, "last": matlab, "set": {"rgb": colour}})
    with h5py.File("a.h5", "w") as file:
        file["set/images"] = STACK
    for images in "a.npy", "a.npz:stimuli", "a.mat:first", "a.mat:last", "a.mat:set.rgb", "a.h5":
        found = stimulus_images(images)
        assert list(found) == [f"{row:02}" for row in range(1, 13)]
        np.testing.assert_array_equal([read_image(x).convert("L") for x in found.values()], STACK)
        assert Folder({"images": images}).image_files() == [Path(images.partition(":")[0])]
    with pytest.raises(InputError, match=r"stimuli, responses.*`images: a\.npz:stimuli`"):
        stimulus_images("a.npz")
    with pytest.raises(InputError, match=r"`images: a\.npz:responses`.*shape \(3,\)"):
        stimulus_images("a.npz:responses")


def test_an_array_is_unpacked_once_and_anew_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", STACK)
    first = stimulus_images("a.npy")["01"]
    written = first.stat().st_ino
    assert stimulus_images("a.npy")["01"].stat().st_ino == written
    first.unlink()
    assert stimulus_images("a.npy")["01"].is_file()
    np.save("a.npy", STACK[::-1])
    np.testing.assert_array_equal(Image.open(stimulus_images("a.npy")["01"]), STACK[-1])
    assert len(list(Path("resources/images").iterdir())) == 2


def test_pixel_range_says_what_black_and_white_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", STACK / 127.5 - 1)
    for pixel_range in [-1, 1], "extremes":
        found = stimulus_images("a.npy", pixel_range).values()
        np.testing.assert_array_equal([Image.open(path) for path in found], STACK)
    for pixel_range in None, [0, 1], [1, -1]:
        with pytest.raises(InputError, match=r"runs from -1 to 1.*`pixel_range"):
            stimulus_images("a.npy", pixel_range)
