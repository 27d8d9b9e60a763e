"""Merging one image: which faces are one, which of them are merged already, and the changes that merge more.

The merged layer's marks keep a receipt for each label that has gone into it. A label with a receipt is not
asked about again, and one that has been changed since has none.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from eyeline.core.face import Face, new_face_id
from eyeline.core.labelling.merge_faces import SAME_FACE_WITHIN
from eyeline.core.matching import match_faces
from eyeline.core.store.edits import Change, FaceChange, MarksChange
from eyeline.core.store.face_rows import face_row
from eyeline.core.store.records import Image, Layer, Marks

Pair = tuple[Face | None, Face | None]


class Labels(NamedTuple):
    """What one layer has on the image."""

    layer: Layer
    faces: Sequence[Face]
    marks: Marks

    @property
    def has_looked(self) -> bool:
        return bool(self.faces) or self.marks.done

    @property
    def marks_receipt(self) -> str:
        return _common_receipt(
            self.layer.receipt_start, self.marks.flagged, self.marks.note, *sorted(self.marks.rejected_ids)
        )

    @property
    def done_receipt(self) -> str:
        return _common_receipt(self.layer.receipt_start, "done")

    def receipt_for(self, face: Face | None, other: Face | None) -> str | None:
        """That of a face, or of the lack of the other person's. None if this person has not looked."""
        if face:
            return _receipt(
                self.layer.receipt_start,
                face_row(0, 0, face),
                packed=face.points.packed if face.points else b"",
            )
        return _receipt(self.layer.receipt_start, "lacks", other.id) if other and self.has_looked else None


class Case(NamedTuple):
    """A face that is still to be merged. A label that is merged already is represented by `standing`."""

    mine: Face | None
    theirs: Face | None
    names: tuple[str, str]  # of the layers that those two are in
    standing: Face | None  # what the merged layer has of it now
    receipts: frozenset[str]
    is_unopposed: bool = False  # only one person has looked, or has corrected or deleted their own label


class ImageMerge:
    def __init__(self, image: Image, mine: Labels, theirs: Labels, merged: Labels) -> None:
        self.image, self._mine, self._theirs, self._merged = image, mine, theirs, merged
        self._is_in_place = mine.layer.id == merged.layer.id
        self._sources = (theirs,) if self._is_in_place else (mine, theirs)
        self._receipts = set(merged.marks.rejected.split())
        self._current = {mine.marks_receipt, theirs.marks_receipt}  # those that fit the labels as they are
        self._ids = {face.id for face in merged.faces}
        self.cases = self._find_cases()

    def _find_cases(self) -> list[Case]:
        pairs: list[Pair] = []
        for a, b in _paired(self._mine.faces, self._theirs.faces):
            are_both_kept = a and b and a.id != b.id and {a.id, b.id} <= self._ids
            pairs += [(a, None), (None, b)] if are_both_kept else [(a, b)]
        by_id = {face.id: face for face in self._merged.faces}
        standing = [(a and by_id.pop(a.id, None)) or (b and by_id.pop(b.id, None)) for a, b in pairs]
        lone = {face.id: at for at, (a, b) in enumerate(pairs) if not standing[at] and (face := a or b)}
        if by_id and lone:  # a face that was drawn in the merged layer, or came from a third person
            sought = [face for at in lone.values() if (face := pairs[at][0] or pairs[at][1])]
            for face, found in _paired(sought, list(by_id.values())):
                if face:
                    standing[lone[face.id]] = found
        cases = (self._case(*pair, face) for pair, face in zip(pairs, standing, strict=True))
        names = self._mine.layer.name, self._theirs.layer.name
        deleted = (
            Case(None, None, names, face, frozenset(), is_unopposed=True)
            for face in by_id.values()
            if face not in standing and self._is_as_merged(face)
        )
        return [*filter(None, cases), *deleted]

    def _is_as_merged(self, face: Face) -> bool:
        """Whether a face of the merged layer came from one person, and has not been changed there."""
        return any(side.receipt_for(face, None) in self._receipts for side in self._sources)

    def _case(self, mine: Face | None, theirs: Face | None, standing: Face | None) -> Case | None:
        my_receipt = None if self._is_in_place else self._mine.receipt_for(mine, theirs)
        their_receipt = self._theirs.receipt_for(theirs, mine)
        both = frozenset(filter(None, (my_receipt, their_receipt)))
        self._current |= both
        if not (receipts := both - self._receipts):
            return None
        names = self._mine.layer.name, self._theirs.layer.name
        if len(receipts) == 2:
            return Case(mine, theirs, names, standing, receipts)
        is_mine = my_receipt in receipts
        side, face, other_side, other = (
            (self._mine, mine, self._theirs, theirs) if is_mine else (self._theirs, theirs, self._mine, mine)
        )
        if face and standing:
            is_correction = face.id == standing.id and side.receipt_for(standing, None) in self._receipts
            is_unopposed = is_correction and standing != other
        else:
            is_unopposed = not (standing or (face and other_side.has_looked))
        if is_unopposed:
            return Case(face, None, names, standing, receipts, is_unopposed=True)
        name = other_side.layer.name if standing == other else self._merged.layer.name
        if is_mine:
            return Case(mine, standing, (names[0], name), standing, receipts)
        return Case(standing, theirs, (name, names[1]), standing, receipts)

    def changes(self, outcomes: Sequence[tuple[Case, Sequence[Face]]]) -> list[Change]:
        """Each case's faces take the place of what stands. The marks follow once no case is left."""
        key = self._merged.layer.id, self.image.id
        changes: list[Change] = []
        receipts = {receipt for case, _ in outcomes for receipt in case.receipts}
        for case, faces in outcomes:
            for before, face in zip_longest([case.standing], faces):
                after = face and self._with_id(face, before)
                if before != after:
                    changes.append(FaceChange(*key, before, after))
                if len(faces) == 2:  # it is settled that each person lacks the other's face
                    receipts.update(
                        filter(None, (x.receipt_for(None, after) for x in (self._mine, self._theirs)))
                    )
        marks = self._marks_after(receipts, len(outcomes))
        if marks != self._merged.marks:
            changes.append(MarksChange(*key, self._merged.marks, marks))
        return changes

    def _marks_after(self, receipts: set[str], cases_settled: int) -> Marks:
        marks, is_settled = self._merged.marks, cases_settled == len(self.cases)
        for side in self._sources if is_settled else ():
            own = side.marks
            if (own.flagged or own.note or own.rejected_ids) and side.marks_receipt not in self._receipts:
                receipts = receipts | {side.marks_receipt, *own.rejected_ids}
                notes = [marks.note] if own.note in marks.note else [marks.note, own.note]
                marks = marks._replace(
                    flagged=marks.flagged or own.flagged, note="; ".join(filter(None, notes))
                )
        # An image is done for as long as someone says so, unless the merged layer's own mark was changed.
        done_now = {side.done_receipt for side in self._sources if side.marks.done and is_settled}
        done_before = {side.done_receipt for side in self._sources} & self._receipts
        if done_now - done_before:
            marks = marks._replace(done=True)
        elif done_before and not (done_now or self._is_in_place):
            marks = marks._replace(done=False)
        if not (receipts or cases_settled or done_now != done_before):
            return marks
        # Outdated receipts go, or a label that is changed back would count as merged.
        starts = self._mine.layer.receipt_start, self._theirs.layer.receipt_start
        kept = {each for each in self._receipts if each in self._current or not each.startswith(starts)}
        return marks._replace(rejected=" ".join(sorted(kept | receipts | done_now)))

    def _with_id(self, face: Face, standing: Face | None) -> Face:
        """Two people's labels have one id where both accepted the same proposal."""
        if face.id in self._ids and not (standing and standing.id == face.id):
            face = replace(face, id=new_face_id())
        self._ids.add(face.id)
        return face


def _paired(first: Sequence[Face], second: Sequence[Face]) -> list[Pair]:
    """By id, and then by nearness."""
    rest = {face.id: face for face in second}
    pairs: list[Pair] = [(f, rest.pop(f.id)) for f in first if f.id in rest]
    taken = {face.id for face, _ in pairs if face}
    ours, others = [face for face in first if face.id not in taken], list(rest.values())
    are_alone = len(ours) == len(others) == 1  # the usual case, which needs no search
    if are_alone and math.dist(ours[0].centre, others[0].centre) < SAME_FACE_WITHIN * ours[0].size:
        return [*pairs, (ours[0], others[0])]
    return [*pairs, *match_faces(ours, others)]


def _receipt(start: str, *content: object, packed: bytes = b"") -> str:
    return start + hashlib.blake2b(repr(content).encode() + packed, digest_size=5).hexdigest()


_common_receipt = lru_cache(maxsize=64)(_receipt)  # most images have the same marks
