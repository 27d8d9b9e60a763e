"""Accepting a run's track as labels."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.face_table import Rows, take
from eyeline.core.garbage import without_garbage_collection
from eyeline.core.labelling.carrying import is_track_name, new_person
from eyeline.core.labelling.pose import with_pose_of
from eyeline.core.labelling.proposals import accepted, shown_in, unlabelled
from eyeline.core.labelling.tracks.jumps import find_jumps
from eyeline.core.labelling.tracks.linking import LONGEST_GAP
from eyeline.core.labelling.tracks.tracks import Tracks, unprocessed
from eyeline.core.matching import find_candidates
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import Change, Edit, FaceChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Marks
from eyeline.core.wording import count_of


class TrackEdit(NamedTuple):
    """Nothing is stored until `edit` is applied."""

    edit: Edit
    outcome: str
    left_out: dict[str, int]  # how many faces, by the reason

    def summary(self) -> str:
        reasons = ", ".join(f"{count:,} {why}" for why, count in self.left_out.items() if count)
        return f"{self.outcome} Left out: {reasons}." if reasons else self.outcome


@without_garbage_collection()
def accept_track(
    project: Project,
    labels: Tracks,
    run: Tracks,
    name: str,
    first: int = 0,
    last: int | None = None,
    *,
    person: str = "",
    with_pose: bool = False,
    progress: Progress = UNWATCHED,
) -> TrackEdit:
    """The track's faces from the `first` frame to the `last` become assisted labels. No label is changed.

    Without a `person` they take the name of the labels that the track lies on, or else a track's name.
    """
    layer, estimator = labels.layer, run.layer.estimator or run.layer.name
    if layer.is_run or not run.layer.is_run:
        raise EyelineError("A track is accepted from a run into a label layer.")
    whole, places = run.rows_of(name), run.places
    rows = whole[(places[whole] >= first) & (places[whole] <= (np.inf if last is None else last))]
    if not len(rows):
        span = f"{places[whole[0]]} to {places[whole[-1]]}"
        raise EyelineError(f'"{name}" has no face in those frames. It runs from frame {span}.')
    partners = run.partners_in(labels)
    person = person.strip() or _person(project, labels, run, name, rows, partners)
    ids = run.faces["image"][rows].tolist()
    estimates, present = project.all_faces(run.layer, ids), project.all_faces(layer, ids)
    all_marks, left_out = project.all_marks(layer), Counter[str]()
    changes: list[Change] = []
    taken = set()
    for row in progress.each(rows.tolist()):
        image, face_id = run.clip.frames[places[row]], run.faces["id"][row]
        here, marks = present.get(image.id, []), all_marks.get(image.id, Marks())
        found = [face for face in estimates.get(image.id, []) if face.id == face_id]
        if places[row] % project.sampling.every:
            left_out["between the sampled frames"] += 1
        elif marks.review:
            left_out["on unconfirmed frames"] += 1
        elif partners[row] >= 0 or any(label.id == face_id for label in here):
            left_out["labelled already"] += 1
        elif image.id in taken or any(label.person == person for label in here):
            left_out[f'on frames that have "{person}" elsewhere'] += 1
        elif not found:
            left_out["no longer in the run"] += 1
        elif marks.rejected_ids and _is_rejected(project, image, marks, found[0]):
            left_out["rejected"] += 1
        elif marks.done:
            left_out["on done frames"] += 1
        elif not (shown := shown_in(layer.scheme, found)):
            left_out["with none of the layer's points"] += 1
        else:
            label = replace(accepted(shown[0], estimator), person=person)
            if with_pose and found[0].has_pose:
                label = with_pose_of(label, found[0], estimator)
            changes.append(FaceChange(layer.id, image.id, None, label))
            taken.add(image.id)
    outcome = f'Accepted {count_of(len(changes), "face")} as "{person}".'
    outcome = f"{outcome} {unprocessed(project, run, first, last)}".strip()
    if changes and len(met := _meetings(run, rows)):
        times = f"{count_of(len(met), 'time')}, first at frame {met[0]}"
        outcome += f" It meets another face {times}: check that it stays one person."
    jumps = find_jumps(take(run.faces, rows), places[rows], run.numbers[rows], run.clip)[1]
    if changes and len(jumps):
        times = f"{count_of(len(jumps), 'time')}, first at frame {places[rows[jumps[0]]]}"
        outcome += f" Its face changes suddenly {times}: check that it stays one person."
    return TrackEdit(Edit("accept track", changes), outcome, dict(left_out))


def _person(project: Project, labels: Tracks, run: Tracks, name: str, stretch: Rows, partners: Rows) -> str:
    """Whose labels mostly lie on the stretch, or else on the track. Passing in front is not enough."""
    lies_on, named = run.lie_on(labels, partners), labels.faces["person"]
    for rows in (stretch, run.rows_of(name)):
        met = Counter(named[partners[rows[lies_on[rows]]]].tolist())
        present = Counter(named[np.isin(labels.places, run.places[rows])].tolist())
        people = sorted(each for each, count in met.items() if each and 2 * count >= present[each])
        if len(people) > 1:
            both = f'"{people[0]}" and of "{people[1]}"'
            raise EyelineError(f'"{name}" lies on labels of {both}. Accept a stretch, or name the person.')
        if people:
            return str(people[0])
    is_taken = is_track_name(name) and name in project.people(labels.layer)
    return new_person(project, labels.layer) if is_taken else name


def _meetings(run: Tracks, rows: Rows) -> Rows:
    """The frames at which another face comes near, since that is where tracks can be exchanged."""
    rows, near = np.sort(rows), np.zeros(len(run.clip.frames), bool)
    for own, others, _ in find_candidates(take(run.faces, rows), run.faces):
        near[run.places[others[rows[own] != others]]] = True
    places = np.flatnonzero(near)
    return np.asarray(places[np.diff(run.clip.times[places], prepend=-np.inf) > LONGEST_GAP])


def _is_rejected(project: Project, image: Image, marks: Marks, face: Face) -> bool:
    """In any run. A rejection whose face no run has any more could be of this one, so it counts too."""
    ids, is_rejected = marks.rejected_ids, False
    lost = set(ids)
    for run in (layer for layer in project.layers() if layer.is_run):
        faces = project.faces(run, image)
        lost -= {each.id for each in faces}
        if any(each.id == face.id for each in faces):
            is_rejected |= face.id in ids
        else:
            is_rejected |= not unlabelled([each for each in faces if each.id in ids], [face])
    return is_rejected or bool(lost)
