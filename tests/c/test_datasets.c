/* Transforms and subsets through the public functions: their values, refusals and failures. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "devices.h"
#include "encodings/transform.h"
#include "pattern.h"

static const double center[] = {1, 2, 3}, scale[] = {2, 2, -1}, matrix[] = {1, 0, 1, 1, 0, 1};
static const double offset[] = {10, 20}, low[] = {-INFINITY, 19}, high[] = {15, INFINITY};

static const qdp_transform_step scaling = {sizeof scaling, 3, 3, .center = center, .scale = scale};
static const qdp_transform_step projection = {sizeof projection, 3,          2,           .matrix = matrix,
                                              .offset = offset,  .low = low, .high = high};
static const qdp_transform_step doubling = {sizeof doubling, 2, 2, .scale = scale};

static qdp_status create_chain(qdp_transform **out, qdp_error *err) {
    const qdp_transform_step *steps[] = {&scaling, &projection, &doubling};
    qdp_status rc = QDP_OK;
    *out = NULL;
    for (size_t i = 0; !rc && i < QDP_COUNTOF(steps); i++) {
        qdp_transform *before = *out;
        rc = qdp_transform_create(before, steps[i], out, err);
        qdp_transform_destroy(before);
    }
    return rc;
}

static void test_a_transform_goes_with_its_rows(void **state) {
    static const float x[] = {1, 2, 3, 9, 2, 9, 2, 3, 1};
    static const int64_t rows[] = {2, 1};
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_source *plain = matrix_source(x, QDP_FLOAT32, 3, 3), *whole, *chosen, *last, *refused;
    qdp_transform *transform;
    assert_ok(create_chain(&transform, &err));
    assert_int_equal(transform->count, 2); /* only the clip keeps two steps apart */
    assert_ok(qdp_source_from_transform(plain, transform, &whole, &err));
    assert_fails(qdp_source_from_transform(whole, transform, &refused, &err), QDP_ERR_ARGUMENT, "already");
    assert_fails(qdp_source_from_parts(&whole, 1, &refused, &err), QDP_ERR_ARGUMENT, "join the parts first");
    assert_ok(qdp_source_from_indices(engine, whole, rows, 2, NULL, &chosen, &err));
    assert_ok(qdp_source_from_slice(chosen, 1, 1, &last, &err));
    qdp_transform_destroy(transform);
    qdp_source_destroy(plain);
    qdp_source_destroy(whole);

    const double want[] = {28, 48, 30, 38};
    double got[4];
    assert_ok(qdp_source_read(engine, chosen, NULL, got, sizeof got, &err));
    assert_memory_equal(got, want, sizeof want);
    assert_ok(qdp_source_read(engine, last, NULL, got, sizeof got, &err));
    assert_memory_equal(got, want + 2, 2 * sizeof *want);
    qdp_source_destroy(chosen);
    qdp_source_destroy(last);
    qdp_engine_destroy(engine);
}

static void test_refused_steps(void **state) {
    (void)state;
    static const double not_finite[] = {0, NAN, 0};
    const struct {
        qdp_transform_step step;
        const char *words;
    } cases[] = {
        {{sizeof scaling, 0, 0, .scale = scale}, "is empty"},
        {{sizeof scaling, INT64_MAX, 2, .matrix = matrix}, "past the limit"},
        {{sizeof scaling, 3, 2, .scale = scale}, "needs a matrix"},
        {{sizeof scaling, 3, 3, .center = not_finite}, "value 1 of the transform's center"},
        {{sizeof scaling, 2, 2, .low = offset, .high = center}, "leaves no number"},
    };
    qdp_error err;
    qdp_transform *transform = NULL, *longer;
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++)
        assert_fails(qdp_transform_create(NULL, &cases[i].step, &transform, &err), QDP_ERR_ARGUMENT,
                     cases[i].words);
    const qdp_transform_step clip = {sizeof clip, 2, 2, .low = low};
    for (int i = 0; i < QDP_TRANSFORM_MAX_STEPS; i++) {
        assert_ok(qdp_transform_create(transform, &clip, &longer, &err));
        qdp_transform_destroy(transform);
        transform = longer;
    }
    assert_fails(qdp_transform_create(transform, &clip, &longer, &err), QDP_ERR_ARGUMENT, "limit of 8 steps");
    qdp_transform_destroy(transform);
}

/* Rows of 1.6 MB lie across blocks, and the gaps are worth a jump. Those of 12 bytes are read through. */
static void test_subsets_of_wide_and_narrow_rows(void **state) {
    static const int64_t widths[] = {400000, 3}, choices[][4] = {{0, 2, 3, 5}, {4, 0, 4, 1}};
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    for (size_t i = 0; i < QDP_COUNTOF(widths) * QDP_COUNTOF(choices); i++) {
        const int64_t width = widths[i / 2], *rows = choices[i % 2];
        float *x = random_matrix(1, 6, width), *want = random_matrix(2, 4, width);
        for (int row = 0; row < 4; row++)
            memcpy(want + row * width, x + rows[row] * width, (size_t)width * 4);
        qdp_source *whole = streamed_source(x, 6, width), *chosen;
        qdp_states *states;
        assert_fails(qdp_source_from_indices(engine, whole, (int64_t[]){6}, 1, NULL, &chosen, &err),
                     QDP_ERR_ARGUMENT, "row 6 is out of range");
        assert_ok(qdp_source_from_indices(engine, whole, rows, 4, NULL, &chosen, &err));
        qdp_source_destroy(whole);
        assert_ok(qdp_encode(engine, chosen, NULL, &states, &err));
        assert_amplitudes(states, want, 4, width);
        qdp_states_destroy(states);
        qdp_source_destroy(chosen);
        free(x);
        free(want);
    }
    qdp_engine_destroy(engine);
}

typedef struct {
    qdp_engine *engine;
    const char *path;
    int64_t rows[3];
} attempt;

static qdp_status read_subset(const void *arg, qdp_error *err) {
    const attempt *a = arg;
    const qdp_source_options opt = {.struct_size = sizeof opt, .labels = "kind"};
    qdp_source *sources[4] = {0};
    qdp_transform *transform;
    double values[6];
    qdp_status rc = create_chain(&transform, err);
    if (!rc) rc = qdp_source_open(&a->path, 1, &opt, &sources[0], err);
    if (!rc) rc = qdp_source_from_indices(a->engine, sources[0], a->rows, 3, NULL, &sources[1], err);
    if (!rc) rc = qdp_source_from_transform(sources[1], transform, &sources[2], err);
    if (!rc) rc = qdp_source_read(a->engine, sources[2], NULL, values, sizeof values, err);
    if (!rc) rc = qdp_source_from_labels(a->engine, sources[2], NULL, &sources[3], err);
    if (!rc) assert_true(values[2] == 20 && values[3] == 40);
    for (size_t i = 0; i < QDP_COUNTOF(sources); i++) qdp_source_destroy(sources[i]);
    qdp_transform_destroy(transform);
    return rc;
}

/* Row 1 has a null, and is passed over. */
static void test_a_failure_at_each_step(void **state) {
    static const char text[] = "a,b,c,kind\n4,5,6,u\n4,,6,v\n1,2,3,u\n7,8,9,w\n";
    temp_path path = write_temp_file("table.csv", text, sizeof text - 1);
    qdp_engine *engine = open_engine(state, NULL);
    fail_each_step(read_subset, &(attempt){engine, path.text, {0, 2, 3}});
    fail_each_step(read_subset, &(attempt){engine, path.text, {3, 2, 0}});
    qdp_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_a_transform_goes_with_its_rows),
        cmocka_unit_test(test_refused_steps),
        ON_EVERY_PATH(test_subsets_of_wide_and_narrow_rows),
        ON_DEVICE(test_a_failure_at_each_step, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
