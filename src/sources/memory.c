/* A source over an array in memory. */
#include "base/copy.h"
#include "sources/formats.h"
#include "sources/runs.h"

typedef struct {
    qdp_source base;
    qdp_memory memory;
    void (*release)(void *);
    void *owner;
} memory_source;

static qdp_status read_piece(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    (void)scratch;
    const qdp_memory *memory = ((qdp_runs *)scan)->source->memory;
    void *block;
    QDP_TRY(qdp_sink_reserve(sink, piece->position, piece->words[0], &block, err));
    if (qdp_view_is_packed(&memory->view))
        qdp_copy_streaming(block, (const char *)memory->data + (size_t)piece->position * sink->value_bytes,
                           (size_t)piece->words[0] * sink->value_bytes);
    else
        qdp_view_gather(&memory->view, memory->data, piece->position, piece->words[0], memory->view.dtype,
                        block);
    return qdp_sink_commit(sink, block, piece->words[0], err);
}

static void destroy(qdp_source *source) {
    memory_source *self = (memory_source *)source;
    if (self->release) self->release(self->owner);
}

static qdp_status as_column(qdp_source *source, qdp_source **out, qdp_error *err) {
    qdp_memory column = *source->memory;
    column.view = qdp_view_as_column(&column.view);
    QDP_TRY(qdp_open_memory(&column, false, qdp_source_release_owner, qdp_source_retain(source), out, err));
    (*out)->states = source->states;
    return QDP_OK;
}

static const qdp_source_ops ops = {qdp_runs_begin, qdp_runs_next, read_piece,
                                   qdp_runs_end,   destroy,       .as_column = as_column};

qdp_status qdp_open_memory(const qdp_memory *memory, bool is_vector, void (*release)(void *), void *owner,
                           qdp_source **out, qdp_error *err) {
    qdp_status rc = qdp_source_create(&ops, sizeof(memory_source), "array", NULL, out, err);
    if (rc) {
        if (release) release(owner);
        return rc;
    }
    memory_source *self = (memory_source *)*out;
    self->memory = *memory;
    self->release = release;
    self->owner = owner;
    self->base.memory = &self->memory;
    self->base.rows = memory->view.rows;
    self->base.width = memory->view.width;
    self->base.dtype = memory->view.dtype;
    self->base.is_vector = is_vector;
    return QDP_OK;
}
