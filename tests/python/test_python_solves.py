"""Triangular solves, pairs of factors and smoothers, against dense algebra."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from operands import assert_same, convection, wave

A = convection(12)
DENSE, B = A.toarray(), wave(144)
EAGER = {"calls": 10**12, "cache": ""}


def check_inverse(inverse, dense):
    for b in B, B * (1 - 2j), wave(144, 3), B[::-1]:
        assert_same(inverse @ b, np.linalg.solve(dense, b), 1000)
        assert_same(inverse.T @ b, np.linalg.solve(dense.T, b), 1000)
    assert_same(inverse.solve(B), np.linalg.solve(dense, B), 1000)
    assert_same(inverse.solve(B, "T"), np.linalg.solve(dense.T, B), 1000)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("unit", [False, True])
def test_a_triangle_is_solved(package, lower, unit):
    inverse = package.triangular(A / 4, lower, unit_diagonal=unit, **EAGER)
    for scale in 1 / 4, 1 / 3:
        dense = (np.tril if lower else np.triu)(scale * DENSE)
        if unit:
            np.fill_diagonal(dense, 1)
        for _ in range(3):
            check_inverse(inverse, dense)
        inverse.update(A / 3)
    check_inverse(pickle.loads(pickle.dumps(inverse)), dense)


def test_a_refused_update_changes_nothing(package):
    inverse, singular = package.triangular(A, **EAGER), A.copy()
    check_inverse(inverse, np.tril(DENSE))
    singular.data[0] = 0
    with pytest.raises(ValueError, match="diagonal"):
        inverse.update(singular)
    check_inverse(inverse, np.tril(DENSE))


def test_two_factors_are_solved_whatever_their_diagonals(package, tmp_path):
    lower, upper = sp.diags(2 + B) @ sp.tril(A), sp.triu(A)
    inverse = package.preconditioner(lower, upper, **EAGER)
    for _ in range(3):
        check_inverse(inverse, (lower @ upper).toarray())
    inverse.update(sp.tril(A), 3 * upper)
    check_inverse(pickle.loads(pickle.dumps(inverse)), (sp.tril(A) @ (3 * upper)).toarray())
    inverse.save(tmp_path / "a.lartune.json")
    assert '"lu"' in (tmp_path / "a.lartune.json").read_text()


@pytest.mark.parametrize("factor", [sla.splu, lambda a: sla.spilu(a, drop_tol=1e-3)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_superlus_factors_keep_their_permutations(package, factor, dtype):
    a = (sp.diags(3.0**B) @ A)[np.random.default_rng(1).permutation(144)].tocsc()
    factors, b = factor(a.astype(dtype)), B.astype(dtype)
    assert not np.array_equal(factors.perm_r, factors.perm_c)
    inverse = package.preconditioner(factors, **EAGER)
    for trans in "NT":
        assert_same(inverse.solve(b, trans), factors.solve(b, trans), 1000)
    inverse.update(doubled := factor((2 * a).astype(dtype)))
    assert_same(pickle.loads(pickle.dumps(inverse)) @ b, doubled.solve(b), 1000)
    with pytest.raises(ValueError, match="permutations"):
        inverse.update(factors.L, factors.U)


def test_a_preconditioner_serves_scipys_solvers(package):
    factors = sla.spilu(A.tocsc(), drop_tol=0.1)
    plain = sla.LinearOperator(A.shape, factors.solve, lambda b: factors.solve(b, "T"), dtype=float)
    identity = sla.aslinearoperator(sp.identity(144))
    for solver in sla.bicg, sla.bicgstab, sla.qmr:
        counts = []
        for inverse in plain, package.preconditioner(factors, **EAGER):
            given = {"M1": inverse, "M2": identity} if solver is sla.qmr else {"M": inverse}
            steps = []
            x, status = solver(package.tune(A, **EAGER), B, atol=0, callback=steps.append, **given)
            assert status == 0
            assert np.linalg.norm(A @ x - B) < 1e-3
            counts.append(len(steps))
        assert counts[0] == counts[1]


def relaxed(dense, x, sweep, omega, blocksize):
    x, starts = x.copy(), list(range(0, len(x), blocksize))
    order = {"forward": starts, "backward": starts[::-1], "symmetric": starts + starts[::-1]}
    for rows in (slice(start, start + blocksize) for start in 2 * order[sweep]):
        x[rows] += omega * np.linalg.solve(dense[rows, rows], B[rows] - dense[rows] @ x)
    return x


@pytest.mark.parametrize("sweep", ["forward", "backward", "symmetric"])
@pytest.mark.parametrize(("omega", "blocksize"), [(1, 1), (1.3, 1), (0.8, 5)])
def test_a_smoother_sweeps(package, sweep, omega, blocksize):
    kind = {"sweep": sweep, "omega": omega, "blocksize": blocksize}
    smooth = package.smoother(A / 2, iterations=2, **kind, **EAGER)
    smooth.update(A)
    for start in np.zeros(144), np.arange(144.0), B:
        expected = relaxed(DENSE, start, **kind)
        for x in start.copy(), start.astype(np.float32)[:, np.newaxis]:
            smooth(A, x, B)
            assert_same(x.ravel(), expected.astype(x.dtype))
    x = B.copy()
    pickle.loads(pickle.dumps(smooth))(A, x, x)
    assert_same(x, expected)


def test_bad_systems_are_named(package):
    lower, upper, hollow = sp.tril(A), sp.triu(A), sp.tril(A, -1)
    smooth = package.smoother(A)
    for call, kind, cause in [
        (lambda: package.triangular(A[1:]), ValueError, "square"),
        (lambda: package.triangular(hollow), ValueError, "diagonal"),
        (lambda: package.triangular(A).solve(B, "X"), ValueError, "trans"),
        (lambda: package.triangular(A) @ B[1:], ValueError, "mismatch"),
        (lambda: package.preconditioner(A), TypeError, "both L and U"),
        (lambda: package.preconditioner(upper, lower), ValueError, "triangular"),
        (lambda: package.preconditioner(hollow, upper), ValueError, "row 0"),
        (lambda: package.preconditioner(lower, hollow.T), ValueError, "diagonal"),
        (lambda: package.preconditioner(lower, sp.identity(3)), ValueError, "shapes"),
        (lambda: package.preconditioner(sla.splu(1j * A.tocsc())), TypeError, "complex"),
        (lambda: package.smoother(hollow), ValueError, "diagonal"),
        (lambda: package.smoother(A, sweep="up"), ValueError, "sweep"),
        (lambda: package.smoother(A, iterations=-1), ValueError, "iterations"),
        (lambda: package.smoother(A, omega=np.nan), ValueError, "omega"),
        (lambda: package.smoother(A, blocksize=0), ValueError, "blocksize"),
        (lambda: smooth(A, B[1:], B), ValueError, "mismatch"),
        (lambda: smooth(A, B[::-1], B), ValueError, "contiguous"),
        (lambda: smooth(A, B.astype(int), B), TypeError, "float64"),
        (lambda: smooth(A, B.copy(), 1j * B), TypeError, "complex"),
        (lambda: package.tune_multilevel(A), TypeError, "MultilevelSolver"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
