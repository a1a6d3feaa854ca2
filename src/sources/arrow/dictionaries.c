#include "sources/arrow/dictionaries.h"

#include "base/alloc.h"
#include "sources/limits.h"
#include "sources/search.h"

enum { DICTIONARY_ID, DICTIONARY_DATA, DICTIONARY_IS_DELTA };

typedef struct {
    qdp_arrow_batch *batch;
    int64_t first_row; /* where the chunk takes effect */
    size_t base;       /* the chunk that the deltas up to this one extend */
} chunk_origin;

struct qdp_ipc_dictionary {
    size_t column;
    int depth; /* the lists around it */
    const qdp_arrow_field *field;
    qdp_arrow_array *chunks;
    chunk_origin *origins;
    size_t count, chunk_capacity, origin_capacity;
};

qdp_status qdp_ipc_dictionaries_init(qdp_ipc_dictionaries *all, const qdp_arrow_field *schema,
                                     qdp_error *err) {
    for (size_t i = 0; i < schema->child_count; i++) {
        qdp_ipc_dictionary found = {.column = i, .field = &schema->children[i]};
        if (!found.field->is_wanted) continue;
        for (; qdp_arrow_is_list(found.field); found.depth++) found.field = qdp_arrow_inner(found.field);
        if (found.field->layout != QDP_ARROW_DICTIONARY) continue;
        if (!qdp_grow(&all->items, &all->capacity, all->count + 1, sizeof found))
            return qdp_fail_alloc(err, (all->count + 1) * sizeof found);
        all->items[all->count++] = found;
    }
    return QDP_OK;
}

void qdp_ipc_dictionaries_clear(qdp_ipc_dictionaries *all) {
    for (size_t i = 0; i < all->count; i++) {
        qdp_ipc_dictionary *dictionary = &all->items[i];
        for (size_t k = 0; k < dictionary->count; k++) qdp_arrow_batch_release(dictionary->origins[k].batch);
        free(dictionary->chunks);
        free(dictionary->origins);
    }
    free(all->items);
}

static qdp_status add_chunk(qdp_ipc_dictionary *d, const qdp_ipc_message *message, int64_t first_row,
                            qdp_error *err) {
    if (!qdp_grow(&d->chunks, &d->chunk_capacity, d->count + 1, sizeof *d->chunks) ||
        !qdp_grow(&d->origins, &d->origin_capacity, d->count + 1, sizeof *d->origins))
        return qdp_fail_alloc(err, (d->count + 1) * sizeof *d->chunks);
    qdp_arrow_field values = *qdp_arrow_inner(d->field);
    values.is_wanted = true;
    qdp_arrow_batch *batch;
    QDP_TRY(qdp_ipc_parse_batch(message, qdp_flat_child(message->header, DICTIONARY_DATA), &values, 1, &batch,
                                err));
    size_t index = d->count++;
    d->chunks[index] = *batch->columns[0];
    d->origins[index] = (chunk_origin){batch, first_row, index};
    if (index == 0 || !qdp_flat_integer(message->header, DICTIONARY_IS_DELTA, 1, 0)) return QDP_OK;
    d->origins[index].base = d->origins[index - 1].base;
    d->chunks[index].start = d->chunks[index - 1].start + d->chunks[index - 1].length;
    return d->chunks[index].start <= QDP_LIMIT_VALUES ? QDP_OK
                                                      : qdp_arrow_damaged(err, "a dictionary is too long");
}

qdp_status qdp_ipc_dictionaries_add(qdp_ipc_dictionaries *all, const qdp_ipc_message *message,
                                    int64_t first_row, qdp_error *err) {
    int64_t id = qdp_flat_integer(message->header, DICTIONARY_ID, 8, 0);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].field->dictionary_id == id)
            QDP_TRY(add_chunk(&all->items[i], message, first_row, err));
    return qdp_ipc_check(&message->flat, QDP_OK, err);
}

void qdp_ipc_dictionaries_attach(const qdp_ipc_dictionaries *all, qdp_arrow_batch *batch) {
    for (size_t i = 0; i < all->count; i++) {
        const qdp_ipc_dictionary *d = &all->items[i];
        if (!batch->columns[d->column]) continue; /* it was wanted for a sample alone */
        if (d->count == 0 || d->origins->first_row > batch->first_row)
            continue; /* fine if every index is null */
        size_t last =
            qdp_last_at_most(&d->origins->first_row, sizeof *d->origins, d->count, batch->first_row);
        qdp_arrow_array *indices = batch->columns[d->column];
        for (int level = 0; level < d->depth; level++) indices = indices->inner;
        size_t base = d->origins[last].base;
        indices->inner = d->chunks + base;
        indices->inner_count = last + 1 - base;
    }
}
