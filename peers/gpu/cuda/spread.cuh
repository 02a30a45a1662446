// The first step of an extension by 8, in a peer's own arithmetic. One read of the coefficients
// writes a scaled copy for each coset, so that one batch of plain transforms can finish the work.
#pragma once

#include "harness.cuh"

constexpr unsigned LOG_BLOWUP = 3, BLOWUP = 1 << LOG_BLOWUP;

template <class F> __device__ F raised(F base, unsigned exponent) {
    F result = F::one();
    for (; exponent; exponent >>= 1, base = base * base) {
        if (exponent & 1) result = result * base;
    }
    return result;
}

// Where a coset lies in a bit-reversed output.
__host__ __device__ constexpr unsigned place_of(unsigned coset) { return (coset & 1) << 2 | (coset & 2) | coset >> 2; }

template <class F>
__global__ void spread_kernel(const F* __restrict__ input, F* __restrict__ output, F shift, F root, size_t length,
                              unsigned columns) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    F factors[BLOWUP], step = raised(root, i);
    factors[0] = raised(shift, i);
#pragma unroll
    for (unsigned coset = 1; coset < BLOWUP; coset++) factors[coset] = factors[coset - 1] * step;
    for (size_t column = 0; column < columns; column++) {
        F value = input[column * length + i];
#pragma unroll
        for (unsigned coset = 0; coset < BLOWUP; coset++) {
            output[(column * BLOWUP + place_of(coset)) * length + i] = value * factors[coset];
        }
    }
}

template <class F> void spread(const Task& task) {
    spread_kernel<F><<<task.length() / 256, 256, 0, peer_stream()>>>(
        (const F*)task.input, (F*)task.output, *(const F*)task.scalar, *(const F*)task.root, task.length(), task.columns);
}
