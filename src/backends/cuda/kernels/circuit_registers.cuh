/* What a round does to the 16 amplitudes that a thread holds. Every index into them is a constant once the
 * loops are unrolled, which keeps them in registers. */
#pragma once

#include "backends/cuda/kernels/amplitudes.cuh"
#include "backends/cuda/kernels/circuit_params.h"

template <typename Real> struct alignas(16) Rotor {
    Real w, x, y, z;

    __device__ Rotor inverse() const { return {w, -x, -y, -z}; }
};

/* The first register of pair number `pair`, of those that differ in `bit`. */
__device__ constexpr int pair_start(int pair, int bit) {
    return (pair >> bit << (bit + 1)) | (pair & ((1 << bit) - 1));
}

/* sum + conj(a) b, the real part and the imaginary. */
template <typename Complex>
__device__ inline RealOf<Complex> plus_dot(RealOf<Complex> sum, Complex a, Complex b) {
    return fma(a.x, b.x, fma(a.y, b.y, sum));
}
template <typename Complex>
__device__ inline RealOf<Complex> plus_cross(RealOf<Complex> sum, Complex a, Complex b) {
    return fma(a.x, b.y, fma(-a.y, b.x, sum));
}

/* Rotates the pairs whose first register has a bit in `active`. */
template <int BIT, qdp_rotor_form FORM, typename Complex>
__device__ inline void rotate(Complex (&a)[QDP_REGISTERS], Rotor<RealOf<Complex>> q, uint32_t active) {
#pragma unroll
    for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
        int r = pair_start(pair, BIT);
        if (FORM == QDP_ROTOR_CONTROLLED && !(active >> r & 1)) continue;
        Complex &u = a[r], &v = a[r | 1 << BIT];
        /* Each part's own term comes last, so that it can be updated in place. */
        Complex to_u = {-q.y * v.x, -q.y * v.y}, to_v = {q.y * u.x, q.y * u.y};
        if constexpr (FORM == QDP_ROTOR_ABOUT_X) {
            to_u = {q.x * v.y, -q.x * v.x};
            to_v = {q.x * u.y, -q.x * u.x};
        } else if constexpr (FORM != QDP_ROTOR_ABOUT_Y) {
            to_u = {fma(q.z, u.y, fma(q.x, v.y, to_u.x)), fma(-q.z, u.x, fma(-q.x, v.x, to_u.y))};
            to_v = {fma(-q.z, v.y, fma(q.x, u.y, to_v.x)), fma(q.z, v.x, fma(-q.x, u.x, to_v.y))};
        }
        u = {fma(q.w, u.x, to_u.x), fma(q.w, u.y, to_u.y)};
        v = {fma(q.w, v.x, to_v.x), fma(q.w, v.y, to_v.y)};
    }
}

/* Adds Im <adjoint|P|state> over those pairs, for P = X, Y and Z. The compiler drops a sum that is not used.
 */
template <int BIT, qdp_rotor_form FORM, typename Complex>
__device__ inline void add_torque(const Complex (&adjoint)[QDP_REGISTERS],
                                  const Complex (&state)[QDP_REGISTERS], uint32_t active,
                                  RealOf<Complex> (&sums)[3]) {
#pragma unroll
    for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
        int r = pair_start(pair, BIT);
        if (FORM == QDP_ROTOR_CONTROLLED && !(active >> r & 1)) continue;
        Complex l = adjoint[r], m = adjoint[r | 1 << BIT], u = state[r], v = state[r | 1 << BIT];
        sums[0] = plus_cross(plus_cross(sums[0], l, v), m, u);
        sums[1] = plus_dot(plus_dot(sums[1], {-l.x, -l.y}, v), m, u);
        sums[2] = plus_cross(plus_cross(sums[2], l, u), v, m);
    }
}

/* <state|P|state> over the pairs, likewise. */
template <int BIT, typename Complex>
__device__ inline void probe(const Complex (&state)[QDP_REGISTERS], RealOf<Complex> (&sums)[3]) {
    RealOf<Complex> x = 0, y = 0, zeros = 0, ones = 0;
#pragma unroll
    for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
        Complex u = state[pair_start(pair, BIT)], v = state[pair_start(pair, BIT) | 1 << BIT];
        x = plus_dot(x, u, v);
        y = plus_cross(y, u, v);
        zeros = plus_dot(zeros, u, u);
        ones = plus_dot(ones, v, v);
    }
    sums[0] = 2 * x, sums[1] = 2 * y, sums[2] = zeros - ones;
}

/* From |0...0>, the first rounds leave most warps with nothing but zeros. */
template <typename Complex>
__device__ inline bool warp_has_amplitudes(const Complex (&state)[QDP_REGISTERS]) {
    RealOf<Complex> size = 0;
#pragma unroll
    for (Complex amplitude : state) size += fabs(amplitude.x) + fabs(amplitude.y);
    return __any_sync(~0U, size != 0);
}

/* The sum of the values, each negated if its number has an odd parity with `mask`. */
template <int COUNT, typename Real>
__device__ inline Real signed_sum(const Real (&values)[COUNT], uint32_t mask) {
    if constexpr (COUNT == 1) {
        return values[0];
    } else {
        Real halves[COUNT / 2], sign = mask & COUNT / 2 ? -1 : 1;
#pragma unroll
        for (int i = 0; i < COUNT / 2; i++) halves[i] = fma(sign, values[i + COUNT / 2], values[i]);
        return signed_sum(halves, mask);
    }
}

/* Adds `amount` to each of the values, with those signs. */
template <int COUNT, typename Real>
__device__ inline void signed_add(Real (&values)[COUNT], Real amount, uint32_t mask) {
    Real amounts[COUNT / 2] = {amount};
#pragma unroll
    for (int i = 1; i < COUNT / 2; i++)
        amounts[i] = mask & i & -i ? -amounts[i & (i - 1)] : amounts[i & (i - 1)];
    Real sign = mask & COUNT / 2 ? -1 : 1;
#pragma unroll
    for (int i = 0; i < COUNT / 2; i++) {
        values[i] += amounts[i];
        values[i + COUNT / 2] = fma(sign, amounts[i], values[i + COUNT / 2]);
    }
}

/* From the sum of the phases of each register parity to the phase of each register. */
template <typename Turn> __device__ inline void spread_turns(Turn (&turns)[QDP_REGISTERS]) {
#pragma unroll
    for (int bit = 0; bit < QDP_REGISTER_BITS; bit++)
#pragma unroll
        for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
            Turn &a = turns[pair_start(pair, bit)], &b = turns[pair_start(pair, bit) | 1 << bit];
            a += b;
            b = a - 2 * b;
        }
}

/* The hardware's sine is off by up to 4e-7, which a deep circuit would add up. These polynomials are
 * least-squares fits within a quarter turn of the nearest half turn, where they are good to 1e-8. */
__device__ inline float2 phase_of(uint32_t turn) {
    float x = static_cast<float>(static_cast<int32_t>(turn * 2)) * static_cast<float>(QDP_PI * 0x1p-32),
          s = x * x;
    float sine =
        fma(x * s, fma(s, fma(s, fma(s, 2.5993384e-6F, -1.9806228e-4F), 8.333011e-3F), -1.6666657e-1F), x);
    float cosine = fma(
        s,
        fma(s, fma(s, fma(s, fma(s, -2.6211953e-7F, 2.4770297e-5F), -1.3888587e-3F), 4.1666657e-2F), -5.e-1F),
        1.0F);
    float sign = __uint_as_float(((turn + 0x40000000U) & 0x80000000U) | __float_as_uint(1.0F));
    return {sign * cosine, sign * sine};
}

__device__ inline double2 phase_of(uint64_t turn) {
    double2 phase;
    sincospi(static_cast<double>(static_cast<int64_t>(turn)) * 0x1p-63, &phase.y, &phase.x);
    return phase;
}
