import cv2
import numpy as np
import pytest

from eyeline.core.demo import portrait
from eyeline.core.estimators.rvm_tree.features import CROP_SIDE, CropBox, crop_of
from eyeline.core.geometry import warp
from eyeline.core.geometry.plane import similarity, transform_point
from eyeline.core.geometry.pyramid import Pyramid

PHOTO = cv2.resize(portrait()[0], (100, 100), interpolation=cv2.INTER_AREA)
LONG = np.tile(PHOTO, (1, 400, 1))


@pytest.mark.parametrize("fill", [None, 0, 90])
@pytest.mark.parametrize(("angle", "scale"), [(0, 1), (30, 0.3), (-100, 2.5), (45, 0.02)])
def test_tiles_give_what_one_warp_gives(monkeypatch, fill, angle, scale):
    pixels, matrix = LONG[:, :900], similarity((800, 40), (150, 100), angle, scale)
    whole = warp.resample(pixels, matrix, (300, 200), fill)
    monkeypatch.setattr(warp, "_LONGEST_SOURCE", 300)
    assert np.abs(warp.resample(pixels, matrix, (300, 200), fill).astype(int) - whole).mean() < 0.2


@pytest.mark.parametrize("turns", [0, 1], ids=["wide", "tall"])
def test_a_very_long_image_is_cropped_turned_and_shown(turns):
    pixels = np.ascontiguousarray(np.rot90(LONG, -turns))
    centre = (49.5, 39_949.5) if turns else (39_949.5, 49.5)
    assert np.array_equal(warp.upright_crop(pixels, centre, 100, 90 * turns, 100)[0], PHOTO)
    assert np.array_equal(warp.turn_image(pixels, -90 * turns)[0], LONG)
    view = Pyramid(pixels).render(similarity(centre, (49.5, 49.5), -90 * turns), (100, 100))
    assert np.array_equal(view, PHOTO)
    assert crop_of(pixels, CropBox(*centre, 60_000, 10)).shape == (CROP_SIDE, CROP_SIDE)


def test_a_turned_canvas_stays_within_the_limit_for_an_image(monkeypatch):
    monkeypatch.setattr(warp, "MAX_PIXELS", 4_000_000)
    pixels = np.zeros((100, 40_000), np.uint8)
    pixels[:, 39_000:39_200] = 255
    turned, matrix = warp.turn_image(pixels, 45)
    assert turned.size == pytest.approx(4_000_000, rel=0.01)
    rows, columns = np.nonzero(turned > 127)
    assert (columns.mean(), rows.mean()) == pytest.approx(transform_point(matrix, (39_099.5, 49.5)), abs=1)
