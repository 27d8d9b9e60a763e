import csv
import json

from eyeline.core import Project, create_estimator


def test_angles_are_judged_by_eyenet_where_the_labels_have_none(command, demo, tmp_path):
    eyenet, rows = create_estimator("eyenet"), ["image,yaw,pitch,roll"]
    with Project.open(demo) as project:
        counts = project.face_counts(project.layer())
        for image in (image for image in project.images() if counts.get(image.id) == 1):
            for face in eyenet.estimate(project.pixels(image)).faces[:1]:
                rows.append(f"{image.path},{face.yaw},{face.pitch},{-face.roll}")
    (file := tmp_path / "mine.csv").write_text("\n".join(rows))
    code, _, error = command("import", demo, file, "--run")
    assert code == 1 and error.count("\n") == 1
    assert "from eyenet's" in error and "--angles=eyeline,-roll." in error
    assert command("import", demo, file, "--run", "--angles", "eyeline,-roll", "--only-listed")[0] == 0
    figures = json.loads(command("evaluate", demo, "--layer", "mine", "--json")[1])
    assert (figures["recall"], figures["eyes"]["count"]) == (1, 0) and figures["roll"]["mae"] < 2


def test_an_export_in_radians(command, photos, tmp_path):
    (file := tmp_path / "l.csv").write_text("image,x,y,size,yaw\na.png,225,120,110,90\n")
    command("import", photos, file)
    output = command("export", photos, "--format", "csv", "-o", "-", "--angles=-yaw,radians")[1]
    [row] = csv.DictReader(output.splitlines())
    assert (row["yaw"][:7], row["angle_convention"]) == ("-1.5707", "eyeline,-yaw,radians")
    code, _, error = command("export", photos, "--format", "csv", "-o", "-", "--angles", "aflw")
    assert code == 1 and "aflw2000" in error


def test_a_study_of_an_imported_run_says_why_it_cannot_be(command, demo, tmp_path):
    (file := tmp_path / "mine.csv").write_text("image,yaw\n01_roll+12.jpg,5\n")
    command("import", demo, file, "--run")
    code, _, error = command("study", demo, "--estimator", "mine", "--preset", "spin")
    assert code == 1 and "is a file of predictions" in error
