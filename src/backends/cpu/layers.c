/* Layers, and its gradient. Per row: a pass over the state for each D, which also transforms the qubits
 * within a tile, and for each H a further pass for every nine qubits above the tile.
 *
 * Only the first tile of D takes sines and cosines. With the high bits fixed, the rest of theta is linear in
 * the low ones, so any other tile is the first times a product state. D carries the 2^(-n/2) of the H before
 * it. */
#include "encodings/layers.h"
#include "backends/cpu/launch.h"
#include "backends/cpu/theta.h"
#include "base/dtype.h"
#include "base/size.h"

/* High qubits are transformed in blocks: runs of amplitudes, gathered from up to 2^BLOCK_BITS places. In the
 * state those lie a power of two apart, and would evict one another from the cache. */
enum { RUN_BYTES = 1024, BLOCK_BITS = 9 };

typedef struct {
    char tile[QDP_CPU_TILE_BYTES];
    qdp_cpu_factors factors;
    double reals[1 << QDP_CPU_TILE_BITS];
    char block[RUN_BYTES << BLOCK_BITS];
} workspace;

/* The start of the row's scratch. Any states to work on follow it. */
typedef struct {
    _Alignas(QDP_CPU_VECTOR_BYTES) char first_tile[QDP_CPU_TILE_BYTES]; /* of D */
    double x[QDP_CPU_MAX_FEATURES], form[QDP_CPU_MAX_TERMS];
    double length; /* 2^(-n/2) */
} circuit;

static int64_t state_room(const qdp_cpu_launch *launch) {
    return qdp_max(launch->tiles * launch->tile_bytes, QDP_CPU_VECTOR_BYTES);
}

static char *spare_state(const qdp_cpu_worker *worker, int number) {
    return (char *)worker->row_scratch + sizeof(circuit) + number * state_room(worker->launch);
}

/* to = gain H D from */
typedef struct {
    const char *from; /* NULL: all ones. It has room for a vector. */
    char *to;
    enum { PLAIN_D, CONJUGATE_D } diagonal;
    double gain; /* 0: no H */
} step;

static void step_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const step *s = arg;
    const qdp_cpu_launch *launch = worker->launch;
    const circuit *c = worker->row_scratch;
    workspace *space = worker->scratch;
    const char *result = c->first_tile;
    if (tile > 0) {
        qdp_cpu_theta_of_tile(c->form, launch->tile_bits, tile, space->factors.angles);
        launch->loops->twist(result, launch->tile_bits, &space->factors, space->tile);
        result = space->tile;
    }
    if (s->from) {
        launch->loops->multiply(s->from + tile * launch->tile_bytes, result, s->diagonal == CONJUGATE_D,
                                INT64_C(1) << launch->tile_bits, space->tile);
        result = space->tile;
    }
    if (s->gain != 0) {
        launch->loops->hadamard(result, launch->tile_bits, s->gain, space->tile);
        result = space->tile;
    }
    memcpy(s->to + tile * launch->tile_bytes, result, (size_t)launch->tile_bytes);
}

typedef struct {
    char *state;
    int bits;
    int64_t stride, run; /* in bytes */
} high_pass;

static void transform_block(const qdp_cpu_worker *worker, const void *arg, int64_t block) {
    const high_pass *pass = arg;
    char *gathered = ((workspace *)worker->scratch)->block;
    int64_t run = pass->run, stride = pass->stride, runs = INT64_C(1) << pass->bits;
    char *corner = pass->state + block * run / stride * stride * runs + block * run % stride;
    int run_bits = __builtin_ctzll((uint64_t)(run / worker->launch->amplitude_bytes));
    for (int64_t i = 0; i < runs; i++) memcpy(gathered + i * run, corner + i * stride, (size_t)run);
    worker->launch->loops->hadamard_from(gathered, run_bits, run_bits + pass->bits);
    for (int64_t i = 0; i < runs; i++) memcpy(corner + i * stride, gathered + i * run, (size_t)run);
}

/* H on the qubits above the tile. Like what follows, it returns false if the launch was abandoned. */
static bool transform_high(const qdp_cpu_worker *worker, void *state) {
    const qdp_cpu_launch *launch = worker->launch;
    int bit = launch->tile_bits;
    for (int passes = (int)qdp_ceil_div(launch->encoder->qubits - bit, BLOCK_BITS); passes > 0; passes--) {
        high_pass pass = {state, (launch->encoder->qubits - bit) / passes, launch->amplitude_bytes << bit, 0};
        pass.run = qdp_max(RUN_BYTES, QDP_CPU_TILE_BYTES >> pass.bits);
        if (!qdp_cpu_each(worker, state_room(launch) / (pass.run << pass.bits), transform_block, &pass))
            return false;
        bit += pass.bits;
    }
    return true;
}

static bool take_step(const qdp_cpu_worker *worker, step s) {
    return qdp_cpu_each(worker, worker->launch->tiles, step_tile, &s) &&
           (s.gain == 0 || transform_high(worker, s.to));
}

/* Fills the row's circuit, or rejects the row and returns false. */
static bool prepare(const qdp_cpu_worker *worker, int64_t row) {
    const qdp_cpu_launch *launch = worker->launch;
    circuit *c = worker->row_scratch;
    workspace *space = worker->scratch;
    qdp_cpu_features(launch, row, 1, c->x);
    if (!qdp_cpu_theta_build(launch->encoder, c->x, c->form)) {
        qdp_cpu_reject(worker, row, QDP_BAD_NOT_FINITE);
        return false;
    }
    c->length = sqrt(1 / (double)launch->amplitudes);
    launch->loops->diagonal(c->form, launch->tile_bits, c->length, &space->factors, space->reals,
                            c->first_tile);
    return true;
}

/* The layers, and then an H of `closing_gain`, from `state` as the place to work in to `result`. */
static bool run_layers(const qdp_cpu_worker *worker, double closing_gain, char *state, char *result) {
    int reps = worker->launch->encoder->form.layers.reps;
    for (int r = 1; r <= reps; r++) {
        step s = {r > 1 ? state : NULL, r < reps ? state : result, PLAIN_D, r < reps ? 1 : closing_gain};
        if (!take_step(worker, s)) return false;
    }
    return true;
}

static double closing_gain_of(const qdp_cpu_worker *worker) {
    return worker->launch->encoder->form.layers.closing_h ? ((const circuit *)worker->row_scratch)->length
                                                          : 0;
}

typedef struct {
    const void *from;
    void *to;
} transfer;

static void narrow_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const transfer *t = arg;
    int64_t reals = INT64_C(2) << worker->launch->tile_bits;
    for (int64_t i = tile * reals; i < (tile + 1) * reals; i++)
        ((float *)t->to)[i] = (float)((const double *)t->from)[i];
}

static qdp_dtype work_dtype(const qdp_encoder *encoder) {
    return qdp_layers_in_float32(encoder) ? QDP_COMPLEX64 : QDP_COMPLEX128;
}

static bool is_widened(const qdp_cpu_launch *launch) { return launch->work_dtype != launch->encoder->dtype; }

/* A small state is better off in aligned memory with room for a whole vector. */
static bool works_in_place(const qdp_cpu_launch *launch) { return launch->tiles > 1 && !is_widened(launch); }

static void encode_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    for (int64_t row = first_row; row < first_row + rows; row++) {
        if (!prepare(worker, row)) continue;
        char *out = qdp_cpu_state(launch, row),
             *state = works_in_place(launch) ? out : spare_state(worker, 0);
        if (!run_layers(worker, closing_gain_of(worker), state, is_widened(launch) ? state : out)) return;
        if (is_widened(launch)) qdp_cpu_each(worker, launch->tiles, narrow_tile, &(transfer){state, out});
    }
}

static size_t circuit_scratch(const qdp_cpu_launch *launch) {
    return sizeof(circuit) + (works_in_place(launch) ? 0 : (size_t)state_room(launch));
}

const qdp_cpu_routine qdp_cpu_layers = {.run = encode_rows,
                                        .row_scratch = circuit_scratch,
                                        .work_dtype = work_dtype,
                                        .scratch = sizeof(workspace),
                                        .effort = 8};

/* The gradient walks back through the layers with the state and the cotangent's image, the adjoint, and sums
 * what each D adds to the derivatives by theta's terms. */
typedef struct {
    char *state, *adjoint;
    double *by_low_term; /* for each tile */
} pullback;

static size_t low_terms_bytes(const qdp_cpu_launch *launch) {
    return (size_t)(launch->tiles * qdp_cpu_terms(launch->tile_bits)) * sizeof(double);
}

static size_t pullback_scratch(const qdp_cpu_launch *launch) {
    return sizeof(circuit) + 2 * (size_t)state_room(launch) + low_terms_bytes(launch);
}

static void add_moments(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const qdp_cpu_launch *launch = worker->launch;
    const pullback *p = arg;
    launch->loops->moments(p->adjoint + tile * launch->tile_bytes, p->state + tile * launch->tile_bytes,
                           launch->tile_bits, ((workspace *)worker->scratch)->reals,
                           p->by_low_term + tile * qdp_cpu_terms(launch->tile_bits));
}

/* The cotangent, taken back through the low qubits of a closing H. */
static void load_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const qdp_cpu_launch *launch = worker->launch;
    const transfer *t = arg;
    int64_t size = (int64_t)qdp_dtype_size(launch->encoder->dtype), count = INT64_C(1) << launch->tile_bits;
    char *to = (char *)t->to + tile * launch->tile_bytes;
    qdp_convert(launch->encoder->dtype, (const char *)t->from + tile * count * size, size, count,
                launch->work_dtype, to);
    if (launch->encoder->form.layers.closing_h)
        launch->loops->hadamard(to, launch->tile_bits, closing_gain_of(worker), to);
}

static bool walk_back(const qdp_cpu_worker *worker, const char *cotangent, const pullback *p) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_layers_form *layers = &launch->encoder->form.layers;
    memset(p->by_low_term, 0, low_terms_bytes(launch));
    bool going = run_layers(worker, 0, p->state, p->state) &&
                 qdp_cpu_each(worker, launch->tiles, load_tile, &(transfer){cotangent, p->adjoint});
    if (going && layers->closing_h) going = transform_high(worker, p->adjoint);
    for (int r = layers->reps; going && r > 1; r--)
        going = qdp_cpu_each(worker, launch->tiles, add_moments, p) &&
                take_step(worker, (step){p->state, p->state, CONJUGATE_D, 1}) &&
                take_step(worker, (step){p->adjoint, p->adjoint, CONJUGATE_D, 1});
    return going && qdp_cpu_each(worker, launch->tiles, add_moments, p);
}

static void pull_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    circuit *c = worker->row_scratch;
    const pullback p = {spare_state(worker, 0), spare_state(worker, 1), (double *)spare_state(worker, 2)};
    double by_term[QDP_CPU_MAX_TERMS], gradient[QDP_CPU_MAX_FEATURES];
    for (int64_t row = first_row; row < first_row + rows; row++) {
        if (!prepare(worker, row)) continue;
        if (!walk_back(worker, launch->aux + row * launch->state_bytes, &p)) return;
        memset(by_term, 0, (size_t)qdp_cpu_terms(launch->encoder->qubits) * sizeof *by_term);
        for (int64_t tile = 0; tile < launch->tiles; tile++)
            qdp_cpu_theta_add_tile(p.by_low_term + tile * qdp_cpu_terms(launch->tile_bits), launch->tile_bits,
                                   tile, by_term);
        qdp_cpu_theta_pull(launch->encoder, c->x, by_term, gradient);
        qdp_cpu_put_reals(launch, row, 0, gradient, launch->encoder->width);
    }
}

const qdp_cpu_routine qdp_cpu_layers_vjp = {.run = pull_rows,
                                            .row_scratch = pullback_scratch,
                                            .work_dtype = work_dtype,
                                            .scratch = sizeof(workspace),
                                            .effort = 16};
