"""Reading and writing matrices, through `convert`."""

import bz2
import gzip
import lzma
import struct

import numpy as np
import pytest
from harness import LARTUNE, lartune, random_matrix, read_matrix, refusal, run, write_matrix

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = GENERAL + "2 3 3\n1 1 1.5\n2 3 -2e1\n1 2 .25\n"
EXPECTED = [[1.5, 0.25, 0], [0, 0, -20]]


def petsc(index="i", value="d", header=(2, 3, 3), lengths=(2, 1), columns=(1, 0, 2)):
    words = (1211216, *header, *lengths, *columns)
    return struct.pack(f">{len(words)}{index}3{value}", *words, 0.25, 1.5, -20)


def converted(tmp_path, content):
    source = tmp_path / "no-extension"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    lartune("convert", source, tmp_path / "out.mtx")
    return read_matrix(tmp_path / "out.mtx")


SAME_MATRIX = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "upper case": CLEAN.upper(),
    "tabs and blank lines": CLEAN.replace(" ", " \t").replace("\n", " \n\n"),
    "comments": CLEAN.replace("\n", "\n% a note\n"),
    "no last newline": CLEAN.strip(),
    "plus signs": CLEAN.replace(" 1.5", " +1.5"),
    "duplicates": GENERAL + "2 3 4\n1 1 1\n2 3 -20\n1 2 .25\n1 1 .5\n",
    "array": "%%MatrixMarket matrix array real general\n2 3\n1.5\n0\n.25\n0\n0\n-20\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "petsc": petsc(),
    "petsc, 64-bit": petsc(index="q"),
    "petsc, float": petsc(value="f"),
    "petsc, then a vector": petsc() + struct.pack(">2i2d", 1211214, 2, 1, 1),
    "petsc, gzip": gzip.compress(petsc()),
}


@pytest.mark.parametrize("form", SAME_MATRIX)
def test_each_form_is_known_by_content(tmp_path, form):
    assert converted(tmp_path, SAME_MATRIX[form]).toarray().tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("coordinate integer symmetric\n2 2 2\n1 1 3\n2 1 4", [[3, 4], [4, 0]]),
        ("coordinate real symmetric\n2 2 1\n1 2 4", [[0, 4], [4, 0]]),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 4", [[0, -4], [4, 0]]),
        ("coordinate pattern symmetric\n2 2 1\n2 1", [[0, 1], [1, 0]]),
        ("array real symmetric\n2 2\n1\n2\n3", [[1, 2], [2, 3]]),
        ("array real skew-symmetric\n3 3\n1\n2\n3", [[0, -1, -2], [1, 0, -3], [2, 3, 0]]),
    ],
)
def test_symmetry_is_expanded(tmp_path, text, expected):
    assert converted(tmp_path, "%%MatrixMarket matrix " + text).toarray().tolist() == expected


def test_every_value_survives_both_formats(tmp_path):
    a = random_matrix(60, 40, 900)
    a.data *= 10.0 ** np.random.default_rng(2).integers(-300, 300, a.nnz)
    a.data[:6] = [0.0, -0.0, 5e-324, np.finfo(float).max, np.inf, 0.1]
    lartune("convert", write_matrix(tmp_path / "a.mtx", a), tmp_path / "b.petsc")
    lartune("convert", tmp_path / "b.petsc", tmp_path / "c.mtx")
    back = read_matrix(tmp_path / "c.mtx")
    assert (tmp_path / "b.petsc").read_bytes().endswith(a.data.astype(">f8").tobytes())
    assert back.indices.tolist() == a.indices.tolist()
    assert back.data.tobytes() == a.data.tobytes()


def test_a_pipe_is_read(tmp_path):
    run(LARTUNE, "convert", "/dev/stdin", tmp_path / "out.mtx", input=CLEAN)
    assert read_matrix(tmp_path / "out.mtx").toarray().tolist() == EXPECTED


BAD = {
    "the file is empty": "",
    "unknown format": "1 1 1\n",
    "line 1: the banner": "%%MatrixMarket matrix\n",
    "line 1: complex": CLEAN.replace("real", "complex"),
    'line 1: unknown field "text"': CLEAN.replace("real", "text"),
    "size line is missing": GENERAL,
    "line 2: the row count -2": CLEAN.replace("2 3 3", "-2 3 3"),
    "line 2: the column count 3000000000": CLEAN.replace("2 3 3", "2 3000000000 3"),
    "line 2: a symmetric matrix must be square": CLEAN.replace("general", "symmetric"),
    "line 3: the row 0 is outside 1 to 2": CLEAN.replace("1 1 1.5", "0 1 1.5"),
    "line 4: the column 4 is outside 1 to 3": CLEAN.replace("2 3 -", "2 4 -").replace("\n", "\r\n"),
    'line 3: the value "1,5"': CLEAN.replace("1.5", "1,5"),
    'line 3: the column "1.0"': CLEAN.replace("1 1 1.5", "1 1.0 1.5"),
    "line 5: an entry must have 3 numbers": CLEAN.replace(" .25", ""),
    "line 3: an entry must have 3 numbers": CLEAN.replace("1.5", "1.5 0"),
    "after 3 of 99999999999 entries": CLEAN.replace("2 3 3", "2 3 99999999999"),
    "line 5: more entries": CLEAN.replace("2 3 3", "2 3 2"),
    "line 4: a symmetric file must store one triangle": (
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 4\n1 2 4\n"
    ),
    "cannot be read or decompressed": gzip.compress(CLEAN.encode())[:-20],
    "truncated in the PETSc header": petsc()[:10],
    "truncated in the row lengths": petsc(header=(2**31 - 1, 3, 3)),
    "truncated in the column indices": petsc()[:30],
    "truncated in the values": petsc()[:-1],
    "impossible size": petsc(header=(-2, 3, 3)),
    "row 1: its length, 2": petsc(lengths=(2, 2)),
    "hold 2 entries, not the 3": petsc(lengths=(1, 1)),
    "row 1: column 3 is outside": petsc(columns=(1, 0, 3)),
    "complex matrices": petsc() + bytes(24),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_the_cause_and_the_output_is_kept(tmp_path, cause):
    source, output = tmp_path / "bad", tmp_path / "out.mtx"
    source.write_bytes(BAD[cause].encode() if isinstance(BAD[cause], str) else BAD[cause])
    output.write_text("earlier")
    message = refusal("convert", source, output)
    assert f"{source}: " in message
    assert cause in message
    assert output.read_text() == "earlier"


def test_bad_paths(tmp_path, mesh):
    assert "absent: No such file" in refusal("convert", tmp_path / "absent", tmp_path / "a.mtx")
    assert "is a folder" in refusal("convert", tmp_path, tmp_path / "a.mtx")
    assert ".mtx or .petsc" in refusal("convert", mesh, tmp_path / "a.txt")
    assert "cannot write" in refusal("convert", mesh, tmp_path / "absent" / "a.mtx")
    assert not list(tmp_path.iterdir())
