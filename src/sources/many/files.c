/* Joins listed files, wherever they lie: matches their columns by name, and applies Hive partitions. */
#include "base/alloc.h"
#include "sources/callback.h"
#include "sources/formats.h"
#include "sources/many/agree.h"
#include "sources/many/empty.h"
#include "sources/many/hive.h"
#include "sources/many/join.h"
#include "sources/notes.h"

typedef struct {
    const qdp_source_options *opt;
    const qdp_file_list *list;
    size_t root; /* the length of the directories above the data set, whose names are no partitions */
    qdp_source **sources;
    qdp_names features; /* empty if the options name them */
    qdp_source *model;  /* the first table with rows, as first opened; the features borrow its names */
} input;

static qdp_status open_file(const input *in, size_t index, const qdp_source_options *opt, qdp_error *err) {
    qdp_source *source = NULL;
    qdp_error told = qdp_callback_error();
    QDP_TRY(qdp_callback_result(in->list->open(in->list->owner, index, opt, &source, &told), &told, err));
    if (!source) return qdp_fail(err, QDP_ERR_ARGUMENT, "the open callback gave no source");
    qdp_source_destroy(in->sources[index]);
    in->sources[index] = source;
    return qdp_source_check_plain(source, err);
}

/* A file need not hold the keys of its path, so its options must not name them. `exclude` is for the caller
 * to free. */
static qdp_status find_options(const input *in, const char *path, qdp_source_options *opt, qdp_names *exclude,
                               qdp_error *err) {
    *opt = *in->opt;
    if (opt->labels && qdp_hive_has_key(path, opt->labels)) {
        opt->labels = NULL;
        opt->classes = NULL;
        opt->class_count = 0;
    }
    for (size_t i = 0; i < opt->exclude_count; i++)
        if (!qdp_hive_has_key(path, opt->exclude[i]))
            QDP_TRY(qdp_names_append(exclude, opt->exclude[i], err));
    opt->exclude = exclude->items;
    opt->exclude_count = exclude->count;
    return QDP_OK;
}

static void hint_at_keys(const qdp_source_options *opt, const char *path, qdp_error *err) {
    for (size_t i = 0; opt->columns && i < opt->column_count; i++)
        if (qdp_hive_has_key(path, opt->columns[i]))
            qdp_error_prefix(
                err, "the partition key '%s' can be the labels, but a feature only if the files hold it: ",
                qdp_printable_string(opt->columns[i]).text);
}

static qdp_status open_part(const input *in, size_t index, qdp_error *err) {
    const char *path = in->list->files[index] + in->root;
    qdp_source_options opt;
    qdp_names exclude = {0};
    qdp_status rc = find_options(in, path, &opt, &exclude, err);
    if (!rc) rc = open_file(in, index, &opt, err);
    if (rc == QDP_ERR_DATA || rc == QDP_ERR_ARGUMENT) hint_at_keys(in->opt, path, err);
    free(exclude.items);
    return rc;
}

typedef struct {
    const input *in;
    _Atomic size_t first_failed;
    pthread_mutex_t lock; /* for changing that, and the error */
    qdp_error error;
} opening;

static void open_task(void *arg, int64_t task, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    opening *o = arg;
    size_t index = (size_t)task;
    qdp_error error;
    if (index > o->first_failed || !open_part(o->in, index, &error)) return;
    pthread_mutex_lock(&o->lock);
    if (index < o->first_failed) {
        o->first_failed = index;
        o->error = error;
    }
    pthread_mutex_unlock(&o->lock);
}

/* The error is that of the first file that fails, in the list's order. */
static qdp_status open_parts(const input *in, int threads, qdp_error *err) {
    size_t count = in->list->file_count;
    if (threads == 1) {
        for (size_t i = 0; i < count; i++) QDP_TRY(open_part(in, i, err));
        return QDP_OK;
    }
    qdp_workers *workers;
    QDP_TRY(qdp_workers_create(threads, &workers, err));
    opening o = {.in = in, .first_failed = count};
    pthread_mutex_init(&o.lock, NULL);
    qdp_workers_for(workers, (int64_t)count, open_task, &o);
    pthread_mutex_destroy(&o.lock);
    qdp_workers_destroy(workers);
    return o.first_failed < count ? qdp_fail_with(err, &o.error) : QDP_OK;
}

static qdp_status correct_part(const input *in, size_t index, qdp_names *exclude, qdp_error *err) {
    const char *path = in->list->files[index] + in->root;
    const qdp_columns *columns = &in->sources[index]->columns;
    qdp_source_options opt;
    bool needs_names = false;
    QDP_TRY(qdp_align_part(columns, path, &in->features, exclude, &needs_names, err));
    bool drops_some = exclude->count > 0;
    QDP_TRY(find_options(in, path, &opt, exclude, err));
    bool holds_labels = in->opt->labels && !opt.labels && qdp_columns_find(columns, in->opt->labels);
    if (holds_labels) {
        opt.labels = in->opt->labels;
        opt.classes = in->opt->classes;
        opt.class_count = in->opt->class_count;
    }
    if (needs_names) {
        opt.columns = in->features.items;
        opt.column_count = in->features.count;
    }
    return holds_labels || drops_some || needs_names ? open_file(in, index, &opt, err) : QDP_OK;
}

/* What the files hold is known only once they are open, so a few must be opened again with other options. */
static qdp_status correct_parts(input *in, qdp_error *err) {
    const qdp_file_list *list = in->list;
    size_t first = 0;
    while (first < list->file_count && !qdp_is_table_with_rows(in->sources[first])) first++;
    if (!in->opt->columns && first < list->file_count) {
        in->model = qdp_source_retain(in->sources[first]);
        QDP_TRY(qdp_agree_on_features(in->sources + first, list->file_count - first,
                                      list->files[first] + in->root, &in->features, err));
    }
    for (size_t i = 0; i < list->file_count; i++) {
        if (qdp_part_is_empty(in->sources[i])) continue;
        qdp_names exclude = {0};
        qdp_status rc = correct_part(in, i, &exclude, err);
        free(exclude.items);
        if (rc) return rc;
    }
    return QDP_OK;
}

/* A folder of downloads often holds both. Sorted, they are neighbours. */
static qdp_status warn_of_packed_copy(const qdp_file_list *list, qdp_source *joined, qdp_error *err) {
    for (size_t i = 1; i < list->file_count; i++) {
        const char *plain = list->files[i - 1], *packed = list->files[i];
        size_t length = strlen(plain);
        if (strncmp(packed, plain, length) == 0 && strcmp(packed + length, ".gz") == 0)
            return qdp_source_add_warning(joined, err,
                                          "both %s and its .gz are read, so their rows may come twice; name "
                                          "the files, or a glob that takes one kind",
                                          qdp_printable_string(plain).text);
    }
    return QDP_OK;
}

static qdp_status join_parts(const input *in, qdp_source **out, qdp_error *err) {
    const qdp_file_list *list = in->list;
    bool is_named = strcmp(list->files[0], list->paths[0]) == 0;
    bool lacks_labels = in->opt->labels && !in->sources[0]->columns.labels;
    bool shows_keys = qdp_hive_has_any_key(list->files[0] + in->root) && (!is_named || lacks_labels);
    if (list->file_count == 1 && !shows_keys) {
        *out = qdp_source_retain(in->sources[0]);
        return QDP_OK;
    }
    qdp_parts *parts;
    const char *name = list->path_count == 1 && !is_named ? list->paths[0] : NULL;
    QDP_TRY(qdp_parts_create(in->sources, list->file_count, name, &parts, err));
    qdp_status rc = qdp_hive_add_keys(parts, list->files, in->root, in->opt->labels, err);
    if (!rc) rc = qdp_columns_set_classes(&parts->base.columns, in->opt->classes, in->opt->class_count, err);
    if (!rc) rc = warn_of_packed_copy(list, &parts->base, err);
    if (rc)
        qdp_source_destroy(&parts->base);
    else
        *out = &parts->base;
    return rc;
}

qdp_status qdp_open_files(const qdp_file_list *list, int threads, const qdp_source_options *opt,
                          qdp_source **out, qdp_error *err) {
    size_t count = list->file_count;
    *out = NULL;
    if (count == 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the list of files is empty");
    input in = {.opt = opt, .list = list, .root = qdp_hive_root(list)};
    if (!(in.sources = qdp_calloc(count, sizeof *in.sources)))
        return qdp_fail_alloc(err, count * sizeof *in.sources);
    qdp_status rc = open_parts(&in, threads, err);
    if (!rc) rc = qdp_check_empty_parts(in.sources, count, err);
    if (!rc) rc = correct_parts(&in, err);
    if (!rc) rc = join_parts(&in, out, err);
    for (size_t i = 0; i < count; i++) qdp_source_destroy(in.sources[i]);
    qdp_source_destroy(in.model);
    free(in.features.items);
    free(in.sources);
    return rc;
}
