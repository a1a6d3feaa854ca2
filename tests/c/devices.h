/* Running one test on each back end. An absent GPU is a reported skip. */
#ifndef QDP_TESTS_DEVICES_H
#define QDP_TESTS_DEVICES_H

#include "api/core.h"
#include "runtime/queue.h"
#include "support.h"

#if defined(__SANITIZE_THREAD__)
#define UNDER_TSAN true
#elif defined(__has_feature)
#define UNDER_TSAN __has_feature(thread_sanitizer)
#else
#define UNDER_TSAN false
#endif

/* "slots" is the CPU with the GPU's path: pinned slots, and uploads on copy lanes. */
#define ON_DEVICE(test, device)                                                                              \
    { #test " on " device, test, NULL, NULL, device }
#define ON_BOTH(test) ON_DEVICE(test, "cpu"), ON_DEVICE(test, "cuda")
#define ON_EVERY_PATH(test) ON_BOTH(test), ON_DEVICE(test, "slots")

/* For the device in cmocka's state. `opt` may be NULL for four threads and the least staging memory. */
qdp_engine *open_engine(void **state, qdp_engine_options *opt);
qdp_engine_options small_engine_options(void);
qdp_core *core_of(qdp_engine *engine);
qdp_stats stats_of(qdp_engine *engine);

/* `opt` may be NULL for no limits to speak of. */
qdp_runtime *open_runtime(void **state, const qdp_runtime_options *opt);
qdp_runtime_options roomy_runtime_options(void);

qdp_buffer *new_buffer(qdp_runtime *runtime, qdp_mem kind, int64_t bytes);
qdp_queue *new_queue(qdp_runtime *runtime);
void submit_one(qdp_queue *queue, qdp_command command);

/* Keeps a lane busy for about that long, with fills that touch nothing else. */
void delay_lane(qdp_runtime *runtime, qdp_queue *queue, qdp_lane_id lane, int microseconds);

/* Until they are released, the runtime finds none of its fences reached, although its lanes run on. A wait
 * without a progress callback fails the test meanwhile. For one kind of device at a time. */
void hold_fences(qdp_runtime *runtime);
void release_fences(qdp_runtime *runtime);

/* Packed host memory, as a source. */
qdp_source *matrix_source(const void *values, qdp_dtype dtype, int64_t rows, int64_t width);
/* The same values through a callback, so that the CPU cannot read them in place. */
qdp_source *streamed_source(const float *values, int64_t rows, int64_t width);
/* Values from 0.5 to 1.5; free them. */
float *random_matrix(uint64_t seed, int64_t rows, int64_t width);
/* Holds complex64 amplitude states against the reference. */
void assert_amplitudes(qdp_states *states, const float *values, int64_t rows, int64_t width);

#endif
