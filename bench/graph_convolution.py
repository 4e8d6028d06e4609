"""Trains a two-layer graph convolution on PyTorch's own CSR and on lartune's, and compares them.

Each matrix's pattern is a graph, which gets self-loops and Kipf and Welling's normalization. The
features and labels are random. lartune starts from an empty cache, and its time includes tuning.
"""

import argparse
import statistics
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lartune.torch
import numpy as np
import scipy.io
import scipy.sparse as sp
import torch

Propagation = Callable[[torch.Tensor], torch.Tensor]
TOLERANCE = 1e-4  # of a gradient's norm, for float32 sums in another order


def read_matrix(path: Path) -> Any:
    if path.suffix == ".npz":
        return sp.load_npz(path)
    if path.suffix != ".petsc":
        return scipy.io.mmread(path)
    with open(path, "rb") as file:
        _, rows, cols, entries = map(int, np.fromfile(file, ">i4", 4))
        offsets = np.concatenate([[0], np.cumsum(np.fromfile(file, ">i4", rows))])
        indices = np.fromfile(file, ">i4", entries).astype(np.int32)
    return sp.csr_matrix((np.ones(entries), indices, offsets), (rows, cols))


def normalized(matrix: Any) -> Any:
    """D^-1/2 (A + I) D^-1/2, where A is the pattern, and D has the row sums of A + I."""
    a = sp.csr_matrix(matrix)
    a.data = np.ones(a.nnz)
    a = (a + sp.identity(a.shape[0])).sign()
    scale = sp.diags(np.diff(a.indptr) ** -0.5)
    return (scale @ a @ scale).astype(np.float32)


def tensor_of(matrix: Any) -> torch.Tensor:
    """With int32 indices, which oneMKL takes without a conversion."""
    a = sp.csr_matrix(matrix).sorted_indices()
    return torch.sparse_csr_tensor(a.indptr, a.indices, a.data, a.shape)


def fastest_of_pytorch(a: torch.Tensor, columns: int) -> Propagation:
    """Its two CSR products have different kernels, and either may win."""
    x = torch.ones(a.shape[1], columns, requires_grad=True)
    # The second needs int64: with int32, PyTorch 2.16 gives it wrong gradients.
    indices = a.crow_indices().long(), a.col_indices().long()
    wide = torch.sparse_csr_tensor(*indices, a.values(), a.shape)

    def seconds(propagate: Propagation) -> float:
        return min(timeit.repeat(lambda: propagate(x).backward(x.detach()), number=1, repeat=3))

    products: list[Propagation] = [a.__matmul__, lambda x: torch.sparse.mm(wide, x, "sum")]
    return min(products, key=seconds)


class WithStoredTranspose(torch.autograd.Function):  # type: ignore[misc]
    """What an expert writes, since PyTorch transposes the matrix in each backward pass."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, a: torch.Tensor, transpose: torch.Tensor) -> Any:
        context.transpose = transpose
        return a @ x

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return context.transpose @ gradient, None, None


def with_stored_transpose(a: torch.Tensor) -> Propagation:
    transpose = a.t().to_sparse_csr()
    return lambda x: WithStoredTranspose.apply(x, a, transpose)


class Training:
    """Every one starts from the same weights."""

    def __init__(self, prepare: Callable[[], Propagation], options: argparse.Namespace) -> None:
        torch.manual_seed(1)
        self.first = torch.nn.Linear(options.features, options.hidden, bias=False)
        self.second = torch.nn.Linear(options.hidden, options.classes, bias=False)
        self.biases = [
            torch.zeros(n, requires_grad=True) for n in (options.hidden, options.classes)
        ]
        self.weights = [self.first.weight, self.second.weight, *self.biases]
        self.optimizer = torch.optim.Adam(self.weights, lr=0.01)
        self.epoch_seconds: list[float] = []
        start = time.perf_counter()
        self.propagate = prepare()
        self.setup_seconds = time.perf_counter() - start

    def find_gradients(self, features: torch.Tensor, labels: torch.Tensor) -> None:
        self.optimizer.zero_grad()
        hidden = torch.relu(self.propagate(self.first(features)) + self.biases[0])
        scores = self.propagate(self.second(hidden)) + self.biases[1]
        torch.nn.functional.cross_entropy(scores, labels).backward()

    def run_epoch(self, features: torch.Tensor, labels: torch.Tensor) -> None:
        start = time.perf_counter()
        self.find_gradients(features, labels)
        self.optimizer.step()
        self.epoch_seconds.append(time.perf_counter() - start)

    def steady_seconds(self) -> float:
        return statistics.median(self.epoch_seconds[len(self.epoch_seconds) // 2 :])

    def whole_seconds(self) -> float:
        return self.setup_seconds + sum(self.epoch_seconds)


def gradient_error(ours: Training, theirs: Training, *batch: torch.Tensor) -> float:
    """The worst relative difference, at the same weights and with the kernels that were tuned."""
    for weight, reference in zip(ours.weights, theirs.weights, strict=True):
        weight.detach().copy_(reference.detach())
    ours.find_gradients(*batch)
    theirs.find_gradients(*batch)
    pairs = zip(ours.weights, theirs.weights, strict=True)
    return float(np.max([(a.grad - b.grad).norm() / b.grad.norm() for a, b in pairs]))


def compare(path: Path, options: argparse.Namespace, cache: str) -> tuple[list[float], float]:
    """Prints a row. Returns its four gains, and the gradients' error."""
    matrix = read_matrix(path)
    if matrix.shape[0] != matrix.shape[1]:
        sys.exit(f"{path} is not square, so it is not a graph")
    a = tensor_of(normalized(matrix))
    generator = torch.Generator().manual_seed(1)
    features = torch.randn(a.shape[0], options.features, generator=generator)
    labels = torch.randint(options.classes, a.shape[:1], generator=generator)
    fastest = fastest_of_pytorch(a, options.hidden)
    own = Training(lambda: fastest, options)
    stored = Training(lambda: with_stored_transpose(a), options)
    ours = Training(
        lambda: lartune.torch.tune(a, calls=options.calls, cache=cache).__matmul__, options
    )
    for _ in range(options.epochs):  # in turn, so that all three meet the same noise
        for training in own, stored, ours:
            training.run_epoch(features, labels)
    gains = [rival.steady_seconds() / ours.steady_seconds() for rival in (own, stored)]
    gains += [rival.whole_seconds() / ours.whole_seconds() for rival in (own, stored)]
    error = gradient_error(ours, own, features, labels)
    times = [f"{1e3 * training.steady_seconds():.1f}" for training in (own, stored, ours)]
    print_row(path.stem, *times, *(f"{gain:.2f}x" for gain in gains), f"{error:.0e}")
    return gains, error


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="+", type=Path, help=".mtx, .npz or .petsc files")
    for name, default in ("epochs", 50), ("features", 64), ("hidden", 16), ("classes", 7):
        parser.add_argument(f"--{name}", type=positive, default=default, help=f"default {default}")
    parser.add_argument("--calls", type=positive, help="passed to lartune.torch.tune")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
    headings = (
        "Graph",
        "PyTorch's epoch (ms)",
        "With a stored transpose",
        "lartune's",
        "Gain in an epoch",
        "Over the stored transpose",
        f"Gain in {options.epochs} epochs",
        "Over the stored transpose",
        "Gradients' error",
    )
    print_row(*headings)
    print_row(*("---" for _ in headings))
    results = []
    for path in options.matrices:
        with tempfile.TemporaryDirectory() as cache:
            results.append(compare(path, options, cache))
    gains, errors = zip(*results, strict=True)
    means = map(statistics.geometric_mean, zip(*gains, strict=True))
    print_row("Geomean", "", "", "", *(f"{mean:.2f}x" for mean in means), "")
    if not all(error <= TOLERANCE for error in errors):
        sys.exit(f"The gradients differ by more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
