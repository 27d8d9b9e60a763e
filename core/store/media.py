"""The pixels of stills and video frames under one folder."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from eyeline.core.geometry.pixels import Pixels, shrink
from eyeline.core.images import MostShrink, image_size, load_grey, load_image
from eyeline.core.progress import Progress
from eyeline.core.store.records import Image

if TYPE_CHECKING:
    from eyeline.core.video.index import ClipIndex
    from eyeline.core.video.reader import ClipReaders


class Media:
    """Without `steps_back`, decoded frames are not kept for going back."""

    def __init__(self, root: Path, steps_back: bool = True) -> None:
        self.root, self._steps_back = root, steps_back
        self._video = lru_cache(maxsize=8)(root.joinpath)  # a new Path for each frame is slow

    def pixels(self, image: Image, longest_side: int | None = None) -> Pixels:
        if image.frame is None:
            return load_image(self.root / image.path, longest_side)
        pixels = self._clips.read(self._video(image.path), image.frame)
        return shrink(pixels, longest_side) if longest_side else pixels

    def grey(self, image: Image, most_shrink: MostShrink = lambda width, height: 1) -> tuple[Pixels, int]:
        """As `load_grey`. A frame is never reduced."""
        if image.frame is None:
            return load_grey(f"{self.root}/{image.path}", most_shrink)
        return self._clips.read(self._video(image.path), image.frame, is_grey=True), 1

    def read_ahead(self, image: Image, step: int, progress: Progress) -> None:
        """Decodes the frames that stepping from this one will soon need: on with 1, or back with -1."""
        if image.frame is not None:
            self._clips.read_ahead(self._video(image.path), image.frame, step, progress)

    def size_of(self, image: Image) -> tuple[int, int]:
        if image.frame is None:
            return image_size(f"{self.root}/{image.path}")  # joining paths costs as much as the header
        return self._clips.size_of(self._video(image.path))

    def clip_index(self, image: Image) -> "ClipIndex | None":
        """None for a still, or for a video that cannot be read."""
        return None if image.frame is None else self._clips.index_of(self._video(image.path))

    def close(self) -> None:
        if "_clips" in vars(self):
            self._clips.close()

    @cached_property
    def _clips(self) -> "ClipReaders":
        from eyeline.core.video.reader import ClipReaders  # PyAV loads only for folders with video

        return ClipReaders(self._steps_back)
