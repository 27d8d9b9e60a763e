"""What a project holds, besides faces."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

TRUTH = "truth"


class Image(NamedTuple):
    """A still, or one frame of a video. The id outlasts a rename; `path` is relative, with slashes."""

    id: int
    path: str
    frame: int | None = None
    missing: bool = False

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


class Marks(NamedTuple):
    """What a layer says about an image as a whole.

    In a label layer, `done` means that every face is marked, and `review` that the file changed after it
    was labelled. In a run, an image is processed (`done`), failed (`error`) or else pending.
    """

    done: bool = False
    flagged: bool = False
    review: bool = False
    note: str = ""
    error: str = ""
    rejected: str = ""  # ids of the proposals turned down, separated by spaces
