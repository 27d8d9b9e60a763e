"""Turning another program's bytes into text, and keeping a record of what was assumed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from eyeline.core.errors import EyelineError

# In the East Asian encodings, a character's later bytes may be ASCII digits, letters or signs from @ on.
_FOREIGN_WORD = re.compile(rb"(?<![0-9@-\xff])[0-9@-\x7f]*+[\x80-\xff][0-9@-\xff]*")


class Decoder:
    def __init__(self, encoding: str | None = None) -> None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise EyelineError(
                f'There is no encoding "{encoding}". Try gbk, cp932 or windows-1251.'
            ) from None
        self._encoding = encoding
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
        """Raises UnicodeError if the data is not in its encoding."""
        text = data.decode(name := self._encoding or _detected(data)).removeprefix("\ufeff")
        is_proven = self._encoding or text.isascii() or name.casefold().startswith("utf")
        if not is_proven and (sample := re.search(r"\w{0,9}[^\0-\x7f]+[\w ]{0,20}", text)):
            doubt = f'If "{sample[0][:30].strip()}" is wrong, give --encoding'
            self.assumed.setdefault(name, f"it is not UTF-8, and was read as {name}. {doubt}")
        return text

    def glance(self, start: bytes) -> str:
        """Enough to tell a format, from bytes that may end inside a character."""
        return start.decode(self._encoding or _detected(start), "replace").removeprefix("\ufeff")


_CURRENT: ContextVar[Decoder | None] = ContextVar("decoder", default=None)


def current_decoder() -> Decoder:
    return _CURRENT.get() or Decoder()


def _detected(data: bytes) -> str:
    if b"\0" not in data and b"\x1b" not in data:  # which UTF-16 and ISO 2022 have
        with suppress(UnicodeDecodeError):
            data.decode()
            return "utf-8"
    import chardet  # slow to load, and slower than the rest of an import

    era = chardet.EncodingEra.MODERN_WEB  # rarer encodings would often win on a short text
    text = _telling_part(data)
    found = chardet.detect(text, encoding_era=era, max_bytes=len(text) + 1, prefer_superset=True)
    return found["encoding"] or "utf-8"


def _telling_part(data: bytes) -> bytes:
    """The words that are not ASCII. A file's numbers and English keys would outweigh them."""
    if data.isascii() or b"\0" in data:  # UTF-16 is told by where its zeros are
        return data
    return b" ".join(dict.fromkeys(_FOREIGN_WORD.findall(data)))
