/* Reading an array in Fortran order as rows, a tile of bounded size at a time. */
#ifndef QDP_SOURCES_NPY_FORTRAN_H
#define QDP_SOURCES_NPY_FORTRAN_H

#include "base/scratch.h"
#include "sources/npy/header.h"

/* `length` steps along one axis, with every later axis in full and every earlier one fixed: a run of
 * consecutive row-major values. The axis is 0 unless one row is too large for a tile. */
typedef struct {
    int axis;
    int64_t length;
    int64_t width; /* values in one step */
    int64_t pitch; /* the tile holds `width` columns of `length` values, this many bytes apart */
    const char *values;
} qdp_npy_tile;

/* The tile that starts at `position` and ends by `end`, without its values. `position` is the start of a row
 * or the end of another tile. */
qdp_npy_tile qdp_npy_tile_at(const qdp_npy_header *header, int64_t position, int64_t end);

/* Reads the tile's values into scratch memory. */
qdp_status qdp_npy_tile_load(qdp_npy_tile *tile, const qdp_npy_header *header, qdp_file *file,
                             int64_t position, qdp_scratch *scratch, qdp_error *err);

/* Whether the columns are so short that to read some rows is to read the file. */
bool qdp_npy_reads_across_columns(const qdp_npy_header *header, const qdp_file *file);

/* Copies `count` of the tile's values, from number `first` on, in row-major order. */
void qdp_npy_tile_copy(const qdp_npy_tile *tile, size_t size, int64_t first, int64_t count, void *out);

#endif
