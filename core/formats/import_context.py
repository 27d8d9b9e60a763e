"""What a format's reader works with: it finds images, adds faces and notes the rows that it cannot place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from eyeline.core.attributes import Attribute, Kind
from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.files.folder import is_media, is_video
from eyeline.core.files.stamps import stamp_at
from eyeline.core.files.text_encoding import Decoder
from eyeline.core.files.workbook import is_workbook
from eyeline.core.formats.annotation_files import FormatError, Problem, number, read_text, workbook_at
from eyeline.core.formats.image_names import EXACT, RENAMED, FrameNames, ImageNames, NameMatch
from eyeline.core.formats.import_options import ImportOptions
from eyeline.core.formats.imported_image import Doubt, ImportedImage, StatedPose
from eyeline.core.formats.placement import DECLARED, Placement
from eyeline.core.formats.points.landmarks import Landmarks, scheme_described, scheme_given
from eyeline.core.formats.rival_paths import best_fits, of_other_folders
from eyeline.core.geometry.conventions import Convention
from eyeline.core.progress import Progress
from eyeline.core.store.identity.content import MediaFile, Shift
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

# What a reader raises on a document whose structure is not as its format says.
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError, RecursionError)


class ImportContext:
    """One import's files, read one after another. `file` is the present one."""

    def __init__(
        self,
        project: Project,
        files: list[Path],
        options: ImportOptions,
        progress: Progress,
        is_for_now: bool,
    ) -> None:
        """An import that `is_for_now` is written as soon as it is planned."""
        folder = project.root / project.relative(options.folder or ".")
        self.project, self.options, self.progress = project, options, progress
        self.files, self._is_for_now = set(files), is_for_now
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        # What is reported of each image unless the pictures remove the doubt.
        self.doubts: dict[Doubt, dict[ImportedImage, list[Problem]]] = defaultdict(dict)
        self.passed_over: Counter[str] = Counter()
        self.labels: set[str] = set()  # every name that a point or a box had
        self.landmarks = Landmarks(
            scheme_given(options.points) if options.points else None,
            (layer.scheme for layer in sorted(project.layers(), key=lambda each: each.name != options.layer)),
        )
        self.convention = Convention.parse(options.angles) if options.angles else None
        self.poses: dict[str, StatedPose] = {}  # by the face's id
        self.rolls: dict[str, float] = {}  # of those poses, in our convention
        self.has_fixed_angles = False  # the format has one convention, which its reader converts from
        self.maybe_radians = 0  # how many angles have no unit, if all of them are small enough
        self.is_our_export = False
        self.our_files: dict[
            Path, bool
        ] = {}  # the same of other formats, for the files that were asked about
        self.lists_all_it_processed = False  # as the `json` of a run does
        self.own_layer: Layer | None = None  # for a source that goes into a layer of its own by default
        self.attributes: dict[str, Attribute] = {}  # as the file defines them
        self.shapes: list[tuple[Path, ImportedImage, Any]] = []  # to be made into faces once all are read
        self.cache: dict[Path, Any] = {}  # for a reader to keep things between files
        self.images = [image for image in project.images(under=folder, sampled=False) if not image.missing]
        top = "/".join(folder.relative_to(project.root).parts)
        self.names = ImageNames(project.root, (image.path for image in self.images), top)
        self.frames = FrameNames(project.root, self.images, files, options.first_frame)
        self.decoder = Decoder(options.encoding)
        self._folder, self._top = folder.as_posix(), top and f"{top}/"
        self._by_place = {(image.path, image.frame): image for image in self.images}
        self._entries: dict[tuple[int, tuple[str, ...]], ImportedImage] = {}
        self._resized: set[ImportedImage] = set()
        # Writing the import notices a file that has changed since its size was recorded.
        self._sizes = project.recorded_sizes()
        self._shifts: dict[str, Shift] = {}
        self._start(folder)

    def read_file(self, file: Path, read: Callable[[Self], None], format_name: str) -> None:
        """Raises FormatError if the file as a whole cannot be read."""
        self._start(file)
        said = len(self.decoder.assumed)
        try:
            with self.decoder.in_use():
                read(self)
        except (ValueError, *_MALFORMED) as error:
            raise FormatError(file, f"not valid {format_name}: {_reason_of(error)}.") from error
        self.warnings += [Problem(file, "", reason) for reason in [*self.decoder.assumed.values()][said:]]
        for sheet in workbook_at(file).other_sheets if is_workbook(file) else ():
            self.pass_over(f'sheets named "{sheet}"')

    def _start(self, file: Path) -> None:
        self.file = file
        self.is_version_1 = False  # of our own formats, whose frames may need moving
        self._beside = file.parent.as_posix()
        self._matches: dict[str, NameMatch] = {}
        self._starts_beside: bool | None = None
        self._place: int | str = ""
        self._current: ImportedImage | None = None

    def at(self, place: int | str = "", entry: ImportedImage | None = None) -> Self:
        """`with context.at(line):` turns a failure in the block into a problem at that line."""
        self._place, self._current = place, entry
        self.progress.check()
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, FormatError) or not isinstance(error, (ValueError, EyelineError, *_MALFORMED)):
            return False
        self.problems.append(Problem(self.file, self._place, _reason_of(error)))
        if self._current:
            self._current.damaged = True
        return True

    def describe(self, description: Mapping[str, Any] | None) -> None:
        """Take the scheme and attributes that an export of ours states."""
        if not description:
            return
        try:
            if "scheme" in description:
                self.landmarks.described = scheme_described(description["scheme"])
        except EyelineError as error:
            raise FormatError(self.file, str(error)) from error
        for each in description.get("attributes") or ():
            name, holder = str(each["name"]), each["holder"]
            if holder not in ("face", "image") or not name.strip():
                raise ValueError(f'the attribute "{name}" needs a name, and a face or an image as its holder')
            choices, shortcut = tuple(map(str, each.get("choices", ()))), str(each.get("shortcut", ""))
            people = str(each.get("people", ""))
            self.attributes[name] = Attribute(name, holder, Kind(each["kind"]), choices, shortcut, people)

    def warn(self, reason: str) -> None:
        self.warnings.append(Problem(self.file, self._place, reason))

    def doubt(self, kind: Doubt, entry: ImportedImage, reason: str) -> None:
        self.doubts[kind].setdefault(entry, []).append(Problem(self.file, self._place, reason))

    def pass_over(self, what: str, count: int = 1) -> None:
        """Count what is not imported. `what` is a plural, such as 'polygons labelled "hair"'."""
        self.passed_over[what] += count

    def entry(
        self, name: str, frame: int | None = None, beside: bool = False, is_label: bool = False
    ) -> ImportedImage:
        """The named image. The path starts at the folder or, if `beside`, first at the annotation file."""
        if not (match := self._matches.get(name)):
            beside = beside or self._is_meant_beside(name)
            folders = (self._beside, self._folder) if beside else (self._folder, self._beside)
            try:
                match = self._matches[name] = self.names.find(name, folders, self._beside, is_label)
            except ValueError as error:
                if place := self.frames.exported(name, folders):
                    return self.entry_at(*place)
                if not (converted := self._with_other_suffix(name, folders)):
                    raise
                entry = self._entry_for(converted, name, frame)
                self.doubt(Doubt.SUFFIX, entry, str(error))
                return entry
        return self._entry_for(match, name, frame)

    def _with_other_suffix(self, name: str, folders: tuple[str, str]) -> NameMatch | None:
        """Sets are often converted between JPEG and PNG, while their lists keep the old names."""
        if self.names.with_stem(self.file.stem):
            return None  # a file for one image, which its own name tells
        stem = name.strip().replace("\\", "/").rpartition(".")[0]
        if is_media(f"_{name.strip()}") and not is_media(f"_{stem}") and not is_video(name.strip()):
            with suppress(ValueError):
                if not is_video(path := self.names.find(stem, folders, self._beside).path):
                    return NameMatch(path, RENAMED, (name,))
        return None

    def _entry_for(self, match: NameMatch, name: str, frame: int | None) -> ImportedImage:
        shift = self._shift_from_version_1(match.path) if self.is_version_1 else None
        frame = shift.frame(frame) if shift else frame
        image = self._by_place.get((match.path, frame)) or self._by_place.get((match.path, frame or None))
        if not image:
            reason = f"{match.path} needs a frame" if frame is None else f"{name} has no frame {frame}"
            raise ValueError(reason)
        key = image.id, match.source
        if not (entry := self._entries.get(key)):
            entry = self._entries[key] = ImportedImage(image, name, self.file, self._place, match.fit)
        self._current = entry
        return entry

    def _is_meant_beside(self, name: str) -> bool:
        """For a name that both the folder and the file's subfolder have."""
        if self._beside == self._folder or not (self.names.at(f"{self._beside}/{name}") and self.has(name)):
            return False
        if self._starts_beside is None:
            # Paths start at the top in our own exports, and in a file that names its own folder.
            text, own = read_text(self.file), self.file.parent.name
            self._starts_beside = not any(sign in text for sign in ("eyes_source", f"{own}/", f"{own}\\"))
        return self._starts_beside

    def _shift_from_version_1(self, path: str) -> Shift | None:
        if is_video(path) and path not in self._shifts:
            self._shifts[path] = self._media_file(path).shift_from_version_1()
        return self._shifts.get(path)

    def _move_from_version_1(self, path: str, shift: Shift) -> None:
        entries = [entry for entry in self._entries.values() if entry.image.path == path]
        shift = self._media_file(path).with_resizings(shift, {entry.image.frame or 0 for entry in entries})
        for entry in entries:
            entry.faces = [shift.face(face, entry.image.frame) for face in entry.faces]
        if not shift.is_still:
            reason = f"{path} is shown otherwise than in Eyeline 0.1.0, so its faces were moved to match"
            self.warnings.append(Problem(self.file, "", reason))

    def _media_file(self, path: str) -> MediaFile:
        return MediaFile(self.project.root, path, stamp_at(self.project.root, path))

    def has(self, name: str) -> bool:
        """Whether an image has exactly this path from the folder."""
        return self.names.at(f"{self._folder}/{name}") is not None

    def namesake(self, stem: str | None = None) -> ImportedImage:
        """The image that the present file is named after: beside it, or else wherever it fits best."""
        stem = stem or self.file.stem
        if not self.names.knows(stem) or all(map(is_video, self.names.with_stem(stem) or [""])):
            own_name = f"{self._beside}/{self.file.stem}"
            if place := self.frames.exported(own_name, [self._folder]) or self.frames.numbered(self.file):
                return self.entry_at(*place)
        beside = self.names.with_stem(stem, self._beside)
        if len(beside) > 1:
            beside = [path for path in beside if path.rpartition("/")[2].startswith(stem)]
        if len(beside) == 1:
            return self.entry_at(beside[0])
        if not self.names.knows(stem):
            raise ValueError(f'there is no image named "{stem}" in the folder')
        return self.entry(f"{self._beside}/{stem}", is_label=True)

    def entry_at(self, path: str, frame: int | None = None) -> ImportedImage:
        """The image with this path in the project."""
        return self.entry(f"{self.project.root.as_posix()}/{path}", frame)

    def entry_of(self, image: Image) -> ImportedImage:
        """For a reader that has found the image by other means than a name."""
        return self._entry_for(NameMatch(image.path, EXACT, ()), image.path, image.frame)

    def mentioned(self) -> set[Image]:
        return {entry.image for entry in self._entries.values()}

    def size_of(self, image: Image) -> tuple[int, int]:
        if image.id not in self._sizes:
            self._sizes[image.id] = self.project.size_of(image)
        return self._sizes[image.id]

    def identify(self, images: Iterable[Image]) -> None:
        """Read now what writing their faces would, which gives their sizes without opening each twice."""
        if self._is_for_now and (ids := [image.id for image in images if image.id not in self._sizes]):
            self.project.identify(ids)
            self._sizes |= self.project.recorded_sizes(ids)

    def expect_labels_on(self, names: Iterable[str]) -> None:
        """For a reader that checks many sizes. Names that are not a still's exact path are passed over."""
        if len(self._sizes) < len(self.images) and not self.options.where:
            self.identify(filter(None, (self._by_place.get((self._top + name, None)) for name in names)))

    def check_size(
        self, entry: ImportedImage, width: object, height: object, *, in_shares: bool = False
    ) -> None:
        """Doubts or refuses the entry if a declared size is not the image's, nor the copy's in the options.

        Labels that are `in_shares` of the picture fit any copy of the same shape.
        """
        if not width or not height:
            return
        try:
            real = self.size_of(entry.image)
        except ImageError as error:
            self.warn(str(error))
            return
        declared, options = (number(width, "the width"), number(height, "the height")), self.options
        if declared == real or min(declared) <= 1:  # converters write 0, 1 or -1 for a size they lack
            return
        entry.declared_size = None if in_shares else "{:.0f}x{:.0f}".format(*declared)
        placement = Placement("", False, options.coordinates, options.scale, options.labelled_size)
        if options.labelled_size == DECLARED or (placement.moves and placement.explains(declared, real)):
            return
        reason = f"{entry.name} is declared as {width} × {height} but is {real[0]} × {real[1]}"
        has_shape = Placement("", labelled_size=f"{max(declared):.0f}").explains(declared, real)
        is_rounding = max(abs(declared[0] - real[0]), abs(declared[1] - real[1])) <= 1
        if is_rounding or (entry.fit != RENAMED and (not options.check or (in_shares and has_shape))):
            self.warn(reason)
        elif entry.fit == RENAMED or in_shares:
            self._resized.add(entry)
            if entry.fit != RENAMED:
                raise ValueError(f"{reason}. If the picture was only stretched, add --no-check")
            reason += f", so its labels are for a resized copy of {entry.image.path}"
            raise ValueError(f"{reason}. See --labelled-size")
        else:
            option = f"--labelled-size {DECLARED}"
            if declared == real[::-1]:
                option = "--coordinates stored, turned-90 or turned-270"
            advice = f"If such a copy was labelled, give {option}, and otherwise --no-check"
            self.doubt(Doubt.SIZE, entry, f"{reason}. {advice}")

    def entries(self) -> list[ImportedImage]:
        """One for each image. Where different paths led to the same image, only a best fit counts."""
        while self._shifts:
            self._move_from_version_1(*self._shifts.popitem())
        are_exact = not any(source for _, source in self._entries)
        entries = list(self._entries.values())
        refused = set() if are_exact else of_other_folders(entries, self.names, self.problems)
        refused |= self._resized
        return best_fits((each for each in entries if each not in refused), self.problems)


def _reason_of(error: BaseException) -> str:
    if isinstance(error, KeyError):
        return f'"{error.args[0]}" is missing'
    if isinstance(error, _MALFORMED):
        return "its structure is not as the format says"
    return str(error).rstrip(".")
