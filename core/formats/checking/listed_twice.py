"""Images that a file lists apart, and names alike."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from eyeline.core.formats.import_context import ImportContext


class ListedTwice:
    """Sets that were joined often repeat names, and then nothing says which picture is the project's."""

    def __init__(self, context: ImportContext, images: Iterable[tuple[str, Hashable]]) -> None:
        """Given each image's name, with what the file tells it apart by."""
        self._keys: dict[str, set[Hashable]] = defaultdict(set)
        for name, key in images if context.options.check else ():
            self._keys[name].add(key)

    def reason_to_doubt(self, name: str) -> str:
        if (count := len(self._keys.get(name, ()))) < 2:
            return ""
        return (
            f'{count} of its images are named "{name}", and may be different pictures. '
            "Give each its path or, if they are one picture, add --no-check"
        )

    def check(self, name: str) -> None:
        if reason := self.reason_to_doubt(name):
            raise ValueError(reason)
