/* qdp_error to exception and back. qdp._errors holds the classes and the mapping. */
#include "native.h"

#include <stdarg.h>
#include <stdio.h>

static PyObject *errors_attribute(const char *name) {
    PyObject *module = PyImport_ImportModule("qdp._errors");
    if (!module) return NULL;
    PyObject *attribute = PyObject_GetAttrString(module, name);
    Py_DECREF(module);
    return attribute;
}

void qdp_py_raise(const qdp_error *err) {
    PyObject *convert = errors_attribute("from_native");
    if (!convert) return;
    PyObject *error = PyObject_CallFunction(convert, "iiLy", (int)err->status, err->os_error,
                                            (long long)err->row, err->message);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_DECREF(convert);
}

bool qdp_py_check(qdp_status status, const qdp_error *err) {
    if (status) qdp_py_raise(err);
    return !status;
}

void *qdp_py_fail(const char *kind, const char *format, ...) {
    PyObject *type = errors_attribute(kind);
    if (!type) return NULL;
    va_list args;
    va_start(args, format);
    PyErr_FormatV(type, format, args);
    va_end(args);
    Py_DECREF(type);
    return NULL;
}

static void describe(PyObject *error, qdp_error *err) {
    PyObject *convert = errors_attribute("to_native");
    PyObject *fields = convert ? PyObject_CallFunctionObjArgs(convert, error, NULL) : NULL;
    int status;
    long long row;
    const char *message;
    if (fields && PyArg_ParseTuple(fields, "iiLy", &status, &err->os_error, &row, &message)) {
        err->status = (qdp_status)status;
        err->row = row;
        snprintf(err->message, sizeof err->message, "%s", message);
    }
    Py_XDECREF(fields);
    Py_XDECREF(convert);
}

qdp_status qdp_py_catch(qdp_error *err) {
    *err = (qdp_error){.status = QDP_ERR_INTERRUPTED, .row = -1, .message = "the read was interrupted"};
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return err->status;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    describe(error, err);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return err->status;
}

qdp_status qdp_py_shutting_down(qdp_error *err) {
    *err = (qdp_error){.status = QDP_ERR_IO, .row = -1, .message = "Python is shutting down"};
    return err->status;
}
