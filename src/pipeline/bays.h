/* A feed's loads of pages on their way through the device. Each in turn gets one of a few bays: readers fill
 * it through slots, the courier has it opened on the bay's own lane, and a reader waits to learn whether it
 * was refused. Its rows then go to the windows as blocks of QDP_BLOCK_PAGES.
 *
 * A load that cannot be read, for whatever reason, counts as refused. */
#ifndef QDP_PIPELINE_BAYS_H
#define QDP_PIPELINE_BAYS_H

#include "pages/manifest.h"
#include "pages/tuning.h"
#include "pipeline/courier.h"

typedef struct {
    qdp_buffer *memory;
    qdp_buffer *is_refused; /* a pinned uint32_t */
    qdp_queue *queue;
} qdp_bay;

typedef struct {
    qdp_dispatcher *dispatcher;
    qdp_courier *courier;
    int readers;
    int64_t bytes; /* of each */
    int count;
    qdp_bay all[QDP_MOST_BAYS];
    _Atomic int64_t stall_time; /* of readers, who count it as reading until the bays are cleared */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t departed; /* the loads that have left their bays, which they do in order */
} qdp_bays;

typedef struct qdp_load {
    struct qdp_load *next;
    qdp_manifest manifest;
    int64_t first_row;

    /* Set by qdp_bays_admit. */
    qdp_bays *bays;
    int64_t number;
    qdp_scope scope;
    int64_t fill_bytes, fills;
    _Atomic int64_t fills_left;
    atomic_bool is_refused;
    bool is_launched; /* or never will be; under the lock */
} qdp_load;

/* Allocates nothing. The caller sets the courier, the readers, the count and the size. */
void qdp_bays_init(qdp_bays *bays, qdp_dispatcher *dispatcher);
/* Once no thread uses them. */
void qdp_bays_clear(qdp_bays *bays);

/* Seals the load, and cuts its upload into fills. Loads are numbered from 0. Calls never overlap. */
qdp_status qdp_bays_admit(qdp_bays *bays, qdp_load *load, int64_t number, qdp_error *err);

/* Waits until the load's bay is free, and sends one fill to it. */
void qdp_load_fill(qdp_load *load, int64_t fill);

/* Once all its fills have begun: waits for the loads before it and for the device, writes its rows to the
 * sink unless it is refused, and frees its bay. */
qdp_status qdp_load_write(qdp_load *load, qdp_sink *sink, qdp_error *err);

#endif
