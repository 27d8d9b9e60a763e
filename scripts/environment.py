"""Sets up a checkout on a machine that has only Python and pip. It uses the standard library alone."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - any Python may be running this
    sys.exit("Eyeline needs Python 3.11 or later.")

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"

# What Qt loads from the system, with the Debian and Ubuntu package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def prepare() -> list[str]:
    """Install what is missing, and return the start of a command that runs in the project's environment."""
    return [install_tools(), "run", "--project", str(ROOT), "--python", sys.executable]


def install_tools() -> str:
    """Install Qt's system libraries and uv if they are missing, and return the path of uv."""
    if sys.platform == "linux":
        install_qt_libraries()
    uv = TOOLS / "bin" / ("uv.exe" if sys.platform == "win32" else "uv")
    if not uv.exists():
        print("Setting up Eyeline in this folder. The first time takes a minute.", file=sys.stderr)
        # A target folder works where the system's Python refuses installs and has no venv module.
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", str(TOOLS), "uv"]
        if subprocess.run(pip, stdout=sys.stderr).returncode:
            sys.exit("pip could not install uv, which builds the environment.")
    return str(uv)


def install_qt_libraries() -> None:
    missing = [package for library, package in QT_LIBRARIES.items() if not can_load(library)]
    if not missing:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if all(map(shutil.which, [*as_root, "apt-get"])):
        print(f"Installing the system libraries that Qt needs: {' '.join(missing)}", file=sys.stderr)
        subprocess.run([*as_root, "apt-get", "update", "-qq"], stdout=sys.stderr)
        if not subprocess.run(
            [*as_root, "apt-get", "install", "-qqy", *missing], stdout=sys.stderr
        ).returncode:
            return
    print(f"The window needs these system libraries (Debian's names): {' '.join(missing)}", file=sys.stderr)


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
