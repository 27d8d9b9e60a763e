import pytest
from hypothesis import given, strategies as st

from eyeline.core.estimators.sweep.level2 import sweep_angles
from eyeline.core.estimators.sweep.sequence import choose_run


def marked(pattern, step=3):
    run = choose_run([mark == "#" for mark in pattern], step)
    return "".join("^" if index in run else " " for index in range(len(pattern))).rstrip()


# fmt: off
WORKED_BY_THE_LISTING = {
    "no hits": ("..........",
                ""),
    "one run": ("..#######.",
                "  ^^^^^^^"),
    "a run of 18° is frozen at its gap, though a longer one follows":
               ("######.#########",
                "^^^^^^"),
    "a run of exactly 15° is abandoned, and the hit that shows the gap is lost":
               ("#####.########",
                "       ^^^^^^^"),
    "losing that hit takes seven hits under the threshold":
               ("#.#######",
                "   ^^^^^^"),
    "an abandoned run stands when no other starts":
               ("###..#...",
                "^^^"),
    "a later, shorter run replaces it":
               ("####.#.#.",
                "       ^"),
    "a short run at the end is never abandoned":
               ("......###",
                "      ^^^"),
}
# fmt: on


@pytest.mark.parametrize("case", WORKED_BY_THE_LISTING)
def test_the_run_is_the_listings(case):
    pattern, expected = WORKED_BY_THE_LISTING[case]
    assert marked(pattern) == expected


def test_the_short_run_limit_is_in_degrees():
    assert marked("##.####", step=7.5) == "    ^^^"
    assert marked("##.####", step=8) == "^^"


def listing(hits, step):
    """Lines 2 to 27 of Algorithm 1, with their own variables."""
    started, count, cumulative, previous = False, 0, 0, None
    for angle, hit in zip(range(-40, 41, step), hits, strict=False):
        if hit:
            if not started:
                cumulative, count, started, previous = angle, 1, True, angle
            elif angle - previous == step:
                cumulative, count, previous = cumulative + angle, count + 1, angle
            elif count * step <= 15:
                started = False
    return count, cumulative


@given(st.lists(st.sampled_from([True, True, True, False]), min_size=81, max_size=81), st.integers(1, 20))
def test_any_hits_give_the_listings_count_and_sum(hits, step):
    angles = sweep_angles(40, step)
    run = choose_run(hits[: len(angles)], step)
    assert (len(run), sum(angles[index] for index in run)) == listing(hits, step)


def test_the_papers_angles_run_from_minus_40_to_38():
    assert sweep_angles(40, 3) == list(range(-40, 39, 3))
