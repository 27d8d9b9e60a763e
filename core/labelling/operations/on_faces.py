"""Operations on faces. As on the canvas, changing a proposal accepts it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from eyeline.core.attributes import Attribute, Value, with_value
from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, Face
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling import clicks, editing, mean_shape, pose
from eyeline.core.labelling.head_fit import fit_head
from eyeline.core.labelling.operations.planning import Needs, Operation
from eyeline.core.labelling.points import placing
from eyeline.core.labelling.scene import Scene
from eyeline.core.scheme import EYES
from eyeline.core.store.edits import Change

_POSED = Needs.LABELS | Needs.ESTIMATES


def changing(
    title: str, outcome: str, change: Callable[[Scene, Face], Face], needs: Needs = Needs.LABELS
) -> Operation:
    """An operation that replaces each face by what `change` makes of it."""

    def rule(scene: Scene, face: Face) -> Sequence[Change]:
        changed = change(scene, face)
        return [] if changed == face else editing.change_face(scene, title, face, changed).changes

    return Operation(title, outcome, "face", rule, needs)


def delete() -> Operation:
    """A proposal is rejected."""
    question = "Delete {}? Undo brings them back until the project is closed."
    return Operation("delete face", "Deleted {}", "face", _deleted, question=question)


def accept() -> Operation:
    """It marks no image done, since a face may have been missed."""
    return Operation("accept proposal", "Accepted {}", "proposal", _accepted, Needs.PROPOSALS)


def reject() -> Operation:
    def rule(scene: Scene, face: Face) -> Sequence[Change]:
        if not scene.is_proposal(face):
            raise EyelineError("It is a label already.")
        return _deleted(scene, face)

    return Operation("reject proposal", "Rejected {}", "proposal", rule, Needs.PROPOSALS)


def decide(struck: Collection[tuple[int, str]]) -> Operation:
    """The end of a page of review: struck faces are rejected or deleted, and other proposals accepted.

    Each is given by its image's id and its own.
    """

    def rule(scene: Scene, face: Face) -> Sequence[Change]:
        is_struck = scene.image and (scene.image.id, face.id) in struck
        return _deleted(scene, face) if is_struck else _accepted(scene, face)

    return Operation("review faces", "Decided {}", "face", rule)


def turn_over() -> Operation:
    return changing("turn face over", "Turned over {}", lambda _, face: clicks.turned_over(face))


def set_ignored(ignored: bool = True) -> Operation:
    outcome = "Ignored {}" if ignored else "Stopped ignoring {}"
    return changing("ignore face", outcome, lambda _, face: replace(face, ignored=ignored))


def name_person(person: str) -> Operation:
    return changing("name person", "Named {}", lambda _, face: replace(face, person=person))


def set_note(note: str) -> Operation:
    return changing("write note", "Changed the note on {}", lambda _, face: replace(face, note=note))


def set_value(attribute: Attribute, value: Value | None) -> Operation:
    """`value` has been parsed, and None clears it."""

    def change(_: Scene, face: Face) -> Face:
        if face.attributes.get(attribute.name) == value:
            return face
        return replace(face, attributes=with_value(face.attributes, attribute.name, value))

    return changing(f"set {attribute.name}", f"Changed {attribute.name} on {{}}", change)


def shift(step: Point) -> Operation:
    """The whole face, in pixels to the right and down."""
    return changing("nudge", "Moved {}", lambda _, f: clicks.shifted(f, None, step) if any(step) else f)


# Points, which are given by their places in the layer's scheme


def move_points(places: Collection[int], step: Point) -> Operation:
    """In pixels to the right and down."""

    def change(scene: Scene, face: Face) -> Face:
        present = _present(scene, face, places)
        return placing.with_points_moved(face, scene.scheme, present, step) if any(step) else face

    return changing("nudge", "Moved points on {}", change)


def set_hidden(places: Collection[int], hidden: bool = True) -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        points = face.points_in(scene.scheme)
        differing = [n for n in _present(scene, face, places) if (p := points[n]) and p.visible == hidden]
        if scene.scheme != EYES:
            return placing.with_points_hidden(face, scene.scheme, differing, hidden)
        for place in differing:
            face = clicks.with_eye_hidden(face, "right" if place in EYES.right_eye else "left", hidden)
        return face

    if hidden:
        return changing("hide point", "Marked points hidden on {}", change)
    return changing("show point", "Marked points visible on {}", change)


def remove_points(places: Collection[int]) -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        return placing.without_points(face, scene.scheme, _present(scene, face, places))

    return changing("remove point", "Removed points from {}", change)


def space_evenly(places: Collection[int]) -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        return placing.spaced_evenly(face, scene.scheme, places)

    return changing("space points evenly", "Spaced points on {}", change)


def keep_points(places: Collection[int] = ()) -> Operation:
    """Untouched points become labels: these, or with none given all."""

    def change(scene: Scene, face: Face) -> Face:
        return placing.with_points_kept(face, scene.scheme, places or range(len(scene.scheme)))

    question = (
        "Keep the untouched points of {}? They lie where the mean shape put them, and will count as labels."
    )
    return replace(changing("keep points", "Kept the untouched points of {}", change), question=question)


def lay_shape() -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        shaped = mean_shape.with_shape(face, scene.scheme)
        return face if shaped == face else clicks.edited(shaped)

    return changing("lay down the shape", "Laid the mean shape on {}", change)


# Pose


def accept_pose() -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        if not (found := pose.estimated_pose(scene, face)):
            raise EyelineError(pose.NO_ESTIMATE)
        return pose.with_pose_of(face, *found)

    operation = changing("accept pose", "Accepted the estimated pose of {}", change, _POSED)
    return replace(operation, question="Give {} the estimated pose? It replaces any pose that they have.")


def accept_fitted_pose() -> Operation:
    def change(_: Scene, face: Face) -> Face:
        if not (fit := fit_head(face)):
            raise EyelineError("A fitted head needs the eyes, the nose and the mouth's corners.")
        return pose.with_fitted_pose(face, fit)

    return changing("accept fitted pose", "Took the fitted pose of {}", change)


def set_angles(angles: dict[str, float]) -> Operation:
    """Some of yaw, pitch and roll, in degrees."""
    if not angles or not angles.keys() <= set(ANGLES):
        raise EyelineError("Give some of yaw, pitch and roll.")

    def change(scene: Scene, face: Face) -> Face:
        if angles.keys() == {"roll"} and face.visible_eyes:
            raise EyelineError("Two visible eyes decide the roll.")
        return pose.with_angles_in(scene, face, angles)

    return changing("set pose", "Set the pose of {}", change, _POSED)


def clear_pose() -> Operation:
    def change(scene: Scene, face: Face) -> Face:
        is_posed = scene.is_label(face) and (face.has_pose or face.pose_source)
        return pose.without_pose(face) if is_posed else face

    return changing("clear pose", "Cleared the pose of {}", change)


def _deleted(scene: Scene, face: Face) -> Sequence[Change]:
    return editing.delete_face(scene, face).changes


def _accepted(scene: Scene, face: Face) -> Sequence[Change]:
    return editing.accept_proposals(scene, [face]).changes if scene.is_proposal(face) else []


def _present(scene: Scene, face: Face, places: Collection[int]) -> list[int]:
    points = face.points_in(scene.scheme)
    if not (present := [place for place in places if points[place]]):
        raise EyelineError("The face has none of these points.")
    return present
