"""How release 0.1.0 numbered and showed a video's frames, for moving the labels that it stored."""

from pathlib import Path

import numpy as np

from eyeline.core.orientation import orientation_after
from eyeline.core.picture_id import PictureId
from eyeline.core.store.folder import Stamp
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
    reader = ClipReader(file, stamp)
    try:
        first = reader.picture(0)
    finally:
        reader.close()
    # It neither stretched nor mirrored, and took only an angle from the display matrix.
    orientation = orientation_after(round(first.rotation / 90))
    size = (first.height, first.width) if orientation > 4 else (first.width, first.height)
    numbers = list(range(len(index))) if was_decoded else _numbers_by_time(index)
    return PictureId(index.picture.digest, *size, orientation), numbers


def _numbers_by_time(index: ClipIndex) -> list[int]:
    """Its frame N was the first picture to come with the Nth distinct timestamp or a later one."""
    packets = index.packets[index.key_packets[0] :]
    listed = packets["time"][~packets["is_discard"] & (packets["time"] != NO_TIME)]
    times = np.unique(listed[listed >= packets["time"][0]])
    packet_of_frame = np.argsort(index.frame_of_packet)[-len(index) :]
    latest = np.maximum.accumulate(index.packets["time"][packet_of_frame])
    return [min(int(number), len(index) - 1) for number in latest.searchsorted(times)]
