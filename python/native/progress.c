/* What Python hears of a long call, and how it stops one. */
#include "gil.h"

static _Thread_local PyObject *watcher; /* of this thread's calls, or NULL */

static PyObject *watch(PyObject *Py_UNUSED(module), PyObject *callback) {
    PyObject *before = watcher ? watcher : Py_NewRef(Py_None);
    watcher = callback == Py_None ? NULL : Py_NewRef(callback);
    return before;
}

int qdp_py_progress(void *Py_UNUSED(arg), int64_t rows_done, int64_t rows_total) {
    PyGILState_STATE state;
    if (!qdp_py_enter(&state)) return 0;
    int stop = PyErr_Occurred() || PyErr_CheckSignals();
    if (!stop && watcher) {
        PyObject *result = PyObject_CallFunction(watcher, "LL", (long long)rows_done, (long long)rows_total);
        stop = !result;
        Py_XDECREF(result);
    }
    qdp_py_leave(state);
    return stop;
}

const qdp_read_options qdp_py_interruptible = {.struct_size = sizeof(qdp_read_options),
                                               .progress = qdp_py_progress};

static PyObject *check_wanted(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    qdp_error err = {.status = QDP_ERR_INTERRUPTED, .row = -1};
    if (qdp_py_is_shutting_down())
        (void)qdp_py_shutting_down(&err);
    else if (!qdp_read_is_abandoned())
        return qdp_py_none_if(true);
    qdp_py_raise(&err);
    return NULL;
}

PyMethodDef qdp_py_progress_functions[] = {
    {"watch", watch, METH_O, NULL},
    {"check_wanted", check_wanted, METH_NOARGS, NULL},
    {0},
};
