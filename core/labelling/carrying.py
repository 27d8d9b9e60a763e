"""Carrying a label through a clip.

A face's `person` is its identity across frames. Its key frames are those where the label is anything but
an untouched carried one. Between two key frames it is tracked from both, and the tracks are blended.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice

import numpy as np

from eyeline.core.attributes import without_openness
from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.face import SIDES, Face, Origin, Source, new_face_id
from eyeline.core.geometry.plane import wrap
from eyeline.core.labelling.clicks import shifted
from eyeline.core.labelling.tracker import Doubt, Tracker
from eyeline.core.matching import match_faces
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import Change, Edit, FaceChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

TRACKED = Source(Origin.TRACKED)
INTERPOLATED = Source(Origin.TRACKED, "key frames")  # of a pose
_PLACE = ("x", "y", "size", "own_box", "right_eye", "left_eye", "roll", "points")
_MOST_DISAGREEMENT = 0.25  # of the size, between a track and the key frame that it arrives at


@dataclass
class Carried:
    """Where a face went. Nothing is stored until `edit` is applied."""

    person: str
    faces: dict[Image, Face] = field(default_factory=dict)
    keys: dict[Image, Face] = field(default_factory=dict)
    stopped_at: Image | None = None
    reason: str = ""  # completes "Stopped because ..."

    @property
    def ending(self) -> str:
        return f" Stopped at {self.stopped_at}, because {self.reason}." if self.stopped_at else ""

    def edit(self, project: Project, layer: Layer) -> Edit:
        """Made from what the project holds now, so a frame corrected in the meantime is left alone."""
        changes: list[Change] = []
        for image, key in self.keys.items():
            now = next((face for face in project.faces(layer, image) if face.id == key.id), None)
            if now and not now.person:
                changes.append(FaceChange(layer.id, image.id, now, replace(now, person=self.person)))
        for image, face in self.faces.items():
            now = same_face(project.faces(layer, image), face, self.person)
            if now is None or (is_carried(now) and now.person == self.person):
                # Pose, notes and the eyes' openness belong to the frame that they were given on.
                lasting = without_openness(face.attributes)
                own = now or Face(
                    id=new_face_id(), x=0, y=0, size=1, ignored=face.ignored, attributes=lasting
                )
                place = {name: getattr(face, name) for name in _PLACE}
                moved = replace(own, **place, person=self.person, eyes_source=TRACKED)
                changes.append(FaceChange(layer.id, image.id, now, moved))
        return Edit("carry eyes", changes)


def is_carried(face: Face) -> bool:
    return face.eyes_source == TRACKED


def corrected_key(edit: Edit, image: Image) -> Face | None:
    """The face of a track that an edit moves on this frame, which makes it a key frame."""
    match edit.changes:
        case [FaceChange(_, image.id, Face() as before, Face() as after)] if after.person:
            has_moved = any(
                getattr(before, n) != getattr(after, n)
                for n in ("right_eye", "left_eye", "centre", "size", "points")
            )
            return after if has_moved and not is_carried(after) else None
    return None


def changed_pose(edit: Edit) -> FaceChange | None:
    """The change, if the edit gives one label a pose, alters it or takes it away."""

    def pose(face: Face | None) -> tuple[float | None, ...] | None:
        is_key = face and face.has_pose and face.pose_source != INTERPOLATED
        return (face.yaw, face.pitch, None if face.visible_eyes else face.roll) if face and is_key else None

    changes = list(islice((change for change in edit.changes if isinstance(change, FaceChange)), 2))
    return changes[0] if len(changes) == 1 and pose(changes[0].before) != pose(changes[0].after) else None


def rename_track(project: Project, layer: Layer, clip: Sequence[Image], person: str, name: str) -> Edit:
    faces = project.all_faces(layer, (frame.id for frame in clip))
    track = [(image_id, face) for image_id, here in faces.items() for face in here if face.person == person]
    return Edit(
        "name person", [FaceChange(layer.id, i, face, replace(face, person=name)) for i, face in track]
    )


def same_face(labels: Sequence[Face], face: Face, person: str) -> Face | None:
    """The label of this person, or else one that lies where the face is."""
    if named := next((label for label in labels if label.person == person), None):
        return named
    near = [label for label in labels if math.dist(label.centre, face.centre) < face.size / 2]
    return next((truth for truth, found in match_faces(near, [face]) if truth and found), None)


def carry(
    project: Project,
    layer: Layer,
    clip: Sequence[Image],
    start: Image,
    face: Face,
    direction: int = 1,
    progress: Progress = UNWATCHED,
) -> Carried:
    """Track forward (1) or back (-1) through any key frames, to the clip's end or the first doubt.

    If it is cancelled, the frames tracked so far are returned.
    """
    carried = Carried(face.person or new_person(project, layer), keys={start: face})
    place = clip.index(start)
    route = clip[place:] if direction > 0 else clip[place::-1]
    _follow(project, layer, route, face, carried, progress)
    return carried


def carry_again(
    project: Project,
    layer: Layer,
    clip: Sequence[Image],
    start: Image,
    face: Face,
    progress: Progress = UNWATCHED,
) -> Carried:
    """Redo the carried frames on both sides of a corrected one, as far as the neighbouring key frames."""
    carried, place = Carried(face.person), clip.index(start)
    for onward in (clip[place + 1 :], clip[:place][::-1]):
        route = [start]
        for image in onward:
            label = next((f for f in project.faces(layer, image) if f.person == face.person), None)
            route += [image] if label else []
            if not (label and is_carried(label)):
                break
        if face.person and len(route) > 1:
            _follow(project, layer, route, face, carried, progress)
    return carried


def _follow(
    project: Project, layer: Layer, route: Sequence[Image], key: Face, carried: Carried, progress: Progress
) -> None:
    place, unconfirmed = 0, project.unconfirmed_ids(layer)
    try:
        while place < len(route) - 1:
            first = place
            stretch: list[Face] = []
            for face in _track(project, route[first:], key):
                image = route[place + 1]
                progress.report(place + 1, len(route) - 1)
                for frame in (route[place], image):
                    if frame.id in unconfirmed:
                        raise Doubt(f"the labels on {frame} are unconfirmed")
                label = same_face(project.faces(layer, image), face, carried.person)
                if label and label.person not in ("", carried.person):
                    raise Doubt(f'it runs into the face of "{label.person}"')
                if not label and project.marks(layer, image).done:
                    raise Doubt("that frame is done, without this face")
                if label and not (is_carried(label) and label.person):
                    if math.dist(label.centre, face.centre) > _MOST_DISAGREEMENT * label.size:
                        raise Doubt("the track misses the key frame there")
                    _blend_back(project, route[first : place + 2], stretch, label, carried)
                    key = carried.keys[image] = label
                    place += 1
                    break
                stretch.append(carried.faces.setdefault(image, face))
                place += 1
    except (Doubt, EyelineError, Cancelled) as why:
        carried.stopped_at, carried.reason = route[place + 1], str(why).rstrip(".") or "you stopped it"


def _track(project: Project, route: Sequence[Image], key: Face) -> Iterator[Face]:
    tracker = Tracker(project.pixels(route[0]), key)
    for image in route[1:]:
        yield tracker.step(project.pixels(image))


def _blend_back(
    project: Project, route: Sequence[Image], stretch: list[Face], key: Face, carried: Carried
) -> None:
    """Track back from the key frame at the route's end, trusting each track more near its own start."""
    try:
        backward = _track(project, route[:0:-1], key)
        for place, back in zip(range(len(stretch), 0, -1), backward, strict=False):
            carried.faces[route[place]] = _between(stretch[place - 1], back, place / (len(route) - 1))
    except Doubt:
        pass  # the rest keeps the forward track, which arrived safely


def _between(a: Face, b: Face, share: float) -> Face:
    def mixed(start: float, end: float) -> float:
        return start + share * (end - start)

    face, other = (a, b) if share < 0.5 else (b, a)
    if other.points:
        face = face.completed_by(other.points)
    if a.points and b.points and (own := face.points):
        start, end = a.points_in(own.scheme).xy, b.points_in(own.scheme).xy
        between = start + share * (end - start)  # NaN where only one of the two has the point
        face = replace(face, points=own.moved_to(np.where(np.isnan(between), own.xy, between)))
    for side in SIDES:
        if (first := a.eye(side)) and (second := b.eye(side)) and (eye := face.eye(side)):
            face = shifted(face, side, (mixed(first.x, second.x) - eye.x, mixed(first.y, second.y) - eye.y))
    roll = face.roll if a.roll is None or b.roll is None else a.roll + share * wrap(b.roll - a.roll)
    return replace(face, x=mixed(a.x, b.x), y=mixed(a.y, b.y), size=mixed(a.size, b.size), roll=roll)


def track_name(number: int) -> str:
    """Splits and intervals take a name of this form to mean nothing outside its clip."""
    return f"track {number}"


def is_track_name(name: str) -> bool:
    return name.removeprefix("track ").isdecimal() and name.startswith("track ")


def new_person(project: Project, layer: Layer) -> str:
    taken = project.people(layer)
    return next(name for name in map(track_name, count(1)) if name not in taken)
