"""Another project's file, such as a colleague's. One of its layers is read, and matched by picture."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from eyeline.core.attributes import Value, Values
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.formats.annotation_files import FormatError, Problem
from eyeline.core.formats.base import Format, Holds, text_like
from eyeline.core.formats.details import ESCAPE
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.labelling.shares.hand_over import values_given_by
from eyeline.core.store.database import ForeignDatabase
from eyeline.core.store.identity.content import Content
from eyeline.core.store.identity.counterparts import Counterpart, find_counterparts
from eyeline.core.store.identity.media_rows import Known, media_by_image
from eyeline.core.store.project import Project
from eyeline.core.store.records import IMPORTED_FROM, TRUTH, Image, Layer, Marks
from eyeline.core.wording import count_of, listed


class WhichLayer(FormatError):
    """The user must say which of the file's layers is meant."""

    def __init__(self, file: Path, reason: str, names: list[str]) -> None:
        super().__init__(file, reason)
        self.names = names


def _read(context: ImportContext) -> None:
    if context.project.file.exists() and context.file.samefile(context.project.file):
        raise FormatError(context.file, "it is this project's own file.")
    with Project(context.file.parent, ForeignDatabase(context.file)) as theirs:
        layer = _chosen_layer(context, theirs)
        context.is_our_export = context.has_fixed_angles = context.lists_all_it_processed = True
        context.landmarks.described = layer.scheme
        context.own_layer = _layer_here(context, theirs, layer)
        keys = {each.shortcut.casefold() for each in context.project.attributes()}
        for each in theirs.attributes():
            context.attributes[each.name] = (
                each._replace(shortcut="") if each.shortcut.casefold() in keys else each
            )
        reader = _LayerReader(context, theirs, layer)
        reader.read()
        if not context.own_layer.is_run:
            reader.add_cleared(context.own_layer)


def _chosen_layer(context: ImportContext, theirs: Project) -> Layer:
    wanted, as_run = context.options.from_layer, context.options.as_run
    filled = [layer for layer in theirs.layers() if theirs.face_counts(layer) or theirs.done_ids(layer)]
    usual = [layer for layer in filled if layer.is_run == as_run]
    kind, names = "run" if as_run else "label layer", [layer.name for layer in usual]
    quoted = listed([f'"{name}"' for name in names] or ["none"])
    if wanted is None and len(usual) > 1:
        reason = f"it has {count_of(len(usual), kind)}: {quoted}. Choose one with --from-layer NAME."
        raise WhichLayer(context.file, reason, names)
    if wanted is None and as_run and not usual:
        raise FormatError(context.file, "it has no run. To import its labels, leave out --run.")
    layer = next(iter(usual), theirs.layer()) if wanted is None else theirs.find_layer(wanted)
    if not layer:
        raise WhichLayer(context.file, f'it has no layer named "{wanted}". Its {kind}s: {quoted}.', names)
    if layer.is_run and not as_run:
        raise FormatError(context.file, f'"{layer.name}" holds estimates, not labels. Add --run.')
    for other in (each for each in filled if each != layer):
        name = f'{"run" if other.is_run else "layer"} "{other.name}"'
        context.pass_over(f"faces in its {name}", sum(theirs.face_counts(other).values()))
    return layer


def _layer_here(context: ImportContext, theirs: Project, layer: Layer) -> Layer:
    """The one that an earlier import made, whatever it is called now, or else a new one.

    That is named after their layer, their file or its folder: the first that has no standard name.
    """
    file, options = context.file, context.options
    name, origin = layer.name, f"{layer.id} {layer.name} {theirs.created}"
    if name == TRUTH:
        name = file.parent.name if file.name == PROJECT_FILE else file.stem
        origin += f" {file.resolve()}"  # two colleagues may have started from copies of one project
    digest = hashlib.sha256(origin.encode(errors="backslashreplace")).hexdigest()[:12]
    new = Layer(name=options.layer or name, is_run=options.as_run, parameters={IMPORTED_FROM: digest})
    earlier = {
        each.name: each
        for each in context.project.layers()
        if (each.parameters, each.is_run) == (new.parameters, new.is_run)
    }
    return earlier.get(new.name) or (new if options.layer else next(iter(earlier.values()), new))


class _LayerReader:
    def __init__(self, context: ImportContext, theirs: Project, layer: Layer) -> None:
        self._context, self._theirs = context, theirs
        self._faces, self._marks = theirs.all_faces(layer), theirs.all_marks(layer)
        self._values = values_given_by(theirs, context.project)
        self._our_values = context.project.all_image_attributes()
        self._here = {(image.path, image.frame): image for image in context.images}
        self._paths = {image.path for image in context.images}
        self._taken: dict[int, Image] = {}  # their image, by the id of ours

    def read(self) -> None:
        ids = self._faces.keys() | self._marks.keys() | self._values.keys()
        media = media_by_image(self._theirs.database, ids)
        images = sorted(self._theirs.images_by_id(ids), key=lambda image: (image.path, image.frame or 0))
        # Unconfirmed labels go to the picture that they were made on, if that is here.
        awaited: dict[Known, list[Image]] = defaultdict(list)
        for image in images:
            if made_on := self._marks.get(image.id, Marks()).made_on:
                awaited[media[image.id]._replace(content=Content.parse(made_on))].append(image)
        returned = self._counterparts(awaited)
        placed = {image.id for row in returned for image in awaited[row]}
        by_file: dict[Known, list[Image]] = defaultdict(list)
        for image in (image for image in images if image.id not in placed):
            by_file[media[image.id]].append(image)
        found = self._counterparts(by_file)
        pictures = {row.content: row.path for row in found}
        for row, some in by_file.items():
            if row not in found:
                self._report(some, self._why_not_found(row, pictures.get(row.content)))
            for image in some if row in found else ():
                self._add(image, found[row], self._marks.get(image.id, Marks()))
        for row, counterpart in returned.items():
            for image in awaited[row]:
                self._add(image, counterpart, self._marks[image.id].confirmed())
        if moved := [(row.path, to.path) for row, to in (found | returned).items() if row.path != to.path]:
            files, example = count_of(len(moved), "file"), "{}, which is {} here".format(*moved[0])
            self._context.at().warn(f"the pictures of {files} are under other paths, such as {example}")

    def add_cleared(self, ours: Layer) -> None:
        """An empty entry for each image that had labels in an earlier import, and has none in their file."""
        project, database = self._context.project, self._theirs.database
        held = (project.face_counts(ours).keys() | project.all_marks(ours).keys()) - self._taken.keys()
        if not (paths := {image.path for image in self._context.images if image.id in held}):
            return
        labelled = self._faces.keys() | self._marks.keys()
        bare = [image for image in self._theirs.images(sampled=False) if image.id not in labelled]
        media, by_file = media_by_image(database, [image.id for image in bare]), defaultdict(list)
        for image in bare:
            by_file[media[image.id]].append(image)
        for row, counterpart in self._counterparts(by_file, paths).items():
            for image in by_file[row]:
                here = self._here.get((counterpart.path, counterpart.shift.frame(image.frame)))
                if here and here.id in held:
                    self._context.entry_of(here).done = False

    def _counterparts(
        self, sought: dict[Known, list[Image]], among: set[str] | None = None
    ) -> dict[Known, Counterpart]:
        if not sought:
            return {}
        frames = {row: [image.frame or 0 for image in some] for row, some in sought.items()}
        project, progress = self._context.project, self._context.progress
        return find_counterparts(
            project.database, project.root, among or self._paths, frames, self._theirs.root, progress
        )

    def _why_not_found(self, row: Known, copy: str | None) -> str:
        if not row.content.is_known:
            return "the file does not record which picture this was"
        if copy:
            return f"it is a copy of {copy}, and this folder has that picture only once"
        if row.path in self._paths:
            return "the file with that name here has other pixels"
        return "its picture is not in this folder"

    def _report(self, images: list[Image], reason: str) -> None:
        faces = sum(len(self._faces.get(image.id, ())) for image in images)
        if faces or any(image.id in self._marks for image in images):
            lost = f"{count_of(faces, 'face')} left out" if faces else "its marks are left out"
            self._context.problems.append(Problem(self._context.file, images[0].path, f"{reason} ({lost})"))
            self._context.pass_over("faces on images that cannot be placed", faces)
        else:
            self._context.pass_over("images that are not here, and have only attributes", len(images))

    def _add(self, image: Image, counterpart: Counterpart, marks: Marks) -> None:
        frame = counterpart.shift.frame(image.frame)
        if not (ours := self._here.get((counterpart.path, frame))):
            self._report([image], f"{counterpart.path} has no frame {frame}")
            return
        faces, values = self._faces.get(image.id, []), self._values.get(image.id, {})
        if not (faces or any(marks)) and values.items() <= self._our_values.get(ours.id, {}).items():
            return
        if (rival := self._taken.setdefault(ours.id, image)) != image:
            self._report([image], f"it has the same picture as {rival}, whose labels are taken")
            return
        self._context.at(str(image))
        entry = self._context.entry_of(ours)
        entry.attributes = _escaped(values)
        for face in (counterpart.shift.face(face, frame) for face in faces):
            entry.faces.append(
                replace(face, attributes=_escaped(face.attributes)) if face.attributes else face
            )
        is_unconfirmed = marks.review or (not counterpart.is_sure and bool(faces or marks.done))
        entry.marks = marks._replace(review=is_unconfirmed, made_on="", rejected="")
        entry.done = marks.done


def _escaped(values: Values) -> dict[str, Value]:
    return {ESCAPE + name: value for name, value in values.items()}


FORMAT = Format(
    "project",
    "Another Eyeline project",
    recognises=text_like("SQLite format 3"),
    read=_read,
    holds=Holds.EVERYTHING,
    is_exact=True,
    unplaced="file",
)
