"""One operation's plans beside their peers. A case that does not apply gives an empty row."""

from pathlib import Path

from driver.host import BOUND, BUILD, LARTUNE, Row, run
from driver.matrices import Matrices

PEERS = "loop", "mkl", "mkl_optimized"  # in the order of bench/race.c
PLANS = {"Timed": "--values copy", "Static": "--values copy --static"}
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # lartune asks for them, so all get them
FLOATS = "--type f32"
MIB = 1 << 20
MOST_DENSE_BYTES = 512 * MIB


def race(matrix: Path, folder: Path, problem: str, plans: dict[str, str]) -> Row:
    """Each plan's speed-up, under its own name, and what it cost to tune and load."""
    raw: dict[str, Row] = {name: {} for name in PEERS}
    for name, choice in plans.items():
        options = f"{problem} {choice} --json".split()
        tuning = run(LARTUNE, "tune", matrix, *options, "-o", folder / name)
        raw[name] = {"tuning": tuning.seconds, "peak": tuning.peak_bytes}
        shape, (plan,) = tuning.json()["matrix"], tuning.json()["plans"]
        raw[name] |= {
            key: plan.get(key) for key in ("kernel", "ordering", "memory_bytes", "levels")
        }
    manifests = [folder / name for name in plans]
    racer = "race_f32" if FLOATS in problem else "race"
    times = run(BUILD / "bench" / racer, matrix, *manifests, env=BOUND | HUGE_PAGES).numbers()
    for own, seconds, loading in zip(raw.values(), times[::2], times[1::2], strict=True):
        own |= {"seconds": seconds, "loading": loading}
    row = {"raw": raw, "Nonzeros": shape["nnz"], "Rows": shape["rows"]}
    for name in plans:  # optimized, oneMKL has a copy of the values, so it is no live plan's peer
        best = min(raw[peer]["seconds"] for peer in (PEERS[:2] if name == "Live" else PEERS))
        row[name] = best / raw[name]["seconds"]
    first = raw[next(iter(plans))]
    return row | {
        "Plan": f"{first['kernel']}, {first['ordering']}".removesuffix(", none"),
        "Best peer (ms)": 1e3 * min(raw[peer]["seconds"] for peer in PEERS),
    }


def spmv(matrices: Matrices, group: str, name: str, folder: Path) -> Row:
    row = race(matrices.file(group, name), folder, "", PLANS | {"Live": "--values live"})
    timed, csr_bytes = row["raw"]["Timed"], 12 * row["Nonzeros"] + 4 * row["Rows"]
    return row | {
        "Tuning (s)": timed["tuning"],
        "Static tuning (s)": row["raw"]["Static"]["tuning"],
        "Tuning's memory": timed["peak"] / csr_bytes,
        "Loading (products)": 1e3 * timed["loading"] / row["Best peer (ms)"],
        "Plan's size": timed["memory_bytes"] / csr_bytes,
    }


def spmm(columns: int, matrices: Matrices, group: str, name: str, folder: Path) -> Row:
    if 8 * columns * sum(matrices.shape(group, name)) > MOST_DENSE_BYTES:
        return {}
    return race(matrices.file(group, name), folder, f"--op spmm --columns {columns}", PLANS)


def sptrsv(
    matrices: Matrices, group: str, name: str, folder: Path, plans: dict[str, str] = PLANS
) -> Row:
    rows, cols = matrices.shape(group, name)
    if rows != cols:
        return {}
    return race(matrices.triangle(group, name, folder), folder, "--op sptrsv", plans)


def floats(matrices: Matrices, group: str, name: str, folder: Path) -> Row:
    """A timed plan's speed-up in each operation that applies."""
    rows, cols = matrices.shape(group, name)
    matrix = matrices.file(group, name)
    problems = {"SpMV": (matrix, "")}
    if 4 * 32 * (rows + cols) <= MOST_DENSE_BYTES and group != "large":
        problems["SpMM, K = 32"] = matrix, "--op spmm --columns 32"
    if rows == cols:
        problems["SpTRSV"] = matrices.triangle(group, name, folder), "--op sptrsv"
    row: Row = {"raw": {}}
    for i, (title, (file, problem)) in enumerate(problems.items()):
        plan = f"plan{i}"
        raced = race(file, folder, f"{problem} {FLOATS}", {plan: PLANS["Timed"]})
        row[title], row["raw"][title] = raced[plan], raced["raw"]
    return row
