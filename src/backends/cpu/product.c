/* Product, and its gradient. Per row: reads a feature a qubit, and writes the state or reads the cotangent.
 *
 * The low qubits are expanded into one tile. Every tile of a larger state is that one times a
 * single number, the amplitude of the high qubits. */
#include "backends/cpu/launch.h"
#include "base/size.h"

typedef struct {
    double re, im;
} number;

static number amplitude_of(const qdp_factor *factors, int count, int64_t index) {
    number product = {1, 0};
    for (int b = 0; b < count; b++) {
        const qdp_factor *u = &factors[b];
        number z = index >> b & 1 ? (number){u->re1, u->im1} : (number){u->re0, u->im0};
        product = (number){product.re * z.re - product.im * z.im, product.re * z.im + product.im * z.re};
    }
    return product;
}

static int bit_of(const qdp_encoder *encoder, int qubit) {
    return qdp_bit_of_qubit(encoder->qubits, encoder->reversed, qubit);
}

/* A feature for every qubit of each row. Only rotations take short rows, and by 0 they leave a qubit alone.
 */
static void fetch_features(const qdp_cpu_launch *launch, int64_t row, int64_t rows, double *features) {
    int64_t width = launch->encoder->width, qubits = launch->encoder->qubits;
    qdp_cpu_features(launch, row, rows, features);
    if (width == qubits) return;
    for (int64_t r = rows - 1; r >= 0; r--)
        for (int64_t k = qubits - 1; k >= 0; k--)
            features[r * qubits + k] = k < width ? features[r * width + k] : 0;
}

/* Leaves the rows' factors in the worker's scratch and their low qubits' states in `out`. False if a row is
 * bad. */
static bool expand_rows(const qdp_cpu_worker *worker, int64_t row, int64_t rows, void *out) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_encoder *encoder = launch->encoder;
    qdp_cpu_factors *f = worker->scratch;
    fetch_features(launch, row, rows, f->angles);
    bool finite = launch->loops->factors(encoder, (int)rows * encoder->qubits, f);
    qdp_cpu_spots spots = {bit_of(encoder, 0), encoder->qubits, encoder->reversed ? -1 : 1};
    launch->loops->expand(f, spots, rows, launch->tile_bits, out);
    return finite;
}

/* States that share a tile. */
static void encode_bunch(const qdp_cpu_worker *worker, int64_t row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    char *out = qdp_cpu_state(launch, row);
    void *built =
        launch->state_bytes < QDP_CPU_VECTOR_BYTES ? worker->workbench : qdp_cpu_place_to_build(worker, out);
    bool finite = expand_rows(worker, row, rows, built);
    qdp_cpu_deliver(launch, built, rows * launch->state_bytes, out);
    const qdp_cpu_factors *f = worker->scratch;
    for (int64_t spot = 0; !finite && spot < rows * launch->encoder->qubits; spot++)
        if (!isfinite(f->angles[spot]))
            qdp_cpu_reject(worker, row + spot / launch->encoder->qubits, QDP_BAD_NOT_FINITE);
}

typedef struct {
    char *state;
    qdp_factor high[QDP_MAX_QUBITS];
} large_state;

static void write_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const qdp_cpu_launch *launch = worker->launch;
    const large_state *large = arg;
    number z = amplitude_of(large->high, launch->encoder->qubits - launch->tile_bits, tile);
    char *out = large->state + tile * launch->tile_bytes, *built = qdp_cpu_place_to_build(worker, out);
    launch->loops->scale(worker->row_scratch, INT64_C(1) << launch->tile_bits, z.re, z.im, built);
    qdp_cpu_deliver(launch, built, launch->tile_bytes, out);
}

static void encode_large(const qdp_cpu_worker *worker, int64_t row) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_encoder *encoder = launch->encoder;
    if (!expand_rows(worker, row, 1, worker->row_scratch)) {
        qdp_cpu_reject(worker, row, QDP_BAD_NOT_FINITE);
        return;
    }
    const qdp_cpu_factors *f = worker->scratch;
    large_state large;
    large.state = qdp_cpu_state(launch, row);
    for (int b = launch->tile_bits; b < encoder->qubits; b++)
        large.high[b - launch->tile_bits] = qdp_factor_value(
            &encoder->form.product, f->cosines[bit_of(encoder, b)], f->sines[bit_of(encoder, b)]);
    qdp_cpu_each(worker, launch->tiles, write_tile, &large);
}

static void encode_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    int64_t bunch = qdp_clamp(QDP_CPU_TILE_BYTES / launch->state_bytes, 1,
                              QDP_CPU_FACTOR_SPOTS / launch->encoder->qubits);
    for (int64_t row = first_row, end = first_row + rows; row < end; row += bunch) {
        if (launch->tiles == 1)
            encode_bunch(worker, row, qdp_min(bunch, end - row));
        else
            encode_large(worker, row);
    }
}

static size_t tile_scratch(const qdp_cpu_launch *launch) { return (size_t)launch->tile_bytes; }

const qdp_cpu_routine qdp_cpu_product = {.run = encode_rows,
                                         .row_scratch = tile_scratch,
                                         .scratch = sizeof(qdp_cpu_factors),
                                         .effort = 1,
                                         .flushes = true,
                                         .streams = true};

/* The factors and their derivatives, by bit. */
typedef struct {
    const char *cotangent;
    qdp_factor values[QDP_MAX_QUBITS], slopes[QDP_MAX_QUBITS];
} pullback;

/* Re (product conj(weight)) */
static double weigh(const double *product, number weight) {
    return product[0] * weight.re + product[1] * weight.im;
}

/* Leaves one tile's share of the derivative by each bit's angle in the row's scratch. */
static void pull_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const qdp_cpu_launch *launch = worker->launch;
    const pullback *p = arg;
    int low_bits = launch->tile_bits, high_bits = launch->encoder->qubits - low_bits;
    double products[2 * (QDP_CPU_TILE_BITS + 1)],
        *shares = (double *)worker->row_scratch + tile * launch->encoder->qubits;
    launch->loops->contract(p->cotangent + tile * launch->tile_bytes, low_bits, p->values, p->slopes,
                            worker->workbench, products);
    qdp_factor high[QDP_MAX_QUBITS];
    memcpy(high, p->values + low_bits, (size_t)high_bits * sizeof *high);
    number weight = amplitude_of(high, high_bits, tile);
    for (int b = 0; b < low_bits; b++) shares[b] = weigh(&products[2 * b], weight);
    for (int b = 0; b < high_bits; b++) {
        high[b] = p->slopes[low_bits + b];
        shares[low_bits + b] = weigh(&products[2 * low_bits], amplitude_of(high, high_bits, tile));
        high[b] = p->values[low_bits + b];
    }
}

static void pull_row(const qdp_cpu_worker *worker, int64_t row) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_encoder *encoder = launch->encoder;
    const qdp_product_form *form = &encoder->form.product;
    qdp_cpu_factors *f = worker->scratch;
    fetch_features(launch, row, 1, f->angles);
    if (!launch->loops->factors(encoder, encoder->qubits, f)) {
        qdp_cpu_reject(worker, row, QDP_BAD_NOT_FINITE);
        return;
    }
    pullback p;
    p.cotangent = launch->aux + row * launch->state_bytes;
    for (int k = 0; k < encoder->qubits; k++) {
        p.values[bit_of(encoder, k)] = qdp_factor_value(form, f->cosines[k], f->sines[k]);
        p.slopes[bit_of(encoder, k)] = qdp_factor_slope(form, f->cosines[k], f->sines[k]);
    }
    if (!qdp_cpu_each(worker, launch->tiles, pull_tile, &p)) return;

    const double *shares = worker->row_scratch;
    double gradient[QDP_MAX_QUBITS];
    for (int k = 0; k < encoder->width; k++) {
        double sum = 0;
        for (int64_t tile = 0; tile < launch->tiles; tile++)
            sum += shares[tile * encoder->qubits + bit_of(encoder, k)];
        gradient[k] = sum * form->gain * encoder->scale;
    }
    qdp_cpu_put_reals(launch, row, 0, gradient, encoder->width);
}

static void pull_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    for (int64_t row = first_row; row < first_row + rows; row++) pull_row(worker, row);
}

static size_t shares_scratch(const qdp_cpu_launch *launch) {
    return (size_t)(launch->tiles * launch->encoder->qubits) * sizeof(double);
}

const qdp_cpu_routine qdp_cpu_product_vjp = {
    .run = pull_rows, .row_scratch = shares_scratch, .scratch = sizeof(qdp_cpu_factors), .effort = 4};
