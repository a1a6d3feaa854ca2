/* States: a qdp_states. qdp.States wraps it. */
#include "native.h"

#include "bindings/upload.h"

typedef struct {
    PyObject base;
    qdp_states *handle;
} states_object;

static void destroy(qdp_states *handle) {
    PyThreadState *paused = qdp_py_pause();
    qdp_states_destroy(handle);
    qdp_py_resume(paused);
}

PyObject *qdp_py_states_adopt(qdp_states *handle, bool succeeded) {
    states_object *self = succeeded ? (states_object *)PyType_GenericAlloc(qdp_py_types.states, 0) : NULL;
    if (self)
        self->handle = handle;
    else
        destroy(handle);
    return (PyObject *)self;
}

static void states_dealloc(states_object *self) {
    destroy(self->handle);
    qdp_py_free((PyObject *)self);
}

static qdp_states_info describe(const states_object *self) {
    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(self->handle, &info);
    return info;
}

static PyObject *states_shape(states_object *self, void *Py_UNUSED(closure)) {
    qdp_states_info info = describe(self);
    return Py_BuildValue("LL", (long long)info.rows, (long long)info.width);
}

static PyObject *states_dtype(states_object *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(qdp_dtype_name(describe(self).dtype));
}

static PyObject *states_device(states_object *self, void *Py_UNUSED(closure)) {
    qdp_states_info info = describe(self);
    return PyLong_FromLong(info.place == QDP_PLACE_CUDA ? info.device : -1);
}

static PyObject *states_wait(states_object *self, PyObject *Py_UNUSED(args)) {
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_states_wait(self->handle, &qdp_py_interruptible, &err);
    return qdp_py_none_if(qdp_py_finish(paused, status, &err));
}

static PyObject *states_read(states_object *self, PyObject *args) {
    Py_buffer values;
    long long first_row, rows;
    if (!PyArg_ParseTuple(args, "LLw*", &first_row, &rows, &values)) return NULL;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_states_read(self->handle, first_row, rows, &qdp_py_interruptible, values.buf,
                                        (size_t)values.len, &err);
    bool succeeded = qdp_py_finish(paused, status, &err);
    PyBuffer_Release(&values);
    return qdp_py_none_if(succeeded);
}

static PyObject *states_copy(states_object *self, PyObject *args) {
    int to_host;
    if (!PyArg_ParseTuple(args, "p", &to_host)) return NULL;
    qdp_place place = to_host ? QDP_PLACE_HOST : describe(self).place;
    qdp_states *copy;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_states_copy(self->handle, place, &qdp_py_interruptible, &copy, &err);
    return qdp_py_states_adopt(copy, qdp_py_finish(paused, status, &err));
}

static PyObject *states_export(states_object *self, PyObject *args) {
    void *stream;
    int versioned, copied;
    if (!PyArg_ParseTuple(args, "O&pp", qdp_py_to_stream, &stream, &versioned, &copied)) return NULL;
    struct DLManagedTensorVersioned *tensor;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_states_export(self->handle, stream, &tensor, &err);
    return qdp_py_finish(paused, status, &err) ? qdp_py_capsule_create(tensor, versioned, copied) : NULL;
}

static PyObject *states_memory(states_object *self, PyObject *args) {
    void *stream;
    if (!PyArg_ParseTuple(args, "O&", qdp_py_to_stream, &stream)) return NULL;
    qdp_py_array *array = qdp_py_array_create(2);
    if (!array) return NULL;
    qdp_states_info info = describe(self);
    array->states = self->handle;
    array->memory.place = info.place;
    array->memory.device = info.device;
    array->stream = stream;
    array->writable = true;
    qdp_py_array_hold(array, (PyObject *)self);
    return (PyObject *)array;
}

static int states_get_buffer(states_object *self, Py_buffer *view, int flags) {
    qdp_states_info info = describe(self);
    if (info.place != QDP_PLACE_HOST) {
        view->obj = NULL;
        qdp_py_fail("ExportError", "the states are on the GPU");
        return -1;
    }
    Py_ssize_t bytes = info.rows * info.width * (Py_ssize_t)qdp_dtype_size(info.dtype);
    return PyBuffer_FillInfo(view, (PyObject *)self, (void *)qdp_states_borrow_data(self->handle), bytes, 0,
                             flags);
}

static PyMethodDef methods[] = {
    {"wait", (PyCFunction)states_wait, METH_NOARGS, NULL},
    {"read", (PyCFunction)states_read, METH_VARARGS, NULL},
    {"copy", (PyCFunction)states_copy, METH_VARARGS, NULL},
    {"export", (PyCFunction)states_export, METH_VARARGS, NULL},
    {"memory", (PyCFunction)states_memory, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef attributes[] = {
    {.name = "shape", .get = (getter)states_shape},
    {.name = "dtype", .get = (getter)states_dtype},
    {.name = "device", .get = (getter)states_device},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, states_dealloc},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, attributes},
                              {Py_bf_getbuffer, states_get_buffer},
                              {0}};

PyType_Spec qdp_py_states_spec = {"qdp._native.States", sizeof(states_object), 0, QDP_PY_TYPE_FLAGS, slots};

static PyObject *states_upload(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_engine *engine;
    PyObject *matrix;
    if (!PyArg_ParseTuple(args, "O!O!", qdp_py_types.engine, &engine, qdp_py_types.array, &matrix))
        return NULL;
    qdp_array lent;
    PyThreadState *paused = qdp_py_engine_pause_lending(engine, &matrix, &lent, 1);
    if (!paused) return NULL;
    qdp_states *states;
    qdp_error err;
    qdp_status status = qdp_states_upload(engine->handle, &lent, &states, &err);
    return qdp_py_states_adopt(states, qdp_py_engine_finish(engine, paused, status, &err));
}

PyMethodDef qdp_py_states_functions[] = {{"states_upload", states_upload, METH_VARARGS, NULL}, {0}};
