"""`eyeline export` and `eyeline formats`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Inputs, Overwrite, progress_bar, say


def export(
    inputs: Inputs,
    format: Annotated[str, typer.Option(metavar="NAME", help="See `eyeline formats`.")],
    out: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="OUT", help="A file, a folder, or - for standard output."),
    ],
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Labels or a run. By default, truth.")
    ] = None,
    done_only: Annotated[bool, typer.Option("--done-only", help="Only the images that are done.")] = False,
    angles: Annotated[
        str | None,
        typer.Option(
            metavar="CONVENTION", help="Write angles in this, such as aflw2000 or xyz,-yaw,radians."
        ),
    ] = None,
    points: Annotated[
        str | None,
        typer.Option(metavar="SCHEME", help="Write the points of this scheme, such as eyes or five."),
    ] = None,
    overwrite: Overwrite = False,
    size: Annotated[int, typer.Option(metavar="PIXELS", help="crops: the side of each.")] = 256,
    eye_distance: Annotated[
        float, typer.Option(metavar="SHARE", help="crops: between the eyes, as a share of the side.")
    ] = 0.3,
    eye_height: Annotated[
        float, typer.Option(metavar="SHARE", help="crops: from the top to the eyes.")
    ] = 0.4,
    tolerance: Annotated[
        float,
        typer.Option(metavar="DEGREES", help="straightened: the roll that may stay, to spare resampling."),
    ] = 10,
    compare: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="overlays: the second layer. By default, the latest run."),
    ] = None,
) -> None:
    """Export a layer as annotation files, upright faces or overlays."""
    core.format_named(format, "write")
    with inputs.opened_whole() as (project, images):
        inputs.narrowed(project, project.layer(layer), images)
        options = core.ExportOptions(
            layer=layer,
            images=images,
            done_only=done_only,
            where=inputs.where,
            angles=angles,
            points=points,
            overwrite=overwrite,
            folder=inputs.folder.absolute(),
            crop_size=size,
            eye_distance=eye_distance,
            eye_height=eye_height,
            tolerance=tolerance,
            compare=compare,
        )
        write_out(project, format, out, options)
        filled = [each.name for each in project.layers() if project.face_counts(each)]
        if filled and (chosen := project.layer(layer).name) not in filled:
            say(f'"{chosen}" has no faces. --layer can name one that has: {", ".join(filled)}.')


def formats() -> None:
    """List the annotation formats."""
    for kind in sorted(core.FORMATS, key=lambda kind: kind.name):
        ways = f"{'import' if kind.read else '':7}{'export' if kind.write else '':7}"
        print(f"{kind.name:14}{ways} {'folder' if kind.per_image else 'file':7} {kind.title}")


def write_out(project: "core.Project", format: str, out: Path | None, options: "core.ExportOptions") -> None:
    """To a file or a folder, or else to standard output or another pipe."""
    from eyeline.core.files.atomic_write import as_bytes

    if out and not is_stream(out):
        with progress_bar(format) as progress:
            report = core.export_layer(project, format, out, options, progress)
        say(report.summary())
    else:
        text, report = core.export_text(project, format, options)
        if out and str(out) not in ("-", "/dev/stdout"):
            out.write_bytes(as_bytes(text))
        else:
            sys.stdout.buffer.write(as_bytes(text))
            sys.stdout.buffer.flush()
    say(*report.note_lines())


def is_stream(out: Path) -> bool:
    return str(out) in ("-", "/dev/stdout", os.devnull) or out.is_fifo() or out.is_char_device()
