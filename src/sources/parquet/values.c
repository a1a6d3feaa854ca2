#include "sources/parquet/values.h"

#include "base/dtype.h"
#include "sources/decimal.h"

enum { STEP = 1024 }; /* values that pass through the stack at once */

static qdp_status fail_values(qdp_error *err) {
    return qdp_pq_corrupt(err, "a page's values are malformed or too few");
}

static size_t entry_size(const qdp_pq_field *field) {
    return field->dtype ? qdp_dtype_size(field->dtype) : sizeof(qdp_bytes);
}

/* From values as they are stored. An integer's low bytes come first, so an integer dtype needs only the
 * stride. */
static void convert(const qdp_pq_field *field, const uint8_t *in, int64_t stride, int64_t count, void *out) {
    const qdp_pq_leaf *leaf = field->leaf;
    if (!leaf->is_decimal) {
        qdp_convert(field->dtype == QDP_FLOAT64 ? leaf->dtype : field->dtype, in, stride, count, field->dtype,
                    out);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        ((double *)out)[i] = qdp_decimal_from_bytes(in + i * stride, (size_t)leaf->size,
                                                    leaf->type == QDP_PQ_FIXED_BYTES, leaf->scale);
}

/* ---- Indices into a dictionary ---- */

/* Writes a byte for each if they fit one, and otherwise a uint32_t. With a NULL `out`, skips them. */
static qdp_status take_indices(qdp_pq_values *v, qdp_pq_stream *s, int64_t count, void *out, qdp_error *err) {
    for (int64_t done = 0, step; done < count; done += step) {
        QDP_TRY(qdp_pq_stream_fill(s, QDP_PQ_RLE_STEP, err));
        v->indices.in = s->ready;
        step = !out ? qdp_pq_rle_skip(&v->indices, count - done)
               : v->indices.bits > 8
                   ? qdp_pq_rle_read(&v->indices, count - done, (uint32_t *)out + done)
                   : qdp_pq_rle_read_bytes(&v->indices, count - done, (uint8_t *)out + done);
        if (step == 0 && v->indices.in.at == s->ready.at) return fail_values(err);
        s->ready = v->indices.in;
    }
    return QDP_OK;
}

static qdp_status read_indexed(qdp_pq_values *v, qdp_pq_stream *s, const uint8_t *entries, size_t size,
                               int64_t count, uint8_t *out, qdp_error *err) {
    uint32_t indices[STEP + QDP_PQ_RLE_EXCESS / sizeof(uint32_t)];
    QDP_TRY(take_indices(v, s, count, indices, err));
    if (qdp_pq_look_up((qdp_pq_dictionary){entries, v->dictionary.count}, size, indices, v->indices.bits,
                       count, out))
        return QDP_OK;
    return qdp_pq_corrupt(err, "a page refers past the end of its dictionary");
}

bool qdp_pq_values_are_narrow(const qdp_pq_values *v, const qdp_pq_field *field,
                              qdp_pq_narrow_dictionary *narrow) {
    if (v->encoding != QDP_PQ_DICTIONARY || v->dictionary.count > QDP_NARROW_VALUES) return false;
    if (narrow->origin != v->dictionary.entries) {
        narrow->origin = v->dictionary.entries;
        narrow->fits = qdp_narrow(field->dtype, narrow->origin, v->dictionary.count, narrow->entries);
    }
    return narrow->fits;
}

qdp_status qdp_pq_values_read_narrow(qdp_pq_values *v, qdp_pq_stream *s,
                                     const qdp_pq_narrow_dictionary *narrow, int64_t count, uint8_t *out,
                                     qdp_error *err) {
    for (int64_t done = 0; done < count; done += STEP)
        QDP_TRY(read_indexed(v, s, narrow->entries, 1, qdp_min(STEP, count - done), out + done, err));
    return QDP_OK;
}

static qdp_status open_indices(qdp_pq_values *v, qdp_pq_stream *s, qdp_error *err) {
    uint8_t bits = 0;
    if (qdp_pq_stream_left(s)) QDP_TRY(qdp_pq_stream_read(s, 1, &bits, err));
    v->indices = qdp_pq_rle_runs(s->ready, bits);
    return bits <= 32 ? QDP_OK : fail_values(err);
}

static qdp_status open_booleans(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                                qdp_error *err) {
    static const uint8_t bytes[] = {0, 1};
    static const double doubles[] = {0, 1};
    bool is_plain = v->encoding == QDP_PQ_PLAIN;
    v->encoding = QDP_PQ_DICTIONARY;
    v->dictionary = (qdp_pq_dictionary){field->dtype == QDP_BOOL ? bytes : (const uint8_t *)doubles, 2};
    v->indices = is_plain ? qdp_pq_rle_packed(s->ready, 1, count) : qdp_pq_rle_runs(s->ready, 1);
    return is_plain ? QDP_OK : qdp_pq_stream_skip(s, qdp_min(sizeof(uint32_t), qdp_pq_stream_left(s)), err);
}

/* ---- Byte arrays ---- */

static qdp_status take_bytes(qdp_pq_stream *s, uint64_t length, qdp_bytes *out, qdp_error *err) {
    if (length > (uint64_t)qdp_bytes_left(&s->ready)) return fail_values(err);
    *out = (qdp_bytes){s->ready.at, s->ready.at + length};
    s->ready.at = out->end;
    return QDP_OK;
}

static qdp_status next_string(qdp_pq_values *v, qdp_pq_stream *s, qdp_bytes *out, qdp_error *err) {
    uint64_t length, shared;
    if (v->encoding == QDP_PQ_PLAIN) {
        QDP_TRY(take_bytes(s, sizeof(uint32_t), out, err));
        return take_bytes(s, qdp_load32(out->at), out, err);
    }
    if (!qdp_pq_delta_read(&v->numbers, 1, &length)) return fail_values(err);
    QDP_TRY(take_bytes(s, length = (uint32_t)length, out, err));
    if (v->encoding == QDP_PQ_DELTA_LENGTHS) return QDP_OK;
    if (!qdp_pq_delta_read(&v->prefixes, 1, &shared) || (shared = (uint32_t)shared) > v->string_length)
        return fail_values(err);
    memcpy(v->string + shared, out->at, length);
    v->string_length = shared + length;
    *out = (qdp_bytes){v->string, v->string + v->string_length};
    return QDP_OK;
}

static bool begin_lengths(qdp_pq_delta *d, qdp_pq_stream *s) {
    return qdp_pq_delta_begin(d, s->ready) && qdp_pq_delta_rest(*d, &s->ready);
}

static qdp_status open_strings(qdp_pq_values *v, qdp_pq_stream *s, qdp_error *err) {
    if (v->encoding == QDP_PQ_DELTA_STRINGS) {
        /* No string is longer than all the suffixes together. */
        QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_STRING, qdp_pq_stream_left(s), &v->string, err));
        if (!begin_lengths(&v->prefixes, s)) return fail_values(err);
    }
    return v->encoding == QDP_PQ_PLAIN || begin_lengths(&v->numbers, s) ? QDP_OK : fail_values(err);
}

static qdp_status read_strings(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                               uint8_t *out, qdp_error *err) {
    const qdp_pq_leaf *leaf = field->leaf;
    for (int64_t i = 0; i < count; i++, out += entry_size(field)) {
        qdp_bytes string;
        QDP_TRY(next_string(v, s, &string, err));
        int64_t length = qdp_bytes_left(&string);
        if (!field->dtype)
            memcpy(out, &string, sizeof string);
        else if (leaf->size && length == leaf->size)
            convert(field, string.at, length, 1, out);
        else if (!leaf->size && length >= 1 && length <= QDP_DECIMAL_BYTES)
            *(double *)out = qdp_decimal_from_bytes(string.at, (size_t)length, true, leaf->scale);
        else
            return qdp_pq_corrupt(err, "a number is stored in %" PRId64 " bytes", length);
    }
    return QDP_OK;
}

/* ---- Numbers of a fixed size ---- */

static bool is_stored_as_wanted(const qdp_pq_field *field) {
    const qdp_pq_leaf *leaf = field->leaf;
    return !leaf->is_decimal && leaf->dtype == field->dtype && (size_t)leaf->size == entry_size(field);
}

static qdp_status read_plain(qdp_pq_stream *s, const qdp_pq_field *field, int64_t count, uint8_t *out,
                             qdp_error *err) {
    int64_t size = field->leaf->size;
    if (is_stored_as_wanted(field)) return qdp_pq_stream_read(s, count * size, out, err);
    QDP_TRY(qdp_pq_stream_require(s, count * size, err));
    for (int64_t done = 0, step; done < count; done += step) {
        QDP_TRY(qdp_pq_stream_fill(s, size, err));
        step = qdp_min(count - done, qdp_bytes_left(&s->ready) / size);
        convert(field, s->ready.at, size, step, out + (size_t)done * entry_size(field));
        s->ready.at += step * size;
    }
    return QDP_OK;
}

static qdp_status read_deltas(qdp_pq_values *v, const qdp_pq_field *field, int64_t count, void *out,
                              qdp_error *err) {
    uint64_t numbers[STEP];
    if (!qdp_pq_delta_read(&v->numbers, count, numbers)) return fail_values(err);
    convert(field, (const uint8_t *)numbers, sizeof *numbers, count, out);
    return QDP_OK;
}

__attribute__((always_inline)) static inline void join_as(const uint8_t *restrict in, int64_t stride,
                                                          int size, int64_t count, uint8_t *restrict out) {
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < size; k++) out[i * size + k] = in[k * stride + i];
}

static qdp_status read_split(qdp_pq_values *v, const qdp_pq_stream *s, const qdp_pq_field *field,
                             int64_t count, void *out, qdp_error *err) {
    if (count > v->split_count - v->split_done) return fail_values(err);
    uint8_t stored[STEP * QDP_DECIMAL_BYTES], *joined = is_stored_as_wanted(field) ? out : stored;
    const uint8_t *in = s->ready.at + v->split_done;
    switch (field->leaf->size) {
    case 2: join_as(in, v->split_count, 2, count, joined); break;
    case 4: join_as(in, v->split_count, 4, count, joined); break;
    case 8: join_as(in, v->split_count, 8, count, joined); break;
    default: join_as(in, v->split_count, field->leaf->size, count, joined);
    }
    if (joined == stored) convert(field, stored, field->leaf->size, count, out);
    v->split_done += count;
    return QDP_OK;
}

/* ---- Any encoding ---- */

static bool suits(uint8_t encoding, const qdp_pq_leaf *leaf) {
    switch (encoding) {
    case QDP_PQ_PLAIN:
    case QDP_PQ_DICTIONARY: return true;
    case QDP_PQ_RLE: return leaf->type == QDP_PQ_BOOLEAN;
    case QDP_PQ_DELTA: return leaf->type == QDP_PQ_INT32 || leaf->type == QDP_PQ_INT64;
    case QDP_PQ_DELTA_LENGTHS: return leaf->type == QDP_PQ_BYTE_ARRAY;
    case QDP_PQ_DELTA_STRINGS: return leaf->type == QDP_PQ_BYTE_ARRAY || leaf->type == QDP_PQ_FIXED_BYTES;
    case QDP_PQ_BYTE_SPLIT: return leaf->size > 0;
    default: return false;
    }
}

static bool is_plain_number(const qdp_pq_values *v, const qdp_pq_field *field) {
    return v->encoding == QDP_PQ_PLAIN && field->leaf->size;
}

qdp_status qdp_pq_values_open(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field,
                              const qdp_pq_page *page, qdp_pq_dictionary dictionary, qdp_error *err) {
    *v = (qdp_pq_values){.encoding = page->encoding, .dictionary = dictionary};
    if (!suits(v->encoding, field->leaf))
        return qdp_fail(err, QDP_ERR_UNSUPPORTED,
                        "a page has encoding number %d, which qdp does not read for its type; save it with "
                        "the default encodings",
                        v->encoding);
    if (v->encoding == QDP_PQ_DICTIONARY) return open_indices(v, s, err);
    if (field->leaf->type == QDP_PQ_BOOLEAN) return open_booleans(v, s, field, page->entries, err);
    if (is_plain_number(v, field)) return QDP_OK;
    QDP_TRY(qdp_pq_stream_fill_all(s, err));
    if (v->encoding == QDP_PQ_DELTA)
        return qdp_pq_delta_begin(&v->numbers, s->ready) ? QDP_OK : fail_values(err);
    if (v->encoding != QDP_PQ_BYTE_SPLIT) return open_strings(v, s, err);
    v->split_count = qdp_pq_stream_left(s) / field->leaf->size;
    return qdp_pq_stream_left(s) % field->leaf->size == 0 ? QDP_OK : fail_values(err);
}

static qdp_status read_step(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                            void *out, qdp_error *err) {
    switch (v->encoding) {
    case QDP_PQ_DICTIONARY:
        return read_indexed(v, s, v->dictionary.entries, entry_size(field), count, out, err);
    case QDP_PQ_DELTA: return read_deltas(v, field, count, out, err);
    case QDP_PQ_BYTE_SPLIT: return read_split(v, s, field, count, out, err);
    default: return read_strings(v, s, field, count, out, err);
    }
}

qdp_status qdp_pq_values_read(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                              void *out, qdp_error *err) {
    if (is_plain_number(v, field)) return read_plain(s, field, count, out, err);
    for (int64_t done = 0; done < count; done += STEP)
        QDP_TRY(read_step(v, s, field, qdp_min(STEP, count - done),
                          (char *)out + (size_t)done * entry_size(field), err));
    return QDP_OK;
}

qdp_status qdp_pq_values_skip(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                              qdp_error *err) {
    if (is_plain_number(v, field)) return qdp_pq_stream_skip(s, count * field->leaf->size, err);
    if (v->encoding == QDP_PQ_DICTIONARY) return take_indices(v, s, count, NULL, err);
    qdp_bytes dropped[STEP];
    for (; count > 0; count -= STEP) QDP_TRY(read_step(v, s, field, qdp_min(STEP, count), dropped, err));
    return QDP_OK;
}

qdp_status qdp_pq_dictionary_read(qdp_pq_stream *s, const qdp_pq_field *field, const qdp_pq_chunk *chunk,
                                  qdp_pq_dictionary *out, qdp_error *err) {
    const qdp_pq_page *page = &chunk->index.dictionary;
    const qdp_pq_leaf *leaf = field->leaf;
    if (!page->offset) return qdp_pq_corrupt(err, "a dictionary page is missing");
    QDP_TRY(qdp_pq_stream_open(s, field->input, chunk->codec, page, err));
    int64_t least_bits =
        leaf->type == QDP_PQ_BOOLEAN ? 1 : 8 * (leaf->size ? leaf->size : (int)sizeof(uint32_t));
    QDP_TRY(qdp_pq_stream_require(s, page->entries * least_bits / 8, err));
    uint8_t *entries, *words;
    QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_DICTIONARY, page->entries * (int64_t)entry_size(field),
                                 &entries, err));
    if (!field->dtype) { /* the entries point into the page, so it needs a buffer that lasts */
        QDP_TRY(qdp_pq_stream_buffer(s, QDP_PQ_BUFFER_WORDS, s->size, &words, err));
        QDP_TRY(qdp_pq_stream_read(s, s->size, words, err));
        s->ready = (qdp_bytes){words, words + s->size};
    }
    qdp_pq_values plain;
    QDP_TRY(qdp_pq_values_open(&plain, s, field, page, (qdp_pq_dictionary){0}, err));
    QDP_TRY(qdp_pq_values_read(&plain, s, field, page->entries, entries, err));
    *out = (qdp_pq_dictionary){entries, (uint32_t)page->entries};
    return QDP_OK;
}
