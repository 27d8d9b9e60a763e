"""Head pose from a tree of sparse multivariate RVMs, after Selim, Pagani and Stricker."""

from eyeline.core.estimators.rvm_tree.estimator import RvmTree, RvmTreeParameters

__all__ = ["RvmTree", "RvmTreeParameters"]
