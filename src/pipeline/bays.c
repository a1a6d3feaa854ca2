/* Everything that touches a bay goes through the courier, in order. So a load's uploads follow the kernels
 * that read the bay's last one, as soon as that one's blocks have been sent. */
#include "pipeline/bays.h"

#include "base/assert.h"
#include "base/system.h"
#include "pipeline/slots.h"
#include "pipeline/unpack.h"
#include "sources/file.h"
#include "sources/parquet/stored.h"

/* Waking takes a good part of a load's time on the device. */
#define PATIENCE (2 * QDP_MILLISECOND)

_Static_assert(sizeof(qdp_load_layout) <= sizeof(qdp_kernel_settings), "a layout is a kernel's settings");

static qdp_pipeline *pipeline_of(const qdp_bays *bays) { return bays->dispatcher->route->pipeline; }
static qdp_bay *bay_of(const qdp_load *load) { return &load->bays->all[load->number % load->bays->count]; }

void qdp_bays_init(qdp_bays *bays, qdp_dispatcher *dispatcher) {
    *bays = (qdp_bays){.dispatcher = dispatcher};
    qdp_mutex_init(&bays->lock);
    qdp_cond_init(&bays->changed);
}

void qdp_bays_clear(qdp_bays *bays) {
    qdp_meter *meter = &pipeline_of(bays)->meter;
    meter->stall_time += bays->stall_time;
    meter->read_time -= bays->stall_time;
    meter->read_time_each -= bays->stall_time / qdp_max(1, bays->readers);
    for (qdp_bay *bay = bays->all; bay < bays->all + QDP_MOST_BAYS; bay++) {
        qdp_queue_release(bay->queue);
        qdp_buffer_release(bay->is_refused);
        qdp_buffer_release(bay->memory);
    }
    pthread_cond_destroy(&bays->changed);
    pthread_mutex_destroy(&bays->lock);
}

qdp_status qdp_bays_admit(qdp_bays *bays, qdp_load *load, int64_t number, qdp_error *err) {
    qdp_runtime *runtime = pipeline_of(bays)->runtime;
    load->bays = bays;
    load->number = number;
    qdp_bay *bay = bay_of(load);
    if (!bay->memory) QDP_TRY(qdp_buffer_create(runtime, QDP_MEM_DEVICE, bays->bytes, &bay->memory, err));
    if (!bay->is_refused)
        QDP_TRY(qdp_buffer_create(runtime, QDP_MEM_PINNED, sizeof(uint32_t), &bay->is_refused, err));
    if (!bay->queue) QDP_TRY(qdp_queue_acquire(runtime, NULL, &bay->queue, err));
    QDP_TRY(qdp_manifest_seal(&load->manifest, bays->bytes, err));

    int64_t bytes = load->manifest.upload_bytes;
    int64_t fills =
        qdp_max(qdp_ceil_div(bytes, QDP_BLOCK_BYTES), qdp_min(bays->readers, bytes / QDP_LEAST_FILL_BYTES));
    load->fill_bytes = qdp_round_up(qdp_ceil_div(bytes, fills), QDP_CACHE_LINE);
    load->fills_left = load->fills = qdp_ceil_div(bytes, load->fill_bytes);
    load->scope = qdp_scope_open(runtime);
    return QDP_OK;
}

/* Waits until so many loads have left their bays, and `launched`, if it is given, has been launched. */
static void await_bays(qdp_bays *bays, int64_t departed, const qdp_load *launched) {
    int64_t spin_until = qdp_now() + PATIENCE;
    qdp_mutex_lock(&bays->lock);
    while (bays->departed < departed || (launched && !launched->is_launched))
        qdp_cond_wait_eagerly(&bays->changed, &bays->lock, spin_until);
    pthread_mutex_unlock(&bays->lock);
}

/* ---- Filling and opening ---- */

static qdp_status launch(const qdp_load *load, qdp_error *err) {
    qdp_dispatcher *dispatcher = load->bays->dispatcher;
    const qdp_route *route = dispatcher->route;
    const qdp_bay *bay = bay_of(load);
    /* Kernels trust the load's head, so they must not run if an upload was lost. */
    QDP_TRY(qdp_dispatcher_commit(dispatcher, err));
    QDP_TRY(qdp_buffer_wait(bay->is_refused, QDP_WRITE, NULL, err));
    *(uint32_t *)qdp_buffer_data(bay->is_refused) = 0;
    qdp_kernel kernel = {.id = QDP_KERNEL_OPEN_PAGES,
                         .input = qdp_view_packed(QDP_UINT8, 1, load->manifest.upload_bytes),
                         .encoder = route->plan->encoder};
    memcpy(&kernel.settings, &load->manifest.layout, sizeof load->manifest.layout);
    qdp_command command = {QDP_COMMAND_KERNEL, QDP_LANE_UNPACK, .kernel = &kernel,
                           .kernel_bytes = sizeof kernel};
    command.bindings[QDP_BIND_AUX] = (qdp_binding){qdp_buffer_whole(bay->memory), QDP_READ_WRITE, 0};
    command.bindings[QDP_BIND_OUTPUT] = (qdp_binding){qdp_buffer_whole(bay->is_refused), QDP_WRITE, 0};
    QDP_TRY(qdp_queue_append(bay->queue, &command, 1, err));
    return qdp_queue_commit(bay->queue, err);
}

static void fail(qdp_load *load, const qdp_error *failure) {
    load->is_refused = true;
    qdp_dispatcher_fail(load->bays->dispatcher, failure);
}

/* After this the load may be gone. */
static void count_fill(qdp_load *load) {
    qdp_bays *bays = load->bays;
    qdp_error err;
    if (atomic_fetch_sub(&load->fills_left, 1) > 1) return;
    if (!qdp_pq_checksums_match(&load->manifest)) load->is_refused = true;
    if (!load->is_refused && launch(load, &err)) fail(load, &err);
    qdp_mutex_lock(&bays->lock);
    load->is_launched = true;
    pthread_cond_broadcast(&bays->changed);
    pthread_mutex_unlock(&bays->lock);
}

/* For the courier. The block's position is a place in the load. */
static void upload(const qdp_parcel *parcel) {
    qdp_load *load = parcel->owner;
    qdp_range to = {bay_of(load)->memory, parcel->block.position, (int64_t)parcel->block.bytes};
    qdp_error err;
    if (qdp_upload(load->bays->dispatcher->route, parcel, to, load->scope, &err)) fail(load, &err);
    count_fill(load);
}

void qdp_load_fill(qdp_load *load, int64_t fill) {
    qdp_bays *bays = load->bays;
    qdp_slots *slots = pipeline_of(bays)->slots;
    int64_t place = fill * load->fill_bytes,
            bytes = qdp_min(load->fill_bytes, load->manifest.upload_bytes - place);
    qdp_parcel parcel = {
        .block = {.position = place, .bytes = (size_t)bytes}, .deliver = upload, .owner = load};
    qdp_error err;
    int64_t began = qdp_now();
    await_bays(bays, load->number - bays->count + 1, NULL);
    qdp_status rc = qdp_slots_acquire(slots, &parcel.slot, &err);
    bays->stall_time += qdp_now() - began;
    if (!rc) {
        parcel.memory = qdp_buffer_data(parcel.slot);
        qdp_file_begin_reads();
        rc = qdp_pq_read_load(&load->manifest, place, bytes, qdp_buffer_data(parcel.slot), &err);
        qdp_file_end_reads();
    }
    if (!rc) {
        qdp_courier_send(bays->courier, &parcel);
        return;
    }
    if (parcel.slot) qdp_slots_release(slots, parcel.slot, false);
    load->is_refused = true;
    count_fill(load);
}

/* ---- Writing ---- */

/* A block may be as long as the horizon allows, since it holds no values. */
static qdp_status write_rows(const qdp_load *load, qdp_sink *sink, qdp_error *err) {
    const qdp_dispatcher *dispatcher = load->bays->dispatcher;
    int64_t width = dispatcher->windows.width, least = dispatcher->windows.values / width;
    qdp_opened_rows opened = {.load = bay_of(load)->memory, .rows = load->manifest.rows};
    for (int64_t done = 0, rows; done < load->manifest.sizes.rows; done += rows) {
        int64_t row = load->first_row + done;
        rows = qdp_min(load->manifest.sizes.rows - done, qdp_max(least, dispatcher->horizon / width - row));
        qdp_block block = {.format = QDP_BLOCK_PAGES,
                           .position = row * width,
                           .count = rows * width,
                           .bytes = sizeof opened};
        void *memory;
        QDP_TRY(sink->reserve(sink, block, &memory, err));
        opened.rows.first_row = (uint32_t)done;
        memcpy(memory, &opened, sizeof opened);
        QDP_TRY(qdp_sink_commit(sink, memory, block.count, err));
    }
    return QDP_OK;
}

qdp_status qdp_load_write(qdp_load *load, qdp_sink *sink, qdp_error *err) {
    qdp_bays *bays = load->bays;
    qdp_buffer *is_refused = bay_of(load)->is_refused;
    int64_t began = qdp_now();
    await_bays(bays, load->number, load);
    qdp_status rc = load->is_refused ? QDP_OK : qdp_buffer_wait(is_refused, QDP_READ, NULL, err);
    bays->stall_time += qdp_now() - began;
    if (!rc && !load->is_refused) load->is_refused = *(const uint32_t *)qdp_buffer_data(is_refused) != 0;
    if (!rc && !load->is_refused) rc = write_rows(load, sink, err);

    qdp_mutex_lock(&bays->lock);
    QDP_ASSERT(bays->departed == load->number);
    bays->departed++;
    pthread_cond_broadcast(&bays->changed);
    pthread_mutex_unlock(&bays->lock);
    return rc;
}
