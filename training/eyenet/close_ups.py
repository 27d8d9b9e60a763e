"""What the batches of the eye and mouth networks share: small parts of faces whose points are MediaPipe's."""

import cv2

from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, EYE_SPAN, cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.sampler import Sampler, Subject
from training.eyenet.store import CLOSE_FRAME, Grey, Store, yaw_of


class CloseUps(Sampler):
    widest_yaw: float
    """Beyond it, the right side's point is out of sight."""

    def __init__(self, store: Store, seed: int) -> None:
        super().__init__(store, seed)
        chances = self.chances * store.labels["point_weight"] ** 2 * store.labels["meshed"]
        self.chances = chances / chances.sum()
        self.yaws = yaw_of(self.labels)

    def subject(self) -> Subject:
        subject = super().subject()
        return (
            subject if self.yaws[int(subject.mirrored), subject.index] <= self.widest_yaw else self.subject()
        )

    def close_up(self, subject: Subject, view: Frame) -> Grey:
        return cut(subject.picture(self.store.close_ups), CLOSE_FRAME.holding(view), EYE_PIXELS, EYE_SPAN)

    def worn(self, image: Grey) -> Grey:
        """In another light, and often as if the face were small."""
        image = self.wear.relight(image)
        if self.rng.random() >= 0.3:
            return self.wear.degrade(image, 1.0)
        small = self.rng.randint(9, 26)
        image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
        return cv2.resize(self.wear.degrade(image, 0.5), (EYE_PIXELS, EYE_PIXELS))
