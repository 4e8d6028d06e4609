"""Tuned multilevel solvers converge as PyAMG's own do. test_python_pypi.py runs these."""

import copy
import functools
import pickle

import numpy as np
import pyamg
import pytest
import scipy.sparse as sp
from operands import assert_same, wave
from pyamg.relaxation.smoothing import change_smoothers

EAGER = {"calls": 10**12, "cache": ""}


@functools.cache
def built(kind):
    if kind == "classical":
        return pyamg.ruge_stuben_solver(
            pyamg.gallery.poisson((55, 55), format="csr"), max_coarse=60
        )
    a, modes = pyamg.gallery.linear_elasticity((30, 30))
    return pyamg.smoothed_aggregation_solver(a, modes)


def solver_with(kind, smoother):
    solver = copy.deepcopy(built(kind))
    change_smoothers(solver, smoother, smoother)
    return solver


def check_same_convergence(tuned, plain, **options):
    b, found, expected = wave(plain.levels[0].A.shape[0]), [], []
    x = tuned.solve(b, maxiter=4, residuals=found, **options)
    assert np.allclose(x, plain.solve(b, maxiter=4, residuals=expected, **options), 1e-8, 1e-12)
    assert np.allclose(found, expected, 1e-6, 0)


def is_pyamgs(smoother):
    return getattr(smoother, "func", smoother).__module__.startswith("pyamg")


@pytest.mark.parametrize("kind", ["classical", "blocks"])
@pytest.mark.parametrize("name", ["gauss_seidel", "block_gauss_seidel", "sor"])
@pytest.mark.parametrize("sweep", ["forward", "backward", "symmetric"])
def test_sweeps_are_replaced(package, kind, name, sweep):
    options = {"sweep": sweep, "iterations": 2} | ({"omega": 0.8} if name == "sor" else {})
    plain = solver_with(kind, (name, options))
    tuned = package.tune_multilevel(plain, **EAGER)
    assert is_pyamgs(plain.levels[0].presmoother)
    assert not is_pyamgs(tuned.levels[0].presmoother)
    assert not is_pyamgs(tuned.levels[0].postsmoother)
    check_same_convergence(tuned, plain)


@pytest.mark.parametrize(
    "smoother",
    ["jacobi", "chebyshev", None, ("block_gauss_seidel", {"Dinv": np.full((900, 2, 2), 1e-7)})],
)
def test_other_smoothers_are_kept(package, smoother):
    plain = solver_with("blocks", [smoother, "jacobi"])
    tuned = package.tune_multilevel(plain, **EAGER)
    assert tuned.levels[0].presmoother is plain.levels[0].presmoother
    check_same_convergence(tuned, plain)


def test_a_zero_on_the_diagonal_is_left_to_pyamg(package):
    plain = solver_with("classical", "gauss_seidel")
    plain.levels[0].A[0, 0] = 0
    tuned = package.tune_multilevel(plain, **EAGER)
    assert is_pyamgs(tuned.levels[0].presmoother)
    check_same_convergence(tuned, plain)


@pytest.mark.parametrize("kind", ["classical", "blocks"])
def test_it_is_still_a_whole_solver(package, kind):
    plain = copy.deepcopy(built(kind))
    tuned = package.tune_multilevel(package.tune_multilevel(plain, **EAGER), **EAGER)
    assert repr(tuned) == repr(plain)
    for options in {"accel": "cg"}, {"accel": "gmres", "cycle": "W"}, {"cycle": "F"}:
        check_same_convergence(tuned, plain, **options)
    for solver in tuned, plain:
        change_smoothers(solver, "gauss_seidel_ne", "gauss_seidel")
        solver.change_solve_matrix(1.1 * solver.levels[0].A)
    check_same_convergence(tuned, plain)


def test_a_levels_products_are_lartunes_and_its_copies_are_scipys(package):
    level = package.tune_multilevel(copy.deepcopy(built("blocks")), **EAGER).levels[0]
    for matrix in level.A, level.P, level.R:
        x, twin = wave(matrix.shape[1]), pickle.loads(pickle.dumps(matrix))
        assert type(twin) in (sp.bsr_matrix, sp.bsr_array)
        assert_same((2 * matrix) @ x, 2 * twin @ x)
        matrix.data[:] = 0
        assert_same(matrix @ x, twin @ x)


def test_a_smoother_can_be_set_by_hand(package):
    plain, tuned = (solver_with("classical", "gauss_seidel") for _ in range(2))
    for level in tuned.levels[:-1]:
        level.presmoother = level.postsmoother = package.smoother(level.A, **EAGER)
    check_same_convergence(tuned, plain)
