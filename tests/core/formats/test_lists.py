import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.geometry.rotations import rotation_of
from eyeline.core.scheme import built_in_scheme

FIVE = np.array([(80, 40), (120, 40), (100, 58), (85, 82), (115, 82)])
EYES = [(80, 40, 120, 40)]
CELEBA = " ".join(f"{p}_x {p}_y" for p in ("lefteye", "righteye", "nose", "leftmouth", "rightmouth"))


def text(*values):
    return " ".join(map(str, np.concatenate([np.ravel(each) for each in values])))


def typical(name):
    return np.array(built_in_scheme(name).shape) * 40 + (100, 40)


def flagged(flags):
    return text([60, 20, 80, 90], np.column_stack([FIVE, flags]), 0.9)


LISTS = [
    ("mtfl", f"a.jpg {text(FIVE.T + 1)} 1 2 2 3"),
    ("mtfl", f"a.jpg {text(FIVE.T + 1)}"),
    ("facepoint", f"a.jpg 60 140 20 90 {text(FIVE)}"),
    ("celeba", f"1\n{CELEBA}\na.jpg {text(FIVE)}"),
    ("celeba", f"image_id {CELEBA}\na.jpg {text(FIVE)}".replace(" ", ",")),
    ("celeba", f"a.jpg {text(FIVE)}"),
    ("retinaface", f"# a.jpg\n{flagged([0, 1, 0, 0, 0])}"),
    ("wflw", f"{text(typical('wflw98'))} 60 20 140 110 0 1 0 0 0 0 a.jpg"),
]


@pytest.mark.parametrize(("kind", "content"), LISTS, ids=[kind for kind, _ in LISTS])
def test_a_list_is_told_by_its_content(bench, kind, content):
    plan = bench.load("l.txt", content)
    assert (plan.format.name, plan.problems) == (kind, [])
    assert bench.eyes() == [pytest.approx(EYES[0], abs=0.5)] and bench.faces()[0].visible_eyes


@pytest.mark.parametrize("kind", [None, "mtfl", "facepoint", "cmu"])
@pytest.mark.parametrize(
    "row", [text(FIVE, [60, 20, 140, 90]), text([60, 20, 140, 90], FIVE.T), text([60, 20], FIVE)]
)
def test_a_list_with_only_the_count_of_a_known_one_is_refused(bench, kind, row):
    try:
        assert bench.load("l.txt", f"a.jpg {row}\n", format=kind).problems
    except FormatError as error:
        assert "l.txt" in str(error)
    assert not bench.faces()


def test_celeba_takes_attributes_split_and_person_from_its_other_lists(bench):
    bench.write("Anno/list_attr_celeba.txt", "1\nBald Smiling\na.jpg -1  1\n")
    bench.write("Anno/identity_CelebA.txt", "a.jpg 2880\n")
    bench.write("Eval/list_eval_partition.txt", "a.jpg 2\n")
    bench.load("Anno/list_landmarks_celeba.txt", LISTS[3][1])
    [face] = bench.faces()
    assert (face.attributes, face.person) == ({"Bald": False, "Smiling": True}, "2880")
    assert list(bench.project.all_image_attributes().values()) == [{"split": "test"}]


@pytest.mark.parametrize("separator", [";", ", ", '","'])
def test_celeba_as_a_resaved_sheet_keeps_its_sides(bench, separator):
    edge = '"' if '"' in separator else ""
    rows = f"{CELEBA.upper()} image_id checked", f"{text(FIVE)} a.jpg yes"
    plan = bench.load("l.csv", "\n".join(["Faces", *(edge + r.replace(" ", separator) + edge for r in rows)]))
    assert bench.eyes() == EYES and +plan.passed_over == {'columns named "checked"': 1}


def test_wflw_has_its_flags_as_attributes(bench):
    bench.load("l.txt", LISTS[-1][1])
    [face] = bench.faces()
    assert len(face.attributes) == 6 and [name for name, on in face.attributes.items() if on] == [
        "expression"
    ]


def test_retinaface_keeps_boxes_without_points_and_no_face_of_a_missing_image(bench):
    rows = f"# a.jpg\n10 20 30 40\n100 20 30 40 {text([-1] * 16)}\n# gone.jpg\n{flagged([0] * 5)}\n"
    plan = bench.load("label.txt", rows)
    assert [(face.x, face.y, face.size, face.points) for face in bench.faces()] == [
        (25, 40, 40, None),
        (115, 40, 40, None),
    ]
    assert len(plan.problems) == 1 and bench.marks().done


@pytest.mark.parametrize("mark", ["0 0", "-1 -1"])
def test_a_mark_for_an_absent_point_is_no_place(bench, mark):
    bench.load("l.txt", f"{CELEBA}\na.jpg {text(FIVE[:4])} {mark}\n")
    assert bench.eyes() == EYES and bench.faces()[0].points.count == 4


def test_cat_has_nine_points_that_mirror(bench):
    bench.load("photos/a.jpg.cat", "9 80 40 120 40 100 70 60 25 60 5 85 15 115 15 140 5 140 25 ")
    assert bench.eyes() == EYES and bench.project.layer().scheme.mirror == [1, 0, 2, 8, 7, 6, 5, 4, 3]


def test_a_pts_file_needs_no_header(bench):
    bench.load("a.pts", "\n".join(map(text, typical("ibug68") + 1)))
    assert bench.eyes() == [pytest.approx(EYES[0], abs=0.1)]


def test_biwi_is_placed_by_its_calibration_or_says_that_it_lacks_one(bench):
    bench.images(name := "01/frame_00003_rgb.png")
    pitch, yaw, roll = 10, 30, -5  # as the set's usual loaders give them, in AFLW2000's convention
    matrix = Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True).as_matrix()
    bench.write("photos/01/frame_00003_pose.txt", "\n".join(map(text, [*matrix, [40, -20, 1000]])))
    assert "rgb.cal" in bench.load("photos").problems[0].reason
    bench.write(
        "photos/01/rgb.cal",
        text([500, 0, 100, 0, 500, 80, 0, 0, 1], [0] * 4, np.eye(3), [20, 0, 0, 200, 160]),
    )
    bench.load("photos")
    [face] = bench.faces(name)
    expected = Rotation.from_euler("XYZ", [-pitch, -yaw, -roll], degrees=True)
    assert (face.x, face.y) == pytest.approx((130, 70))
    assert expected.approx_equal(rotation_of((face.roll, face.yaw, face.pitch)), 1e-6)


def test_a_turned_copy_of_300w_lp_takes_its_own_points(bench):
    bench.images("AFW/AFW_7_1_3.jpg", "AFW/AFW_7_1_4.jpg")
    for copy in (3, 4):
        original = {"Pose_Para": [[0, 0.5, 0]], "pt2d": typical("ibug68").T + 30}
        savemat(bench.root / f"AFW/AFW_7_1_{copy}.mat", original)
    savemat(bench.write("photos/landmarks/AFW/AFW_7_1_3_pts.mat", ""), {"pts_2d": typical("ibug68") + 1})
    [problem] = bench.load("photos").problems
    assert bench.eyes("AFW/AFW_7_1_3.jpg") == [pytest.approx(EYES[0], abs=0.1)]
    assert "AFW_7_1_4_pts.mat is missing" in problem.reason and not bench.faces("AFW/AFW_7_1_4.jpg")


@pytest.mark.parametrize(("yaw", "visible"), [(55, (True, True)), (70, (False, True)), (-70, (True, False))])
def test_the_far_eye_of_an_aflw2000_profile_is_hidden(bench, yaw, visible):
    points = np.vstack([typical("ibug68").T, np.zeros(68)])
    savemat(bench.root / "a.mat", {"Pose_Para": [[0, np.radians(yaw), 0]], "pt3d_68": points})
    bench.load("photos")
    [face] = bench.faces()
    assert (face.right_eye.visible, face.left_eye.visible) == visible


def test_a_wflw_list_may_have_only_points(bench):
    plan = bench.load("list.txt", f"{text(typical('wflw98'))} a.jpg\n")
    assert (plan.format.name, plan.faces, plan.passed_over) == ("wflw", 1, {})


@pytest.mark.parametrize("size", ["0 0", "0 5", "5 0"])
@pytest.mark.parametrize("points", ["", " -1" * 16])
def test_retinaface_s_boxes_of_no_size_are_counted(bench, size, points):
    plan = bench.load("label.txt", f"# a.jpg\n60 20 80 90\n10 10 {size}{points}\n")
    assert (plan.faces, plan.problems, plan.passed_over) == (1, [], {"boxes of no size": 1})
