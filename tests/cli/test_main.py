import pytest
from PIL import Image

from eyeline.core.store.project import Project


def test_without_a_display_one_line_points_to_the_subcommands(python):
    done = python("-m", "eyeline.cli", DISPLAY=None, WAYLAND_DISPLAY=None, QT_QPA_PLATFORM=None)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "no display" in done.stderr and "--help" in done.stderr


def test_help_loads_neither_the_engine_nor_qt(python):
    done = python("-X", "importtime", "-m", "eyeline.cli", "--help")
    assert "estimate" in done.stdout
    assert not [name for name in ("numpy", "cv2", "PySide6") if name in done.stderr]


def test_the_demo_is_written_once_and_never_over_other_files(command, photos, tmp_path):
    assert command("demo", "--to", tmp_path / "new")[0] == 0
    with Project.open(tmp_path / "new") as project:
        faces = project.all_faces(project.layer())
        assert (len(project.images()), len(faces), max(map(len, faces.values()))) == (30, 26, 6)
        assert abs(faces[project.image("24_upside_down.jpg").id][0].roll) == pytest.approx(180)
    assert "NASA" in (tmp_path / "new" / "CREDITS.txt").read_text()
    assert command("demo", "--to", tmp_path / "new")[0] == 0
    assert "not empty" in command("demo", "--to", photos)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["estimat"], "not a command"),
        (["estimate"], "Missing argument"),
        (["estimate", "nowhere"], "does not exist"),
        (["estimate", "empty"], "no images"),
        (["estimate", "photos", "--estimator", "nope"], "sweep"),
        (["estimate", "photos", "--set", "step"], "KEY=VALUE"),
        (["export", "photos", "--format", "csv", "-o", "-"], "does not exist"),
        (["estimate", "photos", "-o", "faces.json"], "writes CSV"),
        (["estimate", "photos", "--jobs", "0"], "--jobs"),
        (["estimate", "photos", "--project", "no/such/place"], "Cannot create"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_exit(command, photos, monkeypatch, arguments, message):
    monkeypatch.chdir(photos.parent)
    (photos.parent / "empty").mkdir()
    code, output, errors = command(*arguments)
    assert code != 0 and output == ""
    assert errors.count("\n") == 1 and message in errors
    assert not list((photos.parent / "empty").iterdir())


def test_each_bad_file_is_named_and_only_total_failure_fails_the_command(command, photos):
    Image.new("L", (1, 1)).save(photos / "dot.png")
    (photos / "empty.jpg").touch()
    (photos / "loop").symlink_to(photos)
    (photos / "self.png").symlink_to(photos / "self.png")
    code, output, errors = command("estimate", photos)
    assert code == 0 and "a.png" in output
    for message in (
        "dot.png: at 1 × 1",
        "empty.jpg: the file is empty",
        "loop/ (a link",
        "self.png: Too many",
    ):
        assert message in errors
    assert command("estimate", photos / "empty.jpg")[0] == 1


def test_estimators_are_listed_with_their_parameters(command):
    assert "  step=" in command("estimators")[1]


def test_estimating_leaves_no_telemetry_behind(photos, tmp_path, python):
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(tmp_path / "home"))
    done = python("-m", "eyeline.cli", "estimate", photos / "a.png", ORT_DISABLE_TELEMETRY=None, **homes)
    assert done.returncode == 0
    assert not list(tmp_path.rglob("*onnxruntime*"))


def test_an_image_that_projects_pass_over_is_named(photos, command):
    (photos / ".hidden").mkdir()
    (photos / "b.png").rename(photos / ".hidden" / "b.png")
    command("estimate", photos / "a.png")
    assert "start with a dot" in command("estimate", photos / ".hidden" / "b.png")[2]
