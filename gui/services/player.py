"""The clip that the current image belongs to, and playing it."""

import time
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from eyeline.core import Image, Project, Sampling
from eyeline.core.geometry.plane import Floats
from eyeline.core.labelling.tracks.clip import RATE_OF_STILLS, Clip
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, TaskSlot
from eyeline.gui.services.video.clip_tracks import ClipTracks
from eyeline.gui.services.video.read_ahead import ReadAhead
from eyeline.gui.state.images import Indexed


class Player(QObject):
    clip_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self._session, self._images = session, session.images
        self.frames: list[Image] = []  # all of them, however they are sampled
        self.seconds: Floats | None = None  # numbered stills have no times
        self.tracks = ClipTracks(session, self)
        ReadAhead(session, self)
        self._places: dict[int, int] = {}
        self._name: str | None = None
        self._task = TaskSlot(session.tasks)
        self._recovery = Recovery(self, self._load, session.messages.say)
        self._due = 0.0
        self._ticker = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=4)
        self._ticker.timeout.connect(self._tick)
        session.images.all_changed.connect(self._load)
        session.images.current_changed.connect(self._follow_image)

    @property
    def place(self) -> int | None:
        """The current image's position in `frames`."""
        return self._places.get(self._images.current.id) if self._images.current else None

    @property
    def is_on_clip(self) -> bool:
        return self.place is not None

    @property
    def is_playing(self) -> bool:
        return self._ticker.isActive()

    @property
    def sampling(self) -> Sampling:
        return self._session.document.project.sampling if self._session.document.project else Sampling()

    def set_sampling(self, **changes: Any) -> None:
        if project := self._session.document.project:
            project.sampling = project.sampling._replace(**changes)
            self._session.tasks.start(lambda _: Indexed.of(project.images()), self._images.set_all)

    def go_to(self, place: int) -> None:
        if self.frames:
            self._images.show(self.frames[min(max(place, 0), len(self.frames) - 1)])

    def toggle(self) -> None:
        if self.is_playing or self.place is None:
            self.pause()
            return
        if not self._next_frame():
            self.go_to(0)
        self._due = time.monotonic()
        self._ticker.start()

    def pause(self) -> None:
        self._ticker.stop()

    def _next_frame(self) -> Image | None:
        ahead = self._images.neighbours(1)
        return ahead[0] if self.is_on_clip and ahead and ahead[0].id in self._places else None

    def _tick(self) -> None:
        """A slow machine plays slowly and drops no frames, so that each is seen."""
        if (now := time.monotonic()) < self._due or self._session.pictures.is_loading:
            return
        if not (frame := self._next_frame()):
            self.pause()
            return
        self._images.show(frame)
        place = self._places[frame.id]
        gaps = np.diff(self.seconds[place : place + 2] if self.seconds is not None else [0.0])
        self._due = max(self._due + (gaps[0] if len(gaps) else 1 / RATE_OF_STILLS), now)

    def _follow_image(self) -> None:
        image = self._images.current
        if (image and self.sampling.clip_name(image)) != self._name:
            self._load()

    def _load(self) -> None:
        project, image = self._session.document.project, self._images.current
        self._task.abandon()
        name = image and self.sampling.clip_name(image)
        if name != self._name:
            self._name = name
            self._take((Clip([]), ""))
        if project and image and name and self._images.all:
            self._task.start(lambda _: _read(project, image), self._take, self._fail)

    def _fail(self, error: Exception) -> None:
        self._recovery.failed("The clip cannot be played for now.", error)

    def _take(self, read: tuple[Clip, str]) -> None:
        self._recovery.reset()
        clip, warning = read
        self.frames, self.seconds = clip.frames, clip.seconds
        self._places = {frame.id: place for place, frame in enumerate(self.frames)}
        if not self.frames:
            self.pause()
        if warning:
            self._session.messages.say(warning)
        self.tracks.set_clip(clip)
        self.clip_changed.emit()


def _read(project: Project, image: Image) -> tuple[Clip, str]:
    return Clip.timed(project, project.clip_of(image)), project.cut_off_videos().get(image.path, "")
