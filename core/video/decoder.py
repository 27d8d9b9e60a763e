"""Decoding up to any frame of a video, from where the decoder stands if that is on the way."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
from av.container import InputContainer
from av.video.frame import PictureType

from eyeline.core.errors import ImageError
from eyeline.core.video.container import Packet, decoded, numbered, open_video, video_stream, whole_packets
from eyeline.core.video.index import MOST_IN_STRETCH, ClipIndex

NEAR = 48  # frames; nearer than this, decoding on is better than seeking


class ClipDecoder:
    """For one thread at a time."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._position = -1  # the frame last decoded
        self._skip_before = 0

    def way_to(self, index: ClipIndex, number: int, all_from: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames that it passes, and last the one wanted. It may skip those before `all_from`.

        If the caller stops early, a later call goes on from there.
        """
        is_ahead = self._position < number and self._skip_before <= number
        goes_on = self._frames and is_ahead and index.key_frame_before(number) - self._position <= NEAR
        self._skip_before = max(self._skip_before if goes_on else 0, all_from)
        if not goes_on:
            self._frames = None
            self._frames = self._frames_up_to(index, number)
        assert self._frames
        frames, self._frames = self._frames, None  # an error leaves nothing half done
        for self._position, frame in frames:
            self._frames = frames
            yield self._position, frame
            if self._position > number:
                yield number, frame  # a packet with no picture of its own shows the next one
            if self._position >= number:
                return
            self._frames = None
        raise ImageError(f"{self._file.name}: frame {number} is damaged")

    def close(self) -> None:
        """A later call opens the file again."""
        if self._container:
            self._container.close()
        self._container = self._frames = None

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
                    frames = dropwhile(lambda found: found[0] < number - MOST_IN_STRETCH, frames)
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
            container = self._container = self._container or open_video(self._file)
            with suppress(av.FFmpegError):  # a file with no index of its own may refuse
                container.seek(int(index.packets["time"][aim]), stream=video_stream(container))
                packets = whole_packets(container)
                for packet in islice(packets, 1):
                    if 0 <= (landed := index.number_of(packet)) <= wanted:
                        return islice(numbered(chain([packet], packets), landed), wanted - landed, None)
        self.close()
        self._container = open_video(self._file)
        return islice(numbered(whole_packets(self._container)), wanted, None)
