/* One thread that queues the uploads of all a call's readers. A driver call takes several times as long on a
 * core whose cache a reader has just flushed, and readers that took turns at it would hold the link to a
 * third of its speed. */
#ifndef QDP_PIPELINE_COURIER_H
#define QDP_PIPELINE_COURIER_H

#include "pipeline/delivery.h"

typedef struct qdp_courier qdp_courier;

qdp_status qdp_courier_create(qdp_slots *slots, const qdp_delivery *delivery, qdp_courier **out,
                              qdp_error *err);
void qdp_courier_destroy(qdp_courier *courier); /* accepts NULL */

/* Takes the parcel's slot, and gives it back to the pool when its copy is complete. Parcels keep their order.
 */
void qdp_courier_send(qdp_courier *courier, const qdp_parcel *parcel);
/* No more parcels will come. */
void qdp_courier_close(qdp_courier *courier);

/* The thread's loop. It returns once it is closed and every parcel is delivered. */
void qdp_courier_run(qdp_courier *courier);

#endif
