"""Opening the window. It does without Typer, which takes a tenth of the time to the first picture."""

import gc
import os
import sys
from pathlib import Path

from eyeline.core.errors import EyelineError


def launch(paths: list[Path], project: Path | None = None) -> int:
    for path in paths:
        if not path.exists():
            raise EyelineError(f"{path} is not a command, a file or a folder. See `eyeline --help`.")
    if project and not paths:
        raise EyelineError("--project needs the folder of images too: eyeline FOLDER --project FILE.")
    require_display()
    load_window()
    from eyeline.gui.app.application import run_application

    return run_application(paths, project)


def load_window() -> None:
    """Collecting garbage while the modules load would take a sixth of the time to the first picture."""
    gc.disable()  # from here on the window collects it by itself
    try:
        import eyeline.gui.app.application  # noqa: F401
    except ImportError as error:
        raise EyelineError(f"Qt cannot start: {error}. The README names the system libraries.") from error


def require_display() -> None:
    has_own_display = sys.platform in ("win32", "darwin")
    if not has_own_display and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise EyelineError("There is no display for the window. The commands in `eyeline --help` need none.")
