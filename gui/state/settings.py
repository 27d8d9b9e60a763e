"""What the window remembers between starts."""

import hashlib
import os
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

RECENT_PROJECTS = 10
_DEFAULT_OPTIONS = {
    **dict.fromkeys(("loupe", "proposals", "pose", "welcome"), True),
    **dict.fromkeys(("advance", "circles", "movable"), False),
}


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "Eyeline", "Eyeline")


class Options(QObject):
    """The on-and-off choices in the menus."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        stored = settings()
        self._values = {k: bool(stored.value(f"options/{k}", v, bool)) for k, v in _DEFAULT_OPTIONS.items()}

    def __getitem__(self, name: str) -> bool:
        return self._values[name]

    def set(self, name: str, value: bool) -> None:
        self._values[name] = value
        settings().setValue(f"options/{name}", value)
        self.changed.emit()


def recall_list(key: str) -> list[str]:
    stored = settings().value(key, [], list)
    return [str(each) for each in stored] if isinstance(stored, list) else []


def recent_projects() -> list[Path]:
    """Newest first."""
    return [Path(root) for root in recall_list("recent")]


def add_recent_project(root: Path) -> None:
    roots = [root, *(other for other in recent_projects() if other != root)]
    settings().setValue("recent", [str(each) for each in roots[:RECENT_PROJECTS]])


def remember(root: Path, **values: str) -> None:
    """Keep something about one project that is this user's business, such as the image on show."""
    stored = settings()
    for name, value in values.items():
        stored.setValue(_key(root, name), value)


def recall(root: Path, name: str) -> str:
    return str(settings().value(_key(root, name), ""))


def _key(root: Path, name: str) -> str:
    return f"projects/{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}/{name}"
