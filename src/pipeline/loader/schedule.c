/* Splits an epoch among ranks and workers, so that every rank takes the same number of steps. */
#include "pipeline/loader/schedule.h"

#include "base/error.h"

/* The place where a step of the shard begins, or for the step after the last, where that one ends. */
static int64_t step_start(const qdp_schedule *s, int64_t step) {
    int64_t offset = qdp_min(step * s->batch_size, s->shard.count);
    /* A rank with one row less than another may have none left for the last step. It halves its last batch.
     */
    if (step == s->shard_steps - 1 && offset == s->shard.count) offset -= s->batch_size / 2;
    return s->shard.first + offset;
}

qdp_interval qdp_schedule_batches(const qdp_schedule *schedule, int64_t step, int64_t count) {
    int64_t first = step_start(schedule, schedule->steps.first + step);
    return (qdp_interval){first, step_start(schedule, schedule->steps.first + step + count) - first};
}

qdp_status qdp_schedule_init(qdp_schedule *schedule, int64_t rows, const qdp_loader_options *opt,
                             qdp_error *err) {
    int64_t least = rows / opt->world_size, most = qdp_ceil_div(rows, opt->world_size);
    int64_t steps = opt->drop_last ? least / opt->batch_size : qdp_ceil_div(most, opt->batch_size);
    if (least == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the input has %" PRId64 " rows, too few for a world_size of %d: each rank needs one",
                        rows, opt->world_size);
    if (least < steps)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%d ranks cannot take the same number of steps over %" PRId64
                        " rows with a batch_size of 1; use larger batches or drop_last",
                        opt->world_size, rows);
    *schedule = (qdp_schedule){.batch_size = opt->batch_size,
                               .shard = qdp_even_share(rows, opt->world_size, opt->rank),
                               .shard_steps = steps,
                               .steps = qdp_even_share(steps, opt->worker_count, opt->worker)};
    schedule->places = qdp_schedule_batches(schedule, 0, schedule->steps.count);
    /* The rows to drop take part in the last reader's shuffle, so that they are others in each epoch. */
    if (qdp_interval_end(schedule->steps) == steps)
        schedule->places.count = qdp_interval_end(schedule->shard) - schedule->places.first;
    return QDP_OK;
}
