/* The functions behind a fidelity matrix. */
#include "native.h"

#include "bindings/matrix.h"

static PyObject *encode_fidelity(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_engine *engine;
    qdp_py_source *x, *y = NULL;
    qdp_py_options *options;
    PyObject *out;
    if (!PyArg_ParseTuple(args, "O!O!O!O!|O!", qdp_py_types.engine, &engine, qdp_py_types.options, &options,
                          qdp_py_types.array, &out, qdp_py_types.source, &x, qdp_py_types.source, &y))
        return NULL;
    qdp_array lent[2];
    PyThreadState *paused =
        qdp_py_engine_pause_lending(engine, (PyObject *[]){out, options->weights}, lent, 2);
    if (!paused) return NULL;
    qdp_encode_options opt = options->value;
    opt.weights = qdp_py_lent(options->weights, &lent[1]);
    qdp_error err;
    qdp_status status =
        qdp_encode_fidelity(engine->handle, x->handle, y ? y->handle : NULL, &opt, &lent[0], &err);
    return qdp_py_none_if(qdp_py_engine_finish(engine, paused, status, &err));
}

static PyObject *matrix_check(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *out;
    long long rows, columns;
    qdp_py_source *x, *y;
    qdp_array lent;
    if (!PyArg_ParseTuple(args, "OLLO!O!", &out, &rows, &columns, qdp_py_types.source, &x,
                          qdp_py_types.source, &y) ||
        !qdp_py_array_lend(out, &lent))
        return NULL;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_matrix_check(&lent, rows, columns, x->handle, y->handle, &err);
    return qdp_py_none_if(qdp_py_finish(paused, status, &err));
}

static PyObject *matrix_download(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_engine *engine;
    qdp_py_array *block;
    PyObject *part;
    if (!PyArg_ParseTuple(args, "O!O!O!", qdp_py_types.engine, &engine, qdp_py_types.array, &block,
                          qdp_py_types.array, &part))
        return NULL;
    qdp_read_options opt = qdp_py_interruptible;
    opt.stream = block->stream;
    qdp_array lent[2];
    PyThreadState *paused =
        qdp_py_engine_pause_lending(engine, (PyObject *[]){(PyObject *)block, part}, lent, 2);
    if (!paused) return NULL;
    qdp_error err;
    qdp_status status = qdp_matrix_download(engine->handle, &lent[0], &lent[1], &opt, &err);
    return qdp_py_none_if(qdp_py_engine_finish(engine, paused, status, &err));
}

PyMethodDef qdp_py_fidelity_functions[] = {
    {"encode_fidelity", encode_fidelity, METH_VARARGS, NULL},
    {"matrix_check", matrix_check, METH_VARARGS, NULL},
    {"matrix_download", matrix_download, METH_VARARGS, NULL},
    {0},
};
