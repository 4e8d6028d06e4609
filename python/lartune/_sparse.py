"""Checks and copies SciPy's sparse matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from lartune._plan import CsrArrays
from lartune._plans import real_type


def check_sparse(matrix: Any, square: bool = False) -> None:
    if not scipy.sparse.issparse(matrix) or matrix.ndim != 2:
        raise TypeError(f"a 2-D SciPy sparse matrix is needed, not {type(matrix).__name__}")
    if matrix.dtype.kind == "c":
        raise TypeError("complex matrices are not supported")
    if square and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a square matrix is needed, not one of shape {matrix.shape}")


def copy_of(matrix: Any, square: bool = False) -> CsrArrays:
    check_sparse(matrix, square)
    own = matrix.tocsr(copy=True)
    own.check_format(full_check=False)  # the arrays' lengths, which the library cannot see
    values = own.data.astype(real_type(own.dtype), copy=False)
    return CsrArrays(own.shape, own.indptr, own.indices, values)


def have_one_pattern(a: Any, b: Any) -> bool:
    return np.array_equal(a.indptr, b.indptr) and np.array_equal(a.indices, b.indices)


def values_for(old: CsrArrays, matrix: Any) -> NDArray[Any]:
    """A copy of the matrix's values, in the order of `old`, whose pattern it must have."""
    check_sparse(matrix)
    new, dtype = matrix.tocsr(), old.data.dtype
    if real_type(new.dtype) != dtype:
        raise TypeError(f"the new values are of {new.dtype}, not {dtype}")
    if new.shape == old.shape and len(new.data) == len(old.data):
        if have_one_pattern(old, new):
            return np.array(new.data, dtype)
        # Many of SciPy's functions sort their argument's rows in place.
        tags = np.arange(len(old.data)), old.indices, old.indptr
        places, new = (
            scipy.sparse.csr_matrix(tags, old.shape).sorted_indices(),
            new.sorted_indices(),
        )
        if have_one_pattern(places, new):
            values = np.empty_like(old.data)
            values[places.data] = new.data
            return values
    raise ValueError("the new matrix has another pattern, so it must be tuned anew")
