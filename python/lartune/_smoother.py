"""Gauss-Seidel and SOR, called as PyAMG calls its smoothers."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lartune._library import RELAX_BLOCKS, SWEEPS
from lartune._plan import CsrArrays
from lartune._plans import Path, Plans, Settings, tuning
from lartune._sparse import copy_of
from lartune._tuning import Tuning

LARGEST_INT = 2**31 - 1


class Sweeps(NamedTuple):
    """What one call of a smoother does."""

    direction: str
    iterations: int
    omega: float

    def check(self) -> None:
        if self.direction not in SWEEPS:
            raise ValueError(f"sweep is {self.direction!r}, not one of {', '.join(SWEEPS)}")
        if not 0 <= operator.index(self.iterations) <= LARGEST_INT:
            raise ValueError(f"iterations is {self.iterations}, not 0 to {LARGEST_INT}")
        if not math.isfinite(self.omega):
            raise ValueError(f"omega is {self.omega}, but must be finite")

    def run(self, plans: Plans, x: NDArray[Any], b: NDArray[Any]) -> None:
        rows = plans.matrix.shape[0]
        if not isinstance(x, np.ndarray) or x.dtype not in (np.float32, np.float64):
            raise TypeError(
                "x must be an array of float32 or float64, since it is changed in place"
            )
        if not {x.shape, np.shape(b)} <= {(rows,), (rows, 1)}:
            raise ValueError(f"dimension mismatch: {rows} rows, x {x.shape} and b {np.shape(b)}")
        if not x.flags.carray:
            raise ValueError("x must be contiguous and writeable")
        b = np.asarray(b).astype(x.dtype, casting="same_kind", copy=np.may_share_memory(x, b))
        if self.iterations > 0:
            plans.plan(x.dtype).relax(x, b, SWEEPS[self.direction], self.iterations, self.omega)


def relaxation_plans(matrix: CsrArrays, settings: Settings, blocksize: int) -> Plans:
    if not 1 <= operator.index(blocksize) <= LARGEST_INT:
        raise ValueError(f"blocksize is {blocksize}, not 1 to {LARGEST_INT}")
    return Plans(matrix, settings, relaxation=RELAX_BLOCKS, block_size=blocksize)


class Smoother(Tuning):
    def __init__(
        self, matrix: CsrArrays, settings: Settings, blocksize: int, sweeps: Sweeps
    ) -> None:
        sweeps.check()
        super().__init__(relaxation_plans(matrix, settings, blocksize), blocksize, sweeps)
        self._sweeps = sweeps

    def __call__(self, matrix: Any, x: NDArray[Any], b: NDArray[Any]) -> None:
        """Improves x in place. It relaxes with its own copy of the matrix, and ignores this one."""
        self._sweeps.run(self._plans, x, b)


def smoother(
    matrix: Any,
    *,
    sweep: str = "forward",
    iterations: int = 1,
    omega: float = 1.0,
    blocksize: int = 1,
    calls: int | None = None,
    cache: Path | None = None,
    manifest: Path | None = None,
) -> Smoother:
    """A function of (A, x, b) that improves x by SOR, for a level of PyAMG's.

    `sweep` is "forward", "backward" or "symmetric". An `omega` of 1 gives Gauss-Seidel, and
    `blocksize` rows are solved at a time. The other keywords are those of `tune`.
    """
    settings = tuning(calls, cache, manifest, threads=0)
    sweeps = Sweeps(sweep, iterations, omega)
    return Smoother(copy_of(matrix, square=True), settings, blocksize, sweeps)
