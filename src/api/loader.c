/* The loader's public functions: validation and ownership around pipeline/loader. */
#include "api/plans.h"
#include "base/alloc.h"
#include "encodings/transform.h"
#include "pipeline/loader/checkpoint.h"
#include "sources/formats.h"
#include "sources/reading.h"

struct qdp_loader {
    qdp_core *core;
    qdp_batches batches;
    qdp_progress progress;
    qdp_array labels; /* the caller's, to be released */
    qdp_identity identity;
    bool has_fingerprint;
};

static const qdp_loader_options defaults = {.struct_size = sizeof defaults,
                                            .world_size = 1,
                                            .worker_count = 1,
                                            .prefetch = -1,
                                            .shuffle_bytes = 512 * QDP_MIB};

void qdp_loader_options_init(qdp_loader_options *opt, size_t struct_size) {
    qdp_struct_init(opt, struct_size, &defaults, sizeof defaults);
}

static qdp_status check_share(const char *name, int index, const char *count_name, int count,
                              qdp_error *err) {
    if (count < 1) return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is %d; need at least 1", count_name, count);
    if (index >= 0 && index < count) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is %d; with a %s of %d it must be from 0 to %d", name, index,
                    count_name, count, count - 1);
}

static qdp_status check_options(const qdp_loader_options *opt, qdp_error *err) {
    if (opt->batch_size < 1)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "batch_size is %" PRId64 "; need at least 1", opt->batch_size);
    if (opt->prefetch < -1)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "prefetch is %d; need 0 or more, or -1 for the default",
                        opt->prefetch);
    if (opt->order_version < 0 || opt->order_version > 1)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "order_version is %d; need 1, or 0 for the newest",
                        opt->order_version);
    QDP_TRY(check_share("rank", opt->rank, "world_size", opt->world_size, err));
    return check_share("worker", opt->worker, "worker_count", opt->worker_count, err);
}

static qdp_status read_labels(const qdp_array *given, qdp_array *full, qdp_memory *memory, qdp_error *err) {
    QDP_TRY(qdp_array_read(given, "labels", full, memory, err));
    if (memory->device >= 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the labels must be in host memory");
    if (full->ndim == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the labels are one number; need one per row");
    if (full->ndim == 1) memory->view = qdp_view_as_column(&memory->view);
    return memory->view.width ? QDP_OK : qdp_fail(err, QDP_ERR_DATA, "each row's labels are empty");
}

/* ---- Life ---- */

static qdp_status adopt_job(qdp_loader *loader, qdp_source *source, const qdp_encode_options *encode,
                            qdp_error *err) {
    qdp_job job;
    QDP_TRY(qdp_job_prepare(loader->core, source, encode, 0, &job, err));
    qdp_batches *batches = &loader->batches;
    batches->pipeline = &loader->core->pipeline;
    batches->source = qdp_source_retain(job.source);
    qdp_status rc = qdp_plan_encoding(loader->core, &job, &batches->plan, err);
    batches->stream = job.options.stream;
    batches->wait = job.options.wait;
    loader->progress = job.progress;
    loader->identity.encoding = job.encoding;
    loader->identity.options = qdp_checkpoint_hash_options(&job.options);
    if (job.transform) loader->identity.options += job.transform->hash;
    qdp_job_clear(&job);
    if (rc || !job.options.out) return rc;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "a loader takes no `out`: each batch has its own memory");
}

static qdp_status set_up(qdp_loader *loader, qdp_engine *engine, qdp_source *source,
                         const qdp_encode_options *encode, const qdp_memory *labels, qdp_error *err) {
    qdp_batches *batches = &loader->batches;
    qdp_core *core;
    qdp_status rc = qdp_engine_enter(engine, &core, err);
    if (rc) {
        qdp_refuse_weights(encode);
        return rc;
    }
    loader->core = qdp_core_retain(core);
    QDP_TRY(adopt_job(loader, source, encode, err));
    return qdp_batches_open(batches, labels, &loader->progress, err);
}

/* Accepts a half-built loader. */
static void discard(qdp_loader *loader) {
    qdp_batches_close(&loader->batches);
    qdp_source_destroy(loader->batches.source);
    qdp_plan_release(loader->batches.plan);
    qdp_array_release(&loader->labels);
    if (loader->core) qdp_runtime_collect(loader->core->pipeline.runtime);
    qdp_core_release(loader->core);
    free(loader);
}

qdp_status qdp_loader_create(qdp_engine *engine, qdp_source *source, const qdp_encode_options *encode,
                             const qdp_loader_options *opt, qdp_loader **out, qdp_error *err) {
    qdp_loader_options options = defaults;
    qdp_array labels = {0};
    qdp_memory label_memory;
    qdp_loader *loader = NULL;
    if (out) *out = NULL;
    qdp_refuse_out(encode);
    qdp_status rc = qdp_struct_read(opt, &options, sizeof options, "qdp_loader_options", err);
    if (!rc && options.labels) rc = read_labels(options.labels, &labels, &label_memory, err);
    if (!rc && !out) rc = qdp_fail(err, QDP_ERR_ARGUMENT, "the place for the loader is NULL");
    if (!rc) rc = check_options(&options, err);
    if (!rc && !(loader = qdp_calloc(1, sizeof *loader))) rc = qdp_fail_alloc(err, sizeof *loader);
    if (rc) {
        qdp_refuse_weights(encode);
        qdp_array_release(&labels);
        return rc;
    }
    loader->labels = labels;
    loader->batches.options = options;
    loader->batches.options.labels = NULL;
    if ((rc = set_up(loader, engine, source, encode, options.labels ? &label_memory : NULL, err)))
        discard(loader);
    else
        *out = loader;
    return rc;
}

void qdp_loader_destroy(qdp_loader *loader) {
    if (loader && !qdp_core_is_inherited(loader->core)) discard(loader);
}

static qdp_status enter(qdp_loader *loader, qdp_error *err) {
    QDP_TRY(qdp_require(loader, "the loader", err));
    if (qdp_core_is_inherited(loader->core))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "this loader was made before a fork, and its threads stayed with the parent; "
                        "make a new one in this process");
    return QDP_OK;
}

/* ---- Batches ---- */

void qdp_loader_describe(const qdp_loader *loader, qdp_loader_info *info) {
    if (!loader || !info) return;
    const qdp_batches *batches = &loader->batches;
    qdp_loader_info full = {.steps = batches->is_stream ? -1 : batches->schedule.steps.count,
                            .epoch = batches->epoch,
                            .step = batches->step,
                            .label_dtype = batches->labels.dtype,
                            .label_width = batches->labels.width,
                            .class_count = batches->labels.column.classes.count,
                            .order_version = batches->options.order_version,
                            .warning = batches->warning[0] ? batches->warning : NULL};
    qdp_struct_write(info, &full, sizeof full);
}

const char *qdp_loader_borrow_class(const qdp_loader *loader, size_t index, size_t *length) {
    return qdp_classes_borrow(loader ? &loader->batches.labels.column.classes : NULL, index, length);
}

qdp_status qdp_loader_next(qdp_loader *loader, qdp_states **states, const void **labels, qdp_error *err) {
    if (labels) *labels = NULL;
    QDP_TRY(qdp_require(states, "the place for the states", err));
    *states = NULL;
    QDP_TRY(enter(loader, err));
    qdp_batches *batches = &loader->batches;
    qdp_result result;
    QDP_TRY(qdp_batches_next(batches, &loader->progress, &result, err));
    if (!result.rows) return QDP_OK;
    qdp_status rc = qdp_states_adopt(loader->core, &result, states, err);
    if (rc) {
        qdp_batches_take_back(batches);
        return rc;
    }
    if (labels) *labels = batches->labels.batch;
    return QDP_OK;
}

void qdp_loader_pause(qdp_loader *loader) {
    if (enter(loader, NULL)) return;
    qdp_batches_pause(&loader->batches);
    qdp_runtime_collect(loader->core->pipeline.runtime);
}

qdp_status qdp_loader_set_epoch(qdp_loader *loader, int64_t epoch, qdp_error *err) {
    QDP_TRY(enter(loader, err));
    if (epoch < 0 || epoch > QDP_LAST_EPOCH)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the epoch is %" PRId64 "; it must be from 0 to 2^62", epoch);
    return qdp_batches_seek(&loader->batches, epoch, 0, err);
}

/* ---- Checkpoints ---- */

static qdp_status read_sample(void *arg, qdp_interval rows, void *values, qdp_error *err) {
    qdp_loader *loader = arg;
    qdp_source *slice, *on_host;
    QDP_TRY(qdp_open_slice(loader->batches.source, rows.first, rows.count, &slice, err));
    qdp_status rc =
        qdp_source_on_host(loader->core, slice, loader->batches.stream, &loader->progress, &on_host, err);
    qdp_source_destroy(slice);
    if (rc) return rc;
    rc =
        qdp_read_rows(on_host, 0, rows.count, loader->core->pipeline.workers, &loader->progress, values, err);
    qdp_source_destroy(on_host);
    if (rc && err->row >= 0) err->row += rows.first;
    return rc;
}

static qdp_status enter_checkpoint(qdp_loader *loader, const char *text, qdp_error *err) {
    QDP_TRY(enter(loader, err));
    QDP_TRY(qdp_require(text, "the checkpoint", err));
    if (loader->batches.is_stream) return qdp_fail_one_shot("a checkpoint", err);
    if (loader->has_fingerprint) return QDP_OK;
    const qdp_sampler sampler = {read_sample, loader, loader->core->pipeline.workers, &loader->progress};
    QDP_TRY(qdp_fingerprint_take(&loader->batches.labels, &sampler, &loader->identity.data, err));
    loader->has_fingerprint = true;
    return QDP_OK;
}

qdp_status qdp_loader_save(qdp_loader *loader, char *text, size_t bytes, qdp_error *err) {
    QDP_TRY(enter_checkpoint(loader, text, err));
    return qdp_checkpoint_write(&loader->batches, &loader->identity, text, bytes, err);
}

qdp_status qdp_loader_restore(qdp_loader *loader, const char *text, qdp_error *err) {
    QDP_TRY(enter_checkpoint(loader, text, err));
    return qdp_checkpoint_apply(&loader->batches, &loader->identity, text, err);
}
