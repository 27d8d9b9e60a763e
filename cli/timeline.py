"""`eyeline timeline`."""

from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.common import Inputs, Overwrite
from eyeline.cli.plots import Plots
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
    overwrite: Overwrite = False,
) -> None:
    """Plot a face's roll, yaw and pitch against time in each clip, from the labels and the stored runs."""
    from eyeline.core.evaluation.time_series import angles_by_layer
    from eyeline.core.reporting.charts.chart import Chart
    from eyeline.core.reporting.charts.timeline import timeline_charts

    if not plots.plots:
        raise typer.BadParameter("name the folder for the plots.", param_hint="--plots")
    with inputs.opened() as (project, images):
        others = (
            [*map(project.layer, layers)] if layers else [each for each in project.layers() if each.is_run]
        )
        shown = list(dict.fromkeys([project.layer(), *others]))
        clips = {name: image for image in images if (name := project.sampling.clip_name(image))}
        if not clips:
            raise EyelineError(f"There is no video in {inputs.folder}. For numbered stills, add --numbered.")
        files = plots.files(project, shown, images, overwrite)
        where = core.Filter.parse(project, inputs.where)
        passing = {image.id for image in images} if inputs.where else None
        charts: dict[str, Chart] = {}
        for name, image in clips.items():
            ids = [frame.id for frame in project.clip_of(image)]
            faces = [_confirmed(project, layer, ids, passing) for layer in shown]
            faces[0] = {each: list(filter(where.passes, here)) for each, here in faces[0].items()}
            if person and not any(face.person == person for here in faces[0].values() for face in here):
                continue
            tracks = zip(shown, faces, angles_by_layer(ids, faces, person), strict=True)
            angles = {layer.name: rows for layer, found, rows in tracks if found}
            index = project.media.clip_index(image)
            made = timeline_charts(angles, index.seconds if index else None, inputs.every)
            charts |= {f"{name}-{angle}": chart for angle, chart in made.items()}
        if not charts:
            whose = (
                f'is labelled as "{person}"'
                if person
                else "has an angle. Label some, or use `eyeline estimate`"
            )
            raise EyelineError(f"No face in those clips {whose}.")
        files.write(charts, images)


def _confirmed(
    project: "core.Project", layer: "core.Layer", ids: list[int], passing: set[int] | None
) -> dict[int, list["core.Face"]]:
    wanted = set(ids) - project.unconfirmed_ids(layer, ids)
    return project.all_faces(layer, wanted if passing is None else wanted & passing)
