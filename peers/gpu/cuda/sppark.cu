// Drives sppark, built once for each field. Beside its own entry point, it tries every split into
// two or three passes, and for the small fields all columns in one launch.

#if defined(FEATURE_GOLDILOCKS)
#include <ff/goldilocks.hpp>
#define SMALL_FIELD
#elif defined(FEATURE_BABY_BEAR)
#define BABY_BEAR_CANONICAL  // Plonky3's roots
#include <ff/baby_bear.hpp>
#define SMALL_FIELD
#elif defined(FEATURE_BN254)
#include <ff/alt_bn128.hpp>
#else
#include <ff/bls12-381.hpp>
#endif

#include <ntt/ntt.cuh>
#include <util/all_gpus.cpp>

#include "harness.cuh"
#include "spread.cuh"

static stream_t& own_stream() {
    static stream_t& stream = select_gpu(0);
    return stream;
}

static const NTTParameters& tables() { return NTTParameters::all()[0]; }

static cudaStream_t peer_stream() { return own_stream(); }

#ifdef FEATURE_BN254
#include "sppark_vectors.cuh"
#endif

struct Internals : NTT {
    using NTT::bit_rev;
};

#ifdef SMALL_FIELD
// Its kernel finds its place from the stage alone, so adjacent columns only need a longer grid.
// A thread takes one butterfly a stage, or with `is_packed` as many as fill 32 bytes.
static void transform(fr_t* data, unsigned log_length, size_t columns, const Passes& passes, bool is_packed) {
    constexpr int PACK = 32 / sizeof(fr_t);
    unsigned remaining = log_length;
    for (unsigned stages : passes) {
        unsigned threads = 1 << (stages - 1), blocks = (columns << log_length) >> stages;
        unsigned pack = is_packed && blocks % PACK == 0 ? PACK : 1;
        auto* kernel = _GS_NTT<1, false, fr_t>;
        if (pack > 1) kernel = remaining == stages ? _GS_NTT<PACK, false, fr_t> : _GS_NTT<PACK, true, fr_t>;
        kernel<<<blocks / pack, threads, pack * threads * sizeof(fr_t), peer_stream()>>>(
            data, log_length, remaining, stages, tables().partial_twiddles, tables().plus_one_twiddles,
            tables().inner_twiddles, false, domain_size_inverse[log_length]);
        remaining -= stages;
    }
}
#else
static void transform(fr_t* data, unsigned log_length, size_t columns, const Passes& passes, bool) {
    for (size_t column = 0; column < columns; column++) {
        GS_launcher launcher(data + (column << log_length), log_length, false, tables(), own_stream());
        for (unsigned stages : passes) launcher.step(stages);
    }
}
#endif

static void add_transforms(const Task& task, Forms& forms) {
    fr_t* data = (fr_t*)task.output;
    auto order = task.is("NN") ? NTT::InputOutputOrder::NN : NTT::InputOutputOrder::NR;
    add_with_graph(task, forms, {"as shipped", [=] {
        for (size_t column = 0; column < task.columns; column++) {
            NTT::Base_dev_ptr(own_stream(), data + column * task.length(), task.log_length, order,
                              NTT::Direction::forward, NTT::Type::standard);
        }
    }});

    for (const Passes& passes : splits(task.log_length, 6, 10, 3)) {
        auto queue = [=](bool is_packed) {
            transform(data, task.log_length, task.columns, passes, is_packed);
            for (size_t column = 0; order == NTT::InputOutputOrder::NN && column < task.columns; column++) {
                fr_t* values = data + column * task.length();
                Internals::bit_rev(values, values, task.log_length, own_stream());
            }
        };
        add_with_graph(task, forms, {describe(passes), [=] { queue(true); }});
#ifdef SMALL_FIELD
        if (task.is_small()) add_with_graph(task, forms, {describe(passes) + ", unpacked", [=] { queue(false); }});
#endif
    }
}

static void add_forms(const Task& task, Forms& forms) {
    tables();
    if (task.is("NR") || task.is("NN")) add_transforms(task, forms);
#ifdef SMALL_FIELD
    if (task.is("lde")) {
        for (const Passes& passes : splits(task.log_length, 6, 10, 3)) {
            forms.push_back({"spread, " + describe(passes), [=] {
                spread<fr_t>(task);
                transform((fr_t*)task.output, task.log_length, task.columns * BLOWUP, passes, true);
            }});
        }
    }
#endif
#ifdef FEATURE_BN254
    add_vector_forms(task, forms);
#endif
}
