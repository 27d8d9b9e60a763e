"""Feed damaged copies of valid files to our readers: python scripts/fuzz.py [ROUNDS] [SEED]

A reader may accept a file or raise EyelineError. Anything else is a fault, and is printed with its input.
"""

import random
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import PIL.Image
import scipy.io

from eyeline.core.errors import EyelineError
from eyeline.core.face import CLICKED, Eye, Face
from eyeline.core.files import ledger
from eyeline.core.formats.exporting import ExportOptions, export_layer, export_text
from eyeline.core.formats.importing import ImportOptions, plan_import
from eyeline.core.formats.registry import READABLE_FORMATS
from eyeline.core.images import image_size, load_image
from eyeline.core.points import Points
from eyeline.core.scheme import Scheme
from eyeline.core.store.edits import Edit, ImageChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer

WORDS = (
    *(b"nan", b"NaN", b"inf", b"Infinity", b"1e999", b"1e308", b"-1", b"0", b"9" * 30, b"9" * 400, b"1,5"),
    *(b"null", b"true", b"[]", b"{}", b'""', b'"x"', b"[[]]", b'"\\ud800"', b"\0", b"\xff", b"\xc2\xb2", b""),
    *(b"../..", b"\n", b'"', b"<", b"&#0;"),
)
TOKEN = re.compile(rb'"[^"\n]*"|\[[^][]*\]|[-\w.]+')
LISTS = {
    "list.txt": "a.jpg 20 20 40 21 30 30 22 40 30 41 38 40\n",
    "testing.txt": " a.jpg 21 41 31 23 39 21 22 31 41 41 1 1 2 3\n",
    "person01100-90+0.txt": "person01100-90+0.jpg\n\nFace\n30\n30\n20\n24\n",
}


def mutated(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 3))):
        tokens, at = list(TOKEN.finditer(content)), chance.randrange(len(content) + 1)
        if tokens and chance.random() < 0.75:
            start, end = chance.choice(tokens).span()
            word = chance.choice(WORDS) if chance.random() < 0.7 else chance.choice(tokens)[0]
            is_quoted = content[start] == ord('"') and chance.random() < 0.5
            content = content[:start] + (b'"%s"' % word if is_quoted else word) + content[end:]
        else:
            content = content[:at] + chance.choice(
                (b"", chance.randbytes(1) + content[at + 1 :], content[at + 9 :])
            )
    return content


def valid_files(project: Project, scratch: Path) -> list[tuple[str, Path, Path]]:
    """The format, the file to damage, and what to import."""
    details = {"yaw": 9, "pitch": 3, "person": "p", "note": "n", "eyes_source": CLICKED}
    profile = Face(x=60, y=30, size=20, left_eye=Eye(57, 26), right_eye=Eye(55, 26, False), **details)
    image = project.image("a.jpg")
    project.add_faces(project.layer(), image, [Face.from_eyes((10, 20), (22, 21)), profile])
    scheme = Scheme.named("mine", ["nose", "left_eye", "right_eye"], lines=((0, 1),))
    face = Face(
        points=Points.of(scheme, [(16, 27), (22, 21), (10, 20)]), attributes={"age": 3.0, "hat": True}
    )
    project.add_faces(project.add_layer(Layer(name="points")), image, [face])
    project.apply(Edit("", [ImageChange(image.id, {}, {"split": "train"})]))
    files = []
    kinds = [(kind, kind.suffixes[0]) for kind in READABLE_FORMATS if kind.write]
    kinds += [(kind, ".csv") for kind, _ in kinds if kind.name == "via"]
    for (kind, suffix), layer in product(kinds, ("truth", "points")):
        out = scratch / (f"{kind.name}_{layer}" + ("" if kind.per_image else suffix))
        export_layer(project, kind.name, out, ExportOptions(layer=layer))
        found = [f for f in sorted(out.rglob("*")) if f.suffix in kind.suffixes] if kind.per_image else [out]
        files += [(kind.name, file, out) for file in found]
    for kind_name, (name, text) in zip(("cmu", "mtfl", "pointing04"), LISTS.items(), strict=True):
        (scratch / name).write_text(text)
        files.append((kind_name, scratch / name, scratch / name))
    points = np.random.default_rng(0).uniform(10, 40, (3, 68))
    scipy.io.savemat(scratch / "a.mat", {"pt3d_68": points, "Pose_Para": np.zeros((1, 7))})
    return [*files, ("aflw2000", scratch / "a.mat", scratch / "a.mat")]


def faults(scratch: Path, rounds: int, seed: int) -> Iterator[str]:
    (folder := scratch / "photos").mkdir()
    exif = PIL.Image.Exif()
    exif[0x0112] = 3
    for name in ("a.jpg", "person01100-90+0.jpg"):
        PIL.Image.new("L", (80, 60)).save(folder / name, exif=exif)
    PIL.Image.new("L", (8, 6)).save(scratch / "header.png", exif=exif)
    shutil.copy(folder / "a.jpg", scratch / "header.jpg")
    chance = random.Random(seed)

    def read(project: Project, name: str, source: Path) -> None:
        if not name:
            image_size(source)
            load_image(source, 64)
            return
        options = ImportOptions(format=chance.choice((name, None)), layer="fuzzed")
        project.apply(edit := plan_import(project, source, options).edit)
        try:
            export_text(project, "coco", ExportOptions(layer="fuzzed"))
        finally:
            project.apply(edit.inverted())

    with Project.open(folder) as project:
        project.database.read("PRAGMA synchronous = OFF")
        cases = valid_files(project, scratch) + [
            ("", file, file) for file in sorted(scratch.glob("header.*"))
        ]
        for name, file, source in cases:
            original = file.read_bytes()
            for _ in range(rounds):
                file.write_bytes(content := mutated(original, chance))
                try:
                    with suppress(EyelineError):
                        read(project, name, source)
                except Exception as error:
                    place = traceback.extract_tb(error.__traceback__)[-1]
                    yield f"{file.name}: {error!r:.120} in {place.name}:{place.lineno}\n  {content!r}"
            file.write_bytes(original)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        ledger.ledger_file = lambda: Path(temporary) / "ledger"
        numbers = [int(argument) for argument in sys.argv[1:]]
        found = {
            text.partition("\n")[0]: text
            for text in faults(Path(temporary), *numbers, *(1000, 0)[len(numbers) :])
        }
    print("\n".join(found.values()) or "No faults.")
    sys.exit(bool(found))
