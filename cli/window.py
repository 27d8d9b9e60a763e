"""The commands that open the window."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from eyeline.cli.common import ProjectFile, say
from eyeline.core.errors import EyelineError


def open_window(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="A folder, or images.")
    ] = None,
    project: ProjectFile = None,
) -> None:
    """Open the window. `eyeline PATH...` does the same; with no path, the last project opens."""
    for path in paths or ():
        if not path.exists():
            raise EyelineError(f"{path} is not a command, a file or a folder. See `eyeline --help`.")
    if project and not paths:
        raise EyelineError("--project needs the folder of images too: eyeline FOLDER --project FILE.")
    _require_display()
    try:
        from eyeline.gui.application import run_application
    except ImportError as error:
        raise EyelineError(f"Qt cannot start: {error}. The README names the system libraries.") from error
    raise typer.Exit(run_application(paths or [], project))


def demo(
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Only write the demo, to here.")] = None,
) -> None:
    """Open the demo: about 30 labelled images at known angles."""
    from eyeline.core.demo import demo_folder, write_demo

    if to:
        say(f"The demo is in {write_demo(to)}.")
    else:
        _require_display()
        open_window([write_demo(demo_folder())])


def _require_display() -> None:
    has_own_display = sys.platform in ("win32", "darwin")
    if not has_own_display and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise EyelineError("There is no display for the window. The commands in `eyeline --help` need none.")
