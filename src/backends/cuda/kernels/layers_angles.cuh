/* D's angles for one tile: from a row's features to a quadratic form, and from that to each amplitude. */
#pragma once

#include "backends/cuda/kernels/common.cuh"
#include "backends/cuda/kernels/layers_turns.cuh"

/* Long and seldom needed, so it is compiled once and not into every kernel. */
static __device__ __noinline__ double read_any(const qdp_cuda_input &input, int64_t row, int column) {
    return load_real(value_address(input, row, column), input.view.dtype);
}

/* Where a tile lies. It is part of one state, or holds 2^row_bits whole ones. */
struct TilePlace : qdp_tile_shape {
    int state_bits, row_bits;
    int rows; /* that exist */
    int64_t first_row;
    uint64_t outer; /* the index of its first amplitude in the state */
};

/* Builds the angles of whole states in shared memory, as quadratic forms in their bits. Neighbouring threads
 * take different rows, so that a warp mostly works on one term at a time. */
template <typename Turn> struct FormBuilder {
    static constexpr double TOTAL_UNIT = 1024; /* radians; keeps a total of finite terms finite */

    const qdp_layers_pass &p;
    const TilePlace &place;
    int row, first, step; /* this thread's row, and its share of the terms */
    Turn *form, *is_bad;
    double *features; /* offset - y, by variable and then by row; the rests follow the values */
    Wide total{};     /* of this thread's terms */

    /* `scratch` is needed only during build(). */
    __device__ FormBuilder(const qdp_layers_pass &pass, const TilePlace &tile, int threads, Turn *forms,
                           double *scratch)
        : p(pass), place(tile), row(threadIdx.x & ((1 << tile.row_bits) - 1)),
          first(threadIdx.x >> tile.row_bits), step(threads >> tile.row_bits),
          form(forms + row * qdp_tile_form_stride(tile.state_bits)),
          is_bad(form + qdp_form_size(tile.state_bits)), features(scratch + row) {}

    __device__ int term_count() const { return qdp_form_size(place.qubits) - 1; }
    __device__ double &stored(int i) const { return features[i << place.row_bits]; }
    __device__ Wide feature(int v) const {
        return {stored(v), sizeof(Turn) == 8 ? stored(v + place.qubits) : 0};
    }

    __device__ void set_feature(int v, Wide z) const {
        stored(v) = z.value;
        if (sizeof(Turn) == 8) stored(v + place.qubits) = z.rest;
    }

    __device__ Turn admit(Wide radians) {
        total = {fma(radians.value, 1 / TOTAL_UNIT, total.value),
                 fma(radians.rest, 1 / TOTAL_UNIT, total.rest)};
        return to_turn<Turn>(radians);
    }

    /* Any term that is not finite shows in the total. */
    __device__ void add_constant() const {
        if (!isfinite(total.value)) *is_bad = 1;
        if (p.shift != 0) add_shared(form, to_turn<Turn>(total * (-p.shift * TOTAL_UNIT)));
    }

    __device__ void set_column(int column, double x) {
        qdp_layers_term term = p.terms[column];
        Wide y = Wide{x, 0} * p.scale;
        form[term.spot] = admit(y * p.gain);
        if (!p.direct) set_feature(term.v, Wide{p.offset, p.offset_rest} - y);
    }

    /* Without a branch on the type, several loads are in flight at once. */
    template <typename Element> __device__ void read_evenly_spaced() {
        constexpr int loads = 5;
        const qdp_view &view = p.input.view;
        const char *at = p.input.data + (place.first_row + row) * view.row_stride + first * view.strides[0];
        int64_t stride = step * view.strides[0];
        int width = static_cast<int>(view.width);
#pragma unroll 1
        for (int column = first; column < width;) {
            Element x[loads];
#pragma unroll
            for (int i = 0; i < loads; i++, at += stride)
                x[i] = column + i * step < width ? load_as<Element>(at) : 0;
#pragma unroll
            for (int i = 0; i < loads; i++, column += step) {
                if (column >= width) return;
                set_column(column, x[i]);
            }
        }
    }

    __device__ void read_columns() {
        const qdp_view &view = p.input.view;
        if (view.ndim == 1 && view.dtype == QDP_FLOAT32) return read_evenly_spaced<float>();
        if (view.ndim == 1 && view.dtype == QDP_FLOAT64) return read_evenly_spaced<double>();
#pragma unroll 1
        for (int column = first; column < view.width; column += step)
            set_column(column, read_any(p.input, place.first_row + row, column));
    }

    /* u xor v = u + v - 2 u v. */
    __device__ void add_parities() {
#pragma unroll 1
        for (int t = place.qubits + first; t < term_count(); t += step) {
            qdp_layers_term term = p.terms[t];
            Turn turn = admit(feature(term.u) * static_cast<double>(term.count) * feature(term.v) * p.gain);
            add_shared(form + qdp_form_spot(0, term.u), turn);
            add_shared(form + qdp_form_spot(0, term.v), turn);
            form[term.spot] = Turn{0} - 2 * turn;
        }
    }

    __device__ void build() {
        if (first == 0) *form = *is_bad = 0;
        __syncthreads();
        if (row < place.rows) read_columns();
        if (!p.direct) {
            __syncthreads();
            if (row < place.rows) add_parities();
        }
        add_constant();
        __syncthreads();
    }
};

/* Cuts a whole state's form down to the bits of a tile, for which the other bits are constants. A term drops
 * out if one of those is 0, and otherwise joins the term of the variables that it has left. */
template <typename Turn> struct FormCutter {
    const TilePlace &place;
    Turn *form;

    /* 0 if the tile lacks that variable. */
    __device__ int in_tile(int v) const {
        int moved = v - place.far_bit + place.run_bits;
        if (v <= place.run_bits) return v;
        return v > place.far_bit && moved <= place.tile_bits ? moved : 0;
    }

    __device__ void add_term(int spot, Turn turn) const {
        /* Undoes qdp_form_spot. The root is never near a whole number. */
        float square = 8 * spot - 5;
        int v = spot ? static_cast<int>(square * rsqrtf(square) + 1) / 2 : 0, u = spot - qdp_form_spot(0, v);
        int low = in_tile(u), high = in_tile(v);
        uint64_t ones = place.outer << 1 | 1;
        if ((low || ones >> u & 1) && (high || ones >> v & 1))
            add_shared(form + qdp_form_spot(min(low, high), max(low, high)), turn);
    }

    __device__ void cut(const Turn *whole) const {
        int threads = 1 << (place.tile_bits - QDP_NIBBLE_BITS), thread = threadIdx.x;
        int size = qdp_form_size(place.tile_bits), whole_size = qdp_form_size(place.qubits);
        /* A form and its flag have fewer entries than a tile has threads. */
        if (thread <= size) form[thread] = thread < size ? 0 : whole[whole_size];
        __syncthreads();
#pragma unroll 1
        for (int spot = thread; spot < whole_size; spot += threads) add_term(spot, whole[spot]);
        __syncthreads();
    }
};

/* A form as one thread sees it while the nibble is on the form's top four bits. */
template <typename Turn> struct ThreadAngles {
    Turn constant, linear[QDP_NIBBLE_BITS];
    const Turn *form;
    int low_bits; /* those below the nibble, which are the thread number's */

    __device__ const Turn *nibble_row(int k) const { return form + qdp_form_spot(0, low_bits + k + 1); }

    __device__ void init(const Turn *row_form, int state_bits) {
        form = row_form;
        low_bits = state_bits - QDP_NIBBLE_BITS;
        constant = form[0];
#pragma unroll
        for (int k = 0; k < QDP_NIBBLE_BITS; k++) linear[k] = nibble_row(k)[0];
#pragma unroll
        for (int j = 0; j < QDP_MAX_TILE_BITS_FLOAT32 - QDP_NIBBLE_BITS; j++) {
            if (j >= low_bits) break;
            Turn sum = form[qdp_form_spot(0, j + 1)];
#pragma unroll
            for (int i = 0; i < j; i++) sum += form[qdp_form_spot(i + 1, j + 1)] * (threadIdx.x >> i & 1);
            constant += sum * (threadIdx.x >> j & 1);
#pragma unroll
            for (int k = 0; k < QDP_NIBBLE_BITS; k++)
                linear[k] += nibble_row(k)[j + 1] * (threadIdx.x >> j & 1);
        }
    }

    /* Keeps the 16 angles from being worked out once for all layers, which would spill registers. */
    __device__ void refresh() {
        pin(constant);
        for (Turn &turn : linear) pin(turn);
    }

    /* The angle of the thread's value i. For constant i, the compiler shares the sums between the values. */
    __device__ Turn at(int i) const {
        Turn angle = constant;
#pragma unroll
        for (int k = 0; k < QDP_NIBBLE_BITS; k++) {
            if (!(i >> k & 1)) continue;
            Turn rise = linear[k];
#pragma unroll
            for (int j = 0; j < k; j++)
                if (i >> j & 1) rise += nibble_row(k)[low_bits + j + 1];
            angle += rise;
        }
        return angle;
    }
};
