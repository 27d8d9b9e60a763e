import csv
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyeline.core.colours import ESTIMATE, LABEL, rgb
from eyeline.core.errors import Cancelled, EyelineError, WouldOverwrite
from eyeline.core.face import Eye, Face
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.formats.registry import FORMATS
from eyeline.core.images import load_image
from eyeline.core.progress import Progress
from eyeline.core.store.edits import Edit, FaceChange, MarksChange
from eyeline.core.store.records import Layer, Marks, Result

FACE = Face.from_eyes((50.25, 60), (90, 62))
SMALL = Face.from_eyes((150, 20), (170, 20))


@pytest.fixture
def export(bench):
    bench.add("a.jpg", FACE)
    return lambda name, out, **options: export_layer(
        bench.project, name, bench.folder / out, ExportOptions(**options)
    )


def tree(folder):
    return {
        path: path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if "project." not in path.name
    }


def test_what_a_format_cannot_hold_is_counted(bench, export):
    hidden = Face(right_eye=Eye(10, 99, False), left_eye=Eye(30, 99))
    bench.add("a.jpg", Face.from_eyes((150, 20), (170, 20), note="x"), hidden, Face(x=9, y=9, size=9))
    report = export("bioid", "out")
    assert (bench.folder / "out/a.eye").read_text() == "#LX\tLY\tRX\tRY\n90\t62\t50\t60\n"
    assert report.faces == 1
    assert set(report.note_lines()) == {
        "Faces besides the largest on their image, left out: 1",
        "Faces rounded to whole pixels: 1",
        "Faces with a hidden eye, left out: 1",
        "Faces without two eyes, left out: 1",
        "Faces written without their note: 1",
        "Images that will read back as done: 1",
    }


def test_yolo_values_stay_between_0_and_1(bench, export):
    bench.add("a.jpg", Face.from_eyes((-5, 3), (20, 3)))
    report = export("yolo", "out")
    rows = np.loadtxt(bench.folder / "out/labels/train/a.txt")
    assert (
        rows[1, 5:8].tolist() == [0, 0, 0]
        and rows[:, [1, 2, 3, 4, 5, 6, 8, 9]].max() <= 1
        and rows.min() >= 0
    )
    assert report.notes["faces with an eye outside the image, written without that eye"] == 1


def test_the_scope_can_be_the_done_images_or_a_selection(bench, export):
    project = bench.images("sub/b.jpg").project
    bench.add("sub/b.jpg", SMALL)
    project.apply(
        Edit("", [MarksChange(project.layer().id, project.image("a.jpg").id, Marks(), Marks(True))])
    )

    def names(**options):
        return [
            image["image"]
            for image in json.loads(export("json", "o.json", overwrite=True, **options).out.read_text())[
                "images"
            ]
        ]

    assert names() == ["a.jpg", "sub/b.jpg"]
    assert names(done_only=True) == ["a.jpg"]
    assert names(images=[project.image("sub/b.jpg")]) == ["sub/b.jpg"]
    assert names(folder=bench.root / "sub") == ["b.jpg"]


@pytest.mark.parametrize(
    ("name", "out", "file"), [("csv", "o.csv", "o.csv"), ("labelme", "photos", "photos/a.json")]
)
def test_our_own_export_is_replaced_but_not_once_the_user_has_changed_it(bench, export, name, out, file):
    export(name, out)
    bench.add("a.jpg", SMALL)
    assert export(name, out).faces == 2
    file = bench.write(file, (bench.folder / file).read_text() + " ")
    before = tree(bench.folder)
    with pytest.raises(WouldOverwrite, match=file.name):
        export(name, out)
    assert tree(bench.folder) == before
    export(name, out, overwrite=True)
    assert file.read_bytes() != before[file]


@pytest.mark.parametrize("out", ["photos/a.jpg", "photos/project.eyeline"])
def test_images_and_the_project_are_never_overwritten(export, out):
    with pytest.raises(EyelineError, match="part of a project"):
        export("csv", out, overwrite=True)


def test_a_file_for_a_face_that_is_gone_does_not_linger(bench, export):
    bench.add("a.jpg", SMALL)
    export("pts", "out")
    mine = bench.write("out/notes.txt", "mine")
    bench.project.apply(
        Edit("", [FaceChange(bench.project.layer().id, bench.project.image("a.jpg").id, SMALL, None)])
    )
    export("pts", "out")
    assert sorted(path.name for path in mine.parent.iterdir()) == ["a.pts", "notes.txt"]


def test_a_full_disk_or_a_cancel_leaves_everything_as_it_was(bench, export, monkeypatch):
    export("labelme", "out")
    bench.add("a.jpg", SMALL)
    bench.images("sub/b.jpg").add("sub/b.jpg", SMALL)
    before, move = tree(bench.folder), Path.replace

    def cancel(done, total):
        if done == total:
            raise Cancelled

    def fail_on_b(source, target):
        if target.name == "b.json":
            raise OSError(28, "No space left on device")
        return move(source, target)

    with pytest.raises(Cancelled):
        export_layer(bench.project, "labelme", bench.folder / "out", progress=Progress(cancel))
    monkeypatch.setattr(Path, "replace", fail_on_b)
    with pytest.raises(EyelineError, match="No space left"):
        export("labelme", "out")
    assert tree(bench.folder) == before


def test_a_missing_image_is_counted_and_the_rest_is_written(bench, export):
    bench.images("b.jpg", size=(50, 50)).add("b.jpg", SMALL)
    (bench.root / "b.jpg").unlink()
    bench.project.scan()
    assert export("csv", "o.csv").faces == 2
    for name in ("coco", "crops"):
        report = export(name, name)
        assert (report.faces, report.notes["faces on those images, left out"]) == (1, 1)


def test_crops_put_the_eyes_at_fixed_places_and_the_table_leads_back(bench, export):
    pixels = np.zeros((160, 200, 3), np.uint8)
    pixels[99:102, 129:132, 0] = pixels[79:82, 89:92, 2] = 255
    PIL.Image.fromarray(pixels).save(bench.root / "over.png")
    bench.project.scan()
    bench.add("over.png", Face.from_eyes((130, 100), (90, 80)))
    export("crops", "photos/crops", crop_size=100, eye_distance=0.4, eye_height=0.35)
    crop = load_image(bench.root / "crops/over_1.png").astype(float)
    for channel, place in ((0, (29.5, 34.5)), (2, (69.5, 34.5))):
        weights = crop[..., channel] / crop[..., channel].sum()
        assert (weights.sum(0) @ np.arange(100), weights.sum(1) @ np.arange(100)) == pytest.approx(
            place, abs=0.1
        )
    row = list(csv.DictReader((bench.root / "crops/transforms.csv").read_text().splitlines()))[1]
    matrix = np.array([float(row[f"m{r}{c}"]) for r in "12" for c in "123"]).reshape(2, 3)
    assert matrix @ (130, 100, 1) == pytest.approx((29.5, 34.5))
    assert not bench.project.scan()


def test_pictures_do_not_go_into_a_folder_of_the_users_photos(export):
    with pytest.raises(EyelineError, match="holds other images"):
        export("crops", "photos", overwrite=True)


def test_overlays_show_the_labels_and_the_latest_run(bench, export):
    run = bench.project.add_layer(Layer(name="run", is_run=True))
    bench.project.store_results(
        run, [Result(bench.project.image("a.jpg"), [Face.from_eyes((60, 120), (160, 120))])]
    )
    export("overlays", "out")
    pixels = load_image(bench.folder / "out/a.jpg")
    assert pixels[62, 90].tolist() == pytest.approx(rgb(LABEL), abs=70)
    assert pixels[120, 160].tolist() == pytest.approx(rgb(ESTIMATE), abs=30)


def test_the_manual_lists_every_format_as_the_registry_has_it():
    manual = (Path(__file__).parents[3] / "docs/formats.md").read_text(encoding="utf-8")
    for kind in FORMATS:
        ways = ", ".join(["in"] * bool(kind.read) + ["out"] * bool(kind.write))
        assert f"| `{kind.name}` | {kind.title} | {ways} |" in manual


def test_a_filter_counts_the_faces_that_it_leaves_out_and_their_image_is_not_done(bench):
    small, large = Face.from_eyes((10, 20), (20, 20)), Face.from_eyes((50, 60), (90, 62))
    bench.images("b.jpg", "c.jpg").add("a.jpg", small, large)
    bench.add("b.jpg", small)
    bench.add("c.jpg", large)
    bench.load(export_layer(bench.project, "csv", bench.folder / "all.csv").out.name, done=True)
    report = export_layer(bench.project, "csv", bench.folder / "out.csv", ExportOptions(where="size>40"))
    assert (report.faces, report.notes["faces that fail the filter, left out"]) == (2, 2)
    assert [count for what, count in report.notes.items() if "not done" in what] == [1]
    bench.load("out.csv", layer="copy")
    assert [bench.marks(name, "copy").done for name in ("a.jpg", "b.jpg", "c.jpg")] == [False, False, True]
