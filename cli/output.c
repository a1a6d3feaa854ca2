#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAME_TRIES = 100 };

/* The hidden names, for the signal handler to remove. */
static char hidden_paths[OUTPUT_ROLES][PATH_MAX];
static volatile sig_atomic_t hidden_exists[OUTPUT_ROLES];

bool output_look(const char *path, struct stat *file) {
    return (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, file) : stat(path, file)) == 0;
}

static qdp_status fail_os(const output *out, qdp_error *err) {
    return fail(err, QDP_ERR_IO, "cannot write %s: %s", out->is_stdout ? "to standard output" : out->path,
                strerror(errno));
}

static void remove_hidden(output_role role) {
    if (hidden_exists[role]) unlink(hidden_paths[role]);
    hidden_exists[role] = false;
}

static void on_signal(int number) {
    remove_hidden(OUTPUT_RESULT);
    remove_hidden(OUTPUT_LABELS);
    (void)raise(number);
}

static void catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    struct sigaction old, action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNTOF(numbers); i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

/* The length of a path's directory, with its slash. */
static int directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. NULL on failure. */
static char *follow_links(const char *path) {
    char *current = strdup(path), link[PATH_MAX];
    for (int hops = 0; current; hops++) {
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0) break;
        char *next = NULL;
        errno = ELOOP;
        if (hops < MOST_LINKS && asprintf(&next, "%.*s%.*s", link[0] == '/' ? 0 : directory_length(current),
                                          current, (int)length, link) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

typedef struct {
    char text[PATH_MAX];
} directory_path;

static directory_path directory_of(const char *path) {
    directory_path directory;
    (void)snprintf(directory.text, sizeof directory.text, "%.*s.", directory_length(path), path);
    return directory;
}

bool output_paths_collide(const char *a, const char *b) {
    struct stat x, y;
    if (output_look(a, &x) && output_look(b, &y)) return is_same_file(&x, &y) && !S_ISCHR(x.st_mode);
    char *first = follow_links(a), *second = follow_links(b);
    bool collide = first && second &&
                   strcmp(first + directory_length(first), second + directory_length(second)) == 0 &&
                   stat(directory_of(first).text, &x) == 0 && stat(directory_of(second).text, &y) == 0 &&
                   is_same_file(&x, &y);
    free(first);
    free(second);
    return collide;
}

fd_path path_of_fd(int fd) {
    fd_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Links the nameless file under a hidden name, or if there is none creates that. */
static bool make_hidden(output *out) {
    char *hidden_path = hidden_paths[out->role];
    for (int attempt = 0; attempt < MOST_NAME_TRIES; attempt++) {
        (void)snprintf(hidden_path, PATH_MAX, "%.*s.qdp-%ld-%d.tmp", directory_length(out->target),
                       out->target, (long)getpid(), attempt);
        hidden_exists[out->role] =
            out->fd >= 0
                ? linkat(AT_FDCWD, path_of_fd(out->fd).text, AT_FDCWD, hidden_path, AT_SYMLINK_FOLLOW) == 0
                : (out->fd = open(hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0;
        if (hidden_exists[out->role] || errno != EEXIST) break;
    }
    return hidden_exists[out->role];
}

/* A file without a name vanishes even when the process is killed. */
static int open_nameless(const char *target) {
    int fd = open(directory_of(target).text, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (fd < 0 || access(path_of_fd(fd).text, F_OK) == 0) return fd;
    close(fd);
    return -1;
}

static qdp_status open_replacement(output *out, const struct stat *old, qdp_error *err) {
    if ((old && access(out->path, W_OK)) || !(out->target = follow_links(out->path)))
        return fail_os(out, err);
    catch_signals();
    out->fd = open_nameless(out->target);
    if (out->fd < 0 && !make_hidden(out)) return fail_os(out, err);
    if (old) fchmod(out->fd, old->st_mode & 0777);
    return QDP_OK;
}

qdp_status output_open(output *out, output_role role, const char *path, qdp_error *err) {
    *out = (output){.role = role, .path = path, .fd = -1, .is_stdout = strcmp(path, "-") == 0};
    struct stat old, standard;
    if (!out->is_stdout) {
        if (stat(path, &old)) return errno == ENOENT ? open_replacement(out, NULL, err) : fail_os(out, err);
        out->is_stdout =
            !S_ISCHR(old.st_mode) && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&old, &standard);
        if (S_ISREG(old.st_mode) && !out->is_stdout) return open_replacement(out, &old, err);
    }
    out->fd = out->is_stdout ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return out->fd < 0 ? fail_os(out, err) : QDP_OK;
}

qdp_status output_check_room(const output *out, double bytes, qdp_error *err) {
    struct statvfs disk;
    if (!out->target || fstatvfs(out->fd, &disk) || disk.f_blocks == 0) return QDP_OK;
    double free_bytes = (double)(geteuid() ? disk.f_bavail : disk.f_bfree) * (double)disk.f_frsize;
    if (bytes <= free_bytes) return QDP_OK;
    return fail(err, QDP_ERR_IO,
                "cannot write %s: the results need %s of disk space, and %s is free; use fewer rows or "
                "qubits, or another disk",
                out->path, format_size(bytes).text, format_size(free_bytes).text);
}

qdp_status output_write(output *out, const void *bytes, size_t size, qdp_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(out->fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR) return fail_os(out, err);
        if (written > 0) done += (size_t)written;
    }
    return QDP_OK;
}

qdp_status output_commit(output *out, qdp_error *err) {
    if (out->target && !hidden_exists[out->role] && !make_hidden(out)) return fail_os(out, err);
    int fd = out->fd;
    out->fd = -1;
    /* A network file system may report a full disk only now. */
    if (close(fd) || (out->target && rename(hidden_paths[out->role], out->target))) return fail_os(out, err);
    hidden_exists[out->role] = false;
    return QDP_OK;
}

void output_close(output *out) {
    if (out->path && out->fd >= 0) close(out->fd);
    if (out->target) remove_hidden(out->role);
    free(out->target);
}
