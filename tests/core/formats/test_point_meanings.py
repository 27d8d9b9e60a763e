"""What a tool's points and shapes are taken for, and which of them are absent, hidden or estimated."""

import numpy as np
import pytest

from benchmarks.clips import encode
from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.known_layouts import known_layout

EYES = [(80, 40, 120, 40)]
FIVE = [(80, 40), (120, 40), (100, 58), (85, 80), (115, 80)]
NOSE_FIRST = [(100, 55), (120, 40), (80, 40), (145, 45), (55, 45)]
RING = [(-8, 0), (-3, -3), (3, -3), (8, 0), (3, 3), (-3, 3)]


def ring(x, y=40):
    return [(x + across, y + down) for across, down in RING]


def yolo(bench, points, states=2, ending="", about="", **options):
    triples = zip(points, np.broadcast_to(states, len(points)), strict=True)
    row = " ".join(f"{(x + 0.5) / 200} {(y + 0.5) / 160} {state}" for (x, y), state in triples)
    bench.write("set/labels/a.txt", f"0 0.5 0.4 0.4 0.5 {row} {ending}")
    about = about if "names:" in about else f"{about}\nnames: [face]"
    return bench.load("set/data.yaml", f"kpt_shape: [{len(points)}, 3]\n{about}", **options)


def coco(bench, faces, names=(), category="face", **more):
    annotations = [{"image_id": 1, "category_id": 1, "keypoints": np.ravel(f).tolist()} | more for f in faces]
    categories = [{"id": 1, "name": category, "keypoints": names}]
    images = [{"id": 1, "file_name": "a.jpg"}]
    return bench.load("c.json", {"images": images, "categories": categories, "annotations": annotations})


def shape(label, kind, points, **more):
    return {"label": label, "shape_type": kind, "points": (np.array(points) + 0.5).tolist()} | more


def labelme(bench, *shapes):
    return bench.load("a.json", {"imagePath": "a.jpg", "shapes": shapes})


def studio(bench, *results):
    return bench.load("s.json", [{"data": {"image": "a.jpg"}, "annotations": [{"result": results}]}])


def cvat(bench, shapes, name="a.jpg"):
    return bench.load("c.xml", f'<annotations><image name="{name}">{shapes}</image></annotations>')


@pytest.mark.parametrize("about", ["", "flip_idx: [0, 2, 1, 4, 3]"])
def test_five_points_that_start_with_the_nose(bench, about):
    yolo(bench, NOSE_FIRST, about=about)
    assert bench.eyes() == EYES


@pytest.mark.parametrize("order", [(0, 2, 1, 3, 4), (2, 0, 1, 3, 4), (0, 3, 2, 1, 4), (1, 0, 2, 4, 3)])
def test_five_points_in_another_order_are_refused(bench, order):
    with pytest.raises(EyelineError, match=r"--points|--swap-eyes"):
        yolo(bench, [FIVE[at] for at in order])


def test_mirrored_points_come_right_with_the_option(bench):
    yolo(bench, [FIVE[at] for at in (1, 0, 2, 4, 3)], swap_eyes=True)
    assert bench.eyes() == EYES


def test_one_odd_face_does_not_decide_the_layout(bench):
    faces = [[(x + step, y, 1) for x, y in FIVE] for step in (-60, 0, 60)]
    faces[0][0], faces[0][3] = faces[0][3], faces[0][0]
    assert coco(bench, faces).scheme.name == "five"


@pytest.mark.parametrize("name", ["aflw19", "cofw29", "lapa106"])
def test_unnamed_face_sets_are_told_by_count_and_shape(bench, name):
    scheme, random = known_layout(name), np.random.default_rng(1)
    xy = np.column_stack([np.full(len(scheme), 100.0), random.uniform(30, 110, len(scheme))])
    for a, b in scheme.mirror_pairs:
        xy[a, 0] = random.uniform(60, 90)
        xy[b] = 200 - xy[a, 0], xy[a, 1]
    around = {"aflw19": [6, 8], "cofw29": [8, 10, 12, 13], "lapa106": range(66, 74)}[name]
    for at in (*around, *scheme.right_eye):
        xy[at], xy[scheme.mirror[at]] = (80, 40), (120, 40)
    assert coco(bench, [np.column_stack([xy, np.ones(len(xy))])]).scheme == scheme
    assert bench.faces()[0].visible_eyes == ((80, 40), (120, 40))
    assert not coco(bench, [np.column_stack([random.permutation(xy), np.ones(len(xy))])]).scheme.right_eye


def test_the_named_description_is_the_one_that_is_read(bench):
    bench.write("set/coco.yaml", "kpt_shape: [2, 3]\nnames: [face]")
    yolo(bench, FIVE[1::-1], about="kpt_names: {0: [left_eye, right_eye]}\nnames: [face]")
    assert bench.eyes() == EYES
    assert "differently" in bench.load("set/labels").problems[0].reason


@pytest.mark.parametrize(
    ("ending", "confidence", "track"),
    [("0.9", 0.9, None), ("7", None, 7), ("0.9 7", 0.9, 7), ("", None, None)],
)
def test_yolo_predictions_are_estimates(bench, ending, confidence, track):
    yolo(bench, FIVE, [1, 0.99, 0.9, 0.2, 0.9], ending)
    [face] = bench.faces()
    assert (face.is_assisted, face.confidence, face.attributes.get("track_id")) == (True, confidence, track)
    assert face.points.states.tolist() == [2, 2, 2, 1, 2]


@pytest.mark.parametrize("sentinel", [(-0.5, -0.5), (-200.5, -160.5)])
def test_a_yolo_sentinel_is_absent_whatever_its_score(bench, sentinel):
    yolo(bench, [sentinel, *FIVE[1:]], 0.6)
    assert (bench.faces()[0].right_eye, bench.faces()[0].roll) == (None, None)


def test_a_sentinel_in_a_pts_file_is_absent(bench):
    rows = "".join(f"{x} {y}\n" for x, y in [(-1, -1), *FIVE[1:]])
    bench.load("a.pts", f"version: 1\nn_points: 5\n{{\n{rows}}}")
    assert (bench.faces()[0].right_eye, bench.faces()[0].left_eye.point) == (None, (119, 39))


def test_cars_and_animals_are_no_faces(bench):
    bench.write("cars/classes.txt", "car\n")
    bench.write("cars/a.txt", "0 0.5 0.5 0.2 0.2")
    with pytest.raises(EyelineError, match='"car"'):
        bench.load("cars")
    with pytest.raises(EyelineError, match='"dog"'):
        yolo(bench, [*NOSE_FIRST, *[(90, 90)] * 12], about="names: [dog]")


def test_coco_results_have_visible_eyes_and_are_estimates(bench):
    coco(bench, [[(80, 40, 1), (120, 40, 1), (-1, -1, 1)]], ["right_eye", "left_eye", "nose"], score=0.8)
    [face] = bench.faces()
    assert (face.visible_eyes, face.is_assisted, face.points) == (((80, 40), (120, 40)), True, None)


def test_a_profile_is_boxed_by_its_head(bench):
    points = [(70, 50, 2), (80, 40, 2), (0, 0, 0), (110, 45, 2), (0, 0, 0), *[(100, 150, 2)] * 12]
    coco(bench, [points], known_layout("coco17").names, "person")
    [face] = bench.faces()
    assert (face.left_eye.point, face.right_eye, round(face.y)) == ((80, 40), None, 45)


@pytest.mark.parametrize("first", [36, 37])
def test_only_the_eye_points_of_68(bench, first):
    parts = "".join(
        f"<part name='{n}' x='{x}' y='{y}'/>" for n, (x, y) in enumerate(ring(80) + ring(120), first)
    )
    box = f"<box top='20' left='60' width='80' height='80'>{parts}</box>"
    bench.load("d.xml", f"<dataset><images><image file='a.jpg'>{box}</image></images></dataset>")
    assert bench.eyes() == EYES


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("ends", [("1", "2"), ("outer", "inner"), ("left_corner", "right_corner")])
def test_corners_give_the_centre(bench, ends, grouped):
    labelme(
        bench,
        *(
            shape(f"{side}_eye_{end}", "point", [(x + step, y)], group_id=y if grouped else None)
            for y in (40, 140)
            for side, x in (("right", 80), ("left", 120))
            for end, step in zip(ends, (-8, 8), strict=True)
        ),
    )
    assert bench.eyes() == [*EYES, (80, 140, 120, 140)]


def test_numbered_eyes_may_be_those_of_two_faces(bench):
    places = {"right_eye_1": 20, "left_eye_1": 40, "right_eye_2": 120, "left_eye_2": 140}
    labelme(bench, *(shape(label, "point", [(x, 40)]) for label, x in places.items()))
    assert bench.eyes() == [(20, 40, 40, 40), (120, 40, 140, 40)]


def test_outlines_and_boxes_give_the_centre_and_other_shapes_are_counted(bench):
    uneven = [(72, 36), (75, 36), (78, 36), (88, 36), (88, 44), (72, 44)]
    plan = labelme(
        bench,
        shape("right_eye", "polygon", uneven, difficult=True),
        shape("left_eye", "rectangle", [(112, 36), (128, 44)]),
        shape("hair", "polygon", ring(100)),
    )
    assert (bench.eyes(), plan.passed_over) == (EYES, {'polygon shapes labelled "hair"': 1})
    assert (bench.faces()[0].right_eye.visible, bench.faces()[0].left_eye.visible) == (False, True)


def test_outlines_in_cvat(bench):
    points = ";".join(f"{x + 0.5},{y + 0.5}" for x, y in ring(80))
    left = '<ellipse label="left_eye" cx="120.5" cy="40.5" rx="8" ry="3" occluded="1"/>'
    cvat(bench, f'<polygon label="right_eye" points="{points}"/>{left}')
    assert (bench.eyes(), bench.faces()[0].left_eye.visible) == (EYES, False)


@pytest.mark.parametrize("tool", ["labelme", "cvat", "label-studio"])
def test_a_turned_box_keeps_its_centre_and_roll(bench, tool):
    if tool == "labelme":
        labelme(bench, shape("face", "oriented_rectangle", [(140, 50), (140, 110), (60, 110), (60, 50)]))
    elif tool == "cvat":
        cvat(bench, '<box label="face" xtl="70.5" ytl="40.5" xbr="130.5" ybr="120.5" rotation="90"/>')
    else:
        value = {"x": 70.25, "y": 50.5 / 1.6, "width": 30, "height": 50, "rotation": 90}
        studio(bench, {"type": "rectanglelabels", "value": value | {"rectanglelabels": ["face"]}})
    [face] = bench.faces()
    assert (face.x, face.y, face.size, face.roll) == pytest.approx((100, 80, 80, 90))


def test_label_studio_with_separate_labels_and_scores(bench):
    results = []
    for label, x in (("right_eye", 80.5), ("left_eye", 120.5)):
        value = {"x": x / 2, "y": 40.5 / 1.6}
        results.append({"id": label, "type": "keypoint", "value": value, "score": 0.7})
        results.append({"id": label, "type": "labels", "value": value | {"labels": [label]}})
    studio(bench, *results)
    assert (bench.eyes(), bench.faces()[0].confidence, bench.faces()[0].is_assisted) == (EYES, 0.7, True)


@pytest.fixture
def clip(bench):
    encode(bench.root / "clip.mp4", [np.full((160, 200, 3), 128, np.uint8)] * 8)
    bench.project.scan()
    return bench


def by_frame(project, layer=None):
    faces = project.all_faces(project.layer(layer))
    return {image.frame: faces[image.id] for image in project.images(sampled=False) if image.id in faces}


def test_cvat_tracks_and_frame_names(clip):
    states = ((1, 1, 0), (2, 0, 0), (3, 1, 1))
    tracks = "".join(
        f'<track label="{label}">'
        + "".join(
            f'<points frame="{n}" keyframe="{key}" outside="{out}" points="{x},40.5"/>'
            for n, key, out in states
        )
        + "</track>"
        for label, x in (("right_eye", 80.5), ("left_eye", 120.5))
    )
    clip.load("t.xml", f"<annotations>{tracks}</annotations>")
    cvat(clip, '<box label="face" xtl="1" ytl="1" xbr="50" ybr="50"/>', "frame_000006")
    sources = {frame: str(face.eyes_source) for frame, [face] in by_frame(clip.project).items()}
    assert sources == {1: "imported", 2: "tracked", 6: "imported"}
    with pytest.raises(EyelineError, match=r"other\.mp4"):
        clip.load("t.xml", f"<annotations><meta><source>other.mp4</source></meta>{tracks}</annotations>")


def test_cvat_exports_keep_frame_numbers(clip):
    project = clip.project
    for frame in (2, 3, 7):
        faces = [
            Face.from_eyes((80 + frame, 40), (120, 40), eyes_source=CLICKED),
            Face(x=30, y=120, size=40, eyes_source=CLICKED),
        ]
        project.add_faces(project.layer(), project.image("clip.mp4", frame), faces)
    export_layer(project, "cvat", clip.folder / "images.xml")
    assert '<image id="7"' in (clip.folder / "images.xml").read_text()
    export_layer(project, "cvat-video", clip.folder / "video.xml")
    assert (clip.folder / "video.xml").read_text().count("<track ") == 4
    clip.load("video.xml", layer="back")
    there, back = (
        {
            frame: sorted((f.x, f.size, f.eyes_source) for f in faces)
            for frame, faces in by_frame(project, layer).items()
        }
        for layer in (None, "back")
    )
    assert there == back


@pytest.mark.parametrize("outline", [RING, RING[::3]])
def test_several_points_with_one_eye_s_label_give_its_centre(bench, outline):
    sides = {"right_eye": 80, "left_eye": 120}
    points = (
        shape(name, "point", [(x + a, y + b)])
        for y in (40, 130)
        for name, x in sides.items()
        for a, b in outline
    )
    plan = labelme(bench, *points)
    assert bench.eyes() == [*EYES, (80, 130, 120, 130)] and "further marks of an eye" in plan.summary()


def test_a_pupil_stands_for_the_outline_around_it(bench):
    outlines = shape("right_eye", "polygon", ring(82)), shape("left_eye", "polygon", ring(122))
    labelme(
        bench, *outlines, shape("right_pupil", "point", [(80, 40)]), shape("left_pupil", "point", [(120, 40)])
    )
    assert bench.eyes() == EYES


def test_the_only_eyes_of_profiles_stay_apart(bench):
    eyes = ("right_eye", 20), ("right_eye", 60), ("left_eye", 170)
    boxes = (shape("face", "rectangle", [(x - 15, 30), (x + 15, 70)]) for _, x in eyes)
    plan = labelme(bench, *boxes, *(shape(name, "point", [(x, 40)]) for name, x in eyes))
    assert [(face.right_eye or face.left_eye).x for face in bench.faces()] == [20, 60, 170]
    assert "Faces with one eye or none: 3." in plan.summary()


@pytest.mark.parametrize("kind", ["polygon", "linestrip"])
@pytest.mark.parametrize("layout", ["five", "ibug68"])
def test_a_face_s_points_may_be_drawn_as_one_line(bench, kind, layout):
    labelme(bench, shape("face", kind, np.array(known_layout(layout).shape) * 40 + (100, 40)))
    [face] = bench.faces()
    assert face.points.scheme.name == layout and bench.eyes() == [pytest.approx(EYES[0], abs=0.1)]


@pytest.mark.parametrize("count", [5, 68])
def test_a_face_s_outline_is_only_its_box(bench, count):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    labelme(
        bench, shape("face", "polygon", np.column_stack([100 + 30 * np.cos(turns), 80 + 40 * np.sin(turns)]))
    )
    [face] = bench.faces()
    assert not (face.points or face.right_eye) and face.y == pytest.approx(80)


def test_a_close_crop_keeps_the_jaw_below_it(bench):
    xy = np.array(known_layout("ibug68").shape) * 40 + (30, 10)
    xy[0] = (5000, 20)
    bench.images("a.jpg", size=(60, 20))
    coco(bench, [np.column_stack([xy, np.ones(68)])])
    [face] = bench.faces()
    assert face.points.count == 67 and face.points[8].y > 60


def test_a_yolo_description_need_not_state_its_points(bench):
    bench.write(
        "set/labels/a.txt",
        f"0 0.5 0.4 0.4 0.5 {' '.join(map(str, ((np.array(FIVE) + 0.5) / (200, 160)).ravel()))}",
    )
    bench.load("set/data.yaml", "train: images\nnames: [face]")
    assert bench.eyes() == EYES


def test_scrfd_s_list_gives_boxes_by_their_corners(bench):
    points = " ".join(f"{x} {y} 0" for x, y in FIVE)
    bench.load("labelv2.txt", f"# a.jpg 200 160\n60 10 140 100 {points} 0.9\n150 100 180 140\n")
    marked, boxed = bench.faces()
    assert marked.visible_eyes == ((80, 40), (120, 40)) and (boxed.centre, boxed.size) == ((165, 120), 40)


def test_an_address_may_have_escapes_and_a_query(bench):
    bench.images("b c.jpg")
    header = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    bench.load("l.csv", f"{header}\nhttps://example.org/b%20c.jpg?token=a/b,80,40,120,40\n")
    assert bench.eyes("b c.jpg") == EYES


def test_every_frame_of_a_track_has_the_video_s_declared_size(bench):
    encode(bench.root / "clip.mp4", [np.full((160, 200, 3), 40 * n, np.uint8) for n in range(3)])
    bench.project.scan()
    tracks = "".join(
        f'<track label="{name}">'
        + "".join(f'<points frame="{n}" points="{x},20.25"/>' for n in range(3))
        + "</track>"
        for name, x in (("right_eye", 40.25), ("left_eye", 60.25))
    )
    size = "<original_size><width>100</width><height>80</height></original_size>"
    plan = bench.load(
        "c.xml", f"<annotations><version>1.1</version><meta>{size}</meta>{tracks}</annotations>"
    )
    assert (plan.faces, len(plan.problems)) == (0, 3)
    bench.load("c.xml", labelled_size="declared")
    faces = bench.project.all_faces(bench.project.layer()).values()
    assert [face.visible_eyes for [face] in faces] == [((80, 40), (120, 40))] * 3
