import csv
import io

import pytest

from eyeline.core import Project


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
    ],
)
def test_every_command_stops_at_a_filter_that_is_wrong_or_leaves_nothing(command, posed, arguments):
    name, *rest = arguments.split()
    code, out, said = command(name, posed, *rest, "--where", "size>1000")
    assert (code, out) == (1, "") and 'The filter "size>1000" leaves no image of 120' in said
    code, out, said = command(name, posed, *rest, "--where", "glases=1")
    assert (code, out) == (1, "") and 'There is no attribute "glases"' in said
