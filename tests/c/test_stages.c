/* Plans of several stages: their groups, temporaries, sums, constants and errors, on every path. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/plans.h"
#include "base/fault.h"
#include "base/size.h"
#include "devices.h"
#include "encodings/encodings.h"
#include "pipeline/download.h"
#include "pipeline/feed.h"
#include "pipeline/stages.h"

static qdp_encoder amplitude_encoder(int64_t width) {
    qdp_error err;
    qdp_encoder encoder;
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    assert_ok(qdp_encoder_init(&opt, width, QDP_FLOAT32, &encoder, NULL, &err));
    return encoder;
}

static qdp_status new_plan(int64_t width, qdp_row_type result, qdp_plan **plan, qdp_error *err) {
    qdp_encoder encoder = amplitude_encoder(width);
    return qdp_plan_create(&encoder, (qdp_row_type){QDP_FLOAT32, width}, result, plan, err);
}

/* The amplitude encoding's gradient with each row's own state as the cotangent is 0, since a state keeps its
 * norm. Added to the features it gives those back, by way of four stages and three temporaries. */
static qdp_status round_trip(int64_t width, qdp_plan **out, qdp_error *err) {
    QDP_TRY(new_plan(width, (qdp_row_type){QDP_FLOAT64, width}, out, err));
    qdp_plan *plan = *out;
    qdp_operand_id features = qdp_plan_add_temporary(plan, (qdp_row_type){QDP_FLOAT64, width});
    qdp_operand_id states =
        qdp_plan_add_temporary(plan, (qdp_row_type){QDP_COMPLEX64, INT64_C(1) << plan->encoder.qubits});
    qdp_operand_id gradient = qdp_plan_add_temporary(plan, (qdp_row_type){QDP_FLOAT64, width});
    qdp_stage_convert(plan, QDP_INPUT, QDP_NO_OPERAND, features);
    qdp_stage_encode(plan, features, states);
    qdp_stage_encode_vjp(plan, features, states, gradient);
    qdp_stage_convert(plan, QDP_INPUT, gradient, QDP_RESULT);
    return QDP_OK;
}

static qdp_status run_plan(qdp_engine *engine, qdp_source *source, qdp_plan *plan, qdp_states **states,
                           qdp_error *err) {
    qdp_core *core = core_of(engine);
    qdp_result result;
    qdp_feed_options opt = {.is_unawaited = true}; /* so that it takes a queue that is still busy */
    QDP_TRY(qdp_feed_once(&core->pipeline, source, plan, &opt, NULL, &result, err));
    QDP_TRY(qdp_result_settle(core, &result, NULL, err));
    return qdp_states_adopt(core, &result, states, err);
}

static qdp_status go_round(qdp_engine *engine, qdp_source *source, double *values, qdp_error *err) {
    qdp_plan *plan;
    qdp_states *states = NULL;
    size_t bytes = (size_t)(source->rows * source->width) * sizeof *values;
    qdp_status rc = round_trip(source->width, &plan, err);
    if (!rc) rc = run_plan(engine, source, plan, &states, err);
    if (!rc) rc = qdp_states_read(states, 0, source->rows, NULL, values, bytes, err);
    qdp_states_destroy(states);
    qdp_plan_release(plan);
    return rc;
}

static bool are_close(const double *got, const float *want, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(got[i] - want[i]) <= 1e-6)) return false;
    return true;
}

static void check_round_trip(qdp_engine *engine, int64_t rows, int64_t width) {
    qdp_error err;
    float *values = random_matrix(1, rows, width);
    double *got = malloc((size_t)(rows * width) * sizeof *got);
    qdp_source *sources[] = {matrix_source(values, QDP_FLOAT32, rows, width),
                             streamed_source(values, rows, width)};
    for (size_t i = 0; i < QDP_COUNTOF(sources); i++) {
        assert_ok(go_round(engine, sources[i], got, &err));
        assert_true(are_close(got, values, rows * width));
        qdp_source_destroy(sources[i]);
    }
    free(got);
    free(values);
}

static void test_groups_of_any_size_give_the_same(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    const int64_t limits[] = {1, 100 * QDP_KIB, QDP_GIB};
    for (size_t i = 0; i < QDP_COUNTOF(limits); i++) {
        core_of(engine)->pipeline.scratch_bytes = limits[i];
        check_round_trip(engine, 150, 1000);
    }
    qdp_engine_destroy(engine);
}

/* The last is wider than all the staging memory. */
static void test_rows_wider_than_a_window(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    check_round_trip(engine, 30, 70000);
    check_round_trip(engine, 3, UNDER_TSAN ? 400000 : 1100000);
    qdp_engine_destroy(engine);
}

/* The rows take more windows than there are, and each window several groups. */
static bool is_right_behind(qdp_engine *engine, qdp_lane_id late_lane, uint64_t seed) {
    enum { ROWS = 1200, WIDTH = 1000 };
    qdp_error err;
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    pipeline->scratch_bytes = 400 * QDP_KIB;
    float *values = random_matrix(seed, ROWS, WIDTH);
    double *got = malloc(sizeof *got * ROWS * WIDTH);
    qdp_source *source = streamed_source(values, ROWS, WIDTH);
    qdp_queue *queue = new_queue(pipeline->runtime);
    delay_lane(pipeline->runtime, queue, late_lane, 5000);
    qdp_queue_release(queue);
    bool is_right = go_round(engine, source, got, &err) == QDP_OK && are_close(got, values, ROWS * WIDTH);
    qdp_source_destroy(source);
    free(got);
    free(values);
    return is_right;
}

static void test_a_late_lane_changes_nothing(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    assert_true(is_right_behind(engine, QDP_LANE_COPY, 1));
    assert_true(is_right_behind(engine, QDP_LANE_COMPUTE, 2));
    qdp_engine_destroy(engine);
}

/* The first stage reads what the uploads write, and the next uploads overwrite what the last one reads. */
static void test_the_hazards_are_what_orders_the_stages(void **state) {
    if (UNDER_TSAN) {
        print_message("these races are deliberate, so they are left to the other builds\n");
        skip();
    }
    const struct {
        unsigned ignored;
        qdp_lane_id late_lane;
    } cases[] = {{QDP_READ_AFTER_WRITE, QDP_LANE_COPY}, {QDP_WRITE_AFTER_READ, QDP_LANE_COMPUTE}};
    qdp_engine *engine = open_engine(state, NULL);
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_runtime_ignore_hazards(core_of(engine)->pipeline.runtime, cases[i].ignored);
        uint64_t tries = 0;
        while (tries < 50 && is_right_behind(engine, cases[i].late_lane, 100 * i + tries)) tries++;
        if (tries == 50) fail_msg("no run noticed that rule %u was missing", cases[i].ignored);
    }
    qdp_engine_destroy(engine);
}

static void test_temporaries_are_bounded(void **state) {
    enum { ROWS = 400, QUBITS = 15, LIMIT = 2 << 20 };
    qdp_error err;
    qdp_plan *plan;
    qdp_states *states = NULL;
    qdp_engine *engine = open_engine(state, NULL);
    core_of(engine)->pipeline.scratch_bytes = LIMIT;
    float *values = random_matrix(2, ROWS, 2);
    qdp_source *source = streamed_source(values, ROWS, 2);
    assert_ok(new_plan(2, (qdp_row_type){QDP_FLOAT32, 2}, &plan, &err));
    plan->encoder.qubits = QUBITS;
    qdp_operand_id psi = qdp_plan_add_temporary(plan, (qdp_row_type){QDP_COMPLEX64, 1 << QUBITS});
    qdp_stage_encode(plan, QDP_INPUT, psi);
    qdp_stage_encode_vjp(plan, QDP_INPUT, psi, QDP_RESULT);
    assert_ok(run_plan(engine, source, plan, &states, &err));
    assert_true(stats_of(engine).device.peak_bytes < 2 * LIMIT); /* all the states would take 100 MiB */

    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    assert_true(info.rows == ROWS && info.width == 2 && info.dtype == QDP_FLOAT32 && info.qubits == QUBITS);
    qdp_states_destroy(states);
    qdp_plan_release(plan);
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
    free(values);
}

static qdp_status blame_the_stage(const qdp_bad_row *bad, qdp_error *err) {
    return qdp_fail_row(err, bad->row, "%s has cause %d", (const char *)bad->constants, bad->cause);
}

/* The NaN that the encoder leaves is bad to the later stages too. */
static void test_the_first_stage_to_meet_a_bad_row_words_it(void **state) {
    enum { ROWS = 100, WIDTH = 8, BAD_ROW = 61 };
    qdp_error err;
    qdp_plan *plan;
    qdp_states *states = NULL;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    pipeline->scratch_bytes = 4096;
    float *values = random_matrix(3, ROWS, WIDTH);
    memset(values + BAD_ROW * WIDTH, 0, WIDTH * sizeof *values);
    values[90 * WIDTH] = NAN;
    qdp_source *source = matrix_source(values, QDP_FLOAT32, ROWS, WIDTH);
    assert_ok(round_trip(WIDTH, &plan, &err));
    plan->stages[1].explain = blame_the_stage;
    assert_ok(qdp_constants_add(pipeline, &(qdp_constants_key){0},
                                &(qdp_constants_parts){.host = "the second"}, &plan->stages[1].constants,
                                &err));
    assert_fails(run_plan(engine, source, plan, &states, &err), QDP_ERR_DATA, "the second has cause 1");
    assert_int_equal(err.row, BAD_ROW);
    qdp_plan_release(plan);
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
    free(values);
}

/* The plan's only output is a whole operand, of `width` float64. */
static qdp_operand_id add_total(qdp_engine *engine, qdp_plan *plan, int64_t width) {
    qdp_buffer *buffer = new_buffer(core_of(engine)->pipeline.runtime, QDP_MEM_DEVICE, width * 8);
    qdp_operand total = {
        .is_whole = true, .view = qdp_view_packed(QDP_FLOAT64, 1, width), .range = qdp_buffer_whole(buffer)};
    return qdp_plan_add_operand(plan, &total);
}

/* Releases the plan. */
static void fetch_total(qdp_engine *engine, qdp_source *source, qdp_plan *plan, qdp_operand_id total,
                        double *values) {
    qdp_error err;
    qdp_states *states = NULL;
    assert_ok(run_plan(engine, source, plan, &states, &err));
    assert_ok(
        qdp_download(&core_of(engine)->pipeline, plan->operands[total].range, NULL, values, NULL, &err));
    qdp_states_destroy(states);
    qdp_plan_release(plan);
}

static void test_a_sum_does_not_depend_on_the_groups(void **state) {
    enum { ROWS = 1000, WIDTH = 5 };
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    float *values = random_matrix(4, ROWS, WIDTH);
    /* So far apart that the order of the additions shows. */
    for (int i = 0; i < ROWS * WIDTH; i++) values[i] = ldexpf(values[i], i % 61);
    qdp_source *source = matrix_source(values, QDP_FLOAT32, ROWS, WIDTH);
    const int64_t group_rows[] = {2 * ROWS, 7, 100};
    double sums[QDP_COUNTOF(group_rows)][WIDTH];
    for (size_t i = 0; i < QDP_COUNTOF(group_rows); i++) {
        qdp_plan *plan;
        assert_ok(new_plan(WIDTH, (qdp_row_type){QDP_FLOAT64, 0}, &plan, &err));
        core_of(engine)->pipeline.scratch_bytes = group_rows[i] * WIDTH * (int64_t)sizeof(double);
        qdp_operand_id terms = qdp_plan_add_temporary(plan, (qdp_row_type){QDP_FLOAT64, WIDTH});
        qdp_stage_convert(plan, QDP_INPUT, QDP_NO_OPERAND, terms);
        qdp_stage_convert(plan, QDP_INPUT, terms, terms);
        qdp_operand_id total = add_total(engine, plan, WIDTH);
        qdp_stage_sum_rows(plan, terms, total);
        fetch_total(engine, source, plan, total, sums[i]);
        assert_memory_equal(sums[i], sums[0], sizeof sums[0]);
    }
    for (int k = 0; k < WIDTH; k++) {
        long double want = 0;
        for (int row = 0; row < ROWS; row++) want += 2.0L * values[row * WIDTH + k];
        assert_true(fabsl(sums[0][k] / want - 1) < 1e-14L);
    }
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
    free(values);
}

static void test_weights_and_constants_reach_a_stage(void **state) {
    qdp_error err;
    qdp_plan *plan;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_runtime *runtime = core_of(engine)->pipeline.runtime;
    const float row[] = {1, 2};
    qdp_source *source = matrix_source(row, QDP_FLOAT32, 1, 2);
    assert_ok(new_plan(2, (qdp_row_type){QDP_FLOAT64, 0}, &plan, &err));

    int releases = 0;
    int16_t columns[] = {1, 3, 2, 4};
    qdp_memory memory = {.data = columns, .device = -1};
    assert_ok(qdp_view_init(&memory.view, QDP_INT16, 2, (int64_t[]){2, 2}, (int64_t[]){2, 4}, &err));
    qdp_operand_id weights;
    assert_ok(
        qdp_stage_take_reals(plan, runtime, &memory, "weights", count_release, &releases, &weights, &err));
    assert_int_equal(releases, 1);
    memset(columns, 0, sizeof columns);

    static const double tens[] = {10, 20, 30, 40};
    qdp_constants constants;
    qdp_constants_parts parts = {&releases, count_release, tens, sizeof tens};
    assert_ok(
        qdp_constants_add(&core_of(engine)->pipeline, &(qdp_constants_key){0}, &parts, &constants, &err));
    qdp_operand table = {.is_whole = true,
                         .view = qdp_view_packed(QDP_FLOAT64, 1, 4),
                         .range = qdp_buffer_whole(constants.buffer)};
    qdp_operand_id total = add_total(engine, plan, 4);
    qdp_stage_convert(plan, weights, qdp_plan_add_operand(plan, &table), total);
    double got[4];
    fetch_total(engine, source, plan, total, got);
    assert_memory_equal(got, ((double[]){11, 22, 33, 44}), sizeof got);
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
    assert_int_equal(releases, 2);
}

static void test_the_cache_keeps_the_constants_in_use(void **state) {
    enum { MANY = 100 };
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    int releases[MANY] = {0};
    for (uint64_t i = 0; i < MANY; i++) {
        qdp_constants constants;
        qdp_constants_parts parts = {&releases[i], count_release, "bytes", 5};
        assert_ok(qdp_constants_add(pipeline, &(qdp_constants_key){{i}}, &parts, &constants, &err));
        qdp_constants_release(constants);
        constants = qdp_constants_find(pipeline, &(qdp_constants_key){{0}});
        assert_ptr_equal(constants.host, &releases[0]);
        qdp_constants_release(constants);
    }
    qdp_runtime_collect(pipeline->runtime);
    assert_true(releases[0] == 0 && releases[1] == 1 && releases[MANY - 1] == 0);
    assert_null(qdp_constants_find(pipeline, &(qdp_constants_key){{1}}).buffer);
    qdp_engine_trim(engine);
    for (int i = 0; i < MANY; i++) assert_int_equal(releases[i], 1);
    qdp_engine_destroy(engine);
}

static int stop_at_once(void *arg, int64_t rows_done, int64_t rows_total) {
    *(int64_t *)arg = rows_total - rows_done;
    return 1;
}

/* The rows fit one window, and their states would take 80 GB. */
static void test_a_long_plan_can_be_stopped(void **state) {
    enum { ROWS = 10000, QUBITS = 20 };
    qdp_error err;
    qdp_engine_options opt = small_engine_options();
    opt.memory_limit = 64 * QDP_MIB;
    qdp_engine *engine = open_engine(state, &opt);
    qdp_core *core = core_of(engine);
    float *values = random_matrix(6, ROWS, 2);
    qdp_source *sources[] = {matrix_source(values, QDP_FLOAT32, ROWS, 2), streamed_source(values, ROWS, 2)};
    for (size_t i = 0; i < QDP_COUNTOF(sources); i++) {
        qdp_plan *plan;
        qdp_result result;
        assert_ok(new_plan(2, (qdp_row_type){QDP_FLOAT32, 0}, &plan, &err));
        plan->encoder.qubits = QUBITS;
        qdp_stage_encode(plan, QDP_INPUT,
                         qdp_plan_add_temporary(plan, (qdp_row_type){QDP_COMPLEX64, 1 << QUBITS}));
        int64_t rows_left = 0;
        qdp_progress progress = {stop_at_once, &rows_left, .due = 1};
        assert_fails(qdp_feed_once(&core->pipeline, sources[i], plan, &(qdp_feed_options){0}, &progress,
                                   &result, &err),
                     QDP_ERR_INTERRUPTED, "");
        assert_true(rows_left > 0);
        qdp_plan_release(plan);
        qdp_source_destroy(sources[i]);
    }
    assert_true(stats_of(engine).commands < ROWS / 4); /* there are ROWS / 2 groups in each call */
    qdp_engine_destroy(engine);
    free(values);
}

/* Each try has a new engine, so that the first use of everything is failed too. */
static void test_a_failure_at_each_step(void **state) {
    enum { ROWS = 5, WIDTH = 12 };
    const qdp_fault kinds[] = {QDP_FAULT_ALLOC, QDP_FAULT_READ, QDP_FAULT_COPY, QDP_FAULT_LAUNCH};
    qdp_error err;
    qdp_engine_destroy(open_engine(state, NULL));
    float *values = random_matrix(5, ROWS, WIDTH);
    qdp_source *sources[] = {matrix_source(values, QDP_FLOAT32, ROWS, WIDTH),
                             streamed_source(values, ROWS, WIDTH)};
    int failures = 0;
    for (size_t i = 0; i < QDP_COUNTOF(kinds) * QDP_COUNTOF(sources); i++) {
        qdp_fault kind = kinds[i / QDP_COUNTOF(sources)];
        qdp_source *source = sources[i % QDP_COUNTOF(sources)];
        for (int skip = 0, happened = 1; happened; skip++) {
            double got[ROWS * WIDTH] = {0};
            qdp_engine *engine = open_engine(state, NULL);
            core_of(engine)->pipeline.scratch_bytes = 1024; /* two groups */
            qdp_fault_arm(kind, skip);
            qdp_status rc = go_round(engine, source, got, &err);
            happened = !qdp_fault_armed(kind);
            qdp_fault_arm(kind, -1);
            assert_true(rc || !happened || kind == QDP_FAULT_ALLOC); /* a pool tries again */
            if (rc) assert_ok(go_round(engine, source, got, &err));
            failures += rc != QDP_OK;
            assert_true(are_close(got, values, ROWS * WIDTH));
            assert_true(stats_of(engine).device.active_bytes <= 4096); /* the verdicts' words */
            qdp_engine_destroy(engine);
        }
    }
    assert_true(failures > 30);
    for (size_t i = 0; i < QDP_COUNTOF(sources); i++) qdp_source_destroy(sources[i]);
    free(values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_groups_of_any_size_give_the_same),
        ON_EVERY_PATH(test_rows_wider_than_a_window),
        ON_EVERY_PATH(test_a_late_lane_changes_nothing),
        ON_DEVICE(test_the_hazards_are_what_orders_the_stages, "slots"),
        ON_EVERY_PATH(test_temporaries_are_bounded),
        ON_EVERY_PATH(test_the_first_stage_to_meet_a_bad_row_words_it),
        ON_EVERY_PATH(test_a_sum_does_not_depend_on_the_groups),
        ON_BOTH(test_weights_and_constants_reach_a_stage),
        ON_BOTH(test_the_cache_keeps_the_constants_in_use),
        ON_EVERY_PATH(test_a_long_plan_can_be_stopped),
        ON_EVERY_PATH(test_a_failure_at_each_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
