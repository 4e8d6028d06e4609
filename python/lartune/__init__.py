"""Tuned sparse products for SciPy. docs/python.md is the manual."""

from lartune._operator import NotTunedWarning, operator

__all__ = ["NotTunedWarning", "operator"]
