/* What the subcommands share: the table that describes each, and the parsing of its flags. */
#pragma once

#include "core/error.h"
#include "io/matrix_file.h"
#include "manifest/json.h"
#include "select/operations.h"

enum { EXIT_DIFFERENT = 1, EXIT_BAD_INPUT = 2, MAX_FLAGS = 32 };

struct flag {
    const char *name;
    const char *value_name; /* NULL for a switch */
    const char *help;
};

struct arguments {
    const struct command *command;
    const char *values[MAX_FLAGS]; /* by the command's flags; NULL if absent, "" for a switch */
    char **operands;               /* a NULL ends them */
    int exit_status;               /* for a run that succeeds */
};

struct command {
    const char *name, *usage, *summary;
    int operand_count; /* -1 for a program and its arguments */
    struct flag flags[MAX_FLAGS];
    bool (*run)(struct arguments *arguments);
};

/* Sets *helped, and parses no further, if it printed the command's help. */
bool arguments_parse(const struct command *command, int argc, char **argv,
                     struct arguments *arguments, bool *helped);

/* NULL if the flag was not given. */
const char *flag_value(const struct arguments *arguments, const char *name);
/* Gives the flag this value, unless it has one. */
void flag_default(struct arguments *arguments, const char *name, const char *value);
/* Refuses flags that would otherwise do nothing, in silence. `mode` is what they do not apply to.
 */
bool flags_absent(const struct arguments *arguments, const char *const *names, int count,
                  const char *mode);
/* Each leaves its result alone if the flag was not given. */
bool flag_required(const struct arguments *arguments, const char *name, const char **value);
bool flag_integer(const struct arguments *arguments, const char *name, int64_t low, int64_t high,
                  int64_t *value);
bool flag_number(const struct arguments *arguments, const char *name, double low, double high,
                 double *value);
bool flag_choice(const struct arguments *arguments, const char *name, const char *const *names,
                 int count, int *index);

/* The flags that tune, bench and features share; a command lists those that it takes. */
#define FLAG_JSON                                                                                  \
    { "json", NULL, "print JSON" }
#define FLAG_CACHE                                                                                 \
    { "cache", "FOLDER", "where tuning on first use is remembered (~/.cache/lartune)" }
#define FLAG_TARGET                                                                                \
    { "target", "cpu|cuda", "the processor (cpu)" }
#define FLAG_TYPE                                                                                  \
    { "type", "f64|f32", "the value type (f64)" }
#define FLAG_THREADS                                                                               \
    { "threads", "N", "the threads of a product (OpenMP's default)" }
#define FLAG_MACHINE                                                                               \
    { "machine", "FILE", "other hardware: from `lartune machine --json`, or a100, h100, rtx4090" }
#define FLAG_VECTORS                                                                               \
    { "vectors", "original|permuted", "the order that x and y are kept in (original)" }
#define FLAG_TRANSPOSED                                                                            \
    { "transposed", NULL, "for the product with the matrix's transpose" }
#define FLAG_ORDER                                                                                 \
    { "order", "NAME[,NAME...]", "use only these orderings" }
#define FLAG_KERNEL                                                                                \
    { "kernel", "NAME", "use only this kernel" }
// clang-format off
#define FLAGS_OPERATION                                                                            \
    {"op", "NAME", "spmv, spmm, sptrsv, relax for SOR, or lu for a pair of factors (spmv)"},       \
    {"columns", "K", "the vectors of an spmm"},                                                    \
    {"layout", "row|column", "how they are stored: row- or column-major (row)"},                   \
    {"triangle", "lower|upper", "the part of the matrix that an sptrsv uses (lower)"},             \
    {"diagonal", "stored|unit", "its diagonal (stored)"},                                          \
    {"block", "ROWS", "the size of the diagonal blocks in relax or lu (1)"},                       \
    {"blocks", "fixed|inodes", "relax's: that size, or up to it where rows are alike (fixed)"},    \
    {"pivots", "stored|inverted", "what lu's diagonal blocks hold (stored)"},                      \
    {"rewrite", "NAME[,NAME...]", "use only these ways to rewrite it: none, heuristic, policy"},   \
    {"thin", "FACTOR", "scales the cost below which its levels are rewritten (1)"}
// clang-format on
#define FLAGS_REPORT                                                                               \
    {"all", NULL, "say everything, and not only what fits the screen"}, {                          \
        "html", "FILE", "write a web page with pictures instead"                                   \
    }
// clang-format off
#define FLAGS_GRAPH                                                                                \
    {"graph", "metis|directed|undirected", "what a graph's file holds (inferred)"},                \
    {"base", "0|1", "the first vertex of an edge list (0 if that occurs)"},                        \
    {"shape", "ROWSxCOLS", "the shape of an edge list's matrix (as its file says, or square)"}
// clang-format on

/* Sets *path to --html's value, or NULL. */
bool flag_page(const struct arguments *arguments, const char **path);
/* Follows FLAGS_GRAPH, and notes what was assumed. */
bool read_matrix_operand(const struct arguments *arguments, const char *path, struct pool *pool,
                         struct csr *a);
/* Leaves *target alone if the flag was not given. */
bool flag_target(const struct arguments *arguments, lartune_target *target);
/* SpMV, if the flag was not given. */
bool flag_operation(const struct arguments *arguments, enum operation_id *operation);

/* Reads --target, --machine and --threads, and for the CUDA target starts the analysis on the GPU
 * if there is one. Only a command that runs kernels needs one. */
bool machine_from_flags(const struct arguments *arguments, bool runs_kernels,
                        struct machine *machine);
/* The same, with the other flags that tune, bench and features share. */
bool request_from_flags(const struct arguments *arguments, bool runs_kernels,
                        struct tune_request *request, lartune_value_type *type);
