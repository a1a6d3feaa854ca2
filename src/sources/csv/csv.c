/* Opens a CSV, TSV or ARFF file. */
#include <ctype.h>

#include "base/alloc.h"
#include "sources/csv/arff.h"
#include "sources/csv/decimal.h"
#include "sources/csv/ending.h"
#include "sources/csv/remarks.h"
#include "sources/csv/schema.h"
#include "sources/formats.h"

#define SAMPLE_BYTES (64 * QDP_KIB)
#define CHUNK_BYTES (128 * QDP_KIB) /* stays in a core's cache from reading to parsing */
#define REMOTE_CHUNK_BYTES (4 * QDP_MIB)
enum { LINES_PER_CHUNK = 8 };

static void destroy_table(qdp_source *source) {
    qdp_csv_table *table = (qdp_csv_table *)source;
    qdp_file_release(table->text.file);
    free(table->dialect.header);
    free(table->feature_of);
    free(table->chunks);
}

static const qdp_source_ops csv_ops = {
    .scan_begin = qdp_csv_scan_begin,
    .scan_next = qdp_csv_scan_next,
    .scan_read = qdp_csv_scan_read,
    .scan_end = free,
    .destroy = destroy_table,
    .count = qdp_csv_count,
    .estimate = qdp_csv_estimate,
    .read_labels = qdp_csv_read_labels,
};

static bool starts_with_text(const qdp_csv_sample *sample, const qdp_csv_layout *layout) {
    return layout->first_row < sample->count && layout->columns > 1 &&
           qdp_csv_kind_at(sample, &sample->records[layout->first_row], 0) == QDP_CELL_WORD;
}

static void take_layout(qdp_csv_table *table, const qdp_csv_sample *sample, const qdp_csv_layout *layout) {
    table->dialect = (qdp_csv_dialect){
        .delimiter = sample->delimiter,
        .fields = layout->columns,
        .text_first = starts_with_text(sample, layout),
        .blank_is_row = layout->columns == 1 && table->nulls == QDP_NULLS_ZERO && !table->is_arff,
    };
    table->has_header = layout->names != NULL;
    table->text.begin = qdp_csv_offset_of(&table->text, &sample->excerpt, layout->body);
    table->lines_above = qdp_csv_lines_above(sample, layout->body);
    for (size_t i = layout->first_row; i < sample->count; i++)
        table->longest_line = qdp_max(
            table->longest_line, (sample->records[i].next - sample->records[i].begin) * table->text.unit);
}

static qdp_status keep_header(qdp_csv_dialect *dialect, const qdp_csv_record *header, qdp_error *err) {
    size_t length = (size_t)(header->stop - header->begin);
    if (strcspn(header->begin, "\r\n") != length) return QDP_OK; /* it is more than one line of text */
    dialect->header = qdp_strndup(header->begin, length);
    dialect->header_length = length;
    return dialect->header ? QDP_OK : qdp_fail_alloc(err, length + 1);
}

static qdp_status inspect_sample(qdp_csv_table *table, const qdp_csv_sample *sample,
                                 const qdp_arff_header *arff, const qdp_source_options *opt,
                                 qdp_scratch *scratch, qdp_error *err) {
    qdp_csv_layout layout;
    QDP_TRY(qdp_csv_find_layout(sample, opt, &layout, err));
    take_layout(table, sample, &layout);
    if (layout.repeatable) QDP_TRY(keep_header(&table->dialect, layout.repeatable, err));
    QDP_TRY(qdp_csv_remark_on_layout(table, sample, &layout, opt, err));
    QDP_TRY(qdp_csv_trim_ending(table, sample, opt, err));
    /* A bare header agrees with any other part. */
    table->source.rows = table->text.end > table->text.begin ? -1 : 0;
    QDP_TRY(qdp_csv_name_columns(&table->source.columns, sample, &layout, scratch, err));
    if (table->is_arff) QDP_TRY(qdp_arff_describe_columns(arff, opt, table, err));
    return qdp_csv_make_schema(table, sample, &layout, opt, scratch, err);
}

static qdp_status prepare_reading(qdp_csv_table *table, int64_t chunk_bytes, qdp_error *err) {
    const qdp_columns *columns = &table->source.columns;
    if (!(table->feature_of = qdp_calloc(columns->count, sizeof(int))))
        return qdp_fail_alloc(err, columns->count * sizeof(int));
    size_t distinct = 0;
    for (size_t i = 0; i < columns->count; i++)
        distinct += (table->feature_of[i] = columns->items[i].feature) >= 0;
    table->has_repeats = distinct < columns->feature_count;
    table->chunk_bytes =
        qdp_round_up(qdp_max(chunk_bytes, LINES_PER_CHUNK * table->longest_line), table->text.unit);
    table->chunk_count = qdp_ceil_div(table->text.end - table->text.begin, table->chunk_bytes);
    table->source.width = (int64_t)columns->feature_count;
    table->source.dtype = QDP_FLOAT64;
    return QDP_OK;
}

static qdp_status check_delimiter(const char *delimiter, qdp_error *err) {
    if (!delimiter || !(isalnum((unsigned char)*delimiter) || strchr(".+-#", *delimiter))) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "`delimiter` (--delimiter) is '%s', which may be part of a number or start a comment",
                    qdp_printable_string(delimiter).text);
}

qdp_status qdp_csv_open_sized(qdp_file *file, const qdp_source_options *opt, int64_t sample_bytes,
                              int64_t chunk_bytes, qdp_source **out, qdp_error *err) {
    *out = NULL;
    QDP_TRY(check_delimiter(opt->delimiter, err));
    qdp_csv_prepare_decimals();
    QDP_TRY(qdp_source_create(&csv_ops, sizeof(qdp_csv_table), "csv", qdp_file_name(file), out, err));
    qdp_csv_table *table = (qdp_csv_table *)*out;
    table->nulls = opt->nulls;
    qdp_scratch scratch = {0};
    qdp_csv_sample sample = {0};
    qdp_arff_header arff = {0};
    qdp_status rc = qdp_csv_text_open(qdp_file_retain(file), &table->text, err);
    if (!rc) rc = qdp_arff_read_header(&table->text, opt, &scratch, &arff, err);
    table->is_arff = arff.lines > 0;
    table->text.rewrite = table->is_arff ? qdp_arff_rewrite : NULL;
    qdp_source_options settled = table->is_arff ? qdp_arff_options(&arff, opt) : *opt;
    table->header_is_guessed = settled.header == QDP_HEADER_GUESS;
    if (!rc) rc = qdp_csv_take_sample(&table->text, &settled, sample_bytes, &scratch, &sample, err);
    if (!rc) rc = inspect_sample(table, &sample, &arff, &settled, &scratch, err);
    if (!rc) rc = prepare_reading(table, chunk_bytes, err);
    qdp_arff_header_clear(&arff);
    qdp_csv_sample_clear(&sample);
    qdp_scratch_trim(&scratch, 0);
    if (rc) {
        qdp_source_destroy(*out);
        *out = NULL;
    }
    return rc;
}

qdp_status qdp_csv_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    return qdp_csv_open_sized(file, opt, SAMPLE_BYTES,
                              qdp_file_is_remote(file) ? REMOTE_CHUNK_BYTES : CHUNK_BYTES, out, err);
}
