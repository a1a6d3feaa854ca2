/* One launch on the CPU, as the routines of the kernels see it.
 *
 * A routine is written for one thread. Where a row is large it splits the work into items with qdp_cpu_each,
 * which runs them there or across the pool. Items never depend on the thread count, so neither do results. */
#ifndef QDP_BACKENDS_CPU_LAUNCH_H
#define QDP_BACKENDS_CPU_LAUNCH_H

#include <string.h>

#include "backends/cpu/loops.h"
#include "base/workers.h"
#include "encodings/kernel.h"

typedef struct qdp_cpu_launch qdp_cpu_launch;

typedef struct {
    const qdp_cpu_launch *launch;
    void *row_scratch; /* lasts for a row, and is shared by that row's items */
    void *scratch;     /* this thread's; qdp_cpu_each overwrites it */
    void *workbench;   /* this thread's, for QDP_PART_GRAIN amplitudes and a vector more */
    bool leads;        /* its items go to the pool */
} qdp_cpu_worker;

typedef struct {
    void (*run)(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows);
    size_t (*row_scratch)(const qdp_cpu_launch *launch); /* optional; only the launch's sizes are set */
    /* Optional: the amplitudes that a row's work is counted in, in place of its state's. */
    int64_t (*row_size)(const qdp_kernel *kernel);
    /* Optional: the precision to work in, in place of the states'. */
    qdp_dtype (*work_dtype)(const qdp_encoder *encoder);
    size_t scratch;
    int effort;   /* roughly, its time for an amplitude against that of a store */
    bool flushes; /* results too small to be normal numbers may be 0, which is much faster on some cores */
    bool streams; /* it writes states through qdp_cpu_deliver, past the cache if they are many */
    bool has_no_items; /* a row stays on one thread, however large */
    bool is_one_task;  /* it is run once, on all the rows */
    bool leads;        /* that task's items go to the pool */
} qdp_cpu_routine;

/* As a row_size. */
static inline int64_t qdp_cpu_input_width(const qdp_kernel *kernel) { return kernel->input.width; }

extern const qdp_cpu_routine qdp_cpu_copy, qdp_cpu_store_part, qdp_cpu_finish_parts, qdp_cpu_copy_vjp;
extern const qdp_cpu_routine qdp_cpu_one_hot, qdp_cpu_gather, qdp_cpu_unpack, qdp_cpu_open_pages,
    qdp_cpu_read_pages;
extern const qdp_cpu_routine qdp_cpu_product, qdp_cpu_product_vjp, qdp_cpu_factors_of_rows, qdp_cpu_fidelity;
extern const qdp_cpu_routine qdp_cpu_layers, qdp_cpu_layers_vjp;
extern const qdp_cpu_routine qdp_cpu_gates, qdp_cpu_measure_items, qdp_cpu_probabilities,
    qdp_cpu_sample_outcomes;
extern const qdp_cpu_routine qdp_cpu_transform, qdp_cpu_convert, qdp_cpu_add_rows, qdp_cpu_sum_rows;

struct qdp_cpu_launch {
    const qdp_kernel *kernel;
    const qdp_encoder *encoder;
    const qdp_cpu_routine *routine;

    /* A state is worked on as `tiles` tiles of 2^tile_bits amplitudes; a small one is a single short tile.
     * These are 0 where the qubits are too many for a state. */
    qdp_dtype work_dtype;                /* the encoder's, unless the routine has its own */
    int64_t amplitudes, amplitude_bytes; /* of work_dtype */
    int64_t state_bytes;                 /* of the encoder's dtype */
    int tile_bits;
    int64_t tiles, tile_bytes;

    const qdp_cpu_loops *loops;
    void *const *memory; /* by QDP_BIND_...; the next four are from it */
    const char *input;
    char *output, *aux;
    qdp_verdict_word *verdict;
    bool streams; /* the output is too large to be worth caching */

    qdp_workers *workers;
    char *scratch; /* each thread's workbench and scratch, worker_bytes apart */
    int64_t worker_bytes;
};

enum { QDP_CPU_WORKBENCH_BYTES = QDP_PART_GRAIN * 16 + QDP_CPU_VECTOR_BYTES };

/* Prepares the calling thread to work as thread number `index`. Leaving restores the thread's floating-point
 * mode, which entering returned, and makes its streamed stores visible. */
unsigned qdp_cpu_enter(const qdp_cpu_launch *launch, int index, void *row_scratch, qdp_cpu_worker *worker);
void qdp_cpu_leave(const qdp_cpu_launch *launch, unsigned mode);

static inline bool qdp_cpu_abandoned(const qdp_cpu_launch *launch) {
    return launch->verdict && __atomic_load_n(&launch->verdict->abandoned, __ATOMIC_RELAXED) != 0;
}

/* Runs items 0 to count - 1, in any order. False if the launch was abandoned, and some may not have run. */
typedef void qdp_cpu_item_fn(const qdp_cpu_worker *worker, const void *arg, int64_t item);
bool qdp_cpu_each(const qdp_cpu_worker *worker, int64_t count, qdp_cpu_item_fn *run, const void *arg);

static inline char *qdp_cpu_state(const qdp_cpu_launch *launch, int64_t row) {
    return launch->output + row * launch->state_bytes;
}

/* Where to build amplitudes that are bound for `out`. */
static inline void *qdp_cpu_place_to_build(const qdp_cpu_worker *worker, void *out) {
    return worker->launch->streams ? worker->workbench : out;
}

/* Sends finished amplitudes to `out`, unless they were built there. */
void qdp_cpu_deliver(const qdp_cpu_launch *launch, const void *built, int64_t bytes, void *out);

/* Writes reals, from number `start` on, to the row's output, which is of a floating type. */
void qdp_cpu_put_reals(const qdp_cpu_launch *launch, int64_t row, int64_t start, const double *values,
                       int64_t count);

/* Reports a bad row, and leaves its output alone. */
void qdp_cpu_report(const qdp_cpu_launch *launch, int64_t row, int cause, int detail);
/* Reports a bad row and fills its output with NaN. */
void qdp_cpu_reject(const qdp_cpu_worker *worker, int64_t row, qdp_bad_cause cause);

/* Writes |index> as the row's state. */
void qdp_cpu_write_basis(const qdp_cpu_worker *worker, int64_t row, int64_t index);

/* Whole rows of the input, as doubles. */
static inline void qdp_cpu_features(const qdp_cpu_launch *launch, int64_t row, int64_t rows, double *out) {
    qdp_view_gather(&launch->kernel->input, launch->input, row * launch->encoder->width,
                    rows * launch->encoder->width, QDP_FLOAT64, out);
}

#endif
