import os

import pytest

from eyeline.core.files.folder import Survey, walk


def listed(root):
    survey = Survey()
    names = sorted(prefix + file.name for prefix, files in walk(root, survey) for file in files)
    return names, survey.warnings()


def test_images_and_videos_of_other_types_are_counted(tmp_path):
    for name in ("a.avif", "b.MPO", "c.CR2", "d.cr2", "._d.cr2", "e.jxl", "f.mts", "notes.txt"):
        (tmp_path / name).touch()
    warning = "Skipped 4 files of a type that Eyeline cannot read (2 .cr2, 1 .jxl, 1 .mts)."
    assert listed(tmp_path) == (["a.avif", "b.MPO"], [warning])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_are_passed_over_and_broken_links_are_listed(tmp_path):
    os.mkfifo(tmp_path / "f.jpg")
    (tmp_path / "link.mp4").symlink_to("f.jpg")
    (tmp_path / "broken.jpg").symlink_to("gone.jpg")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    names, warnings = listed(tmp_path)
    assert names == ["broken.jpg", "loop.jpg"]
    assert sorted(warnings) == [f"Skipped {name} (not a regular file)." for name in ("f.jpg", "link.mp4")]
