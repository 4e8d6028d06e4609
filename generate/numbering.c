#include "generate/numbering.h"

#include "core/numeric.h"
#include "core/random.h"
#include "matrix/triplets.h"

/* Table A2 of the reordering paper. With this chance, a vertex changes places with one at a
 * distance from `least` to `most`. */
static const struct swap {
    double chance;
    int64_t least, most;
} swaps[SWAP_SETTINGS] = {
    {0.1, 64, 256},         {0.1, 256, 1024},        {0.2, 1024, 4096},
    {0.3, 4096, 16384},     {0.3, 16384, 65536},     {0.4, 65536, 262144},
    {0.5, 262144, 1048576}, {0.7, 1048576, 4194304}, {0.9, 0, 10000000},
};

static void swap_locally(const struct swap *swap, int32_t *number, int64_t n, uint64_t *seed) {
    for (int64_t i = 0; i < n; i++) {
        if (random_unit(seed) >= swap->chance) continue;
        int64_t before = max64(min64(swap->most, i) - swap->least + 1, 0);
        int64_t after = max64(min64(swap->most, n - 1 - i) - swap->least + 1, 0);
        if (before + after == 0) continue;
        int64_t drawn = random_below(seed, before + after);
        int64_t j = drawn < before ? i - swap->least - drawn : i + swap->least + drawn - before;
        int32_t own = number[i];
        number[i] = number[j];
        number[j] = own;
    }
}

/* Whole runs change places, so a last short run stays where it is. */
int32_t *numbering_draw(const struct numbering *numbering, int32_t n, uint64_t *seed,
                        struct pool *pool) {
    SCOPED_POOL(scratch);
    int length = numbering->run;
    int32_t runs = n / length;
    int64_t window = numbering->reach ? max64(numbering->reach / length, 1) : runs;
    int32_t *number = pool_take(pool, n, sizeof *number);
    int32_t *movers = pool_take(&scratch, runs, sizeof *movers);
    int32_t *places = pool_take(&scratch, runs, sizeof *places);
    if (!number || scratch.failed) return NULL;
    for (int32_t v = 0; v < n; v++) number[v] = v;
    for (int64_t first = 0; first < runs; first += window) {
        int32_t count = 0;
        for (int64_t run = first; run < min64(first + window, runs); run++) {
            movers[count] = places[count] = (int32_t)run;
            count += random_unit(seed) < numbering->scatter;
        }
        random_shuffle(seed, places, count);
        for (int32_t i = 0; i < count; i++)
            for (int offset = 0; offset < length; offset++)
                number[movers[i] * length + offset] = places[i] * length + offset;
    }
    if (numbering->swap) swap_locally(&swaps[numbering->swap - 1], number, n, seed);
    return number;
}

int numbering_draw_swap(int32_t n, uint64_t *seed) {
    int settings[SWAP_SETTINGS], count = 0;
    for (int i = 0; i < SWAP_SETTINGS; i++)
        if (2 * swaps[i].least < n) settings[count++] = i + 1;
    return count ? settings[random_below(seed, count)] : 0;
}

bool matrix_relabel(const struct csr *a, const struct numbering *numbering, uint64_t seed,
                    struct pool *pool, struct csr *relabelled) {
    SCOPED_POOL(scratch);
    const int32_t *row = numbering_draw(numbering, a->rows, &seed, &scratch);
    const int32_t *col =
        a->rows == a->cols ? row : numbering_draw(numbering, a->cols, &seed, &scratch);
    return row && col && csr_renumber(a, row, col, pool, relabelled);
}
