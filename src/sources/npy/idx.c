/* The idx files of MNIST: two zeros, a type, a number of dimensions, their sizes, and then the values as a
 * .npy file has them. All is big-endian, and the first dimension counts the rows. */
#include <endian.h>

#include "sources/formats.h"
#include "sources/npy/header.h"

enum { MAGIC_BYTES = 4, SIZE_BYTES = 4 };

/* 0 for an unknown code. */
static qdp_dtype dtype_of(uint8_t code) {
    static const qdp_dtype dtypes[] = {[0x08] = QDP_UINT8, [0x09] = QDP_INT8,    [0x0B] = QDP_INT16,
                                       [0x0C] = QDP_INT32, [0x0D] = QDP_FLOAT32, [0x0E] = QDP_FLOAT64};
    return dtypes[code < QDP_COUNTOF(dtypes) ? code : 0];
}

bool qdp_idx_is_magic(const uint8_t *bytes) {
    return bytes[0] == 0 && bytes[1] == 0 && dtype_of(bytes[2]) && bytes[3] > 0 &&
           bytes[3] <= QDP_LIMIT_NESTING;
}

static qdp_status read_header(qdp_file *file, qdp_npy_header *header, qdp_error *err) {
    uint8_t magic[MAGIC_BYTES];
    QDP_TRY(qdp_file_read(file, 0, sizeof magic, magic, err));
    if (!qdp_idx_is_magic(magic)) return qdp_fail(err, QDP_ERR_DATA, "this is not an idx file");
    *header = (qdp_npy_header){.dtype = dtype_of(magic[2]),
                               .swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__,
                               .ndim = magic[3] == 1 ? 2 : magic[3],
                               .shape = {[1] = 1},
                               .data_offset = MAGIC_BYTES + SIZE_BYTES * magic[3]};
    uint32_t sizes[QDP_LIMIT_NESTING];
    QDP_TRY(qdp_file_read(file, MAGIC_BYTES, SIZE_BYTES * (size_t)magic[3], sizes, err));
    for (int i = 0; i < magic[3]; i++) header->shape[i] = be32toh(sizes[i]);
    return qdp_npy_complete_header(file, header, err);
}

qdp_status qdp_idx_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    qdp_npy_header header;
    *out = NULL;
    QDP_TRY(qdp_columns_refuse(opt, "an idx file", err));
    QDP_TRY(read_header(file, &header, err));
    QDP_TRY(qdp_npy_open_array(file, &header, out, err));
    (*out)->format = "idx";
    return QDP_OK;
}
