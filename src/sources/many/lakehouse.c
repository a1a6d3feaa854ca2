#include "sources/many/lakehouse.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/alloc.h"
#include "sources/many/hive.h"
#include "sources/many/tree.h"

static const struct {
    const char *folder, *entry; /* a table has this folder, and in it a name that fits this pattern */
    const char *name, *reader;
} kinds[] = {
    {"_delta_log", "*", "a Delta Lake", "polars.scan_delta"},
    {"metadata", "snap-*.avro", "an Iceberg", "polars.scan_iceberg"},
    {".hoodie", "*", "a Hudi", "the hudi package"},
};

static bool is_denied(qdp_status status, const qdp_error *told) {
    return status && (told->os_error == EACCES || told->os_error == EPERM);
}

static bool has_match(const qdp_listing *entries, const char *pattern) {
    for (size_t i = 0; i < entries->count; i++)
        if (fnmatch(pattern, qdp_base_name(entries->paths[i]), FNM_PERIOD) == 0) return true;
    return false;
}

/* A folder that may not be read counts if any name in it would. */
static qdp_status check_kind(const qdp_file_system *system, const char *directory, size_t kind,
                             qdp_error *err) {
    char *folder = qdp_join_path(directory, kinds[kind].folder, strlen(kinds[kind].folder));
    if (!folder) return qdp_fail_alloc(err, strlen(directory));
    qdp_tree_entry entry;
    qdp_listing entries = {0};
    qdp_error told;
    qdp_status rc = qdp_tree_look(system, folder, &entry, &told);
    if (!rc && entry.kind == QDP_ENTRY_DIRECTORY) rc = qdp_tree_list(system, folder, false, &entries, &told);
    bool found = rc ? entry.kind == QDP_ENTRY_DIRECTORY && strcmp(kinds[kind].entry, "*") == 0
                    : has_match(&entries, kinds[kind].entry);
    qdp_listing_clear(&entries);
    free(folder);
    if (rc && !is_denied(rc, &told)) return qdp_fail_with(err, &told);
    if (!found) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "%s is %s table, whose files may hold rows that were removed; read it with %s and "
                    "pass the result, or list its current files one by one",
                    *directory ? qdp_printable_string(directory).text : "./", kinds[kind].name,
                    kinds[kind].reader);
}

/* The directory is the file's first `length` bytes: nothing, or up to and with a slash. In the caller's file
 * system, one listing answers for every kind of table. Where that is denied, as it may be above the search,
 * and locally, where a look is cheaper, each kind is looked for. */
static qdp_status check_directory(const qdp_file_system *system, const char *file, size_t length,
                                  qdp_error *err) {
    char *directory = qdp_strndup(file, length);
    if (!directory) return qdp_fail_alloc(err, length);
    qdp_listing entries = {0};
    qdp_error told;
    qdp_status rc = system ? qdp_tree_list(system, directory, false, &entries, &told) : QDP_OK;
    bool looks = !system || is_denied(rc, &told);
    rc = rc && !looks ? qdp_fail_with(err, &told) : QDP_OK;
    for (size_t i = 0; !rc && i < QDP_COUNTOF(kinds); i++)
        if (looks || has_match(&entries, kinds[i].folder)) rc = check_kind(system, directory, i, err);
    qdp_listing_clear(&entries);
    free(directory);
    return rc;
}

/* A search may begin within a table: in a partition, or in Iceberg's folder `data`. */
static size_t outermost(const qdp_file_list *search) {
    const char *file = search->files[0];
    size_t end = qdp_hive_root(search), folder = strlen("data");
    while (end > 0 && file[end - 1] == '/') end--;
    bool in_data = end >= folder && strncmp(file + end - folder, "data", folder) == 0 &&
                   (end == folder || file[end - folder - 1] == '/');
    return in_data ? end - folder : end;
}

qdp_status qdp_refuse_lakehouse(const qdp_file_system *system, const qdp_file_list *search, qdp_error *err) {
    const char *const *files = search->files;
    size_t top = outermost(search);
    for (size_t i = 0; i < search->file_count; i++)
        for (size_t length = top; files[i][length]; length++) {
            bool is_directory = length == 0 ? files[i][0] != '/' : files[i][length - 1] == '/';
            if (is_directory && (i == 0 || strncmp(files[i], files[i - 1], length) != 0))
                QDP_TRY(check_directory(system, files[i], length, err));
        }
    return QDP_OK;
}
