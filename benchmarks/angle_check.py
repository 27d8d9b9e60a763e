"""How often the check of angle conventions stops a right file, and how often it passes a wrong one.

    python benchmarks/angle_check.py AFLW2000_FOLDER [--trials N]

The folder must be a project with the set's labels. A file is their poses, with noise in its own convention.
"""

import argparse
from collections.abc import Callable

import numpy as np

from eyeline.core import Project, create_estimator
from eyeline.core.geometry.convention_fit import better_convention
from eyeline.core.geometry.conventions import OURS, Convention
from eyeline.core.geometry.plane import Floats
from eyeline.core.matching import match_faces

WRONG = ("aflw2000", "openface", "-yaw", "-pitch", "-roll", "radians", "yaw=pitch", "aflw2000,-yaw")
NOISES = (0, 3, 10)  # degrees, the standard deviation in each angle
CASES = (("labels", 10), ("labels", 50), ("labels", 400), ("eyenet", 40))
random = np.random.default_rng(0)


def poses(folder: str) -> tuple[Floats, Floats]:
    """Yaw, pitch and roll of each label that is not ignored, and eyenet's for the same face."""
    eyenet, rows = create_estimator("eyenet"), []
    with Project.open(folder) as project:
        labels = project.all_faces(project.layer())
        for image in project.images():
            pair = match_faces(labels[image.id], eyenet.estimate(project.pixels(image)).faces)[0]
            if pair.truth and not pair.truth.ignored:
                rows.append([(f.yaw, f.pitch, f.roll) if f else (None,) * 3 for f in pair])
    table = np.array(rows, float)
    return table[:, 0], table[:, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--trials", type=int, default=20)
    arguments = parser.parse_args()
    truth, eyenet = poses(arguments.folder)

    def noisy(convention: Convention, noise: float) -> Callable[[], Floats]:
        scale = np.radians(noise) if convention.radians else noise
        return lambda: convention.named_from_ours(truth) + random.normal(0, scale, truth.shape)

    def show(title: str, make: Callable[[], Floats], right: Convention | None = None) -> None:
        cells = []
        for name, count in CASES:
            found = []
            for _ in range(arguments.trials):
                rows, reference = (
                    random.choice(len(truth), count, False),
                    truth if name == "labels" else eyenet,
                )
                found.append(better_convention(make()[rows], reference[rows]))
            named = sum(bool(each and right and same(each.convention, right)) for each in found)
            cells.append(f"{sum(map(bool, found))}" + (f" ({named})" if right else ""))
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    def same(one: Convention, other: Convention) -> bool:
        return np.allclose(one.named_from_ours(truth), other.named_from_ours(truth))

    print(f"Files stopped of {arguments.trials}, and in brackets those given the right option")
    print(f"| File | {' | '.join(f'{count} faces, {name}' for name, count in CASES)} |")
    for noise in (3, 10, 30):
        show(f"Ours, noise {noise}°", noisy(OURS, noise))
    show("Ours, noise 5° and a bias of 10°", lambda: noisy(OURS, 5)() + random.normal(0, 10, 3))
    show("Ours, halved, noise 5°", lambda: noisy(OURS, 10)() / 2)
    show("Ours, with a roll of 0°, noise 3°", lambda: noisy(OURS, 3)() * (1, 1, 0))
    show("Ours, of other faces", lambda: random.permutation(truth))
    show("eyenet's answers", lambda: eyenet)
    for words in WRONG:
        for noise in NOISES:
            show(f"`{words}`, noise {noise}°", noisy(Convention.parse(words), noise), Convention.parse(words))
    aflw = Convention.parse("aflw2000")
    show("eyenet's answers in `aflw2000`", lambda: aflw.named_from_ours(eyenet), aflw)


if __name__ == "__main__":
    main()
