"""Tuned sparse products for PyTorch, on a CPU. docs/torch.md is the manual."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import torch

from lartune._plan import CsrArrays
from lartune._plans import Plans, Settings, tuning
from lartune._report import html_of_plans

__all__ = ["tune"]

# The dimensions that each of PyTorch's products takes. None is any.
PRODUCTS = {
    **dict.fromkeys((torch.matmul, torch.Tensor.matmul, torch.Tensor.__matmul__)),
    **dict.fromkeys((torch.mm, torch.Tensor.mm, torch.spmm, torch.sparse.mm), 2),
    torch.mv: 1,
}


def check_on_cpu(tensor: torch.Tensor, role: str) -> None:
    if tensor.device.type != "cpu":
        raise ValueError(f"the {role} is on {tensor.device}, but lartune.torch runs on a CPU")


def copy_of(matrix: torch.Tensor) -> CsrArrays:
    if not isinstance(matrix, torch.Tensor):
        raise TypeError(f"a sparse CSR tensor is needed, not {type(matrix).__name__}")
    check_on_cpu(matrix, "matrix")
    if matrix.layout != torch.sparse_csr:
        raise TypeError(f"the matrix's layout is {matrix.layout}; convert it by to_sparse_csr()")
    if matrix.ndim != 2:
        raise ValueError(f"the matrix has {matrix.ndim} dimensions, not 2")
    if matrix.dtype not in (torch.float32, torch.float64):
        raise TypeError(f"the matrix is of {matrix.dtype}, not float32 or float64")
    if matrix.requires_grad:
        raise ValueError("the matrix requires a gradient, which only the dense operand can have")
    parts = matrix.values(), matrix.col_indices(), matrix.crow_indices()
    arrays = tuple(part.numpy(force=True) for part in parts)
    own = scipy.sparse.csr_matrix(arrays, tuple(matrix.shape), copy=True)
    own.check_format()  # PyTorch makes a tensor of any three arrays
    return CsrArrays(own.shape, own.indptr, own.indices, own.data)


class SharedMatrix:
    """What an operator and its transpose share: the matrix, and plans for each thread count."""

    def __init__(self, arrays: CsrArrays, settings: Settings) -> None:
        self.arrays = arrays
        self.settings = settings
        self.updates = 0
        self._by_threads: dict[int, Plans] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedMatrix, (self.arrays, self.settings)

    def plans(self) -> Plans:
        threads = torch.get_num_threads()
        if threads not in self._by_threads:
            self._by_threads[threads] = Plans(self.arrays, self.settings._replace(threads=threads))
        return self._by_threads[threads]

    def multiply(self, x: torch.Tensor, transposed: bool) -> torch.Tensor:
        """Along x's first dimension. PyTorch allocates the result, on a cache line."""
        y = x.new_empty(self.arrays.shape[transposed], *x.shape[1:])
        if y.numel() > 0:
            columns = math.prod(x.shape[1:])
            width = () if columns == 1 else (columns,)
            operand = x.contiguous().numpy(force=True).reshape(len(x), *width)
            plan = self.plans().plan(operand.dtype, transposed, *width)
            plan.multiply(operand, out=y.numpy().reshape(len(y), *width))
        return y

    def update(self, new: CsrArrays) -> None:
        old = self.arrays
        if new.data.dtype != old.data.dtype:
            raise TypeError(f"the new values are of {new.data.dtype}, not {old.data.dtype}")
        if new.shape != old.shape or not (
            np.array_equal(new.indptr, old.indptr) and np.array_equal(new.indices, old.indices)
        ):
            raise ValueError("the new matrix has another shape or other indices; tune it instead")
        self.updates += 1
        for plans in self._by_threads.values():
            plans.update(new.data)
        self.arrays = old._replace(data=new.data)


class Product(torch.autograd.Function):  # type: ignore[misc]
    """SharedMatrix.multiply, for autograd. Its derivatives are such products too, so they nest."""

    @staticmethod
    def forward(x: torch.Tensor, matrix: SharedMatrix, transposed: bool) -> torch.Tensor:
        return matrix.multiply(x, transposed)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], _: torch.Tensor) -> None:
        context.matrix, context.transposed = inputs[1:]
        context.updates = context.matrix.updates

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        if context.updates != context.matrix.updates:
            raise RuntimeError("the matrix was updated between a product and its backward pass")
        return Product.apply(gradient, context.matrix, not context.transposed), None, None

    @staticmethod
    def jvp(context: Any, tangent: torch.Tensor, *_: None) -> torch.Tensor:
        return Product.apply(tangent, context.matrix, context.transposed)

    @staticmethod
    def vmap(
        _: Any, batch_axes: tuple[Any, ...], x: torch.Tensor, matrix: SharedMatrix, transposed: bool
    ) -> tuple[torch.Tensor, int]:
        return Product.apply(x.movedim(batch_axes[0], -1), matrix, transposed), x.ndim - 1


class TorchOperator:
    """Stands for a sparse matrix in products with dense tensors."""

    ndim = 2
    device = torch.device("cpu")

    def __init__(self, shared: SharedMatrix, transposed: bool) -> None:
        self._shared = shared
        self._transposed = transposed
        rows, cols = shared.arrays.shape
        self.shape = torch.Size((cols, rows) if transposed else (rows, cols))
        self.dtype = torch.float32 if shared.arrays.data.dtype == np.float32 else torch.float64

    def __repr__(self) -> str:
        return f"<lartune.torch operator of shape {tuple(self.shape)} and {self.dtype}>"

    def t(self) -> TorchOperator:
        return TorchOperator(self._shared, not self._transposed)

    T = mT = property(t)

    def _multiply_along(self, x: torch.Tensor, from_end: int) -> torch.Tensor:
        """Sums over that one of x's last dimensions, or over a vector's only one."""
        check_on_cpu(x, "dense operand")
        if x.layout != torch.strided:
            raise TypeError(f"the other operand must be dense, but its layout is {x.layout}")
        if x.dtype != self.dtype:
            raise TypeError(f"the dense operand is of {x.dtype}, and the matrix of {self.dtype}")
        axis = max(x.ndim - from_end, 0)
        if x.ndim == 0 or x.shape[axis] != self.shape[1]:
            raise ValueError(
                f"dimension mismatch: dimension {axis} of a dense operand of shape "
                f"{tuple(x.shape)} must be {self.shape[1]}"
            )
        if axis == 0:
            return Product.apply(x, self._shared, self._transposed)
        y = Product.apply(x.movedim(axis, 0), self._shared, self._transposed)
        return y.movedim(0, axis).contiguous()

    def __matmul__(self, x: torch.Tensor) -> torch.Tensor:
        return self._multiply_along(x, 2) if isinstance(x, torch.Tensor) else NotImplemented

    def __rmatmul__(self, x: torch.Tensor) -> torch.Tensor:
        return self.t()._multiply_along(x, 1) if isinstance(x, torch.Tensor) else NotImplemented

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Any],
        _: Any,
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> torch.Tensor:
        if function not in PRODUCTS or len(arguments) != 2 or keywords:
            return NotImplemented
        left, right = arguments
        if PRODUCTS[function] and (left.ndim, right.ndim) != (2, PRODUCTS[function]):
            raise ValueError(f"{function.__name__} does not take these dimensions; use matmul")
        return left.__matmul__(right) if isinstance(left, cls) else right.__rmatmul__(left)

    def update(self, matrix: torch.Tensor) -> None:
        """Takes the values of a tensor with the same indices as the one that was tuned."""
        self._shared.update(copy_of(matrix))

    @property
    def description(self) -> str:
        """A line for each plan in use, with its present kernel and ordering."""
        return "\n".join(f"{plan.use}: {plan.description}" for plan in self._plans_in_use().made())

    def save(self, manifest: str | os.PathLike[str]) -> None:
        """Adds the present choices to a manifest, which may be a new file."""
        self._plans_in_use().save(manifest)

    def _repr_html_(self) -> str:
        return html_of_plans(self._plans_in_use())

    def _plans_in_use(self) -> Plans:
        """Before any product, that is one for a vector."""
        plans = self._shared.plans()
        if not plans.made():
            plans.plan(plans.matrix.data.dtype, self._transposed)
        return plans


def tune(
    matrix: torch.Tensor,
    *,
    calls: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    manifest: str | os.PathLike[str] | None = None,
) -> TorchOperator:
    """An operator for a copy of a sparse CSR tensor, which is tuned as it is used.

    The keywords are those of `lartune.tune`. The threads are PyTorch's.
    """
    settings = tuning(calls, cache, manifest, threads=0)
    return TorchOperator(SharedMatrix(copy_of(matrix), settings), transposed=False)
