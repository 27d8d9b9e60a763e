import itertools
from dataclasses import replace
from math import dist

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, example, given, settings, strategies as st

from eyeline.core.attributes import Attribute, Kind
from eyeline.core.face import CLICKED, IMPORTED, Eye, Face, Origin, Source
from eyeline.core.formats.base import Holds
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.formats.registry import FORMATS, format_named
from eyeline.core.known_layouts import known_layout
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE, Points
from eyeline.core.scheme import Scheme
from eyeline.core.store.edits import AttributeChange, Edit, ImageChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks, Result

TWO_WAY = [
    (kind.name, kind.suffixes[0] * (not kind.per_image)) for kind in FORMATS if kind.read and kind.write
]
TWO_WAY.append(("via", ".csv"))
PRECISION = {"json": 0, "dlib": 0.5, "via": 0.5, "bioid": 0.5}
AWKWARD = "=1+1, <b>&amp; \"q\" 'r'\n\tZoë 眼;"
NAMES = [f"exif{n}.jpg" for n in range(1, 9)] + [
    "sub/=Zoë & 'co' 50%+#1.png",
    "twin.jpg",
    "twin.png",
    "twin_1.png",
]
serial = itertools.count()

coordinates = st.floats(0, 159)
angles = st.none() | st.floats(-89, 89)
texts = (
    st.just("") | st.just(AWKWARD) | st.text(st.characters(exclude_categories=("Cs", "Cc", "Cn")), max_size=8)
)
sources = st.sampled_from(
    [CLICKED, IMPORTED, Source(Origin.ACCEPTED, "eyenet", True), Source(Origin.TRACKED)]
)
eyes = st.builds(Eye, coordinates, coordinates, st.sampled_from([True, True, False])).filter(
    lambda eye: max(eye.point) > 0.5  # some formats take 0, 0 for an absent point
)


@st.composite
def faces(draw):
    right, left = (draw(st.one_of(eyes, eyes, eyes, st.none())) for _ in range(2))
    assume(not (right and left) or dist(right.point, left.point) > 3)
    yaw = draw(angles)
    return Face(
        right_eye=right,
        left_eye=left,
        x=draw(coordinates),
        y=draw(coordinates),
        size=draw(st.floats(4, 300)),
        own_box=draw(st.booleans()),
        roll=draw(angles),
        yaw=yaw,
        confidence=draw(st.none() | st.floats(0, 1)),
        person=draw(texts),
        note=draw(texts),
        ignored=draw(st.sampled_from([False, False, True])),
        eyes_source=draw(sources),
        pose_source=None if yaw is None else draw(sources),
    )


def is_held(kind, face):
    if Holds.STILLS in kind.holds:
        return True
    return not face.ignored and (kind.name == "yolo" or bool(face.visible_eyes))


def assert_same(kind, ours, theirs):
    precision = PRECISION.get(kind.name, 1e-5) + 1e-9
    for side in ("right", "left"):
        eye = ours.eye(side)
        assert theirs.eye(side) == (eye and pytest.approx(eye, abs=precision))
    if Holds.DETAILS in kind.holds:
        for name in ("own_box", "person", "note", "ignored", "eyes_source", "pose_source"):
            assert getattr(theirs, name) == getattr(ours, name)
        assert (theirs.yaw, theirs.confidence) == pytest.approx((ours.yaw, ours.confidence), abs=1e-6)
        if ours.own_box:
            box = pytest.approx((ours.x, ours.y, ours.size), abs=2 * precision)
            assert (theirs.x, theirs.y, theirs.size) == box
        if not ours.visible_eyes:
            assert theirs.roll == pytest.approx(ours.roll, abs=1e-6)


@pytest.mark.parametrize(("name", "suffix"), TWO_WAY)
def test_what_a_format_holds_comes_back_and_the_rest_is_counted(bench, name, suffix):
    for orientation in range(1, 9):
        bench.images(NAMES[orientation - 1], orientation=orientation)
    project, kind = bench.images(*NAMES[8:]).project, format_named(name, "write")
    upside_down = Face.from_eyes((120.3, 90.6), (70.7, 80.2), eyes_source=CLICKED, note=AWKWARD)
    other = Face.from_eyes((10.1, 20.2), (30.3, 22.4), eyes_source=CLICKED)

    # Shrinking would take minutes, since each example goes through the disk.
    @settings(
        max_examples=8, suppress_health_check=list(HealthCheck), phases=(Phase.explicit, Phase.generate)
    )
    @given(
        st.dictionaries(
            st.sampled_from(NAMES), st.lists(faces(), min_size=1, max_size=3, unique_by=lambda f: round(f.x))
        ),
        st.tuples(st.booleans(), st.booleans(), st.just(False), texts).map(lambda marks: Marks(*marks)),
    )
    @example(dict.fromkeys(NAMES, (upside_down, other)), Marks(True, True, False, AWKWARD))
    def round_trip(labels, marks):
        layer = project.add_layer(Layer(name=f"layer {next(serial)}"))
        labels = {"a.jpg": [other], **labels}
        for image, its_faces in labels.items():
            bench.add(image, *its_faces, layer=layer.name)
        project.apply(Edit("", [MarksChange(layer.id, project.image("a.jpg").id, Marks(), marks)]))
        out = bench.folder / f"{layer.name}{suffix}"
        report = export_layer(project, name, out, ExportOptions(layer=layer.name))
        plan = bench.load(out.name, layer=(copy := f"{layer.name} again"))
        assert (plan.format, plan.problems) == (kind, [])
        assert all("upside down" in each.reason or "on top of" in each.reason for each in plan.warnings)
        assert plan.faces == report.faces
        left_out = sum(count for what, count in report.notes.items() if what.endswith("left out"))
        assert report.faces + left_out == sum(map(len, labels.values()))
        for image in labels:
            expected = [face for face in bench.faces(image, layer.name) if is_held(kind, face)]
            if name == "bioid" and expected:
                expected = [max(expected, key=lambda face: face.size)]
            for ours, theirs in zip(expected, bench.faces(image, copy), strict=True):
                assert_same(kind, ours, theirs)
                assert name != "json" or theirs == ours
        if Holds.MARKS in kind.holds:
            assert bench.marks("a.jpg", copy) == marks
        assert not bench.load(out.name, layer=copy).changes

    round_trip()


OWN_SCHEMES = [
    Scheme.named("cat", ["=nose", "left_eye", "Zoë's <ear> & 眼", "right_eye", "-1"], lines=((0, 1, 3),)),
    Scheme.named("corners", ["a", "b", "c", "d", "face"], right_eye=(0, 1), left_eye=(3, 2)),
    Scheme.numbered("dense", 120, right_eye=(7,), left_eye=(110,)),
]
SCHEMES = [*map(known_layout, ("five", "ibug68", "fgnet68", "dlib5")), *OWN_SCHEMES]
ATTRIBUTES = {
    Attribute("glasses", "face", Kind.FLAG): st.booleans(),
    Attribute("yaw", "face"): st.sampled_from(["frontal", AWKWARD]),
    Attribute("=age <years>", "face", Kind.NUMBER): st.sampled_from([0.0, 1.0, -2.5, 40.0]),
    Attribute("name", "face", Kind.CHOICE, ("left_eye", "007")): st.sampled_from(["left_eye", "007"]),
    Attribute("nose_x", "face"): st.just("long"),
    Attribute("done", "image"): st.just("by hand"),
    Attribute("split", "image", Kind.CHOICE, ("train", "val", "test")): st.sampled_from(["train", "test"]),
}


def values_of(holder):
    return st.fixed_dictionaries(
        {}, optional={a.name: s for a, s in ATTRIBUTES.items() if a.holder == holder}
    )


@st.composite
def faces_in(draw, scheme):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    states = draw(st.sampled_from([[VISIBLE], [VISIBLE, VISIBLE, HIDDEN], [VISIBLE] * 4 + [HIDDEN, ABSENT]]))
    points = Points.of(scheme, random.uniform(1, 158, (len(scheme), 2)), random.choice(states, len(scheme)))
    eyes = random.uniform(1, 158, (2, 2)).tolist()
    face = Face.from_eyes(*eyes, eyes_source=CLICKED, attributes=draw(values_of("face")))
    return draw(st.sampled_from([replace(face, points=points)] * 3 + [face]))


def has_eyes_among_points(face, scheme):
    return all(face.points_in(scheme).mean_of(eye) for eye in (scheme.right_eye, scheme.left_eye))


@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.name)
@pytest.mark.parametrize(("name", "suffix"), [each for each in TWO_WAY if each[0] != "bioid"])
def test_points_and_attributes_come_back_in_another_project(bench, name, suffix, scheme):
    project, kind = bench.project, format_named(name, "write")
    project.apply(Edit("", [AttributeChange(None, attribute) for attribute in ATTRIBUTES]))
    image, precision = project.image("a.jpg"), PRECISION.get(name, 1e-5) + 1e-9

    @settings(max_examples=4, suppress_health_check=list(HealthCheck), phases=(Phase.generate,))
    @given(st.lists(faces_in(scheme), min_size=1, max_size=3, unique_by=lambda f: f.x), values_of("image"))
    def round_trip(its_faces, values):
        layer = project.add_layer(Layer(name=f"layer {next(serial)}", scheme=scheme))
        project.add_faces(layer, image, its_faces)
        project.apply(Edit("", [ImageChange(image.id, project.image_attributes(image), values)]))
        out = bench.folder / f"{layer.name}{suffix}"
        report = export_layer(project, name, out, ExportOptions(layer=layer.name))
        expected = bench.faces(layer=layer.name)
        if name == "pts":
            expected = [f for f in expected if f.visible_eyes and f.points_in(scheme).count == len(scheme)]
        if name == "deeplabcut":
            expected = [f for f in expected if f.visible_eyes and has_eyes_among_points(f, scheme)]
        assert report.faces == len(expected)
        assume(expected)
        with Project.open(bench.root, bench.folder / f"{layer.name}.eyeline") as other:
            if is_table := name in (
                "csv",
                "deeplabcut",
            ):  # a table cannot state a scheme, or what an attribute is
                other.add_layer(Layer(name="other", scheme=scheme))
                other.apply(Edit("", [AttributeChange(None, attribute) for attribute in ATTRIBUTES]))
            options = ImportOptions(points=scheme if is_table else None)
            assert not import_labels(other, out, options).problems
            assert not import_labels(other, out, options).changes
            found = other.faces(other.layer(), other.image("a.jpg"))
            assert other.layer().scheme == scheme or (is_table and not any(f.points for f in found))
            if Holds.DETAILS in kind.holds:
                assert other.image_attributes(other.image("a.jpg")) == values
                assert other.attributes() == list(ATTRIBUTES)
        for ours, theirs in zip(expected, found, strict=True):
            written, read = ours.points_in(scheme), theirs.points_in(scheme)
            np.testing.assert_allclose(read.xy, written.xy, atol=precision, rtol=0)
            assert name in ("pts", "deeplabcut") or (read.states == written.states).all()
            assert name != "json" or theirs == ours
            if Holds.DETAILS in kind.holds:
                assert_same(kind, ours, theirs)
                assert theirs.attributes == ours.attributes

    round_trip()


@pytest.mark.parametrize(("name", "suffix"), TWO_WAY)
def test_estimates_never_come_back_as_independent_labels_unannounced(bench, name, suffix):
    run = bench.project.add_layer(Layer(name="eyenet (quick)", is_run=True, estimator="eyenet"))
    estimate = Face.from_eyes((50, 60), (90, 62), confidence=0.75, yaw=10)
    bench.project.store_results(run, [Result(bench.project.image("a.jpg"), [estimate])])
    report = export_layer(bench.project, name, bench.folder / f"out{suffix}", ExportOptions(layer=run.name))
    bench.load(f"out{suffix}")
    [face] = bench.faces()
    if Holds.DETAILS in report.format.holds:
        assert face.eyes_source == face.pose_source == Source(Origin.ACCEPTED, "eyenet")
        assert not bench.marks().done
        bench.load(f"out{suffix}", as_run=True, layer="theirs")
        [again] = bench.faces(layer="theirs")
        assert (again.confidence, again.eyes_source) == (0.75, None)
    else:
        assert report.notes["faces from an estimator or tracker, written without that source"] == 1


@pytest.mark.parametrize(("name", "suffix"), TWO_WAY)
def test_a_done_image_with_no_face_stays_apart_from_one_that_nobody_labelled(bench, name, suffix):
    project = bench.images("empty.jpg", "untouched.jpg").project
    bench.add("a.jpg", Face.from_eyes((50, 60), (90, 62)))
    done = MarksChange(project.layer().id, project.image("empty.jpg").id, Marks(), Marks(done=True))
    project.apply(Edit("", [done]))
    report = export_layer(project, name, bench.folder / f"out{suffix}")
    bench.load(f"out{suffix}", layer="copy")
    assert not bench.marks("untouched.jpg", "copy").done
    assert bench.marks("empty.jpg", "copy").done == (name not in ("bioid", "pts", "deeplabcut"))
    assert ("done images with no face, left out" in report.notes) == (name in ("bioid", "pts"))


def test_json_of_the_same_labels_is_the_same_and_one_edit_changes_one_line(bench):
    first, second = Face.from_eyes((10, 20), (30, 22)), Face.from_eyes((100, 20), (130, 22))
    bench.add("a.jpg", first, second)
    out = bench.folder / "labels.json"
    before = export_layer(bench.project, "json", out).out.read_text()
    assert export_layer(bench.project, "json", out).out.read_text() == before
    bench.add("a.jpg", replace(first, note="squints"))
    after = export_layer(bench.project, "json", out).out.read_text()
    assert sum(a != b for a, b in zip(before.splitlines(), after.splitlines(), strict=True)) == 1


def test_a_profile_takes_its_size_from_its_box_and_dark_glasses_do_not(bench):
    profile = Face(right_eye=Eye(60, 50, False), left_eye=Eye(60.5, 50), x=70, y=60, size=60, own_box=True)
    glasses = Face(right_eye=Eye(130, 50, False), left_eye=Eye(150, 50, False))
    bench.images("a.jpg").add("a.jpg", profile, glasses)
    export_layer(bench.project, "yolo", bench.folder / "out")
    assert not bench.load("out", layer="back").problems
    back = bench.faces(layer="back")
    assert [face.own_box for face in back] == [True, False]
    assert (*back[0].centre, back[0].size, back[1].size) == pytest.approx((70, 60, 60, glasses.size))
