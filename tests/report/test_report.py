"""The pictures in a manifest, and what `inspect` and `diff` make of them."""

import fcntl
import html.parser
import json
import os
import pty
import re
import shutil
import string
import struct
import termios

import jsonschema
import numpy as np
import pytest
from harness import (
    LARTUNE,
    SCHEMA,
    STORED,
    lartune,
    lartune_json,
    random_matrix,
    refusal,
    run,
    snapshot,
    write_matrix,
)


class Page(html.parser.HTMLParser):
    """`elements` has each one's tag and attributes, its own text, and the figure that it is in."""

    def __init__(self, markup):
        super().__init__()
        self.elements, self.open, self.figures, self.text = [], [], [], ""
        self.feed(markup)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        element = dict(attributes) | {"tag": tag, "text": ""}
        self.elements.append(element)
        if tag == "figure":
            self.figures.append((element["class"], []))
        elif "figure" in (parent["tag"] for parent in self.open):
            self.figures[-1][1].append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop()["tag"] == tag

    def handle_data(self, data):
        if self.open and self.open[-1]["tag"] != "style":
            self.open[-1]["text"] += data
            self.text += data

    def parts(self, kind, tag, index=0):
        figure = [parts for name, parts in self.figures if name == kind][index]
        return [part for part in figure if part["tag"] == tag]

    def shades(self, kind, index, shape):
        image = np.zeros(shape)
        for path in self.parts(kind, "path", index):
            for x, y, length in re.findall(r"M(\d+) (\d+)h(\d+)", path["d"]):
                image[int(y), int(x) : int(x) + int(length)] = float(path["opacity"])
        return image


def page_of(*arguments, **options):
    return Page(lartune(*arguments, "--html", "-", **options))


def levels_in(picture):
    runs = re.findall(r"(\D)(\d*)", picture["pixels"])
    levels = [string.ascii_letters.index(letter) for letter, n in runs for _ in range(int(n or 1))]
    return np.reshape(levels, (picture["height"], picture["width"]))


def levels_of(matrix):
    entries, (rows, cols) = matrix.tocoo(), matrix.shape
    counts = np.zeros((min(rows, 128), min(cols, 128)))
    np.add.at(counts, (entries.row * len(counts) // rows, entries.col * len(counts.T) // cols), 1)
    return np.where(counts, 1 + np.round(2 * np.log2(np.maximum(counts, 1))), 0)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, mesh):
    """One timed plan, with a permutation."""
    path = tmp_path_factory.mktemp("tuned") / "a.json"
    lartune("tune", mesh, "-o", path, "--order", "rcm")
    return path


def edited(tuned, folder, edit, name="b.json"):
    shutil.copytree(tuned.parent, folder, dirs_exist_ok=True)
    manifest = json.loads(tuned.read_text())
    edit(manifest, manifest["plans"][0])
    (folder / name).write_text(json.dumps(manifest))
    return folder / name


@pytest.mark.parametrize(
    ("rows", "cols", "options"), [(700, 700, ()), (51, 333, ()), (51, 333, ("--transposed",))]
)
def test_the_pictures_are_of_the_matrix_and_its_permutation(tmp_path, rows, cols, options):
    a = random_matrix(rows, cols, 4000)
    path = write_matrix(tmp_path / "a.mtx", a)
    manifest = lartune_json("tune", path, "-o", tmp_path, "--static", "--order", "rcm", *options)
    jsonschema.validate(manifest, SCHEMA)
    (plan,) = manifest["plans"]
    p = np.load(tmp_path / plan["permutation"])
    q = np.load(tmp_path / plan.get("column_permutation", plan["permutation"]))
    ordered = a[q][:, p] if options else a[p][:, q]
    page = page_of("inspect", tmp_path / "a.lartune.json")
    pictures = manifest["pattern"], plan["locality"]["pattern_after"]
    for index, (picture, matrix) in enumerate(zip(pictures, (a, ordered), strict=True)):
        levels = levels_in(picture)
        assert np.array_equal(levels, levels_of(matrix))
        drawn = page.shades("pattern", index, levels.shape)
        assert np.array_equal(drawn > 0, levels > 0)
        assert np.all(np.diff(drawn.flat[np.argsort(levels, axis=None)]) >= 0)
        counts = np.where(levels, 2 ** ((levels - 1) / 2), 0)
        spectrum = np.abs(np.fft.fftshift(np.fft.fft2(counts))) / counts.sum()
        expected = np.maximum(1 + np.log10(spectrum + 1e-30) / 3, 0)
        assert page.shades("spectrum", index, levels.shape) == pytest.approx(expected, abs=0.05)


def test_the_histogram_is_of_the_features_and_marks_the_caches(tmp_path, mesh):
    machine = lartune_json("machine", "--no-rates") | {"line_bytes": 64, "tlb_bytes": 1 << 15}
    machine |= {"l1_bytes": 1 << 10, "l2_bytes": 1 << 11, "l3_bytes": 1 << 20}
    (tmp_path / "machine").write_text(json.dumps(machine))
    options = "--machine", tmp_path / "machine"
    path = tmp_path / "a.json"
    manifest = lartune_json("tune", mesh, "-o", path, "--static", "--order", "rcm", *options)
    lartune("convert", mesh, tmp_path / "ordered.petsc", "--manifest", path)
    page = page_of("inspect", path)
    bars = page.parts("reuse", "rect")[2:]
    for side, (name, matrix) in enumerate([("before", mesh), ("after", "ordered.petsc")]):
        features = lartune_json("features", tmp_path / matrix, *options)
        shares = [features[f"target_rd_{i}"] for i in range(10)]
        stored = manifest["plans"][0]["locality"][f"reuse_{name}"]
        sorting = 2 * side  # `convert` sorts each row, which moves the very nearest reuses
        assert stored[sorting:] == pytest.approx(shares[sorting:], abs=0.02 if side else 1e-4)
        heights = np.array([float(bar["height"]) for bar in bars[side::2]])
        assert heights / heights.sum() == pytest.approx(stored, abs=0.005)
    places = {label["text"]: label["x"] for label in page.parts("reuse", "text")}
    assert [places[name] for name in ("L1", "L2", "L3")] == [places[n] for n in ("1K", "2K", "1M")]


def test_the_charts_follow_the_times(tmp_path, tuned):
    def edit(_, plan):
        plan["predicted"] = {"seconds": 2e-3, "csr_seconds": 5e-3, "load_seconds": 1}
        plan["measured"] = {
            "seconds": 1 / 1024,
            "csr_seconds": 4 / 1024,
            "load_seconds": 300 / 1024,
        }
        rival = {"kernel": "bcsr", "predicted_seconds": 3e-3, "measured_seconds": None}
        plan["runners_up"] = [plan["runners_up"][0] | rival]

    page = page_of("inspect", edited(tuned, tmp_path, edit))
    assert "4.00x plain CSR" in page.text
    widths = np.array([float(bar["width"]) for bar in page.parts("candidates", "rect")[2:]])
    assert widths / widths.max() * 5 == pytest.approx([2, 0.977, 3, 5, 3.906], abs=0.01)
    assert {"bcsr, rcm", "csr, none", "977 us"} <= {
        label["text"] for label in page.parts("candidates", "text")
    }
    (point,), (curve,) = page.parts("break-even", "circle"), page.parts("break-even", "polyline")
    labels = {label["text"]: label for label in page.parts("break-even", "text")}
    x, y = np.array([pair.split(",") for pair in curve["points"].split()], float).T
    assert point["cx"] == labels["100"]["x"]
    assert np.interp(float(point["cx"]), x, y) == pytest.approx(float(point["cy"]), abs=0.3)
    assert "breaks even after 100 products" in page.text


def test_diff_sets_plans_side_by_side_on_one_scale(tmp_path, tuned):
    def edit(manifest, plan):
        plan["kernel"] = "other"
        plan["measured"]["csr_seconds"] *= 100
        manifest["plans"].append(plan | {"threads": 77})

    page = page_of("diff", tuned, edited(tuned, tmp_path, edit), status=1)
    assert "The decisions differ in 2 of 2 plans." in page.text
    assert [e["text"] for e in page.elements if e["tag"] == "h1"] == ["a.json", "b.json"]
    assert page.text.count("No such plan") == 1
    assert [name for name, _ in page.figures].count("pattern") == 6
    winners = [page.parts("candidates", "rect", side)[3]["width"] for side in (0, 1)]
    assert winners[0] == winners[1]


def test_a_released_manifest_gets_the_charts_that_it_has_numbers_for():
    page = page_of("inspect", STORED / "ring.lartune.json")
    assert [name for name, _ in page.figures] == ["candidates", "break-even"]
    assert "Tune it again" in page.text
    assert "never breaks even" in page.text


NAME = "<img src=x onerror='a'>&amp;\"\x1b[2J\x9b\n"


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path, mesh, tuned):
    explained = tmp_path / "explained.json"  # a timed run's kernel may have no trees, nor reasons
    lartune("tune", mesh, "-o", explained, "--static", "--kernel", "sliced", "--values", "copy")

    def edit(_, plan):
        plan["reasons"] = json.loads(explained.read_text())["plans"][0]["reasons"]
        for choice in plan, plan["runners_up"][0]:
            choice |= {"kernel": NAME, "ordering": NAME, "parameters": {NAME: 1}}
        plan |= {"operation": NAME, "model": NAME, "chosen_by": NAME, "warnings": [NAME]}
        plan["gate"]["verdict"] = plan["machine"]["cpu"] = plan["reasons"]["kernel"]["rival"] = NAME
        plan["reasons"]["gate"]["features"][0]["name"] = NAME

    path = edited(tuned, tmp_path, edit, NAME)
    for command, status in (("inspect", path), 0), (("diff", tuned, path), 1):
        page = page_of(*command, status=status)
        assert NAME[:29] in page.text
        assert not {"img", "script", "link"} & {element["tag"] for element in page.elements}
        assert not any({"src", "href", "onerror"} & set(element) for element in page.elements)
        text = lartune(*command, "--all", status=status)
        assert NAME[:29] + "?[2J??" in text
        assert not re.search("[\x1b\x9b]", text)
    assert "?[2J??.absent: No such file" in refusal("inspect", f"{path}.absent")


@pytest.mark.parametrize(
    "junk",
    [7, "a16385", "a99999999999999999999", "-", "a1", "9a"],
)
def test_a_damaged_picture_costs_only_itself(tmp_path, tuned, junk):
    path = edited(tuned, tmp_path, lambda manifest, _: manifest["pattern"].update(pixels=junk))
    kinds = [name for name, _ in page_of("inspect", path).figures]
    assert kinds == ["reuse", "candidates", "break-even"]


@pytest.mark.parametrize("number", [0, -1, 1e308, 1e-308])
def test_any_time_stays_on_the_page(tmp_path, tuned, number):
    for field in "seconds", "csr_seconds", "load_seconds":
        path = edited(tuned, tmp_path, lambda _, p, f=field: p["measured"].update({f: number}))
        for element in page_of("inspect", path).elements:
            for name in {"x", "y", "cx", "cy", "width", "height"} & set(element):
                assert 0 <= float(element[name]) <= 380


def test_a_page_replaces_only_a_page(tmp_path, tuned):
    path = edited(tuned, tmp_path, lambda *_: None)
    for _ in range(2):
        assert lartune("inspect", tuned, "--html", tmp_path / "page") == ""
    assert (tmp_path / "page").read_text() == lartune("inspect", tuned, "--html", "-")
    before = snapshot(tmp_path)
    assert "not a web page" in refusal("inspect", "--html", path, tuned)
    assert "cannot write" in refusal("diff", tuned, path, "--html", tmp_path / "no" / "a.html")
    assert "standard output" in refusal("inspect", tuned, "--html", "-", "--json")
    assert snapshot(tmp_path) == before
    assert lartune_json("diff", tuned, path, "--html", tmp_path / "page")["same"]


def on_a_terminal(rows, columns, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    run("sh", "-c", f'"$@" >{os.ttyname(theirs)}; [ $? -le 1 ]', "sh", LARTUNE, *arguments)
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode().splitlines()


@pytest.mark.parametrize("plans", [1, 2, 40])
def test_the_text_fits_one_screen_and_leads_with_the_decision(tmp_path, tuned, plans):
    def edit(manifest, plan):
        plan["measured"] |= {"seconds": 1, "csr_seconds": 2.5}
        plan |= {"kernel": "bcsr", "warnings": ["é" * 100] * 5}
        manifest["plans"] = [plan | {"threads": 100 + i} for i in range(plans)]

    path = edited(tuned, tmp_path, edit)
    inspect, diff = ("inspect", path), ("diff", path, STORED / "ring.lartune.json")
    lines = lartune(*inspect).splitlines()
    assert lines[0] == "kernel bcsr, ordering rcm: 2.50x plain CSR (measured)"
    assert lines[-1] == "--all or --html FILE shows the rest."
    assert sum(line == lines[0] for line in lines) == min(plans, 11)
    assert lines == on_a_terminal(24, 80, *inspect)
    assert lartune(*inspect, "--all").count("chosen by") == plans
    assert on_a_terminal(24, 80, *diff)[1] == "bcsr, rcm: 2.50x plain CSR -> no plan"
    for command in inspect, diff:
        for rows, columns in (24, 80), (10, 50), (30, 100):
            lines = on_a_terminal(rows, columns, *command)
            assert 3 < len(lines) < rows
            assert max(map(len, lines)) <= columns


def test_a_stored_manifest_keeps_its_pictures():
    page = lartune("inspect", STORED / "pictured" / "ring.lartune.json", "--html", "-")
    assert "Tune it again" not in page
    assert page.count("<figure") == 7


def from_first_use(against, **fields):
    def edit(manifest, plan):
        del manifest["pattern"], plan["reasons"], plan["locality"]
        plan |= {"kernel": "other", "runners_up": [], "predicted": None}
        plan["gate"]["predicted_speedup"] = None
        plan["measured"] |= {"seconds": 1e-3, "csr_seconds": 3e-3}
        plan |= {"first_use": {"calls": 1200, "against": against}, **fields}

    return edit


@pytest.mark.parametrize(("against", "bar"), [("PETSc", "PETSc"), ("plain CSR", "csr, none")])
def test_a_plan_from_first_use_names_its_rival(tmp_path, tuned, against, bar):
    path = edited(tuned, tmp_path, from_first_use(against), "b.lartune.json")
    page, text = page_of("inspect", path), lartune("inspect", path, "--all")
    assert text.startswith(f"kernel other, ordering rcm: 3.00x {against} (measured in use)")
    for words in page.text, text:
        assert f"3.00x {against}" in words
        assert "on first use, after 1,200 calls" in words
        assert not re.search("rectangular|Tune it again|nan", words)
    assert bar in {label["text"] for label in page.parts("candidates", "text")}
    assert f"-> other, rcm: 3.00x {against}" in lartune("diff", tuned, path, status=1)
    listed = "3.00x over PETSc" if against == "PETSc" else "3.00x"
    assert lartune("inspect", tmp_path).endswith(f"other+rcm {listed}\n")


def test_a_plan_from_first_use_is_told_from_its_own_baseline(tmp_path, tuned):
    plain = {"kernel": "csr", "ordering": "none", "parameters": {}, "measured_seconds": 3e-3}
    parameters = {"panel": 0, "prefetch": 8, "stream": 1}
    edit = from_first_use("plain CSR", kernel="csr", parameters=parameters, runners_up=[plain])
    path = edited(tuned, tmp_path, edit)
    text = lartune("inspect", path, "--all")
    assert "parameters prefetch 8, stream 1\n" in text
    assert re.search(r" csr +rcm +- +1 ms\n +plain CSR +none +- +3 ms\n", text)
    assert "plain CSR, none" in page_of("inspect", path).text


def test_a_plan_that_was_never_timed_claims_no_gain(tmp_path, tuned):
    path = edited(tuned, tmp_path, from_first_use("plain CSR", measured=None))
    assert "gain unknown (not timed)" in lartune("inspect", path)
    assert page_of("inspect", path).figures == []
