/* A failure at each allocation, copy and launch of a call with circuits, weights and a read-out, and of its
 * gradients. LeakSanitizer looks for what they leave. */
#include <string.h>

#include "base/fault.h"
#include "base/size.h"
#include "devices.h"

enum { ROWS = 3, FEATURES = 3, WEIGHTS = 2, OUTPUTS = 2 };

static const char qasm[] = "input array[float, 3] a; input array[float, 2] w; qubit[3] q;"
                           "gate both(t) c, d { ry(t) c; crx(sin(t)) c, d; }"
                           "h q; both(a[0] * w[0]) q[0], q[1]; rzz(a[1]) q[1], q[2]; ccx q[0], q[1], q[2];"
                           "ry(w[1] + a[2]) q[2];";

typedef struct {
    const char *encoding;
    bool reads_probabilities;
    int64_t shots;
} call_kind;

typedef struct {
    double values[ROWS * OUTPUTS], by_input[ROWS * FEATURES], by_weights[WEIGHTS];
} results;

typedef struct {
    int64_t shape[2];
    qdp_array array;
    int releases, loans;
} lender;

/* Each loan must be released once, whatever fails. */
static const qdp_array *lend(lender *from, const double *values, int64_t rows, int64_t width) {
    from->shape[0] = rows;
    from->shape[1] = width;
    from->loans++;
    from->array = (qdp_array){.struct_size = sizeof from->array,
                              .data = (void *)values,
                              .dtype = QDP_FLOAT64,
                              .ndim = 2,
                              .shape = from->shape,
                              .release = count_release,
                              .owner = &from->releases};
    return &from->array;
}

enum { INPUT, WEIGHT_VALUES, COTANGENT, BY_INPUT, BY_WEIGHTS, LENDERS };

static const double input[ROWS * FEATURES] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
static const double weights[WEIGHTS] = {1.5, -0.5}, cotangent[ROWS * OUTPUTS] = {1, 2, 3, -1, -2, 0.5};

static qdp_status measure(qdp_engine *engine, qdp_encode_options opt, lender *lenders, results *got,
                          qdp_error *err) {
    qdp_source *source;
    qdp_states *values = NULL;
    QDP_TRY(qdp_source_from_array(lend(&lenders[INPUT], input, ROWS, FEATURES), &source, err));
    opt.weights = lend(&lenders[WEIGHT_VALUES], weights, 1, WEIGHTS);
    qdp_status rc = qdp_encode(engine, source, &opt, &values, err);
    if (!rc) rc = qdp_states_read(values, 0, ROWS, NULL, got->values, sizeof got->values, err);
    qdp_states_destroy(values);
    qdp_source_destroy(source);
    return rc;
}

static qdp_status differentiate(qdp_engine *engine, qdp_encode_options opt, lender *lenders, results *got,
                                qdp_error *err) {
    opt.weights = lend(&lenders[WEIGHT_VALUES], weights, 1, WEIGHTS);
    return qdp_encode_gradients(engine, lend(&lenders[INPUT], input, ROWS, FEATURES), &opt,
                                lend(&lenders[COTANGENT], cotangent, ROWS, OUTPUTS),
                                lend(&lenders[BY_INPUT], got->by_input, ROWS, FEATURES),
                                lend(&lenders[BY_WEIGHTS], got->by_weights, 1, WEIGHTS), err);
}

static qdp_status make_readout(call_kind kind, qdp_readout **readout, qdp_error *err) {
    if (kind.reads_probabilities) return qdp_readout_from_probabilities((int[]){2}, 1, readout, err);
    return qdp_readout_from_observables((const char *[]){"X0", "0.5 Z0 Y1 - Z2 + 1"}, OUTPUTS, readout, err);
}

/* From the text to the gradients, which need the device's own memory and so are left to the CPU. */
static qdp_status run(qdp_engine *engine, call_kind kind, lender *lenders, results *got, qdp_error *err) {
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    opt.encoding = kind.encoding;
    opt.dtype = QDP_COMPLEX128;
    opt.shots = kind.shots;
    qdp_status rc = qdp_circuit_from_qasm(qasm, strlen(qasm), (const char *[]){"w"}, 1, &opt.then, err);
    if (!rc) rc = make_readout(kind, &opt.readout, err);
    if (!rc) rc = measure(engine, opt, lenders, got, err);
    if (!rc && !kind.shots && core_of(engine)->device < 0) rc = differentiate(engine, opt, lenders, got, err);
    qdp_readout_destroy(opt.readout);
    qdp_circuit_destroy(opt.then);
    return rc;
}

/* With a new engine, so that the first use of everything is failed too. Returns whether the fault came. */
static bool try_fault(void **state, call_kind kind, qdp_fault fault, int skip, results *got, int *failures) {
    qdp_error err;
    lender lenders[LENDERS] = {0};
    qdp_engine *engine = open_engine(state, NULL);
    core_of(engine)->pipeline.scratch_bytes = 1; /* a group for each row */
    qdp_fault_arm(fault, skip);
    qdp_status rc = run(engine, kind, lenders, got, &err);
    bool happened = !qdp_fault_armed(fault);
    qdp_fault_arm(fault, -1);
    if (rc) {
        assert_true(happened);
        assert_fails(rc, fault == QDP_FAULT_ALLOC ? QDP_ERR_MEMORY : QDP_ERR_DEVICE, "");
        assert_ok(run(engine, kind, lenders, got, &err));
        ++*failures;
    }
    qdp_engine_trim(engine);
    assert_true(stats_of(engine).device.active_bytes <= 4096); /* the verdicts' words */
    qdp_engine_destroy(engine);
    for (int i = 0; i < LENDERS; i++) assert_int_equal(lenders[i].releases, lenders[i].loans);
    return happened;
}

static void fail_each(void **state, call_kind kind) {
    const qdp_fault faults[] = {QDP_FAULT_ALLOC, QDP_FAULT_COPY, QDP_FAULT_LAUNCH};
    results want = {0};
    int failures = 0;
    try_fault(state, kind, QDP_FAULT_ALLOC, -1, &want, &failures);
    assert_true(failures == 0 && want.values[1] != 0);
    for (size_t i = 0; i < QDP_COUNTOF(faults); i++) {
        for (int skip = 0, happened = 1; happened; skip++) {
            results got = {0};
            happened = try_fault(state, kind, faults[i], skip, &got, &failures);
            assert_memory_equal(&got, &want, sizeof want);
        }
    }
    assert_true(failures > 50);
}

static void test_observables_after_an_encoding(void **state) {
    fail_each(state, (call_kind){.encoding = "angle"});
}

static void test_probabilities_after_a_circuit(void **state) {
    fail_each(state, (call_kind){.encoding = "pauli-feature-map", .reads_probabilities = true});
}

static void test_shots(void **state) { fail_each(state, (call_kind){.encoding = "amplitude", .shots = 100}); }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_observables_after_an_encoding),
        ON_DEVICE(test_probabilities_after_a_circuit, "cpu"),
        ON_DEVICE(test_shots, "slots"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
