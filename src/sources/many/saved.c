/* Only names are looked at, since a caller's file system can be listed but not read. They are enough: a
 * shard's name gives its place and the number of shards. */
#include "sources/many/saved.h"

#include <fnmatch.h>

#include "base/alloc.h"

#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

/* The paths below one directory, which name order keeps together. */
typedef struct {
    char **begin, **end;
    size_t length; /* of the directory, with its slash */
} folder;

static folder folder_around(char **path, char **begin, char **end) {
    folder f = {.begin = path, .end = path + 1, .length = (size_t)(qdp_base_name(*path) - *path)};
    while (f.begin > begin && strncmp(f.begin[-1], *path, f.length) == 0) f.begin--;
    while (f.end < end && strncmp(*f.end, *path, f.length) == 0) f.end++;
    return f;
}

static qdp_text name_of(const folder *f) {
    return f->length ? qdp_printable(*f->begin, f->length) : qdp_printable_string("./");
}

static bool matches(const folder *f, const char *path, const char *pattern) {
    return fnmatch(pattern, path + f->length, FNM_PATHNAME) == 0;
}

static size_t count_matches(const folder *f, const char *pattern) {
    size_t count = 0;
    for (char **path = f->begin; path < f->end; path++) count += matches(f, *path, pattern);
    return count;
}

static const char shard[] = "data-" FIVE_DIGITS "-of-" FIVE_DIGITS ".arrow";

/* Saving over an older data set leaves those of its shards that have other names. */
static qdp_status check_shards(const folder *f, qdp_error *err) {
    long total = -1, present = 0;
    for (char **path = f->begin; path < f->end; path++) {
        if (!matches(f, *path, shard)) continue;
        long its_total = strtol(*path + f->length + strlen("data-00000-of-"), NULL, 10);
        if (present > 0 && its_total != total)
            return qdp_fail(err, QDP_ERR_DATA,
                            "%s holds the shards of more than one save_to_disk; name those that its "
                            "state.json lists, with a pattern such as data-*-of-%05ld.arrow",
                            name_of(f).text, its_total);
        total = its_total;
        present++;
    }
    if (present == total) return QDP_OK;
    if (present == 0)
        return qdp_fail(err, QDP_ERR_DATA, "%s is a saved Hugging Face data set with no shard of rows",
                        name_of(f).text);
    return qdp_fail(err, QDP_ERR_DATA,
                    "%s is a saved Hugging Face data set with %ld of its %ld shards; copy or save it again",
                    name_of(f).text, present, total);
}

static qdp_status check_splits(const folder *f, qdp_error *err) {
    qdp_text first = {""};
    for (char **path = f->begin; path < f->end; path++) {
        if (!matches(f, *path, "*/state.json")) continue;
        qdp_text split = qdp_printable(*path + f->length, strcspn(*path + f->length, "/"));
        if (*first.text)
            return qdp_fail(err, QDP_ERR_DATA,
                            "%s is a Hugging Face DatasetDict, whose splits must not be mixed; name the "
                            "folder of one, such as '%s' or '%s'",
                            name_of(f).text, first.text, split.text);
        first = split;
    }
    return QDP_OK;
}

/* Marks what the folder of a data set or a dictionary holds beside its rows, if `path` shows it to be one. */
static qdp_status mark_folder(char **path, char **begin, char **end, bool *is_dropped, qdp_error *err) {
    bool is_dictionary = strcmp(qdp_base_name(*path), "dataset_dict.json") == 0;
    if (!is_dictionary && strcmp(qdp_base_name(*path), "state.json") != 0) return QDP_OK;
    folder f = folder_around(path, begin, end);
    if (is_dictionary) {
        is_dropped[path - begin] = count_matches(&f, "*/state.json") > 0;
        return check_splits(&f, err);
    }
    if (count_matches(&f, "dataset_info.json") == 0) return QDP_OK;
    /* Dataset.map leaves its results there too, as cache-*.arrow. */
    for (char **other = f.begin; other < f.end; other++)
        is_dropped[other - begin] |= matches(&f, *other, "*") && !matches(&f, *other, shard);
    return check_shards(&f, err);
}

qdp_status qdp_keep_saved_shards(qdp_listing *found, size_t first, qdp_error *err) {
    char **begin = found->paths + first, **end = found->paths + found->count;
    bool *is_dropped = qdp_calloc(found->count - first, sizeof *is_dropped);
    if (!is_dropped) return qdp_fail_alloc(err, found->count - first);
    qdp_status rc = QDP_OK;
    for (char **path = begin; !rc && path < end; path++) rc = mark_folder(path, begin, end, is_dropped, err);
    found->count = first;
    for (char **path = begin; path < end; path++) {
        if (is_dropped[path - begin])
            free(*path);
        else
            found->paths[found->count++] = *path;
    }
    free(is_dropped);
    return rc;
}
