import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from eyeline.core.errors import EyelineError, ProjectError, SaveError
from eyeline.core.face import CLICKED, Eye, Face, Origin, Source
from eyeline.core.files.folder import EXPORT_MARKER
from eyeline.core.store.edits import Edit, FaceChange, History, LayerChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks, Result

FACE = Face.from_eyes((10.125, 20.5), (50.75, 22.0), eyes_source=CLICKED)


def labels(project, name="a.png"):
    return project.faces(project.layer(), project.image(name))


def change(project, before, after):
    return Edit("edit", [FaceChange(project.layer().id, project.image("a.png").id, before, after)])


def test_every_detail_of_a_face_survives_moving_the_folder(project, photos, tmp_path):
    face = Face(
        x=np.float32(5.5),
        y=6,
        size=70,
        own_box=True,
        right_eye=Eye(1.25, 2),
        left_eye=Eye(9, 3, False),
        roll=7,
        yaw=-40,
        pitch=5,
        confidence=0.5,
        person="Zoë",
        ignored=True,
        note="'; DROP TABLE face; --",
        eyes_source=Source(Origin.ACCEPTED, "eyenet", True),
        pose_source=CLICKED,
    )
    project.add_faces(project.layer(), project.image("sub/c.png"), [face])
    project.close()
    with Project.open(shutil.copytree(photos, tmp_path / "别处", copy_function=shutil.copy)) as moved:
        assert labels(moved, "sub/c.png") == [face]
        assert moved.marks(moved.layer(), moved.image("sub/c.png")) == Marks()


def test_a_subfolder_or_image_opens_the_project_above_it(project, photos):
    for path in (photos / "sub", photos / "sub" / "c.png"):
        with Project.open(path) as found:
            assert found.file == project.file
            assert [image.path for image in found.images(under=path)] == ["sub/c.png"]


def test_a_project_kept_elsewhere_writes_nothing_into_the_folder(photos, tmp_path):
    before = {file: file.read_bytes() for file in photos.rglob("*.*")}
    with Project.open(photos, tmp_path / "mine.eyeline") as project:
        project.apply(change(project, None, FACE))
        project.database.back_up()
    assert {file: file.read_bytes() for file in photos.rglob("*.*")} == before


def test_the_listing_is_natural_and_skips_exports_and_link_loops(tmp_path):
    for name in ("img10.jpg", "IMG2.JPG", "._img2.jpg", "notes.txt", "out/crop.png", f"out/{EXPORT_MARKER}"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    with Project.open(tmp_path) as project:
        assert [image.path for image in project.images()] == ["IMG2.JPG", "img10.jpg"]


def test_undo_and_redo_are_saved_and_keep_the_order_of_faces(project):
    history, second = History(project.apply), Face.from_eyes((1, 1), (9, 1))
    for before, after in ((None, FACE), (None, second), (FACE, None)):
        history.apply(change(project, before, after))
    history.undo()
    with Project.open(project.root) as other:
        assert labels(other) == [FACE, second]
        history.redo()
        assert labels(other) == [second]


def test_an_edit_that_fails_leaves_nothing_behind(project):
    edit = Edit("two", [*change(project, None, FACE).changes, LayerChange(None, Layer(name="truth"))])
    with pytest.raises(EyelineError, match="already a layer"):
        project.apply(edit)
    assert labels(project) == []


def test_two_writers_keep_each_others_changes_to_one_face_and_image(project):
    key = project.layer().id, project.image("a.png").id
    project.apply(change(project, None, FACE))
    mine = change(project, FACE, FACE.with_eye("right", Eye(11, 21)))
    with Project.open(project.root) as other:
        other.apply(change(other, FACE, replace(FACE, left_eye=Eye(52, 23), note="theirs")))
        other.apply(Edit("flag", [MarksChange(*key, Marks(), Marks(flagged=True))]))
    assert project.database.changed_elsewhere()
    project.apply(mine)
    project.apply(Edit("done", [MarksChange(*key, Marks(), Marks(done=True))]))
    assert labels(project)[0].visible_eyes == ((11, 21), (52, 23))
    assert project.marks(project.layer(), project.image("a.png")) == Marks(done=True, flagged=True)
    project.apply(mine.inverted())
    assert labels(project) == [replace(FACE, left_eye=Eye(52, 23), note="theirs")]


def test_undoing_a_new_layer_keeps_what_someone_else_put_in_it(project):
    edit = Edit("add layer", [LayerChange(None, layer := Layer(name="second"))])
    project.apply(edit)
    project.add_faces(layer, project.image("a.png"), [FACE])
    project.apply(edit.inverted())
    assert project.faces(project.layer("second"), project.image("a.png")) == [FACE]


def test_a_run_never_writes_into_a_label_layer(project):
    with pytest.raises(EyelineError, match="holds labels"):
        project.store_results(project.layer(), [Result(project.image("a.png"), [FACE])])


def damage_a_page(file):
    content = bytearray(file.read_bytes())
    content[4096:4200] = bytes(range(104))
    file.write_bytes(content)


def raise_the_version(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")


def make_foreign(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE other (x)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(b"not a database" * 99), "damaged.*eyeline restore"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
        (lambda file: file.write_bytes(b""), "damaged"),
        (damage_a_page, "damaged"),
        (raise_the_version, "newer Eyeline"),
        (make_foreign, "not an Eyeline project"),
    ],
)
def test_a_bad_project_file_is_refused_and_left_as_it_is(project, spoil, message):
    project.database.back_up()
    project.close()
    spoil(project.file)
    before = project.file.read_bytes()
    with pytest.raises(ProjectError, match=message):
        Project.open(project.root)
    assert project.file.read_bytes() == before


def test_a_full_disk_loses_nothing_and_the_project_can_move(project, tmp_path):
    project.apply(change(project, None, FACE))
    project.database.read("PRAGMA max_page_count = 1")
    edit = change(project, FACE, replace(FACE, note="long " * 9000))
    with pytest.raises(SaveError, match="full"):
        project.apply(edit)
    assert labels(project) == [FACE]
    project.keep_in(tmp_path / "roomy.eyeline")
    project.apply(edit)
    assert len(labels(project)[0].note) == 45_000


def test_ten_thousand_nested_images_are_listed_without_reading_any(tmp_path, monkeypatch):
    monkeypatch.setattr("eyeline.core.store.identity.scan.MediaFile", None)
    for number in range(10_000):
        (folder := tmp_path / str(number // 1000) / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.jpg").touch()
    with Project.open(tmp_path) as project:
        assert [int(image.path.split("/")[2][:-4]) for image in project.images()] == list(range(10_000))


def test_labelling_a_35_megabyte_bitmap_stores_no_copy_of_it(tmp_path):
    PIL.Image.new("RGB", (4000, 3000), "grey").save(tmp_path / "a.bmp")
    with Project.open(tmp_path) as project:
        project.add_faces(project.layer(), project.image("a.bmp"), [FACE])
        assert project.pixels(project.image("a.bmp")).shape == (3000, 4000, 3)
        assert project.file.stat().st_size < 100_000
