import numpy as np
import pytest

from benchmarks.clips import crossing
from eyeline import core
from eyeline.core.evaluation.time_series import Series, follow
from eyeline.core.labelling.tracks.linking import link
from eyeline.core.labelling.tracks.tracks import TrackCache
from eyeline.core.store.people import WhoIsWho


def linked(rows):
    """Each person's tracks, from rows of frame, x and person. Faces are 50 px, and jitter."""
    frames, x, people = np.array(rows, float).T
    dx, dy = np.random.default_rng(0).normal(0, 1, (2, len(x)))
    tracks = link(frames.astype(int), frames / 30, x + dx, dy, np.full(len(x), 50.0))
    return [sorted(set(tracks[people == each].tolist())) for each in np.unique(people)]


def two_crossing(image, _=None):
    """Told apart by their yaw. The second is hidden while they meet."""
    x = 4 * image.frame
    faces = [core.Face(x=x, y=50, size=50, yaw=10), core.Face(x=360 - x, y=50, size=50, yaw=-10)]
    return faces[: 1 if abs(image.frame - 45) < 5 else 2][:: 1 if image.frame % 3 else -1]


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("hidden_within", [0, 30])
@pytest.mark.parametrize("speeds", [(3, -3), (0, -2), (1, 4)])
def test_two_people_keep_their_tracks_through_a_crossing(speeds, hidden_within, every):
    rows = [
        (frame, speed * (frame - 60), who)
        for frame in range(0, 120, every)
        for who, speed in enumerate(speeds)
        if not who or abs((speeds[0] - speed) * (frame - 60)) >= hidden_within
    ]
    rows = [(frame, x, who) for frame, x, who in rows if frame != 60]  # nothing tells them apart there
    assert sorted(linked(rows)) == [[0], [1]]


@pytest.mark.parametrize(("gap", "tracks"), [(45, [0]), (70, [0, 1])])
def test_a_track_outlasts_a_short_gap_only(gap, tracks):
    assert linked([(frame, frame, 0) for frame in (*range(20), *range(20 + gap, 40 + gap))]) == [tracks]


def test_a_newcomer_elsewhere_or_where_another_left_is_a_new_track():
    leaving = [(frame, 100 - 5 * frame, 0) for frame in range(20)]
    assert linked(leaving + [(frame, 300, 1) for frame in range(20, 40)]) == [[0], [1]]
    assert linked(leaving + [(frame, 5 * (frame - 50), 1) for frame in range(50, 70)]) == [[0], [1]]


def test_a_face_that_goes_behind_another_does_not_take_its_place_after_a_miss():
    front = [(frame, 1.5 * frame, 0) for frame in range(60) if frame != 20]
    assert linked(front + [(frame, 84 - 1.5 * frame, 1) for frame in range(21)]) == [[0], [1]]


def test_a_crowd_keeps_its_tracks_through_a_gap():
    rows = [(frame, 90 * who + 8 * frame, who) for frame in (*range(9), *range(20, 29)) for who in range(40)]
    assert linked(rows) == [[who] for who in range(40)]


def test_a_second_box_on_a_face_does_not_take_its_track():
    assert linked([*((frame, 100, 0) for frame in range(60)), (30, 108, 1)]) == [[0], [1]]


def test_real_portraits_that_hide_each_other_keep_their_tracks():
    way, estimator = np.linspace(-130, 130, 36), core.create_estimator("eyenet")
    paths = np.array([[(240 + x, 120, 70, 0), (240 - x, 120, 70, 0)] for x in way])
    frames = crossing([core.portrait("astronaut"), core.portrait("grace_hopper")], paths)
    rows = [
        (n, *f.centre, f.size)
        for n, (pixels, _) in enumerate(frames)
        for f in estimator.estimate(pixels).faces
    ]
    numbers, x, y, size = np.array(rows).T
    tracks = link(numbers.astype(int), numbers / 30, x, y, size)
    assert len(rows) < 2 * len(way)
    assert [np.sign(x[tracks == each][[0, -1]] - 240).tolist() for each in set(tracks)] == [[-1, 1], [1, -1]]


def test_tracks_do_not_depend_on_the_order_of_the_results(filmed, tracks_of, add_run):
    whole = add_run(filmed, "whole", two_crossing)
    resumed = add_run(filmed, "resumed", two_crossing, filmed.images()[::-2])
    cache = TrackCache(filmed, tracks_of().clip)
    cache.current(resumed)
    rest = filmed.images()[::2]
    filmed.store_results(resumed, [core.Result(image, two_crossing(image)[::-1]) for image in rest])
    cache.note_change([resumed.id], [image.id for image in rest])
    for tracks in (tracks_of(whole), cache.current(resumed)):
        assert tracks.names == ["track 1", "track 2"]
        assert [set(tracks.faces["yaw"][rows]) for rows in tracks.rows] == [{10}, {-10}]
        assert [len(rows) for rows in tracks.rows] == [90, 81]


def test_an_estimators_own_names_are_kept_and_not_given_again(filmed, tracks_of, add_run):
    faces = [core.Face(x=0, y=0, size=9), core.Face(x=90, y=0, size=9, person="track 1")]
    tracks = tracks_of(add_run(filmed, "run", lambda *_: faces))
    assert [set(tracks.faces["x"][tracks.rows_of(name)]) for name in ("track 1", "track 2")] == [{90}, {0}]


def test_a_tracks_name_joins_no_two_clips(filmed, tracks_of, add_run):
    name = tracks_of(add_run(filmed, "run", two_crossing)).names[0]
    images = [
        core.Image(1, "a.mp4", 0),
        core.Image(2, "b.mp4", 0),
        core.Image(3, "a/1.png"),
        core.Image(4, "b/1.png"),
    ]
    assert len({WhoIsWho().person(image, name) for image in images}) == 4


def test_the_series_stays_with_the_labelled_person(filmed, tracks_of, add_run):
    run = add_run(filmed, "run", two_crossing)
    filmed.add_faces(filmed.layer(), filmed.images()[0], [core.Face(x=360, y=50, size=50, person="Ann")])
    for name in ("Ann", ""):
        yaws = follow([tracks_of(), tracks_of(run)], name)[1].angles[1]
        np.testing.assert_array_equal(yaws, [-10] * 41 + [np.nan] * 9 + [-10] * 40)


def test_smoothing_wraps_keeps_a_slope_and_stops_at_gaps_and_other_tracks():
    rolls = np.concatenate(
        [179 + np.tile([0, 2], 15) - np.tile([0, 360], 15), [np.nan], [0] * 9, np.arange(20, 40)]
    )
    raw = Series(np.array([rolls] * 3), np.repeat([0, -1, 0, 1], [30, 1, 9, 20]))
    smooth = raw.smoothed(np.arange(60) / 30, every=5).angles[0]
    assert np.abs(smooth[3:27]) == pytest.approx(180, abs=0.1)
    np.testing.assert_allclose(smooth[30:], rolls[30:], atol=1e-6)
    np.testing.assert_array_equal(raw.angles[0], rolls)


def test_least_certain_are_lost_faces_and_then_weak_ones_that_are_still_open(filmed, tracks_of, add_run):
    def faces(image, _):
        confidence = {10: 0.2, 11: 0.25, 70: 0.3}.get(image.frame, 0.9)
        return [] if 39 <= image.frame <= 41 else [core.Face(x=9, y=9, size=9, confidence=confidence)]

    def first_three():
        return [each.place for each in core.least_certain(filmed, tracks_of(), tracks_of(run))][:3]

    run = add_run(filmed, "run", faces)
    assert first_three() == [40, 10, 70]
    filmed.add_faces(filmed.layer(), filmed.images()[10], [core.Face(x=9, y=9, size=9)])
    assert first_three() == [40, 11, 70]


def test_without_confidence_the_largest_jump_is_least_certain(filmed, tracks_of, add_run):
    rolls = [179, -179] * 30 + [150] + [179] * 29
    run = add_run(filmed, "run", lambda image, _: [core.Face(x=9, y=9, size=9, roll=rolls[image.frame])])
    found = next(core.least_certain(filmed, tracks_of(), tracks_of(run)))
    assert (found.place, found.reason) == (60, "track 1 jumps 30.0°")
