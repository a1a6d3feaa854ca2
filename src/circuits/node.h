/* One step of an angle's expression, with its value and slopes in float64. For C and for CUDA kernels. */
#ifndef QDP_CIRCUITS_NODE_H
#define QDP_CIRCUITS_NODE_H

#include "encodings/formulas.h"

typedef enum {
    QDP_NODE_CONSTANT,
    QDP_NODE_FEATURE, /* number `a` */
    QDP_NODE_WEIGHT,  /* number `a` */
    /* Of nodes a and b. */
    QDP_NODE_ADD,
    QDP_NODE_SUBTRACT,
    QDP_NODE_MULTIPLY,
    QDP_NODE_DIVIDE,
    QDP_NODE_POWER,
    /* Of node a; b is the same. */
    QDP_NODE_SIN,
    QDP_NODE_COS,
    QDP_NODE_TAN,
    QDP_NODE_ARCSIN,
    QDP_NODE_ARCCOS,
    QDP_NODE_ARCTAN,
    QDP_NODE_EXP,
    QDP_NODE_LOG,
    QDP_NODE_SQRT,
    QDP_NODE_ABS
} qdp_node_op;

typedef struct {
    qdp_node_op op;
    int32_t a, b;
    double constant;
} qdp_node;

QDP_INLINE bool qdp_node_is_leaf(qdp_node_op op) { return op < QDP_NODE_ADD; }
QDP_INLINE bool qdp_node_is_binary(qdp_node_op op) { return op >= QDP_NODE_ADD && op <= QDP_NODE_POWER; }

/* For any but a leaf, from the values of its operands. */
QDP_INLINE double qdp_node_value(qdp_node_op op, double a, double b) {
    switch (op) {
    case QDP_NODE_ADD: return a + b;
    case QDP_NODE_SUBTRACT: return a - b;
    case QDP_NODE_MULTIPLY: return a * b;
    case QDP_NODE_DIVIDE: return a / b;
    case QDP_NODE_POWER: return pow(a, b);
    case QDP_NODE_SIN: return sin(a);
    case QDP_NODE_COS: return cos(a);
    case QDP_NODE_TAN: return tan(a);
    case QDP_NODE_ARCSIN: return asin(a);
    case QDP_NODE_ARCCOS: return acos(a);
    case QDP_NODE_ARCTAN: return atan(a);
    case QDP_NODE_EXP: return exp(a);
    case QDP_NODE_LOG: return log(a);
    case QDP_NODE_SQRT: return sqrt(a);
    default: return fabs(a);
    }
}

/* The derivative of `value`, which is that of the node, by its first operand or by its second. */
QDP_INLINE double qdp_node_slope(qdp_node_op op, bool by_second, double a, double b, double value) {
    switch (op) {
    case QDP_NODE_ADD: return 1;
    case QDP_NODE_SUBTRACT: return by_second ? -1 : 1;
    case QDP_NODE_MULTIPLY: return by_second ? a : b;
    case QDP_NODE_DIVIDE: return by_second ? -value / b : 1 / b;
    case QDP_NODE_POWER:
        if (by_second) return value == 0 ? 0 : value * log(a);
        return b == 0 ? 0 : b * pow(a, b - 1);
    case QDP_NODE_SIN: return cos(a);
    case QDP_NODE_COS: return -sin(a);
    case QDP_NODE_TAN: return 1 + value * value;
    case QDP_NODE_ARCSIN: return 1 / sqrt((1 - a) * (1 + a));
    case QDP_NODE_ARCCOS: return -1 / sqrt((1 - a) * (1 + a));
    case QDP_NODE_ARCTAN: return 1 / (1 + a * a);
    case QDP_NODE_EXP: return value;
    case QDP_NODE_LOG: return 1 / a;
    case QDP_NODE_SQRT: return 0.5 / value;
    default: return (a > 0) - (a < 0);
    }
}

#endif
