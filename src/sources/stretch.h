/* A scan of some of a source's rows, within a scan of another. It stays open until its last piece is read, so
 * the pieces of several stretches are read side by side. */
#ifndef QDP_SOURCES_STRETCH_H
#define QDP_SOURCES_STRETCH_H

#include "sources/source.h"

typedef struct qdp_stretch qdp_stretch;

qdp_status qdp_stretch_begin(qdp_source *source, const qdp_scan_request *request, qdp_stretch **out,
                             qdp_error *err);
/* For one that has not reached its end. Accepts NULL. */
void qdp_stretch_release(qdp_stretch *stretch);

/* As scan_next: sets the piece's position and object, and leaves its words to the caller. At the end the
 * object is NULL, and so is *stretch. */
qdp_status qdp_stretch_next(qdp_stretch **stretch, qdp_piece *piece, qdp_error *err);
/* As scan_read. */
qdp_status qdp_stretch_read(const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink, qdp_error *err);

/* A whole stretch, on the calling thread. */
qdp_status qdp_stretch_read_all(qdp_source *source, const qdp_scan_request *request, qdp_scratch *scratch,
                                qdp_sink *sink, qdp_error *err);

#endif
