import json
import sys
import zlib

import pytest

from eyeline.core.errors import EyelineError
from eyeline.core.formats.importing import import_labels
from scripts.fuzz import faults


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_files_are_read_or_refused_and_never_crash(tmp_path):
    assert list(faults(tmp_path, rounds=40, seed=1)) == []


def test_half_a_surrogate_pair_is_refused_and_changes_nothing(project, photos):
    shape = {
        "shape_type": "rectangle",
        "label": "face",
        "points": [[1, 1], [30, 30]],
        "description": "\ud800",
    }
    document = {"shapes": [shape], "imagePath": "a.png", "imageData": None}
    (photos / "a.json").write_text(json.dumps(document))
    with pytest.raises(EyelineError, match="not valid Unicode"):
        import_labels(project, photos / "a.json")
    assert project.face_counts(project.layer()) == {}


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_input_past_the_limits_is_refused_under_a_cap_on_memory_and_time(photos, python):
    header = b"IHDR" + (60_000).to_bytes(4) * 2 + bytes([8, 2, 0, 0, 0])
    (photos / "vast.png").write_bytes(
        b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4) + b"\0\0\0\0IDAT"
    )
    (photos / "deep.json").write_text("[" * 200_000)
    (photos / "deep.xml").write_text("<a>" * 200_000)
    (photos / "entity.xml").write_text('<!DOCTYPE a [<!ENTITY b "bb">]><annotations>&b;</annotations>')
    with (photos / "large.csv").open("w") as stream:
        stream.write("image,x,y,size\n" + "a.png,9,9,9\n" * 9000)
        stream.truncate(3 * 10**9)
    cases = {
        "deep.json": "nested too deeply",
        "deep.xml": "nested too deeply",
        "entity.xml": "entit",
        "large.csv": "256 MB",
    }
    lines = [["import", str(photos), str(photos / name)] for name in cases] + [
        ["estimate", str(photos / "vast.png")]
    ]
    caps = (
        "import resource as r; r.setrlimit(r.RLIMIT_DATA, (10**9,) * 2); r.setrlimit(r.RLIMIT_CPU, (20, 20))"
    )
    code = f"{caps}; from eyeline.cli.main import run; print([run(line) for line in {lines}])"
    done = python("-c", code, OPENBLAS_NUM_THREADS="1")
    assert done.stdout == "[1, 1, 1, 1, 1]\n", done.stderr
    for line, (name, cause) in zip(
        done.stderr.splitlines(), [*cases.items(), ("vast.png", "250 megapixels")], strict=False
    ):
        assert name in line and cause in line
