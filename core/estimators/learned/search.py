"""Finding the faces of a picture. Candidates come from `eyenet` or the finder, and `align` checks each."""

from collections.abc import Iterable

from eyeline.core.estimators.eyenet.faces import HIDDEN_EYE_YAW
from eyeline.core.estimators.learned.backbone.tokens import Window, tokens_of
from eyeline.core.estimators.learned.guide import Hint, lies_on
from eyeline.core.estimators.learned.heads import faces
from eyeline.core.estimators.learned.model import TILT_STEP, Model
from eyeline.core.estimators.learned.placing import SURE_SCORE, Aligned, align
from eyeline.core.estimators.learned.windows import mean_side, token_size, windows_of
from eyeline.core.face import Face
from eyeline.core.geometry.frame import Complexes, Frame
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.progress import UNWATCHED, Progress

_MOST_LEVELS, _MOST_UNASKED_LEVELS = 4, 2
_MARGIN = 0.8  # it looks for faces down to this share of the smallest known one
_SMALLEST_TOKENS = 1.7  # a level finds faces of this many tokens and more
_SMALLEST_PIXELS = 16
_LOWEST_PEAK = 0.18
_MOST_FAILURES = 4  # in one window, before its weaker candidates are passed over
_RIGHT_WAY_UP_SCORE = 0.72
_DISCOUNT = 0.5  # off the threshold, where `eyenet` or a click says that there is a face
_SAME_FACE, _UNDER_CLICK = 0.4, 0.65  # in face sizes
_TOKENS_AT_CLICK = 11


class Search:
    """Of one picture."""

    def __init__(
        self, model: Model, picture: Pyramid, threshold: float, progress: Progress = UNWATCHED
    ) -> None:
        self._model, self._picture, self._threshold, self._progress = model, picture, threshold, progress
        self._found: list[Aligned] = []
        self._by_eyenet: list[Face] = []

    def everywhere(self, min_face: float = 0) -> list[Aligned]:
        """Down to `min_face` pixels, or else to the sizes that the labels and the faces so far suggest."""
        guide, habits, picture = self._model.guide, self._model.habits, self._picture
        if guide:
            self._follow(guide.hints(picture.pixels))
            if self._found and guide.is_enough:
                return self._found
        smallest = min_face or _MARGIN * habits.smallest_share * mean_side(picture)
        for level in range(_MOST_LEVELS):
            earlier = len(self._found)
            for window in windows_of(picture, level):
                self._look_in(window, self._threshold)
            reached = _SMALLEST_TOKENS * token_size(picture, level)
            is_suggested = not min_face and self._suggests_smaller_faces(level, len(self._found) - earlier)
            if reached < _SMALLEST_PIXELS or not (smallest < reached or is_suggested):
                break
        return self._found

    def _suggests_smaller_faces(self, level: int, new: int) -> bool:
        """A picture unlike the labelled portraits gets a closer look, as does one with small faces."""
        if not self._model.habits.has_groups and level == 0:
            return new != 1
        limit = _SMALLEST_TOKENS * token_size(self._picture, level) / _MARGIN
        return level < _MOST_UNASKED_LEVELS and new > 0 and any(f.frame.size < limit for f in self._found)

    def at(self, point: complex) -> Aligned | None:
        """The face that the point lies on, whatever its size."""

        def best() -> Aligned | None:
            under = [face for face in self._found if abs(face.frame.from_image(point)) < _UNDER_CLICK]
            return max(under, key=lambda face: face.score, default=None)

        if self._model.guide:
            self._follow(self._model.guide.hints_at(self._picture.pixels, point))
        for level in range(-1, _MOST_LEVELS + 1):
            if (face := best()) and face.score > SURE_SCORE:
                break
            window = Window(
                Frame(point, token_size(self._picture, level)), _TOKENS_AT_CLICK, _TOKENS_AT_CLICK
            )
            self._look_in(window, _DISCOUNT * self._threshold, point)
        return best()

    def profile_on(self, found: Aligned) -> Face | None:
        """`eyenet`'s face there, if it is turned so far that one eye is out of sight."""
        near = [face for face in self._by_eyenet if lies_on(face, found.frame)]
        face = min(near, key=lambda each: abs(complex(*each.centre) - found.frame.centre), default=None)
        return face if face and abs(face.yaw or 0) >= HIDDEN_EYE_YAW else None

    def _follow(self, hints: Iterable[Hint]) -> None:
        threshold = self._threshold * (1 if self._model.habits.has_mistakes else _DISCOUNT)
        for frame, eyes, face in hints:
            self._by_eyenet.append(face)
            self._keep(self._align(frame, threshold), threshold, eyes)

    def _look_in(self, window: Window, threshold: float, click: complex | None = None) -> None:
        self._progress.check()
        tokens, failures = tokens_of(window.cut(self._picture)), 0
        for frame in faces.read(self._model.heads, tokens, window, _LOWEST_PEAK):
            is_elsewhere = click is not None and abs(frame.from_image(click)) > 1
            is_known = any(
                _are_one(face.frame, frame) and face.score > self._threshold for face in self._found
            )
            if not (is_elsewhere or is_known) and failures < _MOST_FAILURES:
                failures += not self._keep(self._at_any_labelled_tilt(frame, threshold), threshold)

    def _at_any_labelled_tilt(self, frame: Frame, threshold: float) -> Aligned:
        """The finder tells a tilt poorly from few labels that lie every way."""
        best, tilts = self._align(frame, threshold), self._model.habits.tilts
        for tilt in tilts if any(abs(wrap(a - b)) > 2 * TILT_STEP for a in tilts for b in tilts) else ():
            if best.score < _RIGHT_WAY_UP_SCORE and abs(wrap(tilt - frame.tilt)) > TILT_STEP / 2:
                turned = self._align(Frame.of(frame.centre, frame.size, tilt), threshold)
                best = max(best, turned, key=lambda face: face.score)
        return best

    def _align(self, frame: Frame, threshold: float) -> Aligned:
        self._progress.check()
        return align(self._model, self._picture, frame, threshold)

    def _keep(self, face: Aligned, threshold: float, eyes: Complexes | None = None) -> bool:
        centre, picture = face.frame.centre, self._picture
        is_inside = 0 <= centre.real <= picture.width and 0 <= centre.imag <= picture.height
        if face.score < threshold or not (is_inside or eyes is not None):
            return False
        if all(other.score < face.score for other in self._found if _are_one(other.frame, face.frame)):
            self._found = [other for other in self._found if not _are_one(other.frame, face.frame)]
            self._found.append(face._replace(eyes=eyes))
        return True


def _are_one(a: Frame, b: Frame) -> bool:
    return abs(a.centre - b.centre) < _SAME_FACE * max(a.size, b.size)
