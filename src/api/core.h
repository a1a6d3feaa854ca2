/* What the public functions share, by the file that holds it. Each file calls only those above it here. */
#ifndef QDP_API_CORE_H
#define QDP_API_CORE_H

#include "pipeline/result.h"

/* ---- structs.c ---- */

/* Lays the caller's struct, which begins with struct_size and may be NULL, over `full`, which holds the
 * defaults. */
qdp_status qdp_struct_read(const void *given, void *full, size_t full_size, const char *type, qdp_error *err);
/* Copies as much of `full` as the caller's struct has room for, and keeps its struct_size. */
void qdp_struct_write(void *given, const void *full, size_t full_size);
/* For an _init function. */
void qdp_struct_init(void *given, size_t given_size, const void *defaults, size_t full_size);

/* Refuses a NULL argument. */
qdp_status qdp_require(const void *pointer, const char *name, qdp_error *err);
/* Refuses a buffer that cannot hold `count` items. */
qdp_status qdp_require_room(const void *buffer, size_t bytes, int64_t count, size_t item_bytes,
                            qdp_error *err);
/* `stream` may be NULL. */
qdp_status qdp_read_options_read(const qdp_read_options *given, qdp_progress *progress, void **stream,
                                 qdp_error *err);

/* Refuses a source that has no rows, or rows of no values. */
qdp_status qdp_source_check_filled(const qdp_source *source, qdp_error *err);

/* ---- engine.c ---- */

/* An engine's threads and memory, in one process. States and loaders hold a reference. */
typedef struct qdp_core {
    struct qdp_core *next_orphan;
    qdp_pipeline pipeline;
    int device;   /* the GPU's index, or -1 */
    void *stream; /* see qdp_engine_borrow_stream */
    unsigned generation;
    atomic_int references;
} qdp_core;

/* The engine's core, borrowed. In a forked child it is a new one, or an error for a GPU. */
qdp_status qdp_engine_enter(qdp_engine *engine, qdp_core **core, qdp_error *err);
/* One that belongs to no engine of the caller's. `threads` is as in qdp_engine_options. */
qdp_status qdp_core_create_on_cpu(int threads, qdp_core **core, qdp_error *err);
qdp_core *qdp_core_retain(qdp_core *core);
void qdp_core_release(qdp_core *core); /* accepts NULL */
/* Calls no GPU driver: if that leaves the core to be destroyed, a later call on any engine does it. */
void qdp_core_release_quietly(qdp_core *core);
/* The core was made before a fork, so its threads and locks are gone: touch nothing, and free nothing. */
bool qdp_core_is_inherited(const qdp_core *core);

/* ---- states.c, with uses.c before it and chain.c after; each has a header of its own ---- */

/* Moves *result into new states, or clears it on failure. */
qdp_status qdp_states_adopt(qdp_core *core, qdp_result *result, qdp_states **out, qdp_error *err);

/* ---- arrays.c ---- */

/* Checks the caller's array and describes its memory. Fills *full in every case, so that its release can be
 * called. `role` names it in messages. Lent states are waited for. */
qdp_status qdp_array_read(const qdp_array *given, const char *role, qdp_array *full, qdp_memory *memory,
                          qdp_error *err);
void qdp_array_release(const qdp_array *full);

/* Refuses memory that is not a packed matrix of this shape, of float32 or float64. */
qdp_status qdp_check_real_matrix(const qdp_memory *memory, const char *role, int64_t rows, int64_t width,
                                 qdp_error *err);

/* Takes over an array that kernels write or read whole, which must be packed, of that shape and dtype. */
qdp_status qdp_array_lend_packed(qdp_core *core, const qdp_array *given, const char *role, int64_t rows,
                                 int64_t width, qdp_dtype dtype, qdp_buffer **out, qdp_error *err);

/* Calls the release of an array, which may be NULL, that a failed call never got to. */
void qdp_array_refuse(const qdp_array *given);
/* The same for the options' `out`. They may be NULL. */
void qdp_refuse_out(const qdp_encode_options *opt);
/* The same for their weights, where a call fails before qdp_job_prepare. */
void qdp_refuse_weights(const qdp_encode_options *opt);
/* Whether bytes [low, high) from `data` share any with the buffer. */
bool qdp_overlaps(const void *data, int64_t low, int64_t high, qdp_buffer *buffer);
/* Refuses an output that shares memory with the input, which may be NULL. */
qdp_status qdp_check_apart(const qdp_memory *input, qdp_buffer *output, const char *role, qdp_error *err);

/* ---- settle.c ---- */

/* Waits for the result of a call that is about to return. On failure it is cleared. */
qdp_status qdp_result_settle(qdp_core *core, qdp_result *result, qdp_progress *progress, qdp_error *err);

/* ---- source.c, with transform.c before it ---- */

/* A reference to the source if it can be scanned, and otherwise a copy of it in host memory, made behind the
 * work on `stream`. A transformed one must be counted. */
qdp_status qdp_source_on_host(qdp_core *core, qdp_source *source, void *stream, qdp_progress *progress,
                              qdp_source **out, qdp_error *err);

/* ---- job.c ---- */

/* A source and an encoding, checked against each other and against the engine. */
typedef struct {
    qdp_encode_options options; /* complete; its pointers are the caller's */
    qdp_progress progress;
    qdp_source *source; /* a reference to what should be fed, which may be an adapter around the caller's */
    qdp_transform *transform; /* that of the caller's source, or NULL */
    qdp_row_type features;    /* of a row after it */
    qdp_encoder encoder;
    const char *encoding;
    qdp_source *weights;        /* holds the caller's array, or is NULL */
    qdp_circuit *named_circuit; /* a reference to options.circuit, if a named encoding stands for it */
} qdp_job;

enum {
    QDP_JOB_COUNTED = 1,    /* drain a one-shot source; others are counted in any case ... */
    QDP_JOB_UNCOUNTED = 2,  /* ... but for this */
    QDP_JOB_NO_STATES = 4,  /* allow any number of qubits */
    QDP_JOB_NO_WEIGHTS = 8, /* leave the weights alone; otherwise they are taken over, also on failure */
    QDP_JOB_NO_WAIT = 16    /* do not wait for an input that is lent states */
};

/* Errors are explained, and an input without rows is one. On failure there is nothing to clear. */
qdp_status qdp_job_prepare(qdp_core *core, qdp_source *source, const qdp_encode_options *opt, unsigned flags,
                           qdp_job *job, qdp_error *err);
void qdp_job_clear(qdp_job *job);

#endif
