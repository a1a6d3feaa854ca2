#include "report.h"

#include <fcntl.h>
#include <stdlib.h>

enum { NAMES_SHOWN = 12 };

FILE *report_stream(bool stdout_is_taken) {
    FILE *out = stdout_is_taken ? stderr : stdout;
    return (fcntl(fileno(out), F_GETFL) & O_ACCMODE) == O_RDONLY ? NULL : out;
}

/* An id or a label tends to come first or last, so a long list keeps both its ends. */
static void print_item(FILE *out, const char *name, size_t place, size_t count) {
    bool is_shown = place < NAMES_SHOWN / 2 || count - place <= NAMES_SHOWN / 2;
    if (!is_shown && place != NAMES_SHOWN / 2) return;
    print(out, "%s", place ? ", " : "");
    print_escaped(out, is_shown ? name : "...");
}

static int compare_places(const void *a, const void *b) {
    return ((const qdp_column_info *)a)->feature - ((const qdp_column_info *)b)->feature;
}

void report_features(FILE *out, const job *j) {
    qdp_column_info *features = calloc(j->info.column_count + 1, sizeof *features);
    size_t count = 0;
    for (size_t i = 0; features && i < j->info.column_count; i++) {
        features[count] = job_column(j, i);
        count += features[count].feature >= 0;
    }
    if (count == 0) {
        print(out, "%" PRId64 " value%s per row", j->layout.width, plural(j->layout.width));
    } else {
        qsort(features, count, sizeof *features, compare_places);
        print(out, "%zu column%s: ", count, plural((int64_t)count));
    }
    for (size_t i = 0; i < count; i++) print_item(out, features[i].name, i, count);
    free(features);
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
