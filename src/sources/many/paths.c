/* Opens local files, directories and globs as one source. */
#include <sys/resource.h>

#include "base/size.h"
#include "base/system.h"
#include "sources/formats.h"
#include "sources/many/find.h"

/* Starting a thread takes as long as opening several files, and beyond the most they only contend. */
enum { FILES_PER_THREAD = 32, MOST_THREADS = 16 };

typedef struct {
    qdp_listing found;
    size_t kept_open; /* the first so many keep their descriptors */
} local_files;

/* How many descriptors an input may hold, beside the one that is being opened. The rest of the limit is left
 * to the program. */
static size_t descriptor_budget(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return 0;
    return limit.rlim_cur / 16 < 256 ? limit.rlim_cur / 16 : 256;
}

static qdp_status open_local(void *arg, size_t index, const qdp_source_options *opt, qdp_source **out,
                             qdp_error *err) {
    const local_files *files = arg;
    const char *path = files->found.paths[index];
    qdp_file *file;
    QDP_TRY(qdp_file_explain(path, qdp_file_open(path, &file, err), err));
    qdp_status rc = qdp_open_file(file, opt, out, err);
    if (index >= files->kept_open) qdp_file_park(file);
    qdp_file_release(file);
    return rc;
}

/* Each further thread's descriptor comes out of the budget. */
static int count_threads(size_t files, size_t budget) {
    int64_t threads = qdp_min(qdp_min(files / FILES_PER_THREAD, budget / 2), MOST_THREADS);
    return threads > 1 ? (int)qdp_min(threads, qdp_usable_cores()) : 1;
}

qdp_status qdp_open_paths(const char *const *paths, size_t count, const qdp_source_options *opt,
                          qdp_source **out, qdp_error *err) {
    local_files files = {0};
    qdp_status rc = QDP_OK;
    *out = NULL;
    if (count == 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the list of paths is empty");
    for (size_t i = 0; !rc && i < count; i++) rc = qdp_find_files(NULL, paths[i], &files.found, err);
    size_t budget = descriptor_budget();
    int threads = count_threads(files.found.count, budget);
    files.kept_open = budget - (size_t)(threads - 1);
    qdp_file_list list = {.paths = paths,
                          .path_count = count,
                          .files = (const char *const *)files.found.paths,
                          .file_count = files.found.count,
                          .open = open_local,
                          .owner = &files};
    if (!rc) rc = qdp_open_files(&list, threads, opt, out, err);
    qdp_listing_clear(&files.found);
    return rc;
}
