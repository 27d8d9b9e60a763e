"""What a sweep did with each candidate. Crops and boxes are not stored: a replay makes them again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.sweep.scene import Square

VERSION = 1


class Decision(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    OUTDONE = "outdone"  # passed the threshold, but gave way to a stronger face at its place


class Candidate(NamedTuple):
    """`hits` has "#" or "." for each angle, and is empty where a few angles sufficed to reject."""

    square: Square
    orientation: int  # an index into the trace's orientations
    masks: int  # how many of the trace's masks were in place for its Level 2
    outcome: Decision = Decision.REJECTED
    hits: str = ""
    face_id: str = ""


@dataclass
class Trace:
    """Candidates are in the order that they were judged, and masks in the order that they were laid."""

    orientations: list[float] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    masks: list[Square] = field(default_factory=list)
    laid: list[int] = field(default_factory=list)  # the count of masks at the end of each orientation

    def to_json(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "orientations": self.orientations,
            "candidates": [[*square, *rest] for square, *rest in self.candidates],
            "masks": [list(mask) for mask in self.masks],
            "laid": self.laid,
        }

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Trace":
        if data.get("version") != VERSION:
            raise EyelineError("This run's trace was written by a newer Eyeline. Update Eyeline to see it.")
        candidates = [
            Candidate(Square(x, y, side, roll), orientation, masks, Decision(outcome), hits, face_id)
            for x, y, side, roll, orientation, masks, outcome, hits, face_id in data["candidates"]
        ]
        masks = [Square(*mask) for mask in data["masks"]]
        return Trace(list(data["orientations"]), candidates, masks, list(data["laid"]))
