"""`eyeline split`."""

from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Inputs, Pattern, People, progress_bar, say
from eyeline.core.wording import count_of


def split(
    inputs: Inputs,
    shares: Annotated[
        str, typer.Option(metavar="TRAIN,VAL,TEST", help="Of the images, in any unit.")
    ] = "80,10,10",
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another split.")] = 0,
    people: People = "column",
    pattern: Pattern = "",
    redo: Annotated[bool, typer.Option("--redo", help="Also split the images that have a split.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report. Store no split.")] = False,
) -> None:
    """Split the images into train, val and test, and list near-duplicates. People and clips stay whole."""
    from eyeline.core.estimators.parameters import build

    given = {"shares": shares.replace("/", ","), "seed": seed, "people": people, "pattern": pattern}
    settings = build(core.SplitSettings, given | {"redo": redo})
    with inputs.opened(create=True) as (project, images):
        if not dry_run:
            project.database.check_writable()
        with progress_bar("Looking for copies") as progress:
            plan = core.plan_split(project, settings, images, progress=progress)
        if plan.edit.changes and not dry_run:
            project.back_up()
            project.apply(plan.edit)
    print(plan.summary())
    for paths in plan.duplicates.sets:
        print("Near-duplicates:", *paths, sep="\t")
    for line in plan.parted:
        print("Parted:", line, sep="\t")
    changed = count_of(len(plan.edit.image_ids), "image")
    say(*plan.notes, f"{'Would set' if dry_run else 'Set'} the split of {changed}.")
