#include "sources/many/empty.h"

#include <string.h>

#include "sources/many/parts.h"
#include "sources/notes.h"

typedef struct {
    qdp_source base;
    int64_t bytes;
} blank_part;

static void destroy_blank(qdp_source *source) { (void)source; }

/* A source without rows is never scanned. */
static const qdp_source_ops blank_ops = {.destroy = destroy_blank};

qdp_status qdp_open_blank_part(qdp_file *file, const qdp_source_options *opt, qdp_source **out,
                               qdp_error *err) {
    (void)opt;
    QDP_TRY(qdp_source_create(&blank_ops, sizeof(blank_part), "csv", qdp_file_name(file), out, err));
    ((blank_part *)*out)->bytes = qdp_file_size(file);
    (*out)->dtype = QDP_FLOAT64;
    qdp_status rc = qdp_source_add_warning(
        *out, err, "the file is blank, so it is taken for a part without rows, as is any like it");
    if (rc) {
        qdp_source_destroy(*out);
        *out = NULL;
    }
    return rc;
}

static bool is_text(const qdp_source *source) { return strcmp(source->format, "csv") == 0; }

/* Spark writes a partition without rows as a text file of no bytes. Other formats have no such form. */
static qdp_status check_blank(const qdp_source *blank, const qdp_source *filled, qdp_error *err) {
    if (filled && is_text(filled)) return QDP_OK;
    if (((const blank_part *)blank)->bytes == 0)
        return qdp_fail(err, QDP_ERR_DATA, "the file is empty (0 bytes)");
    return qdp_fail(err, QDP_ERR_DATA, "the file is empty but for blank lines");
}

/* One line of text passes for a header. */
static qdp_status check_header(const qdp_columns *header, const qdp_source *filled, qdp_error *err) {
    for (size_t i = 0; i < header->count; i++)
        if (qdp_columns_find(&filled->columns, header->items[i].name)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "this part has no rows, and its text ('%s') names no column of the others, so it may be "
                    "the error page of a download. Fetch it again, or leave it out with a pattern",
                    qdp_printable_string(header->items[0].name).text);
}

qdp_status qdp_check_empty_parts(qdp_source *const *sources, size_t count, qdp_error *err) {
    const qdp_source *filled = NULL;
    for (size_t i = 0; i < count && !filled; i++)
        if (!qdp_part_is_empty(sources[i])) filled = sources[i];
    for (size_t i = 0; i < count; i++) {
        const qdp_source *part = sources[i];
        qdp_status rc = QDP_OK;
        if (part->ops == &blank_ops)
            rc = check_blank(part, filled, err);
        else if (filled && part->rows == 0 && part->columns.count && is_text(part))
            rc = check_header(&part->columns, filled, err);
        QDP_TRY(qdp_file_explain(part->name, rc, err));
    }
    return QDP_OK;
}
