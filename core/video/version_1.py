"""How release 0.1.0 numbered and showed a video's frames, for moving the labels that it stored."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.plane import Floats
from eyeline.core.pictures.orientation import orientation_after
from eyeline.core.pictures.picture_id import PictureId
from eyeline.core.video.container import open_video, video_errors, video_stream
from eyeline.core.video.index import NO_TIME, ClipIndex, clip_index
from eyeline.core.video.reader import ClipReader


def as_version_1(file: Path) -> tuple[PictureId, list[int]]:
    """The view that it showed, and for each of its frame numbers today's. Raises ImageError."""
    with video_errors(file):
        stamp = Stamp.of(file)
        index = clip_index(file, stamp)
        with open_video(file) as container:
            was_decoded = (
                container.format.name == "avi" and video_stream(container).codec_context.has_b_frames
            )
    with closing(ClipReader(file, stamp)) as reader:
        view = _view(index, reader.picture(0))
    return view, list(range(len(index))) if was_decoded else _numbers_by_time(index)


def resizing_since_version_1(file: Path, numbers: Iterable[int]) -> dict[int, Floats]:
    """It showed each frame at its own size. For those of today's frames that differ from the first, the
    transform that their labels need after the one for the whole video. Decodes each. Raises ImageError."""
    with video_errors(file):
        stamp = Stamp.of(file)
    index, found = clip_index(file, stamp), {}
    canvas = PictureId(index.picture.digest, index.display.width, index.display.height)
    with closing(ClipReader(file, stamp)) as reader:
        first = _view(index, reader.picture(0))
        for number in sorted(numbers):
            frame = reader.picture(number)
            if (view := _view(index, frame)) != first:
                left, top, width, height = index.display.place_of(frame.width, frame.height)
                placed = view.transform_to(canvas._replace(width=width, height=height))
                placed[:, 2] += left, top
                steps = canvas.transform_to(index.picture), placed, index.picture.transform_to(first)
                found[number] = np.linalg.multi_dot([np.vstack([step, (0, 0, 1)]) for step in steps])[:2]
    return found


def _view(index: ClipIndex, frame: av.VideoFrame) -> PictureId:
    """It neither stretched nor mirrored, and took only an angle from the display matrix."""
    orientation = orientation_after(round(frame.rotation / 90))
    size = (frame.height, frame.width) if orientation > 4 else (frame.width, frame.height)
    return PictureId(index.picture.digest, *size, orientation)


def _numbers_by_time(index: ClipIndex) -> list[int]:
    """Its frame N was the first picture to come with the Nth distinct timestamp or a later one."""
    packets = index.packets[index.key_packets[0] :]
    listed = packets["time"][~packets["is_discard"] & (packets["time"] != NO_TIME)]
    times = np.unique(listed[listed >= packets["time"][0]])
    packet_of_frame = np.argsort(index.frame_of_packet)[-len(index) :]
    latest = np.maximum.accumulate(index.packets["time"][packet_of_frame])
    return [min(int(number), len(index) - 1) for number in latest.searchsorted(times)]
