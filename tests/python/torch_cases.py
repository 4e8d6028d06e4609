"""The cases of test_torch.py, which runs them in a Python that has PyTorch."""

import copy
import functools
import json
import os
import pickle

import lartune.torch
import pytest
import torch

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CSR tensor support|invariant checks)")

torch.manual_seed(1)
DENSE = torch.randn(30, 20, dtype=torch.float64) * (torch.rand(30, 20) < 0.2)


def csr(dense=DENSE, index_type=torch.int64):
    a = dense.to_sparse_csr()
    indices = a.crow_indices().to(index_type), a.col_indices().to(index_type)
    return torch.sparse_csr_tensor(*indices, a.values(), a.shape)


def operand(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert torch.allclose(found, expected, rtol=0, atol=1000 * torch.finfo(found.dtype).eps)


def assert_same_with_gradients(found, expected, x):
    assert_same(found, expected)
    weights = torch.randn_like(expected)
    assert_same(*(torch.autograd.grad((y * weights).sum(), x)[0] for y in (found, expected)))


@pytest.fixture
def a():
    return lartune.torch.tune(csr(), cache="")


@pytest.mark.parametrize("index_type", [torch.int32, torch.int64])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_products_and_gradients_are_those_of_the_dense_matrix(dtype, index_type):
    tuned = lartune.torch.tune(csr(DENSE.to(dtype), index_type), cache="")
    for a, dense in (tuned, DENSE.to(dtype)), (tuned.T, DENSE.to(dtype).T):
        assert (a.shape, a.dtype) == (dense.shape, dtype)
        rows, cols = dense.shape
        for shape in (cols,), (cols, 1), (cols, 17), (cols, 0), (cols, cols, 3), (2, 3, cols, 4):
            x = operand(*shape, dtype=dtype)
            assert_same_with_gradients(a @ x, dense @ x, x)
            assert (a @ x).is_contiguous()
        for shape in (rows,), (1, rows), (rows, rows), (0, rows), (2, 3, rows):
            x = operand(*shape, dtype=dtype)
            assert_same_with_gradients(x @ a, x @ dense, x)
            assert (x @ a).is_contiguous()


def test_an_operand_may_be_any_view(a):
    x = operand(40, 40)
    for view in x[::2], x[:20, 3], x[5:9, 1:21].T, x[0, :1].expand(20, 3), x[0, :1].expand(20):
        assert_same_with_gradients(a @ view, DENSE @ view.clone(), x)


def test_a_result_may_be_changed_in_place(a):
    x = operand(20, 3)
    assert_same_with_gradients((a @ x).relu_(), (DENSE @ x).relu_(), x)


@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (4, 4), (1, 1)])
def test_a_matrix_may_have_no_entries(shape):
    dense = torch.zeros(shape, dtype=torch.float64)
    x = operand(shape[1], 2)
    assert_same_with_gradients(lartune.torch.tune(csr(dense), cache="") @ x, dense @ x, x)


def test_pytorchs_functions_take_the_operator(a):
    x, left = operand(20, 3), operand(3, 30)
    for function in torch.matmul, torch.mm, torch.spmm, torch.sparse.mm:
        assert_same(function(a, x), DENSE @ x)
        assert_same(function(left, a), left @ DENSE)
    assert_same(torch.mv(a, x[:, 0]), DENSE @ x[:, 0])
    with pytest.raises(ValueError, match="mm does not take these dimensions"):
        torch.mm(a, x[:, 0])
    for misuse in lambda: torch.add(a, x), lambda: torch.mm(a, x, out=x), lambda: a @ a.T:
        with pytest.raises(TypeError):
            misuse()


def test_derivatives_nest_and_go_forward(a):
    x, v = operand(20, 2), torch.randn(20, 2, dtype=torch.float64)
    (gradient,) = torch.autograd.grad((a @ x).square().sum() / 2, x, create_graph=True)
    assert_same(torch.autograd.grad((gradient * v).sum(), x)[0], DENSE.T @ DENSE @ v)
    assert_same(torch.func.jacfwd(a.__matmul__)(v[:, 0]), DENSE)
    assert_same(torch.vmap(a.__matmul__, in_dims=1)(v), (DENSE @ v).T)


def test_it_owns_its_values_until_they_are_updated():
    matrix, x = csr(), operand(20, 3)
    a = lartune.torch.tune(matrix, cache="")
    transpose = a.T
    matrix.values().mul_(2)
    assert_same_with_gradients(a @ x, DENSE @ x, x)
    stale = (a @ x).sum()
    a.update(matrix)
    assert_same_with_gradients(a @ x, 2 * DENSE @ x, x)
    assert_same(x.T @ transpose, 2 * x.T @ DENSE.T)
    with pytest.raises(RuntimeError, match="updated between a product and its backward"):
        stale.backward()
    with pytest.raises(ValueError, match="other indices"):
        a.update(csr(DENSE.flip(1)))
    with pytest.raises(TypeError, match="of float32, not float64"):
        a.update(csr(DENSE.float()))
    for twin in copy.deepcopy(a), pickle.loads(pickle.dumps(a)):
        assert_same(twin @ x, 2 * DENSE @ x)


def test_each_use_is_tuned_for_pytorchs_threads_and_saved(tmp_path, request):
    request.addfinalizer(functools.partial(torch.set_num_threads, torch.get_num_threads()))
    a = lartune.torch.tune(csr(), calls=100_000, cache=tmp_path / "cache")
    x = operand(20, 4)
    for threads in 1, 3:
        torch.set_num_threads(threads)
        for _ in range(30):
            assert_same_with_gradients(a @ x, DENSE @ x, x)
        a.save(tmp_path / "a.lartune.json")
    plans = json.loads((tmp_path / "a.lartune.json").read_text())["plans"]
    uses = {(p["threads"], p["transposed"]) for p in plans if p.get("columns") == 4}
    assert uses == {(1, False), (1, True), (3, False), (3, True)}
    assert "transposed spmm (K = 4" in a._repr_html_()
    assert a.description.count("kernel") == 2


def test_it_runs_on_pytorchs_own_openmp_threads():
    dense = torch.ones(600, 600)
    x, a = dense @ dense + 1, lartune.torch.tune(csr(dense), cache="")
    before = set(os.listdir("/proc/self/task"))
    assert torch.equal(a @ x, dense @ x)
    assert set(os.listdir("/proc/self/task")) <= before


def unchecked(offsets, indices):
    return torch.sparse_csr_tensor(offsets, indices, [1.0] * len(indices), (2, 2))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: DENSE.numpy(), "a sparse CSR tensor is needed, not ndarray"),
        (lambda: DENSE, "layout is torch.strided"),
        (lambda: DENSE.to_sparse(), "layout is torch.sparse_coo"),
        (lambda: csr().t(), "layout is torch.sparse_csc"),
        (lambda: csr().to("meta"), "is on meta"),
        (lambda: csr().requires_grad_(), "requires a gradient"),
        (lambda: csr(DENSE.half()), "of torch.float16"),
        (lambda: torch.ones(2, 3, 3).to_sparse_csr(), "3 dimensions"),
        (lambda: unchecked([0, 1], [0]), "index pointer size"),
        (lambda: unchecked([0, 1, 9], [0, 1]), "index pointer"),
        (lambda: unchecked([0, 1, 2], [0, 2**32]), "must be < 2"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(make, cause):
    matrix = make()
    with pytest.raises((TypeError, ValueError), match=cause):
        lartune.torch.tune(matrix, cache="")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: operand(21, 2), r"shape \(21, 2\) must be 20"),
        (lambda: operand(), "dimension mismatch"),
        (lambda: torch.ones(20), "of torch.float32, and the matrix of torch.float64"),
        (lambda: operand(20).to("meta"), "is on meta"),
        (lambda: csr(DENSE.T), "must be dense"),
    ],
)
def test_a_bad_operand_is_refused_with_its_cause(a, make, cause):
    x = make()
    with pytest.raises((TypeError, ValueError), match=cause):
        a @ x
