/* What the pipeline asks of a back end's kernels. For C and for CUDA kernels.
 *
 * A row's result depends only on its values, their dtype and the plan: not on the rows beside it, its
 * strides or alignment, the thread count, or whether it came whole or in parts. */
#ifndef QDP_ENCODINGS_KERNEL_H
#define QDP_ENCODINGS_KERNEL_H

#include "base/permutation.h"
#include "base/view.h"
#include "encodings/encoder.h"

/* Each back end has a table with a row for each of these. Outputs are packed. */
typedef enum {
    /* A window with narrow blocks -> output: the same with plain values. See qdp_unpack_settings. It has no
     * verdict. */
    QDP_KERNEL_UNPACK,
    /* Parquet pages; pages/load.h has their settings. The first decompresses and checks the load in `aux`,
     * and sets the uint32_t output if it fails. The second writes some of its rows to the output. */
    QDP_KERNEL_OPEN_PAGES,
    QDP_KERNEL_READ_PAGES,

    /* Real input -> output: float64. The constants are a qdp_affine. It has no verdict: a value that is not
     * finite stays so, for the encoder to report. */
    QDP_KERNEL_TRANSFORM,

    /* The encoder's primitive. input -> output: states. */
    QDP_KERNEL_COPY,
    QDP_KERNEL_ONE_HOT,
    QDP_KERNEL_PRODUCT,
    QDP_KERNEL_LAYERS,

    /* Copy, for a row too wide for a window. `input` is one packed row of the values from `part_start` on,
     * `output` is that row's state, and `aux` its records. Stores the values, scaled by a power of two per
     * grain, and the records of those grains. A row's parts may run in any order. */
    QDP_KERNEL_STORE_PART,
    /* Follows the parts of input.rows rows: normalises and pads `output` in place, from the records in
     * `aux`. There is no input memory. */
    QDP_KERNEL_FINISH_PARTS,

    /* input, and the cotangent in `aux` (shaped like the states) -> output: the gradient, shaped like the
     * input and of any floating type. See qdp_encode_vjp. */
    QDP_KERNEL_COPY_VJP,
    QDP_KERNEL_PRODUCT_VJP,
    QDP_KERNEL_LAYERS_VJP,

    /* input -> output: a qdp_factor for each bit of the index of a Product encoder, of any qubits. */
    QDP_KERNEL_FACTORS,
    /* Packed factors, and in `aux` those of as many rows as the output is wide -> output: the fidelities, as
     * float32 or float64. See qdp_fidelity_settings. */
    QDP_KERNEL_FIDELITY,

    /* A compiled circuit, forwards or backwards; see circuits/program/run.h. */
    QDP_KERNEL_GATES,

    /* Read-outs; circuits/measure/items.h has their settings. A backward one has the cotangent in `aux`,
     * unless that is all it reads. */
    QDP_KERNEL_PRODUCT_STRINGS,     /* factors -> the values of Pauli strings */
    QDP_KERNEL_PRODUCT_STRINGS_VJP, /* factors, and the features -> their gradient */
    QDP_KERNEL_SAMPLE_STRINGS,      /* strings -> their estimates */
    QDP_KERNEL_OBSERVABLES,         /* strings -> their sums */
    QDP_KERNEL_OBSERVABLES_VJP,
    QDP_KERNEL_PROBABILITIES, /* states -> probabilities */
    QDP_KERNEL_PROBABILITIES_VJP,
    QDP_KERNEL_SAMPLE_OUTCOMES, /* probabilities -> frequencies */

    /* input -> output: rows of the same type, in the order of qdp_gather_settings. input.rows counts those
     * that are written, and the input has all that the permutation can name. */
    QDP_KERNEL_GATHER,

    /* Real input, plus the float64 in `aux` if that is bound -> output: float32 or float64. */
    QDP_KERNEL_CONVERT,
    /* Adds each row of packed float64 input to a row of the float64 output, which has settings.words[0] of
     * them: to the one whose number is the row's in the source, modulo that count. Rows go in rising order.
     */
    QDP_KERNEL_ADD_ROWS,
    /* Packed float64 input -> output: the sum of its rows in rising order, as float32 or float64. */
    QDP_KERNEL_SUM_ROWS,

    QDP_KERNEL_COUNT
} qdp_kernel_id;

/* A part starts at a multiple of the grain. A row has a record, of the back end's own making, for each
 * grain of its width. */
enum { QDP_PART_GRAIN = 4096, QDP_PART_RECORD_BYTES = 16 };

/* The memory of a launch, in the order of the command's bindings; NULL where nothing is bound. Memory of the
 * caller's is aligned only to its element, and an input in host memory not even to that. */
enum {
    QDP_BIND_VERDICT,        /* a qdp_verdict_word in host memory that the device can reach */
    QDP_BIND_DEVICE_VERDICT, /* on a GPU, a uint64_t that shadows first_bad and keeps most reports local */
    QDP_BIND_INPUT,          /* laid out as kernel->input */
    QDP_BIND_OUTPUT,
    QDP_BIND_AUX,
    QDP_BIND_FEATURES,                   /* laid out as kernel->features */
    QDP_BIND_CONSTANTS,                  /* the device's half of the stage's constants */
    QDP_BIND_OWN,                        /* this and those up to the scratch mean what the kernel says */
    QDP_BIND_SCRATCH = QDP_BIND_OWN + 3, /* as much as the back end asked for; its contents are undefined */
    QDP_BIND_COUNT
};

typedef struct {
    qdp_dtype dtype;
    int64_t width;
} qdp_row_type;

/* Values [start, end) of a window. */
typedef struct {
    uint32_t start, end;
} qdp_run;

enum { QDP_UNPACK_RUNS = 7 };

/* Values [from, to) are written. A narrow run has a byte for each of its values, from its first one's place.
 */
typedef struct {
    uint32_t from, to;
    qdp_run narrow[QDP_UNPACK_RUNS]; /* rising and from `from` on, and then empty ones */
} qdp_unpack_settings;

typedef struct {
    bool is_clamped;   /* to 1, since the factors have the norm 1 */
    bool is_symmetric; /* `aux` holds the source's own rows, so the diagonal is 1 */
} qdp_fidelity_settings;

/* Row r of the output is the one that the permutation has at index first + r. Zeroed, rows are copied. */
typedef struct {
    qdp_permutation permutation;
    int64_t first;
} qdp_gather_settings;

/* A few numbers whose meaning the kernel gives. */
typedef union {
    int64_t words[8];
    qdp_unpack_settings unpack;
    qdp_fidelity_settings fidelity;
    qdp_gather_settings gather;
} qdp_kernel_settings;

/* One launch: a stage of a plan, on input.rows rows, of which there is at least one. */
typedef struct {
    qdp_kernel_id id;
    int64_t first_row;     /* row 0's number in the source that is fed */
    uint64_t first_sample; /* the number that row 0 draws its shots by */
    uint64_t first_key;    /* add QDP_BAD_KEY to it to report a row */
    int64_t part_start;
    int64_t result_rows;                  /* of the whole result, if the output is some of those; else 0 */
    qdp_view input, features;             /* `rows` is set even where nothing is bound */
    qdp_row_type types[QDP_BIND_SCRATCH]; /* of each binding; zero where nothing is bound */
    const void *constants;                /* the host's half of the stage's; it outlives the launch */
    qdp_kernel_settings settings;
    qdp_encoder encoder; /* the plan's */
} qdp_kernel;

static inline qdp_dtype qdp_kernel_output_dtype(const qdp_kernel *kernel) {
    return kernel->types[QDP_BIND_OUTPUT].dtype;
}

/* A kernel fills a bad row's output with NaN, and lowers first_bad to its key. From the highest bits, a key
 * has the row, the stage, one of that stage's causes, and a detail such as the number of a gate. So the first
 * row wins, and in it the first stage to meet it. */
enum { QDP_KEY_DETAIL_BITS = 20, QDP_KEY_CAUSE_BITS = 3, QDP_KEY_STAGE_BITS = 4 };
enum {
    QDP_KEY_STAGE_SHIFT = QDP_KEY_DETAIL_BITS + QDP_KEY_CAUSE_BITS,
    QDP_KEY_ROW_SHIFT = QDP_KEY_STAGE_SHIFT + QDP_KEY_STAGE_BITS
};

#define QDP_NO_BAD_ROW UINT64_MAX
#define QDP_BAD_KEY(row, cause, detail)                                                                      \
    ((uint64_t)(row) << QDP_KEY_ROW_SHIFT | (uint64_t)(cause) << QDP_KEY_DETAIL_BITS | (uint64_t)(detail))

/* The causes of the encoder's kernels. The first means the same in every stage. */
typedef enum {
    QDP_BAD_NOT_FINITE, /* a NaN or infinite value, or an angle that overflows */
    QDP_BAD_ZERO_NORM,
    QDP_BAD_FRACTIONAL,
    QDP_BAD_NEGATIVE,
    QDP_BAD_TOO_LARGE,
    QDP_BAD_NOT_A_BIT
} qdp_bad_cause;

typedef struct {
    int64_t row; /* in the source that was fed */
    int cause, detail;
    const qdp_encoder *encoder;
    const void *constants; /* the host's half of the stage's */
} qdp_bad_row;

/* Words a stage's error with qdp_fail_row: the cause, and the way out if there is one. */
typedef qdp_status qdp_explain_fn(const qdp_bad_row *bad, qdp_error *err);

/* The host reads and writes both with __atomic built-ins. */
typedef struct {
    uint64_t first_bad;
    uint64_t abandoned; /* set when nobody wants the result; CPU kernels then stop within about 0.1 s */
} qdp_verdict_word;

#endif
