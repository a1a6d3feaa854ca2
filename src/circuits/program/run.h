/* Runs a program on some rows: lays out its scratch, and hands its steps to a back end in order. */
#ifndef QDP_CIRCUITS_PROGRAM_RUN_H
#define QDP_CIRCUITS_PROGRAM_RUN_H

#include "circuits/program/program.h"
#include "circuits/program/work.h"

/* QDP_KERNEL_GATES has a program for its constants. Its input is the states that come in, if it takes any.
 * Forwards, its output is the states or the strings' values. Backwards, `aux` is the cotangent of those, and
 * the output, if it is bound, that of the input. */
enum {
    QDP_BIND_WEIGHTS = QDP_BIND_OWN, /* float64 */
    QDP_BIND_BY_FEATURES,            /* the gradients that the program wants, for each row */
    QDP_BIND_BY_WEIGHTS
};

typedef struct {
    /* A tile's partial sums come from groups of at most 2^part_bits threads. */
    int part_bits;
    qdp_status (*make_entries)(void *context, const qdp_angle_work *work, qdp_error *err);
    /* With the fold, if it has tallies. */
    qdp_status (*run_pass)(void *context, const qdp_pass_work *work, qdp_error *err);
    qdp_status (*differentiate)(void *context, const qdp_angle_work *work, qdp_error *err);
} qdp_program_steps;

size_t qdp_program_scratch(const qdp_kernel *kernel, const qdp_program_steps *steps);
qdp_status qdp_program_run(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT], char *scratch,
                           const qdp_program_steps *steps, void *context, qdp_error *err);

#endif
