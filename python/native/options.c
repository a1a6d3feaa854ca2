/* Options: an unchanging qdp_encode_options, all but `out`. */
#include "circuit.h"

static bool read_pairs(PyObject *pairs, qdp_encode_options *value) {
    Py_ssize_t count = PyTuple_Size(pairs);
    if (count == 0) return true;
    qdp_option *options = PyMem_Calloc((size_t)count, sizeof *options);
    if (!options) return PyErr_NoMemory();
    value->options = options;
    value->option_count = (size_t)count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "ss", &options[i].name, &options[i].value))
            return false;
    return true;
}

static PyObject *options_create(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_options *self = (qdp_py_options *)PyType_GenericAlloc(qdp_py_types.options, 0);
    if (!self) return NULL;
    qdp_encode_options *value = &self->value;
    qdp_encode_options_init(value, sizeof *value);
    value->progress = qdp_py_progress;
    self->arguments = Py_NewRef(args);
    self->weights = Py_None;
    PyObject *pairs;
    long long shots = 0;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "zO&O!iO&O&p|O&OO&LK", &value->encoding, qdp_py_to_circuit, &value->circuit,
                          &PyTuple_Type, &pairs, &value->qubits, qdp_py_to_dtype, &value->dtype,
                          qdp_py_to_stream, &value->stream, &value->wait, qdp_py_to_circuit, &value->then,
                          &self->weights, qdp_py_to_readout, &value->readout, &shots, &seed) ||
        !read_pairs(pairs, value)) {
        Py_DECREF((PyObject *)self);
        return NULL;
    }
    value->shots = shots;
    value->seed = seed;
    return (PyObject *)self;
}

static void options_dealloc(qdp_py_options *self) {
    PyMem_Free((void *)self->value.options);
    Py_DECREF(self->arguments);
    qdp_py_free((PyObject *)self);
}

static PyObject *options_stream(qdp_py_options *self, void *Py_UNUSED(closure)) {
    return qdp_py_from_stream(self->value.stream);
}

static PyObject *options_dtype(qdp_py_options *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(qdp_dtype_name(self->value.dtype));
}

static PyObject *encodings(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyObject *table = PyDict_New();
    qdp_encoding_info info = {.struct_size = sizeof info};
    for (size_t i = 0; table && qdp_encoding_describe(i, &info); i++) {
        PyObject *options = PyUnicode_FromString(info.options);
        if (!options || PyDict_SetItemString(table, info.name, options)) Py_CLEAR(table);
        Py_XDECREF(options);
    }
    return table;
}

static PyGetSetDef attributes[] = {
    {.name = "stream", .get = (getter)options_stream},
    {.name = "dtype", .get = (getter)options_dtype},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, options_dealloc}, {Py_tp_getset, attributes}, {0}};

PyType_Spec qdp_py_options_spec = {"qdp._native.Options", sizeof(qdp_py_options), 0, QDP_PY_TYPE_FLAGS,
                                   slots};

PyMethodDef qdp_py_options_functions[] = {
    {"options_create", options_create, METH_VARARGS, NULL},
    {"encodings", encodings, METH_NOARGS, NULL},
    {0},
};
