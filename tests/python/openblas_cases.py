"""Borrowing the threads of the wheels' two copies of OpenBLAS. test_python_pypi.py runs these."""

import ctypes
import importlib
import os
import sys
import time

import numpy as np
import pytest
import scipy.linalg.blas
import scipy.sparse as sp
from harness import run
from operands import PATIENCE, assert_same, convection, wave

A, X = convection(200), wave(40000)
DOTS = np.dot, scipy.linalg.blas.ddot
Lender = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
)


@pytest.fixture
def blas(package):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("with one core OpenBLAS starts no threads")
    return importlib.import_module("lartune._blas")


def repeat_until(is_done, step):
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        step()


def test_products_follow_the_pool_that_the_program_wakes(package, blas, monkeypatch):
    operator, pools = package.operator(A, "", threads=2), blas.find_pools()
    expected, environment = operator @ X, dict(os.environ)
    counts = [pool.count_threads() for pool in pools]
    for pool, dot in zip(pools, DOTS, strict=True):
        loans, sum_of_squares = [], dot(X, X)

        def lend(*arguments, loans=loans, own=Lender(pool.lender)):  # noqa: B008
            loans.append(arguments[0])
            return own(*arguments)

        def iterate(dot=dot, sum_of_squares=sum_of_squares):
            assert dot(X, X) == sum_of_squares
            assert np.array_equal(operator @ X, expected)

        monkeypatch.setattr(pool, "lender", Lender(lend))
        repeat_until(loans.__len__, iterate)
        assert set(loans) == {2}
    repeat_until(lambda: not any(pool.is_awake() for pool in pools), lambda: time.sleep(0.02))
    time.sleep(blas.LONGEST_SPIN)
    assert np.array_equal(operator @ X, expected)
    assert blas.borrower.pool is None
    assert ([pool.count_threads() for pool in pools], dict(os.environ)) == (counts, environment)


def test_numpys_pool_is_borrowed_where_threads_cannot_be_watched(
    package, blas, tmp_path, monkeypatch
):
    monkeypatch.setattr(blas, "TASKS", tmp_path)
    monkeypatch.setattr(blas.borrower, "reviewed", 0)
    inverse = package.triangular(A, calls=10**12, cache="")
    for _ in range(30):
        assert_same(sp.tril(A) @ (inverse @ X), X)
    assert blas.borrower.pool is blas.find_pools()[0]


FORKING_AND_EXITING = f"""
import os, signal, threading, numpy, scipy.sparse, lartune
from lartune._blas import borrower, find_pools
signal.alarm({PATIENCE})
operator, x = lartune.operator(scipy.sparse.identity(500000), "", threads=2), numpy.ones(500000)
borrower.pool, borrower.reviewed, progress = find_pools()[0], float("inf"), threading.Semaphore(0)
def keep_busy():
    while True:
        progress.release()
        operator @ x
threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(8):
    while progress.acquire(blocking=False):
        pass
    progress.acquire()
    if not os.fork():
        signal.alarm({PATIENCE})
        os._exit(bool((operator @ x) @ x != len(x)))
    print(os.wait()[1], end="")
"""


@pytest.mark.usefixtures("blas")
def test_a_fork_and_the_exit_wait_for_borrowed_threads(site):
    assert run(sys.executable, "-B", "-c", FORKING_AND_EXITING, cwd=site).stdout == "0" * 8
