"""`eyeline confirm`."""

from typing import Annotated

import typer

from eyeline.cli.shared.common import Folder, Inputs, ProjectFile, Where, say
from eyeline.core.wording import count_of


def confirm(
    folder: Folder,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this layer. By default, all.")
    ] = None,
    copies: Annotated[
        bool, typer.Option("--copies", help="Instead, move the labels of missing images to their copies.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the images.")] = False,
    where: Where = None,
    project_file: ProjectFile = None,
) -> None:
    """Take labels whose pictures have changed as still right. FOLDER may be one image."""
    from eyeline.core.labelling.confirmation import confirmation, describe, moves_to_copies

    if copies and layer:
        raise typer.BadParameter("copies take every layer.", param_hint="--layer")
    with Inputs(folder, where=where, project_file=project_file).opened(layer) as (project, images):
        if copies:
            moves, edit = moves_to_copies(project, images)
            lines = [f"{image} -> {copy}" for image, copy in moves.items()]
            what = f"the labels of {count_of(len(moves), 'missing image')} on their copies"
        else:
            edit = confirmation(project, [project.layer(layer)] if layer else None, images)
            lines = [str(image) for image in images if image.id in edit.image_ids]
            what = describe(project, edit)
        if not edit.changes:
            say("No missing image has exactly one unlabelled copy." if copies else "Nothing is unconfirmed.")
            return
        if not dry_run:
            project.back_up()
            project.apply(edit)
        print(*lines, sep="\n")
        say(f"{'Would confirm' if dry_run else 'Confirmed'} {what}.")
