/* Memory for data in bulk. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bulk.h"
#include "support.h"

enum { THREADS = 4, HELD = 8, STEPS = 500 };

static void require_mapping(void) {
    if (QDP_BULK_IS_MAPPED) return;
    print_message("AddressSanitizer keeps bulk memory on the heap\n");
    skip();
    qdp_bulk_trim();
}

static void test_blocks_are_aligned_and_whole(void **state) {
    (void)state;
    for (size_t power = 1; power <= 64 * QDP_MIB; power *= 4)
        for (size_t bytes = power - 1; bytes <= power + 1; bytes++) {
            char *memory = qdp_bulk_alloc(bytes);
            assert_non_null(memory);
            bool is_huge = QDP_BULK_IS_MAPPED && bytes >= 4 * QDP_MIB;
            assert_int_equal((uintptr_t)memory % (is_huge ? 2 * QDP_MIB : 64), 0);
            memset(memory, 0xFF, bytes);
            qdp_bulk_free(memory);
        }
}

static void test_a_size_beyond_any_memory_is_refused(void **state) {
    (void)state;
    require_mapping();
    assert_null(qdp_bulk_alloc(SIZE_MAX));
    assert_null(qdp_bulk_alloc((size_t)1 << 61));
}

static void *take_and_free(void *arg) {
    void **memory = arg;
    qdp_bulk_free(*memory = qdp_bulk_alloc(QDP_MIB));
    return NULL;
}

static void test_what_one_thread_frees_serves_another(void **state) {
    (void)state;
    require_mapping();
    void *theirs;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_and_free, &theirs), 0);
    pthread_join(thread, NULL);
    void *ours = qdp_bulk_alloc(QDP_MIB - 100);
    assert_ptr_equal(ours, theirs);
    assert_int_equal(qdp_bulk_trim(), 0);
    qdp_bulk_free(ours);
    assert_int_equal(qdp_bulk_trim(), QDP_MIB);
}

static void test_the_latest_blocks_are_kept_up_to_a_limit(void **state) {
    (void)state;
    require_mapping();
    enum { COUNT = 2 * QDP_BULK_KEPT / QDP_MIB };
    void *blocks[COUNT];
    for (int i = 0; i < COUNT; i++) assert_non_null(blocks[i] = qdp_bulk_alloc(QDP_MIB));
    for (int i = 0; i < COUNT; i++) qdp_bulk_free(blocks[i]);
    qdp_bulk_free(qdp_bulk_alloc(2 * QDP_BULK_LARGEST_KEPT));
    void *latest = qdp_bulk_alloc(QDP_MIB);
    assert_ptr_equal(latest, blocks[COUNT - 1]);
    qdp_bulk_free(latest);
    assert_int_equal(qdp_bulk_trim(), QDP_BULK_KEPT);
}

typedef struct {
    uint8_t mark;
    int64_t overwritten;
} churner;

static void *churn(void *arg) {
    churner *self = arg;
    uint64_t seed = self->mark;
    uint8_t *held[HELD] = {0};
    size_t sizes[HELD] = {0};
    for (int step = 0; step < STEPS + HELD; step++) {
        int i = step % HELD;
        if (held[i]) self->overwritten += held[i][0] != self->mark || held[i][sizes[i] - 1] != self->mark;
        qdp_bulk_free(held[i]);
        sizes[i] = (size_t)1 << random_below(&seed, 25);
        held[i] = step < STEPS ? qdp_bulk_alloc(sizes[i]) : NULL;
        if (held[i]) held[i][0] = held[i][sizes[i] - 1] = self->mark;
        if (step % 200 == 0) qdp_bulk_trim();
    }
    return NULL;
}

static void test_no_block_has_two_owners(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    churner churners[THREADS];
    for (int i = 0; i < THREADS; i++) {
        churners[i] = (churner){.mark = (uint8_t)(i + 1)};
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &churners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) assert_int_equal(churners[i].overwritten, 0);
}

static void *keep_busy(void *stop) {
    for (void *memory; !*(atomic_bool *)stop;) take_and_free(&memory);
    return NULL;
}

static void test_a_child_forked_at_any_moment_can_allocate(void **state) {
    (void)state;
    require_mapping();
    atomic_bool stop = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_busy, &stop), 0);
    int status = 0;
    for (int i = 0; i < 50 && status == 0; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            execlp(qdp_bulk_alloc(QDP_MIB) ? "true" : "false", "child", (char *)NULL);
            _exit(1);
        }
        if (child < 0 || waitpid(child, &status, 0) != child) status = -1;
    }
    stop = true;
    pthread_join(thread, NULL);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blocks_are_aligned_and_whole),
        cmocka_unit_test(test_a_size_beyond_any_memory_is_refused),
        cmocka_unit_test(test_what_one_thread_frees_serves_another),
        cmocka_unit_test(test_the_latest_blocks_are_kept_up_to_a_limit),
        cmocka_unit_test(test_no_block_has_two_owners),
        cmocka_unit_test(test_a_child_forked_at_any_moment_can_allocate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
