"""`tune`, `inspect`, `diff` and `bench`, and the example that follows their manifests."""

import json
import shutil

import jsonschema
import numpy as np
import pytest
import scipy.io
from harness import (
    BUILD,
    LARTUNE,
    ROOT,
    SCHEMA,
    STORED,
    lartune,
    lartune_json,
    random_matrix,
    read_matrix,
    refusal,
    run,
    snapshot,
    write_matrix,
)


def tune(matrix, path, *options, **keywords):
    manifest = lartune_json("tune", matrix, "-o", path, *options, **keywords)
    jsonschema.validate(manifest, SCHEMA)
    assert manifest == json.loads(path.read_text())
    return manifest


@pytest.fixture
def tuned(tmp_path, mesh):
    path = tmp_path / "out" / "mesh.lartune.json"
    tune(mesh, path, "--static", "--order", "rcm", "--kernel", "sliced")
    return path


def test_a_timed_run_keeps_the_fastest_of_each_kind(tmp_path, mesh):
    manifest = tune(mesh, tmp_path / "a.json")
    assert (manifest["matrix"]["rows"], manifest["matrix"]["cols"]) == (2500, 2500)
    assert [plan["values"] for plan in manifest["plans"]] == ["copy", "live"]
    for plan in manifest["plans"]:
        rivals = [c["measured_seconds"] for c in plan["runners_up"] if c["measured_seconds"]]
        assert rivals
        assert 0 < plan["measured"]["seconds"] <= min(*rivals, plan["measured"]["csr_seconds"])


def test_a_static_run_repeats_exactly_and_follows_the_machine_file(tmp_path, mesh):
    machine = lartune_json("machine", "--no-rates") | {
        "cpu": "Other",
        "threads": 48,
        "l2_bytes": 2 << 20,
    }
    (tmp_path / "machine").write_text(json.dumps(machine))
    options = "--static", "--machine", tmp_path / "machine", "--order", "pgorder"
    options += "--kernel", "twophase"
    for name, threads in (("a", "1"), ("b", "3")):
        manifest = tune(
            mesh, tmp_path / name / "m.json", *options, env={"OMP_NUM_THREADS": threads}
        )
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    (plan,) = manifest["plans"]
    assert (plan["measured"], plan["threads"], plan["machine"]) == (None, 48, machine)
    assert plan["parameters"] == {"tile_rows": 32768, "tile_cols": 32768}


def test_the_permutation_lists_old_indices(tmp_path, mesh, tuned):
    (plan,) = json.loads(tuned.read_text())["plans"]
    order = np.load(tuned.parent / plan["permutation"])
    lartune("convert", mesh, tmp_path / "a.mtx")
    reordered = read_matrix(tmp_path / "a.mtx")[order][:, order].tocoo()
    assert sorted(order) == list(range(2500))
    assert np.abs(reordered.row - reordered.col).max() < 150


def test_convert_renumbers_by_the_plan_for_permuted_vectors(tmp_path, mesh, tuned):
    lartune("convert", mesh, tmp_path / "a.mtx")
    a = read_matrix(tmp_path / "a.mtx")
    for options in ((), ("--vectors", "permuted", "--order", "pgorder")):
        if options:
            tune(mesh, tuned, "--static", *options)
        plan = json.loads(tuned.read_text())["plans"][-1]
        order = np.load(tuned.parent / plan["permutation"])
        lartune("convert", mesh, tmp_path / "b.mtx", "--manifest", tuned)
        b = scipy.io.mmread(str(tmp_path / "b.mtx"))
        assert (b != a[order][:, order]).nnz == 0
        assert (np.diff(b.row.astype(int) * 2500 + b.col) > 0).all()
    before = snapshot(tuned.parent)
    options = tuned.parent / "c.mtx", "--manifest", tuned
    assert "no manifest for this matrix" in refusal("convert", tmp_path / "b.mtx", *options)
    assert "no plan for spmv on cuda" in refusal("convert", mesh, *options, "--target", "cuda")
    assert "need --manifest" in refusal("convert", mesh, options[0], "--type", "f32")
    assert snapshot(tuned.parent) == before


def test_a_rectangular_matrix_has_an_order_for_each_side_and_its_transpose_a_plan(tmp_path):
    matrix, path = tmp_path / "a.mtx", tmp_path / "out" / "a.lartune.json"
    write_matrix(matrix, random_matrix(300, 500, 2000))
    tune(matrix, path, "--order", "metis", "--vectors", "permuted")
    plain, transposed = tune(matrix, path, "--order", "rcm", "--transposed")["plans"]
    assert (plain["transposed"], transposed["transposed"]) == (False, True)
    rows, cols, of_y, of_x = (
        np.load(path.parent / plan[field])
        for plan in (plain, transposed)
        for field in ("permutation", "column_permutation")
    )
    assert [len(order) for order in (rows, cols, of_y, of_x)] == [300, 500, 500, 300]
    lartune("convert", matrix, tmp_path / "b.mtx", "--manifest", path)
    assert (read_matrix(tmp_path / "b.mtx") != read_matrix(matrix)[rows][:, cols]).nnz == 0
    timed = lartune_json("bench", matrix, "--manifest", path, "--transposed")["candidates"]
    assert (timed[1]["ordering"], timed[1]["right"]) == ("rcm", True)

    damaged = path.with_name("damaged")
    damaged.write_text(path.read_text().replace("column_permutation", "other"))
    assert "column_permutation is missing" in refusal("inspect", damaged)
    assert "column_permutation" in lartune("diff", path, damaged, status=1)
    tune(matrix, path, "--static", "--transposed")
    kept = {file.name for file in path.parent.glob("*.npy")}
    assert kept == {plain["permutation"], plain["column_permutation"]}


@pytest.mark.bulk
def test_few_calls_choose_what_loads_fastest(tmp_path):
    matrix, path = tmp_path / "a.petsc", tmp_path / "a.json"
    lartune("generate", "stencil5", "--rows", 250000, "--weights", "constant", "-o", matrix)
    options = "--static", "--values", "copy"
    (many,), (one,) = (tune(matrix, path, *options, "--calls", n)["plans"] for n in (10**9, 1))
    assert (many["kernel"], one["expected_calls"]) == ("stencil", 1)
    assert one["predicted"]["load_seconds"] < many["predicted"]["load_seconds"]
    assert 1 < many["predicted"]["break_even_calls"] < 10**9
    assert "; tuned for 1\n" in lartune("inspect", path)
    assert "expected_calls" not in tune(matrix, path, *options)["plans"][0]


def test_a_kernel_that_the_models_lack_is_judged_by_physics_with_a_margin(tmp_path):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    index = tmp_path / "models" / "cpu" / "model.json"
    model = json.loads(index.read_text())
    del model["load_ns"]["bcsr"]
    index.write_text(json.dumps(model))
    matrix = tmp_path / "a.petsc"
    lartune("generate", "mesh2d", "--rows", 3000, "--block", 3, "-o", matrix)
    options = "--static", "--kernel", "bcsr", "--order", "none", "--threads", 64  # in full doubt
    known, lacked = (
        tune(matrix, tmp_path / name, *options, *models)["plans"][0]["predicted"]["seconds"]
        for name, models in (("a.json", ()), ("b.json", ("--models", tmp_path / "models")))
    )
    assert lacked == pytest.approx(1.1 * known, rel=1e-4)


def test_models_of_format_1_choose_kernels_that_are_newer_than_they_are(tmp_path):
    matrix = tmp_path / "a.petsc"
    lartune("generate", "stencil27", "--rows", 60000, "--weights", "constant", "-o", matrix)
    options = "--static", "--values", "copy", "--models", ROOT / "tests" / "stored" / "models"
    assert tune(matrix, tmp_path / "a.json", *options)["plans"][0]["kernel"] in (
        "stencil",
        "diagonals",
    )


def test_a_kernel_with_rates_and_no_trees_is_not_free_to_load(tmp_path):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    index = tmp_path / "models" / "cpu" / "model.json"
    model = json.loads(index.read_text())
    model["load_ns"].pop("strips", None)
    index.write_text(json.dumps(model))
    matrix = tmp_path / "a.petsc"
    lartune("generate", "mesh2d", "--rows", 3000, "--block", 5, "-o", matrix)
    options = "--static", "--kernel", "strips", "--order", "none", "--models", tmp_path / "models"
    times = tune(matrix, tmp_path / "a.json", *options)["plans"][0]["predicted"]
    assert 0 < times["seconds"] < times["csr_seconds"] < times["load_seconds"]


def test_only_plans_with_the_same_key_are_replaced(mesh, tuned):
    earlier = json.loads(tuned.read_text())
    earlier["plans"][0]["from_a_later_version"] = True
    tuned.write_text(json.dumps(earlier))
    plans = tune(mesh, tuned, "--static", "--type", "f32", "--values", "copy")["plans"]
    assert [plan["type"] for plan in plans] == ["f64", "f32"]
    assert plans[0] == earlier["plans"][0]
    after = tune(mesh, tuned, "--static", "--order", "none", "--values", "copy")["plans"]
    assert (after[0]["ordering"], after[1]) == ("none", plans[1])
    assert not (tuned.parent / plans[0]["permutation"]).exists()


def test_a_permutation_stays_while_a_copy_of_the_manifest_needs_it(mesh, tuned):
    copy = shutil.copy(tuned, tuned.parent / "before.json")
    tune(mesh, tuned, "--static", "--order", "gorder")
    assert "ordering rcm" in lartune("inspect", copy)


def test_a_folder_of_awkward_matrices(tmp_path):
    inputs = tmp_path / "in"
    inputs.mkdir()
    (inputs / "notes.txt").write_text("not a matrix")
    (inputs / "none.mtx").write_text("%%MatrixMarket matrix coordinate real general\n0 0 0\n")
    write_matrix(inputs / "wide.v2.mtx", random_matrix(3, 900, 200))
    write_matrix(inputs / "special.mtx", [[np.inf, 1], [np.nan, 1e308]])
    manifests = lartune_json("tune", inputs, "-o", tmp_path / "out")
    names = ["none.lartune.json", "special.lartune.json", "wide.v2.lartune.json"]
    assert sorted(snapshot(tmp_path / "out")) == names
    assert [manifest["matrix"]["cols"] for manifest in manifests] == [0, 2, 900]
    for manifest in manifests:
        jsonschema.validate(manifest, SCHEMA)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--kernel best", "not one of: csr, merbit"),
        ("--order best", "not one of: none, pgorder"),
        ("--threads 0", "--threads"),
        ("--calls 0", "--calls"),
        ("--threads", "needs a value"),
        ("--stat", "unknown option --stat"),
        ("--target gpu", "not one of: cpu, cuda"),
        ("--values live --order rcm", "cannot be reordered"),
        ("--values live --kernel sliced", "cannot read live values"),
        ("--values live --transposed", "cannot be live"),
        ("--machine m.json", "needs --static"),
        ("--models absent", "absent/cpu/model.json"),
        ("extra", "usage"),
    ],
)
def test_bad_options(tmp_path, mesh, options, cause):
    assert cause in refusal("tune", mesh, "-o", tmp_path / "a.json", *options.split())
    assert not snapshot(tmp_path)


def test_a_bad_matrix_leaves_the_manifest_intact(tmp_path, mesh, tuned):
    before = snapshot(tuned.parent)
    (tmp_path / "cut").write_bytes(mesh.read_bytes()[:-9])
    (tmp_path / "junk").write_text("junk")
    write_matrix(tmp_path / "other.mtx", np.eye(3))
    causes = {"absent": "No such file", "cut": "truncated", "junk": "unknown format"}
    for name, cause in causes.items():
        assert f"{tmp_path / name}: {cause}" in refusal("tune", tmp_path / name, "-o", tuned)
    assert "another matrix" in refusal("tune", tmp_path / "other.mtx", "-o", tuned)
    assert snapshot(tuned.parent) == before


DAMAGE = {
    "truncated": lambda text: text[: len(text) // 2],
    "line 1": lambda text: "junk" + text,
    "format_version is missing": lambda _: "[]",
    "newer lartune": lambda text: text.replace('"format_version": 1', '"format_version": 99'),
    "fingerprint": lambda text: text.replace('"fingerprint": "', '"fingerprint": "z'),
    "plans must be a list": lambda text: text.replace('"plans"', '"other"'),
    "plans[0]: kernel": lambda text: text.replace('"sliced"', "7"),
    "plans[0]: type": lambda text: text.replace('"f64"', '"f65"'),
    "not a path": lambda text: text.replace('"order-', '"../order-'),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_manifest_is_refused_and_left_alone(mesh, tuned, cause):
    tuned.write_text(DAMAGE[cause](tuned.read_text()))
    before = snapshot(tuned.parent)
    for command in (
        ("inspect", tuned),
        ("diff", tuned, tuned),
        ("bench", mesh, "--manifest", tuned),
        ("tune", mesh, "-o", tuned),
    ):
        message = refusal(*command)
        assert f"{tuned}: " in message
        assert cause in message
    assert snapshot(tuned.parent) == before


def test_inspect_explains_and_checks_the_permutation(tuned):
    text = lartune("inspect", tuned)
    assert "kernel sliced, ordering rcm" in text
    assert "(predicted)" in text
    next(tuned.parent.glob("*.npy")).unlink()
    assert ".npy: No such file" in refusal("inspect", tuned)
    assert "absent: No such file" in refusal("inspect", tuned.parent / "absent")


def test_diff_sees_decisions_and_not_timings(tmp_path, mesh, tuned):
    timed, other = tmp_path / "timed.json", tmp_path / "other.json"
    tune(mesh, timed, "--order", "rcm", "--kernel", "sliced")
    assert lartune_json("diff", tuned, timed) == {"same": True, "changes": []}
    tune(mesh, other, "--static", "--order", "rcm", "--kernel", "stencil")
    (change,) = lartune_json("diff", tuned, other, status=1)["changes"]
    assert (change["field"], change["before"], change["after"]) == ("kernel", "sliced", "stencil")
    tune(mesh, timed, "--static", "--values", "live", "--kernel", "csr")
    assert "no plan -> csr, none" in lartune("diff", tuned, timed, status=1)
    assert "plain CSR -> no plan" in lartune("diff", timed, tuned, status=1)
    assert "fingerprint" in lartune("diff", tuned, STORED / "ring.lartune.json", status=1)


@pytest.mark.parametrize("options", [(), ("--type", "f32", "--vectors", "permuted")])
def test_bench_checks_every_candidate(mesh, options):
    candidates = lartune_json("bench", mesh, *options)["candidates"]
    pairs = [(c["kernel"], c["ordering"]) for c in candidates]
    kernels = ["csr", "merbit", "sliced", "twophase", "bcsr", "stencil", "symmetric", "relay"]
    kernels += ["blocks", "fields", "diagonals", "strips", "onephase", "subsets"]
    orderings = "none", "pgorder", "rcm"
    assert pairs == [(kernel, ordering) for ordering in orderings for kernel in kernels]
    assert all(c["right"] and c["seconds"] > 0 for c in candidates)


@pytest.mark.bulk
def test_several_orderings_may_be_named(tmp_path, mesh):
    options = "--kernel", "merbit", "--order", "metis,none,degree"
    timed = lartune_json("bench", mesh, *options)["candidates"]
    assert [c["ordering"] for c in timed[1:]] == ["none", "degree", "metis"]
    copy, live = tune(mesh, tmp_path / "a.json", *options)["plans"]
    assert {c["ordering"] for c in (copy, *copy["runners_up"])} == {"none", "degree", "metis"}
    assert (live["ordering"], live["runners_up"]) == ("none", [])


def test_bench_times_a_manifests_plan(mesh, tuned):
    candidates = lartune_json("bench", mesh, "--manifest", tuned)["candidates"]
    assert [(c["kernel"], c["ordering"]) for c in candidates] == [
        ("csr", "none"),
        ("sliced", "rcm"),
    ]


@pytest.mark.parametrize("example", ["bin/cg", "tests/cg_static"])
@pytest.mark.parametrize("isa", ["portable", "best"])
def test_the_example_converges_with_and_without_the_manifest(mesh, tuned, example, isa):
    for manifest, choice in ((tuned, "kernel sliced, ordering rcm"), ("", "the default")):
        output = run(BUILD / example, mesh, manifest, 1000, env={"LARTUNE_ISA": isa}).stdout
        assert choice in output
        assert float(output.split("residual")[1]) < 1e-9


def test_a_stored_manifest_of_format_1_is_still_followed(tmp_path):
    lartune("convert", STORED / "ring.mtx", tmp_path / "ring.petsc")
    output = run(BUILD / "bin" / "cg", tmp_path / "ring.petsc", STORED).stdout
    assert "kernel twophase, ordering rcm" in output
    assert "first choice" not in output
    jsonschema.validate(lartune_json("inspect", STORED / "ring.lartune.json"), SCHEMA)


def recorded(folder, mesh, **counts):
    """A recording of the mesh. A call takes a picosecond or an hour, so no timing can matter."""
    folder.mkdir(exist_ok=True)
    lartune("convert", mesh, folder / "a.petsc")
    recording = json.loads((STORED / "ring.recording.json").read_text())
    recording["uses"][0] |= {"transposed": False, "threads": 1} | counts
    (folder / "a.recording.json").write_text(json.dumps(recording))
    return folder


def test_a_plan_that_gains_nothing_gives_way_to_a_note_and_back(tmp_path, mesh):
    seen, out = recorded(tmp_path / "seen", mesh, seconds=500e-12), tmp_path / "tuned"
    path = out / "a.lartune.json"
    (plan,) = tune(seen / "a.petsc", path, "--order", "rcm", "--kernel", "csr")["plans"]
    assert "recorded" not in plan
    said = lartune("tune", seen, "-o", out).splitlines()
    assert said[0].startswith("no plan for spmv on cpu, f32, 1 thread")
    assert "gains nothing in 250 calls" in said[0]
    assert said[1:] == [f"Noted that in {path}"]
    assert list(out.iterdir()) == [path]
    manifest = tune(seen / "a.petsc", path)
    assert (manifest["plans"], [use["calls"] for use in manifest["gainless"]]) == ([], [250])

    recorded(seen, mesh, seconds=500 * 3600, passes=500, fewest_calls=100)
    manifest = tune(seen / "a.petsc", path)
    assert "gainless" not in manifest
    gain = {"library_seconds": 3600, "fewest_calls": 100, "break_even_calls": 4}
    assert [plan["recorded"] for plan in manifest["plans"]] == [gain]


@pytest.mark.parametrize(
    ("counts", "options"), [({}, ["--static"]), ({}, ["--type", "f64"]), ({"passes": 500}, [])]
)
def test_a_plan_is_written_where_no_times_compare(tmp_path, mesh, counts, options):
    seen = recorded(tmp_path / "seen", mesh, seconds=500e-12, **counts)
    (plan,) = tune(seen / "a.petsc", tmp_path / "a.json", *options)["plans"]
    assert "recorded" not in plan


def test_each_use_of_a_solvers_recording_stands_alone(tmp_path):
    """No relaxation has the kernel, and none can take a matrix without a diagonal."""
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 1\n"
    )
    seen = recorded(tmp_path / "seen", tmp_path / "a.mtx")
    recording = json.loads((seen / "a.recording.json").read_text())
    (product,) = recording["uses"]
    recording["uses"].insert(0, product | {"operation": "relax", "block": 1, "blocks": "fixed"})
    (seen / "a.recording.json").write_text(json.dumps(recording))
    done = run(LARTUNE, "tune", seen, "-o", tmp_path, "--static", "--kernel", "merbit", "--json")
    assert [plan["kernel"] for plan in json.loads(done.stdout)[0]["plans"]] == ["merbit"]
    assert "relax is tuned without --kernel merbit" in done.stderr
    assert f"no plan for relax on {seen}/a.petsc: the diagonal is" in done.stderr
    assert "--kernel" in refusal("tune", seen, "-o", tmp_path, "--kernel", "absent")
