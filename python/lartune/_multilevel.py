"""Tunes a whole solver of PyAMG's, without importing PyAMG."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from lartune._plan import CsrArrays
from lartune._plans import Path, Plans, Settings, tuning
from lartune._smoother import Sweeps, relaxation_plans
from lartune._sparse import copy_of
from lartune._tune import TuningOperator

FEWEST_ENTRIES = 10_000  # a smaller product takes no longer than the call into the library
PYAMG_RELAXATION = "pyamg.relaxation.relaxation"
SWEEPING = "gauss_seidel", "block_gauss_seidel", "sor"

Relaxation = Callable[[Any, NDArray[Any], NDArray[Any]], None]


class TunedProducts:
    """For a subclass of a sparse class, so that the rest of PyAMG still finds a sparse matrix."""

    tuned: TuningOperator | None = None  # and so it stays in a matrix that is derived from this

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """A copy is a plain matrix, which may be changed."""
        state = {name: value for name, value in vars(self).items() if name != "tuned"}
        return object.__new__, (type(self).__bases__[-1],), state

    def __matmul__(self, other: Any) -> Any:
        if self.tuned is not None and type(other) is np.ndarray and other.ndim in (1, 2):
            return self.tuned @ other
        return super().__matmul__(other)  # type: ignore[misc]

    def __mul__(self, other: Any) -> Any:
        """Older versions of PyAMG multiply so. For a sparse array it is entry by entry."""
        is_product = not type(self).__name__.endswith("_array")
        if self.tuned is not None and is_product and type(other) is np.ndarray and other.ndim == 1:
            return self.tuned @ other
        return super().__mul__(other)  # type: ignore[misc]


@functools.cache
def with_tuned_products(kind: type) -> type:
    return type(kind.__name__, (TunedProducts, kind), {})


def tuned_twin(matrix: Any, arrays: CsrArrays, settings: Settings) -> Any:
    plain = copy.copy(matrix)
    twin: Any = object.__new__(with_tuned_products(plain.__class__))
    vars(twin).update(vars(plain), tuned=TuningOperator(arrays, settings))
    return twin


def sweeping(plans: Plans, sweeps: Sweeps) -> Relaxation:
    return lambda _, x, b: sweeps.run(plans, x, b)


def extrapolating(plans: Plans, sweeps: Sweeps) -> Relaxation:
    """Weighs each whole iteration of Gauss-Seidel by omega."""

    def relax(_: Any, x: NDArray[Any], b: NDArray[Any]) -> None:
        for _ in range(sweeps.iterations):
            former = (1 - sweeps.omega) * x
            Sweeps(sweeps.direction, 1, 1.0).run(plans, x, b)
            x *= sweeps.omega
            x += former

    return relax


def readings(plans: Plans, sweeps: Sweeps) -> Iterator[Relaxation]:
    """What PyAMG does with omega depends on its version, the format and the direction."""
    yield sweeping(plans, sweeps)
    if sweeps.omega != 1:
        yield sweeping(plans, sweeps._replace(omega=1.0))
        yield extrapolating(plans, sweeps)


class SmootherTuner:
    """Replaces a level's smoothers, but only by ones that give the same on a trial vector."""

    def __init__(self, matrix: Any, arrays: CsrArrays, settings: Settings) -> None:
        self._matrix = matrix
        self._plans = functools.cache(functools.partial(relaxation_plans, arrays, settings))
        self._matches: dict[tuple[Any, ...], Relaxation | None] = {}

    @functools.cached_property
    def _system(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """A guess, and a b = A x, which suits the rows whatever their scales."""
        random = np.random.default_rng(0).random((2, self._matrix.shape[0]), self._matrix.dtype)
        return random[0] - 0.5, self._matrix @ (random[1] - 0.5)

    def _trial(self, relax: Relaxation) -> NDArray[Any]:
        guess, b = self._system
        relax(self._matrix, x := guess.copy(), b)
        return x

    def _match(self, own: Relaxation, sweeps: Sweeps, blocksize: int) -> Relaxation | None:
        try:
            sweeps.check()
            expected = self._trial(own)
            tolerance = np.finfo(expected.dtype).eps ** 0.5 * abs(expected).max()
            for relax in readings(self._plans(blocksize), sweeps):
                if abs(self._trial(relax) - expected).max() <= tolerance:
                    return functools.update_wrapper(relax, own, ["__name__"], ())
        except ValueError:  # such as a zero on the diagonal, which PyAMG passes over
            pass
        return None

    def replacement(self, own: Relaxation) -> Relaxation:
        if not isinstance(own, functools.partial) or own.args:
            return own
        function, given = own.func, own.keywords
        if function.__module__ != PYAMG_RELAXATION or function.__name__ not in SWEEPING:
            return own
        sweeps = Sweeps(
            given.get("sweep", "forward"), given.get("iterations", 1), given.get("omega", 1)
        )
        blocksize = given.get("blocksize", 1)
        key = function, sweeps, blocksize, id(given.get("Dinv"))
        if key not in self._matches:
            self._matches[key] = self._match(own, sweeps, blocksize)
        return self._matches[key] or own


def is_worth_tuning(matrix: Any) -> bool:
    return bool(scipy.sparse.issparse(matrix) and matrix.nnz >= FEWEST_ENTRIES)


def tune_level(level: Any, settings: Settings) -> None:
    if is_worth_tuning(level.A):
        arrays = copy_of(level.A, square=True)
        smoothers = SmootherTuner(level.A, arrays, settings)
        for name in "presmoother", "postsmoother":
            if hasattr(level, name):
                setattr(level, name, smoothers.replacement(getattr(level, name)))
        level.A = tuned_twin(level.A, arrays, settings)
    for name in "P", "R":
        if is_worth_tuning(transfer := getattr(level, name, None)):
            setattr(level, name, tuned_twin(transfer, copy_of(transfer), settings))


def tune_multilevel(
    solver: Any,
    *,
    calls: int | None = None,
    cache: Path | None = None,
    manifest: Path | None = None,
    threads: int = 0,
) -> Any:
    """A copy of a PyAMG MultilevelSolver whose A, P, R and smoothers are tuned as they are used.

    `calls` is how many cycles to expect. The other keywords are those of `tune`.
    """
    if not hasattr(solver, "levels") or not hasattr(solver, "coarse_solver"):
        raise TypeError(f"a MultilevelSolver of PyAMG's is needed, not {type(solver).__name__}")
    settings = tuning(calls, cache, manifest, threads)
    twin = copy.copy(solver)
    twin.levels = [copy.copy(level) for level in solver.levels]
    for level in twin.levels[:-1]:
        tune_level(level, settings)
    return twin
