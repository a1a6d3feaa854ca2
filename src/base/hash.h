/* Hashes for shuffling, class tables, fingerprints and shots. Orders and checkpoints depend on their values,
 * so a change here needs a new checkpoint version. */
#ifndef QDP_BASE_HASH_H
#define QDP_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#include "base/inline.h"

/* Adds a word to a hash, with the finalizer of SplitMix64. */
QDP_INLINE uint64_t qdp_hash_word(uint64_t hash, uint64_t word) {
    uint64_t x = hash * 0x9E3779B97F4A7C15U + word + 1;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

static inline uint64_t qdp_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const char *in = (const char *)bytes;
    uint64_t word;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, in + at, sizeof word);
        hash = qdp_hash_word(hash, word);
    }
    for (word = 0; at < size; at++) word = word << 8 | (unsigned char)in[at];
    return qdp_hash_word(qdp_hash_word(hash, word), size);
}

#endif
