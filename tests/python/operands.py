"""What the tests of the Python package share."""

import numpy as np
import scipy.sparse as sp

PATIENCE = 120  # seconds, after which a child counts as hung


def assert_same(found, expected, roundings=100):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    error = np.abs(found - expected).max()
    assert error <= roundings * np.finfo(found.dtype).eps * abs(expected).max()


def convection(side):
    """A grid's five-point matrix, which is unsymmetric and diagonally dominant."""
    line = sp.diags([-1.3, 2.1, -0.7], [-1, 0, 1], shape=(side, side))
    return sp.csr_matrix(sp.kronsum(line, line, format="csr"))


def wave(*shape):
    return np.sin(1.0 + np.arange(np.prod(shape))).reshape(shape)
