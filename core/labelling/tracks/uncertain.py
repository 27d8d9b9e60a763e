"""The frames of a clip where a run is least certain."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from eyeline.core.face import ANGLES
from eyeline.core.face_table import Column, Mask, Rows
from eyeline.core.geometry.plane import wrap
from eyeline.core.labelling.tracks.tracks import Tracks
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks
from eyeline.core.wording import count_of

APART = 0.5  # seconds, since the frames around a doubtful one are doubtful for the same reason


class Uncertain(NamedTuple):
    place: int
    face_id: str  # empty where the face was lost
    reason: str


def least_certain(project: Project, labels: Tracks, run: Tracks) -> Iterator[Uncertain]:
    """First where a track loses its face for a while, then by confidence, or without one by jumps in angle.

    Done frames, and faces that are labelled or rejected, are settled and left out.
    """
    times, ids = run.clip.times, run.clip.ids
    marks = project.all_marks(labels.layer)
    is_open = ~np.isin(ids, [id_ for id_, each in marks.items() if each.done])
    is_open &= np.arange(len(ids)) % project.sampling.every == 0
    partners = run.partners_in(labels)
    is_missed = is_open & np.isin(ids, list(project.done_ids(run.layer)))
    is_missed[np.delete(labels.places, partners[partners >= 0])] = False  # the lost face has a label
    for doubt in chain(_losses(run, np.flatnonzero(is_missed)), _weakest(run, partners < 0)):
        rejected = marks.get(int(ids[doubt.place]), Marks()).rejected.split()
        if is_open[doubt.place] and doubt.face_id not in rejected:
            yield doubt
            time = times[doubt.place]
            is_open[times.searchsorted(time - APART, "right") : times.searchsorted(time + APART)] = False


def _losses(run: Tracks, searched: Rows) -> Iterator[Uncertain]:
    """The middle of each gap in a track, among the frames that were searched. The longest comes first."""
    rows = np.lexsort([run.places, run.numbers])
    first, end = (
        searched.searchsorted(run.places[rows[:-1]], "right"),
        searched.searchsorted(run.places[rows[1:]]),
    )
    gaps = np.flatnonzero((np.diff(run.numbers[rows]) == 0) & (end > first))
    for gap in gaps[np.argsort((first - end)[gaps], kind="stable")].tolist():
        why = (
            f"{run.names[run.numbers[rows[gap]]]} is lost for {count_of(int(end[gap] - first[gap]), 'frame')}"
        )
        yield Uncertain(int(searched[(first[gap] + end[gap]) // 2]), "", why)


def _weakest(run: Tracks, is_unlabelled: Mask) -> Iterator[Uncertain]:
    confidence = run.faces["confidence"]
    has_confidence = len(np.unique(confidence[np.isfinite(confidence)])) > 1
    scores = confidence if has_confidence else -_jumps(run)
    rows = np.flatnonzero(is_unlabelled & np.isfinite(scores))
    for row in rows[np.lexsort([run.numbers[rows], run.places[rows], scores[rows]])].tolist():
        why = f"has a confidence of {scores[row]:.2f}" if has_confidence else f"jumps {-scores[row]:.1f}°"
        yield Uncertain(int(run.places[row]), run.faces["id"][row], f"{run.names[run.numbers[row]]} {why}")


def _jumps(run: Tracks) -> Column:
    """How far each face's worst angle lies off the line between its neighbours in the track."""
    rows, jumps = np.lexsort([run.places, run.numbers]), np.full(len(run.places), np.nan)
    inner = np.flatnonzero(run.numbers[rows[:-2]] == run.numbers[rows[2:]])
    before, own, after = rows[inner], rows[inner + 1], rows[inner + 2]
    share = (run.places[own] - run.places[before]) / np.maximum(run.places[after] - run.places[before], 1)
    for values in (run.faces[angle] for angle in ANGLES):
        expected = values[before] + share * wrap(values[after] - values[before])
        jumps[own] = np.fmax(jumps[own], np.abs(wrap(values[own] - expected)))
    return jumps
