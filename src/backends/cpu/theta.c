#include "backends/cpu/theta.h"

#include <string.h>

/* Weights reach hundreds, and for equal features their roundings all add up, so they are made in long double.
 */
static double reduced(long double angle) {
    double quarters = 4 * (((double)angle * (0.5 / QDP_PI) + QDP_CPU_ROUNDER) - QDP_CPU_ROUNDER);
    return (double)(angle - quarters * QDP_CPU_QUARTER_TURN - quarters * QDP_CPU_QUARTER_TURN_REST);
}

static long double scaled(const qdp_encoder *encoder, double x) { return (long double)encoder->scale * x; }

/* The term of qubits j <= k. */
static int term_of(const qdp_encoder *encoder, int j, int k) {
    return encoder->reversed ? qdp_cpu_term(encoder->qubits - 1 - k, encoder->qubits - 1 - j)
                             : qdp_cpu_term(j, k);
}

static void build_direct(const qdp_encoder *encoder, const double *x, double *form) {
    int n = encoder->qubits;
    for (int k = 0; k < n; k++) form[term_of(encoder, k, k)] = reduced(scaled(encoder, *x++));
    for (int j = 0; j < n; j++)
        for (int k = j + 1; k < n; k++) form[term_of(encoder, j, k)] = reduced(scaled(encoder, *x++));
}

/* An offset of QDP_PI stands for pi itself. */
static long double lever(const qdp_encoder *encoder, double x) {
    const long double pi = 2 * ((long double)QDP_CPU_QUARTER_TURN + QDP_CPU_QUARTER_TURN_REST);
    return (encoder->form.layers.offset == QDP_PI ? pi : encoder->form.layers.offset) - scaled(encoder, x);
}

static double reduced_shift(const qdp_layers_form *layers, long double weight) {
    return layers->shift == 0 ? 0 : reduced(layers->shift * weight);
}

static void build_from_edges(const qdp_encoder *encoder, const double *x, double *form) {
    const qdp_layers_form *layers = &encoder->form.layers;
    const uint8_t *edge = layers->edges;
    for (int j = 0; j < encoder->qubits; j++) {
        long double weight = layers->gain * scaled(encoder, x[j]), arm = layers->gain * lever(encoder, x[j]);
        double own = reduced(weight), constant = reduced_shift(layers, weight);
        for (int k = j + 1; k < encoder->qubits; k++, edge++) {
            if (!*edge) continue;
            weight = *edge * arm * lever(encoder, x[k]);
            constant += reduced_shift(layers, weight);
            double shared = reduced(weight);
            own += shared;
            form[term_of(encoder, k, k)] += shared;
            form[term_of(encoder, j, k)] = -2 * shared;
        }
        form[term_of(encoder, j, j)] += own;
        form[0] -= constant;
    }
}

bool qdp_cpu_theta_build(const qdp_encoder *encoder, const double *x, double *form) {
    int terms = qdp_cpu_terms(encoder->qubits);
    memset(form, 0, (size_t)terms * sizeof *form);
    (encoder->form.layers.direct ? build_direct : build_from_edges)(encoder, x, form);
    bool finite = true;
    for (int t = 0; t < terms; t++) finite &= isfinite(form[t]) != 0;
    return finite;
}

static void pull_direct(const qdp_encoder *encoder, const double *by_term, double *gradient) {
    int n = encoder->qubits;
    for (int k = 0; k < n; k++) *gradient++ = encoder->scale * by_term[term_of(encoder, k, k)];
    for (int j = 0; j < n; j++)
        for (int k = j + 1; k < n; k++) *gradient++ = encoder->scale * by_term[term_of(encoder, j, k)];
}

static void pull_from_edges(const qdp_encoder *encoder, const double *x, const double *by_term,
                            double *gradient) {
    const qdp_layers_form *layers = &encoder->form.layers;
    const uint8_t *edge = layers->edges;
    double by_constant = -layers->shift * by_term[0];
    for (int k = 0; k < encoder->qubits; k++) gradient[k] = by_term[term_of(encoder, k, k)] + by_constant;
    for (int j = 0; j < encoder->qubits; j++) {
        for (int k = j + 1; k < encoder->qubits; k++, edge++) {
            double by_weight = *edge * (by_term[term_of(encoder, j, j)] + by_term[term_of(encoder, k, k)] -
                                        2 * by_term[term_of(encoder, j, k)] + by_constant);
            gradient[j] -= by_weight * (double)lever(encoder, x[k]);
            gradient[k] -= by_weight * (double)lever(encoder, x[j]);
        }
        gradient[j] = gradient[j] * layers->gain * encoder->scale;
    }
}

void qdp_cpu_theta_pull(const qdp_encoder *encoder, const double *x, const double *by_term,
                        double *gradient) {
    if (encoder->form.layers.direct)
        pull_direct(encoder, by_term, gradient);
    else
        pull_from_edges(encoder, x, by_term, gradient);
}

static int top_bit(uint64_t bits) { return 63 - __builtin_clzll(bits); }
static uint64_t below_top(uint64_t bits) { return bits ^ UINT64_C(1) << top_bit(bits); }

void qdp_cpu_theta_of_tile(const double *form, int low_bits, int64_t tile, double *angles) {
    memset(angles, 0, (size_t)(low_bits + 1) * sizeof *angles);
    for (uint64_t set = (uint64_t)tile << low_bits; set; set = below_top(set)) {
        const double *weights = &form[qdp_cpu_term(0, top_bit(set))];
        for (int j = 0; j < low_bits; j++) angles[j] += weights[j];
        for (uint64_t lower = set; lower; lower &= lower - 1)
            angles[low_bits] += weights[__builtin_ctzll(lower)];
    }
}

void qdp_cpu_theta_add_tile(const double *by_low_term, int low_bits, int64_t tile, double *by_term) {
    for (int t = 0; t < qdp_cpu_terms(low_bits); t++) by_term[t] += by_low_term[t];
    for (uint64_t set = (uint64_t)tile << low_bits; set; set = below_top(set)) {
        double *by_weight = &by_term[qdp_cpu_term(0, top_bit(set))];
        for (int j = 0; j < low_bits; j++) by_weight[j] += by_low_term[qdp_cpu_term(j, j)];
        for (uint64_t lower = set; lower; lower &= lower - 1)
            by_weight[__builtin_ctzll(lower)] += by_low_term[0];
    }
}
