"""oneMKL's symgs gives under the shim what it gives alone, in each form and after each edit."""

import itertools

import numpy as np
import pytest
from harness import BUILD, LARTUNE, run
from shimmed import PRELOADED, calls, record_and_tune, reports

HOST = BUILD / "tests" / "mkl_sweeps"
pytestmark = pytest.mark.skipif(not HOST.exists(), reason="MKLROOT named no oneMKL")

ENV = PRELOADED | {"MKL_THREADING_LAYER": "GNU", "OMP_NUM_THREADS": "2"}
CALLS, ROUNDS = 24, 6  # an edit follows each round
GENERAL, SYMMETRIC = LOWER, UPPER = range(2)
FULL = 2
UNOPTIMIZED, SWEEP_HINT, PRODUCT_HINT = range(3)
ASYMMETRIC, ZERO_PIVOT = 1, 2


def form(kind=SYMMETRIC, mode=LOWER, unit=0, transposed=0, hint=SWEEP_HINT, values=0, half=0):
    return f"{kind}{mode}{unit}{transposed}{hint}{values}{half}"


HINTS = SWEEP_HINT, PRODUCT_HINT
TRIANGLES = [
    form(mode=mode, hint=hint, values=values)
    for mode, hint, values in itertools.product((LOWER, UPPER), HINTS, (0, ASYMMETRIC))
]
WHOLE = [form(mode=FULL, hint=hint) for hint in HINTS]
FORWARDED = {
    form(hint=UNOPTIMIZED): "the values may change",
    form(kind=GENERAL): "only symmetric",
    form(unit=1): "only symmetric",
    form(transposed=1): "only symmetric",
    form(half=1): "an alpha of 0 or 1",
    form(mode=FULL, values=ASYMMETRIC): "not exactly symmetric",
}


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    return record_and_tune(tmp_path_factory.mktemp("sweeps"), HOST, *TRIANGLES, env=ENV)


def shimmed(manifests, folder, *forms):
    options = "--repeatable", "--manifests", manifests, "--report", folder
    tuned, alone = run(LARTUNE, "run", *options, HOST, *forms, env=ENV), run(HOST, *forms, env=ENV)
    results = [np.loadtxt(done.stdout.splitlines()) for done in (tuned, alone)]
    assert results[0].shape == (len(forms) * CALLS * ROUNDS, 2)
    np.testing.assert_allclose(*results, rtol=0, atol=1e-10)
    assert "warning" not in tuned.stderr
    (matrices,) = reports(folder)
    assert len(matrices) == len(forms)
    return matrices


def test_a_mirrored_triangle_is_tuned_through_every_edit(manifests, tmp_path):
    for matrix in shimmed(manifests, tmp_path, *TRIANGLES):
        assert matrix["tuned_calls"] > CALLS * (ROUNDS - 1)


def test_a_full_matrix_is_tuned_while_it_is_symmetric(manifests, tmp_path):
    for matrix in shimmed(manifests, tmp_path, *WHOLE):
        assert CALLS * (ROUNDS - 2) < matrix["tuned_calls"] <= CALLS * (ROUNDS - 1)
        assert "not exactly symmetric" in matrix["reason"]


@pytest.mark.parametrize(("form", "reason"), FORWARDED.items())
def test_the_rest_is_forwarded(manifests, tmp_path, form, reason):
    (matrix,) = shimmed(manifests, tmp_path, form)
    assert (calls(matrix), reason in matrix["reason"]) == ((0, CALLS * ROUNDS), True)


def test_a_zero_on_the_diagonal_is_left_to_onemkl(manifests, tmp_path):
    (matrix,) = shimmed(manifests, tmp_path, form(values=ZERO_PIVOT))
    assert calls(matrix) == (0, CALLS * ROUNDS)
