"""Finite elements of several orders, as scikit-fem assembles and numbers them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse
import skfem
from skfem.helpers import curl, dot
from skfem.models.elasticity import linear_elasticity
from skfem.models.general import divergence
from skfem.models.poisson import laplace, vector_laplace

from .source import Maker, Matrix, side_for


def refined_mesh(shape: Any, cells: int, dimensions: int, refinements: int) -> Any:
    """Uneven, so that values differ. Each refinement numbers its new nodes after the old."""
    edges = np.linspace(0, 1, max(round(cells / 2**refinements), 1) + 1) ** 1.3
    return shape.init_tensor(*[edges] * dimensions).refined(refinements)


def plain(form: Any) -> Callable[[Any], Matrix]:
    return lambda basis: form.assemble(basis)


def convection(u: Any, v: Any, w: Any) -> Any:
    return 1e-3 * dot(u.grad, v.grad) + (w.x[1] * u.grad[0] - w.x[0] * u.grad[1]) * v


def maxwell(u: Any, v: Any, _: Any) -> Any:
    return dot(curl(u), curl(v)) - dot(u, v)


def stokes(velocity: Any) -> Matrix:
    coupling = divergence.assemble(velocity, velocity.with_element(skfem.ElementTriP1()))
    return scipy.sparse.bmat([[vector_laplace.assemble(velocity), coupling.T], [coupling, None]])


def discontinuous(basis: Any) -> Matrix:
    """With a penalty on the jumps across facets."""
    sides = [skfem.InteriorFacetBasis(basis.mesh, basis.elem, side=side) for side in (0, 1)]
    jumps = skfem.BilinearForm(lambda u, v, w: (-1) ** sum(w.idx) * u * v / w.h)
    return laplace.assemble(basis) + skfem.asm(jumps, sides, sides)


def problem(
    shape: Any, element: Any, assemble: Callable[[Any], Matrix], per_cell: float, refinements: int
) -> Maker:
    def make(nonzeros: float) -> Iterator[tuple[str, Matrix]]:
        dimensions = element.refdom.dim()
        cells = side_for(nonzeros, per_cell, dimensions)
        mesh = refined_mesh(shape, cells, dimensions, refinements)
        # A low order of quadrature changes the values, but neither their pattern nor their variety.
        yield "operator", assemble(skfem.Basis(mesh, element, intorder=2))

    return make


Tri, Quad, Tet = skfem.MeshTri, skfem.MeshQuad, skfem.MeshTet
Vector = skfem.ElementVector
HEAT, ELASTIC = plain(laplace), plain(linear_elasticity())
FLOW, WAVES = plain(skfem.BilinearForm(convection)), plain(skfem.BilinearForm(maxwell))
MAKERS: dict[str, Maker] = {
    "skfem-flow-p1": problem(Tri, skfem.ElementTriP1(), FLOW, 7, 4),
    "skfem-heat-p2": problem(Tri, skfem.ElementTriP2(), HEAT, 46, 3),
    "skfem-flow-p3": problem(Tri, skfem.ElementTriP3(), FLOW, 153, 0),
    "skfem-heat-q2": problem(Quad, skfem.ElementQuad2(), HEAT, 64, 0),
    "skfem-heat-tet2": problem(Tet, skfem.ElementTetP2(), HEAT, 220, 1),
    "skfem-maxwell": problem(Tet, skfem.ElementTetN0(), WAVES, 115, 0),
    "skfem-elastic-tet1": problem(Tet, Vector(skfem.ElementTetP1()), ELASTIC, 110, 1),
    "skfem-elastic-p2": problem(Tri, Vector(skfem.ElementTriP2()), ELASTIC, 175, 2),
    "skfem-stokes": problem(Tri, Vector(skfem.ElementTriP2()), stokes, 165, 0),
    "skfem-dg-p2": problem(Tri, skfem.ElementDG(skfem.ElementTriP2()), discontinuous, 200, 2),
}
