"""How exact `sweep` is on the evaluation sets.

python benchmarks/sweep_accuracy.py DATA [--sets bioid bioid:spun ...] [--variants default paper ...]
"""

import argparse

from datasets import open_set

from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.runs import run_for
from eyeline.core.evaluation.scoring import score_layer

VARIANTS = {"default": {}, "paper": {"preset": "paper"}, "eyenet": {"candidates": "eyenet"}}
FURTHER_VARIANTS = {"paper-20px": {"preset": "paper", "min_face_share": 0}}
COLUMNS = ("Set", "Variant", "MAE", "RMSE", "STD", "Always 0°", "Precision", "Recall", "F1", "F1 ±9°")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--sets", nargs="+", default=["bioid", "bioid:spun", "cmu-rotated"])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS | FURTHER_VARIANTS, default=list(VARIANTS))
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--seed", type=int, default=1, help="of the spin; 0 was used in tuning")
    arguments = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for label in arguments.sets:
        with open_set(
            arguments.data, label.removesuffix(":spun"), label.endswith(":spun"), arguments.seed
        ) as project:
            for variant in arguments.variants:
                run = run_for(project, "sweep", (VARIANTS | FURTHER_VARIANTS)[variant])
                run_batch(project, run, jobs=arguments.jobs)
                figures = score_layer(project, run)
                roll = figures.roll
                angles = [f"{value:.2f}°" for value in (roll.mae, roll.rmse, roll.std, roll.baseline_mae)]
                rates = figures.precision, figures.recall, figures.f1, figures.f1_within_9
                cells = [label, variant, *angles, *("" if r is None else f"{r:.3f}" for r in rates)]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
