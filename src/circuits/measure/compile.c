/* Lays a read-out's terms and strings out as sparse matrices, each with its transpose. */
#include "circuits/measure/compile.h"

#include "base/alloc.h"
#include "base/size.h"

static qdp_sparse_matrix claim(int64_t *bytes, size_t rows, size_t items) {
    qdp_sparse_matrix matrix = {.items = *bytes, .rows = (int32_t)rows};
    matrix.starts = matrix.items + (int64_t)(items * sizeof(qdp_sparse_item));
    *bytes = qdp_round_up(matrix.starts + (int64_t)((rows + 1) * sizeof(int32_t)), 16);
    return matrix;
}

static int32_t *starts_of(void *block, qdp_sparse_matrix matrix) {
    return (int32_t *)((char *)block + matrix.starts);
}
static qdp_sparse_item *items_of(void *block, qdp_sparse_matrix matrix) {
    return (qdp_sparse_item *)((char *)block + matrix.items);
}

/* Into a zeroed matrix. */
static void transpose(void *block, qdp_sparse_matrix from, qdp_sparse_matrix to) {
    const int32_t *starts = starts_of(block, from);
    const qdp_sparse_item *items = items_of(block, from);
    int32_t *ends = starts_of(block, to);
    for (int32_t i = 0; i < starts[from.rows]; i++) ends[items[i].column]++;
    for (int32_t row = 1; row <= to.rows; row++) ends[row] += ends[row - 1];
    for (int32_t row = from.rows - 1; row >= 0; row--)
        for (int32_t i = starts[row + 1] - 1; i >= starts[row]; i--)
            items_of(block, to)[--ends[items[i].column]] = (qdp_sparse_item){items[i].value, row};
}

static void fill(const qdp_readout *readout, qdp_measure_tables *tables) {
    memcpy(starts_of(tables, tables->terms), readout->first_terms,
           (readout->observable_count + 1) * sizeof(int32_t));
    for (int32_t i = 0; i < readout->first_terms[readout->observable_count]; i++)
        items_of(tables, tables->terms)[i] =
            (qdp_sparse_item){readout->terms[i].coefficient, readout->terms[i].string};
    int32_t count = 0;
    for (size_t s = 0; s < readout->string_count; s++) {
        for (int32_t i = 0; i < readout->strings[s].factor_count; i++) {
            qdp_pauli_factor factor = readout->factors[readout->strings[s].first_factor + i];
            items_of(tables, tables->paulis)[count++] = (qdp_sparse_item){factor.pauli, factor.qubit};
        }
        starts_of(tables, tables->paulis)[s + 1] = count;
    }
    transpose(tables, tables->terms, tables->terms_transposed);
    transpose(tables, tables->paulis, tables->paulis_transposed);
}

qdp_status qdp_measure_tables_create(const qdp_readout *readout, qdp_measure_tables **out, qdp_error *err) {
    size_t terms = (size_t)readout->first_terms[readout->observable_count];
    qdp_measure_tables layout = {.bytes = qdp_round_up(sizeof layout, 16)};
    layout.terms = claim(&layout.bytes, readout->observable_count, terms);
    layout.terms_transposed = claim(&layout.bytes, readout->string_count, terms);
    layout.paulis = claim(&layout.bytes, readout->string_count, readout->factor_count);
    layout.paulis_transposed =
        claim(&layout.bytes, (size_t)readout->highest_qubit + 1, readout->factor_count);
    *out = qdp_calloc(1, (size_t)layout.bytes);
    if (!*out) return qdp_fail_alloc(err, layout.bytes);
    **out = layout;
    fill(readout, *out);
    return QDP_OK;
}

bool qdp_readout_is_plain(const qdp_readout *readout) {
    if (readout->string_count != readout->observable_count) return false;
    for (int32_t k = 0; k < (int32_t)readout->observable_count; k++)
        if (readout->first_terms[k + 1] != k + 1 || readout->terms[k].string != k ||
            readout->terms[k].coefficient != 1)
            return false;
    return true;
}
