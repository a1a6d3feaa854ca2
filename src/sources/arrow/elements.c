#include "sources/arrow/elements.h"

#include "base/size.h"
#include "sources/search.h"

/* The index of the run that holds a position, and where that run ends. */
static qdp_status find_run(qdp_arrow_reader *reader, qdp_dtype dtype, const qdp_arrow_array *ends,
                           int64_t position, int64_t *run, int64_t *run_end, qdp_error *err) {
    int64_t low = 0, high = ends->length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2, end;
        QDP_TRY(qdp_arrow_read_integers(reader, ends->buffers, dtype, ends->offset + middle, 1, &end, err));
        if (end > position)
            high = middle, *run_end = end;
        else
            low = middle + 1;
    }
    *run = low;
    return low < ends->length ? QDP_OK : qdp_arrow_damaged(err, "the runs end before their array does");
}

static qdp_status read_elements(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                                const qdp_arrow_array *array, int64_t first, int64_t count,
                                qdp_arrow_elements *elements, qdp_error *err) {
    int64_t *starts = elements->starts, *lengths = elements->lengths;
    switch (field->layout) {
    case QDP_ARROW_LIST:
        QDP_TRY(qdp_arrow_read_integers(reader, array->buffers, field->dtype, first, count + 1, starts, err));
        for (int64_t i = 0; i < count; i++)
            lengths[i] = (int64_t)((uint64_t)starts[i + 1] - (uint64_t)starts[i]);
        return QDP_OK;
    case QDP_ARROW_LIST_VIEW:
        QDP_TRY(qdp_arrow_read_integers(reader, array->buffers, field->dtype, first, count, starts, err));
        return qdp_arrow_read_integers(reader, array->buffers + 1, field->dtype, first, count, lengths, err);
    case QDP_ARROW_FIXED_LIST:
        for (int64_t i = 0; i < count; i++) starts[i] = (first + i) * field->length;
        break;
    case QDP_ARROW_DICTIONARY:
        QDP_TRY(qdp_arrow_read_integers(reader, array->buffers, field->dtype, first, count, starts, err));
        break;
    default:
        for (int64_t i = 0, run = 0, end = 0; i < count; starts[i++] = run)
            if (first + i >= end)
                QDP_TRY(
                    find_run(reader, field->children->dtype, array->run_ends, first + i, &run, &end, err));
    }
    for (int64_t i = 0; i < count; i++) lengths[i] = field->length;
    return QDP_OK;
}

qdp_status qdp_arrow_follow(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                            const qdp_arrow_array *array, int64_t first, int64_t count,
                            qdp_arrow_elements *elements, qdp_error *err) {
    uint8_t valid[QDP_ARROW_STEP];
    if (array->validity)
        QDP_TRY(qdp_arrow_read_bits(reader, array->validity, array->offset + first, count, valid, err));
    QDP_TRY(read_elements(reader, field, array, array->offset + first, count, elements, err));
    const qdp_arrow_array *last = array->inner_count ? &array->inner[array->inner_count - 1] : NULL;
    uint64_t room = last ? (uint64_t)(last->start + last->length) : 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t start = (uint64_t)elements->starts[i];
        if (array->validity && !valid[i])
            elements->lengths[i] = QDP_ARROW_NULL_ELEMENT;
        else if (start > room || (uint64_t)elements->lengths[i] > room - start)
            return qdp_arrow_damaged(err, "an offset or index points outside its values");
    }
    return QDP_OK;
}

const qdp_arrow_array *qdp_arrow_inner_at(const qdp_arrow_array *array, int64_t element) {
    return array->inner + qdp_last_at_most(&array->inner->start, sizeof *array, array->inner_count, element);
}

qdp_status qdp_arrow_learn_lengths(qdp_arrow_reader *reader, qdp_arrow_field *field,
                                   const qdp_arrow_array *array, qdp_error *err) {
    qdp_arrow_elements elements;
    for (int64_t element = 0; qdp_arrow_is_list(field) && element < array->length;) {
        if (field->layout == QDP_ARROW_FIXED_LIST && field->length == 0) break;
        int64_t count = qdp_min(array->length - element, QDP_ARROW_STEP), i = 0;
        QDP_TRY(qdp_arrow_follow(reader, field, array, element, count, &elements, err));
        while (i < count && elements.lengths[i] <= 0) i++;
        element += count;
        if (i == count) continue;
        if (field->length == 0) field->length = elements.lengths[i];
        field = qdp_arrow_inner(field);
        array = array->inner;
        element = elements.starts[i];
    }
    return QDP_OK;
}
