"""Runs the archive's programs, each for no longer than the time that its step has left."""

import contextlib
import dataclasses
import json
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

HOME = pathlib.Path(__file__).resolve().parent.parent
LARTUNE = HOME / "bin" / "lartune"
STOPS = signal.SIGINT, signal.SIGTERM
KEPT_AT_EACH_END = 8000  # characters of a program's output
EXIT_WRONG_PRODUCT = 1


class CheckError(Exception):
    pass


class OutOfTimeError(CheckError):
    pass


def toolkit() -> pathlib.Path:
    nvcc = shutil.which("nvcc")
    return pathlib.Path(nvcc).resolve().parent.parent if nvcc else pathlib.Path("/usr/local/cuda")


def library_path() -> str:
    paths = os.environ.get("LD_LIBRARY_PATH"), HOME / "lib", toolkit() / "lib64"
    return ":".join(str(path) for path in paths if path)


def shortened(text: str) -> str:
    if len(text) <= 2 * KEPT_AT_EACH_END:
        return text
    return f"{text[:KEPT_AT_EACH_END]}\n...\n{text[-KEPT_AT_EACH_END:]}"


@contextlib.contextmanager
def stops_deferred() -> Iterator[None]:
    """A stop while a program is starting would leave it with nobody to end it."""
    received: list[int] = []
    handlers = {stop: signal.signal(stop, lambda n, _: received.append(n)) for stop in STOPS}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in received:
            signal.raise_signal(number)


def end_group(leader: int) -> None:
    """`timeout` does not pass on a signal that comes just as it starts its program."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


@dataclasses.dataclass
class Attempt:
    """One go at a step. What it has put in its record is kept, however it ends."""

    folder: pathlib.Path
    deadline: float
    record: Record = dataclasses.field(default_factory=dict)

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def run(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        # `timeout` ends the program's children too, and does so even if the check has been killed.
        seconds = max(self.seconds_left(), 0) + 0.01
        words = ["timeout", "-s", "KILL", f"{seconds:.3f}", *map(str, command)]
        # A pipe would stay open in a process that is stuck in the driver.
        with (
            tempfile.TemporaryFile("w+", errors="replace") as out,
            tempfile.TemporaryFile("w+", errors="replace") as err,
        ):
            with contextlib.ExitStack() as running:
                with stops_deferred():
                    process = subprocess.Popen(
                        words,
                        cwd=self.folder,
                        env=os.environ | {"LD_LIBRARY_PATH": library_path()} | variables,
                        stdin=subprocess.DEVNULL,
                        stdout=out,
                        stderr=err,
                        start_new_session=True,
                    )
                    running.callback(end_group, process.pid)
                status = process.wait()
            out.seek(0)
            err.seek(0)
            done = subprocess.CompletedProcess(words, status, out.read(), err.read())
        if status != 0 and self.seconds_left() <= 0:
            raise OutOfTimeError(shortened(done.stdout + done.stderr))
        return done

    def passes(self, *command: object) -> None:
        done = self.run(*command)
        self.record["output"] = shortened(done.stdout + done.stderr)
        if done.returncode != 0:
            raise CheckError(f"exit status {done.returncode}\n{self.record['output']}")

    def lartune(self, *arguments: object, **variables: str) -> str:
        """A bench that has found a wrong product still gives its table."""
        done = self.run(LARTUNE, *arguments, **variables)
        if done.returncode not in (0, EXIT_WRONG_PRODUCT if arguments[0] == "bench" else 0):
            raise CheckError(shortened(done.stderr.strip()) or f"exit status {done.returncode}")
        if done.stderr:
            self.record.setdefault("notes", []).append(shortened(done.stderr.strip()))
        return done.stdout

    def report(self, *arguments: object, **variables: str) -> Record:
        result: Record = json.loads(self.lartune(*arguments, "--json", **variables))
        return result

    def on_gpu(self, *arguments: object) -> Record:
        return self.report(*arguments, "--target", "cuda")
