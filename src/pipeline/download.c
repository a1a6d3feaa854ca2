/* Cuts a download into blocks, each of which one thread takes through a slot. */
#include "pipeline/download.h"

#include <string.h>

#include "base/size.h"
#include "pipeline/slots.h"
#include "runtime/queue.h"
#include "sources/sink.h"

typedef struct {
    qdp_slots *slots;
    qdp_queue *queue;
    bool has_stream;
    qdp_range from;
    qdp_host_rows to;
    atomic_bool has_failed;
    qdp_error failure;
} download;

/* Writes bytes [offset, offset + count) of the rows. */
static void scatter(qdp_host_rows to, int64_t offset, const char *values, int64_t count) {
    for (int64_t done = 0; done < count;) {
        int64_t row = (offset + done) / to.row_bytes, start = (offset + done) % to.row_bytes;
        int64_t run = qdp_min(to.row_bytes - start, count - done);
        memcpy(to.data + row * to.row_stride + start, values + done, (size_t)run);
        done += run;
    }
}

static qdp_status through_slot(download *d, qdp_range from, int64_t offset, qdp_error *err) {
    qdp_buffer *slot;
    QDP_TRY(qdp_slots_acquire(d->slots, &slot, err));
    qdp_lane_id lane = d->has_stream ? QDP_LANE_COMPUTE : QDP_LANE_DOWNLOAD;
    qdp_command copy = qdp_copy_command(lane, (qdp_range){slot, 0, from.bytes}, from);
    qdp_status rc = qdp_queue_submit(d->queue, &copy, 1, NULL, err);
    if (!rc) rc = qdp_queue_commit(d->queue, err);
    if (!rc) rc = qdp_buffer_wait(slot, QDP_READ, NULL, err);
    if (!rc) scatter(d->to, offset, qdp_buffer_data(slot), from.bytes);
    qdp_slots_release(d->slots, slot, rc != QDP_OK);
    return rc;
}

static void move_block(void *arg, int64_t task, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    download *d = arg;
    int64_t offset = task * (int64_t)QDP_BLOCK_BYTES;
    qdp_range from = {d->from.buffer, d->from.offset + offset,
                      qdp_min(QDP_BLOCK_BYTES, d->from.bytes - offset)};
    qdp_error err;
    if (!d->slots)
        scatter(d->to, offset, (const char *)qdp_buffer_data(from.buffer) + from.offset, from.bytes);
    else if (!d->has_failed && through_slot(d, from, offset, &err) && !atomic_exchange(&d->has_failed, true))
        d->failure = err;
}

qdp_status qdp_download_rows(qdp_pipeline *pipeline, qdp_range from, void *stream, qdp_host_rows to,
                             qdp_progress *progress, qdp_error *err) {
    download d = {.slots = pipeline->slots, .has_stream = stream != NULL, .from = from, .to = to};
    int64_t blocks = qdp_ceil_div(from.bytes, QDP_BLOCK_BYTES);
    QDP_TRY(qdp_buffer_wait(from.buffer, QDP_READ, progress, err));
    if (d.slots) {
        QDP_TRY(qdp_slots_reserve(d.slots, (int)qdp_min(blocks, qdp_workers_count(pipeline->workers)), err));
        QDP_TRY(qdp_queue_acquire(pipeline->runtime, stream, &d.queue, err));
    }
    qdp_status rc = qdp_workers_for_polling(pipeline->workers, blocks, move_block, &d, progress, err);
    qdp_queue_release(d.queue);
    return !rc && d.has_failed ? qdp_fail_with(err, &d.failure) : rc;
}

qdp_status qdp_download(qdp_pipeline *pipeline, qdp_range from, void *stream, void *to,
                        qdp_progress *progress, qdp_error *err) {
    qdp_host_rows one_row = {.data = to, .row_bytes = from.bytes};
    return qdp_download_rows(pipeline, from, stream, one_row, progress, err);
}
