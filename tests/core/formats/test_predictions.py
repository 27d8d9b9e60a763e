"""Files of predictions: angles alone, boxes, other conventions, and the images that a file answers for."""

import json
from dataclasses import replace

import numpy as np
import pytest

from eyeline.core import ExportOptions, EyelineError, Face, export_layer, score_layer
from eyeline.core.face import CLICKED, IMPORTED, Eye
from eyeline.core.formats.base import Holds
from eyeline.core.formats.poses.angle_check import OtherConvention
from eyeline.core.formats.registry import FORMATS
from eyeline.core.formats.tables.columns import UnknownColumns
from eyeline.core.geometry.conventions import Convention
from eyeline.core.geometry.plane import offset

AFLW = Convention.parse("aflw2000")
POSES = AFLW.named_to_ours(
    np.column_stack(
        [np.linspace(-85, 85, 10), 25 * np.cos(np.arange(10)), 20 * np.sin(np.arange(10) * 2 + 1)]
    )
).tolist()
NAMES = [f"{n}.jpg" for n in range(10)]


def label(yaw, pitch, roll):
    """A profile's far eye is hidden, and its eye line says nothing of its roll."""
    is_profile = abs(yaw) > 60
    right, left = (offset((100, 70), 0 if is_profile else roll, across) for across in (-12, 12))
    eyes = {"right_eye": Eye(*right, not is_profile), "left_eye": Eye(*left)}
    return Face(**eyes, roll=roll, yaw=yaw, pitch=pitch, eyes_source=CLICKED, pose_source=CLICKED)


@pytest.fixture
def posed(bench):
    bench.images(*NAMES)
    for name, pose in zip(NAMES, POSES, strict=True):
        bench.add(name, label(*pose))
    return bench


def table(header, rows, names=NAMES):
    lines = (",".join([name, *map(str, row)]) for name, row in zip(names, rows, strict=False))
    return "\n".join([f"image,{header}", *lines, ""])


def written_in(words, header="yaw,pitch,roll"):
    return table(header, map(Convention.parse(words).from_ours, POSES))


def figures(bench, run="p"):
    return score_layer(bench.project, bench.project.layer(run))


def assert_perfect(bench, count=10):
    scored = figures(bench)
    assert scored.matched == scored.rotation.count == count
    assert max(scored.yaw.mae, scored.pitch.mae, scored.roll.mae, scored.rotation.geodesic_mean) < 1e-5


def poses_in(bench, layer):
    return np.array([(f.yaw, f.pitch, f.roll) for name in NAMES for f in bench.faces(name, layer)], float)


def test_angles_alone_score_on_the_only_labelled_face_and_earn_nothing_else(posed):
    plan = posed.load("p.csv", written_in("eyeline"), as_run=True)
    assert_perfect(posed)
    assert (plan.placed_by_labels, plan.problems, plan.warnings) == (10, [], [])
    posed.load("done.csv", table("x,y,size,done", [[",,,1"]] * 10))
    assert posed.marks("0.jpg").done
    assert (figures(posed).eyes.count, figures(posed).points, figures(posed).f1) == (0, None, None)
    assert poses_in(posed, "p") == pytest.approx(np.array(POSES))


@pytest.mark.parametrize(
    ("words", "header"),
    [
        *((words, "yaw,pitch,roll") for words in ("aflw2000", "openface", "biwi", "yxz,-yaw", "yaw=roll")),
        ("aflw2000,pitch,roll,yaw", "Pred Pitch,pred_roll,yaw_pred"),
        ("opentrack", "qx,qy,qz,qw"),
        ("opentrack,wxyz", "quat_w,quat_x,quat_y,quat_z"),
        ("wxyz", "q0,q1,q2,q3"),
        ("opencv", "rvec_x,rvec_y,rvec_z"),
        ("mediapipe", "m00,m01,m02,m10,m11,m12,m20,m21,m22"),
        ("6drepnet,matrix", "R11,R12,R13,R21,R22,R23,R31,R32,R33"),
    ],
)
def test_a_perfect_file_in_another_convention_scores_zero(posed, words, header):
    plan = posed.load("p.csv", written_in(words, header), as_run=True, angles=words)
    assert_perfect(posed)
    assert (plan.warnings, plan.attributes) == ([], [])


def test_a_matrix_in_one_cell(posed):
    cells = [[f'"{np.reshape(Convention.parse("biwi,matrix").from_ours(p), (3, 3))}"'] for p in POSES]
    posed.load("p.csv", table("rotation", cells), as_run=True, angles="biwi")
    assert_perfect(posed)


@pytest.mark.parametrize(
    ("words", "header"),
    [
        *(
            (words, "yaw,pitch,roll")
            for words in ("aflw2000", "aflw2000,radians", "openface", "-yaw", "yaw=pitch")
        ),
        ("opentrack", "qx,qy,qz,qw"),
        ("6drepnet,matrix", "r1,r2,r3,r4,r5,r6,r7,r8,r9"),
        ("opencv,head=right-up-toward", "rvec_x,rvec_y,rvec_z"),
    ],
)
def test_an_unnamed_convention_stops_and_the_option_that_it_names_is_right(posed, words, header):
    with pytest.raises(OtherConvention, match="--angles=") as stop:
        posed.load("p.csv", written_in(words, header), as_run=True)
    assert not posed.project.find_layer("p")
    posed.load("p.csv", as_run=True, angles=str(stop.value.convention))
    assert_perfect(posed)


def test_the_users_word_is_taken_with_a_warning(posed):
    plan = posed.load("p.csv", written_in("-yaw"), as_run=True, angles="eyeline")
    assert poses_in(posed, "p")[:, 0] == pytest.approx(-np.array(POSES)[:, 0])
    assert "--angles=eyeline,-yaw" in plan.warnings[0].reason


def test_a_poor_model_passes(posed):
    poor = np.array(POSES) / 2 + np.random.default_rng(0).normal(0, 15, (10, 3))
    assert posed.load("p.csv", table("yaw,pitch,roll", poor), as_run=True).warnings == []


def test_angles_from_zero_to_a_whole_turn(posed):
    turned = np.array(POSES) % 360
    posed.load("p.csv", table("yaw,pitch,roll", turned), as_run=True)
    assert poses_in(posed, "p") == pytest.approx(np.array(POSES))
    for check in (True, False):
        with pytest.raises(OtherConvention, match="radians"):
            posed.load("p.csv", table("yaw,pitch,roll", np.radians(turned)), as_run=True, check=check)


def test_small_angles_that_fit_the_labels_are_degrees(bench):
    small = np.array(POSES) / 40
    for name, pose in zip(NAMES, small.tolist(), strict=True):
        bench.images(name).add(name, label(*pose))
    assert bench.load("p.csv", table("yaw,pitch,roll", small), as_run=True).warnings == []


def test_a_columns_own_unit_comes_before_the_conventions(posed):
    posed.load(
        "p.csv", written_in("openface,degrees", "yaw_deg,pitch_deg,roll_deg"), as_run=True, angles="openface"
    )
    assert_perfect(posed)
    posed.load(
        "p.csv", written_in("biwi,rad", "yaw (rad),pitch (rad),roll (rad)"), as_run=True, angles="biwi"
    )
    assert_perfect(posed)


@pytest.mark.parametrize("words", ["eyeline", "aflw2000"])
def test_a_perfect_yaw_alone_scores_zero_and_gives_no_other_angle(posed, words):
    yaws = Convention.parse(words).named_from_ours(POSES)[:, :1]
    posed.load("p.csv", table("yaw", yaws), as_run=True, angles=words)
    scored = figures(posed)
    assert (scored.yaw.mae, scored.pitch.count, scored.roll.count) == (pytest.approx(0, abs=1e-9), 0, 0)


def test_a_perfect_box_with_two_angles_scores_zero(posed):
    rows = [(100, 82, 60, *AFLW.from_ours(pose)[:2]) for pose in POSES]
    plan = posed.load("p.csv", table("x,y,size,yaw,pitch", rows), as_run=True, angles="aflw2000")
    assert poses_in(posed, "p")[:, :2] == pytest.approx(np.array(POSES)[:, :2])
    assert (figures(posed).roll.count, plan.warnings) == (0, [])


def test_a_predicted_angle_that_is_no_number_is_reported(posed):
    plan = posed.load("p.csv", table("yaw,pitch", [(1, 2), ("inf", 2), ("about 3", 2)]), as_run=True)
    assert [problem.place for problem in plan.problems] == [3, 4]


def test_a_row_with_no_position_among_several_faces_is_reported_and_no_miss(posed):
    posed.add("0.jpg", Face.from_eyes((10, 10), (20, 10), eyes_source=CLICKED))
    posed.add("1.jpg", Face.from_eyes((10, 10), (20, 10), eyes_source=CLICKED, ignored=True))
    content = written_in("eyeline") + "a.jpg,1,2,3\n2.jpg,4,5,6\n" + table("", POSES[3:4], NAMES[3:])[7:]
    plan = posed.load("p.csv", content, as_run=True)
    assert [(problem.place, problem.reason[29:]) for problem in plan.problems] == [
        (2, "0.jpg has 2 labelled faces"),
        (4, "2.jpg has 2 rows"),
    ]
    assert_perfect(posed, 8)
    assert (figures(posed).missed, figures(posed).left_out.failed) == (0, 3)
    assert plan.passed_over["rows with no position, on images with no labelled face"] == 1
    assert not posed.marks("a.jpg", "p").done


def test_predictions_with_no_position_need_labels(bench):
    plan = bench.load("p.csv", "image,yaw\na.jpg,30\n", as_run=True)
    assert ("has no labels" in plan.problems[0].reason, plan.changes) == (True, [])


def test_a_missing_or_empty_row_is_a_miss(posed):
    plan = posed.load(
        "p.csv", table("yaw,pitch,roll,score", [[*POSES[0], 1], ["nan", "", "NA", 0]]), as_run=True
    )
    assert (figures(posed).recall, plan.unlisted, plan.problems) == (0.1, 8, [])
    assert "--only-listed" in plan.summary()
    assert not posed.marks("a.jpg", "p").done


def test_only_listed_and_a_filter_narrow_what_a_file_answers_for(posed):
    posed.load("p.csv", table("yaw,pitch,roll", POSES[:1]), as_run=True, only_listed=True)
    assert (figures(posed).recall, figures(posed).left_out.pending) == (1, 9)
    posed.load("s.csv", table("yaw,split", [[p[0], "test"] for p in POSES[:4]]))
    plan = posed.load("q.csv", table("yaw,pitch,roll", POSES[3:], NAMES[3:]), as_run=True, where="split=test")
    assert (figures(posed, "q").recall, plan.passed_over["images that fail the filter"]) == (0.25, 6)


def test_a_second_file_replaces_the_run_unless_it_is_only_listed(posed):
    posed.load("p.csv", written_in("eyeline"), as_run=True)
    posed.load("p.csv", table("yaw,pitch,roll", POSES[:1]), as_run=True, only_listed=True)
    assert figures(posed).recall == 1
    plan = posed.load("p.csv", as_run=True)
    assert (figures(posed).recall, plan.removed) == (0.1, 9)
    assert "--only-listed" in plan.warnings[0].reason


def test_a_file_that_places_nothing_makes_no_run(posed):
    assert posed.load("p.csv", "image,yaw\nother.jpg,30\n", as_run=True).changes == []


def test_the_json_of_an_unfinished_run_stays_unfinished(posed):
    posed.load("p.csv", table("yaw,pitch,roll", POSES[:1]), as_run=True, only_listed=True)
    export_layer(posed.project, "json", posed.folder / "q.json", ExportOptions(layer="p"))
    posed.load("q.json", as_run=True)
    assert figures(posed, "q").left_out.pending == 9


def test_a_file_with_both_true_and_predicted_angles_is_asked_about(posed):
    content = table("yaw,pred_yaw", [(pose[0], pose[0] + 4) for pose in POSES])
    with pytest.raises(EyelineError, match="--column yaw=pred_yaw"):
        posed.load("p.csv", content, as_run=True)
    posed.load("p.csv", as_run=True, columns={"yaw": "pred_yaw"})
    assert figures(posed).yaw.mae == pytest.approx(4)


def test_the_only_column_of_image_names_is_the_image(posed):
    posed.load("p.csv", written_in("eyeline").replace("image,", "sample,"), as_run=True)
    assert_perfect(posed)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        *((header, "75,52,125,112") for header in ("x1,y1,x2,y2", "xmin,ymin,xmax,ymax", "x0,y0,x1,y1")),
        *((header, "75,52,125,112") for header in ("left,top,right,bottom", "min_x,min_y,max_x,max_y")),
        ("bbox_x1,bbox_y1,bbox_x2,bbox_y2", "75,52,125,112"),
        ("ymin,xmin,ymax,xmax", "52,75,112,125"),
        ("width,height,x_min,y_min,x_max,y_max", "200,160,75,52,125,112"),
        *((header, "75,52,50,60") for header in ("left,top,width,height", "x,y,w,h", "x,y,width,height")),
        ("FaceRectX,FaceRectY,FaceRectWidth,FaceRectHeight", "75,52,50,60"),
        *((header, "100,82,50,60") for header in ("cx,cy,w,h", "x,y,w,h", "center_x,center_y,width,height")),
        ("cx,cy,size", "100,82,60"),
        ("x_center,y_center,width,height", "0.5025,0.515625,0.25,0.375"),
        ("x1 (%),y1 (%),x2 (%),y2 (%)", "37.75,32.8125,62.75,70.3125"),
        *(
            ("bbox", f'"{cell}"')
            for cell in ("[75, 52, 125, 112]", "(75, 52, 50, 60)", "[ 75.  52. 125. 112.]")
        ),
        ("box", "\"tensor([ 75.,  52., 125., 112.], device='cuda:0')\""),
        ("bbox", '"[np.float32(75.0), np.float32(52.0), np.float32(50.0), np.float32(60.0)]"'),
        ("bbox_yxyx", "52 75 112 125"),
    ],
)
def test_boxes_in_each_usual_spelling(posed, header, cells):
    plan = posed.load("p.csv", table(f"{header},yaw", [[cells, POSES[5][0]]], NAMES[5:]), as_run=True)
    [face] = posed.faces("5.jpg", "p")
    assert (face.x, face.y, face.size, face.yaw) == pytest.approx((100, 82, 60, POSES[5][0]))
    assert (plan.problems, plan.placed_by_labels, face.points) == ([], 0, None)


def test_a_box_that_nothing_settles_is_said_to_start_at_its_corner(bench):
    plan = bench.load("l.csv", "image,x,y,w,h\na.jpg,75,52,50,60\n")
    assert bench.faces()[0].centre == (100, 82)
    assert "read as its left, top, width and height" in plan.warnings[0].reason


def test_rows_with_no_box_or_a_bad_one(posed):
    rows = ["75,52,125,112"] * 7 + ["-1,-1,-1,-1", ",,,", "125,52,75,112"]
    plan = posed.load("p.csv", table("x1,y1,x2,y2", zip(rows)), as_run=True)
    assert figures(posed).recall == 0.7
    assert [problem.reason[:19] for problem in plan.problems] == ["the box has no area"]


def test_a_box_stands_in_for_eyes_that_a_row_lacks(bench):
    header = "image,x1,y1,x2,y2,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    bench.load("p.csv", f"{header}\na.jpg,75,52,125,112,,,,\na.jpg,0,0,40,40,10,10,30,10\n", as_run=True)
    assert [(face.size, bool(face.left_eye)) for face in bench.faces(layer="p")] == [
        (60, False),
        (51.2, True),
    ]


@pytest.mark.parametrize("header", ["x1,y1,x2,y2,yaw", "rx,ry,lx,ly,yaw"])
def test_eyes_under_unknown_names_are_no_box_and_no_attributes(bench, header):
    with pytest.raises(UnknownColumns):
        bench.load("l.csv", f"image,{header}\na.jpg,80,40,120,43,30\n")


def test_angles_alone_give_labels_their_pose(bench):
    bench.add("a.jpg", before := Face.from_eyes((80, 40), (120, 40), eyes_source=CLICKED))
    assert bench.load("l.csv", "image,yaw,pitch\na.jpg,30,-10\n").extended == 1
    assert bench.faces() == [replace(before, yaw=30, pitch=-10, pose_source=IMPORTED)]
    assert bench.load("l.csv").changes == []
    assert (bench.load("l.csv", "image,yaw\na.jpg,40\n").kept, bench.faces()[0].yaw) == (1, 30)
    bench.load("l.csv", replace=True)
    assert (bench.faces()[0].yaw, bench.faces()[0].pitch) == (40, -10)


def test_a_set_of_crops_needs_no_position_on_either_side(bench):
    plan = bench.images(*NAMES).load("l.csv", written_in("aflw2000"), angles="aflw2000")
    assert "fills its image" in plan.warnings[0].reason
    bench.load("p.csv", written_in("eyeline"), as_run=True)
    assert_perfect(bench)


CARRYING = [kind for kind in FORMATS if kind.read and kind.write and Holds.DETAILS in kind.holds]


@pytest.mark.parametrize("kind", CARRYING, ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    "words", ["aflw2000", "openface", "-yaw,yaw=roll", "opentrack", "mediapipe", "opencv"]
)
def test_an_export_in_another_convention_comes_back_with_no_option(posed, kind, words):
    out = posed.folder / ("out" if kind.per_image else f"out{kind.suffixes[0]}")
    export_layer(posed.project, kind.name, out, ExportOptions(angles=words))
    plan = posed.load(out.name, layer="back")
    assert (plan.problems, plan.attributes) == ([], [])
    errors = poses_in(posed, "back") - POSES
    assert np.abs(errors).max() < (1e-9 if kind.name == "json" else 1e-4)


def test_exports_hold_the_conventions_own_numbers_and_its_name(posed):
    for name in ("csv", "json"):
        export_layer(posed.project, name, posed.folder / f"out.{name}", ExportOptions(angles="aflw2000"))
    row = dict(
        zip(*(line.split(",") for line in (posed.folder / "out.csv").read_text().split()[:2]), strict=True)
    )
    document = json.loads((posed.folder / "out.json").read_text())
    for face in (row, document["images"][0]["faces"][0]):
        assert [float(face[name]) for name in ("yaw", "pitch", "roll")] == pytest.approx(
            [-85, 25, 20 * np.sin(1)]
        )
        assert face["angle_convention"] == "aflw2000"
    assert document["version"] == 3
    for name in ("out.csv", "out.json"):
        assert posed.load(name, angles="aflw2000").changes == []
        with pytest.raises(EyelineError, match="says that its angles are in aflw2000"):
            posed.load(name, angles="eyeline")


def test_a_face_that_cannot_be_converted_goes_out_in_ours_and_is_counted(bench):
    bench.add("a.jpg", Face(x=50, y=50, size=40, yaw=50, pitch=20, eyes_source=CLICKED))
    report = export_layer(bench.project, "csv", bench.folder / "out.csv", ExportOptions(angles="openface"))
    assert report.notes == {"faces that lack an angle that openface needs, written in eyeline's": 1}
    bench.load("out.csv", layer="back")
    assert [(face.yaw, face.pitch, face.roll) for face in bench.faces(layer="back")] == [(50, 20, None)]


def test_a_format_with_no_angles_refuses_a_convention(posed):
    with pytest.raises(EyelineError, match="holds no angles"):
        export_layer(posed.project, "pts", posed.folder / "out", ExportOptions(angles="aflw2000"))


def test_a_pose_keeps_its_roll_beside_eyes_that_slope_otherwise(posed):
    header, pose = "right_eye_x,right_eye_y,left_eye_x,left_eye_y,yaw,pitch,roll", POSES[5]
    content = table(header, [(88, 70, 112, 70, *pose)], NAMES[5:])
    posed.load("p.csv", content, as_run=True)
    assert_perfect(posed, 1)
    posed.load("p.csv", layer="named", angles="eyeline")
    posed.load("p.csv", layer="plain")
    assert [posed.faces("5.jpg", layer)[0].roll for layer in ("named", "plain")] == [pose[2], 0]
    [face] = posed.faces("5.jpg", "named")
    assert face.with_eye("left", Eye(112, 94)).roll == pytest.approx(pose[2] + 45)
    assert face.transformed(np.array([[-1.0, 0, 199], [0, 1, 0]])).roll == pytest.approx(-pose[2])
    assert replace(face, yaw=None, pitch=None).roll == 0
    for kind in CARRYING:
        out = posed.folder / (kind.name if kind.per_image else kind.name + kind.suffixes[0])
        export_layer(posed.project, kind.name, out, ExportOptions(layer="named"))
        assert posed.load(out.name, layer=kind.name).attributes == []
        assert posed.faces("5.jpg", kind.name)[0].roll == pytest.approx(pose[2], abs=1e-6)


@pytest.mark.parametrize("name", ["{}_hat", "my_{}", "{}.1", "pred_{}"])
def test_the_truth_s_angles_are_never_scored_in_place_of_those_beside_them(posed, name):
    header = ",".join(["yaw,pitch,roll", *map(name.format, ("yaw", "pitch", "roll"))])
    with pytest.raises(EyelineError, match="could be the predicted"):
        posed.load("p.csv", table(header, [pose * 2 for pose in POSES]), as_run=True)
    posed.load(
        "p.csv", table("yaw,pitch,roll,yaw_err,pitch_err,roll_err", [p * 2 for p in POSES]), as_run=True
    )
    assert_perfect(posed)


@pytest.mark.parametrize(
    "cell", ["tensor({})", "[{}]", "np.float32({})", "\"tensor([{}], device='cuda:0')\"", "array([[{}]])"]
)
def test_numbers_are_read_as_numpy_and_pytorch_print_them(posed, cell):
    posed.load("p.csv", table("yaw,pitch,roll", [map(cell.format, pose) for pose in POSES]), as_run=True)
    assert_perfect(posed)


def test_angles_that_are_no_numbers_are_reported(posed):
    assert len(posed.load("p.csv", table("yaw", [["left"]] * 10), as_run=True).problems) == 10


@pytest.mark.parametrize("start", ["# ", ""])
def test_a_table_may_have_spaces_between_its_cells(posed, start):
    posed.load("p.txt", start + written_in("eyeline").replace(",", " "), as_run=True)
    assert_perfect(posed)


@pytest.mark.parametrize("printed", [np.ndarray.tolist, str, repr])
def test_points_may_be_a_list_in_one_cell(posed, printed):
    points = np.array([[88, 70], [112, 70], [100, 82], [90, 95], [110, 95.5]])
    posed.load(
        "p.csv", table("landmarks,yaw", [[f'"{printed(points)}"', 5], ["[]", ""]]), as_run=True, check=False
    )
    [face] = posed.faces("0.jpg", "p")
    assert (face.points.xy.tolist(), face.yaw, posed.faces("1.jpg", "p")) == (points.tolist(), 5, [])


def test_many_numbers_that_are_not_read_as_points_are_told(posed):
    header = ",".join(["yaw", *map(str, range(10))])
    plan = posed.load("p.csv", table(header, [[pose[0], *range(10)] for pose in POSES]), as_run=True)
    assert "10 other numbers are not read" in str(plan.warnings[0])


def test_a_convention_that_fits_no_row_stops_the_import(posed):
    with pytest.raises(EyelineError, match="xyzw or wxyz"):
        posed.load("p.csv", written_in("xyzw", "q0,q1,q2,q3"), as_run=True)
    with pytest.raises(EyelineError, match="opencv is a vector"):
        posed.load("p.csv", written_in("eyeline"), as_run=True, angles="opencv")
