/* Small values between Python and C. */
#include "native.h"

#include <string.h>

int qdp_py_to_dtype(PyObject *name, void *dtype) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text) return 0;
    for (qdp_dtype each = QDP_COMPLEX128; each >= QDP_BOOL; each--) {
        if (strcmp(text, qdp_dtype_name(each)) != 0) continue;
        *(qdp_dtype *)dtype = each;
        return 1;
    }
    qdp_py_fail("InputTypeError", "qdp has no element type %R", name);
    return 0;
}

int qdp_py_to_stream(PyObject *handle, void *stream) {
    *(void **)stream = handle == Py_None ? NULL : PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}

const char **qdp_py_strings(PyObject *tuple, size_t *count) {
    Py_ssize_t length = PyTuple_Size(tuple);
    if (length < 0) return NULL;
    const char **strings = PyMem_Calloc((size_t)length + 1, sizeof *strings);
    if (!strings) return (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < length; i++) {
        if (PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings[i])) continue;
        PyMem_Free(strings);
        return NULL;
    }
    *count = (size_t)length;
    return strings;
}

bool qdp_py_append(PyObject *list, PyObject *item) {
    bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

PyObject *qdp_py_none_if(bool succeeded) { return succeeded ? Py_NewRef(Py_None) : NULL; }

PyObject *qdp_py_from_stream(void *stream) {
    return stream ? PyLong_FromVoidPtr(stream) : Py_NewRef(Py_None);
}
