"""Writes matrices that real software makes, for `lartune train --matrices`.

Needs scipy, scikit-fem, pyamg and igraph; `lartune` and `mpicc` on the PATH; and PETSc and SLEPc
with their examples.
"""

import argparse
import fnmatch
import pathlib
import zlib

import scipy.sparse

from . import elements, graphs, multigrid, tutorials
from .source import Maker

MAKERS = tutorials.MAKERS | elements.MAKERS | multigrid.MAKERS | graphs.MAKERS
SIZES = {"small": (1e5, 3e6), "large": (6e6, 12e6)}  # the range of nonzeros
LEAST_SHARE = 1 / 25  # of a source's nonzeros, for a part to be kept


def write_source(folder: pathlib.Path, name: str, make: Maker, size: str, scale: float) -> None:
    """Each source has its own place in the range, so that together they fill it."""
    least, most = SIZES[size]
    place = zlib.crc32(f"{name} {size}".encode()) / 2**32
    nonzeros = scale * least * (most / least) ** place
    for part, matrix in make(nonzeros):
        a = matrix.tocsr()
        a.sum_duplicates()
        if a.nnz >= LEAST_SHARE * nonzeros:
            path = folder / f"{name}-{part}@{size}.npz"
            scipy.sparse.save_npz(path, a, compressed=False)
            print(f"{path.name}: {a.shape[0]} x {a.shape[1]}, {a.nnz} nonzeros", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m models.corpus", description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help="what it already has is not made again")
    parser.add_argument("--only", default="*", help="a shell pattern of sources, such as 'skfem-*'")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    arguments = parser.parse_args()
    names = fnmatch.filter(MAKERS, arguments.only)
    if not names:
        parser.error(f"no source matches {arguments.only}; there are {', '.join(MAKERS)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for size in SIZES:
        for name in names:
            if not any(arguments.folder.glob(f"{name}-*@{size}.npz")):
                write_source(arguments.folder, name, MAKERS[name], size, arguments.scale)


main()
