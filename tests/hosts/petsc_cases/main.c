/* An ordinary PETSc program that runs many cases, and notes what each call gave. It judges nothing:
 * the tests compare its results with and without the shim.
 *
 * usage: petsc_cases SCRIPT RESULTS
 *
 * Each line of SCRIPT is a case. A word is STEP or STEP=ARGUMENT, or it is -OPTION=VALUE, which
 * goes to PETSc until the line ends. Each rank writes a struct result for each call to
 * RESULTS.RANK. */
#include <string.h>

#include "tests/hosts/petsc_cases/cases.h"

struct result {
    double case_number, word_number;
    double status, factor_error;
    double digest, magnitude; /* sums of the result's elements: weighted, and absolute */
    double flops;
};

struct subject subject;
const char *argument;
static FILE *results;
static int case_number, word_number;

void stop(const char *what_failed) {
    fprintf(stderr, "petsc_cases: line %d, word %d: %s failed\n", case_number + 1, word_number + 1,
            what_failed);
    exit(1);
}

PetscInt integer_option(const char *name, PetscInt otherwise) {
    OK(PetscOptionsGetInt(NULL, NULL, name, &otherwise, NULL));
    return otherwise;
}

void note_result(PetscErrorCode status, Vec result, double flops) {
    MatFactorError error = MAT_FACTOR_NOERROR;
    const PetscScalar *values = NULL;
    PetscInt length = 0;
    OK(MatFactorGetError(subject.a, &error));
    struct result r = {case_number, word_number, status, error, .flops = flops};
    OK(VecGetLocalSize(result, &length) || VecGetArrayRead(result, &values));
    for (PetscInt i = 0; i < length && !status; i++) {
        r.digest += values[i] * (1 + (double)(i * 61 % 127) / 127);
        r.magnitude += fabs(values[i]);
    }
    OK(VecRestoreArrayRead(result, &values));
    require(fwrite(&r, sizeof r, 1, results) == 1, "writing a result");
}

static void take_word(char *word) {
    const struct step *const tables[] = {matrix_steps, change_steps, factor_steps, use_steps, NULL};
    const char *name = strsep(&word, "=");
    if (*name == '-') {
        OK(PetscOptionsSetValue(NULL, name, word));
        return;
    }
    for (int t = 0; tables[t]; t++)
        for (const struct step *step = tables[t]; step->name; step++) {
            if (strcmp(step->name, name) != 0) continue;
            argument = word ? word : "";
            step->take();
            return;
        }
    stop(name);
}

/* A product with one row, and a column for each case so far, parts the cases in a report. */
static void mark_end_of_case(void) {
    Mat mark = NULL;
    Vec x = NULL, y = NULL;
    OK(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, case_number + 1, 1, NULL, &mark));
    OK(MatSetValue(mark, 0, 0, 1, INSERT_VALUES));
    assemble(mark);
    OK(MatCreateVecs(mark, &x, &y) || MatMult(mark, x, y));
    OK(MatDestroy(&mark) || VecDestroy(&x) || VecDestroy(&y));
}

static void run_case(char *line) {
    word_number = 0;
    for (char *word; (word = strtok_r(line, " \n", &line)); word_number++) take_word(word);
    OK(KSPDestroy(&subject.solver) || MatDestroy(&subject.factor) || MatDestroy(&subject.a));
    OK(PetscFree3(subject.own_offsets, subject.own_indices, subject.own_values));
    subject.kept = NULL;
    OK(PetscOptionsClear(NULL));
    mark_end_of_case();
}

int main(int argc, char **argv) {
    char path[PETSC_MAX_PATH_LEN], line[4096];
    int rank = 0;
    require(argc == 3, "reading SCRIPT and RESULTS");
    OK(PetscInitializeNoArguments() || PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    OK(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    snprintf(path, sizeof path, "%s.%d", argv[2], rank);
    FILE *script = fopen(argv[1], "r");
    results = fopen(path, "wb");
    require(script && results, "opening the files");
    for (; fgets(line, sizeof line, script); case_number++) run_case(line);
    OK(fclose(script) || fclose(results));
    return PetscFinalize();
}
