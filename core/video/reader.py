"""Reading any frame of a video, at once when it is near the last one."""

import threading
from pathlib import Path
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from eyeline.core.errors import ImageError
from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.video.container import video_errors
from eyeline.core.video.decoder import NEAR, ClipDecoder
from eyeline.core.video.index import MOST_IN_STRETCH, ClipIndex, clip_index

_BYTES_KEPT = 400_000_000  # of decoded frames around the one on show. Another reader keeps half as much
_FEWEST_KEPT, _MOST_KEPT = 8, 300
# The room is for the frames that a user is stepping back through, as many before those, and some ahead.
_SHARE_BEHIND, _SHARE_AHEAD = 0.39, 0.2
_MOST_READERS = 3
_BLACK, _WHITE = 16, 235


class ClipReader:
    def __init__(self, file: Path, stamp: Stamp, steps_back: bool = True) -> None:
        self.file, self.stamp, self._bytes_kept = file, stamp, _BYTES_KEPT if steps_back else 0
        self.wanted = 0  # the frame last asked for
        self.shown: int | None = None  # and the last that it read ahead from
        self._decoder = ClipDecoder(file)
        # Each has a lock of its own, so that a kept frame never waits for the decoder.
        self._decoding, self._keeping, self._converting = (threading.Lock() for _ in range(3))
        self._kept: dict[int, av.VideoFrame] = {}
        self._frame_bytes = 0
        self._to_rgb, self._to_grey = VideoReformatter(), VideoReformatter()

    def __contains__(self, number: int) -> bool:
        return number in self._kept

    def read(self, number: int, is_jump: bool, is_grey: bool = False) -> Pixels:
        picture = self.picture(number, is_jump)
        with self._converting, video_errors(self.file):
            pixels = (
                self._grey(picture)
                if is_grey
                else self._to_rgb.reformat(picture, format="rgb24").to_ndarray()
            )
            return clip_index(self.file, self.stamp).display.show(cast(Pixels, pixels))

    def picture(self, number: int, is_jump: bool = False) -> av.VideoFrame:
        """As the decoder gives it."""
        self.wanted = number
        return self._kept.get(number) or self._decoded(number, is_jump, UNWATCHED)

    def read_ahead(self, number: int, step: int, progress: Progress) -> None:
        """Decodes the frames that follow this one, or with a `step` of -1 those that come before."""
        index, self.shown = clip_index(self.file, self.stamp), number
        reach = int(self._room(index) * (_SHARE_AHEAD if step > 0 else _SHARE_BEHIND))
        for other in range(number + step, number + step * (reach + 1), step):
            if 0 <= other < len(index) and other not in self._kept:
                self._decoded(other, True, progress)

    def close(self) -> None:
        """A later read opens the file again."""
        with self._decoding, self._keeping:
            self._decoder.close()
            self._kept.clear()

    def _grey(self, picture: av.VideoFrame) -> NDArray[Any]:
        """For the usual kind of video, OpenCV gives FFmpeg's values in a fifth of the time."""
        plane, gain = picture.planes[0], 255 / (_WHITE - _BLACK)
        if picture.format.name != "yuv420p" or picture.color_range == ColorRange.JPEG or plane.line_size < 0:
            return self._to_grey.reformat(picture, format="gray", threads=1).to_ndarray()
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
        return cv2.addWeighted(rows, gain, rows, 0, -_BLACK * gain)

    def _decoded(self, number: int, is_jump: bool, progress: Progress) -> av.VideoFrame:
        index = clip_index(self.file, self.stamp)
        if not 0 <= number < len(index):
            raise ImageError(f"{self.file.name}: it has no frame {number}, only {len(index)} frames")
        with self._decoding, video_errors(self.file):
            if frame := self._kept.get(number):  # another thread has passed it meanwhile
                return frame
            progress.check()
            behind = max(MOST_IN_STRETCH, int(self._room(index) * _SHARE_BEHIND))
            for passed, frame in self._decoder.way_to(index, number, number - behind if is_jump else 0):
                with self._keeping:
                    self._kept[passed] = frame
                    self._frame_bytes = sum(plane.buffer_size for plane in frame.planes)
                    self._drop_beyond(self._room(index, 0.5 if self.shown is None else 1))
                progress.check()
            assert frame
            return frame

    def _room(self, index: ClipIndex, share: float = 1) -> int:
        frame_bytes = self._frame_bytes or index.display.width * index.display.height * 3 // 2
        return min(max(_FEWEST_KEPT, int(share * self._bytes_kept / frame_bytes)), _MOST_KEPT)

    def _drop_beyond(self, room: int) -> None:
        """The frames furthest from those in use go first."""
        if len(self._kept) > room:
            numbers = np.fromiter(self._kept, np.intp)
            ahead = numbers - np.array([[self.wanted], [self.wanted if self.shown is None else self.shown]])
            gaps = np.maximum(ahead / _SHARE_AHEAD, -ahead / (1 - _SHARE_AHEAD)).min(axis=0)
            for number in numbers[gaps.argsort()[room:]].tolist():
                del self._kept[number]


class ClipReaders:
    """A few readers, so that a batch run and a user who scrubs the same clip each keep their place."""

    def __init__(self, steps_back: bool = True) -> None:
        self._steps_back = steps_back
        self._readers: list[ClipReader] = []  # the last used comes first
        self._sizes: dict[tuple[Path, Stamp], tuple[int, int]] = {}  # outlive the few indexes that are kept
        self._lock = threading.Lock()

    def read(self, file: Path, number: int, is_grey: bool = False) -> Pixels:
        reader, is_new = self._reader_for(file, number)
        return reader.read(number, is_new and number > NEAR, is_grey)

    def read_ahead(self, file: Path, number: int, step: int, progress: Progress) -> None:
        """The reader of the place before is closed, since a decoder gives back no memory until then."""
        reader, _ = self._reader_for(file, number)
        with self._lock:
            left = [other for other in self._readers if other is not reader and other.shown is not None]
            self._readers = [other for other in self._readers if other not in left]
        for other in left:
            other.close()
        reader.read_ahead(number, step, progress)

    def _reader_for(self, file: Path, number: int) -> tuple[ClipReader, bool]:
        """One that has the frame or is near it, or else a new one."""
        stamp = _stamp_of(file)
        with self._lock:
            own = (reader for reader in self._readers if (reader.file, reader.stamp) == (file, stamp))
            near = [reader for reader in own if number in reader or abs(reader.wanted - number) <= NEAR]
            reader = min(near, key=lambda r: (number not in r, abs(r.wanted - number)), default=None)
            if reader is None:
                reader = ClipReader(file, stamp, self._steps_back)
            reader.wanted = number
            self._readers = [reader, *(other for other in self._readers if other is not reader)]
            idle = self._readers.pop() if len(self._readers) > _MOST_READERS else None
        if idle:
            idle.close()
        return reader, not near

    def index_of(self, file: Path) -> ClipIndex | None:
        try:
            return clip_index(file, _stamp_of(file))
        except ImageError:
            return None

    def size_of(self, file: Path) -> tuple[int, int]:
        """The upright width and height."""
        if (key := (file, _stamp_of(file))) not in self._sizes:
            self._sizes[key] = clip_index(*key).display.shown_size
        return self._sizes[key]

    def close(self) -> None:
        with self._lock:
            readers, self._readers = self._readers, []
        for reader in readers:
            reader.close()


def _stamp_of(file: Path) -> Stamp:
    try:
        return Stamp.of(file)
    except OSError as error:
        raise ImageError(f"{file.name}: {error.strerror}") from error
