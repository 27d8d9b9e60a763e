import math
import os
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from eyeline.core.errors import Outdated
from eyeline.core.face import Eye, Face
from eyeline.core.files.stamps import fingerprint
from eyeline.core.labelling.confirmation import confirmation, moves_to_copies
from eyeline.core.progress import Progress
from eyeline.core.store.edits import Edit, FaceChange, History
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Result


@pytest.fixture
def labelled(project):
    """a.png and b.png each hold a label and an imported prediction whose note is the file's first name."""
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


def test_labels_stay_with_a_file_that_is_away_and_go_to_its_copy_only_when_told(labelled, photos, tmp_path):
    shutil.copy2(photos / "a.png", photos / "sub" / "a.png")
    assert state(labelled) == {"a.png": "a.png", "b.png": "b.png"}
    (photos / "a.png").rename(tmp_path / "away.png")
    assert state(labelled) == {"a.png?": "a.png", "b.png": "b.png"}
    os.utime(photos / "sub" / "a.png")
    assert state(labelled) == {"a.png?": "a.png", "b.png": "b.png"}
    (photos / "sub").rename(photos / "backup")
    assert state(labelled) == {"a.png?": "a.png", "b.png": "b.png"}
    (tmp_path / "away.png").rename(photos / "a.png")
    assert state(labelled) == {"a.png": "a.png", "b.png": "b.png"}
    (photos / "a.png").unlink()
    labelled.scan()
    labelled.apply(moves_to_copies(labelled)[1])
    assert state(labelled) == state(labelled, "run") == {"backup/a.png": "a.png", "b.png": "b.png"}


def test_labels_keep_to_the_original_when_it_moves_together_with_a_copy(labelled, photos):
    (photos / "backup").mkdir()
    shutil.copy2(photos / "a.png", photos / "backup")
    labelled.scan()
    (photos / "z").mkdir()
    for name in ("a.png", "backup"):
        (photos / name).rename(photos / "z" / name)
    assert state(labelled) == {"z/a.png": "a.png", "b.png": "b.png"}


def test_labels_follow_renumbered_files_of_one_length_and_date(tmp_path):
    for number in (1, 2, 3):
        Image.new("L", (20, 20), number).save(tmp_path / f"{number}.pgm")
        os.utime(tmp_path / f"{number}.pgm", (5, 5))
    with Project.open(tmp_path) as project:
        for name in ("1.pgm", "2.pgm"):
            project.add_faces(
                project.layer(), project.image(name), [Face.from_eyes((1, 1), (9, 1), note=name)]
            )
        for number in (3, 2, 1):
            (tmp_path / f"{number}.pgm").rename(tmp_path / f"{number + 1}.pgm")
        assert state(project) == {"2.pgm": "1.pgm", "3.pgm": "2.pgm"}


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


def test_new_pixels_leave_labels_and_predictions_unconfirmed_and_drop_estimates(labelled, photos):
    run = labelled.add_layer(Layer(name="computed", is_run=True, estimator="sweep"))
    labelled.store_results(run, [Result(image := labelled.image("a.png"), [Face.from_eyes((1, 1), (9, 1))])])
    Image.new("L", (30, 30)).save(photos / "a.png")
    assert not labelled.is_current(image)
    assert state(labelled) == state(labelled, "run") == {"a.png!": "a.png", "b.png": "b.png"}
    assert state(labelled, "computed") == {}
    assert not labelled.marks(run, image).done
    labelled.apply(confirmation(labelled))
    assert state(labelled) == state(labelled, "run") == {"a.png": "a.png", "b.png": "b.png"}


@pytest.mark.parametrize("name", ["a.png", "sub/original.bmp", "sub/c.png"])
def test_unconfirmed_labels_go_back_to_their_picture_under_any_name(labelled, photos, name):
    with Image.open(photos / "a.png") as file:
        original = file.copy()
    for grey in (0, 9):
        Image.new("L", (30, 30), grey).save(photos / "a.png")
        assert "a.png!" in state(labelled)
    original.save(photos / name)
    assert state(labelled) == state(labelled, "run") == {name: "a.png", "b.png": "b.png"}


def test_labels_corrected_for_the_new_pixels_do_not_go_back_to_the_old(labelled, photos):
    original = (photos / "a.png").read_bytes()
    Image.new("L", (30, 30)).save(photos / "a.png")
    labelled.add_faces(
        labelled.layer(), labelled.image("a.png"), [Face.from_eyes((2, 2), (8, 2), note="a.png")]
    )
    (photos / "a.png").write_bytes(original)
    assert state(labelled)["a.png!"] == state(labelled, "run")["a.png"] == "a.png"


def test_a_comment_in_a_jpeg_changes_nothing_even_beside_a_copy(project, photos):
    Image.linear_gradient("L").save(file := photos / "d.jpg")
    shutil.copy(file, photos / "sub")
    run = project.add_layer(Layer(name="run", is_run=True, estimator="sweep"))
    project.scan()
    project.add_faces(project.layer(), project.image("d.jpg"), [face := Face.from_eyes((1, 1), (9, 1))])
    project.store_results(run, [Result(project.image("d.jpg"), [face])])
    file.write_bytes(b"\xff\xd8\xff\xfe\0\x07stars" + file.read_bytes()[2:])
    assert state(project) == state(project, "run") == {"d.jpg": ""}


@pytest.mark.parametrize("orientation", range(2, 9))
def test_labels_turn_with_the_orientation_tag_and_undo_follows(tmp_path, orientation):
    def save(orientation):
        (exif := Image.Exif())[0x0112] = orientation
        picture.save(tmp_path / "a.png", exif=exif)

    picture = Image.new("L", (60, 40))
    for point, grey in (((20, 10), 100), ((40, 14), 200), ((30, 30), 50)):  # the eyes and the mouth
        picture.putpixel(point, grey)
    save(1)
    with Project.open(tmp_path) as project:
        key, history = (project.layer().id, project.image("a.png").id), History(project.apply)
        face = Face.from_eyes((20, 10), (40, 14), yaw=30, pitch=5)
        history.apply(Edit("add", [FaceChange(*key, None, face)]))
        history.apply(Edit("move", [FaceChange(*key, face, face.with_eye("left", Eye(50, 20)))]))
        save(orientation)
        history.undo()
        [face], pixels = (
            project.faces(project.layer(), image := project.image("a.png")),
            project.pixels(image),
        )
        is_mirrored = orientation in (2, 4, 5, 7)
        greys = [pixels[round(y), round(x)] for x, y in face.visible_eyes]
        assert (greys, face.yaw, face.pitch) == (([200, 100], -30, 5) if is_mirrored else ([100, 200], 30, 5))
        [[y, x]] = np.argwhere(pixels == 50)
        assert math.dist(face.centre, (x, y)) < 12
        assert project.size_of(image) == pixels.shape[::-1]
        assert not project.unconfirmed_ids()


def test_an_undo_that_meets_other_pixels_brings_back_an_unconfirmed_label(labelled, photos):
    [face], history = (
        labelled.faces(labelled.layer(), image := labelled.image("a.png")),
        History(labelled.apply),
    )
    history.apply(Edit("delete", [FaceChange(labelled.layer().id, image.id, face, None)]))
    Image.new("L", (30, 30)).save(photos / "a.png")
    history.undo()
    assert state(labelled) == {"a.png!": "a.png", "b.png": "b.png"}


def test_a_label_or_a_result_for_a_picture_that_has_just_changed_is_refused(labelled, photos):
    image, run = labelled.image("sub/c.png"), labelled.layer("run")
    Image.new("L", (30, 30)).save(photos / "sub" / "c.png")
    with pytest.raises(Outdated, match=r"sub/c\.png has just changed"):
        labelled.add_faces(labelled.layer(), image, [face := Face.from_eyes((1, 1), (9, 1))])
    [result] = labelled.store_results(run, [Result(image, [face])])
    assert "changed while" in result.error
    assert state(labelled) == state(labelled, "run") == {"a.png": "a.png", "b.png": "b.png"}


def test_two_programs_that_scan_together_turn_a_label_once(labelled, photos):
    (exif := Image.Exif())[0x0112] = 3
    with Image.open(photos / "a.png") as file:
        file.copy().save(photos / "a.png", exif=exif)
    with Project.open(photos, scan=False) as other:
        (overtaken := Progress()).check = other.scan
        labelled.scan(overtaken)
    assert labelled.faces(labelled.layer(), labelled.image("a.png"))[0].right_eye.point == (398, 254)


def test_a_copy_with_other_metadata_takes_no_label_until_it_is_told_to(labelled, photos, tmp_path):
    def copy_with(comment):
        (exif := Image.Exif())[0x010E] = comment
        picture.save(photos / "sub" / "a.png", exif=exif)

    with Image.open(photos / "a.png") as file:
        picture = file.copy()
    copy_with("one")
    labelled.scan()
    (photos / "a.png").unlink()
    labelled.scan()
    copy_with("another")
    assert state(labelled) == {"a.png?": "a.png", "b.png": "b.png"}
    labelled.apply(moves_to_copies(labelled)[1])
    assert state(labelled) == {"sub/a.png": "a.png", "b.png": "b.png"}


def test_a_confirmation_undone_after_a_turn_does_not_send_turned_labels_back(labelled, photos):
    original, history = (photos / "a.png").read_bytes(), History(labelled.apply)
    (other := Image.new("L", (30, 50))).save(photos / "a.png")
    labelled.scan()
    history.apply(confirmation(labelled))
    (exif := Image.Exif())[0x0112] = 6
    other.save(photos / "a.png", exif=exif)
    history.undo()
    (photos / "a.png").write_bytes(original)
    assert "a.png!" in state(labelled)


def test_an_undo_follows_labels_that_went_back_to_their_picture(labelled, photos):
    image, original, history = (
        labelled.image("a.png"),
        (photos / "a.png").read_bytes(),
        History(labelled.apply),
    )
    history.apply(
        Edit("add", [FaceChange(labelled.layer().id, image.id, None, Face.from_eyes((5, 5), (9, 5)))])
    )
    Image.new("L", (30, 30)).save(photos / "a.png")
    labelled.scan()
    (photos / "back.png").write_bytes(original)
    labelled.scan()
    history.undo()
    assert state(labelled) == {"back.png": "a.png", "b.png": "b.png"}
    history.redo()
    assert len(labelled.faces(labelled.layer(), labelled.image("back.png"))) == 2


def test_version_1_labels_are_unconfirmed_where_it_may_have_shown_the_picture_otherwise(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    picture = Image.linear_gradient("L").resize((40, 30))
    picture.save(tmp_path / "xmp.jpg", xmp=b'<x tiff:Orientation="6"/>')
    for name in ("exif.jpg", "raw.tif"):
        picture.save(tmp_path / name, exif=exif)
    with Project.open(tmp_path) as project:
        for image in project.images():
            project.add_faces(project.layer(), image, [Face.from_eyes((1, 1), (9, 1))])
            with project.database.transaction() as connection:
                query = "UPDATE media SET changed = 0, picture = NULL, fingerprint = ? WHERE path = ?"
                connection.execute(query, (fingerprint(tmp_path / image.path), image.path))
        assert state(project).keys() == {"exif.jpg", "raw.tif!", "xmp.jpg!"}
        os.utime(tmp_path / "xmp.jpg")
        assert "xmp.jpg!" in state(project)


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
