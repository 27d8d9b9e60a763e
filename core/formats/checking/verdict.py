"""Comparing a sample of the labels with eyenet's faces, and naming the cause where they lie elsewhere.

Only a face that eyenet finds is evidence, so labels on subjects that it does not know pass.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIZE_PER_IPD, Face
from eyeline.core.formats.checking.placement import COORDINATES, Placement
from eyeline.core.formats.checking.sample import Seen, look_at, misfit
from eyeline.core.formats.import_context import ImportedImage
from eyeline.core.geometry.plane import midpoint
from eyeline.core.progress import Progress
from eyeline.core.scheme import built_in_scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

_LEAST_FACES = 3  # that must show the same fault
_FEWEST_CHECKED = 2  # faces, which are enough if there are no more and no number is fitted to them
_ENOUGH_FACES = 30
_ENOUGH_AGREEING = 4  # images, to end the check early
_MOST = 0.6
_GAINED_PER_LOST = 5
_FAR = 0.15  # of a face's size
_USUAL_SCALES = (*(a / b for a in range(1, 6) for b in range(1, 6)), 8, 10, 1 / 8, 1 / 10)
_USUAL_SIDES = (*range(64, 513, 32), 100, 112, 200, 300, 500, 600, 640, 720, 768, 800, 1000, 1024, 1280, 1920)

Fits = dict[tuple[int, int], float]  # the misfit of each found face that a label is on, by image and face


class Misplaced(EyelineError):
    """The labels are consistently elsewhere than the faces. `sample` has a few of them, to be shown."""

    def __init__(self, reason: str, sample: list[tuple[Image, Face]]) -> None:
        super().__init__(reason)
        self.sample = sample


class Verdict(NamedTuple):
    cause: str = ""  # of stopping, on good evidence
    doubt: str = ""  # on less


def check_placement(
    project: Project, entries: list[ImportedImage], given: Placement, are_estimates: bool, progress: Progress
) -> Verdict:
    """For entries that have faces. Estimates may be simply poor."""
    if sum(len(entry.faces) for entry in entries) < _FEWEST_CHECKED:
        return Verdict()
    sample: list[Seen] = []
    agreeing = 0
    for seen in look_at(project, entries, progress):
        sample.append(seen)
        agreeing += bool(_fits([seen], given))
        if agreeing >= _ENOUGH_AGREEING and agreeing == sum(bool(each.found) for each in sample):
            break
        if len(sample) >= _LEAST_FACES and _comparable(sample) >= _ENOUGH_FACES:
            break
    fits, possible = _fits(sample, given), _comparable(sample)
    pairs, strays = _labels_on_faces(sample, given), possible - len(fits)
    are_many_stray = strays >= _least(sample)
    are_mostly_stray = are_many_stray and len(fits) * _GAINED_PER_LOST <= possible
    if are_estimates and are_mostly_stray and _is_bias(pairs, possible):
        return Verdict()
    cause = _other_points(pairs, sample)
    if are_many_stray and (best := _other_placement(sample, given, fits, possible)):
        # Swapping every pair mends the eyes of points whose other pairs are right, and spoils those.
        cause = (
            cause if cause and _other_points(_labels_on_faces(sample, best), sample) else _advice(given, best)
        )
    where = f"{strays} of {possible} sampled labels are not where eyenet finds the faces"
    if are_mostly_stray and not are_estimates and not (cause := cause or _other_place(pairs, sample)):
        return Verdict(doubt=where)
    if cause:
        where = where if are_many_stray else "the sampled points do not lie as a face's do"
        return Verdict(f"{where}. {cause} To import them as they are, add --no-check.")
    is_cut_short = len(sample) < min(_LEAST_FACES, len(entries)) and not fits
    return Verdict(doubt="too few images could be read in time to check it" if is_cut_short else "")


def _comparable(sample: list[Seen]) -> int:
    """How many of the labels could be on a found face."""
    return sum(min(len(seen.labels), len(seen.found)) for seen in sample)


def _least(sample: list[Seen]) -> int:
    return _FEWEST_CHECKED if sum(len(seen.labels) for seen in sample) == _FEWEST_CHECKED else _LEAST_FACES


def _fits(sample: list[Seen], placement: Placement) -> Fits:
    fits = {}
    for image, seen in enumerate(sample):
        labels = placement.on_picture(seen.labels, seen.size, seen.tag) if seen.found else []
        for face, found in enumerate(seen.found):
            if (best := min(misfit(label, found) for label in labels)) < 1:
                fits[image, face] = best
    return fits


def _other_placement(sample: list[Seen], given: Placement, fits: Fits, possible: int) -> Placement | None:
    """The options that put most of the stray labels on faces, and take hardly any off."""
    plain = Placement(given.format)
    guesses = [plain, *(replace(plain, coordinates=name) for name in COORDINATES), *_resizings(sample, plain)]
    scores = {}
    for guess in (*guesses, *(replace(guess, swap_eyes=True) for guess in guesses)):
        theirs = _fits(sample, guess)
        gained, lost = len(theirs.keys() - fits.keys()), len(fits.keys() - theirs.keys())
        if gained >= max(_least(sample), _MOST * (possible - len(fits)), _GAINED_PER_LOST * lost):
            # One more option, or a number that was fitted to the sample, has to fit clearly better.
            cost = len(guess.described()) + bool(guess.scale) + 1.5 * bool(guess.labelled_size)
            scores[guess] = sum(1.5 - each for each in theirs.values()) * (1 - 0.05 * cost)
    return max(scores, key=scores.__getitem__, default=None)


def _advice(given: Placement, best: Placement) -> str:
    needed = best.described()
    advice = [f"with {' '.join(needed)}"] if needed else []
    if unwanted := [option for option in given.described() if option not in needed]:
        advice.append(f"without {' '.join(unwanted)}")
    cause = f"They seem to be {', and '.join(needed.values())}. " if needed else ""
    return f"{cause}Import them {' and '.join(advice)}."


def _resizings(sample: list[Seen], plain: Placement) -> Iterator[Placement]:
    """Guessed from the largest face of each image, where its place and its size agree on the scale."""
    scales, sides, sizes = [], [], []
    for seen in sample:
        if not seen.found:
            continue
        label, found = seen.labels[0], max(seen.found, key=lambda face: face.size)
        has_eyes = bool(label.visible_eyes and found.visible_eyes)
        ours, theirs = (
            np.abs(midpoint(*f.visible_eyes) if has_eyes and f.visible_eyes else f.centre) + 0.5
            for f in (label, found)
        )
        by_size = (found.ipd or 0) / (label.ipd or 1) if has_eyes else found.size / label.size
        if abs(math.log(theirs[0] / ours[0] / by_size)) < math.log(1.2 if has_eyes else 1.5):
            scales.append(scale := float(theirs.sum() / ours.sum()))
            sides.append(max(seen.size) / scale)
            sizes.append(seen.size * ours / theirs)
    if len(scales) < _LEAST_FACES:
        return
    if 1e-3 < (scale := median(scales)) < 1e3 and abs(math.log(scale)) > math.log(1.06):
        yield replace(plain, scale=float(f"{_usual(scale, _USUAL_SCALES):.4g}"))
    side, width, height = (
        round(_usual(each, _USUAL_SIDES)) for each in (median(sides), *np.median(sizes, axis=0))
    )
    # On images of one size, some width and height would put any steady label on any steady face.
    are_varied = len({seen.size for seen in sample if seen.found}) >= _LEAST_FACES
    is_stretched = width == height and all(abs(math.log(s.size[0] / s.size[1])) > 0.1 for s in sample)
    if min(side, width, height) >= 16 and max(side, width, height) < 10**5:
        if are_varied:
            yield replace(plain, labelled_size=str(side))
        if are_varied or is_stretched:
            yield replace(plain, labelled_size=f"{width}x{height}")


def _usual(value: float, usual: tuple[float, ...]) -> float:
    nearest = min(usual, key=lambda each: abs(each - value))
    return nearest if abs(nearest / value - 1) < 0.025 else value


def _labels_on_faces(sample: list[Seen], given: Placement) -> list[tuple[Face, Face]]:
    """Each found face with the nearest label, if that label's eyes are on or about it."""
    pairs = []
    for seen in sample:
        labels = given.on_picture(seen.labels, seen.size, seen.tag)
        for found in seen.found:
            away = {
                label: math.dist(midpoint(*eyes), found.centre)
                for label in labels
                if (eyes := label.visible_eyes)
            }
            if away and away[label := min(away, key=away.__getitem__)] < 0.6 * found.size:
                pairs.append((label, found))
    return pairs


def _on_face(xy: object, found: Face) -> NDArray[np.complex128]:
    """Points as complex numbers on the upright face, in face sizes from between its eyes."""
    assert found.right_eye and found.left_eye
    between = complex(*midpoint(found.right_eye.point, found.left_eye.point))
    axis = cmath.rect(found.size, math.radians(found.roll or 0))
    return np.asarray((np.asarray(xy) @ (1, 1j) - between) / axis)


def _other_points(pairs: list[tuple[Face, Face]], sample: list[Seen]) -> str | None:
    """Whether the eyes, or of five points the nose and mouth, are other points than they were taken for."""
    shapes = defaultdict(list)  # by the scheme, the places of the eyes, and whether they were taken for eyes
    for label, found in pairs:
        if label.points and found.visible_eyes:
            shape = _on_face(label.points.xy, found)
            away = np.abs(shape - _on_face(found.visible_eyes, found)[:, None])
            right, left = np.nanargmin(away, axis=1).tolist()
            if right != left and max(away[0, right], away[1, left]) < 0.08:
                shapes[label.points.scheme, right, left, misfit(label, found) < 1.5].append(shape)
    if max(map(len, shapes.values()), default=0) < max(_least(sample), _MOST * _comparable(sample)):
        return None
    (scheme, right, left, are_eyes), alike = max(shapes.items(), key=lambda item: len(item[1]))
    names, five = {right: "right_eye", left: "left_eye"}, built_in_scheme("five")
    if len(scheme) == len(five):
        mean, typical = np.mean(alike, axis=0), np.array(five.shape[2:]) @ (1, 1j) / SIZE_PER_IPD
        orders = permutations(place for place in range(len(five)) if place not in names)
        errors = {order: np.abs(mean[list(order)] - typical).max() for order in orders}
        if errors[order := min(errors, key=errors.__getitem__)] < _FAR:
            names |= dict(zip(order, five.keys[2:], strict=True))
    listed = tuple(names.get(place, "") for place in range(len(scheme)))
    if are_eyes and (set(listed) != set(scheme.keys) or listed == scheme.keys):
        return None
    return (
        f"They seem to be in another order, with the eyes as points {right + 1} and {left + 1}. "
        f"Import them with --points {','.join(listed) if len(listed) <= 20 else 'and their scheme'}."
    )


def _offsets(pairs: list[tuple[Face, Face]]) -> NDArray[np.complex128]:
    """A row for each face: from its right and its left eye to the label's."""
    return np.array(
        [
            _on_face(label.visible_eyes, found) - _on_face(found.visible_eyes, found)
            for label, found in pairs
            if found.visible_eyes and (label.ipd or 0) > 0.1 * found.size
        ]
    )


def _is_bias(pairs: list[tuple[Face, Face]], possible: int) -> bool:
    """Whether both eyes are off by one steady step. On aligned faces, a flip would fit that too."""
    offsets = _offsets(pairs)
    if len(offsets) < _MOST * possible:
        return False
    step = complex(np.median(offsets.real), np.median(offsets.imag))
    return bool(np.median(np.abs(offsets - step).max(axis=1)) < 0.08)


def _other_place(pairs: list[tuple[Face, Face]], sample: list[Seen]) -> str | None:
    """Whether the labels' eyes are at much the same wrong place on face after face."""
    offsets = _offsets(pairs)
    if len(offsets) < max(_LEAST_FACES, _MOST * len(sample)):
        return None
    usual = np.median(offsets.real, axis=0) + 1j * np.median(offsets.imag, axis=0)
    distance, scatter = np.abs(usual).max(), np.median(np.abs(offsets - usual).max(axis=1))
    if distance < max(_FAR, 2 * scatter):
        return None
    return (
        "Their eyes are on the same other part of each face, so they seem to be other points. "
        "Say which is which with --points or --column, or name the --format."
    )
