/* Takes a reader's block to the windows that its values belong in. The courier does this where there is one,
 * and otherwise the reader itself. */
#ifndef QDP_PIPELINE_DELIVERY_H
#define QDP_PIPELINE_DELIVERY_H

#include "pipeline/dispatcher.h"
#include "sources/reading.h"

typedef struct qdp_parcel {
    qdp_block block;
    const char *memory;
    qdp_buffer *slot; /* that the memory lies in; NULL where the host can write to the windows */
    /* For one that is not bound for the windows: what delivers it, and for whom. */
    void (*deliver)(const struct qdp_parcel *parcel);
    void *owner;
} qdp_parcel;

/* Where a feed's parcels go, and the reading to stop if they cannot. */
typedef struct {
    qdp_dispatcher *dispatcher;
    qdp_reading *reading;
} qdp_delivery;

/* Appends the uploads of a slot, or moves the values. A failure goes to the consumer. */
void qdp_deliver(const qdp_delivery *delivery, const qdp_parcel *parcel);

/* Appends the upload of a parcel's bytes from its slot. */
qdp_status qdp_upload(const qdp_route *route, const qdp_parcel *parcel, qdp_range to, qdp_scope scope,
                      qdp_error *err);

/* Where the host can write to the windows: the block's own place, ready to be written, or NULL if that is not
 * within one window. */
qdp_status qdp_delivery_find_place(const qdp_delivery *delivery, const qdp_block *block, void **place,
                                   qdp_error *err);

#endif
