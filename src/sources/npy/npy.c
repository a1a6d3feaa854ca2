/* NumPy's .npy files. */
#include "base/dtype.h"
#include "sources/formats.h"
#include "sources/npy/fortran.h"
#include "sources/runs.h"

typedef struct {
    qdp_source base;
    qdp_file *file;
    qdp_npy_header header;
} npy_source;

/* The two parts of a complex number are swapped each by itself. */
static void swap_bytes(qdp_dtype dtype, void *values, size_t bytes) {
    uint16_t *shorts = values;
    uint32_t *words = values;
    uint64_t *longs = values;
    switch (qdp_dtype_size(dtype) >> qdp_dtype_is_complex(dtype)) {
    case 2:
        for (size_t i = 0; i < bytes / 2; i++) shorts[i] = __builtin_bswap16(shorts[i]);
        break;
    case 4:
        for (size_t i = 0; i < bytes / 4; i++) words[i] = __builtin_bswap32(words[i]);
        break;
    case 8:
        for (size_t i = 0; i < bytes / 8; i++) longs[i] = __builtin_bswap64(longs[i]);
        break;
    }
}

static qdp_status scan_next(void *scan, qdp_piece *piece, bool *done, qdp_error *err) {
    qdp_runs *runs = scan;
    const qdp_npy_header *header = &((npy_source *)runs->source)->header;
    if (header->fortran && runs->next < runs->end) {
        qdp_npy_tile tile = qdp_npy_tile_at(header, runs->next, runs->end);
        runs->step = tile.length * tile.width;
    }
    return qdp_runs_next(scan, piece, done, err);
}

static qdp_status scan_read(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                            qdp_error *err) {
    const npy_source *npy = (npy_source *)((qdp_runs *)scan)->source;
    const qdp_npy_header *header = &npy->header;
    qdp_file *file = npy->file;
    size_t size = qdp_dtype_size(header->dtype);
    qdp_npy_tile tile;
    if (header->fortran) {
        tile = qdp_npy_tile_at(header, piece->position, piece->position + piece->words[0]);
        QDP_TRY(qdp_npy_tile_load(&tile, header, file, piece->position, scratch, err));
    }
    for (int64_t done = 0, total = piece->words[0]; done < total;) {
        int64_t position = piece->position + done, count = qdp_min(total - done, qdp_sink_capacity(sink));
        void *block;
        QDP_TRY(qdp_sink_reserve(sink, position, count, &block, err));
        if (header->fortran)
            qdp_npy_tile_copy(&tile, size, done, count, block);
        else
            QDP_TRY(qdp_file_read(file, header->data_offset + position * (int64_t)size, (size_t)count * size,
                                  block, err));
        if (header->swapped) swap_bytes(header->dtype, block, (size_t)count * size);
        if ((done += count) == total) QDP_TRY(qdp_file_check_unchanged(file, err));
        QDP_TRY(qdp_sink_commit(sink, block, count, err));
    }
    return QDP_OK;
}

static void destroy(qdp_source *source) { qdp_file_release(((npy_source *)source)->file); }

static qdp_status as_column(qdp_source *source, qdp_source **out, qdp_error *err) {
    const npy_source *npy = (npy_source *)source;
    qdp_npy_header column = npy->header;
    column.is_vector = false;
    column.shape[0] = column.width;
    column.shape[1] = column.width = 1;
    return qdp_npy_open_array(npy->file, &column, out, err);
}

static const qdp_source_ops ops = {.scan_begin = qdp_runs_begin,
                                   .scan_next = scan_next,
                                   .scan_read = scan_read,
                                   .scan_end = qdp_runs_end,
                                   .destroy = destroy,
                                   .as_column = as_column};

static qdp_status estimate_whole(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost,
                                 qdp_error *err) {
    (void)subject, (void)err;
    const npy_source *npy = (npy_source *)source;
    int64_t values = source->rows * source->width;
    qdp_npy_tile tile = qdp_npy_tile_at(&npy->header, 0, values);
    cost->stored = cost->jump = (double)qdp_file_size(npy->file);
    cost->pass = cost->stored * (double)qdp_ceil_div(values, tile.length * tile.width);
    return QDP_OK;
}

static const qdp_source_ops short_column_ops = {qdp_runs_begin,
                                                scan_next,
                                                scan_read,
                                                qdp_runs_end,
                                                destroy,
                                                .as_column = as_column,
                                                .estimate = estimate_whole};

qdp_status qdp_npy_open_array(qdp_file *file, const qdp_npy_header *header, qdp_source **out,
                              qdp_error *err) {
    const qdp_source_ops *chosen = qdp_npy_reads_across_columns(header, file) ? &short_column_ops : &ops;
    QDP_TRY(qdp_source_create(chosen, sizeof(npy_source), "npy", qdp_file_name(file), out, err));
    npy_source *npy = (npy_source *)*out;
    npy->file = qdp_file_retain(file);
    npy->header = *header;
    npy->base.rows = header->shape[0];
    npy->base.width = header->width;
    npy->base.dtype = header->dtype;
    npy->base.is_vector = header->is_vector;
    return QDP_OK;
}

qdp_status qdp_npy_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    qdp_npy_header header;
    *out = NULL;
    QDP_TRY(qdp_columns_refuse(opt, "a .npy file", err));
    QDP_TRY(qdp_npy_read_header(file, &header, err));
    return qdp_npy_open_array(file, &header, out, err);
}
