"""A colleague's project file imports as a layer, matched by picture."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyeline import core
from eyeline.core.face import CLICKED, Eye, Face, Origin, Source
from eyeline.core.store.identity.move_labels import LABELLED_IMAGES

RELEASED = Path(__file__).parents[2] / "released"
FACE = Face.from_eyes((100, 50), (140, 52), eyes_source=CLICKED)


@pytest.fixture
def ana(photos, tmp_path):
    """Another project of the same photos, with a face on a.png."""
    ignored = shutil.ignore_patterns("*.eyeline*")
    with core.Project.open(shutil.copytree(photos, tmp_path / "ana", ignore=ignored)) as theirs:
        theirs.add_faces(theirs.layer(), theirs.image("a.png"), [FACE])
        yield theirs


def imported(folder, file, **options):
    """The plan, and the faces of its layer by image."""
    with core.Project.open(folder) as project:
        plan = core.import_labels(project, file, core.ImportOptions(**options))
        faces = {str(image): project.faces(plan.layer, image) for image in project.images()}
        return plan, {name: some for name, some in faces.items() if some}


def save_turned(file, orientation):
    """The same stored pixels under another tag."""
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    with PIL.Image.open(file) as picture:
        picture.copy().save(file, exif=exif)


def test_everything_of_a_layer_arrives_and_the_truth_is_untouched(project, ana):
    five, b = core.built_in_scheme("five"), ana.image("b.png")
    points = core.Points.of(five, [(90, 80), (130, 82), (110, 100), (95, 120), (np.nan, 0)], [2, 2, 1, 2, 0])
    accepted = Source(Origin.ACCEPTED, "eyenet", True)
    face = Face(points=points, yaw=20, pitch=-3, person="Grace", note="n", eyes_source=accepted)
    face = replace(face, pose_source=CLICKED, attributes={"mood": "calm", "age": 1.0}).with_roll(9)
    mood = core.Attribute("mood", "face", core.Kind.CHOICE, ("calm", "cross"), "9")
    ana.apply(core.define_attribute(ana, mood))
    ana.add_faces(ana.layer(), b, [face])
    marks = core.Marks(done=True, flagged=True, note="soft")
    changes = [core.MarksChange(ana.layer().id, i.id, core.Marks(), marks) for i in ana.images()[1:]]
    ana.apply(core.Edit("marks", [*changes, core.ImageChange(b.id, {}, {"indoors": True})]))

    plan = core.import_labels(project, ana.file)
    layer = project.layer("ana")
    assert (plan.problems, plan.warnings, layer.scheme) == ([], [], five)
    assert [project.faces(layer, image) for image in project.images()] == [[FACE], [face], []]
    assert [project.marks(layer, image) for image in project.images()] == [core.Marks(), marks, marks]
    assert project.image_attributes(project.image("b.png")) == {"indoors": True}
    assert project.attributes() == ana.attributes()
    assert not project.face_counts(project.layer())
    project.apply(plan.edit.inverted())
    assert ([layer.name for layer in project.layers()], project.attributes()) == (["truth"], [])


def test_labels_go_by_the_picture_and_not_by_the_name(photos, ana):
    (photos / "a.png").rename(photos / "sub" / "renamed.png")
    (photos / "b.png").rename(photos / "a.png")
    plan, faces = imported(photos, ana.file)
    assert faces == {"sub/renamed.png": [FACE]}
    assert "a.png, which is sub/renamed.png here" in plan.warnings[0].reason


@pytest.mark.parametrize("orientation", [2, 6])
def test_labels_turn_with_another_orientation_tag(photos, ana, orientation):
    save_turned(photos / "a.png", orientation)
    (photos / "a.png").rename(photos / "turned.png")
    [face] = imported(photos, ana.file)[1]["turned.png"]
    wanted = {2: [(259, 52), (299, 50)], 6: [(205, 100), (203, 140)]}[orientation]
    assert np.array(face.visible_eyes) == pytest.approx(np.array(wanted))


def test_among_copies_the_name_decides_and_then_our_labels(photos, ana):
    for name in ("0.png", "z.png"):
        shutil.copy(photos / "a.png", photos / name)
    with core.Project.open(photos) as project:
        project.add_faces(project.layer(), project.image("z.png"), [FACE])
    assert list(imported(photos, ana.file, layer="first")[1]) == ["a.png"]
    (photos / "a.png").unlink()
    assert list(imported(photos, ana.file, layer="second")[1]) == ["z.png"]


def test_what_cannot_be_matched_is_counted_with_its_cause(photos, ana):
    shutil.copy(ana.root / "a.png", ana.root / "copy.png")
    for name in ("copy.png", "b.png", "sub/c.png"):
        ana.add_faces(ana.layer(), ana.image(name), [FACE])
    PIL.Image.new("L", (512, 400)).save(photos / "b.png")
    (photos / "sub" / "c.png").unlink()
    plan, faces = imported(photos, ana.file)
    assert list(faces) == ["a.png"]
    assert {problem.place: problem.reason.partition(" (1 face")[0] for problem in plan.problems} == {
        "b.png": "the file with that name here has other pixels",
        "copy.png": "it is a copy of a.png, and this folder has that picture only once",
        "sub/c.png": "its picture is not in this folder",
    }
    assert "3 files cannot be placed" in plan.summary()
    assert "faces on images that cannot be placed (3)" in plan.summary()


def test_unconfirmed_labels_go_to_their_own_picture_or_stay_unconfirmed(photos, ana):
    PIL.Image.new("L", (400, 256)).save(ana.root / "a.png")
    ana.scan()
    for name, is_unconfirmed in (("original", False), ("changed", True)):
        assert imported(photos, ana.file, layer=name)[1] == {"a.png": [FACE]}
        with core.Project.open(photos) as project:
            assert bool(project.unconfirmed_ids(project.layer(name))) == is_unconfirmed
        shutil.copy(ana.root / "a.png", photos / "a.png")


def test_several_label_layers_are_not_guessed_at(photos, ana, command):
    ana.add_layer(core.Layer(name="empty"))
    ana.add_faces(ana.add_layer(core.Layer(name="ben")), ana.image("b.png"), [FACE])
    code, _, errors = command("import", photos, ana.file)
    assert (code, '2 label layers: "truth" and "ben". Choose one with --from-layer' in errors) == (1, True)
    assert 'no layer named "cy"' in command("import", photos, ana.file, "--from-layer", "cy")[2]
    code, _, errors = command("import", photos, ana.file, "--from-layer", "ben")
    assert (code, 'for "ben" (1 new)' in errors, 'faces in its layer "truth" (1)' in errors) == (
        0,
        True,
        True,
    )


def test_a_second_import_updates_its_own_layer_and_never_anothers(photos, ana, tmp_path):
    other = Face(x=300, y=100, size=40, left_eye=Eye(305, 95, False), eyes_source=CLICKED)
    ana.add_faces(ana.layer(), image := ana.image("a.png"), [other])
    imported(photos, ana.file)
    assert imported(photos, ana.file)[0].changes == []
    moved, key = FACE.with_eye("left", Eye(150, 60)), (ana.layer().id, image.id)
    ana.apply(core.Edit("correct", [core.FaceChange(*key, FACE, moved), core.FaceChange(*key, other, None)]))
    plan, faces = imported(photos, ana.file)
    assert (plan.kept, plan.left_beside, faces) == (1, 1, {"a.png": [FACE, other]})
    assert imported(photos, ana.file, replace=True)[1] == {"a.png": [moved]}
    with pytest.raises(core.EyelineError, match='already a layer named "ana", which did not come from'):
        imported(photos, shutil.copy(ana.file, tmp_path / "ana.eyeline"))


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*/project.eyeline")), ids=lambda f: f.parent.name)
def test_a_released_file_imports_as_it_opens_and_is_left_as_it_was(file, tmp_path):
    def labels(project, layer):
        ids = project.database.values(LABELLED_IMAGES)
        return {
            str(image).removeprefix("moved_"): (project.faces(layer, image), project.marks(layer, image).done)
            for image in project.images()
            if image.id in ids
        }

    with core.Project.open(shutil.copytree(file.parent, tmp_path / "opened")) as project:
        wanted = labels(project, project.layer())
    (mine := tmp_path / "mine").mkdir()
    for each in file.parent.iterdir():
        if each != file:
            shutil.copy(each, mine / f"moved_{each.name}")
    (inbox := tmp_path / "inbox").mkdir()
    sent = Path(shutil.copy(file, inbox / "ana.eyeline"))
    with core.Project.open(mine) as project:
        assert core.import_labels(project, sent).problems == []
        assert wanted
        assert labels(project, project.layer("ana")) == wanted
    assert (list(inbox.iterdir()), sent.read_bytes()) == ([sent], file.read_bytes())


def test_a_version_1_file_beside_its_photos_finds_them_under_other_metadata(tmp_path):
    theirs = shutil.copytree(RELEASED / "0.1.0", tmp_path / "ana")
    (mine := tmp_path / "mine").mkdir()
    data = (theirs / "photo.jpg").read_bytes()
    (mine / "noted.jpg").write_bytes(data[:2] + b"\xff\xfe\x00\x04hi" + data[2:])
    plan, faces = imported(mine, theirs / "project.eyeline")
    assert (len(faces["noted.jpg"]), [problem.place for problem in plan.problems]) == (2, ["clip.mp4"])


def test_nothing_that_the_file_names_is_run(photos, marking_project, command):
    received, marker = marking_project
    assert command("import", photos, received)[0] == 0
    assert command("import", photos, received / "project.eyeline", "--run", "--layer", "guess")[0] == 0
    assert command("evaluate", photos, "--layer", "guess")[0] == 0
    with core.Project.open(photos) as project:
        assert (len(project.face_counts(project.layer("received"))), project.layer("guess").estimator) == (
            3,
            "",
        )
    assert not marker.exists()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "from a newer Eyeline"),
        ("PRAGMA application_id = 7", "not an Eyeline project"),
        ("CREATE VIEW everything AS SELECT * FROM face", "holds an SQL view"),
        ("UPDATE face SET eyes_source = 'guessed'", "not valid project"),
        ("DROP TABLE marks", "no such table"),
        ("DELETE FROM face", "holds no faces"),
    ],
)
def test_a_bad_file_gets_its_cause(photos, ana, tmp_path, command, statement, cause):
    sent = shutil.copy(ana.file, tmp_path / "sent.eyeline")
    with closing(sqlite3.connect(sent)) as connection, connection:
        connection.execute(statement)
    code, _, errors = command("import", photos, sent)
    assert (code, cause in errors) == (1, True), errors


def test_a_cut_file_and_our_own_are_refused(photos, ana, tmp_path, command):
    (cut := tmp_path / "cut.eyeline").write_bytes(ana.file.read_bytes()[:9000])
    assert "is damaged" in command("import", photos, cut)[2]
    assert "this project's own file" in command("import", photos, photos / "project.eyeline")[2]


def test_what_they_took_away_since_is_counted_and_then_taken_away(project, ana):
    layer, (a, b, c) = ana.layer(), ana.images()
    five = core.Points.of(
        core.built_in_scheme("five"), [(90, 80), (130, 82), (110, 99), (95, 120), (125, 120)]
    )
    plain = Face(points=five, eyes_source=CLICKED)
    fuller = replace(plain, yaw=20, pitch=0, pose_source=CLICKED, ignored=True, attributes={"hat": True})
    ana.add_faces(layer, b, [fuller])
    ana.add_faces(layer, c, [plain])
    marks = core.Marks(done=True, flagged=True, note="soft")
    ana.apply(core.Edit("done", [core.MarksChange(layer.id, i.id, core.Marks(), marks) for i in (a, b)]))
    core.import_labels(project, ana.file)
    fewer = plain.with_points(five.scheme, {2: None})
    changes = [
        core.FaceChange(layer.id, a.id, FACE, None),
        core.FaceChange(layer.id, b.id, fuller, plain),
        core.FaceChange(layer.id, c.id, plain, fewer),
        *(core.MarksChange(layer.id, i.id, marks, core.Marks()) for i in (a, b)),
    ]
    ana.apply(core.Edit("second thoughts", changes))

    plan = core.import_labels(project, ana.file)
    assert (plan.changes, plan.kept, plan.left_beside, plan.marks_kept) == ([], 2, 1, 2)
    plan = core.import_labels(project, ana.file, core.ImportOptions(replace=True))
    assert [project.faces(plan.layer, image) for image in project.images()] == [[], [plain], [fewer]]
    assert (project.all_marks(plan.layer), "2 images no longer done" in plan.summary()) == ({}, True)


def test_a_second_import_leaves_images_that_their_project_lacks(project, ana):
    (ana.root / "b.png").unlink()
    core.import_labels(project, ana.file)
    project.add_faces(layer := project.layer("ana"), project.image("b.png"), [FACE])
    project.apply(core.Edit("rename", [core.LayerChange(layer, replace(layer, name="Ana B"))]))
    plan = core.import_labels(project, ana.file, core.ImportOptions(replace=True))
    assert (plan.layer.name, plan.changes) == ("Ana B", [])


def test_labels_that_came_from_a_copy_of_our_project_are_said_to_be_no_agreement(project, tmp_path, command):
    project.add_faces(project.layer(), project.image("a.png"), [FACE])
    core.import_labels(project, shutil.copy(project.file, tmp_path / "ana.eyeline"))
    said = command("evaluate", project.root, "--layer", "ana")[1]
    assert "On 1 face, one label began as a copy of the other" in said
