import io
import itertools
import os
import struct
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFile, PngImagePlugin, TiffImagePlugin

from eyeline.core.demo import portrait
from eyeline.core.errors import ImageError
from eyeline.core.geometry.pixels import to_grey
from eyeline.core.images import identify_still, image_size, load_image

PLAIN = np.ascontiguousarray(portrait()[0][40:200, 130:330])
UNDO_ORIENTATION = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # to Pillow's transpose numbers


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a.{suffix}", "RGB") for suffix in ("jpg", "png", "ppm", "bmp", "tif", "webp", "avif", "mpo")),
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


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize("plain", [PLAIN, to_grey(PLAIN)], ids=["colour", "grey"])
def test_fewer_bits_in_a_sixteen_bit_file_are_not_black(tmp_path, suffix, bits, plain):
    deep = (plain[..., ::-1] if plain.ndim == 3 else plain).astype(np.uint16) << bits - 8
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), deep)
    assert difference(load_image(tmp_path / f"a.{suffix}"), plain) < 1


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_colour_is_scaled_apart_from_its_transparency(tmp_path, suffix):
    deep = np.dstack([PLAIN[..., ::-1].astype(np.uint16) << 4, np.full(PLAIN.shape[:2], 65535, np.uint16)])
    deep[:9, :, 3] = 0
    cv2.imwrite(str(file := tmp_path / f"a.{suffix}"), deep)
    assert difference(load_image(file)[9:], PLAIN[9:]) < 1
    assert load_image(file)[:9].min() == 255


def save_deep_tiff(file, orientation=1, bits=16, pixels=PLAIN[:48, :62], planar=False):
    """Pillow writes no colour of more than 8 bits. 32 bits are floating-point."""
    height, width = pixels.shape[:2]
    samples = pixels.transpose(2, 0, 1) if planar else pixels
    if bits == 32:
        content = (samples / 255).astype(">f4").tobytes()
    else:
        wide = (samples.astype(np.uint16) << min(bits, 12) - 8).astype(">u2").reshape(-1, 1)
        content = np.packbits(np.unpackbits(wide.view(np.uint8), axis=1)[:, -bits:]).tobytes()
    strips = 3 if planar else 1
    length = len(content) // strips
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"MM")
    tags.update({256: width, 257: height, 258: (bits,) * 3, 259: 1, 262: 2, 274: orientation, 277: 3})
    tags.update({273: tuple(range(0, len(content), length)), 278: height, 279: (length,) * strips})
    tags.update({284: 2 if planar else 1, 339: (3 if bits == 32 else 1,) * 3})
    file.write_bytes(b"MM\0*\0\0\0\x08" + tags.tobytes(8) + content)


@pytest.mark.parametrize("bits", [10, 12, 14, 16, 32])
def test_packed_and_floating_point_colour_tiffs_open(tmp_path, bits):
    save_deep_tiff(tmp_path / "a.tif", bits=bits, pixels=PLAIN)
    assert difference(load_image(tmp_path / "a.tif"), PLAIN) < 1


def test_a_deep_tiff_with_a_plane_for_each_colour_opens(tmp_path):
    save_deep_tiff(tmp_path / "a.tif", pixels=PLAIN, planar=True)
    assert difference(load_image(tmp_path / "a.tif"), PLAIN) < 1


def test_a_heic_photo_comes_out_upright():
    # PLAIN, stored on its side with the orientation that a phone would write.
    file = Path(__file__).parent / "data" / "sideways.heic"
    assert difference(load_image(file), PLAIN) < 5
    assert image_size(file) == (200, 160)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", UNDO_ORIENTATION)
def test_every_exif_orientation_comes_out_upright(tmp_path, suffix, orientation):
    exif, file = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(PLAIN).transpose(Image.Transpose(UNDO_ORIENTATION[orientation])).save(file, exif=exif)
    assert difference(load_image(file), PLAIN) < 5
    assert image_size(file) == (200, 160)
    assert load_image(file, longest_side=50).shape == (40, 50, 3)


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (1001, 613)])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_colour_jpeg_has_exactly_the_pixels_that_pillow_gives(tmp_path, size, progressive):
    noise = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    Image.fromarray(noise).save(file := tmp_path / "a.jpg", progressive=progressive)
    with Image.open(file) as image:
        assert np.array_equal(load_image(file), np.asarray(image))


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


def xmp_with(orientation):
    return f'<x:xmpmeta><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'.encode()


def exif_with(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def save_with_tag(file, orientation, mode="RGB", **options):
    Image.fromarray(PLAIN[:47, :61]).convert(mode).save(file, exif=exif_with(orientation), **options)


def save_with_xmp(file, orientation):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", (xmp := xmp_with(orientation)).decode())
    Image.fromarray(PLAIN[:47, :61]).save(file, xmp=xmp, pnginfo=text, tiffinfo={700: xmp})


def save_with_late_tag(file, orientation):
    Image.fromarray(PLAIN[:47, :61]).save(file)
    content, chunk = file.read_bytes(), b"eXIf" + exif_with(orientation).tobytes()[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    file.write_bytes(content[:-12] + chunk + content[-12:])


def save_heic(file, orientation):
    """The file has an `irot` and then an `imir` property. Made an `irot` of 0, the second does nothing."""
    content = bytearray((Path(__file__).parent / "data" / "mirrored.heic").read_bytes())
    quarters = {1: 0, 2: 0, 3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}[orientation]
    turn, mirror = content.index(b"irot"), content.index(b"imir")
    content[turn + 4], content[mirror + 4] = quarters, 1
    if orientation in (1, 3, 6, 8):
        content[mirror : mirror + 5] = b"irot\0"
    file.write_bytes(content)


ORIENTED = {
    **{f"a.{suffix}": save_with_tag for suffix in ("jpg", "png", "tif", "webp", "avif")},
    **{f"xmp.{suffix}": save_with_xmp for suffix in ("jpg", "png", "tif", "webp")},
    "grey.tif": lambda file, orientation: save_with_tag(file, orientation, "L"),
    "alpha.tif": lambda file, orientation: save_with_tag(file, orientation, "RGBA"),
    "packed.tif": lambda file, orientation: save_with_tag(file, orientation, compression="tiff_lzw"),
    "two.mpo": lambda file, orientation: save_with_tag(
        file, orientation, save_all=True, append_images=[Image.new("RGB", (9, 9), orientation)]
    ),
    "deep.tif": save_deep_tiff,
    "planes.tif": lambda file, orientation: save_deep_tiff(file, orientation, planar=True),
    "late.png": save_with_late_tag,
    "a.heic": save_heic,
}


@pytest.mark.parametrize("name", ORIENTED)
def test_a_new_orientation_keeps_the_digest_and_takes_points_to_the_same_pixels(tmp_path, name):
    views = []
    for orientation in range(1, 9):
        ORIENTED[name](file := tmp_path / name, orientation)
        picture, pixels = identify_still(file), load_image(file)
        assert picture.orientation == orientation
        assert (picture.width, picture.height) == image_size(file) == pixels.shape[1::-1]
        views.append((picture, pixels))
    for (one, shown), (other, other_shown) in itertools.product(views, views):
        assert one.digest == other.digest
        y, x = np.indices(shown.shape[:2]).reshape(2, -1)
        to_x, to_y = np.rint(one.transform_to(other) @ [x, y, np.ones_like(x)]).astype(int)
        assert difference(shown[y, x], other_shown[to_y, to_x]) <= (2 if name == "a.heic" else 0)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_is_identified_without_its_metadata_and_without_decoding(tmp_path, monkeypatch, progressive):
    def saved(pixels=PLAIN, **options):
        Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG", progressive=progressive, **options)
        return content.getvalue()

    def identified(content):
        (tmp_path / "a.jpg").write_bytes(content)
        return identify_still(tmp_path / "a.jpg", decode=False)

    plain, spotted = saved(), PLAIN.copy()
    spotted[-4:, -4:] = 0
    same = [
        saved(comment=b"\xff\xd9 words", xmp=xmp_with(1), icc_profile=b"x" * 99, dpi=(9, 9)),
        saved(exif=exif_with(1).tobytes() + saved(PLAIN[::8, ::8])),
        plain + b"a motion photo's clip \xff\xd9",
        plain[:-2] + b"\xff\xfe\0\4hi" + plain[-2:],
    ]
    others = [saved(spotted), saved(quality=74)]
    assert identified(plain[:2000]) is None
    with pytest.raises(ImageError, match="cut off"):
        identify_still(tmp_path / "a.jpg")
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    assert {identified(content) for content in same} == {identified(plain)}
    assert len({identified(content).digest for content in (plain, *others)}) == 3


@pytest.mark.parametrize("plain", [PLAIN, to_grey(PLAIN)], ids=["colour", "grey"])
def test_the_same_pixels_have_one_digest_in_every_lossless_type(tmp_path, plain):
    names = ["a.png", "a.bmp", "a.tif", "a.webp", "a.pnm"]
    for name in names:
        Image.fromarray(plain).save(tmp_path / name, lossless=True)
        assert identify_still(tmp_path / name, decode=False) is None
    Image.fromarray(plain).convert("RGBA").save(tmp_path / "b.png", compress_level=0, dpi=(9, 9))
    assert len({identify_still(tmp_path / name) for name in (*names, "b.png")}) == 1
    spotted = plain.copy()
    spotted.flat[-1] ^= 1
    Image.fromarray(spotted).save(tmp_path / "b.png")
    assert identify_still(tmp_path / "b.png").digest != identify_still(tmp_path / "a.png").digest


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_an_oddly_typed_tag_does_not_stop_a_photo_from_turning(tmp_path, suffix):
    tags = [(0x0112, 3, 1, b"\0\6\0\0"), (0x011A, 2, 3, b"72\0\0")]  # a resolution as text
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\2" + b"".join(struct.pack(">HHI4s", *tag) for tag in tags) + bytes(4)
    Image.fromarray(np.rot90(PLAIN)).save(file := tmp_path / f"a.{suffix}", exif=exif)
    assert difference(load_image(file), PLAIN) < 5


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_exif_that_is_not_exif_turns_nothing(tmp_path, suffix):
    Image.fromarray(PLAIN).save(file := tmp_path / f"a.{suffix}", exif=b"Exif\0\0words and more words")
    assert difference(load_image(file), PLAIN) < 5


def test_exif_wins_over_xmp(tmp_path):
    Image.fromarray(PLAIN).save(tmp_path / "a.jpg", exif=exif_with(1), xmp=xmp_with(6))
    assert image_size(tmp_path / "a.jpg") == (200, 160)


def test_a_png_with_much_metadata_opens_and_is_measured_without_decoding(tmp_path, monkeypatch):
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "x" * 2_000_000, zip=True)
    Image.fromarray(PLAIN).save(tmp_path / "a.png", pnginfo=text, icc_profile=bytes(2_000_000))
    assert np.array_equal(load_image(tmp_path / "a.png"), PLAIN)
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    assert image_size(tmp_path / "a.png") == (200, 160)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("read", [load_image, image_size, identify_still])
def test_a_pipe_is_refused_without_waiting(tmp_path, read):
    os.mkfifo(tmp_path / "f.jpg")
    with pytest.raises(ImageError, match="not a regular file"):
        read(tmp_path / "f.jpg")


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: bytearray(1 << 60),
        lambda: np.empty(1 << 60, "u1"),
        lambda: cv2.repeat(PLAIN, 1 << 22, 1 << 21),
    ],
    ids=["Python", "NumPy", "OpenCV"],
)
def test_too_little_memory_is_named_as_the_cause(tmp_path, monkeypatch, allocate):
    Image.fromarray(PLAIN).save(tmp_path / "a.png")
    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", lambda image: allocate())
    with pytest.raises(ImageError, match=r"^a\.png: there is not enough memory"):
        load_image(tmp_path / "a.png")


UNDER_A_MEMORY_LIMIT = """
import resource, sys
from eyeline.core.images import ImageError, load_image
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 45_000_000,) * 2)
for name in sys.argv[1:]:
    try:
        load_image(name)
    except ImageError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits memory as Linux does")
def test_a_decoder_that_runs_out_of_memory_does_not_blame_the_file(tmp_path, python):
    names = ["a.jpg", "a.tif", "a.webp"]
    for name in names:
        options = {"progressive": True, "compression": "packbits", "strip_size": 10**9, "method": 0}
        Image.new("RGB", (3000, 3000)).save(tmp_path / name, **options)
    lines = python("-c", UNDER_A_MEMORY_LIMIT, *names).stdout.splitlines()
    assert ["not enough memory" in line for line in lines] == [True] * 3
