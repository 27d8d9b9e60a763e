"""What a project holds, besides faces."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from eyeline.core.face import Face
from eyeline.core.scheme import EYES, Scheme

TRUTH = "truth"
IMPORTED_FROM = "imported from"  # a parameter of a layer that came from another project, which it tells apart
MERGED_FROM = "merged from"  # a parameter of a layer that a merge made: the ids of its two sources
RECEIPT = "="  # starts the record of a label that has been merged into a layer


class Image(NamedTuple):
    """A still, or one frame of a video. The id outlasts a rename; `path` is relative, with slashes."""

    id: int
    path: str
    frame: int | None = None
    missing: bool = False
    revision: int = 0  # grows whenever the file may show another picture

    def __str__(self) -> str:
        return self.path if self.frame is None else f"{self.path} #{self.frame}"


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A label layer or a run. A run imported from a file has no estimator."""

    # Random, so that an edit can name a layer before it is stored.
    id: int = field(default_factory=lambda: secrets.randbits(31))
    name: str
    is_run: bool = False
    estimator: str = ""
    parameters: dict[str, Any] = field(default_factory=dict, hash=False)
    version: str = ""
    scheme: Scheme = EYES
    created: float | None = field(default=None, compare=False)  # as stored, so that an undo keeps its place

    @property
    def receipt_start(self) -> str:
        """Of the records of its labels in a layer that they were merged into."""
        return f"{RECEIPT}{self.id:x}:"


class Training(IntEnum):
    """Whether a picture is one of those that trained a run's model."""

    NO = 0
    YES = 1
    UNKNOWN = 2  # the model was trained, and does not say on what


class Marks(NamedTuple):
    """What a layer says about an image as a whole.

    In a label layer, `done` means that every face is marked. In a run, an image is processed (`done`), failed
    (`error`) or else pending. `review` means unconfirmed: the faces and marks were made on other pixels.
    """

    done: bool = False
    flagged: bool = False
    review: bool = False
    note: str = ""
    error: str = ""
    rejected: str = ""  # ids of the proposals turned down, and a merge's receipts, separated by spaces
    made_on: str = ""  # while unconfirmed, the content that they go back to if it returns
    training: Training = Training.NO

    @property
    def rejected_ids(self) -> set[str]:
        return {each for each in self.rejected.split() if not each.startswith(RECEIPT)}

    def confirmed(self) -> "Marks":
        return self._replace(review=False, made_on="")


NO_MARKS = Marks()


class Result(NamedTuple):
    """What a run made of one image: faces and a trace, or an error."""

    image: Image
    faces: Sequence[Face] = ()
    trace: dict[str, Any] | None = None
    seconds: float = 0.0
    error: str = ""
    training: Training = Training.NO
