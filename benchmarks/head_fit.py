"""The fitted head's error on AFLW2000, from that set's own points. Usage: head_fit.py FOLDER_OF_MAT_FILES"""

import sys
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from eyeline.core import Face, Points, built_in_scheme
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.rotations import angles_of, rotation_of
from eyeline.core.labelling.head_fit import fit_head

rows = {"five": [], "ibug68": []}
for file in sorted(Path(sys.argv[1]).rglob("*.mat")):
    data = loadmat(file)
    if np.degrees(np.abs(angles := data["Pose_Para"][0, :3])).max() > 99:
        continue
    truth = Rotation.from_euler("XYZ", -angles)
    whole = Face(points=Points.of(built_in_scheme("ibug68"), data["pt3d_68"][:2].T))
    for name, errors in rows.items():
        fit = fit_head(Face(points=whole.points_in(built_in_scheme(name))))
        _, yaw, pitch = wrap(np.array(fit[:3]) - angles_of(truth))
        geodesic = np.degrees((rotation_of(fit[:3]) * truth.inv()).magnitude())
        errors.append((abs(angles_of(truth)[1]) <= 60, yaw, pitch, geodesic))
for name, errors in rows.items():
    table = np.array(errors)
    for title, part in (("within 60°", table[table[:, 0] == 1]), ("beyond", table[table[:, 0] == 0])):
        _, yaw, pitch, geodesic = np.abs(part).mean(axis=0)
        bias = part[:, 2].mean()
        print(
            f"{name}, {title}: {len(part)} faces,",
            f"yaw {yaw:.1f}, pitch {pitch:.1f} ({bias:+.1f}), geodesic {geodesic:.1f}",
        )
