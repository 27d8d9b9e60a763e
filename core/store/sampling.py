"""Images that form a clip: a video's frames, or stills that differ only in a number."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from eyeline.core.store.records import Image

_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9/]*\.\w+$)")


class Sampling(NamedTuple):
    """Use every Nth frame of each clip. Numbered stills count as a clip only when `numbered` is set."""

    every: int = 1
    numbered: bool = False

    def clip_name(self, image: Image) -> str | None:
        """The same for all the images of a clip, and None for a lone still."""
        if image.frame is not None:
            return image.path
        name, found = _LAST_NUMBER.subn("#", image.path) if self.numbered else ("", 0)
        return name if found else None

    def clip_of(self, image: Image, images: Iterable[Image]) -> list[Image]:
        name = self.clip_name(image)
        return [other for other in images if name and not other.missing and self.clip_name(other) == name]

    def thinned(self, images: list[Image]) -> list[Image]:
        if self.every == 1:
            return images
        seen: Counter[str] = Counter()
        kept = []
        for image in images:
            if name := self.clip_name(image):
                seen[name] += 1
            if not name or (seen[name] - 1) % self.every == 0:
                kept.append(image)
        return kept
