"""Files as each format's own makers write them, with the eyes that we must find."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.geometry.rotations import rotation_of

EYES = [(50, 60, 90, 62)]


def ibug_points():
    points = np.column_stack([np.linspace(20, 120, 68), np.linspace(130, 70, 68)])
    ring = np.array([(-6, 0), (-2, -2), (2, -2), (6, 0), (2, 2), (-2, 2)])
    points[36:42], points[42:48] = ring + np.array((50, 60)), ring + np.array((90, 62))
    return points


def fgnet_points():
    points = np.column_stack([np.linspace(20, 120, 68), np.linspace(130, 70, 68)])
    ring = np.array([(-6, 0), (0, -2), (6, 0), (0, 2), (0, 0)])
    points[27:32], points[32:37] = ring + np.array((50, 60)), ring + np.array((90, 62))
    return points


def pts(points):
    return f"version: 1\nn_points:  {len(points)}\n{{\n" + "".join(f"{x} {y}\n" for x, y in points) + "}"


def dlib(parts, image="file='a.jpg'"):
    rows = "".join(f"<part name='{name}' x='{x:.0f}' y='{y:.0f}'/>" for name, (x, y) in parts)
    box = f"<box top='30' left='20' width='101' height='101'>{rows}</box>"
    start = "<?xml version='1.0' encoding='ISO-8859-1'?>\n"
    return f"{start}<dataset><images><image {image}>{box}</image></images></dataset>"


def labelme(*shapes, path="a.jpg"):
    kinds = {1: "point", 2: "rectangle"}
    listed = [{"label": n, "points": p, "group_id": g, "shape_type": kinds[len(p)]} for n, p, g in shapes]
    return {"shapes": listed, "imagePath": path, "imageData": None, "imageWidth": 200, "imageHeight": 160}


def coco(keypoints, names=("nose", "left_eye", "right_eye"), width=200):
    return {
        "images": [{"id": 7, "file_name": "a.jpg", "width": width, "height": 160}],
        "annotations": [
            {"image_id": 7, "category_id": 1, "keypoints": k, "bbox": [0, 0, 99, 150]} for k in keypoints
        ],
        "categories": [{"id": 1, "name": "person", "keypoints": names}],
    }


def studio(image, **task):
    result = [
        {
            "type": "keypointlabels",
            "from_name": "k",
            "value": {"x": x / 2, "y": y / 1.6, "keypointlabels": [label]},
        }
        for label, x, y in (("Left Eye", 90.5, 62.5), ("Right Eye", 50.5, 60.5))
    ]
    return [{"data": {"img": image}, task.pop("key", "annotations"): [{"result": result, **task}]}]


def via_region(x, y, attributes):
    return {"shape_attributes": {"name": "point", "cx": x, "cy": y}, "region_attributes": attributes}


VIA = {
    "filename": "a.jpg",
    "regions": [
        via_region(50.5, 60.5, {"part": "right eye"}),
        via_region(90.5, 62.5, {"is": {"left_eye": True}}),
    ],
}
CVAT = """<annotations><version>1.1</version><image name="a.jpg" width="200" height="160">
<points label="left_eye" points="90.5,62.5"/><points label="right_eye" points="50.5,60.5"/>
</image></annotations>"""
LOOSE = ("left_eye", [[90.5, 62.5]], None), ("right_eye", [[50.5, 60.5]], None)
PERSON = [0.5, 0.5, 2] + [90.5 / 200, 62.5 / 160, 2, 50.5 / 200, 60.5 / 160, 2] + [0] * 42

FILES = [
    ("bioid", "a.eye", "#LX\tLY\tRX\tRY\r\n90\t62\t50\t60\r\n"),
    (
        "cmu",
        "list.txt",
        "List of Faces in Set 1\n\n(CMU)\na.jpg 50.0 60 90 62 70 80 55 99 70 99 85 99\nSet B\n",
    ),
    ("mtfl", "training.txt", " photos\\..\\a.jpg 51 91 70 55 85 61 63 80 99 99 1 2 2 3\r\n \r\n"),
    ("pts", "a.pts", pts(ibug_points() + 1)),
    ("pts", "a_2.pts", pts(ibug_points() + 1)),
    ("pts", "points/A.pts", pts(fgnet_points())),
    ("pts", "a.pts", pts([(50, 60), (90, 62), *[(70, 90)] * 18])),
    ("coco", "c.json", coco([[70, 80, 2, 90, 62, 2, 50, 60, 2], [0] * 9])),
    ("labelme", "a.json", labelme(*LOOSE, path="..\\old\\gone.jpg")),
    ("labelme", "renamed.json", labelme(*LOOSE, ("dog", [[0, 0], [9, 9]], None), path="C:\\data\\A.JPG")),
    ("cvat", "annotations.xml", CVAT),
    ("dlib", "d.xml", dlib((f"{n:02}", point) for n, point in enumerate(ibug_points()))),
    ("dlib", "d.xml", dlib(enumerate([(96, 62), (84, 62), (44, 60), (56, 60), (70, 80)]))),
    ("dlib", "d.xml", dlib([("left_eye", (90, 62)), ("right_eye", (50, 60))])),
    ("yolo", "labels/a.txt", "0 0.5 0.5 0.4 0.9 " + " ".join(map(str, PERSON))),
    ("label-studio", "s.json", studio("/data/upload/3/0a1b2c3d-a.jpg")),
    ("label-studio", "s.json", studio("/data/local-files/?d=home/me/a.jpg")),
    ("label-studio", "s.json", studio("s3://bucket/faces/a.jpg")),
    ("via", "v.json", {"a.jpg123": VIA}),
    ("via", "v.json", {"_via_settings": {}, "_via_img_metadata": {"a.jpg123": VIA}}),
]


@pytest.mark.parametrize(
    ("kind", "name", "content"), FILES, ids=[f"{kind}-{name}" for kind, name, _ in FILES]
)
def test_the_format_is_recognised_and_the_eyes_land_on_our_pixels(bench, kind, name, content):
    plan = bench.load(name, content)
    assert (plan.format.name, plan.problems, plan.warnings, bench.eyes()) == (kind, [], [], EYES)
    assert bench.marks().done == (kind in ("bioid", "cmu"))
    assert not bench.faces()[0].is_assisted


@pytest.mark.parametrize(
    ("kind", "name", "content"), FILES, ids=[f"{kind}-{name}" for kind, name, _ in FILES]
)
def test_a_file_that_is_cut_off_gives_a_message_and_never_a_wrong_face(bench, kind, name, content):
    whole = bench.write(name, content).read_bytes()
    for length in (0, len(whole) // 2):
        try:
            plan = bench.load(name, whole[:length], format=kind)
        except FormatError as error:
            assert name.rpartition("/")[2] in str(error)
        else:
            assert plan.problems or (kind, length) == ("yolo", 0)  # where an empty file means no face
        assert not bench.faces()


def test_cmu_takes_unlisted_images_of_its_set_to_have_no_face(bench):
    bench.images("scenery.jpg", "mine.png", "other/x.jpg").load("list.txt", FILES[1][2])
    assert [bench.marks(name).done for name in ("scenery.jpg", "mine.png", "other/x.jpg")] == [
        True,
        False,
        False,
    ]


def test_an_image_that_lost_a_row_is_not_done(bench):
    plan = bench.load("list.txt", FILES[1][2] + "a.jpg nan 60 90 62 70 80 55 99 70 99 85 99\n")
    assert [str(problem) for problem in plan.problems] == [
        "list.txt, line 6: a coordinate is nan, which is not a finite number"
    ]
    assert bench.eyes() == EYES and not bench.marks().done


def test_coco_keeps_hidden_eyes_and_reports_lone_ones_and_a_wrong_size(bench):
    document = coco([[0, 0, 0, 90, 62, 1, 50, 60, 2], [0, 0, 0, 9, 9, 2, 0, 0, 0]], width=400)
    assert (
        "--labelled-size declared" in bench.load("c.json", document).problems[0].reason and not bench.faces()
    )
    plan = bench.load("c.json", check=False)
    [face] = bench.faces()
    assert (face.right_eye.visible, face.left_eye.visible) == (True, False)
    assert str(*plan.problems) == "c.json, annotations[1]: the face has only one eye, and no centre and size"
    assert str(*plan.warnings) == "c.json, images[0]: a.jpg is declared as 400 × 160 but is 200 × 160"


def test_a_file_with_no_eyes_says_what_it_has_instead(bench):
    with pytest.raises(FormatError, match=r'nothing in it is labelled right_eye.*"paw"'):
        bench.load("c.json", coco([[1, 1, 2]], names=["paw"]))


def test_loose_eyes_pair_up_when_it_is_clear_and_are_reported_when_not(bench):
    far = ("left_eye", [[170.5, 130.5]], None), ("right_eye", [[150.5, 130.5]], None)
    bench.load("a.json", labelme(*LOOSE, *far))
    assert bench.eyes() == [*EYES, (150, 130, 170, 130)]
    plan = bench.load("a.json", labelme(*LOOSE, ("left_eye", [[12, 60]], None)), layer="unclear")
    assert plan.faces == 0 and "unclear which eye is its pair" in plan.problems[0].reason


def test_a_face_box_takes_the_loose_eye_in_it(bench):
    bench.load("a.json", labelme(LOOSE[0], ("face", [[40.5, 30.5], [120.5, 130.5]], None)))
    [face] = bench.faces()
    assert (face.x, face.y, face.size, face.left_eye.point, face.right_eye) == (80, 80, 100, (90, 62), None)


def test_label_studio_predictions_are_not_taken_for_independent_labels(bench):
    bench.load("s.json", studio("a.jpg", key="predictions", model_version="net 2"))
    assert str(bench.faces()[0].eyes_source) == "accepted:net 2"


def test_dlib_points_are_on_the_stored_image_and_its_names_are_not_escaped(bench):
    bench.images("R&D é.jpg", orientation=6)
    bench.load(
        "d.xml", dlib([("0", (60, 109)), ("1", (62, 69))], "file='R&D é.jpg' width='200' height='160'")
    )
    assert bench.eyes("R&D é.jpg") == EYES


def test_yolo_finds_the_eyes_by_the_names_in_its_description(bench):
    bench.write(
        "set/data.yaml", "kpt_shape: [3, 2]\nnames: [cat, head]\nkpt_names:\n  1: [nose, l_eye, r_eye]\n"
    )
    bench.write(
        "set/labels/train/a.txt", "0 .5 .5 .1 .1 0 0 0 0 0 0\n1 .5 .5 .4 .4 .3 .3 .4525 .390625 .2525 .378125"
    )
    assert not bench.load("set/data.yaml").problems and bench.eyes() == EYES


def test_aflw2000_pose_goes_through_its_rotation_matrix(bench):
    theirs = -rotation_of((3, 40, -20)).as_euler("XYZ")
    points = np.vstack([ibug_points().T + 1, np.zeros(68)])
    savemat(bench.root / "a.mat", {"Pose_Para": [[*theirs, 0, 0, 0, 1]], "pt3d_68": points})
    savemat(bench.images("b.jpg").root / "b.mat", {"Pose_Para": [[2, 0, 0, 0]], "pt3d_68": points})
    plan = bench.load("photos")
    [face], [extreme] = bench.faces(), bench.faces("b.jpg")
    assert Rotation.from_euler("XYZ", -theirs).approx_equal(rotation_of((3, face.yaw, face.pitch)), 1e-6)
    assert bench.eyes() == EYES and not face.ignored
    assert extreme.ignored and "beyond ±99°" in plan.warnings[0].reason


def test_pointing04_has_its_pose_in_the_name(bench):
    bench.images(name := "Person01/person01105-60+15.jpg")
    bench.write("photos/Person01/person01105-60+15.txt", "person01105-60+15.jpg\n\nFace\n100\n80\n60\n70\n")
    bench.load("photos")
    [face] = bench.faces(name)
    assert (face.x, face.y, face.size, face.pitch, face.yaw, face.person) == (100, 80, 70, -60, 15, "01")
