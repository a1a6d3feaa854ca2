/* Source: a qdp_source, and every way to make one. */
#include "bindings/opening.h"
#include "gil.h"

#include <string.h>

static void destroy(qdp_source *handle) {
    PyThreadState *paused = qdp_py_pause();
    qdp_source_destroy(handle);
    qdp_py_resume(paused);
}

PyObject *qdp_py_source_adopt(qdp_source *handle, bool succeeded) {
    qdp_py_source *self = succeeded ? (qdp_py_source *)PyType_GenericAlloc(qdp_py_types.source, 0) : NULL;
    if (self)
        self->handle = handle;
    else
        destroy(handle);
    return (PyObject *)self;
}

/* Ends the call that made `handle`. */
static PyObject *adopt(PyThreadState *paused, qdp_status status, qdp_source *handle, const qdp_error *err) {
    return qdp_py_source_adopt(handle, qdp_py_finish(paused, status, err));
}

static PyObject *source_from_array(PyObject *Py_UNUSED(module), PyObject *array) {
    qdp_array lent;
    if (!qdp_py_array_lend(array, &lent)) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_source_from_array(&lent, &handle, &err);
    return adopt(paused, status, handle, &err);
}

static PyObject *source_from_paths(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *names, *selection, *result = NULL;
    qdp_source_options opt;
    if (!PyArg_ParseTuple(args, "OO", &names, &selection) || !qdp_py_selection_read(selection, &opt))
        return NULL;
    size_t count;
    const char **paths = qdp_py_strings(names, &count);
    if (paths) {
        qdp_source *handle;
        qdp_error err;
        PyThreadState *paused = qdp_py_pause();
        qdp_status status = qdp_open_with_progress(paths, count, &opt, qdp_py_progress, &handle, &err);
        result = adopt(paused, status, handle, &err);
    }
    PyMem_Free(paths);
    qdp_py_selection_free(&opt);
    return result;
}

static PyObject *source_from_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *selection;
    if (!PyArg_ParseTuple(args, "OO", &capsule, &selection)) return NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    qdp_source_options opt;
    if (!stream || !qdp_py_guard_stream(stream) || !qdp_py_selection_read(selection, &opt)) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_source_from_arrow(stream, &opt, &handle, &err);
    PyObject *result = adopt(paused, status, handle, &err);
    qdp_py_selection_free(&opt);
    return result;
}

/* ---- Files that open(index, selection) makes sources of ---- */

static qdp_status call_open(void *opener, size_t index, const qdp_source_options *opt, qdp_source **out,
                            qdp_error *err) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return qdp_py_shutting_down(err);
    PyObject *result = PyObject_CallFunction(opener, "nN", (Py_ssize_t)index, qdp_py_selection_write(opt));
    qdp_py_source *source;
    qdp_status status = QDP_ERR_INTERRUPTED; /* with the exception left for the caller */
    if (result && PyArg_Parse(result, "O!", qdp_py_types.source, &source))
        status = qdp_source_from_parts(&source->handle, 1, out, err); /* a reference of the library's own */
    else if (PyErr_ExceptionMatches(PyExc_ValueError))
        status = qdp_py_catch(err); /* the library may have a hint to add */
    Py_XDECREF(result);
    qdp_py_leave(state);
    return status;
}

static PyObject *source_from_files(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_file_list list = {.struct_size = sizeof list, .open = call_open};
    PyObject *paths, *files, *opener, *selection, *result = NULL;
    qdp_source_options opt;
    if (!PyArg_ParseTuple(args, "OOOO", &paths, &files, &opener, &selection) ||
        !qdp_py_selection_read(selection, &opt))
        return NULL;
    list.owner = opener;
    list.paths = qdp_py_strings(paths, &list.path_count);
    list.files = list.paths ? qdp_py_strings(files, &list.file_count) : NULL;
    if (list.files) {
        qdp_source *handle;
        qdp_error err;
        PyThreadState *paused = qdp_py_pause();
        qdp_status status = qdp_source_from_files(&list, &opt, &handle, &err);
        result = adopt(paused, status, handle, &err);
    }
    PyMem_Free((void *)list.paths);
    PyMem_Free((void *)list.files);
    qdp_py_selection_free(&opt);
    return result;
}

/* ---- Sources that call fill(first, buffer), counting in bytes or in rows ---- */

static qdp_status call_fill(void *owner, int64_t first, int64_t count, void *buffer, qdp_error *err) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return qdp_py_shutting_down(err);
    PyObject *fill, *result = NULL;
    Py_ssize_t unit;
    if (!PyErr_Occurred() && PyArg_ParseTuple(((qdp_py_loan *)owner)->object, "On", &fill, &unit))
        result = PyObject_CallFunction(fill, "LN", (long long)first,
                                       PyMemoryView_FromMemory(buffer, count * unit, PyBUF_WRITE));
    qdp_status status = result ? QDP_OK : qdp_py_catch(err);
    Py_XDECREF(result);
    qdp_py_leave(state);
    return status;
}

static qdp_status fill_bytes(void *owner, int64_t offset, size_t bytes, void *buffer, qdp_error *err) {
    return call_fill(owner, offset, (int64_t)bytes, buffer, err);
}

static qdp_py_loan *lend_fill(PyObject *fill, size_t unit) {
    PyObject *pair = Py_BuildValue("On", fill, (Py_ssize_t)unit);
    qdp_py_loan *loan = pair ? qdp_py_lend(pair) : NULL;
    Py_XDECREF(pair);
    return loan;
}

static PyObject *source_from_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_byte_reader reader = {
        .struct_size = sizeof reader, .read = fill_bytes, .release = qdp_py_return_loan};
    long long size;
    PyObject *fill, *selection, *result = NULL;
    qdp_source_options opt;
    if (!PyArg_ParseTuple(args, "yLOO", &reader.name, &size, &fill, &selection) ||
        !qdp_py_selection_read(selection, &opt))
        return NULL;
    reader.size = size;
    if ((reader.owner = lend_fill(fill, 1))) {
        qdp_source *handle;
        qdp_error err;
        PyThreadState *paused = qdp_py_pause();
        qdp_status status = qdp_source_from_bytes(&reader, &opt, &handle, &err);
        result = adopt(paused, status, handle, &err);
    }
    qdp_py_selection_free(&opt);
    return result;
}

static PyObject *source_from_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_row_reader reader = {.struct_size = sizeof reader, .read = call_fill, .release = qdp_py_return_loan};
    long long rows, width, chunk_rows;
    PyObject *fill;
    if (!PyArg_ParseTuple(args, "yLLO&OL", &reader.name, &rows, &width, qdp_py_to_dtype, &reader.dtype, &fill,
                          &chunk_rows))
        return NULL;
    reader.rows = rows;
    reader.width = width;
    reader.chunk_rows = chunk_rows;
    if (!(reader.owner = lend_fill(fill, (size_t)width * qdp_dtype_size(reader.dtype)))) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_source_from_rows(&reader, &handle, &err);
    return adopt(paused, status, handle, &err);
}

/* Takes a buffer of int64. */
static PyObject *source_from_indices(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_engine *engine;
    qdp_py_source *whole;
    Py_buffer rows;
    qdp_read_options opt = qdp_py_interruptible;
    if (!PyArg_ParseTuple(args, "O!O!y*O&", qdp_py_types.engine, &engine, qdp_py_types.source, &whole, &rows,
                          qdp_py_to_stream, &opt.stream))
        return NULL;
    PyObject *result = NULL;
    PyThreadState *paused = qdp_py_engine_pause(engine);
    if (paused) {
        qdp_source *handle;
        qdp_error err;
        qdp_status status =
            qdp_source_from_indices(engine->handle, whole->handle, rows.buf,
                                    rows.len / (Py_ssize_t)sizeof(int64_t), &opt, &handle, &err);
        result = qdp_py_source_adopt(handle, qdp_py_engine_finish(engine, paused, status, &err));
    }
    PyBuffer_Release(&rows);
    return result;
}

/* ---- Methods ---- */

static PyObject *source_slice(qdp_py_source *self, PyObject *args) {
    long long first_row, rows;
    if (!PyArg_ParseTuple(args, "LL", &first_row, &rows)) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_source_from_slice(self->handle, first_row, rows, &handle, &err);
    return adopt(paused, status, handle, &err);
}

static qdp_source_info describe(const qdp_py_source *self) {
    qdp_source_info info = {.struct_size = sizeof info};
    PyThreadState *paused = qdp_py_pause();
    qdp_source_describe(self->handle, &info);
    qdp_py_resume(paused);
    return info;
}

static PyObject *source_describe(qdp_py_source *self, PyObject *Py_UNUSED(args)) {
    qdp_source_info info = describe(self);
    return Py_BuildValue("{sL ss sN}", "width", (long long)info.width, "dtype", qdp_dtype_name(info.dtype),
                         "seekable", PyBool_FromLong(info.seekable));
}

static PyObject *decode(const char *text, const char *errors) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), errors);
}

static PyObject *source_columns(qdp_py_source *self, PyObject *Py_UNUSED(args)) {
    size_t count = describe(self).column_count;
    qdp_column_info column = {.struct_size = sizeof column};
    PyObject *columns = PyList_New(0); /* each as (place, name), until they are sorted */
    for (size_t i = 0; columns && i < count; i++) {
        if (qdp_source_describe_column(self->handle, i, &column, NULL) || column.feature < 0) continue;
        if (!qdp_py_append(columns,
                           Py_BuildValue("iN", column.feature, decode(column.name, "surrogateescape"))))
            Py_CLEAR(columns);
    }
    if (columns && PyList_Sort(columns) < 0) Py_CLEAR(columns);
    for (Py_ssize_t i = 0; columns && i < PyList_Size(columns); i++)
        PyList_SetItem(columns, i, Py_NewRef(PyTuple_GetItem(PyList_GetItem(columns, i), 1)));
    return columns;
}

static PyObject *list_texts(const qdp_source *source, const char *(*borrow)(const qdp_source *, size_t)) {
    PyObject *texts = PyList_New(0);
    for (size_t i = 0; texts; i++) {
        const char *text = borrow(source, i);
        if (!text) break;
        if (!qdp_py_append(texts, decode(text, "backslashreplace"))) Py_CLEAR(texts);
    }
    return texts;
}

static PyObject *source_notes(qdp_py_source *self, PyObject *Py_UNUSED(args)) {
    return list_texts(self->handle, qdp_source_borrow_note);
}

static PyObject *source_warnings(qdp_py_source *self, PyObject *Py_UNUSED(args)) {
    return list_texts(self->handle, qdp_source_borrow_warning);
}

static void source_dealloc(qdp_py_source *self) {
    destroy(self->handle);
    qdp_py_free((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"slice", (PyCFunction)source_slice, METH_VARARGS, NULL},
    {"describe", (PyCFunction)source_describe, METH_NOARGS, NULL},
    {"feature_columns", (PyCFunction)source_columns, METH_NOARGS, NULL},
    {"notes", (PyCFunction)source_notes, METH_NOARGS, NULL},
    {"warnings", (PyCFunction)source_warnings, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, source_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec qdp_py_source_spec = {"qdp._native.Source", sizeof(qdp_py_source), 0, QDP_PY_TYPE_FLAGS, slots};

PyMethodDef qdp_py_source_functions[] = {
    {"source_from_array", source_from_array, METH_O, NULL},
    {"source_from_paths", source_from_paths, METH_VARARGS, NULL},
    {"source_from_arrow", source_from_arrow, METH_VARARGS, NULL},
    {"source_from_files", source_from_files, METH_VARARGS, NULL},
    {"source_from_bytes", source_from_bytes, METH_VARARGS, NULL},
    {"source_from_rows", source_from_rows, METH_VARARGS, NULL},
    {"source_from_indices", source_from_indices, METH_VARARGS, NULL},
    {0},
};
