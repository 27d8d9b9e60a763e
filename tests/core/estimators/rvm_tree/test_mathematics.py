"""The relevance vector machine against its definitions, computed the slow and obvious way."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from eyeline.core.estimators.rvm_tree import machine
from eyeline.core.estimators.rvm_tree.evidence import Moments, Posterior, Round, maximise_evidence
from eyeline.core.estimators.rvm_tree.kernels import KERNELS, kernel_matrix, squared_lengths
from eyeline.core.estimators.rvm_tree.machine import fit_machine

NOISE = np.array([0.03, 0.1, 0.3])


def problem(basis, targets):
    basis = basis / np.linalg.norm(basis, axis=0)
    return basis, targets, Moments(basis.T @ basis, targets.T @ basis, (targets**2).sum(axis=0), len(basis))


def waves(points):
    return np.column_stack([np.sinc(points[:, 0]), np.sin(points[:, 0]), np.cos(points[:, 0] / 2)])


def noisy_waves(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.uniform(-4, 4, (count, 1)).astype(np.float32)
    return points, waves(points) + random.normal(0, NOISE, (count, 3))


@pytest.fixture
def overlapping():
    points, targets = noisy_waves(70)
    return problem(np.exp(-((points - points.T).astype(float) ** 2)), targets)


def direct_evidence(basis, targets, variances, precision):
    prior = (basis * variances) @ basis.T
    return sum(
        multivariate_normal(cov=prior + np.eye(len(basis)) / beta).logpdf(target)
        for target, beta in zip(targets.T, precision, strict=True)
    )


def direct_posterior(basis, target, variances, beta):
    covariance = np.linalg.inv(np.diag(1 / variances) + beta * basis.T @ basis)
    return beta * covariance @ basis.T @ target, covariance


def test_the_evidence_never_falls_from_round_to_round(overlapping):
    basis, targets, moments = overlapping
    rounds = list(maximise_evidence(moments, 70))
    direct = [direct_evidence(basis, targets, each.variances, each.precision) for each in rounds]
    assert len(rounds) > 2
    assert all(later > earlier for earlier, later in pairwise(direct))
    assert [each.evidence for each in rounds] == pytest.approx(direct)


def test_each_add_re_estimate_and_delete_raises_the_evidence_by_what_it_predicts(overlapping):
    basis, targets, moments = overlapping
    variances = np.zeros(70)
    variances[:5] = 1
    steps = Round(Posterior(moments, variances, NOISE**-2), newcomers=70, max_steps=60, max_active=70)
    changes, before = set(), steps.evidence
    while steps.step():
        active = np.count_nonzero(variances)
        variances[steps.members] = steps.variances
        changes.add(np.count_nonzero(variances) - active)
        assert steps.evidence == pytest.approx(direct_evidence(basis, targets, variances, NOISE**-2))
        assert steps.evidence > before
        before = steps.evidence
    assert changes == {1, 0, -1}


def test_the_incremental_posterior_equals_the_direct_one(overlapping):
    basis, targets, moments = overlapping
    steps = Round(Posterior(moments, np.zeros(70), NOISE**-2), newcomers=70, max_steps=40, max_active=70)
    while steps.step():
        pass
    active = np.flatnonzero(steps.variances)
    prior, used = steps.variances[active], basis[:, steps.members[active]]
    columns = np.array([steps.column(member)[:, active] for member in active])
    for output, beta in enumerate(NOISE**-2):
        mean, covariance = direct_posterior(used, targets[:, output], prior, beta)
        assert prior * steps.quality[output, active] == pytest.approx(mean, abs=1e-6)
        incremental = np.diag(prior) - np.outer(prior, prior) * columns[:, output]
        assert incremental == pytest.approx(covariance, abs=1e-6)


def test_predictions_and_deviations_are_those_of_the_direct_posterior(overlapping):
    basis, targets, moments = overlapping
    *_, result = maximise_evidence(moments, 70)
    for output, beta in enumerate(result.precision):
        prior = result.variances[result.active]
        mean, covariance = direct_posterior(basis[:, result.active], targets[:, output], prior, beta)
        assert result.weights[output] == pytest.approx(mean)
        assert (result.axes * result.shrinkage[output]) @ result.axes.T == pytest.approx(covariance)


def test_a_known_sparse_function_is_recovered_with_each_outputs_noise():
    random = np.random.default_rng(1)
    basis, weights = random.normal(size=(400, 60)), np.zeros((60, 3))
    weights[[3, 17, 42]] = [[1, -1, 0.5], [0.5, 0, -1], [-1, 1, 1]]
    _, _, moments = problem(basis, basis @ weights + random.normal(0, NOISE, (400, 3)))
    *_, result = maximise_evidence(moments, 60)
    found = np.zeros((60, 3))
    found[result.active] = result.weights.T / np.linalg.norm(basis, axis=0)[result.active, None]
    assert found == pytest.approx(weights, abs=0.05)
    assert len(result.active) <= 12
    assert result.precision**-0.5 == pytest.approx(NOISE, rel=0.15)


@pytest.mark.parametrize("candidates", [400, 75])
def test_a_machine_is_sparse_accurate_and_knows_its_error(candidates, monkeypatch):
    monkeypatch.setattr(machine, "LEAST_CANDIDATES", candidates)
    monkeypatch.setattr(machine, "_CHUNK", 128)
    fitted = fit_machine(*noisy_waves(400), width=1.0, max_vectors=30)
    points, targets = noisy_waves(2000, seed=1)
    mean, deviation = fitted.predict(points)
    assert len(fitted.vectors) < 25
    assert (np.abs(mean - waves(points)).mean(axis=0) < NOISE / 3).all()
    assert (np.abs(mean - targets) < deviation).mean(axis=0) == pytest.approx([0.68] * 3, abs=0.06)


def test_the_deviation_grows_where_samples_are_few():
    points, targets = noisy_waves(60)
    fitted = fit_machine(points, points * [1, 2, 3] + targets - waves(points), "linear", 1.0)
    near, far = fitted.predict(np.array([[0], [60]], np.float32))[1]
    assert (far > 2 * near).all()


def test_the_kernels_are_the_papers_four():
    point, centres = np.array([1, 0], np.float32), np.array([[1, 1], [4, 4]], np.float32)
    values = {name: kernel_matrix(name, 2, point, centres, squared_lengths(centres)) for name in KERNELS}
    assert values["gaussian"] == pytest.approx(np.exp([-1 / 4, -25 / 4]))
    assert values["linear"] == pytest.approx([1 / 4, 1])
    assert values["bubble"] == pytest.approx([1, 0])
    assert values["cubic"] == pytest.approx([0.5**3, 2.5**3])


@pytest.mark.parametrize("kernel", KERNELS)
def test_duplicate_samples_and_exact_targets_do_not_break_it(kernel):
    points = np.repeat(noisy_waves(25)[0], 4, axis=0)
    fitted = fit_machine(points, points.astype(float) * [1, -2, 3], kernel, 2.0)
    mean, deviation = fitted.predict(points)
    assert np.abs(mean[:, 0] - points[:, 0]).mean() < 0.3
    assert np.isfinite(deviation).all()
    assert len(np.unique(fitted.vectors)) == len(fitted.vectors)


def test_a_constant_angle_is_answered_exactly_and_leaves_the_others_alone():
    points, targets = noisy_waves(100)
    alone = fit_machine(points, targets[:, :2], width=1.0).predict(points)[0]
    targets[:, 2] = 7
    mean, deviation = fit_machine(points, targets, width=1.0).predict(points)
    assert mean[:, :2] == pytest.approx(alone, abs=1e-4)
    assert (mean[:, 2] == 7).all() and (deviation[:, 2] == 0).all()


def test_identical_samples_or_constant_targets_give_the_mean():
    points, targets = noisy_waves(50)
    mean, deviation = fit_machine(np.ones_like(points), targets).predict(points[0])
    assert mean == pytest.approx(targets.mean(axis=0), abs=1e-5)
    assert deviation == pytest.approx(targets.std(axis=0), rel=0.05)
    assert fit_machine(points, np.full((50, 3), 2.0)).predict(points[0])[0] == pytest.approx([2, 2, 2])
