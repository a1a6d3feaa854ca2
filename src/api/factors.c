/* Product states as their factors, and the matrix of fidelities between two sets of those. */
#include "api/fill.h"
#include "api/gates.h"
#include "api/plans.h"
#include "base/size.h"
#include "pipeline/stages.h"
#include "sources/formats.h"

static qdp_status check_product(const qdp_job *job, qdp_error *err) {
    if (job->options.out) return qdp_fail(err, QDP_ERR_ARGUMENT, "`out` does not apply to factors");
    if (job->options.readout || job->options.then)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "neither a read-out nor `then` applies to factors");
    if (!qdp_job_is_product(job))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding is not built from factors", job->encoding);
    if (job->options.weights)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding has no weights", job->encoding);
    return QDP_OK;
}

/* On failure there is nothing to clear. */
static qdp_status prepare(qdp_core *core, qdp_source *source, const qdp_encode_options *opt, qdp_job *job,
                          qdp_error *err) {
    QDP_TRY(qdp_job_prepare(core, source, opt, QDP_JOB_COUNTED | QDP_JOB_NO_STATES | QDP_JOB_NO_WEIGHTS, job,
                            err));
    qdp_status rc = check_product(job, err);
    if (rc) qdp_job_clear(job);
    return rc;
}

static qdp_view view_of_factors(int64_t rows, int qubits) {
    qdp_row_type type = qdp_factors_type(qubits);
    return qdp_view_packed(type.dtype, rows, type.width);
}

/* A reference to a core on the CPU. Factors in host memory have the same bits whatever the engine. */
static qdp_status core_on_cpu(qdp_core *core, qdp_core **out, qdp_error *err) {
    if (core->device >= 0) return qdp_core_create_on_cpu(qdp_workers_count(core->pipeline.workers), out, err);
    *out = qdp_core_retain(core);
    return QDP_OK;
}

static qdp_status write_factors(qdp_core *core, qdp_job *job, const qdp_memory *factors, qdp_error *err) {
    qdp_filler filler = {.progress = &job->progress};
    qdp_source *source = NULL;
    qdp_plan *plan = NULL;
    qdp_status rc = core_on_cpu(core, &filler.core, err);
    if (!rc) rc = qdp_source_on_host(core, job->source, job->options.stream, &job->progress, &source, err);
    if (!rc) rc = qdp_plan_factors(filler.core, job, &plan, err);
    if (!rc) rc = qdp_fill_memory(&filler, source, plan, factors, "the factors", NULL, NULL, err);
    qdp_plan_release(plan);
    qdp_source_destroy(source);
    qdp_core_release(filler.core);
    return rc;
}

qdp_status qdp_encode_factors(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                              double *factors, size_t bytes, qdp_error *err) {
    qdp_core *core;
    qdp_job job;
    qdp_refuse_out(opt);
    qdp_refuse_weights(opt);
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    QDP_TRY(prepare(core, source, opt, &job, err));
    qdp_memory memory = {.view = view_of_factors(job.source->rows, job.encoder.qubits), .device = -1};
    memory.data = (char *)factors;
    qdp_status rc = qdp_require_room(factors, bytes, memory.view.rows, (size_t)memory.view.row_stride, err);
    if (!rc) rc = write_factors(core, &job, &memory, err);
    qdp_job_clear(&job);
    qdp_runtime_collect(core->pipeline.runtime);
    return rc;
}

/* ---- Fidelities ---- */

typedef struct {
    qdp_filler filler;
    qdp_encoder encoder;
    qdp_fidelity_settings settings;
    qdp_buffer *x, *y; /* finished factors on the engine's device */
    qdp_memory matrix;
    qdp_array given; /* the matrix's release, until that is taken over */
} comparison;

static void release_buffer(void *buffer) { qdp_buffer_release(buffer); }

/* The factors of x are the source, and those of y are the same for every row. */
static qdp_status compare(comparison *c, qdp_error *err) {
    const qdp_view *matrix = &c->matrix.view;
    qdp_memory x = {.data = qdp_buffer_data(c->x),
                    .view = view_of_factors(matrix->rows, c->encoder.qubits),
                    .device = c->filler.core->device};
    qdp_source *source;
    qdp_plan *plan;
    QDP_TRY(qdp_open_memory(&x, false, release_buffer, qdp_buffer_retain(c->x), &source, err));
    qdp_status rc = qdp_plan_create(&c->encoder, qdp_factors_type(c->encoder.qubits),
                                    (qdp_row_type){matrix->dtype, matrix->width}, &plan, err);
    if (!rc) {
        qdp_operand y = {.is_whole = true,
                         .view = view_of_factors(matrix->width, c->encoder.qubits),
                         .range = qdp_buffer_whole(qdp_buffer_retain(c->y))};
        qdp_stage_fidelity(plan, QDP_INPUT, qdp_plan_add_operand(plan, &y), c->settings, QDP_RESULT);
        rc = qdp_fill_memory(&c->filler, source, plan, &c->matrix, "`out`", c->given.release, c->given.owner,
                             err);
        c->given.release = NULL;
    }
    qdp_plan_release(plan);
    qdp_source_destroy(source);
    return rc;
}

static void clear(comparison *c) {
    qdp_array_release(&c->given);
    qdp_buffer_release(c->x);
    qdp_buffer_release(c->y);
    if (c->filler.core) qdp_runtime_collect(c->filler.core->pipeline.runtime);
}

static qdp_status make_factors(const comparison *c, const qdp_job *job, const char *name,
                               qdp_buffer **factors, qdp_error *err) {
    qdp_plan *plan;
    qdp_status rc = qdp_plan_factors(c->filler.core, job, &plan, err);
    if (!rc) rc = qdp_fill_new(&c->filler, job->source, plan, factors, err);
    qdp_plan_release(plan);
    if (rc == QDP_ERR_DATA || rc == QDP_ERR_IO) qdp_error_prefix(err, "%s: ", name);
    return rc;
}

static qdp_status compare_jobs(comparison *c, qdp_job *x, const qdp_job *y, qdp_error *err) {
    if (x->features.width != y->features.width)
        return qdp_fail(err, QDP_ERR_DATA, "x has %" PRId64 " features, but y has %" PRId64,
                        x->features.width, y->features.width);
    QDP_TRY(qdp_check_real_matrix(&c->matrix, "`out`", x->source->rows, y->source->rows, err));
    c->filler.stream = x->options.stream;
    c->filler.progress = &x->progress;
    c->encoder = x->encoder;
    c->settings = (qdp_fidelity_settings){.is_clamped = true, .is_symmetric = y == x};
    QDP_TRY(make_factors(c, x, "x", &c->x, err));
    if (y == x)
        c->y = qdp_buffer_retain(c->x);
    else
        QDP_TRY(make_factors(c, y, "y", &c->y, err));
    return compare(c, err);
}

qdp_status qdp_encode_fidelity(qdp_engine *engine, qdp_source *x, qdp_source *y,
                               const qdp_encode_options *opt, const qdp_array *out, qdp_error *err) {
    comparison c = {0};
    qdp_job x_job = {0}, y_job = {0};
    qdp_refuse_out(opt);
    qdp_refuse_weights(opt);
    qdp_status rc = qdp_array_read(out, "`out`", &c.given, &c.matrix, err);
    if (!rc) rc = qdp_engine_enter(engine, &c.filler.core, err);
    if (!rc) rc = prepare(c.filler.core, x, opt, &x_job, err);
    if (!rc && y) rc = prepare(c.filler.core, y, opt, &y_job, err);
    if (!rc) rc = compare_jobs(&c, &x_job, y ? &y_job : &x_job, err);
    qdp_job_clear(&y_job);
    qdp_job_clear(&x_job);
    clear(&c);
    return rc;
}

static qdp_status wrap_factors(const comparison *c, const double *given, int64_t rows, qdp_buffer **factors,
                               qdp_error *err) {
    qdp_loan loan = {.data = (void *)given,
                     .bytes = rows * view_of_factors(rows, c->encoder.qubits).row_stride};
    return qdp_buffer_wrap(c->filler.core->pipeline.runtime, &loan, factors, err);
}

qdp_status qdp_factors_fidelity(qdp_engine *engine, const double *x, int64_t x_rows, const double *y,
                                int64_t y_rows, int qubits, double *fidelity, qdp_error *err) {
    comparison c = {.encoder = {.primitive = QDP_PRODUCT, .qubits = qubits, .dtype = QDP_COMPLEX128}};
    qdp_core *core;
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    if (!x || !y || !fidelity || x_rows < 1 || y_rows < 1 || qubits < 1)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "a fidelity matrix needs three arrays, and rows and qubits above 0");
    int64_t most_values = INT64_MAX / 2 / (int64_t)sizeof(double);
    if (qdp_max(x_rows, y_rows) > most_values / 4 / qubits || x_rows > most_values / y_rows)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the size of the factors or of the matrix overflows 64 bits");
    c.matrix = (qdp_memory){.view = qdp_view_packed(QDP_FLOAT64, x_rows, y_rows), .device = -1};
    c.matrix.data = (char *)fidelity;
    QDP_TRY(core_on_cpu(core, &c.filler.core, err));
    qdp_status rc = wrap_factors(&c, x, x_rows, &c.x, err);
    if (!rc) rc = wrap_factors(&c, y, y_rows, &c.y, err);
    if (!rc) rc = compare(&c, err);
    clear(&c);
    qdp_core_release(c.filler.core);
    return rc;
}
