/* The threads that read a feed's source, each into slots, or where the host can write to the device, into the
 * windows themselves. The last to return tells the dispatcher where the source ends. */
#ifndef QDP_PIPELINE_READERS_H
#define QDP_PIPELINE_READERS_H

#include "pipeline/unpacker.h"

typedef struct {
    qdp_delivery delivery;  /* its dispatcher is NULL until the reading has begun */
    qdp_unpacker *unpacker; /* optional: read in place of the source; its owner sets it */
    qdp_reading reading;
    qdp_crew crew;
    qdp_courier *courier; /* if there are slots and a crew; it is the crew's first thread */
    atomic_int threads_left;
    qdp_error failure; /* of the reading, unexplained; set before the dispatcher is told of the end */
} qdp_readers;         /* zeroed has not begun */

/* Starts the threads; a small source is read here and now. The dispatcher's windows must be allocated. Errors
 * are explained. */
qdp_status qdp_readers_start(qdp_readers *readers, qdp_dispatcher *dispatcher, qdp_error *err);
/* Stops the threads and waits for them, whether or not they started. */
void qdp_readers_stop(qdp_readers *readers);

#endif
