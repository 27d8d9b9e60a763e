"""What an export may replace or remove, and what it does with pictures that have changed."""

import hashlib
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from eyeline.core import Marks
from eyeline.core.errors import EyelineError, WouldOverwrite
from eyeline.core.face import Face
from eyeline.core.files import ledger
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.formats.registry import WRITABLE_FORMATS
from eyeline.core.images import load_image
from eyeline.core.store.backups import write_backup
from eyeline.core.store.edits import Edit, FaceChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Result

FACE = Face.from_eyes((50, 60), (90, 62))
OTHER = Face.from_eyes((150, 20), (170, 20))

FOR_STILLS = [kind for kind in WRITABLE_FORMATS if not kind.name.endswith("-video")]


@pytest.fixture
def export(bench):
    bench.images("sub/b.jpg", size=(210, 160))
    bench.add("a.jpg", FACE)
    bench.add("sub/b.jpg", FACE)
    return lambda name, out="out", **options: export_layer(
        bench.project, name, bench.folder / out, ExportOptions(**options)
    )


def mark(bench, name, layer=None, **marks):
    layer, image = bench.project.layer(layer), bench.project.image(name)
    before = bench.project.marks(layer, image)
    bench.project.apply(Edit("", [MarksChange(layer.id, image.id, before, before._replace(**marks))]))


def names(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


def test_another_layer_format_or_project_is_refused(bench, export):
    before = export("csv").out.read_text()
    bench.project.add_layer(Layer(name="empty"))
    with pytest.raises(WouldOverwrite, match="another project or layer"):
        export("csv", layer="empty")
    with pytest.raises(WouldOverwrite, match="another kind"):
        export("json")
    with Project.open(bench.root, bench.folder / "second") as second, pytest.raises(WouldOverwrite):
        export_layer(second, "csv", bench.folder / "out")
    assert (bench.folder / "out").read_text() == before
    assert export("csv", layer="empty", overwrite=True).out.read_text() != before
    with pytest.raises(WouldOverwrite):
        export("csv")


def test_a_new_project_in_the_place_of_a_deleted_one_is_another(demo, tmp_path):
    with Project.open(demo) as project:
        export_layer(project, "csv", tmp_path / "labels.csv")
    project.file.unlink()
    with Project.open(demo) as project, pytest.raises(WouldOverwrite):
        export_layer(project, "csv", tmp_path / "labels.csv")


@pytest.mark.parametrize("format", ["csv", "coco", "crops"])
@pytest.mark.parametrize("scope", ["folder", "images", "done_only"])
def test_a_narrower_export_is_refused_and_a_fuller_one_is_not(bench, export, format, scope):
    mark(bench, "sub/b.jpg", done=True)
    values = {"folder": bench.root / "sub", "images": [bench.project.image("a.jpg")], "done_only": True}
    export(format, **{scope: values[scope]})
    assert export(format).faces == 2
    with pytest.raises(WouldOverwrite, match="left out"):
        export(format, **{scope: values[scope]})


def test_done_only_replaces_its_like_when_an_image_is_no_longer_done(bench, export):
    for name in ("a.jpg", "sub/b.jpg"):
        mark(bench, name, done=True)
    export("csv", done_only=True)
    mark(bench, "a.jpg", done=False)
    assert export("csv", done_only=True).faces == 1


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_narrower_export_leaves_the_other_images_files(bench, export, overwrite):
    mark(bench, "a.jpg", done=True)
    export("pts")
    report = export("pts", done_only=True, overwrite=overwrite)
    assert names(report.out) == ["a.pts", "sub/b.pts"] and "leaves out: 1" in "".join(report.note_lines())
    change = FaceChange(bench.project.layer().id, bench.project.image("sub/b.jpg").id, FACE, None)
    bench.project.apply(Edit("", [change]))
    assert export("pts").notes["files of the earlier export, removed"] == 1
    assert [file.name for file in report.out.iterdir()] == ["a.pts"]


def test_two_layers_are_never_mixed_in_a_folder_but_two_formats_may_be(bench, export):
    bench.project.add_layer(Layer(name="second"))
    bench.images("c.jpg").add("c.jpg", OTHER, layer="second")
    out = export("pts").out
    with pytest.raises(WouldOverwrite, match="another project or layer"):
        export("pts", layer="second")
    export("bioid")
    assert names(out) == ["a.eye", "a.pts", "sub/b.eye", "sub/b.pts"]
    export("pts", layer="second", overwrite=True)
    assert names(out) == ["a.eye", "c.pts", "sub/b.eye"]


def test_what_version_1_recorded_is_replaced_only_when_told(bench, export, monkeypatch):
    monkeypatch.setattr(ledger, "ledger_file", lambda: bench.folder / "ledger")
    old = bench.write("out/gone.pts", "old")
    with closing(sqlite3.connect(ledger.ledger_file())) as connection, connection:
        connection.execute("CREATE TABLE written_v1 (path, digest, export, image)")
        row = (
            bytes(old),
            hashlib.sha256(b"old").digest(),
            f"pts\n{bench.root}\n{old.parent}".encode(),
            b"a.jpg",
        )
        connection.execute("INSERT INTO written_v1 VALUES (?,?,?,?)", row)
    with pytest.raises(WouldOverwrite, match=r"0\.1\.0"):
        export("pts")
    assert names(old.parent) == ["gone.pts"]
    assert names(export("pts", overwrite=True).out) == ["a.pts", "sub/b.pts"]


@pytest.mark.parametrize("ledger_name", ["damaged", "damaged/below"])
def test_a_ledger_that_cannot_be_used_is_named(bench, export, monkeypatch, ledger_name):
    bench.write("damaged", "This is not a database, nor a folder. " * 9)
    monkeypatch.setattr(ledger, "ledger_file", lambda: bench.folder / ledger_name)
    assert f"{ledger_name} cannot be used" in "".join(export("csv").note_lines())
    bench.add("a.jpg", OTHER)
    with pytest.raises(WouldOverwrite, match="cannot be used"):
        export("csv")
    assert export("csv", overwrite=True).faces == 3


def test_no_project_file_journal_backup_or_photo_is_replaced(bench, export, demo):
    write_backup(bench.project.file)
    shutil.copy(bench.project.file, bench.folder / "kept elsewhere")
    (bench.root / "linked.jpg").symlink_to(shutil.copy(bench.root / "a.jpg", bench.folder / "blob"))
    [backup] = bench.root.glob(".*/*.eyeline")
    ours = "photos/project.eyeline-journal", "photos/sub/project.eyeline", "photos/linked.jpg", backup
    for out in (*ours, "kept elsewhere", "kept elsewhere-journal", demo / "23_group.jpg"):
        with pytest.raises(EyelineError, match="part of a project"):
            export("csv", out, overwrite=True)


@pytest.mark.parametrize("format", [kind.name for kind in FOR_STILLS])
def test_a_changed_picture_is_left_out_and_its_earlier_export_is_not_lost(bench, export, format):
    out = export(format, "first").out
    before = names(out) if out.is_dir() else out.read_bytes()
    mark(bench, "a.jpg", review=True)
    report = export(format)
    assert (report.images, report.faces) == (1, 1)
    assert "left out until `eyeline confirm`: 1" in "".join(report.note_lines())
    if format in ("labelme", "pts", "bioid", "overlays"):
        assert "leaves out: 1" in "".join(export(format, "first").note_lines())
    else:
        with pytest.raises(WouldOverwrite, match="left out"):
            export(format, "first")
    assert before == (names(out) if out.is_dir() else out.read_bytes())


def test_a_picture_that_was_edited_since_the_last_scan_is_noticed(bench, export, demo):
    shutil.copy(demo / "23_group.jpg", bench.root / "a.jpg")
    assert "a.jpg" not in export("csv").out.read_text()


def test_overlays_draw_no_unconfirmed_second_layer(bench, export):
    alone = load_image(export("overlays").out / "a.jpg")
    run = bench.project.add_layer(Layer(name="run", is_run=True))
    bench.project.store_results(run, [Result(bench.project.image("a.jpg"), [OTHER])])
    mark(bench, "a.jpg", "run", review=True)
    report = export("overlays")
    assert np.array_equal(load_image(report.out / "a.jpg"), alone)
    assert "eyeline confirm`: 1" in "".join(report.note_lines())


def test_a_missing_image_whose_name_was_taken_is_left_out(bench, export):
    (bench.root / "a.jpg").unlink()
    (bench.root / "sub/b.jpg").rename(bench.root / "a.jpg")
    bench.project.scan()
    assert [(image.path, image.missing) for image in sorted(bench.project.images())] == [
        ("a.jpg", True),
        ("a.jpg", False),
    ]
    report = export("csv")
    assert report.faces == 1 and "another image has now, left out: 1" in "".join(report.note_lines())


def test_a_data_set_does_not_lose_the_last_copy_of_a_missing_picture(bench, export):
    export("yolo")
    (bench.root / "a.jpg").unlink()
    with pytest.raises(WouldOverwrite):
        export("yolo")


def test_exporting_does_not_write_to_the_project(bench, export):
    before = bench.project.file.read_bytes()
    for kind in FOR_STILLS:
        export(kind.name, kind.name)
    assert bench.project.file.read_bytes() == before


def test_an_export_is_not_emptied_or_taken_back_to_a_backup_unasked(demo, tmp_path, command):
    export = "export", demo, "--format", "csv", "-o", tmp_path / "labels.csv"
    with Project.open(demo) as project:
        project.back_up()
        assert command(*export)[0] == 0
        truth = project.layer()
        changes = [
            FaceChange(truth.id, i, f, None) for i, faces in project.all_faces(truth).items() for f in faces
        ]
        changes += [MarksChange(truth.id, i, marks, Marks()) for i, marks in project.all_marks(truth).items()]
        project.apply(Edit("clear", changes))
    assert "leave it empty" in command(*export)[2]
    command("restore", demo, "--backup", 1)
    assert "--overwrite" in command(*export)[2]
