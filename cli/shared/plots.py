"""`--plots`: the charts of a command, as files in a folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from eyeline import core
from eyeline.cli.shared.common import say
from eyeline.cli.shared.outputs import check
from eyeline.core.errors import EyelineError
from eyeline.core.wording import count_lines, count_of

if TYPE_CHECKING:
    from eyeline.core.reporting.charts.chart import Chart


@dataclass(frozen=True)
class Plots:
    """A parameter of this type stands for these three."""

    plots: Annotated[Path | None, typer.Option(metavar="DIR", help="Write every plot into this folder.")] = (
        None
    )
    plot_format: Annotated[str, typer.Option(metavar="KIND", help="pdf, svg or png.")] = "svg"
    plot_width: Annotated[
        str, typer.Option(metavar="WIDTH", help="In in, cm, mm or pt. The type is 8 pt at every width.")
    ] = "3.25in"

    def __post_init__(self) -> None:
        if self.plots:
            from eyeline.core.reporting.charts.plot_file import check_plot_kind, width_in_points

            check_plot_kind(self.plot_format)
            width_in_points(self.plot_width)
        elif (self.plot_format, self.plot_width) != (Plots.plot_format, Plots.plot_width):
            raise typer.BadParameter("--plot-format and --plot-width need --plots DIR.")

    def files(
        self,
        project: "core.Project",
        layers: Sequence["core.Layer"],
        images: Sequence["core.Image"],
        overwrite: bool,
        kind: str = "plot",
    ) -> "PlotFiles":
        """For plots that are made from these layers, on these images."""

        def place(name: str) -> "core.Destination":
            assert self.plots
            file = self.plots / f"{name}.{self.plot_format}"
            return core.destination(project, file, kind, layers, images, overwrite)

        if (
            self.plots
            and self.plot_format == "png"
            and self.plots.resolve().is_relative_to(project.root.resolve())
        ):
            raise EyelineError(
                f"In {self.plots}, PNG plots would be listed among the photos of {project.root}. "
                "Choose a folder outside it, or pdf or svg."
            )
        return PlotFiles(self, place)


class PlotFiles(NamedTuple):
    """Without `--plots`, its methods do nothing."""

    options: Plots
    place: Callable[[str], "core.Destination"]

    def check(self, names: Iterable[str]) -> None:
        if self.options.plots:
            check([self.place(name) for name in names])

    def write(self, charts: Mapping[str, "Chart"], images: Sequence["core.Image"]) -> None:
        """Nothing is written if one of the files is refused."""
        folder, kind, width = self.options.plots, self.options.plot_format, self.options.plot_width
        if not folder:
            return
        places, ids = [self.place(name) for name in charts], [image.id for image in images]
        check(places)
        notes: Counter[str] = Counter()
        for place, chart in zip(places, charts.values(), strict=True):
            notes.update(place.write_file(core.plot_bytes(chart, kind, width), ids).notes)
        say(f"Wrote {count_of(len(charts), 'plot')} in {folder.resolve()}.", *count_lines(notes))
