"""`eyeline tracks`."""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import Inputs, say
from eyeline.core.errors import EyelineError
from eyeline.core.wording import count_of


def tracks(
    inputs: Inputs,
    run: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if there are several runs.")] = None,
    layer: Annotated[str | None, typer.Option(metavar="NAME", help="The labels. By default, truth.")] = None,
    uncertain: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="List each clip's N least certain frames instead.")
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="List each face instead: raw and smoothed angles, and blinks.")
    ] = False,
    accept: Annotated[str, typer.Option(metavar="TRACK", help="Make labels of this track of the run.")] = "",
    first: Annotated[int, typer.Option(min=0, metavar="FRAME", help="Accept from this frame.")] = 0,
    last: Annotated[int | None, typer.Option(min=0, metavar="FRAME", help="Accept up to this frame.")] = None,
    person: Annotated[str, typer.Option(metavar="NAME", help="Accept it under this name.")] = "",
    pose: Annotated[bool, typer.Option("--pose", help="Accept its yaw and pitch too.")] = False,
    interpolate: Annotated[
        str, typer.Option(metavar="PERSON", help="Interpolate this person's pose between key frames.")
    ] = "",
) -> None:
    """List the tracks of a run on each clip as CSV, accept one as labels, or interpolate a person's pose."""
    if sum(map(bool, (uncertain, frames, accept, interpolate))) > 1:
        raise typer.BadParameter("give only one of --uncertain, --frames, --accept and --interpolate.")
    if not accept and (first or last is not None or person or pose):
        raise typer.BadParameter("--first, --last, --person and --pose need --accept TRACK.")
    if inputs.where:
        raise typer.BadParameter("tracks take every face of a clip.", param_hint="--where")
    with inputs.opened() as (project, images):
        clips, labels = clips_of(project, images, inputs), project.layer(layer)
        if labels.is_run:
            raise EyelineError(f'"{labels.name}" is a run. Name it with --run.')
        if not (accept or interpolate):
            rows = _listing(project, labels, _run(project, run), clips, uncertain, frames)
            csv.writer(sys.stdout, lineterminator="\n").writerows(map(_cell, row) for row in rows)
            return
        if len(clips) > 1:
            raise EyelineError(
                f"{inputs.folder} holds {len(clips)} clips. Name one video, or one numbered image."
            )
        [clip] = clips.values()
        own = core.read_tracks(project, labels, clip)
        if accept:
            found = core.read_tracks(project, _run(project, run), clip)
            made = core.accept_track(project, own, found, accept, first, last, person=person, with_pose=pose)
        else:
            made = core.interpolate_pose(project, own, interpolate)
        if made.edit.changes:
            project.back_up()
            project.apply(made.edit)
        say(made.summary())


def clips_of(project: "core.Project", images: list["core.Image"], inputs: Inputs) -> dict[str, "core.Clip"]:
    from eyeline.core.labelling.tracks.clip import clips_with

    if not (clips := clips_with(project, images, project.images(sampled=False))):
        raise EyelineError(f"There is no video in {inputs.folder}. For numbered stills, add --numbered.")
    return clips


def _run(project: "core.Project", name: str | None) -> "core.Layer":
    runs = [each for each in project.layers() if each.is_run]
    if not runs:
        raise EyelineError("The project has no run. Make one with `eyeline estimate`.")
    if not (chosen := [each for each in runs if name in (None, each.name)]) or len(chosen) > 1:
        raise EyelineError(f"Choose a run with --run: {', '.join(each.name for each in runs)}.")
    return chosen[0]


def _cell(value: object) -> object:
    from eyeline.core.attributes import value_text
    from eyeline.core.formats.tables.sheets import as_text

    if isinstance(value, str):
        return as_text(value)
    return value_text(value) if isinstance(value, float) else value


def _listing(
    project: "core.Project",
    labels: "core.Layer",
    run: "core.Layer",
    clips: dict[str, "core.Clip"],
    uncertain: int | None,
    frames: bool,
) -> Iterator[tuple[object, ...]]:
    from eyeline.core.evaluation.time_series import TRACK_COLUMNS, track_rows
    from eyeline.core.labelling.tracks.tracks import unprocessed

    of_tracks = TRACK_COLUMNS if frames else ("first", "last", "faces", "blinks")
    yield ("clip", "frame", "reason") if uncertain else ("clip", "track", *of_tracks)
    for name, clip in clips.items():
        found = core.read_tracks(project, run, clip)
        if lacking := unprocessed(project, found):
            say(f"{name}: {lacking}")
        if uncertain:
            ranked = core.least_certain(project, core.read_tracks(project, labels, clip), found)
            yield from ((name, each.place, each.reason) for each in islice(ranked, uncertain))
        elif frames:
            for track in found.names:
                yield from ((name, track, *row) for row in track_rows(found, track, project.sampling.every))
        else:
            yield from ((name, *row) for row in _summaries(name, found))


def _summaries(clip: str, tracks: "core.Tracks") -> Iterator[tuple[object, ...]]:
    from eyeline.core.labelling.tracks.blinks import has_openness

    uncounted = Counter[str]()
    for name, rows in zip(tracks.names, tracks.rows, strict=True):
        blinks = core.find_blinks(tracks, name)
        uncounted[blinks.unknown] += 1
        yield name, *tracks.places[rows[[0, -1]]], len(rows), None if blinks.unknown else len(blinks.rows)
    for why, count in uncounted.items():
        if why and has_openness(tracks):
            say(f"Blinks are not counted in {count_of(count, 'track')} of {clip}: {why}.")
