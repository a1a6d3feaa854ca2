/* Reads each input as the reader guesses it, and again under options that its bytes choose. */
#include "base/error.h"
#include "harness.h"
#include "sources/csv/table.h"

static unsigned choice;

/* With a tiny sample and chunks, short inputs reach what only large files would. */
static qdp_status open_in_miniature(qdp_file *file, const qdp_source_options *opt, qdp_source **out,
                                    qdp_error *err) {
    return qdp_csv_open_sized(file, opt, 32, 16, out, err);
}

static unsigned choose(unsigned *bits, size_t count) {
    unsigned chosen = *bits % (unsigned)count;
    *bits /= (unsigned)count;
    return chosen;
}

static qdp_status open_with_options(qdp_file *file, const qdp_source_options *given, qdp_source **out,
                                    qdp_error *err) {
    static const char *const delimiters[] = {NULL, NULL, ",", ";", "\t", " ", ":", "\1", "!", "\x1A"};
    static const char *const excluded[] = {"0"};
    qdp_source_options opt = *given;
    unsigned bits = choice;
    opt.delimiter = delimiters[choose(&bits, QDP_COUNTOF(delimiters))];
    opt.header = (qdp_header)choose(&bits, 3);
    opt.has_skip = (int)choose(&bits, 2);
    opt.skip = choose(&bits, 4);
    opt.exclude = excluded;
    opt.exclude_count = choose(&bits, 8) == 0;
    return (choose(&bits, 2) ? open_in_miniature : qdp_csv_open)(file, &opt, out, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(size % 2 ? open_in_miniature : qdp_csv_open, data, size);
    /* From the end, so that a change at the top of a table keeps its options. */
    choice = 0;
    for (size_t i = size > 3 ? size - 3 : 0; i < size; i++) choice = choice * 257 + data[i];
    fuzz_format(open_with_options, data, size);
    return 0;
}
