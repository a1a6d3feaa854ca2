/* Cuts a download into blocks. The calling thread alone queues their copies into slots, for the reason that
 * uploads have a courier, and helpers empty the slots. */
#include "pipeline/download.h"

#include <sched.h>
#include <string.h>

#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"
#include "pipeline/slots.h"
#include "runtime/queue.h"
#include "sources/sink.h"

/* Copies are queued in groups, which the link carries without a pause, while at most AHEAD are under way. */
enum { GROUP = 8, AHEAD = 16 };
/* With nothing to do for this long, a helper naps. */
#define PATIENCE QDP_MILLISECOND
#define NAP (100 * QDP_MICROSECOND)

typedef struct {
    qdp_range from;
    qdp_host_rows to;
    int64_t blocks;
    qdp_slots *slots;
    qdp_queue *queue;
    qdp_lane_id lane;
    qdp_buffer **slot_of; /* each block */
    int64_t queued;
    _Atomic int64_t arrived, claimed; /* a helper may claim a block before it arrives */
    atomic_bool is_over;
} download;

static qdp_range block_of(const download *d, int64_t block) {
    int64_t offset = block * (int64_t)QDP_BLOCK_BYTES;
    return (qdp_range){d->from.buffer, d->from.offset + offset,
                       qdp_min(QDP_BLOCK_BYTES, d->from.bytes - offset)};
}

static void scatter(const download *d, int64_t block, const char *values) {
    qdp_host_rows to = d->to;
    int64_t offset = block * (int64_t)QDP_BLOCK_BYTES, count = block_of(d, block).bytes;
    for (int64_t done = 0; done < count;) {
        int64_t row = (offset + done) / to.row_bytes, start = (offset + done) % to.row_bytes;
        int64_t run = qdp_min(to.row_bytes - start, count - done);
        memcpy(to.data + row * to.row_stride + start, values + done, (size_t)run);
        done += run;
    }
}

static void copy_on_host(void *arg, int64_t block, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    const download *d = arg;
    scatter(d, block, (const char *)qdp_buffer_data(d->from.buffer) + block_of(d, block).offset);
}

static void empty_slot(download *d, int64_t block) {
    scatter(d, block, qdp_buffer_data(d->slot_of[block]));
    qdp_slots_release(d->slots, d->slot_of[block], false);
}

/* False if it never will. */
static bool await_arrival(download *d, int64_t block) {
    for (int64_t began = qdp_now(); block >= d->arrived && !d->is_over;)
        if (qdp_now() - began < PATIENCE)
            sched_yield();
        else
            qdp_sleep(NAP);
    return block < d->arrived;
}

static void help(void *arg, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    download *d = arg;
    for (int64_t block; (block = d->claimed++) < d->blocks && await_arrival(d, block);) empty_slot(d, block);
}

/* The calling thread empties a slot too once more are full than the helpers will take next. */
static void keep_up(download *d, int helpers) {
    int64_t block = d->claimed;
    if (d->arrived - block > helpers && atomic_compare_exchange_strong(&d->claimed, &block, block + 1))
        empty_slot(d, block);
}

/* It waits for a slot only while it holds none that helpers cannot free, so calls cannot block each other. */
static qdp_status queue_group(download *d, qdp_error *err) {
    qdp_command copies[GROUP];
    size_t count = 0;
    for (; count < GROUP && d->queued < d->blocks; d->queued++) {
        qdp_buffer **slot = &d->slot_of[d->queued];
        if (d->queued == d->arrived)
            QDP_TRY(qdp_slots_acquire(d->slots, slot, err));
        else if (!(*slot = qdp_slots_try_acquire(d->slots)))
            break;
        qdp_range from = block_of(d, d->queued);
        copies[count++] = qdp_copy_command(d->lane, (qdp_range){*slot, 0, from.bytes}, from);
    }
    if (count == 0) return QDP_OK;
    QDP_TRY(qdp_queue_submit(d->queue, copies, count, NULL, err));
    return qdp_queue_commit(d->queue, err);
}

static qdp_status queue_ahead(download *d, qdp_error *err) {
    for (int64_t before = -1; d->queued > before && d->queued - d->arrived <= AHEAD;) {
        before = d->queued;
        QDP_TRY(queue_group(d, err));
    }
    return QDP_OK;
}

static qdp_status through_slots(download *d, qdp_workers *workers, qdp_progress *progress, qdp_error *err) {
    int helpers = (int)qdp_min(d->blocks, qdp_workers_count(workers)) - 1;
    QDP_TRY(qdp_slots_reserve(d->slots, (int)qdp_min(d->blocks, helpers + AHEAD + GROUP), err));
    qdp_crew crew = {0};
    qdp_status rc = queue_ahead(d, err); /* the link works while the helpers wake */
    if (!rc && helpers) helpers = qdp_crew_start(&crew, workers, helpers, help, d);
    while (!rc && d->arrived < d->blocks) {
        /* The callback may block, or need a slot itself, so the copies under way arrive before it is called.
         */
        bool is_idle = d->queued == d->arrived;
        if (is_idle) rc = qdp_progress_poll(progress, err);
        if (!rc && (is_idle || qdp_now() < qdp_progress_deadline(progress))) rc = queue_ahead(d, err);
        if (!rc) rc = qdp_buffer_wait(d->slot_of[d->arrived], QDP_READ, NULL, err);
        if (rc) break;
        d->arrived++;
        keep_up(d, helpers);
    }
    d->is_over = true;
    help(d, 0, NULL);
    for (int64_t block = d->arrived; block < d->queued; block++)
        qdp_slots_release(d->slots, d->slot_of[block], true);
    qdp_crew_join(&crew, INT64_MAX);
    return rc;
}

qdp_status qdp_download_rows(qdp_pipeline *pipeline, qdp_range from, void *stream, qdp_host_rows to,
                             qdp_progress *progress, qdp_error *err) {
    download d = {.from = from,
                  .to = to,
                  .blocks = qdp_ceil_div(from.bytes, QDP_BLOCK_BYTES),
                  .slots = pipeline->slots,
                  .lane = stream ? QDP_LANE_COMPUTE : QDP_LANE_DOWNLOAD};
    QDP_TRY(qdp_buffer_wait(from.buffer, QDP_READ, progress, err));
    if (!d.slots || d.blocks == 0)
        return qdp_workers_for_polling(pipeline->workers, d.blocks, copy_on_host, &d, progress, err);
    size_t bytes = (size_t)d.blocks * sizeof(qdp_buffer *);
    if (!(d.slot_of = qdp_malloc(bytes))) return qdp_fail_alloc(err, bytes);
    qdp_status rc = qdp_queue_acquire(pipeline->runtime, stream, &d.queue, err);
    if (!rc) rc = through_slots(&d, pipeline->workers, progress, err);
    qdp_queue_release(d.queue);
    free(d.slot_of);
    return rc;
}

qdp_status qdp_download(qdp_pipeline *pipeline, qdp_range from, void *stream, void *to,
                        qdp_progress *progress, qdp_error *err) {
    qdp_host_rows one_row = {.data = to, .row_bytes = from.bytes};
    return qdp_download_rows(pipeline, from, stream, one_row, progress, err);
}
