/* The scan operations of qdp_source_ops, for a qdp_arrow_table. */
#ifndef QDP_SOURCES_ARROW_SCAN_H
#define QDP_SOURCES_ARROW_SCAN_H

#include "sources/source.h"

qdp_status qdp_arrow_scan_begin(qdp_source *source, const qdp_scan_request *request, void **out,
                                qdp_error *err);
qdp_status qdp_arrow_scan_next(void *opaque, qdp_piece *piece, bool *done, qdp_error *err);
qdp_status qdp_arrow_scan_read(void *opaque, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                               qdp_error *err);
void qdp_arrow_scan_end(void *opaque);

#endif
