import shutil
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from eyeline.core.errors import ProjectError
from eyeline.core.face import Face
from eyeline.core.store.project import Project


@pytest.fixture
def data(tmp_path):
    """s1/001.pgm and s2/001.pgm differ, in files of one length."""
    for number in (1, 2):
        (tmp_path / "data" / f"s{number}").mkdir(parents=True)
        Image.new("L", (20, 20), number).save(tmp_path / "data" / f"s{number}" / "001.pgm")
    return tmp_path / "data"


def label(folder, file, name):
    with Project.open(folder, file) as project:
        project.add_faces(project.layer(), project.image(name), [Face.from_eyes((1, 1), (9, 1))])


def labelled(path, file=None):
    """The files that hold labels which count."""
    with Project.open(path, file) as project:
        ids = project.face_counts(project.layer()).keys() - project.unconfirmed_ids()
        return [project.root / i.path for i in project.images() if i.id in ids and not i.missing]


@pytest.mark.parametrize("part", ["s1/001.pgm", "s2/001.pgm", "s2"])
def test_any_part_of_the_folder_opens_the_whole_project(data, tmp_path, part):
    label(data, file := tmp_path / "x", "s1/001.pgm")
    assert labelled(data / part, file) == labelled(data, file) == [data / "s1/001.pgm"]


def test_a_project_file_opens_its_own_folder(data, tmp_path):
    label(data, file := tmp_path / "x.eyeline", "s1/001.pgm")
    assert labelled(file) == [data / "s1/001.pgm"]


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_is_recognised_from_any_part(data, tmp_path, how):
    label(data, file := tmp_path / "x", "s1/001.pgm")
    how(data, tmp_path / "new")
    assert labelled(tmp_path / "new" / "s2", file) == [tmp_path / "new" / "s1/001.pgm"]


def test_a_project_file_that_moves_alone_keeps_its_folder(data, tmp_path):
    label(data, None, "s1/001.pgm")
    shutil.move(data / "project.eyeline", file := tmp_path / "x")
    assert labelled(data / "s2", file) == [data / "s1/001.pgm"]
    shutil.move(file, file := data / "s2" / "x")
    assert labelled(data / "s2", file) == [data / "s1/001.pgm"]


def test_a_folder_beside_the_root_is_refused_and_one_above_it_becomes_the_root(data, tmp_path):
    label(data / "s1" / "001.pgm", file := tmp_path / "x", "001.pgm")
    with pytest.raises(ProjectError, match=r"holds the labels of .*s1, and .*s2 is outside"):
        Project.open(data / "s2" / "001.pgm", file)
    assert labelled(data, file) == labelled(data / "s2", file) == [data / "s1/001.pgm"]


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_link_to_a_subfolder_leads_to_the_project(data, tmp_path, is_elsewhere):
    label(data, file := tmp_path / "x" if is_elsewhere else None, "s1/001.pgm")
    (link := tmp_path / "link").symlink_to(data / "s2")
    assert labelled(link, file) == [data / "s1/001.pgm"]
    with Project.open(link, file) as project:
        assert [image.path for image in project.images(under=link)] == ["s2/001.pgm"]


def test_a_copy_of_the_folder_does_not_take_the_project_from_the_original(data, tmp_path):
    label(data, None, "s1/001.pgm")
    copy = shutil.copytree(data, tmp_path / "copy", ignore=shutil.ignore_patterns("*project*"))
    with Project.open(copy, data / "project.eyeline") as project:
        assert "is a copy" in project.notices()[0]
    (data / "s1" / "001.pgm").rename(data / "new.pgm")
    assert labelled(data) == [data / "new.pgm"]


def test_a_namesake_is_refused_while_the_root_is_away_or_unrecorded(data, tmp_path):
    label(data / "s1", file := tmp_path / "x", "001.pgm")
    (data / "s1").rename(tmp_path / "away")
    with pytest.raises(ProjectError, match="outside"):
        Project.open(data / "s2", file)
    (tmp_path / "away").rename(data / "s1")
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("DELETE FROM setting")
    with pytest.raises(ProjectError, match=r"labels of .*s1"):
        Project.open(data / "s2", file)
    assert labelled(data / "s1", file) == [data / "s1/001.pgm"]


def test_the_folder_with_the_labels_own_pixels_is_accepted_after_its_name_was_reused(data, tmp_path):
    label(data / "s1", file := tmp_path / "x", "001.pgm")
    (data / "s1").rename(data / "old")
    (data / "s2").rename(data / "s1")
    assert labelled(data / "s1", file) == []
    assert labelled(data / "old", file) == [data / "old/001.pgm"]


@pytest.mark.parametrize("moves", [("s1 x", "s2 s1", "x s2"), ("s2 s3", "s1 s2"), ("s1/001.pgm s2/001.pgm",)])
def test_labels_follow_a_move_onto_a_file_of_the_same_name_and_length(data, moves):
    label(data, None, "s1/001.pgm")
    for old, new in map(str.split, moves):
        (data / old).replace(data / new)
    assert labelled(data) == [data / "s2/001.pgm"]
