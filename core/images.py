"""The one image loader. Pixels come out upright, 8-bit, as H x W grey or H x W x 3 RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from eyeline.core.errors import ImageError
from eyeline.core.headers import quick_header

Pixels = NDArray[np.uint8]

MAX_PIXELS = 250_000_000
_PIXELS_PER_STRIP = 200_000
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "HEIF")

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS applies, with a message of our own


def load_image(path: Path | str, longest_side: int | None = None) -> Pixels:
    """Decode a still image, or raise ImageError. `longest_side` asks for a quick, reduced copy."""
    with _opened(Path(path)) as image:
        if longest_side:
            image.draft(None, (longest_side, longest_side))
        ImageOps.exif_transpose(image, in_place=True)
        pixels = _eight_bit(image)
    return shrink(pixels, longest_side) if longest_side else pixels


def image_size(path: Path | str) -> tuple[int, int]:
    """The upright width and height, without decoding."""
    if (header := quick_header(str(path))) and header.width * header.height <= MAX_PIXELS:
        return (header.height, header.width) if header.orientation > 4 else (header.width, header.height)
    with _opened(Path(path)) as image:
        # Pillow reports a TIFF's size already turned.
        sideways = image.format != "TIFF" and _orientation(image) > 4
        return (image.height, image.width) if sideways else image.size


def exif_orientation(path: Path | str) -> int:
    """The EXIF orientation, 1 to 8, that `load_image` undoes."""
    if header := quick_header(str(path)):
        return header.orientation
    with _opened(Path(path)) as image:
        return _orientation(image)


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{path.name}: {width} × {height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    height, width = pixels.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(path, image.width, image.height)
            yield image
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        cause = "not an image that Eyeline can read" if path.stat().st_size else "the file is empty"
        raise ImageError(f"{path.name}: {cause}") from error
    except Exception as error:  # decoders raise many types for a damaged file
        cause = getattr(error, "strerror", None) or f"damaged or cut off ({str(error).strip()})"
        raise ImageError(f"{path.name}: {cause}") from error


def _orientation(image: Image.Image) -> int:
    value = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(value) if value in range(1, 9) else 1


def _eight_bit(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(image, dtype=np.float32))
        # Sensors store 10 to 14 bits in a 16-bit file, which would otherwise look black.
        peak = float(deep.max())
        white = next((top for top in (1, 255, 1023, 4095, 16383, 65535) if peak <= top), peak)
        return cast(Pixels, np.rint(deep.clip(0) * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    if image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    return _copied(image)


def _copied(image: Image.Image) -> Pixels:
    """In strips that stay in the processor's cache: four times as fast as `np.asarray` on a large photo."""
    width, height = image.size
    pixels = np.empty((height, width) if image.mode == "L" else (height, width, 3), np.uint8)
    rows = max(1, _PIXELS_PER_STRIP // width)
    for top in range(0, height, rows):
        pixels[top : top + rows] = np.asarray(image.crop((0, top, width, min(top + rows, height))))
    return pixels
