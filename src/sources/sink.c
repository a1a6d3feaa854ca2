/* Writes any number of values to a sink, a block at a time. */
#include "sources/sink.h"

#include <string.h>

#include "base/error.h"
#include "base/size.h"

qdp_status qdp_sink_write(qdp_sink *sink, int64_t position, const void *values, int64_t count,
                          qdp_error *err) {
    for (int64_t done = 0, step; done < count; done += step) {
        void *block;
        step = qdp_min(count - done, qdp_sink_capacity(sink));
        size_t bytes = (size_t)step * sink->value_bytes;
        QDP_TRY(qdp_sink_reserve(sink, position + done, step, &block, err));
        if (values)
            memcpy(block, (const char *)values + (size_t)done * sink->value_bytes, bytes);
        else
            memset(block, 0, bytes);
        QDP_TRY(qdp_sink_commit(sink, block, step, err));
    }
    return QDP_OK;
}

static qdp_status reserve_shifted(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    qdp_shifted_sink *sink = (qdp_shifted_sink *)base;
    block.position += sink->shift;
    return sink->outer->reserve(sink->outer, block, memory, err);
}

static qdp_status commit_shifted(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    return qdp_sink_commit(((qdp_shifted_sink *)base)->outer, values, count, err);
}

qdp_shifted_sink qdp_sink_shift(qdp_sink *outer, int64_t shift) {
    return (qdp_shifted_sink){.base = {reserve_shifted, commit_shifted, outer->value_bytes, outer->formats},
                              .outer = outer,
                              .shift = shift};
}
