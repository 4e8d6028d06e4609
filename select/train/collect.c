#include "select/train/collect.h"

#include <errno.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/error.h"
#include "core/file.h"
#include "core/progress.h"
#include "core/random.h"
#include "io/matrix_file.h"
#include "manifest/json.h"
#include "select/timing/probe.h"
#include "select/train/corpus.h"
#include "select/train/timings.h"
#include "select/train/trial.h"

/* A square file has one swapped variant, or more if it is large: those are the scarce ones. */
enum { LARGE_FILE_NONZEROS = 300000, LARGE_FILE_VARIANTS = 3 };

struct collector {
    const struct collection *c;
    struct machine machine; /* with rates, if it is a CPU */
    struct timings earlier;
    double start;
    int timed;
};

/* Shows the progress too. */
static bool has_time_for(const struct collector *k, const char *name, double share_done) {
    double spent = (omp_get_wtime() - k->start) / k->c->seconds;
    progress_mute(0);
    progress_show(fmax(spent, share_done), "%d timed; %s", k->timed, name);
    progress_mute(1);
    return spent < 1;
}

struct setting {
    int threads;
    lartune_value_type type;
};

/* When they are mixed, a matrix is timed on one thread and on all, and a swapped variant on either.
 * A third of the timings are of floats. */
static int list_settings(const struct collector *k, const char *name, struct setting *settings) {
    const struct collection *c = k->c;
    uint64_t seed = XXH3_64bits(name, strlen(name));
    bool has_both = c->mixes && k->machine.target == LARTUNE_TARGET_CPU && k->machine.threads > 1;
    int drawn = has_both && !strstr(name, SWAPPED_SUFFIX) ? 2 : 1, count = 0;
    bool is_alone = has_both && random_below(&seed, 2);
    for (int i = 0; i < drawn; i++, is_alone = !is_alone) {
        struct setting s = {is_alone ? 1 : k->machine.threads, c->type};
        if (c->mixes) s.type = random_below(&seed, 3) ? LARTUNE_F64 : LARTUNE_F32;
        const struct timed_matrix *earlier = timings_find(&k->earlier, name, s.threads, s.type);
        if (c->repeats ? earlier && !earlier->again : !earlier) settings[count++] = s;
    }
    return count;
}

static bool is_wanted(const struct collector *k, const char *name) {
    return list_settings(k, name, (struct setting[2]){0}) > 0;
}

static bool add_timings(struct collector *k, const char *name, const struct csr *a) {
    struct setting settings[2];
    struct trial trial = {.name = name, .a = a};
    bool ok = true;
    for (int i = 0, count = list_settings(k, name, settings); ok && i < count; i++) {
        struct machine machine = k->machine;
        machine.threads = settings[i].threads;
        json_auto_t *line = trial_run(&trial, &machine, settings[i].type);
        k->timed++;
        ok = line ? timings_append(k->c->path, line) : fail_at("%s", name);
    }
    pool_release(&trial.pool);
    return ok;
}

/* A pattern file stands for a matrix with values, and ones would compress to nothing. */
static void give_pattern_values(const struct csr *a) {
    double *values = (double *)a->values;
    uint64_t seed = 1;
    for (int64_t k = 0; k < a->nnz; k++)
        if (values[k] != 1) return;
    for (int64_t k = 0; k < a->nnz; k++) values[k] = 0.5 + random_unit(&seed);
}

static bool time_variants(struct collector *k, const char *file, const struct csr *a) {
    uint64_t seed = XXH3_64bits(file, strlen(file));
    unsigned drawn = 1; /* a bit for each setting; 0 swaps nothing */
    int variants = a->nnz >= LARGE_FILE_NONZEROS && !k->c->mixes ? LARGE_FILE_VARIANTS : 1;
    for (int i = 0; i < variants; i++) {
        SCOPED_POOL(pool);
        struct numbering numbering = {.run = 1, .swap = numbering_draw_swap(a->rows, &seed)};
        const char *name = pool_print(&pool, "%s" SWAPPED_SUFFIX "%d", file, numbering.swap);
        struct csr swapped;
        if (!name) return false;
        if (drawn >> numbering.swap & 1) continue;
        drawn |= 1U << numbering.swap;
        if (is_wanted(k, name) && has_time_for(k, name, 0) &&
            !(matrix_relabel(a, &numbering, seed, &pool, &swapped) &&
              add_timings(k, name, &swapped)))
            return false;
    }
    return true;
}

static bool time_folder(struct collector *k, const char *folder) {
    SCOPED_POOL(list);
    char **paths = matrix_list(folder, &list);
    for (; paths && *paths && has_time_for(k, path_name(*paths), 0); paths++) {
        SCOPED_POOL(pool);
        const char *name = path_name(*paths);
        struct csr a;
        if (!matrix_read(*paths, &pool, &a)) {
            if (matrix_is_promised(*paths)) return false;
            progress_note("left out %s", error_message());
            continue;
        }
        give_pattern_values(&a);
        if ((is_wanted(k, name) && !add_timings(k, name, &a)) ||
            (a.rows == a.cols && !time_variants(k, name, &a)))
            return false;
    }
    return paths != NULL;
}

static bool time_generated(struct collector *k) {
    /* No member past the file's length can have been timed. */
    int64_t count = k->c->generated;
    if (k->c->repeats && count > k->earlier.count) count = k->earlier.count;
    for (int index = 0; index < count; index++) {
        SCOPED_POOL(pool);
        struct corpus_member member = corpus_member(index, k->c->most_nonzeros);
        struct csr a;
        if (!has_time_for(k, member.name, (double)index / (double)count)) break;
        if (is_wanted(k, member.name) &&
            !(generate_matrix(&member.recipe, &pool, &a) && add_timings(k, member.name, &a)))
            return false;
    }
    return true;
}

static bool read_earlier(struct collector *k) {
    const struct collection *c = k->c;
    if (access(c->path, F_OK) != 0) return !c->repeats || fail("%s: %s", c->path, strerror(errno));
    if (!timings_mend(c->path) || !timings_read(c->path, c->machine.target, &k->earlier))
        return false;
    if (k->earlier.count == 0) return true;
    const struct machine *then = timed_machine(k->earlier.matrices, k->earlier.count);
    if (!machine_is_same(then, &c->machine))
        return fail("%s: holds timings of another machine; choose another folder", c->path);
    if (then->together.threads >= c->machine.threads) machine_take_rates(&k->machine, then);
    return true;
}

bool collect_timings(const struct collection *c, int *timed) {
    struct collector k = {.c = c, .machine = c->machine};
    bool ok = read_earlier(&k) && machine_measure_if_unrated(&k.machine);
    k.start = omp_get_wtime();
    ok = ok && (!c->matrices || time_folder(&k, c->matrices)) && time_generated(&k);
    progress_mute(0);
    timings_release(&k.earlier);
    *timed = k.timed;
    return ok;
}
