import csv

import numpy as np
import pytest

from benchmarks.clips import encode
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face, Origin
from eyeline.core.formats.exporting import export_layer
from eyeline.core.geometry.conventions import Convention
from eyeline.core.labelling.head_fit import _head, fit_head
from eyeline.core.scheme import built_in_scheme

LABELS = "scorer,me,me,me,me\nbodyparts,left_eye,left_eye,right_eye,right_eye\ncoords,x,y,x,y\n"
PREDICTIONS = (
    f"scorer{',DLC_resnet50_x' * 6}\nbodyparts{',R_Eye' * 3}{',L_Eye' * 3}\ncoords{',x,y,likelihood' * 2}\n"
)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_deeplabcut_labels_are_read_by_the_names_of_their_parts(bench, delimiter):
    plan = bench.load("CollectedData_me.csv", f"{LABELS}photos/a.jpg,120,40,80,40\n".replace(",", delimiter))
    assert (plan.format.name, bench.eyes()) == ("deeplabcut", [(80, 40, 120, 40)])
    assert bench.faces()[0].eyes_source.origin is Origin.IMPORTED


def test_several_individuals_with_a_path_in_three_cells(bench):
    text = (
        f"scorer,,{',me' * 14}\nindividuals,,{',tom' * 4}{',tib' * 4}{',away' * 4},single,single\n"
        f"bodyparts,,{',righteye,righteye,lefteye,lefteye' * 3},bowl,bowl\ncoords,,{',x,y' * 7}\n"
        "labeled-data,v,img1.png,10,20,30,20,110,20,130,22,,,,,5,6\n"
    )
    plan = bench.images(name := "labeled-data/v/img1.png").load("l.csv", text)
    assert bench.eyes(name) == [(10, 20, 30, 20), (110, 20, 130, 22)]
    assert [face.attributes["individual"] for face in bench.faces(name)] == ["tom", "tib"]
    assert "points that belong to no individual (1)" in plan.summary()


def add_clips(bench, *names):
    for shade, name in enumerate(names):
        encode(bench.root / name, [np.full((96, 128, 3), 100 * shade + 9 * n, np.uint8) for n in range(3)])
    bench.project.scan()


def frame_faces(bench, frame):
    return bench.project.faces(bench.project.layer(), bench.project.image("clip.mp4", frame))


def test_deeplabcut_predictions_are_estimates_on_the_frames_of_their_video(bench):
    add_clips(bench, "clip.mp4", "other.mp4")
    plan = bench.load("clipDLC_resnet50_x.csv", f"{PREDICTIONS}0,8,4,0.1,12,4,0.2\n1,8,4,1.0,22,4,0.5\n")
    [face] = frame_faces(bench, 1)
    assert (face.right_eye.visible, face.left_eye.visible, face.confidence) == (True, False, 0.75)
    assert (face.eyes_source.origin, frame_faces(bench, 0)) == (Origin.ACCEPTED, [])
    assert "no likelihood of 0.6 or more (1)" in plan.summary()
    with pytest.raises(EyelineError, match='no video named "third"'):
        bench.load("thirdDLC_resnet50_x.csv", f"{PREDICTIONS}1,8,4,1.0,22,4,0.5\n")


def test_a_deeplabcut_export_has_an_individual_for_each_face(bench):
    bench.images("b.jpg").add("b.jpg", Face.from_eyes((5, 6), (9, 6)))
    bench.add("a.jpg", Face.from_eyes((10, 20), (30, 20)), Face.from_eyes((110, 20), (130, 22)))
    out = export_layer(bench.project, "deeplabcut", bench.folder / "CollectedData_ann.csv").out
    assert list(csv.reader(out.read_text().splitlines())) == [
        ["scorer", *["ann"] * 8],
        ["individuals", *["individual1"] * 4, *["individual2"] * 4],
        ["bodyparts", *["right_eye", "right_eye", "left_eye", "left_eye"] * 2],
        ["coords", *"xy" * 4],
        ["a.jpg", "10.0", "20.0", "30.0", "20.0", "110.0", "20.0", "130.0", "22.0"],
        ["b.jpg", "5.0", "6.0", "9.0", "6.0", "", "", "", ""],
    ]


def openface(start, rows, angles=(0.4, 0.6, 0.3)):
    """A head that is turned by OpenFace's matrix, in its axes."""
    (s1, s2, s3), (c1, c2, c3) = np.sin(angles), np.cos(angles)
    about_x = np.array([[1, 0, 0], [0, c1, -s1], [0, s1, c1]])
    about_y = np.array([[c2, 0, s2], [0, 1, 0], [-s2, 0, c2]])
    about_z = np.array([[c3, -s3, 0], [s3, c3, 0], [0, 0, 1]])
    keys = _head().scheme.keys  # it has no jaw, so the chin stands in for that
    places = [keys.index(key if key in keys else "chin") for key in built_in_scheme("ibug68").keys]
    seen = about_x @ about_y @ about_z @ (_head().mean[places] * (1, -1, -1)).T
    names = ", ".join(f"{axis}_{at}" for axis in "xyXYZ" for at in range(68))
    cells = ", ".join(map(str, [*angles, *(40 + 2 * seen[:2]).ravel(), *seen.ravel(), 0.5]))
    header = f"{start}, pose_Rx, pose_Ry, pose_Rz, {names}, AU01_r\n"
    return header + "".join(f"{row}, {cells}\n" for row in rows)


@pytest.mark.parametrize("angles", [(0.4, 0.6, 0.3), (-0.3, -0.6, 0.4)])
def test_the_pose_from_openface_is_that_of_a_head_fitted_to_its_points(bench, angles):
    bench.write("processed/a.csv", openface("face, confidence", ["0, 0.98"], angles))
    plan = bench.load("processed")
    [face] = bench.faces()
    assert (face.roll, face.yaw, face.pitch) == pytest.approx(fit_head(face)[:3], abs=1)
    stated = Convention.parse("openface,pitch,yaw,roll").to_ours(angles)
    assert (face.yaw, face.pitch, face.roll) == pytest.approx(stated)
    assert (face.confidence, face.pose_source.origin) == (0.98, Origin.ACCEPTED)
    assert "columns of places in 3D (204); columns of action units (1)" in plan.summary()


def test_openface_counts_frames_from_1_and_marks_its_failures(bench):
    add_clips(bench, "clip.mp4")
    rows = ["1, 0, 0.0, 0.9, 1", "2, 0, 0.04, 0.1, 0"]
    plan = bench.load("clip.csv", openface("frame, face_id, timestamp, confidence, success", rows))
    assert (len(frame_faces(bench, 0)), frame_faces(bench, 1), plan.images) == (1, [], 2)
    assert "rows where OpenFace found no face (1)" in plan.summary()


SPOTS = [(100, 70), (80, 40), (120, 40), (85, 90), (115, 90)]


def sheet(kind, names):
    cells = ",".join(f"{x},{y}" for x, y in SPOTS)
    if kind == "csv":
        return f"image,{','.join(f'{name}_x,{name}_y' for name in names)}\na.jpg,{cells}\n"
    parts = ",".join(f"{name},{name}" for name in names)
    return f"scorer{',me' * 10}\nbodyparts,{parts}\ncoords{',x,y' * 5}\na.jpg,{cells}\n"


@pytest.mark.parametrize("kind", ["csv", "deeplabcut"])
@pytest.mark.parametrize(
    "header",
    [
        "nose,left_eye,right_eye,left_mouth,right_mouth",
        "snout,right_eye,left_eye,left_mouth,right_mouth",
        "a1,a2,a3,a4,a5",
    ],
)
def test_a_list_of_names_counts_in_the_order_of_the_file(bench, kind, header):
    listed = "nose,right_eye,left_eye,right_mouth,left_mouth"
    plan = bench.load("l.csv", sheet(kind, header.split(",")), points=listed)
    [face] = bench.faces()
    assert [face.points[name].point for name in listed.split(",")] == SPOTS
    assert face.size == Face.from_eyes(*SPOTS[1:3]).size
    assert plan.sample[0][1].points.xy.tolist() == [list(spot) for spot in SPOTS]


@pytest.mark.parametrize("kind", ["csv", "deeplabcut"])
def test_the_sample_numbers_points_as_the_file_does(bench, kind):
    plan = bench.load("l.csv", sheet(kind, ["nose", "right_eye", "left_eye", "right_mouth", "left_mouth"]))
    assert plan.layer.scheme == built_in_scheme("five")
    assert plan.sample[0][1].points.xy.tolist() == [list(spot) for spot in SPOTS]


@pytest.mark.parametrize("out", ["processed", "results"])
@pytest.mark.parametrize("home", ["", "day/"])
def test_openface_s_results_go_to_the_original_and_not_its_drawn_on_copy(bench, out, home):
    bench.images(f"{home}b.png", f"{out}/b.jpg").write(f"photos/{out}/b_of_details.txt", "Input:b.png")
    bench.load(f"photos/{out}/b.csv", openface("face, confidence", ["0, 0.98"]))
    assert (len(bench.faces(f"{home}b.png")), bench.faces(f"{out}/b.jpg")) == (1, [])


@pytest.mark.parametrize("file", ["photos/seq.csv", "processed/seq.csv"])
def test_openface_s_frames_may_be_a_folder_s_images_in_the_order_of_their_letters(bench, file):
    text = openface("frame, confidence, success", ["1, 0.9, 1", "2, 0.8, 1"])
    bench.images("seq/10.jpg", "seq/9.jpg").load(file, text)
    assert [bench.faces(f"seq/{n}.jpg")[0].confidence for n in (10, 9)] == [0.9, 0.8]
    with pytest.raises(EyelineError, match="last frame is 2, and the folder of that name has 3 images"):
        bench.images("seq/8.jpg").load(file)


def test_a_scorer_s_files_in_a_deeplabcut_project_are_one_set(bench):
    for video in "uv":
        bench.images(name := f"labeled-data/{video}/1.png")
        bench.write(f"photos/labeled-data/{video}/CollectedData_me.csv", f"{LABELS}{name},120,40,80,40\n")
    assert (bench.load("photos").faces, len(bench.faces("labeled-data/u/1.png"))) == (2, 1)
    bench.write("photos/labeled-data/v/CollectedData_you.csv", LABELS)
    with pytest.raises(EyelineError, match=r"several sets.*2 files.*v/CollectedData_you"):
        bench.load("photos")
