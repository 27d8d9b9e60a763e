"""Sparse Bayesian learning for several outputs that share their basis functions.

Output m is `basis @ weights[m]` plus noise of precision `precision[m]`. Basis function i has one prior
variance for all outputs (Thayananthan et al. 2006), and a variance of zero takes it out of the model.
The marginal likelihood, or evidence, is raised one variance at a time (Tipping and Faul 2003).

Their add, re-estimate and delete steps are all one rank-one update here. A round makes many such steps
on a shortlist, and then recomputes the posterior directly, so that rounding errors cannot pile up.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.geometry.plane import Floats

Indices = NDArray[np.intp]

# In nats. A new basis function must be worth its cost in every later prediction.
GAIN_TO_ADD = 0.5
GAIN_TO_CHANGE = 0.01
# The targets have unit variance. Without a floor, exact data would drive the noise to zero.
MAX_PRECISION = 1e4
_MAX_ROUNDS = 100


class Moments(NamedTuple):
    """All that learning needs from the samples. Each basis function has unit length, or is zero."""

    gram: Floats  # basis.T @ basis
    projections: Floats  # targets.T @ basis, one row an output
    energy: Floats  # each output's sum of squares
    samples: int


class Posterior:
    """The weights' distribution at given prior variances, computed directly.

    One eigendecomposition serves every output at every noise level: the covariance of output m is
    `axes @ diag(shrinkage[m]) @ axes.T`.
    """

    def __init__(self, moments: Moments, variances: Floats, precision: Floats) -> None:
        self.moments, self.variances, self.precision = moments, variances, precision
        self.active = np.flatnonzero(variances)
        deviations = np.sqrt(variances[self.active])
        gram = moments.gram[np.ix_(self.active, self.active)]
        spectrum, vectors = np.linalg.eigh(gram * np.outer(deviations, deviations))
        self._spectrum = spectrum.clip(0)
        self.axes: Floats = deviations[:, None] * vectors
        self._targets = moments.projections[:, self.active] @ self.axes

    @property
    def shrinkage(self) -> Floats:
        return self._shrinkage(self.precision)

    @property
    def weights(self) -> Floats:
        """The mean, one row an output and one column an active basis function."""
        return np.asarray((self.precision[:, None] * self.shrinkage * self._targets) @ self.axes.T)

    @property
    def evidence(self) -> float:
        """The log marginal likelihood."""
        return float(self._evidence(self.precision).sum())

    def fit_noise(self) -> None:
        """MacKay's re-estimate of each noise level, kept only where it raises the evidence."""
        for _ in range(5):
            shrinkage = self.shrinkage
            explained = self.precision * (self._targets**2 * shrinkage * (1 + shrinkage)).sum(axis=1)
            residual = (self.moments.energy - explained).clip(1e-12)
            freedom = (self.moments.samples - (1 - shrinkage).sum(axis=1)).clip(1e-3)
            proposed = (freedom / residual).clip(max=MAX_PRECISION)
            is_better = self._evidence(proposed) > self._evidence(self.precision)
            self.precision = np.where(is_better, proposed, self.precision)

    def _shrinkage(self, precision: Floats) -> Floats:
        return np.asarray(1 / (1 + precision[:, None] * self._spectrum))

    def _evidence(self, precision: Floats) -> Floats:
        shrinkage = self._shrinkage(precision)
        misfit = self.moments.energy - precision * (self._targets**2 * shrinkage).sum(axis=1)
        volume = self.moments.samples * np.log(precision / (2 * np.pi)) + np.log(shrinkage).sum(axis=1)
        return np.asarray((volume - precision * misfit) / 2)


class Round:
    """Sequential steps at fixed noise, on the active basis functions and the most promising others.

    With C an output's marginal covariance, `sparsity` is Tipping and Faul's S = φ' C⁻¹ φ and `quality`
    is their Q = φ' C⁻¹ t. Both have one row an output and one column a member of the shortlist.
    """

    def __init__(self, start: Posterior, newcomers: int, max_steps: int, max_active: int) -> None:
        gram, precision = start.moments.gram, start.precision[:, None]
        self._precision, self._max_active = precision, max_active
        self._damping = precision**2 * start.shrinkage
        cross = gram[start.active]
        along_axes = cross.T @ start.axes
        sparsity = precision * gram.diagonal() - self._damping @ (along_axes**2).T
        quality = precision * (start.moments.projections - start.weights @ cross)

        gains = _best_changes(sparsity, quality, start.variances)[1]
        gains[start.active] = np.inf
        self.members = np.argsort(-gains, kind="stable")[: len(start.active) + newcomers]
        self.variances = start.variances[self.members]
        self.sparsity, self.quality = sparsity[:, self.members], quality[:, self.members]
        self.evidence = start.evidence
        self.steps = 0
        self._gram = gram
        self._along_axes = along_axes[self.members]
        # The updates stay apart as vectors: a step needs one column, and never the whole matrix.
        self._updates = np.empty((len(precision), max_steps, len(self.members)))
        self._factors = np.empty((len(precision), max_steps))

    def column(self, member: int) -> Floats:
        """φ' C⁻¹ φ between one member and all of them, now."""
        column = self._precision * self._gram[self.members[member], self.members]
        column -= (self._damping * self._along_axes[member]) @ self._along_axes.T
        updates = self._updates[:, : self.steps]
        column -= ((self._factors[:, : self.steps] * updates[:, :, member])[:, None] @ updates)[:, 0]
        return np.asarray(column)

    def step(self) -> bool:
        """Make the change that raises the evidence most. Returns False when none is worth making."""
        if self.steps == self._factors.shape[1]:
            return False
        proposed, gains = _best_changes(self.sparsity, self.quality, self.variances)
        is_out = self.variances == 0
        has_room = len(is_out) - np.count_nonzero(is_out) < self._max_active
        needed = np.where(is_out, GAIN_TO_ADD if has_room else np.inf, GAIN_TO_CHANGE * (proposed > 0))
        member = int(np.argmax(np.where(gains > needed, gains, -1)))
        if not gains[member] > needed[member]:
            return False
        change = proposed[member] - self.variances[member]
        column = self.column(member)
        factor = change / (1 + change * self.sparsity[:, member])
        self.quality -= (factor * self.quality[:, member])[:, None] * column
        self.sparsity -= factor[:, None] * column**2
        self._updates[:, self.steps], self._factors[:, self.steps] = column, factor
        self.variances[member] = proposed[member]
        self.evidence += float(gains[member])
        self.steps += 1
        return True


def maximise_evidence(moments: Moments, max_active: int) -> Iterator[Posterior]:
    """The posterior after each round, starting from the empty model. The last one is the result."""
    best = Posterior(moments, np.zeros(len(moments.gram)), np.ones(len(moments.energy)))
    best.fit_noise()
    yield best
    caution = 1
    for _ in range(_MAX_ROUNDS):
        # Early rounds are short, because the noise level that they assume is soon out of date.
        max_steps = max(1, min(16 + len(best.active), 256) // caution)
        steps = Round(best, newcomers=400, max_steps=max_steps, max_active=max_active)
        while steps.step():
            pass
        if not steps.steps:
            return
        variances = np.zeros_like(best.variances)
        variances[steps.members] = steps.variances
        reached = Posterior(moments, variances, best.precision)
        reached.fit_noise()
        gain = reached.evidence - best.evidence
        if gain > 0:
            best = reached
            yield best
            if gain < GAIN_TO_ADD + 1e-4 * moments.samples:
                return
        elif max_steps == 1:
            return
        else:
            caution *= 4  # nearly dependent basis functions made the updates drift


def _best_changes(sparsity: Floats, quality: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Each basis function's best variance with the others fixed, and the evidence that it would gain."""
    # s and q are S and Q with the function itself left out of the model.
    own_share = np.maximum(1 - variances * sparsity, 1e-12)
    s = np.maximum(sparsity, 1e-9) / own_share
    q2 = (quality / own_share) ** 2
    # One output alone would choose (q² - s) / s². Together they settle on a weighted mean of those.
    alone = (q2 - s) / s**2
    proposed = variances
    for _ in range(2):
        weight = (s / (1 + proposed * s)) ** 2
        proposed = np.maximum((weight * alone).sum(axis=0) / weight.sum(axis=0), 0)
    before, after = 1 + variances * s, 1 + proposed * s
    gains = ((proposed - variances) * q2 / (before * after) - np.log(after / before)).sum(axis=0) / 2
    # What the model already spans has nothing to add.
    gains[(variances == 0) & (sparsity.min(axis=0) < 1e-7)] = 0
    return proposed, gains
