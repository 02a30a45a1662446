// What every CUDA harness shares: the C interface that src/cuda_peer.rs loads, and the list of forms
// in which a peer can do a task. A harness defines `peer_stream` and `add_forms`.
#pragma once

#include <cstdint>
#include <cuda_runtime.h>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

// Laid out as in src/cuda_peer.rs. Pointers are the device's, and columns are dense.
struct Task {
    // Stored as the field stores them. `scalar` is an extension's shift or a vector operation's
    // scalar, and `root` has the order of an output column's length.
    alignas(32) unsigned char scalar[32];
    unsigned char root[32];
    const char* operation;
    void* input;
    void* second_input;
    // For a transform it holds a copy of the input, so that a peer may work in place.
    void* output;
    void* scratch;
    uint32_t log_length;
    uint32_t columns;

    bool is(const std::string& name) const { return name == operation; }
    size_t length() const { return size_t(1) << log_length; }
    // Whether launches and occupancy matter, and not only throughput.
    bool is_small() const { return length() * columns <= 1 << 22; }
};

using Work = std::function<void()>;

struct Form {
    std::string name;
    Work queue;
    // Runs once before any number of calls of `queue`, and is not timed.
    Work set_up = [] {};
    bool as_graph = false;
};

using Forms = std::vector<Form>;

static cudaStream_t peer_stream();
static void add_forms(const Task& task, Forms& forms);

static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// For a peer that has no stream of its own.
static cudaStream_t plain_stream() {
    static cudaStream_t stream = nullptr;
    if (!stream) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// Adds a form, and for a small task also the same launches replayed from a graph.
static void add_with_graph(const Task& task, Forms& forms, Form form) {
    forms.push_back(form);
    if (task.is_small()) forms.push_back({form.name + ", graph", form.queue, form.set_up, true});
}

// The number of stages in each pass of a transform.
using Passes = std::vector<unsigned>;

// Every way to write `total` as an ordered sum of at most `most` terms from `low` to `high`.
static std::vector<Passes> splits(unsigned total, unsigned low, unsigned high, unsigned most) {
    if (total == 0) return {Passes{}};
    std::vector<Passes> all;
    for (unsigned last = low; most > 0 && last <= high && last <= total; last++) {
        for (Passes passes : splits(total - last, low, high, most - 1)) {
            passes.push_back(last);
            all.push_back(passes);
        }
    }
    return all;
}

static std::string describe(const Passes& passes) {
    std::string text;
    for (unsigned stages : passes) text += (text.empty() ? "" : "+") + std::to_string(stages);
    return text;
}

static Forms current_forms;
static Work selected;

// Null, or the message of what `work` threw, valid until the next call.
static const char* guarded(const Work& work) {
    static std::string message;
    try {
        work();
        check(cudaGetLastError());
        return nullptr;
    } catch (const std::exception& error) {
        return (message = error.what()).c_str();
    }
}

static Work captured(const Work& queue) {
    static cudaGraphExec_t replay = nullptr;
    if (replay) check(cudaGraphExecDestroy(replay));
    replay = nullptr;
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(peer_stream(), cudaStreamCaptureModeRelaxed));
    queue();
    check(cudaStreamEndCapture(peer_stream(), &graph));
    check(cudaGraphInstantiate(&replay, graph));
    check(cudaGraphDestroy(graph));
    return [] { check(cudaGraphLaunch(replay, peer_stream())); };
}

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT const char* peer_open(cudaStream_t* stream) {
    return guarded([&] { *stream = peer_stream(); });
}

// Lists the forms of a task, which are none if the peer cannot do it.
EXPORT const char* peer_plan(const Task* task, uint32_t* count) {
    return guarded([&] {
        current_forms.clear();
        add_forms(*task, current_forms);
        *count = current_forms.size();
    });
}

EXPORT const char* peer_form_name(uint32_t index) { return current_forms[index].name.c_str(); }

EXPORT const char* peer_select(uint32_t index) {
    return guarded([&] {
        const Form& form = current_forms.at(index);
        form.set_up();
        selected = form.as_graph ? captured(form.queue) : form.queue;
        check(cudaDeviceSynchronize());
    });
}

EXPORT const char* peer_queue() { return guarded(selected); }
