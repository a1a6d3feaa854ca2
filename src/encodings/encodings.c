/* One row for each encoding: its name, its options, the width of its rows, and the encoder that it starts
 * from. */
#include "encodings/encodings.h"

#include <limits.h>
#include <stdio.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/size.h"
#include "encodings/formulas.h"
#include "encodings/names.h"
#include "encodings/options.h"

/* How many features a row has, for n qubits. */
typedef enum {
    UP_TO_AMPLITUDES,
    UP_TO_QUBITS,
    ONE_PER_QUBIT,
    ONE_PER_QUBIT_AND_PAIR,
    ONE_INDEX,
    ANY_WIDTH
} width_rule;

typedef struct {
    const char *name, *summary, *options;
    width_rule rule;
    qdp_encoder defaults;
} encoding;

#define PRODUCT(...) .primitive = QDP_PRODUCT, .form.product = {__VA_ARGS__}
#define LAYERS(...) .primitive = QDP_LAYERS, .form.layers = {__VA_ARGS__}

/* clang-format off */
static const encoding encodings[] = {
    {"amplitude", "the row itself, padded and normalised",
     "pad_with, zero_rows, scale", UP_TO_AMPLITUDES,
     {.primitive = QDP_COPY}},
    {"angle", "cos x |0> + sin x |1> on each qubit",
     "scale, bit_order", ONE_PER_QUBIT,
     {PRODUCT(.gate = QDP_GATE_RY, .gain = 1)}},
    {"basis", "the basis state of an index, or of a row of bits",
     "bits, bit_order", UP_TO_QUBITS,
     {.primitive = QDP_ONE_HOT}},
    {"phase", "(|0> + exp(ix) |1>) / sqrt 2 on each qubit",
     "scale, bit_order", ONE_PER_QUBIT,
     {PRODUCT(.gate = QDP_GATE_PHASE_LAYERS, .gain = 1, .reps = 1)}},
    {"iqp", "a phase for each qubit and each pair, between Hadamards",
     "scale, bit_order", ONE_PER_QUBIT_AND_PAIR,
     {LAYERS(.direct = true, .closing_h = true, .reps = 1, .gain = 1)}},
    {"iqp-z", "a phase for each qubit, between Hadamards",
     "scale, bit_order", ONE_PER_QUBIT,
     {PRODUCT(.gate = QDP_GATE_PHASE_LAYERS, .gain = 1, .reps = 1, .closing_h = true)}},
    {"z-feature-map", "Qiskit's z_feature_map",
     "reps, alpha, scale, bit_order", ONE_PER_QUBIT,
     {PRODUCT(.gate = QDP_GATE_PHASE_LAYERS, .gain = 2, .reps = 2)}},
    {"zz-feature-map", "Qiskit's zz_feature_map",
     "reps, alpha, entanglement, scale, bit_order", ONE_PER_QUBIT,
     {LAYERS(.reps = 2, .gain = 2, .offset = QDP_PI)}},
    {"angle-embedding", "PennyLane's AngleEmbedding",
     "rotation, scale, bit_order", UP_TO_QUBITS,
     {PRODUCT(.gate = QDP_GATE_RX, .gain = 0.5), .reversed = true}},
    {"iqp-embedding", "PennyLane's IQPEmbedding",
     "reps, pattern, scale, bit_order", ONE_PER_QUBIT,
     {LAYERS(.reps = 1, .gain = 1, .shift = 0.5), .reversed = true}},
    {QDP_PAULI_MAP_NAME, "Qiskit's pauli_feature_map",
     QDP_PAULI_MAP_OPTIONS, ONE_PER_QUBIT,
     {.primitive = QDP_GATES}},
};
/* clang-format on */

/* It has no name to be asked for by. Its caller checks the width, and has set the qubits. */
static const encoding own_circuit = {
    .name = "circuit", .options = "bit_order", .rule = ANY_WIDTH, .defaults = {.primitive = QDP_GATES}};

int qdp_encoding_describe(size_t index, qdp_encoding_info *info) {
    if (index >= QDP_COUNTOF(encodings) || !info) return 0;
    const encoding *row = &encodings[index];
    qdp_encoding_info full = {info->struct_size, row->name, row->summary, row->options};
    memcpy(info, &full, full.struct_size < sizeof full ? full.struct_size : sizeof full);
    return 1;
}

static qdp_status find_encoding(const char *name, const encoding **row, qdp_error *err) {
    for (*row = encodings; *row < encodings + QDP_COUNTOF(encodings); ++*row)
        if (qdp_names_match(name, (*row)->name)) return QDP_OK;
    char names[256];
    size_t used = 0;
    for (size_t i = 0; i < QDP_COUNTOF(encodings) && used < sizeof names; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", encodings[i].name);
    return qdp_fail(err, QDP_ERR_ARGUMENT, "unknown encoding '%s'; the encodings are %s",
                    qdp_printable_string(name).text, names);
}

/* All of an encoder that does not depend on the data. */
static qdp_status begin_encoder(const qdp_encode_options *opt, const encoding **row, qdp_encoder *encoder,
                                qdp_error *err) {
    QDP_TRY(find_encoding(opt->encoding ? opt->encoding : "amplitude", row, err));
    if (opt->circuit && *row != encodings)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "both a circuit and %s are given as the encoding; `then` runs a circuit after one",
                        (*row)->name);
    if (opt->circuit) *row = &own_circuit;
    if (!qdp_dtype_is_complex(opt->dtype))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "states are complex64 or complex128, not %s",
                        qdp_dtype_name(opt->dtype) ? qdp_dtype_name(opt->dtype) : "an unknown type");
    if (opt->qubits < 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "qubits is %d; need at least 1", opt->qubits);
    *encoder = (*row)->defaults;
    encoder->qubits = opt->qubits;
    encoder->dtype = opt->dtype;
    encoder->scale = 1;
    if (encoder->primitive == QDP_GATES && !opt->circuit) return QDP_OK;
    return qdp_options_apply(opt, (*row)->name, (*row)->options, encoder, err);
}

static width_rule rule_of(const encoding *row, const qdp_encoder *encoder) {
    return encoder->primitive == QDP_ONE_HOT && !encoder->form.one_hot.bits ? ONE_INDEX : row->rule;
}

static int64_t most_features(width_rule rule, int64_t qubits) {
    switch (rule) {
    case UP_TO_AMPLITUDES: return qubits < 63 ? INT64_C(1) << qubits : INT64_MAX;
    case ONE_PER_QUBIT_AND_PAIR: return qubits * (qubits + 1) / 2;
    case ONE_INDEX: return 1;
    default: return qubits;
    }
}

/* The fewest qubits that take `width` features or more; INT_MAX if none do. */
static int fewest_qubits(width_rule rule, int64_t width) {
    int64_t enough = 1;
    while (enough < INT_MAX && most_features(rule, enough) < width) enough = qdp_min(2 * enough, INT_MAX);
    for (int64_t too_few = enough / 2; enough - too_few > 1;) {
        int64_t middle = (too_few + enough) / 2;
        *(most_features(rule, middle) < width ? &too_few : &enough) = middle;
    }
    return (int)enough;
}

static qdp_status check_width(const char *name, width_rule rule, int qubits, int64_t width, qdp_error *err) {
    int64_t most = most_features(rule, qubits);
    bool may_be_fewer = rule == UP_TO_AMPLITUDES || rule == UP_TO_QUBITS;
    if (rule == ANY_WIDTH || width == most || (may_be_fewer && width < most)) return QDP_OK;
    if (rule == ONE_INDEX)
        return qdp_fail(err, QDP_ERR_DATA,
                        "%s expects 1 feature, the index, but rows have %" PRId64
                        "; for rows of bits, set bits=true",
                        name, width);
    char hint[64] = "";
    int fitting = fewest_qubits(rule, width);
    if (fitting < INT_MAX && (may_be_fewer || most_features(rule, fitting) == width))
        (void)snprintf(hint, sizeof hint, "; that width needs %d qubit%s", fitting, qdp_plural(fitting));
    else if (rule == ONE_PER_QUBIT_AND_PAIR)
        (void)snprintf(hint, sizeof hint, "; n qubits take n + n(n-1)/2");
    return qdp_fail(err, QDP_ERR_DATA,
                    "%s on %d qubit%s expects %s%" PRId64 " feature%s, but rows have %" PRId64 "%s", name,
                    qubits, qdp_plural(qubits), may_be_fewer ? "at most " : "", most, qdp_plural(most), width,
                    hint);
}

qdp_status qdp_encoding_check(const qdp_encode_options *opt, bool *takes_indices, qdp_error *err) {
    const encoding *row;
    qdp_encoder encoder;
    QDP_TRY(begin_encoder(opt, &row, &encoder, err));
    *takes_indices = rule_of(row, &encoder) == ONE_INDEX;
    return QDP_OK;
}

qdp_status qdp_encoder_init(const qdp_encode_options *opt, int64_t width, qdp_dtype dtype,
                            qdp_encoder *encoder, const char **name, qdp_error *err) {
    const encoding *row;
    QDP_TRY(begin_encoder(opt, &row, encoder, err));
    if (name) *name = row->name;
    if (qdp_dtype_is_complex(dtype) && encoder->primitive != QDP_COPY)
        return qdp_fail(err, QDP_ERR_DATA,
                        "%s takes real features, not %s; only amplitude takes complex ones", row->name,
                        qdp_dtype_name(dtype));
    if (width < 1)
        return qdp_fail(err, QDP_ERR_DATA, "rows have no features; %s expects at least 1", row->name);
    width_rule rule = rule_of(row, encoder);
    if (encoder->qubits == 0) encoder->qubits = fewest_qubits(rule, width);
    encoder->width = width;
    QDP_TRY(check_width(row->name, rule, encoder->qubits, width, err));
    /* The edges depend on the qubits, which may be known only now. */
    if (encoder->primitive != QDP_LAYERS || opt->qubits) return QDP_OK;
    return qdp_options_apply(opt, row->name, row->options, encoder, err);
}

qdp_status qdp_encoder_fail_row(const qdp_bad_row *bad, qdp_error *err) {
    int64_t row = bad->row;
    int qubits = bad->encoder->qubits;
    switch (bad->cause) {
    case QDP_BAD_ZERO_NORM:
        return qdp_fail_row(err, row,
                            "zero norm, so it cannot be normalised; zero_rows=ground makes it |0...0>");
    case QDP_BAD_FRACTIONAL: return qdp_fail_row(err, row, "the basis index is fractional, not an integer");
    case QDP_BAD_NEGATIVE: return qdp_fail_row(err, row, "the basis index is negative");
    case QDP_BAD_TOO_LARGE:
        return qdp_fail_row(err, row, "the basis index is too large for %d qubit%s, whose last is %" PRIu64,
                            qubits, qdp_plural(qubits),
                            qubits < 64 ? (UINT64_C(1) << qubits) - 1 : UINT64_MAX);
    case QDP_BAD_NOT_A_BIT:
        return qdp_fail_row(err, row, "a value is not a bit; bits=true takes only 0 and 1");
    default:
        return qdp_fail_row(err, row, "a value is not finite: NaN, infinite, or an angle that overflows");
    }
}
