/* What the tests of kernels share. They use the public interface, and run on every back end. */
#ifndef QDP_TESTS_KERNEL_FIXTURE_H
#define QDP_TESTS_KERNEL_FIXTURE_H

#include <stdbool.h>

#include "support.h"

/* Runs the tests on the CPU with each instruction set, and then on a GPU. They are skipped on a back end
 * that the machine lacks. Returns the number that failed. */
int run_on_each_back_end(const struct CMUnitTest *tests, size_t count);
/* The same without the GPU. */
int run_on_each_instruction_set(const struct CMUnitTest *tests, size_t count);

/* The current back end's engine. */
qdp_engine *test_engine(void);
/* Another engine of that back end, to be destroyed by the caller. 0 leaves a setting at its default. */
qdp_engine *other_engine(int threads, size_t staging_bytes);

/* Zeroed memory that lasts until the end of the test. */
void *test_memory(size_t bytes);

/* A copy of host memory on the engine's device, which lasts until the end of the test, and the way back. */
void *to_device(const void *host, size_t bytes);
void from_device(void *host, const void *memory, size_t bytes);

typedef struct {
    const char *encoding;
    qdp_option options[4];
} recipe;

/* Every encoding, with its defaults and with each of its options. Pairs name no qubit above 2. */
extern const recipe recipes[];
extern const size_t recipe_count;

extern const qdp_dtype precisions[2];

qdp_encode_options options_for(const recipe *r, int qubits, qdp_dtype dtype);
/* 1, or 3 if the recipe lists pairs. */
int fewest_qubits_for(const recipe *r);

/* rows x width values on the host, packed. */
typedef struct {
    qdp_dtype dtype;
    int64_t rows, width;
    void *data;
} matrix;

matrix zero_matrix(qdp_dtype dtype, int64_t rows, int64_t width);
size_t matrix_bytes(matrix m);
void *matrix_row(matrix m, int64_t row);
/* Good float64 rows, which float32 also holds. They are shorter than the qubits allow where they may be. */
matrix random_features(const recipe *r, int qubits, int64_t rows, uint64_t *seed);
/* Each value within (-1, 1), for a type of float32 or float64 parts. */
matrix uniform_matrix(qdp_dtype dtype, int64_t rows, int64_t width, uint64_t *seed);
/* A row as doubles; `imag` may be NULL for a real type. */
void read_row(matrix m, int64_t row, double *real, double *imag);

/* Describes memory from to_device. `shape` and `strides` must outlive the result. */
qdp_array device_array(void *data, qdp_dtype dtype, int ndim, const int64_t *shape, const int64_t *strides);
/* A copy of the matrix on the device. */
qdp_array device_matrix(matrix m);

/* The states of a source, which it destroys, written between guards that must stay untouched. It does not
 * wait in the call, so bad rows hold NaN; *err has the verdict. */
matrix try_encode(qdp_engine *engine, qdp_source *source, qdp_encode_options opt, qdp_error *err);
/* The same for good rows. */
matrix encode_source(qdp_engine *engine, qdp_source *source, qdp_encode_options opt);
matrix encode_matrix(matrix input, qdp_encode_options opt);

qdp_source *source_of_array(qdp_array array);
/* A source that must be copied a window at a time, even on the CPU. */
qdp_source *source_of_rows(matrix m);

/* Fails unless the row's state is within the accuracy bound of the reference. */
void check_row(const qdp_encode_options *opt, matrix input, matrix states, int64_t row);
void check_rows(const qdp_encode_options *opt, matrix input, matrix states);
void check_same_bits(matrix a, matrix b);
bool row_is_nan(matrix m, int64_t row);

#endif
