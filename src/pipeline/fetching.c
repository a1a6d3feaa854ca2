/* Sizes the windows for fetched rows and takes them in turn, and fetches from pinned memory. */
#include "pipeline/fetching.h"

#include "base/size.h"

/* A smaller array is copied to a slot in about the time that the wait for its upload would take. */
#define LEAST_PINNED_BYTES (256 * QDP_KIB)
/* Gathered rows are still in the GPU's cache when the plan reads them. */
#define GATHERED_WINDOW (16 * QDP_MIB)
/* The link idles for about 15 µs between two copies, so they are large. But the last one's kernels overlap
 * with nothing, so a batch has several. */
#define SMALL_UPLOAD (8 * QDP_MIB)
#define LARGE_UPLOAD (48 * QDP_MIB)
enum { LEAST_UPLOADS = 4 };

static int64_t value_bytes(const qdp_route *route) { return (int64_t)qdp_dtype_size(route->source->dtype); }

/* For all the windows. The rest is left for the kernels' scratch and the pool's rounding. */
static int64_t room_in_values(const qdp_route *route) {
    return route->pipeline->staging_bytes / 4 * 3 / value_bytes(route);
}

static int64_t most_window_values(const qdp_route *route) { return room_in_values(route) / LEAST_UPLOADS; }

/* By the first batch, which no later one exceeds by much. */
static void size_windows(qdp_fetching *fetching, const qdp_feed_batch *batch) {
    const qdp_route *route = batch->route;
    int64_t width = route->source->width, total = batch->result.rows * width;
    int64_t upload_bytes = qdp_clamp(total / LEAST_UPLOADS * value_bytes(route), SMALL_UPLOAD, LARGE_UPLOAD);
    int64_t values = qdp_min((fetching->pinned ? upload_bytes : GATHERED_WINDOW) / value_bytes(route),
                             most_window_values(route));
    if (fetching->splits_rows)
        fetching->window_values = values - values % QDP_PART_GRAIN;
    else
        fetching->window_values = qdp_clamp(values / width, 1, batch->result.rows) * width;
    int64_t count = qdp_min(room_in_values(route) / fetching->window_values, QDP_MOST_FETCHED_WINDOWS);
    fetching->window_count = fetching->pinned ? (int)count : 1;
}

static qdp_status upload(void *pinned, qdp_fetch *fetch, qdp_progress *progress, qdp_error *err) {
    (void)progress;
    const qdp_route *route = fetch->route;
    int64_t bytes = fetch->count * value_bytes(route);
    qdp_command copy = qdp_copy_command(QDP_LANE_COPY, (qdp_range){fetch->window, 0, bytes},
                                        (qdp_range){pinned, fetch->position * value_bytes(route), bytes});
    route->pipeline->meter.uploaded_bytes += bytes;
    return qdp_queue_append(route->queue, &copy, 1, err);
}

qdp_status qdp_fetching_try_pinned(qdp_fetching *fetching, const qdp_route *route, qdp_error *err) {
    qdp_source *source = route->source;
    qdp_backend *backend = qdp_runtime_backend(route->pipeline->runtime);
    if (!source->memory || !backend->ops->is_pinned) return QDP_OK;
    int64_t bytes = source->rows * source->width * value_bytes(route);
    if (bytes < LEAST_PINNED_BYTES || !qdp_view_is_packed(&source->memory->view)) return QDP_OK;
    bool splits_rows = source->width > most_window_values(route);
    if (splits_rows && !qdp_plan_takes_parts(route->plan)) return QDP_OK;
    if (!backend->ops->is_pinned(backend, source->memory->data, (size_t)bytes)) return QDP_OK;

    qdp_buffer *pinned;
    qdp_loan loan = {.data = (void *)source->memory->data,
                     .bytes = bytes,
                     .foreign = true,
                     .release = qdp_source_release_owner,
                     .owner = qdp_source_retain(source)};
    QDP_TRY(qdp_buffer_wrap(route->pipeline->runtime, &loan, &pinned, err));
    *fetching = (qdp_fetching){.fetch = upload, .arg = pinned, .pinned = pinned, .splits_rows = splits_rows};
    return QDP_OK;
}

void qdp_fetching_clear(qdp_fetching *fetching) {
    for (int i = 0; i < fetching->window_count; i++) qdp_buffer_release(fetching->windows[i]);
    qdp_buffer_release(fetching->pinned);
}

/* Where the result leaves little room, fewer windows still do the job. */
static qdp_status take_window(qdp_fetching *fetching, const qdp_route *route, qdp_buffer **out,
                              qdp_error *err) {
    qdp_buffer **window = &fetching->windows[fetching->turn];
    qdp_status rc = QDP_OK;
    if (!*window)
        rc = qdp_buffer_create(route->pipeline->runtime, QDP_MEM_DEVICE,
                               fetching->window_values * value_bytes(route), window, err);
    if (rc == QDP_ERR_MEMORY && fetching->turn > 0) {
        fetching->window_count = fetching->turn;
        fetching->turn = 0;
    } else if (rc) {
        return rc;
    }
    *out = fetching->windows[fetching->turn];
    fetching->turn = (fetching->turn + 1) % fetching->window_count;
    return QDP_OK;
}

qdp_status qdp_fetching_run(qdp_fetching *fetching, qdp_feed_batch *batch, qdp_progress *progress,
                            qdp_error *err) {
    const qdp_route *route = batch->route;
    if (!fetching->window_values) size_windows(fetching, batch);
    int64_t width = route->source->width, position = batch->result.first_row * width + batch->queued;
    int64_t row = position / width, rows = qdp_min(qdp_feed_batch_end(batch) - row, route->group_rows);
    int64_t wanted = fetching->splits_rows ? width - position % width : rows * width;
    qdp_fetch fetch = {
        .route = route, .position = position, .count = qdp_min(wanted, fetching->window_values)};
    QDP_TRY(take_window(fetching, route, &fetch.window, err));
    QDP_TRY(fetching->fetch(fetching->arg, &fetch, progress, err));

    qdp_range input = {fetch.window, 0, fetch.count * value_bytes(route)};
    if (fetching->splits_rows) {
        qdp_view part = qdp_view_packed(route->source->dtype, 1, fetch.count);
        return qdp_feed_batch_store_part(batch, row, position % width, &part, input, err);
    }
    qdp_view view = qdp_view_packed(route->source->dtype, fetch.count / width, width);
    return qdp_feed_batch_run(batch, row, &view, input, err);
}
