"""Joining a face's box to its points, where another tool's file lists them as two objects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import dist, inf

from eyeline.core.face import Face
from eyeline.core.formats.details import Box
from eyeline.core.geometry.plane import offset

CLEARLY_NEARER = 0.7
_SIZES = 0.25, 2.5  # of a face by its points, as a share of its box. A turned head's eyes are close together

Found = tuple[Face, Box | None]  # with the face box that the file gave it


def with_boxes_joined(found: Sequence[Found]) -> list[Face]:
    """One image's faces. A bare box joins the face without a box that it clearly holds."""
    faces = {at: face for at, (face, _) in enumerate(found)}
    unboxed = [at for at, (_, box) in enumerate(found) if not box]
    distances: dict[int, list[tuple[float, int]]] = defaultdict(list)
    boxes = []
    for at, (bare, box) in enumerate(found if unboxed else ()):
        if box and not (bare.right_eye or bare.left_eye or bare.points or bare.ignored):
            boxes.append(at)
            for other in unboxed:
                if _holds(box, bare.roll or 0, faces[other]):
                    distance = dist(bare.centre, faces[other].centre) + abs(bare.size - faces[other].size)
                    distances[at].append((distance, other))
                    distances[other].append((distance, at))
    for at in boxes:
        held = _clearly_nearest(distances[at])
        if held is not None and _clearly_nearest(distances[held]) == at:
            faces[held] = _joined(faces[held], faces.pop(at))
    return list(faces.values())


def _holds(box: Box, turn: float, face: Face) -> bool:
    if not _SIZES[0] * box.height <= face.size <= _SIZES[1] * box.height:
        return False
    x, y = box.centre
    points = [eye.point for eye in (face.right_eye, face.left_eye) if eye] or [face.centre]
    return all(box.holds(*offset((x, y), -turn, point[0] - x, point[1] - y)) for point in points)


def _clearly_nearest(distances: list[tuple[float, int]]) -> int | None:
    (nearest, at), (second, _) = (*sorted(distances), (inf, 0), (inf, 0))[:2]
    return at if nearest < CLEARLY_NEARER * second else None


def _joined(face: Face, box: Face) -> Face:
    if not (face.right_eye and face.left_eye):
        roll = box.roll if face.roll is None else face.roll
        face = replace(face, x=box.x, y=box.y, size=box.size, roll=roll)
    if box.has_pose and not face.has_pose:
        face = replace(face, yaw=box.yaw, pitch=box.pitch, pose_source=box.pose_source)
    if face.is_assisted and face.confidence is None:
        face = replace(face, confidence=box.confidence)
    differing = {f"box_{k}": v for k, v in box.attributes.items() if face.attributes.get(k, v) != v}
    return replace(
        face,
        person=face.person or box.person,
        note="; ".join(filter(None, dict.fromkeys((box.note, face.note)))),
        attributes={**box.attributes, **differing, **face.attributes},
    )
