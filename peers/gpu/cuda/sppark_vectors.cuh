// sppark's vector operations. Where it has a device function and no kernel, the kernel is ours.
#pragma once

#include <ff/batch_inversion.hpp>
#include <polynomial/evaluate.cuh>
#include <polynomial/prefix_op.cuh>

#include "harness.cuh"

constexpr unsigned VECTOR_THREADS = 128, LONGEST_BATCH = 256;

template <class F> __global__ void mul_kernel(const F* a, const F* b, F* output) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    F x = a[i], y = b[i];
    output[i] = x * y;
}

template <class F> __global__ void add_scaled_kernel(const F* a, const F* b, const F* scalar, F* output) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    F x = a[i], y = b[i], factor = *scalar;
    output[i] = x + y * factor;
}

// A thread's share of a vector, spaced so that a warp's accesses are adjacent.
template <class F> struct Spaced {
    const F* first;
    size_t step;
    __host__ __device__ F operator[](size_t i) const { return first[i * step]; }
};

// With `SPACED` the running products are in thread-local memory, and otherwise in the output.
template <class F, unsigned BATCH, bool SPACED>
__global__ __launch_bounds__(VECTOR_THREADS) void inverse_kernel(const F* __restrict__ input, F* __restrict__ output) {
    size_t thread = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
    if constexpr (SPACED) {
        F inverses[BATCH];
        batch_inversion<F, BATCH, Spaced<F>>(inverses, {input + thread, step});
        for (unsigned i = 0; i < BATCH; i++) output[thread + i * step] = inverses[i];
    } else {
        batch_inversion<F, BATCH, Spaced<F>>(output + thread * BATCH, {input + thread * BATCH, 1});
    }
}

template <unsigned BATCH, bool SPACED> static Form inverse_form(const Task& task) {
    return {"batches of " + std::to_string(BATCH) + (SPACED ? ", spaced" : ""), [=] {
        inverse_kernel<fr_t, BATCH, SPACED><<<task.length() / BATCH / VECTOR_THREADS, VECTOR_THREADS, 0, peer_stream()>>>(
            (const fr_t*)task.input, (fr_t*)task.output);
    }};
}

static void add_vector_forms(const Task& task, Forms& forms) {
    if (task.length() < VECTOR_THREADS * LONGEST_BATCH) return;
    auto a = (const fr_t*)task.input, b = (const fr_t*)task.second_input, scalar = (const fr_t*)task.scratch;
    auto output = (fr_t*)task.output;
    unsigned blocks = task.length() / VECTOR_THREADS;
    Work upload_scalar = [=] { check(cudaMemcpy(task.scratch, task.scalar, sizeof(fr_t), cudaMemcpyHostToDevice)); };

    if (task.is("mul")) {
        forms.push_back({"its arithmetic", [=] { mul_kernel<<<blocks, VECTOR_THREADS, 0, peer_stream()>>>(a, b, output); }});
    } else if (task.is("add-scaled")) {
        Work queue = [=] { add_scaled_kernel<<<blocks, VECTOR_THREADS, 0, peer_stream()>>>(a, b, scalar, output); };
        forms.push_back({"its arithmetic", queue, upload_scalar});
    } else if (task.is("prefix-product")) {
        forms.push_back({"as shipped", [=] { prefix_op<Multiply<fr_t>>(output, a, task.length(), own_stream()); }});
    } else if (task.is("evaluate")) {
        forms.push_back({"as shipped", [=] { evaluate(output, scalar, 1, a, task.length(), own_stream()); }, upload_scalar});
    } else if (task.is("inverse")) {
        forms.push_back(inverse_form<64, true>(task));
        forms.push_back(inverse_form<128, true>(task));
        forms.push_back(inverse_form<128, false>(task));
        forms.push_back(inverse_form<LONGEST_BATCH, false>(task));
    }
}
