"""The commands with `--op spmm`."""

import json
import re

import jsonschema
import pytest
import scipy.sparse as sp
from harness import (
    IN_HARNESS,
    LARTUNE,
    ROOT,
    SCHEMA,
    STORED,
    generated,
    lartune,
    lartune_json,
    random_matrix,
    refusal,
    run,
    write_matrix,
)

RATES = json.loads((ROOT / "models" / "cpu" / "spmm.json").read_text())
SPMM = "--op", "spmm", "--columns"


def tune(matrix, path, columns, *options, env=None):
    manifest = lartune_json("tune", matrix, "-o", path, *SPMM, columns, *options, env=env)
    jsonschema.validate(manifest, SCHEMA)
    return manifest["plans"]


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("blocks"), "mesh2d --rows 400 --block 4 --scatter 1")


@pytest.fixture(scope="module")
def trained_machine(tmp_path_factory):
    path = tmp_path_factory.mktemp("machine") / "machine.json"
    path.write_text(json.dumps(RATES["origin"]["machine"]))
    return "--static", "--machine", path, "--values", "copy"


@pytest.mark.parametrize(
    ("rows", "cols", "entries", "is_tried"),
    [
        (1, 9000, 5000, False),
        (9000, 1, 5000, False),
        (9000, 99, 200, False),
        (9000, 99, 9000, True),
        (99, 9000, 9000, True),
        (300, 9000, 200, True),
    ],
)
def test_a_lopsided_matrix_is_ordered_only_if_that_could_gain(
    tmp_path, trained_machine, rows, cols, entries, is_tried
):
    matrix = write_matrix(tmp_path / "a.mtx", random_matrix(rows, cols, entries))
    (plan,) = tune(matrix, tmp_path / "a.json", 16, *trained_machine)
    assert (plan["gate"]["predicted_speedup"] is not None) == is_tried
    (plan,) = tune(matrix, tmp_path / "a.json", 16, *trained_machine, "--order", "rcm")
    assert plan["ordering"] == "rcm"


def test_each_shape_has_its_own_plans_beside_those_for_one_vector(tmp_path, mesh):
    path = tmp_path / "a.json"
    lartune("tune", mesh, "-o", path, "--static", "--values", "copy")
    tune(mesh, path, 8, "--static")
    tune(mesh, path, 8, "--static", "--layout", "column", "--values", "copy")
    plans = tune(mesh, path, 33, "--static", "--values", "copy")
    assert [(p["operation"], p.get("columns"), p.get("layout"), p["values"]) for p in plans] == [
        ("spmv", None, None, "copy"),
        ("spmm", 8, "row", "copy"),
        ("spmm", 8, "row", "live"),
        ("spmm", 8, "column", "copy"),
        ("spmm", 33, "row", "copy"),
    ]
    assert (plans[2]["kernel"], plans[2]["ordering"], plans[2]["model"]) == (
        "csr",
        "none",
        RATES["id"],
    )
    first = path.read_text()
    tune(mesh, path, 8, "--static")
    assert path.read_text() == first


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--layout column --type f32 --vectors permuted --order rcm",
        "--transposed --kernel tiled --calls 9",
        "--layout column --kernel direct",
        "--layout column --kernel sliced --order rcm",
    ],
)
def test_a_timed_plan_is_right_and_no_slower_than_plain_csr(tmp_path, blocks, options):
    (plan,) = tune(blocks, tmp_path / "a.json", 11, "--values", "copy", *options.split())
    assert options or plan["measured"]["seconds"] <= plan["measured"]["csr_seconds"]
    options = re.sub(r"--(order|kernel|calls) \w+", "", options).split()
    field = lartune_json("bench", blocks, "--manifest", tmp_path / "a.json", *SPMM, 11, *options)
    plain, own = field["candidates"]
    assert (plain["right"], own["right"]) == (True, True)
    assert (own["kernel"], own["parameters"]) == (plan["kernel"], plan["parameters"])


@pytest.mark.parametrize(
    ("recipe", "columns", "parts"),
    [
        ("fem --rows 12000", 128, {"density"}),
        ("layer --rows 512 --cols 4096 --sparsity 0.8", 64, {"block"}),
        ("mesh2d --rows 100000 --scatter 1", 128, {"ordering"}),
        ("stencil5 --rows 40000", 8, set()),
    ],
)
def test_the_rates_turn_on_only_what_pays(tmp_path, trained_machine, recipe, columns, parts):
    (plan,) = tune(generated(tmp_path, recipe), tmp_path / "a.json", columns, *trained_machine)
    used = {name for name in ("density", "block") if plan["parameters"].get(name)}
    used |= {"ordering"} if plan["permutation"] else set()
    assert used >= parts if parts else not used
    assert "ordering" in parts or "ordering" not in used


@pytest.mark.parametrize(
    ("recipe", "layout", "kernels"),
    [
        ("stencil5 --rows 100000", "column", "direct stencil diagonals"),
        ("stencil27 --rows 100000 --weights constant", "column", "stencil diagonals"),
        ("stencil5 --rows 100000", "row", "csr tiled"),
        ("fem --rows 6000", "column", "csr tiled"),
    ],
)
def test_x_is_transposed_only_where_that_pays(tmp_path, trained_machine, recipe, layout, kernels):
    matrix = generated(tmp_path, recipe)
    (plan,) = tune(matrix, tmp_path / "a.json", 16, "--layout", layout, *trained_machine)
    assert plan["kernel"] in kernels.split()


def test_inspect_shows_the_density_before_and_after(tmp_path, trained_machine):
    """Rows i and i + 50 k have the same columns."""
    matrix = write_matrix(tmp_path / "a.mtx", sp.kron([[1] * 16] * 4, sp.identity(50), "csr"))
    tune(
        matrix,
        tmp_path / "a.json",
        128,
        *trained_machine,
        "--order",
        "pgorder",
        "--kernel",
        "tiled",
    )
    assert "25% full before reordering, and 100% after" in lartune("inspect", tmp_path / "a.json")
    assert "100% after" in lartune("inspect", tmp_path / "a.json", "--html", "-")


def test_bench_times_both_kernels_on_each_ordering(blocks):
    field = lartune_json("bench", blocks, *SPMM, 8, "--order", "none,pgorder")["candidates"]
    assert all(c["right"] for c in field)
    assert {(c["kernel"], c["ordering"]) for c in field} == {
        (kernel, ordering) for kernel in ("csr", "tiled") for ordering in ("none", "pgorder")
    }


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (1, 1), (5, 9)])
def test_an_empty_matrix_is_tuned(tmp_path, shape):
    path = tmp_path / "a.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n{} {} 0\n".format(*shape))
    assert len(tune(path, tmp_path / "a.json", 3, "--layout", "column")) == 2
    assert "nan" not in lartune("inspect", tmp_path / "a.json", "--all")


def test_the_gpu_is_tuned_beside_cusparse(tmp_path):
    matrix, cuda = generated(tmp_path, "mesh2d --rows 36 --block 4"), ("--target", "cuda")
    copy, live = tune(matrix, tmp_path / "a.json", 3, *cuda, env=IN_HARNESS)
    assert (copy["target"], copy["tiles"]["height"], live["ordering"]) == ("cuda", 8, "none")
    options = *SPMM, 3, *cuda, "--layout", "column", "--order", "rcm"
    field = lartune_json("bench", matrix, *options, env=IN_HARNESS)["candidates"]
    assert [c["kernel"] for c in field if c["right"] and c["over_cusparse"]] == [
        *("csr", "csr", "tiled"),
        *(f"cusparse_csr{n}" for n in (1, 2, 3)),
    ]
    (plan, _) = tune(matrix, tmp_path / "b.json", 64, "--static", "--machine", "h100")
    assert plan["model"] == "published-gate+bytes-moved"


def test_trained_rates_are_used_and_damaged_ones_are_named(tmp_path, mesh, measured):
    tuning = "tune", mesh, "-o", tmp_path / "a.json", *SPMM, 8, "--static", "--models"
    assert "no factors for SpMM" in run(LARTUNE, *tuning, STORED / "models").stderr
    origin = lartune_json(
        "train",
        "--op",
        "spmm",
        "-o",
        tmp_path,
        "--generated",
        1,
        "--nonzeros",
        9999,
        env=measured.env,
    )
    assert (origin["trials"], origin["cross_validation"]) == (2, None)
    path = tmp_path / "cpu" / "spmm.json"
    rates = json.loads(path.read_text())
    assert lartune_json(*tuning, tmp_path)["plans"][0]["model"] == rates["id"] != RATES["id"]
    rates["factors"]["runs"] = -1
    path.write_text(json.dumps(rates))
    assert "spmm.json: runs is negative" in refusal(*tuning, tmp_path)


def test_what_was_stored_still_opens(tmp_path):
    stored, ring = STORED / "spmm", STORED / "ring.mtx"
    jsonschema.validate(lartune_json("inspect", stored / "ring.lartune.json"), SCHEMA)
    _, own = lartune_json("bench", ring, *SPMM, 8, "--manifest", stored)["candidates"]
    assert (own["kernel"], own["ordering"], own["right"]) == ("tiled", "rcm", True)
    assert tune(ring, tmp_path / "a.json", 8, "--static", "--models", stored)


def test_rates_of_format_1_keep_their_meaning(tmp_path, mesh):
    """They are one thread's nanoseconds on the machine that was timed, and they add up."""
    rates = json.loads((STORED / "spmm" / "cpu" / "spmm.json").read_text())
    rates["ns"] = dict.fromkeys(rates["ns"], 0) | {
        "entries": 3,
        "y_lines_streamed": 5,
        "y_lines": 5,
    }
    (tmp_path / "cpu").mkdir()
    (tmp_path / "cpu" / "spmm.json").write_text(json.dumps(rates))
    machine = rates["origin"]["machine"]
    (tmp_path / "machine").write_text(json.dumps(machine))
    options = "--static", "--models", tmp_path, "--machine", tmp_path / "machine", "--kernel", "csr"
    plan = tune(mesh, tmp_path / "a.json", 8, *options)[0]
    sizes = lartune_json("features", mesh)
    ns = (3 * sizes["nnz"] + 5 * sizes["rows"]) / machine["threads"]
    assert plan["predicted"]["seconds"] == pytest.approx(1e-9 * ns, rel=1e-4)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tune --op spmm", "needs --columns"),
        ("tune --columns 8", "--columns does not apply to --op spmv"),
        ("bench --layout row", "--layout does not apply"),
        ("tune --op spmm --columns 0", "--columns"),
        ("tune --op spmm --columns 8 --kernel merbit", "csr, tiled"),
        ("tune --op spmm --columns 8 --kernel tiled --values live", "live"),
        ("bench --op spmm --columns 8 --kernel tiled --values live", "live"),
        ("tune --op spmm --columns 8 --kernel direct", "only column-major"),
        ("tune --op spmm --columns 8 --kernel stencil", "only column-major"),
        ("tune --op spmm --columns 2000000000", "cannot fit in memory"),
    ],
)
def test_mistakes_are_named(tmp_path, mesh, command, cause):
    assert cause in refusal(*command.split(), mesh, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
