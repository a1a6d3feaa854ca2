/* Names are in order and unlike the rows below them. A row of data is seldom both by chance, and where a
 * table is orderly throughout, as a range is, its first row is like the rest. */
#include "sources/csv/numbering.h"

#include <math.h>

#include "base/size.h"

typedef qdp_csv_record record;

enum {
    LEAST_ROWS = 3, /* to tell what the rows are like */
    MOST_ROWS = 100,
    LONG_RUN = 12, /* of 12 random numbers, 1 in 240 million are in order */
    FAR = 10       /* times the spread of the rows */
};
#define STEP_TOLERANCE 1e-3 /* covers six significant digits */
#define IMPROBABLE 1e-4

/* Goes through the cells of a record that have a value. */
typedef struct {
    const qdp_csv_sample *sample;
    qdp_csv_field field;
    int64_t column;
    qdp_cell cell;
} walk;

static walk walk_along(const qdp_csv_sample *sample, const record *r) {
    return (walk){.sample = sample, .field = {.next = r->begin}, .column = -1};
}

static bool next_number(walk *w) {
    while (!w->field.is_last) {
        w->field = qdp_csv_sample_field(w->sample, w->field.next);
        w->cell = qdp_csv_read_cell(w->field.begin, w->field.end);
        w->column++;
        if (w->cell.kind > QDP_CELL_DRESSED) return true;
    }
    return false;
}

/* Numbers that strictly rise or strictly fall. */
typedef struct {
    int64_t length, first_column, last_column;
    double first, last;
} run;

/* How far the numbers of one record are in order. */
typedef struct {
    int64_t count;
    bool are_integers;
    bool from_zero; /* they are 0, 1, 2 and so on */
    bool are_years;
    run longest;
    int64_t even; /* the longest run with one step */
    int64_t
        counted; /* the numbers in runs of four or more that step by 1, as in frames joined side by side */
} order;

static order find_order(const qdp_csv_sample *sample, const record *r) {
    order o = {.are_integers = true, .from_zero = true, .are_years = true};
    run now = {0};
    double even_step = 0;
    int64_t even = 0, counting = 0;
    for (walk w = walk_along(sample, r); next_number(&w); o.count++) {
        double value = w.cell.value, step = o.count ? value - now.last : 0;
        if (!(step > 0 || step < 0)) {
            now = (run){.first_column = w.column, .first = value};
            even = 0;
        } else if (now.length == 1 || (step > 0) != (now.last > now.first)) {
            now = (run){.length = 1, .first_column = now.last_column, .first = now.last};
        }
        now = (run){now.length + 1, now.first_column, w.column, now.first, value};
        if (now.length > o.longest.length) o.longest = now;
        if (even == 1 || (even > 1 && !(fabs(step - even_step) <= STEP_TOLERANCE * fabs(even_step)))) {
            even = 1;
            even_step = step;
        }
        even++;
        o.even = qdp_max(o.even, even);
        counting = step == 1 ? counting + 1 : 1;
        o.counted += counting == 4 ? 4 : counting > 4;
        o.are_integers &= w.cell.kind == QDP_CELL_INTEGER;
        o.from_zero &= o.are_integers && value == (double)o.count;
        o.are_years &= o.are_integers && value >= 1900 && value <= 2100;
    }
    o.are_years &= o.longest.length == o.count;
    return o;
}

/* The line in question, and the rows that it is held against. */
typedef struct {
    const qdp_csv_sample *sample;
    const record *line, *end;
    int64_t rows;
    order order;
} trial;

static bool is_most(int64_t part, int64_t whole) { return 4 * part >= 3 * whole; }

static bool is_evenly_spaced(const order *o, int64_t least) {
    int64_t spaced = qdp_max(o->even, o->counted);
    return spaced >= least + (spaced < o->count) && is_most(spaced, o->count);
}

/* As 1, 2, ... 64 over pixels. */
static bool alone_is_evenly_spaced(const trial *t) {
    if (!is_evenly_spaced(&t->order, t->rows < LEAST_ROWS ? LONG_RUN : 5)) return false;
    int64_t alike = 0;
    for (const record *row = t->line + 1; row < t->end; row++) {
        order o = find_order(t->sample, row);
        alike += is_evenly_spaced(&o, 5);
    }
    return 4 * alike < t->rows;
}

/* As rounded wavelengths over noisy counts. */
static bool alone_is_in_order(const trial *t) {
    int64_t length = t->order.longest.length, total = 0;
    if (length < LONG_RUN || !is_most(length, t->order.count)) return false;
    for (const record *row = t->line + 1; row < t->end; row++) {
        int64_t its = find_order(t->sample, row).longest.length;
        if (is_most(its, length)) return false;
        total += its;
    }
    return 5 * total <= 2 * length * t->rows;
}

typedef struct {
    double low, high;
} range;

static range range_below(const trial *t, int64_t first_column, int64_t last_column) {
    range r = {INFINITY, -INFINITY};
    for (const record *row = t->line + 1; row < t->end; row++)
        for (walk w = walk_along(t->sample, row); next_number(&w) && w.column <= last_column;)
            if (w.column >= first_column) r = (range){fmin(r.low, w.cell.value), fmax(r.high, w.cell.value)};
    return r;
}

static bool is_mostly_in_order(const order *o) {
    return o->longest.length >= 3 && 2 * o->longest.length > o->count;
}

/* As 400.5, 401.2, 401.9 over absorbances. */
static bool lies_far_off(const trial *t) {
    const run *names = &t->order.longest;
    if (t->rows < LEAST_ROWS || !is_mostly_in_order(&t->order)) return false;
    range below = range_below(t, names->first_column, names->last_column);
    double gap =
        fmax(fmin(names->first, names->last) - below.high, below.low - fmax(names->first, names->last));
    /* A few numbers are often in order by chance, but then they are not bunched. */
    return below.high > below.low && gap > FAR * (below.high - below.low) &&
           (names->length >= 6 || FAR * fabs(names->last - names->first) < gap);
}

static int64_t count_integers_below(const trial *t, int64_t column) {
    int64_t integers = 0;
    for (const record *row = t->line + 1; row < t->end; row++)
        integers += qdp_csv_kind_at(t->sample, row, column) == QDP_CELL_INTEGER;
    return integers;
}

static bool has_no_integer_below(const trial *t) {
    for (walk w = walk_along(t->sample, t->line); next_number(&w);)
        if (count_integers_below(t, w.column)) return false;
    return true;
}

/* Spreadsheets write 5.0 as 5, so a column of fractions may have a few integers. Repeats, as in 1, 0, 0, 0,
 * are no names. */
static bool are_integers_over_fractions(const trial *t) {
    if (!t->order.are_integers || t->rows < LEAST_ROWS) return false;
    int64_t names = 0, integers = 0;
    double last = NAN, before = NAN;
    for (walk w = walk_along(t->sample, t->line); next_number(&w); before = last, last = w.cell.value) {
        int64_t below = count_integers_below(t, w.column);
        if (8 * below > t->rows || (w.cell.value == last && last != 0) || w.cell.value == before) continue;
        names++;
        integers += below;
    }
    int64_t least = (is_mostly_in_order(&t->order) ? 3 : 5) + (integers > 0);
    return names >= least && 2 * names > t->order.count;
}

/* The first values of three lines take one step, as in a range, or one that starts again in each row. */
static bool goes_on_evenly(const trial *t) {
    order next = find_order(t->sample, t->line + 1);
    double step = next.longest.first;
    if (next.even < t->order.count) return false;
    return step == (double)t->order.count ||
           (step != 0 && t->rows > 1 && find_order(t->sample, t->line + 2).longest.first == 2 * step);
}

static bool first_numbers_never_fall(const trial *t) {
    double last = -INFINITY;
    for (const record *row = t->line; row < t->end; row++) {
        walk w = walk_along(t->sample, row);
        if (!next_number(&w)) continue;
        if (w.cell.value < last) return false;
        last = w.cell.value;
    }
    return true;
}

/* Whether rows such as those below would seldom be 0, 1 or 0, 1, 2. A sorted table does start so. */
static bool is_improbable(const trial *t) {
    if (t->order.count < 2 || t->rows < LEAST_ROWS || first_numbers_never_fall(t)) return false;
    double chance = 1;
    for (walk w = walk_along(t->sample, t->line); next_number(&w);) {
        range below = range_below(t, w.column, w.column);
        chance /= fmax(below.high, w.cell.value) - fmin(below.low, w.cell.value) + 1;
    }
    return chance < IMPROBABLE;
}

/* pandas names the columns of a bare array 0, 1, 2 and so on. */
static qdp_csv_verdict judge_count_from_zero(const trial *t, bool has_name) {
    int64_t count = t->order.count;
    if (count >= 3 && has_name) return QDP_CSV_IS_HEADER;
    bool is_doubtful;
    if (has_no_integer_below(t)) {
        if (count >= 3 && t->rows >= LEAST_ROWS) return QDP_CSV_IS_HEADER;
        is_doubtful = count > 1 || t->line[1].used == 1;
    } else {
        is_doubtful = !goes_on_evenly(t) && (count >= 4 || (count == 3 && t->rows >= 8) || is_improbable(t));
    }
    return is_doubtful ? QDP_CSV_IS_AMBIGUOUS : QDP_CSV_IS_DATA;
}

qdp_csv_verdict qdp_csv_judge_numbers(const qdp_csv_sample *sample, const record *line, bool has_name) {
    int64_t rows = qdp_min(sample->records + sample->count - line - 1, MOST_ROWS);
    if (rows == 0 || line->numbers == 0 || line->fields != line[1].fields) return QDP_CSV_IS_DATA;
    trial t = {sample, line, line + 1 + rows, rows, find_order(sample, line)};
    const order *o = &t.order;
    if (o->count == 0) return QDP_CSV_IS_DATA;
    if (qdp_csv_kind_at(sample, line, 0) == QDP_CELL_EMPTY &&
        qdp_csv_kind_at(sample, line + 1, 0) != QDP_CELL_EMPTY) {
        if (o->from_zero || (rows > 1 && qdp_csv_first_column_counts(sample, line + 1, 0)))
            return QDP_CSV_IS_HEADER;
        /* pandas leaves the name of an index out. */
        if (o->count > 1 && o->longest.length == o->count &&
            qdp_csv_first_column_is(sample, line + 1, QDP_CELL_WORD))
            return QDP_CSV_IS_AMBIGUOUS;
    }
    if (o->from_zero) return judge_count_from_zero(&t, has_name);
    bool are_years = o->are_years && o->count > 1 && line->words && !find_order(sample, line + 1).are_years;
    return are_years || are_integers_over_fractions(&t) || alone_is_evenly_spaced(&t) ||
                   alone_is_in_order(&t) || lies_far_off(&t)
               ? QDP_CSV_IS_AMBIGUOUS
               : QDP_CSV_IS_DATA;
}

static bool is_unlike_column(const qdp_csv_sample *sample, const record *line, int64_t column) {
    qdp_cell_kind kind = qdp_csv_kind_at(sample, line, column);
    for (const record *row = line + 1; row < sample->records + sample->count; row++)
        if (qdp_csv_kind_at(sample, row, column) == kind && !qdp_csv_are_equal(row, line)) return false;
    return true;
}

bool qdp_csv_is_unlike_rows(const qdp_csv_sample *sample, const record *line) {
    for (int64_t column = 0; column < line->used; column++)
        if (is_unlike_column(sample, line, column)) return true;
    return false;
}

bool qdp_csv_could_be_pandas_header(const qdp_csv_sample *sample, const record *line) {
    int64_t count = 0, arrays = 0;
    double last = NAN;
    for (walk w = walk_along(sample, line); next_number(&w); last = w.cell.value, count++) {
        if (w.cell.kind != QDP_CELL_INTEGER || (w.cell.value != 0 && w.cell.value != last + 1)) return false;
        arrays += w.cell.value == 0;
    }
    if (arrays <= 2) return count > 0;
    /* Rows of zeros and of bits are common, and would be many narrow arrays. */
    return count > 2 * arrays || (count > arrays && arrays <= 4 && qdp_csv_is_unlike_rows(sample, line));
}
