import json

import PIL.Image
import pytest

from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.store.project import Project


class Bench:
    """A project of small blank images, with annotation files written beside or outside it."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / "photos"
        self.root.mkdir()
        self.project = Project.open(self.root)

    def images(self, *names, size=(200, 160), orientation=1):
        exif = PIL.Image.Exif()
        exif[0x0112] = orientation
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            PIL.Image.new("RGB", size, "grey").save(self.root / name, exif=exif)
        self.project.scan()
        return self

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def load(self, name, content=None, **options):
        source = self.folder / name if content is None else self.write(name, content)
        return import_labels(self.project, source, ImportOptions(**options))

    def add(self, name, *faces, layer=None):
        self.project.add_faces(self.project.layer(layer), self.project.image(name), faces)

    def faces(self, name="a.jpg", layer=None):
        return self.project.faces(self.project.layer(layer), self.project.image(name))

    def eyes(self, name="a.jpg", layer=None):
        """Right x and y, then left x and y, of each face."""
        return [
            tuple(round(value, 3) for value in (*face.right_eye.point, *face.left_eye.point))
            for face in self.faces(name, layer)
        ]

    def marks(self, name="a.jpg", layer=None):
        return self.project.marks(self.project.layer(layer), self.project.image(name))


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path).images("a.jpg")
    with bench.project:
        yield bench
