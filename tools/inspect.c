#include <inttypes.h>

#include "tools/command.h"
#include "tools/explain.h"

static bool run(struct arguments *arguments) {
    SCOPED_MANIFEST(manifest);
    if (!manifest_read(arguments->operands[0], &manifest)) return false;
    for (int i = 0; i < manifest.plan_count; i++) {
        SCOPED_POOL(pool);
        const int32_t *old_index = NULL;
        if (!manifest_permutation(&manifest, &manifest.plans[i], &pool, &old_index))
            return fail_at("%s: plans[%d]", manifest.path, i);
    }
    if (flag_value(arguments, "json")) return json_print(stdout, manifest.root);
    printf("%" PRId64 " x %" PRId64 ", %" PRId64 " nonzeros, fingerprint %s\n",
           manifest.matrix.rows, manifest.matrix.cols, manifest.matrix.nnz,
           manifest.matrix.fingerprint);
    for (int i = 0; i < manifest.plan_count; i++) {
        putchar('\n');
        explain_decision(&manifest.plans[i]);
        explain_reasons(&manifest.plans[i]);
    }
    return true;
}

const struct command command_inspect = {
    "inspect", "MANIFEST [--json]", "Check a manifest, and explain its choices",
    1,         {FLAG_JSON},         run,
};
