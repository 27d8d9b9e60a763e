"""Reading a layer's faces as a table, without making a Face of each."""

from eyeline.core.face import Face
from eyeline.core.face_table import FIELDS, Table, face_table
from eyeline.core.store.face_rows import read_faces
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer
from eyeline.core.store.schema import AMONG


def read_table(project: Project, layer: Layer, ids: list[int]) -> tuple[Table, set[int], set[int], set[int]]:
    """The faces on these images, and the images that are done, that failed and that are unconfirmed."""
    read, where = project.database.read, f"WHERE layer = ? AND image {AMONG}"
    faces = read(f"SELECT {', '.join(FIELDS)} FROM face {where} ORDER BY image, id", layer.id, str(ids))
    marks = read(f"SELECT image, done, error, review FROM marks {where}", layer.id, str(ids))
    done, failed, unconfirmed = ({row[0] for row in marks if row[column]} for column in (1, 2, 3))
    return face_table(faces), done, failed, unconfirmed


def read_face(project: Project, layer: Layer, image_id: int, face_id: str) -> Face | None:
    found = read_faces(
        project.database.read, "layer = ? AND image = ? AND id = ?", layer.id, image_id, face_id
    )
    return found[0][1] if found else None
