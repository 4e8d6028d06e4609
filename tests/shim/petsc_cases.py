"""The cases that tests/hosts/petsc_cases runs, each a line of its script."""

import itertools
from typing import NamedTuple

# The calls of a use: enough for a first plan, for a refresh, and for a plan after a new structure.
FEW, SOME, MANY = 6, 20, 70
USES = "mult", "mult_transpose", "sor", "solve", "precondition", "iterate"

FORWARD, BACKWARD, SYMMETRIC, LOCAL, ZERO_GUESS, EISENSTAT, APPLY_UPPER = 1, 2, 3, 4, 16, 32, 64


class Case(NamedTuple):
    line: str
    least_tuned: int  # calls, on the rank that has most
    most_tuned: float = float("inf")


def taken(steps, calls=FEW, but=0, products=1):
    """Plans take calls in every use, save `but` of them. A product may be one of several blocks."""
    names = [word.split("=")[0] for word in steps.split()]
    uses = sum(products if name.startswith("mult") else 1 for name in names if name in USES)
    return Case(f"-calls={calls} {steps}", (uses - but - 1) * calls + 1)


def forwarded(steps):
    return Case(f"-calls={FEW} {steps}", 0, 0)


def partly(steps, calls=FEW):
    """A plan takes calls at first, and the rest is for the shim to decide."""
    return Case(f"-calls={calls} {steps}", 1)


def either(steps, calls=FEW):
    return Case(f"-calls={calls} {steps}", 0)


def sor(flags=SYMMETRIC, omega=1, shift=0, iterations=1, local_iterations=1):
    return f"sor={flags},{omega},{shift},{iterations},{local_iterations}"


def matrix(kind, unknowns=1, options=""):
    return f"-mat_type={kind} -unknowns={unknowns} {options} create"


AIJ, INODES, MIXED = matrix("aij"), matrix("aij", 3), matrix("aij", 0)
BAIJ, SBAIJ, SBAIJ_BLOCKS = matrix("baij", 3), matrix("sbaij"), matrix("sbaij", 3)
SYMMETRIC_AIJ = matrix("aij", 1, "-symmetric=1")
BLOCK_SIZES = *range(1, 10), 12
# Through PCApply, so that it is PETSc that calls MatSOR.
SWEEP = "-pc_type=sor precondition"


def factors():
    for ordering in "natural", "nd", "1wd", "rcm", "qmd", "rowlength", "reverse":
        for kind in "ilu", "icc":
            yield taken(f"{SYMMETRIC_AIJ} -ordering={ordering} factor={kind} solve")
        yield taken(f"{INODES} -ordering={ordering} factor=ilu solve")
    for ordering, kind in itertools.product(("natural", "nd"), ("lu", "cholesky")):
        yield taken(f"-nodes=100 {SYMMETRIC_AIJ} -ordering={ordering} factor={kind} solve")
    for kind, levels in itertools.product(("ilu", "icc"), (1, 2)):
        yield taken(f"{SYMMETRIC_AIJ} -levels={levels} factor={kind} solve")
    yield taken(f"{AIJ} -ordering=unequal factor=ilu solve")
    yield taken(f"-constant=1 {AIJ} factor=ilu solve")
    yield taken(f"{MIXED} factor=ilu solve -ordering=nd factor=lu solve")
    yield taken(f"{AIJ} -ordering=rcm factor=ilu solve solve_otherwise solve")
    yield forwarded(f"{AIJ} factor=ilu solve_otherwise")
    yield forwarded(f"-nodes=20 {AIJ} factor=ilu solve")


def sweeps():
    directions = FORWARD, BACKWARD, SYMMETRIC, LOCAL * FORWARD, LOCAL * BACKWARD, LOCAL * SYMMETRIC
    forms = [d + guess for d in directions for guess in (0, ZERO_GUESS)]
    for made, omega in *itertools.product((AIJ, INODES, MIXED, SBAIJ), (1, 1.3)), (BAIJ, 1):
        for counts in (1, 1), (3, 1), (2, 2):
            steps = " ".join(sor(form, omega, 0, *counts) for form in forms)
            yield taken(f"{made} {steps}", calls=SOME)
    yield taken(f"-constant=1 {AIJ} {sor()} {sor(omega=0.8)}")
    for option in "-mat_no_inode=1", "-mat_inode_limit=2":
        yield taken(f"{option} {INODES} {sor()}")
    for made in AIJ, INODES, SBAIJ:
        yield partly(f"{made} {sor()} {sor(omega=1.3)} {sor(shift=0.5)} {sor()}", SOME)
        yield forwarded(f"{made} {sor(APPLY_UPPER)}")
        yield partly(f"{made} {sor()} {sor(EISENSTAT)} {sor(ZERO_GUESS)} {sor(shift=-1)}")
    yield forwarded(f"{AIJ} {sor(EISENSTAT)}")
    yield taken(f"{INODES} {sor()} use_inodes=0 {sor()} use_inodes=1 {sor()}", SOME, but=1)
    # PETSc refuses these, and must still do so where a plan is ready.
    for refused in sor(omega=1.3), sor(shift=0.5), sor(EISENSTAT), sor(iterations=0):
        yield taken(f"{BAIJ} {sor()} {refused}", but=1)
    yield forwarded(f"{SBAIJ_BLOCKS} {sor()}")


def blocks():
    for size in BLOCK_SIZES:
        baij, sbaij = matrix("baij", size), matrix("sbaij", size)
        yield taken(f"{baij} mult mult_transpose {sor()} {sor(FORWARD + ZERO_GUESS)}", SOME)
        yield taken(f"{baij} factor=ilu solve")
        yield taken(f"{baij} -ordering=reverse factor=ilu solve")
        yield taken(f"{sbaij} mult mult_transpose")
        yield taken(f"{sbaij} factor=icc solve")
    yield taken(f"{BAIJ} -levels=1 factor=ilu solve -ordering=nd factor=lu solve")
    yield taken(f"{SBAIJ_BLOCKS} -levels=1 factor=icc solve factor=cholesky solve")
    yield taken(f"-nodes=100 {SBAIJ} factor=cholesky solve")
    for size in 1, 3:
        yield partly(f"{matrix('baij', size, '-symmetric=1')} factor=icc solve")


ASSEMBLED = "set_values", "refill", "shift", "diagonal_set", "axpy_subset"
UNASSEMBLED = "scale", "diagonal_scale", "axpy_same", "aypx", "copy"
REPLACED = "duplicate", "header_replace"

# The changes after which some version of PETSc is left the sweeps. It keeps the old diagonal's
# inverse, or its old room for inodes; or it cannot sweep a duplicate.
SWEEPS_LEFT = {
    AIJ: {"copy", "retrieve"},
    INODES: {"copy", "retrieve", "new_nonzeros"},
    BAIJ: {
        *UNASSEMBLED,
        *REPLACED,
        "retrieve",
        "transpose",
        "zero_rows",
        "zero_rows_columns",
        "axpy_different",
    },
    SBAIJ: {*UNASSEMBLED, "retrieve", "zero_rows_columns", "axpy_different"},
    SBAIJ_BLOCKS: set(),
}


def twice(made, uses, change):
    """A plan's first refresh is checked against PETSc, which could hide a fault in the second."""
    return f"{made} {uses} {change} {uses} {change} {uses}"


def changes_of(made):
    uses = "mult" if made == SBAIJ_BLOCKS else f"mult {SWEEP}"

    def retaken(change, calls=SOME, first="", between=""):
        steps = twice(f"{made} {first}", uses, f"{between} {change}")
        return taken(steps, calls, but=2 * (change in SWEEPS_LEFT[made]))

    yield from map(retaken, (*ASSEMBLED, *UNASSEMBLED, *REPLACED, "zero_rows_columns"))
    yield retaken("new_nonzeros", MANY)
    yield retaken("transpose", MANY)
    yield retaken("axpy_different", MANY)
    if made != SBAIJ_BLOCKS:  # whose MatStoreValues reads past the arrays
        yield retaken("retrieve", first="store", between=f"set_values {uses}")
    if made in (AIJ, INODES):
        yield retaken("reset_preallocation", MANY)
        yield retaken("set_random")
        yield retaken("add_by_coordinates", first="use_coordinates")
        yield partly(twice(made, uses, "set_values use_coordinates"), MANY)
    if made in (AIJ, INODES, BAIJ):
        yield retaken("zero_rows", first="keep_pattern")
        yield partly(twice(made, uses, "zero_rows"), MANY)
        yield partly(twice(made, uses, "set_values invert_block_diagonal scale"), SOME)
        zero_pivot = f"zero_rows=0 {uses} clear_error refill"
        yield partly(f"{made} keep_pattern {uses} {zero_pivot} {uses}", SOME)
    yield partly(twice(made, uses, "edit_array"), SOME)
    for edit in "edit_kept", "edit_kept_diagonal":
        yield partly(twice(f"{made} {uses} edit_array set_values", uses, edit), MANY)
    for change in "zero_entries", "imaginary_part":
        yield partly(f"{made} {uses} {change} {uses} refill {uses}", SOME)
    yield partly(f"{made} {uses} filter {uses} eliminate_zeros {uses}", SOME)


def changes():
    for made in SWEEPS_LEFT:
        yield from changes_of(made)
    uses = f"mult {SWEEP}"
    for other in "baij", "sbaij":
        steps = f"{uses} convert={other} {uses} set_values convert=aij {uses}"
        yield taken(f"{SYMMETRIC_AIJ} {steps}", MANY, but=other == "baij")
    for edit in "edit_kept", "edit_kept_diagonal":
        yield taken(twice("create_with_arrays=aij", uses, edit), SOME, but=3)
        for kind in "baij", "sbaij":
            yield forwarded(twice(f"create_with_arrays={kind}", uses, edit))


def refactorings():
    general = [(made, "ilu") for made in (AIJ, INODES, BAIJ)]
    symmetric = [(made, "icc") for made in (SYMMETRIC_AIJ, SBAIJ, SBAIJ_BLOCKS)]
    direct = [(f"-nodes=100 {SYMMETRIC_AIJ}", kind) for kind in ("lu", "cholesky")]
    for made, kind in general + symmetric + direct:
        factored, again = f"{made} factor={kind}", f"factor_again={kind}"
        yield taken(twice(factored, "solve", "set_values numeric"), SOME)
        yield taken(twice(factored, "solve", "set_values"), SOME)
        yield taken(twice(factored, "solve", f"set_values {again}"), MANY)
        yield taken(f"{factored} solve new_nonzeros {again} solve -levels=1 {again} solve", MANY)
        # The reverse order gives a factor of the same pattern.
        if "sbaij" not in made:
            orders = f"-ordering=reverse {again} solve -ordering=natural {again} solve"
            yield taken(f"{factored} solve set_values numeric solve {orders}", MANY)
        through_pc = f"{made} -pc_type={kind}"
        yield taken(twice(through_pc, "precondition", "set_values"), SOME)
        yield taken(twice(through_pc, "precondition", "new_nonzeros"), MANY)
    for (made, kind), shift in itertools.product(general + symmetric[:1], range(4)):
        if made == BAIJ and shift in (1, 2):  # which PETSc does not have
            continue
        singular = "zero_rows_columns=0 numeric solve clear_error solve"
        steps = f"keep_pattern -shift={shift} factor={kind} solve {singular} refill numeric solve"
        yield taken(f"{made} {steps}", MANY, but=2 + (kind == "icc" and not shift))
    for made, kind in (INODES, "lu"), (BAIJ, "lu"), (SBAIJ, "icc"), (SBAIJ, "cholesky"):
        yield partly(f"{made} mult factor_in_place={kind} solve")
    for made in AIJ, INODES, BAIJ:
        in_place = "factor_in_place=ilu solve set_unfactored"
        yield partly(twice(made, f"mult {sor()}", in_place), SOME)
        yield partly(twice(made, f"mult {sor()}", f"{in_place} refill"), SOME)
    yield partly(f"{AIJ} mult -ordering=rcm factor_in_place=ilu solve set_unfactored mult", SOME)


def solvers():
    steps = "-ksp_max_it=3 iterate set_values iterate"
    for options in (
        "-pc_type=bjacobi -pc_bjacobi_blocks=2",
        "-pc_type=asm -pc_asm_blocks=2",
        "-pc_type=eisenstat",
        "-pc_type=gamg -mg_levels_ksp_type=richardson -mg_levels_pc_type=sor",
        "-pc_type=sor -ksp_type=richardson",
        "-pc_type=ilu -pc_factor_diagonal_fill=1 -pc_factor_nonzeros_along_diagonal=1",
    ):
        yield partly(f"{AIJ} {options} {steps}")


def on_two_ranks():
    aij, sbaij = (matrix(kind, 1, "-nodes=2100") for kind in ("aij", "sbaij"))
    inodes, baij, sbaij_blocks = (matrix(k, 3, "-nodes=240") for k in ("aij", "baij", "sbaij"))
    for method, made, kind in [
        *itertools.product(("bjacobi", "asm"), (aij, inodes, baij), ("ilu",)),
        *itertools.product(("bjacobi", "asm"), (f"-symmetric=1 {aij}", sbaij), ("icc",)),
    ]:
        options = f"-pc_type={method} -sub_pc_type={kind}"
        yield taken(twice(f"{made} {options}", "precondition", "axpy_same"), SOME)
    yield taken(f"{aij} -sub_pc_factor_mat_ordering_type=rcm -sub_pc_factor_levels=1 precondition")
    for made in aij, inodes, baij, sbaij:
        forms = [LOCAL * SYMMETRIC + guess for guess in (0, ZERO_GUESS)]
        forms += [LOCAL * d + ZERO_GUESS for d in (FORWARD, BACKWARD)]
        yield taken(f"{made} {' '.join(map(sor, forms))} {sor(forms[0], iterations=2)}", SOME)
    yield either(f"{aij} {sor(EISENSTAT)}")
    for made in inodes, baij, sbaij_blocks:
        products = 3 if made == sbaij_blocks else 2
        zeroings = () if made == sbaij_blocks else ("zero_rows", "zero_rows_columns")
        for change in (
            *ASSEMBLED,
            *UNASSEMBLED,
            *REPLACED,
            "axpy_different",
            "edit_diagonal_block",
            *zeroings,
        ):
            steps = twice(f"{made} {'keep_pattern' * bool(zeroings)}", "mult", change)
            yield taken(steps, SOME, products - 1, products)
        if made != sbaij_blocks:
            steps = twice(f"{made} store", "mult", "set_values mult retrieve")
            yield taken(steps, SOME, products - 1, products)
        yield partly(twice(made, "mult", "edit_array"), SOME)
    # With no product to show the shim the outer matrix.
    for made, change in itertools.product((aij, baij, sbaij), ("set_values", *UNASSEMBLED)):
        yield partly(twice(made, f"-pc_sor_its=2 {SWEEP}", change), SOME)


# By the number of ranks.
CASES = {
    1: [*factors(), *sweeps(), *blocks(), *changes(), *refactorings(), *solvers()],
    2: [*on_two_ranks()],
}
