/* Snappy's raw format: the decompressed size, then a series of literals and copies.
 *
 * Nearly every compressor works on 64 KiB of input at a time, so that each such fragment of the output can be
 * decoded, or stepped over, without the others. The format does not promise it. */
#ifndef QDP_SOURCES_CODEC_SNAPPY_H
#define QDP_SOURCES_CODEC_SNAPPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QDP_SNAPPY_PREAMBLE = 5, /* the most bytes that the size takes */
    QDP_SNAPPY_FRAGMENT = 1 << 16,
    QDP_SNAPPY_FRAGMENT_INPUT =
        QDP_SNAPPY_FRAGMENT + QDP_SNAPPY_FRAGMENT / 6 + 32, /* the most that one needs */
    QDP_SNAPPY_LITERAL_HEADER = 3,
    QDP_SNAPPY_LITERAL_INPUT = QDP_SNAPPY_FRAGMENT + QDP_SNAPPY_LITERAL_HEADER
};

/* These three return the input bytes that they used, or 0 on failure, and touch nothing outside their ranges.
 */

/* Fails unless the stream says that it holds `out_bytes`. */
size_t qdp_snappy_preamble(const uint8_t *in, size_t in_bytes, size_t out_bytes);
/* Decodes `out_bytes`, which is above 0. Fails if an element crosses either end of the output, which for a
 * fragment means that the stream must be decoded whole. */
size_t qdp_snappy_decode(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes);
/* Steps over a fragment. Fails if an element crosses its end. */
size_t qdp_snappy_skip_fragment(const uint8_t *in, size_t in_bytes);

/* Whether the fragment that starts with these QDP_SNAPPY_LITERAL_HEADER bytes is a single literal. */
static inline bool qdp_snappy_fragment_is_literal(const uint8_t *in) {
    return in[0] == 61 << 2 && in[1] == 0xFF && in[2] == 0xFF;
}

#endif
