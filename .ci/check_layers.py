"""usage: check_layers.py FILE...

Lists each include that goes up a layer or across to a sibling, and exits 1 if there is any.
The paths are from the repository's root, which is the working folder.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder's layers from the bottom, with siblings joined by "|". "*" is any other part, and "."
# is the folder's own files. No part of the root may be left out.
LAYERS = {
    "": "include core matrix gpu kernel sweep spmv spmm|sptrsv|features|reorder|io|generate "
    "operation manifest select runtime shim report tools tests bench|examples|models",
    "select": "timing|model tune sweep spmv spmm|sptrsv train .",
    "shim": "record . petsc|mkl|cusparse",
    "spmv": "* symmetric|relay|diagonals .",
}
# The shim links libc alone, but for its recorder. It looks the public functions up at run time, and
# is built with its own copy of plain_text.c.
REACHED_BY_SHIM = Path("include/lartune.h"), Path("core/plain_text.h")
PROTOTYPE = re.compile(r"^(?!static|typedef|_Static_assert)\w[^;{=]*\);", re.M)


def part_of(path: Path, folder: str) -> str:
    first, *rest = path.relative_to(folder).parts
    return first if rest else "."


def level_of(part: str, folder: str) -> int | None:
    layers = LAYERS[folder].split()
    levels = {name: level for level, layer in enumerate(layers) for name in layer.split("|")}
    return levels.get(part, levels.get("*"))


def faults_of(source: Path, header: Path) -> Iterator[str]:
    for folder in LAYERS:
        if not (source.is_relative_to(folder) and header.is_relative_to(folder)):
            continue
        ours, theirs = part_of(source, folder), part_of(header, folder)
        our_level, their_level = level_of(ours, folder), level_of(theirs, folder)
        if our_level is None or their_level is None:
            yield "one of the two is in no layer"
        elif ours != theirs and their_level >= our_level:
            yield "a higher layer" if their_level > our_level else "a sibling"
    is_preloaded = source.is_relative_to("shim") and not source.is_relative_to("shim/record")
    is_linked = header.is_relative_to("shim") or header in REACHED_BY_SHIM
    if is_preloaded and not is_linked and PROTOTYPE.search(header.read_text()):
        yield "code that the shim does not link"


def includes_of(source: Path) -> Iterator[Path]:
    """Of the project's own files, found as the compiler would find them."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
        found = [
            path
            for place in (source.parent, "", "include")
            if (path := Path(place, name)).is_file()
        ]
        if found:
            yield found[0].resolve().relative_to(Path.cwd())


def main() -> int:
    faults = [
        f"{source} includes {header}: {fault}"
        for source in map(Path, sys.argv[1:])
        for header in includes_of(source)
        for fault in faults_of(source, header)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
