"""The few directions of feature space along which pose changes.

Between whole feature vectors, distance is mostly identity and lighting, and a kernel machine needs
thousands of vectors to tell pose from those. Along these directions a few hundred do better.
"""

from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.kernels import (
    Halves,
    Singles,
    as_stored,
    kernel_matrix,
    squared_lengths,
)
from eyeline.core.geometry.plane import Floats

_FOLDS = 5
_ANCHORS = 200
_ANCHOR_REACH = 0.7  # in standard deviations of each angle
_VARIANCE = 100.0  # of the projected vectors, in total


class Projection(NamedTuple):
    matrix: Singles  # features x directions
    origin: Singles

    def __call__(self, features: Singles) -> Singles:
        return features @ self.matrix - self.origin


def fit_projection(
    features: Halves, angles: Floats, groups: Indices, directions: int, seed: int
) -> tuple[Projection, Singles]:
    """The projection, and each sample as a projection fitted without its group sees it.

    A projection fits its own samples better than new ones. A machine trained on those would report
    deviations that are too small for new people.
    """
    from scipy.linalg import cho_factor, cho_solve  # slow to load, and prediction does without

    nearness = _nearness_to_anchors(angles, seed)
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    scatters, crosses = [], []
    for rows in members:
        centred = features[rows] - mean
        scatters.append(centred.T @ centred)
        crosses.append(centred.T @ nearness[rows])
    scatter, cross = (np.asarray(np.sum(parts, axis=0), float) for parts in (scatters, crosses))
    # Heavier when there are few samples for the number of features.
    ridge = np.trace(scatter) * (0.1 / len(mean) + 2 / len(features)) + 1e-6

    def regress(scatter: Floats, cross: Floats) -> Floats:
        damped = scatter + np.diag(np.full(len(mean), ridge))
        return np.asarray(cho_solve(cho_factor(damped, overwrite_a=True), cross))

    weights = regress(scatter, cross)
    axes = np.linalg.eigh(weights.T @ cross)[1][:, -directions:]
    unseen = np.empty((len(features), axes.shape[1]), np.float32)
    for rows, own_scatter, own_cross in zip(members, scatters, crosses, strict=True):
        matrix = regress(scatter - own_scatter, (cross - own_cross) @ axes) if folds.any() else weights @ axes
        unseen[rows] = (features[rows] - mean) @ matrix.astype(np.float32)
    spread = float(unseen.var(axis=0).sum())
    scale = (_VARIANCE / spread) ** 0.5 if spread > 1e-12 else 0.0
    final = as_stored(weights @ axes * scale)
    return Projection(final, mean @ final), unseen * np.float32(scale)


def _nearness_to_anchors(angles: Floats, seed: int) -> Singles:
    """What the directions should predict: the angles, and how near each pose is to some sampled poses."""
    poses = ((angles - angles.mean(axis=0)) / angles.std(axis=0).clip(1e-3)).astype(np.float32)
    anchors = poses[np.random.default_rng(seed).permutation(len(poses))[:_ANCHORS]]
    nearness = kernel_matrix("gaussian", _ANCHOR_REACH * 2**0.5, poses, anchors, squared_lengths(anchors))
    return np.hstack([nearness - nearness.mean(axis=0), poses / 2])
