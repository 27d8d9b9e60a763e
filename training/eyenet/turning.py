"""New views of the photos, whose pose is exact up to full profile: each is drawn on a 3D head and turned."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from eyeline.core.geometry.frame import Frame, as_complex
from training.eyenet.matte import over
from training.eyenet.store import (
    CANVAS,
    CENTRE_POINTS,
    FACE_FRAME,
    FAIRFACE,
    LONDON,
    POINTING,
    TURNED,
    Grey,
    Store,
    rotation_matrix,
    set_rotation,
    yaw_of,
)
from training.eyenet.surroundings import Surroundings

Floats = NDArray[np.floating]

# Face Mesh's numbers: of the store's points, of some that iBUG has too, and of those that shape the head.
MESH_POINTS = [468, 473, 4, 61, 291, 33, 263, 133, 362, 152]
IBUG_IN_MESH = {8: 152, 27: 168, 30: 4, 33: 2, 36: 33, 39: 133, 42: 362, 45: 263, 48: 61, 54: 291}
ANCHORS = [
    *MESH_POINTS, 168, 2, 0, 17, 10, 70, 300, 105, 334, 129, 358, 50, 280, 199,
    54, 284, 234, 454, 58, 288, 150, 379,
]  # fmt: skip
SPECKS, IDENTITIES = 90_000, 24
WIDEST_SOURCE_YAW, MOST_TURN = 40, 66
TIGHT_CROP_SHARE = 0.4  # are cropped as FairFace's photos are, or such a crop would mean a slight turn


class Heads:
    """ICT-FaceKit's head as specks on its surface, in face units with y up, and level as the labels are."""

    def __init__(self, file: Path, frontal: Floats, rng: np.random.Generator) -> None:
        """`frontal` is the mean mesh of level faces."""
        mesh = np.load(file)
        vertices, triangles = mesh["vertices"].astype(np.float32), mesh["triangles"]
        corners = vertices[triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        middles = corners.mean(axis=1)
        areas = np.linalg.norm(normals, axis=1) * (middles[:, 1] > -11) * (middles[:, 2] > -2)
        chosen = rng.choice(len(areas), SPECKS, p=areas / areas.sum())
        shares = rng.dirichlet(np.ones(3), SPECKS)[..., None]

        marks, wanted = (
            vertices[mesh["landmarks68"][list(IBUG_IN_MESH)]],
            frontal[list(IBUG_IN_MESH.values())],
        )
        middle, wanted_middle = marks.mean(axis=0), wanted.mean(axis=0)
        level = Rotation.align_vectors(wanted - wanted_middle, marks - middle)[0].as_matrix()
        scale = np.linalg.norm((wanted - wanted_middle)[:, :2]) / np.linalg.norm((marks - middle)[:, :2])

        def specks(shape: Floats) -> Floats:
            spread = (shape[triangles[chosen]] * shares).sum(axis=1)
            return np.asarray((spread - middle) @ level.T * scale + wanted_middle, np.float32)

        mean = specks(vertices)
        self.shapes = [
            specks(vertices + np.tensordot(rng.normal(0, 1, len(mesh["identity"])), mesh["identity"], 1))
            for _ in range(IDENTITIES)
        ]
        self.normals = (normals[chosen] / areas[chosen, None] @ level.T).astype(np.float32)
        self.anchors = KDTree(mean).query(frontal[ANCHORS])[1]
        # A move of the anchors spreads smoothly over the head.
        reach = np.exp(-cdist(mean, mean[self.anchors]) / 0.6)
        self.spread = (reach @ np.linalg.inv(reach[self.anchors] + 0.004 * np.eye(len(ANCHORS)))).astype("f4")
        self.is_face = np.clip((mean[:, 2] + 0.22) / 0.08, 0, 1) * (mean[:, 1] < 0.5)
        self.above_neck = np.clip((mean[:, 1] + 0.62) / 0.1, 0, 1)

    def turned(self, canvas: Grey, seen: Floats, pose: Floats, turn: Floats, identity: int) -> tuple:
        """The picture, its matte and the store's points. `seen` has the anchors' places, with y up."""
        posed = self.shapes[identity] @ pose.T.astype(np.float32)
        posed[:, :2] += (seen - posed[self.anchors, :2]).mean(axis=0)
        posed[:, :2] += self.spread @ (seen - posed[self.anchors, :2]).astype(np.float32)
        points = np.c_[seen, posed[self.anchors, 2]][: len(MESH_POINTS)] @ turn.T
        centre = points[CENTRE_POINTS].mean(axis=0)

        (facing,) = np.nonzero(self.normals @ (turn @ pose)[2].astype(np.float32) > -0.15)
        source, target = posed[facing], posed[facing] @ turn.T.astype(np.float32) - centre.astype(np.float32)
        x, y = (
            np.rint(FACE_FRAME.centre.real + FACE_FRAME.size * each) for each in (target[:, 0], -target[:, 1])
        )
        pixel = (y.clip(0, CANVAS - 1) * CANVAS + x.clip(0, CANVAS - 1)).astype(int)
        nearest = np.full(CANVAS**2, -9, np.float32)
        np.maximum.at(nearest, pixel, target[:, 2])
        nearest = np.maximum(
            nearest, cv2.medianBlur(nearest.reshape(CANVAS, -1), 3).ravel()
        )  # closes pinholes
        shown = target[:, 2] > nearest[pixel] - 0.05
        # The side of the head is kept only as far as the photo showed it.
        was_seen = np.clip((self.normals[facing] @ pose[2] - 0.15) / 0.25, 0, 1)
        opacity = np.maximum(was_seen, self.is_face[facing]) * self.above_neck[facing]

        def summed(values: Floats | float) -> Floats:
            sums = np.bincount(pixel, shown * values, CANVAS**2).reshape(CANVAS, CANVAS).astype(np.float32)
            return np.asarray(cv2.GaussianBlur(sums, (3, 3), 0.55))

        count = summed(1.0) + 1e-6
        # Shifts are averaged rather than places, since specks fall anywhere in a pixel.
        shift = FACE_FRAME.size * (source - target)
        rows, columns = np.mgrid[:CANVAS, :CANVAS].astype(np.float32)
        places = columns + summed(shift[:, 0]) / count, rows - summed(shift[:, 1]) / count
        picture = cv2.remap(canvas, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        solid = cv2.morphologyEx((count > 0.45).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
        matte = cv2.GaussianBlur(255 * solid * summed(opacity) / count, (3, 3), 0.6).astype(np.uint8)
        return picture, matte, as_complex(points - centre).conj()


def in_face_units(mesh: Floats, label: np.void) -> Floats:
    """A mesh as it lies on its canvas, with y up and z toward the camera."""
    frame = Frame(*label["frame"].tolist())
    flat = frame.from_image(as_complex(mesh))
    return np.c_[flat.real, -flat.imag, -mesh[:, 2] / frame.size]


def random_turn(pose: Floats, yaw: float, rng: np.random.Generator) -> Floats:
    """Mostly further the same way, so that the side which the photo shows stays in view."""
    if rng.random() < 0.78:
        widest = min(94, abs(yaw) + MOST_TURN)
        further, lift = 42 + (widest - 42) * rng.random() ** 0.7 - abs(yaw), rng.normal(0, 11)
    else:
        further, lift = rng.uniform(0, 25), rng.uniform(12, 32) * np.sign(rng.normal(-pose[1, 2], 0.15))
    turn = Rotation.from_euler("XY", [lift, -np.sign(yaw) * further], degrees=True).as_matrix()
    up = turn @ pose[:, 1]
    return np.asarray(Rotation.from_euler("z", np.arctan2(up[0], up[1])).as_matrix() @ turn)


def add_turned_views(store: Store, meshes: Floats, heads_file: Path) -> None:
    """Fill the store's places for them."""
    labels, rng = store.labels, np.random.default_rng(3)
    yaws, usable = yaw_of(labels), labels["meshed"] & ~labels["held_out"]
    level = labels[usable & (labels["source"] == LONDON) & (abs(yaws) < 8)]
    frontal = np.mean([in_face_units(meshes[each["row"]], each) @ rotation_matrix(each) for each in level], 0)
    heads, surroundings = (
        Heads(heads_file, frontal - frontal[MESH_POINTS][CENTRE_POINTS].mean(0), rng),
        Surroundings(store, 4),
    )
    chances = usable * (abs(yaws) < WIDEST_SOURCE_YAW) * (labels["point_weight"] * labels["pose_weight"]) ** 3
    chances *= np.minimum(abs(yaws) / 26, 1) * np.where(labels["source"] == POINTING, 0.3, 1)
    (crops,) = np.nonzero(usable & (labels["source"] == FAIRFACE))
    (places,) = np.nonzero(labels["source"] == TURNED)
    for index, source in zip(
        places, rng.choice(len(labels), len(places), p=chances / chances.sum()), strict=True
    ):
        original, label = labels[source], labels[index]
        pose = rotation_matrix(original)
        turn = random_turn(pose, yaws[source], rng)
        seen = in_face_units(meshes[original["row"]], original)[ANCHORS, :2]
        seen[: len(MESH_POINTS)] = np.c_[original["points"].real, -original["points"].imag]
        picture, matte, label["points"] = heads.turned(
            store.faces[source], seen, pose, turn, index % IDENTITIES
        )
        set_rotation(label, turn @ pose)
        label["axis"], label["eyes_covered"] = 1, original["eyes_covered"]
        label["frame_weight"], label["point_weight"], label["pose_weight"] = 0.9, 0.6, 1
        store.set_face(index, over(picture, surroundings.around(picture, label, without_outline=True), matte))
        if rng.random() < TIGHT_CROP_SHARE:
            apart = abs(yaws[crops] - yaw_of(label).clip(-55, 55))
            store.mattes[index] = store.mattes[rng.choice(crops[apart < 10])]
            surroundings.add(index, host_share=0.5)
