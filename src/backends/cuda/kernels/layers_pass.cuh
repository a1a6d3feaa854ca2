/* The steps of one pass of Layers: a block makes or loads a tile, applies Ds and Hs on chip, and stores it.
 */
#pragma once

#include "backends/cuda/kernels/layers_angles.cuh"

/* Neighbouring blocks take neighbouring runs, so that short runs still add up to whole lines in L2. */
__device__ inline TilePlace place_of_block(qdp_tile_shape shape, int64_t rows) {
    int gap_bits = shape.far_bit - shape.run_bits, index_bits = max(shape.qubits, QDP_NIBBLE_BITS);
    uint64_t block = blockIdx.x, in_gap = block & ((uint64_t{1} << gap_bits) - 1);
    uint64_t first = in_gap << shape.run_bits | (block - in_gap) << shape.tile_bits;
    TilePlace place{shape};
    place.state_bits = qdp_tile_state_bits(shape.qubits, shape.tile_bits);
    place.row_bits = shape.tile_bits - place.state_bits;
    place.first_row = first >> index_bits;
    place.rows = static_cast<int>(min(rows - place.first_row, int64_t{1} << place.row_bits));
    place.outer = first & ((uint64_t{1} << index_bits) - 1);
    return place;
}

template <typename To, typename From> __device__ void convert(Complex<To> &to, Complex<From> from) {
    to = {static_cast<To>(from.re), static_cast<To>(from.im)};
}

template <typename Real, typename Turn> struct Pass {
    using Value = Complex<Real>;

    const qdp_layers_pass &p;
    const TilePlace place;
    Tile<Value> tile;
    ThreadAngles<Turn> angles{};

    __device__ Pass(const qdp_layers_pass &params, qdp_tile_shape shape, void *shared)
        : p(params), place(place_of_block(shape, params.input.view.rows)),
          tile(static_cast<Value *>(shared), shape.tile_bits, home()) {}

    /* The nibble in which D is applied, and the row that the thread then holds. */
    __device__ int home() const { return place.state_bits - QDP_NIBBLE_BITS; }
    __device__ int row() const { return threadIdx.x >> home(); }

    __device__ Turn *forms() const {
        return reinterpret_cast<Turn *>(tile.shared + qdp_tile_spot(1U << place.tile_bits));
    }

    /* A pass that has a D begins with one of these two, and then takes its angles. */
    __device__ void build_forms() {
        int threads = (1 << place.tile_bits) / QDP_NIBBLE;
        FormBuilder<Turn>(p, place, threads, forms(), reinterpret_cast<double *>(tile.shared)).build();
    }

    __device__ void cut_form() {
        FormCutter<Turn>{place, forms()}.cut(static_cast<const Turn *>(p.forms) +
                                             place.first_row * qdp_tile_form_stride(place.qubits));
    }

    __device__ void take_angles() {
        angles.init(forms() + row() * qdp_tile_form_stride(place.state_bits), place.state_bits);
    }

    /* Step 0 on H|0>, times `factor`. */
    __device__ void generate(double factor = 1) {
        bool bad = angles.form[qdp_form_size(place.state_bits)];
        if (bad && place.outer == 0 && threadIdx.x == static_cast<unsigned>(row()) << home())
            report_bad_row(p.verdict, place.first_row + row(), QDP_BAD_NOT_FINITE);
        Real uniform = bad ? NAN : static_cast<Real>(p.uniform * factor);
#pragma unroll
        for (int i = 0; i < QDP_NIBBLE; i++) tile.values[i] = phase_of(angles.at(i)) * uniform;
    }

    __device__ void apply_d() {
        tile.move_nibble(home());
        angles.refresh();
#pragma unroll
        for (int i = 0; i < QDP_NIBBLE; i++) tile.values[i] = tile.values[i] * phase_of(angles.at(i));
    }

    __device__ void normalise() {
#pragma unroll
        for (Value &value : tile.values) value = value * static_cast<Real>(p.norm);
    }

    template <bool Unrolled = false> __device__ void apply_h() {
        tile.template transform<Unrolled>(place.transformed);
        normalise();
    }

    /* The offset of a tile's amplitude from its first. */
    __device__ uint64_t spread(unsigned index) const {
        return (index & ((1U << place.run_bits) - 1)) | uint64_t{index >> place.run_bits} << place.far_bit;
    }

    /* Calls visit(value, its place in the states) for each of the thread's values that exists. */
    template <typename Stored, typename Visit> __device__ void visit_as(const void *states, Visit visit) {
        bool padded = place.qubits < QDP_NIBBLE_BITS;
        int count = tile.count_before(place.rows << place.state_bits);
        if (padded) count = min(count, 1 << place.qubits);
        uint64_t first = (place.first_row << place.qubits) + place.outer +
                         (padded ? threadIdx.x << place.qubits : spread(tile.first_index()));
        uint64_t address = __cvta_generic_to_global(states) + first * sizeof(Stored);
        uint64_t stride = spread(1U << tile.nibble) * sizeof(Stored);
        pin(stride);
#pragma unroll
        for (int i = 0; i < QDP_NIBBLE; i++, address += stride) {
            pin(address);
            if (i < count) visit(tile.values[i], *static_cast<Stored *>(__cvta_global_to_generic(address)));
        }
    }

    template <typename Visit> __device__ void visit_states(const void *states, Visit visit) {
        if (sizeof(Real) == sizeof(float) || p.dtype == QDP_COMPLEX64)
            visit_as<Complex<float>>(states, visit);
        else
            visit_as<Complex<double>>(states, visit);
    }

    __device__ void load() {
#pragma unroll
        for (Value &value : tile.values) value = {};
        visit_states(p.source, [](Value &value, auto &stored) { convert(value, stored); });
    }

    __device__ void store() {
        /* In a low nibble, neighbouring threads would store far apart. */
        if (place.qubits >= QDP_NIBBLE_BITS && tile.nibble < min(place.run_bits, QDP_NIBBLE_BITS))
            tile.move_nibble(QDP_NIBBLE_BITS);
        visit_states(p.states, [](Value &value, auto &stored) { convert(stored, value); });
    }
};
