#include "overlap.h"

#include <string.h>
#include <sys/stat.h>

#include "output.h"

typedef struct {
    struct stat file;
    bool is_found;
} search;

static qdp_status compare_file(void *visitor, const char *path, qdp_error *err) {
    (void)err;
    search *s = visitor;
    struct stat file;
    s->is_found |= stat(path, &file) == 0 && is_same_file(&file, &s->file);
    return QDP_OK;
}

/* A search that fails is reported when the input is opened. */
static bool is_input(const arguments *args, const char *path) {
    search s = {0};
    if (!path || !output_look(path, &s.file) || !S_ISREG(s.file.st_mode)) return false;
    for (size_t i = 0; i < args->input_count && !s.is_found; i++)
        (void)qdp_files_find(NULL, args->inputs[i], compare_file, &s, NULL);
    if (args->weights) (void)qdp_files_find(NULL, args->weights, compare_file, &s, NULL);
    if (args->circuit) (void)compare_file(&s, args->circuit, NULL);
    if (args->then) (void)compare_file(&s, args->then, NULL);
    return s.is_found;
}

qdp_status overlap_refuse(const arguments *args, qdp_error *err) {
    const char *paths[] = {args->output, args->labels_output};
    for (size_t i = 0; i < COUNTOF(paths); i++)
        if (is_input(args, paths[i]))
            return fail_usage(err, "the output %s is also an input; write it elsewhere", paths[i]);
    if (args->labels_output && output_paths_collide(args->output, args->labels_output))
        return fail_usage(err, "--output and --labels-output are the same file");
    return QDP_OK;
}

static void warn(const char *path, const char *text) {
    warn_of_path(path, text, "a directory or glob passes over names that start with _");
}

void overlap_warn_of_outputs(const arguments *args) {
    const char *paths[] = {args->output, args->labels_output};
    for (size_t i = 0; i < COUNTOF(paths); i++)
        if (is_input(args, paths[i])) warn(paths[i], "lies among the inputs, so a later run would read it");
}

typedef struct {
    char complex_file[1024]; /* the first, or "" */
    bool has_real_file;
} mixture;

static qdp_status look_at_type(void *visitor, const char *path, qdp_error *err) {
    (void)err;
    mixture *m = visitor;
    qdp_source *source;
    qdp_source_info info = {.struct_size = sizeof info};
    if (qdp_source_open(&path, 1, NULL, &source, NULL) == QDP_OK) qdp_source_describe(source, &info);
    qdp_source_destroy(source);
    if (info.dtype != QDP_COMPLEX64 && info.dtype != QDP_COMPLEX128)
        m->has_real_file = true;
    else if (!*m->complex_file)
        (void)snprintf(m->complex_file, sizeof m->complex_file, "%s", path);
    return QDP_OK;
}

void overlap_warn_of_states(const arguments *args) {
    mixture m = {0};
    for (size_t i = 0; i < args->input_count; i++)
        (void)qdp_files_find(NULL, args->inputs[i], look_at_type, &m, NULL);
    if (m.has_real_file && *m.complex_file)
        warn(m.complex_file, "holds complex values beside real data, so it may be earlier output");
}
