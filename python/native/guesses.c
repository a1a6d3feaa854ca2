/* The guesses of the readers that are written in Python. */
#include "native.h"

#include "bindings/guesses.h"

static PyObject *add_warning(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_source *source;
    const char *text;
    qdp_error err;
    if (!PyArg_ParseTuple(args, "O!y", qdp_py_types.source, &source, &text)) return NULL;
    return qdp_py_none_if(qdp_py_check(qdp_guess_add(source->handle, text, &err), &err));
}

static PyObject *spells_null(PyObject *Py_UNUSED(module), PyObject *label) {
    char *text;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(label, &text, &length)) return NULL;
    return PyBool_FromLong(qdp_guess_is_null(text, (size_t)length));
}

PyMethodDef qdp_py_guess_functions[] = {
    {"add_warning", add_warning, METH_VARARGS, NULL},
    {"spells_null", spells_null, METH_O, NULL},
    {0},
};
