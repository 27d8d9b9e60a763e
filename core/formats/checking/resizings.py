"""The ways in which labels may have been made on resized or letterboxed copies of the pictures."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

import numpy as np

from eyeline.core.formats.checking.evidence import LEAST_FACES
from eyeline.core.formats.checking.sample import Seen
from eyeline.core.formats.placement import USUAL_SCALES, USUAL_SIDES, Placement
from eyeline.core.geometry.plane import midpoint


def resizings(sample: list[Seen], plain: Placement) -> Iterator[Placement]:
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
    if len(scales) < LEAST_FACES:
        return
    if 1e-3 < (scale := _usual(scales, USUAL_SCALES)) < 1e3 and abs(math.log(scale)) > math.log(1.015):
        yield replace(plain, scale=float(f"{scale:.4g}"))
    side, width, height = (
        round(_usual(each, USUAL_SIDES)) for each in (sides, *np.transpose(sizes).tolist())
    )
    # On images of one size, some width and height would put any steady label on any steady face.
    are_varied = len({seen.size for seen in sample if seen.found}) >= LEAST_FACES
    is_stretched = width == height and all(abs(math.log(s.size[0] / s.size[1])) > 0.1 for s in sample)
    if min(side, width, height) >= 16 and max(side, width, height) < 10**5:
        if are_varied:
            yield replace(plain, labelled_size=str(side))
        if are_varied or is_stretched:
            yield replace(plain, labelled_size=f"{width}x{height}")


def letterboxings(sample: list[Seen], plain: Placement) -> list[Placement]:
    """Guessed from where the largest faces would be on their pictures, padded to squares."""
    sides = []
    for seen in sample:
        found = max(seen.found, key=lambda face: face.size, default=None)
        if found and found.visible_eyes and (eyes := seen.labels[0].visible_eyes):
            padding = (max(seen.size) - np.array(seen.size)) / 2
            ours, theirs = np.add(eyes, 0.5), np.add(found.visible_eyes, padding + 0.5) / max(seen.size)
            if padding.any() and (side := np.vdot(ours, theirs) / np.vdot(theirs, theirs)) >= 16:
                sides.append(min(float(side), 10**5))
    if len(sides) < LEAST_FACES:
        return []
    return [replace(plain, coordinates="letterboxed", labelled_size=str(round(_usual(sides, USUAL_SIDES))))]


def _usual(values: list[float], usual: tuple[float, ...]) -> float:
    """Their median, or a usual number that fits them no worse, within eyenet's own error."""
    middle = median(values)
    nearest = min(usual, key=lambda each: abs(each - middle))
    theirs, ours = (median(abs(value / each - 1) for value in values) for each in (nearest, middle))
    return nearest if theirs < ours + 0.004 and abs(nearest / middle - 1) < 0.025 else middle
