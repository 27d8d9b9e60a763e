"""Loading the plots' library and the views that use it, which would hold the window up for half a second."""

import importlib
from collections.abc import Callable, Iterator
from itertools import islice

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QScrollArea

from eyeline.gui.services.tasks import Tasks
from eyeline.gui.widgets.builders import Soon

_QT_MODULES = "QtCore", "QtGui", "QtWidgets", "QtSvg", "QtOpenGL", "QtOpenGLWidgets", "QtTest"
_NAMES_PER_TURN = 10


class Preloader(QObject):
    """PySide makes each class when it is first named, which two threads must not do at once.

    pyqtgraph names them all. So the GUI thread does that first, a few at a time, and another then imports.
    """

    def __init__(self, parent: QObject, done: Callable[[], object]) -> None:
        super().__init__(parent)
        self._done, self._tasks, self._classes = done, Tasks(self), _qt_classes()
        self._soon = Soon(self, 1, self._go_on)

    def start(self) -> None:
        self._soon.start()

    def stop(self) -> None:
        self._soon.stop()
        self._tasks.abandon_all()

    def _go_on(self) -> None:
        if list(islice(self._classes, _NAMES_PER_TURN)):
            self._soon.start()
        else:
            self._tasks.start(lambda _: _import_views(), lambda _: self._done())


def make_widget_classes() -> None:
    """PySide makes dozens when Qt first returns a widget of its own, which would double a panel's turn."""
    QScrollArea().viewport()


def _qt_classes() -> Iterator[object]:
    for module in (importlib.import_module(f"PySide6.{name}") for name in _QT_MODULES):
        yield from (getattr(module, name) for name in dir(module))


def _import_views() -> None:
    import numpy.ma  # noqa: F401 - np.unique needs it
    import qtawesome  # noqa: F401

    from eyeline.gui.dialogs.formats import export, import_  # noqa: F401
    from eyeline.gui.explain import sweep_panel, tree_panel  # noqa: F401
    from eyeline.gui.inspection import controls, errors_panel, face_views  # noqa: F401
    from eyeline.gui.panels import timeline  # noqa: F401
    from eyeline.gui.review import view  # noqa: F401
