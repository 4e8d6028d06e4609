/* A stand-in for cuFFT's 2-D real transform, on FFTW. */
#pragma once

#include <fftw3.h>

#include "simt_queue.h"

enum cufftResult { CUFFT_SUCCESS, CUFFT_ALLOC_FAILED, CUFFT_INVALID_SIZE };
enum cufftType { CUFFT_D2Z };

struct cufftHandle {
    int height, width;
};

struct cufftDoubleComplex {
    double x, y;
};

inline cufftResult cufftPlan2d(cufftHandle *plan, int height, int width, cufftType) {
    *plan = {height, width};
    return height > 1 && width > 1 ? CUFFT_SUCCESS : CUFFT_INVALID_SIZE;
}

inline cufftResult cufftExecD2Z(cufftHandle plan, double *in, cufftDoubleComplex *out) {
    simt::enqueue(nullptr, [=] {
        simt::require_device(in, sizeof *in);
        simt::require_device(out, sizeof *out);
        fftw_plan host = fftw_plan_dft_r2c_2d(plan.height, plan.width, in,
                                              reinterpret_cast<fftw_complex *>(out), FFTW_ESTIMATE);
        fftw_execute(host);
        fftw_destroy_plan(host);
    });
    return CUFFT_SUCCESS;
}

inline cufftResult cufftDestroy(cufftHandle) {
    return CUFFT_SUCCESS;
}
