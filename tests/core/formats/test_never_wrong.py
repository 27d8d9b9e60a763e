"""Labels with their points reordered or their images renamed come back right or are refused, never wrong."""

import itertools

import numpy as np
import PIL.Image
import pytest
import yaml
from hypothesis import HealthCheck, Phase, example, given, settings, strategies as st

from eyeline.core import ExportOptions, Face, ImportOptions, Project, Scheme, export_layer, plan_import
from eyeline.core.demo import portrait
from eyeline.core.errors import EyelineError
from eyeline.core.formats.base import Holds
from eyeline.core.formats.export_context import ExportContext
from eyeline.core.formats.registry import FORMATS
from eyeline.core.geometry.plane import similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.points import Points
from eyeline.core.scheme import built_in_scheme
from eyeline.core.store.edits import FaceChange
from eyeline.core.store.records import Layer

FIVE = built_in_scheme("five")
OURS = ["train/1.jpg", "val/1.jpg", "train/a b.jpg", "val/2.jpg", "3.jpg"]
STRANGERS = ["test/1.jpg", "test/2.jpg"]  # other pictures, which our project lacks
RENAMINGS = {
    "same": lambda folder, stem: f"{folder}{stem}.jpg",
    "deeper": lambda folder, stem: f"data/set/{folder}{stem}.jpg",
    "capitals": lambda folder, stem: f"{folder}{stem}.JPG".upper(),
    "converted": lambda folder, stem: f"{folder}{stem}.png",
    "label studio": lambda folder, stem: f"{folder}0a1b2c3d-{stem.replace(' ', '_')}.jpg",
    "roboflow": lambda folder, stem: f"{folder}{stem.replace(' ', '-')}_jpg.rf.{'0123abcd' * 4}.jpg",
}
serial = itertools.count()

views = st.tuples(st.floats(50, 110), st.floats(45, 75), st.floats(-180, 180), st.floats(50, 70))
USUAL = [(55.0 + 8 * n, 70.0 - 4 * n, 9.0 * n - 30, 52.0 + 2 * n) for n in range(7)]


def photograph(file, view):
    """Gives the five points of the face on it."""
    pixels, face = PORTRAIT
    matrix = similarity(face.centre, view[:2], view[2], view[3] / face.size)
    file.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(warp(pixels, matrix, (160, 120))).save(file)
    right, left = np.array(face.transformed(matrix).visible_eyes) @ (1, 1j)
    points = (right + left) / 2 + (left - right) * (np.array(FIVE.shape) @ (1, 1j))
    return np.column_stack([points.real, points.imag])


PORTRAIT = portrait()


def written(kind, folder, photos, scheme, order):
    """Another project's export of these photos. Gives it, and each photo's true points."""
    truth = [photograph(folder / "theirs" / name, view) for name, view in photos]
    with Project.open(folder / "theirs") as project:
        layer = project.add_layer(Layer(name="theirs", scheme=scheme))
        for (name, _), points in zip(photos, truth, strict=True):
            project.add_faces(layer, project.image(name), [Face(points=Points.of(scheme, points[order]))])
        out = folder / ("labels" + ("" if kind.per_image else kind.suffixes[0]))
        export_layer(project, kind.name, out, ExportOptions(layer="theirs"))
    if kind.name == "pts":
        [description] = (file for file in out.iterdir() if file.is_file() and file.suffix != ".pts")
        description.unlink()
    if kind.name == "yolo":
        about = yaml.safe_load((file := out / "data.yaml").read_text())
        file.write_text(yaml.safe_dump({key: value for key, value in about.items() if key != "eyeline"}))
    return out, truth


@pytest.mark.parametrize("kind", [each for each in FORMATS if each.read and each.write], ids=lambda k: k.name)
def test_labels_come_back_right_or_are_refused(tmp_path, monkeypatch, kind):
    if kind.name not in ("pts", "yolo"):  # `written` takes it out of those
        monkeypatch.setattr(ExportContext, "description", {})  # other programs' files state no scheme
    monkeypatch.setattr("eyeline.core.formats.checking.sample._SECONDS", 60)

    # Shrinking would take minutes, since each example goes through the disk.
    @settings(
        max_examples=6, suppress_health_check=list(HealthCheck), phases=(Phase.explicit, Phase.generate)
    )
    @given(
        st.lists(views, min_size=7, max_size=7),
        st.permutations(range(5)),
        st.booleans(),
        st.sampled_from(list(RENAMINGS)),
        st.booleans(),
    )
    @example(USUAL, [0, 1, 2, 3, 4], True, "same", False)
    @example(USUAL, [2, 1, 0, 4, 3], False, "same", False)
    @example(USUAL, [1, 0, 2, 4, 3], False, "label studio", True)
    @example(USUAL, [4, 2, 1, 3, 0], True, "roboflow", True)
    def check(views, order, are_named, renaming, has_strangers):
        folder, names = tmp_path / str(next(serial)), OURS + STRANGERS * has_strangers
        are_named = are_named or Holds.POINTS not in kind.holds or kind.name == "json"
        scheme = (
            Scheme.named("own", [FIVE.names[at] for at in order]) if are_named else Scheme.numbered("own", 5)
        )
        parts = [name.removesuffix(".jpg").rpartition("/") for name in names]
        theirs = [RENAMINGS[renaming](start + slash, stem) for start, slash, stem in parts]
        source, truth = written(kind, folder, list(zip(theirs, views, strict=False)), scheme, list(order))
        for name, view in zip(OURS, views, strict=False):
            photograph(folder / "ours" / name, view)
        is_plain = (
            are_named
            and kind.name != "dlib"
            and renaming == "same"
            and list(order) == sorted(order)
            and not has_strangers
        )
        with Project.open(folder / "ours") as project:
            try:
                plan = plan_import(project, source, ImportOptions())
            except EyelineError:
                assert not is_plain
                return
            true_points = {project.image(name).id: truth[at] for at, name in enumerate(OURS)}
        changes = [change for change in plan.changes if isinstance(change, FaceChange)]
        assert len(changes) + len(plan.problems) >= len(names)
        assert len({change.image_id for change in changes}) == len(changes)
        for change in changes:
            points = change.after.points_in(FIVE)
            known = points.placed
            assert points.xy[known] == pytest.approx(true_points[change.image_id][known], abs=0.51)
            assert change.after.visible_eyes or plan.warnings

    check()
