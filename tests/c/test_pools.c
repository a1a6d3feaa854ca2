/* Buffers' pools, and the pool of slots. */
#include "base/size.h"
#include "devices.h"
#include "pipeline/slots.h"

static qdp_pool_stats pool_of(qdp_runtime *runtime, qdp_mem kind) {
    return qdp_runtime_read_stats(runtime).pools[kind];
}

static void test_released_memory_is_reused_and_counted(void **state) {
    qdp_runtime *runtime = open_runtime(state, NULL);
    for (qdp_mem kind = 0; kind < QDP_MEM_KINDS; kind++) {
        qdp_buffer *first = new_buffer(runtime, kind, QDP_MIB),
                   *second = new_buffer(runtime, kind, 2 * QDP_MIB);
        void *memory = qdp_buffer_data(first);
        qdp_buffer_release(qdp_buffer_retain(first));
        assert_int_equal(pool_of(runtime, kind).active_bytes, 3 * QDP_MIB);
        qdp_buffer_release(first);
        qdp_buffer_release(second);
        first = new_buffer(runtime, kind, QDP_MIB - 100);
        assert_ptr_equal(qdp_buffer_data(first), memory);
        qdp_pool_stats got = pool_of(runtime, kind), want = {QDP_MIB, 2 * QDP_MIB, 3 * QDP_MIB, 2, 1};
        assert_memory_equal(&got, &want, sizeof got);
        qdp_buffer_release(first);
        qdp_runtime_trim(runtime, false);
        assert_int_equal(pool_of(runtime, kind).cached_bytes, 0);
    }
    qdp_runtime_destroy(runtime);
}

static void test_an_empty_buffer_needs_no_storage(void **state) {
    qdp_error err;
    qdp_runtime *runtime = open_runtime(state, NULL);
    qdp_queue *queue = new_queue(runtime);
    qdp_buffer *empty = new_buffer(runtime, QDP_MEM_DEVICE, 0);
    submit_one(queue, qdp_fill_command(0, qdp_buffer_whole(empty), 0));
    assert_ok(qdp_queue_finish(queue, &err));
    assert_null(qdp_buffer_data(empty));
    assert_int_equal(pool_of(runtime, QDP_MEM_DEVICE).allocations, 0);
    qdp_buffer_release(empty);
    qdp_queue_release(queue);
    qdp_runtime_destroy(runtime);
}

static void test_the_cache_gives_way_before_the_limit_is_reported(void **state) {
    qdp_error err;
    qdp_runtime_options opt = roomy_runtime_options();
    opt.memory_limit[QDP_MEM_DEVICE] = 4 * QDP_MIB;
    qdp_runtime *runtime = open_runtime(state, &opt);
    qdp_buffer_release(new_buffer(runtime, QDP_MEM_DEVICE, 2 * QDP_MIB));
    qdp_buffer *large = new_buffer(runtime, QDP_MEM_DEVICE, 3 * QDP_MIB), *refused;
    assert_int_equal(pool_of(runtime, QDP_MEM_DEVICE).cached_bytes, 0);
    assert_fails(qdp_buffer_create(runtime, QDP_MEM_DEVICE, 2 * QDP_MIB, &refused, &err), QDP_ERR_MEMORY,
                 "2097152 bytes (0.00 GiB) are needed and 1048576 bytes");
    assert_null(refused);
    qdp_buffer_release(large);
    qdp_runtime_destroy(runtime);
}

static void test_the_cache_keeps_to_its_limit(void **state) {
    qdp_runtime_options opt = roomy_runtime_options();
    opt.cache_limit[QDP_MEM_DEVICE] = 2 * QDP_MIB;
    qdp_runtime *runtime = open_runtime(state, &opt);
    qdp_buffer *buffers[5];
    for (int i = 0; i < 5; i++) buffers[i] = new_buffer(runtime, QDP_MEM_DEVICE, QDP_MIB);
    for (int i = 0; i < 5; i++) qdp_buffer_release(buffers[i]);
    qdp_runtime_collect(runtime);
    assert_int_equal(pool_of(runtime, QDP_MEM_DEVICE).cached_bytes, 2 * QDP_MIB);
    qdp_runtime_destroy(runtime);
}

static void test_exported_memory_waits_for_the_whole_device(void **state) {
    qdp_error err;
    qdp_runtime *runtime = open_runtime(state, NULL);
    qdp_queue *consumer = new_queue(runtime);
    qdp_buffer *exported = new_buffer(runtime, QDP_MEM_DEVICE, QDP_MIB);
    void *memory = qdp_buffer_data(exported);
    assert_ok(qdp_buffer_export(exported, QDP_STREAM_NONE, &err));
    delay_lane(runtime, consumer, 0, 40000);
    assert_ok(qdp_queue_commit(consumer, &err));
    qdp_buffer_release(exported);
    qdp_buffer *during = new_buffer(runtime, QDP_MEM_DEVICE, QDP_MIB);
    assert_ptr_not_equal(qdp_buffer_data(during), memory);
    qdp_queue_destroy(consumer);
    qdp_buffer *after = new_buffer(runtime, QDP_MEM_DEVICE, QDP_MIB);
    assert_ptr_equal(qdp_buffer_data(after), memory);
    qdp_buffer_release(during);
    qdp_buffer_release(after);
    qdp_runtime_destroy(runtime);
}

static void test_a_slot_returns_when_its_copy_completes(void **state) {
    qdp_error err;
    qdp_runtime *runtime = open_runtime(state, NULL);
    qdp_slots *slots;
    qdp_buffer *slot, *other, *window = new_buffer(runtime, QDP_MEM_DEVICE, 8);
    qdp_queue *queue = new_queue(runtime);
    assert_fails(qdp_slots_create(runtime, 0, &slots, &err), QDP_ERR_ARGUMENT, "empty");
    assert_ok(qdp_slots_create(runtime, 1, &slots, &err));

    assert_ok(qdp_slots_acquire(slots, &slot, &err));
    delay_lane(runtime, queue, QDP_LANE_COPY, 2000);
    submit_one(queue, qdp_copy_command(QDP_LANE_COPY, qdp_buffer_whole(window), (qdp_range){slot, 0, 8}));
    qdp_slots_release(slots, slot, true);
    assert_ok(qdp_slots_acquire(slots, &other, &err));
    assert_ptr_equal(other, slot);
    assert_true(qdp_buffer_is_ready(window, QDP_READ));

    qdp_slots_release(slots, other, false);
    qdp_slots_destroy(slots);
    qdp_queue_destroy(queue);
    qdp_buffer_release(window);
    qdp_runtime_destroy(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_released_memory_is_reused_and_counted),
        ON_BOTH(test_an_empty_buffer_needs_no_storage),
        ON_BOTH(test_the_cache_gives_way_before_the_limit_is_reported),
        ON_BOTH(test_the_cache_keeps_to_its_limit),
        ON_DEVICE(test_exported_memory_waits_for_the_whole_device, "cuda"),
        ON_BOTH(test_a_slot_returns_when_its_copy_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
