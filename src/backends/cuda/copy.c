/* Launches Copy: whole rows, rows in parts, and the gradient. */
#include <math.h>
#include <string.h>

#include "backends/cuda/kernels/copy_params.h"
#include "backends/cuda/launch.h"
#include "base/dtype.h"
#include "base/size.h"

_Static_assert(1 << QDP_COPY_GRAIN_BITS == QDP_PART_GRAIN, "a block holds a grain");
_Static_assert(sizeof(qdp_copy_record) == QDP_PART_RECORD_BYTES, "the pipeline allocates the records");

/* Up to here, full shares would leave a team too few lanes to store two cache lines at a time. */
enum { SMALL_QUBITS = 7 };

typedef struct {
    qdp_cuda_device *device;
    void *stream;
    const qdp_kernel *kernel;
    qdp_copy_params params;
} copying;

static bool is_held_as_float(qdp_dtype dtype) { return dtype == QDP_FLOAT32 || qdp_dtype_size(dtype) <= 2; }

/* Only values that need no power of two for each grain can be summed as one team of several grains. */
static bool fits_a_block(const qdp_kernel *kernel) {
    int block_bits = is_held_as_float(kernel->input.dtype) ? QDP_COPY_LARGEST_BLOCK_BITS : QDP_BLOCK_BITS;
    return kernel->encoder.qubits <= block_bits + QDP_COPY_SHARE_BITS;
}

static int64_t grains_in(int64_t values) { return qdp_ceil_div(values, QDP_PART_GRAIN); }

static qdp_cuda_tiling state_tiling(const qdp_kernel *kernel) {
    int qubits = kernel->encoder.qubits;
    if (qubits > QDP_COPY_GRAIN_BITS && (kernel->id != QDP_KERNEL_COPY || !fits_a_block(kernel)))
        return (qdp_cuda_tiling){QDP_BLOCK_BITS, QDP_BLOCK_BITS, 1U << (qubits - QDP_COPY_GRAIN_BITS)};
    int share_bits = qubits <= SMALL_QUBITS ? QDP_COPY_SMALL_SHARE_BITS : QDP_COPY_SHARE_BITS;
    /* Two lanes fill a 32-byte sector. */
    int team_bits = (int)qdp_max(qubits - share_bits, qubits > 1);
    return (qdp_cuda_tiling){(int)qdp_max(team_bits, QDP_BLOCK_BITS), team_bits, 1};
}

static int64_t reach_of(const qdp_encoder *encoder) {
    bool pads = encoder->form.copy.pad_real != 0 || encoder->form.copy.pad_imag != 0;
    return pads ? INT64_C(1) << encoder->qubits : encoder->width;
}

/* A thread takes about four values, until the team is a whole block. */
static qdp_cuda_tiling gradient_tiling(const qdp_encoder *encoder) {
    int64_t reach = reach_of(encoder);
    int team_bits = 0;
    while (team_bits < QDP_BLOCK_BITS && 4 << team_bits < reach) team_bits++;
    return (qdp_cuda_tiling){QDP_BLOCK_BITS, team_bits, (unsigned)grains_in(reach)};
}

static qdp_copy_terms terms_of(const qdp_encoder *encoder) {
    const qdp_copy_form *form = &encoder->form.copy;
    qdp_copy_terms terms = {.zero_is_ground = form->zero_is_ground};
    terms.scale = frexp(encoder->scale, &terms.scale_exponent);
    frexp(fmax(fabs(form->pad_real), fabs(form->pad_imag)), &terms.pad_exponent);
    terms.pad_real = ldexp(form->pad_real, -terms.pad_exponent);
    terms.pad_imag = ldexp(form->pad_imag, -terms.pad_exponent);
    terms.pad_squares = (double)((INT64_C(1) << encoder->qubits) - encoder->width) *
                        (terms.pad_real * terms.pad_real + terms.pad_imag * terms.pad_imag);
    return terms;
}

static bool has_packed_runs(const qdp_kernel *kernel, const void *data) {
    const qdp_view *view = &kernel->input;
    if (view->dtype != QDP_FLOAT32 && view->dtype != QDP_FLOAT64) return false;
    int64_t run = kernel->encoder.dtype == QDP_COMPLEX64 ? 2 : 1,
            bytes = run * (int64_t)qdp_dtype_size(view->dtype);
    return qdp_view_rows_are_packed(view) && view->width % run == 0 && view->row_stride % bytes == 0 &&
           (uintptr_t)data % (uintptr_t)bytes == 0;
}

static qdp_status run(const copying *call, const char *module, const char *function, int64_t blocks,
                      qdp_error *err) {
    qdp_cuda_launch launch = {.module = module,
                              .function = function,
                              .params = &call->params,
                              .blocks = (unsigned)blocks,
                              .threads = 1U << call->params.tiling.block_bits};
    return qdp_cuda_run(call->device, call->stream, &launch, err);
}

/* Runs the one of a family of kernels that suits the input and the precision. */
static qdp_status run_typed(const copying *call, const char *module, const char *family, int64_t blocks,
                            qdp_error *err) {
    qdp_dtype dtype = call->kernel->input.dtype;
    const char *held = qdp_dtype_is_complex(dtype) ? "_complex"
                       : is_held_as_float(dtype)   ? "_float"
                                                   : "_double";
    /* snprintf would be a twentieth of a small call's work on the host. */
    char function[64];
    stpcpy(stpcpy(stpcpy(function, family), held),
           call->kernel->encoder.dtype == QDP_COMPLEX64 ? "_c64" : "_c128");
    return run(call, module, function, blocks, err);
}

/* The grains' records, the rows' totals, and the room of one more for the tickets. */
static int64_t sweep_records(const qdp_kernel *kernel) {
    return kernel->input.rows * (grains_in(kernel->encoder.width) + 1) + 1;
}

static qdp_status sweep(copying *call, void *scratch, qdp_error *err) {
    const qdp_cuda_limits *limits = qdp_cuda_device_limits(call->device);
    const qdp_view *view = &call->kernel->input;
    qdp_copy_params *p = &call->params;
    int64_t tiles = view->rows * p->tiling.tiles;
    p->records = scratch;
    p->totals = p->records + view->rows * p->grains;
    p->tickets = (unsigned *)(p->totals + view->rows);
    /* A row, and the blocks that start while its last grains are measured and its records added up. */
    p->lag = (unsigned)qdp_min(tiles, p->grains + p->grains / 8 + limits->multiprocessors);
    /* Stores and the blocks in flight share the cache: on an H100, asking for a third of it gains nothing. */
    p->cached_grains = (unsigned)(limits->l2_bytes / 7 / (QDP_PART_GRAIN * qdp_dtype_size(view->dtype)));
    qdp_status rc = run(call, "copy_sweep", "copy_sweep_clear",
                        qdp_ceil_div(sweep_records(call->kernel), QDP_BLOCK_THREADS), err);
    return rc ? rc : run_typed(call, "copy_sweep", "copy_sweep", tiles + p->lag, err);
}

static copying prepare(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                       void *const memory[QDP_BIND_COUNT]) {
    return (copying){.device = device,
                     .stream = stream,
                     .kernel = kernel,
                     .params = {.input = qdp_cuda_input_of(kernel, memory),
                                .verdict = qdp_cuda_verdict_of(kernel, memory),
                                .terms = terms_of(&kernel->encoder),
                                .tiling = state_tiling(kernel),
                                .qubits = kernel->encoder.qubits,
                                .packed_runs = has_packed_runs(kernel, memory[QDP_BIND_INPUT]),
                                .output = memory[QDP_BIND_OUTPUT],
                                .grains = (unsigned)grains_in(kernel->encoder.width)}};
}

static size_t encode_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    return fits_a_block(kernel) ? 0 : (size_t)sweep_records(kernel) * sizeof(qdp_copy_record);
}

static qdp_status encode(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    copying call = prepare(device, stream, kernel, memory);
    if (!fits_a_block(kernel)) return sweep(&call, memory[QDP_BIND_SCRATCH], err);
    return run_typed(&call, "copy", call.params.qubits <= SMALL_QUBITS ? "copy_small" : "copy_rows",
                     qdp_cuda_tiling_blocks(call.params.tiling, kernel->input.rows), err);
}

static qdp_status store_part(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                             void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    copying call = prepare(device, stream, kernel, memory);
    call.params.records = (qdp_copy_record *)memory[QDP_BIND_AUX] + kernel->part_start / QDP_PART_GRAIN;
    call.params.output =
        (char *)call.params.output + kernel->part_start * qdp_dtype_size(kernel->encoder.dtype);
    return run_typed(&call, "copy_parts", "copy_part", grains_in(kernel->input.width), err);
}

static size_t totals_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    return (size_t)kernel->input.rows * sizeof(qdp_copy_record);
}

static qdp_status finish_parts(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                               void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    copying call = prepare(device, stream, kernel, memory);
    call.params.records = memory[QDP_BIND_AUX];
    call.params.totals = memory[QDP_BIND_SCRATCH];
    QDP_TRY(run(&call, "copy_parts", "copy_total", kernel->input.rows, err));
    return run(&call, "copy_parts",
               kernel->encoder.dtype == QDP_COMPLEX64 ? "copy_finish_c64" : "copy_finish_c128",
               kernel->input.rows * call.params.tiling.tiles, err);
}

static size_t moments_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    unsigned tiles = gradient_tiling(&kernel->encoder).tiles;
    return tiles == 1 ? 0 : (size_t)kernel->input.rows * tiles * sizeof(qdp_copy_moments);
}

static qdp_status differentiate(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    copying call = prepare(device, stream, kernel, memory);
    qdp_copy_params *p = &call.params;
    p->tiling = gradient_tiling(&kernel->encoder);
    p->state_dtype = kernel->encoder.dtype;
    p->gradient_dtype = qdp_kernel_output_dtype(kernel);
    p->cotangent = memory[QDP_BIND_AUX];
    p->reach = reach_of(&kernel->encoder);
    p->moments = memory[QDP_BIND_SCRATCH];
    int64_t blocks = qdp_cuda_tiling_blocks(p->tiling, kernel->input.rows);
    QDP_TRY(run(&call, "copy_vjp", "copy_vjp", blocks, err));
    if (p->tiling.tiles == 1) return QDP_OK;
    QDP_TRY(run(&call, "copy_vjp", "copy_vjp_total", kernel->input.rows, err));
    return run(&call, "copy_vjp", "copy_vjp_write", blocks, err);
}

const qdp_cuda_launcher qdp_cuda_copy = {.scratch = encode_scratch, .launch = encode};
const qdp_cuda_launcher qdp_cuda_store_part = {.launch = store_part};
const qdp_cuda_launcher qdp_cuda_finish_parts = {.scratch = totals_scratch, .launch = finish_parts};
const qdp_cuda_launcher qdp_cuda_copy_vjp = {.scratch = moments_scratch, .launch = differentiate};
