/* Gzip files. One can only be decoded from its start, so it is unpacked once into a temporary file, which
 * threads and shuffles then read by range like any other. */
#ifndef QDP_SOURCES_GZIP_H
#define QDP_SOURCES_GZIP_H

#include "sources/file.h"

/* Makes the file hold what it unpacks to. Nothing else may be using it. On failure it is unchanged. */
qdp_status qdp_gzip_unpack(qdp_file *file, qdp_error *err);

#endif
