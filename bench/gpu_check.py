#!/usr/bin/env python3
"""Test, benchmark, train and sanitize lartune on this host's GPU, the most useful steps first.

Each result is saved as it finishes, and a second run goes on where the first stopped.
"""

import argparse
import itertools
import math
import pathlib
import signal
import sys
import time
from collections.abc import Callable, Iterator

from gpu_steps import correctness, speed, training
from gpu_steps.host import HOME, STOPS, Attempt, CheckError, OutOfTimeError
from gpu_steps.matrices import FOREMOST, found_in
from gpu_steps.results import Results
from gpu_steps.schedule import Schedule, Step
from gpu_steps.setting import Setting
from gpu_steps.summary import has_failed

QUICK_MINUTES = 7.5
PROBE_SECONDS = 60


def quick(setting: Setting) -> Iterator[Step]:
    yield from correctness.tests(setting)
    yield from correctness.shim(setting)
    yield from itertools.islice(speed.compare(setting), FOREMOST)


PARTS: dict[str, Callable[[Setting], Iterator[Step]]] = {
    "quick": quick,
    "tests": correctness.tests,
    "shim": correctness.shim,
    "compare": speed.compare,
    "spmm": speed.spmm,
    "sptrsv": speed.sptrsv,
    "order": speed.order,
    "train": training.train,
    "threads": speed.threads,
    "sanitize": correctness.sanitize,
}


def limit(text: str) -> tuple[str, float]:
    name, _, seconds = text.rpartition("=")
    if not name or not 0 < float(seconds) < math.inf:
        raise ValueError(text)
    return name, float(seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    add("-o", "--output", type=pathlib.Path, default="results", help="(results)")
    add("--resume", type=pathlib.Path, help="another run's results.jsonl, or its folder")
    add("--work", type=pathlib.Path, default=HOME / "work", help="for matrices and models")
    add("--matrices", type=pathlib.Path, help="to compare on, instead of generated")
    add("--scale", type=float, default=1, help="of the generated matrices (1)")
    add("--columns", type=int, nargs="+", default=[8, 32, 128], help="of SpMM")
    add("--minutes", type=float, help=f"when the run ends (60; {QUICK_MINUTES} for quick)")
    add(
        "--limit",
        type=limit,
        action="append",
        default=[],
        metavar="NAME=SECONDS",
        help="for a step, or for each step of a part",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    if options.minutes is None:
        options.minutes = QUICK_MINUTES if options.parts == ["quick"] else 60
    options.parts = options.parts or list(PARTS)
    return options


def check(options: argparse.Namespace) -> int:
    start, work = time.monotonic(), options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    probe = Attempt(work, start + PROBE_SECONDS)
    try:
        gpu = None if options.parts == ["threads"] else probe.on_gpu("machine")["gpu"]
        threads = probe.report("machine", "--no-rates")["threads"]
    except OutOfTimeError as error:
        raise CheckError(f"`lartune machine` gave no answer in {PROBE_SECONDS} s") from error
    results = Results(options.output.resolve(), gpu)
    if options.resume:
        results.resume(options.resume)
    given = found_in(options.matrices.resolve()) if options.matrices else []
    setting = Setting(options.parts, results, work, given, options.scale, options.columns, threads)

    def steps() -> Iterator[Step]:
        return (step for part in options.parts for step in PARTS[part](setting))

    limits = dict(options.limit)
    if unknown := set(limits) - {name for step in steps() for name in (step.part, step.name)}:
        raise CheckError(f"--limit: this run has no part or step named {unknown.pop()}")
    finished = Schedule(results, work, start + 60 * options.minutes, limits).run(steps)
    print(results.summary(), end="" if finished else "Out of time: run it again to go on.\n")
    return int(any(has_failed(record) for record in results.records.values()))


def main() -> int:
    # Unwinding stops the program that is running.
    for number in STOPS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        return check(parse_options())
    except (CheckError, OSError) as error:
        print(f"check: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
