import unicodedata

import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats import annotation_files
from eyeline.core.formats.detect_format import find_labels
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.importing import ImportOptions, plan_import
from eyeline.core.store.records import Layer, Marks

EYE_FILE = "#LX LY RX RY\n90 62 50 60\n"


def sheet(*names, eyes="50,60,90,62"):
    return "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n" + "".join(f"{n},{eyes}\n" for n in names)


def test_planning_changes_nothing_and_one_undo_takes_back_faces_marks_and_layer(bench):
    project = bench.project
    plan = plan_import(project, bench.write("a.eye", EYE_FILE), ImportOptions(layer="second"))
    assert plan.summary() == 'bioid: 1 face on 1 image for "second" (1 new). 1 image newly done.'
    assert not project.find_layer("second")
    project.apply(plan.edit)
    assert bench.eyes(layer="second") == [(50, 60, 90, 62)]
    project.apply(plan.edit.inverted())
    assert not project.find_layer("second")


def test_clicked_labels_are_kept_unless_replacing_is_asked_for(bench):
    mine, elsewhere = (Face.from_eyes((x, 61), (x + 39, 61), eyes_source=CLICKED) for x in (52, 150))
    bench.add("a.jpg", mine, elsewhere)
    assert bench.load("s.csv", sheet("a.jpg")).kept == 1
    assert bench.load("s.csv", swap_eyes=True).kept == 1
    assert bench.faces() == [mine, elsewhere]
    assert bench.load("s.csv", replace=True).replaced == 1
    assert bench.eyes() == [(50, 60, 90, 62), (150, 61, 189, 61)]


@pytest.mark.parametrize(
    ("written", "image"),
    [
        ("day1\\IMG 1.JPG", "day1/img 1.jpg"),
        ("./day2/img 1.jpg", "day2/img 1.jpg"),
        ("C:\\Users\\me\\Faces\\Day2\\img 1.jpg", "day2/img 1.jpg"),
        ("/home/you/set/a.jpg", "a.jpg"),
        (unicodedata.normalize("NFD", "zoë.jpg"), "day1/Zoë.jpg"),
        ("Zoë", "day1/Zoë.jpg"),
    ],
)
def test_an_image_is_found_however_its_path_is_spelt(bench, written, image):
    bench.images("day1/img 1.jpg", "day2/img 1.jpg", "day1/Zoë.jpg", "day2/a.jpg")
    plan = bench.load("s.csv", sheet(written))
    assert plan.faces == len(bench.faces(image)) == 1


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (["1.jpg"], '"1.jpg" could be train/1.jpg or val/1.jpg'),
        (["test/1.jpg"], 'there is no image "test/1.jpg"'),
        (["x/a.jpg", "y/a.jpg"], "both lead to a.jpg"),
    ],
)
def test_an_unclear_name_is_reported_and_not_guessed(bench, written, reason):
    plan = bench.images("train/1.jpg", "val/1.jpg").load("s.csv", sheet(*written))
    assert plan.faces == 0 and reason in plan.problems[0].reason


def test_predictions_become_a_run_in_which_listed_images_are_processed(bench):
    bench.images("b.jpg", "c.jpg").load("theirs.csv", sheet("a.jpg") + "b.jpg\n", as_run=True)
    assert bench.project.layer("theirs").is_run and not bench.faces()
    assert [bench.marks(name, "theirs") for name in ("a.jpg", "b.jpg", "c.jpg")] == [Marks(True)] * 2 + [
        Marks()
    ]
    bench.load("theirs.csv", sheet("a.jpg", eyes="150,20,170,20"), as_run=True)
    assert bench.eyes(layer="theirs") == [(150, 20, 170, 20)]


def test_an_import_never_mixes_labels_and_runs(bench):
    bench.project.add_layer(Layer(name="sweep", is_run=True, estimator="sweep"))
    with pytest.raises(EyelineError, match="results of an estimator"):
        bench.load("s.csv", sheet("a.jpg"), layer="sweep")
    with pytest.raises(EyelineError, match="holds labels"):
        bench.load("s.csv", layer="truth", as_run=True)


def test_eyes_named_from_the_viewers_side_are_pointed_out_and_can_be_swapped(bench):
    assert (
        "upside down" in bench.load("s.csv", sheet("a.jpg", eyes="90,62,50,60"), layer="x").warnings[0].reason
    )
    assert not bench.load("s.csv", swap_eyes=True, done=True).warnings
    assert bench.eyes() == [(50, 60, 90, 62)] and bench.marks().done


def test_faces_that_lie_outside_their_image_are_not_placed(bench):
    [problem] = bench.load("s.csv", sheet("a.jpg", eyes="500,600,900,620")).problems
    assert str(problem).startswith("s.csv, line 2: a face on a.jpg, which is 200 × 160, lies outside it")
    assert not bench.faces()


def test_in_a_folder_a_damaged_or_stray_file_is_reported_and_the_rest_goes_on(bench):
    bench.images("b.jpg")
    for name, text in (("a.eye", EYE_FILE), ("b.eye", ""), ("stray.eye", EYE_FILE), ("._a.eye", "\0")):
        bench.write(f"photos/{name}", text)
    assert [str(problem) for problem in bench.load("photos").problems] == [
        "b.eye: the file is empty.",
        'stray.eye, line 2: there is no image named "stray" in the folder',
    ]
    assert bench.marks().done and not bench.marks("b.jpg").done


def test_a_folders_labels_are_found_but_not_its_notes_or_our_picture_exports(bench):
    bench.load("photos/s.csv", sheet("a.jpg"))
    bench.write("photos/points/a.eye", EYE_FILE)
    bench.write("photos/README.txt", "Photos from 2024\n")
    bench.write("photos/package.json", {"name": "x"})
    export_layer(bench.project, "yolo", bench.root / "yolo")
    assert list(map(str, find_labels(bench.root))) == ["csv (photos/s.csv)", "bioid (1 file)"]
    bench.write("photos/other.csv", sheet("a.jpg"))
    with pytest.raises(EyelineError, match="several sets of labels"):
        bench.load("photos")


LAUGHS = (
    '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>\n<annotations><image name="&b;"/></annotations>'
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.csv", "", "the file is empty"),
        ("x.csv", b"PK\x03\x04\0\0", "save the sheet as CSV"),
        ("x.json", b"\x89PNG\r\n\x1a\n\0\0", "binary data"),
        ("x.json", '{"info": {"year": 20', "the JSON is cut off"),
        ("x.json", '{"name": "x"}', "none of the formats"),
        ("x.json", '{"format": "eyeline", "version": 99}', "from a newer Eyeline"),
        ("x.json", '{"categories": [], "images": 3}', "not valid coco"),
        ("x.json", '[{"image_id": 1, "score": 1}]', "COCO results list"),
        ("x.json", "[" * 500_000 + "]" * 500_000, "nested too deeply"),
        ("x.json", "[" * 500_000, "nested too deeply"),
        ("x.xml", "<dataset>" + "<a>" * 500_000, "nested too deeply"),
        ("x.xml", LAUGHS, "declares XML entities"),
        ("x.xml", "<annotations><track><box/></track></annotations>", "CVAT for images 1.1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_file_that_cannot_be_read_gets_its_name_and_the_cause(bench, name, content, cause):
    with pytest.raises(EyelineError, match=f"^{name}.*{cause}"):
        bench.load(name, content)


@pytest.mark.parametrize("depth", range(800, 1001, 50))
def test_json_near_the_parsers_limit_is_read_or_refused(bench, depth):
    deep = "[" * depth + "]" * depth
    text = (
        f'{{"format": "eyeline", "version": 2, "images": [{{"image": "a.jpg", "faces": [{{"x": {deep}}}]}}]}}'
    )
    try:
        assert len(bench.load("x.json", text).problems) == 1
    except EyelineError as error:
        assert "nested too deeply" in str(error)


def test_a_file_past_the_size_limit_is_refused_unread(bench):
    with (bench.folder / "huge.json").open("wb") as stream:
        stream.truncate(annotation_files.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(EyelineError, match="over the limit of 256 MB"):
        bench.load("huge.json")


def test_a_misnamed_file_is_read_by_its_content(bench):
    assert bench.load("labels.json", sheet("a.jpg")).format.name == "csv"
    with pytest.raises(EyelineError, match="its content is csv, not coco"):
        bench.load("labels.json", format="coco")


def test_importing_a_crowd_twice_adds_nothing(bench):
    rows = "".join(f"a.jpg,{x},{y + 1},{x + 9},{y + 1}\n" for x in range(0, 190, 5) for y in range(0, 160, 5))
    assert bench.load("s.csv", sheet() + rows).added == 1216
    assert not bench.load("s.csv").changes


def test_a_foreign_file_late_in_a_numbered_series_is_reported(bench):
    bench.images(*(f"{number:02}.jpg" for number in range(13)))
    for number in range(13):
        bench.write(f"photos/{number:02}.eye", EYE_FILE if number < 12 else "some notes")
    plan = bench.load("photos")
    assert plan.added == 12 and [problem.file.name for problem in plan.problems] == ["12.eye"]
