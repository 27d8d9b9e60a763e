"""What is checked before work on a folder starts, and what the user is told once it has."""

from collections.abc import Iterable
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.files.folder import is_media, walk
from eyeline.core.labelling.nested_projects import nested_labels
from eyeline.core.store.identity.root import is_project_file, project_file_for
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image


def open_for_work(path: Path, file: Path | None = None, create: bool = False) -> Project:
    """As `Project.open`, but a mistyped path gets no project file. Work that only reads does not `create`."""
    if path.is_file() and not (is_media(path.name) or is_project_file(path)):
        raise EyelineError(f"{path} is not a folder, an image or a video.")
    if path.is_dir() and not any(files for _, files in walk(path)):
        raise EyelineError(f"There are no images in {path}.")
    if path.exists() and not create and not (sought := file or project_file_for(path.absolute())).exists():
        advice = "Click eyes in the window, use `eyeline import`, or name the project with --project"
        raise EyelineError(f"There are no labels or runs, since {sought} does not exist. {advice}.")
    return Project.open(path, file)


def opening_notices(project: Project, images: Iterable[Image]) -> list[str]:
    """The project's own notices, and why these images may lack labels or frames."""
    notices = project.notices()
    if inner := nested_labels(project)[0]:
        notices.append(f"{inner[0]} has labels in a project of its own. The window offers to copy them here.")
    paths = {image.path for image in images}
    return notices + [notice for path, notice in project.cut_off_videos().items() if path in paths]
