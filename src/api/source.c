/* The public ways to make, describe and read a source. */
#include "api/chain.h"
#include "api/transform.h"
#include "base/bulk.h"
#include "pipeline/download.h"
#include "pipeline/lend.h"
#include "sources/arrow/abi.h"
#include "sources/formats.h"
#include "sources/limits.h"
#include "sources/notes.h"
#include "sources/options.h"
#include "sources/reading.h"

void qdp_source_options_init(qdp_source_options *opt, size_t struct_size) {
    qdp_struct_init(opt, struct_size, &(qdp_source_options){0}, sizeof *opt);
}

static qdp_status read_options(const qdp_source_options *given, qdp_source_options *full, qdp_error *err) {
    *full = (qdp_source_options){.struct_size = sizeof *full};
    QDP_TRY(qdp_struct_read(given, full, sizeof *full, "qdp_source_options", err));
    return qdp_source_options_check(full, err);
}

static qdp_status clear_out(qdp_source **out, qdp_error *err) {
    if (out) *out = NULL;
    return qdp_require(out, "out", err);
}

static qdp_status check_paths(const char *const *paths, size_t count, qdp_error *err) {
    if (count == 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the input is empty: there are no paths");
    for (size_t i = 0; i < count; i++) QDP_TRY(qdp_require(paths ? paths[i] : NULL, "a path", err));
    return QDP_OK;
}

qdp_status qdp_source_open(const char *const *paths, size_t path_count, const qdp_source_options *opt,
                           qdp_source **out, qdp_error *err) {
    qdp_source_options options;
    QDP_TRY(clear_out(out, err));
    QDP_TRY(read_options(opt, &options, err));
    QDP_TRY(check_paths(paths, path_count, err));
    return qdp_open_paths(paths, path_count, &options, out, err);
}

qdp_status qdp_source_from_files(const qdp_file_list *list, const qdp_source_options *opt, qdp_source **out,
                                 qdp_error *err) {
    qdp_file_list full = {0};
    qdp_source_options options;
    QDP_TRY(clear_out(out, err));
    QDP_TRY(qdp_struct_read(list, &full, sizeof full, "qdp_file_list", err));
    QDP_TRY(read_options(opt, &options, err));
    if (!full.open) return qdp_fail(err, QDP_ERR_ARGUMENT, "a file list needs an open function");
    QDP_TRY(check_paths(full.paths, full.path_count, err));
    QDP_TRY(check_paths(full.files, full.file_count, err));
    return qdp_open_files(&full, 1, &options, out, err);
}

qdp_status qdp_source_from_array(const qdp_array *array, qdp_source **out, qdp_error *err) {
    qdp_array full, claimed;
    qdp_memory memory;
    qdp_states *states = qdp_claim_lent_states(&array, &claimed);
    qdp_status unusable = clear_out(out, err), rc = qdp_array_read(array, "the input", &full, &memory, err);
    if (rc || unusable) {
        qdp_array_release(&full);
        return rc ? rc : unusable;
    }
    QDP_TRY(qdp_open_memory(&memory, full.ndim < 2, full.release, full.owner, out, err));
    (*out)->states = states;
    return QDP_OK;
}

qdp_status qdp_source_from_arrow(struct ArrowArrayStream *stream, const qdp_source_options *opt,
                                 qdp_source **out, qdp_error *err) {
    qdp_source_options options;
    qdp_status rc = clear_out(out, err);
    QDP_TRY(qdp_require(stream, "the Arrow stream", err));
    if (!rc && !(rc = read_options(opt, &options, err)))
        return qdp_open_arrow_stream(stream, &options, out, err);
    qdp_c_stream *refused = (qdp_c_stream *)stream;
    if (refused->release) refused->release(refused);
    return rc;
}

qdp_status qdp_source_from_bytes(const qdp_byte_reader *reader, const qdp_source_options *opt,
                                 qdp_source **out, qdp_error *err) {
    qdp_byte_reader full = {0};
    qdp_source_options options;
    qdp_file *file;
    qdp_status unusable = clear_out(out, err),
               rc = qdp_struct_read(reader, &full, sizeof full, "qdp_byte_reader", err);
    if (!rc) rc = unusable ? unusable : read_options(opt, &options, err);
    if (!rc && (!full.read || full.size < 0))
        rc = qdp_fail(err, QDP_ERR_ARGUMENT, "a byte reader needs a read function and a size");
    if (rc) {
        if (full.release) full.release(full.owner);
        return rc;
    }
    QDP_TRY(qdp_file_from_reader(&full, &file, err));
    rc = qdp_open_file(file, &options, out, err);
    qdp_file_release(file);
    return rc;
}

static qdp_status check_row_reader(const qdp_row_reader *reader, qdp_error *err) {
    int64_t values;
    if (!reader->read || !qdp_dtype_size(reader->dtype))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "a row reader needs a read function and an element type");
    if (reader->rows < 0 || reader->width < 0 || reader->width > QDP_LIMIT_ROW_VALUES ||
        !qdp_checked_mul(reader->rows, reader->width, &values) || values > QDP_LIMIT_VALUES)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%" PRId64 " rows of %" PRId64
                        " values are negative or past the limit of 2^36 a row and "
                        "2^56 in all",
                        reader->rows, reader->width);
    return QDP_OK;
}

qdp_status qdp_source_from_rows(const qdp_row_reader *reader, qdp_source **out, qdp_error *err) {
    qdp_row_reader full = {0};
    qdp_status unusable = clear_out(out, err),
               rc = qdp_struct_read(reader, &full, sizeof full, "qdp_row_reader", err);
    if (!rc) rc = unusable ? unusable : check_row_reader(&full, err);
    if (!rc) return qdp_open_rows(&full, out, err);
    if (full.release) full.release(full.owner);
    return rc;
}

static bool is_on_gpu(const qdp_source *source) { return source->memory && source->memory->device >= 0; }

qdp_status qdp_source_from_parts(qdp_source *const *parts, size_t part_count, qdp_source **out,
                                 qdp_error *err) {
    QDP_TRY(clear_out(out, err));
    if (part_count == 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the input is empty: there are no parts");
    if (!parts) return qdp_fail(err, QDP_ERR_ARGUMENT, "a part is NULL");
    for (size_t i = 0; i < part_count; i++) {
        QDP_TRY(qdp_require(parts[i], "a part", err));
        QDP_TRY(qdp_source_check_plain(parts[i], err));
        if (is_on_gpu(parts[i]))
            return qdp_fail(err, QDP_ERR_ARGUMENT, "part %zu is on a GPU; encode such arrays one by one", i);
        QDP_TRY(qdp_states_await(parts[i]->states, QDP_READ, NULL, err));
    }
    return qdp_open_parts(parts, part_count, out, err);
}

qdp_status qdp_source_from_slice(qdp_source *whole, int64_t first_row, int64_t rows, qdp_source **out,
                                 qdp_error *err) {
    QDP_TRY(clear_out(out, err));
    QDP_TRY(qdp_require(whole, "the source", err));
    QDP_TRY(qdp_open_slice(qdp_source_plain(whole), first_row, rows, out, err));
    (*out)->states = qdp_source_plain(whole)->states;
    return qdp_source_transform_like(whole, out, err);
}

void qdp_source_describe(const qdp_source *given, qdp_source_info *info) {
    const qdp_source *source = qdp_source_plain(given);
    qdp_source_info full = {.name = source->name ? source->name : source->format,
                            .format = source->format,
                            .rows = source->rows,
                            .width = given->width,
                            .dtype = given->dtype,
                            .seekable = !source->one_shot,
                            .column_count = source->columns.count,
                            .note_count = qdp_source_count_notes(source),
                            .warning_count = qdp_source_count_warnings(source)};
    qdp_struct_write(info, &full, sizeof full);
}

qdp_status qdp_source_describe_column(const qdp_source *source, size_t index, qdp_column_info *info,
                                      qdp_error *err) {
    QDP_TRY(qdp_require(source, "the source", err));
    source = qdp_source_plain(source);
    if (index >= source->columns.count)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "there is no column %zu among %zu", index,
                        source->columns.count);
    const qdp_column *column = &source->columns.items[index];
    qdp_column_info full = {0, column->name, column->type, column->feature, column == source->columns.labels};
    qdp_struct_write(info, &full, sizeof full);
    return QDP_OK;
}

static qdp_status hold_transformed(qdp_core *core, qdp_source *source, void *stream, qdp_progress *progress,
                                   qdp_source **out, qdp_error *err) {
    qdp_view view = qdp_view_packed(source->dtype, source->plain->rows, source->width);
    size_t bytes = (size_t)(view.rows * view.row_stride);
    double *values = qdp_bulk_alloc(bytes);
    if (!values) return qdp_fail_alloc(err, bytes);
    qdp_status rc = qdp_read_transformed(core, source, stream, progress, values, err);
    if (!rc) return qdp_open_memory(&(qdp_memory){values, view, -1}, false, qdp_bulk_free, values, out, err);
    qdp_bulk_free(values);
    return rc;
}

qdp_status qdp_source_on_host(qdp_core *core, qdp_source *source, void *stream, qdp_progress *progress,
                              qdp_source **out, qdp_error *err) {
    *out = NULL;
    if (source->transform) return hold_transformed(core, source, stream, progress, out, err);
    QDP_TRY(qdp_states_await(source->states, QDP_READ, progress, err));
    *out = is_on_gpu(source) ? NULL : qdp_source_retain(source);
    if (*out) return QDP_OK;
    qdp_range range;
    QDP_TRY(qdp_lend(core->pipeline.runtime, source->memory, "the input", NULL, NULL, &range, err));
    qdp_range whole = qdp_buffer_whole(range.buffer);
    char *copy = qdp_bulk_alloc((size_t)whole.bytes);
    qdp_status rc =
        copy ? qdp_download(&core->pipeline, whole, qdp_stream_or_default(stream), copy, progress, err)
             : qdp_fail_alloc(err, whole.bytes);
    qdp_buffer_release(range.buffer);
    if (!rc)
        return qdp_open_memory(&(qdp_memory){copy + range.offset, source->memory->view, -1},
                               source->is_vector, qdp_bulk_free, copy, out, err);
    qdp_bulk_free(copy);
    return rc;
}

static qdp_status count(qdp_engine *engine, qdp_source *source, qdp_progress *progress, qdp_core **core,
                        qdp_error *err) {
    QDP_TRY(qdp_engine_enter(engine, core, err));
    QDP_TRY(qdp_require(source, "the source", err));
    qdp_status rc = qdp_source_ensure_counted(source, (*core)->pipeline.workers, progress, err);
    return qdp_source_explain(source, rc, err);
}

qdp_status qdp_source_count(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                            int64_t *rows, qdp_error *err) {
    qdp_core *core;
    qdp_progress progress;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    source = qdp_source_plain(source);
    QDP_TRY(count(engine, source, &progress, &core, err));
    if (rows) *rows = source->rows;
    return QDP_OK;
}

qdp_status qdp_source_read(qdp_engine *engine, qdp_source *given, const qdp_read_options *opt, void *values,
                           size_t bytes, qdp_error *err) {
    qdp_core *core;
    qdp_progress progress;
    qdp_source *source = qdp_source_plain(given), *readable;
    void *stream;
    QDP_TRY(qdp_read_options_read(opt, &progress, &stream, err));
    QDP_TRY(count(engine, source, &progress, &core, err));
    QDP_TRY(qdp_source_check_filled(source, err));
    QDP_TRY(qdp_require_room(values, bytes, source->rows * given->width, qdp_dtype_size(given->dtype), err));
    if (given->transform) return qdp_read_transformed(core, given, stream, &progress, values, err);
    QDP_TRY(qdp_source_on_host(core, source, stream, &progress, &readable, err));
    qdp_status rc = qdp_read_rows(readable, 0, source->rows, core->pipeline.workers, &progress, values, err);
    qdp_source_destroy(readable);
    return qdp_source_explain(source, rc, err);
}
