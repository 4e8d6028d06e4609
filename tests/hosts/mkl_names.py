"""Calls oneMKL under every name of each routine, as a program that is linked to it would.

usage: mkl_names.py LIBMKL_RT

It makes one handle for each value type, width and language, and checks each product.
"""

import ctypes
import itertools
import sys

import numpy as np
import scipy.sparse as sp

PLAIN, GENERAL, TRIANGULAR, LOWER, NON_UNIT, AGGRESSIVE, ROW_MAJOR = 10, 20, 23, 40, 50, 81, 101
SYMMETRIC, N = 21, 500

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
program = ctypes.CDLL(None)


class Descriptor(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int) for name in ("type", "mode", "diag"))


def exercise(letter, wide, fortran):
    real = {"d": ctypes.c_double, "s": ctypes.c_float}[letter]
    integer = ctypes.c_int64 if wide else ctypes.c_int32

    def call(routine, *arguments):
        """Arrays are always passed by address, and in Fortran so is everything else."""
        name = f"mkl_sparse_{routine.replace('?', letter)}{'_64' if wide else ''}"
        passed = [
            a.ctypes
            if isinstance(a, np.ndarray)
            else ctypes.byref(a)
            if fortran and a is not None
            else a
            for a in arguments
        ]
        assert getattr(program, name.upper() if fortran else name)(*passed) == 0, name

    def multiply(rounds):
        expected = 2 * (sp.csr_matrix((values, a.indices, a.indptr)) @ x) + 0.5
        for routine in ["?_mv", "?_dotmv"] * rounds:
            y, dot = np.ones(N, real), np.zeros(1, real)
            operands = operation, real(2), handle, general, x, real(0.5), y
            call(routine, *operands, *[dot][: routine == "?_dotmv"])
            np.testing.assert_allclose(y, expected, rtol=1e-5)
        np.testing.assert_allclose(dot, x @ expected, rtol=1e-4)

    def multiply_block():
        block, y = np.outer(x, [1, 2, 3]).astype(real), np.ones((N, 3), real)
        inputs = ctypes.c_int(ROW_MAJOR), block, integer(3), integer(3)
        call("?_mm", operation, real(2), handle, general, *inputs, real(0.5), y, integer(3))
        expected = 2 * (sp.csr_matrix((values, a.indices, a.indptr)) @ block) + 0.5
        np.testing.assert_allclose(y, expected, rtol=1e-5)

    a = (sp.random(N, N, 0.02, random_state=1) + sp.identity(N)).tocsr().sorted_indices()
    offsets, indices = a.indptr.astype(integer), a.indices.astype(integer)
    values, x = a.data.astype(real), np.linspace(0, 1, N, dtype=real)
    operation, general, made = ctypes.c_int(PLAIN), Descriptor(GENERAL), np.zeros(1, np.uintp)
    shape = ctypes.c_int(0), integer(N), integer(N)
    call("?_create_csr", made, *shape, offsets, offsets[1:], indices, values)
    handle = ctypes.c_void_p(int(made[0]))
    call("order", handle)
    call("set_memory_hint", handle, ctypes.c_int(AGGRESSIVE))
    multiply(2)
    call("?_export_csr", handle, *(np.zeros(1, np.int64) for _ in range(7)))
    values[1] += 1
    multiply(1)
    call("set_mv_hint", handle, operation, general, integer(1000))
    call("set_dotmv_hint", handle, operation, general, integer(1000))
    call(
        "set_mm_hint",
        handle,
        operation,
        general,
        ctypes.c_int(ROW_MAJOR),
        integer(3),
        integer(1000),
    )
    lower, solution = Descriptor(TRIANGULAR, LOWER, NON_UNIT), np.zeros(N, real)
    call("set_sv_hint", handle, operation, lower, integer(1000))
    mirrored = Descriptor(SYMMETRIC, LOWER, NON_UNIT)
    call("set_symgs_hint", handle, operation, mirrored, integer(1000))
    call("optimize", handle)
    call("?_trsv", operation, real(2), handle, lower, x, solution)
    triangle = sp.tril(sp.csr_matrix((values, a.indices, a.indptr)))
    np.testing.assert_allclose(triangle @ solution, 2 * x, atol=1e-3)
    call("?_symgs", operation, handle, mirrored, real(0), x, solution)
    np.testing.assert_allclose(triangle @ (triangle.T @ solution / a.diagonal()), x, atol=1e-3)
    multiply_block()
    multiply(1)
    values[1] = 5
    call("?_update_values", handle, integer(0), None, None, values)
    multiply(33)
    values[0] = 7
    call("?_set_value", handle, integer(0), integer(0), real(7))
    multiply(33)
    call("destroy", handle)


for form in itertools.product("ds", (False, True), (False, True)):
    exercise(*form)
