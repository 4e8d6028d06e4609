"""The commands with `--op relax` and `--op lu`."""

import jsonschema
import numpy as np
import pytest
import scipy.io
from harness import SCHEMA, generated, lartune, lartune_json, refusal


def tune(matrix, path, options):
    manifest = lartune_json("tune", matrix, "-o", path, "--threads", 1, *options.split())
    jsonschema.validate(manifest, SCHEMA)
    return manifest["plans"]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("nodes"), "fem --rows 900")


def test_each_form_has_its_own_plan(tmp_path, nodes):
    path = tmp_path / "a.json"
    tune(nodes, path, "--op relax")
    tune(nodes, path, "--op relax --block 5 --blocks inodes --static")
    plans = tune(nodes, path, "--op lu --block 3 --pivots inverted --static")
    keys = "operation", "block", "blocks", "pivots", "values", "chosen_by"
    assert [tuple(map(plan.get, keys)) for plan in plans] == [
        ("relax", 1, "fixed", None, "copy", "timing"),
        ("relax", 5, "inodes", None, "copy", "model"),
        ("lu", 3, None, "inverted", "copy", "model"),
    ]
    assert [plan["kernel"] for plan in plans[1:]] == ["nodes", "nodes"]
    assert "relax (inodes of up to 5)" in lartune("inspect", path, "--all")


@pytest.mark.parametrize(
    ("recipe", "kernels"),
    [
        ("stencil7 --rows 100000", {"runs"}),
        ("mesh3d --rows 20000 --scatter 1", {"tiles", "slices"}),
    ],
)
def test_a_static_choice_follows_the_pattern(tmp_path, recipe, kernels):
    (plan,) = tune(generated(tmp_path, recipe), tmp_path / "a.json", "--op relax --static")
    assert plan["kernel"] in kernels


def test_a_stored_order_leaves_every_entry_on_its_side(tmp_path):
    matrix = tmp_path / "a.mtx"
    lartune("generate", "mesh2d", "--rows", 900, "--scatter", 1, "-o", matrix)
    (plan,) = tune(matrix, tmp_path / "a.json", "--op lu --order rcm")
    a, new_index = scipy.io.mmread(matrix), np.argsort(np.load(tmp_path / plan["permutation"]))
    assert plan["kernel"] == "slices"
    assert np.array_equal(a.row < a.col, new_index[a.row] < new_index[a.col])
    in_one_slice = (new_index[a.row] // 8 == new_index[a.col] // 8) & (a.row != a.col)
    assert in_one_slice.sum() < a.nnz / 100


@pytest.mark.parametrize("operation", ["relax", "lu"])
def test_bench_finds_every_kernel_right(nodes, operation):
    field = lartune_json("bench", nodes, "--op", operation, "--order", "none,rcm")["candidates"]
    assert sorted((c["kernel"], c["right"]) for c in field) == [
        (kernel, True) for kernel in ("csr", "nodes", "runs", "slices", "tiles")
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--op relax", "a.mtx: the diagonal is missing in row 1, counting from 0"),
        ("--op lu --block 2", "rows 0 to 1 is singular"),
        ("--op relax --block 300", "from 1 to 256 rows"),
        ("--block 2", "--block does not apply to --op spmv"),
        ("--op lu --blocks inodes", "--blocks does not apply to --op lu"),
        ("--op relax --values live", "cannot be live"),
        ("--op lu --transposed", "cannot be transposed"),
        ("--op lu --target cuda --static", "only on a CPU"),
    ],
)
def test_what_cannot_be_tuned_is_refused_with_the_cause(tmp_path, options, cause):
    path = tmp_path / "a.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 3\n")
    assert cause in refusal("tune", path, "-o", tmp_path / "a.json", *options.split())
