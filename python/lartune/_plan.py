"""One plan of liblartune, on NumPy's arrays."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import threading
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lartune._library import TRIANGLE_LOWER, TRIANGLE_UPPER, Csr, Options, check, library

LONGEST_WAIT_AT_EXIT = 1  # seconds, for a daemon thread's call to return


class CsrArrays(NamedTuple):
    """A matrix, under SciPy's names but free of its classes. Pickles name this class."""

    shape: tuple[int, int]
    indptr: NDArray[Any]
    indices: NDArray[Any]
    data: NDArray[Any]


def packed(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Aligned and in C's order. np.require takes as long as a small product."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def converted(matrix: CsrArrays, dtype: np.dtype[Any]) -> CsrArrays:
    return CsrArrays(matrix.shape, matrix.indptr, matrix.indices, packed(matrix.data, dtype))


def view_of(matrix: CsrArrays) -> Csr:
    return Csr(
        size=ctypes.sizeof(Csr),
        rows=matrix.shape[0],
        cols=matrix.shape[1],
        offset_type=matrix.indptr.itemsize == 8,
        index_type=matrix.indices.itemsize == 8,
        value_type=matrix.data.dtype == np.float32,
        offsets=matrix.indptr.ctypes.data,
        indices=matrix.indices.ctypes.data,
        values=matrix.data.ctypes.data,
    )


class Handle:
    """A lartune_plan. A call holds it as an argument, so it cannot be destroyed under a call."""

    def __init__(self, matrix: CsrArrays, options: Options) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self.destroyed = threading.Event()
        self.lent = [matrix] if options.lends_arrays else []
        self._destroy = library().lartune_plan_destroy
        arguments = self._as_parameter_, view_of(matrix), options
        check(library().lartune_plan_create(*map(ctypes.byref, arguments)))

    def __del__(self) -> None:
        """weakref.finalize would not do, since it stops working before store_counts runs."""
        if self._as_parameter_:
            self._destroy(self._as_parameter_)
        self.destroyed.set()


class Plan:
    """Computes in float32 or float64. Callers check that their operands' lengths suit it."""

    def __init__(self, matrix: CsrArrays, dtype: np.dtype[Any], options: Options) -> None:
        self.dtype = dtype
        self.rows: int = matrix.shape[options.transposed]
        self._matrix = converted(matrix, dtype) if options.lends_arrays else matrix
        self._options = options
        self._handle: Handle | None = Handle(converted(self._matrix, dtype), options)
        self._spmv, self._spmm, self._sptrsv, self._relax = (
            getattr(library(), f"lartune_{name}_f{8 * dtype.itemsize}")
            for name in ("spmv", "spmm", "sptrsv", "relax")
        )
        if options.tunes_on_use:
            tuning_plans.add(self)

    def _open(self) -> Handle:
        handle = self._handle
        if handle is None:
            handle = self._handle = Handle(converted(self._matrix, self.dtype), self._options)
        return handle

    def close(self) -> None:
        """Destroys the library's plan, which stores its count of calls. Another call makes one."""
        if self._handle is not None:
            destroyed, self._handle = self._handle.destroyed, None
            destroyed.wait(LONGEST_WAIT_AT_EXIT)

    @property
    def description(self) -> str:
        handle = self._open()
        return str(library().lartune_plan_description(handle).decode(errors="replace"))

    @property
    def use(self) -> str:
        """What tells it from the matrix's other plans, for people."""
        options = self._options
        parts = (
            str(self.dtype),
            options.transposed and "transposed",
            options.columns and f"{options.columns} columns",
            {TRIANGLE_LOWER: "lower", TRIANGLE_UPPER: "upper"}.get(options.triangle),
        )
        return ", ".join(filter(None, parts))

    def update(self, matrix: CsrArrays) -> None:
        """Takes new values on the same pattern. Two updates must not run at once."""
        handle, new = self._open(), converted(matrix, self.dtype)
        handle.lent.append(new)
        check(library().lartune_plan_update(handle, ctypes.byref(view_of(new))))
        self._matrix = new if self._options.lends_arrays else matrix
        handle.lent[:] = [self._matrix]

    def save(self, manifest: bytes) -> None:
        check(library().lartune_plan_save(self._open(), manifest))

    def multiply(self, operand: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        """`out` has the result's shape and the plan's type, and is in C's order."""
        x = packed(operand, self.dtype)
        y = np.empty((self.rows, *x.shape[1:]), self.dtype) if out is None else out
        if x.ndim == 1:
            check(self._spmv(self._open(), 1, x.ctypes.data, 0, y.ctypes.data))
        else:
            k = x.shape[1]
            check(self._spmm(self._open(), k, 1, x.ctypes.data, k, 0, y.ctypes.data, k))
        return y

    def solve(self, operand: NDArray[Any]) -> NDArray[Any]:
        b = packed(operand, self.dtype)
        x = np.empty(self.rows, self.dtype)
        check(self._sptrsv(self._open(), 1, b.ctypes.data, x.ctypes.data))
        return x

    def relax(
        self, x: NDArray[Any], operand: NDArray[Any], sweep: int, iterations: int, omega: float
    ) -> None:
        """x has the plan's type, and is contiguous."""
        b = packed(operand, self.dtype)
        from_zero = not x[:1].any() and not x.any()  # which saves a pass over a triangle
        vectors = b.ctypes.data, x.ctypes.data
        check(self._relax(self._open(), sweep, iterations, omega, from_zero, *vectors))


tuning_plans: weakref.WeakSet[Plan] = weakref.WeakSet()


@atexit.register
def store_counts() -> None:
    plans = None
    while plans is None:
        with contextlib.suppress(RuntimeError):  # a daemon thread added one meanwhile
            plans = list(tuning_plans)
    for plan in plans:
        plan.close()
