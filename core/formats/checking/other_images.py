"""Labels that belong to other images of the set. Among centred faces they are still nearly on a face."""

import math

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import Face
from eyeline.core.formats.checking.sample import Seen
from eyeline.core.formats.placement import Placement

# Shares of a face's size. Clicked eyes are about 0.01 from eyenet's.
_OFF, _ON, _SAME_FACE = 0.025, 0.04, 0.3
_LEAST_SHIFTED, _LEAST_UNRELATED = 3, 8  # images
_STANDARD_ERRORS = 5
NEIGHBOURS = ("before", "after")


def shift_advice(neighbour: int) -> str:
    return (
        f"Images seem to have their labels in the row {NEIGHBOURS[neighbour]} their own, as when rows "
        "are shifted by one. Mend the file or, for the frames of a video, see --first-frame."
    )


def shifted_rows(sample: list[Seen], given: Placement) -> str | None:
    """Whether the labels of the next or the last image fit far better, on a good part of the sample."""
    found = [(seen, face) for seen in sample for face in seen.found if face.visible_eyes]
    own = np.array([_nearest(seen.labels, seen, face, given)[0] for seen, face in found])
    images = np.array([sample.index(seen) for seen, _ in found])
    for neighbour in range(len(NEIGHBOURS)):
        other = np.array([_nearest(seen.neighbours[neighbour], seen, face, given)[0] for seen, face in found])
        is_better = (own > _OFF) & (other < np.minimum(_ON, own / 2))
        is_labelled = np.minimum(own, other) < _SAME_FACE
        if len(set(images[is_better])) >= _LEAST_SHIFTED and is_better.sum() >= 0.35 * is_labelled.sum():
            return shift_advice(neighbour)
    return None


def unrelated_rows(sample: list[Seen], given: Placement) -> str | None:
    """Whether labels and faces both vary from image to image, and the labels do not follow the faces."""
    rows = []
    for seen in sample:
        if seen.found and (face := max(seen.found, key=lambda face: face.size)).visible_eyes:
            error, eyes = _nearest(seen.labels, seen, face, given)
            if error < _SAME_FACE:
                rows.append((eyes, _eyes_of(face), face.size))
    if len(rows) < _LEAST_UNRELATED:
        return None
    labels, faces, sizes = map(np.array, zip(*rows, strict=True))
    labels, faces = labels - labels.mean(axis=0), faces - faces.mean(axis=0)
    # Each image counts alike, so that one far from the usual place does not decide.
    reach = np.hypot(np.abs(labels).mean(axis=1), np.abs(faces).mean(axis=1))[:, None]
    least = max(_OFF * np.median(sizes), 1.5)
    if (
        np.median(np.abs(labels - faces)) < least
        or min(map(np.median, np.abs([labels, faces]))) < 0.7 * least
    ):
        return None
    labels, faces = (each / np.maximum(reach, np.median(reach)) for each in (labels, faces))
    variation = np.vdot(faces, faces).real
    slope = np.vdot(faces, labels).real / variation
    error = math.sqrt(np.mean(np.abs(labels - slope * faces) ** 2) / 2 / variation)
    if slope > min(0.4, 1 - _STANDARD_ERRORS * error):
        return None
    return "They do not follow the faces from image to image, so they may belong to other images."


def _eyes_of(face: Face) -> NDArray[np.complex128]:
    return np.asarray(np.array(face.visible_eyes) @ (1, 1j))


def _nearest(
    labels: list[Face], seen: Seen, found: Face, given: Placement
) -> tuple[float, NDArray[np.complex128] | None]:
    """How far the nearest label's eyes are, in the face's sizes, and those eyes."""
    pairs = [_eyes_of(each) for each in given.on_picture(labels, seen.size, seen.tag) if each.visible_eyes]
    errors = [float(np.abs(eyes - _eyes_of(found)).mean()) / found.size for eyes in pairs]
    return (min(errors), pairs[errors.index(min(errors))]) if pairs else (math.inf, None)
