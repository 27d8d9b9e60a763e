import csv
import io

import numpy as np
import pytest

from eyeline import core
from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.evaluation.time_series import follow

BLINK = [0.7, 0.2, 0.1, 0.4, 0.7]


def eye(*dips, usual=1.0):
    """Its openness in 90 frames. Each dip is its first frame and its shares of the usual."""
    values = np.ones(90)
    for first, shares in dips:
        values[first : first + len(shares)] = shares
    return values * usual


@pytest.fixture
def run_with(filmed, add_run):
    def add(right, left, every=1):
        def faces(image, _):
            values = zip(EYE_OPENNESS.values(), (right[image.frame], left[image.frame]), strict=True)
            seen = {name: float(value) for name, value in values if not np.isnan(value)}
            return [core.Face(x=30, y=20, size=20, roll=0, attributes=seen)]

        return add_run(filmed, "mine", faces, filmed.images()[::every])

    return add


@pytest.mark.parametrize(
    ("right", "left", "frames"),
    [
        pytest.param(*[eye((10, BLINK), (50, BLINK))] * 2, [12, 52], id="both eyes"),
        pytest.param(*[eye((10, BLINK), usual=0.4)] * 2, [12], id="narrow eyes"),
        pytest.param(*[eye((10, [0.3, 0.7, 0.2, 0.7, 0.3]))] * 2, [12], id="a noisy one"),
        pytest.param(eye((10, BLINK)), eye() * np.nan, [12], id="the only seen eye"),
        pytest.param(eye((10, BLINK)), eye(), [], id="a wink"),
        pytest.param(*[eye((10, [0.1] * 25))] * 2, [], id="shut for long"),
        pytest.param(*[eye((10, [0.7, 0.1, 0.2, 0.3] + [0.5] * 32))] * 2, [11], id="on looking down"),
        pytest.param(*[eye((10, [0.5] * 32 + [0.2, 0.1, 0.6]))] * 2, [43], id="on looking up again"),
        pytest.param(*[eye((10, [0.5, 0.45, 0.55] * 12))] * 2, [], id="only looking down"),
        pytest.param(*[eye((10, [0.2, 0.2, 0.05] * 12))] * 2, [], id="shut for long, with noise"),
        pytest.param(*[eye((10, [0.7] * 4))] * 2, [], id="a squint"),
        pytest.param(*[eye((0, BLINK[1:]), (87, BLINK[:3]))] * 2, [], id="cut off"),
        pytest.param(*[eye((10, BLINK), usual=0.1)] * 2, [], id="asleep"),
    ],
)
def test_what_counts_as_a_blink(run_with, tracks_of, right, left, frames):
    tracks = tracks_of(run_with(right, left))
    assert tracks.places[core.find_blinks(tracks, "track 1").rows].tolist() == frames


def test_blinks_are_counted_plotted_and_exported(filmed, run_with, tracks_of, command, tmp_path):
    run = run_with(eye((10, BLINK)), eye((10, BLINK), usual=0.8))
    [series] = follow([tracks_of(run)])
    assert series.blinks.tolist() == [12] and series.openness[[0, 12]] == pytest.approx([0.9, 0.09])
    assert command("tracks", tmp_path)[1].splitlines()[1] == "a.mp4,track 1,0,89,90,1"
    assert command("timeline", tmp_path, "--plots", tmp_path / "p", "--smoothed")[0] == 0
    drawn = (tmp_path / "p" / "a.mp4-eyes.svg").read_text("utf-8")
    assert ">mine, blinks<" in drawn and "smoothed" not in drawn
    text, _ = core.export_text(filmed, "csv", core.ExportOptions(layer="mine"))
    assert list(csv.DictReader(io.StringIO(text)))[12]["right_eye_open"] == "0.1"
    assert "eye_open" not in core.export_text(filmed, "csv")[0]


def test_each_face_is_listed_with_its_smoothed_angles_and_blinks(filmed, add_run, command, tmp_path):
    def faces(image, _):
        eyes = {"left_eye_open": float(eye((30, BLINK))[image.frame])}
        roll = image.frame / 2 + (-1) ** image.frame
        return [core.Face(x=30, y=20, size=20, roll=roll, person="=1", attributes=eyes)][: image.frame >= 10]

    add_run(filmed, "mine", faces)
    rows = list(csv.DictReader(io.StringIO(command("tracks", tmp_path, "--frames")[1])))
    assert len(rows) == 80 and [row["frame"] for row in rows if row["blink"] == "1"] == ["32"]
    assert float(rows[20].pop("smoothed_roll")) == pytest.approx(15, abs=0.01)
    assert ",".join(rows[20].values()) == "a.mp4,'=1,30,1,16,,,,,,0.7,0"


def test_the_right_eyes_column_comes_first_whichever_eye_was_seen_first(filmed, run_with):
    run_with(eye((0, [np.nan])), eye())
    text, _ = core.export_text(filmed, "csv", core.ExportOptions(layer="mine"))
    assert text.splitlines()[0].endswith("right_eye_open,left_eye_open")


def test_a_run_on_too_few_frames_gives_no_count(run_with, command, tmp_path):
    run_with(*[eye((10, BLINK))] * 2, every=5)
    _, listed, said = command("tracks", tmp_path, "--every", "5")
    assert listed.splitlines()[1] == "a.mp4,track 1,0,85,18," and "some would be missed" in said
