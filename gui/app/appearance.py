"""The user's choice of theme, which is kept between starts."""

from eyeline.gui.state.settings import settings
from eyeline.gui.widgets import theme


def restore_theme() -> None:
    stored = str(settings().value("theme"))
    theme.choose(stored if stored in theme.CHOICES else "system")


def choose_theme(choice: str) -> None:
    settings().setValue("theme", choice)
    theme.choose(choice)
