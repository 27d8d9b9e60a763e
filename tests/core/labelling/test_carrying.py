import math
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from benchmarks.clips import encode, moving_photo
from eyeline.core import Face, Points, built_in_scheme, portrait
from eyeline.core.errors import Cancelled, ProjectError
from eyeline.core.face import CLICKED
from eyeline.core.labelling.carrying import TRACKED, carry, carry_again, corrected_key, rename_track
from eyeline.core.labelling.clicks import shifted
from eyeline.core.progress import Progress
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.project import Project

PIXELS, TRUTH = zip(*moving_photo(40), strict=True)
GOOD = {"crf": "16", "preset": "ultrafast"}


class FailingProgress(Progress):
    def __init__(self, at, error):
        super().__init__()
        self.at, self.error = at, error

    def report(self, done, total):
        if done == self.at:
            raise self.error


@pytest.fixture
def clip(tmp_path):
    with Project.open(encode(tmp_path / "clip.mp4", PIXELS, options=GOOD)) as project:
        yield project


def click(project, number, face=None):
    face = replace(face or TRUTH[number], eyes_source=CLICKED)
    project.add_faces(project.layer(), project.images()[number], [face])
    return face


def carry_from(project, number, direction=1, **how):
    images, layer = project.images(), project.layer()
    carried = carry(
        project, layer, images, images[number], project.faces(layer, images[number])[0], direction, **how
    )
    project.apply(carried.edit(project, layer))
    return carried


def labels(project):
    return [project.faces(project.layer(), image) for image in project.images()]


def error(face, truth):
    return max(map(math.dist, face.visible_eyes, truth.visible_eyes))


def test_eyes_follow_a_known_path_both_ways_and_keep_one_identity(clip):
    click(clip, 15)
    assert not carry_from(clip, 15).reason + carry_from(clip, 15, -1).reason
    faces = [face for [face] in labels(clip)]
    assert max(map(error, faces, TRUTH)) < 0.5
    assert {face.person for face in faces} == {"track 1"}
    assert [number for number, face in enumerate(faces) if face.eyes_source != TRACKED] == [15]
    assert faces[0].is_assisted


def test_attributes_are_carried_but_not_how_open_the_eyes_were(clip):
    click(clip, len(TRUTH) - 2, replace(TRUTH[-2], attributes={"glasses": True, "left_eye_open": 0.1}))
    carry_from(clip, len(TRUTH) - 2)
    assert labels(clip)[-1][0].attributes == {"glasses": True}


def test_a_clicked_frame_is_never_overwritten_and_the_track_bends_to_it(clip):
    click(clip, 0)
    key = click(clip, 20, shifted(TRUTH[20], None, (2, 0)))
    carry_from(clip, 0)
    faces = [face for [face] in labels(clip)]
    assert faces[20] == replace(key, person="track 1")
    assert [error(faces[n], TRUTH[n]) for n in (1, 10, 19)] == pytest.approx([0.1, 1, 2], abs=0.45)


def test_a_correction_is_redone_only_as_far_as_the_neighbouring_keys(clip):
    for number in (0, 10, 30):
        click(clip, number)
    carry_from(clip, 0)
    before, image, layer = labels(clip), clip.images()[20], clip.layer()
    corrected = shifted(before[20][0], None, (0, 2))
    clip.apply(Edit("nudge", [FaceChange(layer.id, image.id, before[20][0], corrected)]))
    clip.apply(carry_again(clip, layer, clip.images(), image, corrected).edit(clip, layer))
    after = labels(clip)
    assert [n for n in range(40) if after[n] != before[n]] == list(range(11, 30))
    assert after[20] == [corrected]
    assert error(after[15][0], TRUTH[15]) == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize("spoil", ["cut", "black", "covered"])
def test_the_track_stops_where_it_is_doubtful(tmp_path, spoil):
    later = [pixels.copy() for pixels in PIXELS[12:20]]
    for pixels, face in zip(later, TRUTH[12:], strict=False):
        x, y = round(face.x), round(face.y)
        if spoil == "covered":
            pixels[y - 60 : y + 20, x - 50 : x + 50] = 150
        else:
            pixels[:] = np.rot90(PIXELS[30], 2) if spoil == "cut" else 0
    with Project.open(encode(tmp_path / "clip.mp4", [*PIXELS[:12], *later], options=GOOD)) as project:
        click(project, 0)
        carried = carry_from(project, 0)
        assert carried.stopped_at.frame == 12 and carried.reason
        assert [len(faces) for faces in labels(project)] == [1] * 12 + [0] * 8


def test_stopping_keeps_the_frames_tracked_so_far(clip):
    click(clip, 0)
    assert carry_from(clip, 0, progress=FailingProgress(6, Cancelled())).stopped_at.frame == 6
    assert sum(map(len, labels(clip))) == 6


@pytest.mark.parametrize(("unconfirmed", "reached"), [(0, 0), (5, 4)])
def test_carrying_neither_starts_from_unconfirmed_labels_nor_goes_through_them(
    clip, unconfirm, unconfirmed, reached
):
    click(clip, 0), click(clip, 5)
    unconfirm(clip, clip.layer(), [clip.images()[unconfirmed]])
    carried = carry_from(clip, 0)
    assert len(carried.faces) == reached and "unconfirmed" in carried.reason


def test_an_error_keeps_the_frames_carried_so_far(clip):
    click(clip, 0)
    carried = carry_from(clip, 0, progress=FailingProgress(4, ProjectError("a hiccup.")))
    assert (len(carried.faces), carried.reason) == (3, "a hiccup")


def test_renaming_a_track_leaves_other_people_alone(clip):
    for number, person in enumerate(["Ann", "Ann", "Bo"]):
        click(clip, number, replace(TRUTH[number], person=person))
    clip.apply(rename_track(clip, clip.layer(), clip.images(), "Ann", "Cy"))
    assert [face.person for faces in labels(clip) for face in faces] == ["Cy", "Cy", "Bo"]


def test_only_moving_a_tracked_face_makes_a_key_frame(clip):
    first, second = clip.images()[:2]
    face = replace(TRUTH[0], person="Ann", eyes_source=TRACKED)

    def key(after, image=first):
        return corrected_key(Edit("", [FaceChange(clip.layer().id, first.id, face, after)]), image)

    moved = shifted(face, "left", (1, 0))
    assert key(moved) == moved
    assert [key(moved, second), key(replace(face, note="blurred")), key(None)] == [None] * 3


def test_every_point_is_carried_and_a_mouth_that_moves_by_itself_is_followed(tmp_path):
    five, (pixels, face) = built_in_scheme("five"), portrait()
    xy = np.array([*face.visible_eyes, (225, 127), (203, 141), (244, 143)])
    rows, columns = np.indices(pixels.shape[:2], np.float32)
    truths = [xy + np.array([n, 0]) + np.outer((0, 0, 0, 1, 1), (0, n / 2)) for n in range(16)]
    for n in range(16):
        shifted_rows = rows - np.clip(rows - 133, 0, n / 2)
        frame = cv2.remap(pixels, columns - n, shifted_rows.astype(np.float32), cv2.INTER_LINEAR)
        PIL.Image.fromarray(frame[:256]).save(tmp_path / f"f{n}.png", compress_level=0)
    with Project.open(tmp_path) as project:
        click(project, 0, Face(points=Points.of(five, xy), attributes={"glasses": False}))
        for keys in (1, 2):
            carry_from(project, 0)
            carried = [project.faces(project.layer(), image)[0] for image in project.images()]
            assert np.abs(np.array([face.points.xy for face in carried]) - truths).max() < 2
            assert carried[7].attributes == {"glasses": False}
            last = replace(carried[-1], points=Points.of(five, truths[-1]), eyes_source=CLICKED)
            edit = Edit("key", [FaceChange(project.layer().id, project.images()[-1].id, carried[-1], last)])
            assert bool(corrected_key(edit, project.images()[-1])) == (keys == 1)
            project.apply(edit)


def test_points_are_carried_all_the_way_to_a_key_frame_that_has_only_eyes(tmp_path):
    five, pixels = built_in_scheme("five"), np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)
    pixels = cv2.resize(pixels, (256, 256), interpolation=cv2.INTER_CUBIC)
    for n in range(7):
        PIL.Image.fromarray(np.roll(pixels, n, axis=1)).save(tmp_path / f"f{n}.png")
    with Project.open(tmp_path) as project:
        click(project, 0, Face(points=Points.of(five, np.array(five.shape) * 40 + 100)))
        click(project, 6, Face.from_eyes((86, 100), (126, 100)))
        carry_from(project, 0)
        faces = [project.faces(project.layer(), image)[0] for image in project.images()]
    assert [face.points_in(five).count for face in faces] == [5] * 6 + [2]
