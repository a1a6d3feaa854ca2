/* Loader: a qdp_loader, on which qdp.Loader builds; and a source's labels without one. */
#include "native.h"

typedef struct {
    PyObject base;
    qdp_loader *handle;
    bool busy; /* a call has let go of the GIL */
} loader_object;

static bool is_free(const loader_object *self) {
    if (self->busy) qdp_py_fail("ArgumentError", "the loader is in use; it serves one thread at a time");
    return !self->busy;
}

static PyThreadState *begin(loader_object *self) {
    if (!is_free(self)) return NULL;
    self->busy = true;
    return qdp_py_pause();
}

static bool finish(loader_object *self, PyThreadState *paused, qdp_status status, const qdp_error *err) {
    bool succeeded = qdp_py_finish(paused, status, err);
    self->busy = false;
    return succeeded;
}

static qdp_loader_info describe(const loader_object *self) {
    qdp_loader_info info = {.struct_size = sizeof info};
    qdp_loader_describe(self->handle, &info);
    return info;
}

static PyObject *loader_create(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {"engine",        "source",    "options",       "batch_size",
                            "shuffle",       "drop_last", "seed",          "rank",
                            "world_size",    "worker",    "worker_count",  "prefetch",
                            "shuffle_bytes", "labels",    "order_version", NULL};
    qdp_py_engine *engine;
    qdp_py_source *source;
    qdp_py_options *options;
    PyObject *labels = Py_None;
    qdp_loader_options opt;
    qdp_loader_options_init(&opt, sizeof opt);
    long long batch_size;
    unsigned long long seed = opt.seed;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!O!O!L|$ppKiiiiinOi", names, qdp_py_types.engine,
                                     &engine, qdp_py_types.source, &source, qdp_py_types.options, &options,
                                     &batch_size, &opt.shuffle, &opt.drop_last, &seed, &opt.rank,
                                     &opt.world_size, &opt.worker, &opt.worker_count, &opt.prefetch,
                                     &opt.shuffle_bytes, &labels, &opt.order_version))
        return NULL;
    opt.batch_size = batch_size;
    opt.seed = seed;
    qdp_array lent[2];
    qdp_encode_options encode = options->value;
    opt.labels = qdp_py_lent(labels, &lent[0]);
    encode.weights = qdp_py_lent(options->weights, &lent[1]);
    loader_object *self = (loader_object *)PyType_GenericAlloc(qdp_py_types.loader, 0);
    PyThreadState *paused =
        self ? qdp_py_engine_pause_lending(engine, (PyObject *[]){labels, options->weights}, lent, 2) : NULL;
    if (paused) {
        qdp_error err;
        qdp_status status =
            qdp_loader_create(engine->handle, source->handle, &encode, &opt, &self->handle, &err);
        if (qdp_py_engine_finish(engine, paused, status, &err)) return (PyObject *)self;
    }
    Py_XDECREF((PyObject *)self);
    return NULL;
}

static void loader_dealloc(loader_object *self) {
    PyThreadState *paused = qdp_py_pause();
    qdp_loader_destroy(self->handle);
    qdp_py_resume(paused);
    qdp_py_free((PyObject *)self);
}

static PyObject *loader_describe(loader_object *self, PyObject *Py_UNUSED(args)) {
    if (!is_free(self)) return NULL;
    qdp_loader_info info = describe(self);
    return Py_BuildValue("{sL sL sL sz sn si sz}", "steps", (long long)info.steps, "epoch",
                         (long long)info.epoch, "step", (long long)info.step, "label_dtype",
                         qdp_dtype_name(info.label_dtype), "class_count", (Py_ssize_t)info.class_count,
                         "order_version", info.order_version, "warning", info.warning);
}

/* The classes from number `first` on, of the loader or else of the labels. */
static PyObject *list_classes(const qdp_loader *loader, const qdp_source *labels, size_t first) {
    PyObject *classes = PyList_New(0);
    for (size_t i = first, length; classes; i++) {
        const char *text = loader ? qdp_loader_borrow_class(loader, i, &length)
                                  : qdp_source_borrow_class(labels, i, &length);
        if (!text) break;
        PyObject *name = PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "surrogateescape");
        if (!qdp_py_append(classes, name)) Py_CLEAR(classes);
    }
    return classes;
}

static PyObject *loader_classes(loader_object *self, PyObject *args) {
    Py_ssize_t first = 0;
    if (!PyArg_ParseTuple(args, "|n", &first) || !is_free(self)) return NULL;
    return list_classes(self->handle, NULL, (size_t)first);
}

static PyObject *export_labels(qdp_py_engine *engine, qdp_source *labels) {
    qdp_source_info info = {.struct_size = sizeof info};
    qdp_source_describe(labels, &info);
    size_t bytes = (size_t)info.rows * qdp_dtype_size(info.dtype);
    PyObject *values = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    char *buffer = values ? PyByteArray_AsString(values) : NULL;
    PyThreadState *paused = buffer ? qdp_py_engine_pause(engine) : NULL;
    if (paused) {
        qdp_error err;
        qdp_status status =
            bytes ? qdp_source_read(engine->handle, labels, NULL, buffer, bytes, &err) : QDP_OK;
        if (qdp_py_engine_finish(engine, paused, status, &err))
            return Py_BuildValue("NsN", values, qdp_dtype_name(info.dtype), list_classes(NULL, labels, 0));
    }
    Py_XDECREF(values);
    return NULL;
}

static PyObject *labels_read(PyObject *Py_UNUSED(module), PyObject *args) {
    qdp_py_engine *engine;
    qdp_py_source *source;
    if (!PyArg_ParseTuple(args, "O!O!", qdp_py_types.engine, &engine, qdp_py_types.source, &source))
        return NULL;
    PyThreadState *paused = qdp_py_engine_pause(engine);
    if (!paused) return NULL;
    qdp_source *labels;
    qdp_error err;
    qdp_status status =
        qdp_source_from_labels(engine->handle, source->handle, &qdp_py_interruptible, &labels, &err);
    PyObject *result =
        qdp_py_engine_finish(engine, paused, status, &err) ? export_labels(engine, labels) : NULL;
    qdp_source_destroy(labels);
    return result;
}

static PyObject *copy_labels(const loader_object *self, const qdp_states *states, const void *labels) {
    qdp_loader_info info = describe(self);
    if (!info.label_dtype) return Py_NewRef(Py_None);
    qdp_states_info batch = {.struct_size = sizeof batch};
    qdp_states_describe(states, &batch);
    return PyByteArray_FromStringAndSize(labels, batch.rows * info.label_width *
                                                     (int64_t)qdp_dtype_size(info.label_dtype));
}

static PyObject *loader_next(loader_object *self, PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = begin(self);
    if (!paused) return NULL;
    qdp_states *states = NULL;
    const void *labels = NULL;
    qdp_error err;
    qdp_status status = qdp_loader_next(self->handle, &states, &labels, &err);
    bool succeeded = finish(self, paused, status, &err);
    if (!states) return qdp_py_none_if(succeeded);
    PyObject *copied = succeeded ? copy_labels(self, states, labels) : NULL;
    return Py_BuildValue("NN", qdp_py_states_adopt(states, copied != NULL), copied);
}

static PyObject *loader_pause(loader_object *self, PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = begin(self);
    if (!paused) return NULL;
    qdp_loader_pause(self->handle);
    return qdp_py_none_if(finish(self, paused, QDP_OK, NULL));
}

static PyObject *loader_set_epoch(loader_object *self, PyObject *args) {
    long long epoch;
    PyThreadState *paused = PyArg_ParseTuple(args, "L", &epoch) ? begin(self) : NULL;
    if (!paused) return NULL;
    qdp_error err;
    qdp_status status = qdp_loader_set_epoch(self->handle, epoch, &err);
    return qdp_py_none_if(finish(self, paused, status, &err));
}

static PyObject *loader_save(loader_object *self, PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = begin(self);
    if (!paused) return NULL;
    char text[QDP_CHECKPOINT_BYTES];
    qdp_error err;
    qdp_status status = qdp_loader_save(self->handle, text, sizeof text, &err);
    return finish(self, paused, status, &err) ? PyUnicode_FromString(text) : NULL;
}

static PyObject *loader_restore(loader_object *self, PyObject *args) {
    const char *text;
    PyThreadState *paused = PyArg_ParseTuple(args, "s", &text) ? begin(self) : NULL;
    if (!paused) return NULL;
    qdp_error err;
    qdp_status status = qdp_loader_restore(self->handle, text, &err);
    return qdp_py_none_if(finish(self, paused, status, &err));
}

static PyMethodDef methods[] = {
    {"describe", (PyCFunction)loader_describe, METH_NOARGS, NULL},
    {"classes", (PyCFunction)loader_classes, METH_VARARGS, NULL},
    {"next", (PyCFunction)loader_next, METH_NOARGS, NULL},
    {"pause", (PyCFunction)loader_pause, METH_NOARGS, NULL},
    {"set_epoch", (PyCFunction)loader_set_epoch, METH_VARARGS, NULL},
    {"save", (PyCFunction)loader_save, METH_NOARGS, NULL},
    {"restore", (PyCFunction)loader_restore, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, loader_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec qdp_py_loader_spec = {"qdp._native.Loader", sizeof(loader_object), 0, QDP_PY_TYPE_FLAGS, slots};

PyMethodDef qdp_py_loader_functions[] = {
    {"loader_create", (PyCFunction)(void (*)(void))loader_create, METH_VARARGS | METH_KEYWORDS, NULL},
    {"labels_read", labels_read, METH_VARARGS, NULL},
    {0},
};
