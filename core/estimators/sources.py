"""The faces and files that an estimator's results rest on, and which results their changes have outdated."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from eyeline.core.estimators.own.own_estimator import GIVEN, READ_FILES, digest_of
from eyeline.core.estimators.parameters import describe
from eyeline.core.estimators.registry import FUNCTION, estimator_type
from eyeline.core.files.stamps import fingerprint
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer


class SourceLayer(NamedTuple):
    layer: Layer
    is_needed: bool  # or else the estimator gets None for unconfirmed faces, and may do without


def source_of(
    project: Project, estimator: str, values: Mapping[str, Any], labels: Layer | None = None
) -> SourceLayer | None:
    """`labels` stands in for the project's own."""
    for name, parameter in describe(estimator_type(estimator).Parameters).items():
        if parameter.refers == "labels":
            layer = project.layer(values[name]) if values.get(name) else labels or project.layer()
            return SourceLayer(layer, is_needed=False)
        if parameter.refers == "layer" and values.get(name):
            return SourceLayer(project.layer(values[name]), is_needed=True)
    return None


def has_changed_files(project: Project, run: Layer) -> bool:
    """Whether a file that a function read has changed since. One that only its workers see cannot be told."""
    traces = project.traces(run) if run.estimator == FUNCTION else ()
    read = {pair for _, trace in traces if trace for pair in trace.get(READ_FILES, {}).items()}
    return any(Path(file).is_file() and fingerprint(Path(file)) != digest for file, digest in read)


def finished_ids(project: Project, run: Layer) -> set[int]:
    """The images whose results still hold."""
    source = source_of(project, run.estimator, run.parameters)
    if source and source.is_needed:
        return set()  # labels may have changed since, and its results do not say what they were
    done = project.done_ids(run)
    if source:
        given = {id_: trace[GIVEN] for id_, trace in project.traces(run) if trace and GIVEN in trace}
        faces = project.all_faces(source.layer, given) if given else {}
        done -= {id_ for id_, digest in given.items() if digest != digest_of(faces.get(id_, ()))}
    return done
