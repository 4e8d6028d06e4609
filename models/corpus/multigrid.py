"""The levels and transfers of PyAMG's hierarchies, and SuperLU's incomplete factors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyamg
import scipy.sparse.linalg

from .source import Maker, Matrix, side_for


def hierarchy(solver: Any) -> Iterator[tuple[str, Matrix]]:
    yield "transfer0", solver.levels[0].P
    yield "transfer1", solver.levels[0].R
    for number, level in enumerate(solver.levels[1:], 1):
        yield f"level{number}", level.A


def classical(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
    a = pyamg.gallery.poisson((side_for(nonzeros, 9.5, 3),) * 3, format="csr")
    return hierarchy(pyamg.ruge_stuben_solver(a, max_levels=4))


def anisotropic(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
    stencil = pyamg.gallery.diffusion_stencil_2d(epsilon=0.01, theta=np.pi / 8, type="FE")
    a = pyamg.gallery.stencil_grid(stencil, (side_for(nonzeros, 9, 2),) * 2, format="csr")
    yield "operator", a
    yield from hierarchy(pyamg.smoothed_aggregation_solver(a, max_levels=2))


def elastic(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
    a, modes = pyamg.gallery.linear_elasticity((side_for(nonzeros, 15, 2),) * 2)
    return hierarchy(pyamg.smoothed_aggregation_solver(a, modes, max_levels=2))


def factored(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
    a = pyamg.gallery.poisson((side_for(nonzeros, 24, 2),) * 2, format="csc")
    yield "factor0", scipy.sparse.linalg.spilu(a, drop_tol=1e-4, fill_factor=20).L


MAKERS: dict[str, Maker] = {
    "pyamg-classical": classical,
    "pyamg-anisotropic": anisotropic,
    "pyamg-elastic": elastic,
    "superlu-poisson": factored,
}
