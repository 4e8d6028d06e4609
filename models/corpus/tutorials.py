"""PETSc's and SLEPc's tutorials, built from their packages' sources and run under `lartune record`.

That catches what a solver really multiplies by: multigrid levels, transfers and factors too.
"""

import dataclasses
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Iterator

import numpy as np
import scipy.sparse

from .source import Maker, Matrix, side_for

EXAMPLES = {
    "petsc": ("PETSC_EXAMPLES", "/usr/share/petsc/*/share/petsc/examples/src"),
    "slepc": ("SLEPC_EXAMPLES", "/usr/share/slepc/*/share/slepc/examples/src"),
}
FEW_ITERATIONS = "-ksp_max_it 3 -snes_max_it 1 -eps_max_it 1 -svd_max_it 1"
GRID_2D, GRID_3D = "-da_grid_x {n} -da_grid_y {n}", "-da_grid_x {n} -da_grid_y {n} -da_grid_z {n}"
AMG = "-pc_type gamg -mg_levels_pc_type jacobi"


@dataclasses.dataclass
class Tutorial:
    source: str
    options: str  # {n} is the grid's side, and {coarse} a quarter of it
    per_cell: float  # nonzeros
    dimensions: int

    def build(self, folder: pathlib.Path) -> pathlib.Path:
        package, relative = self.source.split("/", 1)
        variable, usual = EXAMPLES[package]
        roots = sorted(pathlib.Path("/").glob(os.environ.get(variable, usual).lstrip("/")))
        if not roots:
            raise SystemExit(f"there are no examples in {usual}; set {variable} to their folder")
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "slepc"], text=True)
        program = folder / "tutorial"
        command = ["mpicc", "-O1", "-w", str(roots[-1] / relative), "-o", str(program)]
        subprocess.run([*command, *flags.split(), "-lm"], check=True)
        return program

    def __call__(self, nonzeros: float) -> Iterator[tuple[str, Matrix]]:
        side = side_for(nonzeros, self.per_cell, self.dimensions)
        options = f"{FEW_ITERATIONS} {self.options}".format(n=side, coarse=side // 4 + 1)
        with tempfile.TemporaryDirectory() as name:
            folder = pathlib.Path(name)
            record = ["lartune", "record", "-o", name, "--min-calls", "1", "--quiet", "--"]
            command = [*record, str(self.build(folder)), *options.split()]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            yield from name_parts(folder)


def read_petsc(path: pathlib.Path) -> Matrix:
    with path.open("rb") as file:
        _, rows, cols, nnz = np.fromfile(file, ">i4", 4).tolist()
        offsets = np.concatenate([[0], np.cumsum(np.fromfile(file, ">i4", rows))])
        indices = np.fromfile(file, ">i4", nnz).astype(np.int32)
        values = np.fromfile(file, ">f8", nnz).astype(float)
    return scipy.sparse.csr_matrix((values, indices, offsets), (rows, cols))


def name_parts(folder: pathlib.Path) -> Iterator[tuple[str, Matrix]]:
    """Of matrices with one shape, the fullest is kept: the others are a set-up's."""
    fullest: dict[tuple[bool, int, int], Matrix] = {}
    for path in sorted(folder.glob("*.petsc"), key=lambda path: path.stat().st_size):
        a = read_petsc(path)
        fullest[path.stem.endswith("-factors"), *a.shape] = a
    sizes = sorted({rows for _, rows, _ in fullest}, reverse=True)
    for (is_factored, rows, cols), a in fullest.items():
        level = sizes.index(rows)
        if is_factored:
            yield f"factor{level}", scipy.sparse.triu(a)
        elif rows != cols:
            yield f"transfer{level}", a
        else:
            yield f"level{level}" if level else "operator", a


KSP, SNES = "petsc/ksp/ksp/tutorials", "petsc/snes/tutorials"
GEOMETRIC = GRID_3D.replace("{n}", "{coarse}") + " -da_refine 2 -pc_type mg -pc_mg_galerkin"
MAKERS: dict[str, Maker] = {
    "petsc-poisson3d": Tutorial(f"{KSP}/ex45.c", GEOMETRIC, 7, 3),
    "petsc-neumann3d": Tutorial(f"{KSP}/ex34.c", f"{GRID_3D} {AMG}", 7, 3),
    "petsc-bratu": Tutorial(f"{SNES}/ex5.c", f"{GRID_2D} -pc_factor_levels 2", 5, 2),
    "petsc-inclusion": Tutorial(f"{KSP}/ex54.c", f"-ne {{n}} {AMG}", 9, 2),
    "petsc-elasticity2d": Tutorial(f"{KSP}/ex55.c", "-ne {n} -pc_type jacobi", 36, 2),
    "petsc-elasticity3d": Tutorial(
        f"{KSP}/ex56.c", f"-ne {{n}} -use_mat_nearnullspace {AMG}", 243, 3
    ),
    "petsc-cavity": Tutorial(f"{SNES}/ex19.c", f"{GRID_2D} -pc_type ilu", 80, 2),
    "petsc-stokes": Tutorial(
        f"{KSP}/ex43.c", "-mx {n} -my {n} -stokes_pc_type jacobi -stokes_ksp_max_it 3", 81, 2
    ),
    "slepc-markov": Tutorial("slepc/eps/tutorials/ex5.c", "-m {n} -eps_ncv 4", 2, 2),
    "slepc-fiedler": Tutorial("slepc/eps/tutorials/ex11.c", "-n {n} -eps_ncv 4", 5, 2),
    "slepc-grcar": Tutorial("slepc/svd/tutorials/ex8.c", "-n {n} -svd_ncv 4", 5, 1),
}
