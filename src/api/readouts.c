/* The types of a read-out's values, and the stages that make them from the raw ones. */
#include "api/readouts.h"

#include "api/gates.h"
#include "base/alloc.h"
#include "base/size.h"
#include "circuits/measure/compile.h"
#include "circuits/measure/items.h"
#include "pipeline/stages.h"

_Static_assert(sizeof(qdp_measure_settings) <= sizeof(qdp_kernel_settings), "the settings must fit a stage");

qdp_status qdp_job_check_readout(const qdp_job *job, qdp_error *err) {
    const qdp_encode_options *opt = &job->options;
    if (opt->shots < 0 || opt->shots > QDP_MAX_SHOTS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "shots is %" PRId64 "; need 1 to %" PRId64, opt->shots,
                        QDP_MAX_SHOTS);
    if (opt->readout) return qdp_readout_check(opt->readout, job->encoder.qubits, err);
    return opt->shots ? qdp_fail(err, QDP_ERR_ARGUMENT, "shots need observables or probabilities to estimate")
                      : QDP_OK;
}

bool qdp_job_reads_strings(const qdp_job *job) {
    return job->options.readout && !job->options.readout->is_probabilities;
}

bool qdp_job_reads_factors(const qdp_job *job) {
    return qdp_job_reads_strings(job) && qdp_job_is_product(job);
}

static int64_t power_of_two(int bits) { return bits < 63 ? INT64_C(1) << bits : -1; }

static int outcome_bits(const qdp_job *job) {
    const qdp_readout *readout = job->options.readout;
    return readout->qubits ? (int)readout->qubit_count : job->encoder.qubits;
}

static qdp_row_type reals(const qdp_job *job, int64_t width) {
    return (qdp_row_type){job->encoder.dtype == QDP_COMPLEX64 ? QDP_FLOAT32 : QDP_FLOAT64, width};
}

qdp_row_type qdp_job_state_type(const qdp_job *job) {
    return (qdp_row_type){job->encoder.dtype, power_of_two(job->encoder.qubits)};
}

qdp_row_type qdp_job_raw_type(const qdp_job *job) {
    return qdp_job_reads_strings(job) ? reals(job, (int64_t)job->options.readout->string_count)
                                      : qdp_job_state_type(job);
}

qdp_row_type qdp_job_result_type(const qdp_job *job) {
    const qdp_readout *readout = job->options.readout;
    if (!readout) return qdp_job_state_type(job);
    return reals(job, readout->is_probabilities ? power_of_two(outcome_bits(job))
                                                : (int64_t)readout->observable_count);
}

bool qdp_job_result_is_raw(const qdp_job *job) {
    if (!job->options.readout) return true;
    return qdp_job_reads_strings(job) && !job->options.shots && qdp_readout_is_plain(job->options.readout);
}

static qdp_measure_settings settings_of(const qdp_job *job) {
    const qdp_encoder *encoder = &job->encoder;
    const qdp_readout *readout = job->options.readout;
    qdp_measure_settings settings = {
        .shots = job->options.shots, .seed = job->options.seed, .is_in_order = true};
    int bits = readout->is_probabilities ? (int)qdp_min(outcome_bits(job), QDP_MAX_QUBITS) : 0;
    for (int bit = 0; bit < bits; bit++) {
        int k = qdp_bit_of_qubit(bits, encoder->reversed, bit),
            qubit = readout->qubits ? readout->qubits[k] : k;
        settings.positions[bit] = (uint8_t)qdp_bit_of_qubit(encoder->qubits, encoder->reversed, qubit);
        settings.is_in_order &= settings.positions[bit] == bit;
    }
    settings.outcome_bits = (uint8_t)bits;
    return settings;
}

static qdp_status find_tables(qdp_core *core, const qdp_readout *readout, qdp_constants *out,
                              qdp_error *err) {
    qdp_constants_key key = {{QDP_KERNEL_OBSERVABLES, readout->id}};
    *out = qdp_constants_find(&core->pipeline, &key);
    if (out->buffer) return QDP_OK;
    qdp_measure_tables *tables;
    QDP_TRY(qdp_measure_tables_create(readout, &tables, err));
    qdp_constants_parts parts = {.host = tables, .destroy = free, .data = tables, .bytes = tables->bytes};
    return qdp_constants_add(&core->pipeline, &key, &parts, out, err);
}

static qdp_status add_stage(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_kernel_id kernel,
                            qdp_operand_id input, qdp_operand_id aux, qdp_operand_id output, qdp_error *err) {
    qdp_stage stage = {.kernel = kernel,
                       .uses = {[QDP_BIND_INPUT] = qdp_reads(input),
                                [QDP_BIND_AUX] = qdp_reads(aux),
                                [QDP_BIND_OUTPUT] = qdp_writes(output)}};
    if (kernel == QDP_KERNEL_PRODUCT_STRINGS_VJP) stage.uses[QDP_BIND_FEATURES] = qdp_reads(QDP_INPUT);
    qdp_measure_settings settings = settings_of(job);
    memcpy(&stage.settings, &settings, sizeof settings);
    if (qdp_job_reads_strings(job)) QDP_TRY(find_tables(core, job->options.readout, &stage.constants, err));
    qdp_plan_add_stage(plan, &stage);
    return QDP_OK;
}

qdp_status qdp_stage_read_out(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id raw,
                              qdp_error *err) {
    /* Shots are drawn from probabilities once they are summed, and from each string before it is. */
    qdp_kernel_id kernels[2];
    int count = 0;
    bool has_strings = qdp_job_reads_strings(job);
    if (!has_strings) kernels[count++] = QDP_KERNEL_PROBABILITIES;
    if (job->options.shots)
        kernels[count++] = has_strings ? QDP_KERNEL_SAMPLE_STRINGS : QDP_KERNEL_SAMPLE_OUTCOMES;
    if (has_strings && !qdp_readout_is_plain(job->options.readout)) kernels[count++] = QDP_KERNEL_OBSERVABLES;
    qdp_row_type between = has_strings ? qdp_job_raw_type(job) : qdp_job_result_type(job);
    for (int i = 0; i < count; i++) {
        qdp_operand_id output = i + 1 < count ? qdp_plan_add_temporary(plan, between) : QDP_RESULT;
        QDP_TRY(add_stage(plan, core, job, kernels[i], raw, QDP_NO_OPERAND, output, err));
        raw = output;
    }
    return QDP_OK;
}

qdp_status qdp_stage_read_out_vjp(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id states,
                                  qdp_operand_id cotangent, qdp_operand_id by_raw, qdp_error *err) {
    if (qdp_job_reads_strings(job))
        return add_stage(plan, core, job, QDP_KERNEL_OBSERVABLES_VJP, cotangent, QDP_NO_OPERAND, by_raw, err);
    return add_stage(plan, core, job, QDP_KERNEL_PROBABILITIES_VJP, states, cotangent, by_raw, err);
}

qdp_status qdp_stage_product_strings(qdp_plan *plan, qdp_core *core, const qdp_job *job,
                                     qdp_operand_id cotangent, qdp_operand_id output, qdp_error *err) {
    qdp_operand_id factors = qdp_plan_add_temporary(plan, qdp_factors_type(job->encoder.qubits));
    qdp_stage_factors(plan, plan->features, factors);
    qdp_kernel_id kernel = cotangent ? QDP_KERNEL_PRODUCT_STRINGS_VJP : QDP_KERNEL_PRODUCT_STRINGS;
    return add_stage(plan, core, job, kernel, factors, cotangent, output, err);
}
