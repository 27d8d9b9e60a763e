"""Runs the manual's `sh` and `python` examples, page by page. Those marked `console` need outside things."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence

from eyeline.gui.app.actions import ACTIONS, MENUS
from tests.subjects import write_owls

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "released").glob("manual-*/*.md"))  # their examples must keep working
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES + RELEASED if EXAMPLE.search(p.read_text("utf-8"))],
    ids=lambda p: f"{p.parent.name}/{p.stem}",
)
def test_the_examples_run(page, demo, command, tmp_path, monkeypatch, request):
    text, folder = page.read_text("utf-8"), tmp_path / "work"
    shutil.copytree(demo, folder / "photos")
    monkeypatch.chdir(folder)
    for file in sorted(Path("photos").glob("*.jpg"))[2:]:
        file.unlink()
    shutil.copy("photos/01_roll+12.jpg", "photo.jpg")
    if "labelled" in "".join(code for _, code in EXAMPLE.findall(text)):
        shutil.copytree(request.getfixturevalue("posed"), "labelled")
    if "train owls" in text:
        request.getfixturevalue("backbone")
        write_owls(Path("owls"), 4, labelled=3)
    for name, file in (("coco", "labels.json"), ("csv", "theirs.csv")):
        if f"-o {file}" not in text:
            assert command("export", "photos", "--format", name, "-o", file)[0] == 0
    names = {}
    for language, code in EXAMPLE.findall(text):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            status, _, errors = command(*arguments)
            assert (program, status) == ("eyeline", 0), (line, errors)


def anchors_of(page):
    titles = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "resources").rglob("*.md")):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page.name, file, anchor))
    assert not broken


def test_the_menu_items_in_the_manual_exist():
    items = [f"{action.menu.split()[0]} > {action.text}".replace("’", "'") for action in ACTIONS]
    for page in PAGES:
        text = " ".join(page.read_text("utf-8").split())
        for named in re.findall(rf"\*\*((?:{'|'.join(MENUS)}) > .+?)\*\*", text):
            assert any(item.startswith(named) for item in items), (page.name, named)


def test_the_keys_in_the_manual_exist():
    keys = {QKeySequence(key).toString() for action in ACTIONS for key in action.keys}
    section = (
        (ROOT / "docs" / "annotating.md").read_text("utf-8").partition("## Keys")[2].partition("\n## ")[0]
    )
    assert set(re.findall("`(.+?)`", section)) <= keys
