"""`eyeline import`, `eyeline export` and `eyeline formats`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyeline.cli.common import (
    Every,
    Folder,
    Numbered,
    Overwrite,
    ProjectFile,
    opened,
    progress_bar,
    say,
)
from eyeline.core.errors import EyelineError

if TYPE_CHECKING:
    from eyeline.core.formats.exporting import ExportOptions
    from eyeline.core.store.project import Project

_PROBLEMS_SHOWN = 20


def import_(
    folder: Folder,
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A file, or a folder of per-image files.")],
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="See `eyeline formats`. By default, told from the content."),
    ] = None,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Made if need be. By default, truth.")
    ] = None,
    run: Annotated[bool, typer.Option("--run", help="These are predictions, to be scored as a run.")] = False,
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
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="What a CSV column means. May be repeated."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing, and list every row that cannot be placed.")
    ] = False,
    project_file: ProjectFile = None,
) -> None:
    """Import labels or predictions from annotation files."""
    from eyeline.core.formats.importing import ImportOptions, plan_import
    from eyeline.core.formats.kinds.eyeline_csv import UnknownColumns

    if not source.exists():
        raise EyelineError(f"{source} does not exist.")
    if any("=" not in pair for pair in column or ()):
        raise typer.BadParameter("write OURS=THEIRS, such as image=Photo.", param_hint="--column")
    options = ImportOptions(
        format=format,
        layer=layer,
        as_run=run,
        replace=replace,
        done=done,
        swap_eyes=swap_eyes,
        first_frame=first_frame,
        columns={ours.strip(): theirs for ours, _, theirs in (pair.partition("=") for pair in column or ())},
        folder=folder.absolute(),
    )
    with opened(folder, project_file, create=True) as (project, _):
        try:
            plan = plan_import(project, source, options)
        except UnknownColumns as error:
            raise EyelineError(f"{error} Name each with --column {error.lacking[0]}=NAME.") from error
        if plan.problems and not plan.faces and not plan.changes and not dry_run:
            more = f" ({len(plan.problems) - 1:,} more; --dry-run lists them)" * (len(plan.problems) > 1)
            raise EyelineError(f"Nothing was imported. {str(plan.problems[0]).rstrip('.')}{more}.")
        for heading, problems in (("Not placed", plan.problems), ("Check", plan.warnings)):
            for problem in problems if dry_run else problems[:_PROBLEMS_SHOWN]:
                say(f"{heading}: {problem}")
            if not dry_run and len(problems) > _PROBLEMS_SHOWN:
                say(f"{heading}: {len(problems) - _PROBLEMS_SHOWN:,} more, which --dry-run lists.")
        if plan.changes and not dry_run:
            project.database.back_up()
            project.apply(plan.edit)
        say(f"{'Would import' if dry_run else 'Imported'} {plan.summary()}")
        if plan.kept:
            say("Add --replace to take the file's version of the faces that differ.")


def export(
    folder: Folder,
    format: Annotated[str, typer.Option(metavar="NAME", help="See `eyeline formats`.")],
    out: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="OUT", help="A file, a folder, or - for standard output."),
    ],
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Labels or a run. By default, truth.")
    ] = None,
    done_only: Annotated[bool, typer.Option("--done-only", help="Only the images that are done.")] = False,
    overwrite: Overwrite = False,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="crops: the side of each.")] = 256,
    eye_distance: Annotated[
        float, typer.Option(metavar="SHARE", help="crops: between the eyes, as a share of the side.")
    ] = 0.3,
    eye_height: Annotated[
        float, typer.Option(metavar="SHARE", help="crops: from the top to the eyes.")
    ] = 0.4,
    compare: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="overlays: the second layer. By default, the latest run."),
    ] = None,
    every: Every = 1,
    numbered: Numbered = False,
    project_file: ProjectFile = None,
) -> None:
    """Export a layer as annotation files, upright faces or overlays."""
    from eyeline.core.formats.exporting import ExportOptions
    from eyeline.core.formats.registry import format_named

    format_named(format, "write")
    with opened(folder, project_file, every, numbered) as (project, images):
        options = ExportOptions(
            layer=layer,
            images=images,
            done_only=done_only,
            overwrite=overwrite,
            folder=folder.absolute(),
            crop_size=size,
            eye_distance=eye_distance,
            eye_height=eye_height,
            compare=compare,
        )
        write_out(project, format, out, options)
        filled = [each.name for each in project.layers() if project.face_counts(each)]
        if filled and (chosen := project.layer(layer).name) not in filled:
            say(f'"{chosen}" has no faces. --layer can name one that has: {", ".join(filled)}.')


def formats() -> None:
    """List the annotation formats."""
    from eyeline.core.formats.registry import all_formats

    for kind in sorted(all_formats(), key=lambda kind: kind.name):
        ways = f"{'import' * bool(kind.read):7}{'export' * bool(kind.write):7}"
        print(f"{kind.name:14}{ways} {'folder' if kind.per_image else 'file':7} {kind.title}")


def write_out(project: "Project", format: str, out: Path | None, options: "ExportOptions") -> None:
    """To a file or a folder, or else to standard output or another pipe."""
    from eyeline.core.formats.exporting import export_layer, export_text
    from eyeline.core.formats.saving import WouldOverwrite, as_bytes

    if out and not _is_stream(out):
        try:
            with progress_bar(format, 100) as advance:
                shown = 0

                def show(done: int, total: int) -> None:
                    nonlocal shown
                    advance((percent := 100 * done // total) - shown)
                    shown = percent

                report = export_layer(project, format, out, options, show)
        except WouldOverwrite as error:
            raise EyelineError(f"{error} Choose another name, or add --overwrite.") from error
        say(report.summary())
    else:
        text, report = export_text(project, format, options)
        if out and str(out) not in ("-", "/dev/stdout"):
            out.write_bytes(as_bytes(text))
        else:
            sys.stdout.buffer.write(as_bytes(text))
            sys.stdout.buffer.flush()
    for line in report.note_lines():
        say(line)


def _is_stream(out: Path) -> bool:
    return str(out) in ("-", "/dev/stdout", os.devnull) or out.is_fifo() or out.is_char_device()
