"""Points' scores and states on any scale, and images that a file gives by number."""

import numpy as np
import pytest

from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.scheme import built_in_scheme

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
FACE = {"id": 1, "name": "face", "keypoints": ["right_eye", "left_eye"]}
BODY = ["nose", "left_eye", "right_eye", *(f"joint{at}" for at in range(14))]
KEYPOINTS = [100, 80, 1, 120, 60, 1, 80, 60, 1, *[0] * 42]
EYES = [(80, 60, 120, 60)]


def coco(*annotations, names=("a.jpg",), category=FACE):
    return {
        "images": [{"id": at, "file_name": name} for at, name in enumerate(names, 1)],
        "categories": [category],
        "annotations": [{"image_id": 1, "category_id": 1} | each for each in annotations],
    }


def labelme(right, left):
    points = (("right_eye", 80.5, right), ("left_eye", 120.5, left))
    shapes = [{"label": n, "points": [[x, 60.5]], "shape_type": "point", "score": s} for n, x, s in points]
    return {"shapes": shapes, "imagePath": "a.jpg"}


def cvat(right, left):
    points = "".join(
        f'<points label="{name}" points="{x},60.5"><attribute name="score">{score}</attribute></points>'
        for name, x, score in (("right_eye", 80.5, right), ("left_eye", 120.5, left))
    )
    return f'<annotations><version>1.1</version><image id="0" name="a.jpg">{points}</image></annotations>'


def yolo(right, left):
    return f"0 0.5 0.5 0.4 0.5 {80.5 / 200} {60.5 / 160} {right} {120.5 / 200} {60.5 / 160} {left}"


SCORED = {
    "scores.csv": lambda r, s: f"{HEADER},right_eye_score,left_eye_score\na.jpg,80,60,120,60,{r},{s}",
    "visible.csv": lambda r, s: f"{HEADER},right_eye_vis,left_eye_vis\na.jpg,80,60,120,60,{r},{s}",
    "triples.json": lambda r, s: coco({"keypoints": [80, 60, r, 120, 60, s]}),
    "apart.json": lambda r, s: coco({"keypoints": [80, 60, 2, 120, 60, 2], "keypoint_scores": [r, s]}),
    "a.json": labelme,
    "cvat.xml": cvat,
    "a.txt": yolo,
}


@pytest.mark.parametrize("scores", [(0.12, 0.97), (12, 97), (12.5, 97.5), (0.3, 1.2)])
@pytest.mark.parametrize("name", SCORED)
def test_a_low_score_hides_its_point_on_either_scale(bench, name, scores):
    bench.load(name, SCORED[name](*scores))
    [face] = bench.faces()
    assert bench.eyes() == EYES and (face.right_eye.visible, face.left_eye.visible) == (False, True)
    assert face.is_assisted and (face.confidence or 0) <= 1


@pytest.mark.parametrize("scores", [(4, 9.5), (120, 255)])
@pytest.mark.parametrize("name", SCORED)
def test_scores_on_an_unknown_scale_are_refused(bench, name, scores):
    try:
        [said] = bench.load(name, SCORED[name](*scores)).problems
    except FormatError as error:
        said = error
    assert "neither from 0 to 1 nor from 0 to 100" in str(said) and not bench.faces()


def test_a_header_settles_the_scale_of_scores(bench):
    bench.load("s.csv", f"{HEADER},right_eye_score (%),left_eye_score (%)\na.jpg,80,60,120,60,2,30%")
    assert not bench.faces()[0].right_eye.visible and not bench.faces()[0].left_eye.visible


@pytest.mark.parametrize("name", ["triples.json", "a.txt"])
def test_one_face_whose_states_are_all_1_is_visible(bench, name):
    [warning] = bench.load(name, SCORED[name](1, 1)).warnings
    assert bench.faces()[0].visible_eyes and "taken to mean visible" in warning.reason


def via(size, x):
    regions = [
        {"shape_attributes": {"name": "point", "cx": at, "cy": 60}, "region_attributes": {"name": name}}
        for name, at in (("right_eye", x), ("left_eye", x + 40))
    ]
    return {f"a.jpg{size}": {"filename": "a.jpg", "size": size, "regions": regions, "file_attributes": {}}}


LISTED_TWICE = {
    "coco.json": coco(
        {"keypoints": [20, 60, 2, 60, 60, 2]},
        {"image_id": 2, "keypoints": [120, 60, 2, 160, 60, 2]},
        names=("a.jpg", "a.jpg"),
    ),
    "cvat.xml": "<annotations><version>1.1</version>"
    + "".join(
        f'<image id="{x}" name="a.jpg"><points label="right_eye" points="{x},60"/>'
        f'<points label="left_eye" points="{x + 40},60"/></image>'
        for x in (20, 120)
    )
    + "</annotations>",
    "via.json": via(1000, 20) | via(2000, 120),
}


@pytest.mark.parametrize("name", LISTED_TWICE)
def test_two_images_with_one_name_never_merge_unasked(bench, name):
    problems = bench.load(name, LISTED_TWICE[name]).problems
    assert [p.reason.partition(",")[0] for p in problems] == ['2 of its images are named "a.jpg"'] * 2
    assert not bench.faces() and bench.load(name, check=False).added == 2


def test_whole_body_gives_68_points_and_otherwise_the_eyes(bench):
    xy = np.array(built_in_scheme("ibug68").shape) * 40 + (100, 60)
    points = np.column_stack([xy, np.ones(68)]).ravel().tolist()
    document = coco(
        {"keypoints": KEYPOINTS, "face_valid": True, "face_kpts": points},
        {"image_id": 2, "keypoints": KEYPOINTS, "face_valid": False, "face_kpts": [0] * 204},
        names=("a.jpg", "b.jpg"),
        category={"id": 1, "name": "person", "keypoints": BODY},
    )
    plan = bench.images("b.jpg").load("wholebody.json", document)
    [face] = bench.faces()
    assert plan.layer.scheme.name == "ibug68" and not face.is_assisted and bench.eyes("b.jpg") == EYES
    assert face.points.xy == pytest.approx(xy) and face.visible_eyes
    assert +plan.passed_over == {"sets of body keypoints, in a file with face points": 2}


def results(image_id):
    return [{"image_id": image_id, "category_id": 1, "keypoints": KEYPOINTS, "score": 0.9}]


@pytest.mark.parametrize("place", ["val.json", "annotations/val.json", "photos/val.json"])
def test_a_results_list_takes_its_images_from_the_file_of_its_set(bench, place):
    person = {"id": 1, "name": "person", "keypoints": BODY}
    bench.images("b.jpg").write(place, coco(names=("a.jpg", "b.jpg"), category=person))
    plan = bench.load("results.json", results(2), as_run=True)
    assert bench.eyes("b.jpg", "results") == EYES and "those of val.json" in str(*plan.warnings)
    assert bench.marks("a.jpg", "results").done and not bench.faces("a.jpg", "results")


def test_a_results_list_between_two_sets_is_refused(bench):
    bench.write("train.json", coco(names=("b.jpg",)))
    bench.write("val.json", coco())
    with pytest.raises(FormatError, match=r"one thing in train\.json, and another in val\.json"):
        bench.load("results.json", results(1), as_run=True)


@pytest.mark.parametrize(
    ("name", "image_id"),
    [("val2017/000000000139.jpg", 139), ("COCO_val2014_000000000139.jpg", 139.0), ("b.jpg", "b.jpg")],
)
def test_a_results_list_finds_images_that_are_named_after_their_ids(bench, name, image_id):
    assert not bench.images(name).load("results.json", results(image_id), as_run=True).problems
    assert bench.eyes(name, "results") == EYES and bench.faces(name, "results")[0].visible_eyes


def test_a_results_list_does_not_guess_from_any_number_in_a_name(bench):
    with pytest.raises(FormatError, match="Put the COCO file of its set"):
        bench.images("139.jpg").load("results.json", results(139), as_run=True)
