"""Operations on images."""

from collections.abc import Collection, Sequence
from typing import Any

from eyeline.core.attributes import Attribute, Value, with_value
from eyeline.core.errors import EyelineError
from eyeline.core.labelling import editing
from eyeline.core.labelling.operations.planning import Needs, Operation, Subject
from eyeline.core.store.edits import Change, ImageChange


def mark_done(accept: bool = False) -> Operation:
    """With `accept`, proposals become labels. It skips an image that still holds something to decide."""

    def rule(subject: Subject) -> Sequence[Change]:
        scene = subject.scene
        if scene.marks.done and not scene.marks.review:
            return []
        if reason := editing.reason_not_done(scene, accept):
            raise EyelineError(reason)
        if accept and not subject.is_searched:
            raise EyelineError("It has not been searched for faces yet.")
        return editing.finish_image(scene, accept).changes

    outcome = "Accepted the proposals and finished {}" if accept else "Marked {} done"
    question = "Accept the proposals and mark {} done?" if accept else "Mark {} done?"
    question += (
        " That says that every face in them is marked, so one that was missed will count as "
        "absent. To look at each first, choose Whole images in Review."
    )
    title = "accept proposals" if accept else "mark done"
    return Operation(title, outcome, "image", rule, Needs.LABELS | Needs.PROPOSALS, question)


def decide(struck_ids: Collection[int]) -> Operation:
    """The end of a page of whole images: struck ones are flagged, and the others are done."""
    flag, finish = set_flagged().rule, mark_done().rule

    def rule(subject: Subject) -> Sequence[Change]:
        image = subject.scene.image
        return flag(subject) if image and image.id in struck_ids else finish(subject)

    return Operation("review images", "Decided {}", "image", rule, Needs.LABELS | Needs.PROPOSALS)


def mark_not_done() -> Operation:
    return marking("mark not done", "Marked {} not done", done=False)


def set_flagged(flagged: bool = True) -> Operation:
    return marking("flag image", "Flagged {}" if flagged else "Took the flag off {}", flagged=flagged)


def set_note(note: str) -> Operation:
    return marking("write note", "Changed the note on {}", note=note)


def marking(title: str, outcome: str, **marks: Any) -> Operation:
    """An operation that sets these fields of each image's Marks."""

    def rule(subject: Subject) -> Sequence[Change]:
        return editing.scene_edit(subject.scene, title, marks=subject.scene.marks._replace(**marks)).changes

    return Operation(title, outcome, "image", rule, Needs.MARKS)


def set_value(attribute: Attribute, value: Value | None) -> Operation:
    """`value` has been parsed, and None clears it."""
    name = attribute.name

    def rule(subject: Subject) -> Sequence[Change]:
        image, before = subject.scene.image, subject.values
        if not image or before.get(name) == value:
            return []
        return [ImageChange(image.id, before, with_value(before, name, value))]

    return Operation(f"set {name}", f"Changed {name} on {{}}", "image", rule, Needs.VALUES)
