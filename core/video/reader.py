"""Reading any frame of a video, quickly when it is near the last one."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av
import cv2
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from eyeline.core.errors import ImageError
from eyeline.core.images import Pixels
from eyeline.core.store.folder import Stamp
from eyeline.core.video.index import (
    ClipIndex,
    clip_index,
    decoded,
    open_video,
    tagged_packets,
    video_errors,
    video_stream,
)

_BYTES_KEPT = 200_000_000  # of decoded frames, which is what makes stepping back quick
_FEWEST_KEPT = 8
_NEAR = 48  # frames; nearer than this, decoding on is better than seeking
_KEPT_BEFORE_A_JUMP = 16
_MOST_READERS = 3
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class ClipReader:
    def __init__(self, file: Path, stamp: Stamp) -> None:
        self.file, self.stamp = file, stamp
        self.wanted = 0  # the frame last asked for
        self._lock = threading.Lock()
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._position = -1  # the frame last decoded
        self._skip_before = 0
        self._kept: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._converter = VideoReformatter()

    def read(self, number: int, is_jump: bool) -> Pixels:
        with self._lock, video_errors(self.file):
            index = clip_index(self.file, self.stamp)
            if not 0 <= number < len(index):
                raise ImageError(f"{self.file.name}: it has no frame {number}, only {len(index)} frames")
            frame = self._kept.get(number) or self._decode_to(index, number, is_jump)
            pixels = self._converter.reformat(frame, format="rgb24").to_ndarray()
            turn = _QUARTER_TURNS.get(round(frame.rotation / 90) % 4)
            return cast(Pixels, pixels.copy() if turn is None else cv2.rotate(pixels, turn))

    def close(self) -> None:
        """A later read opens the file again."""
        with self._lock:
            self._close()
            self._kept.clear()

    def _close(self) -> None:
        if self._container:
            self._container.close()
        self._container = self._frames = None

    def _decode_to(self, index: ClipIndex, number: int, is_jump: bool) -> av.VideoFrame:
        key = index.key_frame_before(number)
        is_ahead = self._position < number and self._skip_before <= number
        if not (self._frames and is_ahead and key - self._position <= _NEAR):
            self._frames, self._position, self._skip_before = self._decode_from(index, key), key - 1, 0
        if is_jump:
            self._skip_before = max(self._skip_before, number - _KEPT_BEFORE_A_JUMP)
        frames, self._frames = self._frames, None  # an error leaves nothing half done
        for self._position, frame in frames:
            self._keep(self._position, frame)
            if self._position >= number:
                self._keep(number, frame)  # a packet with no picture of its own shows the next one
                self._frames = frames
                return frame
        raise ImageError(f"{self.file.name}: frame {number} is damaged")

    def _keep(self, number: int, frame: av.VideoFrame) -> None:
        self._kept[number] = frame
        self._kept.move_to_end(number)
        room = max(_FEWEST_KEPT, _BYTES_KEPT // sum(plane.buffer_size for plane in frame.planes))
        while len(self._kept) > room:
            self._kept.popitem(last=False)

    def _decode_from(self, index: ClipIndex, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        packets = self._packets_from(index, key)
        packet = next(packets, None)
        assert self._container
        stream = video_stream(self._container)
        while True:
            # On the way to a far frame, pictures that no other depends on need no decoding.
            can_skip = packet is not None and 0 < index.frame_of(packet.pts) < self._skip_before
            stream.codec_context.skip_frame = "NONREF" if can_skip else "DEFAULT"
            for frame in decoded(stream, packet):
                if (number := index.frame_of(frame.pts)) >= key:
                    yield number, frame
            if packet is None:
                return
            packet = next(packets, None)

    def _packets_from(self, index: ClipIndex, key: int) -> "Iterator[av.Packet[av.VideoStream]]":
        """Containers seek loosely, so this checks where it landed and aims earlier if that was too late."""
        aim = key
        while True:
            if not aim:
                self._close()
            container = self._container = self._container or open_video(self.file)
            if aim:
                container.seek(int(index.tags[aim]), stream=video_stream(container))
            packets = tagged_packets(container)
            for packet in packets:
                found = index.frame_of(packet.pts)
                if packet.is_keyframe and (found == key or not key):
                    yield packet
                    yield from packets
                    return
                if packet.is_keyframe and found > key:
                    break
            if not aim:
                return
            aim = index.key_frame_before(aim - 1) if aim == key else 0


class ClipReaders:
    """A few readers, so that a batch run and a user who scrubs the same clip each keep their place."""

    def __init__(self) -> None:
        self._readers: list[ClipReader] = []
        self._sizes: dict[tuple[Path, Stamp], tuple[int, int]] = {}
        self._lock = threading.Lock()

    def read(self, file: Path, number: int) -> Pixels:
        stamp = _stamp_of(file)
        with self._lock:
            near = [
                r
                for r in self._readers
                if (r.file, r.stamp) == (file, stamp) and abs(r.wanted - number) <= _NEAR
            ]
            reader = min(near, key=lambda r: abs(r.wanted - number), default=None)
            if reader is None:
                reader = ClipReader(file, stamp)
            reader.wanted = number
            self._readers = [other for other in self._readers if other is not reader] + [reader]
            idle = self._readers.pop(0) if len(self._readers) > _MOST_READERS else None
        if idle:
            idle.close()
        return reader.read(number, is_jump=not near and number > _NEAR)

    def index_of(self, file: Path) -> ClipIndex | None:
        try:
            return clip_index(file, _stamp_of(file))
        except ImageError:
            return None

    def size_of(self, file: Path) -> tuple[int, int]:
        """The upright width and height."""
        if (key := (file, _stamp_of(file))) not in self._sizes:
            height, width = self.read(file, 0).shape[:2]
            self._sizes[key] = width, height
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
