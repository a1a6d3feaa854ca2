#include "sources/many/tree.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "sources/callback.h"

static qdp_status look_locally(const char *path, qdp_tree_entry *entry, qdp_error *err) {
    struct stat info;
    if (stat(*path ? path : ".", &info) == 0 || (errno != EACCES && lstat(path, &info) == 0)) {
        *entry = (qdp_tree_entry){S_ISDIR(info.st_mode) ? QDP_ENTRY_DIRECTORY : QDP_ENTRY_FILE, info.st_dev,
                                  info.st_ino};
        return QDP_OK;
    }
    int os_error = errno;
    if (os_error == ENOENT || os_error == ENOTDIR || os_error == ENAMETOOLONG) return QDP_OK;
    return qdp_fail_os(err, os_error, "%s: cannot reach this path", qdp_printable_string(path).text);
}

qdp_status qdp_tree_look(const qdp_file_system *system, const char *path, qdp_tree_entry *entry,
                         qdp_error *err) {
    *entry = (qdp_tree_entry){.kind = QDP_ENTRY_NONE};
    if (!system) return look_locally(path, entry, err);
    qdp_error told = qdp_callback_error();
    return qdp_callback_result(system->look(system->owner, path, &entry->kind, &told), &told, err);
}

static bool is_entry(const char *name, size_t length) { return length > 2 || strspn(name, ".") < length; }

static qdp_status list_locally(const char *path, qdp_listing *entries, qdp_listing *files, qdp_error *err) {
    DIR *directory = opendir(*path ? path : ".");
    int os_error = directory ? 0 : errno;
    qdp_status rc = QDP_OK;
    while (directory && !rc) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            os_error = errno;
            break;
        }
        if (is_entry(entry->d_name, strlen(entry->d_name)))
            rc = qdp_listing_append(entry->d_type == DT_REG ? files : entries, path, entry->d_name, err);
    }
    if (directory) (void)closedir(directory);
    return os_error
               ? qdp_fail_os(err, os_error, "%s: cannot list the directory", qdp_printable_string(path).text)
               : rc;
}

typedef struct {
    const char *directory;
    qdp_listing *entries;
} collector;

/* Where the entry's name begins, or NULL if the path is neither the directory nor a direct entry. */
static const char *name_within(const char *directory, const char *path) {
    size_t length = strlen(directory);
    if (!path || strncmp(path, directory, length) != 0) return NULL;
    bool separated = length == 0 || directory[length - 1] == '/' || path[length] == '/' || !path[length];
    const char *name = path + length + strspn(path + length, "/"), *end = name + strcspn(name, "/");
    return separated && !end[strspn(end, "/")] ? name : NULL;
}

/* Object stores end a folder's name in a slash, and may list the directory itself. */
static qdp_status collect(void *visitor, const char *path, qdp_error *err) {
    const collector *c = visitor;
    const char *name = name_within(c->directory, path);
    if (!name)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the file system listed %s, which is no direct entry of %s",
                        qdp_printable_string(path ? path : "NULL").text,
                        qdp_printable_string(c->directory).text);
    size_t length = strcspn(name, "/");
    if (!is_entry(name, length)) return QDP_OK;
    QDP_TRY(qdp_listing_append(c->entries, "", path, err));
    c->entries->paths[c->entries->count - 1][(size_t)(name - path) + length] = '\0';
    return QDP_OK;
}

qdp_status qdp_tree_list(const qdp_file_system *system, const char *directory, bool deep,
                         qdp_listing *entries, qdp_error *err) {
    return qdp_tree_list_apart(system, directory, deep, entries, entries, err);
}

qdp_status qdp_tree_list_apart(const qdp_file_system *system, const char *directory, bool deep,
                               qdp_listing *entries, qdp_listing *files, qdp_error *err) {
    if (!system) return list_locally(directory, entries, files, err);
    collector visitor = {directory, entries};
    qdp_error told = qdp_callback_error();
    return qdp_callback_result(system->list(system->owner, directory, deep, collect, &visitor, &told), &told,
                               err);
}
