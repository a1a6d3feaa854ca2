/* An Arrow type, whether it came from a file or from the C interface. */
#ifndef QDP_SOURCES_ARROW_FIELD_H
#define QDP_SOURCES_ARROW_FIELD_H

#include "base/error.h"
#include "base/view.h"
#include "sources/columns.h"

typedef enum {
    QDP_ARROW_NULL,
    QDP_ARROW_BITS,
    QDP_ARROW_NUMBER,
    QDP_ARROW_DECIMAL,
    QDP_ARROW_FIXED_BYTES, /* dates, times and the like */
    QDP_ARROW_BYTES,
    QDP_ARROW_BYTES_VIEW,
    QDP_ARROW_LIST,
    QDP_ARROW_LIST_VIEW,
    QDP_ARROW_FIXED_LIST,
    QDP_ARROW_STRUCT,
    QDP_ARROW_SPARSE_UNION,
    QDP_ARROW_DENSE_UNION,
    QDP_ARROW_RUN_END,
    QDP_ARROW_DICTIONARY
} qdp_arrow_layout;

typedef struct qdp_arrow_field {
    qdp_arrow_layout layout;
    char *name; /* or NULL */
    const char *type_name;
    int size;        /* the bytes of one value, offset or dictionary index */
    qdp_dtype dtype; /* of those; float64 for a decimal */
    int32_t scale;   /* of a decimal */
    bool is_opaque;  /* it may be stored as numbers, but means something else */
    bool is_wanted;  /* a column that batches are to hold */
    int64_t length;  /* an element holds this many of the inner field's; 0 for a list until it is learnt */
    int64_t reach;   /* and this many numbers in all, once every length is known */
    qdp_view *order; /* for a tensor whose dimensions are permuted */
    int64_t dictionary_id;
    size_t place; /* of a column: which field of the schema, as it was given, it is or lies in */
    /* A struct's member is a column of its own. The struct stands around it as a wrapper, a fixed list of
     * one, which has the same buffers. */
    size_t member,
        member_count;  /* 0 unless it is a wrapper; the schema counts its fields as they were given */
    bool opens_struct; /* no earlier column lies in this struct */
    struct qdp_arrow_field *children; /* a dictionary's one child is the type of its values */
    size_t child_count;
} qdp_arrow_field; /* zeroed is empty */

static inline bool qdp_arrow_is_list(const qdp_arrow_field *field) {
    return field->layout >= QDP_ARROW_LIST && field->layout <= QDP_ARROW_FIXED_LIST;
}

static inline bool qdp_arrow_is_wrapper(const qdp_arrow_field *field) { return field->member_count > 0; }

/* Its values are those of an inner field, repeated. */
static inline bool qdp_arrow_is_encoded(const qdp_arrow_field *field) {
    return field->layout >= QDP_ARROW_RUN_END;
}

/* What a list or an encoded field holds; NULL for any other. */
static inline qdp_arrow_field *qdp_arrow_inner(const qdp_arrow_field *field) {
    bool nests = qdp_arrow_is_list(field) || qdp_arrow_is_encoded(field);
    return nests ? &field->children[field->child_count - 1] : NULL;
}

/* The buffers that an array of this type has, with its validity bitmap and without a view's data. */
int qdp_arrow_buffer_count(const qdp_arrow_field *field);

/* Makes room for zeroed children, of a field at this depth of nesting. */
qdp_status qdp_arrow_field_add_children(qdp_arrow_field *field, int64_t count, int depth, qdp_error *err);

/* Sets the type from a format string of the C interface, once the children have theirs. */
qdp_status qdp_arrow_field_set_format(qdp_arrow_field *field, const char *format, qdp_error *err);

/* Makes a field with one child into a dictionary with indices of this format. */
qdp_status qdp_arrow_field_set_dictionary(qdp_arrow_field *field, const char *index_format, qdp_error *err);

typedef struct {
    const char *bytes; /* not NUL-terminated; NULL if absent */
    size_t length;
} qdp_arrow_text;

bool qdp_arrow_text_is(qdp_arrow_text text, const char *string);

qdp_status qdp_arrow_field_set_name(qdp_arrow_field *field, qdp_arrow_text name, qdp_error *err);

#define QDP_ARROW_EXTENSION_NAME "ARROW:extension:name"
#define QDP_ARROW_EXTENSION_METADATA "ARROW:extension:metadata"

/* Applies an extension type to a field that has its format. One that is not known is its storage type. */
qdp_status qdp_arrow_field_set_extension(qdp_arrow_field *field, qdp_arrow_text name, qdp_arrow_text metadata,
                                         qdp_error *err);

/* Whether a struct has the members of a Spark ML vector. */
bool qdp_arrow_is_spark_vector(const qdp_arrow_field *field);

void qdp_arrow_field_clear(qdp_arrow_field *field);

#define qdp_arrow_damaged(err, what) qdp_fail(err, QDP_ERR_DATA, "the Arrow data is damaged: %s", what)

#endif
