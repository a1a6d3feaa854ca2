#include "stats.h"

static void print_time(FILE *out, const char *stage, double seconds, const char *remark) {
    print(out, "  %-9s %8.3f s  %s\n", stage, seconds, remark);
}

static void print_pool(FILE *out, const char *name, const qdp_pool_stats *pool) {
    print(out, "  %-9s peak %s, %" PRIu64 " allocations, %" PRIu64 " reuses\n", name,
          format_size((double)pool->peak_bytes).text, pool->allocations, pool->reuses);
}

/* The engine's stages run ahead of the command, so they limit it only for as long as it waits for them. */
static const char *find_limiting_stage(const qdp_stats *stats, const timings *spent) {
    if (spent->wait >= spent->write + spent->download) return stats->limiting_stage;
    return spent->write >= spent->download ? "write" : "download";
}

void print_stats(FILE *out, qdp_engine *engine, const timings *spent) {
    qdp_stats stats = {.struct_size = sizeof stats};
    qdp_engine_stats(engine, &stats);
    bool on_gpu = qdp_engine_device(engine) >= 0;
    print(out, "time\n");
    print_time(out, "total", spent->total, "from start to finish");
    print_time(out, "prepare", spent->prepare, "opening and counting the input, and starting the device");
    print_time(out, "read", stats.read_seconds, "reading and decoding, summed over threads");
    print_time(out, "stall", stats.stall_seconds, "readers waiting for room, summed over threads");
    print_time(out, "copy", stats.copy_seconds, "copying to the device");
    print_time(out, "compute", stats.compute_seconds, "encoding");
    if (on_gpu) print_time(out, "unpack", stats.unpack_seconds, "of that, decompressing Parquet pages");
    print_time(out, "overlap", stats.overlap_seconds, "copy and compute both busy");
    if (on_gpu) print_time(out, "download", spent->download, "copying states from the device");
    print_time(out, "write", spent->write, "writing the output");
    print(out, "work\n  %" PRIu64 " rows, %s in, %s out\n", stats.rows,
          format_size((double)stats.input_bytes).text, format_size((double)stats.output_bytes).text);
    if (on_gpu)
        print(out, "  %" PRIu64 " pages unpacked, %" PRIu64 " read again\n", stats.unpacked_pages,
              stats.reread_pages);
    print(out,
          "  %" PRIu64 " commands, %" PRIu64 " commits, %" PRIu64 " lane waits, %" PRIu64
          " host waits\npools\n",
          stats.commands, stats.commits, stats.lane_waits, stats.host_waits);
    print_pool(out, "device", &stats.device);
    print_pool(out, "pinned", &stats.pinned);
    print_pool(out, "host", &stats.host);
    print(out, "limiting stage: %s\n", find_limiting_stage(&stats, spent));
}
