/* Picks a launch's routine and loops, and shares its rows among threads. */
#include "backends/cpu/kernels.h"

#include "backends/cpu/launch.h"
#include "base/isa.h"
#include "base/size.h"

/* Work is counted in amplitudes stored. Less than LEAST_TASK is not worth waking a thread for, and a row of
 * SHARED_ROW is worth a pool's rendezvous. Rows of HUGE_ROW always get the whole pool. */
enum {
    ROW_OVERHEAD = 16,
    LEAST_TASK = 1 << 16,
    MOST_TASK = 1 << 19,
    SHARED_ROW = 1 << 18,
    HUGE_ROW = 1 << 24
};
enum { TASKS_PER_THREAD = 4 };
#define MOST_ROW_SCRATCH_PER_THREAD (4 * QDP_MIB)
#define STREAMED_OUTPUT (32 * QDP_MIB)

/* The first rows go to tasks of whole rows. Each of the rest is worked on by the whole pool. */
typedef struct {
    qdp_cpu_launch launch;
    int64_t whole_rows, task_rows, tasks;
    int threads, row_places;
    int64_t row_bytes;
    char *row_scratch;
} schedule;

static const qdp_cpu_routine *const routines[QDP_KERNEL_COUNT] = {
    [QDP_KERNEL_UNPACK] = &qdp_cpu_unpack,
    [QDP_KERNEL_OPEN_PAGES] = &qdp_cpu_open_pages,
    [QDP_KERNEL_READ_PAGES] = &qdp_cpu_read_pages,
    [QDP_KERNEL_TRANSFORM] = &qdp_cpu_transform,
    [QDP_KERNEL_COPY] = &qdp_cpu_copy,
    [QDP_KERNEL_ONE_HOT] = &qdp_cpu_one_hot,
    [QDP_KERNEL_PRODUCT] = &qdp_cpu_product,
    [QDP_KERNEL_LAYERS] = &qdp_cpu_layers,
    [QDP_KERNEL_STORE_PART] = &qdp_cpu_store_part,
    [QDP_KERNEL_FINISH_PARTS] = &qdp_cpu_finish_parts,
    [QDP_KERNEL_COPY_VJP] = &qdp_cpu_copy_vjp,
    [QDP_KERNEL_PRODUCT_VJP] = &qdp_cpu_product_vjp,
    [QDP_KERNEL_LAYERS_VJP] = &qdp_cpu_layers_vjp,
    [QDP_KERNEL_FACTORS] = &qdp_cpu_factors_of_rows,
    [QDP_KERNEL_FIDELITY] = &qdp_cpu_fidelity,
    [QDP_KERNEL_GATES] = &qdp_cpu_gates,
    [QDP_KERNEL_PRODUCT_STRINGS] = &qdp_cpu_measure_items,
    [QDP_KERNEL_PRODUCT_STRINGS_VJP] = &qdp_cpu_measure_items,
    [QDP_KERNEL_SAMPLE_STRINGS] = &qdp_cpu_measure_items,
    [QDP_KERNEL_OBSERVABLES] = &qdp_cpu_measure_items,
    [QDP_KERNEL_OBSERVABLES_VJP] = &qdp_cpu_measure_items,
    [QDP_KERNEL_PROBABILITIES] = &qdp_cpu_probabilities,
    [QDP_KERNEL_PROBABILITIES_VJP] = &qdp_cpu_measure_items,
    [QDP_KERNEL_SAMPLE_OUTCOMES] = &qdp_cpu_sample_outcomes,
    [QDP_KERNEL_GATHER] = &qdp_cpu_gather,
    [QDP_KERNEL_CONVERT] = &qdp_cpu_convert,
    [QDP_KERNEL_ADD_ROWS] = &qdp_cpu_add_rows,
    [QDP_KERNEL_SUM_ROWS] = &qdp_cpu_sum_rows,
};

static const qdp_cpu_loops *loops_of(qdp_dtype dtype) {
    static const qdp_cpu_loops *const tables[][2] = {
        [QDP_ISA_PORTABLE] = {&qdp_cpu_portable_float, &qdp_cpu_portable_double},
#ifdef __x86_64__
        [QDP_ISA_AVX2] = {&qdp_cpu_avx2_float, &qdp_cpu_avx2_double},
        [QDP_ISA_AVX512] = {&qdp_cpu_avx512_float, &qdp_cpu_avx512_double},
#endif
    };
    return tables[qdp_isa_best()][dtype == QDP_COMPLEX128];
}

static qdp_cpu_launch size_launch(const qdp_kernel *kernel) {
    const qdp_encoder *encoder = &kernel->encoder;
    const qdp_cpu_routine *routine = routines[kernel->id];
    qdp_cpu_launch launch = {.kernel = kernel, .encoder = encoder, .routine = routine};
    launch.worker_bytes =
        QDP_CPU_WORKBENCH_BYTES + qdp_round_up((int64_t)routine->scratch, QDP_CPU_VECTOR_BYTES);
    launch.work_dtype = routine->work_dtype ? routine->work_dtype(encoder) : encoder->dtype;
    if (encoder->qubits > QDP_MAX_QUBITS) return launch;
    launch.amplitudes = INT64_C(1) << encoder->qubits;
    launch.amplitude_bytes = (int64_t)qdp_dtype_size(launch.work_dtype);
    launch.state_bytes = launch.amplitudes * (int64_t)qdp_dtype_size(encoder->dtype);
    launch.tile_bytes = qdp_min(launch.amplitudes * launch.amplitude_bytes, QDP_CPU_TILE_BYTES);
    launch.tile_bits = __builtin_ctzll((uint64_t)(launch.tile_bytes / launch.amplitude_bytes));
    launch.tiles = launch.amplitudes >> launch.tile_bits;
    return launch;
}

static schedule make_schedule(const qdp_kernel *kernel, int threads) {
    schedule s = {.launch = size_launch(kernel)};
    const qdp_cpu_routine *routine = s.launch.routine;
    if (routine->row_scratch)
        s.row_bytes = qdp_round_up((int64_t)routine->row_scratch(&s.launch), QDP_CPU_VECTOR_BYTES);
    int64_t rows = kernel->input.rows;
    int64_t row_size = routine->row_size ? routine->row_size(kernel) : s.launch.amplitudes;
    int64_t row_work = (row_size + ROW_OVERHEAD) * routine->effort;

    /* Large rows that would leave most threads idle in a last round are shared instead. */
    s.whole_rows = rows;
    if (row_work >= SHARED_ROW && rows % threads <= threads / 2) s.whole_rows -= rows % threads;
    if (row_work >= HUGE_ROW || s.row_bytes > MOST_ROW_SCRATCH_PER_THREAD) s.whole_rows = 0;
    if (routine->has_no_items || routine->is_one_task) s.whole_rows = rows;

    s.task_rows =
        qdp_clamp(s.whole_rows / TASKS_PER_THREAD / threads, qdp_max(1, qdp_ceil_div(LEAST_TASK, row_work)),
                  qdp_ceil_div(MOST_TASK, row_work));
    if (routine->is_one_task) s.task_rows = qdp_max(rows, 1);
    s.tasks = qdp_ceil_div(s.whole_rows, s.task_rows);
    s.row_places = s.tasks > 1 ? threads : 1;
    s.threads = s.whole_rows < rows || routine->leads ? threads : s.row_places;
    return s;
}

size_t qdp_cpu_kernel_scratch(const qdp_kernel *kernel, int threads) {
    schedule s = make_schedule(kernel, threads);
    return (size_t)(QDP_CPU_VECTOR_BYTES + s.threads * s.launch.worker_bytes + s.row_places * s.row_bytes);
}

static void run_rows(const schedule *s, int index, bool leads, int64_t first_row, int64_t end_row) {
    if (qdp_cpu_abandoned(&s->launch)) return;
    qdp_cpu_worker worker;
    unsigned mode = qdp_cpu_enter(&s->launch, index, s->row_scratch + index * s->row_bytes, &worker);
    worker.leads = leads;
    s->launch.routine->run(&worker, first_row, end_row - first_row);
    qdp_cpu_leave(&s->launch, mode);
}

static void run_task(void *arg, int64_t task, int index, qdp_scratch *unused) {
    (void)unused;
    const schedule *s = arg;
    run_rows(s, index, s->launch.routine->leads, task * s->task_rows,
             qdp_min((task + 1) * s->task_rows, s->whole_rows));
}

void qdp_cpu_kernel_run(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT], qdp_workers *workers) {
    schedule s = make_schedule(kernel, qdp_workers_count(workers));
    qdp_cpu_launch *launch = &s.launch;
    launch->loops = loops_of(launch->work_dtype);
    launch->memory = memory;
    launch->input = memory[QDP_BIND_INPUT];
    launch->output = memory[QDP_BIND_OUTPUT];
    launch->aux = memory[QDP_BIND_AUX];
    launch->verdict = memory[QDP_BIND_VERDICT];
    launch->streams =
        launch->loops->stream && launch->routine->streams &&
        qdp_max(kernel->input.rows, kernel->result_rows) * launch->state_bytes >= STREAMED_OUTPUT;
    launch->workers = workers;
    launch->scratch = memory[QDP_BIND_SCRATCH];
    launch->scratch += -(uintptr_t)launch->scratch % QDP_CPU_VECTOR_BYTES;
    s.row_scratch = launch->scratch + s.threads * launch->worker_bytes;

    if (s.tasks == 1) run_task(&s, 0, 0, NULL);
    if (s.tasks > 1) qdp_workers_for(workers, s.tasks, run_task, &s);
    for (int64_t row = s.whole_rows; row < kernel->input.rows; row++) run_rows(&s, 0, true, row, row + 1);
}
