#!/usr/bin/python3
"""Solves a matrix file's system by conjugate gradients in petsc4py. It knows nothing of lartune.

usage: petsc4py_cg.py MATRIX.petsc [ITERATIONS]
"""

import sys
import time

from petsc4py import PETSc


def main(path: str, iterations: str = "200") -> None:
    matrix = PETSc.Mat().load(PETSc.Viewer().createBinary(path))
    solution, right_side = matrix.createVecs()
    right_side.setRandom()
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType("cg")
    solver.getPC().setType("jacobi")
    solver.setTolerances(rtol=1e-12, max_it=int(iterations))
    start = time.monotonic()
    solver.solve(right_side, solution)
    seconds = time.monotonic() - start
    PETSc.Sys.Print(f"{seconds:.2f} s; residual {solver.getResidualNorm():.6g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
