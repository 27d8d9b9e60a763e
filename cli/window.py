"""The commands that open the window."""

from pathlib import Path
from typing import Annotated

import typer

from eyeline.cli.launch import launch, require_display
from eyeline.cli.shared.common import ProjectFile, say


def open_window(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="A folder, or images.")
    ] = None,
    project: ProjectFile = None,
) -> None:
    """Open the window. `eyeline PATH...` does the same; with no path, the last project opens."""
    raise typer.Exit(launch(paths or [], project))


def demo(
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Only write the demo, to here.")] = None,
) -> None:
    """Open the demo: about 30 labelled images at known angles."""
    from eyeline.core.demo import demo_folder, write_demo

    if to:
        say(f"The demo is in {write_demo(to)}.")
    else:
        require_display()
        open_window([write_demo(demo_folder())])
