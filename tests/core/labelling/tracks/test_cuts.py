import numpy as np
import pytest

from benchmarks.clips import encode
from eyeline import core
from eyeline.core.labelling.tracks.linking import link

ANN, BOB = {"x": 50, "size": 40, "yaw": 0}, {"x": 54, "size": 42, "yaw": 7}


def tracks_in(tmp_path, add_run, shots, people, options=None):
    """A clip with a second of still noise for each shot, and a run that finds these people."""
    noise = np.random.default_rng(0).integers(0, 256, (3, 96, 128, 3), np.uint8)
    with core.Project.open(
        encode(tmp_path / "a.mp4", np.repeat(noise[shots], 30, 0), options=options)
    ) as project:
        run = add_run(project, "run", lambda image, _: [core.Face(y=40, **people[image.frame // 30])])
        clip = core.Clip.of(project, project.images()[0])
        labels, tracks = (core.read_tracks(project, layer, clip) for layer in (project.layer(), run))
        return tracks, core.accept_track(project, labels, tracks, "track 1").summary()


@pytest.mark.parametrize("options", [None, {"sc_threshold": "0"}], ids=["key frame", "no key frame"])
def test_a_cut_to_another_face_in_the_same_place_starts_a_track(tmp_path, add_run, options):
    tracks, said = tracks_in(tmp_path, add_run, [0, 1, 2], [ANN, BOB, BOB], options)
    assert [tracks.places[rows[[0, -1]]].tolist() for rows in tracks.rows] == [[0, 29], [30, 89]]
    assert said == 'Accepted 30 faces as "track 1".'


def test_a_track_goes_on_after_a_short_shot_of_someone_else(tmp_path, add_run):
    tracks, _ = tracks_in(tmp_path, add_run, [0, 1, 0, 1], [ANN, BOB, ANN, BOB])
    assert tracks.numbers.tolist() == ([0] * 30 + [1] * 30) * 2


@pytest.mark.parametrize(("shots", "people"), [([0, 0, 0], [ANN, BOB, BOB]), ([0, 0, 1], [ANN, BOB, ANN])])
def test_a_jump_without_a_cut_is_only_told(tmp_path, add_run, shots, people):
    tracks, said = tracks_in(tmp_path, add_run, shots, people)
    assert tracks.names == ["track 1"] and "changes suddenly" in said and "first at frame 30" in said


@pytest.mark.parametrize("yaws", [(30, -30), (-30, 30)])
def test_the_way_that_they_face_tells_apart_two_who_were_both_hidden(yaws):
    rows = [(frame, x, 0, yaw) for frame in range(10) for x, yaw in ((-10, 30), (10, -30))]
    rows += [(frame, 0, y, yaw) for frame in range(30, 40) for y, yaw in zip((-10, 10), yaws, strict=True)]
    frames, x, y, yaw = np.array(rows, float).T
    tracks = link(frames.astype(int), frames / 30, x, y, np.full(len(x), 50.0), yaw[:, None])
    assert [set(yaw[tracks == each]) for each in set(tracks)] == [{30}, {-30}]
