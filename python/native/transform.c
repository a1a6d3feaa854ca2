/* Makes the capsules of transforms, and sources that have one. */
#include "native.h"

#define TRANSFORM "qdp.transform"

static void release(PyObject *capsule) { qdp_transform_destroy(PyCapsule_GetPointer(capsule, TRANSFORM)); }

static int to_transform(PyObject *capsule, void *transform) {
    *(qdp_transform **)transform = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, TRANSFORM);
    return !PyErr_Occurred();
}

/* Takes the bytes of an array of doubles, or None. */
static int to_doubles(PyObject *bytes, void *values) {
    *(const void **)values = bytes == Py_None ? NULL : PyBytes_AsString(bytes);
    return !PyErr_Occurred();
}

static PyObject *transform_create(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_transform *before, *transform;
    qdp_transform_step step = {.struct_size = sizeof step};
    long long inputs, outputs;
    if (!PyArg_ParseTuple(args, "O&LLO&O&O&O&O&O&", to_transform, &before, &inputs, &outputs, to_doubles,
                          &step.center, to_doubles, &step.scale, to_doubles, &step.matrix, to_doubles,
                          &step.offset, to_doubles, &step.low, to_doubles, &step.high))
        return NULL;
    step.inputs = inputs;
    step.outputs = outputs;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_transform_create(before, &step, &transform, &err);
    PyObject *capsule =
        qdp_py_finish(paused, status, &err) ? PyCapsule_New(transform, TRANSFORM, release) : NULL;
    if (!capsule) qdp_transform_destroy(transform);
    return capsule;
}

static PyObject *source_from_transform(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_source *plain;
    qdp_transform *transform;
    if (!PyArg_ParseTuple(args, "O!O&", qdp_py_types.source, &plain, to_transform, &transform)) return NULL;
    qdp_source *handle;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_source_from_transform(plain->handle, transform, &handle, &err);
    return qdp_py_source_adopt(handle, qdp_py_finish(paused, status, &err));
}

PyMethodDef qdp_py_transform_functions[] = {
    {"transform_create", transform_create, METH_VARARGS, NULL},
    {"source_from_transform", source_from_transform, METH_VARARGS, NULL},
    {0},
};
