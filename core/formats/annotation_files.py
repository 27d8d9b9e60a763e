"""Reading annotation files as text, JSON or XML, and saying where one is wrong."""

import json
import math
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from numpy.typing import ArrayLike

from eyeline.core.errors import EyelineError
from eyeline.core.files.text_encoding import current_decoder
from eyeline.core.files.workbook import Workbook, is_workbook, read_workbook
from eyeline.core.geometry.plane import Floats

MAX_MEGABYTES = 256
MAX_OWN_JSON_MEGABYTES = 512  # it has every digit of every point
MAX_XML_DEPTH = 100
MAX_COORDINATE = 10**7
HEAD_BYTES = 1 << 16
NUMBER = r"(?:[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:nan|inf))"

_OWN_JSON = b'{\n"format": "eyeline",'
_TOO_DEEP = "it is nested too deeply to be read."
LINE_ATTRIBUTE = " line"  # no XML attribute can have this name
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


class FormatError(EyelineError):
    """A whole annotation file cannot be read."""

    def __init__(self, file: Path, reason: str, place: int | str = "") -> None:
        self.problem = Problem(file, place, reason)
        super().__init__(str(self.problem))


class Problem(NamedTuple):
    """`place` is a line number or, in JSON, an item such as `annotations[3]`."""

    file: Path
    place: int | str
    reason: str

    @property
    def where(self) -> str:
        return f"line {self.place}" if isinstance(self.place, int) else self.place

    def __str__(self) -> str:
        return f"{', '.join(filter(None, (self.file.name, self.where)))}: {self.reason}"


def _read_bytes(file: Path, most: int = -1) -> bytes:
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(file, "it is not an ordinary file.")
        with file.open("rb") as stream:
            limit = MAX_OWN_JSON_MEGABYTES if stream.peek().startswith(_OWN_JSON) else MAX_MEGABYTES
            is_project_head = most == HEAD_BYTES and stream.peek().startswith(b"SQLite format 3")
            if status.st_size > limit * 10**6 and not is_project_head:
                raise FormatError(file, f"it is over the limit of {limit} MB. Split it into parts.")
            return stream.read(most)
    except OSError as error:
        raise FormatError(file, f"{error.strerror}.") from error


def read_head(file: Path) -> str:
    """Enough text to tell the format."""
    if is_workbook(file):
        return workbook_at(file).text[:HEAD_BYTES].lstrip()
    return current_decoder().glance(_read_bytes(file, HEAD_BYTES)).lstrip()


def workbook_at(file: Path) -> Workbook:
    _read_bytes(file, 0)  # which checks its kind and size
    try:
        return read_workbook(file, MAX_MEGABYTES * 10**6)
    except ValueError as error:
        raise FormatError(file, f"{error}.") from error


def read_text(file: Path, may_be_empty: bool = False) -> str:
    """A workbook gives its sheet of labels as CSV."""
    current_decoder().files.add(file)
    try:
        text = workbook_at(file).text if is_workbook(file) else current_decoder().decode(_read_bytes(file))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(file, f"its text is not in the encoding {error.encoding}.", line) from error
    if not may_be_empty and (not text or text.isspace()):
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


def each_number(values: Sequence[Any], name: str) -> list[float]:
    """Like `number`, and quicker for a short list."""
    try:
        if math.hypot(*(result := [*map(float, values)])) <= MAX_COORDINATE:
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    return [number(value, name) for value in values]


def numbers(words: list[str]) -> list[float]:
    """Between spaces, a comma can only be a decimal mark."""
    return [number(word.replace(",", "."), "a coordinate") for word in words]


def checked_numbers(values: ArrayLike, name: str) -> Floats:
    """Like `number`, for many at once."""
    with suppress(ValueError, OverflowError):
        if (np.abs(result := np.asarray(values, float)) <= MAX_COORDINATE).all():
            return result
    return np.array([number(value, name) for value in np.ravel(np.asarray(values, object))])


def read_json(file: Path, packed: str | tuple[str, ...] = ()) -> Any:
    """Long lists of numbers under the keys `packed` become arrays, which take a quarter of the memory."""
    keys = (packed,) if isinstance(packed, str) else packed

    def pack(members: dict[str, Any]) -> dict[str, Any]:
        for key in keys:
            if key not in members:
                continue
            if (
                isinstance(values := members[key], list)
                and len(values) > 6
                and not isinstance(values[0], str)
            ):
                with suppress(TypeError, ValueError, OverflowError):
                    members[key] = np.array(values, float)
        return members

    text = read_text(file)
    try:
        return json.loads(text, object_hook=pack if packed else None)
    except RecursionError:
        raise FormatError(file, _TOO_DEEP) from None
    except json.JSONDecodeError as error:
        cut_off = error.msg.startswith("Unterminated") or not text.rstrip().endswith(("}", "]"))
        cut_off = text.lstrip()[0] in "[{" and (cut_off or error.pos >= len(text.rstrip()))
        reason = "the JSON is cut off." if cut_off else f"not valid JSON ({error.msg})."
        raise FormatError(file, reason, error.lineno) from error
    except ValueError as error:
        raise FormatError(file, "it holds a number with too many digits.") from error


def read_xml(file: Path) -> Element:
    """The root element, with line numbers, which ElementTree's parser drops. No entity is ever expanded."""
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, Any]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_XML_DEPTH:
            raise FormatError(file, _TOO_DEEP)
        attributes[LINE_ATTRIBUTE] = parser.CurrentLineNumber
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
    return int(element.attrib[LINE_ATTRIBUTE])
