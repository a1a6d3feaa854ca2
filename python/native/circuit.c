/* Makes the capsules of circuits and read-outs. qdp.Circuit wraps the first kind. */
#include "circuit.h"

#define CIRCUIT "qdp.circuit"
#define READOUT "qdp.readout"

int qdp_py_to_circuit(PyObject *capsule, void *circuit) {
    *(qdp_circuit **)circuit = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, CIRCUIT);
    return !PyErr_Occurred();
}

int qdp_py_to_readout(PyObject *capsule, void *readout) {
    *(qdp_readout **)readout = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, READOUT);
    return !PyErr_Occurred();
}

static void release_circuit(PyObject *capsule) {
    qdp_circuit_destroy(PyCapsule_GetPointer(capsule, CIRCUIT));
}

static void release_readout(PyObject *capsule) {
    qdp_readout_destroy(PyCapsule_GetPointer(capsule, READOUT));
}

static PyObject *circuit_from_qasm(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *text;
    Py_ssize_t length;
    PyObject *names;
    size_t count;
    if (!PyArg_ParseTuple(args, "y#O!", &text, &length, &PyTuple_Type, &names)) return NULL;
    const char **weights = qdp_py_strings(names, &count);
    if (!weights) return NULL;
    qdp_circuit *circuit;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_circuit_from_qasm(text, (size_t)length, weights, count, &circuit, &err);
    PyObject *capsule =
        qdp_py_finish(paused, status, &err) ? PyCapsule_New(circuit, CIRCUIT, release_circuit) : NULL;
    if (!capsule) qdp_circuit_destroy(circuit);
    PyMem_Free((void *)weights);
    return capsule;
}

static PyObject *circuit_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const qdp_circuit *circuit = PyCapsule_GetPointer(capsule, CIRCUIT);
    if (!circuit) return NULL;
    qdp_circuit_info info = {.struct_size = sizeof info};
    qdp_circuit_describe(circuit, &info);
    return Py_BuildValue("{si sL sL sL sN sy}", "qubits", info.qubits, "features", (long long)info.features,
                         "weights", (long long)info.weights, "gates", (long long)info.gates, "is_big_endian",
                         PyBool_FromLong(info.is_big_endian), "qasm", info.qasm);
}

static PyObject *adopt_readout(qdp_readout *readout, bool succeeded) {
    PyObject *capsule = succeeded ? PyCapsule_New(readout, READOUT, release_readout) : NULL;
    if (!capsule) qdp_readout_destroy(readout);
    return capsule;
}

static PyObject *readout_from_observables(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *texts;
    size_t count;
    if (!PyArg_ParseTuple(args, "O!", &PyTuple_Type, &texts)) return NULL;
    const char **observables = qdp_py_strings(texts, &count);
    if (!observables) return NULL;
    qdp_readout *readout;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_readout_from_observables(observables, count, &readout, &err);
    bool succeeded = qdp_py_finish(paused, status, &err);
    PyMem_Free((void *)observables);
    return adopt_readout(readout, succeeded);
}

/* Takes the bytes of an array of C ints, or None. */
static PyObject *readout_from_probabilities(PyObject *Py_UNUSED(module), PyObject *args) {
    const int *qubits;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "z#", &qubits, &bytes)) return NULL;
    qdp_readout *readout;
    qdp_error err;
    qdp_status status =
        qdp_readout_from_probabilities(qubits, (size_t)bytes / sizeof *qubits, &readout, &err);
    return adopt_readout(readout, qdp_py_check(status, &err));
}

PyMethodDef qdp_py_circuit_functions[] = {
    {"circuit_from_qasm", circuit_from_qasm, METH_VARARGS, NULL},
    {"circuit_describe", circuit_describe, METH_O, NULL},
    {"readout_from_observables", readout_from_observables, METH_VARARGS, NULL},
    {"readout_from_probabilities", readout_from_probabilities, METH_VARARGS, NULL},
    {0},
};
