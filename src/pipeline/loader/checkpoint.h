/* A loader's position as one line of text, with traits of what must be the same for it to mean the same:
 *
 *     qdp-loader 1 epoch=3 step=17 rows=60000 width=784 ...
 *     qdp-loader 2 strata=6 stages=1 epoch=3 step=17 rows=60000 width=784 ...
 *
 * Version 1 stands for the finest order. Version 2 says how far it was coarsened, so it resumes exactly
 * however the data is stored by then.
 *
 * The rank is not among them: all ranks take the same steps, so one rank's checkpoint serves every rank. */
#ifndef QDP_PIPELINE_LOADER_CHECKPOINT_H
#define QDP_PIPELINE_LOADER_CHECKPOINT_H

#include "pipeline/loader/batches.h"
#include "pipeline/loader/fingerprint.h"

#define QDP_LAST_EPOCH (INT64_C(1) << 62)

/* What the batches do not know of themselves. */
typedef struct {
    const char *encoding;
    uint64_t options; /* from qdp_checkpoint_hash_options, plus the hash of a transform */
    qdp_fingerprint data;
} qdp_identity;

uint64_t qdp_checkpoint_hash_options(const qdp_encode_options *opt);

qdp_status qdp_checkpoint_write(const qdp_batches *batches, const qdp_identity *identity, char *text,
                                size_t bytes, qdp_error *err);
/* Moves the batches to the checkpoint's position, or changes nothing and says what differs. */
qdp_status qdp_checkpoint_apply(qdp_batches *batches, const qdp_identity *identity, const char *text,
                                qdp_error *err);

#endif
