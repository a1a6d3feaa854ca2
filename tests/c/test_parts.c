/* Many files as one input. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pattern.h"

static const char *with_folders(const char *name) {
    temp_path path = temp_file(name);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path.text, 0700);
        *slash = '/';
    }
    return name;
}

static void put_text(const char *name, const char *text) {
    write_temp_file(with_folders(name), text, strlen(text));
}

static void put_rows(const char *name, const char *descr, int64_t first_row, int64_t rows, int64_t width) {
    save_pattern(with_folders(name), descr, false, 2, (int64_t[]){rows, width}, first_row * width);
}

static qdp_source *open_named(const char *name, const qdp_source_options *opt) {
    qdp_error err;
    qdp_source *source;
    assert_ok(open_path(temp_file(name).text, opt, &source, &err));
    return source;
}

static void assert_named(const char *name, int64_t rows, int64_t width) {
    qdp_source *source = open_named(name, &default_options);
    assert_pattern(source, rows, width);
    qdp_source_destroy(source);
}

static void assert_refused(const char *name, qdp_status status, const char *words, const char *more_words) {
    qdp_error err;
    assert_fails(read_path(temp_file(name).text, &default_options, &err), status, words);
    assert_fails(status, status, more_words);
}

static void test_directories_and_globs(void **state) {
    (void)state;
    put_rows("tree/c.npy", "<f8", 40003, 2, 20);
    put_rows("tree/b/x[1].npy", "<f4", 3, 40000, 20);
    put_rows("tree/b/y.npy", "<f4", 0, 0, 7);
    put_rows("tree/a.npy", "|u1", 0, 3, 20);
    save_pattern("tree/b/z.npy", "<f8", false, 1, (int64_t[]){0}, 0);
    put_text("tree/_SUCCESS", "");
    put_text("tree/b/.x.crc", "");
    put_text("tree/_temporary/a.npy", "");
    static const char *const whole[] = {"tree",          "tree/",        "tree/*",
                                        "tree/**/*.npy", "tr?e/**/**/*", "tree/**"};
    for (size_t i = 0; i < QDP_COUNTOF(whole); i++) assert_named(whole[i], 40005, 20);
    assert_named("tree/[ab]*", 40003, 20);
    put_rows("odd[1]/a[1].npy", "<f4", 0, 2, 3);
    put_rows("odd[1]/a1.npy", "<f4", 2, 1, 3);
    assert_named("odd[1]/a[1].npy", 2, 3);
    assert_named("odd[1]/a?1?.npy", 2, 3);
}

static void test_nothing_to_read(void **state) {
    (void)state;
    put_text("bare/_SUCCESS", "");
    assert_refused("bare", QDP_ERR_DATA, "bare", "empty");
    assert_refused("bare/*.npy", QDP_ERR_IO, "*.npy", "no file matches");
    assert_refused("bare/a.npy", QDP_ERR_IO, "a.npy", strerror(ENOENT));
    assert_int_equal(mkfifo(temp_file("bare/pipe").text, 0600), 0);
    assert_refused("bare/pipe", QDP_ERR_IO, "bare/pipe", "not a regular file");
    assert_int_equal(symlink(".", temp_file("bare/loop").text), 0);
    assert_refused("bare", QDP_ERR_IO, "bare/loop", "leads back");
}

static void test_parts_that_disagree(void **state) {
    (void)state;
    put_rows("widths/a.npy", "<f4", 0, 2, 3);
    put_rows("widths/b.npy", "<f4", 0, 2, 4);
    assert_refused("widths", QDP_ERR_DATA, "3 values in", "widths/a.npy but 4 in");
    put_text("names/a.csv", "x,y\n0,1\n");
    put_text("names/b.csv", "x,z\n2,3\n");
    assert_refused("names", QDP_ERR_DATA, "a.csv but 'z' in", "b.csv");
    put_text("names/b.csv", "x,y,z\n2,3,4\n");
    assert_refused("names", QDP_ERR_DATA, "b.csv has the feature column 'z'", "a.csv does not");
}

static void test_columns_in_another_order(void **state) {
    (void)state;
    put_text("order/a.csv", "x,y\n0,1\n");
    put_text("order/b.csv", "y,x\n3,2\n");
    assert_named("order", 2, 2);
    fail_each_step_of_path(temp_file("order").text, &default_options);

    qdp_error err;
    qdp_source *parts[] = {open_named("order/a.csv", &default_options),
                           open_named("order/b.csv", &default_options)},
               *joined;
    assert_fails(qdp_open_parts(parts, 2, &joined, &err), QDP_ERR_DATA, "is 'x' in");
    for (size_t i = 0; i < 2; i++) qdp_source_destroy(parts[i]);
}

static void test_uncounted_parts_and_row_numbers(void **state) {
    (void)state;
    put_text("text/a.csv", "x,y\n0,1\n2,3\n");
    put_text("text/b.csv", "x,y\n");
    put_rows("text/c.npy", "<f4", 2, 3, 2);
    assert_named("text", 5, 2);
    for (int row = 5; row < 15; row++) {
        char name[32], text[32];
        (void)snprintf(name, sizeof name, "text/d%02d.csv", row);
        (void)snprintf(text, sizeof text, "x,y\n%d,%d\n", 2 * row, 2 * row + 1);
        put_text(name, text);
    }
    assert_named("text", 15, 2);
    put_text("text/e.csv", "x,y\n30,31\n32,\n");
    assert_refused("text", QDP_ERR_DATA, "e.csv: row 16", "'y'");
}

static void assert_labels(const char *name, const char *column, int64_t first_row, int64_t rows,
                          const char *want) {
    qdp_error err;
    label_text labels;
    qdp_source *source = open_named(name, &(qdp_source_options){.labels = column});
    assert_pattern(source, 4, 2);
    assert_ok(spell_labels(source, first_row, rows, &labels, &err));
    assert_string_equal(labels.text, want);
    qdp_source_destroy(source);
}

static void test_hive_partitions(void **state) {
    (void)state;
    put_text("run=1/hive/n=-3/pet=a%20cat/0.csv", "x,y,t\n0,1,p\n2,3,q\n");
    put_text("run=1/hive/n=7/pet=9/0.csv", "x,y,t\n4,5,r\n");
    put_text("run=1/hive/n=__HIVE_DEFAULT_PARTITION__/pet=dog/0.csv", "x,y,t\n6,7,s\n");
    assert_labels("run=1/hive", "n", 0, 4, "-3 -3 7 null");
    assert_labels("run=1/hive/*/*/*.csv", "pet", 1, 3, "'a cat' '9' 'dog'");
    assert_labels("run=1/hive", "t", 1, 2, "'q' 'r'");
    fail_each_step_of_path(temp_file("run=1/hive").text, &(qdp_source_options){.labels = "pet"});

    qdp_error err;
    qdp_source *source = open_named("run=1/hive", &default_options);
    assert_int_equal(source->columns.count, 5);
    assert_string_equal(source->columns.items[3].name, "n");
    assert_int_equal(source->columns.items[3].feature, -1);
    qdp_source_destroy(source);
    qdp_source_options key_as_feature = {.columns = (const char *[]){"x", "n"}, .column_count = 2};
    assert_fails(read_path(temp_file("run=1/hive").text, &key_as_feature, &err), QDP_ERR_DATA,
                 "partition key 'n'");

    put_text("repeated/n=1/0.csv", "x,n,y\n0,1,1\n2,1,3\n");
    put_text("repeated/n=2/0.csv", "x,n,y\n4,2,5\n6,2,7\n");
    assert_named("repeated", 4, 2);
    assert_labels("repeated", "n", 0, 4, "1 1 2 2");
    static const char *const within[] = {"repeated/n=1", "repeated/n=1/", "repeated/n=1/*.csv",
                                         "repeated/n=1/0.csv"};
    for (size_t i = 0; i < QDP_COUNTOF(within); i++) assert_named(within[i], 2, 2);
}

static qdp_status open_listed(void *names, size_t index, const qdp_source_options *opt, qdp_source **out,
                              qdp_error *err) {
    return open_path(temp_file(((const char **)names)[index]).text, opt, out, err);
}

static void test_files_that_the_caller_opens(void **state) {
    (void)state;
    put_text("listed/0", "x,n,y\n0,1,1\n2,1,3\n");
    put_text("listed/1", "y,x,n\n5,4,2\n7,6,2\n");
    const char *names[] = {"listed/0", "listed/1"};
    qdp_file_list list = {.struct_size = sizeof list,
                          .paths = (const char *[]){"far://set"},
                          .path_count = 1,
                          .files = (const char *[]){"far://set/n=1/0", "far://set/n=2/0"},
                          .file_count = 2,
                          .open = open_listed,
                          .owner = names};
    qdp_source_options opt = {.struct_size = sizeof opt, .labels = "n"};
    qdp_error err;
    qdp_source *source;
    label_text labels;
    assert_ok(qdp_source_from_files(&list, NULL, &source, &err));
    assert_pattern(source, 4, 2);
    qdp_source_destroy(source);
    assert_ok(qdp_source_from_files(&list, &opt, &source, &err));
    assert_pattern(source, 4, 2);
    assert_ok(spell_labels(source, 0, 4, &labels, &err));
    assert_string_equal(labels.text, "1 1 2 2");
    qdp_source_destroy(source);

    names[1] = "listed/absent";
    assert_fails(qdp_source_from_files(&list, NULL, &source, &err), QDP_ERR_IO, "absent");
    assert_null(source);
    list.file_count = 0;
    assert_fails(qdp_source_from_files(&list, NULL, &source, &err), QDP_ERR_ARGUMENT, "empty");
    assert_fails(qdp_source_from_files(NULL, NULL, &source, &err), QDP_ERR_ARGUMENT, "open function");
}

static void test_vectors(void **state) {
    (void)state;
    qdp_error err;
    save_pattern(with_folders("vectors/a.npy"), "|u1", false, 1, (int64_t[]){5}, 0);
    save_pattern("vectors/b.npy", "<f4", false, 1, (int64_t[]){5}, 5);
    qdp_source *source = open_named("vectors", &default_options), *column;
    assert_pattern(source, 2, 5);
    assert_true(source->is_vector);
    assert_ok(source->ops->as_column(source, &column, &err));
    assert_pattern(column, 10, 1);
    qdp_source_destroy(column);
    qdp_source_destroy(source);
    fail_each_step_of_path(temp_file("vectors").text, &default_options);
}

static void test_more_files_than_descriptors(void **state) {
    (void)state;
    enum { FILES = 150 };
    char name[32];
    for (int i = 0; i < FILES; i++) {
        (void)snprintf(name, sizeof name, "lots/%03d.npy", i);
        put_rows(name, "<f8", 10 * i, 10, 100);
    }
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    qdp_source *source = NULL;
    for (rlim_t limit = 48; limit <= 128; limit += 80) { /* the second has room for several threads */
        qdp_source_destroy(source);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, before.rlim_max}), 0);
        source = open_named("lots", &default_options);
        assert_pattern(source, 10 * FILES, 100);
    }
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);

    qdp_error err;
    assert_int_equal(unlink(temp_file("lots/149.npy").text), 0);
    assert_fails(read_pattern(source, 0, source->rows, &err), QDP_ERR_IO, "149.npy: cannot open");
    qdp_source_destroy(source);
}

/* A file without a descriptor is still the one that was opened, or else an error. */
static void test_files_that_are_opened_again(void **state) {
    (void)state;
    enum { FILES = 12 };
    char name[32], home[PATH_MAX];
    for (int i = 0; i < FILES; i++) {
        (void)snprintf(name, sizeof name, "v1/%02d/a.npy", i);
        put_rows(name, "<f8", 10 * i, 10, 5);
    }
    /* One of them is a link, which is gone by the time that it is read. */
    temp_path link = temp_file("v1/11/a.npy");
    assert_int_equal(rename(link.text, temp_file("target.npy").text), 0);
    assert_int_equal(symlink(temp_file("target.npy").text, link.text), 0);
    put_rows("last.npy", "<f8", 10 * FILES, 10, 5);
    temp_path last = temp_file("last.npy");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_non_null(getcwd(home, sizeof home));
    assert_int_equal(symlink("v1", temp_file("latest").text), 0);
    assert_int_equal(chdir(temp_file("").text), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){48, before.rlim_max}), 0);
    qdp_error err;
    qdp_source *linked = NULL, *mixed = NULL;
    qdp_status rc = qdp_source_open((const char *[]){"latest"}, 1, NULL, &linked, &err);
    if (!rc) rc = qdp_source_open((const char *[]){"v1", last.text}, 2, NULL, &mixed, &err);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before) | chdir(home), 0);
    assert_ok(rc);
    assert_int_equal(unlink(temp_file("latest").text), 0);
    assert_int_equal(unlink(link.text), 0);
    assert_pattern(linked, 10 * FILES, 5);
    assert_pattern(mixed, 10 * (FILES + 1), 5);

    put_rows("other.npy", "<f8", 10 * FILES, 10, 5);
    assert_int_equal(rename(temp_file("other.npy").text, last.text), 0);
    assert_fails(read_pattern(mixed, 0, mixed->rows, &err), QDP_ERR_IO, "last.npy: the file was changed");
    qdp_source_destroy(linked);
    qdp_source_destroy(mixed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_directories_and_globs),
        cmocka_unit_test(test_nothing_to_read),
        cmocka_unit_test(test_parts_that_disagree),
        cmocka_unit_test(test_columns_in_another_order),
        cmocka_unit_test(test_uncounted_parts_and_row_numbers),
        cmocka_unit_test(test_hive_partitions),
        cmocka_unit_test(test_files_that_the_caller_opens),
        cmocka_unit_test(test_vectors),
        cmocka_unit_test(test_more_files_than_descriptors),
        cmocka_unit_test(test_files_that_are_opened_again),
    };
    return cmocka_run_group_tests(tests, start_readers, stop_readers);
}
