#include "gpu/device.h"
#include "report/units.h"
#include "tools/command.h"

static bool run(struct arguments *arguments) {
    struct machine m;
    lartune_target target = LARTUNE_TARGET_CPU;
    if (!flag_target(arguments, &target) ||
        !(target == LARTUNE_TARGET_CUDA ? gpu_probe(&m) : machine_describe(&m)))
        return false;
    if (flag_value(arguments, "json")) {
        json_auto_t *description = machine_to_json(&m);
        return json_print(stdout, description);
    }
    if (target == LARTUNE_TARGET_CUDA)
        return printf("%s, %d multiprocessors\nL1 %s, L2 %s, memory %s at %.0f GB/s\n", m.name,
                      m.threads, bytes_text((double)m.l1_bytes).text,
                      bytes_text((double)m.l2_bytes).text, bytes_text((double)m.memory_bytes).text,
                      1e-9 * (double)m.bytes_per_second) > 0;
    printf("%s, %s, %d threads\nL1 %s, L2 %s, L3 %s, in lines of %s; TLB reach taken as %s\n",
           m.name, isa_names[m.isa], m.threads, bytes_text((double)m.l1_bytes).text,
           bytes_text((double)m.l2_bytes).text, bytes_text((double)m.l3_bytes).text,
           bytes_text((double)m.line_bytes).text, bytes_text((double)m.tlb_bytes).text);
    return true;
}

const struct command command_machine = {
    "machine", "[--target cpu|cuda] [--json]", "Describe this hardware",
    0,         {FLAG_TARGET, FLAG_JSON},       run,
};
