"""One multivariate relevance vector machine: fitting it to samples, and predicting with a deviation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeline.core.estimators.rvm_tree.evidence import Moments, maximise_evidence
from eyeline.core.estimators.rvm_tree.kernels import Singles, kernel_matrix, squared_lengths
from eyeline.core.geometry.plane import Floats
from eyeline.core.progress import UNWATCHED, Progress

# Every sample counts in the likelihood, but relevance vectors are chosen from a random draw. Memory is
# then the square of that draw, however many samples there are.
LEAST_CANDIDATES, CANDIDATES_PER_VECTOR = 1500, 2.5
_CHUNK = 1024


@dataclass(frozen=True, eq=False)
class Machine:
    """For V relevance vectors, D features and M outputs."""

    kernel: str
    width: float
    vectors: Singles  # V x D
    centring: Singles  # V: each basis function's mean over the samples
    weights: Singles  # V x M
    offset: Singles  # M
    noise: Singles  # M: variances
    axes: Singles  # V x V, and
    spreads: Singles  # V x M: output m's weights have the covariance axes @ diag(spreads[:, m]) @ axes.T

    @cached_property
    def _lengths(self) -> Singles:
        return squared_lengths(self.vectors)

    def predict(self, features: Singles) -> tuple[Singles, Singles]:
        """The predictive mean and standard deviation of each output, for one vector or for rows."""
        basis = kernel_matrix(self.kernel, self.width, features, self.vectors, self._lengths)
        basis -= self.centring
        variance = np.square(basis @ self.axes) @ self.spreads + self.noise
        return basis @ self.weights + self.offset, np.sqrt(variance)


def fit_machine(
    features: Singles,
    targets: Floats,
    kernel: str = "gaussian",
    width: float = 13.0,
    max_vectors: int = 2000,
    seed: int = 0,
    progress: Progress = UNWATCHED,
) -> Machine:
    """Fit N x D features to N x M targets."""
    count = len(features)
    draw = max(LEAST_CANDIDATES, int(CANDIDATES_PER_VECTOR * max_vectors))
    drawn = features[np.random.default_rng(seed).permutation(count)[:draw]]
    # Duplicates would only split one weight between them.
    candidates = np.array(list({row.tobytes(): row for row in drawn}.values()))
    offset, scale = targets.mean(axis=0), targets.std(axis=0)
    # A constant output would lower the gain of every basis function, so it stays out of the learning.
    varies = scale > 1e-6
    standard = (targets - offset)[:, varies] / scale[varies]
    moments, centring, lengths = _moments(features, standard, candidates, kernel, width, progress)
    if not varies.any():
        moments = moments._replace(projections=np.zeros((1, len(candidates))), energy=np.zeros(1))
    for rounds, posterior in enumerate(maximise_evidence(moments, max_vectors)):
        progress.report(1 - 0.5 * 0.9**rounds, 1)
        active = posterior.active

    weights, spreads = np.zeros((2, len(active), len(scale)))
    noise = np.zeros(len(scale))
    axes = posterior.axes / lengths[active, None]
    # Unit columns survive being stored at half precision.
    sizes = np.linalg.norm(axes, axis=0)
    if varies.any():
        weights[:, varies] = posterior.weights.T / lengths[active, None] * scale[varies]
        spreads[:, varies] = posterior.shrinkage.T * np.outer(sizes, scale[varies]) ** 2
        noise[varies] = scale[varies] ** 2 / posterior.precision * (1 + 1 / count)
    arrays = candidates[active], centring[active], weights, offset, noise, axes / sizes, spreads
    return Machine(kernel, width, *(np.ascontiguousarray(array, np.float32) for array in arrays))


def _moments(
    features: Singles, targets: Floats, candidates: Singles, kernel: str, width: float, progress: Progress
) -> tuple[Moments, Floats, Floats]:
    """The moments of the basis, centred and at unit length, with the means and lengths that it had.

    Centring stands for a bias with a flat prior, which costs one degree of freedom.
    """
    from scipy.linalg.blas import dsyrk  # slow to load, and prediction does without

    count, squared = len(features), squared_lengths(candidates)
    gram = np.zeros((len(candidates), len(candidates)), order="F")
    projections = np.zeros((targets.shape[1], len(candidates)))
    means = np.zeros(len(candidates))
    for start in range(0, count, _CHUNK):
        progress.report(start, 2 * count)
        rows = slice(start, start + _CHUNK)
        basis = kernel_matrix(kernel, width, features[rows], candidates, squared).astype(np.float64)
        gram = dsyrk(1.0, basis.T, 1.0, gram, overwrite_c=True)
        projections += targets[rows].T @ basis
        means += basis.sum(axis=0) / count
    raw_lengths = np.sqrt(gram.diagonal())
    gram = dsyrk(-count, means[:, None], 1.0, gram, overwrite_c=True)
    lengths = np.sqrt(gram.diagonal().clip(0))
    lengths[lengths <= 1e-5 * raw_lengths] = np.inf  # constant but for rounding
    gram /= lengths
    gram /= lengths[:, None]
    symmetric = gram.T + gram  # dsyrk fills one triangle
    np.fill_diagonal(symmetric, gram.diagonal())
    energy = (targets**2).sum(axis=0)
    return Moments(np.ascontiguousarray(symmetric), projections / lengths, energy, count - 1), means, lengths
