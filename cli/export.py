"""`eyeline export` and `eyeline formats`."""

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

if TYPE_CHECKING:
    from eyeline.core.formats.exporting import ExportOptions
    from eyeline.core.store.project import Project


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
    from eyeline.core.files.atomic_write import as_bytes
    from eyeline.core.formats.exporting import export_layer, export_text

    if out and not is_stream(out):
        with progress_bar(format, 100) as advance:
            shown = 0

            def show(done: int, total: int) -> None:
                nonlocal shown
                advance((percent := 100 * done // total) - shown)
                shown = percent

            report = export_layer(project, format, out, options, show)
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


def is_stream(out: Path) -> bool:
    return str(out) in ("-", "/dev/stdout", os.devnull) or out.is_fifo() or out.is_char_device()
