/* The gradient of Layers, from the states and cotangents that the passes of layers.cu bring to each D.
 * Every sum is in float64, in an order that the number of qubits fixes. */
#include "backends/cuda/kernels/common.cuh"
#include "backends/cuda/kernels/layers_tile.cuh"

/* The index bits of the variables whose coefficient is at `spot` of a form. */
__device__ inline uint64_t bits_of_spot(int spot) {
    int v = 0;
    while (qdp_form_spot(0, v + 1) <= spot) v++;
    return (uint64_t{1} << v | uint64_t{1} << (spot - qdp_form_spot(0, v))) >> 1;
}

/* Reads the states and the cotangents once. A block takes one chunk, or as many whole states as fit. */
template <typename Real> __device__ void transform_chunks(const qdp_layers_gradient &p) {
    constexpr int size = 1 << QDP_CHUNK_BITS;
    __shared__ double shared[size + size / QDP_NIBBLE];
    Tile<double> tile(shared, QDP_CHUNK_BITS, QDP_CHUNK_BITS - QDP_NIBBLE_BITS);
    int64_t first = int64_t{blockIdx.x} * size;
    int length = static_cast<int>(min((p.input.view.rows << p.encoder.qubits) - first, int64_t{size}));
    int count = tile.count_before(length);
    const Complex<Real> *states = static_cast<const Complex<Real> *>(p.states) + first + threadIdx.x;
    const Complex<Real> *cotangent = static_cast<const Complex<Real> *>(p.cotangent) + first + threadIdx.x;
#pragma unroll
    for (int i = 0; i < QDP_NIBBLE; i++) {
        Complex<Real> a{}, c{};
        if (i < count) a = states[i * QDP_GRADIENT_THREADS], c = cotangent[i * QDP_GRADIENT_THREADS];
        tile.values[i] = fma(double{c.im}, double{a.re}, -double{c.re} * a.im); /* Re conj(c) i a */
    }

    int bits = qdp_chunk_bits(p.encoder.qubits), spots = qdp_form_size(bits);
    tile.transform((1U << bits) - 1);
    tile.share();

    int spot = threadIdx.x % spots, step = QDP_GRADIENT_THREADS / spots, chunk = threadIdx.x / spots;
    if (chunk >= step) return;
    unsigned index = static_cast<unsigned>(bits_of_spot(spot));
    double *out = p.chunk_walsh + (first >> bits) * spots + spot;
    for (; chunk < length >> bits; chunk += step)
        out[chunk * spots] =
            shared[qdp_tile_spot(chunk << bits | index)] + (p.accumulate ? out[chunk * spots] : 0);
}

extern "C" __global__ void __launch_bounds__(QDP_GRADIENT_THREADS)
    layers_chunks_complex64(const __grid_constant__ qdp_layers_gradient p) {
    transform_chunks<float>(p);
}

extern "C" __global__ void __launch_bounds__(QDP_GRADIENT_THREADS)
    layers_chunks_complex128(const __grid_constant__ qdp_layers_gradient p) {
    transform_chunks<double>(p);
}

/* A warp sums one Walsh coefficient of one row over its chunks. */
extern "C" __global__ void __launch_bounds__(QDP_GRADIENT_THREADS)
    layers_sum_chunks(const __grid_constant__ qdp_layers_gradient p) {
    int spots = qdp_form_size(p.encoder.qubits), chunk_spots = qdp_form_size(QDP_CHUNK_BITS);
    int64_t item = thread_in_grid() / QDP_SUM_THREADS, row = item / spots;
    if (row >= p.input.view.rows) return;
    uint64_t bits = bits_of_spot(static_cast<int>(item % spots));
    unsigned inner = bits % (1U << QDP_CHUNK_BITS), outer = static_cast<unsigned>(bits >> QDP_CHUNK_BITS);
    int v = 32 - __clz(inner), u = __popc(inner) == 2 ? __ffs(inner) : 0;

    int64_t chunks = int64_t{1} << (p.encoder.qubits - QDP_CHUNK_BITS);
    const double *walsh = p.chunk_walsh + row * chunks * chunk_spots + qdp_form_spot(u, v);
    double sum = 0;
    for (int64_t chunk = threadIdx.x % QDP_SUM_THREADS; chunk < chunks; chunk += QDP_SUM_THREADS)
        sum += walsh[chunk * chunk_spots] * (__popcll(chunk & outer) % 2 ? -1 : 1);
    for (int distance = QDP_SUM_THREADS / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x % QDP_SUM_THREADS == 0) p.walsh[item] = sum;
}

/* One row's Walsh coefficients, by qubit. */
struct Spectrum {
    const qdp_encoder &encoder;
    const double *walsh;

    __device__ int variable(int qubit) const {
        return qdp_bit_of_qubit(encoder.qubits, encoder.reversed, qubit) + 1;
    }
    __device__ double of(int k) const { return walsh[qdp_form_spot(0, variable(k))]; }
    __device__ double of(int j, int k) const {
        return walsh[qdp_form_spot(min(variable(j), variable(k)), max(variable(j), variable(k)))];
    }
};

__device__ inline double direct_slope(const Spectrum &s, int column) {
    int qubits = s.encoder.qubits, pair = column - qubits, j = 0;
    if (pair < 0) return (s.walsh[0] - s.of(column)) / 2;
    while (qdp_pair_index(qubits, j, qubits - 1) < pair) j++;
    int k = j + 1 + pair - qdp_pair_index(qubits, j, j + 1);
    return (s.walsh[0] - s.of(j) - s.of(k) + s.of(j, k)) / 4;
}

__device__ inline double parity_slope(const Spectrum &s, const qdp_cuda_input &input, int64_t row, int k) {
    const qdp_layers_form &form = s.encoder.form.layers;
    double centre = (0.5 - form.shift) * s.walsh[0], slope = centre - s.of(k) / 2;
#pragma unroll 1
    for (int j = 0; j < s.encoder.qubits; j++) {
        int count = j == k ? 0 : form.edges[qdp_pair_index(s.encoder.qubits, min(j, k), max(j, k))];
        if (!count) continue;
        double y = s.encoder.scale * load_real(value_address(input, row, j), input.view.dtype);
        slope -= count * (form.offset - y) * (centre - s.of(j, k) / 2);
    }
    return form.gain * slope;
}

/* The chain rule, a thread for each feature. A bad row's states are NaN, and so is all that follows. */
extern "C" __global__ void __launch_bounds__(QDP_GRADIENT_THREADS)
    layers_chain(const __grid_constant__ qdp_layers_gradient p) {
    int64_t item = thread_in_grid(), row = item / p.input.view.width;
    if (row >= p.input.view.rows) return;
    int column = static_cast<int>(item - row * p.input.view.width);
    Spectrum s{p.encoder, p.walsh + row * qdp_form_size(p.encoder.qubits)};
    double slope = p.encoder.scale * (p.encoder.form.layers.direct ? direct_slope(s, column)
                                                                   : parity_slope(s, p.input, row, column));
    if (p.gradient_dtype == QDP_FLOAT32)
        static_cast<float *>(p.gradient)[item] = static_cast<float>(slope);
    else
        static_cast<double *>(p.gradient)[item] = slope;
}
