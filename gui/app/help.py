"""The shortcut sheet and the About box."""

import html

from PySide6.QtWidgets import QHBoxLayout, QMessageBox, QTextBrowser, QWidget

from eyeline.gui.widgets.builders import Dialog, described, native_keys

MOUSE = {
    "Make a face": "Click, click",
    "Correct an eye or a point": "Drag it",
    "Select several points": "Shift+click, Ctrl+drag",
    "Mark a profile": "Click, Shift+drag",
    "Propose a missed face": "Ctrl+click",
    "Select a face": "Right click",
    "Zoom": "Wheel",
    "Pan": "Drag the picture",
}


def mouse_help() -> dict[str, str]:
    return {text: native_keys(keys) for text, keys in MOUSE.items()}


def show_shortcuts(window: QWidget, keys_by_menu: dict[str, dict[str, str]]) -> None:
    dialog = Dialog(window, "Keys and mouse", (1080, 620))
    sections = [_table_rows(*section) for section in {"Mouse": mouse_help(), **keys_by_menu}.items()]
    columns, lines, placed = ["", "", ""], sum(map(len, sections)), 0
    for section in sections:
        columns[(placed + len(section) // 2) * len(columns) // lines] += "".join(section)
        placed += len(section)
    layout = QHBoxLayout(dialog)
    for column in columns:
        sheet = described(QTextBrowser(), "Shortcuts")
        sheet.setHtml(f"<table width=100% cellspacing=3>{column}</table>")
        layout.addWidget(sheet)
    dialog.show()


def _table_rows(title: str, keys_by_text: dict[str, str]) -> list[str]:
    pairs = [(html.escape(text), html.escape(keys)) for text, keys in keys_by_text.items()]
    rows = [f"<tr><td>{text}</td><td><b>{keys}</b></td></tr>" for text, keys in pairs]
    return [f"<tr><td colspan=2><h3>{title}</h3></td></tr>", *rows]


def show_about(window: QWidget) -> None:
    QMessageBox.about(
        window,
        "About Eyeline",
        "Eyeline marks eye centres and estimates roll and head pose.\n\n"
        "It implements Danisman and Bilasco's roll estimator, and Selim, Pagani and Stricker's tree of "
        "relevance vector machines. The demo photos are in the public domain: Eileen Collins by NASA, and "
        "Grace Hopper by James S. Davis.\n\nMIT licence.",
    )
