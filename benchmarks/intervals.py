"""How often 95% intervals hold the true value, on simulated clips: python benchmarks/intervals.py"""

import numpy as np

from eyeline.core.evaluation.significance import flag_interval, mean_interval

SETS = 1000
SHARED, OWN = 3.0, 2.0  # deviations of a clip's error and of a frame's
SPREAD = float(np.hypot(SHARED, OWN))
TRUE = (SPREAD * (2 / np.pi) ** 0.5,) * 2 + (0.0, 0.9)


def covers(random: np.random.Generator, clips: int, unevenness: float) -> list[bool] | None:
    lengths = np.maximum(2, (30 * random.lognormal(0, unevenness, clips)).astype(int))
    clusters = np.repeat(np.arange(clips), lengths)
    errors = random.normal(0, SHARED, clips)[clusters] + random.normal(0, OWN, len(clusters))
    intervals = (
        mean_interval(np.abs(errors)),
        mean_interval(np.abs(errors), clusters),
        mean_interval(errors, clusters),
        flag_interval(errors < 1.2816 * SPREAD, clusters),
    )
    held = [ends[0] <= true <= ends[1] for ends, true in zip(intervals, TRUE, strict=True) if ends]
    return held if len(held) == len(TRUE) else None


if __name__ == "__main__":
    print("| Clips | MAE, taking frames alone | MAE | A difference of 0 | A share of 90% |")
    print("|---|---|---|---|---|")
    for clips, unevenness in ((5, 0), (10, 0), (50, 0), (10, 0.8), (50, 0.8)):
        random = np.random.default_rng(0)
        held = [each for _ in range(SETS) if (each := covers(random, clips, unevenness))]
        name = f"{clips} of {'uneven lengths' if unevenness else '30 frames'}"
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in np.mean(held, axis=0))} |")
