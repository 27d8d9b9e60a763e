"""Finding faces in a window: a heat map with a peak on each, whose tokens say its centre, size and tilt."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from eyeline.core.estimators.learned.backbone.tokens import Tokens, Window
from eyeline.core.estimators.learned.heads.points import Heads, bell
from eyeline.core.estimators.learned.heads.ridge import Rows, inputs_of
from eyeline.core.geometry.frame import Complexes, Frame, as_complex, as_xy
from eyeline.core.geometry.plane import Floats

HEAT, FRAME = "face", "face.frame"
OUTPUTS = {HEAT: 1, FRAME: 5}

_USUAL_SIZE = 4.0  # in tokens, as are all lengths here
_SMALLEST_TAUGHT = 1.0


def teach(tokens: Tokens, grid: Complexes, faces: Sequence[Frame], elsewhere: Floats) -> Iterator[Rows]:
    """The faces are in the window's coordinates. `elsewhere` weighs each token as an example of no face."""
    heat, weights = np.zeros(len(grid)), elsewhere.copy()
    if faces:
        centres, axes = np.array(faces).T
        bells = bell(np.abs(grid[:, None] - centres), _width(np.abs(axes)))
        nearest, heat = bells.argmax(axis=1), bells.max(axis=1)
        centres, axes, sizes = centres[nearest], axes[nearest], np.abs(axes)[nearest]
        # A face counts about the same whatever its size.
        on_face = np.where(heat > 0.1, heat * (_USUAL_SIZE / sizes).clip(0.4, 2), 0.0)
        weights = np.maximum(weights, 2 * on_face)
        too_small = (sizes < _SMALLEST_TAUGHT) & (heat > 0.1)
        weights[too_small], on_face[too_small] = 0, 0
        targets = [as_xy((centres - grid) / sizes), np.log(sizes / _USUAL_SIZE), as_xy(axes / sizes)]
        yield Rows.of(FRAME, tokens, on_face, np.column_stack(targets))
    yield Rows.of(HEAT, tokens, weights, heat[:, None])


def read(heads: Heads, tokens: Tokens, window: Window, lowest: float) -> list[Frame]:
    """A frame on the picture for each peak of at least that height, the highest first."""
    grid, inputs = window.grid, inputs_of(tokens)
    heat, answers = (inputs @ heads[HEAT]).ravel(), inputs @ heads[FRAME]
    highest = cv2.dilate(heat.reshape(window.rows, window.columns), np.ones((3, 3), np.uint8)).ravel()
    candidates = []
    for peak in sorted(np.flatnonzero((heat >= highest) & (heat >= lowest)), key=lambda peak: -heat[peak]):
        size = _USUAL_SIZE * np.exp(answers[peak, 2])
        weights = bell(np.abs(grid - grid[peak]), _width(size)) * heat.clip(0) ** 2
        mean = weights @ answers / weights.sum()
        size = _USUAL_SIZE * np.exp(mean[2])
        centre = weights @ grid / weights.sum() + size * as_complex(mean[:2])
        frame = Frame(complex(centre), complex(size * np.exp(1j * np.arctan2(mean[4], mean[3]))))
        candidates.append(window.frame.holding(frame))
    return candidates


def _width(size: Floats) -> Floats:
    return np.maximum(0.6, 0.2 * size)
