#include "select/model/factors.h"

#include "core/error.h"

void factors_set_usual(struct terms terms, double *factors) {
    for (int i = 0; i < terms.count; i++) factors[i] = terms.list[i].usual;
}

json_t *factors_to_json(struct terms terms, const double *factors) {
    json_t *object = json_object();
    for (int i = 0; i < terms.count; i++)
        if (factors[i] > 0) json_object_set_new(object, terms.list[i].name, json_real(factors[i]));
    return object;
}

bool factors_from_json(struct terms terms, json_t *object, double *factors) {
    size_t known = 0;
    if (!json_is_object(object)) return fail("the factors must be an object");
    for (int i = 0; i < terms.count; i++) {
        const json_t *factor = json_object_get(object, terms.list[i].name);
        factors[i] = json_number_value(factor);
        known += factor != NULL;
        if (factor && !json_is_number(factor))
            return fail("%s is not a number", terms.list[i].name);
        if (factors[i] < 0) return fail("%s is negative", terms.list[i].name);
    }
    return known == json_object_size(object) || fail("a factor is for an unknown kind of work");
}
