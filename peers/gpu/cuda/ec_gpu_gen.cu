// Drives the transform that ec-gpu-gen generates for BN254, without the transfers, allocations and
// waits of its own entry point. src/opencl_peers.rs does the same on OpenCL.

#include <algorithm>

#include <ec-gpu-gen-32.cl>

#include "harness.cuh"

constexpr unsigned PASS_STAGES = 8;

static cudaStream_t peer_stream() { return plain_stream(); }

static void add_forms(const Task& task, Forms& forms) {
    if (!task.is("NN") || task.columns != 1 || task.log_length < PASS_STAGES) return;
    static Fr* inner = nullptr;
    if (!inner) check(cudaMalloc(&inner, (128 + 32) * sizeof(Fr)));
    Fr* squares = inner + 128;

    Work set_up = [=] { fill_tables<<<1, 128, 0, peer_stream()>>>(inner, squares, *(const Fr*)task.root, task.log_length); };
    Work queue = [=] {
        Fr* from = (Fr*)task.input;
        for (unsigned done = 0; done < task.log_length; done += PASS_STAGES) {
            unsigned stages = std::min(PASS_STAGES, task.log_length - done);
            unsigned later_passes = (task.log_length - done - 1) / PASS_STAGES;
            Fr* to = (Fr*)(later_passes % 2 ? task.scratch : task.output);
            Fr_radix_fft<<<task.length() >> stages, 1 << (stages - 1), sizeof(Fr) << stages, peer_stream()>>>(
                from, to, inner, squares, nullptr, task.length(), done, stages, PASS_STAGES);
            from = to;
        }
    };
    forms.push_back({"as shipped", queue, set_up});
}
