/* Has the library's table rules choose among the columns of a data frame. */
#include "native.h"

#include "bindings/frame.h"

static bool add_cells(qdp_source *frame, PyObject *cells) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(cells); i++) {
        char *text;
        Py_ssize_t length;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(cells, i), &text, &length)) return false;
        qdp_frame_add_cell(frame, text, (size_t)length);
    }
    return true;
}

/* From the tuple that _sources/frames.py calls Column. */
static bool add_column(qdp_source *frame, PyObject *tuple) {
    qdp_frame_column column = {0};
    PyObject *arrow, *cells;
    int contents, is_empty;
    qdp_error err;
    if (!PyArg_ParseTuple(tuple, "ysiO&pO!O", &column.name, &column.type, &contents, qdp_py_to_dtype,
                          &column.dtype, &is_empty, &PyTuple_Type, &cells, &arrow))
        return false;
    if (contents < 0 || contents > QDP_FRAME_OTHER) {
        PyErr_SetString(PyExc_ValueError, "expected a qdp_frame_contents");
        return false;
    }
    column.contents = (qdp_frame_contents)contents;
    column.is_empty = is_empty;
    if (arrow != Py_None) {
        column.arrow = PyCapsule_GetPointer(arrow, "arrow_schema");
        if (!column.arrow) return false;
    }
    return qdp_py_check(qdp_frame_add_column(frame, &column, &err), &err) && add_cells(frame, cells);
}

static bool choose(qdp_source *frame, PyObject *columns, PyObject *selection) {
    qdp_source_options opt;
    qdp_error err;
    for (Py_ssize_t i = 0; i < PyTuple_Size(columns); i++)
        if (!add_column(frame, PyTuple_GetItem(columns, i))) return false;
    if (!qdp_py_selection_read(selection, &opt)) return false;
    qdp_status status = qdp_frame_choose(frame, &opt, &err);
    qdp_py_selection_free(&opt);
    return qdp_py_check(status, &err);
}

static PyObject *list_features(const qdp_source *frame) {
    PyObject *places = PyList_New(0);
    for (size_t i = 0; places && qdp_frame_find_feature(frame, i) >= 0; i++)
        if (!qdp_py_append(places, PyLong_FromLongLong(qdp_frame_find_feature(frame, i)))) Py_CLEAR(places);
    return places;
}

static PyObject *open_values(qdp_source *frame, PyObject *opener) {
    qdp_py_source *values;
    qdp_error err;
    PyObject *result =
        PyObject_CallFunction(opener, "NL", list_features(frame), (long long)qdp_frame_find_labels(frame));
    if (result && PyArg_Parse(result, "O!", qdp_py_types.source, &values) &&
        qdp_py_check(qdp_frame_attach(frame, values->handle, &err), &err))
        return result;
    Py_XDECREF(result);
    return NULL;
}

static PyObject *source_from_frame(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *columns, *selection, *opener;
    long long rows;
    qdp_source *frame;
    qdp_error err;
    if (!PyArg_ParseTuple(args, "O!LOO", &PyTuple_Type, &columns, &rows, &selection, &opener) ||
        !qdp_py_check(qdp_frame_create(rows, &frame, &err), &err))
        return NULL;
    PyObject *result = choose(frame, columns, selection) ? open_values(frame, opener) : NULL;
    qdp_source_destroy(frame);
    return result;
}

static PyMethodDef functions[] = {{"source_from_frame", source_from_frame, METH_VARARGS, NULL}, {0}};

int qdp_py_frame_init(PyObject *module) {
    return PyModule_AddFunctions(module, functions) ||
           PyModule_AddIntConstant(module, "SAMPLE_ROWS", qdp_frame_sample_rows) ||
           PyModule_AddStringConstant(module, "HOLDS_NULL", qdp_frame_null_message);
}
