/* Fidelity, in float64. Per entry: five operations for each qubit, and one store. It is bound by arithmetic
 * from about ten qubits, so a thread keeps 32 entries in registers and reads 48 coordinates for them all. */
#include "backends/cuda/kernels/amplitudes.cuh"
#include "backends/cuda/kernels/fidelity_params.h"

/* A warp has OWN_ROWS adjacent rows of the tile, and a lane every LANES-th column of those. */
constexpr int LANES = 32;
constexpr int OWN_ROWS = QDP_FIDELITY_TILE_ROWS / (QDP_BLOCK_THREADS / LANES);
constexpr int OWN_COLUMNS = QDP_FIDELITY_TILE_COLUMNS / LANES;

/* The coordinates of a few qubits at a time: those of the tile's rows of x, halved, and then those of y. */
constexpr int STEP_QUBITS = 4;
constexpr int PLACES = QDP_FIDELITY_TILE_ROWS + QDP_FIDELITY_TILE_COLUMNS;
using Coordinates = double[QDP_COORDINATES][PLACES];

/* Both sides take the same instructions, so that a matrix of x with itself is exactly symmetric. The last
 * row of each fills up the tile. */
__device__ inline void stage(const qdp_fidelity_params &p, int64_t top, int64_t left, int first_qubit,
                             int qubits, Coordinates *staged) {
    for (int item = threadIdx.x; item < qubits * PLACES; item += QDP_BLOCK_THREADS) {
        int qubit = item / PLACES, place = item % PLACES;
        bool is_of_x = place < QDP_FIDELITY_TILE_ROWS;
        int64_t row = is_of_x ? top + place : left + place - QDP_FIDELITY_TILE_ROWS;
        int64_t rows = is_of_x ? p.x_rows : p.y_rows;
        const qdp_factor *factors = (is_of_x ? p.x : p.y) + (row < rows ? row : rows - 1) * p.qubits;
        qdp_factor_coordinates(factors[first_qubit + qubit], is_of_x ? 0.5 : 1, &staged[qubit][0][place],
                               PLACES);
    }
}

__device__ inline void multiply(const Coordinates &staged, int first_row, int first_column,
                                double (&products)[OWN_ROWS][OWN_COLUMNS]) {
    double y[OWN_COLUMNS][QDP_COORDINATES];
#pragma unroll
    for (int j = 0; j < OWN_COLUMNS; j++)
#pragma unroll
        for (int c = 0; c < QDP_COORDINATES; c++)
            y[j][c] = staged[c][QDP_FIDELITY_TILE_ROWS + first_column + j * LANES];
#pragma unroll
    for (int i = 0; i < OWN_ROWS; i++)
#pragma unroll
        for (int j = 0; j < OWN_COLUMNS; j++) {
            double dot = staged[0][first_row + i] * y[j][0];
#pragma unroll
            for (int c = 1; c < QDP_COORDINATES; c++) dot = fma(staged[c][first_row + i], y[j][c], dot);
            products[i][j] *= dot;
        }
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS, 2) fidelity(const qdp_fidelity_params p) {
    __shared__ Coordinates staged[STEP_QUBITS];
    int64_t top = static_cast<int64_t>(blockIdx.x / p.tiles_across) * QDP_FIDELITY_TILE_ROWS;
    int64_t left = static_cast<int64_t>(blockIdx.x % p.tiles_across) * QDP_FIDELITY_TILE_COLUMNS;
    int first_row = threadIdx.x / LANES * OWN_ROWS, first_column = threadIdx.x % LANES;

    double products[OWN_ROWS][OWN_COLUMNS];
#pragma unroll
    for (int i = 0; i < OWN_ROWS; i++)
#pragma unroll
        for (int j = 0; j < OWN_COLUMNS; j++) products[i][j] = 1;
    for (int first = 0; first < p.qubits; first += STEP_QUBITS) {
        int qubits = min(STEP_QUBITS, p.qubits - first);
        stage(p, top, left, first, qubits, staged);
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < qubits; k++) multiply(staged[k], first_row, first_column, products);
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < OWN_ROWS; i++)
#pragma unroll
        for (int j = 0; j < OWN_COLUMNS; j++) {
            int64_t row = top + first_row + i, column = left + first_column + j * LANES;
            if (row >= p.x_rows || column >= p.y_rows) continue;
            double entry = qdp_fidelity_entry(products[i][j], p.settings.is_clamped);
            if (p.settings.is_symmetric && column == p.first_row + row) entry = 1;
            store_gradient(p.output, p.output_dtype, row * p.y_rows + column, {entry, 0});
        }
}
