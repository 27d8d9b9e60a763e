import csv
import io

import av
import numpy as np
import pytest
from PIL import Image

from benchmarks.clips import encode, number_in, with_number
from eyeline import core
from eyeline.core.colours import ESTIMATE, rgb

FRAMES = [with_number(np.full((120, 160, 3), 60, np.uint8), number) for number in range(12)]


def faces(image, _):
    first, second = (core.Face.from_eyes((x, 60), (x + 25, 60)) for x in (100, 20))
    return [] if image.frame == 5 else [first] if image.frame < 3 else [first, second]


@pytest.fixture
def filmed(tmp_path, add_run):
    (tmp_path / "in").mkdir()
    with core.Project.open(encode(tmp_path / "in" / "a.mov", FRAMES, variable_rate=True)) as project:
        add_run(project, "run", faces)
        yield project


def decoded(file):
    with av.open(str(file)) as video:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in video.decode(video=0)]


def test_any_part_of_a_run_is_exported_with_the_whole_clips_tracks(filmed):
    text, _ = core.export_text(filmed, "csv", core.ExportOptions(layer="run", images=filmed.images()[8:]))
    found = {(float(row["x"]), row["person"]) for row in csv.DictReader(io.StringIO(text))}
    assert found == {(112.5, "track 1"), (32.5, "track 2")}
    assert filmed.people(filmed.layer("run")) == {""}


@pytest.mark.parametrize("every", [1, 5])
def test_an_overlay_video_has_every_frame_at_its_time(filmed, every):
    filmed.sampling = core.Sampling(every)
    out = filmed.root / "drawn"
    core.export_layer(filmed, "overlays-video", out, core.ExportOptions(images=filmed.images()))
    times, pictures = zip(*decoded(out / "a.mov.mp4"), strict=True)
    assert times == pytest.approx([time for time, _ in decoded(filmed.root / "a.mov")][::every], abs=1e-4)
    assert list(map(number_in, pictures)) == list(range(0, 12, every))
    assert pictures[0][60, 100].tolist() == pytest.approx(rgb(ESTIMATE), abs=70)
    assert len(filmed.catch_up()) == len(pictures)  # the video does not join the project


def test_numbered_images_of_odd_and_differing_sizes_make_a_video(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number, size in enumerate([(101, 75), (50, 90), (101, 75)]):
        Image.new("L", size, 200).save(folder / f"f{number}.png")
    with core.Project.open(folder) as project:
        with pytest.raises(core.EyelineError, match="--numbered"):
            core.export_layer(project, "overlays-video", tmp_path / "out")
        project.sampling = core.Sampling(numbered=True)
        core.export_layer(project, "overlays-video", tmp_path / "out")
    found = [(round(time, 3), pixels.shape) for time, pixels in decoded(tmp_path / "out" / "f#.png.mp4")]
    assert found == [(time, (76, 102, 3)) for time in (0, 0.04, 0.08)]
