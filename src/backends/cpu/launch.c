/* What routines share: a thread's set-up, items across the pool, and the way out for results and bad rows. */
#include "backends/cpu/launch.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/dtype.h"
#include "base/size.h"

unsigned qdp_cpu_enter(const qdp_cpu_launch *launch, int index, void *row_scratch, qdp_cpu_worker *worker) {
    char *own = launch->scratch + index * launch->worker_bytes;
    *worker = (qdp_cpu_worker){.launch = launch,
                               .row_scratch = row_scratch,
                               .workbench = own,
                               .scratch = own + QDP_CPU_WORKBENCH_BYTES};
#ifdef __x86_64__
    /* The caller's thread may have been told to treat subnormal numbers as 0. */
    unsigned mode = _mm_getcsr(), raised = mode & _MM_EXCEPT_MASK;
    _mm_setcsr(raised | _MM_MASK_MASK | (launch->routine->flushes ? _MM_FLUSH_ZERO_ON : 0));
    return mode;
#else
    return 0;
#endif
}

void qdp_cpu_leave(const qdp_cpu_launch *launch, unsigned mode) {
#ifdef __x86_64__
    if (launch->streams) _mm_sfence();
    _mm_setcsr(mode);
#else
    (void)launch, (void)mode;
#endif
}

typedef struct {
    const qdp_cpu_worker *leader;
    qdp_cpu_item_fn *run;
    const void *arg;
    int64_t count, per_task;
} items;

static void run_items(const qdp_cpu_worker *worker, const items *all, int64_t first, int64_t end) {
    for (int64_t i = first; i < end && !qdp_cpu_abandoned(worker->launch); i++) all->run(worker, all->arg, i);
}

static void run_task(void *arg, int64_t task, int index, qdp_scratch *unused) {
    (void)unused;
    const items *all = arg;
    qdp_cpu_worker worker;
    unsigned mode = qdp_cpu_enter(all->leader->launch, index, all->leader->row_scratch, &worker);
    run_items(&worker, all, task * all->per_task, qdp_min((task + 1) * all->per_task, all->count));
    qdp_cpu_leave(worker.launch, mode);
}

bool qdp_cpu_each(const qdp_cpu_worker *worker, int64_t count, qdp_cpu_item_fn *run, const void *arg) {
    /* This many tiles are a huge page, which two threads should not both have to wait for. */
    enum { TASKS_PER_THREAD = 4, MOST_PER_TASK = 128 };
    items all = {.leader = worker, .run = run, .arg = arg, .count = count};
    if (worker->leads) {
        qdp_workers *workers = worker->launch->workers;
        all.per_task = qdp_clamp(count / TASKS_PER_THREAD / qdp_workers_count(workers), 1, MOST_PER_TASK);
        qdp_workers_for(workers, qdp_ceil_div(count, all.per_task), run_task, &all);
    } else {
        run_items(worker, &all, 0, count);
    }
    return !qdp_cpu_abandoned(worker->launch);
}

void qdp_cpu_deliver(const qdp_cpu_launch *launch, const void *built, int64_t bytes, void *out) {
    if (built == out) return;
    if (launch->streams)
        launch->loops->stream(out, built, bytes);
    else
        memcpy(out, built, (size_t)bytes);
}

static bool has_floats(qdp_dtype dtype) { return dtype == QDP_FLOAT32 || dtype == QDP_COMPLEX64; }

static char *output_of(const qdp_cpu_launch *launch, int64_t row) {
    qdp_row_type type = launch->kernel->types[QDP_BIND_OUTPUT];
    return launch->output + row * type.width * (int64_t)qdp_dtype_size(type.dtype);
}

void qdp_cpu_put_reals(const qdp_cpu_launch *launch, int64_t row, int64_t start, const double *values,
                       int64_t count) {
    void *out = output_of(launch, row);
    if (has_floats(qdp_kernel_output_dtype(launch->kernel)))
        for (int64_t i = 0; i < count; i++) ((float *)out)[start + i] = (float)values[i];
    else
        memcpy((double *)out + start, values, (size_t)count * sizeof *values);
}

enum { SPOIL_RUN = 8192 };

typedef struct {
    void *out;
    int64_t reals;
    bool is_float;
} spoiled;

static void spoil(const qdp_cpu_worker *worker, const void *arg, int64_t item) {
    (void)worker;
    const spoiled *row = arg;
    int64_t start = item * SPOIL_RUN, end = qdp_min(start + SPOIL_RUN, row->reals);
    if (row->is_float)
        for (int64_t i = start; i < end; i++) ((float *)row->out)[i] = NAN;
    else
        for (int64_t i = start; i < end; i++) ((double *)row->out)[i] = NAN;
}

void qdp_cpu_report(const qdp_cpu_launch *launch, int64_t row, int cause, int detail) {
    uint64_t key = launch->kernel->first_key + QDP_BAD_KEY(row, cause, detail);
    uint64_t *first_bad = &launch->verdict->first_bad;
    for (uint64_t known = __atomic_load_n(first_bad, __ATOMIC_RELAXED); key < known;)
        if (__atomic_compare_exchange_n(first_bad, &known, key, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
}

void qdp_cpu_reject(const qdp_cpu_worker *worker, int64_t row, qdp_bad_cause cause) {
    const qdp_cpu_launch *launch = worker->launch;
    qdp_cpu_report(launch, row, (int)cause, 0);
    qdp_row_type type = launch->kernel->types[QDP_BIND_OUTPUT];
    spoiled out = {.out = output_of(launch, row),
                   .reals = qdp_dtype_is_complex(type.dtype) ? 2 * type.width : type.width,
                   .is_float = has_floats(type.dtype)};
    qdp_cpu_each(worker, qdp_ceil_div(out.reals, SPOIL_RUN), spoil, &out);
}
