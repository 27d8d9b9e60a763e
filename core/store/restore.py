"""Going back to a backup."""

from contextlib import closing
from pathlib import Path

from eyeline.core.errors import Damaged, SaveError
from eyeline.core.store.backups import Backup, place_for
from eyeline.core.store.database import Database


def restore(project_file: Path, backup: Backup) -> None:
    """What the project file holds now becomes a backup that is never removed.

    SQLite does the writing, so a journal that a kill left behind is settled first, and other windows follow.
    """
    with closing(Database(backup.file, read_only=True)) as source:
        with source.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO setting VALUES ('restored', julianday('now'))")
        is_new = not project_file.exists()
        try:
            target = Database(project_file)
        except Damaged:
            _set_aside(project_file)
            target, is_new = Database(project_file), True
        with closing(target):
            target.check_writable()
            if not is_new:
                target.back_up("before restoring")
            target.replace_with(source)


def _set_aside(project_file: Path) -> None:
    place = place_for(project_file, "damaged")
    try:
        for ending in ("-journal", ""):
            if (file := Path(f"{project_file}{ending}")).exists():
                file.replace(f"{place}{ending}")
    except OSError as error:
        raise SaveError(f"Cannot move {project_file} aside: {error.strerror}.") from error
