#include "sources/csv/sample.h"

#include "base/alloc.h"
#include "sources/csv/foreign.h"
#include "sources/csv/table.h"
#include "sources/limits.h"

/* Earlier ones win a tie: a comma may be a decimal mark, and text is full of spaces. */
static const char delimiters[] = {'\t', ';', '|', ',', ' '};

enum { LEAST_RECORDS = 6, TRIAL_RECORDS = 100, MOST_RECORDS = 1000 };
#define AMPLE_BYTES (16 * QDP_MIB)

static bool is_whole(const qdp_csv_line *line, const qdp_csv_excerpt *excerpt, bool is_final) {
    return is_final || line->next < excerpt->end;
}

static int count_records(const qdp_csv_excerpt *excerpt) {
    int count = 0;
    qdp_csv_dialect dialect = {.delimiter = ','};
    for (const char *p = excerpt->begin; p < excerpt->end && count < LEAST_RECORDS;) {
        qdp_csv_line line = qdp_csv_line_at(&dialect, p, excerpt->end);
        count += line.is_row && is_whole(&line, excerpt, false);
        p = line.next;
    }
    return count;
}

static qdp_status load_head(const qdp_csv_text *text, int64_t bytes, qdp_scratch *scratch,
                            qdp_csv_excerpt *excerpt, qdp_error *err) {
    for (;; bytes *= 4) {
        QDP_TRY(qdp_csv_load(text, text->begin, text->begin + bytes, scratch, excerpt, err));
        int records = count_records(excerpt);
        if (excerpt->to == text->end || records >= (bytes < AMPLE_BYTES ? LEAST_RECORDS : 2)) return QDP_OK;
        if (bytes >= QDP_CSV_LIMIT_LINE_BYTES)
            return qdp_fail(err, QDP_ERR_DATA,
                            "the first lines are longer than the limit of %" PRId64
                            " bytes, or open a quote that is never closed",
                            QDP_CSV_LIMIT_LINE_BYTES);
    }
}

static qdp_status add_cells(qdp_csv_sample *s, qdp_csv_record *record, qdp_error *err) {
    for (qdp_csv_field field = {.next = record->begin}; !field.is_last;) {
        if (!qdp_grow(&s->kinds, &s->cell_capacity, s->cell_count + 1, 1))
            return qdp_fail_alloc(err, s->cell_count);
        field = qdp_csv_sample_field(s, field.next);
        qdp_cell_kind kind = qdp_csv_read_cell(field.begin, field.end).kind;
        s->kinds[s->cell_count++] = (uint8_t)kind;
        if (++record->fields > QDP_LIMIT_COLUMNS)
            return qdp_fail(err, QDP_ERR_DATA, "a line has more fields than the limit of %" PRId64 " columns",
                            QDP_LIMIT_COLUMNS);
        if (kind != QDP_CELL_EMPTY) record->used = record->fields;
        record->filled += kind != QDP_CELL_EMPTY;
        record->numbers += qdp_cell_is_number(kind);
        record->words += kind == QDP_CELL_WORD;
    }
    return QDP_OK;
}

/* By majority vote. Without a majority, later records prevail, since titles come first. */
static int64_t find_usual_fields(const qdp_csv_sample *s) {
    int64_t fields = 0, lead = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (s->records[i].numbers == 0) continue;
        lead += s->records[i].fields == fields ? 1 : -1;
        if (lead > 0) continue;
        fields = s->records[i].fields;
        lead = 1;
    }
    return fields;
}

static qdp_status split(qdp_csv_sample *s, char delimiter, bool is_final, size_t most, qdp_error *err) {
    qdp_csv_dialect dialect = {.delimiter = s->delimiter = delimiter};
    s->count = s->cell_count = 0;
    for (const char *p = s->begin; p < s->excerpt.end && s->count < most;) {
        qdp_csv_line line = qdp_csv_line_at(&dialect, p, s->excerpt.end);
        if (!is_whole(&line, &s->excerpt, is_final)) break;
        if (line.is_row) {
            if (!qdp_grow(&s->records, &s->capacity, s->count + 1, sizeof *s->records))
                return qdp_fail_alloc(err, s->count * sizeof *s->records);
            qdp_csv_record *record = &s->records[s->count++];
            *record = (qdp_csv_record){
                .begin = p, .stop = line.stop, .next = line.next, .first_cell = s->cell_count};
            record->after_gap = s->count > 1 && record[-1].next != p;
            QDP_TRY(add_cells(s, record, err));
        }
        p = line.next;
    }
    s->usual_fields = find_usual_fields(s);
    return QDP_OK;
}

#define PURE (INT64_C(1) << 50)

/* How well the split fits: 0 if it shows no table. First comes a table of nothing but numbers, then the one
 * that more lines agree on, header included, and then the one with more numbers and fewer words. */
static int64_t rate_split(const qdp_csv_sample *s) {
    if (s->usual_fields < 2) return 0;
    int64_t agreeing = 0, numbers = 0, words = 0;
    bool is_mixed = false;
    for (size_t i = 0; i < s->count; i++) {
        const qdp_csv_record *record = &s->records[i];
        is_mixed |= record->numbers && record->words;
        if (record->fields != s->usual_fields || record->used == 0) continue;
        agreeing++;
        numbers += record->numbers;
        words += record->numbers ? record->words : 0;
    }
    /* Spaces in the text of a title or a stray cell make no table. */
    if (s->delimiter == ' ' && 2 * agreeing < (int64_t)s->count && words > 0) return 0;
    bool is_pure = !is_mixed && 2 * agreeing >= (int64_t)s->count;
    return is_pure * PURE + (agreeing << 32) + numbers - words;
}

static bool starts_with_names(const qdp_csv_sample *s) {
    return s->count > 1 && s->records->words == s->usual_fields && s->records->fields == s->usual_fields;
}

static qdp_status choose_delimiter(qdp_csv_sample *s, bool is_final, char *best, qdp_error *err) {
    int64_t best_rating = 0, most_names = 1;
    bool has_comma_header = false;
    *best = ',';
    for (size_t i = 0; i < sizeof delimiters; i++) {
        if (!memchr(s->begin, delimiters[i], (size_t)(s->excerpt.end - s->begin))) continue;
        QDP_TRY(split(s, delimiters[i], is_final, TRIAL_RECORDS, err));
        int64_t rating = rate_split(s);
        /* Blanks split at tabs too, so they must do better than that. */
        if (delimiters[i] == ' ' && *best == '\t' && best_rating && rating / PURE <= best_rating / PURE)
            continue;
        /* Under "label,pixels", the line "1,70 80 82" does not start with a decimal. */
        if (delimiters[i] == ',') has_comma_header = rating > 0 && starts_with_names(s);
        if (delimiters[i] == ' ' && has_comma_header && s->count && s->records->fields == 1) continue;
        /* With no number in sight, as in a header without rows, the last line decides. */
        int64_t names =
            s->count && !s->usual_fields && delimiters[i] != ' ' ? s->records[s->count - 1].fields : 0;
        if (rating > best_rating || (best_rating == 0 && names > most_names)) *best = delimiters[i];
        best_rating = qdp_max(best_rating, rating);
        most_names = qdp_max(most_names, names);
    }
    return QDP_OK;
}

/* Excel takes the delimiter from a first line such as "sep=;". */
static char take_declared_delimiter(qdp_csv_sample *s) {
    const char *p = s->begin + (*s->begin == '"');
    if (memcmp(p, "sep=", 4) != 0 || !p[4] || !strchr("\t;|, :^~", p[4])) return 0;
    const char *stop = qdp_csv_find_break(p);
    for (const char *rest = p + 5; rest < stop; rest++)
        if (*rest != p[4] && *rest != '"') return 0;
    s->begin = qdp_csv_after_break(stop, s->excerpt.end);
    return p[4];
}

/* Moves the text's beginning down. Quotes mean nothing in these lines. */
static qdp_status skip_lines(qdp_csv_text *text, int64_t lines, int64_t bytes, qdp_scratch *scratch,
                             qdp_error *err) {
    int64_t skipped = 0;
    while (skipped < lines && text->begin < text->end) {
        qdp_csv_excerpt excerpt;
        QDP_TRY(qdp_csv_load(text, text->begin, text->begin + bytes, scratch, &excerpt, err));
        /* The last character waits for the next excerpt, since it may be half of a CRLF. */
        const char *limit =
            excerpt.to == text->end ? excerpt.end : qdp_csv_place_of(text, &excerpt, excerpt.to - text->unit);
        const char *p = excerpt.begin;
        while (p < limit && skipped < lines) {
            const char *stop = qdp_csv_find_break(p);
            skipped += stop < limit;
            p = stop < limit ? qdp_csv_after_break(stop, excerpt.end) : limit;
        }
        text->begin = qdp_csv_offset_of(text, &excerpt, p);
    }
    if (lines == 0 || text->begin < text->end) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "the file is empty below the %" PRId64 " line%s of `skip` (--skip)",
                    lines, qdp_plural(lines));
}

qdp_status qdp_csv_take_sample(const qdp_csv_text *text, const qdp_source_options *opt, int64_t bytes,
                               qdp_scratch *scratch, qdp_csv_sample *sample, qdp_error *err) {
    *sample = (qdp_csv_sample){.lines_skipped = opt->has_skip ? opt->skip : 0};
    qdp_csv_text rest = *text;
    QDP_TRY(skip_lines(&rest, sample->lines_skipped, bytes, scratch, err));
    QDP_TRY(load_head(&rest, bytes, scratch, &sample->excerpt, err));
    QDP_TRY(qdp_csv_refuse_other_formats(&sample->excerpt, opt, &sample->may_be_libsvm, err));
    sample->begin = sample->excerpt.begin;
    bool is_final = sample->excerpt.to == text->end;
    char delimiter = take_declared_delimiter(sample);
    if (opt->delimiter) delimiter = *opt->delimiter;
    sample->delimiter_is_declared = delimiter != 0;
    if (!delimiter) QDP_TRY(choose_delimiter(sample, is_final, &delimiter, err));
    return split(sample, delimiter, is_final, MOST_RECORDS, err);
}

void qdp_csv_sample_clear(qdp_csv_sample *sample) {
    free(sample->records);
    free(sample->kinds);
    *sample = (qdp_csv_sample){0};
}

double qdp_csv_first_value(const qdp_csv_sample *sample, const qdp_csv_record *record) {
    qdp_csv_field field = qdp_csv_sample_field(sample, record->begin);
    return qdp_csv_read_cell(field.begin, field.end).value;
}

bool qdp_csv_first_column_is(const qdp_csv_sample *sample, const qdp_csv_record *from, qdp_cell_kind kind) {
    for (const qdp_csv_record *r = from; r < sample->records + sample->count; r++)
        if (r->used && qdp_csv_kind_at(sample, r, 0) != kind) return false;
    return true;
}

bool qdp_csv_first_column_counts(const qdp_csv_sample *sample, const qdp_csv_record *from, double start) {
    for (const qdp_csv_record *r = from; r < sample->records + sample->count; r++)
        if (r->used && qdp_csv_first_value(sample, r) != start++) return false;
    return qdp_csv_first_column_is(sample, from, QDP_CELL_INTEGER);
}

bool qdp_csv_could_be_numbers(const qdp_csv_sample *sample, const qdp_csv_record *record) {
    for (size_t i = 0; i < sizeof delimiters; i++) {
        qdp_csv_field field = {.next = record->begin};
        for (int numbers = 0; !field.is_last; numbers++) {
            field = qdp_csv_field_at(field.next, sample->excerpt.end, delimiters[i]);
            if (!qdp_cell_is_number(qdp_csv_read_cell(field.begin, field.end).kind)) break;
            if (field.is_last && numbers > 0) return true;
        }
    }
    return false;
}
