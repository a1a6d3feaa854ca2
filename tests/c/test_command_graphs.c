/* Random commands on several queues and lanes, with random delays, against the same commands run in order. */
#include <string.h>

#include "devices.h"

enum { QUEUES = 3, BUFFERS = 5, BYTES = 256, STEPS = 60 };

typedef struct {
    uint64_t random;
    qdp_runtime *runtime;
    qdp_queue *queues[QUEUES];
    qdp_buffer *buffers[BUFFERS];
    uint8_t model[BUFFERS][BYTES];
    /* Every state that a buffer passes through is copied out, so that no mistake is overwritten unseen. */
    qdp_buffer *probes[STEPS + BUFFERS];
    uint8_t expected[STEPS + BUFFERS][BYTES];
    int probe_count;
} graph;

static int pick(graph *g, int bound) { return (int)random_below(&g->random, bound); }

static void submit_somewhere(graph *g, qdp_command command) {
    qdp_queue *queue = g->queues[pick(g, QUEUES)];
    command.lane = (qdp_lane_id)pick(g, QDP_LANES);
    if (pick(g, 4) == 0) delay_lane(g->runtime, queue, command.lane, 1 + pick(g, 400));
    submit_one(queue, command);
    if (pick(g, 3) == 0) qdp_queue_keep_busy(queue);
}

static void fill(graph *g, int to, int offset, int bytes, qdp_scope scope) {
    uint8_t value = (uint8_t)pick(g, 256);
    qdp_command command = qdp_fill_command(0, (qdp_range){g->buffers[to], offset, bytes}, value);
    command.bindings[0].scope = scope;
    submit_somewhere(g, command);
    memset(g->model[to] + offset, value, (size_t)bytes);
}

static void probe(graph *g, int from) {
    qdp_range to = qdp_buffer_whole(g->probes[g->probe_count]);
    submit_somewhere(g, qdp_copy_command(0, to, qdp_buffer_whole(g->buffers[from])));
    memcpy(g->expected[g->probe_count++], g->model[from], BYTES);
}

/* A needless wait must change nothing. */
static void follow(graph *g, int buffer) {
    qdp_error err;
    qdp_event event;
    qdp_event_record(g->buffers[buffer], &event);
    assert_ok(qdp_queue_follow(g->queues[pick(g, QUEUES)], &event, &err));
}

static void step(graph *g) {
    int to = pick(g, BUFFERS), from = (to + 1 + pick(g, BUFFERS - 1)) % BUFFERS;
    int bytes = 1 + pick(g, BYTES), offset = pick(g, BYTES - bytes + 1);
    qdp_scope scope = qdp_scope_open(g->runtime);
    switch (pick(g, 9)) {
    case 0:
    case 1: fill(g, to, offset, bytes, 0); break;
    case 2:
    case 3:
        submit_somewhere(g, qdp_copy_command(0, (qdp_range){g->buffers[to], offset, bytes},
                                             (qdp_range){g->buffers[from], 0, bytes}));
        memcpy(g->model[to] + offset, g->model[from], (size_t)bytes);
        break;
    case 4:
        for (int part = 0; part < 4; part++) fill(g, to, part * BYTES / 4, BYTES / 4, scope);
        break;
    case 5: follow(g, from); break;
    default: probe(g, from); break;
    }
}

static bool matches_serial_execution(qdp_runtime *runtime, uint64_t seed) {
    static graph g;
    qdp_error err;
    g = (graph){.random = seed, .runtime = runtime};
    for (int i = 0; i < QUEUES; i++) g.queues[i] = new_queue(runtime);
    for (int i = 0; i < STEPS + BUFFERS; i++) g.probes[i] = new_buffer(runtime, QDP_MEM_PINNED, BYTES);
    for (int i = 0; i < BUFFERS; i++) {
        g.buffers[i] = new_buffer(runtime, QDP_MEM_DEVICE, BYTES);
        fill(&g, i, 0, BYTES, 0);
    }
    for (int i = 0; i < STEPS; i++) step(&g);
    for (int i = 0; i < BUFFERS; i++) probe(&g, i);

    bool matches = true;
    for (int i = 0; i < g.probe_count; i++) {
        assert_ok(qdp_buffer_wait(g.probes[i], QDP_READ, NULL, &err));
        matches &= memcmp(qdp_buffer_data(g.probes[i]), g.expected[i], BYTES) == 0;
    }
    for (int i = 0; i < QUEUES; i++) qdp_queue_destroy(g.queues[i]);
    for (int i = 0; i < STEPS + BUFFERS; i++) qdp_buffer_release(g.probes[i]);
    for (int i = 0; i < BUFFERS; i++) qdp_buffer_release(g.buffers[i]);
    return matches;
}

static void test_graphs_match_serial_execution(void **state) {
    for (int commands = 1; commands < 100; commands *= 7) {
        qdp_runtime_options opt = roomy_runtime_options();
        opt.commit_commands = commands;
        qdp_runtime *runtime = open_runtime(state, &opt);
        for (uint64_t seed = 0; seed < 12; seed++)
            if (!matches_serial_execution(runtime, seed * 100 + (uint64_t)commands))
                fail_msg("seed %" PRIu64 ", %d commands a bundle", seed, commands);
        qdp_runtime_stats stats = qdp_runtime_read_stats(runtime);
        assert_int_equal(stats.completions, stats.commits);
        assert_int_equal(stats.pools[QDP_MEM_DEVICE].active_bytes, 0);
        qdp_runtime_destroy(runtime);
    }
}

static void test_each_rule_is_needed(void **state) {
    if (UNDER_TSAN) {
        print_message("these races are deliberate, so they are left to the other builds\n");
        skip();
    }
    static const unsigned rules[] = {QDP_READ_AFTER_WRITE, QDP_WRITE_AFTER_WRITE, QDP_WRITE_AFTER_READ};
    qdp_runtime *runtime = open_runtime(state, NULL);
    for (size_t i = 0; i < QDP_COUNTOF(rules); i++) {
        uint64_t seed = 0;
        qdp_runtime_ignore_hazards(runtime, rules[i]);
        while (seed < 500 && matches_serial_execution(runtime, seed)) seed++;
        if (seed == 500) fail_msg("no graph noticed that rule %u was missing", rules[i]);
    }
    qdp_runtime_destroy(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_BOTH(test_graphs_match_serial_execution),
                                       ON_BOTH(test_each_rule_is_needed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
