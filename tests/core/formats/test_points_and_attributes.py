"""Other people's points and attributes: what they are taken for, and how they join a layer."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from eyeline.core.attributes import Kind
from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.points import Points
from eyeline.core.scheme import EYES, Scheme, built_in_scheme
from eyeline.core.store.edits import Edit, ImageChange
from eyeline.core.store.records import Layer

FIVE, IBUG, WFLW = map(built_in_scheme, ("five", "ibug68", "wflw98"))
EYE_COLUMNS = {"right_eye_x": 80, "right_eye_y": 40, "left_eye_x": 120, "left_eye_y": 40}


def placed(scheme):
    return (np.array(scheme.shape) * 40 + (100, 40)).round(4)


def table(*rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([row.get(name, "") for name in names] for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def row(scheme=None, **more):
    pairs = zip(scheme.names, placed(scheme), strict=True) if scheme else ()
    points = {f"{name}_{axis}": value for name, xy in pairs for axis, value in zip("xy", xy, strict=True)}
    return {"image": "a.jpg"} | (points or EYE_COLUMNS) | more


def pts(xy):
    return f"n_points: {len(xy)}\n{{\n" + "".join(f"{x + 1} {y + 1}\n" for x, y in xy) + "}"


def coco(xy, state=2, **category):
    keypoints = [value for x, y in xy for value in (x, y, state)]
    return {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 1, "keypoints": keypoints, "bbox": [50, 9, 99, 99]}],
        "categories": [{"id": 1, "name": "face", **category}],
    }


def labelme(names, xy, group=None):
    shapes = [
        {"label": str(name), "points": [[x + 0.5, y + 0.5]], "shape_type": "point", "group_id": group}
        for name, (x, y) in zip(names, xy, strict=True)
    ]
    return {"shapes": shapes, "imagePath": "a.jpg"}


def cvat(inside):
    return f'<annotations><image name="a.jpg">{inside}</image></annotations>'


def exported_rows(bench):
    with export_layer(bench.project, "csv", bench.folder / "out.csv").out.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("scheme", [FIVE, IBUG, WFLW], ids=lambda scheme: scheme.name)
@pytest.mark.parametrize("kind", ["csv", "pts", "coco", "labelme", "cvat"])
def test_a_known_layout_needs_no_description_and_is_one_undo_step(bench, kind, scheme):
    xy = placed(scheme)
    listed = ";".join(f"{x + 0.5},{y + 0.5}" for x, y in xy)
    plan = bench.load(
        *{
            "csv": ("l.csv", table(row(scheme))),
            "pts": ("a.pts", pts(xy)),
            "coco": ("l.json", coco(xy, state=1)),
            "labelme": ("a.json", labelme(range(len(xy), 0, -1), xy[::-1])),
            "cvat": ("l.xml", cvat(f'<points label="face" points="{listed}"/>')),
        }[kind]
    )
    [face] = bench.faces()
    assert (plan.problems, plan.warnings, bench.project.layer().scheme) == ([], [], scheme)
    assert face.points.xy == pytest.approx(xy) and np.ravel(face.visible_eyes) == pytest.approx(
        [80, 40, 120, 40], abs=0.01
    )
    bench.project.apply(plan.edit.inverted())
    assert (bench.project.layer().scheme, bench.faces()) == (EYES, [])


def test_named_points_keep_their_order_lines_and_mirror_pairs(bench):
    names = ["snout", "Left Eye", "Right Eye", "left_ear", "right_ear"]
    bench.load(
        "l.json",
        coco([(100, 60), (120, 40), (80, 40), (130, 9), (70, 9)], keypoints=names, skeleton=[[1, 4]]),
    )
    scheme = bench.project.layer().scheme
    assert (list(scheme.names), scheme.lines, scheme.mirror) == (names, ((0, 3),), [0, 2, 1, 4, 3])
    assert bench.eyes() == [(80, 40, 120, 40)]
    bench.load("l.json", layer="swapped", swap_eyes=True)
    assert bench.faces(layer="swapped")[0].points["left_ear"].point == (70, 9)


def test_the_case_and_spacing_of_a_header_do_not_change_the_layout(bench):
    cells = {name.replace("_", " ").upper(): value for name, value in row(FIVE, place="Oslo ").items()}
    bench.load("l.csv", table(cells))
    assert (bench.project.layer().scheme, bench.faces()[0].attributes) == (FIVE, {"PLACE": "Oslo"})


def test_points_says_what_unnamed_points_are(bench):
    xy = [(100, 60), (120, 40), (80, 40)]
    assert "--points" in bench.load("a.pts", pts(xy)).problems[0].reason
    assert 'the scheme "five" has 5' in bench.load("a.pts", points="five").problems[0].reason
    with pytest.raises(EyelineError, match='no scheme "fiev"'):
        bench.load("a.pts", points="fiev")
    bench.load("a.pts", points=bench.write("mine.json", {"points": ["nose", "left_eye", "right_eye"]}))
    assert bench.eyes() == [(80, 40, 120, 40)]


def test_eyes_that_are_not_the_middle_of_their_outlines_stay_where_they_are(bench):
    bench.load("l.csv", table(row(IBUG) | EYE_COLUMNS | {"left_eye_x": 122}))
    assert bench.eyes() == [(80, 40, 122, 40)]
    assert bench.faces()[0].points_in(IBUG).xy == pytest.approx(placed(IBUG))


def test_a_face_with_only_its_eyes_gains_the_points_if_they_agree(bench):
    bench.images("b.jpg").add("a.jpg", Face.from_eyes((80, 40), (120, 40), eyes_source=CLICKED, note="mine"))
    bench.add("b.jpg", other := Face.from_eyes((82, 41), (120, 40), eyes_source=CLICKED))
    plan = bench.load("l.csv", table(row(FIVE, age=30), row(FIVE, image="b.jpg")))
    [face] = bench.faces()
    assert (plan.added, plan.extended, plan.kept, bench.faces("b.jpg")) == (0, 1, 1, [other])
    assert (face.points.count, face.note, face.eyes_source, face.attributes) == (
        5,
        "mine",
        CLICKED,
        {"age": 30},
    )
    assert not bench.load("l.csv").changes


def test_estimated_points_do_not_join_a_clicked_face(bench):
    bench.add("a.jpg", Face.from_eyes((80, 40), (120, 40), eyes_source=CLICKED))
    assert bench.load("l.csv", table(row(FIVE, eyes_source="estimated:net"))).kept == 1
    assert not bench.faces()[0].points


def test_a_layer_with_another_scheme_keeps_it_and_the_rest_stay_on_the_faces(bench):
    bench.images("b.jpg").load("l.csv", table(row(FIVE, image="b.jpg")))
    plan = bench.load("a.pts", pts(placed(IBUG)))
    assert "no place for 65 points" in plan.warnings[0].reason and bench.project.layer().scheme == FIVE
    assert bench.faces()[0].points_in(FIVE)["nose"].point == pytest.approx(placed(IBUG)[30])
    notes = export_layer(bench.project, "coco", bench.folder / "c.json").notes
    assert notes == {"points outside the layer's scheme, not written": 65}
    notes = export_layer(bench.project, "bioid", bench.folder / "eyes").notes
    assert notes["points besides the eyes, not written"] == 68 + 3
    bench.load(export_layer(bench.project, "json", bench.folder / "all.json").out.name, layer="copy")
    assert (bench.faces(layer="copy"), bench.project.layer("copy").scheme) == (bench.faces(), FIVE)


def test_a_renamed_point_is_matched_by_its_name(bench):
    renamed = replace(FIVE, names=("right_eye", "left_eye", "tip", "right_mouth", "left_mouth"))
    layer = bench.project.add_layer(Layer(name="mine", scheme=renamed))
    bench.images("b.jpg").add("b.jpg", Face(points=Points.of(renamed, placed(FIVE))), layer=layer.name)
    assert not bench.load("l.csv", table(row(Tip_x=100, Tip_y=61)), layer="mine").warnings
    assert bench.faces(layer="mine")[0].points_in(renamed)["tip"].point == (100, 61)


def test_loose_points_go_to_the_nearest_face_and_others_are_counted(bench):
    names = ["right_eye", "left_eye", "nose"] * 2 + ["ball"]
    xy = [(10, 20), (30, 20), (20, 30), (110, 20), (130, 20), (120, 31), (190, 150)]
    plan = bench.load("a.json", labelme(names, xy))
    assert [face.points["nose"].point for face in bench.faces()] == [(20, 30), (120, 31)]
    assert [('"ball"' in what, count) for what, count in plan.passed_over.items()] == [(True, 1)]


def test_a_file_with_too_many_points_is_refused(bench):
    many = {f"p{n}_{axis}": n for n in range(501) for axis in "xy"}
    with pytest.raises(EyelineError, match="up to 500 points"):
        bench.load("l.csv", table(row(**many)))


def test_a_tables_own_columns_become_attributes_of_their_kind(bench):
    columns = {"glasses": 1, "age": 31.5, "code": "007", "split": "test", "formula": "'=1+1"}
    bench.load("l.csv", table(row(**columns)))
    assert {each.name: (each.holder, each.kind) for each in bench.project.attributes()} == {
        "glasses": ("face", Kind.FLAG),
        "age": ("face", Kind.NUMBER),
        "code": ("face", Kind.TEXT),
        "split": ("image", Kind.CHOICE),
        "formula": ("face", Kind.TEXT),
    }
    assert bench.faces()[0].attributes["formula"] == "=1+1"
    [written] = exported_rows(bench)
    assert {name: written[name] for name in columns} == {name: str(value) for name, value in columns.items()}


@pytest.mark.parametrize(
    ("column", "value", "name"),
    [
        ("size", 48213, "file_size"),
        ("yaw", "frontal", "file_yaw"),
        ("frame", "round", "file_frame"),
        ("done", "tomorrow", "file_done"),
        ("folder", "old", "file_folder"),
        ("source", "flickr", "source"),
    ],
)
def test_a_column_that_only_shares_a_name_with_ours_is_an_attribute(bench, column, value, name):
    assert not bench.load("l.csv", table(row(**{column: value}))).problems
    [face] = bench.faces()
    assert (face.size, face.yaw, face.attributes) == (pytest.approx(102.4), None, {name: value})
    assert not bench.load("l.csv").changes


def test_a_tools_attribute_that_cannot_be_ours_loses_no_face(bench):
    eyes = '<points label="right_eye" points="80.5,40.5"/><points label="left_eye" points="120.5,40.5"/>'
    attributes = '<attribute name="yaw">frontal</attribute><attribute name="mask">true</attribute>'
    bench.load("l.xml", cvat(f'<skeleton label="face">{eyes}{attributes}</skeleton><tag label="indoors"/>'))
    assert bench.faces()[0].attributes == {"file_yaw": "frontal", "mask": True}
    assert bench.project.image_attributes(bench.project.image("a.jpg")) == {"indoors": True}


def test_values_of_another_kind_leave_the_projects_attribute_alone(bench):
    bench.images("b.jpg").load("l.csv", table(row(age=30)))
    bench.load("m.csv", table(row(image="b.jpg", age="young")))
    assert [bench.faces(name)[0].attributes for name in ("a.jpg", "b.jpg")] == [
        {"age": 30},
        {"file_age": "young"},
    ]


def test_names_of_points_and_attributes_stay_text_in_a_spreadsheet(bench):
    scheme = Scheme.named("mine", ["right_eye", "left_eye", "=nose"])
    bench.add(
        "a.jpg", Face(points=Points.of(scheme, placed(FIVE)[:3]), attributes={"@who": "+1", "size": 1.0})
    )
    [written] = exported_rows(bench)
    assert list(written)[-5:] == ["'=nose_x", "'=nose_y", "'=nose_hidden", "'@who", "attribute:size"]
    assert list(written.values())[-2:] == ["'+1", "1.0"]


def test_coco_writes_a_file_for_each_split_and_yolo_follows_it(bench):
    project, splits = (
        bench.images("b.jpg", "c.jpg").project,
        {"a.jpg": "train", "b.jpg": "test", "c.jpg": "val"},
    )
    for name, split in splits.items():
        bench.add(name, Face.from_eyes((80, 40), (120, 40)))
        project.apply(Edit("", [ImageChange(project.image(name).id, {}, {"split": split})]))
    export_layer(project, "coco", bench.folder / "c.json")
    export_layer(project, "yolo", bench.folder / "yolo")
    for name, split in splits.items():
        document = json.loads((bench.folder / f"c_{split}.json").read_text())
        assert ([image["file_name"] for image in document["images"]], len(document["annotations"])) == (
            [name],
            1,
        )
        assert (bench.folder / "yolo/images" / split / name).exists()
    assert "test: images/test" in (bench.folder / "yolo/data.yaml").read_text()


def test_crops_list_each_point_in_the_crop(bench):
    bench.load("l.csv", table(row(nose_x=100, nose_y=60, nose_hidden=1)))
    out = export_layer(bench.project, "crops", bench.folder / "crops").out
    [crop] = csv.DictReader((out / "transforms.csv").read_text().splitlines())
    assert (float(crop["crop_nose_x"]), crop["crop_nose_hidden"]) == (127.5, "1")
    assert float(crop["crop_nose_y"]) == pytest.approx(float(crop["crop_left_y"]) + 0.15 * 256)


def test_odd_names_and_unset_places_of_other_points_lose_no_face(bench):
    document = coco(
        [(80, 40), (120, 40), (1, 2), (3, 4)], keypoints=["right_eye", "left_eye", "ear", "Ear", ""]
    )
    document["annotations"][0]["keypoints"] += [None, None, 0]
    assert not bench.load("l.json", document).problems
    assert (bench.eyes(), bench.faces()[0].points.count) == ([(80, 40, 120, 40)], 4)


def test_a_column_is_an_images_where_the_table_shows_that(bench):
    second = {"right_eye_x": 10, "left_eye_x": 30}
    rows = [
        row(image=image, light=light, mask=mask, **eyes)
        for image, light in (("a.jpg", "sun"), ("b.jpg", "lamp"))
        for mask, eyes in ((1, {"split": "val"}), (0, second))
    ]
    bench.images("b.jpg").load("l.csv", table(*rows))
    assert bench.project.image_attributes(bench.project.image("b.jpg")) == {"light": "lamp", "split": "val"}
    assert [face.attributes for face in bench.faces()] == [{"mask": True}, {"mask": False}]


def test_replacing_keeps_what_the_file_has_no_place_for(bench):
    bench.load("all.csv", table(row(IBUG, yaw=20, person="Ann")))
    before = bench.faces()[0].points_in(IBUG)
    bench.load("eyes.csv", table(row(right_eye_y=42)), replace=True)
    [face] = bench.faces()
    moves = face.points_in(IBUG).xy - before.xy
    assert moves[list(IBUG.right_eye)] == pytest.approx(np.array([[0, 2]] * 6), abs=0.01)
    assert moves[:36] == pytest.approx(0)
    assert (face.yaw, face.person) == (20, "Ann")
    plan = bench.load("five.csv", table(row(FIVE, nose_x=103)), replace=True)
    [face] = bench.faces()
    assert (face.points_in(IBUG).count, face.points_in(FIVE)["nose"].x, plan.points_lost) == (68, 103, 0)


def test_estimated_points_do_not_join_a_label_that_replaces_them(bench):
    bench.load("all.csv", table(row(IBUG, eyes_source="accepted:eyenet")))
    plan = bench.load("eyes.csv", table(row(right_eye_y=42)), replace=True)
    assert bench.faces()[0].points is None
    assert "lose 68 points" in plan.summary()


def test_a_scheme_with_no_eyes_or_pairs_is_exported_without_flips(bench):
    scheme = Scheme.numbered("dots", 3)
    bench.add("a.jpg", Face(points=Points.of(scheme, [(50, 50), (90, 50), (70, 90)])))
    for name in ("pts", "yolo"):
        export_layer(bench.project, name, bench.folder / name)
    assert "n_points: 3" in (bench.folder / "pts" / "a.pts").read_text()
    assert "flip_idx" not in (bench.folder / "yolo" / "data.yaml").read_text()


def test_faces_that_may_be_one_are_counted(bench):
    plan = bench.load("two.csv", table(row(), row(left_eye_x=121)))
    assert "1 face on top of another" in plan.warnings[0].reason
    plan = bench.load("far.csv", table(row(right_eye_y=120, left_eye_y=120)), replace=True)
    assert "keeps 2 other faces" in plan.summary()


def test_the_points_of_one_lid_are_not_an_eye(bench):
    names = [f"{side}_eye_upper_lid_{n}" for side in ("right", "left") for n in (1, 2)]
    with pytest.raises(EyelineError, match="right_eye"):
        bench.load("a.json", labelme(names, [(75, 36), (85, 36), (115, 36), (125, 36)], group=1))
