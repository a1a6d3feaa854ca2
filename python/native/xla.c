/* Hands XLA's handlers to Python, which registers them with JAX. */
#include "native.h"
#include "xla_handlers.h"
#include "xla_kept.h"

static PyObject *capsule_of(qdp_xla_handler *handler) {
    return PyCapsule_New(__extension__(void *) handler, NULL, NULL);
}

static PyObject *xla_handlers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return Py_BuildValue("{sN sN}", "cpu", capsule_of(qdp_xla_run_on_cpu), "CUDA",
                         capsule_of(qdp_xla_run_on_cuda));
}

static PyObject *xla_trim(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = qdp_py_pause();
    qdp_xla_drop_unused();
    qdp_py_resume(paused);
    return Py_NewRef(Py_None);
}

PyMethodDef qdp_py_xla_functions[] = {
    {"xla_handlers", xla_handlers, METH_NOARGS, NULL},
    {"xla_trim", xla_trim, METH_NOARGS, NULL},
    {0},
};
