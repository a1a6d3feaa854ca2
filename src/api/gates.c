/* Checks a job's circuits and weights, and finds or compiles their program. */
#include "api/gates.h"

#include "backends/backends.h"
#include "base/dtype.h"
#include "base/hash.h"
#include "circuits/pauli_map.h"
#include "circuits/program/run.h"
#include "circuits/readout.h"
#include "encodings/names.h"
#include "encodings/options.h"
#include "pipeline/stages.h"

static int64_t weights_of(const qdp_circuit *circuit) { return circuit ? circuit->weights : 0; }

int64_t qdp_job_weight_count(const qdp_job *job) {
    return weights_of(job->options.circuit) + weights_of(job->options.then);
}

bool qdp_job_gates_have_features(const qdp_job *job) {
    return job->options.circuit || (job->options.then && job->options.then->features);
}

static qdp_status check_weights(const qdp_job *job, qdp_error *err) {
    const qdp_source *weights = job->weights;
    int64_t expected = qdp_job_weight_count(job), given = weights ? weights->rows * weights->width : 0;
    if (given && !qdp_job_has_gates(job))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "weights are given, but no circuit that could take them");
    if (given != expected)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s %" PRId64 " weight%s, but %" PRId64 " %s given",
                        job->options.circuit && job->options.then ? "two circuits expect" : "circuit expects",
                        expected, qdp_plural(expected), given, given == 1 ? "is" : "are");
    if (weights && qdp_dtype_is_complex(weights->dtype))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "weights are real numbers, not %s",
                        qdp_dtype_name(weights->dtype));
    return QDP_OK;
}

qdp_status qdp_job_check_circuits(qdp_job *job, unsigned flags, qdp_error *err) {
    qdp_encode_options *opt = &job->options;
    const qdp_circuit *first = opt->circuit ? opt->circuit : opt->then;
    if (opt->circuit && opt->then && opt->then->qubits != first->qubits)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the circuit has %d qubit%s, but that in `then` has %d",
                        first->qubits, qdp_plural(first->qubits), opt->then->qubits);
    if (first && opt->qubits && opt->qubits != first->qubits)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "qubits is %d, but the circuit has %d", opt->qubits,
                        first->qubits);
    if (first) opt->qubits = first->qubits;
    if (qdp_names_match(opt->encoding, QDP_PAULI_MAP_NAME))
        QDP_TRY(qdp_pauli_map_create(opt, 0, &job->named_circuit, err));
    return flags & QDP_JOB_NO_WEIGHTS ? QDP_OK : check_weights(job, err);
}

static qdp_status check_features(const qdp_circuit *circuit, const char *role, qdp_row_type row,
                                 qdp_error *err) {
    if (qdp_dtype_is_complex(row.dtype))
        return qdp_fail(err, QDP_ERR_DATA, "%s takes real features, not %s", role, qdp_dtype_name(row.dtype));
    if (circuit->features == row.width) return QDP_OK;
    if (circuit->features == 0)
        return qdp_fail(err, QDP_ERR_DATA,
                        "%s expects 0 features, but rows have %" PRId64
                        "; pass it as `then`, after an encoding",
                        role, row.width);
    return qdp_fail(err, QDP_ERR_DATA, "%s expects %" PRId32 " feature%s, but rows have %" PRId64 "%s", role,
                    circuit->features, qdp_plural(circuit->features), row.width,
                    circuit->features > row.width && !circuit->weights
                        ? "; name its weights when it is made, if it has any"
                        : "");
}

static void destroy_circuit(void *circuit) { qdp_circuit_destroy(circuit); }

/* The engine keeps the circuit, so that a later call also finds its program. */
static qdp_status find_pauli_map(qdp_core *core, qdp_job *job, qdp_error *err) {
    const qdp_encode_options *opt = &job->options;
    qdp_constants_key key = {{QDP_KERNEL_COUNT, (uint64_t)job->encoder.qubits, 1, 2}};
    for (uint64_t *hash = key.words + 2; hash < key.words + 4; hash++)
        for (size_t i = 0; i < opt->option_count; i++) {
            qdp_option option = opt->options[i];
            *hash = qdp_hash_bytes(*hash, option.name, strlen(option.name));
            *hash = qdp_hash_bytes(*hash, option.value, strlen(option.value));
        }
    qdp_constants kept = qdp_constants_find(&core->pipeline, &key);
    if (!kept.buffer) {
        qdp_circuit *circuit;
        QDP_TRY(qdp_pauli_map_create(opt, job->encoder.qubits, &circuit, err));
        qdp_constants_parts parts = {.host = circuit, .destroy = destroy_circuit};
        QDP_TRY(qdp_constants_add(&core->pipeline, &key, &parts, &kept, err));
    }
    job->options.circuit = job->named_circuit = qdp_circuit_retain((qdp_circuit *)kept.host);
    job->options.option_count = 0;
    qdp_constants_release(kept);
    return QDP_OK;
}

qdp_status qdp_job_fit_circuits(qdp_core *core, qdp_job *job, qdp_error *err) {
    const qdp_encode_options *opt = &job->options;
    if (job->encoder.primitive == QDP_GATES && !opt->circuit) QDP_TRY(find_pauli_map(core, job, err));
    if (opt->circuit) QDP_TRY(check_features(opt->circuit, "the circuit", job->features, err));
    if (opt->then && opt->then->features)
        QDP_TRY(check_features(opt->then, "the circuit in `then`", job->features, err));
    const qdp_circuit *orders = opt->circuit                           ? opt->circuit
                                : qdp_encoder_has_order(&job->encoder) ? NULL
                                                                       : opt->then;
    if (orders && !qdp_options_set_bit_order(opt)) job->encoder.reversed = orders->is_big_endian;
    return QDP_OK;
}

qdp_status qdp_stage_take_weights(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id *weights,
                                  qdp_error *err) {
    *weights = QDP_NO_OPERAND;
    if (qdp_job_weight_count(job) == 0) return QDP_OK;
    return qdp_stage_take_reals(plan, core->pipeline.runtime, job->weights->memory, "`weights`",
                                qdp_source_release_owner, qdp_source_retain(job->weights), weights, err);
}

static void destroy_program(void *program) { qdp_program_destroy(program); }

static qdp_status find_program(qdp_core *core, const qdp_program_spec *spec, qdp_constants *out,
                               qdp_error *err) {
    qdp_constants_key key = {
        {QDP_KERNEL_GATES, spec->circuits[0] ? spec->circuits[0]->id + 1 : 0,
         spec->circuits[1] ? spec->circuits[1]->id + 1 : 0, spec->readout ? spec->readout->id + 1 : 0,
         (uint64_t)spec->qubits, spec->wanted,
         (uint64_t)(spec->reversed | spec->from_states << 1 | spec->is_wide << 2 | spec->is_backward << 3)}};
    *out = qdp_constants_find(&core->pipeline, &key);
    if (out->buffer) return QDP_OK;
    qdp_program *program;
    QDP_TRY(qdp_program_create(spec, &program, err));
    qdp_constants_parts parts = {.host = program,
                                 .destroy = destroy_program,
                                 .data = program->tables,
                                 .bytes = (int64_t)program->table_bytes};
    return qdp_constants_add(&core->pipeline, &key, &parts, out, err);
}

qdp_status qdp_stage_gates(qdp_plan *plan, qdp_core *core, const qdp_job *job,
                           const qdp_gates_operands *operands, qdp_error *err) {
    const qdp_encoder *encoder = &job->encoder;
    if (encoder->qubits > QDP_CIRCUIT_MAX_QUBITS)
        return qdp_fail(err, QDP_ERR_MEMORY,
                        "out of memory: a read-out takes states of at most %d qubits, and these have %d",
                        QDP_CIRCUIT_MAX_QUBITS, encoder->qubits);
    qdp_program_spec spec = {.circuits = {job->options.circuit, job->options.then},
                             .readout = operands->reads_strings ? job->options.readout : NULL,
                             .qubits = encoder->qubits,
                             .reversed = encoder->reversed,
                             .from_states = operands->states != QDP_NO_OPERAND,
                             .is_wide = encoder->dtype == QDP_COMPLEX128,
                             .is_backward = operands->cotangent != QDP_NO_OPERAND,
                             .wanted = (operands->by_features ? QDP_BY_FEATURES : 0U) |
                                       (operands->by_weights ? QDP_BY_WEIGHTS : 0U)};
    spec.shape = core->device < 0 ? qdp_cpu_tile_shape : qdp_cuda_tile_shapes[spec.is_wide];
    qdp_stage stage = {
        .kernel = QDP_KERNEL_GATES,
        .uses = {[QDP_BIND_INPUT] = qdp_reads(operands->states),
                 [QDP_BIND_OUTPUT] = qdp_writes(spec.is_backward ? operands->by_states : operands->result),
                 [QDP_BIND_AUX] = qdp_reads(operands->cotangent),
                 [QDP_BIND_FEATURES] =
                     qdp_reads(qdp_job_gates_have_features(job) ? plan->features : QDP_NO_OPERAND),
                 [QDP_BIND_WEIGHTS] = qdp_reads(operands->weights),
                 [QDP_BIND_BY_FEATURES] = qdp_writes(operands->by_features),
                 [QDP_BIND_BY_WEIGHTS] = qdp_writes(operands->by_weights)},
        .explain = qdp_program_fail_row};
    QDP_TRY(find_program(core, &spec, &stage.constants, err));
    qdp_plan_add_stage(plan, &stage);
    return QDP_OK;
}
