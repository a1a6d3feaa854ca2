/* The gauge finds the best ring of a made-up host, and holds to it. */
#include <stdlib.h>

#include "base/size.h"
#include "pipeline/gauge.h"
#include "support.h"

enum { SLOTS = 45, SMALLEST = 23, CALL_UPLOADS = 1000 };

/* The share of uploads that had the host's best ring. Each slot away from it costs 1%, and noise is 30%. */
static double run_calls(qdp_gauge *gauge, int best, int calls) {
    uint64_t seed = 1;
    int64_t now = 0, hits = 0;
    for (int i = 1; i <= calls * CALL_UPLOADS; i++) {
        int limit = qdp_gauge_limit(gauge, SLOTS);
        hits += limit == best;
        now += (int64_t)(200 * (100 + abs(limit - best)) * random_between(&seed, 0.7, 1.3));
        qdp_gauge_count(gauge, QDP_MIB, now);
        if (i % CALL_UPLOADS) continue;
        qdp_gauge_break(gauge);
        now += 1000000000;
    }
    return (double)hits / (calls * CALL_UPLOADS);
}

static void test_the_best_size_is_found_and_then_seldom_left(void **state) {
    (void)state;
    static const int bests[] = {SLOTS, 32, SMALLEST};
    for (size_t i = 0; i < QDP_COUNTOF(bests); i++) {
        qdp_gauge gauge = {0};
        (void)run_calls(&gauge, bests[i], 5);
        assert_true(run_calls(&gauge, bests[i], 100) > 0.95);
    }
}

static void test_a_change_of_the_host_is_followed(void **state) {
    (void)state;
    qdp_gauge gauge = {0};
    (void)run_calls(&gauge, SMALLEST, 200);
    (void)run_calls(&gauge, SLOTS, 100);
    assert_true(run_calls(&gauge, SLOTS, 100) > 0.95);
}

static void test_a_small_pool_is_used_whole(void **state) {
    (void)state;
    qdp_gauge gauge = {0};
    (void)run_calls(&gauge, SMALLEST, 10);
    for (int slots = 0; slots <= 16; slots++) assert_int_equal(qdp_gauge_limit(&gauge, slots), slots);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_best_size_is_found_and_then_seldom_left),
        cmocka_unit_test(test_a_change_of_the_host_is_followed),
        cmocka_unit_test(test_a_small_pool_is_used_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
