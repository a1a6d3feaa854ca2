#include "pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

static qdp_status copy_all(int from, const char *path, output *to, qdp_error *err) {
    static char buffer[1 << 16];
    for (;;) {
        ssize_t got = read(from, buffer, sizeof buffer);
        if (got == 0) return QDP_OK;
        if (got < 0 && errno != EINTR)
            return fail(err, QDP_ERR_IO, "cannot read %s: %s", path, strerror(errno));
        if (got > 0) TRY(output_write(to, buffer, (size_t)got, err));
    }
}

/* *saved is open whatever the result, or else -1. */
static qdp_status save(int from, const char *path, int *saved, qdp_error *err) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/qdp-XXXXXX", folder);
    *saved = mkstemp(name);
    if (*saved >= 0) unlink(name);
    (void)snprintf(name, sizeof name, "a copy of %s in %s (TMPDIR)", path, folder);
    if (*saved < 0) return fail(err, QDP_ERR_IO, "cannot write %s: %s", name, strerror(errno));
    return copy_all(from, path, &(output){.path = name, .fd = *saved}, err);
}

/* A file that was redirected is read where it lies, unless its start has been taken already. */
static qdp_status save_standard_input(qdp_error *err) {
    struct stat info;
    if (isatty(STDIN_FILENO))
        return fail_usage(err, "standard input is a terminal; pipe the data in, or name a file");
    if (fstat(STDIN_FILENO, &info) == 0 && S_ISREG(info.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0)
        return QDP_OK;
    int saved;
    qdp_status rc = save(STDIN_FILENO, "standard input", &saved, err);
    if (!rc && (lseek(saved, 0, SEEK_SET) || dup2(saved, STDIN_FILENO) < 0))
        rc = fail(err, QDP_ERR_IO, "cannot keep a copy of standard input: %s", strerror(errno));
    if (saved >= 0) close(saved);
    return rc;
}

/* The copy stays open until the process ends. */
static qdp_status save_pipe(const char *path, fd_path *copy, qdp_error *err) {
    int from = open(path, O_RDONLY | O_CLOEXEC), saved;
    if (from < 0) return fail(err, QDP_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
    qdp_status rc = save(from, path, &saved, err);
    close(from);
    *copy = path_of_fd(saved);
    return rc;
}

qdp_status pipes_open_source(const char *const *paths, size_t count, const qdp_source_options *opt,
                             qdp_source **out, qdp_error *err) {
    const char **files = calloc(count, sizeof *files);
    fd_path *copies = calloc(count, sizeof *copies);
    qdp_status rc = files && copies ? QDP_OK : fail_memory(err);
    for (size_t i = 0; !rc && i < count; i++) {
        struct stat info;
        files[i] = paths[i];
        if (strcmp(paths[i], STANDARD_INPUT) == 0) {
            rc = save_standard_input(err);
        } else if (stat(paths[i], &info) == 0 && S_ISFIFO(info.st_mode)) {
            rc = save_pipe(paths[i], &copies[i], err);
            files[i] = copies[i].text;
        }
    }
    if (!rc) rc = qdp_source_open(files, count, opt, out, err);
    free(files);
    free(copies);
    return rc;
}
