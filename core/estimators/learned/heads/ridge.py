"""Ridge regression from running sums, so that one more label costs the same however many came before."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from eyeline.core.estimators.learned.backbone.tokens import FEATURES, STEPS_PER_UNIT, Tokens
from eyeline.core.geometry.plane import Floats

Singles = NDArray[np.float32]

INPUTS = FEATURES + 1
_CONSTANT = 30.0  # the last input. It is large, so that the penalty hardly acts on its weight
_PENALTY = 100.0


class Rows(NamedTuple):
    """What some tokens of one window teach one head. Tokens of no weight are passed over."""

    head: str
    tokens: Tokens
    picks: NDArray[np.int16]
    weights: Singles
    targets: Singles

    @staticmethod
    def of(head: str, tokens: Tokens, weights: Floats, targets: Floats) -> "Rows":
        picks = np.flatnonzero(weights).astype(np.int16)
        return Rows(head, tokens, picks, weights[picks].astype(np.float32), targets[picks].astype(np.float32))


def inputs_of(tokens: Tokens) -> Singles:
    """Times a head's weights, these give its answers."""
    inputs = np.full((len(tokens), INPUTS), _CONSTANT, np.float32)
    np.multiply(tokens, np.float32(1 / STEPS_PER_UNIT), out=inputs[:, :FEATURES])
    return inputs


class Ridge:
    def __init__(self, outputs: int) -> None:
        self._gram = np.zeros((INPUTS, INPUTS), np.float32, order="F")  # only the lower half is kept
        self._moments = np.zeros((INPUTS, outputs), np.float32)
        self._solved: Singles | None = None

    def add(self, batch: Sequence[Rows], sign: float = 1.0) -> None:
        """A sign of -1 takes them out again."""
        roots = np.sqrt(np.concatenate([rows.weights for rows in batch]))[:, None]
        if not len(roots):
            return
        inputs = inputs_of(np.concatenate([rows.tokens[rows.picks] for rows in batch]))
        inputs *= roots
        self._gram = blas.ssyrk(sign, inputs.T, beta=1.0, c=self._gram, lower=1, overwrite_c=1)
        self._moments += inputs.T @ (sign * roots * np.concatenate([rows.targets for rows in batch]))
        self._solved = None

    def solve(self) -> Singles:
        if self._solved is None:
            system = self._gram.copy(order="F")
            system[np.diag_indices(INPUTS)] += _PENALTY
            _, self._solved, failed = lapack.sposv(system, self._moments, lower=1, overwrite_a=1)
            if failed:
                raise ArithmeticError("The sums of a ridge regression have lost their precision.")
        return self._solved
