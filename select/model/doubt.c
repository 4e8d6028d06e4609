#include "select/model/doubt.h"

#include "core/numeric.h"

static double seconds_if(struct demand d, enum resource resource, double factor) {
    d.ns[resource] *= factor;
    return demand_seconds(d);
}

static double least_if(const struct demand *demands, int count, enum resource resource,
                       double factor) {
    double least = INFINITY;
    for (int i = 0; i < count; i++) least = fmin(least, seconds_if(demands[i], resource, factor));
    return least;
}

void doubt_weigh_risks(double doubt, const struct demand *demands, int count, double *risks) {
    double predicted_least = least_if(demands, count, RESOURCE_CORE, 1);
    for (int i = 0; i < count; i++) risks[i] = 0;
    for (enum resource resource = 0; doubt > 0 && resource < RESOURCES; resource++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            double factor = exp2(sign * doubt), least = least_if(demands, count, resource, factor);
            for (int i = 0; i < count; i++) {
                double regret = ratio(seconds_if(demands[i], resource, factor), least);
                double lag = ratio(demand_seconds(demands[i]), predicted_least);
                risks[i] = fmax(risks[i], ratio(regret, lag) - 1);
            }
        }
    }
}
