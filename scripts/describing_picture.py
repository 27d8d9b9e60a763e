"""Make the manual's picture of the ONNX dialog: python scripts/describing_picture.py opentrack.toml

The TOML file is the one in docs/score-your-model.md, with its model beside it. The face is the demo's.
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from screenshots import wait

from eyeline import core
from eyeline.gui.app.application import create_application, open_window
from eyeline.gui.dialogs.onnx_model import OnnxModelDialog

OUT = Path(__file__).parent.parent / "docs" / "images" / "describing.webp"


def main(description: Path, scratch: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    window = open_window([core.write_demo(scratch / "demo")])
    wait(lambda: window.session.images.all)
    window.session.images.show(window.session.images.all[0])
    dialog = OnnxModelDialog(window.session, window.runner, window)
    dialog.show()
    dialog.open_files([description])
    wait(lambda: dialog.shown.crop)
    QApplication.processEvents()  # for the layout to follow the caption
    dialog.grab().save(str(OUT), quality=88)
    window.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
