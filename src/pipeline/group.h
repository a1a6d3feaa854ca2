/* Turns a plan's stages into commands, for one group of rows: as many as its temporaries have room for. */
#ifndef QDP_PIPELINE_GROUP_H
#define QDP_PIPELINE_GROUP_H

#include "pipeline/result.h"
#include "runtime/queue.h"

typedef struct {
    const qdp_plan *plan;
    qdp_queue *queue;
    const qdp_result *result; /* of the batch that the rows belong to */
    int64_t first_row;        /* in the source */
    uint64_t first_sample;    /* as in a qdp_kernel */
    qdp_view view;            /* of the rows */
    qdp_range input;          /* from the view's first element */
    qdp_buffer *whole_temporaries, *row_temporaries;
    int64_t room_rows; /* that row_temporaries was sized for */
} qdp_group;

/* The most rows, up to `wanted` and at least 1, whose temporaries and kernels' scratch fit in `bytes`.
 * INT64_MAX for a plan that needs neither. */
int64_t qdp_group_rows(const qdp_plan *plan, qdp_backend *backend, int64_t wanted, int64_t bytes);

int64_t qdp_whole_temporaries_bytes(const qdp_plan *plan);
int64_t qdp_row_temporaries_bytes(const qdp_plan *plan, int64_t rows);

/* These append without blocking or committing. Only QDP_FOR_ROWS needs the group's rows. */
qdp_status qdp_group_append(const qdp_group *group, qdp_stage_time time, qdp_error *err);
/* For a plan that takes parts: QDP_KERNEL_STORE_PART or QDP_KERNEL_FINISH_PARTS, with the rows' records. */
qdp_status qdp_group_append_parts(const qdp_group *group, qdp_kernel_id id, int64_t part_start,
                                  qdp_range records, qdp_error *err);

#endif
