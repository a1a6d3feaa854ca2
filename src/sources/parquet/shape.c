/* Finds the lengths of a feature's lists, from the levels of its first rows. */
#include "base/alloc.h"
#include "sources/parquet/vector.h"

/* For each depth: the elements of the list that is open, and of the first list that had any. */
typedef struct {
    int64_t open[QDP_LIMIT_NESTING], length[QDP_LIMIT_NESTING];
} lists;

static void close_lists(lists *l, int from, int depth) {
    for (int i = from; i < depth; i++) {
        if (!l->length[i]) l->length[i] = l->open[i];
        l->open[i] = 0;
    }
}

/* An entry adds an element to the list at its repetition level, ends those within, and starts new ones as far
 * as it is defined. */
static void add_entries(lists *l, const qdp_pq_leaf *leaf, qdp_pq_entry entry, int64_t count) {
    int level = (int)entry.repetition, filled = qdp_pq_filled_lists(leaf, entry.definition);
    for (int64_t n = qdp_min(count, 2); n; n--) { /* those after the second show nothing new */
        close_lists(l, level, leaf->depth);
        for (int i = level; i < filled; i++) l->open[i] = 1;
    }
    if (level) l->open[level - 1] += count;
}

static bool is_known(const lists *l, int depth) {
    for (int i = 0; i < depth; i++)
        if (!l->length[i]) return false;
    return true;
}

static qdp_status follow_chunk(lists *l, const qdp_pq_field *field, qdp_pq_chunk *chunk, qdp_scratch *scratch,
                               qdp_error *err) {
    qdp_pq_cursor c;
    qdp_pq_cursor_start(&c, field, chunk, scratch, scratch);
    c.levels_only = c.stream.wants_start = true;
    while (!is_known(l, field->leaf->depth)) {
        qdp_pq_entry entry;
        bool found;
        QDP_TRY(qdp_pq_cursor_peek(&c, &entry, &found, err));
        if (!found) break;
        add_entries(l, field->leaf, entry, qdp_pq_levels_take(&c.levels, entry, INT64_MAX));
    }
    close_lists(l, 0, field->leaf->depth);
    return QDP_OK;
}

static qdp_status follow_vectors(lists *l, const qdp_pq_source *source, const qdp_pq_feature *feature,
                                 size_t group, qdp_scratch *scratch, qdp_error *err) {
    qdp_pq_vector v = {0};
    qdp_status rc = qdp_pq_vector_seek(&v, source, feature, group, 0, scratch, err);
    if (!rc)
        rc = qdp_pq_vector_measure(&v, qdp_pq_chunk_of(source, group, &feature->field)->rows, &l->length[0],
                                   err);
    qdp_pq_vector_clear(&v);
    return rc;
}

static qdp_status set_strides(qdp_pq_field *field, const lists *l, qdp_error *err) {
    size_t depth = field->leaf->depth;
    if (!(field->strides = qdp_calloc(depth, sizeof *field->strides)))
        return qdp_fail_alloc(err, depth * sizeof *field->strides);
    for (size_t i = depth; i--;) {
        if (!qdp_checked_mul(field->width, l->length[i], &field->width) ||
            field->width > QDP_LIMIT_ROW_VALUES)
            return qdp_fail(err, QDP_ERR_DATA,
                            "column '%s' has rows of more values than the limit of %" PRId64,
                            qdp_printable_string(field->name).text, QDP_LIMIT_ROW_VALUES);
        field->strides[i] = field->width;
    }
    const qdp_view *order = field->leaf->order;
    if (order && field->width && order->width != l->length[depth - 1])
        return qdp_pq_corrupt(err, "the tensors of column '%s' do not have their stated shape",
                              qdp_printable_string(field->name).text);
    return QDP_OK;
}

qdp_status qdp_pq_find_shape(const qdp_pq_source *source, qdp_pq_feature *feature, qdp_scratch *scratch,
                             qdp_error *err) {
    qdp_pq_field *field = &feature->field;
    lists l = {0};
    for (size_t group = 0; group < source->group_count && !is_known(&l, field->leaf->depth); group++) {
        qdp_pq_chunk *chunk = qdp_pq_chunk_of(source, group, field);
        qdp_status rc = feature->members ? follow_vectors(&l, source, feature, group, scratch, err)
                                         : follow_chunk(&l, field, chunk, scratch, err);
        QDP_TRY(qdp_pq_blame(field, chunk, rc, err));
    }
    int64_t *innermost = &l.length[field->leaf->depth - 1];
    if (!*innermost) *innermost = field->leaf->stated_length;
    if (source->group_count && !is_known(&l, field->leaf->depth))
        return qdp_fail_row(err, 0, "column '%s' has no values: all its lists are null or empty",
                            qdp_printable_string(field->name).text);
    return set_strides(field, &l, err);
}
