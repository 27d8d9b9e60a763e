"""`learned` on the evaluation sets, as the mean of seeded draws of the labels, tested on the rest.

python benchmarks/learned.py DATA [--dlib PYTHON] [--no-faces FOLDER] [--draws 5] [--parts points ...]
"""

import argparse
import pickle
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from learned_cases import Photo, collage, false_colour, load, without_faces
from scipy.stats import spearmanr

from eyeline.core import Face, Image, Learned, Scheme
from eyeline.core.estimators.learned.examples import Example, Label
from eyeline.core.estimators.learned.learning.learner import Learner
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.warp import turn_image
from eyeline.core.labelling.points.placing import with_points_moved
from eyeline.core.labelling.points.pulling import Pulling
from eyeline.core.matching import match_faces

CASES = (
    ("cats", 10),
    ("bioid", 10),
    ("mtfl-lfw", 10),
    ("lfpw-test", 10),
    ("lfpw-test", 50),
    ("lfpw-test", 150),
)


class Clock:
    def __init__(self) -> None:
        self._started = np.array([time.perf_counter(), time.process_time()])

    def read(self) -> Floats:
        """Seconds on the wall and of CPU."""
        return np.array([time.perf_counter(), time.process_time()]) - self._started


def teach(scheme: Scheme, photos: list[Photo], learner: Learner | None = None) -> Learned:
    examples = [
        Example(Image(number, ""), tuple(Label.of(face, scheme) for face in photo.faces))
        for number, photo in enumerate(photos)
    ]
    return Learned(model=(learner or Learner()).update(scheme, examples, lambda i: photos[i.id].pixels))


def draws(photos: list[Photo], labels: int) -> Iterator[tuple[list[Photo], list[Photo]]]:
    for seed in range(ARGUMENTS.draws):
        shuffled = [photos[n] for n in np.random.default_rng(seed).permutation(len(photos))]
        yield shuffled[:labels], shuffled[labels:][: ARGUMENTS.most_tested]


def errors_of(scheme: Scheme, truth: Face, xy: Floats | None) -> tuple[float, float]:
    """The worse eye over the IPD, and the points' mean: over the outer eye corners if there are 68."""
    if xy is None:
        return np.inf, np.inf
    true = truth.points_in(scheme).xy
    eyes = [
        np.linalg.norm((xy - true)[list(eye)].mean(axis=0)) for eye in (scheme.right_eye, scheme.left_eye)
    ]
    unit = np.linalg.norm(true[36] - true[45]) if len(scheme) == 68 else truth.ipd
    return max(eyes) / truth.ipd, np.linalg.norm(xy - true, axis=1).mean() / unit


def figures(errors: list[tuple[float, float]]) -> list[float]:
    eyes, points = np.transpose(errors)
    return [
        np.median(eyes),
        np.mean(eyes < 0.1),
        np.median(points),
        points[points < np.inf].mean(),
        np.isinf(eyes).mean(),
    ]


def show(name: str, rows: list[list[float]], titles: str) -> None:
    means = zip(titles.split(), np.mean(rows, axis=0), strict=False)
    print(f"{name}:", ", ".join(f"{title} {value:.4g}" for title, value in means), flush=True)


def by_dlib(scheme: Scheme, training: list[Photo], testing: list[Photo]) -> list[float]:
    def boxed(photo: Photo) -> tuple[object, ...]:
        [face] = photo.faces
        xy = face.points_in(scheme).xy
        both = np.vstack([xy, face.corners])
        return photo.pixels, np.rint([*both.min(axis=0), *both.max(axis=0)]).astype(int).tolist(), xy.tolist()

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "job").write_bytes(
            pickle.dumps([list(map(boxed, s)) for s in (training, testing)])
        )
        script = Path(__file__).with_name("learned_dlib.py")
        subprocess.run([ARGUMENTS.dlib, script, file, ARGUMENTS.dlib_settings], check=True)
        answers, seconds = pickle.loads(file.read_bytes())
    pairs = zip(testing, answers, strict=True)
    return [*figures([errors_of(scheme, photo.faces[0], np.array(xy)) for photo, xy in pairs]), *seconds]


def measure(scheme: Scheme, estimator: Learned, testing: list[Photo]) -> list[float]:
    """The figures, then the median CPU seconds of an image, and how well the confidence ranks the errors."""
    errors, seconds, confidences = [], [], []
    for pixels, faces in testing:
        clock = Clock()
        found = match_faces(faces, estimator.estimate(pixels).faces)[0][1]
        seconds.append(clock.read()[1])
        errors.append(errors_of(scheme, faces[0], found and found.points_in(scheme).xy))
        confidences.append(found.confidence if found else 0)
    return [*figures(errors), np.median(seconds), -spearmanr(confidences, np.array(errors)[:, 1])[0]]


FIGURES = "eye-median eyes-within-0.1 points-median points-mean missed"


def points() -> None:
    for name, labels in (case for case in CASES if case[1] <= ARGUMENTS.most_labels):
        scheme, photos = load(ARGUMENTS.data, name)
        ours, theirs = [], []
        for training, testing in draws(photos, labels):
            clock = Clock()
            estimator, seconds = teach(scheme, training), clock.read()
            ours.append([*measure(scheme, estimator, testing), *seconds])
            if ARGUMENTS.dlib and labels == 10:
                theirs.append(by_dlib(scheme, training, testing))
        show(f"{name}, {labels} labels", ours, f"{FIGURES} image-cpu rank learning learning-cpu")
        if theirs:
            show("  dlib", theirs, f"{FIGURES} learning learning-cpu")


def harder() -> None:
    """Without eyenet's help, and with the first of ten labels wrong."""
    for name in ("bioid", "mtfl-lfw"):
        scheme, photos = load(ARGUMENTS.data, name)
        rows = [
            measure(scheme, Learned(model=replace(teach(scheme, training).model, guide=None)), testing)
            for training, testing in draws(photos, 10)
        ]
        show(f"{name}, without eyenet", rows, FIGURES)
    scheme, photos = load(ARGUMENTS.data, "cats")
    faults = {
        "sides swapped": lambda face: face.with_sides_swapped(),
        "an eye a third of the IPD off": lambda f: with_points_moved(f, scheme, [0], (0, f.ipd / 3)),
        "beside the face": lambda f: with_points_moved(f, scheme, range(len(scheme)), (0, 1.5 * f.size)),
    }
    for fault, spoil in faults.items():
        rows = [
            measure(scheme, teach(scheme, [Photo(first.pixels, [spoil(first.faces[0])]), *others]), testing)
            for (first, *others), testing in draws(photos, 10)
        ]
        show(f"cats, one label with {fault}", rows, FIGURES)


def collages() -> None:
    empty = without_faces(ARGUMENTS.no_faces, 10) if ARGUMENTS.no_faces else []
    for name, labels in (("cats", 10), ("bioid", 20)):
        scheme, photos = load(ARGUMENTS.data, name)
        others = empty if name == "cats" else [Photo(false_colour(each.pixels), []) for each in empty]
        rows, random = [], np.random.default_rng(1)
        for training, testing in draws(photos, labels):
            estimator, pairs, clock = teach(scheme, training), [], Clock()
            for pixels, faces in (pictures := [*(collage(testing, random) for _ in range(10)), *others]):
                pairs += match_faces(faces, estimator.estimate(pixels).faces)
            true, found = (sum(bool(pair[side]) for pair in pairs) for side in (0, 1))
            hits = sum(map(all, pairs))
            rows.append(
                [2 * hits / (true + found), hits / true, hits / found, clock.read()[1] / len(pictures)]
            )
        show(f"collages of {name}, {labels} labels", rows, "F1 recall precision image-cpu")


def annotator() -> None:
    """It labels three faces by hand. Then it corrects the worst point of each proposal until none is off."""
    scheme, photos = load(ARGUMENTS.data, "lfpw-test")
    rows = []
    for training, _ in draws(photos, 200):
        learner, labelled, clicks, updates = Learner(), training[:3], 3 * len(scheme), []
        for pixels, [truth] in training[3:]:
            clock = Clock()
            estimator = teach(scheme, labelled, learner)
            updates.append(clock.read()[0])
            face, pulling = match_faces([truth], estimator.estimate(pixels).faces)[0][1], Pulling()
            clicks += 0 if face else len(scheme)
            while face:
                steps = truth.points_in(scheme).xy - face.points_in(scheme).xy
                worst = int(np.hypot(*steps.T).argmax())
                if np.hypot(*steps[worst]) <= 0.1 * truth.ipd:
                    break
                face, clicks = (
                    pulling.dragged(face, scheme, worst, tuple(steps[worst]), not face.eyes_source),
                    clicks + 1,
                )
            labelled.append(Photo(pixels, [face or truth]))
        rows.append([clicks / len(scheme) / len(training), np.median(updates), np.percentile(updates, 95)])
    show("annotator on lfpw-test", rows, "share-of-clicks update-median update-95th")


def thousand() -> None:
    """From turned copies of LFPW. Run it alone for the memory."""
    scheme, photos = load(ARGUMENTS.data, "lfpw-test")
    angles = np.random.default_rng(0).uniform(-20, 20, 1005)
    turned = [(photos[n % len(photos)], angle) for n, angle in enumerate(angles)]
    examples = [
        Example(Image(n, ""), (Label.of(faces[0].transformed(turn_image(pixels, angle)[1]), scheme),))
        for n, ((pixels, faces), angle) in enumerate(turned)
    ]
    learner = Learner()
    for count in range(1000, 1006):
        clock = Clock()
        learner.update(
            scheme, examples[:count], lambda i: turn_image(turned[i.id][0].pixels, angles[i.id])[0]
        )
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        show(f"to {count} labels", [[*clock.read(), megabytes]], "seconds cpu megabytes")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (points, harder, collages, annotator, thousand)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--dlib", metavar="PYTHON")
    parser.add_argument("--dlib-settings", choices=("default", "example"), default="default")
    parser.add_argument("--most-labels", type=int, default=150)
    parser.add_argument("--no-faces", type=Path, metavar="FOLDER")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--most-tested", type=int)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    ARGUMENTS = parser.parse_args()
    for part in ARGUMENTS.parts:
        PARTS[part]()
