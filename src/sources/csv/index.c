/* Counts the rows, in parallel. Whether a chunk starts inside quotes is not known until those before it are
 * counted, so each first guesses that it does not, and is counted again if it then fails to start where its
 * neighbour ends. */
#include "base/alloc.h"
#include "sources/csv/remarks.h"

/* A wrong guess can take a closing quote for an opening one, so a guess follows no line further than this. */
#define GUESS_REACH (4 * QDP_MIB)
enum { UNKNOWN = -1 };

/* The lines that start in one chunk. */
typedef struct {
    int64_t begin;
    int64_t end; /* UNKNOWN if the last one ran on too far */
    int64_t rows, lines;
    qdp_csv_gaps gaps;
} tally;

typedef struct {
    const qdp_csv_table *table;
    tally *tallies;
    qdp_csv_gaps gaps; /* of the chunks joined so far */
    atomic_bool failed;
    qdp_error error;
} counting;

static int64_t chunk_start(const qdp_csv_table *table, int64_t chunk) {
    return qdp_min(table->text.begin + chunk * table->chunk_bytes, table->text.end);
}

/* Counts the lines that start in [p, limit), and returns where the first that the excerpt cuts off starts. */
static const char *count_whole_lines(const qdp_csv_table *table, const qdp_csv_excerpt *excerpt,
                                     const char *p, const char *limit, tally *t) {
    const qdp_csv_dialect *dialect = &table->dialect;
    bool is_final = excerpt->to == table->text.end;
    bool has_header = dialect->header && p < limit &&
                      memmem(p, (size_t)(excerpt->end - p), dialect->header, dialect->header_length);
    for (unsigned turn = 0; p < limit; turn++) {
        /* Where rows are not plain, trying each time would only add work. */
        int64_t plain = turn % 32 || has_header ? 0 : qdp_csv_skip_plain_rows(&p, limit);
        t->rows += plain;
        t->lines += plain;
        qdp_csv_line line = qdp_csv_line_at(dialect, p, excerpt->end);
        if (line.is_unclosed || (line.next == excerpt->end && !is_final)) break;
        t->rows += line.is_row;
        t->lines += line.breaks;
        if (!line.is_row) {
            t->gaps.headers += qdp_csv_repeats_header(dialect, p);
            t->gaps.blanks += qdp_csv_is_break(*qdp_csv_skip_blanks(p, dialect->delimiter));
        }
        p = line.next;
    }
    return p;
}

/* Counts from t->begin, or if that is UNKNOWN from the chunk's first line end, which then sets it. */
static qdp_status count_chunk(const qdp_csv_table *table, int64_t chunk, int64_t reach, qdp_scratch *scratch,
                              tally *t, qdp_error *err) {
    const qdp_csv_text *text = &table->text;
    int64_t stop = chunk_start(table, chunk + 1);
    int64_t from = t->begin == UNKNOWN ? chunk_start(table, chunk) - text->unit : t->begin;
    *t = (tally){.begin = t->begin, .end = UNKNOWN};
    for (int64_t slack = table->chunk_bytes / 64 + 2 * table->longest_line + 4;; slack *= 4) {
        qdp_csv_excerpt excerpt;
        QDP_TRY(qdp_csv_load(text, from, stop + qdp_min(slack, reach), scratch, &excerpt, err));
        const char *p = excerpt.begin, *limit = qdp_csv_place_of(text, &excerpt, stop);
        if (t->begin == UNKNOWN) {
            p = qdp_csv_after_break(qdp_csv_find_break(p), excerpt.end);
            if (p >= limit) return QDP_OK;
            t->begin = qdp_csv_offset_of(text, &excerpt, p);
        }
        from = qdp_csv_offset_of(text, &excerpt, count_whole_lines(table, &excerpt, p, limit, t));
        if (from >= stop) t->end = from;
        if (from >= stop || excerpt.to == text->end || slack >= reach) return QDP_OK;
    }
}

static void guess_chunk(void *arg, int64_t chunk, int worker, qdp_scratch *scratch) {
    (void)worker;
    counting *c = arg;
    qdp_error err;
    if (c->failed || c->tallies[chunk].end != UNKNOWN) return;
    int64_t reach = GUESS_REACH + 2 * c->table->longest_line;
    tally t = c->tallies[chunk]; /* its neighbours are other threads' */
    if (count_chunk(c->table, chunk, reach, scratch, &t, &err) && !atomic_exchange(&c->failed, true))
        c->error = err;
    c->tallies[chunk] = t;
}

/* A wrong start mostly falls into step before the chunk ends, so the ends make good second guesses. Returns
 * whether there are any. */
static bool revise_guesses(counting *c) {
    bool any = false;
    for (int64_t i = c->table->chunk_count - 1; i > 0; i--) {
        int64_t begin = c->tallies[i - 1].end;
        if (begin == UNKNOWN || begin == c->tallies[i].begin || begin >= chunk_start(c->table, i + 1))
            continue;
        c->tallies[i] = (tally){.begin = begin, .end = UNKNOWN};
        any = true;
    }
    return any;
}

static qdp_status guess_all(counting *c, qdp_workers *workers, qdp_progress *progress, qdp_error *err) {
    int64_t count = c->table->chunk_count;
    for (int64_t i = 0; i < count; i++)
        c->tallies[i] = (tally){.begin = i ? UNKNOWN : c->table->text.begin, .end = UNKNOWN};
    QDP_TRY(qdp_workers_for_polling(workers, count, guess_chunk, c, progress, err));
    if (revise_guesses(c)) QDP_TRY(qdp_workers_for_polling(workers, count, guess_chunk, c, progress, err));
    return c->failed ? qdp_fail_with(err, &c->error) : QDP_OK;
}

static qdp_status fail_endless(const qdp_csv_table *table, int64_t chunk, qdp_csv_chunk at, qdp_error *err) {
    if (chunk_start(table, chunk + 1) + QDP_CSV_LIMIT_LINE_BYTES >= table->text.end)
        return qdp_fail_row(err, at.row,
                            "a quote on line %" PRId64 " is never closed; the file may be truncated",
                            at.line + 1);
    return qdp_fail_row(err, at.row,
                        "line %" PRId64 " is longer than the limit of %" PRId64
                        " bytes, or opens a quote that is never closed",
                        at.line + 1, QDP_CSV_LIMIT_LINE_BYTES);
}

/* Joins the chunks in order, and counts again those whose guesses were wrong. */
static qdp_status join_chunks(counting *c, qdp_csv_chunk *chunks, qdp_scratch *scratch,
                              qdp_progress *progress, qdp_error *err) {
    const qdp_csv_table *table = c->table;
    chunks[0] = (qdp_csv_chunk){table->text.begin, 0, table->lines_above};
    for (int64_t i = 0; i < table->chunk_count; i++) {
        tally t = c->tallies[i];
        if (chunks[i].offset >= chunk_start(table, i + 1)) {
            t = (tally){.end = chunks[i].offset};
        } else if (t.begin != chunks[i].offset || t.end == UNKNOWN) {
            t.begin = chunks[i].offset;
            QDP_TRY(qdp_progress_poll(progress, err));
            QDP_TRY(count_chunk(table, i, QDP_CSV_LIMIT_LINE_BYTES, scratch, &t, err));
        }
        chunks[i + 1] = (qdp_csv_chunk){t.end, chunks[i].row + t.rows, chunks[i].line + t.lines};
        c->gaps.blanks += t.gaps.blanks;
        c->gaps.headers += t.gaps.headers;
        if (t.end == UNKNOWN) return fail_endless(table, i, chunks[i + 1], err);
    }
    return qdp_file_check_unchanged(table->text.file, err);
}

qdp_status qdp_csv_count(qdp_source *source, qdp_workers *workers, qdp_progress *progress, int64_t *rows,
                         qdp_error *err) {
    qdp_csv_table *table = (qdp_csv_table *)source;
    size_t count = (size_t)table->chunk_count;
    counting c = {.table = table, .tallies = qdp_calloc(count, sizeof *c.tallies)};
    qdp_csv_chunk *chunks = qdp_calloc(count + 1, sizeof *chunks);
    qdp_scratch scratch = {0};
    qdp_status rc = c.tallies && chunks ? QDP_OK : qdp_fail_alloc(err, count * sizeof *c.tallies);
    if (rc || (rc = guess_all(&c, workers, progress, err))) goto done;
    if ((rc = join_chunks(&c, chunks, &scratch, progress, err))) goto done;
    if ((rc = qdp_csv_remark_on_gaps(table, c.gaps, err))) goto done;
    *rows = chunks[count].row;
    table->chunks = chunks;
    chunks = NULL;
done:
    qdp_scratch_trim(&scratch, 0);
    free(chunks);
    free(c.tallies);
    return rc;
}
