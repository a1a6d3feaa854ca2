#include "sources/codec/codec.h"

#include <limits.h>

#include "base/alloc.h"
#include "sources/codec/libraries.h"
#include "sources/codec/snappy.h"
#include "sources/limits.h"

typedef struct {
    const uint8_t *in;
    size_t in_bytes;
    uint8_t *out;
    size_t out_bytes;
    qdp_scratch *scratch;
    qdp_error *err;
} task;

/* Each of these sets *intact if the data held exactly the output. A status is for other failures. */
typedef qdp_status decompress_fn(const task *t, bool *intact);

static qdp_status copy_plain(const task *t, bool *intact) {
    *intact = t->in_bytes == t->out_bytes;
    if (*intact) memcpy(t->out, t->in, t->out_bytes);
    return QDP_OK;
}

static qdp_status decompress_snappy(const task *t, bool *intact) {
    size_t preamble = qdp_snappy_preamble(t->in, t->in_bytes, t->out_bytes), rest = t->in_bytes - preamble;
    *intact = preamble && rest && qdp_snappy_decode(t->in + preamble, rest, t->out, t->out_bytes) == rest;
    return QDP_OK;
}

static qdp_status decompress_gzip(const task *t, bool *intact) {
    const qdp_zlib *zlib;
    QDP_TRY(qdp_zlib_get(&zlib, t->err));
    if (t->in_bytes > UINT_MAX || t->out_bytes > UINT_MAX) return QDP_OK;
    qdp_zlib_stream stream = {.next_in = t->in,
                              .avail_in = (unsigned)t->in_bytes,
                              .next_out = t->out,
                              .avail_out = (unsigned)t->out_bytes};
    if (!qdp_zlib_begin(zlib, &stream))
        return qdp_fail(t->err, QDP_ERR_MEMORY, "cannot allocate a gzip decoder");
    int result;
    do result = zlib->inflate(&stream, 0);
    while (result == QDP_ZLIB_END && stream.avail_in && zlib->inflateReset(&stream) == QDP_ZLIB_OK);
    *intact = result == QDP_ZLIB_END && stream.avail_out == 0;
    zlib->inflateEnd(&stream);
    return QDP_OK;
}

static qdp_status decompress_brotli(const task *t, bool *intact) {
    const qdp_brotli *brotli;
    QDP_TRY(qdp_brotli_get(&brotli, t->err));
    size_t size = t->out_bytes;
    *intact = brotli->BrotliDecoderDecompress(t->in_bytes, t->in, &size, t->out) == QDP_BROTLI_SUCCESS &&
              size == t->out_bytes;
    return QDP_OK;
}

static void destroy_zstd(void *context) {
    const qdp_zstd *zstd;
    if (!qdp_zstd_get(&zstd, NULL)) zstd->ZSTD_freeDCtx(context);
}

static qdp_status decompress_zstd(const task *t, bool *intact) {
    const qdp_zstd *zstd;
    QDP_TRY(qdp_zstd_get(&zstd, t->err));
    void **context = &t->scratch->objects[QDP_OBJECT_ZSTD].object;
    t->scratch->objects[QDP_OBJECT_ZSTD].destroy = destroy_zstd;
    if (!*context && !(*context = zstd->ZSTD_createDCtx()))
        return qdp_fail(t->err, QDP_ERR_MEMORY, "cannot allocate a zstd decoder");
    *intact = zstd->ZSTD_decompressDCtx(*context, t->out, t->out_bytes, t->in, t->in_bytes) == t->out_bytes;
    return QDP_OK;
}

static void destroy_lz4(void *context) {
    const qdp_lz4 *lz4;
    if (!qdp_lz4_get(&lz4, NULL)) lz4->LZ4F_freeDecompressionContext(context);
}

static qdp_status decompress_lz4_frame(const task *t, bool *intact) {
    const qdp_lz4 *lz4;
    QDP_TRY(qdp_lz4_get(&lz4, t->err));
    void **context = &t->scratch->objects[QDP_OBJECT_LZ4].object;
    t->scratch->objects[QDP_OBJECT_LZ4].destroy = destroy_lz4;
    if (!*context && lz4->LZ4F_isError(lz4->LZ4F_createDecompressionContext(context, QDP_LZ4F_VERSION)))
        return qdp_fail(t->err, QDP_ERR_MEMORY, "cannot allocate an LZ4 decoder");
    lz4->LZ4F_resetDecompressionContext(*context);
    size_t read = 0, written = 0, wanted = 1;
    while (read < t->in_bytes) {
        size_t bytes = t->in_bytes - read, room = t->out_bytes - written;
        wanted = lz4->LZ4F_decompress(*context, t->out + written, &room, t->in + read, &bytes, NULL);
        if (lz4->LZ4F_isError(wanted) || bytes + room == 0) return QDP_OK;
        read += bytes;
        written += room;
    }
    *intact = wanted == 0 && written == t->out_bytes;
    return QDP_OK;
}

/* The bytes that a block held, or a negative number. */
static int lz4_block(const qdp_lz4 *lz4, const uint8_t *in, size_t bytes, uint8_t *out, size_t room) {
    if (bytes > INT_MAX || room > INT_MAX) return -1;
    return lz4->LZ4_decompress_safe(in, out, (int)bytes, (int)room);
}

static qdp_status decompress_lz4_raw(const task *t, bool *intact) {
    const qdp_lz4 *lz4;
    QDP_TRY(qdp_lz4_get(&lz4, t->err));
    *intact = lz4_block(lz4, t->in, t->in_bytes, t->out, t->out_bytes) == (int64_t)t->out_bytes;
    return QDP_OK;
}

static bool take_big_endian(const task *t, size_t *read, size_t *value) {
    if (t->in_bytes - *read < 4) return false;
    const uint8_t *at = t->in + *read;
    *value = (size_t)at[0] << 24 | (size_t)at[1] << 16 | (size_t)at[2] << 8 | at[3];
    *read += 4;
    return true;
}

/* Hadoop gives the plain size of each group, and then the group's blocks, each behind its own size. */
static bool read_hadoop_groups(const qdp_lz4 *lz4, const task *t) {
    size_t read = 0, written = 0, left, bytes;
    while (take_big_endian(t, &read, &left)) {
        if (left > t->out_bytes - written) return false;
        while (left) {
            if (!take_big_endian(t, &read, &bytes) || bytes > t->in_bytes - read) return false;
            int size = lz4_block(lz4, t->in + read, bytes, t->out + written, left);
            if (size < 0) return false;
            read += bytes;
            written += (size_t)size;
            left -= (size_t)size;
        }
    }
    return read == t->in_bytes && written == t->out_bytes;
}

static qdp_status decompress_lz4_hadoop(const task *t, bool *intact) {
    const qdp_lz4 *lz4;
    QDP_TRY(qdp_lz4_get(&lz4, t->err));
    *intact = read_hadoop_groups(lz4, t);
    if (!*intact) QDP_TRY(decompress_lz4_raw(t, intact));
    return *intact ? QDP_OK : decompress_lz4_frame(t, intact);
}

static const struct {
    const char *name;
    int64_t expansion; /* the most output that the format can describe, per byte of input */
    decompress_fn *run;
} codecs[] = {
    [QDP_CODEC_NONE] = {"uncompressed", 1, copy_plain},
    [QDP_CODEC_SNAPPY] = {"Snappy", 22, decompress_snappy},
    [QDP_CODEC_GZIP] = {"gzip", 1032, decompress_gzip},
    [QDP_CODEC_BROTLI] = {"Brotli", 1 << 21, decompress_brotli},
    [QDP_CODEC_ZSTD] = {"zstd", 1 << 15, decompress_zstd},
    [QDP_CODEC_LZ4_FRAME] = {"LZ4", 255, decompress_lz4_frame},
    [QDP_CODEC_LZ4_RAW] = {"LZ4", 255, decompress_lz4_raw},
    [QDP_CODEC_LZ4_HADOOP] = {"LZ4", 255, decompress_lz4_hadoop},
};

qdp_status qdp_codec_check_size(qdp_codec codec, int64_t in_bytes, int64_t out_bytes, qdp_error *err) {
    if (out_bytes > QDP_LIMIT_DECOMPRESSED_BYTES)
        return qdp_fail(err, QDP_ERR_DATA,
                        "a block claims a decompressed size of %" PRId64 " bytes; the limit is %" PRId64,
                        out_bytes, QDP_LIMIT_DECOMPRESSED_BYTES);
    if (in_bytes < 0 || out_bytes < 0 || qdp_ceil_div(out_bytes, codecs[codec].expansion) > in_bytes)
        return qdp_fail(err, QDP_ERR_DATA,
                        "corrupt data: %" PRId64 " %s bytes cannot hold the claimed size of %" PRId64,
                        in_bytes, codecs[codec].name, out_bytes);
    return QDP_OK;
}

qdp_status qdp_decompress(qdp_codec codec, const void *in, size_t in_bytes, void *out, size_t out_bytes,
                          qdp_scratch *scratch, qdp_error *err) {
    if (out_bytes == 0) return QDP_OK; /* writers disagree on how to compress nothing */
    bool intact = false;
    QDP_TRY(codecs[codec].run(&(task){in, in_bytes, out, out_bytes, scratch, err}, &intact));
    if (intact) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "corrupt %s data: it does not decompress to the stated %zu bytes",
                    codecs[codec].name, out_bytes);
}
