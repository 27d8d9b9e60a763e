"""The size and orientation of an ordinary JPEG or PNG, from its header alone.

Pillow takes five times as long over a JPEG, and decodes a whole PNG to look for its EXIF. An export or an
import asks this of every image.
"""

import struct
from typing import BinaryIO, NamedTuple

_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)
_APP1, _START_OF_SCAN = 0xE1, 0xDA
_MOST_SEGMENTS = 200
_ORIENTATION_TAG, _SHORT = 0x0112, 3


class Header(NamedTuple):
    """The width and height are as stored, before the orientation is undone."""

    width: int
    height: int
    orientation: int


def quick_header(path: str) -> Header | None:
    """None for any other file, and for anything unusual, which is left to Pillow."""
    try:
        with open(path, "rb", buffering=4096) as stream:  # noqa: PTH123 - a Path costs as much as the rest
            start = stream.read(2)
            header = _jpeg(stream) if start == b"\xff\xd8" else _png(stream) if start == b"\x89P" else None
    except (OSError, ValueError, KeyError, struct.error):
        return None
    return header if header and header.width and header.height else None


def _jpeg(stream: BinaryIO) -> Header | None:
    size, orientations = None, []
    for _ in range(_MOST_SEGMENTS):
        lead, marker, length = struct.unpack(">BBH", stream.read(4))
        if lead != 0xFF or length < 2:
            break
        if marker == _START_OF_SCAN:
            return Header(*size, *orientations or [1]) if size and len(orientations) < 2 else None
        segment = stream.read(length - 2)
        if marker in _FRAME_MARKERS:
            size = struct.unpack_from(">xHH", segment)[::-1]
        elif marker == _APP1 and segment.startswith(b"Exif\0\0"):
            orientations.append(_exif_orientation(segment[6:]))
        elif marker == _APP1 and b"Orientation" in segment:  # XMP
            break
    return None


def _exif_orientation(tiff: bytes) -> int:
    order = {b"II": "<", b"MM": ">"}[tiff[:2]]
    [start] = struct.unpack_from(f"{order}I", tiff, 4)
    [count] = struct.unpack_from(f"{order}H", tiff, start)
    for tag, kind, value in struct.iter_unpack(f"{order}HH4xH2x", tiff[start + 2 : start + 2 + 12 * count]):
        if tag == _ORIENTATION_TAG:
            if kind != _SHORT:
                raise ValueError
            return int(value) if 1 <= value <= 8 else 1
    return 1


def _png(stream: BinaryIO) -> Header | None:
    signature, width, height = struct.unpack(">14sII9x", stream.read(31))
    while signature == b"NG\r\n\x1a\n\0\0\0\rIHDR":
        length, kind = struct.unpack(">I4s", stream.read(8))
        if kind == b"IEND":
            return Header(width, height, 1)
        keyword = stream.read(min(length, 16))
        if kind == b"eXIf" or keyword.startswith((b"Raw profile", b"XML:com.adobe", b"exif")):
            break
        stream.seek(length - len(keyword) + 4, 1)
    return None
