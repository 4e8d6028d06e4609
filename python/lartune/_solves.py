"""Operators that solve with a triangle, or with a pair of factors."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse.linalg import SuperLU

from lartune._library import TRIANGLE_BOTH, TRIANGLE_LOWER, TRIANGLE_UPPER
from lartune._linear import RealOperator
from lartune._plan import CsrArrays
from lartune._plans import Path, Plans, Settings, real_type, tuning
from lartune._sparse import check_sparse, copy_of
from lartune._tuning import Tuning

# SuperLU's perm_r and perm_c: each row's and column's place in the factors.
Permutations = tuple[NDArray[Any], NDArray[Any]]


class Inverse(Tuning, RealOperator):
    def __init__(self, plans: Plans, *arguments: Any) -> None:
        RealOperator.__init__(self, plans.matrix)
        Tuning.__init__(self, plans, *arguments)

    def _solve(self, b: NDArray[Any], transposed: bool) -> NDArray[Any]:
        raise NotImplementedError

    def _apply_real(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.ndim == 1:
            return self._solve(x, transposed)
        solutions = np.empty(x.shape, x.dtype, order="F")
        for column in range(x.shape[1]):
            solutions[:, column] = self._solve(x[:, column], transposed)
        return solutions

    def solve(self, b: Any, trans: str = "N") -> Any:
        """As SuperLU's: `trans` is "N", or else "T" or "H" for the transposed system."""
        if trans not in ("N", "T", "H"):
            raise ValueError(f'trans is {trans!r}, not "N", "T" or "H"')
        return (self if trans == "N" else self.T) @ b


class TriangleInverse(Inverse):
    def __init__(self, matrix: CsrArrays, settings: Settings, lower: bool, unit: bool) -> None:
        triangle = TRIANGLE_LOWER if lower else TRIANGLE_UPPER
        super().__init__(
            Plans(matrix, settings, triangle=triangle, unit_diagonal=unit), lower, unit
        )

    def _solve(self, b: NDArray[Any], transposed: bool) -> NDArray[Any]:
        return self._plans.plan(b.dtype, transposed).solve(b)


class FactorsInverse(Inverse):
    """Its matrix holds U, and below the diagonal an L whose own diagonal is 1."""

    def __init__(self, factors: CsrArrays, settings: Settings, places: Permutations | None) -> None:
        super().__init__(Plans(factors, settings, triangle=TRIANGLE_BOTH), places)
        self._places = places
        self._sources = places and (np.argsort(places[0]), np.argsort(places[1]))

    def _solve_factors(self, b: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if not transposed:
            return self._plans.plan(b.dtype).solve(b)
        # A plan for both factors is never transposed.
        upper = self._plans.plan(b.dtype, transposed, triangle=TRIANGLE_UPPER)
        lower = self._plans.plan(b.dtype, transposed, triangle=TRIANGLE_LOWER, unit_diagonal=True)
        return lower.solve(upper.solve(b))

    def _solve(self, b: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if not (self._places and self._sources):
            return self._solve_factors(b, transposed)
        x = self._solve_factors(b.take(self._sources[transposed]), transposed)
        return x.take(self._places[not transposed])

    def update(self, matrix: Any, upper: Any = None) -> None:
        """Takes factors as `preconditioner` does, with the same patterns and permutations."""
        factors, places = merged_factors(matrix, upper)
        if not np.array_equal(places or (), self._places or ()):
            raise ValueError("the new factors have other permutations, so they must be tuned anew")
        super().update(factors)


def merged(lower: Any, upper: Any) -> Any:
    """With D the diagonal of L, L U = (L / D) (D U). Stored zeros stay, as part of the pattern."""
    for factor in lower, upper:
        check_sparse(factor, square=True)
    if lower.shape != upper.shape:
        raise ValueError(f"the factors' shapes differ: {lower.shape} and {upper.shape}")
    diagonal = lower.diagonal().astype(real_type(np.result_type(lower.dtype, upper.dtype)))
    if not diagonal.all():
        raise ValueError(f"L's diagonal is missing or zero in row {np.argmin(diagonal != 0)}")
    lower, upper = lower.tocoo(), upper.tocoo()
    below, kept = lower.row > lower.col, upper.row <= upper.col
    if lower.data[lower.row < lower.col].any() or upper.data[~kept].any():
        raise ValueError("L must be lower triangular, and U upper triangular")
    rows, cols = (lower.row[below], upper.row[kept]), (lower.col[below], upper.col[kept])
    values = lower.data[below] / diagonal[cols[0]], upper.data[kept] * diagonal[rows[1]]
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(cols))
    return scipy.sparse.coo_matrix(entries, lower.shape)


def merged_factors(first: Any, upper: Any) -> tuple[Any, Permutations | None]:
    if isinstance(first, SuperLU) != (upper is None):
        raise TypeError("either the result of spilu or splu is needed, or both L and U")
    if upper is not None:
        return merged(first, upper), None
    return merged(first.L, first.U), (first.perm_r.astype(np.intp), first.perm_c.astype(np.intp))


def triangular(
    matrix: Any,
    lower: bool = True,
    *,
    unit_diagonal: bool = False,
    calls: int | None = None,
    cache: Path | None = None,
    manifest: Path | None = None,
    threads: int = 0,
) -> TriangleInverse:
    """A LinearOperator that solves with a matrix's lower or upper triangle, and ignores the other.

    With `unit_diagonal` the stored diagonal is taken as 1. The other keywords are those of `tune`.
    """
    settings = tuning(calls, cache, manifest, threads)
    return TriangleInverse(copy_of(matrix, square=True), settings, bool(lower), bool(unit_diagonal))


def preconditioner(
    factors: Any,
    upper: Any = None,
    /,
    *,
    calls: int | None = None,
    cache: Path | None = None,
    manifest: Path | None = None,
    threads: int = 0,
) -> FactorsInverse:
    """A LinearOperator that solves L U x = b, for the argument M of SciPy's solvers.

    It takes L and U, or the result of `spilu` or `splu`. The keywords are those of `tune`.
    """
    settings = tuning(calls, cache, manifest, threads)
    both, places = merged_factors(factors, upper)
    return FactorsInverse(copy_of(both), settings, places)
