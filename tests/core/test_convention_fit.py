import numpy as np
import pytest

from eyeline.core.geometry.convention_fit import better_convention
from eyeline.core.geometry.conventions import OURS, Convention

AFLW = Convention.parse("aflw2000")


def poses(count, seed=0):
    return AFLW.named_to_ours(np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * (80, 35, 25))


def noise(count, degrees):
    return np.random.default_rng(1).normal(0, degrees, (count, 3))


@pytest.mark.parametrize(
    "words",
    [
        *("aflw2000", "openface", "aflw2000,radians", "aflw2000,-yaw", "aflw2000,yaw=pitch", "yxz"),
        *("eyeline,-yaw", "eyeline,-pitch,-roll", "eyeline,radians", "eyeline,yaw=roll"),
        "eyeline,yaw=pitch,pitch=roll,roll=yaw",
    ],
)
@pytest.mark.parametrize(("count", "error"), [(5, 0), (200, 2)])
def test_another_convention_is_named(words, count, error):
    given = Convention.parse(words).named_from_ours(poses(count) + noise(count, error))
    misfit = better_convention(given, poses(count))
    assert str(misfit.convention) == words
    assert misfit.error < 2 * error + 1e-6 < misfit.error_as_read
    assert f"--angles={words}" in misfit.advice("the labels")


def test_radians_from_zero_to_a_whole_turn():
    assert better_convention(np.radians(poses(20) % 360), poses(20)).convention.radians


@pytest.mark.parametrize("count", [3, 10, 300])
def test_a_poor_model_passes(count):
    truth = poses(count)
    for given in (
        *(truth + noise(count, degrees) for degrees in (0, 3, 15, 60)),
        truth % 360,
        truth / 2 + noise(count, 5),
        truth + np.array((0, 15, 0)) + noise(count, 3),
        np.zeros_like(truth),
        noise(count, 1),
        poses(count, seed=5),
    ):
        assert better_convention(given, truth) is None


def test_a_bias_on_a_head_that_never_nods_is_no_flipped_pitch():
    truth = np.column_stack([np.linspace(-40, 40, 200), np.full(200, 6), np.zeros(200)])
    assert better_convention(truth - (0, 12, 0) + noise(200, 3), truth) is None


def test_angles_that_only_one_side_has():
    truth, only_yaw = poses(60), (1, np.nan, np.nan)
    assert str(better_convention(-truth * only_yaw, truth).convention) == "eyeline,-yaw"
    assert str(better_convention(truth * (-1, 1, 1), truth * only_yaw).convention) == "eyeline,-yaw"
    assert better_convention(AFLW.named_from_ours(truth) * only_yaw, truth).convention == AFLW
    assert better_convention(truth * only_yaw, truth) is None
    assert better_convention(truth * only_yaw, truth * (np.nan, 1, 1)) is None
    assert better_convention([], []) is None


def test_a_stated_convention_can_be_judged_too():
    assert better_convention(poses(30), poses(30), AFLW).convention == OURS


def test_aflw2000_s_order_is_told_from_a_few_turned_faces_among_frontal_ones():
    truth = np.vstack(
        [poses(15, seed=2) / 3, AFLW.named_to_ours([[70, 25, 10], [-65, 20, -15], [60, -20, 5]])]
    )
    reference = truth + noise(len(truth), 3)
    assert better_convention(AFLW.named_from_ours(truth), reference).convention == AFLW
    assert better_convention(truth, reference) is None
    assert better_convention(truth * (1, 1, 0), reference) is None
