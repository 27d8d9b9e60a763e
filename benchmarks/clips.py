"""Clips whose every frame is known, for the video benchmark and tests."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from eyeline.core.demo import portrait
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import similarity
from eyeline.core.geometry.warp import warp

_BITS, _CELL = 12, 8


def encode(
    file: Path,
    frames: Iterable[Pixels],
    codec: str = "libx264",
    options: dict[str, str] | None = None,
    variable_rate: bool = False,
    rotation: int = 0,
) -> Path:
    """`rotation` stores the frames on their side with a tag that turns them back, as a phone does."""
    with av.open(
        str(file), "w", options={"movflags": "faststart"} if file.suffix == ".mp4" else {}
    ) as output:
        stream = output.add_stream(codec, 30, options or {})
        encoder = stream.codec_context
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        tick = 0
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(np.rot90(pixels, -rotation // 90)), "rgb24"
            )
            if not number:
                encoder.width, encoder.height = frame.width, frame.height
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            tick += 1 + (number * 7 % 4 if variable_rate else 0)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file


def with_number(pixels: Pixels, number: int) -> Pixels:
    """Draws the number in binary along the top edge."""
    pixels = pixels.copy()
    for bit in range(_BITS):
        pixels[:_CELL, bit * _CELL : (bit + 1) * _CELL] = 255 * (number >> bit & 1)
    return pixels


def number_in(pixels: Pixels) -> int:
    return sum(int(pixels[_CELL // 2, bit * _CELL + _CELL // 2, 1] > 127) << bit for bit in range(_BITS))


def moving_photo(
    count: int, size: tuple[int, int] = (320, 240), face_size: float = 110, name: str = "astronaut"
) -> Iterator[tuple[Pixels, Face]]:
    """A portrait that drifts, turns by 25° either way and changes size, with its true face."""
    pixels, face = portrait(name)
    for number in range(count):
        at = size[0] * (0.5 + 0.2 * np.sin(number / 13)), size[1] * (0.5 + 0.1 * np.sin(number / 7))
        scale = face_size / face.size * (1 + 0.2 * np.sin(number / 19))
        matrix = similarity(face.centre, at, 25 * np.sin(number / 17), scale)
        yield warp(pixels, matrix, size), face.transformed(matrix)


def crossing(
    portraits: Sequence[tuple[Pixels, Face]], paths: np.ndarray, size: tuple[int, int] = (480, 240)
) -> Iterator[tuple[Pixels, list[Face]]]:
    """Heads cut from portraits, with their true faces. The later ones pass in front of the earlier.

    `paths` has x, y, size and roll for each frame and head.
    """
    masks = []
    for pixels, face in portraits:
        centre, axes = (round(face.x), round(face.y)), (round(0.55 * face.size), round(0.75 * face.size))
        masks.append(cv2.ellipse(np.zeros_like(pixels), centre, axes, 0, 0, 360, (255, 255, 255), cv2.FILLED))
    for places in paths:
        frame, faces = np.full((size[1], size[0], 3), 110, np.uint8), []
        for (pixels, face), mask, (x, y, side, roll) in zip(portraits, masks, places, strict=True):
            matrix = similarity(face.centre, (x, y), roll, side / face.size)
            frame = np.where(cv2.warpAffine(mask, matrix, size) > 127, warp(pixels, matrix, size), frame)
            faces.append(face.transformed(matrix))
        yield frame, faces
