/* Array: another object's memory, held and described for the library. */
#include "native.h"

qdp_py_array *qdp_py_array_create(int ndim) {
    int kept = ndim > 0 ? ndim : 1;
    qdp_py_array *self = (qdp_py_array *)PyType_GenericAlloc(qdp_py_types.array, kept);
    if (!self) return NULL;
    self->extents[0] = 1;
    self->memory = (qdp_array){.struct_size = sizeof(qdp_array), .ndim = kept, .shape = self->extents};
    return self;
}

static bool lend_states(qdp_states *states, qdp_array *lent) {
    qdp_error err;
    *lent = (qdp_array){.struct_size = sizeof *lent};
    return qdp_py_check(qdp_states_lend(states, lent, &err), &err);
}

bool qdp_py_array_lend(PyObject *array, qdp_array *lent) {
    if (Py_TYPE(array) != qdp_py_types.array) {
        PyErr_SetString(PyExc_TypeError, "expected a qdp._native.Array");
        return false;
    }
    const qdp_py_array *self = (qdp_py_array *)array;
    if (self->states) return lend_states(self->states, lent);
    *lent = self->memory;
    lent->release = qdp_py_return_loan;
    lent->owner = qdp_py_lend(array);
    return lent->owner != NULL;
}

static void release_object(void *object) { Py_DECREF((PyObject *)object); }

void qdp_py_array_hold(qdp_py_array *array, PyObject *owner) {
    array->memory.release = release_object;
    array->memory.owner = Py_NewRef(owner);
}

static qdp_py_array *describe_buffer(const Py_buffer *view, qdp_dtype dtype) {
    if ((size_t)view->itemsize != qdp_dtype_size(dtype))
        return qdp_py_fail("InputTypeError", "elements of %zd bytes are not %s", view->itemsize,
                           qdp_dtype_name(dtype));
    qdp_py_array *self = qdp_py_array_create(view->ndim);
    if (!self) return NULL;
    for (int i = 0; i < view->ndim; i++) {
        self->extents[i] = view->shape[i];
        self->extents[view->ndim + i] = view->strides[i];
    }
    if (view->ndim > 0) self->memory.strides = self->extents + view->ndim;
    self->memory.data = view->buf;
    self->memory.dtype = dtype;
    self->writable = !view->readonly;
    return self;
}

static PyObject *array_from_buffer(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *exporter;
    qdp_dtype dtype;
    if (!PyArg_ParseTuple(args, "OO&", &exporter, qdp_py_to_dtype, &dtype)) return NULL;
    PyObject *holder = PyMemoryView_FromObject(exporter);
    if (!holder) return NULL;
    Py_buffer view;
    qdp_py_array *self = NULL;
    if (PyObject_GetBuffer(holder, &view, PyBUF_RECORDS_RO) == 0) {
        self = describe_buffer(&view, dtype);
        PyBuffer_Release(&view);
    }
    if (self) qdp_py_array_hold(self, holder);
    Py_DECREF(holder);
    return (PyObject *)self;
}

static void array_dealloc(qdp_py_array *self) {
    /* A producer's deleter may run Python code, which must not see an exception in flight. */
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (self->memory.release) self->memory.release(self->memory.owner);
    PyErr_Restore(type, error, traceback);
    qdp_py_free((PyObject *)self);
}

static PyObject *array_device(qdp_py_array *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(self->memory.place == QDP_PLACE_CUDA ? self->memory.device : -1);
}

static PyObject *array_stream(qdp_py_array *self, void *Py_UNUSED(closure)) {
    return qdp_py_from_stream(self->stream);
}

static PyObject *array_writable(qdp_py_array *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->writable);
}

static PyGetSetDef attributes[] = {
    {.name = "device", .get = (getter)array_device},
    {.name = "stream", .get = (getter)array_stream},
    {.name = "writable", .get = (getter)array_writable},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, array_dealloc}, {Py_tp_getset, attributes}, {0}};

PyType_Spec qdp_py_array_spec = {"qdp._native.Array", sizeof(qdp_py_array), 2 * sizeof(int64_t),
                                 QDP_PY_TYPE_FLAGS, slots};

PyMethodDef qdp_py_array_functions[] = {{"array_from_buffer", array_from_buffer, METH_VARARGS, NULL}, {0}};
