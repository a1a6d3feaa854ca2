/* Gathers gates into actions. Rotations of one qubit wait, so that they become one rotor, and CNOT and X only
 * change the *frame*: the parity of the index that each qubit is, and the direction that flips it alone.
 * Each function returns false if memory ran out. */
#ifndef QDP_CIRCUITS_PROGRAM_FRAME_H
#define QDP_CIRCUITS_PROGRAM_FRAME_H

#include "circuits/program/draft.h"

/* `scale` times a node, or with a node of -1 `scale` itself. */
typedef struct {
    int32_t node, origin;
    double scale;
} qdp_angle;

typedef struct {
    qdp_draft *draft;
    uint64_t parities[QDP_MOST_INDEX_BITS], flips[QDP_MOST_INDEX_BITS];
    qdp_rotation_chain waiting[QDP_MOST_INDEX_BITS];
    int32_t unchecked[QDP_MOST_INDEX_BITS]; /* a waiting chain is about Z before this link; -1: not known */
    uint64_t after_phase;      /* the qubits that a phase of several has met since their last rotor */
    qdp_rotation_chain global; /* a phase with the sign 1 everywhere */
    qdp_quaternion constant_global;
} qdp_frame;

void qdp_frame_begin(qdp_frame *frame, qdp_draft *draft);

/* Qubits are given as masks. Each rotation is exp(-i angle P / 2). */
bool qdp_frame_rotate(qdp_frame *frame, int qubit, uint64_t controls, qdp_axis axis, qdp_angle angle);
/* P is Z on each of the qubits, of which there may be none. */
bool qdp_frame_phase(qdp_frame *frame, uint64_t qubits, qdp_angle angle);
bool qdp_frame_not(qdp_frame *frame, int qubit);
bool qdp_frame_cnot(qdp_frame *frame, int control, int target);

/* Adds what still waits, and restates all actions in the indices of the finished state. So no pass has to
 * reorder that, and the frame's whole change falls on the first state. */
bool qdp_frame_end(qdp_frame *frame);

#endif
