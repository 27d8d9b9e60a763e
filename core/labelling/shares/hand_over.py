"""Writing one person's share as a project of its own, to be sent to them."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from eyeline.core.errors import EyelineError
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.labelling.shares.shares import Share, share_of
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import AttributeChange, Change, Edit, ImageChange, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.wording import count_of


def hand_over(project: Project, person: str, folder: Path | str, progress: Progress = UNWATCHED) -> str:
    """Make a new folder with copies of the person's images. Returns what was written, in words.

    Its project has our scheme and attributes, and a layer named after the person. It has no labels, so that
    theirs are independent of ours. The folder appears whole or not at all.
    """
    project.scan()
    share, folder = share_of(project, person), Path(folder).resolve()
    check_free(project, folder)
    if not (images := [image for image in share.images if not image.missing]):
        raise EyelineError(f"Every image that is dealt to {share.person} is missing.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".eyeline-share-", dir=folder.parent) as staging:
            copy = Path(staging, "share")
            for path in progress.each(list(dict.fromkeys(image.path for image in images))):
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(project.root / path, copy / path)
            others = _start_project(project, share, images, copy) - len(images)
            if folder.exists():
                folder.rmdir()
            copy.rename(folder)
    except OSError as error:
        raise EyelineError(f"Cannot write {folder}: {error.strerror} ({error.filename}).") from error
    text = f"Wrote {count_of(len(images), 'image')} for {share.person} to {folder}."
    if others:
        text += (
            f" Videos are copied whole, so it has {count_of(others, 'other frame')} too. "
            f"The filter {share.filter} lists only theirs."
        )
    if missing := len(share.images) - len(images):
        text += f" Left out: {count_of(missing, 'missing image')}."
    return text


def check_free(project: Project, folder: Path) -> None:
    if folder.resolve().is_relative_to(project.root.resolve()):
        raise EyelineError(
            f"{folder} is inside the project, which would list the copies. Choose another place."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EyelineError(f"{folder} exists, and may hold someone's work. Name a new folder.")


def _start_project(project: Project, share: Share, images: list[Image], folder: Path) -> int:
    """Returns how many images it has."""
    values = project.all_image_attributes()
    with Project.open(folder, folder / PROJECT_FILE) as theirs:
        ids = {(image.path, image.frame): image.id for image in theirs.images()}
        layer = theirs.layer()
        changes: list[Change] = [
            LayerChange(layer, replace(layer, name=share.person, scheme=project.layer().scheme)),
            *(AttributeChange(None, attribute) for attribute in project.attributes()),
            *(ImageChange(ids[image.path, image.frame], {}, values[image.id]) for image in images),
        ]
        theirs.apply(Edit("start", changes))
    return len(ids)
