"""Measures lartune on this CPU, which must be idle. A second run goes on where the first stopped.

`all` is every part that measures. `report` prints the tables, and draws the chart.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from driver import details, kernels, programs, report
from driver.host import BUILD, ROOT, Row
from driver.matrices import Matrices

Measure = Callable[[Matrices, str, str, Path], Row]
PARTS = "programs spmv spmm sptrsv floats costs overhead reuse orderings rewriting"
SAVED_AS = {"costs": "spmv"}  # it reads the same tunes


def cases(part: str, matrices: Matrices) -> Iterator[tuple[str, Measure, str, str]]:
    """The group under which each is saved, what measures it, and its matrix's group and name."""
    measures: dict[str, Measure]
    names = list(matrices.names("large", "small"))
    match part:
        case "programs":
            measures = {"": programs.whole_run}
            names = [("program", name) for name in programs.PROGRAMS]
        case "spmv" | "sptrsv" | "floats":
            measures = {"": getattr(kernels, part)}
        case "spmm":
            measures = {f", K = {k}": partial(kernels.spmm, k) for k in (8, 32, 128)}
            names = list(matrices.names("small"))
        case "overhead":
            measures, names = {"": details.overhead}, [("library", "mkl"), ("library", "petsc")]
        case "rewriting":
            measures = {f", F = {f}": partial(details.rewriting, f) for f in (1, 1.5, 2)}
            names = list(matrices.names("small", among="fem"))
        case _:
            measures = {"": getattr(details, part)}
            names = list(matrices.names("medium", among="mesh3d road rmat"))
    for group, name in names:
        yield from ((group + suffix, each, group, name) for suffix, each in measures.items())


def main() -> int:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=[*PARTS.split(), "all", "report"])
    parser.add_argument("--matrices", nargs="+", type=Path, default=[], metavar="FILE")
    parser.add_argument("-o", type=Path, default=BUILD / "bench/results", metavar="FOLDER")
    parser.add_argument("--only", default="", help="the cases whose progress line has this text")
    parser.add_argument("--scale", type=float, default=1, help="of the generated matrices' rows")
    parser.add_argument("--rounds", type=int, default=3, help="of each whole program")
    parser.add_argument("--chart", type=Path, default=ROOT / "docs/whole-runs.svg")
    options = parser.parse_args()
    options.o.mkdir(parents=True, exist_ok=True)
    saved, failures = options.o / "results.json", 0
    results = json.loads(saved.read_text()) if saved.exists() else {"scale": options.scale}
    wanted = [SAVED_AS.get(p, p) for p in PARTS.split() if {p, "all"} & set(options.parts)]
    if wanted and results["scale"] != options.scale:
        parser.error(f"{saved} was measured at --scale {results['scale']}")
    if len({path.name for path in options.matrices}) < len(options.matrices):
        parser.error("two of the matrices have the same name")
    with tempfile.TemporaryDirectory(dir=options.o.resolve()) as work:
        matrices = Matrices(Path(work), options.matrices, options.scale, options.rounds)
        for part in dict.fromkeys(wanted):
            for saved_group, measure, group, name in cases(part, matrices):
                label, start = f"{part}: {saved_group}: {name}", time.monotonic()
                if options.only not in label or name in results.get(part, {}).get(saved_group, {}):
                    continue
                try:
                    with tempfile.TemporaryDirectory(dir=work) as folder:
                        row = measure(matrices, group, name, Path(folder))
                except Exception as error:  # the other cases may still work
                    print(f"{label}: FAILED: {error!r}", file=sys.stderr)
                    failures += 1
                    continue
                results.setdefault(part, {}).setdefault(saved_group, {})[name] = row
                (matrices.folder / saved.name).write_text(json.dumps(results, indent=1))
                (matrices.folder / saved.name).replace(saved)
                print(f"{label}: done in {time.monotonic() - start:.1f} s", file=sys.stderr)
    for part in PARTS.split() if "report" in options.parts else ():
        for table in report.tables(part, results.get(SAVED_AS.get(part, part), {})):
            print(f"<!-- {part} -->\n{table}")
        if part == "programs" and part in results:
            options.chart.write_text(report.chart(results[part]["program"]))
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
