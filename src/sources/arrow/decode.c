#include "sources/arrow/decode.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "sources/arrow/elements.h"
#include "sources/decimal.h"
#include "sources/limits.h"

static char *next_value(const qdp_arrow_output *to) { return to->out + to->done * to->size; }

static qdp_status append_nulls(qdp_arrow_output *to, int64_t count, qdp_error *err) {
    if (!to->zero_nulls) return qdp_fail_row(err, 0, QDP_HOLDS_NULL);
    memset(next_value(to), 0, (size_t)(count * to->size));
    to->done += count;
    return QDP_OK;
}

static qdp_status read_decimals(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                                qdp_arrow_buffer *buffer, int64_t first, int64_t count, double *out,
                                qdp_error *err) {
    char stored[512 * QDP_DECIMAL_BYTES];
    for (int64_t done = 0, run; done < count; done += run) {
        run = qdp_min(count - done, (int64_t)sizeof stored / field->size);
        QDP_TRY(qdp_arrow_read(reader, buffer, field->size, first + done, run, stored, err));
        for (int64_t i = 0; i < run; i++)
            out[done + i] =
                qdp_decimal_from_bytes(stored + i * field->size, (size_t)field->size, false, field->scale);
    }
    return QDP_OK;
}

/* Whatever the elements hold, null or not. */
static qdp_status read_numbers(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                               const qdp_arrow_array *array, int64_t first, int64_t count, void *out,
                               qdp_error *err) {
    first += array->offset;
    switch (field->layout) {
    case QDP_ARROW_BITS: return qdp_arrow_read_bits(reader, array->buffers, first, count, out, err);
    case QDP_ARROW_DECIMAL: return read_decimals(reader, field, array->buffers, first, count, out, err);
    default: return qdp_arrow_read(reader, array->buffers, field->size, first, count, out, err);
    }
}

static qdp_status decode_leaf(qdp_arrow_output *to, const qdp_arrow_field *field,
                              const qdp_arrow_array *array, int64_t first, int64_t count, qdp_error *err) {
    int64_t start = to->done;
    QDP_TRY(read_numbers(to->reader, field, array, first, count, next_value(to), err));
    uint8_t valid[16 * 1024];
    for (int64_t seen = 0, run; array->validity && seen < count; seen += run) {
        run = qdp_min(count - seen, sizeof valid);
        QDP_TRY(
            qdp_arrow_read_bits(to->reader, array->validity, array->offset + first + seen, run, valid, err));
        for (const uint8_t *null = valid; (null = memchr(null, 0, (size_t)(valid + run - null))); null++) {
            to->done = start + seen + (null - valid);
            QDP_TRY(append_nulls(to, 1, err));
        }
    }
    to->done = start + count;
    return QDP_OK;
}

/* A run of consecutive numbers of an array's inner array, not yet decoded. */
typedef struct {
    int64_t first, count;
} inner_run;

static qdp_status flush(qdp_arrow_output *to, const qdp_arrow_field *field, const qdp_arrow_array *array,
                        inner_run *run, qdp_error *err) {
    while (run->count > 0) {
        /* Only a dictionary has chunks, and its elements are single numbers. */
        const qdp_arrow_array *inner = qdp_arrow_inner_at(array, run->first);
        int64_t first = run->first - inner->start;
        int64_t count = array->inner_count > 1 ? qdp_min(run->count, inner->length - first) : run->count;
        QDP_TRY(qdp_arrow_decode(to, qdp_arrow_inner(field), inner, first, count, err));
        run->first += count;
        run->count -= count;
    }
    return QDP_OK;
}

static qdp_status fail_ragged(const qdp_arrow_field *field, int64_t length, qdp_error *err) {
    return qdp_fail_row(err, 0,
                        "is ragged: this row has a list of %" PRId64 " values where %" PRId64 " are expected",
                        length, field->length);
}

/* Elements whose contents follow one another are decoded together, so a list without gaps is one read. */
static qdp_status decode_elements(qdp_arrow_output *to, const qdp_arrow_field *field,
                                  const qdp_arrow_array *array, int64_t first, int64_t count,
                                  qdp_error *err) {
    const int64_t reach = field->reach, inner_reach = qdp_arrow_inner(field)->reach;
    if (inner_reach > 1 && array->inner->length > QDP_LIMIT_VALUES / inner_reach)
        return qdp_arrow_damaged(err, "an array claims more values than the limit");
    qdp_arrow_elements elements;
    inner_run run = {0, 0};
    for (int64_t element = first / reach, skip = first % reach; count > 0; element += QDP_ARROW_STEP) {
        int64_t step = qdp_min(qdp_ceil_div(skip + count, reach), QDP_ARROW_STEP);
        QDP_TRY(qdp_arrow_follow(to->reader, field, array, element, step, &elements, err));
        for (int64_t i = 0; i < step; i++, skip = 0) {
            int64_t take = qdp_min(reach - skip, count), length = elements.lengths[i];
            count -= take;
            if (length != field->length) {
                QDP_TRY(flush(to, field, array, &run, err));
                QDP_TRY(length == QDP_ARROW_NULL_ELEMENT ? append_nulls(to, take, err)
                                                         : fail_ragged(field, length, err));
                continue;
            }
            int64_t from = elements.starts[i] * inner_reach + skip;
            if (from != run.first + run.count) {
                QDP_TRY(flush(to, field, array, &run, err));
                run.first = from;
            }
            run.count += take;
        }
    }
    return flush(to, field, array, &run, err);
}

/* Decodes whole tensors as they are stored, and gathers the numbers wanted in their logical order. */
static qdp_status decode_permuted(qdp_arrow_output *to, const qdp_arrow_field *field,
                                  const qdp_arrow_array *array, int64_t first, int64_t count,
                                  qdp_error *err) {
    int64_t skip = first % field->reach, whole = qdp_round_up(skip + count, field->reach);
    qdp_arrow_output stored = {to->reader, to->zero_nulls, to->size, qdp_malloc((size_t)(whole * to->size)),
                               0};
    if (!stored.out) return qdp_fail_alloc(err, whole * to->size);
    qdp_status rc = decode_elements(&stored, field, array, first - skip, whole, err);
    int64_t good = qdp_clamp(stored.done - stored.done % field->reach - skip, 0, count);
    qdp_view_gather(field->order, stored.out, skip, good, field->order->dtype, next_value(to));
    to->done += good;
    free(stored.out);
    return rc;
}

qdp_status qdp_arrow_decode(qdp_arrow_output *to, const qdp_arrow_field *field, const qdp_arrow_array *array,
                            int64_t first, int64_t count, qdp_error *err) {
    if (field->layout == QDP_ARROW_NULL) return append_nulls(to, count, err);
    if (field->order) return decode_permuted(to, field, array, first, count, err);
    if (field->layout == QDP_ARROW_FIXED_LIST && !array->validity && qdp_arrow_inner(field)->reach == 1)
        return qdp_arrow_decode(to, field->children, array->inner, array->offset * field->reach + first,
                                count, err);
    return (qdp_arrow_inner(field) ? decode_elements : decode_leaf)(to, field, array, first, count, err);
}

/* ---- Labels ---- */

static qdp_status read_text(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t first, int64_t length,
                            qdp_label *label, qdp_error *err) {
    QDP_TRY(qdp_arrow_check_range(reader, buffer, 1, first, length, err));
    char *text = qdp_scratch_get(reader->scratch, QDP_ARROW_TEXT, (size_t)length);
    if (!text) return qdp_fail_alloc(err, length);
    *label = (qdp_label){.kind = QDP_LABEL_TEXT, .text = text, .length = (size_t)length};
    return qdp_arrow_read(reader, buffer, 1, first, length, text, err);
}

static qdp_status read_string(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                              const qdp_arrow_array *array, int64_t element, qdp_label *label,
                              qdp_error *err) {
    int64_t ends[2];
    QDP_TRY(
        qdp_arrow_read_integers(reader, array->buffers, field->dtype, array->offset + element, 2, ends, err));
    return read_text(reader, array->buffers + 1, ends[0], (int64_t)((uint64_t)ends[1] - (uint64_t)ends[0]),
                     label, err);
}

static qdp_status read_string_view(qdp_arrow_reader *reader, const qdp_arrow_array *array, int64_t element,
                                   qdp_label *label, qdp_error *err) {
    enum { MOST_INLINE = 12 };
    struct {
        int32_t length, prefix, buffer, offset;
    } view;
    element += array->offset;
    QDP_TRY(qdp_arrow_read(reader, array->buffers, sizeof view, element, 1, &view, err));
    if (view.length <= MOST_INLINE)
        return read_text(reader, array->buffers, (element + 1) * (int64_t)sizeof view - MOST_INLINE,
                         view.length, label, err);
    if (view.buffer < 0 || view.buffer >= array->buffer_count - 1)
        return qdp_arrow_damaged(err, "a string lies in a buffer that does not exist");
    return read_text(reader, array->buffers + 1 + view.buffer, view.offset, view.length, label, err);
}

static qdp_status read_number(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                              const qdp_arrow_array *array, int64_t element, qdp_label *label,
                              qdp_error *err) {
    double bytes[1] = {0}; /* room for any number */
    QDP_TRY(read_numbers(reader, field, array, element, 1, bytes, err));
    *label = qdp_label_of_number(field->dtype, bytes);
    return QDP_OK;
}

qdp_status qdp_arrow_decode_label(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                                  const qdp_arrow_array *array, int64_t element, qdp_label *label,
                                  qdp_error *err) {
    *label = (qdp_label){.kind = QDP_LABEL_NULL};
    while (qdp_arrow_inner(field)) {
        qdp_arrow_elements elements;
        QDP_TRY(qdp_arrow_follow(reader, field, array, element, 1, &elements, err));
        if (elements.lengths[0] == QDP_ARROW_NULL_ELEMENT) return QDP_OK;
        field = qdp_arrow_inner(field);
        array = qdp_arrow_inner_at(array, elements.starts[0]);
        element = elements.starts[0] - array->start;
    }
    uint8_t valid = 1;
    if (array->validity)
        QDP_TRY(qdp_arrow_read_bits(reader, array->validity, array->offset + element, 1, &valid, err));
    if (!valid) return QDP_OK;
    switch (field->layout) {
    case QDP_ARROW_NULL: return QDP_OK;
    case QDP_ARROW_BYTES: return read_string(reader, field, array, element, label, err);
    case QDP_ARROW_BYTES_VIEW: return read_string_view(reader, array, element, label, err);
    default: return read_number(reader, field, array, element, label, err);
    }
}
