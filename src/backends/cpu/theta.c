/* Turns the terms of encodings/layers.h into a quadratic form, and derivatives by that back into those by the
 * features. */
#include "backends/cpu/theta.h"

#include <string.h>

#include "encodings/layers.h"

/* Weights reach hundreds, and for equal features their roundings all add up, so they are made in long double.
 */
static double reduced(long double angle) {
    double quarters = 4 * (((double)angle * (0.5 / QDP_PI) + QDP_CPU_ROUNDER) - QDP_CPU_ROUNDER);
    return (double)(angle - quarters * QDP_CPU_QUARTER_TURN - quarters * QDP_CPU_QUARTER_TURN_REST);
}

static int place_of(qdp_angle_term term) { return qdp_cpu_term(term.low_bit, term.high_bit); }
static int place_of_qubit(const qdp_encoder *encoder, int k) {
    return place_of(qdp_angle_term_of(encoder, k, k));
}

static long double column_weight(const qdp_angle_factors *by, double x) {
    return by->gain * ((long double)by->scale * x);
}

static long double lever(const qdp_angle_factors *by, double x) {
    return ((long double)by->offset + by->offset_rest) - (long double)by->scale * x;
}

static double reduced_shift(const qdp_angle_factors *by, long double weight) {
    return by->shift == 0 ? 0 : reduced(by->shift * weight);
}

/* The term of qubit j, and those of its pairs with later qubits. a xor b = a + b - 2 a b. */
static void add_terms(const qdp_encoder *encoder, const qdp_angle_factors *by, int j, const double *x,
                      double *form) {
    long double weight = column_weight(by, x[j]), arm = by->gain * lever(by, x[j]);
    double own = reduced(weight), constant = reduced_shift(by, weight);
    for (int k = j + 1; k < encoder->qubits; k++) {
        qdp_angle_term term = qdp_angle_term_of(encoder, j, k);
        if (term.column >= 0) {
            form[place_of(term)] = reduced(column_weight(by, x[term.column]));
        } else if (term.count) {
            weight = term.count * arm * lever(by, x[k]);
            constant += reduced_shift(by, weight);
            double shared = reduced(weight);
            own += shared;
            form[place_of_qubit(encoder, k)] += shared;
            form[place_of(term)] = -2 * shared;
        }
    }
    form[place_of_qubit(encoder, j)] += own;
    form[0] -= constant;
}

bool qdp_cpu_theta_build(const qdp_encoder *encoder, const double *x, double *form) {
    const qdp_angle_factors by = qdp_angle_factors_of(encoder);
    int terms = qdp_cpu_terms(encoder->qubits);
    memset(form, 0, (size_t)terms * sizeof *form);
    for (int j = 0; j < encoder->qubits; j++) add_terms(encoder, &by, j, x, form);
    bool finite = true;
    for (int t = 0; t < terms; t++) finite &= isfinite(form[t]) != 0;
    return finite;
}

void qdp_cpu_theta_pull(const qdp_encoder *encoder, const double *x, const double *by_term,
                        double *gradient) {
    const qdp_angle_factors by = qdp_angle_factors_of(encoder);
    double by_constant = -by.shift * by_term[0];
    for (int k = 0; k < encoder->qubits; k++) gradient[k] = by_term[place_of_qubit(encoder, k)] + by_constant;
    for (int j = 0; j < encoder->qubits; j++) {
        for (int k = j + 1; k < encoder->qubits; k++) {
            qdp_angle_term term = qdp_angle_term_of(encoder, j, k);
            if (term.column >= 0) {
                gradient[term.column] = by_term[place_of(term)] * by.gain * by.scale;
                continue;
            }
            double by_weight =
                term.count * (by_term[place_of_qubit(encoder, j)] + by_term[place_of_qubit(encoder, k)] -
                              2 * by_term[place_of(term)] + by_constant);
            gradient[j] -= by_weight * (double)lever(&by, x[k]);
            gradient[k] -= by_weight * (double)lever(&by, x[j]);
        }
        gradient[j] = gradient[j] * by.gain * by.scale;
    }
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
