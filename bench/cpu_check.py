#!/usr/bin/env python3
"""Measures what lartune costs and gains on a CPU, as a Markdown table. Keep the machine idle.

costs     the time and peak memory of `tune`, and the load time and memory of its plan
permuted  the plan for permuted vectors, beside plain CSR
static    the cost of features and prediction, and the static choice beside the timed one
order     pGOrder beside GOrder, each with its fastest kernel and permuted vectors
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MIB = 1 << 20
Row = dict[str, str]


def output(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def seconds_and_peak(*command: str | Path) -> tuple[float, int]:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.monotonic() - start, usage.ru_maxrss * 1024


def costs(build: Path, matrix: Path, manifest: Path) -> Row:
    seconds, peak = seconds_and_peak(build / "bin/lartune", "tune", matrix, "-o", manifest)
    tuned = json.loads(manifest.read_text())
    plan = tuned["plans"][0]
    product = plan["measured"]["csr_seconds"]
    csr = 12 * tuned["matrix"]["nnz"] + 4 * tuned["matrix"]["rows"]
    return {
        "Plan": f"{plan['kernel']}, {plan['ordering']}",
        "Load (products)": f"{output(build / 'bench/load_time', matrix, manifest) / product:.0f}",
        "Plan / CSR": f"{plan['memory_bytes'] / csr:.2f}",
        "Tuning (s)": f"{seconds:.1f}",
        "Tuning (products)": f"{seconds / product:.0f}",
        "Peak (MiB)": f"{peak / MIB:.0f}",
        "(Peak - 256 MiB) / CSR": f"{max(peak - 256 * MIB, 0) / csr:.1f}",
    }


def permuted(build: Path, matrix: Path, manifest: Path) -> Row:
    lartune, options = (
        build / "bin/lartune",
        ("--vectors", "permuted", "--values", "copy", "--json"),
    )
    output(lartune, "tune", matrix, "-o", manifest, *options)
    plain, plan = output(lartune, "bench", matrix, "--manifest", manifest, *options)["candidates"]
    return {
        "Plan": f"{plan['kernel']}, {plan['ordering']}",
        "Plain CSR (ms)": f"{1e3 * plain['seconds']:.1f}",
        "Product (ms)": f"{1e3 * plan['seconds']:.2f}",
        "Speed-up": f"{plan['speedup']:.2f}",
    }


def static(build: Path, matrix: Path, manifest: Path) -> Row:
    lartune, options = build / "bin/lartune", ("--values", "copy", "--json")
    analysis, _ = output(build / "bench/analysis_time", matrix)
    guessed, timed = (
        output(lartune, "tune", matrix, "-o", manifest, *options, *mode)["plans"][0]
        for mode in (["--static"], [])
    )
    names = [f"{plan['kernel']}, {plan['ordering']}" for plan in (guessed, timed)]
    share = 1.0
    if names[0] != names[1]:
        orderings = ",".join(plan["ordering"] for plan in (guessed, timed))
        found = output(lartune, "bench", matrix, "--order", orderings, *options)["candidates"]
        seconds = {f"{c['kernel']}, {c['ordering']}": c["seconds"] for c in found}
        share = seconds[names[1]] / seconds[names[0]]
    return {
        "Features and prediction (s)": f"{analysis:.2f}",
        "In products": f"{analysis / timed['measured']['csr_seconds']:.0f}",
        "Static plan": names[0],
        "Timed plan": names[1],
        "Static plan's speed": f"{share:.2f}",
    }


def order(build: Path, matrix: Path, _: Path) -> Row:
    options = "--vectors", "permuted", "--order", "pgorder,gorder", "--json"
    timed = output(build / "bin/lartune", "bench", matrix, *options)["candidates"]
    ours, theirs = (
        min((c for c in timed if c["ordering"] == name), key=lambda c: c["seconds"])
        for name in ("pgorder", "gorder")
    )
    return {
        "pGOrder (s)": f"{ours['order_seconds']:.2f}",
        "GOrder (s)": f"{theirs['order_seconds']:.2f}",
        "Share of the time": f"{ours['order_seconds'] / theirs['order_seconds']:.2f}",
        "Product's speed": f"{theirs['seconds'] / ours['seconds']:.2f}",
    }


def main() -> None:
    measures: dict[str, Callable[[Path, Path, Path], Row]] = {
        measure.__name__: measure for measure in (costs, permuted, static, order)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("matrices", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    arguments = parser.parse_args()
    os.environ.setdefault("OMP_PROC_BIND", "true")
    for index, matrix in enumerate(arguments.matrices):
        with tempfile.TemporaryDirectory() as folder:
            manifest = Path(folder) / "matrix.lartune.json"
            row = measures[arguments.measure](arguments.build, matrix, manifest)
        if index == 0:
            print("| Matrix |", " | ".join(row), "|\n" + "|---" * (len(row) + 1) + "|")
        print("|", matrix.name.split(".")[0], "|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
