"""What single parts of lartune cost and gain."""

from pathlib import Path

from driver.host import BOUND, BUILD, LARTUNE, Row, run
from driver.kernels import sptrsv
from driver.matrices import Matrices
from driver.programs import ENV


def overhead(_: Matrices, group: str, library: str, folder: Path) -> Row:
    command = "run", "--quiet", "--manifests", folder, "--", BUILD / f"bench/{library}_overhead"
    shimmed, direct = run(LARTUNE, *command, env=ENV | BOUND | {"OMP_NUM_THREADS": "1"}).numbers()
    return {"Directly (ns)": round(direct), "Forwarded (ns)": round(shimmed)}


def reuse(matrices: Matrices, group: str, name: str, _: Path) -> Row:
    command = LARTUNE, "features", matrices.file(group, name), "--json"
    bins = zip(run(*command).json()["rd"], run(*command, "--exact").json()["rd"], strict=True)
    return {"L1 difference": f"{sum(abs(sampled - exact) for sampled, exact in bins):.4f}"}


def orderings(matrices: Matrices, group: str, name: str, _: Path) -> Row:
    """The times to order are for SpMM, since for SpMV a mesh's pGOrder is its RCM."""
    seconds: Row = {}
    speeds: Row = {}
    problems = {"SpMV": "", "SpMM": "--op spmm --columns 32 --kernel csr"}
    for operation, problem in problems.items():
        options = f"{problem} --vectors permuted --order rcm,pgorder,gorder,community --json"
        timed = run(LARTUNE, "bench", matrices.file(group, name), *options.split()).json()
        slowest_first = sorted(timed["candidates"], key=lambda c: -c["seconds"])
        fastest = {c["ordering"]: c for c in slowest_first}
        for title in "pGOrder", "GOrder", "community":
            own = fastest[title.lower()]
            seconds[f"{title} (s)"] = own["order_seconds"]
            speeds[f"{operation}, {title}"] = fastest["rcm"]["seconds"] / own["seconds"]
    return seconds | speeds


def rewriting(thin: float, matrices: Matrices, group: str, name: str, folder: Path) -> Row:
    options = f"--values copy --static --kernel levels --thin {thin} --rewrite "
    plans = {strategy: options + strategy for strategy in ("none", "heuristic", "policy")}
    row = sptrsv(matrices, group, name, folder, plans)
    for strategy in plans if row else ():
        levels = row["raw"][strategy]["levels"][strategy]
        row[f"Levels (CV), {strategy}"] = f"{levels['count']:,} ({levels['cv']:.2f})"
        row[f"Speed, {strategy}"] = row[strategy] / row["none"]
    return row
