/* Streams states into a .npy file. The loader reads and encodes the next batches while one is written. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "output.h"
#include "overlap.h"
#include "report.h"
#include "stats.h"

#define BATCH_BYTES (4.0 * (1 << 20))
#define AHEAD_BYTES (256.0 * (1 << 20)) /* larger states are made one at a time */
enum { BATCHES_AHEAD = 3, NPY_HEADER_BYTES = 128 };

typedef struct {
    job job;
    output out, labels;
    qdp_dtype label_dtype;
    qdp_loader *loader;
    void *download; /* room for one batch from a GPU */
    timings spent;
    double lap_started;
} encoding;

/* The seconds since the last call. */
static double lap(encoding *e) {
    double started = e->lap_started;
    e->lap_started = seconds_now();
    return e->lap_started - started;
}

static void warn_of_unused_gpu(const encoding *e, const arguments *args) {
    qdp_error why;
    if (args->engine.device || qdp_engine_device(e->job.engine) >= 0) return;
    if (qdp_device_count(&why) == 0 && why.status == QDP_ERR_UNSUPPORTED)
        print(stderr, "qdp: warning: encoding on the CPU (--device cpu hides this): %s\n", why.message);
}

static qdp_status start_loader(encoding *e, const arguments *args, qdp_error *err) {
    const job *j = &e->job;
    qdp_encode_options encode = args->encode;
    encode.qubits = j->layout.qubits;
    qdp_loader_options opt;
    qdp_loader_options_init(&opt, sizeof opt);
    opt.batch_size = j->state_bytes < BATCH_BYTES ? (int64_t)(BATCH_BYTES / j->state_bytes) : 1;
    opt.prefetch = j->state_bytes <= BATCH_BYTES ? BATCHES_AHEAD : j->state_bytes <= AHEAD_BYTES;
    TRY(qdp_loader_create(j->engine, j->source, &encode, &opt, &e->loader, err));
    qdp_loader_info info = {.struct_size = sizeof info};
    qdp_loader_describe(e->loader, &info);
    e->label_dtype = info.label_dtype;
    if (qdp_engine_device(j->engine) < 0) return QDP_OK;
    e->download = malloc((size_t)opt.batch_size * (size_t)j->state_bytes);
    return e->download ? QDP_OK
                       : fail(err, QDP_ERR_MEMORY, "cannot allocate %s of host memory for a state",
                              format_size(j->state_bytes).text);
}

static qdp_status prepare(encoding *e, const arguments *args, qdp_error *err) {
    job *j = &e->job;
    TRY(overlap_refuse(args, err));
    TRY(job_open(j, args, err));
    warn_of_unused_gpu(e, args);
    /* Whatever is wrong with the options or the output shows before a long count. */
    TRY(job_lay_out(j, args, err));
    TRY(output_open(&e->out, OUTPUT_STATES, args->output, err));
    if (args->labels_output) TRY(output_open(&e->labels, OUTPUT_LABELS, args->labels_output, err));
    TRY(job_count(j, err));
    if (j->layout.rows < 0) j->layout.rows = j->info.rows;
    if (!args->quiet && j->info.dtype == QDP_COMPLEX128) overlap_warn_of_states(args);
    /* The loader's look at the labels may add a note. */
    qdp_status rc = start_loader(e, args, err);
    if (!args->quiet) report_notes(j);
    if (rc) return rc;
    return output_check_room(&e->out, NPY_HEADER_BYTES + j->state_bytes * (double)j->layout.rows, err);
}

/* `kind` is NumPy's letter for the type. */
static qdp_status write_header(output *out, char kind, qdp_dtype dtype, const char *shape, qdp_error *err) {
    enum { PREFIX_BYTES = 10 };
    char header[NPY_HEADER_BYTES + 1] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - PREFIX_BYTES, 0};
    char fields[NPY_HEADER_BYTES - PREFIX_BYTES];
    (void)snprintf(fields, sizeof fields, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%s), }",
                   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', kind, qdp_dtype_size(dtype), shape);
    (void)snprintf(header + PREFIX_BYTES, sizeof header - PREFIX_BYTES, "%-*s\n", (int)sizeof fields - 1,
                   fields);
    return output_write(out, header, NPY_HEADER_BYTES, err);
}

static qdp_status write_headers(encoding *e, const arguments *args, qdp_error *err) {
    const qdp_layout *layout = &e->job.layout;
    char shape[48];
    (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, layout->rows, INT64_C(1) << layout->qubits);
    TRY(write_header(&e->out, 'c', args->encode.dtype, shape, err));
    if (!e->labels.path) return QDP_OK;
    (void)snprintf(shape, sizeof shape, "%" PRId64 ",", layout->rows);
    return write_header(&e->labels, e->label_dtype == QDP_INT64 ? 'i' : 'f', e->label_dtype, shape, err);
}

static qdp_status write_batch(encoding *e, qdp_states *states, const void *labels, int64_t *rows_done,
                              qdp_error *err) {
    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    size_t bytes = (size_t)info.rows * (size_t)e->job.state_bytes;
    TRY(qdp_states_wait(states, NULL, err));
    e->spent.wait += lap(e);
    if (e->download) TRY(qdp_states_read(states, 0, info.rows, NULL, e->download, bytes, err));
    e->spent.download += lap(e);
    TRY(output_write(&e->out, e->download ? e->download : qdp_states_borrow_data(states), bytes, err));
    if (e->labels.path)
        TRY(output_write(&e->labels, labels, (size_t)info.rows * qdp_dtype_size(e->label_dtype), err));
    e->spent.write += lap(e);
    *rows_done += info.rows;
    return QDP_OK;
}

static qdp_status write_states(encoding *e, qdp_error *err) {
    job *j = &e->job;
    j->bar = progress_begin(j->bar.is_on);
    for (int64_t rows_done = 0; rows_done < j->layout.rows;) {
        qdp_states *states;
        const void *labels;
        TRY(qdp_loader_next(e->loader, &states, &labels, err));
        if (!states)
            return fail(err, QDP_ERR_DATA, "the input ended after %" PRId64 " of %" PRId64 " rows", rows_done,
                        j->layout.rows);
        qdp_status rc = write_batch(e, states, labels, &rows_done, err);
        qdp_states_destroy(states);
        if (rc) return rc;
        progress_show_written(&j->bar, rows_done, j->layout.rows, j->state_bytes);
    }
    progress_erase(&j->bar);
    return QDP_OK;
}

static void print_closing_line(FILE *out, const encoding *e, const arguments *args) {
    const qdp_layout *layout = &e->job.layout;
    int device = qdp_engine_device(e->job.engine);
    print(out, "Wrote %" PRId64 " %s state%s of %d qubit%s (%s, %s) to ", layout->rows, layout->encoding,
          plural(layout->rows), layout->qubits, plural(layout->qubits), qdp_dtype_name(args->encode.dtype),
          format_size(e->job.state_bytes * (double)layout->rows).text);
    print_escaped(out, e->out.is_stdout ? "standard output" : args->output);
    if (device < 0)
        print(out, " on the CPU");
    else
        print(out, " on cuda:%d", device);
    print(out, " in %.2f s, from ", e->spent.total);
    report_features(out, &e->job, args);
    print(out, "\n");
    if (!e->labels.path) return;
    print(out, "Wrote their %s labels to ", qdp_dtype_name(e->label_dtype));
    print_escaped(out, e->labels.is_stdout ? "standard output" : args->labels_output);
    report_classes(out, e->loader);
    print(out, "\n");
}

static qdp_status encode_all(encoding *e, const arguments *args, qdp_error *err) {
    double started = e->lap_started = seconds_now();
    TRY(prepare(e, args, err));
    e->spent.prepare = lap(e);
    TRY(write_headers(e, args, err));
    TRY(write_states(e, err));
    if (e->labels.path) TRY(output_commit(&e->labels, err));
    TRY(output_commit(&e->out, err));
    e->spent.write += lap(e);
    e->spent.total = seconds_now() - started;
    qdp_loader_pause(e->loader);
    if (!args->quiet) overlap_warn_of_outputs(args);
    FILE *report = report_stream(e->out.is_stdout || e->labels.is_stdout);
    if (!report) return QDP_OK;
    if (args->stats) print_stats(report, e->job.engine, &e->spent);
    if (!args->quiet) print_closing_line(report, e, args);
    return QDP_OK;
}

qdp_status run_encode(arguments *args, qdp_error *err) {
    encoding e = {.out.fd = -1, .labels.fd = -1};
    qdp_status rc = encode_all(&e, args, err);
    output_close(&e.out);
    output_close(&e.labels);
    qdp_loader_destroy(e.loader);
    free(e.download);
    job_close(&e.job);
    return rc;
}
