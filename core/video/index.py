"""Which packet holds which frame. Frame N is the Nth picture shown, whatever the timestamps do."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eyeline.core.errors import ImageError
from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.plane import Floats
from eyeline.core.images import check_size
from eyeline.core.pictures.picture_id import PictureId
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.video.container import (
    Packet,
    decoded,
    numbered,
    open_video,
    video_errors,
    video_stream,
    whole_packets,
)
from eyeline.core.video.display import Display

Numbers = NDArray[np.intp]

NO_TIME = np.iinfo(np.int64).min
_PACKET = np.dtype(
    [
        ("position", "i8"),
        ("time", "i8"),
        ("is_key", "?"),
        ("is_discard", "?"),
        ("is_hidden", "?"),
        ("bytes", "i4"),
    ]
)
_USUAL_RATE = 25
_MOST_REORDERING = 32  # packets; no encoder holds a picture back for longer
_PICTURES_CHECKED = 3
_MOST_KEPT = 32
_FRESH_SHARE = 0.4
_FEWEST_IN_SECTION = 64  # frames, or a reader would decode through another worker's
MOST_IN_STRETCH = 16  # frames, all of which a jump to the last must decode

_kept: OrderedDict[tuple[Path, Stamp], "ClipIndex"] = OrderedDict()
_kept_lock = threading.Lock()


@dataclass(frozen=True)
class ClipIndex:
    """Packets are numbered in the order of the file, and frames in the order shown."""

    picture: PictureId
    display: Display
    packets: NDArray[np.void]
    frame_of_packet: Numbers  # -1 for one that is never shown
    key_frames: Numbers  # where decoding may start
    key_packets: Numbers  # the packet to start with, for each of those
    seconds: Floats  # when each frame is shown
    is_cut_off: bool

    def __len__(self) -> int:
        return len(self.seconds)

    def frame_of(self, packet_number: int | None) -> int:
        is_known = packet_number is not None and 0 <= packet_number < len(self.packets)
        return int(self.frame_of_packet[packet_number]) if is_known else -1

    def number_of(self, packet: Packet) -> int:
        """Of a packet that a seek has landed on, or -1."""
        position, time = _place(packet)
        found = np.flatnonzero((self.packets["position"] == position) & (self.packets["time"] == time))
        return int(found[0]) if len(found) == 1 else -1

    def key_before(self, frame: int) -> int:
        """A place in `key_frames` and `key_packets`."""
        return max(0, int(self.key_frames.searchsorted(frame, "right")) - 1)

    def key_frame_before(self, frame: int) -> int:
        return int(self.key_frames[self.key_before(frame)])

    @cached_property
    def section_starts(self) -> list[int]:
        """The key frames at which the clip is shared out among workers."""
        starts = [0]
        for frame in self.key_frames.tolist():
            if frame - starts[-1] >= _FEWEST_IN_SECTION:
                starts.append(frame)
        return starts

    @cached_property
    def fresh_frames(self) -> Numbers:
        """Those that take a good share of the bytes of the last key frame, as the first after a cut does."""
        sizes, numbers = self.packets["bytes"], np.arange(len(self.packets))
        last_key = np.maximum.accumulate(np.where(self.packets["is_key"], numbers, 0))
        frames = self.frame_of_packet[sizes >= _FRESH_SHARE * sizes[last_key]]
        return np.sort(frames[frames >= 0])

    def stretch_starts(self, seconds: float) -> list[int]:
        """Each section is cut into stretches, whose frames all begin within that time of their first."""
        later = self.seconds.searchsorted(self.seconds + (seconds - 1e-6)).tolist()
        starts = []
        for start, end in pairwise([*self.section_starts, len(self)]):
            while start < end:
                starts.append(start)
                start = min(max(later[start], start + 1), start + MOST_IN_STRETCH)
        return starts


def clip_index(file: Path, stamp: Stamp, progress: Progress = UNWATCHED) -> ClipIndex:
    """Reads the file through. Recent results are kept."""
    with _kept_lock:
        if index := _kept.get((file, stamp)):
            _kept.move_to_end((file, stamp))
            return index
    with video_errors(file):
        index = _read_index(file, progress)
    with _kept_lock:
        _kept[file, stamp] = index
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return index


def _read_index(file: Path, progress: Progress) -> ClipIndex:
    digest, rows = hashlib.sha256(), []
    with open_video(file) as container:
        stream = video_stream(container)
        tick, is_vp8 = float(stream.time_base or 1 / _USUAL_RATE), stream.codec_context.name == "vp8"
        last_length = 0
        for packet in whole_packets(container):
            progress.check()
            digest.update(packet)
            is_hidden = is_vp8 and not memoryview(packet)[0] & 0x10  # only for others to refer to
            rows.append((*_place(packet), packet.is_keyframe, packet.is_discard, is_hidden, packet.size))
            last_length = packet.duration or 0
        packets = np.array(rows, _PACKET)
        times = np.sort(packets["time"][packets["time"] != NO_TIME]) * tick
        if not (len(times) and packets["is_key"].any()):
            raise ImageError(f"{file.name}: it holds no whole frame")
        is_cut_off = _is_cut_off(container, len(packets), times, last_length * tick)
    start = int(packets["is_key"].argmax())
    order, display, crop = _order_and_display(file, packets, start, progress)
    check_size(file, *display.shown_size)
    digest.update(order.astype("<i8").tobytes())  # an edit list can show other frames of the same packets
    digest.update(crop)
    picture = PictureId(digest.hexdigest()[:32], *display.shown_size, display.orientation)
    frames = np.full(len(packets), -1, np.intp)
    frames[order] = np.arange(len(order))
    shown_at = packets["time"][order]
    seconds = np.sort(np.where(shown_at == NO_TIME, shown_at.max(), shown_at)) * tick
    keys = _keys(packets, frames, start)
    return ClipIndex(picture, display, packets, frames, *keys, seconds - seconds[0], is_cut_off)


def _place(packet: Packet) -> tuple[int, int]:
    return packet.pos or 0, NO_TIME if packet.pts is None else packet.pts


def _order_and_display(
    file: Path, packets: NDArray[np.void], start: int, progress: Progress
) -> tuple[Numbers, Display, bytes]:
    """The packet of each frame. The whole clip is decoded only if its timestamps cannot tell."""
    with open_video(file) as container:
        stream = video_stream(container)
        order = _order_by_time(packets, start, stream.codec_context.has_b_frames)
        pictures = _pictures(container, start, progress)
        if (first := next(pictures, None)) is None:
            raise ImageError(f"{file.name}: it holds no whole frame")
        display = Display.of(stream, first)
        shown = (picture.pts for picture in chain([first], pictures))
        opening = list(islice(shown, _PICTURES_CHECKED))
        if order is None or opening != order[:_PICTURES_CHECKED].tolist():
            order = np.array([n for n in dict.fromkeys(chain(opening, shown)) if n is not None], np.intp)
        return order, display, _crop_of(first, stream.codec_context.name)


def _crop_of(first: av.VideoFrame, codec: str) -> bytes:
    """The header of these codecs can crop the same packets otherwise. They decode alike on every machine."""
    if codec not in ("h264", "hevc"):
        return b""
    plane = first.planes[0]
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return f"{first.width} {first.height}".encode() + rows[: plane.height, : plane.width].tobytes()


def _order_by_time(packets: NDArray[np.void], start: int, may_reorder: bool) -> Numbers | None:
    times = packets["time"]
    numbers = start + np.flatnonzero(~(packets["is_discard"] | packets["is_hidden"])[start:])
    steps = np.diff(times[numbers])
    if (steps >= 0).all():  # with reordered pictures, these are only the times of decoding
        return None if may_reorder else numbers
    # Pictures just after the first key frame that are shown before it refer to what is not in the file.
    is_leading = (times[numbers] < times[start]) & (numbers < start + _MOST_REORDERING)
    numbers = numbers[~is_leading]
    places = np.argsort(times[numbers], kind="stable")
    order = numbers[places]
    is_local = np.abs(places - np.arange(len(places))).max(initial=0) <= _MOST_REORDERING
    return order if is_local and np.diff(times[order]).all() else None


def _pictures(container: InputContainer, start: int, progress: Progress) -> Iterator[av.VideoFrame]:
    stream = video_stream(container)
    for packet in chain(islice(numbered(whole_packets(container)), start, None), [None]):
        progress.check()
        yield from decoded(stream, packet)


def _keys(packets: NDArray[np.void], frames: Numbers, start: int) -> tuple[Numbers, Numbers]:
    """A key packet serves from its own frame, or from the next that is shown if an edit list hides it."""
    keys = np.flatnonzero(packets["is_key"])
    beyond = frames.max() + 1
    next_shown = np.minimum.accumulate(np.where(frames < 0, beyond, frames)[::-1])[::-1]
    served = np.where(frames[keys] < 0, next_shown[keys], frames[keys])
    starts = dict(zip(served.tolist(), keys.tolist(), strict=True)) | {0: start}
    starts.pop(beyond, None)
    key_frames, key_packets = np.array(sorted(starts.items()), np.intp).T
    return key_frames, key_packets


def _is_cut_off(container: InputContainer, packets: int, times: Floats, last_length: float) -> bool:
    """Whether the file ends before what its header promises. `times` are sorted, in seconds."""
    stream = video_stream(container)
    if container.format.name.startswith("mov"):  # its table leaves out what an edit list skips
        return packets < sum(entry.size > 0 for entry in stream.index_entries)
    longest_frame = max(float(np.diff(times).max(initial=1 / _USUAL_RATE)), last_length)
    reach = float(times[-1]) + 2 * longest_frame + 0.1
    if container.format.name == "avi":  # it counts ticks, which include repeated frames
        return stream.frames * float(stream.time_base or 0) > reach
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        promised = 3600 * hours + 60 * minutes + seconds
        # FFmpeg writes the time of the end here, and other programs the length.
        return (promised if promised > times[0] else promised + float(times[0])) > reach
    promised = (container.duration or 0) / av.time_base
    return promised > reach and promised > _end_of_any_stream(container) + 0.5


def _end_of_any_stream(container: InputContainer) -> float:
    """The sound may go on after the last frame."""
    end = 0.0
    with suppress(av.FFmpegError):
        container.seek(container.duration or 0)
        for packet in container.demux():
            if packet.pts is not None:
                end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
    return end
