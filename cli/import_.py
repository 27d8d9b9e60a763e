"""`eyeline import`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Folder, Inputs, ProjectFile, say
from eyeline.core.errors import EyelineError

_PROBLEMS_SHOWN = 20


def import_(
    folder: Folder,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", help="A file, a folder of per-image files, or another project's file."
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="See `eyeline formats`. By default, told from the content."),
    ] = None,
    layer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Made if need be. By default truth, or for a project file a new one."
        ),
    ] = None,
    from_layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which layer of a project file, if it has several.")
    ] = None,
    run: Annotated[bool, typer.Option("--run", help="These are predictions, to be scored as a run.")] = False,
    only_listed: Annotated[
        bool,
        typer.Option(
            "--only-listed", help="A labelled image that the predictions lack is left out, not missed."
        ),
    ] = False,
    where: Annotated[
        str | None, typer.Option(metavar="FILTER", help='Only the images that pass, as in "split=test".')
    ] = None,
    angles: Annotated[
        str | None,
        typer.Option(
            metavar="CONVENTION",
            help="What the file's angles are in: a name such as eyeline, aflw2000, biwi or openface, "
            "or an order, signs and unit, such as xyz,-yaw,radians.",
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Where a face is there already, take the file's instead.")
    ] = False,
    done: Annotated[
        bool | None,
        typer.Option("--done/--not-done", help="Whether the file marks every face on its images."),
    ] = None,
    first_frame: Annotated[
        int | None,
        typer.Option(min=0, max=1, metavar="0|1", help="What numbered per-frame files count from."),
    ] = None,
    swap_eyes: Annotated[
        bool, typer.Option("--swap-eyes", help="The file names eyes from the viewer's side.")
    ] = False,
    points: Annotated[
        str | None,
        typer.Option(
            metavar="SCHEME",
            help="What the file's points are: a scheme's name or file, or names in the file's order, "
            "such as nose,left_eye,right_eye.",
        ),
    ] = None,
    coordinates: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="If not as the format says: stored, yx, normalised, percent, y-up, mirrored, turned-90, "
            "turned-180, turned-270 or letterboxed.",
        ),
    ] = None,
    scale: Annotated[
        float | None, typer.Option(metavar="FACTOR", help="Multiply the coordinates by this.")
    ] = None,
    labelled_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Of the copies that were labelled: 640x480, the longer side, or declared (by the file).",
        ),
    ] = None,
    no_check: Annotated[
        bool, typer.Option("--no-check", help="Import even if the places or angles do not fit the faces.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="What a CSV column means. May be repeated."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as gbk or cp1251.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing, and list every row that cannot be placed.")
    ] = False,
    project_file: ProjectFile = None,
) -> None:
    """Import labels or predictions from annotation files, or from a colleague's project file."""
    from eyeline.core.formats.tables.columns import UnknownColumns

    if not source.exists():
        raise EyelineError(f"{source} does not exist.")
    if any("=" not in pair for pair in column or ()):
        raise typer.BadParameter("write OURS=THEIRS, such as image=Photo.", param_hint="--column")
    options = core.ImportOptions(
        format=format,
        layer=layer,
        from_layer=from_layer,
        as_run=run,
        only_listed=only_listed,
        where=where,
        angles=angles,
        replace=replace,
        done=done,
        swap_eyes=swap_eyes,
        points=points,
        coordinates=coordinates,
        scale=scale,
        labelled_size=labelled_size,
        check=not no_check,
        first_frame=first_frame,
        columns={ours.strip(): theirs for ours, _, theirs in (pair.partition("=") for pair in column or ())},
        encoding=encoding,
        folder=folder.absolute(),
    )
    with Inputs(folder, project_file=project_file).opened(create=True) as (project, _):
        try:
            plan = (core.plan_import if dry_run else core.import_labels)(project, source, options)
        except UnknownColumns as error:
            raise EyelineError(f"{error} Name each with --column {error.lacking[0]}=NAME.") from error
        if plan.problems and not plan.faces and not plan.changes and not dry_run:
            first, *rest = plan.problems
            more = f" ({len(rest):,} more; --dry-run lists them)" if rest else ""
            raise EyelineError(f"Nothing was imported. {str(first).rstrip('.')}{more}.")
        for heading, problems in (("Not placed", plan.problems), ("Check", plan.warnings)):
            for problem in problems if dry_run else problems[:_PROBLEMS_SHOWN]:
                say(f"{heading}: {problem}")
            if not dry_run and len(problems) > _PROBLEMS_SHOWN:
                say(f"{heading}: {len(problems) - _PROBLEMS_SHOWN:,} more, which --dry-run lists.")
        say(f"{'Would import' if dry_run else 'Imported'} {plan.summary()}")
        if plan.is_changed_by_replace:
            say("Add --replace to take the file's version of what differs.")
