"""Writes each fuzz target's first inputs to a folder, from the tests' samples."""

import io
import json
import pathlib
import sys
import zipfile

TESTS = pathlib.Path(__file__).parent.parent
sys.path.insert(0, str(TESTS / "support"))

import samples  # noqa: E402

KERNELS = (
    "csr merbit sliced twophase bcsr stencil symmetric relay blocks fields diagonals strips"
    " onephase subsets"
)
PARAMETERS = "side", "cache_kib", "bin_length", "tile_rows", "tile_cols"


def unzipped(content):
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as npz:
            return b"".join(b"%s\0%s\n--\n" % (n.encode(), npz.read(n)) for n in npz.namelist())
    except zipfile.BadZipFile:
        return content


def manifests():
    stored = json.loads((TESTS / "stored" / "ring.lartune.json").read_text())
    (plan,) = stored["plans"]
    parameters = dict.fromkeys(PARAMETERS, 0)
    for kernel in KERNELS.split():
        choice = {"kernel": kernel, "ordering": "none", "parameters": parameters}
        copy = plan | {"kernel": kernel, "parameters": parameters, "runners_up": [choice]}
        live = plan | choice | {"values": "live", "permutation": None}
        yield json.dumps(stored | {"plans": [copy, live]})
    tiles = {"panel": 8, "prefetch": 9, "stream": 1, "density": 30, "block": 3}
    block = {"operation": "spmm", "columns": 1, "layout": "row", "kernel": "tiled"}
    yield json.dumps(stored | {"plans": [plan | block | {"parameters": tiles}]})
    yield (TESTS / "stored" / "ring.recording.json").read_text()
    yield json.dumps(json.loads((TESTS / "stored" / "sptrsv" / "ring.lartune.json").read_text()))


def pages():
    pictured = json.loads((TESTS / "stored" / "pictured" / "ring.lartune.json").read_text())
    yield json.dumps(pictured)
    yield json.dumps(json.loads((TESTS / "stored" / "sptrsv" / "ring.lartune.json").read_text()))
    (plan,) = pictured["plans"]
    marked = dict.fromkeys(("kernel", "ordering", "model"), "<script>") | {"warnings": ["<script>"]}
    yield json.dumps(pictured | {"plans": [plan | marked]})


def main(folder):
    seeds = {name: [*good.values(), *bad.values()] for name, (good, bad) in samples.FORMATS.items()}
    seeds["file"] = [sample for group in seeds.values() for sample in group]
    seeds["edges"] += seeds.pop("triplets")
    seeds["npz"] = [unzipped(sample) for sample in seeds["npz"]]
    seeds["manifest"] = manifests()
    seeds["page"] = pages()
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(samples.as_bytes(content))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
