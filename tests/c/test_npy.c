/* .npy files, and telling one kind of file from another. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pattern.h"

static void test_layouts(void **state) {
    (void)state;
    static const struct {
        const char *descr;
        bool fortran;
        int ndim;
        int64_t shape[4], rows, width;
    } cases[] = {
        {"<f8", false, 0, {0}, 1, 1},
        {"<f4", true, 1, {7}, 1, 7},
        {">f4", false, 2, {3001, 101}, 3001, 101},
        {">f8", false, 2, {2, 170001}, 2, 170001},
        {"|u1", false, 4, {5, 4, 3, 2}, 5, 24},
        {"|u1", true, 4, {50, 4, 1, 9}, 50, 36},
        {"<f4", true, 3, {1, 30, 7}, 1, 210},
        {">f4", true, 2, {9001, 37}, 9001, 37},
        {"<f8", true, 2, {3, 70001}, 3, 70001},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        qdp_source *source;
        temp_path path =
            save_pattern("a.npy", cases[i].descr, cases[i].fortran, cases[i].ndim, cases[i].shape, 0);
        assert_ok(open_path(path.text, &default_options, &source, &err));
        assert_int_equal(source->is_vector, cases[i].ndim == 1);
        assert_pattern(source, cases[i].rows, cases[i].width);
        qdp_source_destroy(source);
    }
}

static void test_vector_as_column(void **state) {
    (void)state;
    qdp_error err;
    qdp_source *vector, *column;
    assert_ok(open_path(save_pattern("a.npy", ">f8", false, 1, (int64_t[]){300}, 0).text, &default_options,
                        &vector, &err));
    assert_ok(vector->ops->as_column(vector, &column, &err));
    qdp_source_destroy(vector);
    assert_pattern(column, 300, 1);
    qdp_source_destroy(column);
}

static void test_headers(void **state) {
    (void)state;
    static const struct {
        const char *descr, *shape, *words; /* over two bytes of values */
    } cases[] = {
        {"\"u1\"", "(1L,2L)", NULL},
        {"'|O'", "(2,)", "object"},
        {"'<U3'", "(2,)", "text"},
        {"'<M8[ns]'", "(2,)", "datetime64"},
        {"'<f16'", "(2,)", "longdouble"},
        {"[('a', '<f4')]", "(2,)", "structured"},
        {"''", "(2,)", "unknown"},
        {"'|u1'", "(-2,)", "damaged"},
        {"'|u1'", "(2 2)", "damaged"},
        {"'|u1'", "(99999999999999999999,)", "damaged"},
        {"'|u1'", "(1, 4294967296, 4294967296)", "limit"},
        {"'|u1'", "(4611686018427387904, 4)", "limit"},
        {"'|u1'", "(1000000000, 1000)", "truncated"},
        {"'|u1'", "(1,)", "1 bytes follow"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        char file[256] = "\x93NUMPY\1";
        int length = snprintf(file + 10, 200, "{'shape': %s, 'fortran_order': False, 'descr': %s, }\n",
                              cases[i].shape, cases[i].descr);
        file[8] = (char)length;
        file[10 + length + 1] = 1;
        qdp_status rc =
            read_path(write_temp_file("a.npy", file, (size_t)length + 12).text, &default_options, &err);
        assert_fails(rc, cases[i].words ? QDP_ERR_DATA : QDP_OK, cases[i].words ? cases[i].words : "");
    }
}

static void test_faults(void **state) {
    (void)state;
    for (int fortran = 0; fortran < 2; fortran++) {
        qdp_error err;
        qdp_source *source;
        temp_path path = save_pattern("a.npy", "<f4", fortran, 2, (int64_t[]){9, 5}, 0);
        fail_each_step_of_path(path.text, &default_options);
        assert_truncations_fail(path.text);
        assert_fails(read_path(path.text, &(qdp_source_options){.labels = "y"}, &err), QDP_ERR_ARGUMENT,
                     "no named columns");
        for (off_t size = 200; size <= 400; size += 200) {
            assert_ok(open_path(save_pattern("a.npy", "<f4", fortran, 2, (int64_t[]){9, 5}, 0).text,
                                &default_options, &source, &err));
            assert_int_equal(truncate(path.text, size), 0);
            assert_fails(read_pattern(source, 0, 9, &err), QDP_ERR_IO, "changed");
            qdp_source_destroy(source);
        }
    }
}

#define BYTES(text) text, sizeof(text) - 1

static void test_other_files_are_named(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        qdp_status status;
        const char *words;
    } cases[] = {
        {BYTES(""), QDP_ERR_DATA, "sample: the file is empty"},
        {BYTES("version https://git-lfs.github.com/spec/v1\nsize 4\n"), QDP_ERR_DATA, "git lfs pull"},
        {BYTES("\n<!DOCTYPE html>\n<title>404</title>"), QDP_ERR_DATA, "HTML"},
        {BYTES("{\"x\": [1, 2]}\n"), QDP_ERR_UNSUPPORTED, "JSON"},
        {BYTES("\x1F\x8B\x08\0\0\0"), QDP_ERR_DATA, "gzip file is truncated"},
        {BYTES("\x28\xB5\x2F\xFD\0"), QDP_ERR_DATA, "zstd"},
        {BYTES("BZh91AY&SY\xC1\x01"), QDP_ERR_DATA, "bzip2"},
        {BYTES("\xFD\x37zXZ\0"), QDP_ERR_DATA, "xz"},
        {BYTES("FEA1\0\0\0\0\0\0"), QDP_ERR_DATA, "Feather version 1"},
        {BYTES("PK\3\4\0\0[Content_Types].xml"), QDP_ERR_DATA, "Excel"},
        {BYTES("ORC\x11\0\0\x0A\x06\x12"), QDP_ERR_DATA, "ORC"},
        {BYTES("Obj\1\4"), QDP_ERR_DATA, "Avro"},
        {BYTES("\x80\x04\x95\0"), QDP_ERR_DATA, "pickle"},
        {BYTES("\0\0\0\0\0\0\0\0\0\0\0\0"), QDP_ERR_DATA, "binary file"},
        {BYTES("PK\3\4\0\0arr_0.npy"), QDP_ERR_UNSUPPORTED, ".npz archive, which needs the Python package"},
        {BYTES("PK\3\4\0\0x/data.pkl"), QDP_ERR_UNSUPPORTED, "PyTorch"},
        {BYTES("\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19."), QDP_ERR_UNSUPPORTED, "PyTorch"},
        {BYTES("\2\0\0\0\0\0\0\0{}"), QDP_ERR_UNSUPPORTED, "safetensors"},
        {BYTES("\x89HDF\r\n\x1A\n\0"), QDP_ERR_UNSUPPORTED, "HDF5"},
        {BYTES("\x08\x02\x12\x00"), QDP_ERR_UNSUPPORTED, "TensorProto"},
        /* Text that only begins like something else. */
        {BYTES("PAR1,PAR2\n0,1\n"), QDP_OK, ""},
        {BYTES("ORCID,n\n0,1\n"), QDP_OK, ""},
        {BYTES("[m],[s]\n0,1\n"), QDP_OK, ""},
        {BYTES("\xFF\xFE\x30\0,\0\x31\0\n\0\x32\0,\0\x33\0\n\0"), QDP_OK, ""},
    };
    qdp_error err;
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++)
        assert_fails(
            read_path(write_temp_file("sample", cases[i].bytes, cases[i].size).text, &default_options, &err),
            cases[i].status, cases[i].words);
    assert_fails(read_path("s3://bucket/a.parquet", &default_options, &err), QDP_ERR_UNSUPPORTED,
                 "Python package");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_layouts),
        cmocka_unit_test(test_vector_as_column),
        cmocka_unit_test(test_headers),
        cmocka_unit_test(test_faults),
        cmocka_unit_test(test_other_files_are_named),
    };
    return cmocka_run_group_tests(tests, start_readers, stop_readers);
}
