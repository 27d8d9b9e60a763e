"""Comparing a sample of the labels with eyenet's faces, and naming the cause where they lie elsewhere.

That eyenet finds no face is no evidence, so labels on subjects that it does not know pass.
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
from eyeline.core.formats.checking.other_images import shifted_rows, unrelated_rows
from eyeline.core.formats.checking.sample import Looker, Seen, misfit, symmetry
from eyeline.core.formats.checking.swapped_rows import swapped_rows
from eyeline.core.formats.checking.unknown_subjects import off_subjects, outside_pictures
from eyeline.core.formats.import_context import ImportedImage
from eyeline.core.formats.placement import COORDINATES, USUAL_SCALES, USUAL_SIDES, Placement
from eyeline.core.geometry.plane import midpoint
from eyeline.core.progress import Progress
from eyeline.core.scheme import built_in_scheme
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

_LEAST_FACES = 3  # that must show the same fault
_FEWEST_CHECKED = 2  # faces, which are enough if there are no more and no number is fitted to them
_MOST_IMAGES, _ENOUGH_FACES = 24, 30
_ENOUGH_AGREEING, _CLOSELY = 8, 0.3  # images, and their usual misfit, to end the check early
_MOST = 0.6
_GAINED_PER_LOST = 5
_FAR, _OFF_EYES = 0.15, 0.1  # of a face's size
_TO_CORNER = 0.06  # of a face's size. An eye's corners are about 0.08 from its centre
_CONVENTION, _NOTICEABLE = (
    0.04,
    0.022,
)  # of a face's size: how far ideas of an eye's centre differ, and an error
_LEAST_STEADY = 5  # faces that must show a small error
_LEAST_PART = 6  # images that must show a fault in part of the file
_SYMMETRY, _SYMMETRY_MARGIN = 0.3, 0.55  # a face's usual one, and how far below it one face may be
_IN_PARTS = "Import the two parts from separate files."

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
    looker = Looker(project, progress)
    swapped = swapped_rows(looker, entries, given)  # first, since the sample may use up the time
    sample = _sample(looker, entries, given)
    verdict = _by_found_faces(sample, given, are_estimates)
    if verdict.cause:
        return verdict
    fits = _fits(sample, given)
    is_unconfirmed = len(fits) * _GAINED_PER_LOST <= len(sample)
    if is_unconfirmed and (cause := off_subjects(sample, given)):
        return _stop(cause)
    if cause := outside_pictures(project, entries, given):
        return _stop(cause)
    if swapped.are_many and not are_estimates:
        return _stop(f"{swapped.said}. {_IN_PARTS}")
    if len(sample) < min(_LEAST_FACES, len(entries)) and not fits:
        return Verdict(doubt=verdict.doubt or "too few images could be read in time to check it")
    return Verdict(doubt=swapped.said or verdict.doubt)


def _sample(looker: Looker, entries: list[ImportedImage], given: Placement) -> list[Seen]:
    sample: list[Seen] = []
    misfits = []  # of the best label on each image that has a face
    for seen in looker.look_at(entries, _MOST_IMAGES):
        sample.append(seen)
        if seen.found:
            misfits.append(min(_fits([seen], given).values(), default=1))
        if len(misfits) >= _ENOUGH_AGREEING and max(misfits) < 1 and median(misfits) < _CLOSELY:
            break
        if len(sample) >= _LEAST_FACES and _comparable(sample) >= _ENOUGH_FACES:
            break
    return sample


def _by_found_faces(sample: list[Seen], given: Placement, are_estimates: bool) -> Verdict:
    fits, possible = _fits(sample, given), _comparable(sample)
    pairs, strays = _labels_on_faces(sample, given), possible - len(fits)
    are_many_stray = strays >= _least(sample)
    are_mostly_stray = are_many_stray and len(fits) * _GAINED_PER_LOST <= possible
    where = f"{strays} of {possible} sampled labels are not where eyenet finds the faces"
    if are_estimates and are_mostly_stray and _is_bias(pairs, possible):
        return Verdict(doubt=where)
    cause = _other_points(pairs, sample)
    # A scale near 1 also mends some labels that are merely poor, so it needs a closer test.
    tried = _guesses(sample, given) if strays > 1 else []
    if tried and fits:  # only a part of the file may be at another scale
        tried += _resizings([seen for seen in sample if not _fits([seen], given)], Placement(given.format))
    guesses = {guess: _fits(sample, guess) for guess in tried if not 0.93 < (guess.scale or 0) < 1.07}
    if are_many_stray and (best := _other_placement(sample, guesses, fits, possible)):
        # Swapping every pair mends the eyes of points whose other pairs are right, and spoils those.
        cause = (
            cause if cause and _other_points(_labels_on_faces(sample, best), sample) else given.advice(best)
        )
    if cause:
        return _stop(where if are_many_stray else "the sampled points do not lie as a face's do", cause)
    if strays and (best := _as_stored(sample, given, fits)):
        return _stop("labels on photos with an orientation tag are not on the faces", given.advice(best))
    if best := _closer_placement(sample, given):
        where, advice = "the sampled eyes are steadily beside those that eyenet finds", given.advice(best)
        return Verdict(doubt=f"{where}. {advice}") if are_estimates else _stop(where, advice)
    if corners := _eye_corners(pairs):
        where = f"the sampled eyes seem to be the eyes' {corners} corners, and must be their centres"
        return Verdict(doubt=where) if are_estimates else _stop(f"{where}.")
    if cause := shifted_rows(sample, given):
        return _stop(f"the sampled eyes are not where eyenet finds them. {cause}")
    if not are_estimates and (cause := unrelated_rows(sample, given)):
        return _stop(f"the sampled eyes are beside those that eyenet finds. {cause}")
    if are_mostly_stray and not are_estimates:
        cause = _other_place(pairs, sample) or _box_corners(sample, given) or _on_nothing(sample, given)
        if cause:
            return _stop(where, cause)
    gains = {guess: len(theirs.keys() - fits.keys()) for guess, theirs in guesses.items()}
    if (count := max(gains.values(), default=0)) >= max(2, possible / 6):
        best = max(gains, key=gains.__getitem__)
        said = ", and ".join(best.described().values())
        images = {image for image, _ in guesses[best].keys() - fits.keys()}
        cause = f"Of those, {count} seem to be {said or 'right with no options'}, unlike the rest"
        if len(images) >= _LEAST_PART and count >= 0.3 * possible and not are_estimates:
            return _stop(where, f"{cause}. {_IN_PARTS}")
        return Verdict(doubt=f"{where}. {cause}")
    if are_mostly_stray or _off_faces(sample, given) >= max(_LEAST_FACES, possible / 3):
        return Verdict(doubt=where)
    return Verdict()


def _stop(*sentences: str) -> Verdict:
    return Verdict(f"{'. '.join(sentences)} To import them as they are, add --no-check.")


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


def _guesses(sample: list[Seen], given: Placement) -> list[Placement]:
    plain = Placement(given.format)
    guesses = [plain, *(replace(plain, coordinates=name) for name in COORDINATES), *_resizings(sample, plain)]
    guesses += _letterboxings(sample, plain)
    return [*guesses, *(replace(guess, swap_eyes=True) for guess in guesses)]


def _cost(guess: Placement) -> float:
    """One more option, or a number that was fitted to the sample, has to fit clearly better."""
    return 0.05 * (len(guess.described()) + bool(guess.scale) + 1.5 * bool(guess.labelled_size))


def _other_placement(
    sample: list[Seen], guesses: dict[Placement, Fits], fits: Fits, possible: int
) -> Placement | None:
    """The options that put most of the stray labels on faces, and take hardly any off."""
    scores = {}
    for guess, theirs in guesses.items():
        gained, lost = len(theirs.keys() - fits.keys()), len(fits.keys() - theirs.keys())
        if gained >= max(_least(sample), _MOST * (possible - len(fits)), _GAINED_PER_LOST * lost):
            scores[guess] = sum(1.5 - each for each in theirs.values()) * (1 - _cost(guess))
    best = max(scores, key=scores.__getitem__, default=None)
    # Among centred faces, a mirror puts some labels of other images on a face by chance.
    return None if best and unrelated_rows(sample, best) else best


def _as_stored(sample: list[Seen], given: Placement, fits: Fits) -> Placement | None:
    """One photo is enough, since the option moves only the labels of photos with a tag."""
    stored = replace(given, coordinates="stored")
    return stored if not given.coordinates and _fits(sample, stored).keys() > fits.keys() else None


def _closer_placement(sample: list[Seen], given: Placement) -> Placement | None:
    """The options that fit far better, for labels that are roughly on the faces already."""
    found = [face for seen in sample for face in seen.found if face.visible_eyes]
    ours = _eye_errors(sample, given)
    if (ours < 2 * _FAR).sum() < _LEAST_STEADY:
        return None
    # Files differ by a pixel in where they count from.
    least = np.maximum(_NOTICEABLE, 1.5 / np.array([face.size for face in found]))
    if np.median((ours / least)[ours < 2 * _FAR]) < 1:
        return None
    scores = {}
    for guess in _guesses(sample, given):
        if guess.swap_eyes == given.swap_eyes:
            theirs = _eye_errors(sample, guess)
            near = np.minimum(ours, theirs) < _FAR
            before, after = ours[near], theirs[near]
            is_steady = (after < before).sum() >= max(_LEAST_STEADY, 0.7 * len(after))
            if is_steady and np.median(after) < 0.5 * np.median(before):
                scores[guess] = np.minimum(theirs, _FAR)[ours < 2 * _FAR].mean() * (1 + 2 * _cost(guess))
    return min(scores, key=scores.__getitem__, default=None)


def _eye_errors(sample: list[Seen], placement: Placement) -> NDArray[np.float64]:
    """For each found face, in its sizes. Eyes that are all a little higher or wider apart are no error."""
    rows = []
    for seen in sample:
        labels = placement.on_picture(seen.labels, seen.size, seen.tag) if seen.found else []
        eyes = [label.visible_eyes for label in labels if label.visible_eyes]
        for found in seen.found:
            if found.visible_eyes:
                steps = (
                    _on_face(eyes, found) - _on_face(found.visible_eyes, found) if eyes else np.ones((1, 2))
                )
                right, left = steps[np.abs(steps).sum(axis=1).argmin()]
                rows.append((-np.conj(right), left))  # outward and down, for both
    offsets = np.array(rows, dtype=complex).reshape(-1, 2)
    if (near := offsets[np.abs(offsets).max(axis=1) < _FAR].mean(axis=1)).size:
        usual = np.clip([np.median(near.real), np.median(near.imag)], -_CONVENTION, _CONVENTION)
        offsets -= complex(*usual)
    return np.asarray(np.abs(offsets).mean(axis=1))


def _off_faces(sample: list[Seen], given: Placement) -> int:
    """How many of the labels that could be on a found face are far from all of them."""
    count = 0
    for seen in sample:
        labels = given.on_picture(seen.labels, seen.size, seen.tag)
        near = sum(any(misfit(label, found) < 3 for label in labels) for found in seen.found)
        count += max(0, min(len(labels), len(seen.found)) - near)
    return count


def _on_nothing(sample: list[Seen], given: Placement) -> str | None:
    """Whether the eyes are neither on the found faces nor on something like a face, such as a pet."""
    symmetries, images = [], 0
    for seen in sample:
        labels = given.on_picture(seen.labels, seen.size, seen.tag) if seen.found else []
        off = [
            symmetry(label, seen)
            for label in labels
            if label.visible_eyes and all(misfit(label, found) > 1.5 for found in seen.found)
        ]
        symmetries += off
        images += len(off) > len(labels) / 2
    if images < max(_LEAST_FACES, len(sample) / 2):
        return None
    if np.mean(symmetries) > _SYMMETRY - _SYMMETRY_MARGIN / math.sqrt(min(len(symmetries), 12)):
        return None
    return "They may belong to other images, or to crops of these."


def _box_corners(sample: list[Seen], given: Placement) -> str | None:
    """Whether face after face is at the lower right corner of a box with no eyes."""
    count = 0
    for seen in sample:
        boxes = [each for each in given.on_picture(seen.labels, seen.size, seen.tag) if not each.visible_eyes]
        corners = [replace(box, x=box.x + box.size / 2, y=box.y + box.size / 2) for box in boxes]
        count += sum(any(misfit(corner, found) < 1 for corner in corners) for found in seen.found)
    if count < max(_LEAST_FACES, _MOST * _comparable(sample)):
        return None
    return "Their x and y seem to be a box's top left corner, and must be its centre."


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
            # Sets differ most in how high they put an eye's centre.
            weights = ours * (1, 0.1 if abs(found.roll or 0) < 30 else 1)
            scales.append(scale := float(theirs @ weights / (ours @ weights)))
            sides.append(max(seen.size) / scale)
            sizes.append(seen.size * ours / theirs)
    if len(scales) < _LEAST_FACES:
        return
    if 1e-3 < (scale := _usual(scales, USUAL_SCALES)) < 1e3 and abs(math.log(scale)) > math.log(1.015):
        yield replace(plain, scale=float(f"{scale:.4g}"))
    side, width, height = (
        round(_usual(each, USUAL_SIDES)) for each in (sides, *np.transpose(sizes).tolist())
    )
    # On images of one size, some width and height would put any steady label on any steady face.
    are_varied = len({seen.size for seen in sample if seen.found}) >= _LEAST_FACES
    is_stretched = width == height and all(abs(math.log(s.size[0] / s.size[1])) > 0.1 for s in sample)
    if min(side, width, height) >= 16 and max(side, width, height) < 10**5:
        if are_varied:
            yield replace(plain, labelled_size=str(side))
        if are_varied or is_stretched:
            yield replace(plain, labelled_size=f"{width}x{height}")


def _letterboxings(sample: list[Seen], plain: Placement) -> list[Placement]:
    """Guessed from where the largest faces would be on their pictures, padded to squares."""
    sides = []
    for seen in sample:
        found = max(seen.found, key=lambda face: face.size, default=None)
        if found and found.visible_eyes and (eyes := seen.labels[0].visible_eyes):
            padding = (max(seen.size) - np.array(seen.size)) / 2
            ours, theirs = np.add(eyes, 0.5), np.add(found.visible_eyes, padding + 0.5) / max(seen.size)
            if padding.any() and (side := np.vdot(ours, theirs) / np.vdot(theirs, theirs)) >= 16:
                sides.append(min(float(side), 10**5))
    if len(sides) < _LEAST_FACES:
        return []
    return [replace(plain, coordinates="letterboxed", labelled_size=str(round(_usual(sides, USUAL_SIDES))))]


def _usual(values: list[float], usual: tuple[float, ...]) -> float:
    """Their median, or a usual number that fits them no worse, within eyenet's own error."""
    middle = median(values)
    nearest = min(usual, key=lambda each: abs(each - middle))
    theirs, ours = (median(abs(value / each - 1) for value in values) for each in (nearest, middle))
    return nearest if theirs < ours + 0.004 and abs(nearest / middle - 1) < 0.025 else middle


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
    if distance < max(_OFF_EYES, 2 * scatter):
        return None
    return (
        "Their eyes are on the same other part of each face, so they seem to be other points. "
        "Say which is which with --points or --column, or name the --format."
    )


def _eye_corners(pairs: list[tuple[Face, Face]]) -> str | None:
    """Which corners, if on face after face the eyes are that much further apart or closer together."""
    if len(offsets := _offsets(pairs)) < _LEAST_STEADY:
        return None
    outward = (offsets[:, 1] - offsets[:, 0]).real / 2
    usual = np.median(outward)
    is_level = np.median(np.abs(offsets.mean(axis=1))) < _CONVENTION
    is_steady = np.quantile(np.abs(outward - usual), 0.75) < abs(usual) / 2
    if not (is_level and is_steady and _TO_CORNER < abs(usual) < _FAR):
        return None
    return "outer" if usual > 0 else "inner"
