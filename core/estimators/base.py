"""What an estimator is: an image goes in, and faces and a trace come out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.memo import Memo
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Point
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.scheme import EYES, Scheme


class EstimateError(EyelineError):
    """An estimator has no answer for one image. The caller puts the image's name before the message."""


class Estimate(NamedTuple):
    """The trace is JSON data with a "version" key, and explains the faces without holding pixels.

    NumPy numbers and arrays are stored as plain ones.
    """

    faces: list[Face]
    trace: dict[str, Any] | None = None


@dataclass(frozen=True)
class Context:
    """An estimator's link to its caller during one image."""

    on_face: Callable[[Face], None] = lambda face: None  # slow estimators report each face early
    progress: Progress = UNWATCHED
    faces: Sequence[Face] | None = None  # from the layer that a parameter names
    memo: Memo | None = None  # lets the runs of a study share work on this image
    shrink: int = 1  # how many times smaller than the picture the image is, as a `GreyReader` allowed
    on_timed: Callable[[float], None] = lambda seconds: None  # replaces the time that the caller measures

    def check(self) -> None:
        """Call between slow steps. Raises Cancelled if the work should stop."""
        self.progress.check()


class Estimator(Protocol):
    """One instance serves one thread, and may use `threads.thread_count()` threads itself.

    The first line of the class's docstring describes it to users. `version` changes whenever the same
    parameters would give other results. `Parameters` is a frozen dataclass of `parameter` fields.
    A static `version_for(values)` may give the version for each set of parameters instead.

    An instance with a trained model may have `trained_on`: a frozenset of keys from `Project.picture_keys`,
    or None if they are unknown. Its results on those pictures are left out of its figures. It may have
    `scheme`: that of the points that it gives, or None if it gives none.

    A class whose file names others may have a static `further_files(parameters)` that lists them. They then
    count towards a run's version, and are sent to workers that cannot see them.
    """

    version: ClassVar[str]
    Parameters: ClassVar[type[Any]]
    presets: ClassVar[Mapping[str, Mapping[str, object]]]

    def __init__(self, parameters: Any) -> None: ...

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate: ...


@runtime_checkable
class Proposer(Protocol):
    """An estimator whose faces have eyes, which the window offers as proposals."""

    def propose_at(self, image: Pixels, point: Point) -> Face | None: ...


@runtime_checkable
class GreyReader(Protocol):
    """An estimator that needs no colour. A run decodes its pictures straight to grey, which is quicker."""

    def most_shrink(self, width: int, height: int) -> float:
        """How many times smaller a photo of this size may be decoded, with no loss to the estimate.

        `Context.shrink` says what was done. The faces are still to be given in the whole picture's pixels.
        """


class Sighting(Protocol):
    """The faces in one frame, in whatever form their estimator follows them."""

    def __len__(self) -> int: ...

    def estimate(self) -> Estimate:
        """Not called for frames that only lead up to a wanted one."""

    def follow(self, image: Pixels) -> "Sighting | None":
        """The same faces in the next frame, or None if any of them is lost."""


@runtime_checkable
class Follower(Protocol):
    """An estimator that can follow faces through a video. `following.py` decides when it must search."""

    @property
    def search_every(self) -> float:
        """The most seconds between two searches. With 0, each frame goes to `estimate`."""

    def search(self, image: Pixels, context: Context) -> Sighting:
        """The faces that `estimate` finds."""


def offers(estimator: Estimator, method: str) -> bool:
    """A subclass that has its own `estimate` does not inherit the methods that would go around it."""
    kinds = (vars(kind) for kind in type(estimator).__mro__)
    return next((method in own for own in kinds if method in own or "estimate" in own), False)


def scheme_of(estimator: Estimator) -> Scheme | None:
    """The points that it gives, or None if it gives only boxes and angles."""
    return getattr(estimator, "scheme", EYES if isinstance(estimator, Proposer) else None)
