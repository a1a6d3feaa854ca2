/* The public functions of transforms, and how a source's transform becomes stages of a plan. */
#include "api/transform.h"

#include "api/chain.h"
#include "api/fill.h"
#include "base/dtype.h"
#include "encodings/transform.h"

qdp_status qdp_transform_create(const qdp_transform *before, const qdp_transform_step *step,
                                qdp_transform **out, qdp_error *err) {
    qdp_transform_step full = {0};
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_require(step, "the step", err));
    QDP_TRY(qdp_struct_read(step, &full, sizeof full, "qdp_transform_step", err));
    return qdp_transform_extend(before, &full, out, err);
}

/* ---- Sources ---- */

static void destroy(qdp_source *source) {
    qdp_source_destroy(source->plain);
    qdp_transform_destroy(source->transform);
}

static const qdp_source_ops ops = {.destroy = destroy};

static qdp_status check_fit(const qdp_source *plain, const qdp_transform *transform, qdp_error *err) {
    if (plain->transform)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the source has a transform already; make one of both with qdp_transform_create");
    if (qdp_dtype_is_complex(plain->dtype))
        return qdp_fail(err, QDP_ERR_DATA, "a transform takes real features, not %s",
                        qdp_dtype_name(plain->dtype));
    bool is_empty = plain->rows == 0 && plain->width == 0; /* which the call reports */
    if (is_empty || plain->width == qdp_transform_inputs(transform)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "the transform's width is %" PRId64 ", but the rows' width is %" PRId64,
                    qdp_transform_inputs(transform), plain->width);
}

qdp_status qdp_source_from_transform(qdp_source *plain, qdp_transform *transform, qdp_source **out,
                                     qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_require(plain, "the source", err));
    QDP_TRY(qdp_require(transform, "the transform", err));
    QDP_TRY(qdp_source_explain(qdp_source_plain(plain), check_fit(plain, transform, err), err));
    QDP_TRY(qdp_source_create(&ops, sizeof **out, plain->format, NULL, out, err));
    (*out)->plain = qdp_source_retain(plain);
    (*out)->transform = qdp_transform_retain(transform);
    (*out)->width = qdp_transform_outputs(transform);
    (*out)->dtype = QDP_FLOAT64;
    return QDP_OK;
}

qdp_status qdp_source_transform_like(const qdp_source *model, qdp_source **source, qdp_error *err) {
    if (!model->transform) return QDP_OK;
    qdp_source *plain = *source;
    qdp_status rc = qdp_source_from_transform(plain, model->transform, source, err);
    qdp_source_destroy(plain);
    return rc;
}

/* ---- Stages ---- */

static void release_step(void *step) { qdp_transform_destroy(((qdp_folded_step *)step)->owner); }

static qdp_status find_step(qdp_core *core, qdp_transform *transform, int index, qdp_constants *out,
                            qdp_error *err) {
    qdp_constants_key key = {{QDP_KERNEL_TRANSFORM, transform->id, (uint64_t)index}};
    *out = qdp_constants_find(&core->pipeline, &key);
    if (out->buffer) return QDP_OK;
    qdp_folded_step *step = &qdp_transform_retain(transform)->steps[index];
    qdp_constants_parts parts = {.host = step,
                                 .destroy = release_step,
                                 .data = step->values,
                                 .bytes = step->layout.count * (int64_t)sizeof(double)};
    return qdp_constants_add(&core->pipeline, &key, &parts, out, err);
}

qdp_status qdp_stage_transform(qdp_plan *plan, qdp_core *core, qdp_transform *transform,
                               qdp_operand_id features, qdp_error *err) {
    qdp_operand_id input = QDP_INPUT;
    for (int i = 0; i < transform->count; i++) {
        qdp_operand_id output = features;
        if (i + 1 < transform->count)
            output =
                qdp_plan_add_temporary(plan, (qdp_row_type){QDP_FLOAT64, transform->steps[i].layout.outputs});
        qdp_stage stage = {
            .kernel = QDP_KERNEL_TRANSFORM,
            .uses = {[QDP_BIND_INPUT] = qdp_reads(input), [QDP_BIND_OUTPUT] = qdp_writes(output)},
            .has_small_scratch = true};
        QDP_TRY(find_step(core, transform, i, &stage.constants, err));
        qdp_plan_add_stage(plan, &stage);
        input = output;
    }
    return QDP_OK;
}

qdp_status qdp_read_transformed(qdp_core *core, const qdp_source *source, void *stream,
                                qdp_progress *progress, double *values, qdp_error *err) {
    qdp_source *plain = source->plain;
    const qdp_encoder none = {.dtype = QDP_COMPLEX128};
    qdp_plan *plan;
    QDP_TRY(qdp_states_await(plain->states, QDP_READ, progress, err));
    QDP_TRY(qdp_plan_create(&none, (qdp_row_type){plain->dtype, plain->width},
                            (qdp_row_type){source->dtype, source->width}, &plan, err));
    qdp_status rc = qdp_stage_transform(plan, core, source->transform, QDP_RESULT, err);
    qdp_filler filler = {.core = core, .stream = stream, .progress = progress};
    qdp_memory memory = {
        .data = values, .view = qdp_view_packed(source->dtype, plain->rows, source->width), .device = -1};
    if (!rc) rc = qdp_fill_memory(&filler, plain, plan, &memory, "the values", NULL, NULL, err);
    qdp_plan_release(plan);
    qdp_runtime_collect(core->pipeline.runtime);
    return rc;
}
