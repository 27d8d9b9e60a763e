import os
import shutil
import sys

import pytest
from PIL import Image

from eyeline.core.face import Face
from eyeline.core.store.project import Result
from eyeline.core.store.records import Layer


@pytest.fixture
def labelled(project):
    """a.png and b.png each hold a label and an estimate whose note is the file's first name."""
    run = project.add_layer(Layer(name="run", is_run=True))
    for name in ("a.png", "b.png"):
        face = Face.from_eyes((1, 1), (9, 1), note=name)
        project.add_faces(project.layer(), project.image(name), [face])
        project.store_results(run, [Result(project.image(name), [face])])
    return project


def state(project, layer="truth"):
    """Path to note for each face, with "?" if its file is missing and "!" if it is marked for review."""
    project.scan()
    assert not project.scan()
    layer = project.layer(layer)
    return {
        image.path + "?" * image.missing + "!" * project.marks(layer, image).review: face.note
        for image in project.images()
        for face in project.faces(layer, image)
    }


def test_labels_and_estimates_follow_a_renamed_and_moved_file(labelled, photos):
    (photos / "a.png").rename(photos / "sub" / "new name.png")
    assert state(labelled) == state(labelled, "run") == {"sub/new name.png": "a.png", "b.png": "b.png"}


def test_labels_follow_files_that_swap_names(labelled, photos):
    for old, new in (("a", "x"), ("b", "a"), ("x", "b")):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    assert state(labelled) == {"b.png": "a.png", "a.png": "b.png"}


def test_labels_follow_a_file_that_is_copied_and_later_deleted(labelled, photos):
    shutil.copy(photos / "a.png", photos / "copy.png")
    assert state(labelled) == {"a.png": "a.png", "b.png": "b.png"}
    (photos / "a.png").unlink()
    assert state(labelled) == {"copy.png": "a.png", "b.png": "b.png"}
    assert len(labelled.images()) == 3


def test_labels_are_kept_while_a_file_is_missing(labelled, photos, tmp_path):
    (photos / "a.png").rename(tmp_path / "away.png")
    (photos / "sub" / "c.png").unlink()
    assert state(labelled) == {"a.png?": "a.png", "b.png": "b.png"}
    assert len(labelled.images()) == 2
    (tmp_path / "away.png").rename(photos / "back.png")
    assert state(labelled) == {"back.png": "a.png", "b.png": "b.png"}


def test_a_file_moved_over_another_does_not_inherit_its_labels(labelled, photos):
    (photos / "a.png").replace(photos / "b.png")
    assert state(labelled) == {"b.png": "a.png", "b.png?": "b.png"}


def test_new_content_marks_labels_for_review_and_drops_estimates(labelled, photos):
    Image.new("L", (30, 30)).save(photos / "a.png")
    assert not labelled.is_current(labelled.image("a.png"))
    assert state(labelled) == {"a.png!": "a.png", "b.png": "b.png"}
    assert state(labelled, "run") == {"b.png": "b.png"}
    assert not labelled.marks(labelled.layer("run"), labelled.image("a.png")).done


def test_a_new_date_alone_changes_nothing(labelled, photos):
    os.utime(photos / "a.png", (1, 1))
    assert state(labelled) == state(labelled, "run") == {"a.png": "a.png", "b.png": "b.png"}


def test_a_renamed_file_that_was_opened_before_the_scan_still_gets_its_labels(labelled, photos):
    (photos / "a.png").rename(photos / "z.png")
    labelled.image("z.png")
    assert state(labelled) == {"z.png": "a.png", "b.png": "b.png"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode_keeps_its_labels(labelled, photos):
    name = os.fsdecode(b"caf\xe9.png")
    (photos / "a.png").rename(photos / name)
    assert state(labelled)[name] == "a.png"
    assert labelled.pixels(labelled.image(name)).shape == (256, 400, 3)
