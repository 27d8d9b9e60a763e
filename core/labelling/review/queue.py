"""What a review goes through, in order. An edit changes an item where it is, so that no page moves."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np

from eyeline.core.attributes import Kind, Value, value_text
from eyeline.core.face import Face
from eyeline.core.face_table import Mask, Rows
from eyeline.core.labelling.editing import reason_not_done
from eyeline.core.labelling.review.disagreement import gaps_between
from eyeline.core.labelling.scene import IMAGES_AT_ONCE, Scene, read_scenes
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.filters import Field, Filter, Gap, field_named, image_facts
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer

Stage = Literal["proposals", "labels", "images"]

NOUNS: dict[Stage, str] = {"proposals": "proposal", "labels": "label", "images": "image"}
NATURAL_ORDER = "image"
_SMALL_FACE = 0.07  # of the picture's longer side
_NO_GAP = Gap()
_MOST_TRIED = 2000  # items, in search of one that has stayed


class Source(NamedTuple):
    """What is reviewed: a run's open proposals, a layer's labels, or the images that are not done yet."""

    stage: Stage
    layer: Layer
    proposal_run: Layer | None = None
    against: Layer | None = None  # the layer or run that disagreement is measured from


class Order(NamedTuple):
    """`where` is a filter, and `by` one of its fields."""

    where: str = ""
    by: str = NATURAL_ORDER
    descending: bool = False


class Item(NamedTuple):
    """One face, or a whole image with its labels."""

    image: Image
    faces: Sequence[Face]
    id: str = ""  # of the one face
    is_proposal: bool = False
    gap: Gap = _NO_GAP
    obstacle: str = ""  # why it is left out
    has_small_faces: bool = False  # so that one which was missed would not show in a thumbnail


@dataclass(frozen=True)
class ReviewQueue:
    """A sequence of Items. It never changes, so any thread may make the next one from it."""

    project: Project
    source: Source
    order: Order
    left_out: Counter[str]  # by the reason
    is_arranged: bool  # or else items have come that `arranged` has still to place
    _items: list[Item]
    _is_open: Mask
    _rows: dict[int, tuple[int, ...]]  # by image id
    _ranked: Rows  # those that pass. Decided ones keep their place, which an undo gives back
    _keys: dict[int, Value | None]  # by row, the values that they had when they were sorted

    @classmethod
    def read(
        cls,
        project: Project,
        source: Source,
        order: Order = Order(),  # noqa: B008 - it never changes
        images: Sequence[Image] | None = None,
        progress: Progress = UNWATCHED,
        kept_ids: Collection[str] = (),
    ) -> Self:
        images = project.images() if images is None else images
        nothing = np.zeros(0, np.intp)
        empty = cls(project, source, order, Counter(), True, [], nothing.astype(bool), {}, nothing, {})
        return empty.updated(images, kept_ids, progress).arranged(order, images, progress)

    def __len__(self) -> int:
        return len(self._listed)

    def __getitem__(self, place: int) -> Item:
        return self._items[int(self._listed[place])]

    def __iter__(self) -> Iterator[Item]:
        return map(self._items.__getitem__, self._listed.tolist())

    @cached_property
    def _listed(self) -> Rows:
        return self._ranked[self._is_open[self._ranked]]

    @property
    def unfiltered(self) -> int:
        """How many there would be without the filter."""
        return int(self._is_open.sum())

    @property
    def held(self) -> Sequence[Item]:
        """Every item that it keeps in memory."""
        return self._items

    def first_place_on(self, image_ids: Iterable[int]) -> int | None:
        rows = [row for id_ in image_ids for row in self._rows.get(id_, ())]
        return next(iter(np.flatnonzero(np.isin(self._listed, rows))[:1].tolist()), None)

    def place_like(self, earlier: Self, place: int) -> int:
        """Where to go on from, so that nothing is passed over, for someone at that place of an earlier queue.

        That is at the first item from there on that is still sorted alike, or before it at one that is back.
        """
        if earlier is self or not place:
            return place
        back = np.flatnonzero(~earlier._is_open[self._listed]) if self._ranked is earlier._ranked else ()
        for old in earlier._listed[place : place + _MOST_TRIED].tolist():
            item = earlier._items[old]
            for row in self._rows.get(item.image.id, ()):
                is_alike = self._items[row].id == item.id and self._keys.get(row) == earlier._keys.get(old)
                if is_alike and self._is_open[row] and len(found := np.flatnonzero(self._listed == row)):
                    return int(min([found[0], *back[:1]]))
        return min(place, len(self))

    def sort_value(self, item: Item) -> Value | None:
        if self._field.attribute.holder == "face":
            return _read(self._field, item)
        return next((self._keys[row] for row in self._rows[item.image.id] if row in self._keys), None)

    @cached_property
    def _field(self) -> Field:
        return field_named(self.project, self.order.by, compares=self.source.against is not None)

    def updated(
        self, images: Sequence[Image], kept_ids: Collection[str] = (), progress: Progress = UNWATCHED
    ) -> Self:
        """With these images read again. Among proposals, the labels of `kept_ids` stay listed."""
        items, rows, left_out = list(self._items), dict(self._rows), Counter(self.left_out)
        closed, opened = [], []
        for image, fresh in _items_on(self.project, self.source, images, kept_ids, progress):
            known = {items[row].id: row for row in rows.get(image.id, ())}
            for row in known.values():
                closed.append(row)
                if obstacle := items[row].obstacle:
                    left_out[obstacle] -= 1
                    items[row] = items[row]._replace(obstacle="")
            for item in fresh:
                row = known.setdefault(item.id, len(items))
                items[row : row + 1] = [item]
                if item.obstacle:
                    left_out[item.obstacle] += 1
                else:
                    opened.append(row)
            if known:
                rows[image.id] = tuple(known.values())
        is_open = np.append(self._is_open, np.zeros(len(items) - len(self._items), bool))
        is_open[closed], is_open[opened] = False, True
        is_arranged = self.is_arranged and len(items) == len(self._items)
        return replace(
            self, left_out=+left_out, is_arranged=is_arranged, _items=items, _is_open=is_open, _rows=rows
        )

    def arranged(self, order: Order, images: Sequence[Image], progress: Progress = UNWATCHED) -> Self:
        """Filtered and sorted. `images` gives the natural order, and items on other images are left out."""
        project, source, items = self.project, self.source, self._items
        compares = source.against is not None
        wanted, field = Filter.parse(project, order.where, compares), field_named(project, order.by, compares)
        among = [image for image in images if image.id in self._rows]
        among = replace(wanted, on_faces=()).images(project, source.layer, among)
        rows = [row for image in among for row in self._rows[image.id]]
        progress.check()
        if wanted.on_faces or wanted.on_gaps:
            rows = [row for row in rows if any(wanted.passes(f, items[row].gap) for f in items[row].faces)]
        if order.by == NATURAL_ORDER:
            keys = {}
        elif field.attribute.holder == "image":
            by_image = {each.image.id: field.read(each) for each in image_facts(project, source.layer, among)}
            keys = {row: by_image[items[row].image.id] for row in rows}
        else:
            keys = {row: _read(field, items[row]) for row in rows}
        ranks = _ranks(field, list(keys.values())) if keys else np.arange(len(rows), dtype=float)
        progress.check()
        ranked = np.array(rows, np.intp)[np.argsort(-ranks if order.descending else ranks, kind="stable")]
        if source.stage == "images":  # these go last, since each takes a page
            ranked = ranked[np.argsort([items[row].has_small_faces for row in ranked], kind="stable")]
        return replace(self, order=order, is_arranged=True, _ranked=ranked, _keys=keys)


def _read(field: Field, item: Item) -> Value | None:
    return field.read(item.gap if field.is_of_gap else item.faces[0]) if item.id else None


def _ranks(field: Field, values: list[Value | None]) -> np.ndarray:
    """NaN, which sorts last either way, stands for no value."""
    if field.attribute.kind in (Kind.NUMBER, Kind.FLAG):
        return np.array([value if isinstance(value, int | float) else math.nan for value in values], float)
    texts = [value_text(value).casefold() for value in values]
    distinct = [choice.casefold() for choice in field.attribute.choices] or sorted(set(texts) - {""})
    rank = {text: place for place, text in enumerate(distinct)}
    return np.array([rank.get(text, math.nan) for text in texts], float)


def _items_on(
    project: Project, source: Source, images: Sequence[Image], kept_ids: Collection[str], progress: Progress
) -> Iterator[tuple[Image, list[Item]]]:
    run = None if source.stage == "labels" else source.proposal_run
    scenes = read_scenes(project, images, source.layer, proposal_run=run, progress=progress)
    for start in range(0, len(images), IMAGES_AT_ONCE):
        some = images[start : start + IMAGES_AT_ONCE]
        pairs = list(zip(some, islice(scenes, len(some)), strict=True))
        if source.stage == "images":
            yield from _whole_images(project, source, pairs)
        else:
            yield from _faces(project, source, pairs, kept_ids)


def _faces(
    project: Project, source: Source, pairs: list[tuple[Image, Scene]], kept_ids: Collection[str]
) -> Iterator[tuple[Image, list[Item]]]:
    of_proposals = source.stage == "proposals"
    faces = [
        [*scene.proposals, *(f for f in scene.labels if f.id in kept_ids)] if of_proposals else scene.labels
        for _, scene in pairs
    ]
    gaps = iter(_gaps(project, source, [image.id for image, _ in pairs], faces))
    for (image, scene), here in zip(pairs, faces, strict=True):
        obstacle = "Its file is missing." if image.missing else ""
        if scene.marks.review and not obstacle:
            obstacle = "The image's labels are unconfirmed."
        items = [
            Item(image, (face,), face.id, place < len(scene.proposals), next(gaps, _NO_GAP), obstacle)
            for place, face in enumerate(here)
        ]
        yield image, items


def _gaps(project: Project, source: Source, ids: list[int], faces: list[list[Face]]) -> list[Gap]:
    if not (against := source.against):
        return []
    others, unconfirmed = project.all_faces(against, ids), project.unconfirmed_ids(against, ids)
    done = project.done_ids(against, ids) - unconfirmed
    theirs = [[] if id_ in unconfirmed else others.get(id_, []) for id_ in ids]
    return gaps_between(faces, theirs, [id_ in done for id_ in ids], source.layer.scheme)


def _whole_images(
    project: Project, source: Source, pairs: list[tuple[Image, Scene]]
) -> Iterator[tuple[Image, list[Item]]]:
    ids = [image.id for image, scene in pairs if not scene.marks.done]
    searched = project.done_ids(source.proposal_run, ids) if source.proposal_run else set()
    sizes = project.recorded_sizes(ids)
    for image, scene in pairs:
        if scene.marks.done:
            yield image, []
            continue
        obstacle = reason_not_done(scene) or ("It is flagged." if scene.marks.flagged else "")
        if not (obstacle or scene.labels or image.id in searched):
            obstacle = "It has no label, and has not been searched for faces."
        smallest = min((face.box.size for face in scene.labels), default=math.inf)
        is_small = smallest < _SMALL_FACE * max(sizes.get(image.id, (0,)))
        yield image, [Item(image, scene.labels, obstacle=obstacle, has_small_faces=is_small)]
