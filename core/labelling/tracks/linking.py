"""Which faces in a clip's frames are one person's, from their places, sizes and angles.

Faces that plainly continue one another form pieces. Each piece then continues the track whose motion fits it
best. Distances are in face sizes, and times in seconds.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from eyeline.core.face_table import EYE_COLUMNS, Column, Rows
from eyeline.core.matching import REACH_IN_SIZES, find_candidates

LONGEST_GAP = 2.0

_PLAIN_STEP, _PLAIN_GROWTH, _PLAIN_GAP = 0.12, 0.15, 0.2
_FLICKER = 0.1  # for which an estimator may miss a face that is in sight
_ALONE_WITHIN = 0.3
_MOTION_SPAN, _LEAST_MOTION_SPAN = 0.3, 0.15  # over which a velocity is measured
# How far a face usually is from where it was expected: always, per second unseen, and per size travelled.
_JITTER, _WANDER, _WANDER_PER_TRAVEL = 0.15, 0.2, 0.25
_UNKNOWN_SPEED, _MOST_UNKNOWN_TRAVEL = 3.0, 0.3
_GROWTH_JITTER, _GROWTH_WANDER = 0.18, 0.05  # the same for the logarithm of its size
_USUAL_SWERVE = 1.0  # a change of velocity
_USUAL_TURN = 8.0  # in degrees. Heads can turn far, so it only decides between rivals
_MOST_MISFIT = 3.0  # in those usual errors
_YOUNG_COST, _YOUNG_FOR = 2.0, 0.3  # so that a stray second box on a face does not take its track over
_UNLINKED_COST = 100.0
_MOST_RIVALS = 12


class _Sighting(NamedTuple):
    time: float
    at: complex
    size: float
    angles: list[float]


class _Piece(NamedTuple):
    number: int
    step: int
    first: _Sighting
    early: _Sighting  # a motion span after the first
    late: _Sighting  # and before the last
    last: _Sighting


class _Track:
    def __init__(self, number: int, piece: _Piece) -> None:
        self.number, self.began = number, piece.first.time
        self._recent: deque[_Sighting] = deque()
        self.add(piece)

    def add(self, piece: _Piece) -> None:
        self.last, recent = piece.last, self._recent
        recent.extend((piece.late, piece.last))
        while self.last.time - recent[1].time >= _MOTION_SPAN:
            recent.popleft()
        self.velocity = _velocity(recent[0], self.last)

    def cost(self, piece: _Piece) -> float:
        """Of going on as this piece. Each end's motion must lead to the other, which a U-turn's does not."""
        last, first = self.last, piece.first
        gap, size = first.time - last.time, (first.size + last.size) / 2
        velocities = [] if self.velocity is None else [self.velocity]
        if piece.early.time - first.time >= _LEAST_MOTION_SPAN:
            velocities.append((piece.early.at - first.at) / (piece.early.time - first.time))
        travels = [velocity * gap / size for velocity in velocities]
        spread = _JITTER + _WANDER * gap
        if travels:
            spread += _WANDER_PER_TRAVEL * abs(sum(travels)) / len(travels)
        else:
            spread += min(_UNKNOWN_SPEED * gap, _MOST_UNKNOWN_TRAVEL)
        misses = [abs((first.at - last.at) / size - travel) ** 2 for travel in travels or [0]]
        # The box of a half-hidden face is often of a wrong size, so sizes further from the gap count too.
        growths = first.size / last.size, piece.early.size / self._recent[0].size
        growth = min(abs(math.log(each)) for each in growths) / (_GROWTH_JITTER + _GROWTH_WANDER * gap)
        misfit = sum(misses) / len(misses) / spread**2 + growth**2
        if misfit > _MOST_MISFIT**2:
            return _UNLINKED_COST
        youth = _YOUNG_COST * math.exp((self.began - last.time) / _YOUNG_FOR)
        swerve = abs(velocities[0] - velocities[-1]) / size if velocities else 0.0
        turn = min(_turn(last, first), _turn(self._recent[0], piece.early))
        unusual = math.log1p((swerve / _USUAL_SWERVE) ** 2) + math.log1p((turn / _USUAL_TURN) ** 2)
        return misfit / 2 + 2 * math.log(spread) + youth + unusual


def link(
    places: Rows, times: Column, x: Column, y: Column, size: Column, angles: Column | None = None
) -> Rows:
    """Each face's track, numbered from 0 in order of appearance. `places` number their frames.

    `angles` has a row for each face, with NaN for what it lacks. Their order does not matter.
    """
    if not len(places):
        return np.zeros(0, np.intp)
    order = np.lexsort([size, y, x, places])
    steps = np.unique(places[order], return_inverse=True)[1]
    # Frames can share a timestamp, and a track needs time to pass between its faces.
    times, at, size = times[order] + 1e-6 * steps, (x + 1j * y)[order], size[order]
    angles = np.zeros((len(order), 0)) if angles is None else angles[order]
    piece_of = _piece_numbers(steps, times, at, size)
    gaps = np.diff(times)[np.diff(steps) > 0]
    brief_gap = min(1.5 * float(np.median(gaps)) + _FLICKER, LONGEST_GAP) if len(gaps) else 0.0
    for longest_gap in (brief_gap, LONGEST_GAP):  # so that the motion on both sides of a gap is known
        piece_of = _track_numbers(_pieces(piece_of, steps, times, at, size, angles), longest_gap)[piece_of]
    tracks = np.empty(len(order), np.intp)
    tracks[order] = piece_of
    return tracks


def _piece_numbers(steps: Rows, times: Column, at: Column, size: Column) -> Rows:
    """A face continues one in the frame before if it has hardly moved, and neither has another near."""
    faces = dict.fromkeys((*EYE_COLUMNS, "ipd"), np.full(len(at), np.nan)) | {"x": at.real, "y": at.imag}
    faces |= {"size": size * _ALONE_WITHIN / REACH_IN_SIZES, "own_box": np.ones(len(at), bool)}
    batches = find_candidates(faces | {"image": steps + 1}, faces | {"image": steps})
    before, after, distance = map(np.concatenate, zip(*batches, strict=True))
    is_plain = (np.bincount(before)[before] == 1) & (np.bincount(after)[after] == 1)
    is_plain &= (distance < _PLAIN_STEP * size[before]) & (times[after] - times[before] < _PLAIN_GAP)
    is_plain &= np.abs(np.log(size[after] / size[before])) < _PLAIN_GROWTH
    first = np.arange(len(at))
    first[after[is_plain]] = before[is_plain]
    while not np.array_equal(earlier := first[first], first):
        first = earlier
    return np.asarray((np.cumsum(first == np.arange(len(at))) - 1)[first])


def _pieces(
    piece_of: Rows, steps: Rows, times: Column, at: Column, size: Column, angles: Column
) -> list[_Piece]:
    rows = np.argsort(piece_of, kind="stable")
    last = np.cumsum(counts := np.bincount(piece_of)) - 1
    first = last - counts + 1
    keys = piece_of[rows] + 1j * times[rows]  # NumPy orders these by piece, and then by time
    early = np.minimum(keys.searchsorted(keys[first] + 1j * _MOTION_SPAN), last)
    late = np.maximum(keys.searchsorted(keys[last] - 1j * _MOTION_SPAN) - 1, first)
    sightings = (
        map(_Sighting, *(column[rows[each]].tolist() for column in (times, at, size, angles)))
        for each in (first, early, late, last)
    )
    return list(map(_Piece, range(len(first)), steps[rows[first]].tolist(), *sightings))


def _track_numbers(pieces: list[_Piece], longest_gap: float) -> Rows:
    numbers, count = np.empty(len(pieces), np.intp), 0
    tracks: list[_Track] = []
    for _, group in groupby(pieces, attrgetter("step")):
        starting = list(group)
        now = starting[0].first.time
        tracks = [track for track in tracks if now - track.last.time <= longest_gap]
        waiting = [track for track in tracks if track.last.time < now]
        chosen = _cheapest(_costs(starting, waiting))
        for row, piece in enumerate(starting):
            if row in chosen:
                (track := waiting[chosen[row]]).add(piece)
            else:
                tracks.append(track := _Track(count, piece))
                count += 1
            numbers[piece.number] = track.number
    return numbers


def _costs(pieces: list[_Piece], tracks: list[_Track]) -> list[dict[int, float]]:
    """For each piece, by the tracks that it may continue. In a crowd, only the nearest are tried."""
    rivals: Sequence[Sequence[int]] = [range(len(tracks))] * len(pieces)
    if len(tracks) > _MOST_RIVALS:
        from scipy.spatial import KDTree  # slow to load

        now = pieces[0].first.time
        expected = [track.last.at + (track.velocity or 0) * (now - track.last.time) for track in tracks]
        tree = KDTree([(at.real, at.imag) for at in expected])
        places = [(piece.first.at.real, piece.first.at.imag) for piece in pieces]
        rivals = np.asarray(tree.query(np.array(places), _MOST_RIVALS)[1]).tolist()
    return [
        {rival: cost for rival in own if (cost := tracks[rival].cost(piece)) < _UNLINKED_COST}
        for piece, own in zip(pieces, rivals, strict=True)
    ]


def _cheapest(costs: list[dict[int, float]]) -> dict[int, int]:
    """A track of its own for each piece that can have one."""
    best = {row: min(each, key=each.__getitem__) for row, each in enumerate(costs) if each}
    if len(set(best.values())) == len(best):
        return best
    from scipy.optimize import linear_sum_assignment  # slow to load

    column_of = {track: column for column, track in enumerate(sorted(set().union(*costs)))}
    matrix, tracks = np.full((len(costs), len(column_of)), _UNLINKED_COST), list(column_of)
    for row, each in enumerate(costs):
        matrix[row, [column_of[track] for track in each]] = list(each.values())
    pairs = zip(*linear_sum_assignment(matrix), strict=True)
    return {int(row): tracks[column] for row, column in pairs if matrix[row, column] < _UNLINKED_COST}


def _turn(before: _Sighting, after: _Sighting) -> float:
    changes = ((b - a + 180) % 360 - 180 for a, b in zip(before.angles, after.angles, strict=True))
    return math.hypot(*(change for change in changes if not math.isnan(change)))


def _velocity(start: _Sighting, end: _Sighting) -> complex | None:
    return (end.at - start.at) / (end.time - start.time) if end.time > start.time else None
