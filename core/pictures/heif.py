"""What libheif does not tell about a HEIC file's main image: how it is turned, and its coded pixels."""

import io
from collections.abc import Iterator
from typing import IO


class _Box(io.BytesIO):
    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size))

    def version_and_flags(self) -> tuple[int, int]:
        return self.number(1), self.number(3)


class Heif:
    """Of a file that libheif has accepted."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        stream.seek(0)
        meta = next(box for kind, box in _boxes(stream) if kind == b"meta")
        meta.version_and_flags()
        self._tables = {kind: box.getvalue() for kind, box in _boxes(meta)}
        self._main = int.from_bytes(self._tables[b"pitm"][4:])

    def turn(self) -> tuple[int, bool]:
        """Quarter turns anticlockwise, and whether left and right are exchanged before those."""
        quarters, mirrored = 0, False
        for kind, content in self._properties():
            if kind == b"irot":
                quarters += content[0]
            elif kind == b"imir":  # 1 exchanges left and right, and 0 top and bottom
                quarters, mirrored = -quarters if content[0] & 1 else 2 - quarters, not mirrored
        return quarters, mirrored

    def coded_pixels(self) -> Iterator[bytes]:
        """Its crop, its own data and that of its tiles."""
        yield from (content for kind, content in self._properties() if kind == b"clap")
        extents = self._extents()
        for item in (self._main, *self._tiles()):
            for source, start, length in extents.get(item, []):
                source.seek(start)
                yield source.read(length or -1)

    def _properties(self) -> Iterator[tuple[bytes, bytes]]:
        tables = dict(_boxes(_Box(self._tables[b"iprp"])))
        properties = [(kind, box.getvalue()) for kind, box in _boxes(tables[b"ipco"])]
        table = tables[b"ipma"]
        version, flags = table.version_and_flags()
        for _ in range(table.number(4)):
            item = table.number(4 if version else 2)
            for _ in range(table.number(1)):
                number = table.number(2) & 0x7FFF if flags & 1 else table.number(1) & 0x7F
                if item == self._main and number:
                    yield properties[number - 1]

    def _tiles(self) -> Iterator[int]:
        table = _Box(self._tables.get(b"iref", b""))
        size = 4 if table.version_and_flags()[0] else 2
        for kind, box in _boxes(table):
            if kind == b"dimg" and box.number(size) == self._main:
                yield from (box.number(size) for _ in range(box.number(2)))

    def _extents(self) -> dict[int, list[tuple[IO[bytes], int, int]]]:
        table, inline = _Box(self._tables[b"iloc"]), _Box(self._tables.get(b"idat", b""))
        version, _ = table.version_and_flags()
        start_size, length_size = divmod(table.number(1), 16)
        base_size, index_size = divmod(table.number(1), 16)
        item_size = 4 if version == 2 else 2
        extents: dict[int, list[tuple[IO[bytes], int, int]]] = {}
        for _ in range(table.number(item_size)):
            parts = extents[table.number(item_size)] = []
            source = inline if version and table.number(2) & 15 == 1 else self._stream
            table.read(2)
            base = table.number(base_size)
            for _ in range(table.number(2)):
                table.read(index_size if version else 0)
                parts.append((source, base + table.number(start_size), table.number(length_size)))
        return extents


def _boxes(stream: IO[bytes]) -> Iterator[tuple[bytes, _Box]]:
    while len(header := stream.read(8)) == 8:
        size = int.from_bytes(header[:4])
        length = int.from_bytes(stream.read(8)) - 16 if size == 1 else size - 8
        yield header[4:], _Box(stream.read(max(-1, length)))  # a size of 0 means all the rest
