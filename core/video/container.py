"""Opening a video file, and getting packets and pictures out of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import av
import cv2
from av.container import InputContainer

from eyeline.core.errors import ImageError
from eyeline.core.geometry.pixels import MAX_PIXELS
from eyeline.core.images import OUT_OF_MEMORY, check_regular, check_size, has_memory_for, is_out_of_memory
from eyeline.core.threads import thread_count

Packet: TypeAlias = "av.Packet[av.VideoStream]"

_MOST_THREADS = 8
# PyAV 18 refuses a title that is not UTF-8 unless told otherwise. Later ones lack the argument.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@contextmanager
def video_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and not is_out_of_memory(error):
            raise
        raise ImageError(f"{file.name}: {_cause(error, file)}") from error


def _cause(error: Exception, file: Path) -> str:
    if file.is_file() and not file.stat().st_size:
        return "the file is empty"
    if isinstance(error, av.MemoryError) and has_memory_for(MAX_PIXELS):  # a damaged size asks for too much
        return f"damaged, or {OUT_OF_MEMORY}"
    if is_out_of_memory(error) or isinstance(error, BlockingIOError):  # the latter when no thread can start
        return OUT_OF_MEMORY
    return str(error.strerror) if isinstance(error, OSError) else "not a video, or cut off before its index"


def open_video(file: Path) -> InputContainer:
    check_regular(file)
    # A playlist under a video's name could otherwise make FFmpeg read other files or the network.
    options = {"format_whitelist": "mov,avi,matroska"}
    container: InputContainer = av.open(str(file.absolute()), "r", options=options, **_ANY_METADATA)
    stream = container.streams.best("video")
    try:
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ImageError(f"{file.name}: it holds no video that Eyeline can decode")
        decoder = stream.codec_context
        check_size(file, decoder.width, decoder.height)
    except ImageError:
        container.close()
        raise
    decoder.thread_type, decoder.thread_count = "AUTO", min(thread_count(), _MOST_THREADS)
    return container


def video_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    assert isinstance(stream, av.VideoStream)
    return stream


def whole_packets(container: InputContainer) -> Iterator[Packet]:
    """Up to the first damage. AVI records only the order of decoding, which then stands for `pts`."""
    is_avi = container.format.name == "avi"
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(video_stream(container)):
            if packet.size and not packet.is_corrupt:
                if is_avi:
                    packet.pts = packet.dts
                yield packet


def numbered(packets: Iterator[Packet], first: int = 0) -> Iterator[Packet]:
    """Timestamps can repeat, so each packet gets its number as `pts`. Its picture inherits that."""
    for packet_number, packet in enumerate(packets, first):
        packet.pts = packet_number
        yield packet


def decoded(stream: av.VideoStream, packet: "Packet | None") -> list[av.VideoFrame]:
    """None drains the decoder. A damaged packet gives nothing."""
    decoder = stream.codec_context
    try:
        return decoder.decode(packet)
    except (av.MemoryError, BlockingIOError):
        raise
    except av.FFmpegError as error:
        if has_memory_for(decoder.width * decoder.height):
            return []
        raise MemoryError from error
