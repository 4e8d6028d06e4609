#include "core/error.h"
#include "manifest/json.h"

json_t *machine_to_json(const struct machine *m) {
    return json_pack("{s:s, s:s, s:i, s:I, s:I, s:I, s:I, s:I}", "cpu", m->cpu, "isa",
                     isa_names[m->isa], "threads", m->threads, "line_bytes",
                     (json_int_t)m->line_bytes, "l1_bytes", (json_int_t)m->l1_bytes, "l2_bytes",
                     (json_int_t)m->l2_bytes, "l3_bytes", (json_int_t)m->l3_bytes, "tlb_bytes",
                     (json_int_t)m->tlb_bytes);
}

static bool take_bytes(json_t *object, const char *name, int64_t least, int64_t most,
                       int64_t *bytes) {
    *bytes = json_integer_value(json_object_get(object, name));
    return (*bytes >= least && *bytes <= most) ||
           fail("machine: %s must be a whole number from %lld to %lld", name, (long long)least,
                (long long)most);
}

bool machine_from_json(json_t *object, struct machine *m) {
    const int64_t most = INT64_C(1) << 50;
    const char *cpu = NULL, *isa = NULL;
    int isa_index = 0;
    if (!json_take(object, "machine", "{s:s, s:s, s:i}", "cpu", &cpu, "isa", &isa, "threads",
                   &m->threads) ||
        !name_find("machine: isa", isa, isa_names, ISA_COUNT, &isa_index))
        return false;
    if (m->threads < 1 || m->threads > MAX_THREADS)
        return fail("machine: threads must be from 1 to %d", MAX_THREADS);
    if (json_string_length(json_object_get(object, "cpu")) >= sizeof m->cpu)
        return fail("machine: cpu is longer than %zu bytes", sizeof m->cpu - 1);
    snprintf(m->cpu, sizeof m->cpu, "%s", cpu);
    m->isa = isa_index;
    return take_bytes(object, "line_bytes", 8, 4096, &m->line_bytes) &&
           take_bytes(object, "l1_bytes", m->line_bytes, most, &m->l1_bytes) &&
           take_bytes(object, "l2_bytes", m->line_bytes, most, &m->l2_bytes) &&
           take_bytes(object, "l3_bytes", m->line_bytes, most, &m->l3_bytes) &&
           take_bytes(object, "tlb_bytes", m->line_bytes, most, &m->tlb_bytes);
}
