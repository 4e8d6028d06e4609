"""The operator that follows a manifest, and tunes nothing itself."""

from __future__ import annotations

import warnings
from typing import Any

from numpy.typing import NDArray

from lartune._library import NotTunedError
from lartune._linear import RealOperator
from lartune._plan import CsrArrays
from lartune._plans import Path, Plans, Settings, following
from lartune._sparse import copy_of

PICKLED = "_matrix", "_manifest", "_threads", "description"


class NotTunedWarning(RuntimeWarning):
    """The manifest has no usable plan for the matrix, so the default kernel is used."""


class TunedOperator(RealOperator):
    def __init__(self, matrix: CsrArrays, manifest: bytes | None, threads: int) -> None:
        self._keep(matrix, manifest, threads)
        try:
            plan = self._plans.plan(self.dtype, require_tuned=bool(manifest))
        except NotTunedError as error:
            warnings.warn(str(error), NotTunedWarning, stacklevel=3)
            plan = self._plans.plan(self.dtype)
        self.description = plan.description

    def _keep(self, matrix: CsrArrays, manifest: bytes | None, threads: int) -> None:
        super().__init__(matrix)
        self._matrix = matrix
        self._manifest = manifest
        self._threads = threads
        self._plans = Plans(matrix, Settings(manifest, threads))

    # What SciPy keeps in an operator changes between its versions, so a pickle holds none of it.
    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._keep(state["_matrix"], state["_manifest"], state["_threads"])
        self.description = state["description"]

    def _apply_real(self, x: NDArray[Any], transposed: bool) -> NDArray[Any]:
        return self._plans.multiply(x, transposed)


def operator(matrix: Any, manifest: Path | None = None, *, threads: int = 0) -> TunedOperator:
    """A LinearOperator for a copy of a real SciPy sparse matrix, of any format.

    `manifest` is a file from `lartune tune`, or a folder of them; None takes $LARTUNE_MANIFESTS.
    `threads` of 0 takes OpenMP's default. The result's `description` says which kernel runs.
    """
    return TunedOperator(copy_of(matrix), following(manifest, threads).manifest, threads)
