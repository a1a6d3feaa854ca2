/* OneHot. Per row: reads an index or its bits, and writes the state, zeros and one together. */
#include "backends/cpu/launch.h"
#include "base/dtype.h"
#include "base/size.h"

enum { BUNCH_VALUES = 512 };

/* An index, or a cause as a negative number. */
static int64_t refusal(qdp_bad_cause cause) { return -1 - (int64_t)cause; }
static qdp_bad_cause cause_of(int64_t refused) { return (qdp_bad_cause)(-1 - refused); }

/* Integers below 2^53 are exact as doubles, and larger ones stay beyond any state's last index. */
static int64_t read_index(const qdp_cpu_launch *launch, double value) {
    if (value >= 0 && value < (double)launch->amplitudes && (double)(int64_t)value == value)
        return (int64_t)value;
    if (!isfinite(value)) return refusal(QDP_BAD_NOT_FINITE);
    if (value != floor(value)) return refusal(QDP_BAD_FRACTIONAL);
    return refusal(value < 0 ? QDP_BAD_NEGATIVE : QDP_BAD_TOO_LARGE);
}

static int64_t read_bits(const qdp_encoder *encoder, const double *bits) {
    int64_t index = 0;
    bool all_bits = true;
    for (int k = 0; k < encoder->width; k++) {
        index |= (int64_t)(bits[k] == 1) << qdp_bit_of_qubit(encoder->qubits, encoder->reversed, k);
        all_bits &= (bits[k] == 0) | (bits[k] == 1);
    }
    if (all_bits) return index;
    for (int k = 0; k < encoder->width; k++)
        if (!isfinite(bits[k])) return refusal(QDP_BAD_NOT_FINITE);
    return refusal(QDP_BAD_NOT_A_BIT);
}

static int64_t read_row(const qdp_cpu_launch *launch, const double *values) {
    return launch->encoder->form.one_hot.bits ? read_bits(launch->encoder, values)
                                              : read_index(launch, *values);
}

static void set_one(const qdp_cpu_launch *launch, void *amplitudes, int64_t index) {
    if (launch->encoder->dtype == QDP_COMPLEX64)
        ((float *)amplitudes)[2 * index] = 1;
    else
        ((double *)amplitudes)[2 * index] = 1;
}

typedef struct {
    char *state;
    int64_t index;
} basis_state;

static void write_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const qdp_cpu_launch *launch = worker->launch;
    const basis_state *basis = arg;
    char *out = basis->state + tile * launch->tile_bytes, *built = qdp_cpu_place_to_build(worker, out);
    memset(built, 0, (size_t)launch->tile_bytes);
    if (basis->index >> launch->tile_bits == tile)
        set_one(launch, built, basis->index - (tile << launch->tile_bits));
    qdp_cpu_deliver(launch, built, launch->tile_bytes, out);
}

void qdp_cpu_write_basis(const qdp_cpu_worker *worker, int64_t row, int64_t index) {
    qdp_cpu_each(worker, worker->launch->tiles, write_tile,
                 &(basis_state){qdp_cpu_state(worker->launch, row), index});
}

/* States that share a tile. */
static void write_bunch(const qdp_cpu_worker *worker, int64_t row, int64_t rows, const int64_t *indices) {
    const qdp_cpu_launch *launch = worker->launch;
    char *out = qdp_cpu_state(launch, row), *built = qdp_cpu_place_to_build(worker, out);
    memset(built, 0, (size_t)(rows * launch->state_bytes));
    for (int64_t r = 0; r < rows; r++)
        if (indices[r] >= 0) set_one(launch, built, r * launch->amplitudes + indices[r]);
    qdp_cpu_deliver(launch, built, rows * launch->state_bytes, out);
}

static void encode_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    int64_t width = launch->encoder->width, end = first_row + rows;
    int64_t bunch = qdp_clamp(QDP_CPU_TILE_BYTES / launch->state_bytes, 1, BUNCH_VALUES / width);
    double values[BUNCH_VALUES];
    int64_t indices[BUNCH_VALUES];
    for (int64_t row = first_row; row < end; row += bunch) {
        int64_t count = qdp_min(bunch, end - row);
        qdp_cpu_features(launch, row, count, values);
        for (int64_t r = 0; r < count; r++) indices[r] = read_row(launch, values + r * width);
        if (launch->tiles == 1) write_bunch(worker, row, count, indices);
        for (int64_t r = 0; r < count; r++) {
            if (indices[r] < 0)
                qdp_cpu_reject(worker, row + r, cause_of(indices[r]));
            else if (launch->tiles > 1)
                qdp_cpu_write_basis(worker, row + r, indices[r]);
        }
    }
}

const qdp_cpu_routine qdp_cpu_one_hot = {.run = encode_rows, .effort = 1, .streams = true};
