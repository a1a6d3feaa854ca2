#include "sources/many/find.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/alloc.h"
#include "sources/limits.h"
#include "sources/many/lakehouse.h"
#include "sources/many/saved.h"
#include "sources/many/tree.h"

#define GLOB_CHARACTERS "*?["

/* The directories that a walk is inside, innermost first, to catch a link that leads back up. */
typedef struct ancestor {
    const struct ancestor *parent;
    qdp_tree_entry entry;
} ancestor;

typedef struct {
    const qdp_file_system *system;
    qdp_listing *found;
    const ancestor *above;
} walk;

/* Names that start with `_` or `.` are bookkeeping, unless the pattern asks for them. Without a pattern, all
 * others are wanted. */
static bool is_wanted(const char *path, const char *pattern) {
    const char *name = qdp_base_name(path);
    if ((*name == '_' || *name == '.') && !(pattern && *pattern == *name)) return false;
    return !pattern || fnmatch(pattern, name, 0) == 0;
}

static qdp_status expand(walk w, const char *path, const char *pattern, qdp_error *err);

/* Expands `rest` below each entry of a directory that matches one component of a pattern. With no component,
 * it is every entry, on the way to all the levels below. */
static qdp_status expand_entries(walk w, const char *path, const char *component, const char *rest,
                                 qdp_error *err) {
    qdp_listing entries = {0}, files = {0};
    qdp_status rc = qdp_tree_list_apart(w.system, path, !component, &entries, &files, err);
    for (size_t i = 0; !rc && !*rest && i < files.count; i++)
        if (is_wanted(files.paths[i], component)) rc = qdp_listing_append(w.found, "", files.paths[i], err);
    for (size_t i = 0; !rc && i < entries.count; i++)
        if (is_wanted(entries.paths[i], component)) rc = expand(w, entries.paths[i], rest, err);
    qdp_listing_clear(&entries);
    qdp_listing_clear(&files);
    return rc;
}

/* Expands `pattern` below every entry of a directory. */
static qdp_status descend(walk w, const char *path, qdp_tree_entry entry, const char *pattern,
                          qdp_error *err) {
    int depth = 0;
    for (const ancestor *a = w.above; a; a = a->parent, depth++)
        if (!w.system && a->entry.device == entry.device && a->entry.inode == entry.inode)
            return qdp_fail_os(err, ELOOP, "%s leads back to a directory above it",
                               qdp_printable_string(path).text);
    if (depth == QDP_LIMIT_DIRECTORY_DEPTH)
        return qdp_fail_os(err, ELOOP, "%s lies more than %d directories deep",
                           qdp_printable_string(path).text, QDP_LIMIT_DIRECTORY_DEPTH);
    ancestor here = {w.above, entry};
    w.above = &here;
    return expand_entries(w, path, NULL, pattern, err);
}

static qdp_status expand_component(walk w, const char *path, const char *pattern, size_t length,
                                   qdp_error *err) {
    const char *rest = pattern + length;
    char *literal = qdp_join_path(path, pattern, length);
    if (!literal) return qdp_fail_alloc(err, strlen(path) + length);
    const char *component = literal + strlen(literal) - length;
    qdp_tree_entry entry;
    qdp_status rc = qdp_tree_look(w.system, literal, &entry, err);
    if (!rc && entry.kind != QDP_ENTRY_NONE)
        rc = expand(w, literal, rest, err);
    else if (!rc && strpbrk(component, GLOB_CHARACTERS))
        rc = expand_entries(w, path, component, rest, err);
    free(literal);
    return rc;
}

/* Appends what `pattern` matches below `path`. With no pattern left, that is all that is there. */
static qdp_status expand(walk w, const char *path, const char *pattern, qdp_error *err) {
    qdp_tree_entry entry;
    QDP_TRY(qdp_tree_look(w.system, path, &entry, err));
    /* If the file is gone, opening it will say so. */
    if (entry.kind != QDP_ENTRY_DIRECTORY)
        return *pattern ? QDP_OK : qdp_listing_append(w.found, "", path, err);
    const char *component = pattern + strspn(pattern, "/");
    size_t length = strcspn(component, "/");
    if (length == 0) return descend(w, path, entry, "", err);
    if (length != 2 || strncmp(component, "**", 2) != 0)
        return expand_component(w, path, component, length, err);
    if (component[length]) QDP_TRY(descend(w, path, entry, component, err));
    return expand(w, path, component + length, err);
}

/* It starts at the directory of the first wildcard, since those above may be closed to a listing. */
static qdp_status expand_glob(walk w, const char *glob, qdp_error *err) {
    size_t length = strcspn(glob, GLOB_CHARACTERS);
    while (length > 0 && glob[length - 1] != '/') length--;
    char *start = qdp_strndup(glob, length);
    if (!start) return qdp_fail_alloc(err, length);
    qdp_status rc = expand(w, start, glob + length, err);
    free(start);
    return rc;
}

static bool is_url(const char *path) {
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    return scheme > 0 && strncmp(path + scheme, "://", 3) == 0;
}

qdp_status qdp_find_files(const qdp_file_system *system, const char *path, qdp_listing *found,
                          qdp_error *err) {
    walk w = {.system = system, .found = found};
    size_t first = found->count;
    qdp_tree_entry entry = {.kind = QDP_ENTRY_NONE};
    if (*path) QDP_TRY(qdp_tree_look(system, path, &entry, err));
    bool named = entry.kind != QDP_ENTRY_NONE;
    qdp_text shown = qdp_printable_string(path);
    if (!named && !system && is_url(path))
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, "%s: a URL needs the Python package: qdp.encode(url)",
                        shown.text);
    if (named ? entry.kind != QDP_ENTRY_DIRECTORY : !strpbrk(path, GLOB_CHARACTERS))
        return qdp_listing_append(found, "", path, err);
    QDP_TRY(named ? descend(w, path, entry, "", err) : expand_glob(w, path, err));
    if (found->count == first)
        return named ? qdp_fail(err, QDP_ERR_DATA,
                                "%s: the directory is empty, or holds only names that start with '_' or '.'",
                                shown.text)
                     : qdp_fail_os(err, ENOENT, "%s: no file matches this pattern", shown.text);
    qdp_listing_sort(found, first); /* `**` can reach one file by two routes */
    QDP_TRY(qdp_keep_saved_shards(found, first, err));
    qdp_file_list search = {.paths = &path,
                            .path_count = 1,
                            .files = (const char *const *)found->paths + first,
                            .file_count = found->count - first};
    return qdp_refuse_lakehouse(system, &search, err);
}
