"""lartune.tune. No test depends on which plan wins."""

import concurrent.futures
import copy
import json
import pickle
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from harness import ROOT, lartune, lartune_json, random_matrix, run
from operands import PATIENCE, assert_same, convection, wave

A = random_matrix(300, 200, 3000)
X, Y = wave(200), wave(300)
UNALIGNED = np.frombuffer(b"?" + X.tobytes(), offset=1)
EAGER = 10**12  # calls, which repay any tuning


def histories(cache):
    return [json.loads(path.read_text()) for path in cache.glob("*.history.json")]


def revalued(a):
    return sp.csr_matrix((wave(a.nnz).astype(a.dtype), a.indices.copy(), a.indptr.copy()), a.shape)


def check_products(operator, a):
    for x in (
        X,
        X[::-1],
        X * (1 + 2j),
        X.astype(np.float32),
        wave(200, 3),
        wave(70, 200).T,
        UNALIGNED,
    ):
        assert_same(operator @ x, a @ x)
    for y in Y, wave(300, 2) * 1j:
        assert_same(operator.T @ y, a.T @ y)
    assert_same(operator.rmatvec(Y), a.T @ Y)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_use_is_right_while_it_is_tuned_and_updated(package, tmp_path, dtype):
    a = A.astype(dtype)
    operator = package.tune(a, calls=EAGER, cache=tmp_path)
    a.data[:] = 0
    for values in A.astype(dtype), revalued(a):
        for _ in range(15):
            check_products(operator, values)
            assert_same(operator @ X, values @ X)
        operator.update(revalued(a))
    assert "\nfloat64, transposed: " in operator.description
    assert "\nfloat64, 70 columns: " in operator.description


def test_an_update_takes_any_format_and_order_of_the_pattern(package):
    shuffled = A[:, np.random.default_rng(1).permutation(200)]
    assert not shuffled.has_sorted_indices
    operator, new = package.tune(shuffled, cache=""), revalued(shuffled)
    for form in new, 2 * new.tocsc(), sp.coo_array(3 * new), (9 * new).astype(int):
        operator.update(form)
        assert_same(operator @ X, form @ X)
    for other, kind, cause in [
        (A, ValueError, "another pattern"),
        (new[:-1], ValueError, "another pattern"),
        (new.astype(np.float32), TypeError, "float32"),
        (new.data, TypeError, "sparse matrix is needed"),
    ]:
        with pytest.raises(kind, match=cause):
            operator.update(other)
    assert_same(operator @ X, form @ X)


def test_products_during_updates_see_one_matrix_or_the_other(package):
    operator = package.tune(A, calls=EAGER, cache="")

    def step(i):
        if i % 4 == 0:
            operator.update((-1) ** (i // 4) * A)
        y = operator.T @ Y
        assert_same(y * np.sign(y @ (A.T @ Y)), A.T @ Y)

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        list(threads.map(step, range(100)))


def test_a_copy_has_the_latest_values_and_its_own_life(package):
    operator = package.tune(A, cache="")
    operator.update(2 * A)
    pickled = pickle.dumps(operator)
    assert b"scipy.sparse" not in pickled
    for twin in copy.copy(operator), copy.deepcopy(operator), pickle.loads(pickled):
        check_products(twin, 2 * A)
        twin.update(A)
    check_products(operator, 2 * A)


def test_a_saved_manifest_is_followed_and_shown(package, tmp_path):
    operator = package.tune(A, calls=EAGER, cache="")
    for _ in range(30):
        operator.T @ (operator @ X)
    operator.save(manifest := tmp_path / "a.lartune.json")
    plans = json.loads(manifest.read_text())["plans"]
    assert len(plans) == 2
    assert lartune_json("inspect", manifest)
    assert str(manifest) in package.operator(A, manifest).description
    assert "300x200" in operator._repr_html_()
    with pytest.raises(ValueError, match="Not a directory"):
        operator.save(tmp_path / "a.lartune.json" / "absent")


def test_a_given_manifest_comes_first(package, tmp_path):
    sp.save_npz(tmp_path / "a.npz", A)
    lartune("tune", tmp_path / "a.npz", "-o", tmp_path, "--kernel", "sliced", "--order", "rcm")
    operator = package.tune(A, calls=EAGER, cache="", manifest=tmp_path)
    for _ in range(30):
        assert_same(operator @ X, A @ X)
    assert "kernel sliced, ordering rcm" in operator.description
    assert "sliced" in operator._repr_html_()


def test_new_values_share_their_patterns_place_in_the_cache(package, tmp_path, monkeypatch):
    monkeypatch.setenv("LARTUNE_CACHE", str(tmp_path))
    a = convection(100)
    for values, cache in (a, None), (2 * a, tmp_path), (a, ""):
        operator = package.tune(values, calls=EAGER, cache=cache, threads=1)
        for _ in range(1000):
            operator @ np.ones(10000)
        del operator
    assert [history["calls"] for history in histories(tmp_path)] == [2000]


EXITING = f"""
import atexit, signal, sys, threading
signal.alarm({PATIENCE})
atexit.register(lambda: print(int((busy @ x).sum())))  # which runs after lartune's own
import lartune, numpy, scipy.sparse
idle = lartune.tune(scipy.sparse.identity(99999), threads=1)
busy = lartune.tune(scipy.sparse.identity(100000), calls={EAGER})
x, started = numpy.ones(100000), threading.Event()
def keep_busy():
    while True:
        busy @ x
        started.set()
for _ in range(777):
    idle @ x[1:]
threading.Thread(target=keep_busy, daemon=True).start()
started.wait()
"""


def test_counts_are_stored_at_exit_beside_a_busy_daemon(site, tmp_path):
    done = run(sys.executable, "-B", "-c", EXITING, cwd=site, env={"LARTUNE_CACHE": str(tmp_path)})
    assert (done.stdout, done.stderr) == ("100000\n", "")
    calls = {history["matrix"]["rows"]: history["calls"] for history in histories(tmp_path)}
    assert calls[99999] == 777


def test_scipys_solvers_take_it(package):
    operator = package.tune(A, cache="")
    expected = np.linalg.svd(A.toarray(), compute_uv=False)
    assert np.allclose(np.sort(sla.svds(operator, 3, v0=X)[1]), expected[2::-1])
    assert np.allclose(sla.eigsh(operator.T @ operator, 3, v0=X)[0], expected[2::-1] ** 2)


def test_the_example_runs(site):
    example = ROOT / "examples" / "scipy_cg.py"
    printed = run(sys.executable, "-B", example, 12, env={"PYTHONPATH": str(site)}).stdout
    assert float(printed.split()[2]) < 1e-4
    assert "kernel" in printed


def test_bad_input_to_tune_is_named(package):
    outside = A.copy()
    outside.indices[0] = 200
    for matrix, keywords, kind, cause in [
        (A.toarray(), {}, TypeError, "sparse matrix is needed"),
        (A * 1j, {}, TypeError, "complex"),
        (outside, {}, ValueError, "200"),
        (A, {"calls": 0}, ValueError, "calls is 0"),
        (A, {"calls": "many"}, TypeError, "calls"),
        (A, {"threads": -1}, ValueError, "threads"),
        (A, {"cache": "a\0b"}, ValueError, "null"),
    ]:
        with pytest.raises(kind, match=cause):
            package.tune(matrix, **keywords)
    with pytest.raises(ValueError, match="mismatch"):
        package.tune(A) @ Y
    assert_same(package.tune(sp.csr_matrix((3, 0))) @ np.zeros(0), np.zeros(3))
