"""Turning another program's bytes into text.

Detectors misread short texts, so only a byte-order mark or valid UTF-8 proves an encoding. Failing that,
the names of the project's files choose one, and the choice is reported.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from itertools import islice
from pathlib import Path

from eyeline.core.errors import EyelineError

# UTF-32 comes before UTF-16, since their marks start alike.
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
LEGACY = (
    *("windows-1252", "gb18030", "cp932", "cp949", "cp950", "euc-jp", "windows-1251", "windows-1250"),
    *("windows-1253", "windows-1254", "windows-1255", "windows-1256", "windows-1257", "cp874"),
    *("mac-roman", "cp850", "cp866", "koi8-r", "iso-8859-2"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_WORD = re.compile(rb"[^\0-\x2f]+")
_WORDS_SAMPLED = 2000


class Decoder:
    """`names` are the paths of the project's files."""

    def __init__(self, encoding: str | None = None, names: Iterable[str] = ()) -> None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise EyelineError(
                f'There is no encoding "{encoding}". Try gbk, cp932 or windows-1251.'
            ) from None
        self._encoding, self._names = encoding, names
        self._vouched: list[str] = []  # by earlier files, which were probably saved alike
        self.files: set[Path] = set()  # those that were read whole
        self.assumed: dict[str, str] = {}  # each encoding that was not proven, and a sentence that says so

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    def decode(self, data: bytes) -> str:
        """Raises UnicodeError if the data is not in the encoding that was given."""
        marked = _marked(data)
        if self._encoding and not marked:
            return data.decode(self._encoding)
        with suppress(UnicodeError):
            return data.decode(marked or "utf-8").removeprefix("\ufeff")
        data = data.removeprefix("\ufeff".encode(marked)) if marked else data
        lines = (line for line in data.splitlines() if not line.isascii())
        words = (word for line in lines for word in _WORD.findall(line) if not word.isascii())
        sample = b" ".join(islice(words, _WORDS_SAMPLED))
        declared = [found[1].decode()] if (found := _DECLARED.match(data)) else []
        votes = {
            name: len(self._words & _words_in(sample.decode(name, "replace")))
            for name in filter(_is_encoding, (*declared, *self._vouched, *LEGACY))
        }
        for name in sorted(votes, key=lambda each: -votes[each]):
            with suppress(UnicodeError):
                text = data.decode(name)
                break
        if votes[name] and name not in self._vouched:
            self._vouched.append(name)
        reason = ", which fits the images' names" if votes[name] else ""
        example = sample.decode(name, "replace")[:30]
        self.assumed.setdefault(
            name,
            f'it is not UTF-8, and was read as {name}{reason}. If "{example}" is wrong, give --encoding',
        )
        return text

    def glance(self, start: bytes) -> str:
        """Enough to tell a format, from bytes that may end inside a character."""
        marked = _marked(start)
        if marked or self._encoding:
            return start.decode(marked or self._encoding or "", "replace").removeprefix("\ufeff")
        try:
            return start.rstrip(bytes(range(128, 256))).decode()
        except UnicodeError:
            return start.decode("windows-1252", "replace")

    @cached_property
    def _words(self) -> set[str]:
        return _words_in(" ".join(name for name in self._names if not name.isascii()))


_CURRENT: ContextVar[Decoder | None] = ContextVar("decoder", default=None)


def current_decoder() -> Decoder:
    return _CURRENT.get() or Decoder()


def _marked(data: bytes) -> str | None:
    return next((name for name in _MARKED if data.startswith("\ufeff".encode(name))), None)


def _is_encoding(name: str) -> bool:
    with suppress(LookupError, UnicodeError):
        return "a".encode(name) == b"a"
    return False


def _words_in(text: str) -> set[str]:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text).casefold())
    return {word for word in words if not word.isascii()}
