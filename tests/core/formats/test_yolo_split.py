from dataclasses import replace

import PIL.Image
import pytest
import yaml

from eyeline import core
from eyeline.core.errors import WouldOverwrite
from eyeline.core.face import Face
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.store.sampling import Sampling


def add(bench, names, person=lambda name: ""):
    """Each picture differs from the others, and so does its face."""
    first = len(bench.project.images())
    for number, name in enumerate(names, first):
        (bench.root / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("L", (200, 160), number).save(bench.root / name)
    bench.project.scan()
    for number, name in enumerate(names, first):
        bench.add(name, Face.from_eyes((20 + number, 50), (50 + number, 50), person=person(name)))


def sides(bench, out="out", **options):
    """As Ultralytics reads a data set: it changes the last `/images/` of each picture to `/labels/`."""
    folder = export_layer(bench.project, "yolo", bench.folder / out, ExportOptions(**options)).out
    description, found = yaml.safe_load((folder / "data.yaml").read_text()), {}
    for side in description.keys() & {"train", "val", "test"}:
        for picture in (folder / description[side]).rglob("*.*"):
            label = "/labels/".join(picture.with_suffix(".txt").as_posix().rsplit("/images/", 1))
            assert (folder / label).read_text().startswith("0 ")
            assert found.setdefault(picture.relative_to(folder / description[side]).as_posix(), side) == side
    return found


def test_each_label_is_found_and_reads_back_whatever_the_folders_are_called(bench):
    folders = "", "images/", "images_/", "x/images/images/", "labels/", "train/", "val/", "images/train/"
    add(bench, names := [f"{folder}1.png" for folder in folders])
    assert len(sides(bench, "images/labels/out")) == len(names)
    assert not bench.load("images/labels/out", layer="back").problems
    assert [bench.eyes(name, "back") for name in names] == [bench.eyes(name) for name in names]


def test_a_person_a_clip_and_copies_stay_on_one_side(bench):
    add(bench, [f"p{p:02}_{n}.png" for p in range(12) for n in "abc"], person=lambda name: name[:3])
    add(bench, [f"{clip}/{n}.png" for clip in "stuvwxyz" for n in range(3)])
    for letter in "abcdefgh":
        add(bench, [f"{letter}.png"])
        with PIL.Image.open(bench.root / f"{letter}.png") as picture:
            picture.save(bench.root / f"{letter}_copy.png", dpi=(300, 300))
        bench.add(f"{letter}_copy.png", replace(bench.faces(f"{letter}.png")[0]))
    bench.project.sampling = Sampling(numbered=True)
    found = sides(bench)
    groups = {(name[:3] if name[0] == "p" else name[0], side) for name, side in found.items()}
    assert len(groups) == 12 + 8 + 8 and set(found.values()) == {"train", "val"}


def test_a_photo_of_two_people_joins_them(bench):
    add(bench, [f"{name}.png" for name in "bcdefghijklm"], person=lambda name: name[0])
    for name, other in zip("bcdefghijk", "cdefghijkl", strict=True):
        bench.add(f"{name}.png", Face.from_eyes((20, 90), (50, 90), person=other))
    assert [name for name, side in sides(bench).items() if side == "val"] == ["m.png"]


def test_more_labels_move_no_image_to_the_other_side(bench):
    add(bench, ["b.png", "c.png"])
    first = sides(bench)
    assert set(first.values()) == {"train", "val"}
    add(bench, [f"more{n}.png" for n in range(60)])
    assert first.items() <= (second := sides(bench)).items()
    assert 4 < list(second.values()).count("val") < 24
    elsewhere = sides(bench, "elsewhere")
    add(bench, [f"most{n}.png" for n in range(20)])
    assert elsewhere.items() <= sides(bench, "a third place").items()


def test_one_group_cannot_be_divided_and_says_so(bench):
    add(bench, ["b.png", "c.png"], person=lambda name: "Ada")
    assert "val is empty: 2" in "".join(
        export_layer(bench.project, "yolo", bench.folder / "out").note_lines()
    )


def test_part_of_a_data_set_replaces_the_whole_only_when_told(bench):
    add(bench, ["b.png", "c.png", "d.png"])
    sides(bench)
    some = [bench.project.image("b.png")]
    with pytest.raises(WouldOverwrite, match="left out"):
        sides(bench, images=some)
    assert sides(bench, images=some, overwrite=True) == {"b.png": "train"}


def test_a_split_is_followed_also_over_an_earlier_export(bench):
    add(bench, [f"{p}{n}.png" for p in "bcdefghijk" for n in "xy"], person=lambda name: name[0])
    sides(bench)
    project = bench.project
    project.apply(core.plan_split(project, core.SplitSettings(shares=(2, 4, 4))).edit)
    split = {i.path: project.image_attributes(i)["split"] for i in project.images() if i.path != "a.jpg"}
    assert sides(bench) == split and set(split.values()) == {"train", "val", "test"}
    tested = next(name for name, part in split.items() if part == "test")
    add(bench, ["new.png"], person=lambda name: tested[0])
    assert sides(bench) == split | {"new.png": "test"}


def test_near_duplicates_stay_on_one_side(bench):
    photo = PIL.Image.fromarray(core.portrait("astronaut")[0])
    add(bench, [f"{name}.png" for name in "bcdefghijklmnopqrstu"])
    for number in range(12):
        photo.resize((200 + number, 200 + number)).save(bench.root / f"copy{number}.jpg")
        bench.add(f"copy{number}.jpg", Face.from_eyes((20, 50), (50, 50)))
    assert len({side for name, side in sides(bench).items() if "copy" in name}) == 1
