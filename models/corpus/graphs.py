"""igraph's graphs and SciPy's nearest neighbours, as the matrices that graph codes make of them."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import igraph
import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.spatial

from .source import Maker, Matrix


def adjacency(graph: Any) -> Matrix:
    sources, targets = np.array(graph.get_edgelist(), np.int32).T
    a = scipy.sparse.csr_matrix((np.ones(len(sources)), (targets, sources)), (graph.vcount(),) * 2)
    return a if graph.is_directed() else a + a.T


def transition(a: Matrix) -> Matrix:
    return a @ scipy.sparse.diags(1 / np.maximum(np.ravel(a.sum(axis=0)), 1))


def normalised(a: Matrix) -> Matrix:
    return scipy.sparse.csgraph.laplacian(a, normed=True)


def graph_matrix(
    generate: Callable[[int], Any], degree: float, form: Callable[[Matrix], Matrix]
) -> Maker:
    def make(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
        random.seed(1)  # igraph draws from Python's generator
        yield "operator", form(adjacency(generate(int(nonzeros / degree))))

    return make


def communities(vertices: int, count: int = 200) -> Any:
    chances = (np.full((count, count), 2.0) + 14 * count * np.eye(count)) / vertices
    return igraph.Graph.SBM(chances.clip(0, 1).tolist(), [vertices // count] * count)


def neighbours(nonzeros: float, count: int = 15) -> Iterator[tuple[str, Matrix]]:
    """A Gaussian kernel on points in three dimensions, as spectral clustering makes."""
    points = np.random.default_rng(1).normal(size=(int(nonzeros / count), 3))
    distances, nearest = scipy.spatial.KDTree(points).query(points, count)
    offsets = count * np.arange(len(points) + 1)
    yield (
        "operator",
        scipy.sparse.csr_matrix((np.exp(-distances.ravel()), nearest.ravel(), offsets)),
    )


Graph = igraph.Graph
MAKERS: dict[str, Maker] = {
    "igraph-preferential": graph_matrix(lambda n: Graph.Barabasi(n, 5), 11, normalised),
    "igraph-power-law": graph_matrix(
        lambda n: Graph.Static_Power_Law(n, 9 * n, 2.6, 2.1), 9, transition
    ),
    "igraph-small-world": graph_matrix(
        lambda n: Graph.Watts_Strogatz(1, n, 4, 0.05), 9, scipy.sparse.csgraph.laplacian
    ),
    "igraph-forest-fire": graph_matrix(
        lambda n: Graph.Forest_Fire(n, 0.33, 0.9, 2, directed=True), 8, transition
    ),
    "igraph-communities": graph_matrix(communities, 16, transition),
    "igraph-geometric": graph_matrix(lambda n: Graph.GRG(n, (4 / n) ** 0.5), 13.5, normalised),
    "scipy-neighbours": neighbours,
}
