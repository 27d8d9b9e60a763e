"""Make the manual's picture of the ONNX dialog: python scripts/describing_picture.py opentrack.toml

The TOML file is the one in docs/score-your-model.md, with its model beside it. The face is the demo's.
"""

import sys
from pathlib import Path

from offscreen import application, save, wait, window_on

from eyeline import core
from eyeline.gui.dialogs.onnx_model import OnnxModelDialog


def main(description: Path, scratch: Path) -> None:
    with window_on(core.write_demo(scratch / "demo")) as window:
        window.session.images.show(window.session.images.all[0])
        dialog = OnnxModelDialog(window.session, window.runner, window)
        dialog.show()
        dialog.open_files([description])
        wait(lambda: dialog.shown.crop)
        save(dialog, "describing")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with application() as temporary:
        main(Path(sys.argv[1]), temporary)
