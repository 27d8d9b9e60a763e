import random

import numpy as np
import pytest

from benchmarks.clips import encode, number_in, with_number
from eyeline.core.errors import Cancelled, ImageError
from eyeline.core.estimators.executor import pieces
from eyeline.core.face import Face
from eyeline.core.progress import Progress
from eyeline.core.store.media import Media
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.store.sampling import Sampling
from eyeline.core.video import decoder, reader

FRAMES = 150
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=40:scenecut=0", "preset": "veryfast"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:keyint=41:scenecut=0:open-gop=1", "preset": "veryfast"}
QUICK_VPX = {"g": "40", "deadline": "realtime", "cpu-used": "8"}
CLIPS = {
    "b-frames.mp4": {"options": B_FRAMES},
    "open gop.mp4": {"options": OPEN_GOP},
    "variable.mp4": {"options": B_FRAMES, "variable_rate": True},
    "phone.mov": {"options": B_FRAMES, "rotation": -90},
    "upside down.mov": {"options": B_FRAMES, "rotation": 180},
    "hevc.mov": {
        "codec": "libx265",
        "options": {"x265-params": "keyint=40:log-level=0", "preset": "ultrafast"},
    },
    "variable.mkv": {"options": OPEN_GOP, "variable_rate": True},
    "h264.avi": {"options": B_FRAMES},
    "xvid.avi": {"codec": "mpeg4", "options": {"bf": "2", "g": "40"}},
    "jpeg.avi": {"codec": "mjpeg", "variable_rate": True},
    "vp8.webm": {"codec": "libvpx", "options": QUICK_VPX},
    "vp9 片.webm": {"codec": "libvpx-vp9", "options": QUICK_VPX},
}


def numbered_clip(folder, name, count=FRAMES):
    backdrop = np.random.default_rng(0).integers(60, 190, (4, 8, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    frames = (with_number(np.roll(backdrop, number, 1), number) for number in range(count))
    return encode(folder / name, frames, **CLIPS[name])


@pytest.mark.parametrize("name", CLIPS)
def test_a_frame_is_the_same_picture_by_stepping_seeking_or_going_back(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reader, "_BYTES_KEPT", 0)  # so that few reads are answered from memory
    with Project.open(numbered_clip(tmp_path, name)) as project:
        images = project.images()
        stepped = [project.pixels(image) for image in images]
        assert [number_in(pixels) for pixels in stepped] == list(range(FRAMES))
        assert project.size_of(images[9]) == (128, 64)
        assert project.cut_off_videos() == {}
        for number in (*random.Random(1).sample(range(FRAMES), 40), *range(90, 70, -1), FRAMES - 1, 0):
            assert np.array_equal(project.pixels(images[number]), stepped[number]), number


@pytest.fixture
def seen(monkeypatch):
    """Every frame that is decoded."""
    seen, real = [], decoder.decoded

    def counted(stream, packet):
        frames = real(stream, packet)
        seen.extend(frames)
        return frames

    monkeypatch.setattr(decoder, "decoded", counted)
    return seen


@pytest.mark.parametrize("name", ["b-frames.mp4", "open gop.mp4", "vp8.webm"])
def test_after_reading_ahead_no_step_in_either_direction_decodes(tmp_path, monkeypatch, seen, name):
    monkeypatch.setattr(reader, "_MOST_KEPT", 50)
    with Project.open(numbered_clip(tmp_path, name)) as project:
        images, place = project.images(), 122
        project.pixels(images[place])
        for step in [-1] * 120 + [1] * 30 + [-1] * 20:
            project.media.read_ahead(images[place], step, Progress())
            before, place = len(seen), place + step
            assert number_in(project.pixels(images[place])) == place
            assert len(seen) == before
    assert len(seen) < 3 * FRAMES


def test_reading_ahead_goes_on_from_where_it_was_cancelled(tmp_path, seen):
    class Impatient(Progress):
        def check(self):
            if len(seen) >= self.limit:
                raise Cancelled

    with Project.open(numbered_clip(tmp_path, "b-frames.mp4")) as project:
        images, progress = project.images(), Impatient()
        for progress.limit in range(5, 40, 5):
            with pytest.raises(Cancelled):
                project.media.read_ahead(images[40], -1, progress)
        assert [number_in(project.pixels(image)) for image in images[39::-1]] == list(range(39, -1, -1))
    assert len(seen) < 45


def test_the_workers_of_a_batch_run_share_out_the_decoding(tmp_path, seen):
    with Project.open(numbered_clip(tmp_path, "b-frames.mp4", 400)) as project:
        workers = [Media(tmp_path) for _ in range(2)]
        shares = enumerate(pieces(project, project.images(), 1))
        numbers = [number_in(workers[n % 2].pixels(image)) for n, piece in shares for image in piece]
        for worker in workers:
            worker.close()
    assert numbers == list(range(400))
    assert len(seen) == 400


@pytest.mark.parametrize("name", ["b-frames.mp4", "variable.mkv", "xvid.avi", "vp8.webm"])
def test_a_cut_off_file_gives_the_frames_that_it_has_and_keeps_later_labels(tmp_path, name):
    file = numbered_clip(tmp_path, name)
    with Project.open(file) as project:
        project.add_faces(project.layer(), project.image(name, 149), [Face.from_eyes((1, 1), (9, 1))])
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
        project.scan()
        *frames, labelled = project.images()
        assert (labelled.frame, labelled.missing) == (149, True)
        assert 30 < len(frames) < 140
        assert project.cut_off_videos() == {
            name: f"{name} is cut off, and gives its first {len(frames)} frames."
        }
        numbers = [number_in(project.pixels(image)) for image in frames]
        assert numbers[:-3] == list(range(len(frames) - 3))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"words " * 99, "not a video"),
        (b"ffconcat version 1.0\nfile jpeg.avi\n", "not a video"),
    ],
)
def test_a_bad_video_is_listed_once_with_its_cause(tmp_path, content, cause):
    numbered_clip(tmp_path, "jpeg.avi", 3)
    (tmp_path / "bad.mp4").write_bytes(content)
    with Project.open(tmp_path) as project:
        assert [str(image) for image in project.images()] == [
            "bad.mp4 #0",
            *(f"jpeg.avi #{n}" for n in range(3)),
        ]
        with pytest.raises(ImageError, match=f"^bad.mp4: .*{cause}"):
            project.pixels(project.images()[0])


def test_every_nth_thins_videos_and_numbered_stills_only_when_they_count_as_a_clip():
    images = [Image(n, "v.mp4", n) for n in range(5)] + [Image(9 + n, f"take2/f{n}.jpg") for n in range(3)]
    images.append(Image(20, "take2/cover.jpg"))
    assert [image.id for image in Sampling(2).thinned(images)] == [0, 2, 4, 9, 10, 11, 20]
    assert [image.id for image in Sampling(2, numbered=True).thinned(images)] == [0, 2, 4, 9, 11, 20]
