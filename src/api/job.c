/* From the caller's source and options to something that can be fed. */
#include <math.h>

#include "api/chain.h"
#include "api/gates.h"
#include "api/readouts.h"
#include "base/bulk.h"
#include "base/dtype.h"
#include "base/size.h"
#include "encodings/encodings.h"
#include "sources/formats.h"
#include "sources/reading.h"

static const qdp_encode_options defaults = {
    .struct_size = sizeof defaults, .encoding = "amplitude", .dtype = QDP_COMPLEX64, .wait = 1};

void qdp_encode_options_init(qdp_encode_options *opt, size_t struct_size) {
    qdp_struct_init(opt, struct_size, &defaults, sizeof defaults);
}

typedef struct {
    double largest; /* of those that some number of qubits can hold */
    double first_bad;
    int64_t bad_row; /* -1 if there is none */
} indices;

static bool is_whole(double value) { return value >= 0 && isfinite(value) && value == floor(value); }

static void survey(qdp_dtype dtype, const char *values, int64_t first_row, int64_t rows, indices *found) {
    enum { STEP = 1024 };
    double wide[STEP];
    int64_t size = (int64_t)qdp_dtype_size(dtype);
    for (int64_t done = 0; done < rows; done += STEP) {
        int64_t count = qdp_min(STEP, rows - done);
        qdp_convert(dtype, values + done * size, size, count, QDP_FLOAT64, wide);
        for (int64_t i = 0; i < count; i++) {
            double value = wide[i];
            if (value >= 0 && value < (double)(INT64_C(1) << QDP_MAX_QUBITS) &&
                value == (double)(int64_t)value) {
                if (value > found->largest) found->largest = value;
            } else if (found->bad_row < 0) {
                *found = (indices){found->largest, value, first_row + done + i};
            }
        }
    }
}

static qdp_status scan_indices(qdp_core *core, qdp_job *job, qdp_source *features, indices *found,
                               qdp_error *err) {
    qdp_source *source;
    QDP_TRY(qdp_source_on_host(core, features, job->options.stream, &job->progress, &source, err));
    int64_t step = qdp_min(source->rows, 4 * QDP_MIB);
    size_t bytes = (size_t)step * qdp_dtype_size(source->dtype);
    char *values = qdp_bulk_alloc(bytes);
    qdp_status rc = values ? QDP_OK : qdp_fail_alloc(err, bytes);
    for (int64_t row = 0; !rc && row < source->rows; row += step) {
        int64_t rows = qdp_min(step, source->rows - row);
        rc = qdp_read_rows(source, row, rows, core->pipeline.workers, &job->progress, values, err);
        if (!rc) survey(source->dtype, values, row, rows, found);
    }
    qdp_bulk_free(values);
    qdp_source_destroy(source);
    return rc;
}

static qdp_status fit_qubits_to_indices(qdp_core *core, qdp_job *job, qdp_source *features, unsigned flags,
                                        qdp_error *err) {
    qdp_source *source = job->source;
    indices found = {.largest = 1, .bad_row = -1};
    job->options.qubits = 1;
    if (features->width != 1 || qdp_dtype_is_complex(features->dtype))
        return QDP_OK; /* the encoder refuses these */
    if (source->one_shot && !(flags & QDP_JOB_COUNTED))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "a one-shot stream cannot be searched for its largest basis index; give `qubits`");
    QDP_TRY(qdp_source_ensure_counted(source, core->pipeline.workers, &job->progress, err));
    QDP_TRY(scan_indices(core, job, features, &found, err));
    job->options.qubits = ilogb(found.largest) + 1;
    /* A value that is no index at all is left for the kernel to report. */
    if (found.bad_row < 0 || !is_whole(found.first_bad)) return QDP_OK;
    return qdp_fail_row(err, found.bad_row, "the basis index %.17g is too large: it needs %d qubits",
                        found.first_bad, ilogb(found.first_bad) + 1);
}

static qdp_status check_state_size(qdp_core *core, const qdp_encoder *encoder, qdp_error *err) {
    if (encoder->qubits <= QDP_MAX_QUBITS) return QDP_OK;
    qdp_backend *backend = qdp_runtime_backend(core->pipeline.runtime);
    return qdp_fail(
        err, QDP_ERR_MEMORY,
        "out of memory: one state of %d qubits needs 2^%" PRId64 " bytes, and %" PRId64
        " bytes are free; use fewer qubits or features%s",
        encoder->qubits, (int64_t)encoder->qubits + (encoder->dtype == QDP_COMPLEX64 ? 3 : 4),
        backend->ops->free_bytes(backend),
        encoder->primitive == QDP_PRODUCT ? ", or qdp.kernel or observables, which build no states" : "");
}

static qdp_status prepare(qdp_core *core, qdp_source *given, unsigned flags, qdp_job *job, qdp_error *err) {
    bool takes_indices;
    QDP_TRY(qdp_require(given, "the source", err));
    qdp_source *source = qdp_source_plain(given);
    job->transform = given->transform;
    QDP_TRY(qdp_job_check_circuits(job, flags, err));
    QDP_TRY(qdp_encoding_check(&job->options, &takes_indices, err));
    if (!(flags & QDP_JOB_NO_WAIT)) QDP_TRY(qdp_states_await(source->states, QDP_READ, &job->progress, err));
    if (takes_indices && given->is_vector && source->ops->as_column)
        QDP_TRY(source->ops->as_column(source, &job->source, err));
    else
        job->source = qdp_source_retain(source);
    source = job->source;
    qdp_source *features = job->transform ? given : source;
    job->features = (qdp_row_type){features->dtype, features->width};

    qdp_status rc = QDP_OK;
    if (source->one_shot ? flags & QDP_JOB_COUNTED : !(flags & QDP_JOB_UNCOUNTED))
        rc = qdp_source_ensure_counted(source, core->pipeline.workers, &job->progress, err);
    if (!rc) QDP_TRY(qdp_source_check_filled(source, err));
    if (!rc && takes_indices && job->options.qubits == 0)
        rc = fit_qubits_to_indices(core, job, features, flags, err);
    if (!rc)
        rc = qdp_encoder_init(&job->options, features->width, features->dtype, &job->encoder, &job->encoding,
                              err);
    if (!rc) rc = qdp_job_fit_circuits(core, job, err);
    if (rc) return qdp_source_explain(source, rc, err);
    QDP_TRY(qdp_job_check_readout(job, err));
    return flags & QDP_JOB_NO_STATES || qdp_job_reads_factors(job)
               ? QDP_OK
               : check_state_size(core, &job->encoder, err);
}

static qdp_status hold_weights(qdp_job *job, qdp_error *err) {
    qdp_array full;
    qdp_memory memory;
    qdp_status rc = qdp_array_read(job->options.weights, "`weights`", &full, &memory, err);
    if (!rc) return qdp_open_memory(&memory, false, full.release, full.owner, &job->weights, err);
    qdp_array_release(&full);
    return rc;
}

qdp_status qdp_job_prepare(qdp_core *core, qdp_source *source, const qdp_encode_options *opt, unsigned flags,
                           qdp_job *job, qdp_error *err) {
    job->options = defaults;
    job->source = job->weights = NULL;
    job->named_circuit = NULL;
    qdp_status rc = qdp_struct_read(opt, &job->options, sizeof job->options, "qdp_encode_options", err);
    if (job->options.weights && !(flags & QDP_JOB_NO_WEIGHTS)) {
        if (rc)
            qdp_array_refuse(job->options.weights);
        else
            rc = hold_weights(job, err);
    }
    if (!job->options.encoding) job->options.encoding = defaults.encoding;
    job->progress = (qdp_progress){job->options.progress, job->options.progress_arg, .rows_total = -1};
    if (!rc) rc = prepare(core, source, flags, job, err);
    if (rc) qdp_job_clear(job);
    return rc;
}

void qdp_job_clear(qdp_job *job) {
    qdp_source_destroy(job->source);
    qdp_source_destroy(job->weights);
    qdp_circuit_destroy(job->named_circuit);
    job->source = job->weights = NULL;
    job->named_circuit = NULL;
}
