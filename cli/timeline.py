"""`eyeline timeline`."""

from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Inputs, Overwrite
from eyeline.cli.shared.plots import Plots
from eyeline.cli.tracks import clips_of
from eyeline.core.errors import EyelineError


def timeline(
    inputs: Inputs,
    plots: Plots,
    layers: Annotated[
        list[str] | None,
        typer.Option(
            "--layer", metavar="NAME", help="A layer beside the truth; by default every run. May be repeated."
        ),
    ] = None,
    person: Annotated[str, typer.Option(metavar="NAME", help="The labelled person to follow.")] = "",
    track: Annotated[str, typer.Option(metavar="NAME", help="Instead, a track of the first run.")] = "",
    smoothed: Annotated[bool, typer.Option("--smoothed", help="Add a smoothed line for each layer.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Plot a face's angles and eye openness against time in each clip, from the labels and the runs."""
    from eyeline.core.evaluation.time_series import follow, with_smoothed
    from eyeline.core.reporting.charts.chart import Chart
    from eyeline.core.reporting.charts.timeline import timeline_charts

    if not plots.plots:
        raise typer.BadParameter("name the folder for the plots.", param_hint="--plots")
    if person and track:
        raise typer.BadParameter("give only one of --person and --track.")
    with inputs.opened() as (project, images):
        others = (
            [*map(project.layer, layers)] if layers else [each for each in project.layers() if each.is_run]
        )
        shown = list(dict.fromkeys([project.layer(), *others]))
        if track and len(shown) < 2:
            raise EyelineError("The project has no run. Make one with `eyeline estimate`.")
        clips, followed, lead = clips_of(project, images, inputs), person or track, 1 if track else 0
        files = plots.files(project, shown, images, overwrite)
        where = core.Filter.parse(project, inputs.where)
        passing = {image.id for image in images} if inputs.where else None
        charts: dict[str, Chart] = {}
        for name, clip in clips.items():
            tracks = [core.read_tracks(project, layer, clip) for layer in shown]
            if passing is not None:
                tracks = [
                    _passing(project, each, passing, where if each is tracks[0] else None) for each in tracks
                ]
            if followed and followed not in tracks[lead].names:
                continue
            pairs = zip(tracks, follow(tracks, followed, lead), strict=True)
            series = {each.layer.name: found for each, found in pairs if len(each.places)}
            series = with_smoothed(series, clip.times if smoothed else None, inputs.every)
            made = timeline_charts(series, clip.seconds, inputs.every)
            charts |= {f"{name}-{angle}": chart for angle, chart in made.items()}
        if not charts:
            whose = "has an angle. Label some, or use `eyeline estimate`"
            if followed:
                whose = f'is labelled as "{person}"' if person else f'is in "{track}" of "{shown[1].name}"'
            raise EyelineError(f"No face in those clips {whose}.")
        files.write(charts, images)


def _passing(
    project: "core.Project", tracks: "core.Tracks", image_ids: set[int], where: "core.Filter | None"
) -> "core.Tracks":
    """The faces on these images that pass the filter."""
    faces = project.all_faces(tracks.layer, image_ids.intersection(tracks.clip.ids.tolist()))
    return tracks.only(
        {(id_, face.id) for id_, here in faces.items() for face in here if not where or where.passes(face)}
    )
