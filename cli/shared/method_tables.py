"""`--table`: the table of methods, as files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer


@dataclass(frozen=True)
class MethodTables:
    """A parameter of this type stands for these two."""

    table: Annotated[
        list[Path] | None,
        typer.Option(metavar="OUT", help="Write a table of methods as .tex, .md or .csv. May be repeated."),
    ] = None
    table_columns: Annotated[
        str, typer.Option(metavar="GROUPS", help="Some of pose,geodesic,points,eyes,detection.")
    ] = ""

    @property
    def files(self) -> dict[str, Path]:
        """By the kind of output that the guard knows each as."""
        return {f"table of methods, {file.suffix.lower()}": file for file in self.table or ()}

    @property
    def groups(self) -> list[str]:
        return self.table_columns.lower().replace(",", " ").split()

    def check(self, angles: str | None) -> None:
        """Refuse before any long work."""
        if not self.table:
            if self.groups:
                raise typer.BadParameter("it needs --table OUT.", param_hint="--table-columns")
            return
        from eyeline.core.reporting.methods.markup import TABLE_KINDS
        from eyeline.core.reporting.methods.table import check_table_options

        if len(self.files) < len(self.table) or any(
            f.suffix[1:].lower() not in TABLE_KINDS for f in self.table
        ):
            raise typer.BadParameter(
                "name at most one file each of .tex, .md and .csv.", param_hint="--table"
            )
        check_table_options(self.groups, angles)
