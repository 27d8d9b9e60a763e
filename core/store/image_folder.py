"""The images of a project: listing them, keeping up with their files, and reading their pixels."""

import os
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.files.folder import Survey, is_video, natural_key, storable
from eyeline.core.files.stamps import Stamp, stamp_at
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.images import exif_orientation
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import Content, MediaFile, Seen
from eyeline.core.store.identity.identify import identify
from eyeline.core.store.identity.media_rows import awaited_pictures, known_media
from eyeline.core.store.identity.move_labels import LABELLED_IMAGES
from eyeline.core.store.identity.scan import register, synchronise
from eyeline.core.store.media import Media
from eyeline.core.store.records import Image
from eyeline.core.store.sampling import Sampling
from eyeline.core.store.schema import AMONG

_IS_MISSING = "(missing OR ifnull(frame >= max(frames, 1), 0))"  # a video may have become shorter
_JOINED = "image JOIN media ON media.id = image.media"


class ImageFolder:
    """The half of a Project that knows nothing of layers."""

    def __init__(self, root: Path, database: Database) -> None:
        self.root, self.database = root, database
        self.media = Media(root)
        self.sampling = Sampling()
        self.survey = Survey({"": -1})  # of the last scan
        self.scans = 0  # how many have found a change
        self._is_scanned = False
        self._scanning = threading.Lock()

    @property
    def file(self) -> Path:
        return self.database.file

    # Keeping up with the files

    def scan(self, progress: Progress = UNWATCHED) -> bool:
        """Catch up with files that were added, removed, renamed or changed. Returns whether any were."""
        with self._scanning:
            survey = Survey()
            changed = synchronise(self.database, self.root, survey, progress)
            self.survey, self._is_scanned = survey, True
            self.scans += changed
            return changed

    def scan_if_changed(self, image_ids: Collection[int]) -> None:
        if not self._are_current(image_ids):
            self.scan()

    def catch_up(self, images: Iterable[Image] | None = None) -> list[Image]:
        """These images (by default all) as they are now, after a scan if any of their files has changed."""
        if images is None:
            self.scan()
            return self.images()
        self.scan_if_changed(ids := [image.id for image in images])
        now = {image.id: image for image in self.images_by_id(ids)}
        return [now[id_] for id_ in ids]

    def needs_scan(self) -> bool:
        """A quick check for files added, removed or renamed since the last scan."""
        return any(stamp_at(self.root, path).modified != time for path, time in self.survey.modified.items())

    def is_current(self, image: Image) -> bool:
        """Whether the file is as the last scan found it."""
        return self._are_current([image.id])

    def _are_current(self, image_ids: Collection[int]) -> bool:
        query = f"""SELECT DISTINCT path, bytes, modified, changed FROM {_JOINED}
                    WHERE image.id {AMONG} AND NOT missing"""
        rows = self.database.read(query, list(image_ids))
        return all(stamp_at(self.root, os.fsdecode(row[0])) == row[1:] for row in rows)

    # Listing

    def images(self, under: Path | str | None = None, sampled: bool = True) -> list[Image]:
        """Stills and frames in natural order, or those under one folder, as `sampling` thins them.

        A missing image is listed if it has labels.
        """
        listed = self._images_where(f"NOT {_IS_MISSING}")
        if len(listed) < self.database.read("SELECT count(*) FROM image")[0][0]:
            listed += self._images_where(f"{_IS_MISSING} AND image.id IN ({LABELLED_IMAGES})")
        by_path: dict[str, list[Image]] = defaultdict(list)
        for image in sorted(listed, key=lambda image: image.frame or 0):
            by_path[image.path].append(image)
        prefix = "." if under is None else self.relative(under)
        paths = [path for path in by_path if prefix == "." or f"{path}/".startswith(f"{prefix}/")]
        images = [image for path in sorted(paths, key=natural_key) for image in by_path[path]]
        return self.sampling.thinned(images) if sampled else images

    def image(self, path: Path | str, frame: int = 0) -> Image:
        """The still, or a frame of the video, at a path that is absolute or relative to the folder."""
        relative = self.relative(path)
        where = "path = ? AND NOT missing AND ifnull(frame, 0) = ?", storable(relative), frame
        found = self._images_where(*where)
        if self._is_scanned and not (self.is_current(found[0]) if found else self._is_new(relative)):
            self.scan()
        if not self._images_where(*where):
            if not (self.root / relative).is_file():
                raise EyelineError(f"{relative} is not in {self.root}.")
            register(self.database, {relative: Stamp.of(self.root / relative)}, is_new=True)
        if not (found := self._images_where(*where)):
            raise EyelineError(f"{relative} has no frame {frame}.")
        return found[0]

    def image_by_id(self, image_id: int) -> Image:
        return self._images_where("image.id = ?", image_id)[0]

    def images_by_id(self, image_ids: Collection[int]) -> list[Image]:
        """In no particular order."""
        return self._images_where(f"image.id {AMONG}", list(image_ids))

    def clip_of(self, image: Image) -> list[Image]:
        """Every frame of the image's clip, or nothing for a lone still."""
        under = image.path if image.frame is not None else Path(image.path).parent
        return self.sampling.clip_of(image, self.images(under, sampled=False))

    def cut_off_videos(self) -> dict[str, str]:
        """A sentence for each video that ends early, by its path."""
        # With `NOT missing`, SQLite would go through that index, which takes ten times as long.
        rows = self.database.read("SELECT path, frames FROM media WHERE cut_off AND missing = 0")
        counts = {os.fsdecode(path): frames for path, frames in rows}
        return {path: f"{path} is cut off, and gives its first {n:,} frames." for path, n in counts.items()}

    def relative(self, path: Path | str) -> str:
        """From the project's folder, also where a link leads into that."""
        full, root = Path(os.path.normpath(self.root / path)), self.root
        if full == self.file:
            return "."
        if not full.is_relative_to(root):
            full = full.resolve() if full.is_dir() else full.parent.resolve() / full.name
            root = root.resolve()
        if not full.is_relative_to(root):
            raise EyelineError(f"{full} is outside the project's folder, {self.root}.")
        return full.relative_to(root).as_posix()

    def _images_where(self, condition: str, *arguments: object) -> list[Image]:
        query = f"SELECT image.id, path, frame, {_IS_MISSING}, revision FROM {_JOINED} WHERE {condition}"
        rows = self.database.read(query, *arguments)
        return [Image(row[0], os.fsdecode(row[1]), row[2], bool(row[3]), row[4]) for row in rows]

    def _is_new(self, path: str) -> bool:
        """Whether the file cannot be one that has moved or come back, which only a scan can settle."""
        file = MediaFile(self.root, path)
        lost = known_media(
            self.database, "missing OR instr(picture, ?)", file.picture and file.picture.digest
        )
        lost += awaited_pictures(self.database)
        return not any(row.path == path or file.shift_from(row.content) is not None for row in lost)

    # Pictures

    def pixels(self, image: Image, longest_side: int | None = None) -> Pixels:
        return self.media.pixels(_present(image), longest_side)

    def size_of(self, image: Image) -> tuple[int, int]:
        """The upright width and height."""
        picture = self._recorded_picture(image)
        return (int(picture[1]), int(picture[2])) if picture else self.media.size_of(image)

    def recorded_sizes(self, image_ids: Collection[int] | None = None) -> dict[int, tuple[int, int]]:
        """By image id, the upright sizes of the pictures that have been identified, as of the last scan."""
        query = f"SELECT image.id, picture FROM {_JOINED} WHERE picture NOT NULL AND NOT missing"
        if image_ids is None:
            rows = self.database.read(query)
        else:
            rows = self.database.read(f"{query} AND image.id {AMONG}", list(image_ids))
        return {id_: (int(fields[1]), int(fields[2])) for id_, picture in rows if (fields := picture.split())}

    def identify(self, image_ids: Collection[int]) -> None:
        """Record their pictures, as their first edit would."""
        if not self.database.is_read_only:
            identify(self.database, self.root, image_ids, decode=True)

    def orientation_of(self, image: Image) -> int:
        """As `exif_orientation`, without opening a file that is known to be upright."""
        if image.frame is not None or self._recorded_picture(image)[3:] == ["1"]:
            return 1
        return exif_orientation(self.root / image.path)

    def _recorded_picture(self, image: Image) -> list[str]:
        """The fields of its PictureId, or none if the file may have changed."""
        query = f"SELECT picture, bytes, modified, changed FROM {_JOINED} WHERE image.id = ?"
        [(picture, *stamp)] = self.database.read(query, _present(image).id)
        return picture.split() if picture and stamp_at(self.root, image.path) == Stamp(*stamp) else []

    def contents(self) -> dict[str, Content]:
        """What is recorded of each file, by its path."""
        return {row.path: row.content for row in known_media(self.database, "NOT missing")}

    def pictures_of(self, image_ids: Collection[int]) -> dict[int, Seen]:
        query = (
            f"SELECT image.id, revision, bytes, fingerprint, picture FROM {_JOINED} WHERE image.id {AMONG}"
        )
        rows = self.database.read(query, list(image_ids))
        return {row[0]: Seen(row[1], Content.of_row(*row[2:])) for row in rows}

    def picture_keys(self, images: Iterable[Image]) -> dict[int, str]:
        """By image id, what a model's `trained_on` holds for each image. Unreadable ones are left out.

        A key is the same for a renamed copy in any project, and differs from frame to frame.
        """
        present = [image for image in self.catch_up(images) if not image.missing]
        identify(self.database, self.root, ids := [image.id for image in present], decode=True)
        seen = self.pictures_of(ids)
        return {i.id: picture.key(i.frame) for i in present if (picture := seen[i.id].content.picture)}

    def identify_ahead(self, image: Image) -> None:
        """Read now what the image's first edit would have to wait for."""
        if not (
            image.missing or is_video(image.path) or self.pictures_of([image.id])[image.id].content.picture
        ):
            MediaFile(self.root, image.path).picture  # noqa: B018 - it is cached


def _present(image: Image) -> Image:
    if image.missing:  # another picture may have taken its name
        raise ImageError(f"{image.path}: it is missing")
    return image
