#include "select/train/kinds.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/numeric.h"
#include "manifest/json.h"
#include "select/train/corpus.h"

/* Generators that are alike make one kind, or each would give the other away. */
static const struct {
    const char *pattern, *kind;
} generated[] = {
    {GENERATED_PREFIX "*-stencil*", "grid"},     {GENERATED_PREFIX "*-band-*", "grid"},
    {GENERATED_PREFIX "*-mesh*", "mesh"},        {GENERATED_PREFIX "*-fem-*", "structure"},
    {GENERATED_PREFIX "*-road-*", "road"},       {GENERATED_PREFIX "*-rmat-*", "graph"},
    {GENERATED_PREFIX "*-community-*", "graph"}, {GENERATED_PREFIX "*-circuit-*", "circuit"},
    {GENERATED_PREFIX "*-lp-*", "optimisation"}, {GENERATED_PREFIX "*-layer-*", "layer"}};

static bool is_well_formed(json_t *listed) {
    const char *kind = NULL;
    json_t *patterns = NULL;
    if (!json_is_object(listed)) return fail("it must be an object, with a list for each kind");
    json_object_foreach(listed, kind, patterns) {
        bool are_texts = json_is_array(patterns);
        for (size_t i = 0; i < json_array_size(patterns); i++)
            are_texts &= json_is_string(json_array_get(patterns, i));
        if (!are_texts) return fail("%s must be a list of patterns", kind);
    }
    return true;
}

static const char *kind_of(const char *family, json_t *listed) {
    const char *kind = NULL;
    json_t *patterns = NULL;
    json_object_foreach(listed, kind, patterns) {
        for (size_t i = 0; i < json_array_size(patterns); i++)
            if (fnmatch(json_string_value(json_array_get(patterns, i)), family, 0) == 0)
                return kind;
    }
    for (int i = 0; i < COUNT_OF(generated); i++)
        if (fnmatch(generated[i].pattern, family, 0) == 0) return generated[i].kind;
    return "other";
}

bool kinds_assign(const struct timings *timings, const char *path, struct pool *pool,
                  struct kinds *kinds) {
    json_auto_t *listed = access(path, F_OK) == 0 ? json_file_read(path) : json_object();
    *kinds = (struct kinds){.of = pool_take(pool, timings->count, sizeof *kinds->of)};
    if (!listed || !kinds->of) return false;
    if (!is_well_formed(listed)) return fail_at("%s", path);
    for (int i = 0; i < timings->count; i++) {
        const char *name = timings->matrices[i].name;
        const char *family = pool_print(pool, "%.*s", (int)strcspn(name, VARIANT_MARK), name);
        if (!family) return false;
        const char *kind = kind_of(family, listed);
        int at = 0;
        while (at < kinds->count && strcmp(kinds->names[at], kind) != 0) at++;
        if (at == MAX_KINDS) return fail("%s: there are over %d kinds", path, MAX_KINDS);
        if (at == kinds->count && !(kinds->names[kinds->count++] = pool_print(pool, "%s", kind)))
            return false;
        kinds->of[i] = at;
    }
    return true;
}

bool kinds_can_be_left_out(const struct timings *timings, const struct kinds *kinds) {
    int first = -1;
    for (int i = 0; i < timings->count; i++) {
        if (!timed_suits_gate(&timings->matrices[i])) continue;
        if (first >= 0 && kinds->of[i] != first) return true;
        first = kinds->of[i];
    }
    return false;
}
