/* A sum is 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). Then log(1 + f) is 2 atanh(s) for
 * s = f / (2 + f), and ten terms of that series reach a double's precision. */
#include "features/fft/logarithms.h"

#include <math.h>

/* Wider than a register, since one chain of operations would leave the processor waiting. */
typedef double batch __attribute__((vector_size(8 * LOGARITHM_BATCH), aligned(8), may_alias));
typedef uint64_t batch_bits __attribute__((vector_size(sizeof(batch))));

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

void logarithms(double offset, const double *x, int64_t count, double *logs) {
    const batch zero = {0}, whole_numbers = zero + 0x1p52; /* whose fraction counts in ones */
    const batch_bits carry_at_root_2 = (batch_bits)(zero + 1) - (batch_bits)(zero + M_SQRT1_2);
    for (int64_t i = 0; i < count; i += LOGARITHM_BATCH) {
        batch term = *(const batch *)(x + i);
        batch_bits exponent = ((batch_bits)(offset + term) + carry_at_root_2) >> FRACTION_BITS;
        batch k = (batch)(exponent | (batch_bits)whole_numbers) - (whole_numbers + EXPONENT_BIAS);
        batch scale = (batch)((2UL * EXPONENT_BIAS - exponent) << FRACTION_BITS); /* 2^-k */
        batch f = (offset * scale - 1) + term * scale, s = f / (2 + f), z = s * s, w = z * z;
        batch even = 2 + w * (2. / 5 + w * (2. / 9 + w * (2. / 13 + w * (2. / 17))));
        batch odd = 2. / 3 + w * (2. / 7 + w * (2. / 11 + w * (2. / 15 + w * (2. / 19))));
        *(batch *)(logs + i) = k * M_LN2 + s * (even + z * odd);
    }
}
