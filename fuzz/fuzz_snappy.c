/* Holds the Snappy decoder against one that takes a byte at a time. */
#include <stdlib.h>

#include "harness.h"
#include "sources/codec/bytes.h"
#include "sources/codec/codec.h"
#include "sources/codec/snappy.h"

static size_t take(qdp_bytes *in, size_t bytes, bool *intact) {
    size_t value = 0;
    *intact &= (int64_t)bytes <= qdp_bytes_left(in);
    for (size_t i = 0; *intact && i < bytes; i++) value |= (size_t)*in->at++ << 8 * i;
    return value;
}

static bool decode_slowly(qdp_bytes in, uint8_t *out, size_t size) {
    bool intact = true;
    for (size_t done = 0; intact && done < size;) {
        size_t tag = take(&in, 1, &intact), kind = tag % 4, length = tag / 4 + 1, offset = 0;
        if (kind == 0 && length > 60) length = take(&in, length - 60, &intact) + 1;
        if (kind == 1) length = tag / 4 % 8 + 4;
        if (kind != 0)
            offset = kind == 1 ? tag / 32 * 256 + take(&in, 1, &intact) : take(&in, 2 * kind - 2, &intact);
        if (length > size - done || offset > done || (kind != 0 && offset == 0)) return false;
        for (; length; length--, done++)
            out[done] = kind ? out[done - offset] : (uint8_t)take(&in, 1, &intact);
    }
    return intact && in.at == in.end;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    qdp_bytes body = {data, data + size};
    uint64_t claimed;
    if (!qdp_bytes_varint(&body, &claimed) || body.at - data > QDP_SNAPPY_PREAMBLE || claimed == 0 ||
        qdp_codec_check_size(QDP_CODEC_SNAPPY, (int64_t)size, (int64_t)claimed, NULL))
        return 0;
    uint8_t *fast = malloc(claimed), *slow = malloc(claimed);
    bool intact = !qdp_decompress(QDP_CODEC_SNAPPY, data, size, fast, claimed, NULL, NULL);
    if (intact != decode_slowly(body, slow, claimed) || (intact && memcmp(fast, slow, claimed) != 0)) abort();

    size_t left = (size_t)qdp_bytes_left(&body), skipped = qdp_snappy_skip_fragment(body.at, left);
    size_t used =
        claimed < QDP_SNAPPY_FRAGMENT ? 0 : qdp_snappy_decode(body.at, left, fast, QDP_SNAPPY_FRAGMENT);
    if (used && used != skipped) abort();
    free(fast);
    free(slow);
    return 0;
}
