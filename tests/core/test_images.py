import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from eyeline.core.demo import portrait
from eyeline.core.errors import ImageError
from eyeline.core.images import image_size, load_image, to_grey

PLAIN = np.ascontiguousarray(portrait()[0][40:200, 130:330])
UNDO_ORIENTATION = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # to Pillow's transpose numbers


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a.{suffix}", "RGB") for suffix in ("jpg", "png", "ppm", "bmp", "tif", "webp")),
        *[("a.pgm", "L"), ("a.gif", "P"), ("palette.png", "P"), ("cmyk.jpg", "CMYK"), ("cmyk.tif", "CMYK")],
        *[("alpha.png", "RGBA"), ("alpha.tif", "RGBA"), ("grey alpha.png", "LA"), ("照片 é.JPG", "RGB")],
    ],
)
def test_every_kind_of_file_gives_the_plain_picture(tmp_path, name, mode):
    Image.fromarray(PLAIN).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert difference(to_grey(load_image(tmp_path / name)), to_grey(PLAIN)) < 4


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("plain", [PLAIN, to_grey(PLAIN)], ids=["colour", "grey"])
def test_sixteen_bits_give_the_plain_picture(tmp_path, suffix, plain):
    deep = (plain[..., ::-1] if plain.ndim == 3 else plain).astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), deep)
    assert difference(load_image(tmp_path / f"a.{suffix}"), plain) < 0.1


def test_twelve_bits_in_a_sixteen_bit_file_are_not_black(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), to_grey(PLAIN).astype(np.uint16) * 16)
    assert difference(load_image(tmp_path / "a.png"), to_grey(PLAIN)) < 1


def test_a_heic_photo_comes_out_upright():
    # PLAIN, stored on its side with the orientation that a phone would write.
    file = Path(__file__).parent / "data" / "sideways.heic"
    assert difference(load_image(file), PLAIN) < 5
    assert image_size(file) == (200, 160)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", UNDO_ORIENTATION)
def test_every_exif_orientation_comes_out_upright(tmp_path, suffix, orientation):
    exif, file = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(PLAIN).transpose(Image.Transpose(UNDO_ORIENTATION[orientation])).save(file, exif=exif)
    assert difference(load_image(file), PLAIN) < 5
    assert image_size(file) == (200, 160)
    assert load_image(file, longest_side=50).shape == (40, 50, 3)


def test_transparent_parts_are_white(tmp_path):
    Image.new("RGBA", (2, 2), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert load_image(tmp_path / "a.png").min() == 255


def test_a_bad_file_is_named_with_its_cause(tmp_path):
    Image.fromarray(PLAIN).save(tmp_path / "whole.jpg")
    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 0, 0, 0, 0)
    vast = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    cases = {
        "empty": b"",
        "not an image": b"words",
        "cut off": (tmp_path / "whole.jpg").read_bytes()[:2000],
        "over the limit": vast,
    }
    for cause, content in cases.items():
        (tmp_path / "bad.jpg").write_bytes(content)
        with pytest.raises(ImageError, match=f"^bad.jpg: .*{cause}"):
            load_image(tmp_path / "bad.jpg")
