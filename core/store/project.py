"""A project: a folder of images and the one file that holds its labels and runs."""

import json
import os
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eyeline.core.errors import EyelineError, ProjectError
from eyeline.core.face import Face
from eyeline.core.images import Pixels
from eyeline.core.media import Media
from eyeline.core.store import schema, sync
from eyeline.core.store.database import Database
from eyeline.core.store.edits import Edit, FaceChange, LayerChange
from eyeline.core.store.folder import PROJECT_FILE, Stamp, Survey, natural_key, project_root, storable
from eyeline.core.store.records import TRUTH, Image, Layer, Marks
from eyeline.core.store.writing import write_change
from eyeline.core.video.clips import Sampling

_IS_MISSING = "(missing OR ifnull(frame >= max(frames, 1), 0))"  # a video may have become shorter
_IMAGES = f"SELECT image.id, path, frame, {_IS_MISSING} FROM image JOIN media ON media.id = image.media"


class Result(NamedTuple):
    """What a run made of one image: faces and a trace, or an error."""

    image: Image
    faces: Sequence[Face] = ()
    trace: dict[str, Any] | None = None
    seconds: float = 0.0
    error: str = ""


class Project:
    """Any thread may use it. Use `Project.open`, and close it or use it in a `with` block."""

    def __init__(self, root: Path, file: Path) -> None:
        self.root = root
        self.database = Database(file)
        self.media = Media(root)
        self.sampling = Sampling()
        self._scanning = threading.Lock()
        self.survey = Survey({"": -1})  # of the last scan

    @classmethod
    def open(cls, path: Path | str, file: Path | str | None = None, scan: bool = True) -> Self:
        """Open the project that holds a folder or image, or start one there.

        `file` keeps the project file elsewhere, and then `path` is the project's own folder.
        """
        path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked image belongs where the link is
        if not path.exists():
            raise ProjectError(f"{path} does not exist.")
        root = (path if path.is_dir() else path.parent) if file else project_root(path)
        project = cls(root, Path(file).absolute() if file else root / PROJECT_FILE)
        try:
            if scan:
                project.scan()
        except BaseException:
            project.close()
            raise
        return project

    @property
    def file(self) -> Path:
        return self.database.file

    def close(self) -> None:
        self.media.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Images

    def scan(self) -> bool:
        """Catch up with files that were added, removed, renamed or changed. Returns whether any were."""
        with self._scanning:
            survey = Survey()
            changed = sync.synchronise(self.database, self.root, survey)
            self.survey = survey
            return changed

    def catch_up(self, images: Iterable[Image] | None = None) -> list[Image]:
        """These images (by default all) as they are now, after a scan if any of their files has changed."""
        self.scan()
        return self.images() if images is None else [self.image_by_id(image.id) for image in images]

    def needs_scan(self) -> bool:
        """A quick check for files added, removed or renamed since the last scan."""
        try:
            return any((self.root / f).stat().st_mtime_ns != time for f, time in self.survey.modified.items())
        except OSError:
            return True

    def images(self, under: Path | str | None = None, sampled: bool = True) -> list[Image]:
        """Stills and frames in natural order, or those under one folder, as `sampling` thins them.

        A missing image is listed if it has labels.
        """
        rows = self.database.read(f"{_IMAGES} WHERE NOT {_IS_MISSING}")
        if len(rows) < self.database.read("SELECT count(*) FROM image")[0][0]:
            rows += self.database.read(
                f"{_IMAGES} WHERE {_IS_MISSING} AND image.id IN ({sync.LABELLED_IMAGES})"
            )
        by_path: dict[str, list[Image]] = defaultdict(list)
        for row in rows:
            image = _image_from(row)
            by_path[image.path].append(image)
        prefix = "." if under is None else self.relative(under)
        paths = [path for path in by_path if prefix == "." or f"{path}/".startswith(f"{prefix}/")]
        images = [
            i for path in sorted(paths, key=natural_key) for i in sorted(by_path[path], key=_frame_number)
        ]
        return self.sampling.thinned(images) if sampled else images

    def image(self, path: Path | str, frame: int = 0) -> Image:
        """The still, or a frame of the video, at a path that is absolute or relative to the folder."""
        relative = self.relative(path)
        query = (
            f"{_IMAGES} WHERE path = ? AND NOT missing AND ifnull(frame, 0) = ?",
            storable(relative),
            frame,
        )
        if not self.database.read(*query):
            if not (self.root / relative).is_file():
                raise EyelineError(f"{relative} is not in {self.root}.")
            sync.register(self.database, {relative: Stamp.of(self.root / relative)})
        if not (rows := self.database.read(*query)):
            raise EyelineError(f"{relative} has no frame {frame}.")
        return _image_from(rows[0])

    def clip_of(self, image: Image) -> list[Image]:
        """Every frame of the image's clip, or nothing for a lone still."""
        under = image.path if image.frame is not None else Path(image.path).parent
        return self.sampling.clip_of(image, self.images(under, sampled=False))

    def cut_off_videos(self) -> dict[str, str]:
        """A sentence for each video that ends early, by its path."""
        rows = self.database.read("SELECT path, frames FROM media WHERE cut_off AND NOT missing")
        counts = {os.fsdecode(path): frames for path, frames in rows}
        return {path: f"{path} is cut off, and gives its first {n:,} frames." for path, n in counts.items()}

    def image_by_id(self, image_id: int) -> Image:
        return _image_from(self.database.read(f"{_IMAGES} WHERE image.id = ?", image_id)[0])

    def missing_ids(self, among: Sequence[int]) -> set[int]:
        query = f"{_IMAGES} WHERE {_IS_MISSING} AND image.id IN (SELECT value FROM json_each(?))"
        return {row[0] for row in self.database.read(query, str(list(among)))}

    def is_current(self, image: Image) -> bool:
        """Whether the file is as the last scan found it."""
        [(missing, *stamp)] = self.database.read(
            "SELECT missing, bytes, modified FROM media WHERE id = (SELECT media FROM image WHERE id = ?)",
            image.id,
        )
        try:
            return bool(missing) or Stamp.of(self.root / image.path) == Stamp(*stamp)
        except OSError:
            return bool(missing) or not any(stamp)

    def relative(self, path: Path | str) -> str:
        full = Path(os.path.normpath(self.root / path))
        if not full.is_relative_to(self.root):
            raise EyelineError(f"{full} is outside the project's folder, {self.root}.")
        return full.relative_to(self.root).as_posix()

    def pixels(self, image: Image, longest_side: int | None = None) -> Pixels:
        return self.media.pixels(image, longest_side)

    def size_of(self, image: Image) -> tuple[int, int]:
        """The upright width and height."""
        return self.media.size_of(image)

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
        rows = self.database.read("SELECT * FROM face WHERE layer = ? AND image = ?", layer.id, image.id)
        return [schema.face_from(row) for row in rows]

    def all_faces(self, layer: Layer, image_ids: Iterable[int] | None = None) -> dict[int, list[Face]]:
        """By image id, for the images that have any."""
        faces = defaultdict(list)
        for row in self._read_among("SELECT * FROM face WHERE layer = ?", layer, image_ids):
            faces[row[1]].append(schema.face_from(row))
        return dict(faces)

    def face_counts(self, layer: Layer) -> dict[int, int]:
        rows = self.database.read("SELECT image, count(*) FROM face WHERE layer = ? GROUP BY image", layer.id)
        return dict(rows)

    def people(self, layer: Layer) -> set[str]:
        return {
            name
            for (name,) in self.database.read("SELECT DISTINCT person FROM face WHERE layer = ?", layer.id)
        }

    def marks(self, layer: Layer, image: Image) -> Marks:
        rows = self.database.read("SELECT * FROM marks WHERE layer = ? AND image = ?", layer.id, image.id)
        return schema.marks_from(rows[0]) if rows else Marks()

    def all_marks(self, layer: Layer) -> dict[int, Marks]:
        """By image id, for the images that have any."""
        rows = self.database.read("SELECT * FROM marks WHERE layer = ?", layer.id)
        return {row[1]: schema.marks_from(row) for row in rows}

    def done_ids(self, layer: Layer) -> set[int]:
        return {
            id_ for (id_,) in self.database.read("SELECT image FROM marks WHERE layer = ? AND done", layer.id)
        }

    def unconfirmed_ids(self, layer: Layer) -> set[int]:
        """The images on which the layer's faces and marks were made for other pixels."""
        query = "SELECT image FROM marks WHERE layer = ? AND review"
        return {id_ for (id_,) in self.database.read(query, layer.id)}

    def failures(self, run: Layer, image_ids: Iterable[int] | None = None) -> dict[int, str]:
        """Why the run failed on an image, by image id."""
        query = "SELECT image, error FROM marks WHERE layer = ? AND error != ''"
        return dict(self._read_among(query, run, image_ids))

    def _read_among(self, query: str, layer: Layer, image_ids: Iterable[int] | None) -> list[schema.Row]:
        if image_ids is None:
            return self.database.read(query, layer.id)
        among = " AND image IN (SELECT value FROM json_each(?))"
        return self.database.read(query + among, layer.id, str(list(image_ids)))

    def apply(self, edit: Edit) -> None:
        """Write an edit whole, or not at all. Applying `edit.inverted()` undoes it."""
        digests = sync.missing_fingerprints(self.database, self.root, edit.image_ids)
        with self.database.transaction() as connection:
            connection.executemany("UPDATE media SET fingerprint = ? WHERE id = ?", digests)
            for change in edit.changes:
                write_change(connection, change)

    def add_faces(self, layer: Layer, image: Image, faces: Iterable[Face]) -> None:
        self.apply(Edit("add faces", [FaceChange(layer.id, image.id, None, face) for face in faces]))

    # Results of runs

    def store_results(self, run: Layer, results: Sequence[Result]) -> None:
        """Replace what the run holds for these images."""
        if not run.is_run:
            raise EyelineError(f'"{run.name}" holds labels, and a run never writes into a label layer.')
        digests = sync.missing_fingerprints(self.database, self.root, (r.image.id for r in results))
        with self.database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM layer WHERE id = ?", (run.id,)).fetchone():
                raise EyelineError(f'The run "{run.name}" has been deleted.')
            connection.executemany("UPDATE media SET fingerprint = ? WHERE id = ?", digests)
            for image, faces, trace, seconds, error in results:
                key = run.id, image.id
                packed = zlib.compress(json.dumps(trace, separators=(",", ":")).encode())
                connection.execute("DELETE FROM face WHERE layer = ? AND image = ?", key)
                connection.executemany(schema.PUT_FACE, [schema.face_row(*key, face) for face in faces])
                connection.execute(schema.PUT_MARKS, (*key, *Marks(done=not error, error=error)))
                connection.execute("INSERT OR REPLACE INTO trace VALUES (?,?,?,?)", (*key, seconds, packed))

    def trace(self, run: Layer, image: Image) -> dict[str, Any] | None:
        """How the run reached its faces, in the estimator's own versioned form."""
        rows = self.database.read(
            "SELECT zlib_json FROM trace WHERE layer = ? AND image = ?", run.id, image.id
        )
        return json.loads(zlib.decompress(rows[0][0])) if rows else None

    def seconds(self, run: Layer) -> dict[int, float]:
        """The time that the run took, by image id."""
        return dict(self.database.read("SELECT image, seconds FROM trace WHERE layer = ?", run.id))


def _frame_number(image: Image) -> int:
    return image.frame or 0


def _image_from(row: schema.Row) -> Image:
    return Image(row[0], os.fsdecode(row[1]), row[2], bool(row[3]))
