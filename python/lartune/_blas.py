"""Runs products on OpenBLAS's threads while the program keeps those awake.

After each call OpenBLAS's threads spin for up to 2^28 cycles, and OpenMP's do much the same. So a
solver that alternates the two has twice as many busy threads as cores. Borrowing leaves one set,
and changes none of OpenBLAS's settings. NumPy's and SciPy's wheels each have their own OpenBLAS.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import math
import os
import pathlib
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

from lartune._library import library
from lartune._symbols import find_beside, place_of

LINKED_TO_BLAS = "numpy.linalg._umath_linalg", "scipy.linalg.cython_blas"
NAME_FORMS = "openblas_{}", "openblas_{}64_", "scipy_openblas_{}", "scipy_openblas_{}64_"
USES_PTHREADS = 1  # from openblas_get_parallel; a build for OpenMP shares its threads already
LONGEST_SPIN = 0.3  # seconds
REVIEW_INTERVAL = 0.02
TASKS = pathlib.Path("/proc/self/task")

Result = TypeVar("Result")


def waiting_address(thread: str) -> int:
    """A sleeping thread's futex, which is its system call's first argument; see proc(5)."""
    with contextlib.suppress(OSError, IndexError, ValueError):
        return int((TASKS / thread / "syscall").read_bytes().split()[1], 16)
    return 0


class Pool:
    """The threads of one OpenBLAS. Each sleeps on its own futex, in an array in that library."""

    def __init__(self, lender: int, count_threads: Callable[[], int]) -> None:
        self.lender = lender
        self.count_threads = count_threads
        self.last_borrowed = -math.inf
        self._base = place_of(lender).base
        self._first_worker = ""  # which has a share of every job

    def _holds(self, address: int) -> bool:
        return bool(place_of(address).base == self._base)

    def is_awake(self) -> bool:
        if self.count_threads() < 2:
            return False
        if self._first_worker and self._holds(waiting_address(self._first_worker)):
            return False
        waits = ((waiting_address(thread), thread) for thread in os.listdir(TASKS))
        sleepers = [wait for wait in waits if self._holds(wait[0])]
        if len(sleepers) < self.count_threads() - 1:
            return True
        self._first_worker = min(sleepers, default=(0, ""))[1]
        return False


@functools.cache
def find_pools() -> list[Pool]:
    pools = {}
    for module, form in itertools.product(LINKED_TO_BLAS, NAME_FORMS):
        with contextlib.suppress(KeyError, AttributeError, OSError):
            linked = ctypes.CDLL(sys.modules[module].__file__)
            count_threads = linked[form.format("get_num_threads")]
            if linked[form.format("get_parallel")]() == USES_PTHREADS and (
                lender := find_beside(count_threads, "gotoblas_pthread")
            ):
                pools[lender] = Pool(lender, count_threads)
    return list(pools.values())


class Borrower:
    """Follows the pool that the program woke last. Threads may race here: any choice is right."""

    def __init__(self) -> None:
        self.pool: Pool | None = None
        self.reviewed = -math.inf

    def review(self, now: float) -> None:
        """A pool that was borrowed lately is awake in any case, so that says nothing."""
        self.reviewed = now
        rested = [pool for pool in find_pools() if now - pool.last_borrowed > LONGEST_SPIN]
        if not os.access(TASKS / str(os.getpid()) / "syscall", os.R_OK):
            self.pool = next(iter(find_pools()), None)  # NumPy's, which most solvers use
        elif woken := next(filter(Pool.is_awake, rested), None):
            self.pool = woken
        elif self.pool in rested:
            self.pool = None

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if (now := time.monotonic()) - self.reviewed > REVIEW_INTERVAL:
            self.review(now)
        pool = self.pool
        if pool is None:
            return function(*arguments)
        try:
            library().lartune_borrow_threads(pool.lender, pool.count_threads())
            return function(*arguments)
        finally:
            library().lartune_borrow_threads(None, 0)
            pool.last_borrowed = time.monotonic()


borrower = Borrower()
