"""Tuned sparse products, solves and smoothers for SciPy. docs/python.md is the manual."""

from lartune._multilevel import tune_multilevel
from lartune._operator import NotTunedWarning, operator
from lartune._smoother import smoother
from lartune._solves import preconditioner, triangular
from lartune._tune import tune

__all__ = [
    "NotTunedWarning",
    "operator",
    "preconditioner",
    "smoother",
    "triangular",
    "tune",
    "tune_multilevel",
]
