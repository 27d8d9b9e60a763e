"""The listed faces, for the context menu."""

from eyeline.core import Project
from eyeline.core.reporting.face_list import FaceList
from eyeline.core.wording import count_of
from eyeline.gui.state.many import Picked, Scope


def scope_of(project: Project, faces: FaceList) -> Scope:
    """Their labels. A false positive has none, but its image counts among theirs."""

    def pick() -> Picked:
        entries = [faces.entry(place) for place in range(len(faces))]
        listed = {(entry.image_id, entry.truth_id) for entry in entries}
        ids = dict.fromkeys(entry.image_id for entry in entries)
        labels = {
            image_id: [face for face in here if (image_id, face.id) in listed]
            for image_id, here in project.all_faces(faces.evaluation.truth, ids).items()
        }
        return Picked([faces.images.by_id[image_id] for image_id in ids], labels)

    scored = faces.evaluation.layers[0]
    title = f"The labels of all {count_of(len(faces), 'listed face')}"
    return Scope(title, pick, "labels", scored if scored.is_run else None)
