import numpy as np
import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, IMPORTED, Face
from eyeline.core.labelling import clicks
from eyeline.core.labelling.editing import add_face
from eyeline.core.labelling.head_fit import fit_head
from eyeline.core.labelling.mean_shape import with_shape
from eyeline.core.labelling.points import placing
from eyeline.core.labelling.scene import Scene
from eyeline.core.points import VISIBLE, Points
from eyeline.core.scheme import EYES, Scheme, built_in_scheme
from eyeline.core.store.records import Image, Layer

FIVE, IBUG, WFLW = map(built_in_scheme, ("five", "ibug68", "wflw98"))
EARS = Scheme.named("ears", ("right_ear", "left_ear", "chin"))
CLICKS = clicks.face_from_clicks((80, 100), (120, 110))


def whole_face(scheme):
    return Face(points=Points.of(scheme, np.array(scheme.shape) * 40 + 100), eyes_source=IMPORTED)


@pytest.mark.parametrize("scheme", [FIVE, IBUG, WFLW])
def test_shifting_and_turning_over_keep_points_and_eyes_together(scheme):
    face = whole_face(scheme)
    shifted, turned = clicks.shifted(face, None, (3, -2)), clicks.turned_over(face)
    assert shifted.points.xy == pytest.approx(face.points.xy + np.array([3, -2]))
    assert shifted.left_eye.x == pytest.approx(face.left_eye.x + 3)
    assert turned.points.xy == pytest.approx(face.points.xy[scheme.mirror])
    assert turned.right_eye == pytest.approx(face.left_eye)
    assert shifted.eyes_source.edited and turned.eyes_source.edited


def test_a_point_stays_untouched_until_it_is_set():
    points = whole_face(IBUG).points.with_untouched([0, 1, 30])
    assert set(points.states) == {VISIBLE}
    assert points.with_points({1: points[1]}).untouched == (0, 30)
    assert points.with_sides_swapped().untouched == (15, 16, 30)
    assert points.transformed(np.eye(2, 3)).in_scheme(FIVE).untouched == (2,)


def test_a_small_scheme_goes_on_by_clicks_and_two_eyes_need_no_more():
    assert placing.started(CLICKS, EYES) == (CLICKS, None)
    assert placing.started(CLICKS, FIVE) == (CLICKS, 2)
    profile = clicks.face_from_box((100, 100), 80, eye=(90, 90))
    assert placing.started(profile, FIVE) == (profile, 2)
    assert placing.started(profile, EYES) == placing.started(profile, IBUG) == (profile, None)


@pytest.mark.parametrize(("scheme", "untouched"), [(IBUG, 68), (WFLW, 96)])
def test_two_clicks_lay_down_a_large_scheme_and_leave_the_eyes_as_clicked(scheme, untouched):
    face, next_point = placing.started(CLICKS, scheme)
    assert (face.points.count, len(face.points.untouched), next_point) == (len(scheme), untouched, None)
    assert np.array(face.visible_eyes) == pytest.approx(np.array(CLICKS.visible_eyes))
    assert face.points.xy[scheme.keys.index("chin"), 1] > 150


def test_turning_over_lays_the_untouched_shape_the_other_way_up():
    turned = clicks.turned_over(with_shape(CLICKS, IBUG))
    assert turned.points.xy == pytest.approx(with_shape(clicks.turned_over(CLICKS), IBUG).points.xy)
    assert turned.points["p8"].y < 60 and len(turned.points.untouched) == 68


def test_refitting_draws_untouched_neighbours_after_a_placed_point_which_stays():
    laid = with_shape(CLICKS, IBUG)
    moved = placing.with_points_moved(laid, IBUG, [8], (0, 10))
    refitted = with_shape(moved, IBUG)
    assert refitted.points[8] == moved.points[8] and 8 not in refitted.points.untouched
    assert 7 < refitted.points[7].y - laid.points[7].y < 11
    assert refitted.roll == pytest.approx(CLICKS.roll)


def test_a_hidden_eye_stays_hidden_under_the_shape():
    face = with_shape(clicks.with_eye_hidden(CLICKS, "left", True), IBUG)
    assert (face.right_eye.visible, face.left_eye.visible) == (True, False)


def test_the_shape_says_what_it_lacks():
    with pytest.raises(EyelineError, match="no mean shape"):
        with_shape(CLICKS, EARS)
    with pytest.raises(EyelineError, match="both eyes"):
        with_shape(Face(x=0, y=0, size=50), IBUG)


def test_untouched_points_are_kept_or_removed_and_the_eyes_outlast_them():
    laid = with_shape(CLICKS, IBUG)
    kept = placing.with_points_kept(laid, IBUG, range(17))
    assert kept.points.untouched == tuple(range(17, 68)) and (kept.points.xy == laid.points.xy).all()
    rest = placing.without_points(kept, IBUG, kept.points.untouched)
    assert (rest.points.count, rest.roll) == (17, pytest.approx(CLICKS.roll))
    assert clicks.shifted(laid, None, (1, 1)).points.untouched == laid.points.untouched


def test_no_head_is_fitted_to_untouched_points():
    laid = with_shape(CLICKS, IBUG)
    assert fit_head(laid) is None
    assert fit_head(placing.with_points_kept(laid, IBUG, [30, 48, 54])).points == 5


def test_an_eye_that_is_a_point_decides_the_roll():
    face = whole_face(FIVE)
    moved = placing.with_points_moved(placing.with_points_hidden(face, FIVE, [1], True), FIVE, [1], (0, 40))
    assert (moved.roll, str(moved.eyes_source)) == (pytest.approx(45), "imported+edited")
    removed = placing.without_points(face, FIVE, [1])
    assert (removed.left_eye, removed.roll, removed.points.count) == (None, None, 4)
    assert placing.points_resumed(face, removed, FIVE) == [1]


def test_a_face_without_eyes_grows_with_its_points_unless_it_was_boxed():
    face, next_point = placing.started(placing.face_from_point(EARS, 0, (10, 10)), EARS)
    face = placing.with_point_at(face, EARS, next_point, (50, 20))
    assert (face.centre, face.size, face.eyes_source) == ((30, 15), 40, CLICKED)
    assert placing.with_point_at(clicks.face_from_box((0, 0), 99), EARS, 0, (5, 5)).size == 99


def test_a_face_started_over_an_estimators_points_is_assisted():
    found = Face(points=Points.of(EARS, [(10, 10), (50, 10), (30, 50)]))
    image, run = Image(1, "a.png"), Layer(name="net", is_run=True, scheme=EARS)
    scene = Scene(image, Layer(name="truth", scheme=EARS), run, estimates=[found])
    for point, is_assisted in (((11, 11), True), ((200, 11), False)):
        [change] = add_face(scene, placing.face_from_point(EARS, 0, point)).changes
        assert change.after.is_assisted == is_assisted


@pytest.mark.parametrize(
    ("chosen", "moved"),
    [([5], range(1, 16)), ([2, 6], [3, 4, 5]), ([58, 49], [48, 59]), ([60], range(61, 68))],
)
def test_spacing_moves_only_the_points_between_the_chosen_ones(chosen, moved):
    face = whole_face(IBUG)
    spaced = placing.spaced_evenly(face, IBUG, chosen)
    assert np.flatnonzero((spaced.points.xy != face.points.xy).any(axis=1)).tolist() == list(moved)


def test_spaced_points_are_equally_far_apart_on_their_curve():
    angles = np.array([0, 0.1, 0.3, 0.7, 0.9, 1.2, 1.5])
    arc = Scheme.numbered("arc", 7, lines=(tuple(range(7)),))
    points = Points.of(arc, 100 * np.column_stack([np.cos(angles), np.sin(angles)])).with_untouched([2])
    spaced = placing.spaced_evenly(Face(points=points), arc, [0]).points
    assert np.arctan2(*spaced.xy.T[::-1]) == pytest.approx(np.linspace(0, 1.5, 7), abs=0.005)
    assert np.linalg.norm(spaced.xy, axis=1) == pytest.approx(100, abs=0.5)
    assert spaced.untouched == (2,)
    with pytest.raises(EyelineError, match="Place p3 first"):
        placing.spaced_evenly(Face(points=points.with_points({3: None})), arc, [0])
    with pytest.raises(EyelineError, match="two ends"):
        placing.spaced_evenly(Face(points=points), arc, [0, 1])
