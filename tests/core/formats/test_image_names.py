import sys
from pathlib import Path

import pytest

from eyeline.core.face import Eye, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.image_names import ImageNames

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
PTS = "version: 1\nn_points: 2\n{\n51 61\n91 63\n}\n"
EYES = [(50, 60, 90, 62)]
HASH = "0123456789abcdef" * 2


def sheet(*names):
    return HEADER + "".join(f"{name},50,60,90,62\n" for name in names)


def labelled(bench):
    faces = bench.project.all_faces(bench.project.layer())
    return [image.path for image in bench.project.images() if faces.get(image.id)]


@pytest.mark.parametrize(
    ("file", "images", "meant"),
    [
        ("photos/002/annot/1.pts", ["001/imgs/1.png", "002/imgs/2.png"], None),
        ("photos/002/annot/1.pts", ["001/imgs/1.png"], None),
        ("photos/bob/marks/1.pts", ["ann lee/shots/1.png", "bob/shots/2.png"], None),
        ("photos/bob/marks/1.pts", ["eve/shots/1.png", "bob/shots/1.png"], "bob/shots/1.png"),
        ("out/bob/1.pts", ["eve/1.png", "bob/2.png"], None),
        ("photos/labels/train/1.pts", ["images/val/1.png"], None),
        ("photos/labels/train/1.pts", ["images/val/1.png", "images/train/1.png"], "images/train/1.png"),
        ("photos/valid/labels/1.pts", ["train/images/1.png", "valid/images/1.png"], "valid/images/1.png"),
        ("set/valid/labels/1.pts", ["train/images/1.png", "valid/images/1.png"], "valid/images/1.png"),
        ("photos/points_20/1.pts", ["database/1.png"], "database/1.png"),
        (f"set/train/labels/my-cat_png.rf.{HASH}.pts", ["pets/my cat.png"], "pets/my cat.png"),
        ("labels/1a2b3c4d-my_cat.pts", ["pets/my cat.png"], "pets/my cat.png"),
    ],
)
def test_a_label_file_goes_to_the_image_of_its_own_folder(bench, file, images, meant):
    plan = bench.images(*images).load(file, PTS)
    assert (labelled(bench), len(plan.problems)) == (([meant], 0) if meant else ([], 1))


@pytest.mark.parametrize(
    ("file", "written", "images", "meant"),
    [
        ("s.csv", "/data/set/train/1.jpg", ["val/1.jpg"], None),
        ("s.csv", "D:\\set\\bob\\1.jpg", ["eve/1.jpg"], None),
        ("s.csv", "/data/train/images/1.jpg", ["val/images/1.jpg"], None),
        ("s.csv", "/data/s1/left/1.jpg", ["s2/left/1.jpg"], None),
        ("s.csv", "/data/originals/s1/1.jpg", ["raw/s1/1.jpg", "raw/s2/1.jpg"], "raw/s1/1.jpg"),
        ("s.csv", "C:/photos/1.jpg", ["day/1.jpg"], "day/1.jpg"),
        ("s.csv", "/home/me/set/1.jpg", ["images/1.jpg"], "images/1.jpg"),
        ("photos/val/s.csv", "1.jpg", ["train/x/1.jpg", "val/x/1.jpg"], "val/x/1.jpg"),
        ("photos/val/s.csv", "1.jpg", ["1.jpg", "val/1.jpg"], "val/1.jpg"),
        ("photos/val/s.csv", "1.jpg", ["train/1.jpg", "val/2.jpg"], None),
        ("set/val/s.csv", "1.jpg", ["train/1.jpg", "val/1.jpg"], "val/1.jpg"),
        ("s.csv", "/data/upload/3/1a2b3c4d-café_1.png", ["café (1).png"], "café (1).png"),
        ("s.csv", "/data/upload/3/1a2b3c4d-b_1.png", ["b 1.png", "b_1.png"], None),
        ("s.csv", f"b_png.rf.{HASH}.jpg", ["b.png", "b.jpg"], "b.png"),
        ("s.csv", "20240131-b.png", ["b.png"], None),
        ("s.csv", "/data/upload/1/20240131-b.png", ["b.png"], "b.png"),
        ("s.csv", "b_1.png", ["b 1.png"], None),
    ],
)
def test_a_path_never_lands_on_a_namesake_that_it_contradicts(bench, file, written, images, meant):
    plan = bench.images(*images).load(file, sheet(written))
    assert (labelled(bench), len(plan.problems)) == (([meant], 0) if meant else ([], 1))


def test_a_path_to_another_picture_on_this_disk_is_not_its_namesake(bench):
    bench.write("other/a.jpg", b"another picture")
    bench.write("copy/a.jpg", (bench.root / "a.jpg").read_bytes())
    assert bench.load("s.csv", sheet("other/a.jpg")).faces == 0
    assert bench.load("s.csv", sheet("copy/a.jpg")).faces == 1


def test_the_same_relative_path_in_two_folders_is_two_sources(bench):
    eyes = {"right_eye": [50, 60], "left_eye": [90, 62]}
    shapes = [{"label": name, "points": [xy], "shape_type": "point"} for name, xy in eyes.items()]
    for folder in ("x", "y"):
        bench.write(f"sets/{folder}/f.json", {"shapes": shapes, "imagePath": "images/a.jpg"})
    plan = bench.load("sets")
    assert plan.faces == 0 and "both lead to a.jpg" in plan.problems[0].reason


def test_two_sources_do_not_join_an_exact_name(bench):
    rows = "a.jpg,50,60,90,62\n/x/a.jpg,10,10,20,10\n/y/a.jpg,150,10,170,10\n"
    assert len(bench.load("s.csv", HEADER + rows).problems) == 2 and bench.eyes() == EYES


def test_labels_of_a_renamed_and_resized_copy_are_refused(bench):
    document = {
        "images": [{"id": 1, "file_name": f"a_jpg.rf.{HASH}.jpg", "width": 640, "height": 640}],
        "categories": [{"id": 1, "name": "face", "keypoints": ["right_eye", "left_eye"]}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "keypoints": [50, 60, 2, 90, 62, 2]}],
    }
    plan = bench.load("c.json", document)
    assert plan.faces == 0 and "resized copy of a.jpg" in plan.problems[0].reason


@pytest.mark.parametrize("kind", ["pts", "yolo", "labelme"])
def test_our_own_files_come_back_to_awkward_names(bench, kind):
    names = ["m.png", "m_1.png", "x.jpg", "x.jpg.jpg", "y.jpg", "y.png", "y.jpg.jpg", "b .jpg", "b.jpg"]
    names += ["images/m.png", "day/m.png"]
    bench.images(*names)
    for y, name in enumerate(names, 40):
        bench.add(name, *(Face(right_eye=Eye(x, y), left_eye=Eye(x + 20, y)) for x in (30, 130)))
    export_layer(bench.project, kind, bench.folder / "out")
    assert bench.load("out", layer="back").problems == []
    for name in names:
        assert bench.eyes(name, "back") == [pytest.approx(eyes, abs=0.01) for eyes in bench.eyes(name)]


def test_the_work_grows_in_step_with_the_rows():
    def calls(count):
        paths = [f"s{n}/001.jpg" for n in range(count)]
        names, made = ImageNames(Path("/project"), paths), []
        sys.setprofile(lambda *_: made.append(1))
        try:
            for path in paths:
                folder = path.partition("/")[0]
                assert names.find(f"/elsewhere/{path}", ["/project"]).path == path
                assert names.find(f"/out/{folder}/001", [], f"/out/{folder}", is_label=True).path == path
                assert names.with_stem("001", f"/project/{folder}") == [path]
                with pytest.raises(ValueError, match="could be"):
                    names.find("001.jpg", ["/project"])
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(400) < 4.4 * calls(100)


@pytest.mark.parametrize("start", ["", "/data/", "D:\\set\\"])
@pytest.mark.parametrize("middle", ["", "images/"])
@pytest.mark.parametrize("theirs", [[2], [0, 1, 2]])
@pytest.mark.parametrize("file", ["s.csv", "x/s.csv"])
def test_a_file_that_names_our_folder_gives_us_no_other_s_labels(bench, start, middle, theirs, file):
    bench.images("bob/0.jpg", "bob/1.jpg", "bob/2.jpg")
    names = [*(f"alice/{middle}{n}.jpg" for n in theirs), *(f"bob/{middle}{n}.jpg" for n in (0, 1))]
    plan = bench.load(file, sheet(*(start + name for name in names)), folder=bench.root / "bob")
    assert (labelled(bench), len(plan.problems)) == (["bob/0.jpg", "bob/1.jpg"], len(theirs))


@pytest.mark.parametrize(
    ("names", "placed"), [("x/0 x/1 y/0 y/1 y/2", 0), ("x/0 x/1 y/2", 3), ("photos/0 y/1", 1)]
)
def test_other_folders_may_be_ours_unless_they_share_their_names(bench, names, placed):
    bench.images("0.jpg", "1.jpg", "2.jpg")
    assert bench.load("s.csv", sheet(*(f"{name}.jpg" for name in names.split()))).faces == placed


@pytest.mark.parametrize("column", ["folder", "Directory", "image_dir", "Folder Name"])
@pytest.mark.parametrize("name", ["1.jpg", "{}/1.jpg"])
def test_a_folder_column_is_part_of_the_path(bench, column, name):
    rows = "".join(f"s{n},{name.format(f's{n}')},{50 * n},60,{50 * n + 40},62\n" for n in (1, 2))
    plan = bench.images("s1/1.jpg").load("s.csv", f"{column},{HEADER}{rows}")
    assert (bench.eyes("s1/1.jpg"), len(plan.problems)) == (EYES, 1)
