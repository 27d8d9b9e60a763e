"""Backups, restoring, migrations and projects that cannot be written."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from eyeline.core.errors import ProjectError, SaveError
from eyeline.core.face import Face
from eyeline.core.formats.importing import _plan, import_labels
from eyeline.core.store import migrations, schema
from eyeline.core.store.backups import ROUTINE_KEPT, backups_of, write_backup
from eyeline.core.store.project import Project

VERSION_1 = Path(__file__).parents[2] / "released" / "0.1.0"
KILLED_WRITER = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("PRAGMA cache_size = 1")
connection.execute("BEGIN")
connection.execute("UPDATE face SET note = hex(zeroblob(50000))")
os._exit(1)
"""


def add_face(project):
    project.add_faces(project.layer(), project.image("a.png"), [Face.from_eyes((1, 1), (9, 1))])


def count(folder):
    with Project.open(folder) as project:
        return sum(project.face_counts(project.layer()).values())


@pytest.fixture
def backed_up(photos):
    """The project holds three faces, and its backups two and one."""
    with Project.open(photos) as project:
        for _ in range(2):
            add_face(project)
            project.database.back_up()
        add_face(project)
    return project.file


@pytest.fixture
def read_only(monkeypatch):
    """File permissions do not bind root."""
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    return monkeypatch


def test_routine_backups_give_way_and_others_stay(project):
    project.database.back_up("before restoring")
    for _ in range(8):
        add_face(project)
        project.database.back_up()
    backups = backups_of(project.file)
    assert [backup.reason for backup in backups] == [""] * ROUTINE_KEPT + ["before restoring"]
    assert backups[0].contents() == "8 labelled faces on 1 image, 0 runs"


def test_a_backup_is_not_opened_as_a_project_which_would_change_it(backed_up):
    file = backups_of(backed_up)[0].file
    before = file.read_bytes()
    with pytest.raises(ProjectError, match="is a backup"):
        Project.open(file)
    assert file.read_bytes() == before


def test_restore_lists_then_restores_and_keeps_what_it_replaces(backed_up, photos, command):
    _, listed, _ = command("restore", photos / "sub")
    assert [line.split()[3] for line in listed.splitlines() if "labelled" in line] == ["2", "1"]
    assert count(photos) == 3
    with Project.open(photos) as other:
        assert command("restore", photos, "--backup", 2)[0] == 0
        assert other.database.changed_elsewhere()
        assert sum(other.face_counts(other.layer()).values()) == count(photos) == 1
    command("restore", photos, "--backup", 1)
    assert count(photos) == 3
    assert "no backup 9" in command("restore", photos, "--backup", 9)[2]


def test_a_journal_left_by_a_kill_is_not_played_over_the_backup(backed_up, photos, command, python):
    python("-c", KILLED_WRITER, backed_up)
    assert Path(f"{backed_up}-journal").stat().st_size
    command("restore", photos, "--backup", 2)
    assert count(photos) == 1
    assert backups_of(backed_up)[0].contents().startswith("3 labelled")


@pytest.mark.parametrize("content", [None, b"", b"damaged" * 999])
def test_a_damaged_or_deleted_project_is_restored(backed_up, photos, command, content):
    backed_up.unlink() if content is None else backed_up.write_bytes(content)
    assert command("restore", photos / "sub", "--backup", 1)[0] == 0
    assert count(photos) == 2
    assert content is None or backups_of(backed_up)[0].file.read_bytes() == content


def test_a_new_project_in_place_of_a_deleted_one_says_so_and_spares_its_last_backup(backed_up, photos):
    backed_up.unlink()
    with Project.open(photos) as project:
        assert "eyeline restore" in project.notices()[0]
        for _ in range(8):
            add_face(project)
            project.database.back_up()
    assert backups_of(backed_up)[-1].contents().startswith("2 labelled")


def test_one_import_started_twice_adds_its_faces_once(photos, monkeypatch):
    (file := photos / "in.csv").write_text("image,x,y,size\na.png,50,50,20\nb.png,50,50,20\n")
    with Project.open(photos) as first, Project.open(photos) as second, ThreadPoolExecutor(1) as pool:

        def overtaken(*arguments, **keywords):
            plan = _plan(*arguments, **keywords)
            monkeypatch.undo()
            pool.submit(import_labels, second, file).result()
            return plan

        monkeypatch.setattr("eyeline.core.formats.importing._plan", overtaken)
        assert import_labels(first, file).added == 0
    assert count(photos) == 2


def test_a_read_only_project_is_scored_and_exported_and_never_written(demo, tmp_path, command, read_only):
    before = {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()}
    code, figures, messages = command("evaluate", demo / "01_roll+12.jpg")
    assert (code, "read-only" in messages, "MAE" in figures) == (0, True, True)
    assert command("export", demo, "--format", "csv", "-o", "-")[1].count("\n") == 32
    with Project.open(demo) as project, pytest.raises(SaveError, match="read-only"):
        project.add_faces(project.layer(), project.images()[0], [Face.from_eyes((1, 1), (9, 1))])
    assert {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()} == before


def test_a_read_only_project_with_a_journal_opens_and_takes_edits_once_writable(backed_up, python, read_only):
    python("-c", KILLED_WRITER, backed_up)
    with Project.open(backed_up.parent) as project:
        assert [face.note for face in project.faces(project.layer(), project.image("a.png"))] == [""] * 3
        read_only.undo()
        add_face(project)
    assert count(backed_up.parent) == 4


def columns(file):
    with closing(sqlite3.connect(file)) as connection:
        names = [name for (name,) in connection.execute("SELECT name FROM sqlite_master ORDER BY name")]
        return {name: connection.execute(f"PRAGMA table_info({name})").fetchall() for name in names}


def test_a_migration_backs_up_first_and_gives_the_tables_of_a_new_project(project, tmp_path):
    old = shutil.copytree(VERSION_1, tmp_path / "old")
    with Project.open(old) as migrated:
        assert "Upgraded" in migrated.notices()[0]
    [backup] = backups_of(migrated.file)
    assert (backup.reason, columns(backup.file)) == ("version 1", columns(VERSION_1 / "project.eyeline"))
    assert columns(migrated.file) == columns(project.file)
    assert sorted(migrations.STEPS) == list(range(1, schema.VERSION))


def test_a_migration_that_fails_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def failing(connection):
        connection.execute("DROP TABLE face")
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setitem(migrations.STEPS, 1, failing)
    old = shutil.copytree(VERSION_1, tmp_path / "old")
    with pytest.raises(SaveError, match="full"):
        Project.open(old)
    assert columns(old / "project.eyeline") == columns(VERSION_1 / "project.eyeline")


def test_a_version_1_project_kept_elsewhere_finds_its_root_from_a_subfolder(tmp_path):
    old = shutil.copytree(VERSION_1, tmp_path / "old")
    shutil.move(old / "project.eyeline", file := tmp_path / "x")
    (old / "sub").mkdir()
    with Project.open(old / "sub", file) as project:
        assert project.root == old
        assert not project.unconfirmed_ids()


def test_a_backup_lets_another_thread_read_meanwhile(project, monkeypatch):
    add_face(project)
    read = []

    def copy_while_another_reads(*arguments):
        read.append(pool.submit(project.layers).result(timeout=30))
        write_backup(*arguments)

    monkeypatch.setattr("eyeline.core.store.database.write_backup", copy_while_another_reads)
    with ThreadPoolExecutor() as pool:
        project.database.back_up("a test")
    assert read == [project.layers()] and backups_of(project.file)[0].reason == "a test"
