import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from eyeline.gui.app.window import MainWindow
from eyeline.gui.services.garbage_collector import GarbageCollector
from eyeline.gui.widgets import theme

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Drives the main window with mouse and key events. Points are in image coordinates."""

    def __init__(self, window, qtbot):
        self.window, self.session, self.canvas, self.qtbot = window, window.session, window.canvas, qtbot

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def open(self, path):
        self.window.opener.open([path])
        self.wait(lambda: self.session.images.all)
        self.wait_for_picture()
        return self

    def go_to(self, name):
        self.session.images.show(next(image for image in self.session.images.all if name in image.path))
        self.wait_for_picture()

    def wait_for_picture(self):
        self.wait(lambda: self.session.pictures.current or self.session.pictures.error)

    def run(self, estimator, everything=False, **settings):
        self.window.runner.start(estimator, settings, None if everything else [self.session.images.current])
        self.wait(lambda: not self.window.runner.progress)

    def panel(self, name):
        panel = self.window.docks[name].reveal()
        QApplication.processEvents()
        return panel

    def press(self, *keys, on=None):
        """Keys such as "Ctrl+Z", sent to the picture unless another widget is named."""
        widget = on or self.canvas
        widget.window().activateWindow()
        widget.setFocus()
        self.wait(widget.hasFocus)
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(widget, combination.key(), combination.keyboardModifiers())

    def mouse(self, kind, point, keys=NO_KEYS, button=LEFT, view=None):
        """QTest rounds positions to whole pixels, which a HiDPI screen or a pen does not."""
        view = view or self.canvas
        at = view.viewport.to_widget(point) - QPointF(0.5, 0.5) / view.devicePixelRatioF()
        held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else button
        changed = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else button
        QApplication.sendEvent(view, QMouseEvent(kind, at, view.mapToGlobal(at), changed, held, keys))

    def click(self, *points, **how):
        for point in points:
            self.mouse(QEvent.Type.MouseButtonPress, point, **how)
            self.mouse(QEvent.Type.MouseButtonRelease, point, **how)

    def drag(self, start, end, **how):
        self.mouse(QEvent.Type.MouseButtonPress, start, **how)
        self.mouse(QEvent.Type.MouseMove, end, **how)
        self.mouse(QEvent.Type.MouseButtonRelease, end, **how)

    def click_on(self, widget, at=None):
        QTest.mouseClick(widget, LEFT, NO_KEYS, at or QPoint(10, widget.height() // 2))

    def answer(self, text, seen=None):
        """Presses a button of the next message box. The list that it returns then holds the box's text."""
        seen, box = [] if seen is None else seen, QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            seen.append(box.text())
            self.click_on(next(button for button in box.buttons() if text in button.text()))
        else:
            QTimer.singleShot(10, self.window, lambda: self.answer(text, seen))
        return seen

    @property
    def saved(self):
        """The current image's labels, as the project file has them."""
        return self.session.document.project.faces(self.session.layers.labels, self.session.images.current)


@pytest.fixture(autouse=True)
def private_settings(qapp, tmp_path, monkeypatch):
    theme.choose("system")
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr("eyeline.core.demo.demo_folder", lambda: tmp_path / "first start")


@pytest.fixture(autouse=True)
def garbage_collector(qapp):
    """As in the application, since a collection on a worker thread could destroy a widget there."""
    collector = GarbageCollector(qapp)
    yield
    collector.stop()
    collector.deleteLater()
    gc.collect(1)
    gc.enable()


@pytest.fixture
def new_user(qtbot):
    """Makes a User with a window of their own. Proposals are off unless asked for."""
    windows = []

    def make(proposals=False):
        windows.append(window := MainWindow())
        window.session.options.set("proposals", proposals)
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        window.show()
        qtbot.waitExposed(window)
        return User(window, qtbot)

    yield make
    for window in windows:
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def user(new_user):
    """Start with `user.open(photos)` or `user.open(demo)`."""
    return new_user()
