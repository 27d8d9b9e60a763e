"""One face's angles and eyes through a clip, for plotting against time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.face import ANGLES
from eyeline.core.face_table import Mask, Rows
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.labelling.tracks.blinks import find_blinks, openness_of
from eyeline.core.labelling.tracks.tracks import Tracks

EYES_OPEN = "eyes"
AXES = {angle: f"{angle.capitalize()} (°)" for angle in ANGLES} | {EYES_OPEN: "Eye openness"}
TRACK_COLUMNS = (
    *("frame", "time", *ANGLES),
    *(f"smoothed_{angle}" for angle in ANGLES),
    *(*EYE_OPENNESS.values(), "blink"),
)
SMOOTHING_SECONDS = 0.1  # the standard deviation of the weights
_LOOSE_VOTE = 0.01  # of a face that is only near the one followed
_MOST_NEIGHBOURS = 30  # on each side


class Series(NamedTuple):
    angles: Floats  # a row for each of roll, yaw and pitch, with a column a frame and NaN where there is none
    tracks: Rows  # the number of each frame's track, or -1
    openness: Floats = np.zeros(0)  # of the eyes, by frame
    blinks: Rows = np.zeros(0, np.intp)  # the frame at the lowest point of each

    def line(self, quantity: str, every: int) -> tuple[Rows, Floats, Mask]:
        """The frames that have one of `AXES`, its values there, and whether a line goes on from each."""
        values = self.openness if quantity == EYES_OPEN else self.angles[ANGLES.index(quantity)]
        known = np.flatnonzero(np.isfinite(values))
        joined = self.joined(known, every)
        joined[:-1] &= np.abs(np.diff(values[known])) < 180
        return known, values[known], joined

    def joined(self, known: Rows, every: int) -> Mask:
        """For these frames, whether the next of them follows in the same track, at most `every` later."""
        follows = (np.diff(known) <= every) & (np.diff(self.tracks[known]) == 0)
        return np.append(follows, False)[: len(known)]

    def smoothed(self, times: Floats, every: int = 1) -> "Series":
        """Each angle from a straight line through its neighbours, up to a gap or another track.

        It has no openness, since smoothing would hide blinks.
        """
        angles = self.angles.copy()
        for values in angles:
            if len(known := np.flatnonzero(np.isfinite(values))) > 2:
                joined = self.joined(known, min(every, int(np.median(np.diff(known)))))
                values[known] = _smoothed(times[known], values[known], np.cumsum(np.append(0, ~joined[:-1])))
        return Series(angles, self.tracks)


def title_of(quantity: str) -> str:
    return AXES[quantity].removesuffix(" (°)")


def follow(layers: Sequence[Tracks], name: str = "", lead: int = 0) -> list[Series]:
    """The track of that name in the `lead` layer, and the same face in each other layer.

    Without a name it is the main track at each time.
    """
    guide = layers[lead]
    if name:
        guided = _laid(guide, [guide.names.index(name)] if name in guide.names else [])
    else:
        guided = _laid(guide, _by_prominence(guide))
    series = []
    for tracks in layers:
        rows = guided if tracks is guide else _matching(tracks, guide, guided, is_named=bool(name))
        series.append(_series(tracks, rows))
        if not name and (guided < 0).all():  # so that runs agree on the face where there are no labels
            guide, guided = tracks, rows
    return series


def track_rows(tracks: Tracks, name: str, every: int = 1) -> Iterator[tuple[float | None, ...]]:
    """The `TRACK_COLUMNS` of each of a track's faces, with None for what is unknown."""
    own, seconds = tracks.rows_of(name), tracks.clip.seconds
    places = tracks.places[own]
    span, at = slice(places[0], places[-1] + 1), places - places[0]
    rows = np.full(at[-1] + 1, -1, np.intp)
    rows[at] = own
    raw, blinks = _series(tracks, rows), find_blinks(tracks, name)
    columns = [
        places,
        np.full(len(own), np.nan) if seconds is None else seconds[places],
        *(tracks.faces[angle][own] for angle in ANGLES),
        *raw.smoothed(tracks.clip.times[span], every).angles[:, at],
        *(tracks.faces[attribute][own] for attribute in EYE_OPENNESS.values()),
        np.full(len(own), np.nan) if blinks.unknown else np.isin(own, blinks.rows),
    ]
    for row in np.column_stack(columns).round(6).tolist():
        yield tuple(None if math.isnan(value) else value for value in row)


def with_smoothed(series: Mapping[str, Series], times: Floats | None, every: int) -> dict[str, Series]:
    """For saved plots. With `times`, each layer's series is followed by the same, smoothed."""
    named = {}
    for name, each in series.items():
        named[name] = each
        if times is not None:
            named[f"{name}, smoothed"] = each.smoothed(times, every)
    return named


def _series(tracks: Tracks, rows: Rows) -> Series:
    angles = np.array([np.append(tracks.faces[angle], np.nan)[rows] for angle in ANGLES])
    numbers, openness = np.append(tracks.numbers, -1)[rows], np.append(openness_of(tracks), np.nan)[rows]
    names = (tracks.names[number] for number in np.unique(numbers[np.isfinite(openness)]).tolist())
    blinks = [row for name in names for row in find_blinks(tracks, name).rows.tolist()]
    return Series(angles, numbers, openness, np.flatnonzero(np.isin(rows, blinks)))


def _matching(tracks: Tracks, guide: Tracks, guided: Rows, is_named: bool) -> Rows:
    """In each frame the face that matches the guide's, and elsewhere the tracks of those faces."""
    partners, own = guide.partners_in(tracks), guided[guided >= 0]
    partners, is_close = partners[own], guide.lie_on(tracks, partners)[own]
    votes = np.bincount(tracks.numbers[partners[partners >= 0]], (is_close + _LOOSE_VOTE)[partners >= 0])
    matched = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)].tolist()
    rows = _laid(tracks, matched if is_named else [*matched, *_by_prominence(tracks)])
    rows[guided >= 0] = np.where(is_close | (partners == rows[guided >= 0]), partners, -1)
    return rows


def _by_prominence(tracks: Tracks) -> list[int]:
    return list(np.argsort(-np.bincount(tracks.numbers, tracks.faces["size"]), kind="stable").tolist())


def _laid(tracks: Tracks, numbers: Sequence[int]) -> Rows:
    """Each frame's row, or -1. A track that shares time with an earlier one is another face, and left out."""
    rows = np.full(len(tracks.clip.frames), -1, np.intp)
    is_taken = np.zeros(len(rows), bool)
    for number in numbers:
        places = tracks.places[own := tracks.rows[number]]
        if not (span := is_taken[places[0] : places[-1] + 1]).any():
            rows[places], span[:] = own, True
    return rows


def _smoothed(times: Floats, values: Floats, stretches: Rows) -> Floats:
    turns = np.unwrap(values, period=360)
    total, (moment, spread, rise, slant) = np.ones(len(times)), np.zeros((4, len(times)))
    for step in range(1, min(_MOST_NEIGHBOURS + 1, len(times))):
        ahead, change = (times[step:] - times[:-step]) / SMOOTHING_SECONDS, turns[step:] - turns[:-step]
        if not (is_near := (stretches[step:] == stretches[:-step]) & (ahead < 3)).any():
            break
        weight = np.where(is_near, np.exp(-(ahead**2) / 2), 0)
        for side, sign in ((slice(-step), 1), (slice(step, None), -1)):
            total[side] += weight
            moment[side] += sign * weight * ahead
            spread[side] += weight * ahead**2
            rise[side] += sign * weight * change
            slant[side] += weight * ahead * change
    spread += 1e-9  # a lone value has none
    return np.asarray(wrap(values + (spread * rise - moment * slant) / (total * spread - moment**2)))
