import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import settings

from eyeline.core.demo import portrait, write_demo
from eyeline.core.face import IMPORTED, Face
from eyeline.core.geometry.rotations import axes_in_image
from eyeline.core.store.edits import Edit, FaceChange, MarksChange
from eyeline.core.store.project import Project

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers and other child processes treat warnings as pyproject.toml tells pytest to."""
    filters = [line for line in config.getini("filterwarnings") if "::pytest." not in line]
    os.environ["PYTHONWARNINGS"] = ",".join(filters)


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    leaked = [t for t in set(threading.enumerate()) - before if not t.name.startswith("Dummy")]
    for thread in leaked:
        thread.join(5)
    assert not [thread for thread in leaked if thread.is_alive()]


@pytest.fixture(scope="session", autouse=True)
def private_ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user_data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("eyeline.core.files.ledger.ledger_file", lambda: folder / "Eyeline" / "exports.sqlite")
        patch.setenv("XDG_DATA_HOME", str(folder))  # for other processes
        yield


@pytest.fixture(scope="session")
def _demo_original(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def demo(_demo_original, tmp_path):
    """A fresh copy of the demo folder, labels included."""
    return shutil.copytree(_demo_original, tmp_path / "demo")


@pytest.fixture
def photos(tmp_path):
    """An unlabelled folder: a.png (the astronaut), b.png (Grace Hopper) and sub/c.png (no face)."""
    folder = tmp_path / "photos"
    (folder / "sub").mkdir(parents=True)
    PIL.Image.fromarray(portrait("astronaut")[0][:256, :400]).save(folder / "a.png", compress_level=0)
    PIL.Image.fromarray(portrait("grace_hopper")[0][:400]).save(folder / "b.png", compress_level=0)
    PIL.Image.linear_gradient("L").save(folder / "sub" / "c.png")
    return folder


@pytest.fixture
def project(photos):
    with Project.open(photos) as project:
        yield project


@pytest.fixture
def command(capsys):
    """Runs the command line in this process, and gives (exit code, standard output, standard error)."""
    from eyeline.cli.main import run

    return lambda *arguments: (run([str(argument) for argument in arguments]), *capsys.readouterr())


@pytest.fixture
def python(tmp_path):
    """Runs another Python outside the checkout. Keywords set environment variables; None removes one."""

    def run(*arguments, **variables):
        environment = {key: value for key, value in (os.environ | variables).items() if value is not None}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture
def add_run():
    """Stores a run in a project without an estimator at work: `faces_of(image, labels)` gives its faces."""
    from dataclasses import replace

    from eyeline.core.face import new_face_id
    from eyeline.core.store.records import Layer, Result

    def add(project, name, faces_of, images=None):
        run = project.add_layer(Layer(name=name, is_run=True))
        results = []
        for image in project.images() if images is None else images:
            faces = faces_of(image, project.faces(project.layer(), image))
            results.append(Result(image, [replace(f, id=new_face_id(), eyes_source=None) for f in faces]))
        project.store_results(run, results)
        return run

    return add


@pytest.fixture
def unconfirm():
    """Marks a layer's faces on some images as made on other pixels. Gives the edit."""

    def mark(project, layer, images):
        marks = {image.id: project.marks(layer, image) for image in images}
        changes = [MarksChange(layer.id, i, now, now._replace(review=True)) for i, now in marks.items()]
        project.apply(edit := Edit("unconfirm", changes))
        return edit

    return mark


@pytest.fixture(scope="session")
def _posed_original(tmp_path_factory):
    folder, random, labels = tmp_path_factory.mktemp("posed"), np.random.default_rng(0), {}
    marks = [(-0.4, 0.3, 0.85, 20), (0.4, 0.3, 0.85, 20), (0, -0.5, 0.85, 70), (0, 0, 1.25, 250)]
    for number in range(120):
        roll, yaw, pitch = (random.uniform(-1, 1, 3) * (20, 50, 25)).tolist()
        person = f"p{number % 6}"
        picture = PIL.Image.new("L", (64, 64), 40 + 8 * (number % 6))
        draw = PIL.ImageDraw.Draw(picture)
        draw.circle((32, 32), 24, 150)
        for *point, grey in marks:
            draw.circle(tuple(32 + 22 * np.array(point) @ axes_in_image(roll, yaw, pitch)), 4, grey)
        (folder / person).mkdir(exist_ok=True)
        picture.save(folder / (name := f"{person}/{person}_{number:03}.png"))
        pose = {"roll": roll, "yaw": yaw, "pitch": pitch, "pose_source": IMPORTED}
        labels[name] = Face(x=32, y=32, size=56, person=person, **pose)
    with Project.open(folder) as project:
        truth = project.layer().id
        changes = [FaceChange(truth, image.id, None, labels[image.path]) for image in project.images()]
        project.apply(Edit("label", changes))
    return folder


@pytest.fixture
def posed(_posed_original, tmp_path):
    """A folder of 120 drawn heads with pose labels: six people, each in a folder such as p0/p0_000.png."""
    return shutil.copytree(_posed_original, tmp_path / "posed")


@pytest.fixture(scope="session")
def backbone(private_ledger):
    """DINOv2, installed for this run from the hub's client, which keeps its own copy between runs."""
    from eyeline.core.estimators.learned.backbone.install import install

    install()


@pytest.fixture
def onnx_model(tmp_path):
    """Writes a model whose outputs are constants, besides `means`, which are its input's channels' means."""
    from onnx import TensorProto, helper, numpy_helper

    def write(name="model.onnx", shape=(1, 3, 16, 16), **constants):
        axes = [2, 3] if shape[1] in (1, 3) else [1, 2]
        nodes = [helper.make_node("ReduceMean", ["image"], ["means"], axes=axes, keepdims=0)]
        shapes = {"means": (1, shape[6 - sum(axes)])}
        for output, value in constants.items():
            tensor = numpy_helper.from_array(np.array(value, np.float32))
            nodes.append(helper.make_node("Constant", [], [output], value=tensor))
            shapes[output] = np.shape(value)
        ports = [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
            for n, s in {"image": shape, **shapes}.items()
        ]
        graph = helper.make_graph(nodes, name, ports[:1], ports[1:])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        (file := tmp_path / "models" / name).parent.mkdir(exist_ok=True)
        file.write_bytes(model.SerializeToString())
        return file

    return write


@pytest.fixture
def marking_project(photos, tmp_path):
    """A copy of someone's project, with an unfinished run of a function that writes a marker as it loads."""
    from eyeline.core.estimators.batch import run_estimator

    marker, file = tmp_path / "marker", tmp_path / "theirs.py"
    file.write_text(
        f"open({str(marker)!r}, 'w').close()\ndef predict(image): return dict(x=110, y=60, size=50)"
    )
    with Project.open(photos) as project:
        for image in project.images():
            project.add_faces(project.layer(), image, [Face.from_eyes((100, 50), (120, 50))])
        run_estimator(project, f"{file}:predict", images=project.images()[:1])
    marker.unlink()
    return shutil.copytree(photos, tmp_path / "received"), marker
