"""Which items of the queue are on the grid, and which of them are selected or struck out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile

from PySide6.QtCore import QObject, Signal

from eyeline.core import Face
from eyeline.core.labelling.review.queue import Item, ReviewQueue
from eyeline.gui.canvas.gallery import Tile
from eyeline.gui.review.grid import ReviewGrid
from eyeline.gui.review.listing import Listing
from eyeline.gui.review.tiles import tile_of
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot

Key = tuple[int, str]  # an item's image id and face id

FIRST_SIDE = 160
_WHOLE_IMAGE_IN_CROPS = 2.6  # how much wider its tile is
_MOST_FOLLOWED = 500  # images of an edit


def key_of(item: Item) -> Key:
    return item.image.id, item.id


class Pages(QObject):
    """A page keeps its first item when others come, go or are sorted again, so that none is passed over."""

    changed = Signal()

    def __init__(self, session: Session, listing: Listing, grid: ReviewGrid) -> None:
        super().__init__(grid)
        self._session, self._listing, self._grid = session, listing, grid
        self._identifying = TaskSlot(session.tasks)
        self._side, self._size = FIRST_SIDE, 0
        self._reset()
        session.document.resetting.connect(self._reset)

    def _reset(self) -> None:
        self.items: list[Item] = []
        self.start = 0
        self._shown: ReviewQueue | None = None
        self._struck: dict[object, set[Key]] = defaultdict(set)
        self._frames: dict[Key, Face | None] = {}  # of the crops that a drag must not move
        self._grid.set_tiles(0, self._tile)

    @property
    def queue(self) -> ReviewQueue | tuple[()]:
        return self._listing.queue or ()

    @property
    def end(self) -> int:
        return self.start + len(self.items)

    @property
    def selected(self) -> list[Item]:
        return [self.items[number] for number in self._grid.selected_tiles]

    @property
    def struck(self) -> set[Key]:
        """Each stage and layer has its own, since a face keeps its id when it is accepted or copied."""
        source = self._shown.source if self._shown is not None else None
        return self._struck[source and (source.stage, source.layer.id)]

    def strike_selected(self) -> None:
        keys = set(map(key_of, self.selected))
        (self.struck.difference_update if keys <= self.struck else self.struck.update)(keys)
        self._grid.viewport().update()

    def unstrike(self, items: Iterable[Item]) -> None:
        self.struck.difference_update(map(key_of, items))

    def hold_crop(self, number: int) -> None:
        """It stays where it is while its face changes, until the page is left."""
        self._frames[key_of(self.items[number])] = self._tile(number).frame

    def release_crops(self) -> None:
        self._frames = {}

    def set_side(self, side: int) -> None:
        self._side = side

    def go_to(self, start: int) -> None:
        left, self.start, self._frames = {item.image.id for item in self.items}, start, {}
        self._listing.leave_page(left)
        self.show()

    def go_to_edit(self, image_ids: Collection[int]) -> None:
        if not (queue := self.queue) or len(image_ids) > _MOST_FOLLOWED:
            return
        self._frames = {}
        is_here = any(item.image.id in image_ids for item in self.items)
        if not is_here and (place := queue.first_place_on(image_ids)) is not None:
            self.go_to(place)

    def turn(self, pages: int) -> None:
        queue, start = self.queue, self.start
        if pages > 0 and self.end < len(queue):
            self.go_to(self.end)
        elif pages < 0 and start and queue:
            self.go_to(max(0, start - (1 if queue[start - 1].has_small_faces else self._fit(is_alone=False))))

    def skip(self) -> None:
        if self._listing.batch and self.end >= len(self.queue):
            self.start = 0
            self._listing.next_batch()
        else:
            self.turn(1)

    def show(self) -> None:
        queue, grid, before, self._shown = self.queue, self._grid, self._shown, self._listing.queue
        is_same = False
        if before and queue and (before.source, before.order) == (queue.source, queue.order):
            is_same, self.start = True, queue.place_like(before, self.start)
        if self._shown is not None and self.start >= len(queue):
            self.start = 0
        start, size_before = self.start, grid.picture_size
        size = self._fit(is_alone=start < len(queue) and queue[start].has_small_faces)
        ahead = [queue[place] for place in range(start, min(start + 2 * size, len(queue)))]
        items = ahead[:1] + list(takewhile(lambda item: not item.has_small_faces, ahead[1:size]))
        if not (is_same and items == self.items and (size_before, self._size) == (grid.picture_size, size)):
            self._set_items(items)
            grid.crops.want(grid.crop_key(self._tile_of(item)) for item in ahead)
        self._size = size
        self.changed.emit()

    def _fit(self, is_alone: bool) -> int:
        """Sizes the tiles, and gives how many a page takes."""
        is_whole = self._listing.stage == "images"
        side = round(self._side * (_WHOLE_IMAGE_IN_CROPS if is_whole else 1))
        self._grid.fill_with(100_000 if is_alone else side, is_whole)
        return self._grid.capacity

    def _set_items(self, items: list[Item]) -> None:
        grid, project = self._grid, self._session.document.project
        selected = set(map(key_of, self.selected))
        current = None if grid.current_tile is None else key_of(self.items[grid.current_tile])
        is_same_images = [item.image for item in items] == [item.image for item in self.items]
        self.items, keys = items, list(map(key_of, items))
        grid.set_tiles(len(items), self._tile)
        if items:  # X and Enter need a tile
            grid.set_current_tile(keys.index(current) if current in keys else 0)
        if still := [number for number, key in enumerate(keys) if key in selected]:
            grid.select_tiles(still)
        if project and self._listing.stage != "labels" and not is_same_images:
            # An image's first edit must read its picture, which W would otherwise wait for.
            images = list({item.image for item in items})
            self._identifying.start(lambda task: [*map(project.identify_ahead, task.each(images))], failed=id)

    def _tile(self, number: int) -> Tile:
        return self._tile_of(self.items[number])

    def _tile_of(self, item: Item) -> Tile:
        assert self._shown is not None
        return tile_of(self._shown, item, key_of(item) in self.struck, self._frames.get(key_of(item)))
