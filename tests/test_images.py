import numpy as np
import pytest
from PIL import Image

from striate.errors import InputError
from striate.io.image_paths import image_files
from striate.io.images import list_images, read_image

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
