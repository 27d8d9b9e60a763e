import pytest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QMenuBar,
    QScrollBar,
    QTabBar,
    QWidget,
)

from eyeline.gui.app import views

CONTROLS = QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit
QTS_OWN = QHeaderView, QScrollBar
HOLDS_QTS_OWN = *CONTROLS, QTabBar, QMenuBar


def undescribed(root):
    def is_ours(widget):
        parent = widget.parentWidget()
        if isinstance(parent, QDialogButtonBox) and parent.standardButton(widget).value:
            return False
        while parent and not isinstance(parent, HOLDS_QTS_OWN):
            parent = parent.parentWidget()
        return not (parent or isinstance(widget, QTS_OWN) or widget.objectName().startswith("qt_"))

    controls = [w for w in root.findChildren(QWidget) if isinstance(w, CONTROLS) and is_ours(w)]
    assert controls
    return [(type(w.parentWidget()), type(w)) for w in controls if not (w.toolTip() and w.accessibleName())]


def test_every_control_in_the_docks_has_a_tooltip_and_an_accessible_name(user, demo):
    user.open(demo).run("sweep")
    views.scoring_bar(user.window)
    for show in (
        *(dock.reveal for dock in user.window.docks.values()),
        user.window.commands["review"].trigger,
    ):
        show()
        QApplication.processEvents()
        assert user.window.minimumSizeHint().width() <= 1366
        assert user.window.minimumSizeHint().height() <= 700
    assert undescribed(user.window) == []


@pytest.mark.parametrize("action", ["run_dialog", "import", "export", "train"])
def test_every_dialog_is_described_and_fits_a_small_screen(user, demo, action):
    user.open(demo).window.menus.actions[action].trigger()
    [dialog] = [w for w in QApplication.topLevelWidgets() if w.isVisible() and w is not user.window]
    assert undescribed(dialog) == []
    assert dialog.minimumSizeHint().width() <= 1366 and dialog.minimumSizeHint().height() <= 700
    dialog.close()


def test_one_key_hides_the_panels_and_brings_them_back(user, photos):
    width = user.open(photos).canvas.width()
    user.press("Z")
    user.wait(lambda: user.canvas.width() > 1300)
    user.press("Z")
    user.wait(lambda: abs(user.canvas.width() - width) < 60)
    assert user.window.docks["face"].isVisible()
