#include "report.h"

#include <fcntl.h>
#include <string.h>

enum { NAMES_SHOWN = 12 };

FILE *report_stream(bool stdout_is_taken) {
    FILE *out = stdout_is_taken ? stderr : stdout;
    return (fcntl(fileno(out), F_GETFL) & O_ACCMODE) == O_RDONLY ? NULL : out;
}

void report_notes(const job *j) {
    for (size_t i = 0; qdp_source_borrow_note(j->source, i); i++) {
        print(stderr, "qdp: note: ");
        print_escaped(stderr, qdp_source_borrow_note(j->source, i));
        print(stderr, "\n");
    }
}

/* An id or a label tends to come first or last, so a long list keeps both its ends. */
static void print_item(FILE *out, const char *name, size_t place, size_t count) {
    bool is_shown = place < NAMES_SHOWN / 2 || count - place <= NAMES_SHOWN / 2;
    if (!is_shown && place != NAMES_SHOWN / 2) return;
    print(out, "%s", place ? ", " : "");
    print_escaped(out, is_shown ? name : "...");
}

static bool is_excluded(const arguments *args, const char *name) {
    for (size_t i = 0; i < args->source.exclude_count; i++)
        if (strcmp(args->exclude[i], name) == 0) return true;
    return false;
}

/* Of the columns that were named, or else of all: the name of one if it is a feature, and otherwise NULL. */
static const char *feature_name(const job *j, const arguments *args, size_t index) {
    if (args->columns) return is_excluded(args, args->columns[index]) ? NULL : args->columns[index];
    qdp_column_info column = job_column(j, index);
    return column.feature < 0 ? NULL : column.name;
}

void report_features(FILE *out, const job *j, const arguments *args) {
    size_t candidates = args->columns ? args->source.column_count : j->info.column_count, count = 0;
    for (size_t i = 0; i < candidates; i++) count += feature_name(j, args, i) != NULL;
    if (count == 0) {
        print(out, "%" PRId64 " value%s per row", j->layout.width, plural(j->layout.width));
        return;
    }
    print(out, "%zu column%s: ", count, plural((int64_t)count));
    for (size_t i = 0, place = 0; i < candidates; i++) {
        const char *name = feature_name(j, args, i);
        if (name) print_item(out, name, place++, count);
    }
}

void report_classes(FILE *out, const qdp_loader *loader) {
    qdp_loader_info info = {.struct_size = sizeof info};
    qdp_loader_describe(loader, &info);
    if (info.class_count) print(out, ", numbering from 0 the classes ");
    for (size_t i = 0; i < info.class_count; i++) {
        size_t length;
        const char *text = qdp_loader_borrow_class(loader, i, &length);
        char name[256];
        (void)snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name), text);
        print_item(out, name, i, info.class_count);
    }
}
