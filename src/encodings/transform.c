/* Checks the steps of a transform, lays them out for the kernels, and folds neighbours into one. */
#include "encodings/transform.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/size.h"

#define MOST_FACTORS (INT64_C(1) << 31)

/* ---- Checks ---- */

static qdp_status check_finite(const double *values, int64_t count, const char *name, qdp_error *err) {
    for (int64_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            return qdp_fail(err, QDP_ERR_ARGUMENT,
                            "value %" PRId64 " of the transform's %s is NaN or infinite", i, name);
    return QDP_OK;
}

static double value_or(const double *values, int64_t index, double otherwise) {
    return values ? values[index] : otherwise;
}

static qdp_status check_shape(const qdp_transform *before, const qdp_transform_step *step, qdp_error *err) {
    int64_t inputs = step->inputs, outputs = step->outputs;
    if (inputs < 1 || outputs < 1 || inputs > MOST_FACTORS / (step->matrix ? outputs : 1))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "a transform from %" PRId64 " features to %" PRId64
                        " is empty, or past the limit of 2^31 factors",
                        inputs, outputs);
    if (!step->matrix && inputs != outputs)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "a transform from %" PRId64 " features to %" PRId64 " needs a matrix", inputs,
                        outputs);
    if (before && qdp_transform_outputs(before) != inputs)
        return qdp_fail(err, QDP_ERR_DATA,
                        "the transform's width is %" PRId64
                        ", but the one before it gives a width of %" PRId64,
                        inputs, qdp_transform_outputs(before));
    return QDP_OK;
}

static qdp_status check_values(const qdp_transform_step *step, qdp_error *err) {
    QDP_TRY(check_finite(step->center, step->inputs, "center", err));
    QDP_TRY(check_finite(step->scale, step->inputs, "scale", err));
    QDP_TRY(check_finite(step->matrix, step->inputs * step->outputs, "matrix", err));
    QDP_TRY(check_finite(step->offset, step->outputs, "offset", err));
    for (int64_t o = 0; o < step->outputs; o++) {
        double low = value_or(step->low, o, -INFINITY), high = value_or(step->high, o, INFINITY);
        if (!(low <= high) || low == INFINITY || high == -INFINITY)
            return qdp_fail(err, QDP_ERR_ARGUMENT,
                            "the transform clips feature %" PRId64 " from %g to %g, which leaves no number",
                            o, low, high);
    }
    return QDP_OK;
}

/* ---- Laying out ---- */

/* Its values are all zero. */
static qdp_status allocate(qdp_folded_step *step, int64_t inputs, int64_t outputs, bool has_matrix,
                           qdp_error *err) {
    int64_t stride = qdp_round_up(inputs, QDP_AFFINE_PADDING),
            rows = qdp_round_up(outputs, QDP_AFFINE_PADDING);
    int64_t offset = stride + (has_matrix ? rows : 1) * stride;
    step->layout = (qdp_affine){.inputs = inputs,
                                .outputs = outputs,
                                .has_matrix = has_matrix,
                                .stride = stride,
                                .center = 0,
                                .factors = stride,
                                .offset = offset,
                                .low = offset + rows,
                                .high = offset + 2 * rows,
                                .count = offset + 3 * rows};
    step->values = qdp_calloc((size_t)step->layout.count, sizeof(double));
    return step->values ? QDP_OK : qdp_fail_alloc(err, (size_t)step->layout.count * sizeof(double));
}

/* The factors of an output, by input. Without a matrix, only the one of its own number applies. */
static double *factors_of(const qdp_folded_step *step, int64_t output) {
    const qdp_affine *layout = &step->layout;
    return step->values + layout->factors + (layout->has_matrix ? output * layout->stride : 0);
}

typedef struct {
    int64_t first, end;
} input_range;

/* The inputs that an output depends on. */
static input_range inputs_of(const qdp_folded_step *step, int64_t output) {
    return step->layout.has_matrix ? (input_range){0, step->layout.inputs}
                                   : (input_range){output, output + 1};
}

static qdp_status lay_out(const qdp_transform_step *given, qdp_folded_step *step, qdp_error *err) {
    QDP_TRY(allocate(step, given->inputs, given->outputs, given->matrix != NULL, err));
    const qdp_affine *layout = &step->layout;
    for (int64_t k = 0; k < given->inputs; k++)
        step->values[layout->center + k] = value_or(given->center, k, 0);
    for (int64_t o = 0; o < given->outputs; o++) {
        input_range inputs = inputs_of(step, o);
        for (int64_t k = inputs.first; k < inputs.end; k++)
            factors_of(step, o)[k] =
                value_or(given->scale, k, 1) * value_or(given->matrix, k * given->outputs + o, 1);
        step->values[layout->offset + o] = value_or(given->offset, o, 0);
        step->values[layout->low + o] = value_or(given->low, o, -INFINITY);
        step->values[layout->high + o] = value_or(given->high, o, INFINITY);
    }
    return QDP_OK;
}

static qdp_status copy(const qdp_folded_step *from, qdp_folded_step *to, qdp_error *err) {
    const qdp_affine *layout = &from->layout;
    QDP_TRY(allocate(to, layout->inputs, layout->outputs, layout->has_matrix, err));
    memcpy(to->values, from->values, (size_t)layout->count * sizeof(double));
    return QDP_OK;
}

/* ---- Folding ---- */

static bool can_fold(const qdp_folded_step *first, const qdp_folded_step *second) {
    const qdp_affine *a = &first->layout, *b = &second->layout;
    for (int64_t o = 0; o < a->outputs; o++)
        if (isfinite(first->values[a->low + o]) || isfinite(first->values[a->high + o])) return false;
    /* Through few features and back to many, two matrices are less work than their product. */
    return !a->has_matrix || !b->has_matrix ||
           a->inputs * b->outputs <= a->outputs * (a->inputs + b->outputs);
}

/* Makes the first step's outputs those that the second multiplies: less its centre. A step that only scales
 * takes that into its own centre, so that no large product has to cancel against the offset. */
static void take_center(qdp_folded_step *first, const qdp_folded_step *second) {
    const qdp_affine *layout = &first->layout;
    for (int64_t o = 0; o < layout->outputs; o++) {
        double *offset = &first->values[layout->offset + o];
        *offset -= second->values[second->layout.center + o];
        if (layout->has_matrix) continue;
        double *center = &first->values[layout->center + o], scale = factors_of(first, o)[o];
        double moved = scale == 0 ? *center : *center - *offset / scale;
        if (!isfinite(moved)) continue;
        *offset = fma(moved - *center, scale, *offset);
        *center = moved;
    }
}

/* Leaves `first` of no more use. */
static qdp_status fold(qdp_folded_step *first, const qdp_folded_step *second, qdp_folded_step *both,
                       qdp_error *err) {
    const qdp_affine *a = &first->layout, *b = &second->layout, *layout = &both->layout;
    QDP_TRY(allocate(both, a->inputs, b->outputs, a->has_matrix || b->has_matrix, err));
    take_center(first, second);
    memcpy(both->values + layout->center, first->values + a->center, (size_t)a->inputs * sizeof(double));
    for (int64_t o = 0; o < b->outputs; o++) {
        double *factors = factors_of(both, o), offset = 0;
        input_range between = inputs_of(second, o);
        for (int64_t j = between.first; j < between.end; j++) {
            double weight = factors_of(second, o)[j];
            const double *earlier = factors_of(first, j);
            input_range inputs = inputs_of(first, j);
            for (int64_t k = inputs.first; k < inputs.end; k++) factors[k] += weight * earlier[k];
            offset += weight * first->values[a->offset + j];
        }
        both->values[layout->offset + o] = offset + second->values[b->offset + o];
        both->values[layout->low + o] = second->values[b->low + o];
        both->values[layout->high + o] = second->values[b->high + o];
    }
    return QDP_OK;
}

/* Takes the step's values over, unless it fails or folds them. */
static qdp_status append(qdp_transform *transform, qdp_folded_step *step, qdp_error *err) {
    int count = transform->count;
    if (count && can_fold(&transform->steps[count - 1], step)) {
        qdp_folded_step *last = &transform->steps[count - 1], both = {0};
        QDP_TRY(fold(last, step, &both, err));
        free(last->values);
        *last = both;
        return QDP_OK;
    }
    if (count == QDP_TRANSFORM_MAX_STEPS)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the transform is past the limit of %d steps that cannot be folded, such as clips",
                        QDP_TRANSFORM_MAX_STEPS);
    transform->steps[transform->count++] = *step;
    step->values = NULL;
    return QDP_OK;
}

/* ---- Life ---- */

qdp_status qdp_transform_extend(const qdp_transform *before, const qdp_transform_step *given,
                                qdp_transform **out, qdp_error *err) {
    static atomic_uint_fast64_t made;
    QDP_TRY(check_shape(before, given, err));
    QDP_TRY(check_values(given, err));
    qdp_transform *transform = qdp_calloc(1, sizeof *transform);
    if (!transform) return qdp_fail_alloc(err, sizeof *transform);
    atomic_init(&transform->references, 1);
    transform->id = atomic_fetch_add(&made, 1);

    qdp_folded_step step = {0};
    qdp_status rc = lay_out(given, &step, err);
    if (!rc)
        transform->hash = qdp_hash_bytes(before ? before->hash : 0, step.values,
                                         (size_t)step.layout.count * sizeof(double));
    for (int i = 0; !rc && before && i < before->count; i++)
        rc = copy(&before->steps[i], &transform->steps[transform->count++], err);
    if (!rc) rc = append(transform, &step, err);
    free(step.values);
    if (rc) {
        qdp_transform_destroy(transform);
        return rc;
    }
    for (int i = 0; i < transform->count; i++) transform->steps[i].owner = transform;
    *out = transform;
    return QDP_OK;
}

qdp_transform *qdp_transform_retain(qdp_transform *transform) {
    atomic_fetch_add(&transform->references, 1);
    return transform;
}

void qdp_transform_destroy(qdp_transform *transform) {
    if (!transform || atomic_fetch_sub(&transform->references, 1) > 1) return;
    for (int i = 0; i < transform->count; i++) free(transform->steps[i].values);
    free(transform);
}
