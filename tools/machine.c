#include "core/progress.h"
#include "gpu/device.h"
#include "manifest/cache.h"
#include "report/units.h"
#include "select/timing/probe.h"
#include "tools/command.h"

static bool measure(const struct arguments *arguments, struct machine *m) {
    SCOPED_POOL(scratch);
    bool was_busy = false;
    if (!machine_measure(m, &was_busy)) return false;
    if (was_busy && !flag_value(arguments, "even-if-busy"))
        return progress_note("they were not remembered; --even-if-busy would keep them"), true;
    const char *folder = cache_open(flag_value(arguments, "cache"), &scratch);
    if (!folder || !cache_remember_rates(folder, m))
        progress_note("the rates were not remembered: %s", error_message());
    return true;
}

static void print_rates(const struct machine_rates *r) {
    static const char *const labels[READ_KINDS] = {"in order, GB/s in all", "at random, ns a read",
                                                   "one after another, ns"};
    enum { SHOWN_EVERY = 2 };
    printf("\n%d thread%s: %.2f ns for an entry in L1", r->threads, r->threads == 1 ? "" : "s",
           r->entry_ns);
    if (r->threads > 1) printf(", and %.0f ns to start and join", r->team_ns);
    printf("\n  %-21s", "reading");
    for (int i = 1; i < OCTAVES; i += SHOWN_EVERY) printf(" %8s", bytes_text(octave_bytes(i)).text);
    for (int kind = 0; kind < READ_KINDS; kind++) {
        printf("\n  %-21s", labels[kind]);
        for (int i = 1; i < OCTAVES; i += SHOWN_EVERY) {
            double ns = r->line_ns[kind][i];
            printf(" %8.1f", kind == READ_STREAMED ? r->threads * LINE_BYTES / ns : ns);
        }
    }
    putchar('\n');
}

static void print_cpu(const struct machine *m) {
    printf("%s, %s, %d threads\nL1 %s, L2 %s, L3 %s, in lines of %s; TLB reach taken as %s\n",
           m->name, isa_names[m->isa], m->threads, bytes_text((double)m->l1_bytes).text,
           bytes_text((double)m->l2_bytes).text, bytes_text((double)m->l3_bytes).text,
           bytes_text((double)m->line_bytes).text, bytes_text((double)m->tlb_bytes).text);
    if (m->alone.threads) print_rates(&m->alone);
    if (m->together.threads > 1) print_rates(&m->together);
}

static bool run(struct arguments *arguments) {
    struct machine m;
    lartune_target target = LARTUNE_TARGET_CPU;
    if (!flag_target(arguments, &target) ||
        !(target == LARTUNE_TARGET_CUDA ? gpu_probe(&m) : machine_describe(&m)) ||
        (target == LARTUNE_TARGET_CPU && !flag_value(arguments, "no-rates") &&
         !measure(arguments, &m)))
        return false;
    if (flag_value(arguments, "json")) {
        json_auto_t *description = machine_and_rates_to_json(&m);
        return json_print(stdout, description);
    }
    if (target == LARTUNE_TARGET_CUDA)
        return printf("%s, %d multiprocessors\nL1 %s, L2 %s, memory %s at %.0f GB/s\n", m.name,
                      m.threads, bytes_text((double)m.l1_bytes).text,
                      bytes_text((double)m.l2_bytes).text, bytes_text((double)m.memory_bytes).text,
                      1e-9 * (double)m.bytes_per_second) > 0;
    print_cpu(&m);
    return true;
}

const struct command command_machine = {
    "machine",
    "[--target cpu|cuda] [OPTIONS]",
    "Describe this hardware, and measure its rates for later tuning",
    0,
    {
        {"no-rates", NULL, "only describe it"},
        {"even-if-busy", NULL, "remember the rates though other programs disturbed them"},
        FLAG_CACHE,
        FLAG_TARGET,
        FLAG_JSON,
    },
    run,
};
