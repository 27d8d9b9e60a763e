import csv
import io
import json

import pytest

from eyeline.core import Face, Project


def names(out):
    return {row["image"] for row in csv.DictReader(io.StringIO(out))}


def test_a_filter_narrows_a_command_and_says_what_it_leaves_out(command, posed):
    code, out, said = command("export", posed, "--format", "csv", "-o", "-", "--where", "folder=p0|p1, yaw>0")
    with Project.open(posed) as project:
        turned = [i.path for i in project.images() if project.faces(project.layer(), i)[0].yaw > 0]
    assert code == 0 and names(out) == {path for path in turned if path[:2] in ("p0", "p1")}
    gone = 120 - len(names(out))
    assert f'leaves out {gone} of 120 images and {gone} of 120 faces in "truth"' in said


@pytest.mark.parametrize(
    "arguments",
    [
        "estimate",
        "evaluate",
        "export --format csv -o -",
        "study --preset spin",
        "train -o model.npz",
        "cross-validate",
        "confirm",
        "split",
    ],
)
def test_every_command_stops_at_a_filter_that_is_wrong_or_leaves_nothing(command, posed, arguments):
    name, *rest = arguments.split()
    code, out, said = command(name, posed, *rest, "--where", "size>1000")
    assert (code, out) == (1, "") and 'The filter "size>1000" leaves no image of 120' in said
    code, out, said = command(name, posed, *rest, "--where", "glases=1")
    assert (code, out) == (1, "") and 'There is no attribute "glases"' in said


def test_only_the_faces_that_pass_are_trained_on(command, posed, tmp_path):
    with Project.open(posed) as project:
        for image in project.images():
            project.add_faces(project.layer(), image, [Face(x=9, y=9, size=12, yaw=0, pitch=0)])
    where = "--where", "size>40, folder=p0|p1", "--set", "boxes=labels"
    code, _, said = command("train", posed, "-o", tmp_path / "model.npz", *where)
    assert code == 0 and "Trained on 40 faces" in said and "200 of 240 faces" in said


def test_a_study_scores_only_the_faces_that_pass(command, demo):
    photo = demo / "01_roll+12.jpg"
    with Project.open(demo) as project:
        project.add_faces(project.layer(), project.image(photo), [Face.from_eyes((5, 5), (9, 5))])
    trials = [
        json.loads(command("study", photo, "--vary", "spin=0", "--json", "--jobs", 1, *where)[1])["trials"][0]
        for where in ((), ("--where", "size>20"))
    ]
    assert [(trial["faces"], trial["recall"]) for trial in trials] == [(2, 0.5), (1, 1)]
