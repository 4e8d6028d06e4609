"""The wheel from tools/build-wheel, as pip left it in the folder LARTUNE_TEST_PACKAGE."""

import os
import pathlib
import re

import pytest
from harness import run

SITE = pathlib.Path(os.environ.get("LARTUNE_TEST_PACKAGE", ""))
pytestmark = pytest.mark.skipif(not SITE.name, reason="LARTUNE_TEST_PACKAGE is not set")

CARRIED = {
    "libgomp": "GCC RUNTIME LIBRARY EXCEPTION",
    "libjansson": "Petri Lehtinen",
    "libxxhash": "Yann Collet",
}


def test_it_is_manylinux_for_any_python():
    (wheel,) = SITE.glob("lartune-*.dist-info/WHEEL")
    tags = re.findall("^Tag: (.*)", wheel.read_text(), re.M)
    assert tags
    assert all(tag.startswith("py3-none-manylinux") for tag in tags)


def test_it_carries_only_the_light_libraries_and_has_their_licences():
    assert {path.name.split("-")[0] for path in (SITE / "lartune.libs").iterdir()} == set(CARRIED)
    (licences,) = SITE.glob("lartune-*.dist-info/licenses")
    for library, words in CARRIED.items():
        (notice,) = licences.glob(f"{library}*/copyright")
        assert words in notice.read_text()
    assert list(licences.glob("libgomp*/GPL-3"))


@pytest.mark.parametrize("name", ["liblartune.so", "liblartune_report.so"])
def test_it_takes_only_glibc_from_the_system(name):
    found = re.findall(r"lib(\w+)\S* => (\S+)", run("ldd", SITE / "lartune" / name).stdout)
    outside = {name for name, path in found if "/lartune.libs/" not in path}
    assert {"c"} <= outside <= {"c", "m", "dl", "pthread", "rt"}
