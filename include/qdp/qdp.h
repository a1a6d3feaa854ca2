/* qdp: rows of classical data in, quantum state vectors out.
 *
 * Conventions
 * - A function that can fail returns a qdp_status and fills *err, which may be NULL. On failure any *out
 *   handle is NULL. The library never prints, aborts or exits.
 * - _create, _open and _from_ give you a handle until its _destroy, which accepts NULL. _borrow gives a
 *   pointer that is valid while its owner lives.
 * - Structs that begin with struct_size only ever grow at the end. Fill them with their _init function
 *   where there is one, and otherwise zero them and set struct_size. NULL options mean the defaults.
 * - A stream is a CUstream or cudaStream_t of the GPU's primary context.
 * - A loader is for one thread at a time. Every other handle may be shared between threads.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef QDP_QDP_H
#define QDP_QDP_H

#include <stddef.h>
#include <stdint.h>

#define QDP_VERSION "0.1.0"

#if defined(__GNUC__) && !defined(QDP_API)
#define QDP_API __attribute__((visibility("default")))
#elif !defined(QDP_API)
#define QDP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct ArrowArrayStream;         /* Arrow C stream interface */
struct DLManagedTensorVersioned; /* DLPack 1.x */

typedef struct qdp_engine qdp_engine;
typedef struct qdp_source qdp_source;
typedef struct qdp_states qdp_states;
typedef struct qdp_loader qdp_loader;
typedef struct qdp_circuit qdp_circuit;
typedef struct qdp_readout qdp_readout;
typedef struct qdp_transform qdp_transform;

/* The version of the library in use, which may be newer than QDP_VERSION. */
QDP_API const char *qdp_version(void);

/* ---- Errors ---- */

typedef enum {
    QDP_OK = 0,
    QDP_ERR_ARGUMENT = 1,    /* the call is wrong, whatever the data */
    QDP_ERR_DATA = 2,        /* the input is bad, damaged or past a limit */
    QDP_ERR_MEMORY = 3,      /* host or device memory ran out */
    QDP_ERR_IO = 4,          /* a file could not be opened or read */
    QDP_ERR_DEVICE = 5,      /* the GPU is absent, unusable or has faulted */
    QDP_ERR_UNSUPPORTED = 6, /* valid input that needs something missing, which the message names */
    QDP_ERR_INTERRUPTED = 7  /* a progress callback asked to stop */
} qdp_status;

typedef struct {
    qdp_status status;
    int os_error; /* errno for QDP_ERR_IO, else 0 */
    int64_t row;  /* the first bad row, from 0 over the whole input; -1 if the fault has no row */
    char message[1024];
} qdp_error;

/* ---- Arrays ---- */

typedef enum {
    QDP_BOOL = 1, /* one byte; any value but 0 counts as 1 */
    QDP_INT8 = 2,
    QDP_INT16 = 3,
    QDP_INT32 = 4,
    QDP_INT64 = 5,
    QDP_UINT8 = 6,
    QDP_UINT16 = 7,
    QDP_UINT32 = 8,
    QDP_UINT64 = 9,
    QDP_FLOAT16 = 10,
    QDP_BFLOAT16 = 11,
    QDP_FLOAT32 = 12,
    QDP_FLOAT64 = 13,
    QDP_COMPLEX64 = 14,
    QDP_COMPLEX128 = 15
} qdp_dtype;

QDP_API const char *qdp_dtype_name(qdp_dtype dtype); /* such as "float32"; NULL if unknown */
QDP_API size_t qdp_dtype_size(qdp_dtype dtype);      /* 0 if unknown */

typedef enum { QDP_PLACE_HOST = 0, QDP_PLACE_CUDA = 1 } qdp_place;

/* Memory of yours, in native byte order. qdp copies this description, never the values. Where release is
 * set, it is called once, on any thread, when qdp no longer touches the memory, also if the call failed. */
typedef struct {
    size_t struct_size;
    void *data; /* the element at index (0, 0, ...) */
    qdp_dtype dtype;
    qdp_place place;
    int device; /* the GPU's index for QDP_PLACE_CUDA */
    int ndim;
    const int64_t *shape;
    const int64_t *strides; /* in bytes, of any sign; NULL for row-major without gaps */
    void (*release)(void *owner);
    void *owner;
} qdp_array;

/* ---- Devices and engines ---- */

typedef struct {
    size_t struct_size;
    char name[128];
    uint64_t memory_bytes;
    int compute_major, compute_minor;
} qdp_device_info;

/* Counts the GPUs that this build can use, starting CUDA if need be. GPUs keep the driver's numbers, so an
 * unusable one is counted if a usable one follows it. If there are none, *why_none (which may be NULL) gives
 * the reason: QDP_ERR_UNSUPPORTED if the machine has a GPU that is too old, whose driver is too old or does
 * not start, or for which the build has no kernels; and QDP_ERR_DEVICE otherwise. */
QDP_API int qdp_device_count(qdp_error *why_none);
/* Fails, with the reason, for a GPU that this build cannot use. */
QDP_API qdp_status qdp_device_describe(int device, qdp_device_info *info, qdp_error *err);

/* Which Parquet pages a GPU decompresses and decodes itself: those for which that is faster, none, or all
 * that it can. Results and errors are the same. */
typedef enum { QDP_UNPACK_AUTO = 0, QDP_UNPACK_NEVER = 1, QDP_UNPACK_ALWAYS = 2 } qdp_unpacking;

typedef struct {
    size_t struct_size;
    const char *device;   /* "cpu", "cuda" or "cuda:N"; NULL: the first usable GPU, else the CPU */
    int threads;          /* 0: the cores that this process may use */
    int commit_commands;  /* queued commands go to the device once they are this many ... */
    size_t commit_bytes;  /* ... or read and write this many bytes */
    size_t pinned_bytes;  /* the most host memory to pin for slots */
    size_t staging_bytes; /* the most device memory that one call uses for input on its way to a kernel */
    size_t memory_limit;  /* the most memory to hold on the device, states included; 0: no limit */
    size_t cache_bytes;   /* the most unused device memory to keep for reuse; SIZE_MAX: a quarter of it,
                           * and on the CPU at most 4 GiB */
    qdp_unpacking unpack;
} qdp_engine_options;

QDP_API void qdp_engine_options_init(qdp_engine_options *opt, size_t struct_size);
QDP_API qdp_status qdp_engine_create(const qdp_engine_options *opt, qdp_engine **out, qdp_error *err);
/* Waits for queued work. States and loaders made by the engine stay valid. */
QDP_API void qdp_engine_destroy(qdp_engine *engine);
/* The GPU's index, or -1 for the CPU. */
QDP_API int qdp_engine_device(const qdp_engine *engine);
/* A stream of the engine's own, for a producer to order its work before ours (DLPack's `stream`). Pass it
 * back in qdp_encode_options. NULL for the CPU. */
QDP_API void *qdp_engine_borrow_stream(qdp_engine *engine);
/* Gives unused memory back to the system. */
QDP_API void qdp_engine_trim(qdp_engine *engine);

typedef struct {
    uint64_t active_bytes, cached_bytes, peak_bytes; /* the peak is that of the active bytes */
    uint64_t allocations;                            /* requests that reached the system */
    uint64_t reuses;                                 /* requests served from the cache */
} qdp_pool_stats;

/* Totals since the engine was made. Reader times are summed over threads. On a GPU, commits that move less
 * than 1 MiB are counted but not timed. */
typedef struct {
    size_t struct_size;
    uint64_t calls, rows, input_bytes, output_bytes;
    uint64_t commands, commits;
    uint64_t lane_waits, host_waits; /* one lane behind another, and the host behind a lane */
    double wall_seconds;             /* inside calls that encode */
    double read_seconds;             /* readers reading and decoding */
    double stall_seconds;            /* readers waiting for a slot, a window or the consumer */
    double copy_seconds, compute_seconds;
    double overlap_seconds;     /* copy and compute both busy */
    const char *limiting_stage; /* "read", "copy", "compute", or "none" before any timed work */
    qdp_pool_stats device, pinned, host;
    uint64_t unpacked_pages; /* Parquet pages that the GPU decoded */
    uint64_t reread_pages;   /* those that it left to the CPU after all, for a damaged or unusual one */
    double unpack_seconds;   /* the GPU decompressing and checking pages; a part of compute_seconds */
} qdp_stats;

QDP_API void qdp_engine_stats(qdp_engine *engine, qdp_stats *stats);

/* Called on the calling thread, about twenty times a second during a long call. rows_total is -1 if it is
 * not known. Return nonzero to end the call with QDP_ERR_INTERRUPTED; kernels that are queued on a GPU by
 * then still run, so its arrays stay in use as after a call that does not wait. */
typedef int (*qdp_progress_fn)(void *arg, int64_t rows_done, int64_t rows_total);

/* ---- Sources: a matrix of rows x width values, wherever it lies ---- */

typedef enum { QDP_NULLS_REJECT = 0, QDP_NULLS_ZERO = 1 } qdp_nulls;
typedef enum { QDP_HEADER_GUESS = 0, QDP_HEADER_PRESENT = 1, QDP_HEADER_ABSENT = 2 } qdp_header;

typedef struct {
    size_t struct_size;
    const char *const *columns; /* the features, in this order; NULL: the one list column, else all numeric */
    size_t column_count;
    const char *labels; /* a column that a loader yields beside the states; never a feature by default */
    qdp_nulls nulls;
    const char *const *exclude; /* columns that are no features */
    size_t exclude_count;
    /* The text of each class, in the order of its number; any other label is an error. NULL: those that the
     * labels hold, sorted. */
    const char *const *classes;
    size_t class_count;
    /* The rest are for text files. */
    const char *delimiter; /* one character, where " " is any run of blanks; NULL: guess */
    qdp_header header;
    int has_skip; /* 0: guess which lines stand above the table */
    int64_t skip; /* lines above the header, or above the first row if there is none */
} qdp_source_options;

QDP_API void qdp_source_options_init(qdp_source_options *opt, size_t struct_size);

/* Each path is a file, a directory or a glob. Content decides the format. A format that only the Python
 * package reads gives QDP_ERR_UNSUPPORTED. */
QDP_API qdp_status qdp_source_open(const char *const *paths, size_t path_count, const qdp_source_options *opt,
                                   qdp_source **out, qdp_error *err);

/* One dimension is one sample (for the basis encoding, one index per sample). Dimensions after the first
 * are flattened row-major. Device memory is encoded where it lies, and host memory on a CPU engine too. */
QDP_API qdp_status qdp_source_from_array(const qdp_array *array, qdp_source **out, qdp_error *err);

/* Moves *stream into the source, even on failure. The source can be read once, unless qdp_source_count
 * comes first. */
QDP_API qdp_status qdp_source_from_arrow(struct ArrowArrayStream *stream, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/* In the next two, read is called from several threads at once. It fills the whole buffer, or else sets
 * err->message and returns a status. release behaves as in qdp_array. */

/* A file that you fetch by byte range. */
typedef struct {
    size_t struct_size;
    const char *name;
    int64_t size;
    qdp_status (*read)(void *owner, int64_t offset, size_t bytes, void *buffer, qdp_error *err);
    void (*release)(void *owner);
    void *owner;
} qdp_byte_reader;

QDP_API qdp_status qdp_source_from_bytes(const qdp_byte_reader *reader, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/* For a reader's callback, or an Arrow stream's get_next, to poll on its own thread while it waits. Nonzero
 * once the read is unwanted, because its call was interrupted or its loader was paused or destroyed. Those
 * wait for the callback, which should then fail at once. */
QDP_API int qdp_read_is_abandoned(void);

/* A matrix that you produce some rows at a time, row-major. If read fails and sets err->row to the first bad
 * row, the rows before that one are asked for again, so that a loader can still yield them. */
typedef struct {
    size_t struct_size;
    const char *name;
    int64_t rows, width;
    qdp_dtype dtype;
    qdp_status (*read)(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err);
    void (*release)(void *owner);
    void *owner;
    /* Rows that are stored together, such as a compressed chunk's, so that to read one costs as much as to
     * read all. They are then asked for together. 0: there are none. */
    int64_t chunk_rows;
} qdp_row_reader;

QDP_API qdp_status qdp_source_from_rows(const qdp_row_reader *reader, qdp_source **out, qdp_error *err);

/* Files that you list and open, such as remote ones. They are joined as by qdp_source_open: columns are
 * matched by name, and key=value folders are partitions. Nothing here is kept after the call. */
typedef struct {
    size_t struct_size;
    const char *const *paths; /* the files, directories and globs that were asked for */
    size_t path_count;
    const char *const *files; /* the files that those stand for, spelt in the same way */
    size_t file_count;
    /* Makes a source of files[index] with these options, and gives it up; or else sets err->message and
     * returns a status. It runs on the calling thread, once or twice for each file. */
    qdp_status (*open)(void *owner, size_t index, const qdp_source_options *opt, qdp_source **out,
                       qdp_error *err);
    void *owner;
} qdp_file_list;

QDP_API qdp_status qdp_source_from_files(const qdp_file_list *list, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/* To stop the search, sets err->message and returns a status. */
typedef qdp_status (*qdp_visit_fn)(void *visitor, const char *path, qdp_error *err);

typedef enum { QDP_ENTRY_NONE = 0, QDP_ENTRY_FILE = 1, QDP_ENTRY_DIRECTORY = 2 } qdp_entry_kind;

/* A tree of files other than the local one. Its functions run on the calling thread. To fail, they set
 * err->message and return a status; where access is denied, they also set err->os_error to EACCES. A path may
 * end in a slash, and "" is the directory of relative paths. Each entry that a search takes is looked at, and
 * a directory may be listed again, so keep the listings where requests are costly. */
typedef struct {
    size_t struct_size;
    /* Says what lies at `path`, in which no character is a wildcard. That nothing does is no failure. */
    qdp_status (*look)(void *owner, const char *path, qdp_entry_kind *kind, qdp_error *err);
    /* Calls `visit` with the path of each direct entry, which begins with `directory` as it is spelt here,
     * and returns the first status that is not QDP_OK. `deep` only hints that those below will be listed
     * next. */
    qdp_status (*list)(void *owner, const char *directory, int deep, qdp_visit_fn visit, void *visitor,
                       qdp_error *err);
    void *owner;
} qdp_file_system;

/* Calls `visit` with each file that a path, directory or glob means, by the rules of qdp_source_open, in
 * order, and opens none. A NULL `system` is the local one. */
QDP_API qdp_status qdp_files_find(const qdp_file_system *system, const char *path, qdp_visit_fn visit,
                                  void *visitor, qdp_error *err);

/* The parts' rows, one after another. The new source holds its own references to them. */
QDP_API qdp_status qdp_source_from_parts(qdp_source *const *parts, size_t part_count, qdp_source **out,
                                         qdp_error *err);

/* Some rows of a counted source. Errors still give rows as the whole source counts them. */
QDP_API qdp_status qdp_source_from_slice(qdp_source *whole, int64_t first_row, int64_t rows, qdp_source **out,
                                         qdp_error *err);

/* Queued work and loaders keep what they need, so this may follow the call that used the source at once. */
QDP_API void qdp_source_destroy(qdp_source *source);

typedef struct {
    size_t struct_size;
    const char *name, *format; /* valid while the source lives */
    int64_t rows;              /* -1 until counted */
    int64_t width;
    qdp_dtype dtype; /* the features' own type if they share one, else float64 */
    int seekable;    /* 0 for a stream that can be read only once */
    size_t column_count, note_count;
    size_t warning_count;
} qdp_source_info;

typedef struct {
    size_t struct_size;
    const char *name, *type; /* valid while the source lives; bytes from the file, so escape before display */
    int feature;             /* its place among the feature columns, or -1 */
    int is_labels;
} qdp_column_info;

QDP_API void qdp_source_describe(const qdp_source *source, qdp_source_info *info);
QDP_API qdp_status qdp_source_describe_column(const qdp_source *source, size_t index, qdp_column_info *info,
                                              qdp_error *err);
/* Something that the reader decided and a person may want to check, such as a title line that it skipped.
 * NULL past the last. */
QDP_API const char *qdp_source_borrow_note(const qdp_source *source, size_t index);
/* Those of the notes that are guesses which may be wrong. Each names its column or line, and the option that
 * settles it. Counting the source may add more. NULL past the last. */
QDP_API const char *qdp_source_borrow_warning(const qdp_source *source, size_t index);

typedef struct {
    size_t struct_size;
    qdp_progress_fn progress;
    void *progress_arg;
    void *stream; /* a source on a GPU is read behind this stream's work; NULL is CUDA's default stream */
} qdp_read_options;

QDP_API void qdp_read_options_init(qdp_read_options *opt, size_t struct_size);

/* Makes the source counted and seekable. A CSV file is indexed; an Arrow stream is drained and held. */
QDP_API qdp_status qdp_source_count(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                    int64_t *rows, qdp_error *err);

/* Counts the source, and writes its rows x width values of its dtype to host memory, row-major. */
QDP_API qdp_status qdp_source_read(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                   void *values, size_t bytes, qdp_error *err);

/* The rows with these numbers, in this order, with their labels. The numbers are copied, and errors still
 * give rows as the whole source counts them. It counts that source. Rising numbers read nothing yet. For
 * others, and from a GPU, the rows are read at once and held in host memory, unless they lie there already.
 */
QDP_API qdp_status qdp_source_from_indices(qdp_engine *engine, qdp_source *whole, const int64_t *rows,
                                           int64_t count, const qdp_read_options *opt, qdp_source **out,
                                           qdp_error *err);

/* ---- Transforms: what is done to a row's features before they are encoded ---- */

/* A row x becomes (x - center) * scale + offset, or with a matrix ((x - center) * scale) matrix + offset, and
 * is then clipped. The arrays are copied, and any may be NULL. */
typedef struct {
    size_t struct_size;
    int64_t inputs, outputs;      /* which are equal without a matrix */
    const double *center, *scale; /* for each input */
    const double *matrix;         /* inputs x outputs, row-major */
    const double *offset;         /* for each output, as are the bounds, which may be infinite */
    const double *low, *high;
} qdp_transform_step;

/* The steps of `before`, which may be NULL, and then this one. Steps with no clip between them become one. */
QDP_API qdp_status qdp_transform_create(const qdp_transform *before, const qdp_transform_step *step,
                                        qdp_transform **out, qdp_error *err);
/* Sources keep what they need. */
QDP_API void qdp_transform_destroy(qdp_transform *transform);

/* The same rows and labels with transformed features, which are float64. The device of the call that reads
 * them computes them. Such a source cannot be transformed again, or be a part of another. */
QDP_API qdp_status qdp_source_from_transform(qdp_source *plain, qdp_transform *transform, qdp_source **out,
                                             qdp_error *err);

/* ---- Circuits: gates whose angles are expressions of a row's features and of shared weights ---- */

/* Parses `length` bytes of OpenQASM 3, or of OpenQASM 2 with gates alone. The inputs named in `weights` are
 * the weights, in that order. The others are the features, in the order of their declaration. */
QDP_API qdp_status qdp_circuit_from_qasm(const char *text, size_t length, const char *const *weights,
                                         size_t weight_count, qdp_circuit **out, qdp_error *err);
/* Queued work and loaders keep what they need. */
QDP_API void qdp_circuit_destroy(qdp_circuit *circuit);

typedef struct {
    size_t struct_size;
    int qubits;
    int64_t features, weights;
    int64_t gates;     /* as the text applies them, before definitions are expanded */
    int is_big_endian; /* qubit 0 is the highest bit of a state's index */
    const char *qasm;  /* text that gives the same circuit, weights included; valid while the circuit lives */
} qdp_circuit_info;

QDP_API void qdp_circuit_describe(const qdp_circuit *circuit, qdp_circuit_info *info);

/* ---- Read-outs: what to measure of each state ---- */

/* One value for each observable, which is a real sum of Paulis such as "0.5 Z0 Z1 - X1". */
QDP_API qdp_status qdp_readout_from_observables(const char *const *observables, size_t count,
                                                qdp_readout **out, qdp_error *err);
/* The probabilities of these qubits, or with NULL of all. They form the result's index in the call's bit
 * order, as if they were qubits 0, 1 and so on. */
QDP_API qdp_status qdp_readout_from_probabilities(const int *qubits, size_t count, qdp_readout **out,
                                                  qdp_error *err);
/* Queued work and loaders keep what they need. */
QDP_API void qdp_readout_destroy(qdp_readout *readout);

/* ---- Encoding ---- */

/* An option of one encoding, as text: {"reps", "2"}, {"bits", "true"}, {"entanglement", "0-1,1-2"}. */
typedef struct {
    const char *name, *value;
} qdp_option;

typedef struct {
    size_t struct_size;
    const char *name, *summary;
    const char *options; /* the names it takes, separated by ", " */
} qdp_encoding_info;

/* Fills *info for encoding number `index` and returns 1, or returns 0 past the last. */
QDP_API int qdp_encoding_describe(size_t index, qdp_encoding_info *info);

typedef struct {
    size_t struct_size;
    const char *encoding; /* default "amplitude" */
    const qdp_option *options;
    size_t option_count;
    int qubits;      /* 0: the fewest that fit */
    qdp_dtype dtype; /* QDP_COMPLEX64 (default) or QDP_COMPLEX128 */
    /* Where the states go, on the engine's device: rows x 2^qubits of dtype, row-major without gaps. NULL:
     * the engine's pool. After a failure it holds no defined values. */
    const qdp_array *out;
    /* Kernels run on this stream. NULL is CUDA's default stream if the input or `out` is on the GPU, and a
     * stream of the engine's otherwise. */
    void *stream;
    /* 0: return once the work is queued. The input must then stay unchanged until it is done, and a bad row
     * becomes NaN and is reported by qdp_states_wait. Default 1. */
    int wait;
    qdp_progress_fn progress;
    void *progress_arg;
    qdp_circuit *circuit; /* the encoding, in place of a named one */
    qdp_circuit *then;    /* runs after the encoding, and sees the same row's features if it has any */
    /* Real numbers of any shape, read row-major: those of `circuit`, and then those of `then`. They lie in
     * host memory, which is copied at once, or on the engine's GPU. */
    const qdp_array *weights;
    /* The result is then rows x outputs real values in place of the states, float32 for QDP_COMPLEX64 and
     * float64 for QDP_COMPLEX128. So is `out`. */
    qdp_readout *readout;
    int64_t shots; /* estimates the read-out from this many samples; 0: exact values */
    /* Of the samples, which depend on it and on the row's number alone. A loader numbers the rows as it
     * yields them, on through the epochs. */
    uint64_t seed;
} qdp_encode_options;

QDP_API void qdp_encode_options_init(qdp_encode_options *opt, size_t struct_size);

QDP_API qdp_status qdp_encode(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                              qdp_states **out, qdp_error *err);

typedef struct {
    size_t struct_size;
    const char *encoding; /* its own spelling */
    int64_t rows;         /* -1 if the source is not counted */
    int64_t width;
    int qubits;
    int is_product;  /* qdp_encode_factors applies */
    int64_t outputs; /* values in a row of the result; -1 if they are too many to count */
} qdp_layout;

/* What qdp_encode would make of the source. It reads values only to fit the qubits to basis indices, and
 * holds the qubits to no limit. It leaves `out` and the weights alone, and does not release them. */
QDP_API qdp_status qdp_encode_layout(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                                     qdp_layout *layout, qdp_error *err);

/* The vector-Jacobian product: gradient[r][k] = Re sum_b conj(cotangent[r][b]) dpsi[r][b] / dx[r][k]. For
 * complex input it is dL/dRe x + i dL/dIm x. All three arrays are on the engine's device. The cotangent is
 * shaped like `out` in the options, which must be NULL. The gradient holds rows x width values, row-major
 * without gaps: float32 or float64, or complex64 or complex128 for complex input. A row that qdp_encode
 * would refuse gets NaN, and is an error if the call waits. On the CPU it always does. */
QDP_API qdp_status qdp_encode_vjp(qdp_engine *engine, const qdp_array *input, const qdp_encode_options *opt,
                                  const qdp_array *cotangent, const qdp_array *gradient, qdp_error *err);

/* The same by the input, by the weights or by both: either gradient may be NULL. That of the weights is one
 * float32 or float64 for each, summed over the rows in a fixed order; or, if it has room for rows x weights,
 * each row's own. With a read-out the cotangent is real. */
QDP_API qdp_status qdp_encode_gradients(qdp_engine *engine, const qdp_array *input,
                                        const qdp_encode_options *opt, const qdp_array *cotangent,
                                        const qdp_array *input_gradient, const qdp_array *weights_gradient,
                                        qdp_error *err);

/* For an encoding that makes product states, of any number of qubits: writes to host memory, for each row
 * and each bit of the state's index from the lowest, that qubit's two amplitudes as four doubles. The
 * options' `out` must be NULL. */
QDP_API qdp_status qdp_encode_factors(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                                      double *factors, size_t bytes, qdp_error *err);

/* fidelity[i * y_rows + j] = |<x_i|y_j>|^2, for two sets of factors. */
QDP_API qdp_status qdp_factors_fidelity(qdp_engine *engine, const double *x, int64_t x_rows, const double *y,
                                        int64_t y_rows, int qubits, double *fidelity, qdp_error *err);

/* Both steps at once: out[i][j] = |<x_i|y_j>|^2, at most 1. A NULL y is x, and the matrix is then exactly
 * symmetric, with ones on its diagonal. `out` is float32 or float64, row-major without gaps, in host memory
 * or on the engine's GPU; the options' own must be NULL. The call always waits. */
QDP_API qdp_status qdp_encode_fidelity(qdp_engine *engine, qdp_source *x, qdp_source *y,
                                       const qdp_encode_options *opt, const qdp_array *out, qdp_error *err);

/* ---- States: rows x 2^qubits complex values, row-major; or the real values of a read-out ---- */

typedef struct {
    size_t struct_size;
    int64_t rows;
    int qubits;
    qdp_dtype dtype;
    qdp_place place;
    int device;
    int64_t width; /* values in a row */
} qdp_states_info;

QDP_API void qdp_states_describe(const qdp_states *states, qdp_states_info *info);
/* Waits until the states are written, and reports a bad row if there was one. Of the options it uses the
 * progress callback; stopping the wait leaves the work running. */
QDP_API qdp_status qdp_states_wait(qdp_states *states, const qdp_read_options *opt, qdp_error *err);
/* Device or host memory, by the states' place. It holds the states once qdp_states_wait has returned. */
QDP_API const void *qdp_states_borrow_data(const qdp_states *states);
/* Waits, and copies some rows to host memory. */
QDP_API qdp_status qdp_states_read(qdp_states *states, int64_t first_row, int64_t rows,
                                   const qdp_read_options *opt, void *values, size_t bytes, qdp_error *err);
/* Waits, and makes new states with the same values, in host memory or where these lie. */
QDP_API qdp_status qdp_states_copy(qdp_states *states, qdp_place place, const qdp_read_options *opt,
                                   qdp_states **out, qdp_error *err);
/* Describes the states as an array, without waiting. It holds its own reference, so give it to one call, or
 * call its release. As the input or `out` of qdp_encode, on any engine, it is ordered behind the work that
 * writes the states, and as `out` behind the calls that read them too. An input's bad row or failure becomes
 * the call's own. Every other use of the array waits for that work on the host. */
QDP_API qdp_status qdp_states_lend(qdp_states *states, qdp_array *array, qdp_error *err);

#define QDP_STREAM_NONE ((void *)(intptr_t)-1)

/* The tensor holds its own reference; its deleter may be called on any thread. On a GPU, later work on
 * `stream` (NULL: CUDA's default stream; QDP_STREAM_NONE: no ordering) sees the finished states, the host
 * does not wait, and a bad row is reported only if it is already known. Host states are waited for. */
QDP_API qdp_status qdp_states_export(qdp_states *states, void *stream, struct DLManagedTensorVersioned **out,
                                     qdp_error *err);
QDP_API void qdp_states_destroy(qdp_states *states);

/* ---- Loaders: a source as batches of states, encoded ahead of the consumer in bounded memory ---- */

typedef struct {
    size_t struct_size;
    int64_t batch_size; /* required */
    int shuffle;
    int drop_last;
    uint64_t seed;
    int rank, world_size;     /* this process's shard; default 0 of 1 */
    int worker, worker_count; /* this reader's share of the shard's steps; default 0 of 1 */
    int prefetch;             /* the most batches encoded ahead; -1 (default): up to about 96 MiB of them */
    /* Features up to this size get a full permutation. Larger ones are shuffled by blocks, through a buffer
     * of this size. Default 512 MiB. */
    size_t shuffle_bytes;
    /* Numeric labels in host memory, one entry (of any shape) per row, in place of the source's column. */
    const qdp_array *labels;
    /* 1: shuffle as checkpoints of version 1 do, however often that reads a file. 0: the newest way. */
    int order_version;
} qdp_loader_options;

QDP_API void qdp_loader_options_init(qdp_loader_options *opt, size_t struct_size);

/* Of the encode options, `out` must be NULL. Its progress callback serves every later call on the loader,
 * and with wait = 0 a batch is handed over once it is queued. */
QDP_API qdp_status qdp_loader_create(qdp_engine *engine, qdp_source *source, const qdp_encode_options *encode,
                                     const qdp_loader_options *opt, qdp_loader **out, qdp_error *err);
QDP_API void qdp_loader_destroy(qdp_loader *loader);

typedef struct {
    size_t struct_size;
    int64_t steps; /* this reader's batches in an epoch; -1 for a one-shot stream */
    int64_t epoch, step;
    qdp_dtype label_dtype; /* 0 without labels; int64 for text */
    int64_t label_width;   /* values per row */
    size_t class_count;    /* distinct text labels; for a one-shot stream, those met so far */
    int order_version;     /* the option's value, until a checkpoint is restored that sets another */
    const char *warning; /* why a sorted input would come out poorly mixed, or NULL; valid until a restore */
} qdp_loader_info;

QDP_API void qdp_loader_describe(const qdp_loader *loader, qdp_loader_info *info);
/* The text of a class, not NUL-terminated. NULL past the last. */
QDP_API const char *qdp_loader_borrow_class(const qdp_loader *loader, size_t index, size_t *length);

/* Gives the next batch, or *states = NULL at the end of the epoch, after which the loader stands at the
 * start of the next. *labels (where `labels` is not NULL) is valid until the next call on the loader. Small
 * batches share up to 16 MiB of memory, which is freed with the last of them. */
QDP_API qdp_status qdp_loader_next(qdp_loader *loader, qdp_states **states, const void **labels,
                                   qdp_error *err);
/* Stops reading ahead and frees what that holds. The position stays. */
QDP_API void qdp_loader_pause(qdp_loader *loader);
/* Moves to the start of an epoch. */
QDP_API qdp_status qdp_loader_set_epoch(qdp_loader *loader, int64_t epoch, qdp_error *err);

/* Reads a source's column of labels, counting the source if need be, into a new one with a value in each row:
 * the labels that a loader would yield. */
QDP_API qdp_status qdp_source_from_labels(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                          qdp_source **out, qdp_error *err);
/* For a source from qdp_source_from_labels, as qdp_loader_borrow_class. */
QDP_API const char *qdp_source_borrow_class(const qdp_source *labels, size_t index, size_t *length);

#define QDP_CHECKPOINT_BYTES 1024

/* The position, with marks of the data and settings, as one line of versioned text. */
QDP_API qdp_status qdp_loader_save(qdp_loader *loader, char *text, size_t bytes, qdp_error *err);
QDP_API qdp_status qdp_loader_restore(qdp_loader *loader, const char *text, qdp_error *err);

#ifdef __cplusplus
}
#endif
#endif
