/* Read-outs against the reference: sums of Paulis, probabilities, products without states, and shots. */
#include <math.h>
#include <string.h>

#include "circuit_fixture.h"
#include "circuits/measure/sampling.h"

static qdp_encode_options options_of(const char *encoding, int qubits, qdp_dtype dtype) {
    return options_for(&(recipe){.encoding = encoding}, qubits, dtype);
}

static qdp_readout *observables(const char *const *texts, size_t count) {
    qdp_error err;
    qdp_readout *readout;
    assert_ok(qdp_readout_from_observables(texts, count, &readout, &err));
    return readout;
}

static qdp_readout *probabilities(const int *qubits, size_t count) {
    qdp_error err;
    qdp_readout *readout;
    assert_ok(qdp_readout_from_probabilities(qubits, count, &readout, &err));
    return readout;
}

/* Some of the qubits in a random order, or with a count of 0 all. */
static qdp_readout *random_probabilities(uint64_t *seed, int qubits, int count) {
    int order[32] = {0};
    for (int k = 0; k < qubits; k++) {
        int other = (int)random_below(seed, k + 1);
        order[k] = order[other];
        order[other] = k;
    }
    return probabilities(count ? order : NULL, (size_t)count);
}

static void test_read_outs_of_circuits_match_the_reference(void **state) {
    (void)state;
    static const int sizes[] = {1, 3, 6, 11, 14};
    uint64_t seed = 1;
    for (size_t size = 0; size < QDP_COUNTOF(sizes); size++)
        for (int kind = 0; kind < 4; kind++) {
            int qubits = sizes[size], measured[] = {0, 0, 1, (qubits + 1) / 2};
            bool is_big_endian = random_below(&seed, 2);
            qdp_encode_options opt = options_of(NULL, qubits, precisions[(size + (size_t)kind) % 2]);
            opt.circuit = random_circuit(&seed, (circuit_shape){qubits, 30, 2, 3, is_big_endian});
            opt.readout = kind ? random_probabilities(&seed, qubits, measured[kind])
                               : random_observables(&seed, qubits, 5);
            circuit_call call = call_with(opt, is_big_endian, qubits > 8 ? 2 : 21, 2, &seed);
            check_call(call);
            check_gradients(call, &seed);
            end_call(call);
        }
}

static void test_every_encoding_is_read_out(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t i = 0; i < 2 * recipe_count; i++) {
        const recipe *r = &recipes[i / 2];
        qdp_encode_options opt = options_for(r, 4, precisions[i / 2 % 2]);
        bool is_big_endian = strstr(r->encoding, "embedding") != NULL;
        for (size_t k = 0; k < opt.option_count; k++)
            if (strcmp(opt.options[k].name, "bit_order") == 0)
                is_big_endian = strcmp(opt.options[k].value, "big") == 0;
        opt.readout = i % 2 ? random_probabilities(&seed, 4, 2) : random_observables(&seed, 4, 6);
        circuit_call call = {opt, is_big_endian, random_features(r, 4, 3, &seed),
                             zero_matrix(QDP_FLOAT64, 0, 0)};
        check_call(call);
        if (strcmp(r->encoding, "basis") != 0) check_gradients(call, &seed);
        end_call(call);
    }
}

static void test_a_product_of_a_hundred_qubits_needs_no_state(void **state) {
    (void)state;
    uint64_t seed = 3;
    qdp_error err;
    qdp_encode_options opt = options_of("angle", 100, QDP_COMPLEX128);
    opt.readout = observables((const char *[]){"Z0 X99 - 2 Z50", "3"}, 2);
    circuit_call call = call_with(opt, false, 3, 100, &seed);
    ((double *)matrix_row(call.input, 2))[7] = INFINITY;
    matrix values = try_call(test_engine(), call, &err), cotangent = random_cotangent(call, &seed);
    assert_fails(err.status, QDP_ERR_DATA, "not finite");
    matrix gradient = try_gradients(test_engine(), call, cotangent, true, 0, &err).by_input;
    assert_int_equal(err.row, 2);
    assert_true(row_is_nan(values, 2) && row_is_nan(gradient, 2));
    for (int64_t row = 0; row < 2; row++) {
        const double *x = matrix_row(call.input, row), *got = matrix_row(values, row),
                     *slopes = matrix_row(gradient, row);
        double weight = *(double *)matrix_row(cotangent, row);
        assert_true(fabs(got[0] - (cos(2 * x[0]) * sin(2 * x[99]) - 2 * cos(2 * x[50]))) < 1e-14 &&
                    got[1] == 3);
        assert_true(fabs(slopes[50] - weight * 4 * sin(2 * x[50])) < 1e-14 && slopes[51] == 0);
    }
    end_call(call);
}

/* Pearson's statistic against the exact distribution, on both sides of the change of method. */
static void test_draws_are_binomial(void **state) {
    (void)state;
    enum { DRAWS = 20000, MOST = 1000 };
    static const struct {
        int trials;
        double p;
    } cases[] = {{1, 0.3}, {19, 0.5}, {20, 0.5}, {100, 0.95}, {MOST, 0.011}, {MOST, 0.7}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        int counts[MOST + 1] = {0}, trials = cases[i].trials, cells = 0;
        double p = cases[i].p, statistic = 0;
        for (uint64_t draw = 0; draw < DRAWS; draw++)
            counts[(int)qdp_binomial(qdp_random_for(i, draw, 0), trials, p)]++;
        for (int k = 0; k <= trials; k++) {
            double expected = DRAWS * exp(lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1) +
                                          k * log(p) + (trials - k) * log1p(-p));
            if (expected < 10) continue;
            statistic += pow(counts[k] - expected, 2) / expected;
            cells++;
        }
        assert_true(cells > 1 && statistic < cells + 5 * sqrt(2 * cells));
    }
}

static void test_shots_scatter_about_the_exact_values(void **state) {
    (void)state;
    enum { ROWS = 400, SHOTS = 1000 };
    uint64_t seed = 4;
    qdp_error err;
    qdp_engine *other = other_engine(3, 0);
    for (int has_strings = 0; has_strings < 2; has_strings++) {
        qdp_encode_options opt = options_of("zz-feature-map", 3, QDP_COMPLEX128);
        opt.readout = has_strings ? observables((const char *[]){"Z0", "X1 Y2"}, 2) : probabilities(NULL, 0);
        circuit_call call = call_with(opt, false, ROWS, 3, &seed);
        matrix exact = run_call(call);
        call.opt.shots = SHOTS;
        matrix drawn = run_call(call);
        double squares = 0, expected = 0, total = 0;
        for (int64_t i = 0; i < ROWS * exact.width; i++) {
            double want = ((double *)exact.data)[i], got = ((double *)drawn.data)[i];
            assert_true(fabs(got * SHOTS - rint(got * SHOTS)) < 1e-9);
            squares += pow(got - want, 2);
            expected += (has_strings ? 1 - want * want : want * (1 - want)) / SHOTS;
            total += got;
        }
        assert_true(fabs(squares / expected - 1) < 0.2);
        assert_true(has_strings || fabs(total - ROWS) < 1e-9);

        check_same_bits(try_call(other, call, &err), drawn);
        call.opt.seed = 1;
        assert_memory_not_equal(run_call(call).data, drawn.data, matrix_bytes(drawn));
        (void)try_gradients(test_engine(), call, exact, true, 0, &err);
        assert_fails(err.status, QDP_ERR_ARGUMENT, "shots have no gradient");
        *(double *)matrix_row(call.input, 5) = NAN;
        assert_true(row_is_nan(try_call(test_engine(), call, &err), 5));
        end_call(call);
    }
    qdp_engine_destroy(other);
}

/* The estimates of one reader's next batch. */
static void next_estimates(qdp_loader *loader, double *values, int64_t rows) {
    qdp_error err;
    qdp_states *batch;
    assert_ok(qdp_loader_next(loader, &batch, NULL, &err));
    assert_ok(qdp_states_read(batch, 0, rows, NULL, values, (size_t)rows * sizeof *values, &err));
    qdp_states_destroy(batch);
}

static void test_a_shard_draws_the_shots_of_its_rows_and_each_epoch_its_own(void **state) {
    (void)state;
    uint64_t seed = 6;
    qdp_error err;
    qdp_encode_options opt = options_of("angle", 1, QDP_COMPLEX128);
    opt.readout = observables((const char *[]){"X0"}, 1);
    opt.shots = 1000000;
    circuit_call call = call_with(opt, false, 8, 1, &seed);
    matrix whole = run_call(call);
    qdp_loader_options shard;
    qdp_loader_options_init(&shard, sizeof shard);
    shard.batch_size = shard.world_size = 2;
    shard.rank = 1;
    qdp_source *source = source_of_rows(call.input);
    qdp_loader *loader;
    assert_ok(qdp_loader_create(test_engine(), source, &opt, &shard, &loader, &err));
    double values[4];
    next_estimates(loader, values, 2);
    qdp_loader_pause(loader);
    next_estimates(loader, values + 2, 2);
    assert_memory_equal(values, matrix_row(whole, 4), sizeof values);
    assert_ok(qdp_loader_set_epoch(loader, 1, &err));
    next_estimates(loader, values, 2);
    assert_true(values[0] != *(double *)matrix_row(whole, 4) &&
                fabs(values[0] - *(double *)matrix_row(whole, 4)) < 0.01);
    qdp_loader_destroy(loader);
    qdp_source_destroy(source);
    end_call(call);
}

static void test_a_read_out_must_fit_the_call(void **state) {
    (void)state;
    qdp_error err;
    qdp_states *states;
    qdp_source *source = source_of_rows(zero_matrix(QDP_FLOAT64, 1, 3));
    qdp_encode_options opt = options_of("angle", 0, QDP_COMPLEX64);
    opt.shots = 10;
    assert_fails(qdp_encode(test_engine(), source, &opt, &states, &err), QDP_ERR_ARGUMENT,
                 "shots need observables");
    opt.readout = observables((const char *[]){"Z0", "X3"}, 2);
    assert_fails(qdp_encode(test_engine(), source, &opt, &states, &err), QDP_ERR_ARGUMENT,
                 "observable 1 has X3");
    qdp_encode_options named =
        options_for(&(recipe){"pauli-feature-map", {{"pattern", "0-1"}}}, 0, QDP_COMPLEX64);
    assert_fails(qdp_encode(test_engine(), source, &named, &states, &err), QDP_ERR_ARGUMENT,
                 "no option 'pattern'");
    opt.shots = -1;
    assert_fails(qdp_encode(test_engine(), source, &opt, &states, &err), QDP_ERR_ARGUMENT, "shots is -1");
    qdp_readout_destroy(opt.readout);
    qdp_source_destroy(source);
}

static void test_the_pauli_map_of_z_and_zz_is_the_zz_map(void **state) {
    (void)state;
    uint64_t seed = 5;
    matrix input = uniform_matrix(QDP_FLOAT64, 3, 5, &seed);
    for (int turn = 0; turn < 4; turn++) {
        recipe r = {"pauli-feature-map", {{"reps", "3"}, {"bit_order", turn % 2 ? "big" : "little"}}};
        matrix states = encode_matrix(input, options_for(&r, 5, QDP_COMPLEX128));
        r.encoding = "zz-feature-map";
        qdp_encode_options opt = options_for(&r, 5, QDP_COMPLEX128);
        check_rows(&opt, input, states);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_read_outs_of_circuits_match_the_reference),
        cmocka_unit_test(test_every_encoding_is_read_out),
        cmocka_unit_test(test_a_product_of_a_hundred_qubits_needs_no_state),
        cmocka_unit_test(test_draws_are_binomial),
        cmocka_unit_test(test_shots_scatter_about_the_exact_values),
        cmocka_unit_test(test_a_shard_draws_the_shots_of_its_rows_and_each_epoch_its_own),
        cmocka_unit_test(test_a_read_out_must_fit_the_call),
        cmocka_unit_test(test_the_pauli_map_of_z_and_zz_is_the_zz_map),
    };
    return run_on_each_back_end(tests, QDP_COUNTOF(tests));
}
