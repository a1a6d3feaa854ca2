/* Downloads of many blocks, which share the engine's slots. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"
#include "devices.h"
#include "pipeline/download.h"
#include "pipeline/slots.h"
#include "sources/sink.h"

/* Rows that the blocks cut, with gaps between them on the host. They fill more blocks than there are slots.
 */
enum { ROWS = 900, ROW_BYTES = 12001, STRIDE = ROW_BYTES + 7, SKIPPED = 3, GAP = 0xEE };

typedef struct {
    qdp_engine *engine;
    qdp_pipeline *pipeline;
    qdp_buffer *host, *device;
} rig;

/* `slots` may be 0 for as many as the engine has. */
static rig open_rig(void **state, int threads, int slots) {
    qdp_error err;
    qdp_engine_options opt = small_engine_options();
    opt.threads = threads;
    rig r = {.engine = open_engine(state, &opt)};
    r.pipeline = &core_of(r.engine)->pipeline;
    if (slots && r.pipeline->slots) {
        qdp_slots_destroy(r.pipeline->slots);
        assert_ok(qdp_slots_create(r.pipeline->runtime, slots, &r.pipeline->slots, &err));
    }
    int64_t bytes = SKIPPED + (int64_t)ROWS * ROW_BYTES;
    float *values = random_matrix(1, 1, bytes / 4 + 1);
    qdp_loan loan = {.data = values, .bytes = bytes, .release = free, .owner = values};
    assert_ok(qdp_buffer_wrap(r.pipeline->runtime, &loan, &r.host, &err));
    r.device = new_buffer(r.pipeline->runtime, QDP_MEM_DEVICE, bytes);
    qdp_queue *queue = new_queue(r.pipeline->runtime);
    submit_one(queue, qdp_copy_command(QDP_LANE_COPY, qdp_buffer_whole(r.device), qdp_buffer_whole(r.host)));
    qdp_queue_release(queue);
    return r;
}

static void close_rig(rig r) {
    qdp_buffer_release(r.host);
    qdp_buffer_release(r.device);
    qdp_engine_destroy(r.engine);
}

/* Sets *is_right to whether every row arrived, and every gap was left alone. */
static qdp_status download(const rig *r, qdp_progress *progress, bool *is_right) {
    qdp_error err;
    qdp_host_rows to = {malloc((size_t)ROWS * STRIDE), ROW_BYTES, STRIDE};
    char gap[STRIDE - ROW_BYTES];
    memset(gap, GAP, sizeof gap);
    memset(to.data, GAP, (size_t)ROWS * STRIDE);
    qdp_range from = {r->device, SKIPPED, (int64_t)ROWS * ROW_BYTES};
    qdp_status rc = qdp_download_rows(r->pipeline, from, NULL, to, progress, &err);
    const char *want = (const char *)qdp_buffer_data(r->host) + SKIPPED, *got = to.data;
    *is_right = true;
    for (int row = 0; row < ROWS; row++, want += ROW_BYTES, got += STRIDE)
        *is_right &= memcmp(got, want, ROW_BYTES) == 0 && memcmp(got + ROW_BYTES, gap, sizeof gap) == 0;
    free(to.data);
    return rc;
}

static void *succeeds(void *r) {
    bool is_right;
    return !download(r, NULL, &is_right) && is_right ? r : NULL;
}

static void test_any_number_of_threads_and_slots(void **state) {
    const int threads[] = {1, 2, 8};
    for (size_t i = 0; i < QDP_COUNTOF(threads); i++)
        for (int slots = 0; slots < 2; slots++) {
            rig r = open_rig(state, threads[i], slots);
            assert_non_null(succeeds(&r));
            close_rig(r);
        }
}

static void test_several_at_once_share_a_few_slots(void **state) {
    rig r = open_rig(state, 3, 6);
    pthread_t threads[4];
    for (size_t i = 0; i < QDP_COUNTOF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, succeeds, &r), 0);
    for (size_t i = 0; i < QDP_COUNTOF(threads); i++) {
        void *result;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    close_rig(r);
}

static void assert_no_slot_was_lost(rig *r) {
    qdp_buffer *slots[6];
    for (size_t i = 0; i < QDP_COUNTOF(slots); i++)
        assert_non_null(slots[i] = qdp_slots_try_acquire(r->pipeline->slots));
    for (size_t i = 0; i < QDP_COUNTOF(slots); i++) qdp_slots_release(r->pipeline->slots, slots[i], true);
    assert_non_null(succeeds(r));
}

static void test_a_failed_copy_is_reported(void **state) {
    rig r = open_rig(state, 3, 6);
    bool is_right;
    for (int skip = 0; skip < 2; skip++) {
        qdp_fault_arm(QDP_FAULT_COPY, skip);
        assert_int_equal(download(&r, NULL, &is_right), QDP_ERR_DEVICE);
        assert_no_slot_was_lost(&r);
    }
    close_rig(r);
}

static void test_it_can_be_interrupted(void **state) {
    rig r = open_rig(state, 3, 6);
    qdp_progress overdue = {.fn = stop_when_polled, .due = 1};
    bool is_right;
    assert_non_null(succeeds(&r)); /* so that the wait for the buffer's writer is over */
    assert_int_equal(download(&r, &overdue, &is_right), QDP_ERR_INTERRUPTED);
    assert_false(is_right);
    assert_no_slot_was_lost(&r);
    close_rig(r);
}

static int download_again(void *r, int64_t rows_done, int64_t rows_total) {
    (void)rows_done, (void)rows_total;
    return !succeeds(r);
}

static void test_its_progress_callback_may_download_too(void **state) {
    rig r = open_rig(state, 3, 6);
    qdp_progress overdue = {.fn = download_again, .arg = &r, .due = 1};
    bool is_right;
    assert_non_null(succeeds(&r));
    assert_int_equal(download(&r, &overdue, &is_right), QDP_OK);
    assert_true(is_right);
    assert_true(overdue.due > 1);
    close_rig(r);
}

#define WITH_SLOTS(test) ON_DEVICE(test, "cuda"), ON_DEVICE(test, "slots")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_any_number_of_threads_and_slots),
        WITH_SLOTS(test_several_at_once_share_a_few_slots),
        WITH_SLOTS(test_a_failed_copy_is_reported),
        WITH_SLOTS(test_it_can_be_interrupted),
        WITH_SLOTS(test_its_progress_callback_may_download_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
