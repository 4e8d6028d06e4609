"""What every operator does with its operands' shapes and types."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator

from lartune._blas import borrower
from lartune._plan import CsrArrays
from lartune._plans import real_type


class RealOperator(LinearOperator):  # type: ignore[misc]
    def __init__(self, matrix: CsrArrays) -> None:
        super().__init__(real_type(matrix.data.dtype), matrix.shape)

    def _apply_real(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        """To a vector or a block of the right length, in its own type: float32 or float64."""
        raise NotImplementedError

    def _apply(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.shape[0] != self.shape[not transposed]:
            raise ValueError(f"dimension mismatch: {self.shape} and {x.shape}")
        dtype = np.promote_types(self.dtype, x.dtype)
        real = x.real.astype(real_type(dtype), copy=False)
        y = borrower.call(self._apply_real, real, transposed)
        if dtype.kind == "c":
            y = y.astype(dtype)
            y.imag = borrower.call(self._apply_real, x.imag.astype(real.dtype), transposed)
        return y

    # From 1.18, SciPy also passes stacks of vectors and of blocks, along the leading axes.
    def _apply_vectors(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.ndim == 1 or x.shape == (self.shape[not transposed], 1):
            return self._apply(x.ravel(), transposed)
        return self._apply_blocks(x[..., np.newaxis], transposed)[..., 0]

    def _apply_blocks(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        if x.ndim <= 2:
            return self._apply(x, transposed)
        x = np.moveaxis(x, -2, 0)
        rows, *others = x.shape
        y = self._apply(x.reshape(rows, math.prod(others)), transposed)
        return np.moveaxis(y.reshape(len(y), *others), 0, -2)

    def _matvec(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._apply_vectors(np.asarray(x), transposed=False)

    def _rmatvec(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._apply_vectors(np.asarray(x), transposed=True)

    def _matmat(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._apply_blocks(np.asarray(x), transposed=False)

    def _rmatmat(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._apply_blocks(np.asarray(x), transposed=True)

    def _transpose(self) -> LinearOperator:
        """SciPy's own would copy each operand and result, to conjugate them."""
        return self.adjoint()
