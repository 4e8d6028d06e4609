"""The builds of PETSc that the shim's tests run on, and how to start a program on each."""

import pathlib
import re
from typing import NamedTuple

import pytest
from elf import bind_functions_locally
from harness import BUILD, run
from shimmed import LEAKY

NAMES = "system", "bound-locally", "newest"

# Both MPIs use shared memory and the loopback alone, and Open MPI does not spin.
ENV = LEAKY | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "MPIR_CVAR_CH4_NETMOD": "ofi",  # on UCX, MPICH reads past a buffer as it starts
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
    "OPENBLAS_NUM_THREADS": "1",
}


class Petsc(NamedTuple):
    suffix: str = ""  # of the programs that are linked to it
    env: dict = ENV
    launcher: tuple = ("mpirun", "--oversubscribe", "--bind-to", "none")

    def program(self, name):
        return BUILD / "tests" / (name + self.suffix)

    def command(self, name, ranks=1):
        return *((*self.launcher, "-n", ranks) if ranks > 1 else ()), self.program(name)


SYSTEM = Petsc()
needs_petsc = pytest.mark.skipif(
    not SYSTEM.program("petsc_host").exists(), reason="pkg-config found no PETSc"
)


def library_of(program):
    return pathlib.Path(re.search(r"libpetsc\S* => (\S+)", run("ldd", program).stdout)[1])


def bound_locally(folder):
    """Ubuntu's PETSc has -Bsymbolic-functions, so its calls to itself pass a preload by."""
    library = library_of(SYSTEM.program("petsc_host"))
    if not (folder / library.name).exists():
        bind_functions_locally(library, folder / library.name)
    return Petsc(env=ENV | {"LD_LIBRARY_PATH": str(folder)})


def newest():
    program = Petsc("_newest").program("petsc_host")
    if not program.exists():
        pytest.skip("LARTUNE_TEST_PETSC named no PETSc")
    mpiexec = library_of(program).parents[1] / "bin" / "mpiexec"
    return Petsc("_newest", launcher=(mpiexec, "-launcher", "fork", "-hosts", "127.0.0.1"))


def petsc_named(name, tmp_path_factory):
    if name == "bound-locally":
        return bound_locally(tmp_path_factory.getbasetemp())
    return newest() if name == "newest" else SYSTEM


def split_at_marks(matrices):
    """A host ends each case by multiplying a matrix of one row. Gives each case's matrices."""
    cases = [[]]
    for matrix in matrices:
        if matrix.get("rows") == 1:
            cases.append([])
        else:
            cases[-1].append(matrix)
    return cases[:-1]
