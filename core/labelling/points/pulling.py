"""A dragged point pulls its untouched neighbours along, since an estimator's errors run together."""

import numpy as np

from eyeline.core.face import Face, Origin
from eyeline.core.geometry.frame import as_complex
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling.points.placing import with_points_moved
from eyeline.core.scheme import Scheme

_REACH = 0.18  # in face sizes
_ALONG_A_LINE, _ACROSS_LINES = 0.6, 0.2  # the most that a point follows; the two add up on a line
_LEAST_PULL = 0.02


class Pulling:
    """Remembers which places of one face's points no person chose.

    Those are the places in a proposal, in an accepted face that nobody has edited, in a mean shape, and
    where a pull left a point. Points anywhere else are never pulled.
    """

    def __init__(self) -> None:
        self._face_id = ""
        self._unchosen: set[tuple[int, float, float]] = set()

    def dragged(self, face: Face, scheme: Scheme, place: int, step: Point, is_proposal: bool = False) -> Face:
        points, source = face.points_in(scheme), face.eyes_source
        if face.id != self._face_id:
            self._face_id, self._unchosen = face.id, set()
        now = [(n, x, y) for n, (x, y) in enumerate(points.xy.tolist())]
        if is_proposal or (source and source.origin is Origin.ACCEPTED and not source.edited):
            self._unchosen.update(now)
        loose = {each[0] for each in now if each in self._unchosen}.union(points.untouched) - {place}
        moved = with_points_moved(face, scheme, [place], step)
        shares = _shares(face, scheme, place, loose)
        if not (shares and moved.points):
            return moved
        pulled = {
            n: point._replace(x=point.x + share * step[0], y=point.y + share * step[1])
            for n, share in shares.items()
            if (point := points[n])
        }
        self._unchosen.update((n, *point.point) for n, point in pulled.items())
        return moved.with_points(scheme, pulled).with_untouched(pulled.keys() & set(points.untouched))


def _shares(face: Face, scheme: Scheme, dragged: int, loose: set[int]) -> dict[int, float]:
    """How much of the step each loose point takes, given that the others stay where they are."""
    places = as_complex(face.points_in(scheme).xy)
    present = np.flatnonzero(~np.isnan(places)).tolist()
    free, held = ([n for n in present if (n in loose) == is_loose] for is_loose in (True, False))
    if not (free and held):
        return {}
    on_a_line = np.zeros((len(scheme), len(scheme)), bool)
    for line in scheme.lines:
        on_a_line[np.ix_(line, line)] = True
    nearness = np.exp(-0.5 * (np.abs(places[:, None] - places) / (_REACH * face.box.size)) ** 2)
    together = nearness * (_ACROSS_LINES + _ALONG_A_LINE * on_a_line)
    np.fill_diagonal(together, 1.0)
    steps = np.array([float(n == dragged) for n in held])
    shares = together[np.ix_(free, held)] @ np.linalg.lstsq(together[np.ix_(held, held)], steps)[0]
    return {n: min(share, 1.0) for n, share in zip(free, shares.tolist(), strict=True) if share > _LEAST_PULL}
