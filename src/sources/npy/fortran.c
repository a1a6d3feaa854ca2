#include "sources/npy/fortran.h"

#include "base/dtype.h"
#include "base/error.h"
#include "sources/transpose.h"

enum { SCRATCH_TILE, SCRATCH_STRIP };

#define LEAST_TILE_BYTES (512 * QDP_KIB)
#define MOST_TILE_BYTES (16 * QDP_MIB)
#define STRIP_BYTES (256 * QDP_KIB)
/* A read costs about as much as copying this many bytes, from a local file or over a network. */
#define LOCAL_READ_COST (4 * QDP_KIB)
#define REMOTE_READ_COST STRIP_BYTES

qdp_npy_tile qdp_npy_tile_at(const qdp_npy_header *header, int64_t position, int64_t end) {
    int64_t size = (int64_t)qdp_dtype_size(header->dtype);
    qdp_npy_tile tile = {.width = header->width};
    while (tile.width * size > MOST_TILE_BYTES) tile.width /= header->shape[++tile.axis];
    int64_t step_bytes = tile.width * size, steps = header->shape[tile.axis];
    int64_t wanted = qdp_max(LEAST_TILE_BYTES / step_bytes, 2 * LOCAL_READ_COST / size);
    int64_t left = qdp_min(steps - position / tile.width % steps, (end - position) / tile.width);
    tile.length = qdp_min(qdp_min(wanted, MOST_TILE_BYTES / step_bytes), left);
    tile.pitch = qdp_transpose_pitch(tile.length * size);
    return tile;
}

static int64_t read_cost_of(const qdp_file *file) {
    return qdp_file_is_remote(file) ? REMOTE_READ_COST : LOCAL_READ_COST;
}

bool qdp_npy_reads_across_columns(const qdp_npy_header *header, const qdp_file *file) {
    return header->fortran &&
           header->shape[0] * (int64_t)qdp_dtype_size(header->dtype) <= 2 * read_cost_of(file);
}

/* Some bytes of the file, so that values that lie close together share one read. */
typedef struct {
    qdp_file *file;
    char *bytes;
    int64_t start, end;
    int64_t read_cost;
} strip;

/* Packs `count` values that lie `stride` bytes apart. The next column starts `column_stride` bytes on. */
static qdp_status read_column(strip *w, qdp_dtype dtype, int64_t offset, int64_t stride, int64_t count,
                              int64_t column_stride, char *out, qdp_error *err) {
    int64_t size = (int64_t)qdp_dtype_size(dtype);
    bool read_ahead = column_stride - count * stride <= w->read_cost && stride <= w->read_cost;
    if (stride == size && !read_ahead)
        return qdp_file_read(w->file, offset, (size_t)(count * size), out, err);
    while (count > 0) {
        if (offset < w->start || offset + size > w->end) {
            int64_t bytes = stride > w->read_cost ? size : (count - 1) * stride + size;
            bytes = qdp_min(read_ahead ? qdp_file_size(w->file) - offset : bytes, STRIP_BYTES);
            QDP_TRY(qdp_file_read(w->file, offset, (size_t)bytes, w->bytes, err));
            w->start = offset;
            w->end = offset + bytes;
        }
        int64_t run = qdp_min(count, (w->end - offset - size) / stride + 1);
        qdp_convert(dtype, w->bytes + (offset - w->start), stride, run, dtype, out);
        out += run * size;
        offset += run * stride;
        count -= run;
    }
    return QDP_OK;
}

/* The place in the file, counted in values, of the value with this row-major number over some axes. */
static int64_t fortran_index(const int64_t *shape, int ndim, int64_t row_major) {
    int64_t index = 0;
    for (int d = ndim - 1; d >= 0; d--) {
        index = index * shape[d] + row_major % shape[d];
        row_major /= shape[d];
    }
    return index;
}

/* The inverse of fortran_index. */
static int64_t row_major_index(const int64_t *shape, int ndim, int64_t fortran) {
    if (ndim == 1) return fortran;
    int64_t index = 0;
    for (int d = 0; d < ndim; d++) {
        index = index * shape[d] + fortran % shape[d];
        fortran /= shape[d];
    }
    return index;
}

qdp_status qdp_npy_tile_load(qdp_npy_tile *tile, const qdp_npy_header *header, qdp_file *file,
                             int64_t position, qdp_scratch *scratch, qdp_error *err) {
    int64_t size = (int64_t)qdp_dtype_size(header->dtype), stride = size;
    char *values = qdp_scratch_get(scratch, SCRATCH_TILE, (size_t)(tile->pitch * tile->width));
    strip w = {.file = file,
               .bytes = qdp_scratch_get(scratch, SCRATCH_STRIP, STRIP_BYTES),
               .read_cost = read_cost_of(file)};
    if (!values || !w.bytes) return qdp_fail_alloc(err, tile->pitch * tile->width + STRIP_BYTES);
    tile->values = values;

    for (int d = 0; d < tile->axis; d++) stride *= header->shape[d];
    int later = tile->axis + 1;
    int64_t column_stride = stride * header->shape[tile->axis];
    int64_t offset = header->data_offset + size * fortran_index(header->shape, header->ndim, position);
    for (int64_t in_file = 0; in_file < tile->width; in_file++, offset += column_stride) {
        int64_t column = row_major_index(header->shape + later, header->ndim - later, in_file);
        QDP_TRY(read_column(&w, header->dtype, offset, stride, tile->length, column_stride,
                            values + column * tile->pitch, err));
    }
    return QDP_OK;
}

void qdp_npy_tile_copy(const qdp_npy_tile *tile, size_t size, int64_t first, int64_t count, void *out) {
    enum { GROUP = 256 };
    const void *columns[GROUP];
    char *next = out;
    while (count > 0) { /* the end of a row, whole rows, the start of a row */
        int64_t left = first % tile->width, across = qdp_min(count, tile->width - left);
        int64_t rows = across == tile->width ? count / across : 1;
        for (int64_t done = 0; done < across; done += GROUP) {
            int64_t group = qdp_min(GROUP, across - done);
            for (int64_t c = 0; c < group; c++) columns[c] = tile->values + (left + done + c) * tile->pitch;
            qdp_transpose(size, columns, group, first / tile->width, rows, next + (size_t)done * size,
                          across * (int64_t)size);
        }
        next += (size_t)(rows * across) * size;
        first += rows * across;
        count -= rows * across;
    }
}
