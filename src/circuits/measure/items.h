/* The read-out kernels, an item of the output at a time and in float64. For C and for CUDA kernels, which
 * differ only in how they share the items out. encodings/kernel.h says what each kernel reads. */
#ifndef QDP_CIRCUITS_MEASURE_ITEMS_H
#define QDP_CIRCUITS_MEASURE_ITEMS_H

#include "base/words.h"
#include "circuits/measure/sampling.h"
#include "circuits/measure/tables.h"
#include "circuits/pauli.h"
#include "encodings/formulas.h"
#include "encodings/kernel.h"

/* The settings of these kernels. */
typedef struct {
    int64_t shots;
    uint64_t seed;
    bool is_in_order;                  /* positions[k] is k */
    uint8_t outcome_bits;              /* of a probability's index ... */
    uint8_t positions[QDP_MAX_QUBITS]; /* ... and the bit of the state's that each is */
} qdp_measure_settings;

typedef struct {
    qdp_kernel_id id;
    int64_t rows, input_width, output_width;
    uint64_t first_sample;
    const void *input, *aux;
    void *output;
    bool is_wide, has_wide_output; /* the first is of the states and of all that comes from them */
    const char *block;
    qdp_measure_tables tables;
    qdp_measure_settings settings;

    qdp_product_form form;
    double scale;
    int qubits;
    bool reversed;
} qdp_measure_work;

static inline qdp_measure_work qdp_measure_work_of(const qdp_kernel *kernel, void *const memory[]) {
    qdp_measure_work work;
    memset(&work, 0, sizeof work);
    work.id = kernel->id;
    work.rows = kernel->input.rows;
    work.input_width = kernel->input.width;
    work.output_width = kernel->types[QDP_BIND_OUTPUT].width;
    work.first_sample = kernel->first_sample;
    work.input = memory[QDP_BIND_INPUT];
    work.aux = memory[QDP_BIND_AUX];
    work.output = memory[QDP_BIND_OUTPUT];
    work.is_wide = kernel->encoder.dtype == QDP_COMPLEX128;
    work.has_wide_output =
        qdp_kernel_output_dtype(kernel) == QDP_FLOAT64 || qdp_kernel_output_dtype(kernel) == QDP_COMPLEX128;
    work.block = (const char *)memory[QDP_BIND_CONSTANTS];
    if (kernel->constants) work.tables = *(const qdp_measure_tables *)kernel->constants;
    memcpy(&work.settings, &kernel->settings, sizeof work.settings);
    if (kernel->encoder.primitive == QDP_PRODUCT) work.form = kernel->encoder.form.product;
    work.scale = kernel->encoder.scale;
    work.qubits = kernel->encoder.qubits;
    work.reversed = kernel->encoder.reversed;
    return work;
}

typedef struct {
    const qdp_sparse_item *first, *end;
} qdp_sparse_row;

/* One past the matrix's last is empty. */
QDP_INLINE qdp_sparse_row qdp_sparse_row_of(const qdp_measure_work *work, qdp_sparse_matrix matrix,
                                            int64_t k) {
    const qdp_sparse_item *items = (const qdp_sparse_item *)(work->block + matrix.items);
    const int32_t *starts = (const int32_t *)(work->block + matrix.starts);
    qdp_sparse_row row = {items + (k < matrix.rows ? starts[k] : 0),
                          items + (k < matrix.rows ? starts[k + 1] : 0)};
    return row;
}

QDP_INLINE double qdp_combine_values(const qdp_measure_work *work, qdp_sparse_matrix matrix, int64_t row,
                                     int64_t k) {
    qdp_sparse_row terms = qdp_sparse_row_of(work, matrix, k);
    double sum = 0;
    for (const qdp_sparse_item *term = terms.first; term < terms.end; term++)
        sum += term->value * qdp_word_get(work->input, work->is_wide, row * work->input_width + term->column);
    return sum;
}

/* Re <u|pauli|v> */
QDP_INLINE double qdp_pauli_between(double pauli, qdp_factor u, qdp_factor v) {
    if (pauli == QDP_PAULI_X) return u.re0 * v.re1 + u.im0 * v.im1 + u.re1 * v.re0 + u.im1 * v.im0;
    if (pauli == QDP_PAULI_Y) return u.re0 * v.im1 - u.im0 * v.re1 - u.re1 * v.im0 + u.im1 * v.re0;
    return u.re0 * v.re0 + u.im0 * v.im0 - u.re1 * v.re1 - u.im1 * v.im1;
}

QDP_INLINE qdp_factor qdp_row_factor(const qdp_measure_work *work, int64_t row, int qubit) {
    return ((const qdp_factor *)
                work->input)[row * work->qubits + qdp_bit_of_qubit(work->qubits, work->reversed, qubit)];
}

/* 0, or NaN for a bad row, all of whose factors are. */
QDP_INLINE double qdp_row_fault(const qdp_measure_work *work, int64_t row) {
    return 0 * qdp_row_factor(work, row, 0).re0;
}

/* A string's value in a product state, without the factor of one qubit; or of none, for -1. */
QDP_INLINE double qdp_product_string(const qdp_measure_work *work, int64_t row, int64_t string,
                                     int left_out) {
    qdp_sparse_row paulis = qdp_sparse_row_of(work, work->tables.paulis, string);
    double product = 1;
    for (const qdp_sparse_item *pauli = paulis.first; pauli < paulis.end; pauli++) {
        qdp_factor u = qdp_row_factor(work, row, pauli->column);
        if (pauli->column != left_out) product *= qdp_pauli_between(pauli->value, u, u);
    }
    return product;
}

QDP_INLINE double qdp_product_gradient(const qdp_measure_work *work, int64_t row, int qubit, double feature) {
    double h = work->form.gain * (work->scale * feature), sum = qdp_row_fault(work, row);
    qdp_factor u = qdp_row_factor(work, row, qubit), slope = qdp_factor_slope(&work->form, cos(h), sin(h));
    qdp_sparse_row strings = qdp_sparse_row_of(work, work->tables.paulis_transposed, qubit);
    for (const qdp_sparse_item *string = strings.first; string < strings.end; string++)
        sum += qdp_word_get(work->aux, work->is_wide, row * work->tables.paulis.rows + string->column) *
               qdp_pauli_between(string->value, u, slope) *
               qdp_product_string(work, row, string->column, qubit);
    return 2 * work->form.gain * work->scale * sum;
}

QDP_INLINE double qdp_sample_string(const qdp_measure_work *work, int64_t row, int64_t string) {
    double shots = (double)work->settings.shots,
           value = qdp_word_get(work->input, work->is_wide, row * work->input_width + string);
    qdp_random random =
        qdp_random_for(work->settings.seed, work->first_sample + (uint64_t)row, (uint64_t)string);
    return (2 * qdp_binomial(random, shots, (1 + value) / 2) - shots) / shots;
}

/* The probability that an amplitude adds to. */
QDP_INLINE int64_t qdp_outcome_of(const qdp_measure_settings *settings, int64_t index) {
    if (settings->is_in_order) return index & ((INT64_C(1) << settings->outcome_bits) - 1);
    int64_t outcome = 0;
    for (int bit = 0; bit < settings->outcome_bits; bit++)
        outcome |= (index >> settings->positions[bit] & 1) << bit;
    return outcome;
}

/* For a kernel whose items are independent. `feature` is number k of the row, for the one that reads any. */
QDP_INLINE void qdp_measure_item(const qdp_measure_work *work, int64_t row, int64_t k, double feature) {
    int64_t at = row * work->output_width + k;
    double value;
    switch (work->id) {
    case QDP_KERNEL_OBSERVABLES: value = qdp_combine_values(work, work->tables.terms, row, k); break;
    case QDP_KERNEL_OBSERVABLES_VJP:
        value = qdp_combine_values(work, work->tables.terms_transposed, row, k);
        break;
    case QDP_KERNEL_PRODUCT_STRINGS:
        value = qdp_product_string(work, row, k, -1) + qdp_row_fault(work, row);
        break;
    case QDP_KERNEL_PRODUCT_STRINGS_VJP: value = qdp_product_gradient(work, row, (int)k, feature); break;
    case QDP_KERNEL_SAMPLE_STRINGS: value = qdp_sample_string(work, row, k); break;
    default: /* QDP_KERNEL_PROBABILITIES_VJP, whose items are complex */
        value = 2 * qdp_word_get(work->aux, work->is_wide,
                                 row << work->settings.outcome_bits | qdp_outcome_of(&work->settings, k));
        for (int64_t part = 2 * at; part < 2 * at + 2; part++)
            qdp_word_set(work->output, work->is_wide, part,
                         value * qdp_word_get(work->input, work->is_wide, part));
        return;
    }
    qdp_word_set(work->output, work->has_wide_output, at, value);
}

/* Shots are dealt to the outcomes down a binary tree, whose node n has the children 2n and 2n + 1. Its leaves
 * start at the row's width. Going up, a node gets its probability; going down, it trades its children's for
 * their counts. */
QDP_INLINE void qdp_tree_gather(const qdp_measure_work *work, int64_t row, double *tree, int64_t node) {
    int64_t leaf = node - work->input_width;
    tree[node] = leaf < 0 ? tree[2 * node] + tree[2 * node + 1]
                          : qdp_word_get(work->input, work->is_wide, row * work->input_width + leaf);
}

QDP_INLINE void qdp_tree_deal(const qdp_measure_work *work, int64_t row, double *tree, int64_t node) {
    int64_t leaf = node - work->input_width;
    double count = node == 1 ? (double)work->settings.shots : tree[node];
    if (leaf >= 0) {
        qdp_word_set(work->output, work->is_wide, row * work->input_width + leaf,
                     count / (double)work->settings.shots);
        return;
    }
    double both = tree[2 * node] + tree[2 * node + 1];
    qdp_random random =
        qdp_random_for(work->settings.seed, work->first_sample + (uint64_t)row, (uint64_t)node);
    tree[2 * node] = count == 0 ? 0 : qdp_binomial(random, count, tree[2 * node] / both);
    tree[2 * node + 1] = count - tree[2 * node];
}

#endif
