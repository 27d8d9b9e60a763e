"""Keys in help and hints, under the names that this system gives them."""

import sys


def native_keys(text: str) -> str:
    """Write "Ctrl+" in the text. On macOS, Qt gives that role to the Command key."""
    return text.replace("Ctrl+", "Cmd+") if sys.platform == "darwin" else text
