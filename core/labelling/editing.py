"""What a labeller can do to a scene. Each function gives the edit, which the caller applies."""

import math
from collections.abc import Sequence
from dataclasses import replace

from eyeline.core.attributes import merged
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face, Origin, Source
from eyeline.core.labelling.proposals import accepted, unlabelled, with_rejected
from eyeline.core.labelling.scene import Scene
from eyeline.core.store.edits import Change, Edit, FaceChange, MarksChange
from eyeline.core.store.records import Marks


def scene_edit(
    scene: Scene,
    title: str,
    faces: Sequence[tuple[Face | None, Face | None]] = (),
    marks: Marks | None = None,
) -> Edit:
    """`faces` are labels before and after."""
    if not (scene.layer and scene.image):
        return Edit(title, [])
    key = scene.layer.id, scene.image.id
    changes: list[Change] = [FaceChange(*key, before, after) for before, after in faces if before != after]
    if marks is not None and marks != scene.marks:
        changes.append(MarksChange(*key, scene.marks, marks))
    return Edit(title, changes)


def add_face(scene: Scene, face: Face) -> Edit:
    """A face clicked over an estimator's eyes or points is assisted, since it is no independent check."""
    for run, faces in [(scene.proposal_run, scene.proposals), (scene.run, scene.estimates), *scene.others]:
        with_eyes = [each for each in faces if each.right_eye or each.left_eye]
        is_over_eyes = len(unlabelled([face], with_eyes)) < len(with_eyes)
        # A face that starts from one point is too small to be matched.
        is_over_points = face.points and any(
            each.points and math.dist(face.centre, each.centre) < each.size * math.sqrt(0.5) for each in faces
        )
        if run and run.is_run and (is_over_eyes or is_over_points):
            face = replace(face, eyes_source=Source(Origin.ACCEPTED, run.estimator or run.name, edited=True))
            break
    return scene_edit(scene, "add face", [(None, face)])


def change_face(scene: Scene, title: str, face: Face, changed: Face) -> Edit:
    """Changing a proposal accepts it."""
    if not scene.is_proposal(face):
        return scene_edit(scene, title, [(face, changed)])
    label = _accepted(scene, changed)
    label = replace(label, attributes=merged(label.attributes, face.attributes, changed.attributes))
    if changed.eyes_source and label.eyes_source:
        label = replace(label, eyes_source=label.eyes_source.after_edit())
    return scene_edit(scene, title, [(None, label)])


def delete_face(scene: Scene, face: Face) -> Edit:
    """An accepted face is also rejected, or it would come back as a proposal."""
    if scene.is_proposal(face):
        return reject_proposals(scene, [face])
    marks = with_rejected(scene.marks, [face]) if face.is_assisted else None
    return scene_edit(scene, "delete face", [(face, None)], marks)


def reject_proposals(scene: Scene, proposals: Sequence[Face]) -> Edit:
    return scene_edit(scene, "reject proposal", marks=with_rejected(scene.marks, proposals))


def accept_proposals(scene: Scene, proposals: Sequence[Face]) -> Edit:
    """Accepting is a word on the proposals alone, so it is refused while the labels are unconfirmed."""
    if scene.marks.review:
        raise EyelineError("These labels were made on another picture. Check and confirm them first.")
    return scene_edit(scene, "accept proposals", [(None, _accepted(scene, face)) for face in proposals])


def finish_image(scene: Scene, accept: bool = False) -> Edit:
    """Mark it done, which also confirms its labels. With `accept`, its proposals become labels."""
    added = accept_proposals(scene, scene.proposals).changes if accept else []
    done = scene_edit(scene, "mark done", marks=scene.marks.confirmed()._replace(done=True))
    return Edit("accept proposals", [*added, *done.changes]) if added else done


def reason_not_done(scene: Scene, accept: bool = False) -> str:
    """Why the image needs the canvas before it is done, or "" if it does not."""
    if scene.image and scene.image.missing:
        return "Its file is missing."
    if scene.marks.review:
        return "Its labels are unconfirmed."
    if scene.proposals and not accept:
        return "It has undecided proposals."
    return "It has untouched points of the mean shape." if untouched_label(scene) else ""


def untouched_label(scene: Scene) -> Face | None:
    """One with points that are still where the mean shape put them. They keep its image from being done."""
    return next((f for f in scene.labels if f.points and f.points_in(scene.scheme).untouched), None)


def _accepted(scene: Scene, proposal: Face) -> Face:
    run = scene.proposal_run
    return accepted(proposal, run.estimator or run.name if run else "")
