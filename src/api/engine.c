/* Engines, and their cores: the threads and memory that outlive them while states or loaders do. */
#include <strings.h>

#include "api/core.h"
#include "backends/backends.h"
#include "base/alloc.h"
#include "base/bulk.h"
#include "base/size.h"
#include "base/system.h"
#include "pipeline/constants.h"
#include "pipeline/slots.h"
#include "pipeline/verdict.h"
#include "pipeline/windows.h"

enum { MOST_THREADS = 1024 };
/* A GPU takes 0.1 ms or more to pass over this much, beside which a launch costs little. */
#define SCRATCH_BYTES (256 * QDP_MIB)

struct qdp_engine {
    qdp_engine_options options;
    int device;
    _Atomic(qdp_core *) core;
};

static const qdp_engine_options defaults = {.struct_size = sizeof defaults,
                                            .commit_commands = 16,
                                            .commit_bytes = 8 * QDP_MIB,
                                            .pinned_bytes = 128 * QDP_MIB,
                                            .staging_bytes = 512 * QDP_MIB,
                                            .cache_bytes = SIZE_MAX};

const char *qdp_version(void) { return QDP_VERSION; }

void qdp_engine_options_init(qdp_engine_options *opt, size_t struct_size) {
    qdp_struct_init(opt, struct_size, &defaults, sizeof defaults);
}

qdp_status qdp_device_describe(int device, qdp_device_info *info, qdp_error *err) {
    qdp_device_info full = {0};
    QDP_TRY(qdp_cuda_describe(device, &full, err));
    qdp_struct_write(info, &full, sizeof full);
    return QDP_OK;
}

/* -1 if there is none. */
static int first_usable_gpu(void) {
    int count = qdp_device_count(NULL);
    qdp_device_info info;
    for (int index = 0; index < count; index++)
        if (qdp_cuda_describe(index, &info, NULL) == QDP_OK) return index;
    return -1;
}

static qdp_status parse_device(const char *name, int *device, qdp_error *err) {
    const char *digits = name && strncasecmp(name, "cuda:", 5) == 0 ? name + 5 : "";
    size_t length = strlen(digits);
    if (!name)
        *device = first_usable_gpu();
    else if (strcasecmp(name, "cpu") == 0)
        *device = -1;
    else if (strcasecmp(name, "cuda") == 0)
        *device = 0;
    else if (length > 0 && length < 6 && strspn(digits, "0123456789") == length)
        *device = (int)strtol(digits, NULL, 10);
    else
        return qdp_fail(err, QDP_ERR_ARGUMENT, "unknown device '%s'; use 'cpu', 'cuda' or 'cuda:N'",
                        qdp_printable_string(name).text);
    return QDP_OK;
}

static int64_t as_signed(size_t bytes) { return bytes > INT64_MAX / 8 ? INT64_MAX / 8 : (int64_t)bytes; }

static qdp_status check_options(const qdp_engine_options *opt, qdp_error *err) {
    if (opt->threads < 0 || opt->threads > MOST_THREADS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "threads is %d; need 0 to %d", opt->threads, MOST_THREADS);
    if (opt->commit_commands < 1 || opt->commit_bytes < 1)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "commit_commands is %d and commit_bytes %zu; need at least 1 each",
                        opt->commit_commands, opt->commit_bytes);
    if ((unsigned)opt->unpack > QDP_UNPACK_ALWAYS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "unpack is %d, which is no qdp_unpacking", (int)opt->unpack);
    if (opt->pinned_bytes < QDP_BLOCK_BYTES)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "pinned_bytes is %zu, which leaves the pool of slots empty; need at least %zu",
                        opt->pinned_bytes, QDP_BLOCK_BYTES);
    if (as_signed(opt->staging_bytes) < QDP_LEAST_STAGING_BYTES)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "staging_bytes is %zu; need at least %" PRId64,
                        opt->staging_bytes, QDP_LEAST_STAGING_BYTES);
    return QDP_OK;
}

static qdp_runtime_options runtime_options(const qdp_engine_options *opt, const qdp_backend *backend) {
    /* Cached host memory is taken from every other process too. */
    const int64_t host_cache = 4 * QDP_GIB;
    int64_t share = backend->total_bytes / 4,
            limit = opt->memory_limit ? as_signed(opt->memory_limit) : INT64_MAX;
    int64_t cache = opt->cache_bytes != SIZE_MAX ? as_signed(opt->cache_bytes)
                    : backend->device < 0        ? qdp_min(share, host_cache)
                                                 : share;
    return (qdp_runtime_options){
        .commit_commands = opt->commit_commands,
        .commit_bytes = as_signed(opt->commit_bytes),
        .flight_bundles = 256,
        .flight_bytes = share / 2,
        .memory_limit = {[QDP_MEM_DEVICE] = limit, [QDP_MEM_PINNED] = INT64_MAX, [QDP_MEM_HOST] = INT64_MAX},
        .cache_limit = {[QDP_MEM_DEVICE] = cache, [QDP_MEM_HOST] = qdp_min(cache, host_cache / 4)}};
}

static qdp_status core_create(const qdp_engine_options *opt, int device, qdp_core **out, qdp_error *err) {
    qdp_core *core = qdp_calloc(1, sizeof *core);
    if (!core) return qdp_fail_alloc(err, sizeof *core);
    core->device = device;
    core->generation = qdp_fork_generation();
    atomic_init(&core->references, 1);
    qdp_pipeline *pipeline = &core->pipeline;
    pipeline->staging_bytes = as_signed(opt->staging_bytes);
    pipeline->scratch_bytes = SCRATCH_BYTES;
    pipeline->unpacking = opt->unpack;
    if (opt->memory_limit) {
        int64_t share = as_signed(opt->memory_limit) / 4;
        pipeline->staging_bytes = qdp_clamp(share, QDP_LEAST_STAGING_BYTES, pipeline->staging_bytes);
        pipeline->scratch_bytes = qdp_min(share, SCRATCH_BYTES);
    }
    int threads = opt->threads ? opt->threads : (int)qdp_min(qdp_usable_cores(), MOST_THREADS);
    int slots = (int)qdp_min(as_signed(opt->pinned_bytes) / (int64_t)QDP_BLOCK_BYTES, 4 * threads);

    qdp_backend *backend;
    qdp_status rc = device < 0 ? qdp_cpu_backend_create(threads, &backend, err)
                               : qdp_cuda_backend_create(device, &backend, err);
    if (!rc) {
        qdp_runtime_options limits = runtime_options(opt, backend);
        rc = qdp_runtime_create(backend, &limits, &pipeline->runtime, err);
    }
    if (!rc) rc = qdp_workers_create(threads, &pipeline->workers, err);
    if (!rc) rc = qdp_verdicts_create(pipeline->runtime, &pipeline->verdicts, err);
    if (!rc) rc = qdp_constants_cache_create(&pipeline->constants, err);
    if (!rc && device >= 0) rc = qdp_slots_create(pipeline->runtime, slots, &pipeline->slots, err);
    if (!rc && device >= 0) rc = backend->ops->lane_create(backend, &core->stream, err);
    if (rc)
        qdp_core_release(core);
    else
        *out = core;
    return rc;
}

qdp_core *qdp_core_retain(qdp_core *core) {
    atomic_fetch_add_explicit(&core->references, 1, memory_order_relaxed);
    return core;
}

bool qdp_core_is_inherited(const qdp_core *core) { return core->generation != qdp_fork_generation(); }

static void core_destroy(qdp_core *core) {
    qdp_pipeline *pipeline = &core->pipeline;
    qdp_constants_cache_destroy(pipeline->constants);
    if (pipeline->runtime) {
        qdp_runtime_drain(pipeline->runtime);
        qdp_runtime_collect(pipeline->runtime);
        qdp_backend *backend = qdp_runtime_backend(pipeline->runtime);
        if (core->stream) backend->ops->lane_destroy(backend, core->stream);
    }
    qdp_slots_destroy(pipeline->slots);
    qdp_verdicts_destroy(pipeline->verdicts);
    qdp_runtime_destroy(pipeline->runtime);
    qdp_workers_destroy(pipeline->workers);
    qdp_bulk_trim();
    free(core);
}

void qdp_core_release(qdp_core *core) {
    if (core && !qdp_core_is_inherited(core) && --core->references == 0) core_destroy(core);
}

static _Atomic(qdp_core *) orphans;

void qdp_core_release_quietly(qdp_core *core) {
    if (core->device < 0) {
        qdp_core_release(core);
    } else if (--core->references == 0) {
        core->next_orphan = orphans;
        while (!atomic_compare_exchange_weak(&orphans, &core->next_orphan, core)) continue;
    }
}

static void destroy_orphans(void) {
    for (qdp_core *core = orphans ? atomic_exchange(&orphans, NULL) : NULL, *next; core; core = next) {
        next = core->next_orphan;
        if (!qdp_core_is_inherited(core)) core_destroy(core);
    }
}

qdp_status qdp_engine_create(const qdp_engine_options *opt, qdp_engine **out, qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    qdp_engine_options options = defaults;
    qdp_core *core;
    int device;
    QDP_TRY(qdp_struct_read(opt, &options, sizeof options, "qdp_engine_options", err));
    QDP_TRY(check_options(&options, err));
    QDP_TRY(parse_device(options.device, &device, err));
    QDP_TRY(core_create(&options, device, &core, err));

    qdp_engine *engine = qdp_calloc(1, sizeof *engine);
    if (!engine) {
        qdp_core_release(core);
        return qdp_fail_alloc(err, sizeof *engine);
    }
    options.device = NULL;
    engine->options = options;
    engine->device = device;
    engine->core = core;
    *out = engine;
    return QDP_OK;
}

qdp_status qdp_engine_enter(qdp_engine *engine, qdp_core **core, qdp_error *err) {
    QDP_TRY(qdp_require(engine, "the engine", err));
    destroy_orphans();
    qdp_core *fresh;
    if (qdp_core_is_inherited(*core = engine->core)) {
        QDP_TRY(core_create(&engine->options, engine->device, &fresh, err));
        if (!atomic_compare_exchange_strong(&engine->core, core, fresh)) qdp_core_release(fresh);
        *core = engine->core;
    }
    return QDP_OK;
}

static void trim(qdp_core *core, bool for_good) {
    destroy_orphans();
    if (core->pipeline.slots) qdp_slots_trim(core->pipeline.slots);
    qdp_constants_cache_clear(core->pipeline.constants);
    qdp_runtime_trim(core->pipeline.runtime, for_good);
    qdp_workers_trim(core->pipeline.workers);
    qdp_bulk_trim();
}

void qdp_engine_trim(qdp_engine *engine) {
    if (engine && !qdp_core_is_inherited(engine->core)) trim(engine->core, false);
}

void qdp_engine_destroy(qdp_engine *engine) {
    if (!engine) return;
    qdp_core *core = engine->core;
    if (!qdp_core_is_inherited(core)) {
        qdp_runtime_drain(core->pipeline.runtime);
        trim(core, true);
        qdp_core_release(core);
    }
    free(engine);
}

int qdp_engine_device(const qdp_engine *engine) { return engine ? engine->device : -1; }
void *qdp_engine_borrow_stream(qdp_engine *engine) { return engine ? engine->core->stream : NULL; }

qdp_status qdp_core_create_on_cpu(int threads, qdp_core **core, qdp_error *err) {
    qdp_engine *engine;
    qdp_engine_options options;
    qdp_engine_options_init(&options, sizeof options);
    options.device = "cpu";
    options.threads = threads;
    QDP_TRY(qdp_engine_create(&options, &engine, err));
    qdp_status rc = qdp_engine_enter(engine, core, err);
    if (!rc) qdp_core_retain(*core);
    qdp_engine_destroy(engine);
    return rc;
}
