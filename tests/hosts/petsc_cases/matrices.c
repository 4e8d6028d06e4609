/* Ways to make a matrix. It joins each node to those 1, 5 and half of all the nodes away, by dense
 * blocks. These options describe it, with PETSc's -mat_type:
 *
 *   -unknowns   the rows of a node, or 0 for 1 to 6 in turn. With AIJ they become inodes
 *   -nodes      an even number, over 10
 *   -symmetric  1 for symmetric values, which SBAIJ always has
 *   -constant   1 for one value on the diagonal, and one off it */
#include "tests/hosts/petsc_cases/cases.h"

enum { COUPLINGS = 7, LARGEST_MIXED = 6, MOST_UNKNOWNS = 16 };

struct mesh {
    PetscInt nodes, unknowns, largest;
    bool is_symmetric, is_constant;
};

static struct mesh mesh_of_options(void) {
    PetscInt unknowns = integer_option("-unknowns", 1);
    PetscInt largest = unknowns ? unknowns : LARGEST_MIXED;
    require(largest <= MOST_UNKNOWNS, "-unknowns");
    return (struct mesh){integer_option("-nodes", 2 * PetscMax(12, 160 / largest / largest)),
                         unknowns, largest, integer_option("-symmetric", 0),
                         integer_option("-constant", 0)};
}

static PetscInt first_row(const struct mesh *mesh, PetscInt node) {
    if (mesh->unknowns) return node * mesh->unknowns;
    PetscInt rounds = node / LARGEST_MIXED, rest = node % LARGEST_MIXED;
    return (rounds * LARGEST_MIXED * (LARGEST_MIXED + 1) + rest * (rest + 1)) / 2;
}

static PetscScalar entry(const struct mesh *mesh, double seed, PetscInt i, PetscInt j) {
    if (mesh->is_symmetric && i > j) return entry(mesh, seed, j, i);
    double dominance = i == j ? (double)(COUPLINGS * mesh->largest + 1) : 0;
    return dominance + sin(mesh->is_constant ? seed - 1 : seed + 1.3 * (double)i + 0.7 * (double)j);
}

bool has_type(Mat m, MatType sequential, MatType parallel) {
    PetscBool has = PETSC_FALSE;
    OK(PetscObjectTypeCompareAny((PetscObject)m, &has, sequential, parallel, ""));
    return has;
}

void assemble(Mat m) {
    OK(MatAssemblyBegin(m, MAT_FINAL_ASSEMBLY) || MatAssemblyEnd(m, MAT_FINAL_ASSEMBLY));
}

void replace_matrix(Mat m) {
    OK(MatDestroy(&subject.a));
    subject.a = m;
}

/* Ascending. Returns how many there are. */
static PetscInt columns_of(const struct mesh *mesh, PetscInt node, PetscInt *columns) {
    const PetscInt distances[COUPLINGS] = {-mesh->nodes / 2, -5, -1, 0, 1, 5, mesh->nodes / 2};
    PetscInt count = 0;
    for (int k = 0; k < COUPLINGS; k++) {
        PetscInt other = node + distances[k];
        if (other < 0 || other >= mesh->nodes) continue;
        for (PetscInt j = first_row(mesh, other); j < first_row(mesh, other + 1); j++)
            columns[count++] = j;
    }
    return count;
}

void fill_matrix(Mat m, double seed) {
    struct mesh mesh = mesh_of_options();
    PetscInt first = 0, last = 0, columns[COUPLINGS * MOST_UNKNOWNS];
    PetscScalar values[COUPLINGS * MOST_UNKNOWNS];
    mesh.is_symmetric |= has_type(m, MATSEQSBAIJ, MATMPISBAIJ);
    OK(MatGetOwnershipRange(m, &first, &last));
    for (PetscInt i = first, node = 0; i < last; i++) {
        while (first_row(&mesh, node + 1) <= i) node++;
        PetscInt count = columns_of(&mesh, node, columns);
        for (PetscInt k = 0; k < count; k++) values[k] = entry(&mesh, seed, i, columns[k]);
        OK(MatSetValues(m, 1, &i, count, columns, values, INSERT_VALUES));
    }
    assemble(m);
}

static void preallocate(Mat m, const struct mesh *mesh) {
    PetscInt length = COUPLINGS * mesh->largest, side = mesh->unknowns;
    OK(MatSeqAIJSetPreallocation(m, length, NULL));
    OK(MatMPIAIJSetPreallocation(m, length, NULL, length, NULL));
    OK(MatSeqBAIJSetPreallocation(m, side, COUPLINGS, NULL));
    OK(MatMPIBAIJSetPreallocation(m, side, COUPLINGS, NULL, COUPLINGS, NULL));
    OK(MatSeqSBAIJSetPreallocation(m, side, COUPLINGS, NULL));
    OK(MatMPISBAIJSetPreallocation(m, side, COUPLINGS, NULL, COUPLINGS, NULL));
    OK(MatSetOption(m, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    if (has_type(m, MATSEQSBAIJ, MATMPISBAIJ))
        OK(MatSetOption(m, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
}

Mat new_matrix(void) {
    struct mesh mesh = mesh_of_options();
    PetscInt rows = first_row(&mesh, mesh.nodes);
    Mat m = NULL;
    OK(MatCreate(PETSC_COMM_WORLD, &m) || MatSetSizes(m, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
    OK(MatSetFromOptions(m));
    preallocate(m, &mesh);
    fill_matrix(m, 0);
    if (mesh.is_symmetric) OK(MatSetOption(m, MAT_SYMMETRIC, PETSC_TRUE));
    if (mesh.is_symmetric) OK(MatSetOption(m, MAT_SYMMETRY_ETERNAL, PETSC_TRUE));
    return m;
}

static void create(void) {
    replace_matrix(new_matrix());
}

/* On one rank, with the type as its argument. PETSc allows it only one unknown at a node. */
static void create_with_arrays(void) {
    struct mesh mesh = mesh_of_options();
    PetscInt rows = mesh.nodes, count = 0, columns[COUPLINGS];
    bool is_upper = strcmp(argument, MATSBAIJ) == 0;
    require(mesh.unknowns == 1, "-unknowns");
    OK(PetscCalloc3(rows + 1, &subject.own_offsets, rows * COUPLINGS, &subject.own_indices,
                    rows * COUPLINGS, &subject.own_values));
    PetscInt *offsets = subject.own_offsets, *indices = subject.own_indices;
    PetscScalar *values = subject.kept = subject.own_values;
    for (PetscInt i = 0; i < rows; offsets[++i] = count)
        for (PetscInt k = 0, length = columns_of(&mesh, i, columns); k < length; k++) {
            if (is_upper && columns[k] < i) continue;
            values[count] = entry(&mesh, 0, i, columns[k]);
            indices[count++] = columns[k];
        }
    Mat m = NULL;
    if (strcmp(argument, MATAIJ) == 0)
        OK(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, rows, offsets, indices, values, &m));
    else
        OK((is_upper ? MatCreateSeqSBAIJWithArrays : MatCreateSeqBAIJWithArrays)(
            PETSC_COMM_SELF, 1, rows, rows, offsets, indices, values, &m));
    replace_matrix(m);
}

const struct step matrix_steps[] = {STEP(create), STEP(create_with_arrays), {NULL, NULL}};
