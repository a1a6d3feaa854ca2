/* Streams states, or what is measured of them, into a file. The loader reads and encodes the next batches
 * while one is written. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "overlap.h"
#include "report.h"
#include "results.h"
#include "stats.h"

#define BATCH_BYTES (4.0 * (1 << 20))
#define AHEAD_BYTES (256.0 * (1 << 20)) /* larger states are made one at a time */
/* Of the states behind a batch of values, so that progress shows. */
#define MEASURED_BYTES (1024.0 * (1 << 20))
enum { BATCHES_AHEAD = 3, LEAST_MEASURED_ROWS = 256 };

typedef struct {
    job job;
    results files;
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

static int64_t choose_batch_rows(const job *j) {
    double rows = BATCH_BYTES / j->row_bytes;
    if (j->stages.encode.readout)
        rows = fmin(rows, fmax(MEASURED_BYTES / j->state_bytes, LEAST_MEASURED_ROWS));
    return (int64_t)fmax(rows, 1);
}

static qdp_status start_loader(encoding *e, qdp_error *err) {
    const job *j = &e->job;
    qdp_encode_options encode = j->stages.encode;
    encode.qubits = j->layout.qubits;
    qdp_loader_options opt;
    qdp_loader_options_init(&opt, sizeof opt);
    opt.batch_size = choose_batch_rows(j);
    opt.prefetch = j->row_bytes <= BATCH_BYTES ? BATCHES_AHEAD : j->row_bytes <= AHEAD_BYTES;
    TRY(qdp_loader_create(j->engine, j->source, &encode, &opt, &e->loader, err));
    if (qdp_engine_device(j->engine) < 0) return QDP_OK;
    e->download = malloc((size_t)opt.batch_size * (size_t)j->row_bytes);
    return e->download
               ? QDP_OK
               : fail(err, QDP_ERR_MEMORY, "cannot allocate %s of host memory for a row of the result",
                      format_size(j->row_bytes).text);
}

static qdp_status prepare(encoding *e, const arguments *args, qdp_error *err) {
    job *j = &e->job;
    TRY(overlap_refuse(args, err));
    TRY(job_open(j, args, err));
    warn_of_unused_gpu(e, args);
    /* Whatever is wrong with the options or the output shows before a long count. */
    TRY(job_lay_out(j, err));
    TRY(results_open(&e->files, args, err));
    TRY(job_count(j, err));
    if (j->layout.rows < 0) j->layout.rows = j->info.rows;
    if (!args->quiet && j->info.dtype == QDP_COMPLEX128) overlap_warn_of_states(args);
    /* The loader's look at the labels may add a note. */
    qdp_status rc = start_loader(e, err);
    if (!args->quiet) print_remarks("note", j->source, qdp_source_borrow_note);
    return rc;
}

static qdp_status write_batch(encoding *e, qdp_states *states, const void *labels, int64_t *rows_done,
                              qdp_error *err) {
    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    size_t bytes = (size_t)info.rows * (size_t)e->job.row_bytes;
    TRY(qdp_states_wait(states, NULL, err));
    e->spent.wait += lap(e);
    if (e->download) TRY(qdp_states_read(states, 0, info.rows, NULL, e->download, bytes, err));
    e->spent.download += lap(e);
    TRY(results_put(&e->files, e->download ? e->download : qdp_states_borrow_data(states), labels, info.rows,
                    err));
    e->spent.write += lap(e);
    *rows_done += info.rows;
    return QDP_OK;
}

static qdp_status write_rows(encoding *e, qdp_error *err) {
    job *j = &e->job;
    j->bar = progress_begin(j->bar.is_on && !isatty(e->files.values.out.fd));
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
        progress_show_written(&j->bar, rows_done, j->layout.rows, j->row_bytes);
    }
    progress_erase(&j->bar);
    return QDP_OK;
}

static void print_destination(FILE *out, const writer *w) {
    print_escaped(out, w->out.is_stdout ? "standard output" : w->out.path);
}

static void print_closing_line(FILE *out, const encoding *e) {
    const job *j = &e->job;
    const qdp_layout *layout = &j->layout;
    const writer *values = &e->files.values, *labels = &e->files.labels;
    int device = qdp_engine_device(j->engine);
    print(out, "Wrote ");
    if (j->stages.encode.readout)
        print(out, "%" PRId64 " value%s for each of ", layout->outputs, plural(layout->outputs));
    print(out, "%" PRId64 " %s state%s of %d qubit%s (%s, %s) to ", layout->rows, layout->encoding,
          plural(layout->rows), layout->qubits, plural(layout->qubits), qdp_dtype_name(j->dtype),
          values->is_csv ? "CSV" : format_size(j->row_bytes * (double)layout->rows).text);
    print_destination(out, values);
    if (device < 0)
        print(out, " on the CPU");
    else
        print(out, " on cuda:%d", device);
    print(out, " in %.2f s, from ", e->spent.total);
    report_features(out, j);
    print(out, "\n");
    if (!labels->out.path) return;
    print(out, "Wrote their %s labels to ", e->files.classes ? "text" : qdp_dtype_name(labels->dtype));
    print_destination(out, labels);
    if (!labels->is_csv) report_classes(out, e->loader);
    print(out, "\n");
}

static qdp_status encode_all(encoding *e, const arguments *args, qdp_error *err) {
    double started = e->lap_started = seconds_now();
    TRY(prepare(e, args, err));
    e->spent.prepare = lap(e);
    TRY(results_begin(&e->files, &e->job, e->loader, args, err));
    TRY(write_rows(e, err));
    TRY(results_commit(&e->files, err));
    e->spent.write += lap(e);
    e->spent.total = seconds_now() - started;
    qdp_loader_pause(e->loader);
    if (!args->quiet) overlap_warn_of_outputs(args);
    FILE *report = report_stream(e->files.values.out.is_stdout || e->files.labels.out.is_stdout);
    if (!report) return QDP_OK;
    if (args->stats) print_stats(report, e->job.engine, &e->spent);
    if (!args->quiet) print_closing_line(report, e);
    return QDP_OK;
}

qdp_status run_encode(arguments *args, qdp_error *err) {
    encoding e = {0};
    qdp_status rc = encode_all(&e, args, err);
    results_close(&e.files);
    qdp_loader_destroy(e.loader);
    free(e.download);
    job_close(&e.job);
    return rc;
}
