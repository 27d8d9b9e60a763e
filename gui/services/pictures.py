"""The picture on show, with as many of its neighbours decoded ahead as fit in memory.

Of large photos that is only the next one. Those that were left behind are kept small, to be shown at once
while they are decoded again.
"""

import threading
import time
from collections.abc import Callable, Sequence
from weakref import WeakValueDictionary

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from eyeline.core import EyelineError, Image, Pixels, Project
from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.state.document import Document
from eyeline.gui.state.images import Images
from eyeline.gui.widgets.builders import Soon

CACHE_BYTES = 200_000_000  # two photos of 24 megapixels
_SMALL_COPIES, _SMALL_SIDE = 3, 1400
_PAUSE_BEFORE_DECODING_AHEAD_MS = 15  # lets the picture be painted first
_MOST_SECONDS_GIVEN_WAY = 1

Key = tuple[Project, Image, Stamp | None]  # the stamp keeps an overwritten file from showing stale


class Pictures(QObject):
    changed = Signal()
    neighbour_decoded = Signal()

    def __init__(self, document: Document, images: Images, tasks: Tasks) -> None:
        super().__init__(document)
        self._document, self._images = document, images
        self.current: Pyramid | None = None
        self.shown: Pyramid | None = None  # the same, or a small copy to look at while that loads
        self.error = ""
        self._key: Key | None = None
        self._ahead: list[Key] = []
        self._small: dict[Key, Pyramid] = {}
        self._usual_bytes = 1  # of the picture that was last on show
        self._decoder = _Decoder()
        self._cache = LazyCache(tasks, self._decoder.pyramid, self._ready, CACHE_BYTES, lambda x: x.bytes)
        self._pause = Soon(self, _PAUSE_BEFORE_DECODING_AHEAD_MS, self._decode_ahead)
        self._is_untold = False
        self._is_other_work_on: Callable[[], bool] = lambda: False
        self._waits_until = 0.0
        document.resetting.connect(self._load_silently)
        images.entering.connect(self._load_silently)
        document.was_reset.connect(self._show)
        images.shown.connect(self._show)

    def _load_silently(self) -> None:
        """Views hear of it last, so that none sees one image's faces with another's pixels."""
        self._is_untold = True
        with QSignalBlocker(self):
            self._load(is_new=True)

    def _show(self) -> None:
        if self._is_untold:
            self._is_untold = False
            self.changed.emit()
        else:
            self._load(is_new=False)

    def _load(self, is_new: bool) -> None:
        project, images, image = self._document.project, self._images, self._images.current
        if not (project and image):
            self._cache.clear()
            self._small.clear()
            self._key, self.current, self.shown, self.error = None, None, None, ""
            return
        steps = 1, -1, 2, 3
        if is_new and images.neighbours(1) == [images.previous]:
            steps = -1, 1, -2, -3
        key = _key(project, image)
        self._ahead = [
            (project, other, key[2]) if other.path == image.path else _key(project, other)
            for other in images.neighbours(*steps)
            if not other.missing
        ]
        if key != self._key:
            self._key = key
            self._want([key], keep=self._ahead)
            self._ready(key)
        else:
            self._decode_ahead()

    @property
    def is_loading(self) -> bool:
        return not (self.current or self.error)

    def has_decoded(self, image: Image) -> bool:
        """Whether a neighbour is at hand, or has failed."""
        return any(key[1] == image and self._cache.peek(key) is not None for key in self._ahead)

    def pixels(self, project: Project, image: Image) -> Pixels:
        """For any thread. They are decoded only if they are not in memory."""
        return self._decoder.pixels(_key(project, image))

    def give_way_to(self, is_working: Callable[[], bool]) -> None:
        """A large photo is decoded ahead only after that work, since both at once need much memory."""
        self._is_other_work_on = is_working

    def _ready(self, key: Key) -> None:
        if key != self._key:
            self.neighbour_decoded.emit()
            return
        value = self._cache.get(key)
        if key[1].missing:  # another file may have taken its name
            value = EyelineError(f"{key[1].path} is missing. Its labels are kept until it comes back.")
        self.current = value if isinstance(value, Pyramid) else None
        self.shown = self.current if value else self._small.get(key)
        self._usual_bytes = self.current.bytes if self.current else self._usual_bytes
        self.error = str(value) if isinstance(value, EyelineError) else ""
        self.changed.emit()
        if value:
            self._waits_until = time.monotonic() + _MOST_SECONDS_GIVEN_WAY
            self._pause.ask()

    def _decode_ahead(self) -> None:
        if not self._key or self.is_loading:
            return
        if self._is_large and self._is_other_work_on() and time.monotonic() < self._waits_until:
            self._pause.ask()
        else:
            self._want([self._key, *self._ahead])

    @property
    def _is_large(self) -> bool:
        return 3 * self._usual_bytes > CACHE_BYTES

    def _want(self, keys: list[Key], keep: Sequence[Key] = ()) -> None:
        """The first that fit. Room is made before they are decoded, so that the peak stays low."""
        most = max(2, CACHE_BYTES // self._usual_bytes)
        coming = self._usual_bytes * sum(self._cache.peek(key) is None for key in keys[:most])
        if coming:
            room = 0 if self._is_large else CACHE_BYTES - coming
            for key, picture in self._cache.make_room([*keys, *keep][:most], room).items():
                self._keep_small(key, picture)
        self._decoder.is_one_at_a_time = self._is_large
        self._cache.threads = 1 if self._is_large else 2
        self._cache.want(keys[:most])

    def _keep_small(self, key: Key, picture: Pyramid) -> None:
        _, shrink = picture.octave(max(picture.width, picture.height) / _SMALL_SIDE)
        if shrink > 1 and key[1].frame is None:
            self._small.pop(key, None)
            self._small[key] = picture.reduced(shrink)
            while len(self._small) > _SMALL_COPIES:
                del self._small[next(iter(self._small))]


class _Decoder:
    """Threads that want the same picture share one copy of it."""

    is_one_at_a_time = False

    def __init__(self) -> None:
        self._in_use = WeakValueDictionary[Key, Pixels]()
        self._turns = WeakValueDictionary[Key | None, threading.Lock]()
        self._lock = threading.Lock()

    def pixels(self, key: Key) -> Pixels:
        if (pixels := self._in_use.get(key)) is not None:
            return pixels
        with self._lock:
            turn = self._turns.setdefault(None if self.is_one_at_a_time else key, threading.Lock())
        with turn:
            if (pixels := self._in_use.get(key)) is None:
                pixels = self._in_use[key] = key[0].pixels(key[1])
            return pixels

    def pyramid(self, key: Key) -> Pyramid:
        return Pyramid(self.pixels(key)).prepared()


def _key(project: Project, image: Image) -> Key:
    try:
        return project, image, Stamp.of(project.root / image.path)
    except OSError:
        return project, image, None
