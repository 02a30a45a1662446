// Drives the MSM that ec-gpu-gen generates for BN254, without the uploads and allocations of its own entry point.
// As there, each thread has the buckets of one window for some of the points, and the host adds up their sums.

#include <utility>

#include <ff/alt_bn128.hpp>

#include "sum.cuh"

#include <ec-gpu-gen-msm.cl>

constexpr unsigned BLOCK = 128, SCALAR_BITS = 256;

static cudaStream_t peer_stream() { return plain_stream(); }

static void sum(const Task& task, G1_jacobian* memory, unsigned threads, unsigned bits) {
    unsigned windows = (SCALAR_BITS + bits - 1) / bits, groups = threads / windows;
    G1_multiexp<<<threads / BLOCK, BLOCK, 0, peer_stream()>>>((G1_affine*)task.second_input, memory + threads, memory,
                                                              (Fr*)task.input, task.length(), groups, windows, bits);
#ifndef __CUDA_ARCH__
    std::vector<jacobian_t<fp_t>> sums(groups * windows);
    check(cudaMemcpyAsync(sums.data(), memory, sums.size() * sizeof sums[0], cudaMemcpyDeviceToHost, peer_stream()));
    check(cudaStreamSynchronize(peer_stream()));
    jacobian_t<fp_t> total;
    total.inf();
    for (unsigned window = 0; window < windows; window++) {
        for (unsigned bit = window * bits; bit < SCALAR_BITS && bit < (window + 1) * bits; bit++) total.dbl();
        for (unsigned group = 0; group < groups; group++) total.add(sums[group * windows + window]);
    }
    put_sum(task, total);
#endif
}

static void add_forms(const Task& task, Forms& forms) {
    static G1_jacobian* memory = nullptr;
    auto release = [] { check(cudaFree(std::exchange(memory, nullptr))); };
    release();
    if (!task.is("msm")) return;
    int units;
    check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
    // It runs one block on each multiprocessor, or two, with windows of at most 10 bits.
    for (unsigned threads : {BLOCK * units, 2 * BLOCK * units}) {
        for (unsigned bits : {4, 6, 8, 10}) {
            // Narrow windows are much slower where a thread has thousands of points.
            if (bits < 10 && bits + 14 < task.log_length) continue;
            Work set_up = [=] {
                release();
                check(cudaMalloc(&memory, (size_t(threads) << bits) * sizeof(G1_jacobian)));
            };
            std::string name = std::to_string(threads) + " threads, windows of " + std::to_string(bits) + " bits";
            forms.push_back({name, [=] { sum(task, memory, threads, bits); }, set_up});
        }
    }
}
