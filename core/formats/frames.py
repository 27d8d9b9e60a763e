"""Video frames in formats that know only image files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from eyeline.core.formats.names import ImageNames
from eyeline.core.store.records import Image

FRAMES_FOLDER = "frames"
_OUR_NAME = re.compile(r"(.+)_frame([0-9]{6,})(?:_[0-9]+)?(?:\.\w+)?")
_NUMBERED = re.compile(r"(.*?)[-_ .]*([0-9]+)")


def frame_ending(frame: int) -> str:
    return f"_frame{frame:06}"


class FrameNames:
    """Finds the video and frame behind the name of a frame's picture or annotation file."""

    def __init__(self, root: Path, images: Iterable[Image], first_frame: int | None) -> None:
        self._root, self._first_frame = root, first_frame
        self._lengths = {image.path: image.frame + 1 for image in images if image.frame is not None}
        self._names = ImageNames(root, self._lengths)
        self._videos: dict[tuple[Path, str], str | None] = {}
        self.files: Sequence[Path] = ()  # all those of the import

    def exported(self, name: str, folders: Sequence[str]) -> tuple[str, int] | None:
        """For a name that an export gave, such as `labels_frames/clip_frame000012.jpg`."""
        if not (self._lengths and (parts := _OUR_NAME.fullmatch(name.replace("\\", "/")))):
            return None
        video = parts[1]
        while True:
            try:
                return self._names.find(video, folders).path, int(parts[2])
            except ValueError:
                if not (video := video.partition("/")[2]):
                    return None

    def numbered(self, file: Path) -> tuple[str, int] | None:
        """For a file such as `annot/000001.pts`, of the video that it is named after or lies nearest to."""
        if not (self._lengths and (parts := _NUMBERED.fullmatch(file.stem))):
            return None
        series = file.parent, parts[1]
        if series not in self._videos:
            self._videos[series] = self._video_for(*series)
        video = self._videos[series]
        return (video, int(parts[2]) - self._first_number(series, video)) if video else None

    def _video_for(self, folder: Path, prefix: str) -> str | None:
        if prefix and len(named := self._names.with_stem(prefix)) == 1:
            return named[0]
        if len(named := self._names.with_stem(folder.name)) == 1:
            return named[0]
        for above in (folder, folder.parent):
            near = [v for v in self._lengths if self._root / posixpath.dirname(v) == above]
            if len(near) > 1:
                raise ValueError(f"it could be a frame of {' or '.join(sorted(near)[:3])}")
            if near:
                return near[0]
        # A series from outside the folder can only mean its one video.
        return (
            next(iter(self._lengths))
            if len(self._lengths) == 1 and self._ranges[folder, prefix][2] > 1
            else None
        )

    def _first_number(self, series: tuple[Path, str], video: str) -> int:
        lowest, highest, _ = self._ranges[series]
        if self._first_frame is not None:
            return self._first_frame
        if lowest == 0 or highest == self._lengths[video]:
            return min(lowest, 1)
        raise ValueError(
            f"its number could count the frames of {video} from 0 or from 1. Say which with --first-frame"
        )

    @cached_property
    def _ranges(self) -> dict[tuple[Path, str], tuple[int, int, int]]:
        """The lowest number, the highest and the count of each series of files."""
        numbers = defaultdict(list)
        for file in self.files:
            if parts := _NUMBERED.fullmatch(file.stem):
                numbers[file.parent, parts[1]].append(int(parts[2]))
        return {series: (min(each), max(each), len(each)) for series, each in numbers.items()}
