"""The files that commands write besides standard output."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eyeline import core
from eyeline.cli.shared.common import say
from eyeline.core.errors import EyelineError
from eyeline.core.wording import count_lines


def check(destinations: Sequence["core.Destination"]) -> None:
    """Refuse before any long work."""
    places = [destination.place for destination in destinations]
    for destination in destinations:
        if places.count(destination.place) > 1:
            raise EyelineError(f"{destination.place} is named for two outputs. Give each its own file.")
        destination.check()


def write(destination: "core.Destination", text: str, images: Sequence["core.Image"] = ()) -> None:
    written = destination.write_file(text, [image.id for image in images])
    say(f"Wrote {destination.place}.", *count_lines(written.notes))


@contextmanager
def leaving_no_empty_run(project: "core.Project") -> Iterator[None]:
    """A file belongs to a run, so the run is added before the file can be refused."""
    known = project.layers()
    try:
        yield
    except EyelineError:
        for layer in project.layers():
            if layer.estimator and layer not in known and not project.done_ids(layer):
                project.delete_run(layer)
        raise
