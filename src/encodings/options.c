/* One row for each option: its name, and the function that reads its text into an encoder. */
#include "encodings/options.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "encodings/edges.h"
#include "encodings/names.h"

static qdp_status refuse(const char *option, const char *text, const char *expected, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is '%s'; expected %s", option, qdp_printable_string(text).text,
                    expected);
}

static bool take_number(const char **text, double *value) {
    char *end;
    *value = qdp_strtod(*text, &end);
    if (end == *text) return false;
    *text = end;
    return isfinite(*value);
}

static bool is_number(const char *text, double *value) { return take_number(&text, value) && !*text; }

/* As Python prints one: 1.5, 2j or (1-2j). The brackets may be left out. */
static bool is_complex(const char *text, double *real, double *imag) {
    bool bracketed = *text == '(';
    text += bracketed;
    *imag = 0;
    if (!take_number(&text, real)) return false;
    if (qdp_fold(*text) == 'j') {
        *imag = *real;
        *real = 0;
        text++;
    } else if (*text == '+' || *text == '-') {
        if (!take_number(&text, imag) || qdp_fold(*text++) != 'j') return false;
    }
    return strcmp(text, bracketed ? ")" : "") == 0;
}

static bool is_choice(const char *text, const char *off, const char *on, bool *value) {
    *value = qdp_names_match(text, on);
    return *value || qdp_names_match(text, off);
}

static qdp_status read_number(const char *option, const char *text, double *value, qdp_error *err) {
    return is_number(text, value) ? QDP_OK : refuse(option, text, "a finite real number", err);
}

static qdp_status read_scale(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    return read_number(option, text, &encoder->scale, err);
}

static qdp_status read_alpha(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    double *gain =
        encoder->primitive == QDP_PRODUCT ? &encoder->form.product.gain : &encoder->form.layers.gain;
    return read_number(option, text, gain, err);
}

static qdp_status read_reps(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    double reps;
    if (!is_number(text, &reps) || reps < 1 || reps > QDP_MAX_REPS || reps != floor(reps))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is '%s'; expected a whole number from 1 to %d", option,
                        qdp_printable_string(text).text, QDP_MAX_REPS);
    *(encoder->primitive == QDP_PRODUCT ? &encoder->form.product.reps : &encoder->form.layers.reps) =
        (int)reps;
    return QDP_OK;
}

static qdp_status read_pad(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    if (is_complex(text, &encoder->form.copy.pad_real, &encoder->form.copy.pad_imag)) return QDP_OK;
    return refuse(option, text, "a finite number, such as 0.5 or 1+2j", err);
}

static qdp_status read_zero_rows(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    if (is_choice(text, "reject", "ground", &encoder->form.copy.zero_is_ground)) return QDP_OK;
    return refuse(option, text, "reject or ground", err);
}

static qdp_status read_bits(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    bool *bits = &encoder->form.one_hot.bits;
    if (is_choice(text, "false", "true", bits) || is_choice(text, "0", "1", bits)) return QDP_OK;
    return refuse(option, text, "true or false", err);
}

static qdp_status read_bit_order(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    if (is_choice(text, "little", "big", &encoder->reversed)) return QDP_OK;
    return refuse(option, text, "little or big", err);
}

static qdp_status read_rotation(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    static const char *const axes[] = {[QDP_GATE_RX] = "X", [QDP_GATE_RY] = "Y", [QDP_GATE_RZ] = "Z"};
    for (size_t gate = 0; gate < QDP_COUNTOF(axes); gate++) {
        if (!qdp_names_match(text, axes[gate])) continue;
        encoder->form.product.gate = (qdp_gate)gate;
        return QDP_OK;
    }
    return refuse(option, text, "X, Y or Z", err);
}

static const struct {
    const char *name;
    qdp_status (*read)(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err);
} options[] = {
    {"scale", read_scale},       {"pad_with", read_pad},        {"zero_rows", read_zero_rows},
    {"bits", read_bits},         {"bit_order", read_bit_order}, {"rotation", read_rotation},
    {"reps", read_reps},         {"alpha", read_alpha},         {"entanglement", qdp_edges_read},
    {"pattern", qdp_edges_read},
};

/* The option's place in the table, or -1 if it is not one of those allowed. No option's name lies within
 * another's, so a plain search of the list will do. */
static int find_option(const char *name, const char *allowed) {
    for (size_t i = 0; i < QDP_COUNTOF(options); i++)
        if (qdp_names_match(name, options[i].name)) return strstr(allowed, options[i].name) ? (int)i : -1;
    return -1;
}

/* A circuit or a read-out needs to know where the qubits lie, even after an encoding that only fills in
 * indices. */
static bool names_qubits(const qdp_encode_options *opt) { return opt->then || opt->readout; }

bool qdp_options_set_bit_order(const qdp_encode_options *opt) {
    for (size_t i = 0; i < opt->option_count; i++)
        if (find_option(opt->options[i].name, "bit_order") >= 0) return true;
    return false;
}

qdp_status qdp_options_apply(const qdp_encode_options *opt, const char *encoding, const char *allowed,
                             qdp_encoder *encoder, qdp_error *err) {
    const char *values[QDP_COUNTOF(options)] = {0};
    for (size_t i = 0; i < opt->option_count; i++) {
        if (!opt->options || !opt->options[i].name || !opt->options[i].value)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "option %zu lacks a name or a value", i);
        int place = find_option(opt->options[i].name, allowed);
        if (place < 0 && names_qubits(opt)) place = find_option(opt->options[i].name, "bit_order");
        if (place < 0)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has no option '%s'; its options are %s", encoding,
                            qdp_printable_string(opt->options[i].name).text, allowed);
        if (values[place])
            return qdp_fail(err, QDP_ERR_ARGUMENT, "the option %s is given twice", options[place].name);
        values[place] = opt->options[i].value;
    }
    if (encoder->primitive == QDP_LAYERS) QDP_TRY(qdp_edges_read("entanglement", "full", encoder, err));
    for (size_t i = 0; i < QDP_COUNTOF(options); i++)
        if (values[i]) QDP_TRY(options[i].read(options[i].name, values[i], encoder, err));
    if (!qdp_encoder_has_order(encoder) && qdp_options_set_bit_order(opt) && !names_qubits(opt))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "basis takes bit_order only with bits=true: an index has no order");
    return QDP_OK;
}
