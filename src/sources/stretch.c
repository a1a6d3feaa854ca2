/* Counts a scan's holders, and ends it with the last. */
#include "sources/stretch.h"

#include "base/alloc.h"

struct qdp_stretch {
    const qdp_source_ops *ops;
    void *scan;
    atomic_int holders; /* its unread pieces, and one while it has more to give */
};

typedef struct {
    qdp_stretch *owner;
    qdp_piece piece;
} inner_piece;

qdp_status qdp_stretch_begin(qdp_source *source, const qdp_scan_request *request, qdp_stretch **out,
                             qdp_error *err) {
    qdp_stretch *stretch = qdp_malloc(sizeof *stretch);
    *out = NULL;
    if (!stretch) return qdp_fail_alloc(err, sizeof *stretch);
    *stretch = (qdp_stretch){.ops = source->ops, .holders = 1};
    qdp_status rc = source->ops->scan_begin(source, request, &stretch->scan, err);
    if (rc)
        free(stretch);
    else
        *out = stretch;
    return rc;
}

void qdp_stretch_release(qdp_stretch *stretch) {
    if (!stretch || atomic_fetch_sub(&stretch->holders, 1) > 1) return;
    stretch->ops->scan_end(stretch->scan);
    free(stretch);
}

qdp_status qdp_stretch_next(qdp_stretch **stretch, qdp_piece *piece, qdp_error *err) {
    inner_piece *inner = qdp_calloc(1, sizeof *inner);
    piece->object = NULL;
    if (!inner) return qdp_fail_alloc(err, sizeof *inner);
    bool done = false;
    qdp_status rc = (*stretch)->ops->scan_next((*stretch)->scan, &inner->piece, &done, err);
    piece->position = inner->piece.position;
    if (!rc && !done) {
        inner->owner = *stretch;
        atomic_fetch_add(&inner->owner->holders, 1);
        piece->object = inner;
        return QDP_OK;
    }
    free(inner);
    if (rc) return rc;
    qdp_stretch_release(*stretch);
    *stretch = NULL;
    return QDP_OK;
}

qdp_status qdp_stretch_read(const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink, qdp_error *err) {
    inner_piece *inner = piece->object;
    qdp_status rc = inner->owner->ops->scan_read(inner->owner->scan, &inner->piece, scratch, sink, err);
    qdp_stretch_release(inner->owner);
    free(inner);
    return rc;
}

qdp_status qdp_stretch_read_all(qdp_source *source, const qdp_scan_request *request, qdp_scratch *scratch,
                                qdp_sink *sink, qdp_error *err) {
    qdp_stretch *stretch;
    qdp_status rc = qdp_stretch_begin(source, request, &stretch, err);
    while (!rc && stretch) {
        qdp_piece piece;
        rc = qdp_stretch_next(&stretch, &piece, err);
        if (piece.object) rc = qdp_stretch_read(&piece, scratch, sink, err);
    }
    qdp_stretch_release(stretch);
    return rc;
}
