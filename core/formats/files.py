"""Annotation files as text, JSON or XML, within the stated limits."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from bs4.dammit import UnicodeDammit

from eyeline.core.formats.base import FormatError

MAX_MEGABYTES = 256
MAX_NESTING = 100
MAX_COORDINATE = 10**7
HEAD_BYTES = 1 << 16
NUMBER = r"(?:[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:nan|inf))"

_LINE_ATTRIBUTE = " line"  # no XML attribute can have this name
_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_NOT_ASCII = bytes(range(128, 256))
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def read_bytes(file: Path, most: int = -1) -> bytes:
    try:
        if file.stat().st_size > MAX_MEGABYTES * 10**6:
            raise FormatError(file, f"it is over the limit of {MAX_MEGABYTES} MB. Split it into parts.")
        if not file.is_file():
            raise FormatError(file, "it is not an ordinary file.")
        with file.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise FormatError(file, f"{error.strerror}.") from error


def read_head(file: Path) -> str:
    """Enough text to tell the format."""
    data = read_bytes(file, HEAD_BYTES)
    is_cut = len(data) == HEAD_BYTES and b"\0" not in data
    return _decoded(data.rstrip(_NOT_ASCII) if is_cut else data).lstrip()  # never half a character


def read_text(file: Path, may_be_empty: bool = False) -> str:
    text = _decoded(read_bytes(file))
    if not may_be_empty and not text.strip():
        raise FormatError(file, "the file is empty.")
    return text


def read_rows(file: Path, may_be_empty: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that has any."""
    for line, text in enumerate(read_text(file, may_be_empty).splitlines(), 1):
        if words := text.split():
            yield line, words


def number(value: object, name: str = "a value") -> float:
    """A finite number from text or JSON; otherwise a ValueError that says what is wrong."""
    try:
        result = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f'{name} is "{str(value)[:40]}", which is not a number') from None
    if not abs(result) <= MAX_COORDINATE:
        cause = "too large" if math.isfinite(result) else "not a finite number"
        raise ValueError(f"{name} is {value}, which is {cause}")
    return result


def numbers(words: list[str]) -> list[float]:
    """Between spaces, a comma can only be a decimal mark."""
    return [number(word.replace(",", "."), "a coordinate") for word in words]


def read_json(file: Path) -> Any:
    text = read_text(file)
    too_deep = FormatError(file, f"it is nested deeper than the limit of {MAX_NESTING} levels.")
    data = text.encode(errors="replace")
    # Strings are slow to remove, and their brackets rarely matter.
    if _depth(data) > MAX_NESTING and _depth(_JSON_STRING.sub(b"", data)) > MAX_NESTING:
        raise too_deep
    try:
        return json.loads(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        cut_off = error.msg.startswith("Unterminated") or not text.rstrip().endswith(("}", "]"))
        cut_off = text.lstrip()[0] in "[{" and (cut_off or error.pos >= len(text.rstrip()))
        reason = "the JSON is cut off." if cut_off else f"not valid JSON ({error.msg})."
        raise FormatError(file, reason, error.lineno) from error
    except ValueError as error:
        raise FormatError(file, "it holds a number with too many digits.") from error


def read_xml(file: Path) -> Element:
    """The root element. A file that declares entities is refused, so none is ever expanded."""
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_NESTING:
            raise FormatError(file, f"it is nested deeper than the limit of {MAX_NESTING} levels.")
        attributes[_LINE_ATTRIBUTE] = str(parser.CurrentLineNumber)
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(*_: object) -> None:
        raise FormatError(file, "it declares XML entities, which are not read.", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        # dlib's imglab writes the ampersand in a file name as it is.
        parser.Parse(_BARE_AMPERSAND.sub("&amp;", read_text(file).lstrip()), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        cut_off = cause in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
        reason = "the XML is cut off." if cut_off else f"not valid XML ({cause})."
        raise FormatError(file, reason, error.lineno) from error
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE_ATTRIBUTE])


def _decoded(data: bytes) -> str:
    if not data.strip(_BYTE_ORDER_MARKS):
        return ""  # for which the decoder would log a warning
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def _depth(data: bytes) -> int:
    brackets = np.frombuffer(data.translate(None, _NOT_BRACKETS), np.int8)
    steps = (brackets & 2) - 1  # the bit that [ and { have, and ] and } lack
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
