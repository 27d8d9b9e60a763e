import numpy as np

from benchmarks.clips import encode
from eyeline import core
from eyeline.core.evaluation.time_series import Series
from eyeline.core.reporting.charts.timeline import timeline_charts


def test_each_clip_gets_a_plot_of_each_angle_that_it_has(photos, command, add_run, tmp_path):
    for name in ("a.mp4", "sub/a.mp4"):
        encode(photos / name, [np.full((96, 128, 3), 128, np.uint8)] * 6)
    with core.Project.open(photos) as project:
        frames = [image for image in project.images() if image.frame is not None]
        assert "has an angle" in command("timeline", photos, "--plots", tmp_path / "p")[2]
        project.add_faces(project.layer(), frames[0], [core.Face(x=50, y=50, size=40, roll=3, person="Ann")])
        add_run(project, "mine", lambda i, _: [core.Face(x=50, y=50, size=40, roll=i.frame, yaw=9)], frames)
    assert command("timeline", photos, "--plots", tmp_path / "p")[0] == 0
    written = {file.relative_to(tmp_path / "p").as_posix(): file for file in tmp_path.glob("p/**/*.svg")}
    assert set(written) == {
        f"{clip}-{angle}.svg" for clip in ("a.mp4", "sub/a.mp4") for angle in ("roll", "yaw")
    }
    drawn = written["a.mp4-roll.svg"].read_text("utf-8")
    assert all(f">{text}<" in drawn for text in ("truth", "mine", "Time (s)"))
    assert 'labelled as "Bob"' in command("timeline", photos, "--plots", tmp_path / "p", "--person", "Bob")[2]
    assert "no video" in command("timeline", photos / "a.png", "--plots", tmp_path / "p")[2]


def test_a_line_breaks_at_a_gap_and_where_the_roll_wraps():
    rolls = np.array([1, np.nan, 2, np.nan, np.nan, np.nan, 179, -179, -178])
    angles = np.vstack([rolls, np.full((2, 9), np.nan)])
    line, dots = timeline_charts({"a": Series(angles, np.zeros(9, int))}, None, every=2)["roll"].series
    np.testing.assert_array_equal(line.y, [1, 2, np.nan, 179, np.nan, -179, -178])
    assert (dots.x.tolist(), dots.y.tolist()) == ([6], [179])


def test_a_line_breaks_where_another_track_takes_over():
    [line] = timeline_charts({"a": Series(np.ones((3, 4)), np.array([0, 0, 1, 1]))}, None)["yaw"].series
    np.testing.assert_array_equal(line.y, [1, 1, np.nan, 1, 1])
