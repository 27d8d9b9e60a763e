"""What other tools say in their own ways: boxes apart from points, scores, marks and further fields."""

import pytest

from eyeline.core.attributes import Attribute, Kind
from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.store.edits import AttributeChange, Edit

RIGHT, LEFT = (50, 60), (90, 62)
EYES = [(*RIGHT, *LEFT)]
FIVE = [RIGHT, LEFT, (69, 85), (54, 104), (84, 105)]
BOX = '<box label="face" xtl="20" ytl="20" xbr="120" ybr="130"/>'


def point(label, xy, **more):
    return {"label": label, "points": [[xy[0] + 0.5, xy[1] + 0.5]], "shape_type": "point"} | more


def box(corners=((20, 20), (120, 130)), **more):
    return {"label": "face", "points": corners, "shape_type": "rectangle"} | more


def labelme(bench, *shapes, **options):
    return bench.load("a.json", {"shapes": shapes, "imagePath": "a.jpg"}, **options)


def cvat(bench, shapes, **options):
    return bench.load("a.xml", f'<annotations><image name="a.jpg">{shapes}</image></annotations>', **options)


def cvat_points(label, places, attributes="", more=""):
    text = ";".join(f"{x + 0.5},{y + 0.5}" for x, y in places)
    return f'<points label="{label}" points="{text}" {more}>{attributes}</points>'


def coco(bench, *annotations, images=({"id": 1, "file_name": "a.jpg"},)):
    categories = [
        {"id": 1, "name": "person", "keypoints": ["right_eye", "left_eye"]},
        {"id": 2, "name": "face"},
    ]
    usual = {"image_id": 1, "category_id": 1, "keypoints": [*RIGHT, 2, *LEFT, 2]}
    listed = [usual | each for each in annotations]
    return bench.load("a.json", {"images": images, "categories": categories, "annotations": listed})


def test_a_box_joins_the_points_that_it_holds(bench):
    eyes = point("right_eye", RIGHT, group_id=1), point("left_eye", LEFT, group_id=1)
    labelme(bench, box(flags={"smile": True}), *eyes)
    assert bench.eyes() == EYES
    assert bench.faces()[0].attributes == {"smile": True}
    skeleton = cvat_points("right_eye", [RIGHT]) + cvat_points("left_eye", [LEFT])
    cvat(bench, f'{BOX}<skeleton label="landmarks">{skeleton}</skeleton>', layer="cvat")
    assert bench.eyes(layer="cvat") == EYES


@pytest.mark.parametrize(
    ("more", "count"),
    [({}, 1), ({"bbox": [130, 20, 60, 60]}, 2), ({"bbox": [0, 0, 900, 900]}, 2), ({"iscrowd": 1}, 2)],
)
def test_only_the_faces_own_box_joins_it(bench, more, count):
    coco(bench, {}, {"category_id": 2, "keypoints": None, "bbox": [20, 20, 100, 110]} | more)
    assert len(bench.faces()) == count


@pytest.mark.parametrize("name", ["labelme", "cvat", "coco", "via", "label-studio", "yolo"])
def test_our_overlapping_faces_stay_apart(bench, name):
    faces = Face.from_eyes(RIGHT, LEFT, eyes_source=CLICKED), Face(x=70, y=75, size=100, eyes_source=CLICKED)
    bench.add("a.jpg", *faces)
    export_layer(bench.project, name, bench.folder / "out")
    bench.load("out", layer="back", format=name)
    assert len(bench.faces(layer="back")) == 2


def test_via_keeps_attributes_that_are_named_like_marks(bench):
    values = {"Occluded": 1.0, "score": 0.2, "visible": 0.0}
    for name in values:
        bench.project.apply(Edit("Define", [AttributeChange(None, Attribute(name, "face", Kind.NUMBER))]))
    bench.add("a.jpg", Face.from_eyes(RIGHT, LEFT, eyes_source=CLICKED, attributes=values))
    export_layer(bench.project, "via", bench.folder / "out.json")
    bench.load("out.json", layer="back")
    [face] = bench.faces(layer="back")
    assert face.visible_eyes
    assert face.attributes == values


@pytest.mark.parametrize(
    "more",
    [
        {"confidence": 0.8},
        {"bbox_score": 0.8},
        {"attributes": {"score": 0.8}},
        {"keypoint_scores": [0.1, 0.9]},
    ],
)
def test_any_coco_score_makes_an_estimate(bench, more):
    coco(bench, more)
    [face] = bench.faces()
    assert face.is_assisted
    assert (face.right_eye.visible, face.left_eye.visible) == ("keypoint_scores" not in more, True)


def test_an_edited_cvat_estimate_is_not_independent(bench):
    right = cvat_points("right_eye", [RIGHT], more='source="semi-auto"')
    cvat(bench, right + cvat_points("left_eye", [LEFT], more='source="auto"'))
    assert str(bench.faces()[0].eyes_source) == "accepted:cvat+edited"


@pytest.mark.parametrize(
    ("key", "value"), [("Occluded", True), ("is_hidden", 1), ("visible", False), ("score", 0.1)]
)
def test_marks_hide_one_point(bench, key, value):
    labelme(bench, point("right_eye", RIGHT, attributes={key: value}), point("left_eye", LEFT))
    right = cvat_points("right_eye", [RIGHT], f'<attribute name="{key}">{value}</attribute>')
    both = right + cvat_points("left_eye", [LEFT])
    cvat(bench, both, layer="loose")
    cvat(bench, f'<skeleton label="face">{both}</skeleton>', layer="skeleton")
    for layer in (None, "loose", "skeleton"):
        [face] = bench.faces(layer=layer)
        assert (face.right_eye.visible, face.left_eye.visible, face.attributes) == (False, True, {})
        assert face.is_assisted == (key == "score")


def test_points_keep_their_own_scores_and_attributes(bench):
    right = point("right_eye", RIGHT, score=0.1, flags={"closed": True})
    labelme(bench, right, point("left_eye", LEFT, score=0.9, flags={"closed": False}))
    [face] = bench.faces()
    assert (face.right_eye.visible, face.left_eye.visible, face.confidence) == (False, True, 0.5)
    assert face.attributes == {"right_eye_closed": True, "left_eye_closed": False}


def test_label_studio_scores_and_notes(bench):
    results = [
        {"type": "keypointlabels", "value": {"x": x, "y": 40, "keypointlabels": [label]}} | more
        for label, x, more in (
            ("right_eye", 25, {"score": 0.1}),
            ("left_eye", 45, {"meta": {"text": ["dim"]}}),
        )
    ]
    bench.load("a.json", [{"data": {"image": "a.jpg"}, "predictions": [{"score": 0.3, "result": results}]}])
    [face] = bench.faces()
    assert (face.right_eye.visible, face.left_eye.visible, face.note) == (False, True, "dim")


@pytest.mark.parametrize("are_both_here", [False, True])
def test_coco_images_with_one_name_and_two_paths_never_merge(bench, are_both_here):
    bench.images(*(("one/b.jpg", "two/b.jpg") if are_both_here else ("b.jpg",)))
    images = [
        {"id": n, "file_name": "b.jpg", "path": f"/sets/{d}/b.jpg"} for n, d in enumerate(("one", "two"), 1)
    ]
    plan = coco(bench, {}, {"image_id": 2, "keypoints": [120, 60, 2, 160, 60, 2]}, images=images)
    if are_both_here:
        assert (bench.eyes("one/b.jpg"), bench.eyes("two/b.jpg")) == (EYES, [(120, 60, 160, 60)])
    else:
        assert (len(plan.problems), bench.faces("b.jpg")) == (2, [])


@pytest.mark.parametrize(
    ("task", "cause"),
    [("<name>other.mp4</name>", "other.mp4"), ("<mode>annotation</mode>", "on still images")],
)
def test_cvat_tracks_of_other_media_are_refused(bench, task, cause):
    track = '<track label="face"><box frame="0" xtl="20" ytl="20" xbr="120" ybr="130"/></track>'
    with pytest.raises(EyelineError, match=cause):
        bench.load("t.xml", f"<annotations><meta><task>{task}</task></meta>{track}</annotations>")


def test_unread_coco_fields_are_counted(bench):
    plan = coco(bench, {"face_kpts": [1, 2, 1], "yaw": 0, "segmentation": [], "area": 5})
    assert plan.passed_over == {f'annotation fields named "{name}"': 1 for name in ("face_kpts", "yaw")}


@pytest.mark.parametrize("last", [1, 2])
def test_a_visibility_of_1_is_visible_where_there_is_no_2(bench, last):
    plans = [coco(bench, {"keypoints": [*RIGHT, 1, *LEFT, 1]}, {"keypoints": [120, 60, 1, 160, 60, last]})]
    bench.write("set/data.yaml", "kpt_shape: [2, 3]\nnames: [face]\nkpt_names: {0: [right_eye, left_eye]}")
    rows = f"0 0.3 0.5 0.4 0.5 0.2 0.4 1 0.4 0.4 1\n0 0.7 0.5 0.4 0.5 0.6 0.4 1 0.8 0.4 {last}"
    bench.write("set/labels/a.txt", rows)
    plans.append(bench.load("set/data.yaml", layer="yolo"))
    for plan, layer in zip(plans, (None, "yolo"), strict=True):
        assert [face.right_eye.visible for face in bench.faces(layer=layer)] == [last == 1] * 2
        assert len(plan.warnings) == (last == 1)


@pytest.mark.parametrize(("label", "points"), [("face", None), ("landmarks", None), ("marks", "five")])
def test_one_shape_may_list_a_faces_points(bench, label, points):
    cvat(bench, BOX + cvat_points(label, FIVE), points=points)
    shape = {"label": label, "shape_type": "points", "points": [[x + 0.5, y + 0.5] for x, y in FIVE]}
    labelme(bench, box(), shape, points=points, layer="labelme")
    assert bench.eyes() == bench.eyes(layer="labelme") == EYES


def test_two_eyes_in_one_shape_need_their_order(bench):
    with pytest.raises(EyelineError, match="--points"):
        cvat(bench, cvat_points("eyes", [LEFT, RIGHT]))
    cvat(bench, cvat_points("eyes", [LEFT, RIGHT]), points="left_eye,right_eye")
    assert bench.eyes() == EYES


def test_a_yolo_head_with_five_points(bench):
    bench.write("set/data.yaml", "kpt_shape: [5, 2]\nnames: [head]")
    points = " ".join(f"{(x + 0.5) / 200} {(y + 0.5) / 160}" for x, y in FIVE)
    bench.write("set/labels/a.txt", f"0 0.35 0.5 0.5 0.7 {points}")
    bench.load("set/data.yaml")
    assert bench.eyes() == EYES
