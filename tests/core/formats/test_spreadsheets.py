import csv

import pytest

from eyeline.core.face import Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.tables.columns import UnknownColumns

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
CLEAN = f"{HEADER}\nZoë.jpg,1050.5,60.25,1090,62\n"
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "quoted decimal commas": f'{HEADER}\nZoë.jpg,"1050,5","60,25",1090,62\n',
    "thousands": f'{HEADER}\nZoë.jpg,"1,050.5",60.25,"1,090",62\n',
    "german thousands": f"{HEADER.replace(',', ';')}\nZoë.jpg;1.050,5;60,25;1.090;62\n",
    "tabs in utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian utf-16": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and blanks": f"sep=,\nEyes, May 2024,,\n\n{HEADER},,\n,,,,\nZoë.jpg,1050.5,60.25,1090,62,,\n\n",
    "other header": "Left Eye X (px), LEFT_EYE_Y, by, File Name, rightEyeX, right-eye-y\n"
    "1090, 62, me, Zoë.jpg , 1050.5, 60.25",
    "no-break space": CLEAN.replace("Zoë.jpg", "Zoë.jpg\xa0").replace("1050.5", "1\xa0050.5"),
    "frame 0 on a still": f"{HEADER},frame\nZoë.jpg,1050.5,60.25,1090,62,0.0\n",
    "header twice": CLEAN + CLEAN,
    "placeholders": f"{HEADER},yaw,pitch,frame\nZoë.jpg,1050.5,60.25,1090,62,N/A,NaN,\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_gives_the_same_faces_however_it_was_saved(bench, form):
    plan = bench.images("Zoë.jpg", size=(1200, 100)).load("sheet.csv", SAVED_AS[form])
    assert (plan.problems, bench.eyes("Zoë.jpg")) == ([], [(1050.5, 60.25, 1090, 62)])


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('a.jpg,"1,050",60,90,62\n', 'right_eye_x is "1,050", which may be thousands or a fraction'),
        ("a.jpg,50,5,60,90,62\n", "the row has 6 cells, and the header 5"),
        ("a.jpg,NaN,60,90,62\n", "right_eye_x is NaN, which is not a finite number"),
        ("a.jpg,1e300,60,90,62\n", "right_eye_x is 1e300, which is too large"),
        ("a.jpg,fifty,60,90,62\n", 'right_eye_x is "fifty", which is not a number'),
        ("a.jpg,50,,90,62\n", "right_eye_y is empty"),
        ("a.jpg,50,60,50,60\n", "A face's two eyes cannot be at the same place"),
        ("a.jpg,50,6", "the file is cut off in this row"),
        (",50,60,90,62\n", "the row names no image"),
        ("b.jpg,50,60,90,62\n", 'there is no image "b.jpg" in the folder'),
    ],
)
def test_a_bad_row_is_named_by_line_and_the_rest_is_imported(bench, row, reason):
    plan = bench.load("sheet.csv", f"{HEADER}\na.jpg,10,20,30,22\n\n{row}")
    assert str(*plan.problems).startswith(f"sheet.csv, line 4: {reason}")
    assert bench.eyes() == [(10, 20, 30, 22)]


def test_unknown_columns_are_asked_about_and_then_read_as_mapped(bench):
    sheet = "Augen\nBild;x1;y1;x2;y2\na.jpg;50;60;90;62\n"
    with pytest.raises(UnknownColumns, match="Its columns are: Bild, x1, y1, x2, y2"):
        bench.load("sheet.csv", sheet)
    bench.load(
        "sheet.csv", columns=dict(zip(HEADER.split(","), ["bild", "x1", "y1", "x2", "y2"], strict=True))
    )
    assert bench.eyes() == [(50, 60, 90, 62)]


def test_a_centre_and_size_are_enough_and_a_name_alone_means_done_with_no_face(bench):
    bench.images("b.jpg").load("sheet.csv", "image,x,y,size,roll\na.jpg,80,70,90,12°\nb.jpg\n")
    [face] = bench.faces()
    assert (face.x, face.y, face.size, face.roll, face.right_eye) == (80, 70, 90, 12, None)
    assert (bench.marks().done, bench.marks("b.jpg").done) == (False, True)


def test_moving_an_eye_in_our_sheet_moves_the_face_with_it(bench):
    bench.add("a.jpg", Face.from_eyes((50, 60), (90, 60)))
    text = export_layer(bench.project, "csv", bench.folder / "out.csv").out.read_text()
    bench.load(
        "out.csv", text.replace(",90,60,", ",100,60,").replace(",90.0,60.0,", ",100,60,"), replace=True
    )
    [face] = bench.faces()
    assert (face.x, face.size, face.own_box) == (75, 128, False)


def test_text_cannot_run_as_a_formula_and_negative_numbers_stay_numbers(bench):
    bench.images("=cmd.jpg").add("=cmd.jpg", Face.from_eyes((50, 60), (90, 20), note="@SUM(A1)", person="-x"))
    with export_layer(bench.project, "csv", bench.folder / "out.csv").out.open() as stream:
        [row] = csv.DictReader(stream)
    assert (row["image"], row["note"], row["person"], row["roll"]) == (
        "'=cmd.jpg",
        "'@SUM(A1)",
        "'-x",
        "-45.0",
    )
    first = "image,frame,x,y,size,roll,yaw,pitch,right_eye_x,right_eye_y,left_eye_x,left_eye_y,confidence"
    assert ",".join(list(row)[:13]) == first
