"""Where a track's face changes faster than a head can move, as at a cut to another person."""

import numpy as np

from eyeline.core.face import ANGLES
from eyeline.core.face_table import Column, Rows, Table
from eyeline.core.geometry.plane import wrap
from eyeline.core.labelling.tracks.clip import Clip
from eyeline.core.labelling.tracks.linking import LONGEST_GAP

# Each of these is a change of 1: in face sizes, in the logarithm of the size, and in degrees.
_MOVE, _GROWTH, _TURN = 0.06, 0.06, 6.0
_LONGEST_STEP = 0.25  # seconds
_NEIGHBOURS, _STANDS_OUT = 3, 4.0  # a jump is this many times any of the steps on either side


def find_jumps(faces: Table, places: Rows, numbers: Rows, clip: Clip) -> tuple[Rows, Rows]:
    """The rows of the faces before and after each jump, in order of track and time."""
    rows = np.lexsort([places, numbers])
    before, after = rows[:-1], rows[1:]
    is_step = numbers[before] == numbers[after]
    is_step &= clip.times[places[after]] - clip.times[places[before]] <= _LONGEST_STEP
    changes = np.where(is_step, _change(faces, before, after), np.inf)
    around = np.pad(changes, _NEIGHBOURS, constant_values=np.inf)
    shifts = (shift for shift in range(2 * _NEIGHBOURS + 1) if shift != _NEIGHBOURS)
    usual = np.max([around[shift : shift + len(changes)] for shift in shifts], axis=0)
    is_jump = is_step & (changes > np.maximum(1, _STANDS_OUT * usual))
    return before[is_jump], after[is_jump]


def split_at_cuts(faces: Table, places: Rows, numbers: Rows, clip: Clip) -> Rows:
    """The tracks, numbered anew, where each ends at a jump that the video too starts afresh at.

    A face that soon jumps back to what it was goes on in its track. Unless both jumps are at cuts, it has
    only been partly hidden, and the track is left whole.
    """
    before, after = find_jumps(faces, places, numbers, clip)
    times, away, back = clip.times[places], before[:-1], after[1:]
    returns = (numbers[away] == numbers[back]) & (times[back] - times[away] <= LONGEST_GAP)
    returns &= _change(faces, away, back) < 1
    is_cut = clip.may_cut_between(places[before], places[after])
    was_hidden = np.flatnonzero(returns & ~(is_cut[:-1] & is_cut[1:]))
    is_cut[was_hidden] = is_cut[was_hidden + 1] = False
    if not is_cut.any():
        return numbers
    rows, parts = np.lexsort([places, numbers]), np.empty_like(numbers)
    is_first = np.isin(rows, after[is_cut]) | (np.diff(numbers[rows], prepend=-1) != 0)
    parts[rows] = np.cumsum(is_first) - 1
    order = np.argsort(np.argsort(places[rows[is_first]], kind="stable"))  # of each part's appearance
    for jump in np.flatnonzero(returns & is_cut[:-1] & is_cut[1:]).tolist():
        order[parts[back[jump]]] = order[parts[away[jump]]]
    return np.asarray(np.unique(order, return_inverse=True)[1][parts])


def _change(faces: Table, before: Rows, after: Rows) -> Column:
    x, y, size = faces["x"], faces["y"], faces["size"]
    parts = [
        np.hypot(x[after] - x[before], y[after] - y[before]) / size[before] / _MOVE,
        np.log(size[after] / size[before]) / _GROWTH,
        *(wrap(faces[angle][after] - faces[angle][before]) / _TURN for angle in ANGLES),
    ]
    return np.asarray(np.sqrt(np.nansum(np.square(parts), axis=0)))
