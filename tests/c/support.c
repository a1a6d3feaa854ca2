#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_status(qdp_status got, const qdp_error *err, qdp_status want, const char *words, const char *file,
                  int line) {
    if (got == want && (got == QDP_OK || (err->status == got && strstr(err->message, words)))) return;
    print_error("status %d (%s); expected %d (%s)\n", got, got ? err->message : "", want, words);
    _fail(file, line);
}

void count_release(void *owner) { ++*(int *)owner; }

int stop_when_polled(void *arg, int64_t done, int64_t total) {
    (void)arg, (void)done, (void)total;
    return 1;
}

uint64_t random_bits(uint64_t *state) {
    uint64_t x = *state += UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

int64_t random_below(uint64_t *state, int64_t bound) {
    return (int64_t)(random_bits(state) % (uint64_t)bound);
}

double random_between(uint64_t *state, double low, double high) {
    return low + (high - low) * (double)(random_bits(state) >> 11) * 0x1p-53;
}

static char folder[64];

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) { (void)nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

temp_path temp_file(const char *name) {
    if (!folder[0]) {
        (void)snprintf(folder, sizeof folder, "/tmp/qdp-test-XXXXXX");
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    temp_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

temp_path write_temp_file(const char *name, const void *bytes, size_t size) {
    temp_path path = temp_file(name);
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

temp_path tree_file(const char *relative) {
    /* Binaries that were built on another machine run from the tree's root. */
    temp_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", access(QDP_TREE, F_OK) ? "." : QDP_TREE, relative);
    return path;
}
