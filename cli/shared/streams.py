"""Standard output and error, whatever their encoding and whoever reads them."""

import codecs
import io
import os
import sys

_ERRORS = "eyeline.plain"
_PLAIN = {"°": " deg", "±": "+/-", "×": "x", "−": "-", "–": "-", "’": "'", "…": "..."}


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERRORS)


def printable(text: str) -> str:
    """As standard output will show it, for lining up columns."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, _ERRORS).decode(encoding)


def silence_streams() -> None:
    """Once a pipe has closed, Python's last flush would fail and say so."""
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _in_plain_characters(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _PLAIN.get(character) or character.encode("ascii", "backslashreplace").decode(), error.start + 1


codecs.register_error(_ERRORS, _in_plain_characters)
