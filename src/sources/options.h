/* The reading options. Formats may take it that they have passed this check. */
#ifndef QDP_SOURCES_OPTIONS_H
#define QDP_SOURCES_OPTIONS_H

#include <qdp/qdp.h>

qdp_status qdp_source_options_check(const qdp_source_options *opt, qdp_error *err);

#endif
