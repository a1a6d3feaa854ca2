/* Every way to make a source. Options are never NULL here, and are not kept. */
#ifndef QDP_SOURCES_FORMATS_H
#define QDP_SOURCES_FORMATS_H

#include "sources/file.h"
#include "sources/source.h"

/* One per file format. Each takes its own reference to the file, and leaves its errors unexplained. A file
 * with no rows opens, since it may be one part of many. */
typedef qdp_status qdp_format_open_fn(qdp_file *file, const qdp_source_options *opt, qdp_source **out,
                                      qdp_error *err);
qdp_format_open_fn qdp_parquet_open, qdp_npy_open, qdp_ipc_open, qdp_csv_open, qdp_idx_open;

/* Whether an idx file starts with these four bytes. */
bool qdp_idx_is_magic(const uint8_t *bytes);

/* The errors of those below are ready for the user. */

/* Picks the format by content. */
qdp_status qdp_open_file(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err);
/* Files, directories and globs. */
qdp_status qdp_open_paths(const char *const *paths, size_t count, const qdp_source_options *opt,
                          qdp_source **out, qdp_error *err);
/* With more than one thread, list->open is called from several at once. */
qdp_status qdp_open_files(const qdp_file_list *list, int threads, const qdp_source_options *opt,
                          qdp_source **out, qdp_error *err);
qdp_status qdp_open_parts(qdp_source *const *parts, size_t count, qdp_source **out, qdp_error *err);
qdp_status qdp_open_arrow_stream(struct ArrowArrayStream *stream, const qdp_source_options *opt,
                                 qdp_source **out, qdp_error *err);
qdp_status qdp_open_rows(const qdp_row_reader *reader, qdp_source **out, qdp_error *err);
/* Calls release(owner), if given, when the source goes, or at once on failure. */
qdp_status qdp_open_memory(const qdp_memory *memory, bool is_vector, void (*release)(void *), void *owner,
                           qdp_source **out, qdp_error *err);
qdp_status qdp_open_slice(qdp_source *whole, int64_t first_row, int64_t rows, qdp_source **out,
                          qdp_error *err);

#endif
