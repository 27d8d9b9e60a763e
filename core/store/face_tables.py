"""Reading a layer's faces as a table, without making a Face of each."""

from collections.abc import Sequence

import numpy as np

from eyeline.core.face import Face
from eyeline.core.face_table import FIELDS, Table, face_table
from eyeline.core.points import Points
from eyeline.core.scheme import Scheme
from eyeline.core.store.face_rows import face_from, read_faces, scheme_by_id
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer
from eyeline.core.store.schema import AMONG


def read_table(
    project: Project, layer: Layer, ids: list[int], scheme: Scheme | None = None, with_faces: bool = False
) -> tuple[Table, set[int], set[int], set[int]]:
    """The faces on these images, and the images that are done, that failed and that are unconfirmed.

    Points are read only for a scheme. `with_faces` adds the column `face`, of Faces without their points.
    """
    read, where = project.database.read, f"WHERE layer = ? AND image {AMONG}"
    columns = [*FIELDS, *(["face.*"] if with_faces else []), *(["scheme", "packed"] if scheme else [])]
    source = "face LEFT JOIN points USING (layer, image, id)" if scheme else "face"
    rows = read(f"SELECT {', '.join(columns)} FROM {source} {where} ORDER BY image, id", layer.id, str(ids))
    points = [row[-1] and Points(scheme_by_id(read, row[-2]), row[-1]) for row in rows] if scheme else []
    table = face_table([row[: len(FIELDS)] for row in rows], scheme, points)
    if with_faces:
        table["face"] = np.array([face_from(row[len(FIELDS) :], None) for row in rows], object)
    marks = read(f"SELECT image, done, error, review FROM marks {where}", layer.id, str(ids))
    done, failed, unconfirmed = ({row[0] for row in marks if row[column]} for column in (1, 2, 3))
    return table, done, failed, unconfirmed


def read_numbers(project: Project, layer: Layer, table: Table, names: Sequence[str]) -> Table:
    """A column for each of these attributes, for the faces of a table. NaN stands for any but a number."""
    numbers = {name: np.full(len(table["id"]), np.nan) for name in names}
    cells = ", ".join(["json_extract(attributes, ?)"] * len(names))
    query = f"SELECT image, id, {cells} FROM face WHERE layer = ? AND image {AMONG} AND attributes NOT NULL"
    paths, images = (f'$."{name}"' for name in names), table["image"].tolist()
    if found := {row[:2]: row[2:] for row in project.database.read(query, *paths, layer.id, images)}:
        rows = [
            found.get(key, (None,) * len(names)) for key in zip(images, table["id"].tolist(), strict=True)
        ]
        for name, values in zip(names, zip(*rows, strict=True), strict=True):
            numbers[name][:] = [None if isinstance(value, str) else value for value in values]
    return numbers


def count_faces(project: Project, layers: Sequence[Layer], ids: list[int]) -> dict[int, int]:
    """By image, in all these layers together."""
    query = f"SELECT image, count(*) FROM face WHERE layer {AMONG} AND image {AMONG} GROUP BY image"
    return dict(project.database.read(query, str([layer.id for layer in layers]), str(ids)))


def read_face(project: Project, layer: Layer, image_id: int, face_id: str) -> Face | None:
    found = read_faces(
        project.database.read, "layer = ? AND image = ? AND id = ?", layer.id, image_id, face_id
    )
    return found[0][1] if found else None
