/* qdp: rows of classical data in, quantum state vectors out.
 *
 * The comments are Doxygen's. One tag is our own: @fails marks a function that follows the rule on errors
 * below, and names the failures that are particular to it.
 *
 * SPDX-License-Identifier: Apache-2.0 */

/** @defgroup conventions Conventions
 * - **Errors.** A function that can fail returns a qdp_status and fills `*err`, which may be NULL. On failure
 *   any `*out` handle is NULL. Each may fail with #QDP_ERR_ARGUMENT or #QDP_ERR_MEMORY; one that uses a GPU
 *   with #QDP_ERR_DEVICE; and one that has a progress callback with #QDP_ERR_INTERRUPTED. The library never
 *   prints, aborts or exits.
 * - **Ownership.** A handle in `*out` is yours until its `_destroy`, which accepts NULL. Handles keep what
 *   they need of each other, so destroy them in any order. `_borrow` gives a pointer that is valid while its
 *   owner lives.
 * - **Structs** that begin with `struct_size` only ever grow at the end. Fill them with their `_init`
 *   function where there is one. Otherwise zero them and set `struct_size`, also where qdp is to fill them.
 *   NULL options mean the defaults.
 * - **A stream** is a `CUstream` or `cudaStream_t` of the GPU's primary context.
 * - **Threads.** A loader is for one thread at a time. Every other handle may be shared between threads.
 * @{ */
#ifndef QDP_QDP_H
#define QDP_QDP_H

#include <stddef.h>
#include <stdint.h>

/** The version of this header. */
#define QDP_VERSION "0.2.0"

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

typedef struct qdp_engine qdp_engine;       /**< Threads and memory pools on one device. */
typedef struct qdp_source qdp_source;       /**< A matrix of rows x width values, wherever it lies. */
typedef struct qdp_states qdp_states;       /**< The result of an encoding: states, or measured values. */
typedef struct qdp_loader qdp_loader;       /**< A source as batches of states. */
typedef struct qdp_circuit qdp_circuit;     /**< Gates whose angles depend on features and weights. */
typedef struct qdp_readout qdp_readout;     /**< What to measure of each state. */
typedef struct qdp_transform qdp_transform; /**< Steps that scale, project and clip a row. */

/** Gives the version of the library in use.
 * @return Static text. The version may be newer than #QDP_VERSION. */
QDP_API const char *qdp_version(void);

/** @} */
/** @defgroup errors Errors
 * @{ */

/** How a call ended. */
typedef enum {
    QDP_OK = 0,              /**< It succeeded. */
    QDP_ERR_ARGUMENT = 1,    /**< The call is wrong, whatever the data. */
    QDP_ERR_DATA = 2,        /**< The input is bad, damaged or past a limit. */
    QDP_ERR_MEMORY = 3,      /**< Host or device memory ran out. */
    QDP_ERR_IO = 4,          /**< A file could not be opened or read. */
    QDP_ERR_DEVICE = 5,      /**< The GPU is absent, unusable or has faulted. */
    QDP_ERR_UNSUPPORTED = 6, /**< Valid input that needs something missing, which the message names. */
    QDP_ERR_INTERRUPTED = 7  /**< A progress callback asked to stop. */
} qdp_status;

/** Why a call failed. It is yours, and holds nothing to free. */
typedef struct {
    qdp_status status;  /**< What the call returned. */
    int os_error;       /**< `errno` for #QDP_ERR_IO, else 0. */
    int64_t row;        /**< The first bad row, from 0 over the whole input; -1 if the fault has no row. */
    char message[1024]; /**< The cause, for a person to read. */
} qdp_error;

/** @} */
/** @defgroup arrays Arrays
 * @{ */

/** The type of an element. */
typedef enum {
    QDP_BOOL = 1, /**< One byte; any value but 0 counts as 1. */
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

/** Names an element type.
 * @param dtype Any value.
 * @return Static text such as "float32"; NULL if the type is unknown. */
QDP_API const char *qdp_dtype_name(qdp_dtype dtype);

/** Measures an element type.
 * @param dtype Any value.
 * @return The bytes of one element; 0 if the type is unknown. */
QDP_API size_t qdp_dtype_size(qdp_dtype dtype);

/** Where memory lies. */
typedef enum { QDP_PLACE_HOST = 0, QDP_PLACE_CUDA = 1 } qdp_place;

/** Memory of yours, in native byte order. qdp copies this description, never the values. */
typedef struct {
    size_t struct_size;     /**< The size of this struct. */
    void *data;             /**< The element at index (0, 0, ...). */
    qdp_dtype dtype;        /**< The type of every element. */
    qdp_place place;        /**< Whether `data` points to the host's memory or a GPU's. */
    int device;             /**< The GPU's index for QDP_PLACE_CUDA. */
    int ndim;               /**< The entries of `shape` and of `strides`. */
    const int64_t *shape;   /**< The length of each dimension. */
    const int64_t *strides; /**< In bytes, of any sign; NULL for row-major without gaps. */
    /** If it is set, it is called once, on any thread, when qdp no longer touches the memory, also if the
     * call failed. */
    void (*release)(void *owner);
    void *owner; /**< Passed to `release`. */
} qdp_array;

/** @} */
/** @defgroup engines Devices and engines
 * @{ */

/** A GPU. */
typedef struct {
    size_t struct_size;    /**< The size of this struct. */
    char name[128];        /**< The driver's name for it. */
    uint64_t memory_bytes; /**< All its memory, free or not. */
    int compute_major;     /**< Its compute capability, before the point. */
    int compute_minor;     /**< Its compute capability, after the point. */
} qdp_device_info;

/** Counts the GPUs that this build can use, starting CUDA if need be.
 * @param[out] why_none May be NULL. If there are none, it gets the reason: #QDP_ERR_UNSUPPORTED if the
 * machine has a GPU that is too old, whose driver is too old or does not start, or for which the build has no
 * kernels; and #QDP_ERR_DEVICE otherwise.
 * @return The count. GPUs keep the driver's numbers, so an unusable one is counted if a usable one follows
 * it. */
QDP_API int qdp_device_count(qdp_error *why_none);

/** Describes a GPU.
 * @param device Its index.
 * @param[out] info The description.
 * @fails It fails, with the reason, for a GPU that this build cannot use. */
QDP_API qdp_status qdp_device_describe(int device, qdp_device_info *info, qdp_error *err);

/** Which Parquet pages a GPU decompresses and decodes itself. Results and errors are the same. */
typedef enum {
    QDP_UNPACK_AUTO = 0,  /**< Those for which that is faster. */
    QDP_UNPACK_NEVER = 1, /**< None. */
    QDP_UNPACK_ALWAYS = 2 /**< All that it can. */
} qdp_unpacking;

/** The device and the limits of an engine. */
typedef struct {
    size_t struct_size;   /**< The size of this struct. */
    const char *device;   /**< "cpu", "cuda" or "cuda:N"; NULL: the first usable GPU, else the CPU. */
    int threads;          /**< How many read and compute; 0: the cores that this process may use. */
    int commit_commands;  /**< Queued commands go to the device once they are this many. */
    size_t commit_bytes;  /**< They also go once they read and write this many bytes. */
    size_t pinned_bytes;  /**< The most host memory to pin for input on its way to a GPU. */
    size_t staging_bytes; /**< The most device memory that one call uses for input on its way to a kernel. */
    size_t memory_limit;  /**< The most memory to hold on the device, states included; 0: no limit. */
    /** The most unused device memory to keep for reuse; `SIZE_MAX`: a quarter of it, and on the CPU at most
     * 4 GiB. */
    size_t cache_bytes;
    qdp_unpacking unpack; /**< Default #QDP_UNPACK_AUTO. */
} qdp_engine_options;

/** Fills in the defaults.
 * @param[out] opt The options.
 * @param struct_size `sizeof *opt`. */
QDP_API void qdp_engine_options_init(qdp_engine_options *opt, size_t struct_size);

/** Makes an engine.
 * @param opt Its device and limits, or NULL.
 * @param[out] out The engine, for qdp_engine_destroy().
 * @fails It fails, with the reason, if the GPU that is named cannot be used. */
QDP_API qdp_status qdp_engine_create(const qdp_engine_options *opt, qdp_engine **out, qdp_error *err);

/** Waits for queued work, and frees the engine. States and loaders made by it stay valid.
 * @param engine One that no other thread is in a call on, or NULL. */
QDP_API void qdp_engine_destroy(qdp_engine *engine);

/** Says where an engine computes.
 * @param engine The engine.
 * @return The GPU's index, or -1 for the CPU. */
QDP_API int qdp_engine_device(const qdp_engine *engine);

/** Gives a stream of the engine's own, for a producer to order its work before ours (DLPack's `stream`). Pass
 * it back in qdp_encode_options.
 * @param engine The stream's owner.
 * @return The stream, or NULL for the CPU. */
QDP_API void *qdp_engine_borrow_stream(qdp_engine *engine);

/** Gives unused memory back to the system.
 * @param engine The engine, which stays usable. */
QDP_API void qdp_engine_trim(qdp_engine *engine);

/** The use of one pool of memory. */
typedef struct {
    uint64_t active_bytes; /**< In use now. */
    uint64_t cached_bytes; /**< Unused, and kept for reuse. */
    uint64_t peak_bytes;   /**< The most that were in use at once. */
    uint64_t allocations;  /**< Requests that reached the system. */
    uint64_t reuses;       /**< Requests served from the cache. */
} qdp_pool_stats;

/** Totals since the engine was made. Reader times are summed over threads. On a GPU, commits that move less
 * than 1 MiB are counted but not timed. A lane is a line of work that runs in order, such as the copies. */
typedef struct {
    size_t struct_size;         /**< The size of this struct. */
    uint64_t calls;             /**< Calls that encode. */
    uint64_t rows;              /**< Rows encoded. */
    uint64_t input_bytes;       /**< Their bytes. */
    uint64_t output_bytes;      /**< The bytes of their results. */
    uint64_t commands;          /**< Copies and kernels queued. */
    uint64_t commits;           /**< The groups in which those went to the device. */
    uint64_t lane_waits;        /**< Waits of one lane for another. */
    uint64_t host_waits;        /**< Waits of the host for a lane. */
    double wall_seconds;        /**< Inside calls that encode. */
    double read_seconds;        /**< Readers reading and decoding. */
    double stall_seconds;       /**< Readers waiting for memory to fill, or for the consumer. */
    double copy_seconds;        /**< The device copying. */
    double compute_seconds;     /**< The device running kernels. */
    double overlap_seconds;     /**< Copy and compute both busy. */
    const char *limiting_stage; /**< "read", "copy", "compute", or "none" before any timed work. */
    qdp_pool_stats device;      /**< The device's memory. */
    qdp_pool_stats pinned;      /**< Pinned host memory. */
    qdp_pool_stats host;        /**< Other host memory. */
    uint64_t unpacked_pages;    /**< Parquet pages that the GPU decoded. */
    uint64_t reread_pages;      /**< Those that it left to the CPU after all, for a damaged or unusual one. */
    double unpack_seconds;      /**< The GPU decompressing and checking pages; a part of `compute_seconds`. */
} qdp_stats;

/** Reads an engine's totals.
 * @param engine The engine.
 * @param[out] stats The totals. */
QDP_API void qdp_engine_stats(qdp_engine *engine, qdp_stats *stats);

/** Called on the calling thread, about twenty times a second during a long call.
 * @param arg The options' `progress_arg`.
 * @param rows_done So far.
 * @param rows_total -1 if it is not known.
 * @return Nonzero to end the call with #QDP_ERR_INTERRUPTED. Kernels that are queued on a GPU by then still
 * run, so its arrays stay in use as after a call that does not wait. */
typedef int (*qdp_progress_fn)(void *arg, int64_t rows_done, int64_t rows_total);

/** @} */
/** @defgroup sources Sources
 * A source is a matrix of rows x width values, wherever it lies.
 * @{ */

/** What a missing value among the features becomes: an error at its row, or 0. */
typedef enum { QDP_NULLS_REJECT = 0, QDP_NULLS_ZERO = 1 } qdp_nulls;

/** Whether a text file has a line of column names. */
typedef enum { QDP_HEADER_GUESS = 0, QDP_HEADER_PRESENT = 1, QDP_HEADER_ABSENT = 2 } qdp_header;

/** Which columns of a table to take, and how to read it. The fields from `delimiter` on are for text. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    /** The features, in this order; NULL: the one list column, else all numeric ones. */
    const char *const *columns;
    size_t column_count; /**< The entries of `columns`. */
    const char *labels;  /**< A column that a loader yields beside the states; never a feature by default. */
    qdp_nulls nulls;     /**< Default QDP_NULLS_REJECT. */
    const char *const *exclude; /**< Columns that are no features. */
    size_t exclude_count;       /**< The entries of `exclude`. */
    /** The text of each class, in the order of its number; any other label is an error. NULL: those that the
     * labels hold, sorted. */
    const char *const *classes;
    size_t class_count;    /**< The entries of `classes`. */
    const char *delimiter; /**< One character, where " " is any run of blanks; NULL: guess. */
    qdp_header header;     /**< Default QDP_HEADER_GUESS. */
    int has_skip;          /**< 0: guess which lines stand above the table. */
    int64_t skip;          /**< Lines above the header, or above the first row if there is none. */
} qdp_source_options;

/** Fills in the defaults.
 * @param[out] opt The options.
 * @param struct_size `sizeof *opt`. */
QDP_API void qdp_source_options_init(qdp_source_options *opt, size_t struct_size);

/** Opens files as one source. Content decides the format.
 * @param paths Each is a file, a directory or a glob.
 * @param path_count At least 1.
 * @param opt How to read them, or NULL.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails #QDP_ERR_IO if a file cannot be read; #QDP_ERR_DATA if it is damaged, or the files disagree;
 * #QDP_ERR_UNSUPPORTED for a URL or a format that only the Python package reads. */
QDP_API qdp_status qdp_source_open(const char *const *paths, size_t path_count, const qdp_source_options *opt,
                                   qdp_source **out, qdp_error *err);

/** Makes a source of an array, without a copy. Device memory is encoded where it lies, and host memory on a
 * CPU engine too.
 * @param array One dimension is one sample (for the basis encoding, one index per sample). Dimensions after
 * the first are flattened row-major. Its memory must outlive the source and the work that reads it.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails */
QDP_API qdp_status qdp_source_from_array(const qdp_array *array, qdp_source **out, qdp_error *err);

/** Makes a source of an Arrow stream. It can be read once, unless qdp_source_count() comes first.
 * @param stream It is moved into the source, even on failure.
 * @param opt Which columns to take, or NULL.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails It fails if the schema cannot be read, or has no such features. */
QDP_API qdp_status qdp_source_from_arrow(struct ArrowArrayStream *stream, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/** A file that you fetch by byte range. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    const char *name;   /**< For messages. */
    int64_t size;       /**< The file's bytes. */
    /** Fills the whole buffer, or else sets `err->message` and returns a status. It is called from several
     * threads at once. */
    qdp_status (*read)(void *owner, int64_t offset, size_t bytes, void *buffer, qdp_error *err);
    void (*release)(void *owner); /**< As in qdp_array. */
    void *owner;                  /**< Passed to both functions. */
} qdp_byte_reader;

/** Makes a source of a file that you fetch. Content decides the format.
 * @param reader It is copied.
 * @param opt How to read the file, or NULL.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails It fails as qdp_source_open() does, or with the reader's own error. */
QDP_API qdp_status qdp_source_from_bytes(const qdp_byte_reader *reader, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/** For a reader's callback, or an Arrow stream's `get_next`, to poll on its own thread while it waits.
 * @return Nonzero once the read is unwanted, because its call was interrupted or its loader was paused or
 * destroyed. Those wait for the callback, which should then fail at once. */
QDP_API int qdp_read_is_abandoned(void);

/** A matrix that you produce some rows at a time, row-major. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    const char *name;   /**< For messages. */
    int64_t rows;       /**< Of the whole matrix. */
    int64_t width;      /**< Values in a row. */
    qdp_dtype dtype;    /**< Their type. */
    /** As in qdp_byte_reader. If it fails and sets `err->row` to the first bad row, the rows before that one
     * are asked for again, so that a loader can still yield them. */
    qdp_status (*read)(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err);
    void (*release)(void *owner); /**< As in qdp_array. */
    void *owner;                  /**< Passed to both functions. */
    /** Rows that are stored together, such as a compressed chunk's, so that to read one costs as much as to
     * read all. They are then asked for together. 0: there are none. */
    int64_t chunk_rows;
} qdp_row_reader;

/** Makes a source of rows that you produce.
 * @param reader It is copied. A row has at most 2^36 values, and the matrix 2^56.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails */
QDP_API qdp_status qdp_source_from_rows(const qdp_row_reader *reader, qdp_source **out, qdp_error *err);

/** Files that you list and open, such as remote ones. */
typedef struct {
    size_t struct_size;       /**< The size of this struct. */
    const char *const *paths; /**< The files, directories and globs that were asked for. */
    size_t path_count;        /**< At least 1. */
    const char *const *files; /**< The files that those stand for, spelt in the same way. */
    size_t file_count;        /**< At least 1. */
    /** Makes a source of `files[index]` with these options, and gives it up; or else sets `err->message` and
     * returns a status. It runs on the calling thread, once or twice for each file. */
    qdp_status (*open)(void *owner, size_t index, const qdp_source_options *opt, qdp_source **out,
                       qdp_error *err);
    void *owner; /**< Passed to `open`. */
} qdp_file_list;

/** Joins files as qdp_source_open() does: columns are matched by name, and `key=value` folders are
 * partitions.
 * @param list Nothing in it is kept after the call.
 * @param opt How to read the files, or NULL.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails #QDP_ERR_DATA if the files disagree; or the error of the list's `open`. */
QDP_API qdp_status qdp_source_from_files(const qdp_file_list *list, const qdp_source_options *opt,
                                         qdp_source **out, qdp_error *err);

/** Is shown one path of a search.
 * @param visitor What was passed along with this function.
 * @param path Valid until it returns.
 * @param[out] err To stop the search, set its message and return a status.
 * @return #QDP_OK to go on. */
typedef qdp_status (*qdp_visit_fn)(void *visitor, const char *path, qdp_error *err);

/** What lies at a path. */
typedef enum { QDP_ENTRY_NONE = 0, QDP_ENTRY_FILE = 1, QDP_ENTRY_DIRECTORY = 2 } qdp_entry_kind;

/** A tree of files other than the local one. Its functions run on the calling thread. To fail, they set
 * `err->message` and return a status; where access is denied, they also set `err->os_error` to `EACCES`. A
 * path may end in a slash, and "" is the directory of relative paths. Each entry that a search takes is
 * looked at, and a directory may be listed again, so keep the listings where requests are costly. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    /** Says what lies at `path`, in which no character is a wildcard. That nothing does is no failure. */
    qdp_status (*look)(void *owner, const char *path, qdp_entry_kind *kind, qdp_error *err);
    /** Calls `visit` with the path of each direct entry, which begins with `directory` as it is spelt here,
     * and returns the first status that is not #QDP_OK. `deep` only hints that those below will be listed
     * next. */
    qdp_status (*list)(void *owner, const char *directory, int deep, qdp_visit_fn visit, void *visitor,
                       qdp_error *err);
    void *owner; /**< Passed to both functions. */
} qdp_file_system;

/** Finds the files that a path means, by the rules of qdp_source_open(), and opens none.
 * @param system Where to search; NULL is the local file system.
 * @param path A file, a directory or a glob.
 * @param visit Called with each file, in order, on the calling thread.
 * @param visitor Passed to `visit`.
 * @fails #QDP_ERR_IO if a glob matches no file, or a directory cannot be listed; or a callback's error. */
QDP_API qdp_status qdp_files_find(const qdp_file_system *system, const char *path, qdp_visit_fn visit,
                                  void *visitor, qdp_error *err);

/** Makes a source of the parts' rows, one after another.
 * @param parts Sources that are neither on a GPU nor transformed. The new one holds its own references.
 * @param part_count At least 1.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails #QDP_ERR_DATA if the parts disagree, as in their width. */
QDP_API qdp_status qdp_source_from_parts(qdp_source *const *parts, size_t part_count, qdp_source **out,
                                         qdp_error *err);

/** Makes a source of consecutive rows of another. Errors still give rows as the whole source counts them.
 * @param whole A counted source.
 * @param first_row From 0.
 * @param rows How many. They must lie within the whole.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails */
QDP_API qdp_status qdp_source_from_slice(qdp_source *whole, int64_t first_row, int64_t rows, qdp_source **out,
                                         qdp_error *err);

/** Gives up a source. Queued work and loaders keep what they need, so this may follow at once the call that
 * used it.
 * @param source The source, or NULL. */
QDP_API void qdp_source_destroy(qdp_source *source);

/** A source. Its texts are valid while that lives. */
typedef struct {
    size_t struct_size;   /**< The size of this struct. */
    const char *name;     /**< As messages give it. */
    const char *format;   /**< The kind of input. */
    int64_t rows;         /**< -1 until counted. */
    int64_t width;        /**< Features in a row. */
    qdp_dtype dtype;      /**< The features' own type if they share one, else float64. */
    int seekable;         /**< 0 for a stream that can be read only once. */
    size_t column_count;  /**< For qdp_source_describe_column(). */
    size_t note_count;    /**< For qdp_source_borrow_note(). */
    size_t warning_count; /**< For qdp_source_borrow_warning(). */
} qdp_source_info;

/** A column of a source. Its texts are valid while that lives. They are bytes from the file, so escape them
 * before display. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    const char *name;   /**< The column's name. */
    const char *type;   /**< Its type, for a person to read. */
    int feature;        /**< Its place among the feature columns, or -1. */
    int is_labels;      /**< Whether it is the column of labels. */
} qdp_column_info;

/** Describes a source, without reading it.
 * @param source Not NULL.
 * @param[out] info The description. */
QDP_API void qdp_source_describe(const qdp_source *source, qdp_source_info *info);

/** Describes a column of a table, whether or not it is a feature.
 * @param source The table.
 * @param index Less than its `column_count`.
 * @param[out] info The description.
 * @fails */
QDP_API qdp_status qdp_source_describe_column(const qdp_source *source, size_t index, qdp_column_info *info,
                                              qdp_error *err);

/** Gives something that the reader decided and a person may want to check, such as a title line that it
 * skipped.
 * @param source The text's owner.
 * @param index From 0.
 * @return The text, or NULL past the last. */
QDP_API const char *qdp_source_borrow_note(const qdp_source *source, size_t index);

/** Gives one of the notes that are guesses which may be wrong. Each names its column or line, and the option
 * that settles it. Counting the source may add more.
 * @param source The text's owner.
 * @param index From 0.
 * @return The text, or NULL past the last. */
QDP_API const char *qdp_source_borrow_warning(const qdp_source *source, size_t index);

/** For a call that reads or waits. */
typedef struct {
    size_t struct_size;       /**< The size of this struct. */
    qdp_progress_fn progress; /**< May be NULL. */
    void *progress_arg;       /**< Passed to `progress`. */
    void *stream; /**< A source on a GPU is read behind this stream's work; NULL is CUDA's default stream. */
} qdp_read_options;

/** Fills in the defaults.
 * @param[out] opt The options.
 * @param struct_size `sizeof *opt`. */
QDP_API void qdp_read_options_init(qdp_read_options *opt, size_t struct_size);

/** Makes a source counted and seekable. A CSV file is indexed; an Arrow stream is drained and held.
 * @param engine Its threads do the reading.
 * @param source The source.
 * @param opt A progress callback, or NULL.
 * @param[out] rows The count. It may be NULL.
 * @fails #QDP_ERR_DATA or #QDP_ERR_IO if the input cannot be read. */
QDP_API qdp_status qdp_source_count(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                    int64_t *rows, qdp_error *err);

/** Counts a source, and writes its features to host memory.
 * @param engine Its threads do the reading, and its device any transform.
 * @param source The source.
 * @param opt A progress callback and a stream, or NULL.
 * @param[out] values Rows x width values of the source's dtype, row-major.
 * @param bytes The room at `values`.
 * @fails #QDP_ERR_DATA or #QDP_ERR_IO if the input is empty or cannot be read. */
QDP_API qdp_status qdp_source_read(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                   void *values, size_t bytes, qdp_error *err);

/** Makes a source of the rows with certain numbers, with their labels. Rising numbers read nothing yet. For
 * others, and from a GPU, the rows are read at once and held in host memory, unless they lie there already.
 * Errors still give rows as the whole source counts them.
 * @param engine Its threads do the reading.
 * @param whole A source, which this counts.
 * @param rows The numbers, from 0, in the order wanted. They are copied.
 * @param count The entries of `rows`.
 * @param opt A progress callback and a stream, or NULL.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails #QDP_ERR_ARGUMENT for a number out of range; otherwise it fails as qdp_source_count() does. */
QDP_API qdp_status qdp_source_from_indices(qdp_engine *engine, qdp_source *whole, const int64_t *rows,
                                           int64_t count, const qdp_read_options *opt, qdp_source **out,
                                           qdp_error *err);

/** Reads a source's column of labels into a new source, with a value in each row: the labels that a loader
 * would yield.
 * @param engine Its threads do the reading.
 * @param source One that was opened with `labels`. This counts it.
 * @param opt A progress callback, or NULL.
 * @param[out] out The labels, for qdp_source_destroy().
 * @fails #QDP_ERR_DATA for a label that is null or not among the classes. */
QDP_API qdp_status qdp_source_from_labels(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                          qdp_source **out, qdp_error *err);

/** Gives the text of a class.
 * @param labels A source from qdp_source_from_labels(), which owns the text.
 * @param index The class's number.
 * @param[out] length The text's bytes. It may be NULL.
 * @return The text, not NUL-terminated; or NULL past the last. */
QDP_API const char *qdp_source_borrow_class(const qdp_source *labels, size_t index, size_t *length);

/** @} */
/** @defgroup transforms Transforms
 * A transform is what is done to a row's features before they are encoded.
 * @{ */

/** A row x becomes `(x - center) * scale + offset`, or with a matrix `((x - center) * scale) matrix +
 * offset`, and is then clipped. Any of the arrays may be NULL. */
typedef struct {
    size_t struct_size;   /**< The size of this struct. */
    int64_t inputs;       /**< Features before the step. */
    int64_t outputs;      /**< Features after it. Without a matrix, they are as many. */
    const double *center; /**< For each input. */
    const double *scale;  /**< For each input. */
    const double *matrix; /**< Inputs x outputs, row-major. */
    const double *offset; /**< For each output. */
    const double *low;    /**< The least of each output, which may be infinite. */
    const double *high;   /**< The most of each output, which may be infinite. */
} qdp_transform_step;

/** Makes a transform of another's steps and one more. Steps with no clip between them become one.
 * @param before The steps that come first, or NULL. It stays as it is.
 * @param step The last step. Its arrays are copied.
 * @param[out] out The transform, for qdp_transform_destroy().
 * @fails #QDP_ERR_DATA if the step's inputs are not as many as the outputs of `before`. */
QDP_API qdp_status qdp_transform_create(const qdp_transform *before, const qdp_transform_step *step,
                                        qdp_transform **out, qdp_error *err);

/** Gives up a transform. Sources keep what they need.
 * @param transform The transform, or NULL. */
QDP_API void qdp_transform_destroy(qdp_transform *transform);

/** Makes a source of the same rows and labels with transformed features, which are float64. The device of the
 * call that reads them computes them. Such a source cannot be transformed again, or be a part of another.
 * @param plain A source without a transform.
 * @param transform What to do to each row.
 * @param[out] out The source, for qdp_source_destroy().
 * @fails #QDP_ERR_DATA if the features are complex, or not as many as the transform takes. */
QDP_API qdp_status qdp_source_from_transform(qdp_source *plain, qdp_transform *transform, qdp_source **out,
                                             qdp_error *err);

/** @} */
/** @defgroup circuits Circuits
 * A circuit is gates whose angles are expressions of a row's features and of shared weights.
 * @{ */

/** Parses a circuit.
 * @param text OpenQASM 3, or OpenQASM 2 with gates alone.
 * @param length Its bytes.
 * @param weights The names of the inputs that are weights, in order. The other inputs are the features, in
 * the order of their declaration.
 * @param weight_count The entries of `weights`.
 * @param[out] out The circuit, for qdp_circuit_destroy().
 * @fails #QDP_ERR_DATA if the text is malformed or past a limit; #QDP_ERR_UNSUPPORTED for what qdp does not
 * simulate, such as classical control. */
QDP_API qdp_status qdp_circuit_from_qasm(const char *text, size_t length, const char *const *weights,
                                         size_t weight_count, qdp_circuit **out, qdp_error *err);

/** Gives up a circuit. Queued work and loaders keep what they need.
 * @param circuit The circuit, or NULL. */
QDP_API void qdp_circuit_destroy(qdp_circuit *circuit);

/** A circuit. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    int qubits;         /**< How many it acts on. */
    int64_t features;   /**< The values that a row must have. */
    int64_t weights;    /**< The values that it takes of a call's weights. */
    int64_t gates;      /**< As the text applies them, before definitions are expanded. */
    int is_big_endian;  /**< Qubit 0 is the highest bit of a state's index. */
    const char *qasm;   /**< Text that gives the same circuit and weights; valid while the circuit lives. */
} qdp_circuit_info;

/** Describes a circuit.
 * @param circuit The circuit.
 * @param[out] info The description. */
QDP_API void qdp_circuit_describe(const qdp_circuit *circuit, qdp_circuit_info *info);

/** @} */
/** @defgroup readouts Read-outs
 * A read-out says what to measure of each state.
 * @{ */

/** Makes a read-out with one value for each observable: its expectation value.
 * @param observables Each is a real sum of Paulis, such as "0.5 Z0 Z1 - X1".
 * @param count At least 1.
 * @param[out] out The read-out, for qdp_readout_destroy().
 * @fails #QDP_ERR_ARGUMENT if an observable is malformed. */
QDP_API qdp_status qdp_readout_from_observables(const char *const *observables, size_t count,
                                                qdp_readout **out, qdp_error *err);

/** Makes a read-out of the probabilities of some qubits' outcomes.
 * @param qubits Distinct qubits, or NULL for all. They form the result's index in the call's bit order, as if
 * they were qubits 0, 1 and so on.
 * @param count The entries of `qubits`.
 * @param[out] out The read-out, for qdp_readout_destroy().
 * @fails */
QDP_API qdp_status qdp_readout_from_probabilities(const int *qubits, size_t count, qdp_readout **out,
                                                  qdp_error *err);

/** Gives up a read-out. Queued work and loaders keep what they need.
 * @param readout The read-out, or NULL. */
QDP_API void qdp_readout_destroy(qdp_readout *readout);

/** @} */
/** @defgroup encoding Encoding
 * @{ */

/** An option of one encoding, as text: `{"reps", "2"}`, `{"bits", "true"}`, `{"entanglement", "0-1,1-2"}`. */
typedef struct {
    const char *name;  /**< One that the encoding takes. */
    const char *value; /**< A number, a word or a list. */
} qdp_option;

/** A named encoding. Its texts are static. */
typedef struct {
    size_t struct_size;  /**< The size of this struct. */
    const char *name;    /**< For qdp_encode_options. */
    const char *summary; /**< One line, for a person to read. */
    const char *options; /**< The names that it takes, separated by ", ". */
} qdp_encoding_info;

/** Lists the named encodings.
 * @param index From 0.
 * @param[out] info That encoding's description.
 * @return 1, or 0 past the last. */
QDP_API int qdp_encoding_describe(size_t index, qdp_encoding_info *info);

/** What to make of each row, and where. */
typedef struct {
    size_t struct_size;        /**< The size of this struct. */
    const char *encoding;      /**< Default "amplitude". */
    const qdp_option *options; /**< The encoding's own. */
    size_t option_count;       /**< The entries of `options`. */
    int qubits;                /**< 0: the fewest that fit. */
    qdp_dtype dtype;           /**< QDP_COMPLEX64 (default) or QDP_COMPLEX128. */
    /** Where the states go, on the engine's device: rows x 2^qubits of `dtype`, row-major without gaps. NULL:
     * the engine's pool. After a failure it holds no defined values. */
    const qdp_array *out;
    /** Kernels run on this stream. NULL is CUDA's default stream if the input or `out` is on the GPU, and a
     * stream of the engine's otherwise. */
    void *stream;
    /** 0: return once the work is queued. The input must then stay unchanged until it is done, and a bad row
     * becomes NaN and is reported by qdp_states_wait(). Default 1. */
    int wait;
    qdp_progress_fn progress; /**< May be NULL. */
    void *progress_arg;       /**< Passed to `progress`. */
    qdp_circuit *circuit;     /**< The encoding, in place of a named one. */
    qdp_circuit *then;        /**< Runs after the encoding, and sees the same row's features if it has any. */
    /** Real numbers of any shape, read row-major: those of `circuit`, and then those of `then`. They lie in
     * host memory, which is copied at once, or on the engine's GPU. */
    const qdp_array *weights;
    /** The result is then rows x outputs real values in place of the states, float32 for QDP_COMPLEX64 and
     * float64 for QDP_COMPLEX128. So is `out`. */
    qdp_readout *readout;
    int64_t shots; /**< Estimates the read-out from this many samples; 0: exact values. */
    /** Of the samples, which depend on it and on the row's number alone. A loader numbers the rows as it
     * yields them, on through the epochs. */
    uint64_t seed;
} qdp_encode_options;

/** Fills in the defaults.
 * @param[out] opt The options.
 * @param struct_size `sizeof *opt`. */
QDP_API void qdp_encode_options_init(qdp_encode_options *opt, size_t struct_size);

/** Encodes each row of a source as a state, and measures it if the options have a read-out.
 * @param engine Where to compute.
 * @param source The rows, on the host or on the engine's GPU. This counts it.
 * @param opt What to make of them, or NULL for amplitude encoding.
 * @param[out] out The result, for qdp_states_destroy().
 * @fails #QDP_ERR_DATA if the input is empty or damaged, does not fit the encoding, or has a bad row, which
 * `err->row` gives; #QDP_ERR_IO if it cannot be read; #QDP_ERR_MEMORY if the result does not fit. */
QDP_API qdp_status qdp_encode(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                              qdp_states **out, qdp_error *err);

/** The shape of an encoding's input and result. */
typedef struct {
    size_t struct_size;   /**< The size of this struct. */
    const char *encoding; /**< Its own spelling. */
    int64_t rows;         /**< -1 if the source is not counted. */
    int64_t width;        /**< Features in a row. */
    int qubits;           /**< Of each state. */
    int is_product;       /**< qdp_encode_factors() applies. */
    int64_t outputs;      /**< Values in a row of the result; -1 if they are too many to count. */
} qdp_layout;

/** Says what qdp_encode() would make of a source. It reads values only to fit the qubits to basis indices,
 * and holds the qubits to no limit.
 * @param engine Its threads do any reading.
 * @param source The rows.
 * @param opt As for qdp_encode(). It leaves `out` and the weights alone, and does not release them.
 * @param[out] layout The answer.
 * @fails #QDP_ERR_DATA if the rows are empty or do not fit the encoding. */
QDP_API qdp_status qdp_encode_layout(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                                     qdp_layout *layout, qdp_error *err);

/** @} */
/** @defgroup gradients Gradients
 * @{ */

/** Computes the vector-Jacobian product by the input: `gradient[r][k] = Re sum_b conj(cotangent[r][b])
 * dpsi[r][b] / dx[r][k]`. For complex input it is `dL/dRe x + i dL/dIm x`.
 * @param engine All three arrays are on its device.
 * @param input The rows that were encoded.
 * @param opt As for qdp_encode(), without `out` or shots. On the CPU the call always waits.
 * @param cotangent The gradient of a loss by the result, shaped as `out` would be.
 * @param gradient Gets rows x width values, row-major without gaps: float32 or float64, or complex64 or
 * complex128 for complex input. It overlaps neither of the others.
 * @fails A row that qdp_encode() would refuse gets NaN, and is #QDP_ERR_DATA if the call waits. The basis
 * encoding has no gradient by its input. */
QDP_API qdp_status qdp_encode_vjp(qdp_engine *engine, const qdp_array *input, const qdp_encode_options *opt,
                                  const qdp_array *cotangent, const qdp_array *gradient, qdp_error *err);

/** Computes the vector-Jacobian product by the input, by the weights or by both.
 * @param engine As for qdp_encode_vjp(). @param input Likewise. @param opt Likewise.
 * @param cotangent Likewise. With a read-out it is real.
 * @param input_gradient As that function's `gradient`, or NULL.
 * @param weights_gradient Gets one float32 or float64 for each weight, summed over the rows in a fixed order;
 * or, if it has room for rows x weights, each row's own. It may be NULL if the other is not.
 * @fails It fails as qdp_encode_vjp() does. */
QDP_API qdp_status qdp_encode_gradients(qdp_engine *engine, const qdp_array *input,
                                        const qdp_encode_options *opt, const qdp_array *cotangent,
                                        const qdp_array *input_gradient, const qdp_array *weights_gradient,
                                        qdp_error *err);

/** @} */
/** @defgroup fidelities Fidelities
 * These are for encodings that make product states. They build no states, so the qubits may be any number.
 * @{ */

/** Writes each qubit's own state to host memory. It computes on the CPU, and waits.
 * @param engine Any engine.
 * @param source The rows. This counts it.
 * @param opt The encoding and its options, without `out`, a circuit, weights or a read-out.
 * @param[out] factors For each row, and each bit of the state's index from the lowest, that qubit's two
 * amplitudes as four doubles.
 * @param bytes The room at `factors`.
 * @fails #QDP_ERR_ARGUMENT if the encoding entangles; otherwise it fails as qdp_encode() does. */
QDP_API qdp_status qdp_encode_factors(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                                      double *factors, size_t bytes, qdp_error *err);

/** Computes the fidelities between two sets of factors, on the CPU.
 * @param engine Any engine.
 * @param x A result of qdp_encode_factors(). @param x_rows Its rows, at least 1.
 * @param y Another. @param y_rows Its rows, at least 1.
 * @param qubits Of each row.
 * @param[out] fidelity `fidelity[i * y_rows + j] = |<x_i|y_j>|^2`, in host memory.
 * @fails */
QDP_API qdp_status qdp_factors_fidelity(qdp_engine *engine, const double *x, int64_t x_rows, const double *y,
                                        int64_t y_rows, int qubits, double *fidelity, qdp_error *err);

/** Computes the fidelities between the rows of two sources, on the engine's device. It always waits.
 * @param engine Where to compute.
 * @param x The rows of the matrix.
 * @param y Its columns. NULL is `x`, and the matrix is then exactly symmetric, with ones on its diagonal.
 * @param opt As for qdp_encode_factors().
 * @param out Gets `out[i][j] = |<x_i|y_j>|^2`, at most 1. It is float32 or float64, row-major without gaps,
 * in host memory or on the engine's GPU.
 * @fails #QDP_ERR_DATA if the sources differ in width; otherwise it fails as qdp_encode_factors() does. */
QDP_API qdp_status qdp_encode_fidelity(qdp_engine *engine, qdp_source *x, qdp_source *y,
                                       const qdp_encode_options *opt, const qdp_array *out, qdp_error *err);

/** @} */
/** @defgroup states States
 * States are rows x 2^qubits complex values, row-major; or the real values of a read-out.
 * @{ */

/** Some states. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    int64_t rows;       /**< One for each row of the input. */
    int qubits;         /**< Of each state. */
    qdp_dtype dtype;    /**< Complex for states, and real for a read-out. */
    qdp_place place;    /**< Where they lie. */
    int device;         /**< The GPU's index for QDP_PLACE_CUDA. */
    int64_t width;      /**< Values in a row. */
} qdp_states_info;

/** Describes states, without waiting.
 * @param states Not NULL.
 * @param[out] info The description. */
QDP_API void qdp_states_describe(const qdp_states *states, qdp_states_info *info);

/** Waits until the states are written.
 * @param states The states.
 * @param opt A progress callback, or NULL. Stopping the wait leaves the work running.
 * @fails #QDP_ERR_DATA if a row was bad, each time that it is called. */
QDP_API qdp_status qdp_states_wait(qdp_states *states, const qdp_read_options *opt, qdp_error *err);

/** Gives the states' memory, without waiting.
 * @param states Its owner, not NULL.
 * @return Device or host memory, by the states' place. It holds the states once qdp_states_wait() has
 * returned. */
QDP_API const void *qdp_states_borrow_data(const qdp_states *states);

/** Waits, and copies some rows to host memory.
 * @param states The states.
 * @param first_row From 0.
 * @param rows How many. They must lie within the states.
 * @param opt A progress callback, or NULL.
 * @param[out] values The rows, row-major.
 * @param bytes The room at `values`.
 * @fails It fails as qdp_states_wait() does. */
QDP_API qdp_status qdp_states_read(qdp_states *states, int64_t first_row, int64_t rows,
                                   const qdp_read_options *opt, void *values, size_t bytes, qdp_error *err);

/** Waits, and makes new states with the same values.
 * @param states The states.
 * @param place The host, or where these lie.
 * @param opt A progress callback, or NULL.
 * @param[out] out The copy, for qdp_states_destroy().
 * @fails It fails as qdp_states_wait() does. */
QDP_API qdp_status qdp_states_copy(qdp_states *states, qdp_place place, const qdp_read_options *opt,
                                   qdp_states **out, qdp_error *err);

/** Describes the states as an array, without waiting. As the input or `out` of qdp_encode(), on any engine,
 * the array is ordered behind the work that writes the states, and as `out` behind the calls that read them
 * too. An input's bad row or failure becomes the call's own. Every other use of the array waits for that work
 * on the host.
 * @param states The states.
 * @param[out] array It holds its own reference, so give it to one call, or call its `release`.
 * @fails */
QDP_API qdp_status qdp_states_lend(qdp_states *states, qdp_array *array, qdp_error *err);

/** For qdp_states_export(): order no stream behind the states. */
#define QDP_STREAM_NONE ((void *)(intptr_t)-1)

/** Hands the states on as a DLPack tensor, without a copy. Host states are waited for, and a GPU's are not.
 * @param states The states.
 * @param stream On a GPU, later work on it sees the finished states. NULL is CUDA's default stream; see also
 * #QDP_STREAM_NONE.
 * @param[out] out The tensor. It holds its own reference; call its deleter, on any thread.
 * @fails #QDP_ERR_DATA if a row was bad; on a GPU, only if that is already known. */
QDP_API qdp_status qdp_states_export(qdp_states *states, void *stream, struct DLManagedTensorVersioned **out,
                                     qdp_error *err);

/** Gives up states. Exported tensors and lent arrays keep the memory.
 * @param states The states, or NULL. */
QDP_API void qdp_states_destroy(qdp_states *states);

/** @} */
/** @defgroup loaders Loaders
 * A loader gives a source as batches of states, encoded ahead of the consumer in bounded memory. It is for
 * one thread at a time, in the process that made it.
 * @{ */

/** The batches and their order. */
typedef struct {
    size_t struct_size; /**< The size of this struct. */
    int64_t batch_size; /**< The rows in a batch; required. */
    int shuffle;        /**< Whether each epoch has a new order. */
    int drop_last;      /**< Whether to leave out the rows that do not fill a batch on every rank. */
    uint64_t seed;      /**< With the epoch, it decides the order. */
    int rank;           /**< This process's shard; default 0. */
    int world_size;     /**< The shards; default 1. */
    int worker;         /**< This reader's share of the shard's steps; default 0. */
    int worker_count;   /**< The readers of the shard; default 1. */
    int prefetch;       /**< The most batches encoded ahead; -1 (default): up to about 96 MiB of them. */
    /** Features up to this size get a full permutation. Larger ones are shuffled by blocks, through a buffer
     * of this size. Default 512 MiB. */
    size_t shuffle_bytes;
    /** Numeric labels in host memory, one entry (of any shape) per row, in place of the source's column. */
    const qdp_array *labels;
    /** 1: shuffle as checkpoints of version 1 do, however often that reads a file. 0: the newest way. */
    int order_version;
} qdp_loader_options;

/** Fills in the defaults.
 * @param[out] opt The options.
 * @param struct_size `sizeof *opt`. */
QDP_API void qdp_loader_options_init(qdp_loader_options *opt, size_t struct_size);

/** Makes a loader, which stands at the start of epoch 0.
 * @param engine Where to compute.
 * @param source The rows. A one-shot stream gives one epoch, and cannot be shuffled or shared.
 * @param encode As for qdp_encode(), without `out`. Its progress callback serves every later call on the
 * loader, and with `wait = 0` a batch is handed over once it is queued.
 * @param opt The batches and their order.
 * @param[out] out The loader, for qdp_loader_destroy().
 * @fails #QDP_ERR_DATA or #QDP_ERR_IO if the input is empty, cannot be read or does not fit the encoding. */
QDP_API qdp_status qdp_loader_create(qdp_engine *engine, qdp_source *source, const qdp_encode_options *encode,
                                     const qdp_loader_options *opt, qdp_loader **out, qdp_error *err);

/** Stops reading ahead, and frees the loader. The batches that it gave stay valid.
 * @param loader The loader, or NULL. */
QDP_API void qdp_loader_destroy(qdp_loader *loader);

/** A loader, and where it stands. */
typedef struct {
    size_t struct_size;    /**< The size of this struct. */
    int64_t steps;         /**< This reader's batches in an epoch; -1 for a one-shot stream. */
    int64_t epoch;         /**< That of the next batch. */
    int64_t step;          /**< The batches of that epoch that come before it. */
    qdp_dtype label_dtype; /**< 0 without labels; int64 for text. */
    int64_t label_width;   /**< Values per row. */
    size_t class_count;    /**< Distinct text labels; for a one-shot stream, those met so far. */
    int order_version;     /**< The option's value, until a checkpoint is restored that sets another. */
    const char *warning; /**< Why sorted rows would come out poorly mixed, or NULL; valid until a restore. */
} qdp_loader_info;

/** Describes a loader.
 * @param loader The loader.
 * @param[out] info The description. */
QDP_API void qdp_loader_describe(const qdp_loader *loader, qdp_loader_info *info);

/** Gives the text of a class.
 * @param loader The text's owner.
 * @param index The class's number.
 * @param[out] length The text's bytes. It may be NULL.
 * @return The text, not NUL-terminated; or NULL past the last. */
QDP_API const char *qdp_loader_borrow_class(const qdp_loader *loader, size_t index, size_t *length);

/** Gives the next batch. Small batches share up to 16 MiB of memory, which is freed with the last of them.
 * @param loader The loader.
 * @param[out] states The batch, for qdp_states_destroy(); or NULL at the end of the epoch, after which the
 * loader stands at the start of the next.
 * @param[out] labels May be NULL. It gets the batch's labels, in host memory that is valid until the next
 * call on the loader.
 * @fails It fails as qdp_encode() does, at the batch that holds the fault. The position then stays. */
QDP_API qdp_status qdp_loader_next(qdp_loader *loader, qdp_states **states, const void **labels,
                                   qdp_error *err);

/** Stops reading ahead and frees what that holds. The position stays.
 * @param loader The loader. */
QDP_API void qdp_loader_pause(qdp_loader *loader);

/** Moves to the start of an epoch.
 * @param loader The loader.
 * @param epoch From 0 to 2^62.
 * @fails #QDP_ERR_ARGUMENT for a one-shot stream that has been read from. */
QDP_API qdp_status qdp_loader_set_epoch(qdp_loader *loader, int64_t epoch, qdp_error *err);

/** Room for any checkpoint. */
#define QDP_CHECKPOINT_BYTES 1024

/** Writes the position, with marks of the data and settings, as one line of versioned text. The first save or
 * restore reads some rows for those marks.
 * @param loader The loader.
 * @param[out] text The checkpoint, NUL-terminated.
 * @param bytes The room at `text`. #QDP_CHECKPOINT_BYTES is enough.
 * @fails #QDP_ERR_ARGUMENT for a one-shot stream. */
QDP_API qdp_status qdp_loader_save(qdp_loader *loader, char *text, size_t bytes, qdp_error *err);

/** Moves to a saved position.
 * @param loader The loader.
 * @param text A checkpoint from qdp_loader_save(), of this release or an earlier one.
 * @fails #QDP_ERR_ARGUMENT if the text is damaged, or is from other data or settings. */
QDP_API qdp_status qdp_loader_restore(qdp_loader *loader, const char *text, qdp_error *err);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
