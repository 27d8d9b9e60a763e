"""A project: a folder of images and the one file that holds its labels and runs."""

import json
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from eyeline.core.attributes import Attribute, Values
from eyeline.core.errors import EyelineError, Outdated, ProjectError
from eyeline.core.face import Face
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.scheme import EYES
from eyeline.core.store import schema
from eyeline.core.store.backups import is_backup
from eyeline.core.store.database import Database
from eyeline.core.store.edits import Change, Edit, FaceChange, LayerChange, LayerState
from eyeline.core.store.face_rows import put_faces, read_faces, values_from
from eyeline.core.store.identity.content import Seen
from eyeline.core.store.identity.identify import identify
from eyeline.core.store.identity.root import project_file_for, remember_root, settle_root
from eyeline.core.store.image_folder import ImageFolder
from eyeline.core.store.records import TRUTH, Image, Layer, Marks, Result, Training
from eyeline.core.store.schema import AMONG
from eyeline.core.store.write_edit import write_edit

BACKUP_SECONDS = 600


class Project(ImageFolder):
    """Any thread may use it. Use `Project.open`, and close it or use it in a `with` block."""

    _next_backup = 0.0

    @classmethod
    def open(cls, path: Path | str, file: Path | str | None = None, scan: bool = True) -> Self:
        """Open the project that holds a folder or image, or start one there. `path` may be a project file.

        `file` keeps the project file elsewhere. A project knows its folder, so `path` may be any part of it.
        """
        path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked image belongs where the link is
        if not path.exists():
            raise ProjectError(f"{path} does not exist.")
        if is_backup(path):
            raise ProjectError(f"{path} is a backup. Open its project, and restore it from there.")
        database = Database(Path(os.path.abspath(file)) if file else project_file_for(path))  # noqa: PTH100
        try:
            project = cls(settle_root(database, path, is_named=bool(file)), database)
            if scan:
                project.scan()
        except BaseException:
            database.close()
            raise
        return project

    @property
    def created(self) -> float:
        """As a Julian day. A copy of the file has the same."""
        query = "SELECT created FROM layer UNION SELECT value FROM setting WHERE name = 'created'"
        return float(min(self.database.values(query)))

    @property
    def identity(self) -> str:
        """Its file and its age, which tells it from what was there before it was made or restored."""
        restored = self.database.values("SELECT value FROM setting WHERE name = 'restored'")
        return " ".join(map(str, (self.file.resolve(), self.created, *restored)))

    def setting(self, name: str) -> str | None:
        return next(iter(self.database.values("SELECT value FROM setting WHERE name = ?", name)), None)

    def keep_setting(self, name: str, value: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO setting VALUES (?, ?)", (name, value))

    def back_up(self) -> None:
        """If anything has changed since the last backup."""
        self.database.back_up()

    def keep_in(self, file: Path) -> None:
        """Carry on in a new project file, for when the present one cannot be written."""
        self.database.move_to(file)
        remember_root(self.database, self.root)

    def back_up_if_due(self) -> None:
        """Call it often during long work. It backs up the first time, and then every ten minutes."""
        if time.monotonic() >= self._next_backup and self.file.exists():
            self.database.back_up()
            self._next_backup = time.monotonic() + BACKUP_SECONDS

    def notices(self) -> list[str]:
        """What the user should know of how the project was opened, and of what the last scan passed over."""
        notices = self.database.notices + self.survey.warnings()
        if self.database.is_read_only:
            return [
                f"{self.file} is read-only, so labels cannot be changed and new estimates are not kept.",
                *notices,
            ]
        return notices

    def close(self) -> None:
        self.media.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Layers

    def layers(self) -> list[Layer]:
        """Label layers, then runs, each oldest first."""
        rows = self.database.read("SELECT * FROM layer ORDER BY is_run, created, name")
        return [schema.layer_from(row) for row in rows]

    def find_layer(self, name: str) -> Layer | None:
        return next((layer for layer in self.layers() if layer.name == name), None)

    def layer(self, name: str | None = None) -> Layer:
        """The layer with this name; by default `truth`, or the first label layer if that was renamed."""
        layer = self.find_layer(TRUTH if name is None else name)
        if layer is None and name is not None:
            names = ", ".join(layer.name for layer in self.layers())
            raise EyelineError(f'There is no layer named "{name}". The project has: {names}.')
        return layer or self.layers()[0]

    def add_layer(self, layer: Layer) -> Layer:
        self.apply(Edit("add layer", [LayerChange(None, layer)]))
        return layer

    def delete_run(self, run: Layer) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM layer WHERE id = ? AND is_run", (run.id,))

    # Faces and marks

    def faces(self, layer: Layer, image: Image) -> list[Face]:
        return [
            face for _, face in read_faces(self.database.read, "layer = ? AND image = ?", layer.id, image.id)
        ]

    @without_garbage_collection()
    def all_faces(self, layer: Layer, image_ids: Iterable[int] | None = None) -> dict[int, list[Face]]:
        """By image id, for the images that have any."""
        faces = defaultdict(list)
        where = (
            ("layer = ?", layer.id)
            if image_ids is None
            else (f"layer = ? AND image {AMONG}", layer.id, list(image_ids))
        )
        for image_id, face in read_faces(self.database.read, *where):
            faces[image_id].append(face)
        return dict(faces)

    def face_counts(self, layer: Layer) -> dict[int, int]:
        rows = self.database.read("SELECT image, count(*) FROM face WHERE layer = ? GROUP BY image", layer.id)
        return dict(rows)

    def has_faces(self, layer: Layer) -> bool:
        return bool(self.database.read("SELECT 1 FROM face WHERE layer = ? LIMIT 1", layer.id))

    def people(self, layer: Layer) -> set[str]:
        return self.database.values("SELECT DISTINCT person FROM face WHERE layer = ?", layer.id)

    def marks(self, layer: Layer, image: Image) -> Marks:
        rows = self.database.read("SELECT * FROM marks WHERE layer = ? AND image = ?", layer.id, image.id)
        return schema.marks_from(rows[0]) if rows else Marks()

    def all_marks(self, layer: Layer, image_ids: Iterable[int] | None = None) -> dict[int, Marks]:
        """By image id, for the images that have any."""
        rows = self._read_among("SELECT * FROM marks WHERE layer = ?", layer, image_ids)
        return {row[1]: schema.marks_from(row) for row in rows}

    def done_ids(self, layer: Layer, among: Iterable[int] | None = None) -> set[int]:
        query = "SELECT image FROM marks WHERE layer = ? AND done"
        return {id_ for (id_,) in self._read_among(query, layer, among)}

    def unconfirmed_ids(self, layer: Layer | None = None, among: Collection[int] | None = None) -> set[int]:
        """The images on which the layer's labels (by default any layer's) were made for other pixels."""
        query = "SELECT image FROM marks WHERE layer = ? AND review"
        layers = [layer] if layer else [each for each in self.layers() if not each.estimator]
        return {id_ for each in layers for (id_,) in self._read_among(query, each, among)}

    def has_receipts(self, layer: Layer, source: Layer) -> bool:
        """Whether labels of the source have been merged into the layer."""
        query = "SELECT 1 FROM marks WHERE layer = ? AND instr(rejected, ?) LIMIT 1"
        return bool(self.database.read(query, layer.id, source.receipt_start))

    def failures(self, run: Layer, image_ids: Iterable[int] | None = None) -> dict[int, str]:
        """Why the run failed on an image, by image id."""
        query = "SELECT image, error FROM marks WHERE layer = ? AND error != ''"
        return dict(self._read_among(query, run, image_ids))

    def _read_among(self, query: str, layer: Layer, image_ids: Iterable[int] | None) -> list[schema.Row]:
        if image_ids is None:
            return self.database.read(query, layer.id)
        return self.database.read(f"{query} AND image {AMONG}", layer.id, list(image_ids))

    def state_of(self, layer_name: str) -> LayerState:
        """For an Edit's `planned_on`. Take it before reading the layer."""
        query = """SELECT layer.id, count(face.id), max(face.id), total(x + y + size) FROM layer
                   LEFT JOIN face ON face.layer = layer.id WHERE name = ?"""
        return LayerState(layer_name, self.database.read(query, layer_name)[0])

    @without_garbage_collection()
    def apply(self, edit: Edit) -> None:
        """Write an edit whole, or not at all. Applying `edit.inverted()` undoes it.

        Raises Outdated if a new edit's picture has changed since the last scan.
        """
        if not all(isinstance(c, LayerChange) and c.after and c.after.estimator for c in edit.changes):
            self.database.check_writable()
        if not edit.seen:
            identify(self.database, self.root, edit.image_ids, decode=True)
        seen = edit.seen or self.pictures_of(edit.image_ids)
        self.scan_if_changed(edit.image_ids)
        if edit.planned_on and not edit.seen:
            self.database.back_up(edit.backup_reason)
        with self.database.transaction() as connection:
            now = self.pictures_of(edit.image_ids)
            if not edit.seen:
                self._check_fresh(edit, seen, now)
            write_edit(connection, edit.changes, seen, now)
        edit.seen.update(seen)

    def _check_fresh(self, edit: Edit, seen: dict[int, Seen], now: dict[int, Seen]) -> None:
        if edit.planned_on and edit.planned_on != self.state_of(edit.planned_on.name):
            raise Outdated(f'"{edit.planned_on.name}" has been changed in the meantime.')
        for id_, each in seen.items():
            if each != now[id_] and not ((shift := each.shift_to(now[id_])) and shift.is_still):
                raise Outdated(f"{self.image_by_id(id_).path} has just changed. Look at it again.")

    def add_faces(self, layer: Layer, image: Image, faces: Iterable[Face]) -> None:
        """A layer of eyes takes the scheme of the first points that it gets."""
        added = [FaceChange(layer.id, image.id, None, face) for face in faces]
        changes: list[Change] = [*added]
        scheme = next((each.after.points.scheme for each in added if each.after and each.after.points), None)
        if scheme and any(each.id == layer.id and each.scheme == EYES for each in self.layers()):
            changes.append(LayerChange(replace(layer, scheme=EYES), replace(layer, scheme=scheme)))
        self.apply(Edit("add faces", changes))

    # Attributes

    def attributes(self) -> list[Attribute]:
        """The definitions, oldest first."""
        return [
            schema.attribute_from(row) for row in self.database.read("SELECT * FROM attribute ORDER BY rowid")
        ]

    def image_attributes(self, image: Image) -> Values:
        return values_from(self.database.read("SELECT attributes FROM image WHERE id = ?", image.id)[0][0])

    def all_image_attributes(self) -> dict[int, Values]:
        """By image id, for the images that have any."""
        rows = self.database.read("SELECT id, attributes FROM image WHERE attributes IS NOT NULL")
        return {id_: values_from(text) for id_, text in rows}

    def all_face_attributes(self, layer: Layer) -> dict[int, list[Values]]:
        """By image id, for the faces that have any."""
        values = defaultdict(list)
        query = "SELECT image, attributes FROM face WHERE layer = ? AND attributes IS NOT NULL"
        for image_id, text in self.database.read(query, layer.id):
            values[image_id].append(values_from(text))
        return dict(values)

    # Results of runs

    def store_results(self, run: Layer, results: Sequence[Result]) -> list[Result]:
        """Replace what the run holds for these images, and return the results.

        One whose picture has changed since its image was listed is not stored, and is returned as a failure.
        """
        if not run.is_run:
            raise EyelineError(f'"{run.name}" holds labels, and a run never writes into a label layer.')
        ids = [result.image.id for result in results]
        identify(self.database, self.root, ids, decode=not run.estimator)
        self.scan_if_changed(ids)
        with self.database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM layer WHERE id = ?", (run.id,)).fetchone():
                raise EyelineError(f'The run "{run.name}" has been deleted.')
            if scheme := next(
                (f.points.scheme for result in results for f in result.faces if f.points), None
            ):
                query = "UPDATE layer SET scheme = ? WHERE id = ? AND scheme = ''"
                connection.execute(query, (schema.scheme_text(scheme), run.id))
            now = self.pictures_of(ids)
            late = {r.image.id for r in results if r.image.revision != now[r.image.id].revision}
            for image, faces, trace, seconds, error, training in (
                r for r in results if r.image.id not in late
            ):
                key = run.id, image.id
                packed = zlib.compress(json.dumps(trace, separators=(",", ":")).encode())
                connection.execute("DELETE FROM face WHERE layer = ? AND image = ?", key)
                put_faces(connection, [(*key, face) for face in faces])
                marks = Marks(done=not error, error=error, training=training)
                connection.execute(schema.PUT_MARKS, (*key, *marks))
                connection.execute("INSERT OR REPLACE INTO trace VALUES (?,?,?,?)", (*key, seconds, packed))
        changed = "{}: it changed while it was being processed".format
        return [Result(r.image, error=changed(r.image)) if r.image.id in late else r for r in results]

    def training_of(self, run: Layer, image_ids: Iterable[int] | None = None) -> dict[int, Training]:
        """By image id, for the results on pictures that trained the run's model, or may have."""
        rows = self._read_among(
            "SELECT image, training FROM marks WHERE layer = ? AND training", run, image_ids
        )
        return {image_id: Training(state) for image_id, state in rows}

    def trace(self, run: Layer, image: Image) -> dict[str, Any] | None:
        """How the run reached its faces, in the estimator's own versioned form."""
        query = "SELECT zlib_json FROM trace WHERE layer = ? AND image = ?"
        rows = self.database.read(query, run.id, image.id)
        return json.loads(zlib.decompress(rows[0][0])) if rows else None

    def traces(self, run: Layer) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each with its image's id."""
        rows = self.database.read("SELECT image, zlib_json FROM trace WHERE layer = ?", run.id)
        return ((id_, json.loads(zlib.decompress(packed))) for id_, packed in rows)

    def seconds(self, run: Layer) -> dict[int, float]:
        """The time that the run took, by image id."""
        return dict(self.database.read("SELECT image, seconds FROM trace WHERE layer = ?", run.id))
