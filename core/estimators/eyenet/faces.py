"""A head as a face: which of its points can be seen, its box and its confidence."""

import cmath
import math
from typing import Any

from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.face import CENTRE_BELOW_EYES, SIDES, SIZE_PER_IPD, Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import FIVE

HIDDEN_EYE_YAW, HIDDEN_MOUTH_YAW = 58.0, 70.0
"""Beyond these the nose hides the far eye, and the lips the far corner of the mouth."""

_SHUT_GAP, _ALERT_GAP = 0.06, 0.3
# Between these yaws the eye line goes over from the two eyes' own to that of the head's pose.
_EYES_GIVE_ROLL, _POSE_GIVES_ROLL = 15.0, 45.0
# The networks' size runs to the hairline, a little further than a Face's.
_SIZE_PER_FRAME = 0.95
# Confidence is the chance of a face whose eyes are within about this share of its size.
_GOOD_EYE_ERROR = 0.02


def face_of(head: Head) -> Face:
    """From a head that has been `sharpened`."""
    right, left, place = _placed(head)
    yaw = place["yaw"]
    # Positive yaw turns the nose to the image's left, and so the subject's right side away.
    in_view = (
        yaw < HIDDEN_EYE_YAW,
        -yaw < HIDDEN_EYE_YAW,
        True,
        yaw < HIDDEN_MOUTH_YAW,
        -yaw < HIDDEN_MOUTH_YAW,
    )
    seen = [is_in_view and not covered for is_in_view, covered in zip(in_view, head.is_covered, strict=True)]
    xy = [(point.real, point.imag) for point in (right, left, *head.points[2:])]
    return Face(
        **place,
        own_box=SIZE_PER_IPD * abs(left - right) < 0.85 * place["size"],
        points=Points.of(FIVE, xy, [VISIBLE if each else HIDDEN for each in seen]),
        confidence=confidence_of(head),
        attributes={
            EYE_OPENNESS[side]: round(max(0.0, (gap - _SHUT_GAP) / (_ALERT_GAP - _SHUT_GAP)), 3)
            for side, gap, is_seen in zip(SIDES, head.lid_gaps, seen, strict=False)
            if is_seen
        },
    )


def box_of(head: Head) -> Face:
    """Only its centre, size, pose and score."""
    return Face(**_placed(head)[2], confidence=head.score)


def confidence_of(head: Head) -> float:
    return head.score / (1 + (head.eye_error / head.frame.size / _GOOD_EYE_ERROR) ** 2)


def _eye_line(right: complex, left: complex) -> float:
    return math.degrees(cmath.phase(left - right))


def _levelled(head: Head, roll: float, yaw: float) -> tuple[complex, complex]:
    """The two eyes. As a head turns they close up, so the far one is swung toward the line of its pose."""
    right, left = head.points[:2]
    share = min(max((abs(yaw) - _EYES_GIVE_ROLL) / (_POSE_GIVES_ROLL - _EYES_GIVE_ROLL), 0), 1)
    across = (left - right) * cmath.rect(1, math.radians(share * wrap(roll - _eye_line(right, left))))
    return (left - across, left) if yaw > 0 else (right, right + across)


def _placed(head: Head) -> tuple[complex, complex, dict[str, Any]]:
    """The two eyes, and the face's centre, size and pose."""
    (roll, yaw, pitch), (right, left) = head.pose, head.points[:2]
    if abs(yaw) < HIDDEN_EYE_YAW:
        right, left = _levelled(head, roll, yaw)
        roll = _eye_line(right, left)
    size = _SIZE_PER_FRAME * head.frame.size
    centre = (right + left) / 2 + cmath.rect(CENTRE_BELOW_EYES * size, math.radians(head.frame.tilt + 90))
    return (
        right,
        left,
        {"x": centre.real, "y": centre.imag, "size": size, "roll": roll, "yaw": yaw, "pitch": pitch},
    )
