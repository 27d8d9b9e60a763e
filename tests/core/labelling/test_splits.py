import shutil
from collections import Counter

import cv2
import numpy as np
import PIL.Image
import PIL.ImageEnhance
import PIL.ImageOps
import pytest

from benchmarks.clips import encode
from eyeline import core
from eyeline.core import Attribute, EyelineError, Face, Project, SplitSettings, plan_split
from eyeline.core.labelling.splits import duplicates


def texture(seed, side=96):
    coarse = np.random.default_rng(seed).integers(30, 200, (7, 7), np.uint8)
    return PIL.Image.fromarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))


def add(folder, names, first=0):
    for seed, name in enumerate(names, first):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        texture(seed).save(folder / name)


def name_people(project, person):
    for image in project.images():
        if name := person(image.path):
            project.add_faces(project.layer(), image, [Face(x=9, y=9, size=9, person=name)])


def stored(project):
    return {image.path: project.image_attributes(image).get("split") for image in project.images()}


def split(project, **settings):
    project.apply((plan := plan_split(project, SplitSettings(**settings))).edit)
    return plan


def parts_of(project, group):
    """How many parts the most divided group lies in."""
    return max(Counter(each for each, _ in {(group(p), s) for p, s in stored(project).items()}).values())


@pytest.fixture
def people(tmp_path):
    """Forty people with one to four photos each: 100 in all."""
    add(tmp_path / "people", [f"p{p}/p{p}_{n}.png" for p in range(40) for n in "abcd"[: 1 + p % 4]])
    with Project.open(tmp_path / "people") as project:
        yield project


@pytest.mark.parametrize("settings", [{}, {"people": "folder"}, {"pattern": r"^p(\d+)"}])
def test_people_stay_whole_and_the_shares_are_met(people, settings):
    if not settings:
        name_people(
            people, lambda path: path.partition("/")[0].upper() if "_b" in path else path.split("/")[0]
        )
    plan = split(people, shares=(70, 20, 10), **settings)
    assert parts_of(people, lambda path: path.partition("/")[0]) == 1
    assert plan.counts == Counter(stored(people).values()) == {"train": 70, "val": 20, "test": 10}
    assert [each[:4] for each in people.attributes()] == [
        ("split", "image", core.Kind.CHOICE, ("train", "val", "test"))
    ]
    people.apply(plan.edit.inverted())
    assert not people.attributes() and not people.all_image_attributes()


def test_a_seed_gives_one_split_wherever_the_folder_is_and_in_whatever_order_it_grew(people, tmp_path):
    shutil.copytree(people.root / "p9", tmp_path / "other" / "p9")
    Project.open(tmp_path / "other").close()
    shutil.copytree(
        people.root, tmp_path / "other", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*line*")
    )
    split(people, people="folder")
    with Project.open(tmp_path / "other") as other:
        split(other, people="folder")
        assert stored(other) == stored(people)
        split(other, people="folder", seed=1, redo=True)
        assert stored(other) != stored(people)


def test_a_split_is_kept_and_new_images_join_their_group(people):
    split(people, people="folder")
    before = stored(people)
    tested = next(path for path, part in before.items() if part == "test")
    add(people.root, [beside := f"{tested.partition('/')[0]}/new.png"], first=500)
    add(people.root, [f"q{n}/1.png" for n in range(18)], first=600)
    PIL.ImageOps.mirror(PIL.Image.open(people.root / tested)).save(people.root / "mirrored.jpg")
    plan = split(people, people="folder", seed=5)
    after = stored(people)
    assert before.items() < after.items() and after[beside] == after["mirrored.jpg"] == "test"
    assert plan.counts == {"train": 96, "val": 12, "test": 12} and not plan.parted
    assert not split(people, people="folder").edit.changes


def test_a_split_that_parts_a_group_is_reported_and_mended_when_asked(people):
    people.apply(core.define_attribute(people, Attribute("split", "image")))
    people.apply(core.set_attribute(people, "split", "Validation", where="image~p1_a"))
    people.apply(core.set_attribute(people, "split", "train", where="image=p1/p1_b.png"))
    assert split(people, people="folder").parted == [
        "folder p1: 1 in train, such as p1/p1_b.png; 1 in val, such as p1/p1_a.png"
    ]
    assert stored(people)["p1/p1_a.png"] == "val"
    assert not split(people, people="folder", redo=True).parted
    assert parts_of(people, lambda path: path.partition("/")[0]) == 1


def test_a_split_in_other_words_is_not_guessed_at(people):
    people.apply(core.define_attribute(people, Attribute("split", "image")))
    people.apply(core.set_attribute(people, "split", "fold 2", where="folder=p0"))
    with pytest.raises(EyelineError, match='is "fold 2"'):
        plan_split(people)
    assert split(people, redo=True).counts == {"train": 80, "val": 10, "test": 10}


def test_a_track_belongs_to_its_clip(tmp_path):
    add(tmp_path, [f"{clip}/{n}.png" for clip in "abcdef" for n in range(5)])
    with Project.open(tmp_path) as project:
        name_people(project, lambda path: "track 1")
        assert split(project).counts == {"train": 20, "val": 5, "test": 5}
        assert parts_of(project, lambda path: path[0]) == 1


def test_a_video_stays_whole_and_with_its_copy(tmp_path):
    for name, seed, side in [*((f"{n}.mp4", n, 240) for n in range(6)), ("small.mp4", 0, 160)]:
        encode(tmp_path / name, [np.asarray(texture(seed * 9 + n, side).convert("RGB")) for n in range(5)])
    with Project.open(tmp_path) as project:
        assert split(project, shares=(3, 2, 2)).duplicates.sets == [["0.mp4", "small.mp4"]]
        parts = {
            (i.path.replace("small", "0"), project.image_attributes(i)["split"]) for i in project.images()
        }
    assert len(parts) == 6 and len({part for _, part in parts}) == 3


def test_a_filter_narrows_the_split(people):
    people.apply(plan_split(people, where="image~_a").edit)
    assert {path for path, part in stored(people).items() if part} == {f"p{p}/p{p}_a.png" for p in range(40)}


@pytest.mark.parametrize("shares", [(1,), (0, 0, 0), (1, 1, 1, 1), (5, -1, 1), (float("nan"), 1)])
def test_shares_are_checked(shares):
    with pytest.raises(EyelineError, match="Give the shares"):
        SplitSettings(shares=shares)


def test_copies_of_a_photo_are_found_and_a_bad_file_is_named(photos):
    photo = PIL.Image.open(photos / "b.png")
    turned = PIL.Image.Exif()
    turned[274] = 6
    photo.save(photos / "turned.jpg", exif=turned)
    photo.save(photos / "poor.jpg", quality=25)
    photo.convert("L").resize((200, 156)).save(photos / "small.png")
    photo.crop((25, 5, 500, 380)).save(photos / "cropped.jpg")
    PIL.ImageEnhance.Brightness(photo).enhance(1.25).save(photos / "bright.jpg")
    PIL.ImageOps.mirror(photo).save(photos / "mirrored.webp")
    (photos / "broken.jpg").write_bytes(b"no")
    with Project.open(photos) as project:
        [found], [reason] = core.find_duplicates(project)
    assert {path.partition(".")[0] for path in found} == {
        *("b", "turned", "poor", "small", "cropped", "bright", "mirrored")
    }
    assert "broken.jpg" in reason


def test_photos_of_one_set_up_and_blank_pictures_are_not_copies(tmp_path):
    for number in range(40):
        picture = texture(0, 192)
        picture.paste(texture(1 + number, 48), (70, 60))
        picture.save(tmp_path / f"{number}.png")
    for name, grey in (("black", 0), ("night", 0), ("grey", 90)):
        PIL.Image.new("L", (50, 50), grey).save(tmp_path / f"{name}.png")
    with Project.open(tmp_path) as project:
        assert core.find_duplicates(project).sets == [["black.png", "night.png"]]


def test_copies_are_found_across_the_leaves_of_a_large_search(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "_LEAF", 16)
    add(tmp_path, [f"{n}.png" for n in range(200)])
    for number in range(20):
        texture(number, 80).rotate(90 * number).save(tmp_path / f"{number}.jpg")
    for number in range(30):
        texture(199, 100 + number).save(tmp_path / f"many{number}.jpg")
    with Project.open(tmp_path) as project:
        *pairs, many = core.find_duplicates(project).sets
    assert pairs == [[f"{n}.jpg", f"{n}.png"] for n in range(20)] and len(many) == 31


def test_the_command_lists_copies_and_a_dry_run_stores_nothing(command, people):
    shutil.copy(people.root / "p0/p0_a.png", people.root / "p1/again.png")
    code, out, said = command("split", people.root, "--people", "folder", "--shares", "3/1", "--dry-run")
    assert (code, people.attributes()) == (0, []) and "Would set the split of 101 images" in said
    assert (
        out
        == "train 76 (75.2%), val 25 (24.8%), test 0 (0.0%)\nNear-duplicates:\tp0/p0_a.png\tp1/again.png\n"
    )
    assert command("split", people.root)[0] == 0 and len(people.all_image_attributes()) == 101
    assert "matches no file name" in command("split", people.root, "--pattern", "nobody")[2]


def test_the_rule_for_people_stays_with_the_split(tmp_path):
    add(root := tmp_path / "photos", [f"{person}/{n}.png" for person in "abcdef" for n in range(2)])
    with Project.open(root) as project:
        split(project, people="folder", shares=(1, 1, 1))
        add(root, [f"{person}/new{n}.png" for person in "abcdef" for n in range(3)], first=50)
        project.scan()
        for image in project.images():
            project.add_faces(project.layer(), image, [Face.from_eyes((30, 30), (60, 30))])
        core.export_layer(project, "yolo", tmp_path / "set")
        assert len(list((tmp_path / "set" / "labels").glob("*/*"))) == 6
        split(project)
        assert parts_of(project, lambda path: path[0]) == 1
        before = stored(project)
        core.export_layer(project, "yolo", tmp_path / "set")
    shutil.copytree(root, tmp_path / "copy", ignore=shutil.ignore_patterns("*.eyeline*"))
    with Project.open(tmp_path / "copy") as project:
        core.import_labels(project, tmp_path / "set")
        assert stored(project) == before


def test_coco_says_when_the_split_parts_a_person(tmp_path):
    add(root := tmp_path / "photos", [f"{n}.png" for n in range(6)])
    with Project.open(root) as project:
        split(project, shares=(1, 1))
        name_people(project, lambda _: "Ann")
        report = core.export_layer(project, "coco", tmp_path / "set.json")
    assert report.notes["people, clips or copies that the split parts"] == 1
