"""`eyeline restore`."""

from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Folder, ProjectFile, say
from eyeline.cli.shared.tables import print_table
from eyeline.core.errors import EyelineError


def restore(
    folder: Folder,
    number: Annotated[
        int | None, typer.Option("--backup", min=1, metavar="N", help="Restore this one; 1 is the newest.")
    ] = None,
    project_file: ProjectFile = None,
) -> None:
    """List the project's backups, or go back to one. What it replaces is kept as another."""
    from eyeline.core.store.identity.root import project_file_for

    file = (project_file or project_file_for(folder.absolute(), or_backups=True)).absolute()
    if not (backups := core.backups_of(file)):
        raise EyelineError(f"There are no backups of {file}.")
    if number is None:
        rows = [[str(n), each.date, each.contents(), each.reason] for n, each in enumerate(backups, 1)]
        print_table([[["Backup", "Made", "Holds", "Kept"], *rows]])
        say("Nothing was changed. Add --backup N to go back to one.")
    elif number > len(backups):
        raise EyelineError(f"There is no backup {number}. The oldest of {file} is {len(backups)}.")
    else:
        backup = backups[number - 1]
        core.restore(file, backup)
        say(f"Restored the backup of {backup.date}: {backup.contents()}.")
        if (newest := core.backups_of(file)[0]).made > backups[0].made:
            say(f"What it replaced is now backup 1, {newest.file}.")
