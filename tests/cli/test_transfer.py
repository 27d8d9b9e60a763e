import csv

from eyeline.core.store.backups import backups_of
from eyeline.core.store.project import Project

SHEET = "Photo,right_eye_x,right_eye_y,left_eye_x,LY\na.png,203,100,246,103\ngone.png,1,2,3,4\n"


def test_import_asks_for_unknown_columns_previews_and_then_backs_up_and_writes(command, photos, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text(SHEET)
    code, _, error = command("import", photos, sheet)
    assert code == 1 and error.count("\n") == 1 and "--column left_eye_y=NAME" in error
    arguments = "import", photos, sheet, "--column", "left_eye_y=LY"
    assert "Would import csv: 1 face on 1 image" in command(*arguments, "--dry-run")[2]
    code, output, error = command(*arguments)
    assert (code, output) == (0, "")
    assert 'Not placed: sheet.csv, line 3: there is no image "gone.png"' in error and "(1 new)" in error
    with Project.open(photos) as project:
        assert sum(project.face_counts(project.layer()).values()) == 1
        assert backups_of(project.file)


def test_an_import_that_places_nothing_fails_in_one_line(command, photos, tmp_path):
    (file := tmp_path / "other.eye").write_text("90 62 50 60")
    code, _, error = command("import", photos, file)
    assert code == 1 and error.count("\n") == 1
    assert error.startswith("eyeline: Nothing was imported. other.eye, line 1: there is no image named")


def test_export_spares_a_users_file_until_told(command, demo, tmp_path):
    (out := tmp_path / "labels.csv").write_text("mine")
    code, _, error = command("export", demo, "--format", "csv", "-o", out)
    assert code == 1 and "--overwrite" in error and out.read_text() == "mine"
    assert command("export", demo, "--format", "csv", "-o", out, "--overwrite")[0] == 0
    assert command("export", demo, "--format", "csv", "-o", "-")[1] == out.read_text()


def test_an_unknown_format_lists_the_known_ones(command, demo):
    code, _, error = command("export", demo, "--format", "cmu", "-o", "x")
    assert code == 1 and "It can write: bioid, coco" in error
    assert "pointing04" in command("formats")[1]


def test_estimate_prints_csv_or_writes_it_again_over_its_own_output(command, photos, tmp_path):
    (photos / "b.png").unlink()
    quick = "estimate", photos, "--estimator", "sweep"
    code, output, _ = command(*quick)
    face, empty = csv.DictReader(output.splitlines())
    assert (code, face["image"], face["eyes_source"]) == (0, "a.png", "estimated:sweep")
    assert abs(float(face["roll"]) - 3) < 5
    assert [cell for cell in empty.values() if cell] == ["sub/c.png"]
    out = tmp_path / "out.csv"
    assert command(*quick, "-o", out)[:2] == (0, "") and out.read_text() == output
    narrower = "estimate", photos / "sub", "--estimator", "sweep", "-o", out
    assert (command(*quick, "-o", out)[0], command(*narrower)[0], command(*narrower, "--overwrite")[0]) == (
        0,
        1,
        0,
    )
    assert out.read_text().splitlines()[1].startswith("c.png,")


def test_a_run_of_five_points_can_be_exported_with_only_its_eyes(command, photos, tmp_path):
    command("estimate", photos, "--jobs", "1")
    for name, options, count in (("five", (), 5), ("eyes", ("--points", "eyes"), 2)):
        command("export", photos, "--layer", "eyenet", "--format", "pts", "-o", tmp_path / name, *options)
        assert f"n_points: {count}" in " ".join(next((tmp_path / name).glob("*.pts")).read_text().split())
    code, _, error = command("export", photos, "--format", "csv", "-o", "-", "--points", "six")
    assert code == 1 and 'no scheme "six"' in error
