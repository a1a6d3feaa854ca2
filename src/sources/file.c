#include "sources/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/size.h"
#include "sources/callback.h"

struct qdp_file {
    atomic_int references;
    char *name;
    int64_t size;
    qdp_byte_reader reader; /* if its `read` is set; otherwise the fields below */
    char *path;             /* absolute, so that a parked file survives a change of directory */
    struct stat opened;
    pthread_mutex_t lock;
    int fd, users;
    bool parked;
    bool is_private; /* it has no name, so nobody can change it */
    char *mapped;    /* what keeps a private file once it is parked */
};

/* This thread's run of reads. */
static _Thread_local struct {
    int depth;
    qdp_file *file; /* a reference to the one of which it is a user, or NULL */
} reads;

static qdp_file *file_create(const char *name) {
    qdp_file *file = qdp_calloc(1, sizeof *file);
    if (!file || !(file->name = qdp_strdup(name))) {
        free(file);
        return NULL;
    }
    atomic_init(&file->references, 1);
    pthread_mutex_init(&file->lock, NULL);
    file->fd = -1;
    return file;
}

/* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
static int open_for_reading(const char *path) { return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

qdp_status qdp_file_open(const char *path, qdp_file **out, qdp_error *err) {
    qdp_status rc = QDP_OK;
    qdp_file *file = file_create(path);
    *out = NULL;
    if (!file) return qdp_fail_alloc(err, sizeof *file);
    if ((file->fd = open_for_reading(path)) < 0 || fstat(file->fd, &file->opened))
        rc = qdp_fail_os(err, errno, "cannot open");
    else if (S_ISDIR(file->opened.st_mode))
        rc = qdp_fail_os(err, EISDIR, "cannot read");
    else if (!S_ISREG(file->opened.st_mode))
        rc = qdp_fail(err, QDP_ERR_IO,
                      "not a regular file; qdp reads by position, so save a pipe's contents to a file first");
    if (rc) {
        qdp_file_release(file);
        return rc;
    }
    file->size = file->opened.st_size;
    *out = file;
    return QDP_OK;
}

qdp_status qdp_file_from_reader(const qdp_byte_reader *reader, qdp_file **out, qdp_error *err) {
    qdp_file *file = *out = file_create(reader->name ? reader->name : "input");
    if (!file) {
        if (reader->release) reader->release(reader->owner);
        return qdp_fail_alloc(err, sizeof *file);
    }
    file->reader = *reader;
    file->size = reader->size;
    return QDP_OK;
}

qdp_file *qdp_file_retain(qdp_file *file) {
    atomic_fetch_add_explicit(&file->references, 1, memory_order_relaxed);
    return file;
}

static void let_go(qdp_file *file) {
    if (file->reader.release) file->reader.release(file->reader.owner);
    if (file->fd >= 0) close(file->fd);
    if (file->mapped) munmap(file->mapped, (size_t)file->size);
    file->reader = (qdp_byte_reader){0};
    file->mapped = NULL;
    file->parked = false;
}

void qdp_file_replace(qdp_file *file, int fd, int64_t size) {
    let_go(file);
    file->fd = fd;
    file->size = size;
    file->is_private = true;
}

void qdp_file_release(qdp_file *file) {
    if (!file || --file->references > 0) return;
    let_go(file);
    pthread_mutex_destroy(&file->lock);
    free(file->path);
    free(file->name);
    free(file);
}

const char *qdp_file_name(const qdp_file *file) { return file->name; }
int64_t qdp_file_size(const qdp_file *file) { return file->size; }
bool qdp_file_is_remote(const qdp_file *file) { return file->reader.read != NULL; }

/* Finds a way to the bytes that needs no descriptor. */
static bool keep_in_reach(qdp_file *file) {
    if (!file->is_private) {
        file->path = realpath(file->name, NULL);
        return file->path != NULL;
    }
    if (file->size == 0) return true;
    void *mapped = mmap(NULL, (size_t)file->size, PROT_READ, MAP_SHARED, file->fd, 0);
    if (mapped != MAP_FAILED) file->mapped = mapped;
    return file->mapped != NULL;
}

void qdp_file_park(qdp_file *file) {
    if (qdp_file_is_remote(file) || file->parked || !keep_in_reach(file)) return;
    file->parked = true;
    close(file->fd);
    file->fd = -1;
}

static qdp_status compare_status(const qdp_file *file, const struct stat *now, qdp_error *err) {
    const struct stat *then = &file->opened;
    if (now->st_ino == then->st_ino && now->st_size == then->st_size &&
        now->st_mtim.tv_sec == then->st_mtim.tv_sec && now->st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return QDP_OK;
    return qdp_fail(err, QDP_ERR_IO, "the file was %s while it was being read",
                    now->st_size < then->st_size ? "truncated or changed" : "changed");
}

qdp_status qdp_file_check_unchanged(qdp_file *file, qdp_error *err) {
    struct stat now;
    if (qdp_file_is_remote(file) || file->is_private) return QDP_OK;
    bool is_open = !file->parked || reads.file == file;
    if (is_open ? fstat(file->fd, &now) : stat(file->path, &now))
        return qdp_fail_os(err, errno, "cannot check the file");
    return compare_status(file, &now, err);
}

static qdp_status read_range(int fd, int64_t offset, size_t bytes, char *buffer, qdp_error *err) {
    while (bytes) {
        ssize_t got = pread(fd, buffer, bytes, offset);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return qdp_fail_os(err, errno, "cannot read at byte %" PRId64, offset);
        if (got == 0)
            return qdp_fail(err, QDP_ERR_IO,
                            "the file was truncated or changed while it was being read: it ends before byte "
                            "%" PRId64,
                            offset);
        buffer += got;
        offset += got;
        bytes -= (size_t)got;
    }
    return QDP_OK;
}

static qdp_status unpark(qdp_file *file, qdp_error *err) {
    pthread_mutex_lock(&file->lock);
    if (file->users == 0) file->fd = open_for_reading(file->path);
    qdp_status rc = file->fd < 0 ? qdp_fail_os(err, errno, "cannot open") : QDP_OK;
    if (!rc) file->users++;
    pthread_mutex_unlock(&file->lock);
    return rc;
}

static void park_again(void) {
    qdp_file *file = reads.file;
    if (!file) return;
    reads.file = NULL;
    pthread_mutex_lock(&file->lock);
    if (--file->users == 0) {
        close(file->fd);
        file->fd = -1;
    }
    pthread_mutex_unlock(&file->lock);
    qdp_file_release(file);
}

void qdp_file_begin_reads(void) { reads.depth++; }

void qdp_file_end_reads(void) {
    reads.depth--;
    park_again();
}

static qdp_status read_parked(qdp_file *file, int64_t offset, size_t bytes, void *buffer, qdp_error *err) {
    if (reads.file != file) {
        park_again();
        QDP_TRY(unpark(file, err));
        reads.file = qdp_file_retain(file);
    }
    qdp_status rc = read_range(file->fd, offset, bytes, buffer, err);
    if (reads.depth == 0) park_again();
    return rc;
}

/* Pages that stayed mapped would count as the process's memory. A fault maps its neighbours too. */
static void read_mapped(const qdp_file *file, int64_t offset, size_t bytes, void *buffer) {
    const int64_t reach = 2 * QDP_MIB;
    memcpy(buffer, file->mapped + offset, bytes);
    int64_t from = qdp_max(offset - offset % reach - reach, 0);
    int64_t to = qdp_min(offset + (int64_t)bytes + reach, file->size);
    (void)madvise(file->mapped + from, (size_t)(to - from), MADV_DONTNEED);
}

qdp_status qdp_file_read(qdp_file *file, int64_t offset, size_t bytes, void *buffer, qdp_error *err) {
    if (offset < 0 || offset > file->size || bytes > (uint64_t)(file->size - offset))
        return qdp_fail(err, QDP_ERR_DATA,
                        "the file is truncated or damaged: it has %" PRId64
                        " bytes, and %zu are expected at byte %" PRId64,
                        file->size, bytes, offset);
    if (bytes == 0) return QDP_OK;
    if (qdp_fault_due(QDP_FAULT_READ)) return qdp_fail_os(err, EIO, "cannot read at byte %" PRId64, offset);
    if (qdp_file_is_remote(file)) {
        qdp_error told = qdp_callback_error();
        return qdp_callback_result(file->reader.read(file->reader.owner, offset, bytes, buffer, &told), &told,
                                   err);
    }
    if (file->mapped) {
        read_mapped(file, offset, bytes, buffer);
        return QDP_OK;
    }
    return file->parked ? read_parked(file, offset, bytes, buffer, err)
                        : read_range(file->fd, offset, bytes, buffer, err);
}
