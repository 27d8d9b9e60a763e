"""Count how often an import's check stops good labels and labels with a fault.

    python benchmarks/import_check.py DATA [--half first|second] [--trials N] [--unknown] [SET...]

DATA holds each set unpacked as NAME/. A trial takes 5, 12 or 30 images from one half of a set, changes their
eyes and gives them to the check. Thresholds are tuned on the first half only. With --unknown eyenet finds
nothing, so that people stand for subjects that it does not know.
"""

import argparse
import functools
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np

from eyeline.core.face import Face
from eyeline.core.formats.checking import sample
from eyeline.core.formats.checking.verdict import check_placement
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.formats.placement import Placement
from eyeline.core.geometry.plane import Floats
from eyeline.core.progress import UNWATCHED
from eyeline.core.store.project import Project

SETS = {
    "bioid": "bioid",
    "mtfl-lfw": "mtfl",
    "lfpw-test": "pts",
    "cmu-rotated": "cmu",
    "cmu-upright-a": "cmu",
    "aflw2000-quarter": "aflw2000",
    "cats": "cat",
}
_PART_SIZES = (5, 12, 30)
_RANDOM = np.random.default_rng(0)

Eyes = list[Floats]  # for each image: its faces, their right and left eye, and x and y
Change = Callable[[Eyes, list[Floats]], Eyes]  # also given each image's size


def each_image(change: Callable[[Floats, Floats], Floats]) -> Change:
    return lambda eyes, sizes: list(map(change, eyes, sizes))


def swapped(share: float) -> Change:
    def change(eyes: Eyes, _: list[Floats]) -> Eyes:
        faces = np.concatenate(eyes)
        chosen = _RANDOM.permutation(len(faces))[: round(share * len(faces))]
        faces[chosen] = faces[chosen, ::-1]
        return np.split(faces, np.cumsum([len(each) for each in eyes[:-1]]))

    return change


def scaled(factor: float) -> Change:
    return each_image(lambda eyes, _: (eyes + 0.5) * factor - 0.5)


def distance(eyes: Floats) -> Floats:
    return np.asarray(np.linalg.norm(eyes[:, :1] - eyes[:, 1:], axis=2, keepdims=True))


def noisy(share: float, step: float = 0) -> Change:
    return each_image(lambda eyes, _: eyes + step + share * distance(eyes) * _RANDOM.normal(size=eyes.shape))


def shuffled(eyes: Eyes, _: list[Floats]) -> Eyes:
    order = _RANDOM.permutation(len(eyes))
    return [eyes[at] for at in np.roll(order, 1)[np.argsort(order)]]


CASES: dict[str, Change] = {
    "unchanged": scaled(1),
    "another idea of an eye": each_image(
        lambda e, _: e + 0.06 * (e - e[:, ::-1]) - (0, 0.07) * distance(e) + 1
    ),
    "careless clicks": noisy(0.06),
    "a tenth swapped": swapped(0.1),
    "poor predictions": noisy(0.15, 2),
    "all swapped": swapped(1),
    "40% swapped": swapped(0.4),
    **{f"scaled by {factor}": scaled(factor) for factor in (0.5, 0.8, 0.95, 1.05, 1.25, 2)},
    "mirrored": each_image(lambda eyes, size: eyes[:, ::-1] * (-1, 1) + (size[0] - 1, 0)),
    "letterboxed": each_image(lambda e, size: (e + 0.5 + (max(size) - size) / 2) / max(size) * size - 0.5),
    "shifted by a row": lambda eyes, _: [eyes[-1], *eyes[:-1]],
    "shuffled": shuffled,
    "outer corners": each_image(lambda eyes, _: eyes + 0.22 * (eyes - eyes[:, ::-1])),
    "inner corners": each_image(lambda eyes, _: eyes - 0.22 * (eyes - eyes[:, ::-1])),
}


def labelled(project: Project) -> list[ImportedImage]:
    faces = project.all_faces(project.layer())
    return [
        ImportedImage(image, image.path, project.root, "", 0, faces[image.id])
        for image in project.images()
        if image.id in faces and all(face.visible_eyes for face in faces[image.id])
    ]


def outcome(project: Project, part: list[ImportedImage], case: str) -> str | None:
    """None if the fault changes nothing, as letterboxing a square picture does not."""
    eyes = [np.array([face.visible_eyes for face in entry.faces]) for entry in part]
    changed = CASES[case](eyes, [np.array(project.size_of(entry.image)) for entry in part])
    if case == "letterboxed" and all(map(np.allclose, eyes, changed)):
        return None
    entries = [
        ImportedImage(e.image, e.name, e.file, "", 0, [Face.from_eyes(*map(tuple, f)) for f in rows.tolist()])
        for e, rows in zip(part, changed, strict=True)
    ]
    verdict = check_placement(project, entries, Placement("csv"), "predictions" in case, UNWATCHED)
    return "stopped" if verdict.cause else "warned" if verdict.doubt else "silent"


def trials(
    project: Project, pool: list[ImportedImage], count: int, is_unknown: bool
) -> dict[str, Counter[str]]:
    find, found = sample._faces_on, {}

    def faces_on(grey: np.ndarray, entry: ImportedImage, side: int) -> list[Face]:
        if (key := (entry.image.id, len(entry.faces) > 2)) not in found:
            found[key] = [] if is_unknown else find(grey, entry, side)
        return found[key]

    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    with (
        patch.multiple(sample, _faces_on=faces_on, _SECONDS=60),
        patch.object(project, "pixels", functools.cache(project.pixels)),
    ):
        for trial in range(count):
            part = [pool[at] for at in _RANDOM.permutation(len(pool))[: _PART_SIZES[trial % 3]]]
            for case in CASES:
                if result := outcome(project, part, case):
                    outcomes[case][result] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--half", choices=("first", "second"), default="second")
    parser.add_argument("--trials", type=int, default=15)
    parser.add_argument("--unknown", action="store_true")
    arguments = parser.parse_intermixed_args()
    results = {}
    for name in arguments.sets:
        [folder] = (arguments.data / name).iterdir()
        with tempfile.TemporaryDirectory() as scratch, Project.open(folder, Path(scratch, "p")) as project:
            import_labels(project, folder, ImportOptions(format=SETS[name], check=False))
            entries, start = labelled(project), time.process_time()
            verdict = check_placement(project, entries, Placement("csv"), False, UNWATCHED)
            print(f"{name}, whole: {time.process_time() - start:.2f} s", *verdict, flush=True)
            middle = len(entries) // 2
            pool = entries[:middle] if arguments.half == "first" else entries[middle:]
            results[name] = trials(project, pool, arguments.trials, arguments.unknown)
    print(f"{'stopped/warned/silent':24}", *(f"{name[:11]:>11}" for name in (*results, "all")))
    for case in CASES:
        counts = [outcomes[case] for outcomes in results.values()]
        cells = (f"{c['stopped']}/{c['warned']}/{c['silent']}" for c in (*counts, sum(counts, Counter())))
        print(f"{case:24}", *(f"{cell:>11}" for cell in cells))


if __name__ == "__main__":
    main()
