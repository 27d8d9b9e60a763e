"""The looks at a face that suit a shape. Lengths are in face sizes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.learned.backbone.tokens import Window
from eyeline.core.estimators.learned.heads.points import Stage
from eyeline.core.geometry.frame import Complexes, Frame, box_around

MOST_CLOSE_UPS = 12  # with more points than this, only the eyes get close-ups

_COARSE_TOKENS, _COARSE_SPAN, _COARSE_PARTS = 10, 1.45, 10
# Its tokens and its margin. Few points need more around them, and their close-ups give the detail.
_FINE_FOR_MANY, _FINE_FOR_FEW = (290, 0.125), (170, 0.18)
_FINE_PARTS, _FINE_NARROWEST, _SHORTEST_FINE_TOKEN = 44, 0.55, 1 / 15
_CLOSE_UP_TOKENS, _CLOSE_UP_ZOOM = 7, 2.5


class Stages(NamedTuple):
    coarse: Stage  # the whole head, to tell whether it is a face and how it lies
    fine: Stage  # just the points
    close_ups: tuple[Stage, ...]  # of one point each. A mirror pair shares one

    @property
    def every(self) -> list[Stage]:
        return [self.coarse, self.fine, *self.close_ups]


def plan_stages(shape: Complexes, labelled: int, eyes: Iterable[int], mirror: Sequence[int]) -> Stages:
    """The first `labelled` points of the shape are the labels' own. `eyes` are those that are one point."""
    view = Window(Frame(0j, _COARSE_SPAN / _COARSE_TOKENS), _COARSE_TOKENS, _COARSE_TOKENS)
    coarse = Stage("coarse", view, _parts(shape, _COARSE_PARTS), voters=0.8, reach=2.0)
    are_few = labelled <= MOST_CLOSE_UPS
    tokens, margin = _FINE_FOR_FEW if are_few else _FINE_FOR_MANY
    centre, sides = box_around(shape[:labelled])
    width, height = (max(side + 2 * margin, _FINE_NARROWEST) for side in (sides.real, sides.imag))
    step = float(np.sqrt(width * height / tokens))
    step = max(step, _SHORTEST_FINE_TOKEN) if are_few else step
    view = Window(Frame(centre, step), round(width / step), round(height / step))
    fine = Stage("fine", view, _parts(shape[:labelled], _FINE_PARTS), voters=0.7, reach=1.2)
    view = Window(Frame(0j, step / _CLOSE_UP_ZOOM), _CLOSE_UP_TOKENS, _CLOSE_UP_TOKENS)
    close_ups = [
        Stage(f"point{point}", view, ((point,),), voters=0.6, reach=2.0, is_close_up=True)
        for point in (range(labelled) if are_few else eyes)
        if point <= mirror[point]
    ]
    return Stages(coarse, fine, tuple(close_ups))


def _parts(shape: Complexes, most: int) -> tuple[tuple[int, ...], ...]:
    """Joins the two parts that make the narrowest one, until there are few enough."""
    parts: list[tuple[int, ...]] = [(point,) for point in range(len(shape))]
    widths = np.abs(shape[:, None] - shape)
    np.fill_diagonal(widths, np.inf)
    for _ in range(len(parts) - most):
        kept, joined = sorted(divmod(int(widths.argmin()), len(parts)))
        parts[kept], parts[joined] = parts[kept] + parts[joined], ()
        widths[kept] = widths[:, kept] = np.maximum(widths[kept], widths[joined])
        widths[joined] = widths[:, joined] = np.inf
    return tuple(filter(None, parts))
