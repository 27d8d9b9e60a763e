"""Comparing a sample of the labels with eyenet's faces, and naming the cause where they lie elsewhere.

That eyenet finds no face is no evidence, so labels on subjects that it does not know pass.
"""

import math
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.formats.checking.evidence import (
    CONVENTION,
    FAR,
    FEWEST_CHECKED,
    LEAST_FACES,
    LEAST_STEADY,
    MOST,
    comparable_faces,
    fewest_to_judge,
)
from eyeline.core.formats.checking.other_images import shifted_rows, unrelated_rows
from eyeline.core.formats.checking.other_points import (
    eye_corners,
    in_face_sizes,
    is_bias,
    other_place,
    other_points,
)
from eyeline.core.formats.checking.resizings import letterboxings, resizings
from eyeline.core.formats.checking.sample import Looker, Seen, misfit, symmetry
from eyeline.core.formats.checking.swapped_rows import swapped_rows
from eyeline.core.formats.checking.unknown_subjects import off_subjects, outside_pictures
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.placement import COORDINATES, Placement
from eyeline.core.geometry.plane import midpoint
from eyeline.core.progress import Progress
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

_MOST_IMAGES, _ENOUGH_FACES = 24, 30
_ENOUGH_AGREEING, _CLOSELY = 8, 0.3  # images, and their usual misfit, to end the check early
_GAINED_PER_LOST = 5
_NOTICEABLE = 0.022  # of a face's size: an error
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
    if sum(len(entry.faces) for entry in entries) < FEWEST_CHECKED:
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
    if len(sample) < min(LEAST_FACES, len(entries)) and not fits:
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
        if len(sample) >= LEAST_FACES and comparable_faces(sample) >= _ENOUGH_FACES:
            break
    return sample


def _by_found_faces(sample: list[Seen], given: Placement, are_estimates: bool) -> Verdict:
    fits, possible = _fits(sample, given), comparable_faces(sample)
    pairs, strays = _labels_on_faces(sample, given), possible - len(fits)
    are_many_stray = strays >= fewest_to_judge(sample)
    are_mostly_stray = are_many_stray and len(fits) * _GAINED_PER_LOST <= possible
    where = f"{strays} of {possible} sampled labels are not where eyenet finds the faces"
    if are_estimates and are_mostly_stray and is_bias(pairs, possible):
        return Verdict(doubt=where)
    cause = other_points(pairs, sample)
    # A scale near 1 also mends some labels that are merely poor, so it needs a closer test.
    tried = _guesses(sample, given) if strays > 1 else []
    if tried and fits:  # only a part of the file may be at another scale
        tried += resizings([seen for seen in sample if not _fits([seen], given)], Placement(given.format))
    guesses = {guess: _fits(sample, guess) for guess in tried if not 0.93 < (guess.scale or 0) < 1.07}
    if are_many_stray and (best := _other_placement(sample, guesses, fits, possible)):
        # Swapping every pair mends the eyes of points whose other pairs are right, and spoils those.
        cause = (
            cause if cause and other_points(_labels_on_faces(sample, best), sample) else given.advice(best)
        )
    if cause:
        return _stop(where if are_many_stray else "the sampled points do not lie as a face's do", cause)
    if strays and (best := _as_stored(sample, given, fits)):
        return _stop("labels on photos with an orientation tag are not on the faces", given.advice(best))
    if best := _closer_placement(sample, given):
        where, advice = "the sampled eyes are steadily beside those that eyenet finds", given.advice(best)
        return Verdict(doubt=f"{where}. {advice}") if are_estimates else _stop(where, advice)
    if corners := eye_corners(pairs):
        where = f"the sampled eyes seem to be the eyes' {corners} corners, and must be their centres"
        return Verdict(doubt=where) if are_estimates else _stop(f"{where}.")
    if cause := shifted_rows(sample, given):
        return _stop(f"the sampled eyes are not where eyenet finds them. {cause}")
    if not are_estimates and (cause := unrelated_rows(sample, given)):
        return _stop(f"the sampled eyes are beside those that eyenet finds. {cause}")
    if are_mostly_stray and not are_estimates:
        cause = other_place(pairs, sample) or _box_corners(sample, given) or _on_nothing(sample, given)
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
    if are_mostly_stray or _off_faces(sample, given) >= max(LEAST_FACES, possible / 3):
        return Verdict(doubt=where)
    return Verdict()


def _stop(*sentences: str) -> Verdict:
    return Verdict(f"{'. '.join(sentences)} To import them as they are, add --no-check.")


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
    guesses = [plain, *(replace(plain, coordinates=name) for name in COORDINATES), *resizings(sample, plain)]
    guesses += letterboxings(sample, plain)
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
        if gained >= max(fewest_to_judge(sample), MOST * (possible - len(fits)), _GAINED_PER_LOST * lost):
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
    if (ours < 2 * FAR).sum() < LEAST_STEADY:
        return None
    # Files differ by a pixel in where they count from.
    least = np.maximum(_NOTICEABLE, 1.5 / np.array([face.size for face in found]))
    if np.median((ours / least)[ours < 2 * FAR]) < 1:
        return None
    scores = {}
    for guess in _guesses(sample, given):
        if guess.swap_eyes == given.swap_eyes:
            theirs = _eye_errors(sample, guess)
            near = np.minimum(ours, theirs) < FAR
            before, after = ours[near], theirs[near]
            is_steady = (after < before).sum() >= max(LEAST_STEADY, 0.7 * len(after))
            if is_steady and np.median(after) < 0.5 * np.median(before):
                scores[guess] = np.minimum(theirs, FAR)[ours < 2 * FAR].mean() * (1 + 2 * _cost(guess))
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
                    in_face_sizes(eyes, found) - in_face_sizes(found.visible_eyes, found)
                    if eyes
                    else np.ones((1, 2))
                )
                right, left = steps[np.abs(steps).sum(axis=1).argmin()]
                rows.append((-np.conj(right), left))  # outward and down, for both
    offsets = np.array(rows, dtype=complex).reshape(-1, 2)
    if (near := offsets[np.abs(offsets).max(axis=1) < FAR].mean(axis=1)).size:
        usual = np.clip([np.median(near.real), np.median(near.imag)], -CONVENTION, CONVENTION)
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
    if images < max(LEAST_FACES, len(sample) / 2):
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
    if count < max(LEAST_FACES, MOST * comparable_faces(sample)):
        return None
    return "Their x and y seem to be a box's top left corner, and must be its centre."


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
