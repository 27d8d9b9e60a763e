from itertools import combinations

import cv2
import numpy as np
import pytest

from eyeline.core import colours
from eyeline.core.reporting.charts.points import RAMP

# On linear RGB, at full severity: Machado, Oliveira and Fernandes, 2009.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deuteranopia": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritanopia": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}
LEAST_DISTANCE = 15  # in CIELAB, where about 2.3 can just be noticed
MARKS = colours.LABEL, colours.ESTIMATE, colours.PROPOSAL, colours.IGNORED, colours.UNTOUCHED
SETS = {
    "marks": (*MARKS, colours.SELECTED, *colours.FURTHER_LAYERS),
    "series": (*colours.SERIES, colours.GREY),
    "ramp": RAMP,
}


def confused(names, vision):
    shares = np.array([colours.rgb(name) for name in names]) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1).astype(np.float32)
    lab = dict(zip(names, cv2.cvtColor(seen[None], cv2.COLOR_LRGB2Lab)[0], strict=True))
    return [(a, b) for a, b in combinations(names, 2) if np.linalg.norm(lab[a] - lab[b]) < LEAST_DISTANCE]


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("name", SETS)
def test_colours_stay_apart(name, vision):
    assert confused(SETS[name], vision) == []


def test_the_simulation_confuses_red_with_green():
    pair = "#b85a2a", "#6f8420"
    assert (confused(pair, "usual"), confused(pair, "deuteranopia")) == ([], [pair])


def test_contrast_is_that_of_wcag():
    assert colours.contrast("#000000", "#ffffff") == pytest.approx(21)
    assert colours.contrast("#ffffff", "#767676") == pytest.approx(4.54, abs=0.005)


def test_every_mark_stands_out_from_its_dark_edge():
    assert min(colours.contrast(colour, "#000000") for colour in SETS["marks"]) >= 4.5
