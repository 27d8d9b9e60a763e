"""Failures that a user can act on. Each message is one line that names the cause."""


class EyelineError(Exception):
    """Shown to the user as it is, without a traceback."""


class ImageError(EyelineError):
    """An image cannot be decoded."""


class ProjectError(EyelineError):
    """A project file cannot be opened or read."""


class Damaged(ProjectError):
    """A project file is damaged, and only a backup can help."""


class SaveError(ProjectError):
    """A change could not be written. The project file is as it was before."""


class Outdated(EyelineError):
    """An edit was made for a picture or for labels that have changed since. Nothing was written."""


class WouldOverwrite(EyelineError):
    """A file is in the way, which is replaced only if the user says so."""


class Cancelled(Exception):
    """Raised inside long work when the user has stopped it."""
