"""`features` against NumPy versions written from the definitions in docs/features.md."""

import json

import numpy as np
import pytest
import scipy.sparse as sp
from harness import MODEL, lartune, lartune_json, random_matrix, write_matrix

GRID = 128


def features_of(tmp_path, matrix, *options):
    return lartune_json("features", write_matrix(tmp_path / "a.mtx", matrix), *options)


def skew(counts):
    n, total = len(counts), counts.sum()
    values, times = np.unique(counts, return_counts=True)
    mean_difference = (np.abs(values[:, None] - values) * np.outer(times, times)).sum() / n**2
    fraction = np.arange(n + 1) / n
    held = np.concatenate([[0], np.cumsum(np.sort(counts)[::-1])]) / total
    return {
        "mean": counts.mean(),
        "deviation": counts.std(),
        "variance": counts.var(),
        "min": counts.min(),
        "max": counts.max(),
        "nonempty": np.count_nonzero(counts),
        "gini": mean_difference / (2 * counts.mean()),
        "p_ratio": np.interp(1, fraction + held, fraction),
    }


def spatial(matrix):
    (rows, cols), coo = matrix.shape, matrix.tocoo()
    tile_row, tile_col = coo.row // -(-rows // GRID), coo.col // -(-cols // GRID)
    tile = tile_row * GRID + tile_col
    result = {}
    for name, index, length in [
        ("row", coo.row, rows),
        ("col", coo.col, cols),
        ("tile", tile, GRID**2),
        ("tile_row", tile_row, GRID),
        ("tile_col", tile_col, GRID),
    ]:
        result |= {f"{name}_{k}": v for k, v in skew(np.bincount(index, minlength=length)).items()}
    for side, index, length in [("row", coo.row, rows), ("col", coo.col, cols)]:
        for size in (1, 4, 8, 16, 32, 64):
            pairs = len(set(zip(tile, index // size, strict=True)))
            result[f"uniq_{side}_{size}"] = pairs / coo.nnz
            result[f"pot_reuse_{side}_{size}"] = pairs / -(-length // size)
    return result


def pooling(length):
    """The matrix that averages indices into at most 2,048 pixels."""
    pixel = np.arange(length) * min(length, 2048) // length
    return sp.csr_matrix((1 / np.bincount(pixel)[pixel], (pixel, np.arange(length))))


def resizing(length, side):
    old, new = np.arange(length + 1) / length, np.arange(side + 1)[:, None] / side
    overlap = np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1])
    return sp.csr_matrix(side * overlap.clip(0))


def spectrum(image):
    level = np.log1p(np.abs(np.fft.fftshift(np.fft.fft2(image))))
    p = level / level.sum()
    u, v = np.meshgrid(
        *((np.arange(n) - n // 2) / n for n in image.shape), indexing="ij", sparse=True
    )
    radius = np.sqrt(2 * (u * u + v * v))
    rings = np.bincount(np.minimum(radius * 16, 15).astype(int).ravel(), p.ravel(), 16)
    sector = np.round(np.degrees(np.arctan2(-u, v)) / 45).astype(int) % 4
    quadrant = 2 * (u >= 0) + (v >= 0)
    centroid = (p * radius).sum()
    return {
        **{f"radial_{i}": rings[i] for i in range(16)},
        **{f"direction_{45 * i}": p[sector == i].sum() for i in range(4)},
        **{f"quadrant_{i}": p[quadrant == i].sum() for i in range(4)},
        "low": rings[:4].sum(),
        "mid": rings[4:8].sum(),
        "high": rings[8:].sum(),
        "entropy": -(p[p > 0] * np.log(p[p > 0])).sum(),
        "flatness": np.exp(np.log(level + 1e-9).mean()) / (level.mean() + 1e-9),
        "centroid": centroid,
        "bandwidth": np.sqrt((p * (radius - centroid) ** 2).sum()),
        "energy_mean": level.mean(),
        "energy_deviation": level.std(),
    }


def spectral(matrix):
    pattern = (matrix != 0).astype(float)
    full = (pooling(matrix.shape[0]) @ pattern @ pooling(matrix.shape[1]).T).toarray()
    images = {"full": full}
    for side in (1024, 256):
        images[side] = resizing(full.shape[0], side) @ full @ resizing(full.shape[1], side).T
    return {f"fft_{s}_{k}": v for s, image in images.items() for k, v in spectrum(image).items()}


def reuse(matrix):
    stack, distances = [], []
    for line in matrix.indices // 32:
        if line in stack:
            distances.append(stack.index(line))
            stack.remove(line)
        stack.insert(0, line)
    edges = [0, 1, 112, 512, 18432, 36864, 73728, 147456, 294912, 589824, np.inf]
    return np.histogram(distances, edges)[0] / len(distances)


@pytest.mark.parametrize(
    "shape", [(37, 90, 500), (301, 30011, 9000), (5000, 777, 20000), (700, 60, 900)]
)
def test_features_match_numpy(tmp_path, shape):
    matrix = random_matrix(*shape)
    actual = features_of(tmp_path, matrix, "--exact")
    expected = spatial(matrix) | spectral(matrix)
    assert len(expected) == 64 + 3 * 33
    assert {name: actual[name] for name in expected} == pytest.approx(expected, rel=1e-6, abs=1e-9)
    assert actual["rd"] == pytest.approx(reuse(matrix))
    assert (actual["rows"], actual["cols"], actual["nnz"]) == (*matrix.shape, matrix.nnz)


def test_values_worked_by_hand(tmp_path):
    matrix = np.zeros((4, 4))
    matrix[0, :3] = matrix[1, 0] = 1
    actual = features_of(tmp_path, matrix)
    assert actual["row_variance"] == 1.5
    assert actual["row_gini"] == 0.625
    assert actual["row_p_ratio"] == 0.25
    assert actual["pot_reuse_col_1"] == 1
    # One point has a flat spectrum of magnitude 1.
    point = features_of(tmp_path, np.diag([0, 1, 0, 0]))
    assert point["fft_full_entropy"] == pytest.approx(np.log(16))
    assert point["fft_full_energy_mean"] == pytest.approx(np.log(2))
    assert point["fft_full_flatness"] == pytest.approx(1)


def test_the_spectral_papers_signatures(tmp_path):
    corner, centre = np.zeros((2, 256, 256))
    corner[:32, :32] = centre[100:132, 90:122] = 1
    moved, still = features_of(tmp_path, corner), features_of(tmp_path, centre)
    names = [name for name in still if name.startswith("fft_full")]
    assert [moved[n] for n in names] == pytest.approx([still[n] for n in names], rel=1e-4)

    band = np.abs(np.subtract.outer(range(256), range(256))) <= 2
    noise = np.random.default_rng(1).random(band.shape) < 0.01
    clean, noisy = features_of(tmp_path, band * 1.0), features_of(tmp_path, (band | noise) * 1.0)
    others = [clean[f"fft_full_direction_{angle}"] for angle in (0, 90, 135)]
    assert clean["fft_full_direction_45"] > 1.2 * max(others)
    assert noisy["fft_full_entropy"] > clean["fft_full_entropy"]


def test_compactness_tells_a_scrambled_mesh_from_a_random_graph(tmp_path):
    found = {}
    for kind in ("mesh2d", "rmat"):
        lartune("generate", kind, "--rows", 100000, "--scatter", 1, "-o", tmp_path / "a.petsc")
        found[kind] = lartune_json("features", tmp_path / "a.petsc")["compactness"]
    assert found["mesh2d"] > 0.9
    assert found["rmat"] < 0.2


def test_neighbourhoods_worked_by_hand(tmp_path):
    # Every ball is one clique of 8, which is a cache line of doubles until it is dealt out.
    cliques = sp.kron(sp.identity(64), np.ones((8, 8)))
    dealt = sp.kron(np.ones((8, 8)), sp.identity(64))
    (tmp_path / "machine").write_text(json.dumps(MODEL["origin"]["machine"]))
    for matrix, spread in ((cliques, 1 / 8), (dealt, 1)):
        actual = features_of(tmp_path, matrix.toarray(), "--machine", tmp_path / "machine")
        assert (actual["ball_spread"], actual["near_ball_spread"]) == (spread, spread)
        assert (actual["near_compactness"], actual["row_overlap"]) == (1, 1)
    assert features_of(tmp_path, sp.diags([1, 1, 1], [-1, 0, 1], (99, 99)))["row_overlap"] == 0


@pytest.mark.parametrize("size", ["0 0", "3 0", "5 5"])
def test_an_empty_matrix_has_finite_features(tmp_path, size):
    (tmp_path / "a.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{size} 0\n")
    actual = lartune_json("features", tmp_path / "a.mtx")
    assert actual.pop("rd") == [0] * 10
    assert np.isfinite(list(actual.values())).all()
