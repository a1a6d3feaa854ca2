#include "sources/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/abandon.h"
#include "base/alloc.h"
#include "base/size.h"
#include "sources/codec/libraries.h"

#define PACKED_BYTES (4 * QDP_MIB) /* each read may be a request */
#define PLAIN_BYTES (256 * QDP_KIB)
enum { ZLIB_NO_MEMORY = -4, ZLIB_NO_PROGRESS = -5 };

typedef struct {
    const qdp_zlib *zlib;
    qdp_zlib_stream stream;
    /* A file is one member or several, and may be padded with zeros. */
    enum { IN_MEMBER, BETWEEN_MEMBERS, IN_PADDING } place;
    uint8_t *plain;
    const char *folder;
    int fd;
    int64_t written;
} unpacking;

static qdp_status fail_to_write(const unpacking *u, qdp_error *err) {
    return qdp_fail_os(err, errno, "cannot unpack it into %s (TMPDIR names another folder)",
                       qdp_printable_string(u->folder).text);
}

static qdp_status create_copy(unpacking *u, qdp_error *err) {
    u->folder = getenv("TMPDIR");
    if (!u->folder || !*u->folder) u->folder = "/tmp";
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/qdp-XXXXXX", u->folder);
    u->fd = mkostemp(path, O_CLOEXEC);
    if (u->fd < 0) return fail_to_write(u, err);
    unlink(path);
    return QDP_OK;
}

static qdp_status write_plain(unpacking *u, size_t bytes, qdp_error *err) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(u->fd, u->plain + done, bytes - done);
        if (written < 0 && errno != EINTR) return fail_to_write(u, err);
        if (written > 0) done += (size_t)written;
    }
    u->written += (int64_t)bytes;
    return QDP_OK;
}

static qdp_status fail_damaged(const char *why, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA, "the gzip file is damaged (%s); copy or download it again", why);
}

/* Goes on until the member or the input that is at hand ends. zlib checks the member's sum and length. */
static qdp_status inflate_member(unpacking *u, qdp_error *err) {
    int result;
    do {
        if (qdp_errand_is_abandoned()) return qdp_fail_interrupted(err);
        u->stream.next_out = u->plain;
        u->stream.avail_out = PLAIN_BYTES;
        result = u->zlib->inflate(&u->stream, 0);
        QDP_TRY(write_plain(u, PLAIN_BYTES - u->stream.avail_out, err));
    } while (result == QDP_ZLIB_OK && u->stream.avail_out == 0);
    if (result == ZLIB_NO_MEMORY) return qdp_fail(err, QDP_ERR_MEMORY, "cannot allocate a gzip decoder");
    if (result == QDP_ZLIB_END) {
        u->place = BETWEEN_MEMBERS;
        result = u->zlib->inflateReset(&u->stream);
    }
    if (result == QDP_ZLIB_OK || result == ZLIB_NO_PROGRESS) return QDP_OK;
    return fail_damaged(u->stream.message ? u->stream.message : "it cannot be decoded", err);
}

static qdp_status use_input(unpacking *u, qdp_error *err) {
    qdp_zlib_stream *stream = &u->stream;
    while (stream->avail_in > 0) {
        if (u->place == BETWEEN_MEMBERS) u->place = *stream->next_in == 0x1F ? IN_MEMBER : IN_PADDING;
        if (u->place == IN_MEMBER) {
            QDP_TRY(inflate_member(u, err));
            continue;
        }
        if (*stream->next_in++) return fail_damaged("other bytes follow its end", err);
        stream->avail_in--;
    }
    return QDP_OK;
}

static qdp_status unpack(unpacking *u, qdp_file *file, uint8_t *packed, qdp_error *err) {
    QDP_TRY(create_copy(u, err));
    int64_t size = qdp_file_size(file);
    for (int64_t offset = 0; offset < size; offset += PACKED_BYTES) {
        u->stream.next_in = packed;
        u->stream.avail_in = (unsigned)qdp_min(size - offset, PACKED_BYTES);
        QDP_TRY(qdp_file_read(file, offset, u->stream.avail_in, packed, err));
        QDP_TRY(use_input(u, err));
    }
    QDP_TRY(qdp_file_check_unchanged(file, err));
    if (u->place != IN_MEMBER) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "the gzip file is truncated; copy or download it again");
}

qdp_status qdp_gzip_unpack(qdp_file *file, qdp_error *err) {
    unpacking u = {.place = IN_MEMBER, .fd = -1};
    QDP_TRY(qdp_zlib_get(&u.zlib, err));
    if (!qdp_zlib_begin(u.zlib, &u.stream))
        return qdp_fail(err, QDP_ERR_MEMORY, "cannot allocate a gzip decoder");
    size_t bytes = (size_t)(PLAIN_BYTES + qdp_min(qdp_file_size(file), PACKED_BYTES));
    u.plain = qdp_malloc(bytes);
    qdp_status rc = u.plain ? unpack(&u, file, u.plain + PLAIN_BYTES, err) : qdp_fail_alloc(err, bytes);
    free(u.plain);
    u.zlib->inflateEnd(&u.stream);
    if (!rc)
        qdp_file_replace(file, u.fd, u.written);
    else if (u.fd >= 0)
        close(u.fd);
    return rc;
}
