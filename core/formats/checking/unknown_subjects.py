"""Faults that show without a face finder: by the pictures' sizes, and by the symmetry of any face."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from eyeline.core.errors import ImageError
from eyeline.core.face import Face
from eyeline.core.formats.checking.other_images import NEIGHBOURS, shift_advice
from eyeline.core.formats.checking.sample import Seen, one_of_each_scene, spread, symmetry
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.placement import COORDINATES, USUAL_SCALES, USUAL_SIDES, Placement
from eyeline.core.store.project import Project

_SIZES_READ, _LEAST_OUTSIDE = 200, 3
_LEAST_IMAGES, _FIRST_TRIED, _GUESSES_KEPT = 5, 6, 8
# Mean symmetries: that of labels on faces is about 0.3, and that of other places about 0.
_NO_FACE, _CLEARLY_MORE, _CHANCE = 0.15, 0.1, 0.5
_RESIZED = "If they were made on resized copies, give --scale or --labelled-size."


def outside_pictures(project: Project, entries: list[ImportedImage], given: Placement) -> str | None:
    """Whether so many faces are outside their pictures that the rest cannot be trusted either."""
    outside = []
    for entry in spread(entries, _SIZES_READ):
        with suppress(ImageError):  # the import reports images that cannot be read
            size = project.size_of(entry.image)
            outside += [
                not _is_inside(face, size) for face in given.applied(entry.faces, project, entry.image)
            ]
    if sum(outside) < max(_LEAST_OUTSIDE, len(outside) / 5):
        return None
    return f"{sum(outside)} of {len(outside)} sampled faces lie outside their pictures. {_RESIZED}"


def off_subjects(sample: list[Seen], given: Placement) -> str | None:
    """For a sample in which eyenet confirms hardly any label."""
    sample = one_of_each_scene(sample)
    labels = [given.on_picture(seen.labels, seen.size, seen.tag) for seen in sample]
    if len(sample) < _LEAST_IMAGES:
        return None
    if (ours := _symmetry(sample, given)) < _NO_FACE:
        if advice := _more_symmetric(sample, given, ours):
            return f"the sampled eyes are on nothing like a face. {advice}"
        if all(
            _is_in_corner(face, seen.size)
            for seen, faces in zip(sample, labels, strict=True)
            for face in faces
        ):
            return f"the sampled faces are all in the top left quarter, on nothing like a face. {_RESIZED}"
    rolls = [face.roll or 0 for faces in labels for face in faces if face.visible_eyes]
    if len(rolls) >= _LEAST_IMAGES and fmean(abs(roll) > 120 for roll in rolls) > 0.8:
        advice = given.advice(replace(given, swap_eyes=not given.swap_eyes))
        return f"the sampled faces come out upside down. {advice}"
    return None


def _is_inside(face: Face, size: tuple[int, int]) -> bool:
    """A face that the picture's edge cuts is."""
    points = (face.centre, *(face.visible_eyes or ()))
    return any(-1 < x < size[0] and -1 < y < size[1] for x, y in points)


def _is_in_corner(face: Face, size: tuple[int, int]) -> bool:
    """A box has no symmetry to go by."""
    eyes = face.visible_eyes
    return bool(eyes and all(2 * x < size[0] and 2 * y < size[1] for x, y in eyes))


def _symmetry(sample: list[Seen], placement: Placement) -> float:
    """The mean, of each image's largest label."""
    values = []
    for seen in sample:
        for label in placement.on_picture(seen.labels[:1], seen.size, seen.tag):
            is_told = label.visible_eyes and _is_inside(label, seen.size)
            values.append(symmetry(label, seen, if_too_small=0) if is_told else 0)
    return fmean(values or [0])


def _more_symmetric(sample: list[Seen], given: Placement, ours: float) -> str | None:
    """The options, or the shift of rows, that put the eyes on something like a face."""
    needed = max(ours, 0) + _CLEARLY_MORE + _CHANCE / math.sqrt(len(sample))
    likeliest = sorted(_guesses(given), key=lambda guess: -round(_symmetry(sample[:_FIRST_TRIED], guess), 6))
    scores = {given.advice(guess): _symmetry(sample, guess) for guess in likeliest[:_GUESSES_KEPT]}
    for at in range(len(NEIGHBOURS)):
        scores[shift_advice(at)] = _symmetry([replace(s, labels=s.neighbours[at]) for s in sample], given)
    best = max(scores, key=lambda advice: round(scores[advice], 6))
    return best if scores[best] >= needed else None


def _guesses(given: Placement) -> Iterator[Placement]:
    plain = Placement(given.format, given.swap_eyes)
    yield plain
    yield from (replace(plain, coordinates=name) for name in COORDINATES)
    yield from (replace(plain, scale=float(f"{scale:.4g}")) for scale in sorted({*USUAL_SCALES} - {1}))
    for side in USUAL_SIDES:
        yield replace(plain, labelled_size=str(side))
        yield replace(plain, labelled_size=f"{side}x{side}")
        yield replace(plain, coordinates="letterboxed", labelled_size=str(side))
