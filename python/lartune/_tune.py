"""The operator that is tuned as it is used."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from lartune._linear import RealOperator
from lartune._plan import CsrArrays
from lartune._plans import Path, Plans, Settings, tuning
from lartune._sparse import copy_of
from lartune._tuning import Tuning


class TuningOperator(Tuning, RealOperator):
    def __init__(self, matrix: CsrArrays, settings: Settings) -> None:
        RealOperator.__init__(self, matrix)
        Tuning.__init__(self, Plans(matrix, settings))

    def _apply_real(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        return self._plans.multiply(x, transposed)


def tune(
    matrix: Any,
    *,
    calls: int | None = None,
    cache: Path | None = None,
    manifest: Path | None = None,
    threads: int = 0,
) -> TuningOperator:
    """A LinearOperator for a copy of a real SciPy sparse matrix, which is tuned as it is used.

    `calls` is how many products to expect, and so how much tuning they repay; None is 200.
    `cache` is the folder that remembers the tuning; None takes the user's, and "" takes none.
    `manifest` is a file or folder whose plans come first; None takes $LARTUNE_MANIFESTS.
    `threads` of 0 takes OpenMP's default.
    """
    settings = tuning(calls, cache, manifest, threads)
    return TuningOperator(copy_of(matrix), settings)
