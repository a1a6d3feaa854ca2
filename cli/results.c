#include "results.h"

#include <string.h>
#include <unistd.h>

static void warn_of_name(const char *path, const char *advice) {
    static const char *const others[] = {
        ".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".parquet",     ".arrow", ".feather", ".npz",
        ".pt",  ".pth", ".h5",  ".hdf5", ".mat",   ".pkl",  ".safetensors", ".gz",    ".zip"};
    for (size_t i = 0; i < COUNTOF(others); i++)
        if (has_extension(path, others[i]))
            warn_of_path(path, "gets a NumPy array (.npy), whatever its name says", advice);
}

static qdp_status open_writer(writer *w, output_role role, const char *path, qdp_error *err) {
    TRY(output_open(&w->out, role, path, err));
    bool is_legible = w->is_csv && role == OUTPUT_RESULT;
    if (isatty(w->out.fd) && !is_legible)
        return fail_usage(err, "the output is a terminal; name a file, or redirect it");
    return QDP_OK;
}

qdp_status results_open(results *r, const arguments *args, qdp_error *err) {
    bool looks_like_text = has_extension(args->output, ".csv") || strcmp(args->output, "-") == 0 ||
                           strcmp(args->output, "/dev/stdout") == 0;
    bool is_readout = arguments_have_readout(args);
    r->values.is_csv =
        args->format == FORMAT_BY_NAME ? is_readout && looks_like_text : args->format == FORMAT_CSV;
    TRY(open_writer(&r->values, OUTPUT_RESULT, args->output, err));
    if (!r->values.is_csv && args->format == FORMAT_BY_NAME)
        warn_of_name(args->output,
                     is_readout ? "--format chooses npy or csv" : "only `qdp measure` writes CSV");
    if (!args->labels_output) return QDP_OK;
    r->labels.is_csv = has_extension(args->labels_output, ".csv");
    TRY(open_writer(&r->labels, OUTPUT_LABELS, args->labels_output, err));
    if (!r->labels.is_csv) warn_of_name(args->labels_output, "end it with .npy, or with .csv for text");
    return QDP_OK;
}

/* An observable without a Pauli, such as 2, gets the identity: a header of numbers would pass for a row. */
static qdp_status name_observable(writer *w, int64_t column, const char *text, qdp_error *err) {
    char constant[128];
    if (!strpbrk(text, "IXYZixyz") && strlen(text) + strlen(" I") < sizeof constant) {
        (void)snprintf(constant, sizeof constant, "%s I", text);
        text = constant;
    }
    text += strspn(text, " ");
    return writer_put_text(w, column, text, strlen(text), err);
}

/* Such as p011: the index in binary. */
static qdp_status name_outcome(writer *w, int64_t column, qdp_error *err) {
    char name[1 + 64] = "p";
    size_t length = 1;
    for (int64_t bit = w->width / 2; bit; bit /= 2) name[length++] = column & bit ? '1' : '0';
    return writer_put_text(w, column, name, length, err);
}

static qdp_status name_columns(writer *w, const name_list *observables, qdp_error *err) {
    for (int64_t i = 0; i < w->width; i++)
        TRY(observables->count ? name_observable(w, i, observables->items[i], err) : name_outcome(w, i, err));
    return QDP_OK;
}

static qdp_status begin_labels(results *r, const job *j, const qdp_loader *loader, const char *name,
                               qdp_error *err) {
    qdp_loader_info info = {.struct_size = sizeof info};
    qdp_loader_describe(loader, &info);
    r->labels.dtype = info.label_dtype;
    r->labels.width = 1;
    if (!r->labels.is_csv) return writer_put_shape(&r->labels, j->layout.rows, true, err);
    if (info.class_count) r->classes = loader;
    return writer_put_text(&r->labels, 0, name, strlen(name), err);
}

qdp_status results_begin(results *r, const job *j, const qdp_loader *loader, const arguments *args,
                         qdp_error *err) {
    enum { LEAST_CELL_BYTES = 2 };
    writer *w = &r->values;
    w->dtype = j->dtype;
    w->width = j->layout.outputs;
    double row_bytes = w->is_csv ? LEAST_CELL_BYTES * (double)w->width : j->row_bytes;
    TRY(output_check_room(&w->out, row_bytes * (double)j->layout.rows, err));
    TRY(w->is_csv ? name_columns(w, &args->observables, err)
                  : writer_put_shape(w, j->layout.rows, false, err));
    return r->labels.out.path ? begin_labels(r, j, loader, args->source.labels, err) : QDP_OK;
}

qdp_status results_put(results *r, const void *values, const void *labels, int64_t rows, qdp_error *err) {
    TRY(writer_put_rows(&r->values, values, rows, err));
    if (!r->labels.out.path) return QDP_OK;
    if (!r->classes) return writer_put_rows(&r->labels, labels, rows, err);
    for (int64_t row = 0; row < rows; row++) {
        size_t length;
        const char *text =
            qdp_loader_borrow_class(r->classes, (size_t)((const int64_t *)labels)[row], &length);
        TRY(writer_put_text(&r->labels, 0, text, length, err));
    }
    return QDP_OK;
}

/* Neither file replaces an older one until both are written. */
qdp_status results_commit(results *r, qdp_error *err) {
    TRY(writer_flush(&r->values, err));
    if (r->labels.out.path) {
        TRY(writer_flush(&r->labels, err));
        TRY(output_commit(&r->labels.out, err));
    }
    return output_commit(&r->values.out, err);
}

void results_close(results *r) {
    output_close(&r->values.out);
    output_close(&r->labels.out);
}
