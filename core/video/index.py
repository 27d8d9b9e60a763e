"""Which packet holds which frame. Frame N is the Nth picture shown, whatever the frame rate does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eyeline.core.cores import thread_count
from eyeline.core.errors import ImageError
from eyeline.core.geometry import Floats
from eyeline.core.images import check_size
from eyeline.core.store.folder import Stamp

_USUAL_RATE = 25
_MOST_THREADS = 8


@dataclass(frozen=True)
class ClipIndex:
    """A tag is the timestamp that names a packet, and so its picture."""

    tags: NDArray[np.int64]  # of each frame, in the order shown
    key_frames: NDArray[np.intp]
    seconds: Floats  # when each frame is shown
    is_cut_off: bool
    by_tag: NDArray[np.intp]  # frame numbers, sorted by their tags

    def __len__(self) -> int:
        return len(self.tags)

    def frame_of(self, tag: int | None) -> int:
        """-1 for a packet that is never shown."""
        if tag is None:
            return -1
        place = min(int(self.tags.searchsorted(tag, sorter=self.by_tag)), len(self) - 1)
        return int(self.by_tag[place]) if self.tags[self.by_tag[place]] == tag else -1

    def key_frame_before(self, frame: int) -> int:
        return int(self.key_frames[max(0, int(self.key_frames.searchsorted(frame, "right")) - 1)])


@contextmanager
def video_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        is_empty = file.is_file() and not file.stat().st_size
        cause = error.strerror if isinstance(error, OSError) else "not a video, or cut off before its index"
        raise ImageError(f"{file.name}: {'the file is empty' if is_empty else cause}") from error


def open_video(file: Path) -> InputContainer:
    # A playlist under a video's name could otherwise make FFmpeg read other files or the network.
    container = av.open(
        str(file), options={"format_whitelist": "mov,avi,matroska"}, metadata_errors="replace"
    )
    stream = container.streams.best("video")
    try:
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ImageError(f"{file.name}: it holds no video that Eyeline can decode")
        check_size(file, stream.width, stream.height)
    except ImageError:
        container.close()
        raise
    stream.thread_type, stream.thread_count = "AUTO", min(thread_count(), _MOST_THREADS)
    return container


def video_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    assert isinstance(stream, av.VideoStream)
    return stream


def tagged_packets(container: InputContainer) -> "Iterator[av.Packet[av.VideoStream]]":
    """Packets up to the first damage, each with its tag as `pts`, which the decoder passes to its picture."""
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(video_stream(container)):
            if packet.size and not packet.is_corrupt:
                if _lacks_show_times(container):
                    packet.pts = packet.dts
                yield packet


def decoded(stream: av.VideoStream, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
    """None drains the decoder. A damaged packet gives nothing."""
    try:
        return stream.codec_context.decode(packet)
    except (av.InvalidDataError, av.EOFError):
        return []


@lru_cache(maxsize=32)
def clip_index(file: Path, stamp: Stamp) -> ClipIndex:
    """Reads the file through without decoding it, unless only decoding can tell the order."""
    with video_errors(file), open_video(file) as container:
        stream = video_stream(container)
        must_decode = _lacks_show_times(container) and stream.codec_context.has_b_frames
        times: list[int] = []
        keys: list[int] = []
        shown: list[int | None] = []
        packets = 0
        for packet in tagged_packets(container):
            packets += 1
            if packet.pts is None or not (keys or packet.is_keyframe):
                continue
            if packet.is_keyframe:
                keys.append(packet.pts)
            if not packet.is_discard and packet.pts >= keys[0]:
                times.append(packet.pts)
            if must_decode:
                shown += [frame.pts for frame in decoded(stream, packet)]
        ticks = np.unique(np.array(times, np.int64))
        tags = ticks
        if must_decode:
            shown += [frame.pts for frame in decoded(stream, None)]
            tags = np.array([tag for tag in dict.fromkeys(shown) if tag is not None], np.int64)
        if not len(tags):
            raise ImageError(f"{file.name}: it holds no whole frame")
        seconds = (ticks[: len(tags)] - ticks[0]) * float(stream.time_base or 1 / _USUAL_RATE)
        key_frames = np.union1d([0], np.flatnonzero(np.isin(tags, keys))).astype(np.intp)
        return ClipIndex(
            tags, key_frames, seconds, _is_cut_off(container, packets, seconds), np.argsort(tags)
        )


def _lacks_show_times(container: InputContainer) -> bool:
    """AVI records only the order of decoding."""
    return container.format.name == "avi"


def _is_cut_off(container: InputContainer, packets: int, seconds: Floats) -> bool:
    stream = video_stream(container)
    if stream.frames and not _lacks_show_times(container):
        return packets < stream.frames
    if stream.frames:  # AVI counts ticks, which include repeated frames
        promised = stream.frames * float(stream.time_base or 0)
    elif clock := stream.metadata.get("DURATION"):  # the container's own may be that of a longer sound
        promised = sum(float(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    else:
        promised = (container.duration or 0) / av.time_base
    longest_frame = float(np.diff(seconds).max(initial=1 / _USUAL_RATE))
    return promised - float(seconds[-1]) > 2 * longest_frame + 0.1
