/* The table of encodings: names, options, widths and their errors. */
#include <limits.h>
#include <string.h>

#include "encodings/encodings.h"
#include "kernel_fixture.h"

static qdp_status make_encoder(recipe r, int qubits, int64_t width, qdp_encoder *encoder, qdp_error *err) {
    qdp_encode_options opt = options_for(&r, qubits, QDP_COMPLEX64);
    return qdp_encoder_init(&opt, width, QDP_FLOAT32, encoder, NULL, err);
}

static qdp_encoder encoder_of(recipe r, int qubits, int64_t width) {
    qdp_error err;
    qdp_encoder encoder;
    assert_ok(make_encoder(r, qubits, width, &encoder, &err));
    return encoder;
}

static void test_each_encoding_takes_exactly_the_options_it_lists(void **state) {
    (void)state;
    const qdp_option all[] = {{"scale", "2"},   {"pad_with", "1"},    {"zero_rows", "ground"},
                              {"bits", "true"}, {"bit_order", "big"}, {"rotation", "y"},
                              {"reps", "3"},    {"alpha", "1"},       {"entanglement", "sca"},
                              {"pattern", ""}};
    qdp_encoding_info info = {.struct_size = sizeof info};
    size_t count = 0;
    for (; qdp_encoding_describe(count, &info); count++)
        for (size_t i = 0; i < QDP_COUNTOF(all); i++) {
            if (strcmp(info.name, QDP_PAULI_MAP_NAME) == 0) continue; /* its circuit reads its options */
            qdp_error err;
            qdp_encoder encoder;
            recipe r = {info.name, {all[i]}};
            if (strcmp(info.name, "basis") == 0 && strcmp(all[i].name, "bit_order") == 0)
                r.options[1] = all[3];
            if (strstr(info.options, all[i].name))
                assert_ok(make_encoder(r, 1, 1, &encoder, &err));
            else
                assert_fails(make_encoder(r, 1, 1, &encoder, &err), QDP_ERR_ARGUMENT, info.options);
        }
    assert_int_equal(count, 11);
}

static void test_describe_respects_an_older_struct(void **state) {
    (void)state;
    qdp_encoding_info info = {.struct_size = offsetof(qdp_encoding_info, summary)};
    assert_int_equal(qdp_encoding_describe(0, &info), 1);
    assert_string_equal(info.name, "amplitude");
    assert_null(info.summary);
}

static void test_names_ignore_case_and_underscores(void **state) {
    (void)state;
    qdp_error err;
    qdp_encoder encoder;
    const char *name;
    const recipe r = {"ZZ_Feature-map", {{"BIT-ORDER", "Big"}, {"Entanglement", "Reverse-Linear"}}};
    qdp_encode_options opt = options_for(&r, 0, QDP_COMPLEX128);
    assert_ok(qdp_encoder_init(&opt, 3, QDP_UINT8, &encoder, &name, &err));
    assert_string_equal(name, "zz-feature-map");
    assert_true(encoder.reversed);
    assert_memory_equal(encoder.form.layers.edges, ((uint8_t[]){1, 0, 1}), 3);
}

static void test_reads_a_pad_as_python_prints_it(void **state) {
    (void)state;
    const struct {
        const char *text;
        double real, imag;
    } cases[] = {{"-1.5", -1.5, 0},         {"2j", 0, 2},         {"(1+2j)", 1, 2},
                 {"(-0-1e-07j)", 0, -1e-7}, {"1e+2-3j", 100, -3}, {"-2e+20j", 0, -2e20}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_copy_form form = encoder_of((recipe){"amplitude", {{"pad_with", cases[i].text}}}, 0, 3).form.copy;
        assert_true(form.pad_real == cases[i].real && form.pad_imag == cases[i].imag);
    }
}

static void test_reads_entanglements(void **state) {
    (void)state;
    const struct {
        const char *text;
        int qubits;
        uint8_t edges[6];
    } cases[] = {{"full", 4, {1, 1, 1, 1, 1, 1}},
                 {"linear", 4, {1, 0, 0, 1, 0, 1}},
                 {"pairwise", 4, {1, 0, 0, 1, 0, 1}},
                 {"circular", 4, {1, 0, 1, 1, 0, 1}},
                 {"sca", 4, {1, 0, 1, 1, 0, 1}},
                 {"circular", 2, {1}},
                 {"circular", 1, {0}},
                 {"", 4, {0}},
                 {"3-1, 0-2 ,1-3", 4, {0, 1, 0, 0, 2, 0}}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_encoder encoder =
            encoder_of((recipe){"zz-feature-map", {{"entanglement", cases[i].text}}}, 0, cases[i].qubits);
        assert_memory_equal(encoder.form.layers.edges, cases[i].edges, 6);
    }
}

static void test_refuses_bad_options(void **state) {
    (void)state;
    const struct {
        recipe r;
        const char *words;
    } cases[] = {
        {{"amplitudes", {{0}}}, "amplitude, angle, basis, phase, iqp, iqp-z, z-feature-map"},
        {{"angle", {{"sclae", "1"}}}, "no option 'sclae'; its options are scale, bit_order"},
        {{"angle", {{"scale", NULL}}}, "lacks a name or a value"},
        {{"angle", {{"scale", "1"}, {"Scale", "2"}}}, "given twice"},
        {{"angle", {{"scale", ""}}}, "finite real number"},
        {{"angle", {{"scale", "1,5"}}}, "finite real number"},
        {{"angle", {{"scale", "nan"}}}, "finite real number"},
        {{"angle", {{"scale", "1e999"}}}, "finite real number"},
        {{"angle", {{"scale", "(1+2j)"}}}, "finite real number"},
        {{"angle", {{"bit_order", "middle"}}}, "little or big"},
        {{"basis", {{"bit_order", "big"}}}, "only with bits=true"},
        {{"basis", {{"bits", "yes"}}}, "true or false"},
        {{"amplitude", {{"pad_with", "(1+2j"}}}, "finite number"},
        {{"amplitude", {{"pad_with", "1+2"}}}, "finite number"},
        {{"amplitude", {{"pad_with", "1+infj"}}}, "finite number"},
        {{"amplitude", {{"zero_rows", "skip"}}}, "reject or ground"},
        {{"angle-embedding", {{"rotation", "W"}}}, "X, Y or Z"},
        {{"z-feature-map", {{"reps", "0"}}}, "from 1 to"},
        {{"z-feature-map", {{"reps", "1.5"}}}, "from 1 to"},
        {{"iqp-embedding", {{"reps", "1e12"}}}, "from 1 to"},
        {{"iqp-embedding", {{"pattern", "1-1"}}}, "with itself"},
        {{"iqp-embedding", {{"pattern", "0-3"}}}, "qubits are 0 to 2"},
        {{"iqp-embedding", {{"pattern", "0-1,"}}}, "pairs of qubits"},
        {{"iqp-embedding", {{"pattern", "0-1-2"}}}, "pairs of qubits"},
        {{"iqp-embedding", {{"pattern", "-1-2"}}}, "pairs of qubits"},
        {{"iqp-embedding", {{"pattern", "0-99999999999"}}}, "pairs of qubits"},
        {{"zz-feature-map", {{"entanglement", "star"}}}, "full, linear"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        qdp_encoder encoder;
        assert_fails(make_encoder(cases[i].r, 0, 3, &encoder, &err), QDP_ERR_ARGUMENT, cases[i].words);
    }
}

static void test_a_pair_is_never_counted_past_its_byte(void **state) {
    (void)state;
    qdp_error err;
    qdp_encoder encoder;
    char pairs[256 * 4];
    for (size_t i = 0; i < sizeof pairs; i++) pairs[i] = "0-1,"[i % 4];
    pairs[sizeof pairs - 1] = '\0';
    assert_fails(make_encoder((recipe){"iqp-embedding", {{"pattern", pairs}}}, 2, 2, &encoder, &err),
                 QDP_ERR_ARGUMENT, "more than 255");
    assert_int_equal(
        encoder_of((recipe){"iqp-embedding", {{"pattern", pairs + 4}}}, 2, 2).form.layers.edges[0], 255);
}

static void test_finds_the_fewest_qubits(void **state) {
    (void)state;
    const struct {
        recipe r;
        int64_t width;
        int qubits;
    } cases[] = {
        {{"amplitude", {{0}}}, 1, 1},        {{"amplitude", {{0}}}, 1024, 10},
        {{"amplitude", {{0}}}, 1025, 11},    {{"amplitude", {{0}}}, INT64_MAX, 63},
        {{"angle", {{0}}}, 784, 784},        {{"iqp", {{0}}}, 1, 1},
        {{"iqp", {{0}}}, 5050, 100},         {{"zz-feature-map", {{"entanglement", "0-99"}}}, 100, 100},
        {{"basis", {{"bits", "1"}}}, 70, 70}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++)
        assert_int_equal(encoder_of(cases[i].r, 0, cases[i].width).qubits, cases[i].qubits);
    assert_int_equal(encoder_of((recipe){"amplitude", {{0}}}, INT_MAX, 5).qubits, INT_MAX);
}

static void test_a_wrong_width_says_the_one_expected(void **state) {
    (void)state;
    const struct {
        const char *encoding;
        int qubits;
        int64_t width;
        const char *words;
    } cases[] = {{"amplitude", 3, 9, "at most 8 features, but rows have 9; that width needs 4 qubits"},
                 {"amplitude", 0, 0, "no features"},
                 {"angle", 4, 3, "expects 4 features, but rows have 3"},
                 {"angle", 0, INT64_C(1) << 40, "expects 2147483647 features"},
                 {"angle-embedding", 4, 5, "at most 4 features"},
                 {"iqp", 3, 3, "expects 6 features"},
                 {"iqp", 0, 4, "n + n(n-1)/2"},
                 {"iqp-embedding", 4, 3, "expects 4 features"},
                 {"basis", 3, 2, "set bits=true"}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        qdp_encoder encoder;
        assert_fails(
            make_encoder((recipe){cases[i].encoding, {{0}}}, cases[i].qubits, cases[i].width, &encoder, &err),
            QDP_ERR_DATA, cases[i].words);
    }
}

static void test_only_amplitude_takes_complex_input(void **state) {
    (void)state;
    for (const recipe *r = recipes; r < recipes + recipe_count; r++) {
        qdp_error err;
        qdp_encoder encoder;
        qdp_encode_options opt = options_for(r, 3, QDP_COMPLEX64);
        assert_fails(qdp_encoder_init(&opt, 3, QDP_COMPLEX64, &encoder, NULL, &err),
                     strcmp(r->encoding, "amplitude") == 0 ? QDP_OK : QDP_ERR_DATA, "takes real features");
    }
}

static void test_checks_what_does_not_depend_on_the_data(void **state) {
    (void)state;
    qdp_error err;
    for (const recipe *r = recipes; r < recipes + recipe_count; r++) {
        bool takes_indices;
        qdp_encode_options opt = options_for(r, 0, QDP_COMPLEX64);
        assert_ok(qdp_encoding_check(&opt, &takes_indices, &err));
        assert_int_equal(takes_indices, strcmp(r->encoding, "basis") == 0 && opt.option_count == 0);
        opt.qubits = -1;
        assert_fails(qdp_encoding_check(&opt, &takes_indices, &err), QDP_ERR_ARGUMENT, "qubits is -1");
        opt.dtype = QDP_FLOAT32;
        assert_fails(qdp_encoding_check(&opt, &takes_indices, &err), QDP_ERR_ARGUMENT, "not float32");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_encoding_takes_exactly_the_options_it_lists),
        cmocka_unit_test(test_describe_respects_an_older_struct),
        cmocka_unit_test(test_names_ignore_case_and_underscores),
        cmocka_unit_test(test_reads_a_pad_as_python_prints_it),
        cmocka_unit_test(test_reads_entanglements),
        cmocka_unit_test(test_refuses_bad_options),
        cmocka_unit_test(test_a_pair_is_never_counted_past_its_byte),
        cmocka_unit_test(test_finds_the_fewest_qubits),
        cmocka_unit_test(test_a_wrong_width_says_the_one_expected),
        cmocka_unit_test(test_only_amplitude_takes_complex_input),
        cmocka_unit_test(test_checks_what_does_not_depend_on_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
