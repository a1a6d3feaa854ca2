/* The header of a .npy file: a version, and a Python dictionary that describes the array. */
#ifndef QDP_SOURCES_NPY_HEADER_H
#define QDP_SOURCES_NPY_HEADER_H

#include "sources/file.h"
#include "sources/limits.h"

/* The array as rows x width. It has at least two dimensions, and shape[0] is its rows. */
typedef struct {
    qdp_dtype dtype;
    bool swapped;   /* not in this machine's byte order */
    bool fortran;   /* the first index varies fastest, and that makes a difference */
    bool is_vector; /* the file gave one dimension */
    int ndim;
    int64_t shape[QDP_LIMIT_NESTING];
    int64_t width;
    int64_t data_offset;
} qdp_npy_header;

/* Turns the shape into rows, and checks that the file holds exactly the values that the header describes. */
qdp_status qdp_npy_complete_header(const qdp_file *file, qdp_npy_header *header, qdp_error *err);

/* The header is complete. */
qdp_status qdp_npy_read_header(qdp_file *file, qdp_npy_header *header, qdp_error *err);

/* The source of an array that lies in the file as a complete header says. It takes its own reference. */
qdp_status qdp_npy_open_array(qdp_file *file, const qdp_npy_header *header, qdp_source **out, qdp_error *err);

#endif
