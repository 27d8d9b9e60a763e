"""Reading any frame of a video, quickly when it is near the last one."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from eyeline.core.errors import ImageError
from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.video.container import (
    Packet,
    decoded,
    numbered,
    open_video,
    video_errors,
    video_stream,
    whole_packets,
)
from eyeline.core.video.index import MOST_IN_STRETCH, ClipIndex, clip_index

_BYTES_KEPT = 200_000_000  # of decoded frames, which is what makes stepping back quick
_FEWEST_KEPT = 8
_NEAR = 48  # frames; nearer than this, decoding on is better than seeking
_KEPT_BEFORE_A_JUMP = MOST_IN_STRETCH
_MOST_READERS = 3


class ClipReader:
    def __init__(self, file: Path, stamp: Stamp, steps_back: bool = True) -> None:
        self.file, self.stamp, self._bytes_kept = file, stamp, _BYTES_KEPT if steps_back else 0
        self.wanted = 0  # the frame last asked for
        self._lock = threading.RLock()
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._position = -1  # the frame last decoded
        self._skip_before = 0
        self._kept: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._converters = {"rgb24": VideoReformatter(), "gray": VideoReformatter()}

    def read(self, number: int, is_jump: bool, is_grey: bool = False) -> Pixels:
        with self._lock, video_errors(self.file):
            picture, form = self.picture(number, is_jump), "gray" if is_grey else "rgb24"
            pixels = self._converters[form].reformat(picture, format=form, threads=1 if is_grey else None)
            return clip_index(self.file, self.stamp).display.show(cast(Pixels, pixels.to_ndarray()))

    def picture(self, number: int, is_jump: bool = False) -> av.VideoFrame:
        """As the decoder gives it."""
        with self._lock, video_errors(self.file):
            index = clip_index(self.file, self.stamp)
            if not 0 <= number < len(index):
                raise ImageError(f"{self.file.name}: it has no frame {number}, only {len(index)} frames")
            return self._kept.get(number) or self._decode_to(index, number, is_jump)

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
        is_ahead = self._position < number and self._skip_before <= number
        goes_on = self._frames and is_ahead and index.key_frame_before(number) - self._position <= _NEAR
        self._skip_before = max(
            self._skip_before if goes_on else 0, number - _KEPT_BEFORE_A_JUMP if is_jump else 0
        )
        if not goes_on:
            self._frames = None
            self._frames = self._frames_up_to(index, number)
        assert self._frames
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
        room = max(_FEWEST_KEPT, self._bytes_kept // sum(plane.buffer_size for plane in frame.planes))
        while len(self._kept) > room:
            self._kept.popitem(last=False)

    def _frames_up_to(self, index: ClipIndex, number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """From the last key frame that gives this frame whole. Not all that a file calls key frames do."""
        key, step, last_attempt = index.key_before(number), 1, None
        while key:
            frames = self._decode_from(index, key)
            if (first := next(frames, None)) and first[0] <= number:
                frames = chain([first], frames)
                if first[1].pict_type == PictureType.I:
                    return frames
                if first[0] > index.key_frames[key]:
                    # The decoder waited for a gradual refresh to end. Some leave errors behind, so the
                    # result counts only once an earlier start has given the same pixels.
                    frames = dropwhile(lambda found: found[0] < number - _KEPT_BEFORE_A_JUMP, frames)
                    if first := next(frames, None):
                        attempt = first[1].to_ndarray(format="rgb24").tobytes()
                        if attempt == last_attempt:
                            return chain([first], frames)
                        last_attempt, step = attempt, 1
            key, step = max(0, key - step), 2 * step
        return self._decode_from(index, 0)

    def _decode_from(self, index: ClipIndex, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        packets = self._packets_from(index, key)
        assert self._container
        stream, first = video_stream(self._container), index.key_frames[key]
        for packet in chain(packets, [None]):
            # On the way to a far frame, pictures that no other depends on need no decoding.
            can_skip = packet is not None and first < index.frame_of(packet.pts) < self._skip_before
            stream.codec_context.skip_frame = "NONREF" if can_skip else "DEFAULT"
            for frame in decoded(stream, packet):
                if (number := index.frame_of(frame.pts)) >= first:
                    yield number, frame

    def _packets_from(self, index: ClipIndex, key: int) -> Iterator[Packet]:
        """Containers seek loosely, so this checks where it landed and aims earlier if that was too late."""
        wanted = int(index.key_packets[key])
        for aim in index.key_packets[max(1, key - 1) : key + 1][::-1]:
            container = self._container = self._container or open_video(self.file)
            with suppress(av.FFmpegError):  # a file with no index of its own may refuse
                container.seek(int(index.packets["time"][aim]), stream=video_stream(container))
                packets = whole_packets(container)
                for packet in islice(packets, 1):
                    if 0 <= (landed := index.number_of(packet)) <= wanted:
                        return islice(numbered(chain([packet], packets), landed), wanted - landed, None)
        self._close()
        self._container = open_video(self.file)
        return islice(numbered(whole_packets(self._container)), wanted, None)


class ClipReaders:
    """A few readers, so that a batch run and a user who scrubs the same clip each keep their place."""

    def __init__(self, steps_back: bool = True) -> None:
        self._steps_back = steps_back
        self._readers: list[ClipReader] = []
        self._sizes: dict[tuple[Path, Stamp], tuple[int, int]] = {}  # outlive the few indexes that are kept
        self._lock = threading.Lock()

    def read(self, file: Path, number: int, is_grey: bool = False) -> Pixels:
        stamp = _stamp_of(file)
        with self._lock:
            near = [
                r
                for r in self._readers
                if (r.file, r.stamp) == (file, stamp) and abs(r.wanted - number) <= _NEAR
            ]
            reader = min(near, key=lambda r: abs(r.wanted - number), default=None)
            if reader is None:
                reader = ClipReader(file, stamp, self._steps_back)
            reader.wanted = number
            self._readers = [other for other in self._readers if other is not reader] + [reader]
            idle = self._readers.pop(0) if len(self._readers) > _MOST_READERS else None
        if idle:
            idle.close()
        return reader.read(number, not near and number > _NEAR, is_grey)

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
