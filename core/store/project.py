"""A project: a folder of images and the one file that holds its labels and runs."""

import json
import os
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eyeline.core.errors import EyelineError, ImageError, Outdated, ProjectError
from eyeline.core.face import Face
from eyeline.core.files.folder import Survey, is_video, natural_key, storable
from eyeline.core.files.stamps import Stamp, stamp_at
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.store import schema
from eyeline.core.store.database import Database
from eyeline.core.store.edits import Edit, FaceChange, LayerChange, LayerState
from eyeline.core.store.identity import scan
from eyeline.core.store.identity.content import MediaFile, Seen
from eyeline.core.store.identity.identify import are_current, identify, seen_now
from eyeline.core.store.identity.media_rows import MEDIA, awaited_pictures, known_from
from eyeline.core.store.identity.move_labels import LABELLED_IMAGES
from eyeline.core.store.identity.root import project_file_for, remember_root, settle_root
from eyeline.core.store.media import Media
from eyeline.core.store.records import TRUTH, Image, Layer, Marks
from eyeline.core.store.sampling import Sampling
from eyeline.core.store.schema import AMONG
from eyeline.core.store.write_edit import write_edit

_IS_MISSING = "(missing OR ifnull(frame >= max(frames, 1), 0))"  # a video may have become shorter
_IMAGES = (
    f"SELECT image.id, path, frame, {_IS_MISSING}, revision FROM image JOIN media ON media.id = image.media"
)


class Result(NamedTuple):
    """What a run made of one image: faces and a trace, or an error."""

    image: Image
    faces: Sequence[Face] = ()
    trace: dict[str, Any] | None = None
    seconds: float = 0.0
    error: str = ""


class Project:
    """Any thread may use it. Use `Project.open`, and close it or use it in a `with` block."""

    def __init__(self, root: Path, database: Database) -> None:
        self.root = root
        self.database = database
        self.media = Media(root)
        self.sampling = Sampling()
        self.survey = Survey({"": -1})  # of the last scan
        self.scans = 0  # how many have found a change
        self._is_scanned = False
        self._scanning = threading.Lock()

    @classmethod
    def open(cls, path: Path | str, file: Path | str | None = None, scan: bool = True) -> Self:
        """Open the project that holds a folder or image, or start one there. `path` may be a project file.

        `file` keeps the project file elsewhere. A project knows its folder, so `path` may be any part of it.
        """
        path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked image belongs where the link is
        if not path.exists():
            raise ProjectError(f"{path} does not exist.")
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
    def file(self) -> Path:
        return self.database.file

    def keep_in(self, file: Path) -> None:
        """Carry on in a new project file, for when the present one cannot be written."""
        self.database.move_to(file)
        remember_root(self.database, self.root)

    def notices(self) -> list[str]:
        """What the user should know of how the project was opened, and of what the last scan passed over."""
        read_only = f"{self.file} is read-only, so labels cannot be changed and new estimates are not kept."
        return [
            *([read_only] if self.database.is_read_only else []),
            *self.database.notices,
            *self.survey.warnings(),
        ]

    def close(self) -> None:
        self.media.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Images

    def scan(self, check: Callable[[], None] = lambda: None) -> bool:
        """Catch up with files that were added, removed, renamed or changed. Returns whether any were.

        `check` is called often, and may raise Cancelled.
        """
        with self._scanning:
            survey = Survey()
            changed = scan.synchronise(self.database, self.root, survey, check)
            self.survey, self._is_scanned = survey, True
            self.scans += changed
            return changed

    def catch_up(self, images: Iterable[Image] | None = None) -> list[Image]:
        """These images (by default all) as they are now, after a scan if any of their files has changed."""
        if images is None:
            if self.needs_scan() or not are_current(self.database, self.root, None):
                self.scan()
            return self.images()
        ids = [image.id for image in images]
        if not are_current(self.database, self.root, ids):
            self.scan()
        rows = self.database.read(f"{_IMAGES} WHERE image.id {AMONG}", str(ids))
        now = {row[0]: _image_from(row) for row in rows}
        return [now[id_] for id_ in ids]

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
            rows += self.database.read(f"{_IMAGES} WHERE {_IS_MISSING} AND image.id IN ({LABELLED_IMAGES})")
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
        rows = self.database.read(*query)
        if self._is_scanned and not (
            self.is_current(_image_from(rows[0])) if rows else self._is_new(relative)
        ):
            self.scan()
        if not self.database.read(*query):
            if not (self.root / relative).is_file():
                raise EyelineError(f"{relative} is not in {self.root}.")
            scan.register(self.database, {relative: Stamp.of(self.root / relative)}, is_new=True)
        if not (rows := self.database.read(*query)):
            raise EyelineError(f"{relative} has no frame {frame}.")
        return _image_from(rows[0])

    def _is_new(self, path: str) -> bool:
        """Whether the file cannot be one that has moved or come back, which only a scan can settle."""
        file = MediaFile(self.root, path, stamp_at(self.root, path))
        digest = file.picture and file.picture.digest
        rows = self.database.read(f"{MEDIA} WHERE missing OR instr(picture, ?)", digest)
        lost = [*map(known_from, rows), *awaited_pictures(self.database)]
        return not any(row.path == path or file.shift_from(row.content) is not None for row in lost)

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
        query = f"{_IMAGES} WHERE {_IS_MISSING} AND image.id {AMONG}"
        return {row[0] for row in self.database.read(query, str(list(among)))}

    def is_current(self, image: Image) -> bool:
        """Whether the file is as the last scan found it."""
        return are_current(self.database, self.root, [image.id])

    def identify_ahead(self, image: Image) -> None:
        """Read now what the image's first edit would have to wait for."""
        if not (
            image.missing
            or is_video(image.path)
            or seen_now(self.database, [image.id])[image.id].content.picture
        ):
            MediaFile(self.root, image.path, stamp_at(self.root, image.path)).picture  # noqa: B018 - it is cached

    def relative(self, path: Path | str) -> str:
        """From the project's folder, also where a link leads into that."""
        full, root = Path(os.path.normpath(self.root / path)), self.root
        if full == self.file:
            return "."
        if not full.is_relative_to(root):
            full, root = (
                full.resolve() if full.is_dir() else full.parent.resolve() / full.name,
                root.resolve(),
            )
        if not full.is_relative_to(root):
            raise EyelineError(f"{full} is outside the project's folder, {self.root}.")
        return full.relative_to(root).as_posix()

    def pixels(self, image: Image, longest_side: int | None = None) -> Pixels:
        return self.media.pixels(_present(image), longest_side)

    def size_of(self, image: Image) -> tuple[int, int]:
        """The upright width and height."""
        query = """SELECT picture, bytes, modified, changed FROM media
                   WHERE id = (SELECT media FROM image WHERE id = ?)"""
        [(picture, *stamp)] = self.database.read(query, _present(image).id)
        if picture and stamp_at(self.root, image.path) == Stamp(*stamp):
            width, height = picture.split()[1:3]
            return int(width), int(height)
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

    def unconfirmed_ids(self, layer: Layer | None = None, among: Iterable[int] | None = None) -> set[int]:
        """The images on which the layer's labels (by default any layer's) were made for other pixels."""
        layers = [layer] if layer else [each for each in self.layers() if not each.estimator]
        query, among = (
            "SELECT image FROM marks WHERE layer = ? AND review",
            None if among is None else list(among),
        )
        return {id_ for each in layers for (id_,) in self._read_among(query, each, among)}

    def failures(self, run: Layer, image_ids: Iterable[int] | None = None) -> dict[int, str]:
        """Why the run failed on an image, by image id."""
        query = "SELECT image, error FROM marks WHERE layer = ? AND error != ''"
        return dict(self._read_among(query, run, image_ids))

    def _read_among(self, query: str, layer: Layer, image_ids: Iterable[int] | None) -> list[schema.Row]:
        if image_ids is None:
            return self.database.read(query, layer.id)
        return self.database.read(f"{query} AND image {AMONG}", layer.id, str(list(image_ids)))

    def state_of(self, layer_name: str) -> LayerState:
        """For an Edit's `planned_on`. Take it before reading the layer."""
        query = """SELECT layer.id, count(face.id), max(face.id), total(x + y + size) FROM layer
                   LEFT JOIN face ON face.layer = layer.id WHERE name = ?"""
        return LayerState(layer_name, self.database.read(query, layer_name)[0])

    def apply(self, edit: Edit) -> None:
        """Write an edit whole, or not at all. Applying `edit.inverted()` undoes it.

        Raises Outdated if a new edit's picture has changed since the last scan.
        """
        if not all(isinstance(c, LayerChange) and c.after and c.after.estimator for c in edit.changes):
            self.database.check_writable()
        seen = edit.seen or self._identified(edit.image_ids, decode=True)
        if not are_current(self.database, self.root, edit.image_ids):
            self.scan()
        if edit.planned_on and not edit.seen:
            self.database.back_up()
        with self.database.transaction() as connection:
            now = seen_now(self.database, edit.image_ids)
            if not edit.seen:
                self._check_fresh(edit, seen, now)
            write_edit(connection, edit.changes, seen, now)
        edit.seen.update(seen)

    def _identified(self, image_ids: Collection[int], decode: bool) -> dict[int, Seen]:
        identify(self.database, self.root, image_ids, decode)
        return seen_now(self.database, image_ids)

    def _check_fresh(self, edit: Edit, seen: dict[int, Seen], now: dict[int, Seen]) -> None:
        if edit.planned_on and edit.planned_on != self.state_of(edit.planned_on.name):
            raise Outdated(f'"{edit.planned_on.name}" has been changed in the meantime.')
        for id_, each in seen.items():
            if each != now[id_] and not ((shift := each.shift_to(now[id_])) and shift.is_still):
                raise Outdated(f"{self.image_by_id(id_).path} has just changed. Look at it again.")

    def add_faces(self, layer: Layer, image: Image, faces: Iterable[Face]) -> None:
        self.apply(Edit("add faces", [FaceChange(layer.id, image.id, None, face) for face in faces]))

    # Results of runs

    def store_results(self, run: Layer, results: Sequence[Result]) -> list[Result]:
        """Replace what the run holds for these images, and return the results.

        One whose picture has changed since its image was listed is not stored, and is returned as a failure.
        """
        if not run.is_run:
            raise EyelineError(f'"{run.name}" holds labels, and a run never writes into a label layer.')
        ids = [result.image.id for result in results]
        identify(self.database, self.root, ids, decode=not run.estimator)
        if not are_current(self.database, self.root, ids):
            self.scan()
        with self.database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM layer WHERE id = ?", (run.id,)).fetchone():
                raise EyelineError(f'The run "{run.name}" has been deleted.')
            now = seen_now(self.database, ids)
            late = {r.image.id for r in results if r.image.revision != now[r.image.id].revision}
            for image, faces, trace, seconds, error in (r for r in results if r.image.id not in late):
                key = run.id, image.id
                packed = zlib.compress(json.dumps(trace, separators=(",", ":")).encode())
                connection.execute("DELETE FROM face WHERE layer = ? AND image = ?", key)
                connection.executemany(schema.PUT_FACE, [schema.face_row(*key, face) for face in faces])
                connection.execute(schema.PUT_MARKS, (*key, *Marks(done=not error, error=error)))
                connection.execute("INSERT OR REPLACE INTO trace VALUES (?,?,?,?)", (*key, seconds, packed))
        changed = "{}: it changed while it was being processed".format
        return [Result(r.image, error=changed(r.image)) if r.image.id in late else r for r in results]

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
    return Image(row[0], os.fsdecode(row[1]), row[2], bool(row[3]), row[4])


def _present(image: Image) -> Image:
    if image.missing:  # another picture may have taken its name
        raise ImageError(f"{image.path}: it is missing")
    return image
