import numpy as np
import pytest
from PIL import Image

from benchmarks.clips import encode
from eyeline import core

GREY = np.full((48, 64, 3), 128, np.uint8)


def two(image, _):
    return [core.Face(x=x, y=20, size=10, roll=0, confidence=0.5 + x / 200) for x in (10, 50)]


@pytest.fixture
def clips(tmp_path, add_run):
    (folder := tmp_path / "clips").mkdir()
    for name in ("a.mp4", "b.mp4"):
        encode(folder / name, [GREY] * 6)
    for number in range(8, 12):
        Image.fromarray(GREY + number).save(folder / f"f{number}.png")
    with core.Project.open(folder) as project:
        add_run(project, "mine", two)
    return folder


def test_tracks_and_uncertain_frames_are_listed_for_each_clip(clips, command):
    lines = command("tracks", clips, "--numbered")[1].splitlines()
    assert lines[:3] == ["clip,track,first,last,faces,blinks", "a.mp4,track 1,0,5,6,", "a.mp4,track 2,0,5,6,"]
    assert lines[-1] == "f#.png,track 2,0,3,4,"
    assert "b.mp4,0,track 1 has a confidence of 0.55" in command("tracks", clips, "--uncertain", "1")[1]


def test_a_stretch_of_one_clip_is_accepted(clips, command):
    assert "holds 2 clips" in command("tracks", clips, "--accept", "track 2")[2]
    assert "It has: track 1, track 2" in command("tracks", clips / "b.mp4", "--accept", "track 3")[2]
    said = command("tracks", clips / "b.mp4", "--accept", "track 2", "--first", "2", "--person", "Ann")[2]
    assert 'Accepted 4 faces as "Ann"' in said
    assert "in two frames" in command("tracks", clips / "b.mp4", "--interpolate", "Ann")[2]
    with core.Project.open(clips) as project:
        assert [face.x for face in project.faces(project.layer(), project.image("b.mp4", 2))] == [50]


def test_a_track_is_plotted_with_its_smoothed_line(clips, command, tmp_path):
    assert command("timeline", clips, "--plots", tmp_path / "p", "--track", "track 2", "--smoothed")[0] == 0
    assert ">mine, smoothed<" in (tmp_path / "p" / "a.mp4-roll.svg").read_text("utf-8")


def test_an_export_is_limited_to_one_track(clips, command):
    export = "export", clips / "a.mp4", "--layer", "mine", "--format", "csv", "-o", "-", "--where"
    _, table, said = command(*export, "person=track 2")
    assert [line.split(",")[2] for line in table.splitlines()[1:]] == ["50.0"] * 6
    assert "6 of 12 faces" in said
    assert "leaves no image" in command(*export, "person=track 3")[2]


def test_accepting_from_an_unfinished_run_says_what_it_lacks(clips, command, add_run):
    with core.Project.open(clips) as project:
        add_run(project, "part", two, project.images()[:4])
    accept = "tracks", clips / "a.mp4", "--run", "part", "--accept"
    assert '"part" has no result for 2 of 5 frames.' in command(*accept, "track 1", "--first", "1")[2]
    assert "no result" not in command(*accept, "track 2", "--last", "3")[2]
