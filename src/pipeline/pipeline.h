/* What moving data needs of an engine. */
#ifndef QDP_PIPELINE_PIPELINE_H
#define QDP_PIPELINE_PIPELINE_H

#include "base/workers.h"
#include "runtime/runtime.h"

typedef struct qdp_slots qdp_slots;
typedef struct qdp_verdict qdp_verdict;
typedef struct qdp_verdicts qdp_verdicts;
typedef struct qdp_constants_cache qdp_constants_cache;

typedef struct {
    _Atomic int64_t calls, rows, input_bytes, output_bytes;
    _Atomic int64_t wall_time, read_time, stall_time;
    _Atomic int64_t uploaded_bytes, unpacked_pages, reread_pages;
    _Atomic int64_t read_time_each; /* read_time over the readers that shared it */
} qdp_meter;

typedef struct {
    qdp_runtime *runtime;
    qdp_workers *workers;
    qdp_slots *slots; /* NULL where the host can write to device memory */
    qdp_verdicts *verdicts;
    qdp_constants_cache *constants;
    int64_t staging_bytes; /* for the windows of one feed */
    int64_t scratch_bytes; /* for its temporaries and its kernels' scratch */
    qdp_unpacking unpacking;
    qdp_meter meter;
} qdp_pipeline;

#endif
