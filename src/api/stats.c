/* An engine's totals, from its meter and its runtime. */
#include "api/core.h"

static double seconds(int64_t time) { return (double)time * 1e-9; }

/* The stage that was busy longest. */
static const char *limiting_stage(int64_t read, int64_t copy, int64_t compute) {
    if (read == 0 && copy == 0 && compute == 0) return "none";
    return read >= copy && read >= compute ? "read" : copy >= compute ? "copy" : "compute";
}

void qdp_engine_stats(qdp_engine *engine, qdp_stats *stats) {
    qdp_stats full = {.limiting_stage = "none"};
    qdp_core *core;
    if (qdp_engine_enter(engine, &core, NULL) == QDP_OK) {
        const qdp_meter *meter = &core->pipeline.meter;
        qdp_runtime_collect(core->pipeline.runtime);
        qdp_runtime_stats runtime = qdp_runtime_read_stats(core->pipeline.runtime);
        full = (qdp_stats){
            .calls = (uint64_t)meter->calls,
            .rows = (uint64_t)meter->rows,
            .input_bytes = (uint64_t)meter->input_bytes,
            .output_bytes = (uint64_t)meter->output_bytes,
            .commands = runtime.commands,
            .commits = runtime.commits,
            .lane_waits = runtime.lane_waits,
            .host_waits = runtime.host_waits,
            .wall_seconds = seconds(meter->wall_time),
            .read_seconds = seconds(meter->read_time),
            .stall_seconds = seconds(meter->stall_time),
            .copy_seconds = seconds(runtime.copy_time),
            .compute_seconds = seconds(runtime.compute_time),
            .overlap_seconds = seconds(runtime.overlap_time),
            .limiting_stage = limiting_stage(meter->read_time_each, runtime.copy_time, runtime.compute_time),
            .device = runtime.pools[QDP_MEM_DEVICE],
            .pinned = runtime.pools[QDP_MEM_PINNED],
            .host = runtime.pools[QDP_MEM_HOST],
            .unpacked_pages = (uint64_t)meter->unpacked_pages,
            .reread_pages = (uint64_t)meter->reread_pages,
            .unpack_seconds = seconds(runtime.unpack_time),
        };
    }
    qdp_struct_write(stats, &full, sizeof full);
}
