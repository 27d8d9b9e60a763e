"""Draw the pictures of docs/angles.md, with the conversions that Eyeline itself uses.

python scripts/angle_pictures.py
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial.transform import Rotation

from eyeline.core.face import Face
from eyeline.core.geometry.conventions import YAW_PITCH_ROLL, Angles, Convention
from eyeline.core.wire_head import wire_head

FOLDER = Path(__file__).parent.parent / "docs" / "images"
CELL, SHARPNESS = 190, 3  # pixels, and how many times larger it is drawn
TRIPLES = ((40, 0, 0), (0, 30, 0), (0, 0, 30), (70, 30, 0))


def of_angles(name: str) -> dict[str, Angles]:
    convention, poses = Convention.parse(name), {}
    for degrees in TRIPLES:
        values = np.radians(degrees).round(2) if convention.radians else np.array(degrees)
        caption = ", ".join(f"{angle} {v:g}" for angle, v in zip(YAW_PITCH_ROLL, values, strict=True) if v)
        poses[caption] = convention.to_ours(values)
    return poses


def of_matrices(name: str) -> dict[str, Angles]:
    turns = {axis: Rotation.from_euler(axis, 30, degrees=True).as_matrix() for axis in "xyz"}
    return {f"30° about {axis}": Convention.parse(name).to_ours(turn) for axis, turn in turns.items()}


def strip(poses: dict[str, Angles]) -> Image.Image:
    side = CELL * SHARPNESS
    picture = Image.new("RGB", (side * len(poses), side), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15 * SHARPNESS)
    for column, (caption, (yaw, pitch, roll)) in enumerate(poses.items()):
        face = Face(x=0, y=0, size=0.56 * side, yaw=yaw, pitch=pitch, roll=roll)
        skull, features = (np.array(segments) for segments in wire_head(face))
        middle = (skull.min(axis=(0, 1)) + skull.max(axis=(0, 1))) / 2
        shift = np.array([(column + 0.5) * side, 0.42 * side]) - middle
        for segments, colour, width in ((skull, "#b4bcc6", 1), (features, "#1f4e8c", 2)):
            for segment in segments + shift:
                pen.line(segment.ravel().tolist(), colour, width * SHARPNESS)
        pen.text(((column + 0.5) * side, 0.94 * side), caption, "black", font, anchor="mm")
    return picture.reduce(SHARPNESS)


def main() -> None:
    strips = {name: of_angles(name) for name in ("eyeline", "aflw2000", "openface")}
    strips |= {name: of_matrices(name) for name in ("mediapipe", "opencv", "6drepnet")}
    for name, poses in strips.items():
        strip(poses).save(FOLDER / f"angles-{name}.webp", quality=90)


if __name__ == "__main__":
    main()
