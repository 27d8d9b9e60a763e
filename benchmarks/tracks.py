"""Count identity switches where real portraits cross, and time the tracks of an hour of results.

python benchmarks/tracks.py crossings PORTRAITS [CLIPS] [SEED] | hour
"""

import math
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from clips import crossing
from video import long_clip

from eyeline import core
from eyeline.core.evaluation.time_series import follow
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.tracks.linking import link
from eyeline.core.labelling.tracks.tracks import TrackCache

T = TypeVar("T")
RATE = 30
KINDS = ("passing", "one still", "overtaking", "three", "turning back")


def paths_of(kind: str, random: np.random.Generator) -> Floats:
    """Heads that meet in the middle at 1 to 4 sizes a second, with a sway."""
    speed = random.uniform(1, 4)
    times = np.arange(-2.2 / speed, 2.2 / speed, 1 / RATE)
    ahead, back = speed * times, -random.uniform(0.5, 1) * speed * times
    ways = {
        "passing": [ahead, back],
        "one still": [ahead, 0 * times],
        "overtaking": [1.3 * ahead, 0.4 * ahead],
        "three": [ahead, back, 0.3 + 0 * times],
        "turning back": [np.hypot(ahead, 0.6) - 0.5, 0.5 - np.hypot(back, 0.6)],
    }[kind]
    heads = []
    for way in random.permutation(ways):
        sway = np.sin(random.uniform(2, 6, (3, 1)) * times + random.uniform(0, 7, (3, 1)))
        x, y = 240 + 70 * way + 5 * sway[0], 120 + random.uniform(-12, 12) + 4 * sway[1]
        heads.append([x, y, random.uniform(62, 78) + 0 * times, 10 * sway[2]])
    return np.transpose(heads, (2, 0, 1))


def found_in(portraits: str, clips: int, seed: int) -> Iterator[tuple[str, Floats]]:
    """For each clip, `eyenet`'s faces: frame, x, y, size, angles, and the nearest head, or -1."""
    estimator, random = core.create_estimator("eyenet"), np.random.default_rng(seed)
    files = sorted(Path(portraits).iterdir())
    for kind in KINDS * (clips // len(KINDS)):
        paths, rows = paths_of(kind, random), []
        photos = [core.load_image(files[at], 400) for at in random.choice(len(files), paths.shape[1], False)]
        heads = [(photo, max(estimator.estimate(photo).faces, key=lambda f: f.size)) for photo in photos]
        for number, (pixels, truths) in enumerate(crossing(heads, paths)):
            for face in estimator.estimate(pixels).faces:
                # Where two heads coincide, it is the one in front that can be seen.
                apart = [math.dist(face.centre, t.centre) / t.size - 0.1 * at for at, t in enumerate(truths)]
                head = np.argmin(apart) if min(apart) < 0.3 else -1
                rows.append((number, face.x, face.y, face.size, face.roll, face.yaw, face.pitch, head))
        yield kind, np.array(rows)


def count_faults(people: Floats, tracks: Floats) -> Counter[str]:
    """A switch is a track that goes on with another person. A break is a person who gets a further track."""
    tracks, people = tracks[people >= 0], people[people >= 0]
    switches = sum(a != b for each in set(tracks) for a, b in pairwise(people[tracks == each]))
    ends = sum(people[tracks == each][0] != people[tracks == each][-1] for each in set(tracks))
    switches, ends = int(switches), int(ends)
    breaks = max(0, len(set(tracks)) - len(set(people)))
    return Counter(clips=1, faces=len(people), switches=switches, ends_as_another=ends, breaks=breaks)


def crossings(_: Path, portraits: str, clips: str = "50", seed: str = "2") -> None:
    totals = {(kind, every): Counter[str]() for kind in KINDS for every in (1, 5)}
    for kind, rows in found_in(portraits, int(clips), int(seed)):
        for every in (1, 5):
            frames, x, y, size, *angles, people = rows[rows[:, 0] % every == 0].T
            tracks = link(frames.astype(int), frames / RATE, x, y, size, np.column_stack(angles))
            totals[kind, every].update(count_faults(people, tracks))
    for (kind, every), total in totals.items():
        print(f"{kind}, every {every}:", ", ".join(f"{count} {what}" for what, count in total.items()))


def store_hour(project: core.Project) -> core.Layer:
    """Two people who cross every 7.5 s, with jitter. One is hidden meanwhile, and 2% of faces are missed."""
    run, random, results = (
        project.add_layer(core.Layer(name="run", is_run=True)),
        np.random.default_rng(0),
        [],
    )
    for number, frame in enumerate(project.images()):
        swing, faces = 110 * math.sin(number * math.pi / 225), []
        for who, x in enumerate((160 + swing, 160 - swing)):
            if random.random() > 0.02 and not (who and abs(swing) < 15):
                dx, dy, roll, yaw = random.normal(0, 1, 4).tolist()
                angles = {"roll": roll + 20 * who, "yaw": yaw + swing / 3, "pitch": dy}
                faces.append(
                    core.Face.from_eyes(
                        (x + dx - 10, 120 + dy),
                        (x + dx + 10, 120 + dy),
                        note=str(who),
                        confidence=random.random(),
                        **angles,
                    )
                )  # type: ignore[arg-type]
        results.append(core.Result(frame, faces))
    project.store_results(run, results)
    return run


def hour(scratch: Path) -> None:
    def timed(what: str, work: Callable[[], T]) -> T:
        began, result = time.process_time(), work()
        print(f"{what}: {time.process_time() - began:.2f} s of CPU")
        return result

    with core.Project.open(long_clip(scratch, 60)) as project:
        run, clip = store_hour(project), core.Clip.of(project, project.images()[0])
        cache = TrackCache(project, clip)
        tracks, labels = timed("read and link", lambda: cache.current(run)), cache.current(project.layer())
        faces = project.all_faces(run)
        people = np.array([int(face.note) for id_ in sorted(faces) for face in faces[id_]])
        print(len(tracks.names), "tracks;", *count_faults(people, tracks.numbers).items())  # type: ignore[arg-type]
        del faces
        cache.note_change([run.id], [clip.frames[500].id])
        timed("again after one new result", lambda: cache.current(run))
        series = timed("follow a track", lambda: follow([labels, tracks], "track 1", 1))
        timed("smooth it", lambda: series[1].smoothed(clip.times))
        timed("least certain frame", lambda: next(core.least_certain(project, labels, tracks)))
        timed("accept it", lambda: project.apply(core.accept_track(project, labels, tracks, "track 1").edit))


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {"crossings": crossings, "hour": hour}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        jobs[sys.argv[1]](Path(temporary), *sys.argv[2:])
