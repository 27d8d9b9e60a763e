"""The faces to show on the current image."""

from dataclasses import dataclass, field
from functools import cached_property

from eyeline.core.face import Face
from eyeline.core.matching import match_faces
from eyeline.core.store.records import Layer, Marks


@dataclass(frozen=True)
class Scene:
    """In blind mode it holds no estimate and no proposal."""

    labels: list[Face] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    proposals: list[Face] = field(default_factory=list)
    estimates: list[Face] = field(default_factory=list)  # the current run's
    others: list[tuple[Layer, list[Face]]] = field(default_factory=list)

    @cached_property
    def faces(self) -> dict[str, Face]:
        """What can be selected, by id. A label hides the proposal that it was accepted from."""
        return {face.id: face for face in (*self.estimates, *self.proposals, *self.labels)}

    @cached_property
    def truth_of(self) -> dict[str, Face]:
        """The label that each estimate matches, by the estimate's id."""
        return {
            found.id: truth for truth, found in match_faces(self.labels, self.estimates) if truth and found
        }

    def estimate_of(self, face: Face) -> Face | None:
        """The estimate that matches a label, or that the face itself is."""
        matches = (e for e in self.estimates if self.truth_of.get(e.id, e).id == face.id or e.id == face.id)
        return next(matches, None)

    def is_label(self, face: Face) -> bool:
        return any(label.id == face.id for label in self.labels)

    def is_proposal(self, face: Face) -> bool:
        return any(proposal.id == face.id for proposal in self.proposals)

    def is_editable(self, face: Face) -> bool:
        return self.is_label(face) or self.is_proposal(face)
