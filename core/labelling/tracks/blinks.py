"""Blinks: every seen eye of a track dips well under its own usual openness, and soon opens again."""

from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.face_table import Column, Rows
from eyeline.core.labelling.tracks.tracks import Tracks

# In shares of the usual openness. A dip lasts while it is under the second, so noise does not split it.
_SHUT, _OPEN = 0.6, 0.8
_LOWERED = 0.4  # lids that stay under this are shut, and their dips are noise
# In seconds.
_LONGEST_SHUT, _LONGEST_DIP = 0.55, 1.0
_USUAL_OVER = 5.0  # so that someone who looks down for a while still blinks
_LONGEST_STEP = 0.11  # between faces; a short blink can pass between two that are further apart
_LEAST_USUAL = 0.2  # an eye that is usually less open than this is closed, and its dips are noise


class Blinks(NamedTuple):
    rows: Rows  # of the face at the lowest point of each
    unknown: str = ""  # why they cannot be counted


def openness_of(tracks: Tracks) -> Column:
    """For each face, the mean over the eyes that can be seen, or NaN."""
    right, left = (tracks.faces[name] for name in EYE_OPENNESS.values())
    return np.asarray((np.fmin(right, left) + np.fmax(right, left)) / 2)


def has_openness(tracks: Tracks) -> bool:
    return bool(np.isfinite(openness_of(tracks)).any())


def find_blinks(tracks: Tracks, name: str) -> Blinks:
    """Of one track. A dip that the track begins or ends in is left out, since its length is unknown."""
    rows = tracks.rows_of(name)
    eyes = np.array([tracks.faces[attribute][rows] for attribute in EYE_OPENNESS.values()])
    is_seen = np.isfinite(eyes).any(axis=0)
    rows, eyes = rows[is_seen], eyes[:, is_seen]
    if len(rows) < 3:
        return Blinks(rows[:0], "too few faces say how open their eyes are")
    times = tracks.clip.times[tracks.places[rows]]
    if (step := float(np.median(np.diff(times)))) > _LONGEST_STEP:
        return Blinks(rows[:0], f"the faces are over {_LONGEST_STEP} s apart, so some would be missed")
    reach = round(_USUAL_OVER / 2 / max(step, 1e-3))
    shares = np.fmax(*(_over_usual(eye, reach) for eye in eyes))
    return Blinks(rows[_lowest_points(shares, times, step)])


def _lowest_points(shares: Column, times: Column, step: float, least_level: float = _LOWERED) -> list[int]:
    edges = np.flatnonzero(np.diff(shares < _OPEN, prepend=False, append=False))
    lowest = []
    for start, end in edges.reshape(-1, 2).tolist():
        dip = shares[start:end]
        if not len(shut := times[start:end][dip < _SHUT]):
            continue
        if (
            start
            and end < len(times)
            and shut[-1] - shut[0] + step <= _LONGEST_SHUT
            and times[end] - times[start - 1] - step <= _LONGEST_DIP
        ):
            lowest.append(start + int(dip.argmin()))
        elif (level := float(np.median(dip))) >= least_level:
            # People blink as they look down, and their lids then stay lowered. That level is the usual here.
            around = slice(max(start - 1, 0), end + 1)
            inside = _lowest_points(shares[around] / level, times[around], step, least_level / level)
            lowest += [around.start + at for at in inside]
    return lowest


def _over_usual(eye: Column, reach: int) -> Column:
    """Each value over the median of `reach` on either side. It is NaN where the eye is unseen or closed."""
    from scipy.ndimage import median_filter  # slow to load

    shares, is_seen = np.full(len(eye), np.nan), np.isfinite(eye)
    if len(seen := eye[is_seen]):
        usual = median_filter(seen, 2 * min(reach, len(seen) - 1) + 1, mode="mirror")
        shares[is_seen] = seen / np.where(usual < _LEAST_USUAL, np.nan, usual)
    return shares
