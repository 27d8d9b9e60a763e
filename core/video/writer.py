"""Encoding pictures as an MP4 file in which each is shown at its own time."""

from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np

from eyeline.core.geometry.pixels import Pixels
from eyeline.core.video.container import Packet
from eyeline.core.video.display import Display

_TICKS = 90_000  # a second; every usual frame rate divides it
_BT_601 = 6  # the colour matrix that FFmpeg converts with, which players must be told


class ClipWriter:
    """Frames are fitted into the size of the first. H.264 needs even sides, so an odd one gains a pixel."""

    def __init__(self, file: Path, rate: float) -> None:
        self._output = av.open(str(file), "w", format="mp4")
        options = {"crf": "20", "preset": "veryfast", "bf": "0"}  # reordering would spoil uneven durations
        usual_rate = Fraction(rate).limit_denominator(1001)
        self._stream = self._output.add_stream("libx264", usual_rate, options)
        self._display: Display | None = None
        self._durations: dict[int, int] = {}
        self._tick = -1

    def add(self, pixels: Pixels, start: float, end: float) -> None:
        """An RGB picture that is shown between these times, in seconds."""
        encoder, (height, width) = self._stream.codec_context, pixels.shape[:2]
        if self._display is None:
            self._display = Display(width, height, 1.0, 1)
            encoder.width, encoder.height = width + width % 2, height + height % 2
            encoder.pix_fmt, encoder.colorspace = "yuv420p", _BT_601
            encoder.time_base = self._stream.time_base = Fraction(1, _TICKS)
        edges = (0, self._display.height % 2), (0, self._display.width % 2), (0, 0)
        frame = av.VideoFrame.from_ndarray(np.pad(self._display.show(pixels), edges, "edge"), "rgb24")
        self._tick = max(round(start * _TICKS), self._tick + 1)  # MP4 cannot repeat a timestamp
        frame.pts, frame.time_base = self._tick, Fraction(1, _TICKS)
        self._durations[self._tick] = max(1, round(end * _TICKS) - self._tick)
        self._mux(self._stream.encode(frame))

    def finish(self) -> bool:
        """Whether any picture was added."""
        if self._display:
            self._mux(self._stream.encode())
        self.close()
        return self._display is not None

    def close(self) -> None:
        self._output.close()

    def _mux(self, packets: list[Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(cast(int, packet.pts))
            self._output.mux(packet)
