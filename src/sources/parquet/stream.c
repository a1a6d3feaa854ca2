/* Reads a page's stored bytes and decompresses them: Snappy a fragment at a time, and its literals straight
 * to their place. */
#include "sources/parquet/stream.h"

#include "sources/codec/crc32.h"
#include "sources/codec/flow.h"
#include "sources/codec/snappy.h"
#include "sources/parquet/input.h"

_Static_assert((int)QDP_PQ_BUFFER_STORED < (int)QDP_SCRATCH_ADAPTER, "a format has only so many buffers");

enum {
    FRAGMENT = QDP_SNAPPY_FRAGMENT,
    READ_AHEAD = 4 * QDP_SNAPPY_LITERAL_INPUT + QDP_SNAPPY_PREAMBLE, /* stays in the second-level cache */
    CHECKSUM_STEP = 2 * QDP_MIB,
    LARGEST_WHOLE = 4 * QDP_MIB,     /* larger pages flow, if their codec can */
    LARGEST_GLANCED = 256 * QDP_KIB, /* the same where only the start is wanted */
    /* A page that claims more, at a ratio beyond gzip's, is measured before anything is allocated for it. */
    LARGEST_TRUSTED = 64 * QDP_MIB,
    HIGHEST_TRUSTED_RATIO = 1032
};

qdp_status qdp_pq_stream_buffer(qdp_pq_stream *s, int index, int64_t bytes, uint8_t **out, qdp_error *err) {
    *out = qdp_scratch_get(s->own, index, (size_t)bytes + QDP_PQ_SLACK);
    return *out ? QDP_OK : qdp_fail_alloc(err, bytes);
}

qdp_status qdp_pq_stream_require(const qdp_pq_stream *s, int64_t bytes, qdp_error *err) {
    return bytes <= qdp_pq_stream_left(s) ? QDP_OK
                                          : qdp_pq_corrupt(err, "a page is too short for its contents");
}

/* Gives the stored bytes from `offset` on: at least `needed`, unless the page ends first. If it has to read,
 * it reads `wanted`. */
static qdp_status borrow_stored(qdp_pq_stream *s, int64_t offset, int64_t needed, int64_t wanted,
                                qdp_bytes *out, qdp_error *err) {
    uint8_t *held = s->work->buffers[QDP_PQ_BUFFER_STORED].memory;
    if (s->held_from == s->held_to || offset < s->held_from ||
        qdp_min(offset + needed, s->page_bytes) > s->held_to) {
        int64_t bytes = qdp_min(qdp_max(needed, wanted), s->page_bytes - offset);
        /* What is held of them stays. A fragment may use few of the bytes that it needs at hand. */
        bool has_room = s->work->buffers[QDP_PQ_BUFFER_STORED].bytes >= (size_t)bytes;
        int64_t kept = has_room && offset >= s->held_from ? qdp_max(s->held_to - offset, 0) : 0;
        if (kept) memmove(held, held + (offset - s->held_from), (size_t)kept);
        s->held_from = s->held_to = offset;
        if (!(held = qdp_scratch_get(s->work, QDP_PQ_BUFFER_STORED, (size_t)bytes)))
            return qdp_fail_alloc(err, bytes);
        QDP_TRY(qdp_pq_input_read(s->input, s->page_offset + offset + kept, bytes - kept, held + kept, err));
        s->held_to += bytes;
    }
    *out = (qdp_bytes){held + (offset - s->held_from), held + (s->held_to - s->held_from)};
    return QDP_OK;
}

qdp_status qdp_pq_stream_read_stored(qdp_pq_stream *s, int64_t offset, int64_t bytes, void *out,
                                     qdp_error *err) {
    if (bytes == 0 || offset < s->held_from || offset + bytes > s->held_to)
        return qdp_pq_input_read(s->input, s->page_offset + offset, bytes, out, err);
    qdp_bytes stored;
    QDP_TRY(borrow_stored(s, offset, bytes, 0, &stored, err));
    memcpy(out, stored.at, (size_t)bytes);
    return QDP_OK;
}

static qdp_status verify_checksum(qdp_pq_stream *s, uint32_t stated, qdp_error *err) {
    uint32_t crc = 0;
    qdp_bytes part;
    for (int64_t offset = 0; offset < s->page_bytes; offset += qdp_bytes_left(&part)) {
        QDP_TRY(borrow_stored(s, offset, 1, CHECKSUM_STEP, &part, err));
        crc = qdp_crc32(crc, part.at, (size_t)qdp_bytes_left(&part));
    }
    if (crc == stated) return QDP_OK;
    return qdp_pq_corrupt(err, "the page at byte %" PRId64 " does not match its CRC checksum",
                          s->page_offset);
}

static qdp_status decompress_all(qdp_pq_stream *s, void *out, qdp_error *err) {
    int64_t bytes = s->page_bytes - s->body;
    if (s->codec == QDP_CODEC_NONE) return qdp_pq_stream_read_stored(s, s->body, bytes, out, err);
    qdp_bytes stored;
    QDP_TRY(borrow_stored(s, s->body, bytes, 0, &stored, err));
    return qdp_decompress(s->codec, stored.at, (size_t)bytes, out, (size_t)s->size, s->work, err);
}

qdp_status qdp_pq_stream_fill_all(qdp_pq_stream *s, qdp_error *err) {
    if (s->made == s->size) return QDP_OK;
    int64_t left = qdp_pq_stream_left(s);
    uint8_t *page;
    QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_PAGE, s->size, &page, err));
    QDP_TRY(decompress_all(s, page, err));
    s->ready = (qdp_bytes){page + s->size - left, page + s->size};
    s->made = s->size;
    s->by_fragment = false;
    return QDP_OK;
}

static size_t fragment_spot(int64_t offset) { return (size_t)(offset / FRAGMENT % 4); }

static void pass_snappy_fragment(qdp_pq_stream *s, size_t stored, int64_t bytes) {
    s->used += (int64_t)stored;
    s->made += bytes;
    if (bytes == FRAGMENT) s->fragment_starts[fragment_spot(s->made)] = s->used;
}

/* Moves past the preamble if it comes next, and finds out whether the next fragment is one literal. */
static qdp_status peek_snappy_fragment(qdp_pq_stream *s, int64_t wanted, bool *is_literal, qdp_error *err) {
    qdp_bytes stored;
    if (s->used == s->body) {
        QDP_TRY(borrow_stored(s, s->used, QDP_SNAPPY_PREAMBLE, wanted, &stored, err));
        size_t preamble = qdp_snappy_preamble(stored.at, (size_t)qdp_bytes_left(&stored), (size_t)s->size);
        if (!preamble) return qdp_pq_corrupt(err, "a page's Snappy data is not of the stated size");
        s->used += (int64_t)preamble;
        s->fragment_starts[0] = s->used;
    }
    QDP_TRY(borrow_stored(s, s->used, QDP_SNAPPY_LITERAL_HEADER, wanted, &stored, err));
    *is_literal =
        s->page_bytes - s->used >= QDP_SNAPPY_LITERAL_INPUT && qdp_snappy_fragment_is_literal(stored.at);
    return QDP_OK;
}

/* Reads fragments that are one literal each, as noise is, straight to their place. Each read also takes the
 * next fragment's header, where there is room for that fragment. */
static qdp_status read_literals(qdp_pq_stream *s, uint8_t *out, int64_t room, int64_t *made, qdp_error *err) {
    for (bool goes_on = true; goes_on; goes_on = goes_on && qdp_snappy_fragment_is_literal(out + *made)) {
        goes_on = room - *made >= 2 * FRAGMENT && s->page_bytes - s->used >= 2 * QDP_SNAPPY_LITERAL_INPUT;
        QDP_TRY(qdp_pq_input_read(s->input, s->page_offset + s->used + QDP_SNAPPY_LITERAL_HEADER,
                                  goes_on ? QDP_SNAPPY_LITERAL_INPUT : FRAGMENT, out + *made, err));
        pass_snappy_fragment(s, QDP_SNAPPY_LITERAL_INPUT, FRAGMENT);
        *made += FRAGMENT;
    }
    return QDP_OK;
}

/* A fragment that does not stand alone sends us to the whole page, which also tells if the data is corrupt.
 */
static qdp_status make_snappy(qdp_pq_stream *s, uint8_t *out, int64_t room, int64_t *made, qdp_error *err) {
    int64_t bytes = qdp_min(FRAGMENT, s->size - s->made);
    bool is_noise = s->size > FRAGMENT && s->page_bytes - s->body > s->size - s->size / 32, is_literal;
    int64_t wanted = !is_noise && (room > FRAGMENT || s->own == s->work)
                         ? READ_AHEAD
                         : QDP_SNAPPY_FRAGMENT_INPUT + QDP_SNAPPY_PREAMBLE;
    qdp_bytes stored;
    QDP_TRY(peek_snappy_fragment(s, is_noise ? QDP_SNAPPY_PREAMBLE + QDP_SNAPPY_LITERAL_HEADER : wanted,
                                 &is_literal, err));
    if (is_literal && bytes == FRAGMENT && s->used + QDP_SNAPPY_LITERAL_INPUT > s->held_to)
        return read_literals(s, out, room, made, err);
    QDP_TRY(borrow_stored(s, s->used, is_literal ? QDP_SNAPPY_LITERAL_INPUT : QDP_SNAPPY_FRAGMENT_INPUT,
                          wanted, &stored, err));
    size_t used = qdp_snappy_decode(stored.at, (size_t)qdp_bytes_left(&stored), out, (size_t)bytes);
    if (!used) return qdp_pq_stream_fill_all(s, err);
    pass_snappy_fragment(s, used, bytes);
    *made = bytes;
    return QDP_OK;
}

static qdp_status skip_snappy_fragment(qdp_pq_stream *s, qdp_error *err) {
    size_t used = QDP_SNAPPY_LITERAL_INPUT;
    bool is_literal;
    QDP_TRY(peek_snappy_fragment(s, 0, &is_literal, err));
    if (!is_literal) {
        qdp_bytes stored;
        QDP_TRY(borrow_stored(s, s->used, QDP_SNAPPY_FRAGMENT_INPUT, READ_AHEAD, &stored, err));
        if (!(used = qdp_snappy_skip_fragment(stored.at, (size_t)qdp_bytes_left(&stored))))
            return qdp_pq_stream_fill_all(s, err);
    }
    pass_snappy_fragment(s, used, FRAGMENT);
    return QDP_OK;
}

static qdp_status make_flow(qdp_pq_stream *s, uint8_t *out, int64_t room, int64_t *made, qdp_error *err) {
    qdp_bytes stored;
    size_t written;
    QDP_TRY(borrow_stored(s, s->used, 1, FRAGMENT, &stored, err));
    const uint8_t *start = stored.at;
    QDP_TRY(qdp_flow_step(s->own, &stored, out, (size_t)room, &written, err));
    s->used += stored.at - start;
    s->made += *made = (int64_t)written;
    return QDP_OK;
}

/* Writes the next *made bytes of the page, which may be none. `room` is a fragment or more, or all that is
 * left. */
static qdp_status make(qdp_pq_stream *s, uint8_t *out, int64_t room, int64_t *made, qdp_error *err) {
    *made = 0;
    if (!s->by_fragment && room < s->size) return qdp_pq_stream_fill_all(s, err);
    if (!s->by_fragment)
        QDP_TRY(decompress_all(s, out, err));
    else if (s->codec == QDP_CODEC_NONE)
        QDP_TRY(qdp_pq_stream_read_stored(s, s->body + s->made, room, out, err));
    else
        return (s->codec == QDP_CODEC_SNAPPY ? make_snappy : make_flow)(s, out, room, made, err);
    s->made += *made = room;
    return QDP_OK;
}

qdp_status qdp_pq_stream_fill(qdp_pq_stream *s, int64_t bytes, qdp_error *err) {
    while (qdp_bytes_left(&s->ready) < bytes && s->made < s->size) {
        int64_t kept = qdp_bytes_left(&s->ready), made;
        uint8_t *fragment;
        QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_FRAGMENT,
                                     qdp_min(s->size, FRAGMENT + QDP_PQ_MOST_READY), &fragment, err));
        memmove(fragment, s->ready.at, (size_t)kept);
        s->ready = (qdp_bytes){fragment, fragment + kept};
        QDP_TRY(make(s, fragment + kept, qdp_min(FRAGMENT, s->size - s->made), &made, err));
        s->ready.end += made;
    }
    return QDP_OK;
}

qdp_status qdp_pq_stream_read(qdp_pq_stream *s, int64_t bytes, void *out, qdp_error *err) {
    QDP_TRY(qdp_pq_stream_require(s, bytes, err));
    for (int64_t done = 0, count; done < bytes; done += count) {
        if ((count = qdp_min(bytes - done, qdp_bytes_left(&s->ready)))) {
            memcpy((uint8_t *)out + done, s->ready.at, (size_t)count);
            s->ready.at += count;
        } else if (bytes - done >= qdp_min(FRAGMENT, s->size - s->made)) {
            QDP_TRY(make(s, (uint8_t *)out + done, bytes - done, &count, err));
        } else {
            QDP_TRY(qdp_pq_stream_fill(s, 1, err));
        }
    }
    return QDP_OK;
}

qdp_status qdp_pq_stream_skip(qdp_pq_stream *s, int64_t bytes, qdp_error *err) {
    QDP_TRY(qdp_pq_stream_require(s, bytes, err));
    int64_t target = s->size - qdp_pq_stream_left(s) + bytes;
    while (s->made < target) {
        s->ready.at = s->ready.end;
        if (s->by_fragment && s->codec == QDP_CODEC_NONE)
            s->made = target;
        else if (s->by_fragment && s->codec == QDP_CODEC_SNAPPY && target - s->made >= FRAGMENT)
            QDP_TRY(skip_snappy_fragment(s, err));
        else
            QDP_TRY(qdp_pq_stream_fill(s, 1, err));
    }
    s->ready.at = s->ready.end - (s->made - target);
    return QDP_OK;
}

static qdp_status start_over(qdp_pq_stream *s, qdp_error *err) {
    static const uint8_t nothing[QDP_PQ_SLACK];
    s->ready = (qdp_bytes){nothing, nothing};
    s->made = 0;
    s->used = s->fragment_starts[0] = s->body;
    return s->by_fragment && qdp_codec_flows(s->codec) ? qdp_flow_begin(s->codec, s->own, err) : QDP_OK;
}

qdp_status qdp_pq_stream_open(qdp_pq_stream *s, qdp_pq_input *input, qdp_codec codec, const qdp_pq_page *page,
                              qdp_error *err) {
    s->input = input;
    s->codec = page->is_compressed ? codec : QDP_CODEC_NONE;
    s->page_offset = page->offset;
    s->page_bytes = page->stored_bytes;
    s->body = (int64_t)page->level_bytes[0] + page->level_bytes[1];
    s->size = page->bytes - s->body;
    s->held_from = s->held_to = 0;
    s->by_fragment = qdp_pq_stream_can_jump(codec, page) ||
                     (qdp_codec_flows(codec) && s->size > (s->wants_start ? LARGEST_GLANCED : LARGEST_WHOLE));
    QDP_TRY(qdp_codec_check_size(s->codec, s->page_bytes - s->body, s->size, err));
    if (page->has_crc) QDP_TRY(verify_checksum(s, page->crc, err));
    if (page->level_bytes[0] && page->level_bytes[1] && s->body <= FRAGMENT) /* one read for both */
        QDP_TRY(borrow_stored(s, 0, s->body, 0, &(qdp_bytes){0}, err));
    QDP_TRY(start_over(s, err));
    if (s->size <= LARGEST_TRUSTED || s->size / HIGHEST_TRUSTED_RATIO <= s->page_bytes) return QDP_OK;
    QDP_TRY(qdp_pq_stream_skip(s, s->size, err));
    return start_over(s, err);
}

qdp_pq_stream_waypoint qdp_pq_stream_tell(const qdp_pq_stream *s) {
    int64_t offset = s->size - qdp_pq_stream_left(s);
    return (qdp_pq_stream_waypoint){offset, s->by_fragment ? s->fragment_starts[fragment_spot(offset)] : -1};
}

qdp_status qdp_pq_stream_jump(qdp_pq_stream *s, qdp_pq_stream_waypoint waypoint, qdp_error *err) {
    int64_t fragment = waypoint.offset - waypoint.offset % FRAGMENT;
    if (waypoint.fragment_start < 0) {
        QDP_TRY(qdp_pq_stream_fill_all(s, err));
    } else if (s->codec == QDP_CODEC_SNAPPY && fragment > s->made) {
        s->ready.at = s->ready.end;
        s->made = fragment;
        s->used = s->fragment_starts[fragment_spot(fragment)] = waypoint.fragment_start;
    }
    return qdp_pq_stream_skip(s, waypoint.offset - qdp_pq_stream_tell(s).offset, err);
}
