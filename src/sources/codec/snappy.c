#include "sources/codec/snappy.h"

#include <string.h>

#include "sources/codec/bytes.h"

enum { LITERAL, COPY_1, COPY_2, COPY_4 };

enum {
    LONGEST_SHORT = 64,        /* of an element whose length is in its tag */
    SLACK = 2 * LONGEST_SHORT, /* the fast loop stays this far from the ends */
    UNUSUAL = 255              /* a length that sends an element to the careful path */
};

/* For each tag, the length in the low byte and the part of the offset that the tag holds above it. A literal
 * poses as a copy from 256 bytes back, so that one test finds all elements that need care. */
#define ENTRY(t)                                                                                             \
    ((t) % 4 == COPY_1                 ? ((t) / 4 % 8 + 4) | (t) / 32 << 8                                   \
     : (t) % 4 == COPY_2               ? (t) / 4 + 1                                                         \
     : (t) % 4 == LITERAL && (t) < 240 ? ((t) / 4 + 1) | 1 << 8                                              \
                                       : UNUSUAL)
#define ENTRIES_4(t) ENTRY(t), ENTRY((t) + 1), ENTRY((t) + 2), ENTRY((t) + 3)
#define ENTRIES_16(t) ENTRIES_4(t), ENTRIES_4((t) + 4), ENTRIES_4((t) + 8), ENTRIES_4((t) + 12)
#define ENTRIES_64(t) ENTRIES_16(t), ENTRIES_16((t) + 16), ENTRIES_16((t) + 32), ENTRIES_16((t) + 48)
static const uint16_t entries[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128), ENTRIES_64(192)};

typedef struct {
    size_t length, offset;
    const uint8_t *literal; /* NULL for a copy */
} element;

/* Returns where the next element starts, or NULL if this one is cut short. */
static inline const uint8_t *parse(const uint8_t *in, const uint8_t *end, element *e) {
    if (in == end) return NULL;
    size_t tag = *in++, kind = tag & 3, upper = tag >> 2, trailer = 0;
    size_t extra = kind == LITERAL ? (upper < 60 ? 0 : upper - 59) : kind == COPY_4 ? 4 : kind;
    if (extra > (size_t)(end - in)) return NULL;
    for (size_t i = 0; i < extra; i++) trailer |= (size_t)*in++ << 8 * i;
    if (kind == LITERAL) {
        *e = (element){.length = (extra ? trailer : upper) + 1, .literal = in};
        return e->length <= (size_t)(end - in) ? in + e->length : NULL;
    }
    if (kind == COPY_1)
        *e = (element){.length = upper % 8 + 4, .offset = upper / 8 << 8 | trailer};
    else
        *e = (element){.length = upper + 1, .offset = trailer};
    return in;
}

/* A copy that may overlap its own output, and so repeat it. */
static inline void copy_back(uint8_t *out, size_t room, size_t offset, size_t length) {
    const uint8_t *from = out - offset;
    if (room < length + 8) {
        for (size_t i = 0; i < length; i++) out[i] = from[i];
    } else if (offset >= 8) {
        for (size_t i = 0; i < length; i += 8) memcpy(out + i, from + i, 8);
    } else {
        static const uint8_t whole_periods[8] = {0, 8, 8, 6, 8, 5, 6, 7};
        uint64_t pattern = qdp_load64(from) & ((UINT64_C(1) << 8 * offset) - 1);
        for (size_t bits = 8 * offset; bits < 64; bits *= 2) pattern |= pattern << bits;
        for (size_t i = 0; i < length; i += whole_periods[offset]) memcpy(out + i, &pattern, 8);
    }
}

static inline void move_32(uint8_t *to, const uint8_t *from) {
    uint8_t low[16], high[16];
    memcpy(low, from, 16);
    memcpy(high, from + 16, 16);
    memcpy(to, low, 16);
    memcpy(to + 16, high, 16);
}

/* `a` for a literal and `b` for a copy. The two alternate at random, so a branch would often be mispredicted.
 */
static inline uintptr_t choose(size_t kind, uintptr_t a, uintptr_t b) {
    __asm__("" : "+r"(a), "+r"(b));
    return kind == LITERAL ? a : b;
}

/* The input that an element takes, unless it is UNUSUAL. */
static inline size_t short_size(size_t tag) { return choose(tag & 3, (tag >> 2) + 2, (tag & 3) + 1); }

size_t qdp_snappy_preamble(const uint8_t *in, size_t in_bytes, size_t out_bytes) {
    qdp_bytes rest = {in, in + (in_bytes < QDP_SNAPPY_PREAMBLE ? in_bytes : QDP_SNAPPY_PREAMBLE)};
    uint64_t size;
    return qdp_bytes_varint(&rest, &size) && size == out_bytes ? (size_t)(rest.at - in) : 0;
}

size_t qdp_snappy_decode(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    static const uint16_t offset_masks[4] = {0, 0xFF, 0xFFFF, 0};
    const uint8_t *at = in, *end = in + in_bytes, *fast_end = in_bytes > SLACK ? end - SLACK : in;
    size_t done = 0, fast_bytes = out_bytes > SLACK ? out_bytes - SLACK : 0;
    while (done < out_bytes) {
        while (at < fast_end && done < fast_bytes) {
            size_t tag = *at, length = entries[tag] & 0xFF;
            size_t offset = (entries[tag] & 0xFF00U) | (qdp_load32(at + 1) & offset_masks[tag & 3]);
            if (offset < length || offset > done) break;
            const uint8_t *from =
                (const uint8_t *)choose(tag & 3, (uintptr_t)(at + 1), (uintptr_t)(out + done - offset));
            move_32(out + done, from);
            if (length > 32) move_32(out + done + 32, from + 32);
            done += length;
            at += short_size(tag);
        }
        element e;
        if (!(at = parse(at, end, &e)) || e.length > out_bytes - done) return 0;
        if (e.literal)
            memcpy(out + done, e.literal, e.length);
        else if (e.offset > 0 && e.offset <= done)
            copy_back(out + done, out_bytes - done, e.offset, e.length);
        else
            return 0;
        done += e.length;
    }
    return (size_t)(at - in);
}

size_t qdp_snappy_skip_fragment(const uint8_t *in, size_t in_bytes) {
    const uint8_t *at = in, *end = in + in_bytes;
    size_t done = 0;
    while (done < QDP_SNAPPY_FRAGMENT) {
        element e;
        if (end - at > SLACK && (e.length = entries[*at] & 0xFF) != UNUSUAL)
            at += short_size(*at);
        else if (!(at = parse(at, end, &e)))
            return 0;
        done += e.length;
    }
    return done == QDP_SNAPPY_FRAGMENT ? (size_t)(at - in) : 0;
}
