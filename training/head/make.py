"""Writes the built-in schemes and the head that pose is fitted to, from ICT-FaceKit's mesh.

Usage: python training/head/make.py ict-heads.npz labels.csv
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np

from eyeline.core.geometry.rotations import rotation_of
from eyeline.core.scheme import Scheme

RESOURCES = Path(__file__).parents[2] / "resources"
KNOWN = {8: "chin", 30: "nose", 48: "right_mouth", 54: "left_mouth"}
KNOWN |= {36: "right_eye_outer", 39: "right_eye_inner", 42: "left_eye_inner", 45: "left_eye_outer"}
IBUG_KEYS = [KNOWN.get(place, f"ibug68:p{place}") for place in range(68)]
RIGHT, LEFT = tuple(range(36, 42)), tuple(range(42, 48))


def run(first, last, closed=False):
    return (*range(first, last + 1), *([first] if closed else []))


def facing(first, last):
    """Pairs from both ends of a run."""
    return [(first + step, last - step) for step in range((last - first + 1) // 2)]


def wflw_points():
    """Each as weights on iBUG's points. One with a single weight is that point."""

    def between(a, b, share=0.5):
        return {a: 1 - share, b: share}

    def same(*places):
        return [{place: 1.0} for place in places]

    def below(brow, lid):
        return between(brow, lid, 0.25)

    def eye(a):
        upper = [between(a, a + 1, 0.75), between(a + 1, a + 2), between(a + 3, a + 2, 0.75)]
        lower = [between(a + 3, a + 4, 0.75), between(a + 4, a + 5), between(a, a + 5, 0.75)]
        return [*same(a), *upper, *same(a + 3), *lower]

    jaw = [between(n // 2, n // 2 + 1) if n % 2 else {n // 2: 1.0} for n in range(33)]
    right_brow = [*same(17, 18, 19, 20, 21), below(21, 39), below(20, 38), below(19, 37), below(18, 36)]
    left_brow = [*same(22, 23, 24, 25, 26), below(25, 45), below(24, 44), below(23, 43), below(22, 42)]
    pupils = [dict.fromkeys(places, 1 / 6) for places in (RIGHT, LEFT)]
    return [
        *jaw,
        *right_brow,
        *left_brow,
        *same(*range(27, 36)),
        *eye(36),
        *eye(42),
        *same(*range(48, 68)),
        *pupils,
    ]


def schemes(front):
    """`front` holds iBUG's points as seen from the front, with y down."""
    right, left = front[list(RIGHT)].mean(axis=0), front[list(LEFT)].mean(axis=0)
    front = (front - (right + left) / 2) / (left - right)[0]

    def shape(points):
        return tuple((round(float(x), 4) + 0.0, round(float(y), 4) + 0.0) for x, y in points)

    def numbered(name, keys, **details):
        return Scheme(name=name, names=tuple(f"p{n}" for n in range(len(keys))), keys=tuple(keys), **details)

    five = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")
    yield Scheme.named(
        "five", five, lines=((3, 4),), shape=shape([(-0.5, 0), (0.5, 0), *front[[30, 48, 54]]])
    )
    eyes = (36, 45), (37, 44), (38, 43), (39, 42), (40, 47), (41, 46)
    lips = *facing(48, 54), *facing(55, 59), *facing(60, 64), (65, 67)
    yield numbered(
        "ibug68",
        IBUG_KEYS,
        lines=(
            *(run(0, 16), run(17, 21), run(22, 26), run(27, 30), run(31, 35)),
            *(run(*ends, closed=True) for ends in ((36, 41), (42, 47), (48, 59), (60, 67))),
        ),
        mirror_pairs=(*facing(0, 16), *facing(17, 26), *facing(31, 35), *eyes, *lips),
        right_eye=RIGHT,
        left_eye=LEFT,
        shape=shape(front),
    )
    weights = wflw_points()
    keys = [IBUG_KEYS[min(each)] if len(each) == 1 else f"wflw98:p{n}" for n, each in enumerate(weights)]
    loops = (33, 41), (42, 50), (60, 67), (68, 75), (76, 87), (88, 95)
    yield numbered(
        "wflw98",
        [*keys[:96], "right_eye", "left_eye"],
        lines=(run(0, 32), run(51, 54), run(55, 59), *(run(*ends, closed=True) for ends in loops)),
        mirror_pairs=(
            *facing(0, 32),
            *((33 + n, 46 - n) for n in range(5)),
            *((38 + n, 50 - n) for n in range(4)),
            *facing(55, 59),
            *((60 + n, 72 - n) for n in range(5)),
            *((65 + n, 75 - n) for n in range(3)),
            *((a + 28, b + 28) for a, b in lips),
            (96, 97),
        ),
        right_eye=(96,),
        left_eye=(97,),
        shape=shape(sum(share * front[place] for place, share in each.items()) for each in weights),
    )


def with_eye_centres(points):
    centres = [points[..., list(places), :].mean(axis=-2, keepdims=True) for places in (RIGHT, LEFT)]
    return np.concatenate([points, *centres], axis=-2).astype(np.float32)


def nose_tip(head, rows):
    """Where the tip lies in photos of known pose, once the eyes' and the mouth's corners are aligned.

    The mesh's own landmark is higher on the nose, which would read every face as looking down.
    """
    corners = {"right_eye_outer": 36, "right_eye_inner": 39, "left_eye_inner": 42, "left_eye_outer": 45}
    corners |= {"mouth_right": 48, "mouth_left": 54}
    centre, views, tips = head[list(corners.values())].mean(axis=0), [], []
    for row in rows:
        view = rotation_of([float(row[angle]) for angle in ("roll", "yaw", "pitch")]).as_matrix()[:2]
        *seen, tip = np.array(
            [(float(row[f"{name}_x"]), -float(row[f"{name}_y"])) for name in (*corners, "nose")]
        )
        model = (head[list(corners.values())] - centre) @ view.T
        scale = np.linalg.norm(model) / np.linalg.norm(seen - np.mean(seen, axis=0))
        views.append(view)
        tips.append((tip - np.mean(seen, axis=0)) * scale)
    return (centre + np.linalg.lstsq(np.vstack(views), np.concatenate(tips))[0]) * (0, 1, 1)


mesh = np.load(sys.argv[1])
landmarks = mesh["landmarks68"]
for scheme in schemes(mesh["vertices"][landmarks, :2].astype(float) * (1, -1)):
    members = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in scheme.as_dict().items())
    (RESOURCES / "schemes" / f"{scheme.name}.json").write_text("{\n" + ",\n".join(members) + "\n}\n")
mean = with_eye_centres(mesh["vertices"][landmarks])
labels = csv.DictReader(Path(sys.argv[2]).read_text().splitlines())
mean[30] = nose_tip(mean, [row for row in labels if row["archive"] == "london.zip" and row["yaw"]])
np.savez_compressed(
    RESOURCES / "models" / "head" / "head.npz",
    keys=[*IBUG_KEYS, "right_eye", "left_eye"],
    mean=mean,
    identity=with_eye_centres(mesh["identity"][:, landmarks]),
    expression=with_eye_centres(mesh["expression"][:, landmarks]),
)
