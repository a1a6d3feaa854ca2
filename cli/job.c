#include "job.h"

#include <math.h>

#include "pipes.h"

qdp_status job_open(job *j, const arguments *args, qdp_error *err) {
    j->info.struct_size = sizeof j->info;
    j->layout.struct_size = sizeof j->layout;
    j->bar = progress_begin(!args->quiet);
    TRY(qdp_engine_create(&args->engine, &j->engine, err));
    TRY(stages_open(&j->stages, args, j->engine, err));
    if (args->input_count == 0) return QDP_OK;
    return pipes_open_source(args->inputs, args->input_count, &args->source, &j->source, err);
}

qdp_status job_count(job *j, qdp_error *err) {
    qdp_read_options opt = {
        .struct_size = sizeof opt, .progress = progress_show_reading, .progress_arg = &j->bar};
    int64_t rows;
    qdp_status rc = qdp_source_count(j->engine, j->source, &opt, &rows, err);
    progress_erase(&j->bar);
    qdp_source_describe(j->source, &j->info);
    return rc;
}

/* Such a circuit may take its weights for features. */
static bool has_unnamed_weights(const job *j, const qdp_circuit *circuit) {
    qdp_source_info source = {.struct_size = sizeof source};
    qdp_source_describe(j->source, &source);
    qdp_circuit_info info = describe_circuit(circuit);
    return info.weights == 0 && info.features > 0 && info.features != source.width;
}

qdp_status job_lay_out(job *j, qdp_error *err) {
    qdp_encode_options opt = j->stages.encode;
    opt.progress = progress_show_reading;
    opt.progress_arg = &j->bar;
    qdp_status rc = qdp_encode_layout(j->engine, j->source, &opt, &j->layout, err);
    progress_erase(&j->bar);
    j->state_bytes = ldexp((double)qdp_dtype_size(opt.dtype), j->layout.qubits);
    j->dtype = opt.dtype;
    if (opt.readout) j->dtype = opt.dtype == QDP_COMPLEX64 ? QDP_FLOAT32 : QDP_FLOAT64;
    double outputs = j->layout.outputs < 0 ? ldexp(1, j->layout.qubits) : (double)j->layout.outputs;
    j->row_bytes = outputs * (double)qdp_dtype_size(j->dtype);
    if (rc != QDP_ERR_DATA || !(has_unnamed_weights(j, opt.circuit) || has_unnamed_weights(j, opt.then)))
        return rc;
    qdp_error told = *err;
    return fail(err, rc, "%s (--weight-names says which inputs are weights)", told.message);
}

void job_close(job *j) {
    progress_erase(&j->bar);
    qdp_source_destroy(j->source);
    stages_close(&j->stages);
    qdp_engine_destroy(j->engine);
}

qdp_column_info job_column(const job *j, size_t index) {
    qdp_column_info column = {.struct_size = sizeof column};
    (void)qdp_source_describe_column(j->source, index, &column, NULL);
    return column;
}
