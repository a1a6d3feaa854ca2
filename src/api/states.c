/* States: their life, their verdict with those of their producers, and reading them back. */
#include "api/states.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "pipeline/download.h"
#include "pipeline/verdict.h"

/* ---- Life ---- */

qdp_status qdp_states_adopt(qdp_core *core, qdp_result *result, qdp_states **out, qdp_error *err) {
    qdp_states *states = *out = qdp_malloc(sizeof *states);
    if (!states) {
        qdp_result_abandon(result);
        (void)qdp_buffer_wait(result->values, QDP_WRITE, NULL, NULL);
        qdp_result_clear(result);
        return qdp_fail_alloc(err, sizeof *states);
    }
    *states = (qdp_states){.core = qdp_core_retain(core),
                           .result = *result,
                           .shape = {result->rows, result->width},
                           .device = core->device,
                           .is_finished = result->verdict == NULL,
                           .holders = 1,
                           .references = 1};
    *result = (qdp_result){0};
    return QDP_OK;
}

static void drop_reference(qdp_states *states) {
    if (--states->references > 0) return;
    QDP_ASSERT(states->holders == 0);
    qdp_result_clear(&states->result);
    qdp_core_release_quietly(states->core);
    free(states);
}

/* Python destroys states whenever it likes, so this must not disturb a graph's capture. */
static void let_go(qdp_states *states, bool may_free) {
    QDP_ASSERT(states->holders > 0);
    if (--states->holders > 0) return;
    if (qdp_core_is_inherited(states->core)) {
        if (--states->references == 0) free(states);
        return;
    }
    qdp_core *core = qdp_core_retain(states->core);
    /* On the CPU an export waits, so nobody can read pooled states that are unfinished. */
    if (core->device < 0 && !states->is_finished && qdp_buffer_is_pooled(states->result.values))
        qdp_result_abandon(&states->result);
    qdp_buffer_release(states->result.values);
    states->result.values = NULL;
    qdp_producers_clear(&states->producers);
    qdp_uses_release(states->uses);
    drop_reference(states);
    qdp_runtime_collect_quietly(core->pipeline.runtime, may_free);
    if (may_free)
        qdp_core_release(core);
    else
        qdp_core_release_quietly(core);
}

void qdp_states_let_go(qdp_states *states) { let_go(states, false); }

void qdp_states_destroy(qdp_states *states) {
    if (states) let_go(states, true);
}

/* ---- Producers ---- */

static bool has_finished(const qdp_states *producer) {
    return producer->is_finished || qdp_buffer_is_ready(producer->result.verdict->host, QDP_READ);
}

static qdp_status report_producer(const qdp_states *producer, qdp_error *err) {
    if (!producer->is_finished)
        QDP_TRY(qdp_backend_check(qdp_runtime_backend(producer->core->pipeline.runtime), err));
    return qdp_result_report(&producer->result, err);
}

qdp_status qdp_producers_find(qdp_states *input, qdp_producers *producers, qdp_error *err) {
    /* They finish in their order. Leaving out those that have keeps a long chain's lists short. */
    const qdp_producers *older = &input->producers;
    size_t first = 0;
    for (; first < older->count && has_finished(older->items[first]); first++)
        QDP_TRY(report_producer(older->items[first], err));
    if (first == older->count && has_finished(input)) return report_producer(input, err);

    size_t count = older->count - first + 1;
    qdp_states **items = qdp_calloc(count, sizeof *items);
    if (!items) return qdp_fail_alloc(err, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] = i + 1 < count ? older->items[first + i] : input;
        items[i]->references++;
    }
    *producers = (qdp_producers){items, count};
    return QDP_OK;
}

qdp_status qdp_producers_report(const qdp_producers *producers, qdp_error *err) {
    for (size_t i = 0; i < producers->count; i++) QDP_TRY(report_producer(producers->items[i], err));
    return QDP_OK;
}

void qdp_producers_clear(qdp_producers *producers) {
    for (size_t i = 0; i < producers->count; i++) drop_reference(producers->items[i]);
    free(producers->items);
    *producers = (qdp_producers){0};
}

/* ---- Reading ---- */

static int64_t row_bytes(const qdp_states *states) { return qdp_result_row_bytes(&states->result); }

void qdp_states_describe(const qdp_states *states, qdp_states_info *info) {
    bool is_on_gpu = states->device >= 0;
    qdp_states_info full = {0,
                            states->result.rows,
                            states->result.qubits,
                            states->result.dtype,
                            is_on_gpu ? QDP_PLACE_CUDA : QDP_PLACE_HOST,
                            is_on_gpu ? states->device : 0,
                            states->result.width};
    qdp_struct_write(info, &full, sizeof full);
}

const void *qdp_states_borrow_data(const qdp_states *states) {
    /* The caller may queue work on it that we know nothing of. */
    if (states->device >= 0 && !qdp_core_is_inherited(states->core))
        (void)qdp_buffer_export(states->result.values, QDP_STREAM_NONE, NULL);
    return qdp_buffer_data(states->result.values);
}

qdp_status qdp_states_check(const qdp_states *states, qdp_error *err) {
    QDP_TRY(qdp_require(states, "the states", err));
    if (!qdp_core_is_inherited(states->core)) return QDP_OK;
    if (states->device >= 0)
        return qdp_fail(err, QDP_ERR_DEVICE,
                        "states on a GPU cannot be used in a forked process; start processes with 'spawn'");
    return states->is_finished ? QDP_OK
                               : qdp_fail(err, QDP_ERR_ARGUMENT,
                                          "these states were not waited for before the process forked");
}

qdp_status qdp_states_report(const qdp_states *states, qdp_error *err) {
    QDP_TRY(qdp_producers_report(&states->producers, err));
    return qdp_result_report(&states->result, err);
}

qdp_status qdp_states_finish(qdp_states *states, qdp_progress *progress, qdp_error *err) {
    QDP_TRY(qdp_states_check(states, err));
    if (!states->is_finished) {
        qdp_status rc = qdp_buffer_wait(states->result.values, QDP_READ, progress, err);
        qdp_runtime_collect(states->core->pipeline.runtime);
        if (rc) return rc;
        states->is_finished = true;
    }
    return qdp_states_report(states, err);
}

qdp_status qdp_states_wait(qdp_states *states, const qdp_read_options *opt, qdp_error *err) {
    qdp_progress progress;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    return qdp_states_finish(states, &progress, err);
}

static qdp_status read_rows(qdp_states *states, int64_t first_row, int64_t rows, qdp_progress *progress,
                            void *values, qdp_error *err) {
    qdp_range from = {states->result.values, first_row * row_bytes(states), rows * row_bytes(states)};
    if (rows == 0) return QDP_OK;
    if (states->device == states->core->device && !qdp_core_is_inherited(states->core))
        return qdp_download(&states->core->pipeline, from, NULL, values, progress, err);
    memcpy(values, (const char *)qdp_buffer_data(from.buffer) + from.offset, (size_t)from.bytes);
    return QDP_OK;
}

qdp_status qdp_states_read(qdp_states *states, int64_t first_row, int64_t rows, const qdp_read_options *opt,
                           void *values, size_t bytes, qdp_error *err) {
    qdp_progress progress;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    QDP_TRY(qdp_states_finish(states, &progress, err));
    if (first_row < 0 || rows < 0 || first_row > states->result.rows - rows)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%" PRId64 " rows from row %" PRId64 " do not lie within the %" PRId64 " states",
                        rows, first_row, states->result.rows);
    QDP_TRY(qdp_require_room(values, bytes, rows, (size_t)row_bytes(states), err));
    return read_rows(states, first_row, rows, &progress, values, err);
}

qdp_status qdp_copy_to_device(qdp_runtime *runtime, qdp_buffer *to, qdp_buffer *from, qdp_error *err) {
    qdp_queue *queue;
    qdp_range whole = qdp_buffer_whole(to);
    qdp_command copy = qdp_copy_command(QDP_LANE_COPY, whole, (qdp_range){from, 0, whole.bytes});
    QDP_TRY(qdp_queue_acquire(runtime, NULL, &queue, err));
    qdp_status rc = qdp_queue_submit(queue, &copy, 1, NULL, err);
    if (!rc) rc = qdp_queue_finish(queue, err);
    qdp_queue_release(queue);
    return rc;
}

/* The parent's pools are out of reach, so a forked child's copy needs an engine of its own. */
static qdp_status core_for_copy(const qdp_states *states, qdp_core **core, qdp_error *err) {
    if (!qdp_core_is_inherited(states->core)) {
        *core = qdp_core_retain(states->core);
        return QDP_OK;
    }
    return qdp_core_create_on_cpu(0, core, err);
}

qdp_status qdp_states_copy(qdp_states *states, qdp_place place, const qdp_read_options *opt, qdp_states **out,
                           qdp_error *err) {
    qdp_progress progress;
    qdp_core *core;
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    QDP_TRY(qdp_states_finish(states, &progress, err));
    bool to_host = place == QDP_PLACE_HOST;
    if (!to_host && states->device < 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "states in host memory can be copied only to host memory");
    QDP_TRY(core_for_copy(states, &core, err));

    qdp_runtime *runtime = core->pipeline.runtime;
    qdp_result copy = {.rows = states->result.rows,
                       .width = states->result.width,
                       .qubits = states->result.qubits,
                       .dtype = states->result.dtype};
    qdp_mem kind = to_host && core->device >= 0 ? QDP_MEM_HOST : QDP_MEM_DEVICE;
    qdp_status rc = qdp_buffer_create(runtime, kind, copy.rows * row_bytes(states), &copy.values, err);
    if (!rc)
        rc = to_host ? read_rows(states, 0, copy.rows, &progress, qdp_buffer_data(copy.values), err)
                     : qdp_copy_to_device(runtime, copy.values, states->result.values, err);
    if (!rc && !(rc = qdp_states_adopt(core, &copy, out, err)) && to_host) (*out)->device = -1;
    qdp_result_clear(&copy);
    qdp_core_release(core);
    return rc;
}
