#include "sources/parquet/input.h"

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/error.h"
#include "base/size.h"
#include "base/system.h"

#define LARGEST_EXTENT (4 * QDP_MIB)
#define SMALLEST_EXTENT (64 * QDP_KIB)
#define AHEAD_BYTES (8 * LARGEST_EXTENT)

typedef struct qdp_pq_extent {
    int64_t offset, end;
    uint8_t *data;
    bool fetching;
    int users;
    struct qdp_pq_extent *older;
} extent;

void qdp_pq_input_init(qdp_pq_input *input, qdp_file *file) {
    *input = (qdp_pq_input){.file = qdp_file_retain(file)};
    qdp_mutex_init(&input->lock);
    qdp_cond_init(&input->fetched);
}

void qdp_pq_input_clear(qdp_pq_input *input) {
    for (extent *e = input->held; e; e = e->older) qdp_bulk_free(e->data);
    free(input->extents);
    pthread_mutex_destroy(&input->lock);
    pthread_cond_destroy(&input->fetched);
    qdp_file_release(input->file);
}

qdp_status qdp_pq_input_plan(qdp_pq_input *input, int64_t offset, int64_t bytes, size_t columns,
                             qdp_error *err) {
    if (!qdp_file_is_remote(input->file) || bytes == 0) return QDP_OK;
    int64_t end = offset + bytes, share = QDP_PQ_HELD_BYTES / 2 / (int64_t)columns;
    /* Each column's current extent must be held at once, unless the columns are so short that they share
     * extents. */
    int64_t limit = bytes <= share ? LARGEST_EXTENT : qdp_clamp(share, SMALLEST_EXTENT, LARGEST_EXTENT);
    if (input->extent_count) {
        extent *last = &input->extents[input->extent_count - 1];
        if (offset < last->end) return QDP_OK;
        /* Some writers put a chunk's metadata after it, and a small unwanted column is not worth a request.
         */
        if (offset - last->end <= 256 + bytes / 16 && end - last->offset <= limit) {
            last->end = end;
            return QDP_OK;
        }
    }
    for (int64_t step = qdp_ceil_div(bytes, qdp_ceil_div(bytes, limit)); offset < end; offset += step) {
        if (!qdp_grow(&input->extents, &input->extent_capacity, input->extent_count + 1, sizeof(extent)))
            return qdp_fail_alloc(err, input->extent_count * sizeof(extent));
        input->extents[input->extent_count++] =
            (extent){.offset = offset, .end = qdp_min(offset + step, end)};
    }
    return QDP_OK;
}

/* The first extent that ends after `offset`, or NULL. */
static extent *find_extent(const qdp_pq_input *input, int64_t offset) {
    size_t low = 0, high = input->extent_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (input->extents[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < input->extent_count ? &input->extents[low] : NULL;
}

static void drop_old_extents(qdp_pq_input *input) {
    int64_t newer_bytes = 0;
    for (extent **link = &input->held; *link;) {
        extent *e = *link;
        if (newer_bytes + e->end - e->offset > QDP_PQ_HELD_BYTES && !e->users) {
            *link = e->older;
            qdp_bulk_free(e->data);
            e->data = NULL;
        } else {
            newer_bytes += e->end - e->offset;
            link = &e->older;
        }
    }
}

/* Gives up the lock while it reads. */
static qdp_status fetch(qdp_pq_input *input, extent *e, qdp_error *err) {
    size_t bytes = (size_t)(e->end - e->offset);
    e->fetching = true;
    pthread_mutex_unlock(&input->lock);
    uint8_t *data = qdp_bulk_alloc(bytes);
    qdp_status rc =
        data ? qdp_file_read(input->file, e->offset, bytes, data, err) : qdp_fail_alloc(err, bytes);
    pthread_mutex_lock(&input->lock);
    e->fetching = false;
    pthread_cond_broadcast(&input->fetched);
    if (rc)
        qdp_bulk_free(data);
    else
        e->data = data;
    return rc;
}

static qdp_status hold(qdp_pq_input *input, extent *e, qdp_error *err) {
    pthread_mutex_lock(&input->lock);
    while (e->fetching) pthread_cond_wait(&input->fetched, &input->lock);
    bool was_held = e->data;
    qdp_status rc = was_held ? QDP_OK : fetch(input, e, err);
    if (!rc) {
        extent **link = &input->held;
        while (was_held && *link != e) link = &(*link)->older;
        if (was_held) *link = e->older;
        e->older = input->held;
        input->held = e;
        e->users++;
        if (!was_held) drop_old_extents(input);
    }
    pthread_mutex_unlock(&input->lock);
    return rc;
}

static qdp_status read_extent(qdp_pq_input *input, extent *e, int64_t offset, int64_t bytes, void *out,
                              qdp_error *err) {
    QDP_TRY(hold(input, e, err));
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an extent with a user is never dropped
    memcpy(out, e->data + (offset - e->offset), (size_t)bytes);
    pthread_mutex_lock(&input->lock);
    e->users--;
    pthread_mutex_unlock(&input->lock);
    return QDP_OK;
}

qdp_status qdp_pq_input_read(qdp_pq_input *input, int64_t offset, int64_t bytes, void *out, qdp_error *err) {
    for (int64_t done = 0, count; done < bytes; done += count) {
        int64_t at = offset + done;
        extent *e = find_extent(input, at);
        if (!e || e->offset > at)
            return qdp_file_read(input->file, at, (size_t)(bytes - done), (char *)out + done, err);
        count = qdp_min(bytes - done, e->end - at);
        QDP_TRY(read_extent(input, e, at, count, (char *)out + done, err));
    }
    return QDP_OK;
}

int64_t qdp_pq_input_ahead(const qdp_pq_input *input, int64_t offset, int64_t end, int64_t *asked) {
    const extent *e = find_extent(input, qdp_max(offset, *asked));
    if (!e || e->offset >= qdp_min(end, offset + AHEAD_BYTES)) return -1;
    *asked = e->end;
    return e->offset;
}
