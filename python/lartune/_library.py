"""liblartune, through ctypes. The constants and structs mirror lartune.h."""

from __future__ import annotations

import ctypes
import functools
import pathlib

OK, INVALID_INPUT, OUT_OF_MEMORY, NOT_TUNED = range(4)
TRIANGLE_LOWER, TRIANGLE_UPPER, TRIANGLE_BOTH = 1, 2, 3
RELAX_BLOCKS = 1
SWEEPS = {"symmetric": 0, "forward": 1, "backward": 2}


class NotTunedError(Exception):
    pass


class Csr(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("rows", ctypes.c_int64),
        ("cols", ctypes.c_int64),
        ("base", ctypes.c_int),
        ("offset_type", ctypes.c_int),
        ("index_type", ctypes.c_int),
        ("value_type", ctypes.c_int),
        ("offsets", ctypes.c_void_p),
        ("indices", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("manifest", ctypes.c_char_p),
        ("threads", ctypes.c_int),
        ("values", ctypes.c_int),
        ("vectors", ctypes.c_int),
        ("require_tuned", ctypes.c_int),
        ("target", ctypes.c_int),
        ("stream", ctypes.c_void_p),
        ("transposed", ctypes.c_int64),
        ("columns", ctypes.c_int),
        ("layout", ctypes.c_int),
        ("triangle", ctypes.c_int),
        ("unit_diagonal", ctypes.c_int),
        ("relaxation", ctypes.c_int),
        ("block_size", ctypes.c_int),
        ("inverted_pivots", ctypes.c_int64),
        ("tunes_on_use", ctypes.c_int64),
        ("cache", ctypes.c_char_p),
        ("expected_calls", ctypes.c_int64),
        ("lends_arrays", ctypes.c_int64),
    )


@functools.cache
def library() -> ctypes.CDLL:
    """Opened late, so that it shares PyTorch's OpenMP threads whichever is imported first."""
    loaded = ctypes.CDLL(str(pathlib.Path(__file__).with_name("liblartune.so")))
    pointer, count, integer = ctypes.c_void_p, ctypes.c_int64, ctypes.c_int
    for suffix, real in ("f64", ctypes.c_double), ("f32", ctypes.c_float):
        block = real, pointer, count
        for name, arguments in {
            "spmv": (real, pointer, real, pointer),
            "spmm": (count, *block, *block),
            "sptrsv": (real, pointer, pointer),
            "relax": (integer, integer, real, integer, pointer, pointer),
        }.items():
            getattr(loaded, f"lartune_{name}_{suffix}").argtypes = pointer, *arguments
    loaded.lartune_plan_description.restype = loaded.lartune_last_error.restype = ctypes.c_char_p
    loaded.lartune_borrow_threads.argtypes = pointer, integer
    loaded.lartune_plan_destroy.restype = loaded.lartune_borrow_threads.restype = None
    return loaded


def check(status: int) -> None:
    if status != OK:
        kind = {OUT_OF_MEMORY: MemoryError, NOT_TUNED: NotTunedError}.get(status, ValueError)
        raise kind(library().lartune_last_error().decode(errors="replace"))
