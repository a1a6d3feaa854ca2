/* Which files a path means: local ones, or those of an object with look(path) and list(directory, deep). */
#include "native.h"

static qdp_status append_file(void *list, const char *file, qdp_error *err) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return qdp_py_shutting_down(err);
    qdp_status status = qdp_py_append(list, PyBytes_FromString(file)) ? QDP_OK : qdp_py_catch(err);
    qdp_py_leave(state);
    return status;
}

static qdp_status call_look(void *tree, const char *path, qdp_entry_kind *kind, qdp_error *err) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return qdp_py_shutting_down(err);
    PyObject *result = PyObject_CallMethod(tree, "look", "y", path);
    int number = QDP_ENTRY_NONE;
    qdp_status status = result && PyArg_Parse(result, "i", &number) ? QDP_OK : qdp_py_catch(err);
    *kind = (qdp_entry_kind)number;
    Py_XDECREF(result);
    qdp_py_leave(state);
    return status;
}

static qdp_status call_list(void *tree, const char *directory, int deep, qdp_visit_fn visit, void *visitor,
                            qdp_error *err) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return qdp_py_shutting_down(err);
    PyObject *result = PyObject_CallMethod(tree, "list", "yN", directory, PyBool_FromLong(deep));
    size_t count = 0;
    const char **paths = result ? qdp_py_strings(result, &count) : NULL;
    qdp_status status = paths ? QDP_OK : qdp_py_catch(err);
    for (size_t i = 0; paths && !status && i < count; i++) status = visit(visitor, paths[i], err);
    PyMem_Free((void *)paths);
    Py_XDECREF(result);
    qdp_py_leave(state);
    return status;
}

static PyObject *files_find(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    PyObject *tree;
    PyObject *files = PyArg_ParseTuple(args, "Oy", &tree, &path) ? PyList_New(0) : NULL;
    if (!files) return NULL;
    qdp_file_system system = {
        .struct_size = sizeof system, .look = call_look, .list = call_list, .owner = tree};
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_files_find(tree == Py_None ? NULL : &system, path, append_file, files, &err);
    if (!qdp_py_finish(paused, status, &err)) Py_CLEAR(files);
    return files;
}

PyMethodDef qdp_py_files_functions[] = {
    {"files_find", files_find, METH_VARARGS, NULL},
    {0},
};
