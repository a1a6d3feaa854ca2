/* A file that appears whole or not at all. It is written without a name, or where the file system cannot do
 * that under a hidden one, and then renamed. Devices, pipes and standard output are written in place. */
#ifndef QDP_CLI_OUTPUT_H
#define QDP_CLI_OUTPUT_H

#include <sys/stat.h>

#include "display.h"

typedef enum { OUTPUT_RESULT, OUTPUT_LABELS, OUTPUT_ROLES } output_role;

typedef struct {
    output_role role;
    const char *path; /* as given */
    char *target;     /* the file to replace, past any symbolic links; NULL when writing in place */
    int fd;
    bool is_stdout;
} output; /* zeroed is closed */

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A path that leads to an open file, even one without a name. */
typedef struct {
    char text[32];
} fd_path;
fd_path path_of_fd(int fd);

/* Describes what lies at an output's path, where "-" is standard output. False if nothing does. */
bool output_look(const char *path, struct stat *file);
/* Whether two paths lead to one file, which need not exist yet. */
bool output_paths_collide(const char *a, const char *b);

/* One of each role at a time. Close it whatever the result. */
qdp_status output_open(output *out, output_role role, const char *path, qdp_error *err);
/* Fails early if the disk is too small. */
qdp_status output_check_room(const output *out, double bytes, qdp_error *err);
qdp_status output_write(output *out, const void *bytes, size_t size, qdp_error *err);
qdp_status output_commit(output *out, qdp_error *err);
/* Discards what was not committed. */
void output_close(output *out);

#endif
