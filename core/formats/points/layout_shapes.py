"""Whether points have the shape of a known layout, however the face is turned or scaled."""

from cmath import isnan
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from eyeline.core.geometry.plane import Floats
from eyeline.core.known_layouts import known_layout

Places = list[complex]  # x + iy of each point, and NaN for an absent one

# For each layout with a point for each pupil: the points around the right one, and around the left.
_AROUND_PUPILS = {
    "fgnet68": (range(27, 31), range(32, 36)),
    "wflw98": (range(60, 68), range(68, 76)),
    "lapa106": (range(66, 74), range(75, 83)),
    "cofw29": ((8, 10, 12, 13), (9, 11, 14, 15)),
    "aflw19": ((6, 8), (9, 11)),
    "bioid20": ((9, 10), (11, 12)),
}


def share_with_shape(name: str, faces: Iterable[Floats]) -> float | None:
    """Of the faces that have enough points to tell. None if there are none."""
    test = _TESTS.get(name)
    return _share(test(_places(xy)) for xy in faces) if test else None


def share_mirrored(name: str, faces: Iterable[Floats]) -> float | None:
    """Of faces whose right eye is where the left should be, going by a point below the eyes."""
    scheme = known_layout(name)
    lower = [at for at, key in enumerate(scheme.keys) if key in ("right_mouth", "left_mouth", "nose_base")]
    if not (lower := [0] if name == "coco5" else lower):
        return None

    def is_mirrored(points: Places) -> bool | None:
        right, left, below = (_mean(points, places) for places in (scheme.right_eye, scheme.left_eye, lower))
        turn = (below - right) * (left - right).conjugate()
        return None if isnan(turn) else turn.imag < 0

    return _share(is_mirrored(_places(xy)) for xy in faces)


def _share(verdicts: Iterable[bool | None]) -> float | None:
    told = [verdict for verdict in verdicts if verdict is not None]
    return sum(told) / len(told) if told else None


def _places(xy: Floats) -> Places:
    return [complex(x, y) for x, y in xy.tolist()]


def _mean(points: Places, places: Sequence[int]) -> complex:
    return sum(points[at] for at in places) / len(places)


def _extent(points: Places) -> float:
    xs, ys = zip(*((point.real, point.imag) for point in points if not isnan(point)), strict=True)
    return abs(complex(max(xs) - min(xs), max(ys) - min(ys)))


def _cosine(first: complex, second: complex) -> float:
    product = first * second.conjugate()
    return product.real / (abs(product) or 1)


def _five(points: Places) -> bool | None:
    """The eyes and the mouth run the same way, one above the other, with the nose between them."""
    if isnan(sum(points)) or len(set(points[2:])) == 1:
        return None
    right, left, nose, right_mouth, left_mouth = points
    eyes, mouth, middle = left - right, left_mouth - right_mouth, (right + left) / 2
    down = (right_mouth + left_mouth) / 2 - middle
    if not down or abs(eyes) > 2.5 * abs(down) or abs(mouth) > 1.15 * abs(eyes):
        return False
    nose = (nose - middle) / down
    is_square = _cosine(eyes, mouth) > 0.85 and abs(_cosine(eyes, down)) < 0.7
    return is_square and 0 < nose.real < 1.1 and abs(nose.imag) < 1.2


def _dlib5(points: Places) -> bool | None:
    """The four corners are in a row."""
    if isnan(sum(points)):
        return None
    steps = ((0, 1), (1, 3), (3, 2))
    return all(_cosine(points[b] - points[a], points[2] - points[0]) > 0.7 for a, b in steps)


def _coco_head(points: Places) -> bool | None:
    """The ears run the same way as the eyes, and further apart."""
    if isnan(sum(points[1:5])):
        return None
    eyes, ears = points[1] - points[2], points[3] - points[4]
    return _cosine(eyes, ears) > 0.8 and 1.5 * abs(eyes) < abs(ears) < 6 * abs(eyes)


def _has_pupils(name: str, points: Places) -> bool | None:
    """Each pupil is amid its eye's points."""
    scheme = known_layout(name)
    right, left = points[scheme.right_eye[0]], points[scheme.left_eye[0]]
    around_right, around_left = (_mean(points, places) for places in _AROUND_PUPILS[name])
    off_centre = abs(right - around_right) + abs(left - around_left)
    if isnan(off_centre) or around_right == around_left:  # absent, or filled with one value
        return None
    return off_centre < 0.4 * abs(left - right)


def _is_symmetric_with_pupils(name: str, points: Places) -> bool | None:
    """Its mirror pairs also run along the eye line."""
    if not (verdict := _has_pupils(name, points)):
        return verdict
    scheme = known_layout(name)
    eyes = points[scheme.left_eye[0]] - points[scheme.right_eye[0]]
    steps = [step for a, b in scheme.mirror_pairs if not isnan(step := points[b] - points[a])]
    return sum(abs(step * _cosine(step, eyes)) for step in steps) > 0.85 * sum(map(abs, steps))


def _ibug68(points: Places) -> bool | None:
    """Each eye's outline is small."""
    if isnan(sum(points[36:48])):
        return None
    apart = abs(_mean(points, range(36, 42)) - _mean(points, range(42, 48)))
    widest = max(_extent(points[36:42]), _extent(points[42:48]))
    is_small = widest < 0.75 * apart or widest <= 0.3 * _extent(points)
    return is_small and not _has_pupils("fgnet68", points)


_TESTS: dict[str, Callable[[Places], bool | None]] = {
    "five": _five,
    "dlib5": _dlib5,
    "coco5": _coco_head,
    "coco17": _coco_head,
    "ibug68": _ibug68,
    **{name: partial(_has_pupils, name) for name in ("fgnet68", "wflw98", "bioid20")},
    **{name: partial(_is_symmetric_with_pupils, name) for name in ("lapa106", "cofw29", "aflw19")},
}
