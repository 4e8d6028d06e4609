"""Solves Poisson's equation on a cube by SciPy's CG. usage: scipy_cg.py [POINTS_A_SIDE]"""

import sys

import lartune
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import cg

side = int(sys.argv[1]) if len(sys.argv) > 1 else 100
line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
matrix = sp.kronsum(sp.kronsum(line, line), line, format="csr")
b = np.ones(side**3)

tuned = lartune.tune(matrix)  # the only change to a plain SciPy program
x, status = cg(tuned, b, atol=0)

print(f"relative residual {np.linalg.norm(b - matrix @ x) / np.linalg.norm(b):.1e}")
print(tuned.description)
sys.exit(status != 0)
