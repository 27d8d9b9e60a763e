"""The picture on show, with its neighbours decoded ahead."""

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from eyeline.core import EyelineError, Image, Pixels, Project
from eyeline.core.files.stamps import Stamp
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.tasks import Tasks
from eyeline.gui.state.document import Document
from eyeline.gui.state.images import Images
from eyeline.gui.widgets.builders import Soon

CACHE_BYTES = 420_000_000
_FRAMES_AHEAD_OF_A_REWIND = 24  # hides the wait for decoding on from the key frame before
_PAUSE_BEFORE_DECODING_AHEAD_MS = 15  # lets the picture be painted first

Key = tuple[Project, Image, Stamp | None]  # the stamp keeps an overwritten file from showing stale


class Pictures(QObject):
    changed = Signal()

    def __init__(self, document: Document, images: Images, tasks: Tasks) -> None:
        super().__init__(document)
        self._document, self._images = document, images
        self.current: Pyramid | None = None
        self.error = ""
        self._key: Key | None = None
        self._ahead: list[Key] = []
        self._cache = LazyCache(tasks, _decode, self._ready, CACHE_BYTES, lambda picture: picture.bytes, 2)
        self._pause = Soon(self, _PAUSE_BEFORE_DECODING_AHEAD_MS, self._decode_ahead)
        self._is_untold = False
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
            self._key, self.current, self.error = None, None, ""
            return
        is_rewinding = is_new and image.frame is not None and images.neighbours(1) == [images.previous]
        steps = range(-1, -_FRAMES_AHEAD_OF_A_REWIND, -1) if is_rewinding else (1, -1, 2)
        key = _key(project, image)
        self._ahead = [
            (project, other, key[2]) if other.path == image.path else _key(project, other)
            for other in images.neighbours(*steps)
            if not other.missing
        ]
        if key != self._key:
            self._key = key
            self._cache.want([key])
            self._ready(key)
        else:
            self._decode_ahead()

    @property
    def is_loading(self) -> bool:
        return not (self.current or self.error)

    def pixels(self, project: Project, image: Image) -> Pixels:
        """For any thread: from the cache if it is there, and otherwise decoded."""
        cached = self._cache.peek(_key(project, image))
        return cached.pixels if isinstance(cached, Pyramid) else project.pixels(image)

    def _ready(self, key: Key) -> None:
        if key != self._key:
            return
        value = self._cache.get(key)
        if key[1].missing:  # another file may have taken its name
            value = EyelineError(f"{key[1].path} is missing. Its labels are kept until it comes back.")
        self.current = value if isinstance(value, Pyramid) else None
        self.error = str(value) if isinstance(value, EyelineError) else ""
        self.changed.emit()
        if value:
            self._pause.ask()

    def _decode_ahead(self) -> None:
        if self._key and not self.is_loading:
            self._cache.want([self._key, *self._ahead])


def _decode(key: Key) -> Pyramid:
    project, image, _ = key
    return Pyramid(project.pixels(image)).prepared()


def _key(project: Project, image: Image) -> Key:
    try:
        return project, image, Stamp.of(project.root / image.path)
    except OSError:
        return project, image, None
