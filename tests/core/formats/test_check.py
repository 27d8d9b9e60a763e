"""Labels that lie elsewhere than the faces stop an import, and the option that it names mends them."""

import json
import re

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

from eyeline.core.demo import portrait
from eyeline.core.errors import EyelineError
from eyeline.core.formats.checking.verdict import Misplaced
from eyeline.core.formats.exporting import export_layer
from eyeline.core.geometry.plane import similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.scheme import built_in_scheme

HEADER = "image,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
DECLARED = "--labelled-size declared"
FIVE = built_in_scheme("five")
VIEWS = (  # the size, and the face's place, roll and size
    ((240, 160), (70, 60), 10, 60),
    ((200, 150), (140, 55), -15, 70),
    ((180, 240), (60, 150), 5, 64),
    ((260, 180), (190, 70), 20, 80),
    ((220, 170), (65, 110), -8, 56),
)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("eyeline.core.formats.checking.sample._SECONDS", 60)


def photograph(bench, orientation=1, views=VIEWS, tagged=None):
    """Gives each photo's name, size and eyes."""
    truth, exif = [], PIL.Image.Exif()
    for number, (size, place, roll, face_size) in enumerate(views):
        exif[0x0112] = tag = orientation if tagged in (None, number) else 1
        pixels, face = portrait(("astronaut", "grace_hopper")[number % 2])
        matrix = similarity(face.centre, place, roll, face_size / face.size)
        stored = np.rot90(warp(pixels, matrix, size), int(tag == 6))
        PIL.Image.fromarray(stored).save(bench.root / f"{number}.jpg", exif=exif, quality=90)
        truth.append((f"{number}.jpg", np.array(size), np.array(face.transformed(matrix).visible_eyes)))
    bench.project.scan()
    return truth


def sheet(truth, fault=lambda eyes, size: eyes):
    return "\n".join([HEADER, *(",".join([n, *map(str, fault(e, s).ravel())]) for n, s, e in truth)])


def turned(eyes, size):
    return np.column_stack([eyes[:, 1], size[0] - 1 - eyes[:, 0]])


FAULTS = {
    "--swap-eyes": lambda eyes, size: eyes[::-1],
    "--coordinates yx": lambda eyes, size: eyes[:, ::-1],
    "--coordinates yx --swap-eyes": lambda eyes, size: eyes[::-1, ::-1],
    "--coordinates normalised": lambda eyes, size: (eyes + 0.5) / size,
    "--coordinates percent": lambda eyes, size: 100 * (eyes + 0.5) / size,
    "--coordinates y-up": lambda eyes, size: eyes * (1, -1) + (0, size[1] - 1),
    "--coordinates mirrored": lambda eyes, size: eyes[::-1] * (-1, 1) + (size[0] - 1, 0),
    "--coordinates turned-180": lambda eyes, size: size - 1 - eyes,
    "--coordinates turned-270": turned,
    "--coordinates stored": turned,
    "--coordinates letterboxed": lambda e, size: (
        (e + 0.5 + (size.max() - size) / 2) / size.max() * size - 0.5
    ),
    "--scale 2": lambda eyes, size: (eyes + 0.5) / 2 - 0.5,
    "--labelled-size 640": lambda eyes, size: (eyes + 0.5) * 640 / size.max() - 0.5,
    "--labelled-size 416x416": lambda eyes, size: (eyes + 0.5) * 416 / size - 0.5,
}


@pytest.mark.parametrize("options", FAULTS)
def test_a_fault_stops_the_import_and_the_named_options_mend_it(bench, command, options):
    truth = photograph(bench, 6 if "stored" in options else 1)
    file = bench.write("labels.csv", sheet(truth, FAULTS[options]))
    code, _, error = command("import", bench.root, file)
    assert code and f"Import them with {options}." in " ".join(error.split()) and not bench.faces("0.jpg")
    assert command("import", bench.root, file, *options.split())[0] == 0
    for name, _, eyes in truth:
        assert bench.eyes(name) == [pytest.approx(eyes.ravel(), abs=0.002)]


def test_labels_can_be_imported_as_they_are_and_a_needless_option_is_named(bench):
    truth = photograph(bench)
    with pytest.raises(Misplaced, match="without --swap-eyes"):
        bench.load("labels.csv", sheet(truth), swap_eyes=True)
    assert bench.load("labels.csv", swap_eyes=True, check=False).added == 5


@pytest.mark.parametrize("order", [[2, 4, 0, 3, 1], [0, 1, 3, 4, 2], [1, 0, 2, 3, 4]])
def test_other_points_are_named_and_a_list_of_names_mends_them(bench, order):
    truth = photograph(bench)
    for name, _, eyes in truth:
        right, left = eyes @ (1, 1j)
        points = (right + left) / 2 + (left - right) * (np.array(FIVE.shape) @ (1, 1j))
        rows = "".join(f"{point.real + 1} {point.imag + 1}\n" for point in points[order])
        bench.write(f"pts/{name[0]}.pts", f"version: 1\nn_points: 5\n{{\n{rows}}}\n")
    with pytest.raises(Misplaced) as stop:
        bench.load("pts", points="five")
    names = re.search(r"--points (\S+)\.", str(stop.value))[1]
    assert names.split(",") == [FIVE.names[at] for at in order] and len(stop.value.sample) == 5
    assert bench.load("pts", points=names).layer.scheme == FIVE
    assert bench.eyes("0.jpg") == [pytest.approx(truth[0][2].ravel(), abs=0.002)]


def test_a_steady_offset_stops_labels_but_not_a_poor_models_predictions(bench):
    lower = sheet(photograph(bench), lambda eyes, size: eyes + np.array([0, 22]))
    with pytest.raises(Misplaced, match="other points"):
        bench.load("labels.csv", lower)
    assert bench.load("labels.csv", as_run=True).added == 5


def test_a_few_bad_rows_and_labels_on_other_subjects_pass(bench):
    truth = photograph(bench)
    some_swapped = [(name, size, eyes[::-1] if name < "2" else eyes) for name, size, eyes in truth]
    assert bench.load("some.csv", sheet(some_swapped)).added == 5
    for name, size, _ in truth:
        picture = PIL.Image.open(bench.root / name)
        pet, (x, y) = PIL.ImageDraw.Draw(picture), (size - np.array([25, 28])).tolist()
        pet.ellipse((x - 22, y - 18, x + 22, y + 26), "tan")
        for across, down in ((-10, 0), (10, 0), (0, 14)):
            pet.ellipse((x + across - 4, y + down - 4, x + across + 4, y + down + 4), "black")
        picture.save(bench.root / name, quality=90)
    bench.project.scan()
    for layer, eyes in {"pets": [[35, 28], [15, 28]], "small": [[12, 5], [8, 5]]}.items():
        plan = bench.load("other.csv", sheet(truth, lambda _, size, e=eyes: size - np.array(e)), layer=layer)
        assert plan.added == 5 and "not where eyenet finds" in plan.warnings[0].reason


def test_labels_of_other_images_stop_and_such_estimates_are_reported(bench):
    truth = photograph(bench, views=VIEWS * 2)
    mixed = sheet([(name, size, truth[at - 2][2]) for at, (name, size, _) in enumerate(truth)])
    with pytest.raises(Misplaced, match=r"other images.*--no-check"):
        bench.load("labels.csv", mixed)
    assert "not where eyenet finds" in bench.load("labels.csv", as_run=True).warnings[0].reason


def centred(count):
    steps = np.random.default_rng(0).uniform(-5, 5, (count, 3)).tolist()
    return [((200, 200), (100 + across, 100 + down), roll, 90) for across, down, roll in steps]


@pytest.mark.parametrize(("step", "row"), [(-1, "after"), (1, "before")])
@pytest.mark.parametrize("as_run", [False, True])
def test_rows_shifted_by_one_stop_even_among_centred_faces(bench, step, row, as_run):
    truth = photograph(bench, views=centred(6))
    shifted = sheet([(name, size, truth[(at + step) % 6][2]) for at, (name, size, _) in enumerate(truth)])
    with pytest.raises(Misplaced, match=f"in the row {row} their own"):
        bench.load("labels.csv", shifted, as_run=as_run)


def test_shuffled_rows_of_centred_faces_stop_and_careless_or_constant_labels_pass(bench):
    truth, random = photograph(bench, views=centred(20)), np.random.default_rng(1)
    with pytest.raises(Misplaced, match="do not follow the faces"):
        bench.load("mixed.csv", sheet([(n, s, truth[at - 7][2]) for at, (n, s, _) in enumerate(truth)]))
    assert bench.load("careless.csv", sheet(truth, lambda e, _: e + random.normal(0, 2, (2, 2)))).added == 20
    usual = np.mean([eyes for _, _, eyes in truth], axis=0)
    assert bench.load("template.csv", sheet(truth, lambda *_: usual), layer="template").added == 20


def pets(bench, count=10):
    """As `photograph`, of a drawn subject that eyenet does not know."""
    truth, random = [], np.random.default_rng(2)
    for number in range(count):
        size = random.integers(200, 300, 2)
        x, y = (size * random.uniform(0.3, 0.7, 2)).round().tolist()
        picture = PIL.Image.fromarray(random.integers(90, 110, size[::-1], np.uint8))
        pet = PIL.ImageDraw.Draw(picture)
        for across, shade in ((30, 220), (22, 20), (12, 160), (5, 60)):
            pet.rectangle((x - across, y - 20, x + across, y + 40), shade)
        picture.save(bench.root / f"{number}.png")
        truth.append((f"{number}.png", size, np.array([[x - 16, y], [x + 16, y]])))
    bench.project.scan()
    return truth


@pytest.mark.parametrize(
    "options", ["--scale 2", "--labelled-size 640", "--coordinates normalised", "--swap-eyes"]
)
def test_a_fault_on_unknown_subjects_stops_and_the_named_options_mend_it(bench, command, options):
    truth = pets(bench)
    file = bench.write("labels.csv", sheet(truth, FAULTS[options]))
    code, _, error = command("import", bench.root, file)
    assert code and f"Import them with {options}." in " ".join(error.split())
    assert command("import", bench.root, file, *options.split())[0] == 0
    assert bench.eyes("0.png") == [pytest.approx(truth[0][2].ravel(), abs=0.002)]


@pytest.mark.parametrize(("scale", "cause"), [(0.37, "top left quarter"), (6.5, "outside their pictures")])
def test_an_unusual_scale_on_unknown_subjects_stops(bench, scale, cause):
    truth = pets(bench)
    with pytest.raises(Misplaced, match=f"{cause}.*--scale"):
        bench.load("scaled.csv", sheet(truth, lambda eyes, _: eyes * scale))
    assert not bench.load("right.csv", sheet(truth)).warnings


def test_one_scene_of_an_unknown_subject_is_no_evidence(bench):
    [(name, size, eyes)] = pets(bench, 1)
    for number in range(1, 10):
        (bench.root / f"{number}.png").write_bytes((bench.root / name).read_bytes())
    bench.project.scan()
    beside = [(f"{number}.png", size, eyes / 2) for number in range(10)]
    assert bench.load("labels.csv", partly_swapped(beside, 5)).added == 10


def test_swapped_rows_of_unknown_subjects_are_counted(bench):
    truth = pets(bench)
    with pytest.raises(Misplaced, match=r"4 of its 10 faces.*may have their left and right swapped"):
        bench.load("labels.csv", partly_swapped(truth, 4))
    assert "1 of its 10 faces" in bench.load("labels.csv", partly_swapped(truth, 1)).warnings[0].reason


@pytest.mark.parametrize(("column", "odd", "usual"), [("ignored", 1, 0), ("yaw", 100, 5)])
def test_a_profile_or_an_ignored_face_is_not_called_swapped(bench, column, odd, usual):
    header, first, *rest = partly_swapped(pets(bench), 1).splitlines()
    rows = f"{header},{column}", f"{first},{odd}", *(f"{row},{usual}" for row in rest)
    assert not [each for each in bench.load("l.csv", "\n".join(rows)).warnings if "swapped" in each.reason]


def test_a_corner_given_for_a_centre_stops_and_loose_boxes_pass(bench):
    photograph(bench)

    def boxes(across, down, scale):
        rows = (
            f"{n}.jpg,{x + across * s},{y + down * s},{scale * s}"
            for n, (_, (x, y), _, s) in enumerate(VIEWS)
        )
        return "\n".join(["image,x,y,size", *rows])

    with pytest.raises(Misplaced, match="top left corner"):
        bench.load("corners.csv", boxes(-0.5, -0.5, 1))
    assert bench.load("heads.csv", boxes(0, -0.3, 1.9)).added == 5


def partly_swapped(truth, count):
    return sheet([(n, s, e[::-1] if at < count else e) for at, (n, s, e) in enumerate(truth)])


def test_a_fault_in_part_of_a_file_is_counted_and_stops_it_from_about_a_third(bench):
    truth = photograph(bench, views=(VIEWS * 3)[:12])
    with pytest.raises(Misplaced, match="6 seem to be named from the viewer's side"):
        bench.load("labels.csv", partly_swapped(truth, 6))
    with pytest.raises(Misplaced, match=r"4 of its 12 faces.*seem to have their left and right swapped"):
        bench.load("labels.csv", partly_swapped(truth, 4))
    assert "1 of its 12 faces, such as on 0.jpg" in str(
        *bench.load("l.csv", partly_swapped(truth, 1)).warnings
    )


def test_half_a_file_at_another_scale_stops(bench):
    truth = photograph(bench, views=VIEWS * 3)
    rows = sheet([(n, s, (e + 0.5) / 2 - 0.5 if at % 2 else e) for at, (n, s, e) in enumerate(truth)])
    with pytest.raises(Misplaced, match=r"7 seem to be made on copies about 0\.5 times"):
        bench.load("labels.csv", rows)


def test_faces_that_really_are_upside_down_among_the_rest_pass(bench):
    views = [(*view[:2], 180 * (at < 4), view[3]) for at, view in enumerate(VIEWS * 2)]
    assert not bench.load("labels.csv", sheet(photograph(bench, views=views))).warnings


def test_one_tagged_photo_among_many_is_checked(bench):
    truth = photograph(bench, 6, VIEWS * 4, tagged=6)
    rows = sheet([(n, s, turned(e, s) if n == "6.jpg" else e) for n, s, e in truth])
    with pytest.raises(Misplaced, match="--coordinates stored"):
        bench.load("labels.csv", rows)


@pytest.mark.parametrize("scale", [0.49, 0.95, 0.97, 1.05])
def test_a_scale_is_estimated_and_not_rounded(bench, scale):
    truth = photograph(bench, views=VIEWS * 2)
    with pytest.raises(Misplaced, match="is an estimate") as stop:
        bench.load("labels.csv", sheet(truth, lambda eyes, size: (eyes + 0.5) * scale - 0.5))
    assert float(re.search(r"--scale (\S+)\.", str(stop.value))[1]) == pytest.approx(1 / scale, rel=0.008)


def test_a_mirrored_copy_of_centred_faces_stops_and_another_idea_of_an_eye_passes(bench):
    truth = photograph(bench, views=[((200, 200), (99.5 + step, 100), 0, 100) for step in (-3, -2, 2, 3) * 2])
    with pytest.raises(Misplaced, match="--coordinates mirrored"):
        bench.load("mirrored.csv", sheet(truth, FAULTS["--coordinates mirrored"]))
    assert not bench.load("lids.csv", sheet(truth, lambda e, _: e + np.array([[-2, -3], [2, -3]]))).warnings


MARKS = ["-2,-2", "999,999", "-10000,-10000", "65535,65535", "-1.5,-1.5", "-999,60", "80,9999", "888,888"]


@pytest.mark.parametrize("mark", [*MARKS, "-1,0"])
def test_a_face_with_an_eye_that_cannot_be_there_is_not_placed(bench, mark):
    plan = bench.load("eye.csv", f"{HEADER}\na.jpg,{mark},120,60\na.jpg,20,60,60,60\n", done=True)
    assert len(plan.problems) == 1 and bench.eyes() == [(20, 60, 60, 60)] and not bench.marks().done


@pytest.mark.parametrize("mark", MARKS)
def test_another_point_that_cannot_be_there_is_absent_and_counted(bench, mark):
    plan = bench.load(
        "nose.csv", f"{HEADER},nose_x,nose_y,chin_x,chin_y\na.jpg,80,60,120,60,{mark},100,190\n"
    )
    [face] = bench.faces()
    assert (face.points["nose"], face.points["chin"].point) == (None, (100, 190))
    assert plan.passed_over.total() == 1


def test_a_stray_face_is_found_among_any_number_of_images(bench):
    bench.images(*(f"{number}.jpg" for number in range(1100)), size=(16, 16))
    rows = [f"{number}.jpg,4,6,{10 if number < 1099 else 40},7" for number in range(1100)]
    plan = bench.load("labels.csv", "\n".join([HEADER, *rows]))
    assert plan.added == 1099 and plan.problems[0].place == 1101


def test_faces_past_the_edge_are_kept_if_they_are_cut_by_it_or_ours_or_unchecked(bench):
    assert "just outside" in str(*bench.load("cut.csv", f"{HEADER}\na.jpg,-6,60,30,60\n").warnings)
    assert bench.load("far.csv", f"{HEADER}\na.jpg,500,600,900,620\n", check=False).added == 1
    for name, file in {"csv": "o.csv", "json": "o.json", "coco": "coco.json", "cvat": "o.xml"}.items():
        export_layer(bench.project, name, bench.folder / file)
        assert bench.load(file, layer=name).added == 2


@pytest.mark.parametrize(
    ("declared", "option"),
    [((400, 320), DECLARED), ((640, 640), DECLARED), ((160, 200), "turned-90")],
)
def test_labels_for_another_declared_size_are_not_placed(bench, command, declared, option):
    eyes = np.array([(80.5, 60.5), (120.5, 60.5)]) * declared / (200, 160)
    shapes = [
        {"label": name, "points": [xy], "shape_type": "point"}
        for name, xy in zip(("right_eye", "left_eye"), eyes.tolist(), strict=True)
    ]
    size = {"imageWidth": declared[0], "imageHeight": declared[1]}
    assert option in str(*bench.load("a.json", {"shapes": shapes, "imagePath": "a.jpg"} | size).problems)
    assert not bench.faces() and bench.load("a.json", check=False, layer="unchecked").added == 1
    if option.startswith("--"):
        assert command("import", bench.root, bench.folder / "a.json", *option.split())[0] == 0
        assert bench.eyes() == [(80, 60, 120, 60)]


@pytest.mark.parametrize(
    ("declared", "options"),
    [
        ((640, 640), {"labelled_size": "640x640"}),
        ((480, 320), {"scale": 0.5}),
        ((480, 320), {"labelled_size": "480"}),
    ],
)
def test_a_declared_size_that_the_options_explain_is_accepted(bench, declared, options):
    [(_, size, eyes)] = photograph(bench, views=VIEWS[:1])
    theirs = np.column_stack([(eyes + 0.5) * declared / size - 0.5, (2, 2)]).ravel().tolist()
    document = {
        "images": [
            {"id": 1, "file_name": f"0_jpg.rf.{'a' * 32}.jpg", "width": declared[0], "height": declared[1]}
        ],
        "categories": [{"id": 1, "name": "face", "keypoints": ["right_eye", "left_eye"]}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "keypoints": theirs}],
    }
    assert "resized copy" in bench.load("labels.json", json.dumps(document), scale=3).problems[0].reason
    assert not bench.load("labels.json", **options).warnings
    assert bench.eyes("0.jpg") == [pytest.approx(eyes.ravel(), abs=0.002)]


def test_a_letterboxed_copy_in_pixels_is_mended_by_its_size(bench):
    truth = photograph(bench)
    rows = sheet(truth, lambda e, size: (e + 0.5 + (size.max() - size) / 2) * 640 / size.max() - 0.5)
    with pytest.raises(Misplaced, match=r"with --coordinates letterboxed --labelled-size 640\."):
        bench.load("labels.csv", rows)
    assert not bench.load("labels.csv", coordinates="letterboxed", labelled_size="640").warnings
    for name, _, eyes in truth:
        assert bench.eyes(name) == [pytest.approx(eyes.ravel(), abs=0.002)]


@pytest.mark.parametrize("roll", ["", "5"])
def test_swapping_gives_a_face_with_a_hidden_eye_the_same_roll(bench, roll):
    rows = f"{HEADER},left_eye_hidden,roll\na.jpg,120,63.5,80,60,1,{roll}\n"
    bench.load("labels.csv", rows, swap_eyes=True)
    [face] = bench.faces()
    assert face.roll == pytest.approx(5, abs=0.01) and not face.right_eye.visible


@pytest.mark.parametrize(
    "options",
    [
        {"coordinates": "polar"},
        {"scale": 0},
        {"labelled_size": "0x4"},
        {"scale": 2, "coordinates": "percent"},
    ],
)
def test_bad_options_are_refused(bench, options):
    with pytest.raises(EyelineError, match=r"must be|Give"):
        bench.load("labels.csv", f"{HEADER}\na.jpg,80,60,120,60\n", **options)


def coco_of(rows):
    """An image entry for each row of a name, a size and eyes."""
    images = [
        {"id": i, "file_name": n, "width": int(s[0]), "height": int(s[1])} for i, (n, s, _) in enumerate(rows)
    ]
    points = (np.column_stack([eyes, (2, 2)]).ravel().tolist() for _, _, eyes in rows)
    return {
        "images": images,
        "categories": [{"id": 1, "name": "face", "keypoints": ["right_eye", "left_eye"]}],
        "annotations": [
            {"image_id": i, "category_id": 1, "keypoints": each} for i, each in enumerate(points)
        ],
    }


def assert_true_eyes(bench, truth):
    for name, _, eyes in truth:
        assert bench.eyes(name) == [pytest.approx(eyes.ravel(), abs=0.002)]


@pytest.mark.parametrize("declare", [lambda size: size[::-1], lambda size: (640, 480), lambda size: size + 1])
def test_right_labels_pass_with_a_wrong_declared_size(bench, declare):
    truth = photograph(bench)
    plan = bench.load("l.json", coco_of([(name, declare(size), eyes) for name, size, eyes in truth]))
    assert "declare" in plan.warnings[0].reason and not plan.problems
    assert_true_eyes(bench, truth)


@pytest.mark.parametrize("factors", [(0.5, 2, 1, 3, 1.5), (1.03,) * 5])
def test_copies_of_several_sizes_are_refused_and_one_option_mends_them(bench, factors):
    truth = photograph(bench)
    sizes = [np.round(size * factor) for (_, size, _), factor in zip(truth, factors, strict=True)]
    rows = [
        (n, copy, (eyes + 0.5) * copy / size - 0.5)
        for (n, size, eyes), copy in zip(truth, sizes, strict=True)
    ]
    plan = bench.load("l.json", coco_of(rows), layer="plain")
    assert plan.faces == factors.count(1) and all(DECLARED in each.reason for each in plan.problems)
    assert not bench.load("l.json", labelled_size="declared").problems
    assert_true_eyes(bench, truth)


def test_a_list_fits_converted_images_if_its_labels_are_on_their_faces(bench):
    truth = photograph(bench)
    others = sheet(truth, lambda eyes, size: size - 1 - eyes[::-1]).replace(".jpg", ".png")
    assert ["there is no image" in each.reason for each in bench.load("l.csv", others).problems] == [True] * 5
    assert "5 images with another suffix" in str(
        *bench.load("l.csv", sheet(truth).replace(".jpg", ".png")).warnings
    )
    assert_true_eyes(bench, truth)


@pytest.mark.parametrize("repeats_ids", [False, True])
def test_an_image_entry_for_each_face_passes_and_joined_sets_do_not(bench, repeats_ids):
    truth, rows, joined = photograph(bench, views=VIEWS[:3]), [], []
    for name, size, eyes in truth:
        pixels = np.asarray(PIL.Image.open(bench.root / name))
        PIL.Image.fromarray(np.hstack([pixels, pixels])).save(bench.root / f"two{name}")
        rows += [(f"two{name}", size * (2, 1), eyes + np.array([shift, 0])) for shift in (0, size[0])]
        joined += [(name, size, eyes), (name, size, eyes + 2)]
    bench.project.scan()
    documents = coco_of(rows), coco_of(joined)
    for document in documents if repeats_ids else ():
        for image, face in zip(document["images"], document["annotations"], strict=True):
            image["id"] = face["image_id"] = image["id"] // 2
    assert bench.load("l.json", documents[0]).added == 6
    plan = bench.load("l.json", documents[1])
    assert (plan.added, len(plan.problems)) == (0, 6)


@pytest.mark.parametrize(("widening", "corners"), [(1.45, "outer"), (0.57, "inner")])
def test_the_corners_of_eyes_do_not_pass_for_their_centres(bench, widening, corners):
    rows = sheet(
        photograph(bench), lambda eyes, size: eyes.mean(axis=0) + widening * (eyes - eyes.mean(axis=0))
    )
    with pytest.raises(Misplaced, match=f"{corners} corners"):
        bench.load("l.csv", rows)


def test_one_larger_copy_outside_the_sample_keeps_a_wrong_size_from_passing(bench, monkeypatch):
    monkeypatch.setattr("eyeline.core.formats.checking.doubts._MOST_IMAGES", 3)
    truth = photograph(bench)
    for odd in range(len(truth)):
        rows = [
            (name, size * 4, (eyes + 0.5) * 4 - 0.5 if at == odd else eyes)
            for at, (name, size, eyes) in enumerate(truth)
        ]
        assert bench.load("l.json", coco_of(rows)).faces == 0
