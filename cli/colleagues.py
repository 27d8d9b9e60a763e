"""`eyeline deal`, `eyeline hand-over` and `eyeline merge`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Folder, Inputs, ProjectFile, progress_bar, say
from eyeline.cli.shared.tables import print_table
from eyeline.core.wording import count_of

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only report. Change nothing.")]


def deal(
    inputs: Inputs,
    to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="The people, with commas between. Without it, the shares are listed."
        ),
    ] = None,
    overlap: Annotated[
        float, typer.Option(metavar="PERCENT", help="Of the images, for everyone to label.")
    ] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives other shares.")] = 0,
    redo: Annotated[bool, typer.Option("--redo", help="Also deal the images that someone has.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Deal the images out to people, with an overlap on which to measure their agreement."""
    from eyeline.core.estimators.parameters import build

    settings = build(core.DealSettings, {"overlap": overlap, "seed": seed, "redo": redo})
    if 0 < overlap < 1:
        say(f"The overlap is a percentage, so {overlap:g} is under one image in a hundred.")
    with inputs.opened(create=bool(to)) as (project, images):
        if to:
            plan = core.plan_deal(project, ",".join(to).split(","), settings, images)
            if plan.edit.changes and not dry_run:
                project.back_up()
                project.apply(plan.edit)
            dealt = count_of(len(plan.edit.image_ids), "image")
            say(*plan.notes, f"{'Would deal' if dry_run else 'Dealt'} {dealt}.")
            shares = plan.shares
        elif not (shares := core.shares_of(project)):
            raise core.EyelineError(
                "No image is dealt yet. Name the people with --to, as in --to me,colleague."
            )
    rows = [[each.person, f"{len(each.images):,}", f"{each.overlap:,}", each.filter] for each in shares]
    print_table([[["Person", "Images", "In the overlap", "Filter"], *rows]])


def hand_over(
    folder: Folder,
    person: Annotated[str, typer.Argument(metavar="PERSON", help="Whom images have been dealt to.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")],
    project_file: ProjectFile = None,
) -> None:
    """Copy one person's images into a project of their own, to be sent to them."""
    with Inputs(folder, project_file=project_file).opened() as (project, _), progress_bar(person) as progress:
        report = core.hand_over(project, person, out, progress)
    say(report)


def merge(
    inputs: Inputs,
    mine: Annotated[str, typer.Argument(metavar="MINE", help="A layer of labels, such as truth.")],
    theirs: Annotated[str, typer.Argument(metavar="THEIRS", help="Another person's layer.")],
    into: Annotated[
        str, typer.Option(metavar="NAME", help="The layer for the result. It may be MINE.")
    ] = "merged",
    within: Annotated[
        float,
        typer.Option(
            metavar="PERCENT", help="Of the eye distance: how near eyes agree. Other points get twice that."
        ),
    ] = 5,
    degrees: Annotated[float, typer.Option(metavar="ANGLE", help="How near poses agree.")] = 5,
    rest: Annotated[
        str | None, typer.Option(metavar="CHOICE", help="Settle the disagreements as mine, theirs or mean.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Merge two people's labels where they agree, and list the disagreements, worst first."""
    from eyeline.core.estimators.parameters import build

    if rest not in (None, "mine", "theirs", "mean"):
        raise typer.BadParameter("choose mine, theirs or mean.", param_hint="--rest")
    settings = build(core.MergeSettings, {"within": within, "degrees": degrees})
    with inputs.opened(mine) as (project, images):
        merging = core.LayerMerge(project, mine, theirs, into, settings)
        with progress_bar("Comparing") as progress:
            plan = merging.plan(images, progress=progress)
        settled = [each for each in plan.disagreements if rest and each.can_be_left_to(rest)]
        left = [each for each in plan.disagreements if not (rest and each.can_be_left_to(rest))]
        if not dry_run:
            if plan.edit.changes:
                project.apply(plan.edit)
            if rest and settled:
                project.back_up()
                project.apply(merging.decide(settled, rest))
    say(*plan.notes, f'{"Would merge" if dry_run else "Merged"} into "{into}": {plan.summary()}')
    if rest:
        say(f"{'Would settle' if dry_run else 'Settled'} {count_of(len(settled), 'disagreement')} as {rest}.")
    if left:
        say(f"Still open: {count_of(len(left), 'disagreement')}. Decide them with Edit > Merge two layers.")
    for each in left:
        print(each.image, each.text, sep="\t")
