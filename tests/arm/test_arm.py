"""The portable loops on 64-bit Arm: what the compiler makes of them, and their results in qemu."""

import re
import shutil

import pytest
from harness import ROOT, run

TARGET = "aarch64-linux-gnu"
COMPILER, QEMU = f"{TARGET}-gcc", "qemu-aarch64"
pytestmark = pytest.mark.skipif(not shutil.which(COMPILER), reason=f"there is no {COMPILER}")

FLAGS = "-Wall -Wextra -Werror -D_GNU_SOURCE -DEMULATED_ARM -fopenmp -pipe -ffunction-sections"
FLAGS = *FLAGS.split(), *(f"-I{ROOT / folder}" for folder in (".", "include", "tests/arm"))
KERNEL_FOLDERS = "kernel", "sweep", "spmv", "spmm", "sptrsv"
# What the kernels and their tests call. The linker drops the rest, and so its need for libraries.
OTHER_SOURCES = [
    *("core/*.c", "matrix/*.c", "gpu/*.c", "operation/*.c", "generate/*.c", "tests/support/*.c"),
    *(f"select/sptrsv/{name}.c" for name in ("strategies", "environment", "graph")),
    *(f"select/sweep/{name}.c" for name in ("locality", "residual")),
]


def kernel_sources(pattern):
    return {path for folder in KERNEL_FOLDERS for path in (ROOT / folder).rglob(pattern)}


def compiled(folder, source, *options):
    output = folder / "-".join(source.relative_to(ROOT).with_suffix(".o").parts)
    run(COMPILER, *FLAGS, "-DXXH_INLINE_ALL=", *options, "-c", source, "-o", output)
    return output


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    """The objects, by their value type's bits and their source's folder and name."""
    objects = {}
    for bits in 64, 32:
        folder = tmp_path_factory.mktemp("loops")
        options = "-O3", f"-DREAL_BITS={bits}", "-DISA=portable", "-DISA_IS_portable"
        for source in kernel_sources("*_loop.c"):
            objects[bits, source.parent.name, source.stem] = compiled(folder, source, *options)
    return objects


@pytest.fixture(scope="module")
def library(tmp_path_factory, loops):
    folder = tmp_path_factory.mktemp("library")
    sources = kernel_sources("*.c").union(*map(ROOT.glob, OTHER_SOURCES))
    sources -= kernel_sources("*_loop.c")
    never_run = {*kernel_sources("cuda/*.c"), *ROOT.glob("gpu/*.c"), *ROOT.glob("generate/*.c")}
    objects = [compiled(folder, path, "-O0" if path in never_run else "-O1") for path in sources]
    run(f"{TARGET}-ar", "qcs", folder / "kernels.a", *objects, *loops.values())
    return folder / "kernels.a"


@pytest.mark.parametrize("bits", [64, 32])
@pytest.mark.parametrize("loop", ["sliced", "stencil"])
def test_most_arithmetic_is_on_vectors(loops, loop, bits):
    assembly = run(f"{TARGET}-objdump", "-d", loops[bits, loop, f"{loop}_loop"]).stdout
    registers = re.findall(r"\tf(?:mla|madd|mul|add)\t([vds])", assembly)
    assert registers.count("v") > len(registers) / 2


@pytest.mark.skipif(not shutil.which(QEMU), reason=f"there is no {QEMU}")
@pytest.mark.parametrize(
    ("source", "others"),
    [
        (
            "spmv/test_kernels.c",
            ["the_oracle_matches_a_product_worked_by_hand", "compression_is_lossless"],
        ),
        ("spmm/test_spmm_kernels.c", []),
        ("sptrsv/test_sptrsv_kernels.c", ["a_diagonal_with_no_reciprocal"]),
        ("sweep/test_sweep_kernels.c", ["extreme_pivots_are_divided_by"]),
    ],
)
def test_the_kernels_pass_the_table_of_cases(tmp_path, library, source, others):
    program, tests = tmp_path / "test", {"the_table_of_cases", *others}
    linking = "-lm", "-Wl,--gc-sections,--wrap=posix_memalign,--wrap=malloc,--wrap=calloc"
    run(COMPILER, *FLAGS, "-O1", ROOT / "tests" / source, library, *linking, "-o", program)
    passed = run(QEMU, "-L", f"/usr/{TARGET}", program, env={"ARM_TESTS": " ".join(tests)}).stdout
    assert set(passed.split()) == tests
