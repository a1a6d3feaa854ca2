/* A thread that runs tasks in order: the CPU's stream. */
#ifndef QDP_BACKENDS_CPU_LANE_H
#define QDP_BACKENDS_CPU_LANE_H

#include <stdbool.h>

#include <qdp/qdp.h>

typedef struct qdp_cpu_lane qdp_cpu_lane;

/* A point on a lane: reached once that many tasks have run. */
typedef struct {
    qdp_cpu_lane *lane;
    uint64_t tasks;
} qdp_cpu_point;

typedef struct qdp_cpu_task {
    void (*run)(const struct qdp_cpu_task *task);
    void *to;
    const void *from;
    void *context;
    size_t bytes;
    uint8_t value;
    qdp_cpu_point point;
} qdp_cpu_task;

qdp_status qdp_cpu_lane_create(qdp_cpu_lane **out, qdp_error *err);
/* Runs what is left first. */
void qdp_cpu_lane_destroy(qdp_cpu_lane *lane);
qdp_status qdp_cpu_lane_push(qdp_cpu_lane *lane, const qdp_cpu_task *task, qdp_error *err);
/* Pushes a wait for the point, whose lane may be destroyed meanwhile. */
qdp_status qdp_cpu_lane_follow(qdp_cpu_lane *lane, qdp_cpu_point point, qdp_error *err);
/* The point behind all the tasks so far. */
qdp_cpu_point qdp_cpu_lane_end(qdp_cpu_lane *lane);
/* As fence_wait in qdp_backend_ops. */
bool qdp_cpu_point_wait(qdp_cpu_point point, int64_t deadline, bool eager);

#endif
