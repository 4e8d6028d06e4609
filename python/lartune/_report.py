"""A manifest's page, for a notebook. The library that draws it is opened at the first one."""

from __future__ import annotations

import ctypes
import functools
import os
import pathlib
import tempfile
from html import escape

from lartune._plans import Plans

# The sandbox keeps the page's styles and the notebook's apart. It also keeps the frame from
# measuring the page, so the reader gets a handle to resize it.
FRAME = (
    '<div style="height:40em;resize:vertical;overflow:hidden">'
    '<iframe sandbox="" title="lartune report" style="width:100%;height:100%;border:0"'
    ' srcdoc="{page}"></iframe></div>'
)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(pathlib.Path(__file__).with_name("liblartune_report.so")))
    loaded.lartune_report_error.restype = ctypes.c_char_p
    return loaded


def page_of(manifest: str | os.PathLike[str]) -> str:
    """What `lartune inspect --html` writes."""
    page = ctypes.c_char_p()
    try:
        if library().lartune_report_page(os.fsencode(manifest), ctypes.byref(page)):
            raise ValueError(library().lartune_report_error().decode(errors="replace"))
        return (page.value or b"").decode(errors="replace")
    finally:
        ctypes.CDLL(None).free(page)


def html(manifest: str | os.PathLike[str]) -> str:
    """That page, as an element of another."""
    return FRAME.format(page=escape(page_of(manifest)))


def html_of_plans(plans: Plans) -> str:
    """The same for their present choices, of which there must be one."""
    with tempfile.TemporaryDirectory() as folder:
        manifest = os.path.join(folder, "{}x{}.lartune.json".format(*plans.matrix.shape))
        plans.save(manifest)
        return html(manifest)
