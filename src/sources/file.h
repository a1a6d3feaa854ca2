/* Bytes that can be read by range: a local file, or the caller's callback. Users' files are never mapped,
 * so one that shrinks under us is an error and not a signal. */
#ifndef QDP_SOURCES_FILE_H
#define QDP_SOURCES_FILE_H

#include <stdbool.h>

#include <qdp/qdp.h>

typedef struct qdp_file qdp_file;

qdp_status qdp_file_open(const char *path, qdp_file **out, qdp_error *err);
/* Calls reader->release when the last reference goes, or at once on failure. */
qdp_status qdp_file_from_reader(const qdp_byte_reader *reader, qdp_file **out, qdp_error *err);
qdp_file *qdp_file_retain(qdp_file *file);
void qdp_file_release(qdp_file *file); /* accepts NULL */

const char *qdp_file_name(const qdp_file *file);
int64_t qdp_file_size(const qdp_file *file); /* when it was opened */
/* Each read may be a request over a network: prefer few and large ones. */
bool qdp_file_is_remote(const qdp_file *file);

/* Reads all of the range, from any thread. A range outside the file is an error that says "truncated". */
qdp_status qdp_file_read(qdp_file *file, int64_t offset, size_t bytes, void *buffer, qdp_error *err);

/* Fails if the file's size or modification time is no longer what it was. A format calls this after the
 * reads of each piece, and before it commits their last block. */
qdp_status qdp_file_check_unchanged(qdp_file *file, qdp_error *err);

/* From here on the file holds the `size` bytes of `fd`, which it takes: a file without a name, that nobody
 * changes. Nothing else may be using the file. */
void qdp_file_replace(qdp_file *file, int fd, int64_t size);

/* Gives the descriptor back, so that an input may have more files than the process may hold open. From then
 * on the file is open only while it is being read. */
void qdp_file_park(qdp_file *file);

/* Between these two, the parked file that this thread read last stays open for its next read. Pairs may be
 * nested. */
void qdp_file_begin_reads(void);
void qdp_file_end_reads(void);

/* The message of QDP_ERR_UNSUPPORTED for a file that the Python package reads, which goes by these words. */
#define QDP_NEEDS_PYTHON(what) "this is " what ", which needs the Python package: qdp.encode(path)"

#endif
