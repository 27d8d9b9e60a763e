"""Commands that write files: refusals, signals, two at once, and odd standard output."""

import os
import signal
import subprocess
import sys

import pytest

from eyeline.core.demo import write_demo
from eyeline.core.store.project import Project

# Runs a command that sends itself a signal after its Nth call of a method of Path.
SIGNALLED = """
import itertools, os, pathlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with these ignored
signal.signal(signal.SIGHUP, signal.SIG_DFL)
from eyeline.cli.main import main
name, calls, number = sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1))
method, count = getattr(pathlib.Path, name), itertools.count(1)
def signalling(*arguments):
    method(*arguments)
    if next(count) == calls:
        os.kill(os.getpid(), number)
setattr(pathlib.Path, name, signalling)
main()
"""
EYELINE = sys.executable, "-m", "eyeline.cli"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs signals, and XDG_DATA_HOME")


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "exports").mkdir()
    return tmp_path / "exports" / "out"


def test_estimate_does_not_replace_labels_and_refuses_before_it_runs(command, demo, out):
    command("export", demo, "--format", "csv", "-o", out)
    before = out.read_text()
    code, _, error = command("estimate", demo, "-o", out)
    assert code == 1 and error.count("\n") == 1 and "--overwrite" in error and out.read_text() == before
    with Project.open(demo) as project:
        assert [layer.name for layer in project.layers()] == ["truth"]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("evaluate", "--csv"), ""),
        (("evaluate", "--faces"), ""),
        (("evaluate", "--report"), ""),
        (("study", "--preset", "step", "--csv"), ""),
        (("study", "--preset", "step", "--report"), ""),
        (("train", "-o"), ""),
        (("cross-validate", "--plots"), "rvm-single-distribution.svg"),
    ],
)
def test_a_users_file_is_refused_before_any_work(command, demo, out, monkeypatch, arguments, name):
    for work in ("estimators.batch.execute", "evaluation.studies.running.run_study"):
        monkeypatch.setattr(f"eyeline.core.{work}", None)
    (mine := out / name).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    code, output, error = command(arguments[0], demo, *arguments[1:], out)
    assert (code, output, mine.read_text()) == (1, "", "mine") and "--overwrite" in error


def test_two_outputs_cannot_share_a_file(command, demo, out):
    assert "two outputs" in command("evaluate", demo, "--csv", out, "--faces", out, "--overwrite")[2]


@on_linux
@pytest.mark.parametrize(
    ("name", "step"), [("SIGTERM", "write_bytes"), ("SIGHUP", "replace"), ("SIGINT", "replace")]
)
def test_a_signal_leaves_the_earlier_export_as_it_was(command, python, demo, out, name, step):
    export = "export", demo, "--format", "crops", "-o", out
    command(*export, "--size", 16)
    before, number = contents(out.parent), signal.Signals[name].value
    done = python("-c", SIGNALLED, step, 9, number, *export, "--size", 20)
    assert (done.returncode, done.stderr.strip()) == (128 + number, "")
    assert contents(out.parent) == before


@on_linux
@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_the_next_export_completes_a_killed_one(command, python, demo, out, tmp_path, step):
    export = "export", demo, "--format", "crops", "-o"
    assert python("-c", SIGNALLED, step, 9, int(signal.SIGKILL), *export, out, "--size", 20).returncode < 0
    assert list(out.parent.glob(".*"))
    for place in (out, tmp_path / "fresh" / "out"):
        assert command(*export, place, "--size", 16)[0] == 0
    assert contents(out.parent) == contents(tmp_path / "fresh")


@on_linux
def test_two_exports_to_one_place_leave_one_of_them_whole(command, demo, out, tmp_path):
    export = "export", demo, "--format", "crops", "--size"
    both = [subprocess.Popen([*EYELINE, *export, size, "-o", out]) for size in ("200", "300")]
    assert [process.wait() for process in both] == [0, 0]
    for size in ("200", "300"):
        command(*export, size, "-o", tmp_path / size / "out")
    assert contents(out.parent) in (contents(tmp_path / "200"), contents(tmp_path / "300"))


def test_a_demo_that_was_cut_short_is_completed(out, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(Project, "apply", None)
        write_demo(out)
    with Project.open(write_demo(out)) as project:
        assert sum(project.face_counts(project.layer()).values()) == 31


@pytest.mark.parametrize("encoding", ["cp932", "ascii"])
def test_figures_are_printed_in_any_encoding(command, demo, encoding):
    (demo / "23_group.jpg").rename(demo / "Zoë.jpg")
    (sheet := demo / "run.csv").write_text(command("export", demo, "--format", "csv", "-o", "-")[1], "utf-8")
    command("import", demo, sheet, "--run", "--layer", "Zoë’s")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(
        [*EYELINE, "evaluate", demo, "--layer", "Zoë’s"], env=environment, capture_output=True
    )
    assert done.returncode == 0 and "Zo\\xeb" in done.stdout.decode(encoding)


@on_linux
@pytest.mark.parametrize(
    "arguments", [["formats"], ["--version"], ["export", ".", "--format=csv", "-o", "-"]]
)
def test_a_closed_pipe_ends_a_command_quietly(demo, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*EYELINE, *arguments], cwd=demo, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
