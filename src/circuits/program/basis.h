/* Linear algebra over GF(2). A vector is a word: a direction among a state's indices, or a mask whose parity
 * with an index is wanted. */
#ifndef QDP_CIRCUITS_PROGRAM_BASIS_H
#define QDP_CIRCUITS_PROGRAM_BASIS_H

#include <stdbool.h>
#include <stdint.h>

/* A parity's constant: every index counts as having this bit. */
#define QDP_PARITY_ONE (UINT64_C(1) << 63)

static inline uint64_t qdp_bit(int k) { return UINT64_C(1) << k; }
static inline bool qdp_is_odd(uint64_t bits) { return __builtin_parityll(bits); }
static inline int qdp_lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }

/* The XOR of the columns that `bits` picks. */
static inline uint64_t qdp_combine(const uint64_t *columns, uint64_t bits) {
    uint64_t sum = 0;
    for (; bits; bits &= bits - 1) sum ^= columns[qdp_lowest_bit(bits)];
    return sum;
}

/* Each vector has a *pivot*, its lowest bit, which no other vector has. Zeroed is empty. */
typedef struct {
    uint64_t pivots;
    uint64_t vectors[64]; /* by pivot */
    int rank;
} qdp_basis;

/* What is left of a vector without its part in the basis: 0 if it lies in the span. */
static inline uint64_t qdp_basis_reduce(const qdp_basis *basis, uint64_t vector) {
    return vector ^ qdp_combine(basis->vectors, vector & basis->pivots);
}

/* False if the vector lay in the span already. */
static inline bool qdp_basis_add(qdp_basis *basis, uint64_t vector) {
    uint64_t rest = qdp_basis_reduce(basis, vector), pivot = rest & -rest;
    if (!rest) return false;
    for (uint64_t others = basis->pivots; others; others &= others - 1) {
        uint64_t *other = &basis->vectors[qdp_lowest_bit(others)];
        if (*other & pivot) *other ^= rest;
    }
    basis->vectors[qdp_lowest_bit(pivot)] = rest;
    basis->pivots |= pivot;
    basis->rank++;
    return true;
}

/* Whether `mask` has an even parity with all of the span. */
static inline bool qdp_basis_is_orthogonal(const qdp_basis *basis, uint64_t mask) {
    for (uint64_t rest = basis->pivots; rest; rest &= rest - 1)
        if (qdp_is_odd(basis->vectors[qdp_lowest_bit(rest)] & mask)) return false;
    return true;
}

/* The bits of `vector` at the places that `mask` has, packed. */
static inline uint64_t qdp_extract_bits(uint64_t vector, uint64_t mask) {
    uint64_t packed = 0;
    for (int k = 0; mask; mask &= mask - 1, k++) packed |= (vector >> qdp_lowest_bit(mask) & 1) << k;
    return packed;
}

#endif
