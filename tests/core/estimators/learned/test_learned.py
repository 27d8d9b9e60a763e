import cv2
import numpy as np
import pytest

from eyeline.core import Eye, EyelineError, Face, Learned, Points, create_estimator, match_faces
from eyeline.core.estimators.learned.turned import with_turned_box
from eyeline.core.face import SIZE_PER_IPD
from eyeline.core.geometry.frame import as_xy
from tests.subjects import OWL, backdrop, draw_owl, owl_photo


def errors(face, truth):
    return np.linalg.norm(face.points_in(OWL).xy - truth.points_in(OWL).xy, axis=1) / truth.ipd


def test_five_labels_place_the_points_of_new_subjects(owls):
    photos, estimator = map(owl_photo, range(100, 106)), Learned(model=owls.model)
    table = np.array([errors(*estimator.estimate(pixels).faces, truth) for pixels, truth in photos])
    assert np.median(table, axis=0).max() < 0.07 and table[:, :2].max() < 0.04


def test_it_finds_every_face_of_a_group_and_none_where_there_is_none(owls):
    random, estimator = np.random.default_rng(1), Learned(model=owls.model)
    pixels = backdrop(random, (640, 480))
    assert estimator.estimate(pixels).faces == []
    places = (120 + 130j, 150), (420 + 110j, 60), (500 + 340j, 100), (200 + 380j, 45)
    truths = [draw_owl(pixels, random, *place) for place in places]
    faces = estimator.estimate(pixels).faces
    assert len(faces) == 4
    assert all(min(errors(face, truth).mean() for face in faces) < 0.12 for truth in truths)


def test_a_click_finds_a_face_that_is_too_small_for_the_search(owls):
    random, estimator = np.random.default_rng(2), Learned(model=owls.model)
    pixels = backdrop(random, (1600, 1200))
    truth = draw_owl(pixels, random, 900 + 300j, 40)
    assert errors(estimator.propose_at(pixels, (905, 303)), truth).mean() < 0.15
    assert estimator.propose_at(pixels, (200, 900)) is None


def test_a_saved_model_is_small_and_gives_the_same_answers(owls, tmp_path):
    owls.save(file := tmp_path / "owls.model")
    pixels, _ = owl_photo(100)
    loaded = create_estimator("learned", model=file)
    [ours], [theirs] = (each.estimate(pixels).faces for each in (loaded, Learned(model=owls.model)))
    assert (ours.points, ours.confidence) == (theirs.points, theirs.confidence)
    assert loaded.trained_on == owls.model.trained_on and len(loaded.trained_on) == 5
    assert file.stat().st_size < 500_000


def test_a_face_that_is_partly_covered_gets_less_confidence_there(owls):
    pixels, truth = owl_photo(101)
    [clear], _ = Learned(model=owls.model).estimate(pixels)
    cv2.circle(pixels, np.rint(truth.left_eye.point).astype(int), round(0.5 * truth.ipd), (90, 140, 90), -1)
    [covered], trace = Learned(model=owls.model).estimate(pixels)
    points = trace["faces"][0]["points"]
    assert covered.confidence < clear.confidence and points["left_eye"] < points["right_eye"]


def turned(owls, eye_share, profile=None):
    """An upright owl of size 100, with its eyes drawn together."""
    layout = owls.model.layout
    points = layout.shape * 100 / (SIZE_PER_IPD * abs(layout.shape[1] - layout.shape[0])) + 200 + 200j
    points[:2] = points[:2].mean() + eye_share * (points[:2] - points[:2].mean())
    return with_turned_box(Face(points=Points.of(OWL, as_xy(points))), layout, points, profile)


def test_a_turned_head_keeps_the_size_that_its_other_points_show(owls):
    frontal, profile = turned(owls, 1), turned(owls, 0.05)
    assert frontal.size == pytest.approx(100) and not frontal.own_box
    assert profile.size == pytest.approx(100, rel=0.15)
    assert all(match_faces([Face(points=profile.points)], [profile])[0])


def test_a_profile_takes_its_hidden_eye_and_its_way_up_from_eyenet(owls):
    eyes = {"right_eye": Eye(199, 180, False), "left_eye": Eye(201, 182)}
    profile = Face(x=200, y=200, size=110, roll=8, own_box=True, **eyes)
    face = turned(owls, 0.05, profile)
    assert (face.size, face.roll, face.right_eye.visible, face.left_eye.visible) == (110, 8, False, True)
    assert turned(owls, 1, profile).visible_eyes


@pytest.mark.parametrize("size", [(8, 8), (9, 3000), (2000, 11)])
def test_grey_pictures_of_odd_sizes_have_no_face(owls, size):
    assert Learned(model=owls.model).estimate(np.zeros(size, np.uint8)).faces == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "needs a newer Eyeline"),
        ({"head.fine": np.zeros((3, 5))}, "head.fine has the wrong shape"),
        ({"mean": np.full(5, np.nan)}, "impossible values"),
        ({"facts": np.array([{}], object)}, "damaged"),
    ],
)
def test_a_damaged_model_is_refused_with_its_cause(owls, tmp_path, change, cause):
    owls.save(tmp_path / "good.npz")
    with np.load(tmp_path / "good.npz") as arrays:
        np.savez(tmp_path / "bad.npz", **{**arrays, **change})
    with pytest.raises(EyelineError, match=cause):
        create_estimator("learned", model=tmp_path / "bad.npz")
