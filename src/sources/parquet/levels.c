#include "sources/parquet/levels.h"

static qdp_status fail_levels(qdp_error *err) {
    return qdp_pq_corrupt(err, "a page's levels are malformed or too few");
}

/* The oldest files pack levels from the highest bit down. This turns each group of eight around. */
static void reverse_packing(uint8_t *bytes, uint32_t bits, int64_t count) {
    for (int64_t done = 0; done < count; done += 8, bytes += bits) {
        uint64_t high_first = __builtin_bswap64(qdp_load64(bytes)), low_first = 0;
        for (uint32_t i = 0; i < 8; i++) low_first |= high_first << i * bits >> (64 - bits) << i * bits;
        memcpy(bytes, &low_first, bits);
    }
}

/* `which` is 0 for repetition and 1 for definition. */
static qdp_status open_kind(qdp_pq_rle *rle, qdp_pq_stream *s, const qdp_pq_page *page, int which,
                            uint32_t highest, qdp_error *err) {
    *rle = qdp_pq_rle_zeros(page->entries);
    if (highest == 0) return QDP_OK;
    uint32_t bits = 32 - (uint32_t)__builtin_clz(highest), bytes = (uint32_t)page->level_bytes[which];
    uint8_t encoding = page->level_encodings[which], *buffer;
    if (!page->is_v2) {
        if (encoding == QDP_PQ_RLE)
            QDP_TRY(qdp_pq_stream_read(s, sizeof bytes, &bytes, err));
        else if (encoding == QDP_PQ_BIT_PACKED)
            bytes = (uint32_t)qdp_ceil_div((int64_t)page->entries * bits, 8);
        else
            return fail_levels(err);
        QDP_TRY(qdp_pq_stream_require(s, bytes, err));
    }
    QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_LEVELS + which, bytes, &buffer, err));
    *rle = qdp_pq_rle_runs((qdp_bytes){buffer, buffer + bytes}, bits);
    if (page->is_v2)
        return qdp_pq_stream_read_stored(s, which ? page->level_bytes[0] : 0, bytes, buffer, err);
    QDP_TRY(qdp_pq_stream_read(s, bytes, buffer, err));
    if (encoding == QDP_PQ_BIT_PACKED) {
        reverse_packing(buffer, bits, page->entries);
        *rle = qdp_pq_rle_packed(rle->in, bits, page->entries);
    }
    return QDP_OK;
}

qdp_status qdp_pq_levels_open(qdp_pq_levels *l, qdp_pq_stream *s, const qdp_pq_leaf *leaf,
                              const qdp_pq_page *page, qdp_error *err) {
    l->entries = page->entries;
    l->zeros = 0;
    QDP_TRY(open_kind(&l->repetition, s, page, 0, leaf->depth, err));
    return open_kind(&l->definition, s, page, 1, leaf->max_definition, err);
}

int qdp_pq_filled_lists(const qdp_pq_leaf *leaf, uint32_t definition) {
    int lists = 0;
    while (lists < leaf->depth && definition >= leaf->filled[lists]) lists++;
    return lists;
}

qdp_status qdp_pq_levels_peek(qdp_pq_levels *l, const qdp_pq_leaf *leaf, qdp_pq_entry *entry,
                              qdp_error *err) {
    if (!qdp_pq_rle_peek(&l->repetition, &entry->repetition) ||
        !qdp_pq_rle_peek(&l->definition, &entry->definition) || entry->definition > leaf->max_definition ||
        entry->repetition > (uint32_t)qdp_pq_filled_lists(leaf, entry->definition))
        return fail_levels(err);
    return QDP_OK;
}

int64_t qdp_pq_levels_take(qdp_pq_levels *l, qdp_pq_entry entry, int64_t most) {
    enum { LOOK_AHEAD = 4096 }; /* or one long run beside many short ones would be walked again and again */
    qdp_pq_rle ahead = l->repetition;
    int64_t count =
        qdp_pq_rle_take_equal(&ahead, entry.repetition, qdp_min(LOOK_AHEAD, qdp_min(most, l->entries)));
    count = qdp_pq_rle_take_equal(&l->definition, entry.definition, count);
    qdp_pq_rle_skip(&l->repetition, count);
    l->entries -= count;
    return count;
}

/* The values in one list at this depth; below the innermost list, that is one value. */
static int64_t stride(const qdp_pq_field *field, int depth) {
    return depth == field->leaf->depth ? 1 : depth == 0 ? field->width : field->strides[depth];
}

static uint32_t expected_repetition(const qdp_pq_field *field, int64_t position) {
    int depth = 0;
    while (position % stride(field, depth)) depth++;
    return (uint32_t)depth;
}

/* Takes repetition levels while they are what rows of the field's shape have, and returns how many. */
static int64_t take_regular(qdp_pq_rle *repetition, const qdp_pq_field *field, int64_t position,
                            int64_t most) {
    int depth = field->leaf->depth;
    if (depth == 0) return qdp_pq_rle_skip(repetition, most);
    if (depth == 1) return qdp_pq_rle_take_rows(repetition, field->width, position % field->width, most);
    int64_t inner = stride(field, depth - 1), phase = position % inner, done = 0;
    while (done < most) {
        int64_t wanted = phase ? qdp_min(inner - phase, most - done) : 1;
        uint32_t level = phase ? (uint32_t)depth : expected_repetition(field, position + done);
        int64_t taken = qdp_pq_rle_take_equal(repetition, level, wanted);
        done += taken;
        if (taken < wanted) break;
        phase = phase + taken == inner ? 0 : phase + taken;
    }
    return done;
}

qdp_status qdp_pq_fail_length(const qdp_pq_field *field, int64_t row, const char *qualifier, int64_t length,
                              qdp_error *err) {
    if (field->leaf->depth > 1)
        return qdp_fail_row(
            err, row,
            "is ragged: its nested lists differ in length from the first ones, which make rows of %" PRId64
            " values",
            field->width);
    return qdp_fail_row(err, row,
                        "is ragged: this row has %s%" PRId64 " values where %" PRId64 " are expected",
                        qualifier, length, field->width);
}

qdp_status qdp_pq_levels_fail_short(const qdp_pq_levels *l, const qdp_pq_field *field, qdp_error *err) {
    return qdp_pq_fail_length(field, l->position / field->width, "", l->position % field->width, err);
}

/* The next repetition level is not the expected one. */
static qdp_status fail_shape(qdp_pq_levels *l, const qdp_pq_field *field, qdp_error *err) {
    uint32_t level;
    if (!qdp_pq_rle_peek(&l->repetition, &level) || level > field->leaf->depth || l->position == 0)
        return fail_levels(err);
    if (level < expected_repetition(field, l->position)) return qdp_pq_levels_fail_short(l, field, err);
    int64_t extra = qdp_pq_rle_take_equal(&l->repetition, level, l->entries);
    return qdp_pq_fail_length(field, (l->position - 1) / field->width, extra == l->entries ? "at least " : "",
                              field->width + extra, err);
}

qdp_status qdp_pq_levels_check_row_end(qdp_pq_levels *l, const qdp_pq_field *field, qdp_error *err) {
    uint32_t level;
    if (!l->entries || !field->leaf->depth || l->position % field->width) return QDP_OK;
    return qdp_pq_rle_peek(&l->repetition, &level) && level == 0 ? QDP_OK : fail_shape(l, field, err);
}

/* Takes entries without a value, and turns them into zeros that are owed. */
static qdp_status take_nulls(qdp_pq_levels *l, const qdp_pq_field *field, int64_t most, qdp_error *err) {
    const qdp_pq_leaf *leaf = field->leaf;
    qdp_pq_entry entry;
    QDP_TRY(qdp_pq_levels_peek(l, leaf, &entry, err));
    if (leaf->depth && entry.repetition != expected_repetition(field, l->position))
        return fail_shape(l, field, err);
    int depth = qdp_pq_filled_lists(leaf, entry.definition);
    if (depth < leaf->depth && entry.definition + 1 == leaf->filled[depth])
        return qdp_pq_levels_fail_short(l, field, err);
    if (!field->zero_nulls) return qdp_pq_fail_null(err, l->position / field->width);
    int64_t entries = qdp_pq_levels_take(l, entry, leaf->depth ? 1 : most);
    l->zeros = entries * stride(field, depth);
    return QDP_OK;
}

qdp_status qdp_pq_levels_streak(qdp_pq_levels *l, const qdp_pq_field *field, int64_t most,
                                qdp_pq_streak *streak, qdp_error *err) {
    *streak = (qdp_pq_streak){0};
    if (!l->zeros) {
        int64_t present =
            qdp_pq_rle_take_equal(&l->definition, field->leaf->max_definition, qdp_min(most, l->entries));
        streak->count = take_regular(&l->repetition, field, l->position, present);
        l->entries -= streak->count;
        l->position += streak->count;
        if (present) return streak->count == present ? QDP_OK : fail_shape(l, field, err);
        QDP_TRY(take_nulls(l, field, most, err));
    }
    *streak = (qdp_pq_streak){qdp_min(most, l->zeros), true};
    l->zeros -= streak->count;
    l->position += streak->count;
    return QDP_OK;
}

/* Takes repetition levels until *rows rows have begun and ended, or the page has. Lowers *rows by those
 * begun, and returns the entries taken, or -1. */
static int64_t pass_rows(qdp_pq_rle *repetition, int64_t entries, int64_t *rows) {
    int64_t done = 0;
    for (uint32_t level; done < entries;) {
        if (!qdp_pq_rle_peek(repetition, &level)) return -1;
        if (level == 0 && *rows == 0) break;
        int64_t count =
            qdp_pq_rle_take_equal(repetition, level, level ? entries - done : qdp_min(entries - done, *rows));
        if (level == 0) *rows -= count;
        done += count;
    }
    return done;
}

qdp_status qdp_pq_levels_skip_to_row(qdp_pq_levels *l, const qdp_pq_field *field, int64_t row,
                                     int64_t *values, qdp_error *err) {
    /* Matching rows against their shape is faster than counting them. */
    int64_t most = l->zeros ? 0 : qdp_min(l->entries, row * field->width - l->position);
    int64_t regular = take_regular(&l->repetition, field, l->position, most);
    int64_t rows = row - qdp_ceil_div(l->position + regular, field->width);
    int64_t entries = pass_rows(&l->repetition, l->entries - regular, &rows);
    if (entries < 0) return fail_levels(err);
    entries += regular;
    if (rows)
        return qdp_fail(
            err, QDP_ERR_DATA,
            "ragged rows or a corrupt file: the pages do not hold the rows that their sizes imply");
    l->entries -= entries;
    l->zeros = 0;
    l->position = row * field->width;
    *values = 0;
    for (uint32_t level; entries;) {
        if (!qdp_pq_rle_peek(&l->definition, &level)) return fail_levels(err);
        int64_t count = qdp_pq_rle_take_equal(&l->definition, level, entries);
        if (level == field->leaf->max_definition) *values += count;
        entries -= count;
    }
    return QDP_OK;
}

qdp_status qdp_pq_levels_skip_page(qdp_pq_levels *l, const qdp_pq_field *field, int64_t rows,
                                   qdp_error *err) {
    qdp_pq_rle ahead = l->repetition;
    int64_t unused = INT64_MAX, values;
    if (pass_rows(&ahead, l->entries, &unused) < 0) return fail_levels(err);
    int64_t begun = INT64_MAX - unused, end_row = qdp_ceil_div(l->position, field->width) + begun;
    if (end_row > rows) return qdp_pq_corrupt(err, "a row group has more rows than it states");
    if (begun) QDP_TRY(qdp_pq_levels_skip_to_row(l, field, end_row - 1, &values, err));
    /* The last row may go on in the next page. If it is bad, whoever reads it will say so. */
    for (qdp_pq_streak streak; !qdp_pq_levels_ended(l);) {
        if (qdp_pq_levels_streak(l, field, INT64_MAX, &streak, NULL)) {
            l->position = end_row * field->width;
            break;
        }
    }
    return QDP_OK;
}
