"""The one image loader. Pixels come out upright, 8-bit, as H x W grey or H x W x 3 RGB."""

import hashlib
import itertools
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import (
    ExifTags,
    Image,
    ImageFile,
    PngImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
)

from eyeline.core.errors import ImageError
from eyeline.core.geometry.pixels import MAX_PIXELS, Pixels, shrink, to_grey
from eyeline.core.pictures.heif import Heif
from eyeline.core.pictures.orientation import as_shown, as_stored, has_exif_orientation, orientation_of
from eyeline.core.pictures.picture_id import PictureId

MostShrink = Callable[[int, int], float]
"""From a picture's upright width and height to how many times smaller it may be decoded."""

OUT_OF_MEMORY = "there is not enough memory to read it"
_PIXELS_PER_STRIP = 200_000
_BYTES_TO_DECODE_A_PIXEL = 12
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF")
_TURNED_BY_THE_DECODER = ("TIFF", "HEIF")
_JPEG_SHRINKS, _FEWEST_REDUCED = (8, 4, 2), 64
_COUNTED_FROM_THE_END = {2: [0], 3: [0, 1], 4: [1], 6: [1], 7: [0, 1], 8: [0]}  # stored sides, by orientation
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_FRAME_HEADERS, _END_OF_IMAGE, _FIRST_METADATA, _EXIF_OR_XMP = (0xC0, 0xC1, 0xC2), 0xD9, 0xE0, 0xE1

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS applies, with a message of our own
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = 256 << 20  # editors keep their history there
# Lets Pillow read the header of a colour TIFF with packed or floating-point samples, which OpenCV decodes.
for _order, _kind, _bits in itertools.product((b"II", b"MM"), ((1,), (3,), (3, 3, 3)), (10, 12, 14, 32)):
    TiffImagePlugin.OPEN_INFO.setdefault((_order, 2, cast(Any, _kind), 1, (_bits,) * 3, ()), ("RGB", "RGB"))


class _Still(NamedTuple):
    """An open file whose pixels are not decoded yet."""

    image: Image.Image
    stream: IO[bytes]
    orientation: int


def load_image(path: Path | str, longest_side: int | None = None) -> Pixels:
    """Decode a still image, or raise ImageError. `longest_side` asks for a quick, reduced copy."""
    with _opened(path) as still:
        if longest_side:
            still.image.draft(None, (longest_side, longest_side))
        pixels, is_turned = _decoded(still)
        pixels = shrink(pixels, longest_side) if longest_side else pixels
        return pixels if is_turned else as_shown(pixels, still.orientation)


def load_grey(path: Path | str, most_shrink: MostShrink = lambda width, height: 1) -> tuple[Pixels, int]:
    """The still in grey, and how many times smaller it is. Each pixel stands for a whole square of them.

    A JPEG gives its own brightness, which is quick, and can differ slightly from that of its colours.
    """
    with _opened(path) as still:
        image, reduction = still.image, 1
        stored = width, height = image.size
        if image.format in ("JPEG", "MPO"):
            most = min(most_shrink(*_upright_size(still)), min(stored) / _FEWEST_REDUCED)
            # The squares start at the first stored pixel, and must also start at the first that is shown.
            flipped = [stored[side] for side in _COUNTED_FROM_THE_END.get(still.orientation, ())]
            reduction = next((n for n in _JPEG_SHRINKS if n <= most and not any(s % n for s in flipped)), 1)
            image.draft("L", (width // reduction, height // reduction))
        pixels, is_turned = _decoded(still)
        if reduction > 1:
            pixels = pixels[: height // reduction, : width // reduction]
        return to_grey(pixels) if is_turned else as_shown(to_grey(pixels), still.orientation), reduction


def image_size(path: Path | str) -> tuple[int, int]:
    """The upright width and height, without decoding."""
    with _opened(path) as still:
        return _upright_size(still)


def exif_orientation(path: Path | str) -> int:
    """The orientation, 1 to 8, that `load_image` undoes and a program that ignores metadata does not."""
    with _opened(path) as still:
        return 1 if still.image.format == "HEIF" else still.orientation


def identify_still(path: Path | str, decode: bool = True) -> PictureId | None:
    """No metadata counts towards the digest. Without `decode`, all but JPEG and HEIC files give None."""
    if jpeg := _identify_jpeg(path):
        return jpeg
    with _opened(path) as still:
        size = _upright_size(still)
        if still.image.format == "HEIF":  # its decoded colours vary a little with the orientation
            digest = hashlib.sha256(b"".join(Heif(still.stream).coded_pixels())).hexdigest()
        elif decode:
            pixels, is_turned = _decoded(still)
            digest = _pixel_digest(as_stored(pixels, still.orientation) if is_turned else pixels)
        else:
            return None
        return PictureId(digest[:32], *size, still.orientation)


def changes_since_version_1(path: Path | str) -> tuple[bool, bool]:
    """Whether release 0.1.0 may have put the pixels elsewhere, and whether it gave them other values."""
    with _opened(path) as (image, _, orientation):
        is_deep, is_tiff = _is_deep_colour(image), image.format == "TIFF"
        if orientation == 1 or image.format in ("HEIF", "AVIF"):
            return False, is_deep
        was_scrambled = (
            is_tiff and orientation > 4 and image.info["compression"] == "raw" and image.mode != "RGB"
        )
        # An orientation in XMP alone counted or not, depending on the version of Pillow.
        return was_scrambled or not has_exif_orientation(image), is_deep


def check_regular(path: Path | str) -> None:
    """Reading a pipe or a device could wait for ever."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116 - a Path costs a fifth of reading a header
        raise ImageError(f"{Path(path).name}: not a regular file")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, cv2.error):
        return error.code == cv2.Error.StsNoMem or "bad_alloc" in str(error)
    return isinstance(error, MemoryError)


def has_memory_for(area: int) -> bool:
    """Whether a picture of that many pixels could be decoded now. Decoders often report a lack as damage."""
    try:
        np.empty((area, _BYTES_TO_DECODE_A_PIXEL), np.uint8)
    except MemoryError:
        return False
    return True


def check_size(path: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{Path(path).name}: {width} × {height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


@contextmanager
def _opened(path: Path | str) -> Iterator[_Still]:
    area = 0
    try:
        check_regular(path)
        # Given a path, Pillow maps an uncompressed TIFF into memory at its turned size, which scrambles it.
        with open(path, "rb") as stream, Image.open(stream, formats=_FORMATS) as image:  # noqa: PTH123
            check_size(path, image.width, image.height)
            area = image.width * image.height
            yield _Still(image, stream, orientation_of(image, stream))
    except ImageError:
        raise
    except Exception as error:  # decoders raise many types for a damaged file
        raise ImageError(f"{Path(path).name}: {_cause(error, Path(path), area)}") from error


def _cause(error: Exception, path: Path, area: int) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "not an image that Eyeline can read" if path.stat().st_size else "the file is empty"
    if cause := getattr(error, "strerror", None):
        return str(cause)
    if is_out_of_memory(error) or not has_memory_for(area):
        return OUT_OF_MEMORY
    if "decoder object" in str(error) and not has_memory_for(MAX_PIXELS):  # WebP, before it gives its size
        return f"damaged, or {OUT_OF_MEMORY}"
    return f"damaged or cut off ({str(error).strip()})"


def _upright_size(still: _Still) -> tuple[int, int]:
    width, height = still.image.size
    if still.image.format == "HEIF":
        return width, height
    if isinstance(still.image, TiffImagePlugin.TiffImageFile):  # Pillow's size ignores an orientation in XMP
        width, height = (still.image.tag_v2[ExifTags.Base[name]] for name in ("ImageWidth", "ImageLength"))
    return (height, width) if still.orientation > 4 else (width, height)


def _identify_jpeg(path: Path | str) -> PictureId | None:
    """By each segment of its first picture but the metadata. None for other files, and one with no end."""
    try:
        check_regular(path)
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123 - a Path costs as much as the rest
            coded = memoryview(stream.readall() if stream.read(2) == b"\xff\xd8" else b"")
    except OSError:
        return None
    digest, start, size, may_be_turned = hashlib.sha256(), 0, None, False
    while marker := _JPEG_MARKER.search(coded, start):
        digest.update(coded[start : marker.start()])
        kind, body = marker[0][1], marker.end() + 2
        if kind == _END_OF_IMAGE and size and not may_be_turned and size[0] * size[1] <= MAX_PIXELS:
            return PictureId(digest.hexdigest()[:32], *size)
        if kind == _END_OF_IMAGE:
            with _opened(path) as still:
                return PictureId(digest.hexdigest()[:32], *_upright_size(still), still.orientation)
        start = marker.end() + int.from_bytes(coded[marker.end() : body])
        if kind < _FIRST_METADATA:
            digest.update(coded[marker.start() : start])
        if kind in _FRAME_HEADERS:
            size = int.from_bytes(coded[body + 3 : body + 5]), int.from_bytes(coded[body + 1 : body + 3])
        may_be_turned |= kind == _EXIF_OR_XMP
    return None


def _pixel_digest(pixels: Pixels) -> str:
    """Grey is the same picture in one channel or in three."""
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., n]) for n in (1, 2)):
        pixels = pixels[..., 0]
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def _decoded(still: _Still) -> tuple[Pixels, bool]:
    """The pixels, and whether the decoder has turned them upright."""
    if _is_deep_colour(still.image):
        return _deep_colour(still), False
    if still.image.format in ("JPEG", "MPO") and still.image.mode == "RGB":
        return _colour_jpeg(still.image), False
    still.image.load()
    return _eight_bit(still.image), still.image.format in _TURNED_BY_THE_DECODER


def _colour_jpeg(image: Image.Image) -> Pixels:
    """Pillow decodes to four bytes a pixel. In our array they are packed in place, with no second copy."""
    width, height = image.size
    pixels = np.empty((height, width, 4), np.uint8)
    image.im = Image.frombuffer("RGBX", image.size, pixels, "raw", "RGBX", 0, 1).im
    image.load()
    image.close()  # it must let go of the array before that shrinks
    rows = max(1, _PIXELS_PER_STRIP // width)
    for top in range(0, height, rows):
        strip = cv2.cvtColor(pixels[top : top + rows], cv2.COLOR_RGBA2RGB).ravel()
        pixels.ravel()[3 * width * top :][: strip.size] = strip
    pixels.resize((height, width, 3), refcheck=False)
    return pixels


def _is_deep_colour(image: Image.Image) -> bool:
    if not isinstance(image, ImageFile.ImageFile) or image.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return bool(image.tag_v2[ExifTags.Base.BitsPerSample][0] > 8)
    return image.format in ("PNG", "PPM") and image.tile[0].args in (
        "RGB;16B",
        "RGBA;16B",
        "LA;16B",
        ("RGB", 65535),
    )


def _deep_colour(still: _Still) -> Pixels:
    """Pillow would keep only the high byte of each colour."""
    still.stream.seek(0)
    content, tags = still.stream.read(), getattr(still.image, "tag_v2", {})
    samples: NDArray[Any]
    if tags.get(ExifTags.Base.PlanarConfiguration) == 2:  # a plane for each colour, which OpenCV scrambles
        import av

        [frame] = av.CodecContext.create("tiff", "r").decode(av.Packet(content))
        samples, turned = frame.to_ndarray(), 1
    elif (bgr := cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)) is not None:
        samples, turned = bgr[..., [2, 1, 0, 3][: bgr.shape[2]]], tags.get(ExifTags.Base.Orientation, 1)
    else:
        raise ValueError("its pixels cannot be decoded")
    pixels = _scaled(samples[..., :3])
    if still.image.mode == "RGBA":
        pixels = _eight_bit(Image.fromarray(np.dstack([pixels, _scaled(samples[..., 3])])))
    return as_stored(pixels, turned if turned in range(1, 9) else 1)


def _eight_bit(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        return _scaled(np.asarray(image))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    if image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    return _copied(image)


def _scaled(samples: NDArray[Any]) -> Pixels:
    """Sensors store 10 to 14 bits in a 16-bit file, which would otherwise look black."""
    deep = np.nan_to_num(samples.astype(np.float32, "C"), copy=False)
    peak = float(deep.max())
    white = next((top for top in (1, 255, 1023, 4095, 16383, 65535) if peak <= top), peak)
    return cast(Pixels, cv2.convertScaleAbs(np.maximum(deep, 0, out=deep), alpha=255 / white))


def _copied(image: Image.Image) -> Pixels:
    """In strips that stay in the processor's cache: four times as fast as `np.asarray` on a large photo."""
    width, height = image.size
    pixels = np.empty((height, width) if image.mode == "L" else (height, width, 3), np.uint8)
    rows = max(1, _PIXELS_PER_STRIP // width)
    for top in range(0, height, rows):
        pixels[top : top + rows] = np.asarray(image.crop((0, top, width, min(top + rows, height))))
    return pixels
