/* The Walsh-Hadamard transform of a tile that a block holds in registers. */
#pragma once

#include "backends/cuda/kernels/layers_params.h"

template <typename Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;

    __device__ Complex operator*(Real b) const { return {re * b, im * b}; }
    __device__ Complex operator*(Complex b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
};

/* Hides where a value came from. The compiler then keeps the sums that use it as they are written, and does
 * not move them out of a loop into registers that the tile needs. */
__device__ inline void pin(uint32_t &value) { asm volatile("" : "+r"(value)); }
__device__ inline void pin(uint64_t &value) { asm volatile("" : "+l"(value)); }

/* a, b = a + b, a - b. Taking the difference from the sum needs no third register, and so no moves. */
template <typename Real> __device__ inline void butterfly(Real &a, Real &b) {
    a += b;
    b = fma(Real{-2}, b, a);
}

template <typename Real> __device__ inline void butterfly(Complex<Real> &a, Complex<Real> &b) {
    butterfly(a.re, b.re);
    butterfly(a.im, b.im);
}

constexpr int WARP_BITS = 5;

/* A thread's 16 values differ in the four bits of the tile's index from bit `nibble` up. The thread's number
 * gives the other bits. All the threads of a block make each call together. */
template <typename Value> struct Tile {
    Value values[QDP_NIBBLE];
    Value *shared;
    int bits, nibble;

    __device__ Tile(Value *buffer, int tile_bits, int first_nibble)
        : shared(buffer), bits(tile_bits), nibble(first_nibble) {}

    /* The index of values[0] in the tile. */
    __device__ unsigned first_index() const {
        unsigned below = threadIdx.x & ((1U << nibble) - 1);
        return below | (threadIdx.x - below) << QDP_NIBBLE_BITS;
    }

    /* How many of the values lie before index `end`. */
    __device__ int count_before(int end) const {
        return (end - static_cast<int>(first_index()) + (1 << nibble) - 1) >> nibble;
    }

    /* Calls visit(value, its place in shared memory). Spots add up over the bits of the index, so each place
     * is one addition away from an earlier one. */
    template <typename Visit> __device__ void for_each_spot(Visit visit) {
        uint32_t offsets[QDP_NIBBLE] = {qdp_tile_spot(first_index()) * unsigned{sizeof(Value)}};
#pragma unroll
        for (int i = 0; i < QDP_NIBBLE; i++) {
            if (i) offsets[i] = offsets[i & (i - 1)] + qdp_tile_spot((i & -i) << nibble) * sizeof(Value);
            pin(offsets[i]);
            visit(values[i], *reinterpret_cast<Value *>(reinterpret_cast<char *>(shared) + offsets[i]));
        }
    }

    /* A thread overwrites only the spots that it read last, so no barrier is needed before. */
    __device__ void share(bool within_warp = false) {
        for_each_spot([](Value &value, Value &spot) { spot = value; });
        if (within_warp)
            __syncwarp();
        else
            __syncthreads();
    }

    /* Wherever the nibble lies among the lowest nine bits, a warp holds the same amplitudes. */
    __device__ void move_nibble(int to) {
        if (to == nibble) return;
        share(max(to, nibble) <= WARP_BITS);
        nibble = to;
        for_each_spot([](Value &value, Value &spot) { value = spot; });
    }

    __device__ void butterflies(unsigned mask) {
#pragma unroll
        for (int bit = 1; bit < QDP_NIBBLE; bit *= 2) {
            if (!(mask & bit)) continue;
#pragma unroll
            for (int i = 0; i < QDP_NIBBLE; i++)
                if (!(i & bit)) butterfly(values[i], values[i | bit]);
        }
    }

    /* Moves the nibble, does its bits of `mask`, and returns the others. */
    __device__ unsigned transform_at(int to, unsigned mask) {
        move_nibble(to);
        butterflies(mask >> nibble);
        return mask & ~((QDP_NIBBLE - 1U) << nibble);
    }

    /* Sums and differences over the bits in `mask`: the nibble's first, then the others from the lowest.
     * Unrolled code is for a constant mask and nibble. */
    template <bool Unrolled = false> __device__ void transform(unsigned mask) {
        constexpr int most = (QDP_MAX_TILE_BITS_FLOAT32 + QDP_NIBBLE_BITS - 1) / QDP_NIBBLE_BITS;
#pragma unroll(Unrolled ? most : 1)
        for (int round = 0; round < most; round++) {
            mask = transform_at(nibble, mask);
            if (!mask) return;
            move_nibble(min(__ffs(mask) - 1, bits - QDP_NIBBLE_BITS));
        }
    }
};
