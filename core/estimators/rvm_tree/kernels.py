"""The paper's four kernels, as functions of two sets of feature vectors and a width."""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Halves = NDArray[np.float16]

KERNELS = ("gaussian", "linear", "bubble", "cubic")


def as_stored(values: NDArray[np.floating]) -> Singles:
    """Model files keep their large arrays at half precision, and a saved model must answer alike."""
    return values.astype(np.float16).astype(np.float32)


def squared_lengths(vectors: Singles) -> Singles:
    return np.asarray(np.vecdot(vectors, vectors))


def kernel_matrix(kernel: str, width: float, points: Singles, centres: Singles, lengths: Singles) -> Singles:
    """One row a point (or a vector for one point), one column a centre. `lengths` are the centres' squared.

    With d the distance over the width: gaussian is exp(-d²), bubble is 1 where d < 1, and cubic is d³.
    Linear is the dot product over the squared width.
    """
    values: Singles = points @ centres.T
    if kernel == "linear":
        return values / np.float32(width**2)
    values *= -2
    values += lengths
    values += squared_lengths(points)[..., None]
    if kernel == "bubble":
        return (values < width**2).astype(np.float32)
    if kernel == "cubic":
        return np.asarray((np.abs(values) / width**2) ** 1.5, np.float32)
    values *= np.float32(-1 / width**2)
    return np.exp(values, out=values)
