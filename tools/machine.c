#include "tools/command.h"
#include "tools/explain.h"

static bool run(struct arguments *arguments) {
    struct machine m;
    if (!machine_probe(&m)) return false;
    if (flag_value(arguments, "json")) {
        json_auto_t *description = machine_to_json(&m);
        return json_print(stdout, description);
    }
    printf("%s, %s, %d threads\nL1 %s, L2 %s, L3 %s, in lines of %s; TLB reach taken as %s\n",
           m.cpu, isa_names[m.isa], m.threads, bytes_text((double)m.l1_bytes).text,
           bytes_text((double)m.l2_bytes).text, bytes_text((double)m.l3_bytes).text,
           bytes_text((double)m.line_bytes).text, bytes_text((double)m.tlb_bytes).text);
    return true;
}

const struct command command_machine = {
    "machine", "[--json]", "Describe this hardware", 0, {FLAG_JSON}, run,
};
