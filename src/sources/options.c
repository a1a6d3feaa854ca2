/* Checks the reading options, as far as that needs no look at the data. */
#include "sources/options.h"

#include "base/alloc.h"
#include "base/error.h"

static qdp_status check_names(const char *const *names, size_t count, const char *option, qdp_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!names || !names[i])
            return qdp_fail(err, QDP_ERR_ARGUMENT, "name %zu of `%s` is NULL", i, option);
    return QDP_OK;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static qdp_status check_classes(const qdp_source_options *opt, qdp_error *err) {
    size_t count = opt->class_count;
    QDP_TRY(check_names(opt->classes, count, "classes", err));
    if (!opt->classes) return QDP_OK;
    if (count == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`classes` is empty; name at least one, or leave it out");
    const char **sorted = qdp_calloc(count, sizeof *sorted);
    if (!sorted) return qdp_fail_alloc(err, count * sizeof *sorted);
    memcpy(sorted, opt->classes, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_strings);
    qdp_status rc = QDP_OK;
    for (size_t i = 1; !rc && i < count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            rc = qdp_fail(err, QDP_ERR_ARGUMENT, "`classes` has '%s' twice",
                          qdp_printable_string(sorted[i]).text);
    free(sorted);
    return rc;
}

static qdp_status check_text_options(const qdp_source_options *opt, qdp_error *err) {
    const char *delimiter = opt->delimiter;
    if (delimiter &&
        (strlen(delimiter) != 1 || (unsigned char)*delimiter >= 0x80 || strchr("\"\r\n", *delimiter)))
        return qdp_fail(
            err, QDP_ERR_ARGUMENT,
            "`delimiter` (--delimiter) is '%s'; need one ASCII character that is no quote or line end",
            qdp_printable_string(delimiter).text);
    if (opt->header != QDP_HEADER_GUESS && opt->header != QDP_HEADER_PRESENT &&
        opt->header != QDP_HEADER_ABSENT)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "header is %d; need QDP_HEADER_GUESS, QDP_HEADER_PRESENT or QDP_HEADER_ABSENT",
                        (int)opt->header);
    if (opt->has_skip && opt->skip < 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`skip` (--skip) is %" PRId64 "; need 0 or more lines",
                        opt->skip);
    if (!opt->has_skip && opt->skip != 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "skip is %" PRId64 ", but has_skip is not set", opt->skip);
    return QDP_OK;
}

qdp_status qdp_source_options_check(const qdp_source_options *opt, qdp_error *err) {
    if (opt->nulls != QDP_NULLS_REJECT && opt->nulls != QDP_NULLS_ZERO)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "nulls is %d; need QDP_NULLS_REJECT or QDP_NULLS_ZERO",
                        (int)opt->nulls);
    QDP_TRY(check_names(opt->exclude, opt->exclude_count, "exclude", err));
    QDP_TRY(check_classes(opt, err));
    return check_text_options(opt, err);
}
