/* Launches Layers and its gradient. */
#include "backends/cuda/layers_passes.h"
#include "base/size.h"

#define GRADIENT_SCRATCH_BYTES (128 * QDP_MIB)

/* The gradient's scratch: the bytes of each array for one row, and how many rows go through at a time. */
typedef struct {
    int64_t state, cotangent, chunk_walsh, walsh, form;
    int64_t rows;
} gradient_layout;

static int64_t bytes_per_row(const gradient_layout *layout) {
    return layout->state + layout->cotangent + layout->chunk_walsh + layout->walsh + layout->form;
}

static gradient_layout lay_out_gradient(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    const qdp_layers_form *form = &kernel->encoder.form.layers;
    int qubits = kernel->encoder.qubits, chunk_bits = qdp_chunk_bits(qubits);
    gradient_layout layout;
    layout.state = (int64_t)qdp_dtype_size(kernel->encoder.dtype) << qubits;
    layout.cotangent = form->reps > 1 || form->closing_h ? layout.state : 0;
    layout.chunk_walsh = (int64_t)sizeof(double) * qdp_form_size(chunk_bits) << (qubits - chunk_bits);
    layout.walsh = qubits > chunk_bits ? (int64_t)sizeof(double) * qdp_form_size(qubits) : 0;
    layout.form = qdp_layers_form_bytes(device, &kernel->encoder);
    layout.rows = qdp_min(qdp_max(GRADIENT_SCRATCH_BYTES / bytes_per_row(&layout), 1), kernel->input.rows);
    return layout;
}

static qdp_status encode(const qdp_layers_rows *rows, int reps, bool closing_h, void *states,
                         qdp_error *err) {
    return qdp_layers_apply(rows, (qdp_layers_steps){.end = 2U * reps - !closing_h, .states = states}, err);
}

/* From just after one D to just after the one before. */
static qdp_status undo_layer(const qdp_layers_rows *rows, const void *source, void *states, qdp_error *err) {
    return qdp_layers_apply(rows, (qdp_layers_steps){0, 2, true, source, states}, err);
}

static qdp_status run_gradient_kernel(const qdp_layers_rows *rows, const char *function, int64_t threads,
                                      const qdp_layers_gradient *params, qdp_error *err) {
    qdp_cuda_launch launch = {.module = "layers_gradient",
                              .function = function,
                              .params = params,
                              .blocks = (unsigned)qdp_ceil_div(threads, QDP_GRADIENT_THREADS),
                              .threads = QDP_GRADIENT_THREADS};
    return qdp_cuda_run(rows->device, rows->stream, &launch, err);
}

/* Walks the states and the cotangents back through the layers, and adds up what each D contributes. */
static qdp_status walk_back(const qdp_layers_rows *rows, qdp_layers_gradient *params, int64_t amplitudes,
                            void *states, void *cotangent, qdp_error *err) {
    const qdp_encoder *encoder = rows->encoder;
    const char *chunks =
        encoder->dtype == QDP_COMPLEX64 ? "layers_chunks_complex64" : "layers_chunks_complex128";
    int64_t threads = qdp_ceil_div(amplitudes, QDP_NIBBLE);
    qdp_status rc;
    if ((rc = encode(rows, encoder->form.layers.reps, false, states, err))) return rc;
    if (encoder->form.layers.closing_h) {
        qdp_layers_steps h = {1, 2, false, params->cotangent, cotangent};
        if ((rc = qdp_layers_apply(rows, h, err))) return rc;
        params->cotangent = cotangent;
    }
    for (int layer = encoder->form.layers.reps;; layer--) {
        if ((rc = run_gradient_kernel(rows, chunks, threads, params, err)) || layer == 1) return rc;
        if ((rc = undo_layer(rows, params->cotangent, cotangent, err))) return rc;
        /* The first layer takes no transform to make afresh. */
        rc = layer == 2 ? encode(rows, 1, false, states, err) : undo_layer(rows, states, states, err);
        if (rc) return rc;
        params->cotangent = cotangent;
        params->accumulate = true;
    }
}

static qdp_status gradient_of_group(qdp_layers_rows rows, const qdp_kernel *kernel, void *const memory[],
                                    const gradient_layout *layout, int64_t first, qdp_error *err) {
    int64_t count = qdp_min(layout->rows, kernel->input.rows - first), width = kernel->input.width;
    rows.input.data += first * kernel->input.row_stride;
    rows.input.view.rows = count;
    rows.verdict.first_key += QDP_BAD_KEY(first, 0, 0);

    char *states = memory[QDP_BIND_SCRATCH], *cotangent = states + count * layout->state;
    char *chunk_walsh = cotangent + count * layout->cotangent;
    rows.forms = chunk_walsh + count * (layout->chunk_walsh + layout->walsh);
    qdp_layers_gradient params = {
        .input = rows.input,
        .states = states,
        .cotangent = (const char *)memory[QDP_BIND_AUX] + first * layout->state,
        .chunk_walsh = (double *)chunk_walsh,
        .walsh = (double *)(chunk_walsh + (layout->walsh ? count * layout->chunk_walsh : 0)),
        .gradient =
            (char *)memory[QDP_BIND_OUTPUT] + first * width * qdp_dtype_size(qdp_kernel_output_dtype(kernel)),
        .gradient_dtype = qdp_kernel_output_dtype(kernel),
        .encoder = kernel->encoder};

    int64_t amplitudes = count * layout->state / (int64_t)qdp_dtype_size(kernel->encoder.dtype);
    qdp_status rc = walk_back(&rows, &params, amplitudes, states, cotangent, err);
    int64_t sums = count * qdp_form_size(kernel->encoder.qubits);
    if (!rc && layout->walsh)
        rc = run_gradient_kernel(&rows, "layers_sum_chunks", sums * QDP_SUM_THREADS, &params, err);
    return rc ? rc : run_gradient_kernel(&rows, "layers_chain", count * width, &params, err);
}

static qdp_layers_rows rows_of(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                               void *const memory[QDP_BIND_COUNT]) {
    return (qdp_layers_rows){.device = device,
                             .stream = stream,
                             .encoder = &kernel->encoder,
                             .input = qdp_cuda_input_of(kernel, memory),
                             .verdict = qdp_cuda_verdict_of(kernel, memory),
                             .forms = memory[QDP_BIND_SCRATCH]};
}

static size_t forms_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    return (size_t)(kernel->input.rows * qdp_layers_form_bytes(device, &kernel->encoder));
}

static qdp_status launch_layers(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    const qdp_layers_form *form = &kernel->encoder.form.layers;
    qdp_layers_rows rows = rows_of(device, stream, kernel, memory);
    return encode(&rows, form->reps, form->closing_h, memory[QDP_BIND_OUTPUT], err);
}

static size_t gradient_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    gradient_layout layout = lay_out_gradient(device, kernel);
    return (size_t)(layout.rows * bytes_per_row(&layout));
}

static qdp_status differentiate(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_layers_rows rows = rows_of(device, stream, kernel, memory);
    gradient_layout layout = lay_out_gradient(device, kernel);
    for (int64_t first = 0; first < kernel->input.rows; first += layout.rows)
        QDP_TRY(gradient_of_group(rows, kernel, memory, &layout, first, err));
    return QDP_OK;
}

const qdp_cuda_launcher qdp_cuda_layers = {.scratch = forms_scratch, .launch = launch_layers};
const qdp_cuda_launcher qdp_cuda_layers_vjp = {.scratch = gradient_scratch, .launch = differentiate};
