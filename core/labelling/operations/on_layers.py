"""Deleting a label layer."""

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.sources import source_of
from eyeline.core.labelling.teaching.live_run import find_live_run
from eyeline.core.store.edits import LAST_LAYER, Change, Edit, FaceChange, LayerChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks
from eyeline.core.wording import count_of, listed


def delete_layer(project: Project, layer: Layer) -> Edit:
    """With its faces and marks. Undo brings them back, and applying it keeps a backup for good."""
    layers = project.layers()
    if not (stored := next((each for each in layers if each.id == layer.id), None)):
        raise EyelineError(f'The project has no layer "{layer.name}".')
    if stored.is_run:
        raise EyelineError(f'"{stored.name}" is a run. `Project.delete_run` deletes it.')
    if sum(not each.is_run for each in layers) == 1:
        raise EyelineError(LAST_LAYER)
    state = project.state_of(stored.name)
    changes: list[Change] = [
        FaceChange(stored.id, id_, face, None)
        for id_, faces in project.all_faces(stored).items()
        for face in faces
    ]
    changes += (MarksChange(stored.id, id_, each, Marks()) for id_, each in project.all_marks(stored).items())
    reason = "before deleting a layer" if changes else ""
    return Edit("delete layer", [*changes, LayerChange(stored, None)], state, backup_reason=reason)


def consequences_of_deleting(project: Project, layer: Layer) -> list[str]:
    """Sentences on what the layer holds, and on what else relies on it."""
    layers, counts, done = project.layers(), project.face_counts(layer), project.done_ids(layer)
    faces, images = count_of(sum(counts.values()), "face"), count_of(len(counts), "image")
    said = [f"It holds {faces} on {images}, and has {count_of(len(done), 'image')} marked done."]
    others = [each for each in layers if not each.is_run and each.id != layer.id]
    if others and project.layer().id == layer.id:
        said.append(f'Scores, training and exports will use "{others[0].name}" unless told otherwise.')
    if runs := [f'"{run.name}"' for run in layers if run.estimator and _relies_on(project, run, layer)]:
        said.append(f"The results of {listed(runs)} stay, but they came from these labels.")
    return said


def _relies_on(project: Project, run: Layer, layer: Layer) -> bool:
    try:
        source = source_of(project, run.estimator, run.parameters)
    except EyelineError:  # its estimator is not installed, or the layer that it names is gone
        return False
    return bool(find_live_run([run], layer) or (source and source.layer.id == layer.id))
