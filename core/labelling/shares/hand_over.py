"""Writing one person's share as a project of its own, to be sent to them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from eyeline.core.attributes import Values
from eyeline.core.errors import EyelineError
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.labelling.shares.shares import Share, flag_of, people_dealt_to, share_of
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.edits import AttributeChange, Change, Edit, ImageChange, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.wording import count_of

_HANDED_OVER = "handed over"  # the setting in which their project keeps the values that its images came with


def hand_over(project: Project, person: str, folder: Path | str, progress: Progress = UNWATCHED) -> str:
    """Make a new folder with copies of the person's images. Returns what was written, in words.

    Its project has our scheme and attributes, and a layer named after the person. It has no labels, so that
    theirs are independent of ours. Images that they have sent back as done are left out. The folder appears
    whole or not at all.
    """
    project.scan()
    share, folder = share_of(project, person), Path(folder).resolve()
    check_free(project, folder)
    layer = project.find_layer(share.person)
    done = project.done_ids(layer) if layer else set()
    present = [image for image in share.images if not image.missing]
    if not (images := [image for image in present if image.id not in done]):
        cause = f'done in the layer "{share.person}"' if present else "missing"
        raise EyelineError(f"Every image that is dealt to {share.person} is {cause}.")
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
    if missing := len(share.images) - len(present):
        text += f" Left out: {count_of(missing, 'missing image')}."
    if finished := len(present) - len(images):
        text += f' Left out: {count_of(finished, "image")} that the layer "{share.person}" has as done.'
    return text


def values_given_by(theirs: Project, ours: Project) -> dict[int, Values]:
    """Their images' attributes, by their ids, without those that we gave them and may have changed since."""
    giver, given = json.loads(theirs.setting(_HANDED_OVER) or "[null, {}]")
    given = given if giver == ours.created else {}
    shares = set(map(flag_of, people_dealt_to(ours)))
    own = {
        id_: {k: v for k, v in values.items() if k not in shares and given.get(str(id_), {}).get(k) != v}
        for id_, values in theirs.all_image_attributes().items()
    }
    return {id_: values for id_, values in own.items() if values}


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
        theirs.keep_setting(_HANDED_OVER, json.dumps([project.created, theirs.all_image_attributes()]))
    return len(ids)
