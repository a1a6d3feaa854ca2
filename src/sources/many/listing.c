#include "sources/many/listing.h"

#include "base/alloc.h"

char *qdp_join_path(const char *directory, const char *name, size_t name_length) {
    size_t length = strlen(directory);
    char *path = qdp_malloc(length + name_length + 2);
    if (!path) return NULL;
    char *end = mempcpy(path, directory, length);
    if (length && directory[length - 1] != '/') *end++ = '/';
    *(char *)mempcpy(end, name, name_length) = '\0';
    return path;
}

const char *qdp_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

qdp_status qdp_listing_append(qdp_listing *listing, const char *directory, const char *name, qdp_error *err) {
    char *path = qdp_join_path(directory, name, strlen(name));
    if (!path || !qdp_grow(&listing->paths, &listing->capacity, listing->count + 1, sizeof path)) {
        free(path);
        return qdp_fail_alloc(err, (listing->count + 1) * sizeof path);
    }
    listing->paths[listing->count++] = path;
    return QDP_OK;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void qdp_listing_sort(qdp_listing *listing, size_t first) {
    qsort(listing->paths + first, listing->count - first, sizeof *listing->paths, compare_paths);
    size_t kept = first + 1;
    for (size_t i = kept; i < listing->count; i++) {
        if (strcmp(listing->paths[i], listing->paths[kept - 1]) == 0)
            free(listing->paths[i]);
        else
            listing->paths[kept++] = listing->paths[i];
    }
    listing->count = kept;
}

void qdp_listing_clear(qdp_listing *listing) {
    for (size_t i = 0; i < listing->count; i++) free(listing->paths[i]);
    free(listing->paths);
    *listing = (qdp_listing){0};
}
