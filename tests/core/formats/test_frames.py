import json

import numpy as np
import pytest

from benchmarks.clips import encode, number_in, with_number
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.formats.registry import format_named
from eyeline.core.images import load_image
from eyeline.core.store.project import Project

TWO_WAY = ("csv", "json", "coco", "labelme", "cvat", "dlib", "yolo", "label-studio", "via", "bioid", "pts")


@pytest.fixture
def clip(photos):
    frames = (with_number(np.full((96, 128, 3), 128, np.uint8), number) for number in range(6))
    encode(photos / "sub" / "a&b.mp4", frames)
    with Project.open(photos) as project:
        yield project


def places(project, layer):
    faces = project.all_faces(project.layer(layer))
    return {str(i): int(faces[i.id][0].right_eye.x + 0.01) for i in project.images() if i.id in faces}


def write_pts(folder, names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.pts").write_text("version: 1\nn_points: 2\n{\n41 41\n61 41\n}\n")
    return folder


@pytest.mark.parametrize("name", TWO_WAY)
def test_frames_go_out_as_pictures_and_come_back_to_their_video(clip, photos, name):
    for x, image in enumerate(
        (clip.image("a.png"), clip.image("sub/a&b.mp4", 0), clip.image("sub/a&b.mp4", 4)), 40
    ):
        clip.add_faces(
            clip.layer(), image, [Face.from_eyes((x + 0.4, 40), (x + 20, 40), eyes_source=CLICKED)]
        )
    kind = format_named(name, "write")
    out = photos / "out" / ("set" + kind.suffixes[0] * (not kind.per_image))
    export_layer(clip, name, out)
    pictures = sorted((photos / "out").rglob("*_frame*.jpg"))
    assert [number_in(load_image(file)) for file in pictures] == ([] if name in ("csv", "json") else [0, 4])
    if name == "coco":
        assert (out.parent / json.loads(out.read_text())["images"][2]["file_name"]) == pictures[1]
    if name == "labelme":
        file = next(out.rglob("*000004.json"))
        assert (file.parent / json.loads(file.read_text())["imagePath"]).resolve() == pictures[1]
    assert not clip.scan()
    assert import_labels(clip, out, ImportOptions(layer="back")).problems == []
    assert (
        places(clip, "back")
        == places(clip, "truth")
        == {"a.png": 40, "sub/a&b.mp4 #0": 41, "sub/a&b.mp4 #4": 42}
    )


@pytest.mark.parametrize(
    ("names", "first", "frames"),
    [
        (["000001", "000002", "000006"], None, [0, 1, 5]),
        (["a&b_00000", "a&b_00003"], None, [0, 3]),
        (["frame2", "frame3"], 1, [1, 2]),
        (["frame2", "frame3"], 0, [2, 3]),
    ],
)
def test_numbered_pts_files_land_on_their_frames(clip, photos, names, first, frames):
    import_labels(clip, write_pts(photos / "sub" / "annot", names), ImportOptions(first_frame=first))
    assert places(clip, "truth") == {f"sub/a&b.mp4 #{frame}": 40 for frame in frames}


def test_numbers_that_could_count_from_either_end_are_not_guessed(clip, photos):
    plan = import_labels(clip, write_pts(photos / "sub" / "annot", ["2", "3"]))
    assert plan.faces == 0 and "from 0 or from 1" in plan.problems[0].reason
