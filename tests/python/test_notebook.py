"""A manifest's page in a notebook."""

import html.parser
import importlib
import json
import sys

import pytest
from harness import STORED, exported, lartune, needed, run

PICTURED = STORED / "pictured" / "ring.lartune.json"
MARKUP = "\"'></iframe><script>&amp;{0}"


@pytest.fixture(scope="module")
def report(package):
    return importlib.import_module("lartune._report")


def elements_of(markup):
    """Each one's tag and attributes."""
    found, parser = [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def page_in(markup):
    (outer, _), (inner, frame) = elements_of(markup)
    assert (outer, inner, frame["sandbox"]) == ("div", "iframe", "")
    return frame["srcdoc"]


def test_it_is_the_commands_page_in_a_sandbox(report):
    assert page_in(report.html(PICTURED)) == lartune("inspect", PICTURED, "--html", "-")


def test_names_stay_text(report, tmp_path):
    manifest = json.loads(PICTURED.read_text())
    manifest["plans"][0] |= {"kernel": MARKUP, "first_use": {"calls": 1, "against": "<script>"}}
    path = tmp_path / "<script>\udcff.json"
    path.write_text(json.dumps(manifest))
    page = page_in(report.html(path))
    assert MARKUP in html.unescape(page)
    assert not {"script", "iframe"} & {tag for tag, _ in elements_of(page)}


def test_a_bad_manifest_is_refused_with_its_cause(report, tmp_path):
    with pytest.raises(ValueError, match=r"a\.json: No such file"):
        report.html(tmp_path / "a.json")
    (tmp_path / "a.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="format_version"):
        report.html(tmp_path / "a.json")


def test_its_library_is_light_and_private():
    assert needed("liblartune_report.so") <= needed("liblartune.so")
    names = exported("liblartune_report.so", "--dynamic")
    assert names == {"lartune_report_page", "lartune_report_error"}


PROGRAM = """
import sys, lartune, scipy.sparse
a = lartune.tune(scipy.sparse.identity(3), cache="")
a @ [1, 2, 3]
print("torch" in sys.modules, "liblartune_report" in open("/proc/self/maps").read())
"""


def test_a_product_loads_neither_that_library_nor_pytorch(site, tmp_path):
    (tmp_path / "torch.py").touch()
    done = run(sys.executable, "-B", "-c", PROGRAM, env={"PYTHONPATH": f"{site}:{tmp_path}"})
    assert done.stdout == "False False\n"
