"""usage: scipy_solve.py MATRIX.npz [--manifests FOLDER | --cache FOLDER]

Solves by SciPy's CG, and prints as petsc_solve does.
"""

import sys
import time
import warnings

import numpy as np
import scipy.sparse.linalg

operator = a = scipy.sparse.load_npz(sys.argv[1])
if len(sys.argv) > 2:
    import lartune

    warnings.simplefilter("error", lartune.NotTunedWarning)
    option, folder = sys.argv[2:]
    operator = lartune.tune(a, cache=folder) if option == "--cache" else lartune.operator(a, folder)
b = np.random.default_rng(1).random(a.shape[0])
steps: list[None] = []
start = time.perf_counter()
x, status = scipy.sparse.linalg.cg(operator, b, atol=0, callback=lambda _: steps.append(None))
seconds = time.perf_counter() - start
print(len(steps), np.linalg.norm(a @ x - b) / np.linalg.norm(b), seconds)
sys.exit(status != 0)
