"""Building on `eyenet`: whether it finds the labelled faces, and how its faces lie on theirs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.learned.layout import Layout, frame_of_box
from eyeline.core.estimators.learned.tones import plain_grey
from eyeline.core.face import Face
from eyeline.core.geometry.frame import Complexes, Frame, median_of
from eyeline.core.geometry.pixels import Pixels

_HELPFUL_SHARE, _SUFFICIENT_SHARE = 0.4, 0.95  # of the labelled faces, which it must find
# In face sizes.
_ON_THE_FACE, _AGREEMENT, _EYES_AGREE = 0.6, 0.5, 0.025


class Match(NamedTuple):
    """A label, and `eyenet`'s face there."""

    frame: Frame  # the label's, in that of the face
    eye_offsets: Complexes  # from the face's eyes to the label's, in the label's frame. NaN if unknown


class Hint(NamedTuple):
    frame: Frame
    eyes: Complexes | None  # where the labels would have them
    face: Face


class Guide(NamedTuple):
    is_negative: bool
    is_enough: bool  # whether it finds nearly every labelled face
    frame: Frame
    eye_offsets: tuple[complex, ...]  # empty unless its eyes agree with the labels'

    def hints(self, pixels: Pixels) -> list[Hint]:
        return [self._hint(face) for face in faces_by_eyenet(pixels, self.is_negative)]

    def hints_at(self, pixels: Pixels, point: complex) -> list[Hint]:
        face = Eyenet().propose_at(plain_grey(pixels, self.is_negative), (point.real, point.imag))
        return [self._hint(face)] if face else []

    def _hint(self, face: Face) -> Hint:
        frame = frame_of_box(face).holding(self.frame)
        has_eyes = self.eye_offsets and face.visible_eyes
        eyes = _eyes_of(face) + frame.axis * np.array(self.eye_offsets) if has_eyes else None
        return Hint(frame, eyes, face)


def faces_by_eyenet(pixels: Pixels, is_negative: bool) -> list[Face]:
    return Eyenet().estimate(plain_grey(pixels, is_negative)).faces


def lies_on(face: Face, frame: Frame) -> bool:
    relation = frame_of_box(face).seeing(frame)
    return abs(relation.centre) < _ON_THE_FACE and 0.1 < relation.size < 2.5


def match_of(layout: Layout, points: Complexes, found: Sequence[Face]) -> Match | None:
    frame = layout.frame_of(points)
    near = [face for face in found if lies_on(face, frame)]
    if not (face := min(near, key=lambda each: abs(complex(*each.centre) - frame.centre), default=None)):
        return None
    eyes = np.array([points[eye].mean() for eye in layout.eyes] or [np.nan, np.nan])
    return Match(frame_of_box(face).seeing(frame), (eyes - _eyes_of(face)) / frame.axis)


def guide_of(layout: Layout, matches: Sequence[tuple[Match | None, Match | None]]) -> Guide | None:
    """From each label's match on the picture and on its negative. None if `eyenet` is no help."""
    plain, negative = ([pair[side] for pair in matches] for side in (0, 1))
    is_negative = sum(map(bool, negative)) > sum(map(bool, plain))
    if not (found := list(filter(None, negative if is_negative else plain))):
        return None
    frames = np.array([match.frame for match in found])
    usual = median_of(frames)
    share = (np.abs(frames - usual) < _AGREEMENT * abs(usual[1])).all(axis=1).sum() / len(matches)
    if share < _HELPFUL_SHARE:
        return None
    offsets = np.array([match.eye_offsets for match in found])
    offsets = offsets[~np.isnan(offsets).any(axis=1)]
    if layout.is_symmetric:
        offsets = np.vstack([offsets, -offsets[:, ::-1].conj()])
    do_agree = len(offsets) and np.median(np.abs(offsets - median_of(offsets))) < _EYES_AGREE
    eye_offsets = tuple(median_of(offsets).tolist()) if do_agree else ()
    return Guide(is_negative, bool(share >= _SUFFICIENT_SHARE), Frame(*usual.tolist()), eye_offsets)


def _eyes_of(face: Face) -> Complexes:
    return np.array([complex(*eye) for eye in face.visible_eyes or [(np.nan, 0)] * 2])
