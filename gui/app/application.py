"""Starting the application."""

import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from eyeline.core import Cancelled, EyelineError
from eyeline.gui.app.appearance import restore_theme
from eyeline.gui.app.window import MainWindow
from eyeline.gui.services.garbage_collector import GarbageCollector
from eyeline.gui.services.memory import share_freed_memory
from eyeline.gui.widgets.builders import show_problem
from eyeline.resources import RESOURCES


def create_application() -> QApplication:
    share_freed_memory()
    application = QApplication(["eyeline"])
    application.setApplicationName("Eyeline")
    restore_theme()
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    # Each Qt call waits for the interpreter lock again, so background threads must hand it over quickly.
    sys.setswitchinterval(0.0005)
    GarbageCollector(application)
    return application


def open_window(paths: Sequence[Path], project_file: Path | None = None) -> MainWindow:
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: report_exception(window, error, trace)
    window.show()
    if paths:
        window.opener.open(paths, project_file)
    else:
        window.opener.open_last()
    return window


def run_application(paths: Sequence[Path], project_file: Path | None = None) -> int:
    application = create_application()
    window = open_window(paths, project_file)
    code = application.exec()
    window.close()
    return code


def report_exception(window: MainWindow, error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, KeyboardInterrupt):
        window.close()
    elif isinstance(error, EyelineError):
        show_problem(window, str(error))
    elif not isinstance(error, Cancelled):
        details = "".join(traceback.format_exception(type(error), error, trace))
        print(details, file=sys.stderr)
        if not QApplication.activeModalWidget():  # a fault in painting would open dialogs without end
            show_problem(window, "Something went wrong in Eyeline. Your edits are saved.", details)
