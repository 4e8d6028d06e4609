"""The check of the layers, on trees of two files."""

import sys

import pytest
from harness import ROOT, run


@pytest.mark.parametrize(
    ("source", "name", "fault"),
    [
        ("spmm/a.c", "kernel/b.h", ""),
        ("kernel/a.c", "spmm/b.h", "a higher layer"),
        ("kernel/a.c", "../spmm/b.h", "a higher layer"),
        ("spmm/a.c", "sptrsv/b.h", "a sibling"),
        ("new/a.c", "core/b.h", "in no layer"),
        ("select/spmm/a.c", "select/tune/b.h", ""),
        ("select/tune/a.c", "select/operations.h", "a higher layer"),
        ("select/model/a.c", "select/timing/b.h", "a sibling"),
        ("spmv/relay/a.c", "spmv/merbit/b.h", ""),
        ("spmv/bcsr/a.c", "spmv/merbit/b.h", "a sibling"),
        ("shim/mkl/a.c", "shim/b.h", ""),
        ("shim/mkl/a.c", "shim/petsc/b.h", "a sibling"),
        ("shim/a.c", "shim/petsc/b.h", "a higher layer"),
        ("shim/a.c", "core/b.h", "the shim does not link"),
        ("shim/a.c", "core/inline.h", ""),
        ("shim/record/a.c", "core/b.h", ""),
    ],
)
def test_an_include_may_only_go_down(tmp_path, source, name, fault):
    code = (
        "static inline int f(void) {\n    return g();\n}\n"
        if "inline" in name
        else "int f(void);\n"
    )
    for path, text in (source, f'#include "{name}"\n'), (name.removeprefix("../"), code):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    check = sys.executable, ROOT / ".ci/check_layers.py", source
    assert fault in run(*check, cwd=tmp_path, status=int(bool(fault))).stdout
