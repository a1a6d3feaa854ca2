/* The two passes of a single H over states larger than a tile, in float32. The first writes the states, and
 * the last reads and writes them. A constant size of tile takes the index arithmetic out of them. */
#include "backends/cuda/kernels/layers_pass.cuh"

using LargePass = Pass<float, uint32_t>;

template <int TileBits> __device__ LargePass pass_of(const qdp_layers_pass &p, int run_bits, int far_bit) {
    extern __shared__ double2 shared_memory[];
    __builtin_assume(p.shape.qubits > TileBits);
    __builtin_assume(threadIdx.x < 1U << (TileBits - QDP_NIBBLE_BITS));
    LargePass pass(p, {p.shape.qubits, TileBits, run_bits, far_bit, p.shape.transformed}, shared_memory);
    __builtin_assume(pass.place.rows == 1);
    return pass;
}

/* D on H|0>, and H on the highest band. */
template <int TileBits, typename Transform>
__device__ void generate_band(const qdp_layers_pass &p, int run_bits, Transform transform) {
    LargePass pass = pass_of<TileBits>(p, run_bits, p.shape.far_bit);
    pass.cut_form();
    pass.take_angles();
    pass.generate(p.norm);
    transform(pass.tile, (1U << TileBits) - (1U << run_bits));
    pass.store();
}

/* The widest band, whose runs are single sectors, is the slowest, and gets its nibbles as constants too. */
template <int TileBits> __device__ void first_pass(const qdp_layers_pass &p) {
    constexpr int sector_bits = 2;
    if (p.shape.run_bits != sector_bits)
        return generate_band<TileBits>(
            p, p.shape.run_bits, [](auto &tile, unsigned mask) { tile.template transform<true>(mask); });
    generate_band<TileBits>(p, sector_bits, [](auto &tile, unsigned mask) {
        mask = tile.transform_at(TileBits - QDP_NIBBLE_BITS, mask);
        mask = tile.transform_at(TileBits - 2 * QDP_NIBBLE_BITS, mask);
        tile.transform_at(sector_bits, mask);
    });
}

/* The butterflies of the bit in which neighbouring threads differ. */
__device__ inline void transform_across_threads(Tile<Complex<float>> &tile) {
    float sign = threadIdx.x & 1 ? -1 : 1;
#pragma unroll
    for (Complex<float> &value : tile.values)
        value = {fma(sign, value.re, __shfl_xor_sync(~0U, value.re, 1)),
                 fma(sign, value.im, __shfl_xor_sync(~0U, value.im, 1))};
}

/* H on the lowest band, and D if that follows. The nibbles go in the order that takes one barrier, loads
 * whole lines, and ends where D is applied. */
template <int TileBits> __device__ void last_pass(const qdp_layers_pass &p) {
    constexpr int middle = TileBits - 2 * QDP_NIBBLE_BITS;
    static_assert(middle == QDP_NIBBLE_BITS || middle == QDP_NIBBLE_BITS + 1, "at most one bit is left over");
    LargePass pass = pass_of<TileBits>(p, TileBits, TileBits);
    bool has_d = qdp_steps_have_d(p.first_step, p.end_step);
    /* The tile comes to L2 while the form is cut, and to the registers while the angles are taken. */
    const auto *line = static_cast<const Complex<float> *>(p.source) + thread_in_grid() * QDP_NIBBLE;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(line)));
    if (has_d) pass.cut_form();
    pass.tile.nibble = middle;
    pass.load();
    if (has_d) pass.take_angles();
    unsigned mask = pass.tile.transform_at(middle, p.shape.transformed);
    mask = pass.tile.transform_at(0, mask);
    if (middle > QDP_NIBBLE_BITS) transform_across_threads(pass.tile);
    pass.tile.transform_at(pass.home(), mask);
    pass.normalise();
    if (has_d) pass.apply_d();
    pass.store();
}

/* The bound leaves each thread 64 registers. */
#define LARGE_KERNELS(tile_bits)                                                                             \
    extern "C" __global__ void __launch_bounds__(1024)                                                       \
        layers_first_##tile_bits(const __grid_constant__ qdp_layers_pass p) {                                \
        first_pass<tile_bits>(p);                                                                            \
    }                                                                                                        \
    extern "C" __global__ void __launch_bounds__(1024)                                                       \
        layers_last_##tile_bits(const __grid_constant__ qdp_layers_pass p) {                                 \
        last_pass<tile_bits>(p);                                                                             \
    }

LARGE_KERNELS(12)
LARGE_KERNELS(13)
