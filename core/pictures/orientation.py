"""How a file says that its stored pixels are to be turned or mirrored, as EXIF numbers it: 1 to 8."""

import struct
from typing import IO, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, PngImagePlugin

from eyeline.core.pictures.heif import Heif

# For 0 to 3 quarter turns anticlockwise: of the stored pixels, and of their mirror image.
_BY_QUARTERS = ((1, 8, 3, 6), (2, 5, 4, 7))
_PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")


def as_shown(stored: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    pixels = cv2.transpose(stored) if orientation > 4 else stored
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return cast(NDArray[np.uint8], pixels if flip is None else cv2.flip(pixels, flip))


def as_stored(shown: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    return as_shown(shown, {6: 8, 8: 6}.get(orientation, orientation))


def orientation_after(quarters: int, mirrored: bool = False) -> int:
    """Of mirroring left to right, if asked, and then turning anticlockwise by quarters."""
    return _BY_QUARTERS[mirrored][quarters % 4]


def orientation_of(image: Image.Image, stream: IO[bytes]) -> int:
    """Of an image that is open but not loaded. Metadata that cannot be read turns nothing."""
    try:
        if image.format == "HEIF":
            return orientation_after(*Heif(stream).turn())
        if image.format == "PNG":
            image.info |= _png_metadata(stream)
        if image.format == "AVIF":
            image.info.pop("xmp", None)  # only its boxes count, and Pillow gives those as EXIF
        # A PNG's own getexif would decode it.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, TypeError, KeyError, struct.error):
        return 1
    return int(value) if value in range(1, 9) else 1


def has_exif_orientation(image: Image.Image) -> bool:
    """As opposed to one in XMP alone. Call it after `orientation_of`."""
    exif = Image.Exif()
    exif.load(image.info.get("exif", b""))
    return (
        ExifTags.Base.Orientation in getattr(image, "tag_v2", exif) or "Raw profile type exif" in image.info
    )


def _png_metadata(stream: IO[bytes]) -> dict[str | tuple[int, int], object]:
    """Metadata may follow the pixels, where Pillow's open stops."""
    chunks = PngImagePlugin.PngStream(stream)
    stream.seek(8)
    while stream.read(8)[4:] not in (b"IEND", b""):
        stream.seek(-8, 1)
        kind, start, length = chunks.read()
        if kind in _PNG_METADATA:
            chunks.call(kind, start, length)
        stream.seek(start + length + 4)
    return chunks.im_info
