from __future__ import annotations

import math
import os
import warnings
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator

from lartune._blas import borrower
from lartune._library import NotTunedError
from lartune._plan import CsrArrays, Plan
from lartune._plans import Plans, Settings, following, real_type

PICKLED = "_matrix", "_manifest", "_threads", "description"


class NotTunedWarning(RuntimeWarning):
    """The manifest has no usable plan for the matrix, so the default kernel is used."""


class TunedOperator(LinearOperator):  # type: ignore[misc]
    def __init__(self, matrix: CsrArrays, manifest: bytes | None, threads: int) -> None:
        self._keep(matrix, manifest, threads)
        try:
            plan = self._plan(self.dtype, transposed=False, require_tuned=bool(manifest))
        except NotTunedError as error:
            warnings.warn(str(error), NotTunedWarning, stacklevel=3)
            plan = self._plan(self.dtype, transposed=False)
        self.description = plan.description

    def _keep(self, matrix: CsrArrays, manifest: bytes | None, threads: int) -> None:
        super().__init__(real_type(matrix.data.dtype), matrix.shape)
        self._matrix = matrix  # for the plans that are made later
        self._manifest = manifest
        self._threads = threads
        self._plans = Plans(matrix, Settings(manifest, threads))

    # What SciPy keeps in an operator changes between its versions, so a pickle holds none of it.
    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._keep(state["_matrix"], state["_manifest"], state["_threads"])
        self.description = state["description"]

    def _plan(
        self, dtype: np.dtype[Any], transposed: bool, columns: int = 0, require_tuned: bool = False
    ) -> Plan:
        return self._plans.plan(dtype, transposed, columns, require_tuned)

    def _multiply(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.shape[0] != self.shape[not transposed]:
            raise ValueError(f"dimension mismatch: {self.shape} and {x.shape}")
        dtype = np.promote_types(self.dtype, x.dtype)
        plan = self._plan(real_type(dtype), transposed, max(x.shape[1], 1) if x.ndim == 2 else 0)
        if dtype.kind != "c":
            return borrower.call(plan.multiply, x)
        y = borrower.call(plan.multiply, x.real).astype(dtype)
        y.imag = borrower.call(plan.multiply, x.imag)
        return y

    # From 1.18, SciPy also passes stacks of vectors and of blocks, along the leading axes.
    def _multiply_vectors(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.ndim == 1 or x.shape == (self.shape[not transposed], 1):
            return self._multiply(x.ravel(), transposed)
        return self._multiply_blocks(x[..., np.newaxis], transposed)[..., 0]

    def _multiply_blocks(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.ndim <= 2:
            return self._multiply(x, transposed)
        x = np.moveaxis(x, -2, 0)
        rows, *others = x.shape
        y = self._multiply(x.reshape(rows, math.prod(others)), transposed)
        return np.moveaxis(y.reshape(len(y), *others), 0, -2)

    def _matvec(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._multiply_vectors(np.asarray(x), transposed=False)

    def _rmatvec(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._multiply_vectors(np.asarray(x), transposed=True)

    def _matmat(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._multiply_blocks(np.asarray(x), transposed=False)

    def _rmatmat(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._multiply_blocks(np.asarray(x), transposed=True)


def operator(
    matrix: Any, manifest: str | os.PathLike[str] | None = None, *, threads: int = 0
) -> TunedOperator:
    """A LinearOperator for a copy of a real SciPy sparse matrix, of any format.

    `manifest` is a file from `lartune tune`, or a folder of them; None takes $LARTUNE_MANIFESTS.
    `threads` of 0 takes OpenMP's default. The result's `description` says which kernel runs.
    """
    if not scipy.sparse.issparse(matrix) or matrix.ndim != 2:
        raise TypeError(f"a 2-D SciPy sparse matrix is needed, not {type(matrix).__name__}")
    if matrix.dtype.kind == "c":
        raise TypeError("complex matrices are not supported")
    path = following(manifest, threads).manifest
    own = matrix.tocsr(copy=True)
    own.check_format(full_check=False)  # the arrays' lengths, which the library cannot see
    return TunedOperator(CsrArrays(own.shape, own.indptr, own.indices, own.data), path, threads)
