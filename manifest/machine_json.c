#include "core/error.h"
#include "manifest/json.h"

static const int64_t MOST_BYTES = INT64_C(1) << 50;

json_t *machine_to_json(const struct machine *m) {
    if (m->target == LARTUNE_TARGET_CUDA)
        return json_pack("{s:s, s:i, s:I, s:I, s:I, s:I}", "gpu", m->name, "multiprocessors",
                         m->threads, "l1_bytes", (json_int_t)m->l1_bytes, "l2_bytes",
                         (json_int_t)m->l2_bytes, "memory_bytes", (json_int_t)m->memory_bytes,
                         "bytes_per_second", (json_int_t)m->bytes_per_second);
    return json_pack("{s:s, s:s, s:i, s:I, s:I, s:I, s:I, s:I}", "cpu", m->name, "isa",
                     isa_names[m->isa], "threads", m->threads, "line_bytes",
                     (json_int_t)m->line_bytes, "l1_bytes", (json_int_t)m->l1_bytes, "l2_bytes",
                     (json_int_t)m->l2_bytes, "l3_bytes", (json_int_t)m->l3_bytes, "tlb_bytes",
                     (json_int_t)m->tlb_bytes);
}

static bool take_number(json_t *object, const char *name, int64_t least, int64_t most,
                        int64_t *number) {
    *number = json_integer_value(json_object_get(object, name));
    return (*number >= least && *number <= most) ||
           fail("machine: %s must be a whole number from %lld to %lld", name, (long long)least,
                (long long)most);
}

static bool take_name(json_t *object, const char *field, struct machine *m) {
    const char *name = NULL;
    return json_take(object, "machine", "{s:s}", field, &name) &&
           (snprintf(m->name, sizeof m->name, "%s", name) < (int)sizeof m->name ||
            fail("machine: %s is longer than %zu bytes", field, sizeof m->name - 1));
}

static bool gpu_from_json(json_t *object, struct machine *m) {
    int64_t multiprocessors = 0, l1 = 0, l2 = 0, memory = 0, speed = 0;
    if (!take_number(object, "multiprocessors", 1, MAX_THREADS, &multiprocessors) ||
        !take_number(object, "l1_bytes", 1024, MOST_BYTES, &l1) ||
        !take_number(object, "l2_bytes", 1024, MOST_BYTES, &l2) ||
        !take_number(object, "memory_bytes", 1024, MOST_BYTES, &memory) ||
        !take_number(object, "bytes_per_second", 1024, MOST_BYTES, &speed))
        return false;
    *m = machine_gpu((int)multiprocessors, l1, l2, memory, speed);
    return take_name(object, "gpu", m);
}

bool machine_from_json(json_t *object, struct machine *m) {
    if (json_object_get(object, "gpu")) return gpu_from_json(object, m);
    const char *isa = NULL;
    int isa_index = 0;
    *m = (struct machine){.target = LARTUNE_TARGET_CPU};
    if (!take_name(object, "cpu", m) ||
        !json_take(object, "machine", "{s:s, s:i}", "isa", &isa, "threads", &m->threads) ||
        !name_find("machine: isa", isa, isa_names, ISA_COUNT, &isa_index))
        return false;
    if (m->threads < 1 || m->threads > MAX_THREADS)
        return fail("machine: threads must be from 1 to %d", MAX_THREADS);
    m->isa = isa_index;
    return take_number(object, "line_bytes", 8, 4096, &m->line_bytes) &&
           take_number(object, "l1_bytes", m->line_bytes, MOST_BYTES, &m->l1_bytes) &&
           take_number(object, "l2_bytes", m->line_bytes, MOST_BYTES, &m->l2_bytes) &&
           take_number(object, "l3_bytes", m->line_bytes, MOST_BYTES, &m->l3_bytes) &&
           take_number(object, "tlb_bytes", m->line_bytes, MOST_BYTES, &m->tlb_bytes);
}
