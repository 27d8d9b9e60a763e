import numpy as np
import PIL.Image
import pytest

from eyeline.core import ExportOptions, Face, Project, export_layer, import_labels
from eyeline.core.geometry.plane import offset
from eyeline.core.images import load_image


def face_at(roll, centre=(70, 60), reach=15):
    return Face.from_eyes(offset(centre, roll, -reach), offset(centre, roll, reach))


def straighten(bench, **options):
    """Gives the report, and each copy's pixels and faces as a new project reads them."""
    report = export_layer(bench.project, "straightened", bench.folder / "out", ExportOptions(**options))
    with Project.open(report.out) as copy:
        assert not import_labels(copy, report.out / "labels.json").problems
        return report, {i.path: (copy.pixels(i), copy.faces(copy.layer(), i)) for i in copy.images()}


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_quarter_turns_lose_nothing_whatever_the_tag_and_size(bench, suffix):
    noise = PIL.Image.fromarray(np.random.default_rng(0).integers(0, 255, (101, 123, 3), np.uint8))
    cases = {f"{tag}_{turns}.{suffix}": (tag, turns) for tag in range(1, 9) for turns in range(4)}
    for name, (tag, _) in cases.items():
        exif = PIL.Image.Exif()
        exif.update({0x0112: tag, 0x010F: "Maker"})
        noise.save(bench.root / name, exif=exif)
    bench.project.scan()
    for name, (_, turns) in cases.items():
        bench.add(name, Face(x=30, y=50, size=20, roll=90 * turns + 4))
    report, copies = straighten(bench)
    for name, (_, turns) in cases.items():
        (pixels, [face]), before = copies[name], load_image(bench.root / name)
        assert np.array_equal(pixels, np.rot90(before, turns)) and face.roll == pytest.approx(4)
        assert np.array_equal(pixels[round(face.y), round(face.x)], before[50, 30])
    if suffix == "jpg":
        with PIL.Image.open(report.out / "6_1.jpg") as copy:
            assert copy.getexif()[0x010F] == "Maker"


def test_other_angles_are_levelled_unless_the_tolerance_allows_them(bench):
    pixels, face = np.zeros((160, 200), np.uint8), face_at(120)
    x, y = map(round, face.right_eye.point)
    pixels[y - 2 : y + 3, x - 2 : x + 3] = 255
    PIL.Image.fromarray(pixels).save(bench.root / "b.png")
    bench.images().add("b.png", face)
    turned, [level] = straighten(bench)[1]["b.png"]
    assert level.roll == pytest.approx(0, abs=1e-6)
    assert np.argwhere(turned > 127).mean(axis=0)[::-1] == pytest.approx(level.right_eye.point, abs=1)
    report = export_layer(bench.project, "straightened", bench.folder / "q", ExportOptions(tolerance=45))
    assert np.array_equal(load_image(report.out / "b.png"), np.rot90(pixels))


def test_faces_that_disagree_and_images_with_none_are_counted(bench):
    bench.images("b.jpg", "c.jpg").add("a.jpg", face_at(90), face_at(92, (150, 60)), face_at(0, (99, 120)))
    bench.add("b.jpg", Face(x=50, y=50, size=30))
    report, copies = straighten(bench)
    assert [round(face.roll) for face in copies["a.jpg"][1]] == [0, 2, -90] and "c.jpg" not in copies
    for words in ("disagree", "no face", "no labels", "orientation tag"):
        assert [count for what, count in report.notes.items() if words in what] == [1]
