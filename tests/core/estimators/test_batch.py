import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from PIL import Image

from eyeline.core import Learned, learn
from eyeline.core.errors import Cancelled
from eyeline.core.estimators.batch import pending_images, run_batch, run_estimator
from eyeline.core.estimators.runs import run_for
from eyeline.core.evaluation.studies.plan import plan_study
from eyeline.core.evaluation.studies.running import run_study
from eyeline.core.face import Face
from eyeline.core.progress import Progress
from eyeline.core.store.project import Project
from tests.subjects import write_owls


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def many(tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(120):
        Image.new("RGB", (20 + number, 20), (number, 0, 0)).save(tmp_path / "many" / f"{number}.png")
    return tmp_path / "many"


@pytest.mark.parametrize(("on_grey", "cause"), [("fail", "no colour"), ("crash", "worker crashed")])
def test_a_bad_image_or_a_failing_estimator_does_not_stop_the_rest(project, photos, middle, on_grey, cause):
    (photos / "a.png").write_bytes(b"")
    shutil.copy(photos / "b.png", photos / "z.png")
    project.scan()
    run_batch(project, run := run_for(project, "middle", {"on_grey": on_grey, "chatty": True}), jobs=1)
    marks = {image.path: project.marks(run, image) for image in project.images()}
    assert "empty" in marks["a.png"].error
    assert marks["sub/c.png"].error.startswith("sub/c.png: ") and cause in marks["sub/c.png"].error
    assert marks["b.png"].done and marks["z.png"].done


def test_an_estimator_that_kills_its_process_costs_a_study_only_that_image(project, photos, middle):
    shutil.copy(photos / "b.png", photos / "z.png")
    project.scan()
    for image in project.images():
        project.add_faces(project.layer(), image, [Face(x=9, y=9, size=9)])
    result = run_study(project, plan_study("middle", "size", "10,20", {"on_grey": "crash"}), jobs=1)
    assert result.notes == ["Skipped sub/c.png: its worker crashed or ran out of memory"]
    assert [trial.figures.faces for trial in result.trials] == [3, 3]


def test_a_photo_edited_during_a_run_is_reported_and_stays_pending(project, photos, middle, monkeypatch):
    store, reported = project.store_results, []

    def edit_and_store(run, results):
        Image.new("RGB", (30, 30)).save(photos / "a.png")
        return store(run, results)

    monkeypatch.setattr(project, "store_results", edit_and_store)
    run = run_estimator(project, "middle", images=project.images()[:1], on_stored=reported.extend)
    assert "changed" in reported[0].error and not project.done_ids(run)


def test_numpy_values_are_stored_as_plain_ones(project, middle):
    run_batch(project, run := run_for(project, "middle", {"answer": "numpy"}), jobs=1)
    faces, trace = project.faces(run, grey := project.image("sub/c.png")), project.trace(run, grey)
    assert [(face.x, face.yaw, face.person) for face in faces] == [(1.5, 3, "Ada")] * 2
    assert math.isnan(trace.pop("none"))
    assert trace == {"score": 0.5, "7": [[[1, 0], [0, 1]], True]}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("function in trace", "function"),
        ("set in trace", "set"),
        ("nan in face", "finite"),
        ("no person", "NoneType"),
        ("bad unicode", "Unicode"),
        ("bad unicode in error", "udc80"),
        ("box for face", "not a Face"),
        ("nothing", "NoneType"),
        ("exit", "SystemExit"),
    ],
)
def test_an_answer_that_cannot_be_stored_costs_only_its_image(project, middle, answer, cause):
    run_batch(project, run := run_for(project, "middle", {"answer": answer}), project.images()[::-1], jobs=1)
    assert cause in project.marks(run, project.image("sub/c.png")).error
    assert len(project.done_ids(run)) == 2


@pytest.mark.parametrize("answer", ["sleep", "hold the interpreter"])
def test_a_worker_that_hangs_ends_with_its_parent(photos, middle, answer):
    if answer != "sleep" and sys.platform != "linux":
        pytest.skip("only Linux ends a process for its parent's death")
    arguments = [
        "-m",
        "eyeline.cli",
        "estimate",
        photos,
        "--estimator",
        "middle",
        "--set",
        f"answer={answer}",
    ]
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE) as child:
        assert child.stderr.readline().strip() == b"hanging"
        child.kill()
        assert child.communicate(timeout=30)[1] == b""  # the worker holds this pipe too


def test_a_cancelled_run_keeps_its_results_and_goes_on_from_there(many, middle):
    with Project.open(many) as project:
        run, progress = run_for(project, "middle", {"seconds": 0.005}), Progress()
        with pytest.raises(Cancelled):
            run_estimator(
                project, run, jobs=2, on_stored=lambda results: progress.cancel(), progress=progress
            )
        left, before = len(pending_images(project, run)), len(middle())
        assert 0 < left < 120 and not project.failures(run)
        run_batch(project, run)
        assert len(middle()) - before == left
        assert pending_images(project, run) == []


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_the_command_resumes_after_ctrl_c_or_a_kill_and_leaves_no_worker(many, middle, command, how):
    arguments = ["estimate", str(many), "--estimator", "middle", "--set", "seconds=0.015", "--jobs", "2"]
    start = f"import signal, sys; signal.signal(2, signal.default_int_handler); sys.argv[1:] = {arguments}"
    code = f"{start}; from eyeline.cli.main import main; main()"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, process_group=0) as child:
        wait_until(lambda: len(middle()) > 40)
        os.killpg(child.pid, getattr(signal, how))
        assert b"Traceback" not in child.stderr.read()  # which ends only when the workers have gone too
    assert child.returncode != 0
    with Project.open(many) as project:
        run = project.layers()[1]
        stored, before = len(project.done_ids(run)), len(middle())
        assert stored > 0 and not project.failures(run)
    assert command(*arguments)[1].count("\n") == 121
    assert len(middle()) - before == 120 - stored


@pytest.fixture
def start_cluster(tmp_path, middle):
    """Starts a scheduler and some workers on loopback. Gives the scheduler's address and process."""
    file = tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    with ExitStack() as stack:

        def start(workers):
            processes = []
            for role in (["scheduler", "--port", "0"], *[worker] * workers):
                arguments = [sys.executable, "-m", f"distributed.cli.dask_{role[0]}", *role[1:], *shared]
                processes.append(stack.enter_context(subprocess.Popen(arguments, cwd=tmp_path)))
                stack.callback(processes[-1].kill)
            wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
            return json.loads(file.read_text())["address"], processes[0]

        yield start


def test_a_cluster_that_loses_a_worker_gives_the_same_results_as_this_machine(
    many, middle, start_cluster, tmp_path, python
):
    cluster, _ = start_cluster(workers=2)

    def kill_a_worker():
        wait_until(lambda: len(set(middle())) == 2)
        os.kill(middle()[-1], signal.SIGKILL)

    estimate = "-m", "eyeline.cli", "estimate", many, "--estimator", "middle", "--project"
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_a_worker)
        remote = python(*estimate, tmp_path / "remote", "--set", "seconds=0.04", "--scheduler", cluster)
        killing.result()
    assert len(middle()) > 120  # the lost piece was done again
    local = python(*estimate, tmp_path / "local")
    rows = [[line.split(",")[:13] for line in done.stdout.splitlines()] for done in (remote, local)]
    assert len(rows[0]) == 121, remote.stderr
    assert rows[0] == rows[1]


def test_a_learned_model_gives_the_same_points_on_a_cluster(backbone, start_cluster, python, tmp_path):
    faces = write_owls(folder := tmp_path / "owls", 4, labelled=3)
    with Project.open(folder) as project:
        (learning := learn(project)).save(tmp_path / "model")
        [wanted] = Learned(model=learning.model).estimate(project.pixels(last := project.images()[3])).faces
    chosen = "--estimator", "learned", "--set", "model=model", "--scheduler", start_cluster(workers=1)[0]
    assert python("-m", "eyeline.cli", "estimate", folder, *chosen).returncode == 0
    with Project.open(folder) as project:
        [found] = project.faces(project.layers()[-1], last)
    assert found.points.xy == pytest.approx(wanted.points.xy, abs=0.01)
    assert found.points.xy == pytest.approx(faces[3].points.xy, abs=8)


def test_a_function_and_its_sibling_reach_workers_that_cannot_see_them(many, start_cluster, tmp_path):
    (code := tmp_path / "code").mkdir()
    (code / "helper.py").write_text("SIZE = 7")
    (code / "mine.py").write_text("from helper import SIZE\ndef f(image): return dict(x=1, y=1, size=SIZE)")
    address, _ = start_cluster(workers=1)
    program = f"""
import shutil, distributed
from eyeline.core import Project, run_estimator
connect = distributed.Client.__init__
distributed.Client.__init__ = lambda *a, **k: (shutil.rmtree({str(code)!r}, True), connect(*a, **k))[1]
with Project.open({str(many)!r}) as project:
    for choice in ({f"{code / 'mine.py'}:f"!r}, lambda image: dict(x=1, y=1, size=8)):
        run = run_estimator(project, choice, scheduler={address!r})
        print(sum(faces[0].size for faces in project.all_faces(run).values()))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == ["840.0", "960.0"], done.stderr


def test_a_cluster_without_workers_gets_one_line(many, start_cluster, python):
    arguments = ["estimate", str(many), "--estimator", "middle", "--scheduler", start_cluster(workers=0)[0]]
    impatient = "from eyeline.core.estimators.workers import cluster; cluster._SECONDS_WITHOUT_WORKERS = 0.5"
    done = python("-c", f"{impatient}; from eyeline.cli.main import run; exit(run({arguments}))")
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "no workers" in done.stderr


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_losing_the_scheduler_gets_one_line_and_keeps_the_results(many, middle, start_cluster, python, how):
    address, scheduler = start_cluster(workers=1)
    estimate = "-m", "eyeline.cli", "estimate", many, "--estimator", "middle", "--set", "seconds=0.04"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(python, *estimate, "--scheduler", address)
        wait_until(lambda: len(middle()) > 40)
        getattr(scheduler, how)()
        done = running.result()
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "has gone" in done.stderr
    with Project.open(many) as project:
        assert project.done_ids(project.layers()[1])


def test_a_bad_scheduler_address_gets_one_line(many, middle, python):
    done = python(
        "-m", "eyeline.cli", "estimate", many, "--estimator", "middle", "--scheduler", "no://127.0.0.1:1"
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "no Dask scheduler" in done.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_crash_among_many_quick_images_costs_the_command_only_that_image(many, middle, python, jobs):
    Image.new("L", (30, 30)).save(many / "77.png")
    chosen = "--estimator", "middle", "--set", "on_grey=crash", "--set", "chatty=true", "--jobs", str(jobs)
    done = python("-m", "eyeline.cli", "estimate", many, *chosen)
    assert done.stdout.count("\n") == 120 and "hello" not in done.stdout
    assert done.stderr.count("Skipped") == 1 and "77.png: its worker crashed" in done.stderr
