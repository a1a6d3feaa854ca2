/* Product. Per row: reads its angles, writes 2^qubits amplitudes. Bound by stores, so compare with a fill.
 *
 * From the lowest, an index has the bit within a run (complex64 only), the lane's bits, the thread's other
 * own bits, one that it may loop over, and the tile's. A thread multiplies the factors of the bits that are
 * fixed for it once, and then doubles its amplitudes for each of its own bits: about two multiplications an
 * amplitude. */
#include "backends/cuda/kernels/product.cuh"

/* Writes `rest` times each product of the factors of the thread's own bits. */
template <int OWN_BITS, typename Complex>
__device__ inline void write_own(const qdp_product_params &p, RowFactors<Complex> u, Complex rest,
                                 Complex *out) {
    constexpr int RUN_BITS = RUN<Complex> / 2;
    int team_bits = p.tiling.team_bits;
    Complex psi[1 << OWN_BITS] = {rest};
#pragma unroll
    for (int own = OWN_BITS - 1; own >= 0; own--) {
        Factor<Complex> factor = u[own < RUN_BITS ? own : team_bits + own];
#pragma unroll
        for (int i = 0; i < 1 << OWN_BITS; i += 2 << own) {
            psi[i + (1 << own)] = times(psi[i], factor.of[1]);
            psi[i] = times(psi[i], factor.of[0]);
        }
    }
#pragma unroll
    for (int i = 0; i < 1 << OWN_BITS; i += RUN<Complex>)
        store_run(out + (i << team_bits), psi + i, runs_are_aligned(p.output));
}

/* `psi` times the factors of `count` bits of the index from `first` up, which hold `value`. */
template <typename Complex>
__device__ inline Complex times_bits(Complex psi, RowFactors<Complex> u, int first, int count,
                                     unsigned value) {
    for (int bit = 0; bit < count; bit++) psi = times(psi, u[first + bit].of[value >> bit & 1]);
    return psi;
}

template <int OWN_BITS, int LOOP_BITS, typename Complex>
__device__ inline void write_products(const qdp_product_params &p, const Seat &seat, RowFactors<Complex> u) {
    int turn_bits = p.tiling.team_bits + OWN_BITS, tile_bits = turn_bits + LOOP_BITS;
    Complex fixed = times_bits(Complex{1, 0}, u, tile_bits, p.qubits - tile_bits, seat.tile);
    fixed = times_bits(fixed, u, RUN<Complex> / 2, p.tiling.team_bits, seat.lane);

    Complex *out = static_cast<Complex *>(p.output) + (seat.row << p.qubits) +
                   (static_cast<int64_t>(seat.tile) << tile_bits) + seat.lane * RUN<Complex>;
#pragma unroll 1
    for (int turn = 0; turn < 1 << LOOP_BITS; turn++, out += 1 << turn_bits)
        write_own<OWN_BITS>(p, u, times_bits(fixed, u, turn_bits, LOOP_BITS, turn), out);
}

template <typename Complex> __device__ inline void product(const qdp_product_params &p) {
    __shared__ Factor<Complex> table[QDP_PRODUCT_FACTORS];
    Seat seat = seat_in(p.tiling);
    tabulate_factors<false, Complex>(p, seat, table, nullptr);
    if (seat.row >= p.input.view.rows) return;
    RowFactors<Complex> u = {table + seat.team, QDP_BLOCK_BITS - p.tiling.team_bits};
    if (RUN<Complex> == 2 && p.loops) return write_products<QDP_PRODUCT_OWN_BITS, 1>(p, seat, u);
    switch (p.own_bits) {
    case 1: write_products<1, 0>(p, seat, u); break;
    case 2: write_products<2, 0>(p, seat, u); break;
    default: write_products<QDP_PRODUCT_OWN_BITS, 0>(p, seat, u);
    }
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS, BLOCKS_PER_SM(6))
    product_c64(const qdp_product_params p) {
    product<float2>(p);
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS, 4) product_c128(const qdp_product_params p) {
    product<double2>(p);
}
