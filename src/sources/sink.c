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
