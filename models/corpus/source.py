"""What every source of matrices has in common."""

import math
from collections.abc import Callable, Iterator
from typing import Any

Matrix = Any  # one of SciPy's, which have no types
# Takes the nonzeros wanted in its largest matrix. Yields each matrix with the name of its part.
Maker = Callable[[float], Iterator[tuple[str, Matrix]]]


def side_for(nonzeros: float, per_cell: float, dimensions: int) -> int:
    """Of a square or cubic grid."""
    return max(3, round(math.pow(nonzeros / per_cell, 1 / dimensions)))
