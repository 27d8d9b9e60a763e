"""Labels in projects that lie inside another's folder, as when a parent folder is opened later."""

from contextlib import suppress
from dataclasses import replace

from eyeline.core.errors import EyelineError
from eyeline.core.scheme import EYES
from eyeline.core.store.edits import (
    AttributeChange,
    Change,
    Edit,
    FaceChange,
    ImageChange,
    LayerChange,
    MarksChange,
)
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks


def nested_labels(project: Project) -> tuple[list[str], Edit]:
    """The subfolders whose own projects have labels that this one lacks, and the edit that copies them.

    An image that already has anything in the same layer here is left alone. Call it after a scan.
    """
    folders: list[str] = []
    changes: list[Change] = []
    layers = {layer.name: layer for layer in project.layers()}
    for folder in project.survey.projects:
        with suppress(EyelineError), Project.open(project.root / folder) as inner:
            before = len(changes)
            for theirs in (x for x in inner.layers() if not x.is_run and inner.root == project.root / folder):
                ours = layers.get(theirs.name) or Layer(name=theirs.name)
                if copies := [] if ours.is_run else _copies(project, ours, folder, inner, theirs):
                    layers[ours.name] = replace(ours, scheme=theirs.scheme) if ours.scheme == EYES else ours
                    if (stored := project.find_layer(ours.name)) != layers[ours.name]:
                        changes.append(LayerChange(stored, layers[ours.name]))
                    changes += copies
            if len(changes) > before:
                defined = {each.name for each in project.attributes()}
                changes[before:before] = [
                    AttributeChange(None, a) for a in inner.attributes() if a.name not in defined
                ]
                folders.append(folder)
    return folders, Edit("copy labels from subfolders", changes)


def _copies(project: Project, ours: Layer, folder: str, inner: Project, theirs: Layer) -> list[Change]:
    images = project.images(folder, sampled=False)
    here = {(image.path, image.frame): image.id for image in images if not image.missing}
    taken = project.face_counts(ours).keys() | project.all_marks(ours).keys()
    faces, marks = inner.all_faces(theirs), inner.all_marks(theirs)
    values, own_values = inner.all_image_attributes(), project.all_image_attributes()
    changes: list[Change] = []
    for image in (image for image in inner.images() if image.id in faces or image.id in marks):
        target = None if image.missing else here.get((project.relative(inner.root / image.path), image.frame))
        if target is None or target in taken:
            continue
        changes += [FaceChange(ours.id, target, None, face) for face in faces.get(image.id, ())]
        if image.id in marks:
            changes.append(MarksChange(ours.id, target, Marks(), marks[image.id]))
        if image.id in values and target not in own_values:
            changes.append(ImageChange(target, {}, values[image.id]))
    return changes
