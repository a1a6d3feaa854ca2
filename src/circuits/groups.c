/* Named and listed groups of qubits. */
#include "circuits/groups.h"

#include "base/alloc.h"
#include "encodings/options.h"

static qdp_status add(qdp_groups *groups, const int *group, qdp_error *err) {
    if (groups->count == QDP_CIRCUIT_MAX_GATES)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "entanglement gives more than the limit of %d groups",
                        QDP_CIRCUIT_MAX_GATES);
    size_t bytes = (size_t)groups->size * sizeof *group, needed = (groups->count + 1) * (size_t)groups->size;
    if (!qdp_grow(&groups->members, &groups->capacity, needed, sizeof *group))
        return qdp_fail_alloc(err, needed * sizeof *group);
    memcpy(groups->members + needed - groups->size, group, bytes);
    groups->count++;
    return QDP_OK;
}

/* Neighbours on a ring, from qubit `first` on. */
static qdp_status add_run(qdp_groups *groups, int qubits, int first, bool is_reversed, qdp_error *err) {
    int group[QDP_CIRCUIT_MAX_QUBITS];
    for (int i = 0; i < groups->size; i++)
        group[is_reversed ? groups->size - 1 - i : i] = (first + i) % qubits;
    return add(groups, group, err);
}

static qdp_status add_runs(qdp_groups *groups, int qubits, int first, int step, qdp_error *err) {
    for (; first >= 0 && first + groups->size <= qubits; first += step)
        QDP_TRY(add_run(groups, qubits, first, false, err));
    return QDP_OK;
}

/* The runs that wrap round come first. `shift` moves the last ones to the front, and reverses each if it is
 * odd. */
static qdp_status add_ring(qdp_groups *groups, int qubits, int shift, qdp_error *err) {
    if (groups->size == qubits) return add_run(groups, qubits, 0, shift % 2, err);
    for (int i = 0; i < qubits; i++)
        QDP_TRY(add_run(groups, qubits, 2 * qubits + i + 1 - groups->size - shift % qubits, shift % 2, err));
    return QDP_OK;
}

static qdp_status add_combinations(qdp_groups *groups, int qubits, qdp_error *err) {
    int group[QDP_CIRCUIT_MAX_QUBITS] = {0}, size = groups->size;
    for (int moved = 0; moved >= 0;) {
        for (int i = moved + 1; i < size; i++) group[i] = group[i - 1] + 1;
        QDP_TRY(add(groups, group, err));
        for (moved = size - 1; moved >= 0 && group[moved] == qubits - size + moved;) moved--;
        if (moved >= 0) group[moved]++;
    }
    return QDP_OK;
}

static qdp_status refuse_list(const char *list, qdp_error *err) {
    return qdp_fail(
        err, QDP_ERR_ARGUMENT,
        "entanglement is '%s'; expected full, linear, reverse_linear, pairwise, circular, sca, or groups "
        "of qubits such as 0-1,1-2,0-1-2",
        qdp_printable_string(list).text);
}

static qdp_status add_listed(qdp_groups *groups, int qubits, const char *list, qdp_error *err) {
    int group[QDP_CIRCUIT_MAX_QUBITS], size = 0;
    const char *next = list + strspn(list, " ");
    for (bool has_more = *next; has_more;) {
        char *end;
        next += strspn(next, " ");
        if (*next < '0' || *next > '9') return refuse_list(list, err);
        long qubit = strtol(next, &end, 10);
        if (qubit >= qubits)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "entanglement names qubit %ld, but the qubits are 0 to %d",
                            qubit, qubits - 1);
        for (int i = 0; i < size; i++)
            if (group[i] == qubit)
                return qdp_fail(err, QDP_ERR_ARGUMENT, "entanglement pairs qubit %ld with itself", qubit);
        group[size++] = (int)qubit;
        next = end + strspn(end, " ");
        char mark = *next++;
        has_more = mark != '\0';
        if (mark == '-') continue;
        if (has_more && mark != ',') return refuse_list(list, err);
        if (size == groups->size) QDP_TRY(add(groups, group, err));
        size = 0;
    }
    if (groups->count) return QDP_OK;
    if (groups->size == 1) return add_runs(groups, qubits, 0, 1, err);
    if (list[strspn(list, " ")] == '\0') return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "entanglement lists no group of %d qubits, which paulis needs",
                    groups->size);
}

qdp_status qdp_groups_find(const char *entanglement, int qubits, int size, int rep, qdp_groups *groups,
                           qdp_error *err) {
    groups->size = size;
    groups->count = 0;
    if (qdp_names_match(entanglement, "full")) return add_combinations(groups, qubits, err);
    if (qdp_names_match(entanglement, "linear")) return add_runs(groups, qubits, 0, 1, err);
    if (qdp_names_match(entanglement, "reverse_linear"))
        return add_runs(groups, qubits, qubits - size, -1, err);
    if (qdp_names_match(entanglement, "circular")) return add_ring(groups, qubits, 0, err);
    if (qdp_names_match(entanglement, "sca")) return add_ring(groups, qubits, rep, err);
    if (!qdp_names_match(entanglement, "pairwise")) return add_listed(groups, qubits, entanglement, err);
    if (size > 2)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "pairwise entanglement takes Paulis of 1 or 2 qubits, not %d",
                        size);
    QDP_TRY(add_runs(groups, qubits, 0, size, err));
    return size == 2 ? add_runs(groups, qubits, 1, 2, err) : QDP_OK;
}
