"""The mean shape of the labels, which sets the size, centre and way up of each face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eyeline.core.estimators.learned.examples import FEWEST_FACES, Label, Mask, can_align
from eyeline.core.estimators.learned.shapes import ShapeModel
from eyeline.core.face import Face
from eyeline.core.geometry.frame import Complexes, Frame, box_around, median_of
from eyeline.core.scheme import Scheme

# In eye distances: the square that is the least that a face covers, whatever is labelled.
_HEAD_SIDE, _HEAD_BELOW_EYES = 2.2, 0.45
# In face sizes.
_MOST_ASYMMETRY, _MOST_DRIFT, _LABEL_ERROR = 0.1, 0.07, 0.005
_THINNEST, _MADE_UP_DISTANCE = 0.04, 0.4
_GROSS_MISFIT, _GROSS_RATIO = 0.6, 3  # a profile among frontal faces is less, and swapped sides are more
_MOST_AVERAGED = 200


@dataclass(frozen=True, eq=False)
class Layout:
    """`shape` has a place for each of `points`, the scheme's points that the labels have.

    Where they lie in a line, as two eyes do, a made-up one beside them follows. It tells up from down.
    """

    scheme: Scheme
    points: tuple[int, ...]
    shape: Complexes
    is_symmetric: bool
    tolerance: float = np.inf  # the misfit beyond which a label is taken to be wrong

    @staticmethod
    def of(scheme: Scheme, labels: Sequence[Label]) -> "Layout":
        """A point is left out if fewer than three labels show it, unless too few points would remain."""
        points, shown = np.array([each.points for each in labels]), sum(each.is_seen for each in labels)
        if np.sum(is_common := np.greater_equal(shown, FEWEST_FACES)) > 1:
            points[:, ~is_common] = np.nan
        shape = _median_shape(points[np.isnan(points).sum(axis=1).argsort(kind="stable")[:_MOST_AVERAGED]])
        right, left = (
            shape[list(eye)].mean() if eye else np.nan for eye in (scheme.right_eye, scheme.left_eye)
        )
        if has_eyes := abs(left - right) > 0:
            shape = Frame(complex(right + left) / 2, complex(left - right)).from_image(shape)
        known, symmetric = ~np.isnan(shape), _symmetric(shape, scheme.mirror)
        shape = (shape if symmetric is None else symmetric)[known]
        head = 1j * _HEAD_BELOW_EYES + np.array([-1 - 1j, 1 + 1j]) * _HEAD_SIDE / 2
        centre, sides = box_around(np.append(shape, head) if has_eyes else shape)
        shape = (shape - centre) / max(sides.real, sides.imag)
        if np.linalg.eigvalsh(np.cov(shape.real, shape.imag))[0] < _THINNEST**2:
            is_across = np.ptp(shape.real) > np.ptp(shape.imag)
            shape = np.append(shape, shape.mean() + _MADE_UP_DISTANCE * (1j if is_across else 1))
        layout = Layout(scheme, tuple(np.flatnonzero(known).tolist()), shape, symmetric is not None)
        usual = np.median([layout.misfit(label) for label in labels[:_MOST_AVERAGED]])
        return replace(layout, tolerance=max(_GROSS_MISFIT, _GROSS_RATIO * float(usual)))

    def resembles(self, other: "Layout") -> bool:
        """Whether what was learned with one holds for the other."""
        ours, theirs = ((each.scheme, each.points, len(each.shape)) for each in (self, other))
        return ours == theirs and bool(np.abs(self.shape - other.shape).mean() < _MOST_DRIFT)

    @cached_property
    def mirror(self) -> list[int]:
        """Each point's counterpart. It is the point itself unless the layout is symmetric."""
        order = list(range(len(self.shape)))
        if self.is_symmetric:
            order[: len(self.points)] = (self.points.index(self.scheme.mirror[p]) for p in self.points)
        return order

    @cached_property
    def eyes(self) -> list[list[int]]:
        """The points of the right eye and of the left, or nothing if the layout lacks one."""
        eyes = self.scheme.right_eye, self.scheme.left_eye
        has_both = eyes[0] and set(eyes[0] + eyes[1]) <= set(self.points)
        return [[self.points.index(point) for point in eye] for eye in eyes] if has_both else []

    def misfit(self, label: Label) -> float:
        """The root mean square distance of its points from the shape. Infinite if too few are placed."""
        points = label.points[list(self.points)]
        if not can_align(points):
            return np.inf
        shape, points = (each[~np.isnan(points)] for each in (self.shape[: len(points)], points))
        frame = Frame.fitted(shape, points)
        return float(np.sqrt(np.mean(np.abs(frame.to_image(shape) - points) ** 2)) / (frame.size + 1e-9))

    def holds(self, label: Label) -> bool:
        """Whether it can be learned from."""
        return self.misfit(label) < self.tolerance

    def completed(self, label: Label) -> Complexes:
        """The label as this layout's points, with a guess for each that it lacks."""
        points = np.append(label.points[list(self.points)], [np.nan] * self._made_up)
        if not np.isnan(points).any():
            return points
        guesses = ShapeModel.rigid(self.shape).likeliest(points, np.full(len(points), _LABEL_ERROR))
        return np.where(np.isnan(points), guesses, points)

    def seen(self, label: Label) -> Mask:
        """Which of this layout's points are no guesses."""
        return np.append(label.is_seen[list(self.points)], np.ones(self._made_up, bool))

    def frame_of(self, points: Complexes) -> Frame:
        return Frame.fitted(self.shape, points)

    def frame_on(self, face: Face) -> Frame:
        """Of any face, such as another estimator's."""
        label = Label.of(face, self.scheme)
        return self.frame_of(self.completed(label)) if self.holds(label) else frame_of_box(face)

    @property
    def _made_up(self) -> int:
        return len(self.shape) - len(self.points)


def frame_of_box(face: Face) -> Frame:
    centre, size, tilt = face.box
    return Frame.of(complex(*centre), size, tilt)


def _median_shape(labels: Complexes) -> Complexes:
    """Turned as the labels mostly lie, with NaN for a point that none has."""
    shape = labels[0]
    for _ in range(2):
        frames, aligned = [], []
        for label in labels:
            if can_align(shape[both := ~np.isnan(label + shape)]):
                frame = Frame.fitted(shape[both], label[both])
                if frame.size:
                    frames.append(frame)
                    aligned.append(frame.from_image(label))
        shape = median_of(np.array(aligned))
    return np.asarray(shape * (sum(frame.axis / frame.size for frame in frames) or 1))


def _symmetric(shape: Complexes, mirror: list[int]) -> Complexes | None:
    """Exactly symmetric about a vertical line, if the scheme has pairs and they nearly are."""
    known, is_own_counterpart = ~np.isnan(shape), np.array(mirror) == np.arange(len(mirror))
    if (known != known[mirror]).any() or is_own_counterpart[known].all():
        return None
    upright = shape * np.sqrt(Frame.fitted(shape[known], -shape[mirror][known].conj()).axis)
    upright -= upright[known].real.mean()
    evened, (_, sides) = (upright - upright[mirror].conj()) / 2, box_around(upright[known])
    is_near = np.abs(upright - evened)[known].max() < _MOST_ASYMMETRY * max(sides.real, sides.imag)
    return evened if is_near else None
