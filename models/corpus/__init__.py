"""Matrices that real software makes, for `lartune train --matrices`."""
