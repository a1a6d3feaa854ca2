/* Describes an input, the circuits of a call, and the result that they would give. */
#include <math.h>
#include <string.h>

#include "commands.h"
#include "job.h"

/* Of a long run of like columns, this many are shown at each end. */
enum { RUN_ENDS = 10, WIDEST_NAME = 32 };

static const char *role_of(const qdp_column_info *column) {
    if (column->feature >= 0) return "feature";
    return column->is_labels ? "labels" : "-";
}

static bool are_alike(const job *j, size_t a, size_t b) {
    qdp_column_info x = job_column(j, a), y = job_column(j, b);
    return strcmp(x.type, y.type) == 0 && strcmp(role_of(&x), role_of(&y)) == 0;
}

static void print_column(const job *j, size_t index, int name_width) {
    qdp_column_info column = job_column(j, index);
    print(stdout, "  %-8s ", role_of(&column));
    int padding = name_width - print_escaped(stdout, column.name);
    print(stdout, "%*s  ", padding > 0 ? padding : 0, "");
    print_escaped(stdout, column.type);
    print(stdout, "\n");
}

static void print_columns(const job *j) {
    size_t count = j->info.column_count, features = 0;
    int name_width = 0;
    for (size_t i = 0; i < count; i++) {
        qdp_column_info column = job_column(j, i);
        int width = print_escaped(NULL, column.name);
        if (width > name_width && width <= WIDEST_NAME) name_width = width;
        features += column.feature >= 0;
    }
    if (count) print(stdout, "columns   %zu, with %zu taken as features\n", count, features);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && are_alike(j, first, end);) end++;
        size_t hidden = end - first > 4 * RUN_ENDS ? end - first - 2 * RUN_ENDS : 0;
        for (size_t i = first; i < end; i++) {
            if (hidden && i == first + RUN_ENDS) {
                print(stdout, "  ... %zu more like these (--json lists all)\n", hidden);
                i += hidden;
            }
            print_column(j, i, name_width);
        }
    }
}

static void print_labelled(const char *label, const char *text) {
    print(stdout, "%-9s ", label);
    print_escaped(stdout, text);
    print(stdout, "\n");
}

static void print_input(const job *j, const arguments *args) {
    for (size_t i = 0; i < args->input_count && i < RUN_ENDS; i++) print_labelled("input", args->inputs[i]);
    if (args->input_count > RUN_ENDS) print(stdout, "          and %zu more\n", args->input_count - RUN_ENDS);
    print_labelled("format", j->info.format);
    print(stdout, "rows      %" PRId64 "\nfeatures  %" PRId64 " per row, %s\n", j->info.rows, j->info.width,
          qdp_dtype_name(j->info.dtype));
    print_columns(j);
    for (size_t i = 0; i < j->info.note_count; i++)
        print_labelled("note", qdp_source_borrow_note(j->source, i));
}

static void print_circuit(const char *label, const char *path, const qdp_circuit *circuit) {
    if (!circuit) return;
    qdp_circuit_info info = describe_circuit(circuit);
    print_labelled(label, path);
    print(stdout,
          "          %d qubit%s, %" PRId64 " feature%s, %" PRId64 " weight%s, %" PRId64
          " gate%s, bit order %s\n",
          info.qubits, plural(info.qubits), info.features, plural(info.features), info.weights,
          plural(info.weights), info.gates, plural(info.gates), info.is_big_endian ? "big" : "little");
}

static void print_text(const job *j, const arguments *args, bool has_layout) {
    if (j->source) print_input(j, args);
    print_circuit("circuit", args->circuit, j->stages.encode.circuit);
    print_circuit("then", args->then, j->stages.encode.then);
    if (args->weights) print(stdout, "weights   %" PRId64 " given\n", j->stages.weight_count);
    if (!has_layout) return;
    print(stdout, "encoding  %s\nqubits    %d\n", j->layout.encoding, j->layout.qubits);
    print(stdout, "memory    %s for %" PRId64 " %s%s of %s (%s each)\n",
          format_size(j->row_bytes * (double)j->layout.rows).text, j->layout.rows,
          j->stages.encode.readout ? "read-out" : "state", plural(j->layout.rows), qdp_dtype_name(j->dtype),
          format_size(j->row_bytes).text);
}

static void print_json_columns(const job *j) {
    print(stdout, ",\n  \"columns\": [");
    for (size_t i = 0; i < j->info.column_count; i++) {
        qdp_column_info column = job_column(j, i);
        print(stdout, "%s\n    {\"name\": ", i ? "," : "");
        print_json_string(stdout, column.name);
        print(stdout, ", \"type\": ");
        print_json_string(stdout, column.type);
        print(stdout, ", \"feature\": %s}", column.feature < 0 ? "false" : "true");
    }
    print(stdout, "%s]", j->info.column_count ? "\n  " : "");
}

static void print_json_number(const char *key, double value) {
    print(stdout, ",\n  \"%s\": ", key);
    if (isfinite(value))
        print(stdout, "%.0f", value);
    else
        print(stdout, "null");
}

static void print_json_texts(const char *key, const job *j,
                             const char *(*borrow)(const qdp_source *, size_t)) {
    print(stdout, ",\n  \"%s\": [", key);
    for (size_t i = 0; borrow(j->source, i); i++) {
        print(stdout, "%s", i ? ", " : "");
        print_json_string(stdout, borrow(j->source, i));
    }
    print(stdout, "]");
}

static void print_json_circuit(const char *key, const qdp_circuit *circuit) {
    if (!circuit) return;
    qdp_circuit_info info = describe_circuit(circuit);
    print(stdout,
          ",\n  \"%s\": {\"qubits\": %d, \"features\": %" PRId64 ", \"weights\": %" PRId64
          ", \"gates\": %" PRId64 ", \"bit_order\": \"%s\"}",
          key, info.qubits, info.features, info.weights, info.gates, info.is_big_endian ? "big" : "little");
}

static void print_json_input(const job *j, const arguments *args, bool has_layout) {
    print(stdout, ",\n  \"rows\": %" PRId64 ",\n  \"width\": %" PRId64 ",\n  \"dtype\": ", j->info.rows,
          j->info.width);
    print_json_string(stdout, qdp_dtype_name(j->info.dtype));
    print_json_columns(j);
    print_json_texts("notes", j, qdp_source_borrow_note);
    print_json_texts("warnings", j, qdp_source_borrow_warning);
    print(stdout, ",\n  \"encoding\": ");
    print_json_string(stdout, has_layout ? j->layout.encoding : NULL);
    print_json_number("qubits", has_layout ? (double)j->layout.qubits : NAN);
    print(stdout, ",\n  \"state_dtype\": \"%s\"", qdp_dtype_name(args->encode.dtype));
    bool has_outputs = has_layout && j->layout.outputs >= 0;
    if (j->stages.encode.readout) print_json_number("outputs", has_outputs ? (double)j->layout.outputs : NAN);
    print_json_number("memory_bytes", has_layout ? j->row_bytes * (double)j->layout.rows : NAN);
}

static void print_json(const job *j, const arguments *args, bool has_layout) {
    print(stdout, "{\n  \"format\": ");
    print_json_string(stdout, j->source ? j->info.format : "qasm");
    if (j->source) print_json_input(j, args, has_layout);
    print_json_circuit("circuit", j->stages.encode.circuit);
    print_json_circuit("then", j->stages.encode.then);
    if (args->weights) print_json_number("weights", (double)j->stages.weight_count);
    print(stdout, "\n}\n");
}

qdp_status run_inspect(arguments *args, qdp_error *err) {
    args->engine.device = "cpu";
    job j = {0};
    qdp_status rc = job_open(&j, args, err);
    if (!rc && j.source) rc = job_count(&j, err);
    if (!rc) {
        /* An input that does not fit the encoding is still worth describing. */
        if (j.source) rc = job_lay_out(&j, err);
        if (rc != QDP_ERR_ARGUMENT) (args->json ? print_json : print_text)(&j, args, j.source && !rc);
    }
    job_close(&j);
    return rc;
}
