"""The user's word on labels that Eyeline will not place by itself."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from eyeline.core.store.edits import Change, Edit, FaceChange, ImageChange, MarksChange
from eyeline.core.store.identity.content import MediaFile
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.core.wording import count_of


def confirmation(
    project: Project, layers: Iterable[Layer] | None = None, images: Iterable[Image] | None = None
) -> Edit:
    """The edit that takes unconfirmed labels and predictions as right for the pictures that they lie on now.

    By default it covers every layer and image.
    """
    unconfirmed = {layer: project.unconfirmed_ids(layer) for layer in layers or project.layers()}
    if images is None:
        images = map(project.image_by_id, sorted(set().union(*unconfirmed.values())))
    changes = []
    for image in images:
        for layer in (layer for layer, ids in unconfirmed.items() if image.id in ids and not image.missing):
            marks = project.marks(layer, image)
            changes.append(MarksChange(layer.id, image.id, marks, marks.confirmed()))
    return Edit("confirm labels", changes)


def describe(project: Project, edit: Edit) -> str:
    """Such as `2 images in "truth" and "second"`."""
    names = [f'"{layer.name}"' for layer in project.layers() if layer.id in (edit.layer_ids or ())]
    return f"{count_of(len(edit.image_ids), 'image')} in {' and '.join(names)}"


def moves_to_copies(
    project: Project, images: Iterable[Image] | None = None
) -> tuple[dict[Image, Image], Edit]:
    """For missing images whose picture is in exactly one other file: that copy, and the edit that moves them.

    A scan leaves these alone, since the original may only be away for a while.
    """
    listed = project.images(sampled=False)
    missing = [image for image in (listed if images is None else images) if image.missing]
    seen = project.pictures_of([image.id for image in missing])
    present = {(image.path, image.frame): image for image in listed if not image.missing}
    by_sides = defaultdict(list)
    for path in {path for path, _ in present} if missing else ():
        file = MediaFile(project.root, path)
        by_sides[None if file.is_video else tuple(file.sides or ())].append(file)
    layers = [layer for layer in project.layers() if not layer.estimator]
    moves: dict[Image, Image] = {}
    changes: list[Change] = []
    for image in missing:
        content = seen[image.id].content
        sides = tuple(sorted(content.picture[1:3])) if content.picture else None
        alike = by_sides[sides] if sides and image.frame is None else chain(*by_sides.values())
        copies = [(file, shift) for file in alike if (shift := file.shift_from(content)) is not None]
        if len(copies) != 1:
            continue
        [(file, shift)] = copies
        copy = present.pop((file.path, shift.frame(image.frame)), None)
        for layer in layers if copy else ():
            assert copy
            faces, marks = project.faces(layer, image), project.marks(layer, image)
            if (faces or any(marks)) and not (project.faces(layer, copy) or project.marks(layer, copy).done):
                moves[image] = copy
                changes += [FaceChange(layer.id, image.id, face, None) for face in faces]
                changes += [FaceChange(layer.id, copy.id, None, shift.face(face)) for face in faces]
                changes += [
                    MarksChange(layer.id, image.id, marks, Marks()),
                    MarksChange(layer.id, copy.id, Marks(), marks),
                ]
        if copy and (values := project.image_attributes(image)) and not project.image_attributes(copy):
            moves[image] = copy
            changes += [ImageChange(image.id, values, {}), ImageChange(copy.id, {}, values)]
    return moves, Edit("move labels to copies", changes)
