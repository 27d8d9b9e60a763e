"""Clips that are odd in one way each. Every frame shows its own number."""

import os
import random
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from benchmarks.clips import encode, number_in, with_number
from eyeline.core.errors import Cancelled, ImageError
from eyeline.core.files.stamps import Stamp
from eyeline.core.pictures.orientation import as_shown
from eyeline.core.progress import Progress
from eyeline.core.video import decoder, reader
from eyeline.core.video.index import clip_index
from eyeline.core.video.reader import ClipReaders
from eyeline.core.video.version_1 import as_version_1, resizing_since_version_1

FRAMES = 200
BACKDROP = cv2.resize(np.random.default_rng(0).integers(60, 190, (4, 8, 3), np.uint8), (128, 64))
PLAIN, B_FRAMES = "bframes=0:keyint=24", "bframes=3:b-adapt=0:keyint=25"
OPEN_GOP = f"{B_FRAMES}:open-gop=1"


def picture(number):
    return with_number(np.roll(BACKDROP, (number, 3 * number), (0, 1)), number)


def encoded(settings=PLAIN, numbers=range(FRAMES), codec="libx264", size=(128, 64), **properties):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = *size, "yuv420p", Fraction(1, 25)
    encoder.options = {
        "libx264": {"x264-params": f"scenecut=0:{settings}", "preset": "veryfast"},
        "libx265": {"x265-params": f"log-level=0:{settings}", "preset": "veryfast"},
    }.get(codec, {"g": "25"})
    for name, value in properties.items():
        setattr(encoder, name, value)
    packets = []
    for number in numbers:
        frame = av.VideoFrame.from_ndarray(cv2.resize(picture(number), size), "rgb24")
        frame = frame.reformat(
            format=encoder.pix_fmt, dst_color_range=encoder.color_range, dst_colorspace="itu601"
        )
        frame.pts, frame.time_base = number, encoder.time_base
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


def written(file, packets, codec="h264", time=lambda tick: tick, title="", seconds_of_sound=0):
    """`time` changes the timestamps, which count frames."""
    with av.open(str(file), "w") as output:
        output.metadata["title"] = title
        stream = output.add_mux_stream(codec, rate=25, width=128, height=64)
        sound = output.add_stream("pcm_s16le", 8000, layout="mono") if seconds_of_sound else None
        for original in packets:
            packet = av.Packet(bytes(original))
            packet.stream, packet.time_base, packet.is_keyframe = (
                stream,
                Fraction(1, 25),
                original.is_keyframe,
            )
            packet.pts, packet.dts, packet.duration = time(original.pts), time(original.dts), 1
            output.mux(packet)
        for second in range(seconds_of_sound):
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
            frame.sample_rate, frame.pts = 8000, 8000 * second
            output.mux(sound.encode(frame))
    return file


def changed(packets, change):
    for number, packet in enumerate(packets):
        change(number, packet)
    return packets


def in_decoding_order(number, packet):
    packet.pts = packet.dts = number


def as_key(number, packet):
    packet.is_keyframe = True


def replaced(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))
    return file


def with_edits(file, *spans):
    """An MP4 that shows these ranges of its frames. Its header is at its end, and so can grow."""
    with av.open(str(file)) as container:
        ticks = round(1 / (25 * float(container.streams.video[0].time_base)))
    content = bytearray(file.read_bytes())
    at, scale_at = content.rindex(b"elst") - 4, content.rindex(b"mvhd") + 16
    size, _, delay = struct.unpack_from(">I12xIi", content, at)
    [scale] = struct.unpack_from(">I", content, scale_at)
    rows = b"".join(struct.pack(">IiI", len(s) * scale // 25, delay + s[0] * ticks, 1 << 16) for s in spans)
    content[at : at + size] = struct.pack(">I4sII", 16 + len(rows), b"elst", 0, len(spans)) + rows
    for parent in (content.rindex(kind, 0, at) - 4 for kind in (b"moov", b"trak", b"edts")):
        grown = int.from_bytes(content[parent : parent + 4]) + 16 + len(rows) - size
        content[parent : parent + 4] = grown.to_bytes(4)
    file.write_bytes(content)
    return file


def with_matrix(file, a, b, c, d):
    content = bytearray(file.read_bytes())
    matrix = [value << 16 for value in (a, b, 0, c, d, 0, 0, 0, 1 << 14)]
    struct.pack_into(">9i", content, content.rindex(b"tkhd") + 44, *matrix)
    file.write_bytes(content)
    return file


def repeating(tick):
    return tick - (tick % 10 == 9)


REFRESH = "intra-refresh=1:keyint=24"
ALL = range(FRAMES)
# How to make each, and the numbers that it shows.
CLIPS = {
    "refresh.mp4": (lambda f: written(f, encoded(REFRESH)), ALL),
    "refresh.mkv": (lambda f: written(f, encoded(f"{REFRESH}:bframes=0")), ALL),
    "refresh hevc.mkv": (lambda f: written(f, encoded(REFRESH, codec="libx265"), "hevc"), ALL),
    "open gop hevc.mp4": (lambda f: written(f, encoded(OPEN_GOP, codec="libx265"), "hevc"), ALL),
    "repeated times.mkv": (lambda f: written(f, encoded(), time=repeating), ALL),
    "repeated and reordered.mkv": (lambda f: written(f, encoded(OPEN_GOP), time=repeating), ALL),
    "one time.mkv": (lambda f: written(f, encoded(), time=lambda tick: 0), ALL),
    "decoding times.mkv": (lambda f: written(f, changed(encoded(B_FRAMES), in_decoding_order)), ALL),
    "decoding times.mp4": (lambda f: written(f, changed(encoded(B_FRAMES), in_decoding_order)), ALL),
    "late start.mkv": (lambda f: written(f, encoded(B_FRAMES), time=lambda tick: tick + 1500), ALL),
    "late start.mp4": (lambda f: written(f, encoded(B_FRAMES), time=lambda tick: tick + 1500), ALL),
    "late start.avi": (lambda f: written(f, encoded(), time=lambda tick: tick + 100), ALL),
    "pause.mkv": (lambda f: written(f, encoded(B_FRAMES), time=lambda tick: tick + 900 * (tick > 60)), ALL),
    "longer sound.mkv": (
        lambda f: replaced(written(f, encoded(), seconds_of_sound=12), b"DURATION", b"UNTITLED"),
        ALL,
    ),
    "odd duration.mkv": (lambda f: replaced(written(f, encoded()), b"00:00:08.", b"a while.."), ALL),
    "latin title.mkv": (lambda f: replaced(written(f, encoded(), title="cafe"), b"cafe", b"caf\xe9"), ALL),
    "false keys.mp4": (lambda f: written(f, changed(encoded(B_FRAMES), as_key)), ALL),
    "false keys.avi": (lambda f: written(f, changed(encoded(codec="mpeg4"), as_key), "mpeg4"), ALL),
    "interlaced.mp4": (lambda f: written(f, encoded(f"{B_FRAMES}:interlaced=1")), ALL),
    "starts mid group.mkv": (lambda f: written(f, encoded(codec="libvpx")[10:], "vp8"), range(25, FRAMES)),
    "starts in open gop.mkv": (
        lambda f: written(f, from_second_key(encoded(f"{OPEN_GOP}:keyint=27"))),
        range(27, FRAMES),
    ),
    "trimmed.mp4": (lambda f: with_edits(written(f, encoded(B_FRAMES)), range(60, 140)), range(60, 140)),
    "spliced.mp4": (
        lambda f: with_edits(written(f, encoded()), range(110, 180), range(5, 70), range(60, 90)),
        [*range(110, 180), *range(5, 70), *range(60, 90)],
    ),
    "new size.mkv": (
        lambda f: written(
            f, encoded(numbers=range(90)) + encoded(numbers=range(90, FRAMES), size=(256, 128))
        ),
        ALL,
    ),
}


def from_second_key(packets):
    return packets[[number for number, packet in enumerate(packets) if packet.is_keyframe][1] :]


def index_of(file):
    return clip_index(file, Stamp.of(file))


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr(reader, "_BYTES_KEPT", 0)  # so that few reads are answered from memory
    readers = ClipReaders()
    yield readers.read
    readers.close()


@pytest.mark.parametrize("name", CLIPS)
def test_frame_n_is_the_nth_picture_by_any_route(tmp_path, read, name):
    make, numbers = CLIPS[name]
    index = index_of(file := make(tmp_path / name))
    stepped = [read(file, number) for number in range(len(index))]
    assert [number_in(pixels) for pixels in stepped] == list(numbers)
    assert {pixels.shape for pixels in stepped} == {(64, 128, 3)}
    assert not index.is_cut_off
    assert index.seconds[0] == 0 and (np.diff(index.seconds) >= 0).all()
    for number in (*random.Random(1).sample(range(len(index)), 60), *range(70, 40, -1)):
        assert np.array_equal(read(file, number), stepped[number]), number


def test_a_jump_in_a_gradually_refreshed_clip_does_not_decode_from_the_start(tmp_path, monkeypatch, read):
    file, seen, real = written(tmp_path / "a.mp4", encoded(REFRESH, range(900))), [], decoder.decoded
    monkeypatch.setattr(decoder, "decoded", lambda *arguments: seen.append(1) or real(*arguments))
    assert number_in(read(file, 870)) == 870
    assert len(seen) < 300


@pytest.mark.parametrize("name", ["late start.mkv", "longer sound.mkv", "repeated times.mkv"])
def test_an_odd_clip_that_is_cut_off_says_so(tmp_path, name):
    file = CLIPS[name][0](tmp_path / name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert index_of(file).is_cut_off


# A point (x, y) is shown at (ax + cy, bx + dy).
MATRICES = {1: (1, 0, 0, 1), 2: (-1, 0, 0, 1), 3: (-1, 0, 0, -1), 4: (1, 0, 0, -1)}
MATRICES |= {5: (0, 1, 1, 0), 6: (0, 1, -1, 0), 7: (0, -1, -1, 0), 8: (0, -1, 1, 0)}


def spot_in(pixels):
    y, x = np.nonzero((pixels[..., 0] > 240) & (pixels[..., 1] > 240))
    return x.mean(), y.mean()


@pytest.mark.parametrize("orientation", MATRICES)
@pytest.mark.parametrize(
    ("aspect", "width"), [(Fraction(1), 128), (Fraction(4, 3), 171), (Fraction(3, 4), 96)]
)
def test_a_frame_is_stretched_turned_and_mirrored_and_old_labels_follow(
    tmp_path, read, orientation, aspect, width
):
    packets = encoded(numbers=[2], sample_aspect_ratio=aspect)
    plain = written(tmp_path / "plain.mkv", packets)
    file = with_matrix(written(tmp_path / "a.mp4", packets, title="new"), *MATRICES[orientation])
    assert read(plain, 0).shape == (64, width, 3)
    assert np.array_equal(read(file, 0), as_shown(read(plain, 0), orientation))
    picture = index_of(file).picture
    assert picture == (index_of(plain).picture.digest, *read(file, 0).shape[1::-1], orientation)

    with av.open(str(file)) as container:
        frame = next(container.decode(video=0))
        released = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    before, numbers = as_version_1(file)
    assert numbers == [0]
    assert before.transform_to(picture) @ [*spot_in(released), 1] == pytest.approx(
        spot_in(read(file, 0)), abs=0.6
    )


def test_a_frame_of_another_shape_gets_bars_and_is_not_stretched(tmp_path, read):
    file = written(tmp_path / "a.mkv", encoded(numbers=[0]) + encoded(numbers=[1], size=(128, 128)))
    pixels = read(file, 1)
    assert not pixels[:, :32].any() and not pixels[:, 96:].any()
    assert np.abs(pixels[:, 32:96].astype(int) - cv2.resize(picture(1), (64, 64))).mean() < 6


@pytest.mark.parametrize("orientation", [1, 5, 6])
def test_old_labels_follow_a_frame_of_another_size(tmp_path, read, orientation):
    packets = encoded(numbers=[1]) + encoded(numbers=[2], size=(256, 256))
    file = with_matrix(written(tmp_path / "a.mp4", packets), *MATRICES[orientation])
    with av.open(str(file)) as container:
        *_, frame = container.decode(video=0)
        released = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    [(number, resizing)] = resizing_since_version_1(file, [0, 1]).items()
    moved = as_version_1(file)[0].transform_to(index_of(file).picture) @ [*spot_in(released), 1]
    assert number == 1
    assert resizing @ [*moved, 1] == pytest.approx(spot_in(read(file, 1)), abs=0.6)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("colour_range", [1, 2], ids=["limited", "full"])
def test_either_colour_range_gives_the_true_colours(tmp_path, read, pixel_format, colour_range):
    packets = encoded("qp=4", [5], pix_fmt=pixel_format, color_range=colour_range)
    assert np.abs(read(written(tmp_path / "a.mkv", packets), 0).astype(int) - picture(5))[10:].mean() < 2.5


def test_other_pictures_or_another_choice_of_them_give_another_digest(tmp_path):
    files = [
        written(tmp_path / "whole.mp4", encoded()),
        written(tmp_path / "last differs.mp4", changed(encoded(numbers=[*ALL[:-1], 999]), in_decoding_order)),
        with_edits(written(tmp_path / "trimmed.mp4", encoded()), range(3, FRAMES)),
    ]
    assert len({index_of(file).picture.digest for file in files}) == 3


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("repeated times.mkv", [number for number in ALL if number % 10 != 9]),
        ("late start.mkv", list(ALL)),
        ("trimmed.mp4", list(range(80))),
    ],
)
def test_the_frame_numbers_of_version_1_lead_to_the_same_pictures(tmp_path, name, numbers):
    assert as_version_1(CLIPS[name][0](tmp_path / name))[1] == numbers


@pytest.mark.parametrize("calls", [5, FRAMES + 50], ids=["reading", "decoding"])
def test_indexing_can_be_cancelled_and_is_then_done_once(tmp_path, calls):
    file, left = CLIPS["decoding times.mkv"][0](tmp_path / "a.mkv"), iter(range(calls))

    def check():
        if next(left, None) is None:
            raise Cancelled

    (stopped := Progress()).check = check
    with pytest.raises(Cancelled):
        clip_index(file, Stamp.of(file), stopped)
    assert index_of(file) is clip_index(file, Stamp.of(file), stopped)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_named_like_a_video_is_refused(tmp_path, read):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(ImageError, match="not a regular file"):
        read(tmp_path / "a.mp4", 0)


@pytest.mark.parametrize("error", [MemoryError(), av.error.MemoryError(12, "Cannot allocate memory")])
def test_too_little_memory_is_named_as_the_cause(tmp_path, monkeypatch, read, error):
    def decoded(stream, packet):
        raise error

    monkeypatch.setattr(decoder, "decoded", decoded)
    with pytest.raises(ImageError, match=r"^a\.mkv: .*there is not enough memory"):
        read(written(tmp_path / "a.mkv", encoded(numbers=[0])), 0)


def test_a_crop_in_the_header_makes_another_picture(tmp_path):
    def cropped(side):
        with av.open(str(plain)) as source, av.open(str(file := tmp_path / f"{side}.mp4"), "w") as output:
            stream = output.add_stream_from_template(video := source.streams.video[0])
            crop = av.BitStreamFilterContext(f"h264_metadata=crop_{side}=16", video, stream)
            for packet in (new for old in source.demux() if old.size for new in crop.filter(old)):
                packet.stream = stream
                output.mux(packet)
        return file

    plain = encode(tmp_path / "plain.mp4", map(picture, range(5)))
    files = plain, cropped("top"), cropped("bottom")
    assert len({index_of(file).picture.digest for file in files}) == 3
