/* A parsed circuit: a flat list of two kinds of gate, whose angles are nodes of one graph of expressions.
 * It never changes once it is built. */
#ifndef QDP_CIRCUITS_CIRCUIT_H
#define QDP_CIRCUITS_CIRCUIT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "circuits/node.h"

enum {
    QDP_CIRCUIT_MAX_QUBITS = 35,
    QDP_CIRCUIT_MAX_GATES = 1 << 20,
    QDP_CIRCUIT_MAX_NODES = 1 << 22,
    QDP_CIRCUIT_MAX_INPUTS = 1 << 22, /* features and weights together */
    QDP_CIRCUIT_MAX_BYTES = 1 << 26   /* of its text */
};

typedef enum {
    /* exp(-i angle P / 2), where P has X on the qubits of `x` alone, Z on those of `z` alone, and Y on those
     * of both. With neither it is a phase. */
    QDP_CIRCUIT_ROTATION,
    /* P itself, on one qubit. */
    QDP_CIRCUIT_PAULI
} qdp_circuit_gate_kind;

/* Bit k of a mask is qubit k. */
typedef struct {
    qdp_circuit_gate_kind kind;
    uint64_t x, z;
    uint64_t controls; /* the gate acts where all of these are 1; none is in x or z */
    int32_t angle;     /* a rotation's node */
    int32_t origin;    /* the statement that it came from */
} qdp_circuit_gate;

/* A statement that applies a gate, for messages. */
typedef struct {
    char *name;
    int64_t line;
} qdp_circuit_origin;

struct qdp_circuit {
    atomic_int references;
    uint64_t id; /* no other circuit of this process has it */
    int qubits;
    int32_t features, weights;
    bool is_big_endian;
    /* Operands come first, and a gate needs each. Those with no feature or weight below are constants. */
    qdp_node *nodes;
    size_t node_count;
    qdp_circuit_gate *gates;
    size_t gate_count;
    qdp_circuit_origin *origins; /* at most QDP_CIRCUIT_MAX_GATES */
    size_t origin_count;
    int64_t applied_count; /* of gates, as the text applies them */
    char *qasm;
};

/* qdp_circuit_from_qasm, for arguments that are known to be sound. */
qdp_status qdp_circuit_parse(const char *text, size_t length, const char *const *weights, size_t weight_count,
                             qdp_circuit **out, qdp_error *err);
qdp_status qdp_circuit_check_length(size_t bytes, qdp_error *err);

/* One without qubits or gates, or NULL if memory runs out. */
qdp_circuit *qdp_circuit_create(void);
/* Accepts NULL. qdp_circuit_destroy gives a reference up. */
qdp_circuit *qdp_circuit_retain(qdp_circuit *circuit);

#endif
