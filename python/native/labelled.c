/* The labels of the readers that are written in Python. */
#include "native.h"

#include "bindings/labelled.h"

static PyObject *source_with_labels(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_source *features;
    qdp_given_labels labels = {0};
    PyObject *name, *texts;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "O!yOO&y#O", qdp_py_types.source, &features, &labels.features_name, &name,
                          qdp_py_to_dtype, &labels.dtype, &labels.values, &bytes, &texts))
        return NULL;
    if (name != Py_None && !PyArg_Parse(name, "y", &labels.name)) return NULL;
    labels.count = bytes / (Py_ssize_t)sizeof(int64_t);
    labels.texts = texts == Py_None ? NULL : qdp_py_strings(texts, &labels.text_count);
    if (PyErr_Occurred()) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_labelled_create(features->handle, &labels, &handle, &err);
    PyObject *result = qdp_py_source_adopt(handle, qdp_py_finish(paused, status, &err));
    PyMem_Free((void *)labels.texts);
    return result;
}

static PyObject *has_labels(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_source *source;
    if (!PyArg_ParseTuple(args, "O!", qdp_py_types.source, &source)) return NULL;
    return PyBool_FromLong(qdp_labelled_has_labels(source->handle));
}

static PyObject *set_classes(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_source *source;
    PyObject *texts;
    size_t count;
    if (!PyArg_ParseTuple(args, "O!O!", qdp_py_types.source, &source, &PyTuple_Type, &texts)) return NULL;
    const char **classes = qdp_py_strings(texts, &count);
    if (!classes) return NULL;
    qdp_error err;
    qdp_status status = qdp_labelled_set_classes(source->handle, classes, count, &err);
    PyMem_Free((void *)classes);
    return qdp_py_none_if(qdp_py_check(status, &err));
}

PyMethodDef qdp_py_labelled_functions[] = {
    {"source_with_labels", source_with_labels, METH_VARARGS, NULL},
    {"has_labels", has_labels, METH_VARARGS, NULL},
    {"set_classes", set_classes, METH_VARARGS, NULL},
    {0},
};
