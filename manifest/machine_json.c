#include "core/error.h"
#include "manifest/json.h"

static const int64_t MOST_BYTES = INT64_C(1) << 50;
static const double MOST_NS = 1e9;
static const char *const curve_names[READ_KINDS] = {"streamed_ns", "gathered_ns", "chased_ns"};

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

static json_t *rates_to_json(const struct machine_rates *r) {
    json_t *object = json_pack("{s:i, s:f, s:f}", "threads", r->threads, "entry_ns", r->entry_ns,
                               "team_ns", r->team_ns);
    for (int kind = 0; kind < READ_KINDS; kind++) {
        json_t *curve = json_array();
        for (int octave = 0; octave < OCTAVES; octave++)
            json_array_append_new(curve, json_real(r->line_ns[kind][octave]));
        json_put(&object, curve_names[kind], curve);
    }
    return object;
}

json_t *machine_and_rates_to_json(const struct machine *m) {
    json_t *object = machine_to_json(m);
    if (m->alone.threads)
        json_put(&object, "rates",
                 json_pack("[o, o]", rates_to_json(&m->alone), rates_to_json(&m->together)));
    return object;
}

static bool take_time(const json_t *value, const char *name, double *ns) {
    *ns = json_number_value(value);
    return (*ns > 0 && *ns <= MOST_NS) ||
           fail("machine: %s must be above 0, and at most %g nanoseconds", name, MOST_NS);
}

static bool rates_from_json(json_t *object, struct machine_rates *r) {
    if (!json_take(object, "machine: rates", "{s:i}", "threads", &r->threads) ||
        !take_time(json_object_get(object, "entry_ns"), "entry_ns", &r->entry_ns) ||
        !take_time(json_object_get(object, "team_ns"), "team_ns", &r->team_ns))
        return false;
    for (int kind = 0; kind < READ_KINDS; kind++) {
        const json_t *curve = json_object_get(object, curve_names[kind]);
        if (json_array_size(curve) != OCTAVES)
            return fail("machine: %s must be a list of %d times", curve_names[kind], OCTAVES);
        for (int i = 0; i < OCTAVES; i++)
            if (!take_time(json_array_get(curve, i), curve_names[kind], &r->line_ns[kind][i]))
                return false;
    }
    return true;
}

static bool take_rates(json_t *list, struct machine *m) {
    if (!list) return true;
    if (json_array_size(list) == 2 && !(rates_from_json(json_array_get(list, 0), &m->alone) &&
                                        rates_from_json(json_array_get(list, 1), &m->together)))
        return false;
    return (m->alone.threads == 1 && m->together.threads >= 1) ||
           fail("machine: rates must be a list of two: one thread's, and all threads'");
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
           take_number(object, "tlb_bytes", m->line_bytes, MOST_BYTES, &m->tlb_bytes) &&
           take_rates(json_object_get(object, "rates"), m);
}
