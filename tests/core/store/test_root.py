import shutil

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
