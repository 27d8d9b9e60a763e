"""Algorithm 1 of the paper, as a pure function of the hits."""

from collections.abc import Sequence

SHORT_RUN = 15.0  # degrees


def choose_run(hits: Sequence[bool], step: float) -> range:
    """The indices of the run of hits that the listing ends with. Its confidence is its length x `step`.

    A run longer than 15° is frozen at its first gap. A shorter one is abandoned when a later hit shows the
    gap. That hit does not start the next run, and the abandoned run stands until another hit does.
    """
    run, started = range(0), False
    for index, hit in enumerate(hits):
        if not hit:
            continue
        if not started:
            run, started = range(index, index + 1), True
        elif index == run.stop:
            run = range(run.start, index + 1)
        elif span(len(run), step) <= SHORT_RUN:
            started = False
    return run


def span(count: int, step: float) -> float:
    """Rounded, so that 150 steps of 0.1° are 15°."""
    return round(count * step, 6)
