"""The plans of one matrix: one for each type and problem, each made when it is first needed."""

from __future__ import annotations

import bisect
import ctypes
import functools
import numbers
import os
import threading
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import NDArray

from lartune._library import Options
from lartune._plan import CsrArrays, Plan

MOST_THREADS = 4096
MOST_CALLS = 2**62
USUAL_CALLS = 200  # an iterative solve's, since nobody tunes a matrix for a handful
SHARED_WIDTHS = 1, 16, 64  # the blocks from each of these up to the next share a plan

Path = Union[str, "os.PathLike[str]"]


class Settings(NamedTuple):
    """The options that all of a matrix's plans share. Pickles name this class."""

    manifest: bytes | None
    threads: int
    tunes_on_use: bool = False
    cache: bytes | None = None
    expected_calls: int = 0


def encoded(path: Path | None) -> bytes | None:
    """Absolute, since plans are made later. None and "" have their own meanings."""
    if not path:
        return None if path is None else b""
    if b"\0" in os.fsencode(path):
        raise ValueError(f"the path {path!r} has a null character")
    return os.fsencode(os.path.abspath(path))


def following(manifest: Path | None, threads: int) -> Settings:
    if not 0 <= threads <= MOST_THREADS:
        raise ValueError(f"threads is {threads}, not 0 to {MOST_THREADS}")
    return Settings(encoded(manifest), threads)


def tuning(calls: int | None, cache: Path | None, manifest: Path | None, threads: int) -> Settings:
    if calls is not None and not isinstance(calls, numbers.Real):
        raise TypeError(f"calls must be a number, not {type(calls).__name__}")
    if calls is not None and not calls >= 1:
        raise ValueError(f"calls is {calls}, but must be at least 1")
    expected = int(min(calls or USUAL_CALLS, MOST_CALLS))
    settings = following(manifest, threads)
    return settings._replace(tunes_on_use=True, cache=encoded(cache), expected_calls=expected)


@functools.cache
def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """That of a plan whose results have this type, or its real and imaginary parts."""
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"lartune computes in float32 or float64, not {dtype}")
    return np.dtype(np.float32 if dtype in (np.float32, np.complex64) else np.float64)


class Plans:
    """`matrix` is contiguous, and nobody changes it. `problem` has fields of lartune_options."""

    def __init__(self, matrix: CsrArrays, settings: Settings, **problem: int) -> None:
        self.matrix = matrix
        self.settings = settings
        self.problem = problem
        self._made: dict[tuple[Any, ...], Plan] = {}
        self._locks: dict[int, threading.Lock] = {}

    def _lock(self) -> threading.Lock:
        """Each process has its own, since a fork may come while another thread holds it."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def plan(
        self,
        dtype: np.dtype[Any],
        transposed: bool = False,
        columns: int = 0,
        require_tuned: bool = False,
        **problem: int,
    ) -> Plan:
        key = dtype, transposed, bisect.bisect(SHARED_WIDTHS, columns), *problem.items()
        if (plan := self._made.get(key)) is None:
            options = Options(
                size=ctypes.sizeof(Options),
                require_tuned=require_tuned,
                transposed=transposed,
                columns=columns,
                lends_arrays=self.settings.tunes_on_use,
                **self.settings._asdict(),
                **(problem or self.problem),
            )
            with self._lock():
                if key not in self._made:
                    self._made[key] = Plan(self.matrix, dtype, options)
                plan = self._made[key]
        return plan

    def made(self) -> list[Plan]:
        return list(self._made.values())

    def multiply(self, x: NDArray[Any], transposed: bool = False) -> NDArray[Any]:
        """x is a vector or a block of float32 or float64, in which the product is computed."""
        if x.shape[0] != self.matrix.shape[not transposed]:
            raise ValueError(f"dimension mismatch: {self.matrix.shape} and {x.shape}")
        return self.plan(x.dtype, transposed, max(x.shape[1], 1) if x.ndim == 2 else 0).multiply(x)

    def update(self, values: NDArray[Any]) -> None:
        """`values` are as many as the matrix's, and nobody changes them."""
        with self._lock():
            matrix = self.matrix._replace(data=values)
            for done, plan in enumerate(self.made()):
                try:
                    plan.update(matrix)
                except BaseException:  # those that took the new values are made again if needed
                    self._made = dict(list(self._made.items())[done:])
                    raise
            self.matrix = matrix

    def save(self, manifest: Path) -> None:
        for plan in self.made():
            plan.save(encoded(manifest) or b"")
