"""Other people's tables: units, namesakes, placeholders, scores, encodings and workbooks."""

import math
import zipfile

import openpyxl
import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.face import Origin
from eyeline.core.formats import annotation_files
from eyeline.core.formats.exporting import export_layer

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
ROW = "a.jpg,80,40,120,40"


@pytest.mark.parametrize("unit", [" (rad)", "[Radians]", "_rad", " in radians", "/rad"])
def test_radians_become_degrees(bench, unit):
    plan = bench.load("l.csv", f"{HEADER},yaw{unit},pitch (°)\n{ROW},0.52,-2\n")
    [face] = bench.faces()
    assert (face.yaw, face.pitch, plan.warnings) == (pytest.approx(math.degrees(0.52)), -2, [])


@pytest.mark.parametrize(("unit", "whole"), [(" (%)", 100), (" %", 100), ("_norm", 1), (" (0-1)", 1)])
def test_shares_of_the_image_become_pixels(bench, unit, whole):
    names = [f"{point}_{axis}{unit}" for point in ("right_eye", "left_eye", "nose") for axis in "xy"]
    cells = [str(whole * share) for share in (0.4, 0.25, 0.6, 0.25, 0.5, 0.5)]
    bench.load("l.csv", f"image,{','.join(names)}\na.jpg,{','.join(cells)}\n")
    assert bench.faces()[0].points.xy.ravel() == pytest.approx([79.5, 39.5, 119.5, 39.5, 99.5, 79.5])


@pytest.mark.parametrize("column", ["right_eye_x (mm)", "right_eye_x (1/10 px)", "right_eye_x_rad"])
def test_a_unit_that_cannot_be_converted_stops(bench, column):
    with pytest.raises(EyelineError, match="cannot be converted"):
        bench.load("l.csv", f"{HEADER.replace('right_eye_x', column)}\n{ROW}\n")


def test_angles_that_may_be_radians_are_asked_about(bench):
    rows = "".join(f"{ROW},0.{n},-0.{n}\n" for n in range(1, 6))
    with pytest.raises(EyelineError, match="may be radians"):
        bench.load("l.csv", f"{HEADER},yaw,pitch\n{rows}")


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("size", "48213"),
        ("size (KB)", "100"),
        ("x,y,size", "100,60,48213"),
        ("x,y,size", "50,10,100"),
        ("x,y", "50,10"),
        ("roll", "20417"),
        ("frame", "17"),
    ],
)
def test_a_column_that_only_shares_our_name_is_an_attribute(bench, names, cells):
    bench.load("l.csv", f"{HEADER},{names}\n{ROW},{cells}\n")
    [face] = bench.faces()
    assert (face.x, face.size, face.roll, face.own_box) == (100, pytest.approx(102.4), 0, False)
    assert sorted(face.attributes.values()) == sorted(map(float, cells.split(",")))


def test_a_size_far_beyond_the_image_is_reported(bench):
    plan = bench.load("l.csv", "image,x,y,size\na.jpg,80,70,48213\n")
    assert (bench.faces(), "far larger" in plan.problems[0].reason) == ([], True)


@pytest.mark.parametrize("none", ["-1,-1", "0,0", "-999,-999", "NaN,NaN"])
def test_placeholders_are_absent_points(bench, none):
    rows = f"a.jpg,80,40,{none},90,60,100,-999\nb.jpg,{none},{none},,,,\n"
    plan = bench.images("b.jpg").load("l.csv", f"{HEADER},x,y,size,yaw\n{rows}")
    [face] = bench.faces()
    assert (face.right_eye.point, face.left_eye, face.yaw, face.size) == ((80, 40), None, None, 100)
    assert (bench.faces("b.jpg"), bench.marks("b.jpg").done, plan.problems) == ([], False, [])
    assert "Passed over: placeholders such as -1, which stand for no value (4); rows with" in plan.summary()


def test_a_further_point_can_be_a_placeholder(bench):
    bench.load("l.csv", f"{HEADER},nose_x,nose_y,chin_x,chin_y\n{ROW},-1,-1,100,120\n")
    assert bench.faces()[0].points.count == 3


@pytest.mark.parametrize("score", ["confidence", "Score", "conf", "right_eye_score", "left_eye_visibility"])
def test_a_row_with_a_score_is_an_estimate(bench, score):
    bench.load("l.csv", f"{HEADER},yaw,{score}\n{ROW},20,0.9\n")
    [face] = bench.faces()
    assert face.eyes_source.origin is face.pose_source.origin is Origin.ACCEPTED


@pytest.mark.parametrize(
    ("encoding", "name", "note"),
    [
        ("gbk", "照片", "戴眼镜"),
        ("shift-jis", "写真表", "眼鏡ソ"),
        ("euc-kr", "사진", "안경"),
        ("big5", "照片", "這個人戴著眼鏡"),
        ("cp1251", "фото", "в очках"),
        ("cp1250", "Łódź", "mężczyzna w żółtych okularach"),
        ("cp1252", "Zoë", "né"),
    ],
)
def test_a_sheet_in_a_common_encoding_is_read_and_the_encoding_is_said(bench, encoding, name, note):
    sheet = f"{HEADER},note\n{ROW.replace('a.jpg', f'{name}.jpg')},{note}\n"
    plan = bench.images(f"{name}.jpg").load("l.csv", sheet.encode(encoding))
    assert bench.faces(f"{name}.jpg")[0].note == note
    assert name in plan.warnings[0].reason


@pytest.mark.parametrize(
    ("encoding", "note"),
    [
        ("gbk", "戴眼镜"),
        ("gbk", "张三"),
        ("cp932", "眼鏡あり"),
        ("euc-kr", "안경 착용"),
        ("cp1252", "lunettes très épaisses"),
        ("cp1252", "Größe unscharf"),
        ("cp1253", "γυαλιά"),
        ("utf-16", "戴眼镜"),
        ("utf-8-sig", "é"),
    ],
)
def test_a_few_words_among_many_numbers_tell_the_encoding(bench, encoding, note):
    rows = (f"a.jpg,{x}.25,60.5,{x + 8}.75,60.5,{note if x % 40 else ''}" for x in range(10, 180, 10))
    bench.load("l.csv", "\n".join([f"{HEADER},note", *rows]).encode(encoding))
    assert {face.note for face in bench.faces()} == {note, ""}


def test_an_encoding_can_be_given(bench):
    sheet = f"{HEADER},note\n{ROW},né\n".encode("mac-roman")
    assert "is not UTF-8" in bench.load("l.csv", sheet).warnings[0].reason
    assert not bench.load("l.csv", encoding="mac-roman", replace=True).warnings
    assert bench.faces()[0].note == "né"
    with pytest.raises(EyelineError, match="line 2: its text is not in the encoding ascii"):
        bench.load("l.csv", encoding="ascii")
    with pytest.raises(EyelineError, match="no encoding"):
        bench.load("l.csv", encoding="hex")


def workbook(bench, row):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Marked in May, such as a.jpg"])
    sheet = book.create_sheet("Eyes")
    for cells in (["Eyes"], [], [*HEADER.split(","), "confidence (%)"], row):
        sheet.append(cells)
    sheet["F4"].number_format = "0%"
    book.save(bench.folder / "l.xlsx")


def test_a_workbook_is_read_and_its_other_sheets_are_counted(bench):
    workbook(bench, ["a.jpg", 80.125, 40, "120", 40, 0.9])
    assert 'sheets named "About" (1)' in bench.load("l.xlsx").summary()
    assert (bench.eyes(), bench.faces()[0].confidence) == ([(80.125, 40, 120, 40)], pytest.approx(0.9))


def test_a_workbook_that_cannot_be_read_says_why(bench, monkeypatch):
    workbook(bench, ["a.jpg", "=40*2", 40, 120, 40])
    with pytest.raises(EyelineError, match="the formula in B4 has no result"):
        bench.load("l.xlsx")
    with pytest.raises(EyelineError, match="damaged"):
        bench.load("cut.xlsx", (bench.folder / "l.xlsx").read_bytes()[:900])
    monkeypatch.setattr(annotation_files, "MAX_MEGABYTES", 1)
    with zipfile.ZipFile(bench.folder / "l.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large", b" " * 2 * 10**6)
    with pytest.raises(EyelineError, match="unpacked, it is over the limit of 1 MB"):
        bench.load("l.xlsx")


def test_the_files_of_a_folder_that_are_not_read_are_counted(bench):
    bench.write("set/l.csv", f"{HEADER}\n{ROW}\n")
    bench.write("set/more/l.csv", f"{HEADER}\n{ROW}\n")
    bench.write("set/read me.txt", "Marked in May")
    summary = bench.load("set").summary()
    assert "Passed over: csv files of other sets (1); .txt files in no known format (1)." in summary


@pytest.mark.parametrize(
    ("ending", "cells", "states"),
    [
        ("visible", "1,0,0", [2, 1, 1]),
        ("visible", "yes,no,yes", [2, 1, 2]),
        ("occluded", "1,0,1", [1, 2, 1]),
        ("v", "2,1,0", [2, 1]),
    ],
)
def test_another_program_s_visibility_gives_the_states(bench, ending, cells, states):
    names = ",".join(f"{point}_{ending}" for point in ("right_eye", "left_eye", "nose"))
    bench.load("l.csv", f"{HEADER},nose_x,nose_y,{names}\n{ROW},100,60,{cells}\n")
    [face] = bench.faces()
    assert (face.points_in(bench.project.layer().scheme).states.tolist(), face.attributes) == (states, {})


@pytest.mark.parametrize("names", ["width,height", "image_width,image_height", "ImgW,ImgH", "W (px),H (px)"])
@pytest.mark.parametrize("scale", [1, 0.95, 2])
def test_a_declared_size_that_is_not_the_image_s_is_reported(bench, names, scale):
    plan = bench.load("l.csv", f"{HEADER},{names}\n{ROW},{200 * scale},{160 * scale}\n")
    assert ["but is 200 × 160" in each.reason for each in plan.problems] == ([] if scale == 1 else [True])
    assert plan.faces == (scale == 1)


@pytest.mark.parametrize("size", [(200, 160), (200, 200)])
@pytest.mark.parametrize("box", ["110,110", "90,120"])
def test_a_box_s_size_is_not_the_image_s(bench, size, box):
    plan = bench.images("b.jpg", size=size).load("l.csv", f"{HEADER},width,height\nb{ROW[1:]},{box}\n")
    assert (plan.faces, plan.warnings) == (1, [])


def test_rolls_that_may_be_radians_are_asked_about(bench):
    rows = "".join(f"a.jpg,{20 * n},50,20,0.{n}\n" for n in range(1, 10))
    with pytest.raises(EyelineError, match="may be radians"):
        bench.load("l.csv", f"image,x,y,size,roll\n{rows}")
    assert bench.load("l.csv", f"image,x,y,size,roll (deg)\n{rows}").faces == 9
    export_layer(bench.project, "csv", bench.folder / "ours.csv")
    assert bench.load("ours.csv", layer="back").faces == 9


@pytest.mark.parametrize("unit", [math.radians, float])
def test_the_eyes_settle_the_unit_of_the_roll(bench, unit):
    rows = f"{HEADER},x,y,size,roll\na.jpg,80,40,120,42,,,,{unit(2.86)}\n"
    rows += "".join(f"b.jpg,,,,,{20 * n},50,20,{unit(2.5)}\n" for n in range(1, 10))
    assert bench.images("b.jpg").load("l.csv", rows).warnings == []
    assert [face.roll for face in bench.faces("b.jpg")] == pytest.approx([2.5] * 9)


@pytest.mark.parametrize("name", ["face_confidence", "detection_confidence", "FaceScore", "bbox prob"])
def test_a_face_s_score_makes_an_estimate_under_any_usual_name(bench, name):
    bench.load("l.csv", f"{HEADER},{name}\n{ROW},0.9\n")
    assert [(f.confidence, f.eyes_source.origin) for f in bench.faces()] == [(0.9, Origin.ACCEPTED)]


@pytest.mark.parametrize("style", ["{}_eye_{}", "{}Eye{}", "{} eye {}"])
@pytest.mark.parametrize(
    ("word", "cells"),
    [
        ("Score", "0.02,0.9"),
        ("Visibility", "0.49,0.5"),
        ("Visible", "0,1"),
        ("Occlusion", "1,0"),
        ("Vis", "-1,1"),
    ],
)
def test_a_point_is_hidden_by_its_own_column(bench, style, word, cells):
    bench.load(
        "l.csv", f"{HEADER},{style.format('Right', word)},{style.format('Left', word)}\n{ROW},{cells}\n"
    )
    assert [(face.right_eye.visible, face.left_eye.visible) for face in bench.faces()] == [(False, True)]
