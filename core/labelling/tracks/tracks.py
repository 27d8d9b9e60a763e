"""A layer's faces on a clip, as tracks. They are worked out from what is stored, and never stored."""

import threading
from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

import numpy as np

from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, Face
from eyeline.core.face_table import Mask, Rows, Table, replace_images, take
from eyeline.core.labelling.carrying import INTERPOLATED, is_carried, track_name
from eyeline.core.labelling.clicks import roll_follows_eyes
from eyeline.core.labelling.merge_faces import SAME_FACE_WITHIN
from eyeline.core.labelling.tracks.clip import Clip, clips_with
from eyeline.core.labelling.tracks.jumps import split_at_cuts
from eyeline.core.labelling.tracks.linking import link
from eyeline.core.matching import find_partners
from eyeline.core.store.face_tables import read_numbers, read_table
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer


@dataclass(frozen=True, eq=False)
class Tracks:
    """A face that names its person is in the track of that name. Others are `track 1` and so on."""

    layer: Layer
    clip: Clip
    faces: Table
    places: Rows  # of each face's frame
    numbers: Rows  # of each face's track
    names: list[str]  # by number

    @staticmethod
    def of(layer: Layer, clip: Clip, faces: Table) -> "Tracks":
        places = clip.places_of(faces["image"])
        given = sorted(set(faces["person"].tolist()) - {""})
        numbers = np.full(len(places), -1, np.intp)
        if given:
            number_of = {"": -1} | {name: number for number, name in enumerate(given)}
            numbers[:] = [number_of[name] for name in faces["person"].tolist()]
        if (numbers < 0).any():
            rows = np.flatnonzero(numbers < 0) if layer.is_run else np.arange(len(places))
            linked = np.full(len(places), -1, np.intp)
            x, y, size = (faces[name][rows] for name in ("x", "y", "size"))
            angles = np.column_stack([faces[name][rows] for name in ANGLES])
            linked[rows] = link(places[rows], clip.times[places[rows]], x, y, size, angles)
            if layer.is_run:
                linked[rows] = split_at_cuts(take(faces, rows), places[rows], linked[rows], clip)
            if given and not layer.is_run:
                _share_names(numbers, linked, places)
            numbers[numbers < 0] = len(given) + np.unique(linked[numbers < 0], return_inverse=True)[1]
        taken = set(given)
        free = (name for name in map(track_name, count(1)) if name not in taken)
        names = [*given, *islice(free, int(numbers.max(initial=-1)) + 1 - len(given))]
        return Tracks(layer, clip, faces, places, numbers, names)

    @cached_property
    def rows(self) -> list[Rows]:
        """Each track's faces, in order of time."""
        order = np.lexsort([self.places, self.numbers])
        return np.split(order, np.cumsum(np.bincount(self.numbers))[:-1]) if len(order) else []

    def rows_of(self, name: str) -> Rows:
        if name not in self.names:
            known = ", ".join(self.names[:10]) + (" and more" if len(self.names) > 10 else "")
            raise EyelineError(
                f'"{self.layer.name}" has no "{name}" in this clip. It has: {known or "none"}.'
            )
        return self.rows[self.names.index(name)]

    def on_frame(self, image_id: int) -> dict[str, str]:
        """The track of each face there, by the face's id."""
        here = slice(*self.faces["image"].searchsorted([image_id, image_id + 1]))
        pairs = zip(self.faces["id"][here].tolist(), self.numbers[here].tolist(), strict=True)
        return {face_id: self.names[number] for face_id, number in pairs}

    def named(self, faces: dict[int, list[Face]]) -> dict[int, list[Face]]:
        """Those of these faces, by image id, that are in the clip, with their track as their person."""
        keys = zip(self.faces["image"].tolist(), self.faces["id"].tolist(), strict=True)
        names = dict(zip(keys, map(self.names.__getitem__, self.numbers.tolist()), strict=True))
        return {
            id_: [replace(face, person=names.get((id_, face.id), face.person)) for face in faces[id_]]
            for id_ in self.clip.ids.tolist()
            if id_ in faces
        }

    def only(self, kept: Container[tuple[int, str]]) -> "Tracks":
        """With these faces, given by their image's id and their own. The tracks keep their names."""
        keys = zip(self.faces["image"].tolist(), self.faces["id"].tolist(), strict=True)
        rows = np.flatnonzero([key in kept for key in keys])
        used, numbers = np.unique(self.numbers[rows], return_inverse=True)
        names = [self.names[number] for number in used.tolist()]
        return Tracks(self.layer, self.clip, take(self.faces, rows), self.places[rows], numbers, names)

    def partners_in(self, other: "Tracks") -> Rows:
        """For each face, the row of the same face in another layer, or -1. They are paired as in scoring."""
        if not (len(self.places) and len(other.places)):
            return np.full(len(self.places), -1, np.intp)
        if not (self.layer.is_run and not other.layer.is_run):
            return find_partners(self.faces, other.faces)
        partners, back = np.full(len(self.places), -1, np.intp), other.partners_in(self)
        partners[back[back >= 0]] = np.flatnonzero(back >= 0)
        return partners

    def lie_on(self, other: "Tracks", partners: Rows) -> Mask:
        """Whether each face is at its partner's place. A hidden face's partner can be the one in front."""
        x, y = (np.append(other.faces[axis], np.nan)[partners] - self.faces[axis] for axis in "xy")
        return np.asarray(np.hypot(x, y) <= SAME_FACE_WITHIN * self.faces["size"])


def read_tracks(project: Project, layer: Layer, clip: Clip) -> Tracks:
    return Tracks.of(layer, clip, _read(project, layer, clip.ids.tolist()))


def unprocessed(project: Project, run: Tracks, first: int = 0, last: int | None = None) -> str:
    """Says how many of the sampled frames in that stretch have no result, if any. Tracks end there too."""
    places = np.arange(0, len(run.clip.ids), project.sampling.every)
    ids = run.clip.ids[places[(places >= first) & (places <= (np.inf if last is None else last))]].tolist()
    lacking = len(set(ids) - project.done_ids(run.layer))
    return f'"{run.layer.name}" has no result for {lacking:,} of {len(ids):,} frames.' if lacking else ""


def with_tracks(
    project: Project, layer: Layer, clips: Iterable[Clip], faces: dict[int, list[Face]]
) -> dict[int, list[Face]]:
    """A layer's faces by image id. A run's faces in these clips get their track as their person."""
    faces = dict(faces)
    for clip in clips if layer.is_run else ():
        faces |= read_tracks(project, layer, clip).named(faces)
    return faces


def tracked_faces(
    project: Project, layer: Layer, images: Iterable[Image] | None = None
) -> dict[int, list[Face]]:
    """As `project.all_faces`, but a run's faces in a clip have their track as their `person`."""
    everything = project.images(sampled=False)
    images = everything if images is None else list(images)
    faces = project.all_faces(layer, [image.id for image in images])
    return with_tracks(project, layer, clips_with(project, images, everything).values(), faces)


class TrackCache:
    """One clip's tracks in any layer, which reads again only the frames that have changed."""

    def __init__(self, project: Project, clip: Clip) -> None:
        self.project, self.clip = project, clip
        self._known: dict[int, Tracks] = {}
        self._stale: defaultdict[int, set[int]] = defaultdict(set)
        self._noting, self._reading = threading.Lock(), threading.Lock()

    def note_change(self, layer_ids: Collection[int], image_ids: Collection[int]) -> None:
        """It never waits for a read."""
        with self._noting:
            for layer_id in layer_ids:
                self._stale[layer_id].update(image_ids)

    def last_known(self, layer: Layer) -> Tracks | None:
        return self._known.get(layer.id)

    def current(self, layer: Layer) -> Tracks:
        with self._reading:
            with self._noting:
                stale = self._stale.pop(layer.id, set())
            ids = self.clip.ids[np.isin(self.clip.ids, list(stale))]
            known = self._known.get(layer.id)
            try:
                if not known:
                    known = read_tracks(self.project, layer, self.clip)
                elif len(ids):
                    fresh = _read(self.project, layer, ids.tolist())
                    known = Tracks.of(layer, self.clip, replace_images(known.faces, np.sort(ids), fresh))
            except BaseException:
                self.note_change([layer.id], stale)
                raise
            self._known[layer.id] = known = known if known.layer == layer else replace(known, layer=layer)
            return known


def _read(project: Project, layer: Layer, ids: list[int]) -> Table:
    """With each eye's openness, and without unconfirmed frames.

    Labels get the columns `carried`, `interpolated`, `has_eye_line` and `only_leans`.
    The last is for a profile that was accepted without its pose, whose roll only says which way is up.
    """
    table, _, _, unconfirmed = read_table(project, layer, ids, with_faces=not layer.is_run)
    table |= read_numbers(project, layer, table, list(EYE_OPENNESS.values()))
    if not layer.is_run:
        labels = table.pop("face").tolist()
        table["carried"] = np.array([is_carried(face) for face in labels], bool)
        table["interpolated"] = np.array([face.pose_source == INTERPOLATED for face in labels], bool)
        table["has_eye_line"] = np.array([roll_follows_eyes(face) for face in labels], bool)
        table["only_leans"] = np.array(
            [bool(f.right_eye and f.left_eye and f.is_assisted and not f.pose_source) for f in labels], bool
        )
    return take(table, ~np.isin(table["image"], list(unconfirmed))) if unconfirmed else table


def _share_names(numbers: Rows, linked: Rows, places: Rows) -> None:
    """Labels without a name join the one person whom they are linked to, on frames that lack that person."""
    is_named = numbers >= 0
    pairs = np.unique(linked[is_named] + 1j * numbers[is_named])
    tracks, people = pairs.real.astype(np.intp), pairs.imag.astype(np.intp)
    is_sole = np.bincount(tracks)[tracks] == 1
    person_of = np.full(linked.max() + 1, -1, np.intp)
    person_of[tracks[is_sole]] = people[is_sole]
    shared = person_of[linked]
    joins = ~is_named & ~np.isin(shared + 1j * places, (numbers + 1j * places)[is_named])
    numbers[joins] = shared[joins]
