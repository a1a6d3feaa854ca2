/* Engine: a qdp_engine, and the calls that run on one. */
#include "native.h"

static void destroy(qdp_py_engine *self) {
    qdp_engine *handle = self->handle;
    self->handle = NULL;
    PyThreadState *paused = qdp_py_pause();
    qdp_engine_destroy(handle);
    qdp_py_resume(paused);
}

PyThreadState *qdp_py_engine_pause(qdp_py_engine *engine) {
    if (engine->closed) return qdp_py_fail("ArgumentError", "the engine is closed");
    engine->calls++;
    return qdp_py_pause();
}

PyThreadState *qdp_py_engine_pause_lending(qdp_py_engine *engine, PyObject *const *arrays, qdp_array *lent,
                                           int count) {
    int done = 0;
    while (done < count && (arrays[done] == Py_None || qdp_py_array_lend(arrays[done], &lent[done]))) done++;
    PyThreadState *paused = done == count ? qdp_py_engine_pause(engine) : NULL;
    while (!paused && done-- > 0)
        if (arrays[done] != Py_None) lent[done].release(lent[done].owner);
    return paused;
}

bool qdp_py_engine_finish(qdp_py_engine *engine, PyThreadState *paused, qdp_status status,
                          const qdp_error *err) {
    bool succeeded = qdp_py_finish(paused, status, err);
    if (--engine->calls == 0 && engine->closed) destroy(engine);
    return succeeded;
}

/* ---- Life ---- */

static PyObject *count_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    qdp_error why_none;
    PyThreadState *paused = qdp_py_pause();
    int count = qdp_device_count(&why_none);
    qdp_py_resume(paused);
    bool overlooked = count == 0 && why_none.status == QDP_ERR_UNSUPPORTED;
    return Py_BuildValue("iz", count, overlooked ? why_none.message : NULL);
}

static PyObject *engine_create(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {
        "device",        "threads",      "commit_commands", "commit_bytes", "pinned_bytes",
        "staging_bytes", "memory_limit", "cache_bytes",     "unpack",       NULL};
    qdp_engine_options opt;
    qdp_engine_options_init(&opt, sizeof opt);
    int unpack = -1;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "z|$iinnnnnp", names, &opt.device, &opt.threads,
                                     &opt.commit_commands, &opt.commit_bytes, &opt.pinned_bytes,
                                     &opt.staging_bytes, &opt.memory_limit, &opt.cache_bytes, &unpack))
        return NULL;
    if (unpack >= 0) opt.unpack = unpack ? QDP_UNPACK_ALWAYS : QDP_UNPACK_NEVER;
    qdp_py_engine *self = (qdp_py_engine *)PyType_GenericAlloc(qdp_py_types.engine, 0);
    if (!self) return NULL;
    qdp_error err;
    PyThreadState *paused = qdp_py_pause();
    qdp_status status = qdp_engine_create(&opt, &self->handle, &err);
    if (qdp_py_finish(paused, status, &err))
        self->device = qdp_engine_device(self->handle);
    else
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *engine_close(qdp_py_engine *self, PyObject *Py_UNUSED(args)) {
    self->closed = true;
    if (self->calls == 0) destroy(self);
    return Py_NewRef(Py_None);
}

static void engine_dealloc(qdp_py_engine *self) {
    destroy(self);
    qdp_py_free((PyObject *)self);
}

static PyObject *engine_device(qdp_py_engine *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(self->device);
}

static PyObject *engine_stream(qdp_py_engine *self, PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (!paused) return NULL;
    void *stream = qdp_engine_borrow_stream(self->handle);
    return qdp_py_engine_finish(self, paused, QDP_OK, NULL) ? PyLong_FromVoidPtr(stream) : NULL;
}

static PyObject *engine_trim(qdp_py_engine *self, PyObject *Py_UNUSED(args)) {
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (!paused) return NULL;
    qdp_engine_trim(self->handle);
    return qdp_py_none_if(qdp_py_engine_finish(self, paused, QDP_OK, NULL));
}

/* A key and its value for Py_BuildValue: "sK" and "sd". */
#define COUNT(stats, field) #field, (unsigned long long)(stats).field
#define SECONDS(stats, field) #field, (stats).field

static PyObject *pool_stats(qdp_pool_stats pool) {
    return Py_BuildValue("{sK sK sK sK sK}", COUNT(pool, active_bytes), COUNT(pool, cached_bytes),
                         COUNT(pool, peak_bytes), COUNT(pool, allocations), COUNT(pool, reuses));
}

static PyObject *engine_stats(qdp_py_engine *self, PyObject *Py_UNUSED(args)) {
    qdp_stats s = {.struct_size = sizeof s};
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (!paused) return NULL;
    qdp_engine_stats(self->handle, &s);
    if (!qdp_py_engine_finish(self, paused, QDP_OK, NULL)) return NULL;
    return Py_BuildValue("{sK sK sK sK sK sK sK sK sd sd sd sd sd sd ss sN sN sN sK sK sd}", COUNT(s, calls),
                         COUNT(s, rows), COUNT(s, input_bytes), COUNT(s, output_bytes), COUNT(s, commands),
                         COUNT(s, commits), COUNT(s, lane_waits), COUNT(s, host_waits),
                         SECONDS(s, wall_seconds), SECONDS(s, read_seconds), SECONDS(s, stall_seconds),
                         SECONDS(s, copy_seconds), SECONDS(s, compute_seconds), SECONDS(s, overlap_seconds),
                         "limiting_stage", s.limiting_stage, "device", pool_stats(s.device), "pinned",
                         pool_stats(s.pinned), "host", pool_stats(s.host), COUNT(s, unpacked_pages),
                         COUNT(s, reread_pages), SECONDS(s, unpack_seconds));
}

/* ---- Reading ---- */

static PyObject *engine_count(qdp_py_engine *self, PyObject *args) {
    qdp_py_source *source;
    if (!PyArg_ParseTuple(args, "O!", qdp_py_types.source, &source)) return NULL;
    int64_t rows;
    qdp_error err;
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (!paused) return NULL;
    qdp_status status = qdp_source_count(self->handle, source->handle, &qdp_py_interruptible, &rows, &err);
    return qdp_py_engine_finish(self, paused, status, &err) ? PyLong_FromLongLong(rows) : NULL;
}

static PyObject *engine_read(qdp_py_engine *self, PyObject *args) {
    qdp_py_source *source;
    Py_buffer values;
    if (!PyArg_ParseTuple(args, "O!w*", qdp_py_types.source, &source, &values)) return NULL;
    bool succeeded = false;
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (paused) {
        qdp_error err;
        qdp_status status = qdp_source_read(self->handle, source->handle, &qdp_py_interruptible, values.buf,
                                            (size_t)values.len, &err);
        succeeded = qdp_py_engine_finish(self, paused, status, &err);
    }
    PyBuffer_Release(&values);
    return qdp_py_none_if(succeeded);
}

/* ---- Encoding ---- */

static PyObject *engine_encode(qdp_py_engine *self, PyObject *args) {
    qdp_py_source *source;
    qdp_py_options *options;
    PyObject *out = Py_None;
    if (!PyArg_ParseTuple(args, "O!O!|O", qdp_py_types.source, &source, qdp_py_types.options, &options, &out))
        return NULL;
    qdp_array lent[2];
    PyThreadState *paused = qdp_py_engine_pause_lending(self, (PyObject *[]){out, options->weights}, lent, 2);
    if (!paused) return NULL;
    qdp_encode_options opt = options->value;
    opt.out = qdp_py_lent(out, &lent[0]);
    opt.weights = qdp_py_lent(options->weights, &lent[1]);
    qdp_states *states;
    qdp_error err;
    qdp_status status = qdp_encode(self->handle, source->handle, &opt, &states, &err);
    return qdp_py_states_adopt(states, qdp_py_engine_finish(self, paused, status, &err));
}

static PyObject *engine_layout(qdp_py_engine *self, PyObject *args) {
    qdp_py_source *source;
    qdp_py_options *options;
    if (!PyArg_ParseTuple(args, "O!O!", qdp_py_types.source, &source, qdp_py_types.options, &options))
        return NULL;
    PyThreadState *paused = qdp_py_engine_pause(self);
    if (!paused) return NULL;
    qdp_layout layout = {.struct_size = sizeof layout};
    qdp_error err;
    qdp_status status = qdp_encode_layout(self->handle, source->handle, &options->value, &layout, &err);
    if (!qdp_py_engine_finish(self, paused, status, &err)) return NULL;
    return Py_BuildValue("{sL sL si sN sL}", "rows", (long long)layout.rows, "width", (long long)layout.width,
                         "qubits", layout.qubits, "is_product", PyBool_FromLong(layout.is_product), "outputs",
                         (long long)layout.outputs);
}

static PyObject *engine_gradients(qdp_py_engine *self, PyObject *args) {
    enum { INPUT, COTANGENT, BY_INPUT, BY_WEIGHTS, WEIGHTS, ARRAYS };
    PyObject *arrays[ARRAYS];
    qdp_py_options *options;
    if (!PyArg_ParseTuple(args, "OO!OOO", &arrays[INPUT], qdp_py_types.options, &options, &arrays[COTANGENT],
                          &arrays[BY_INPUT], &arrays[BY_WEIGHTS]))
        return NULL;
    arrays[WEIGHTS] = options->weights;
    qdp_array lent[ARRAYS];
    PyThreadState *paused = qdp_py_engine_pause_lending(self, arrays, lent, ARRAYS);
    if (!paused) return NULL;
    const qdp_array *given[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) given[i] = qdp_py_lent(arrays[i], &lent[i]);
    qdp_encode_options opt = options->value;
    opt.weights = given[WEIGHTS];
    qdp_error err;
    qdp_status status = qdp_encode_gradients(self->handle, given[INPUT], &opt, given[COTANGENT],
                                             given[BY_INPUT], given[BY_WEIGHTS], &err);
    return qdp_py_none_if(qdp_py_engine_finish(self, paused, status, &err));
}

static PyMethodDef methods[] = {
    {"close", (PyCFunction)engine_close, METH_NOARGS, NULL},
    {"stream", (PyCFunction)engine_stream, METH_NOARGS, NULL},
    {"trim", (PyCFunction)engine_trim, METH_NOARGS, NULL},
    {"stats", (PyCFunction)engine_stats, METH_NOARGS, NULL},
    {"count", (PyCFunction)engine_count, METH_VARARGS, NULL},
    {"read", (PyCFunction)engine_read, METH_VARARGS, NULL},
    {"encode", (PyCFunction)engine_encode, METH_VARARGS, NULL},
    {"layout", (PyCFunction)engine_layout, METH_VARARGS, NULL},
    {"gradients", (PyCFunction)engine_gradients, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef attributes[] = {{.name = "device", .get = (getter)engine_device}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, engine_dealloc}, {Py_tp_methods, methods}, {Py_tp_getset, attributes}, {0}};

PyType_Spec qdp_py_engine_spec = {"qdp._native.Engine", sizeof(qdp_py_engine), 0, QDP_PY_TYPE_FLAGS, slots};

PyMethodDef qdp_py_engine_functions[] = {
    {"count_devices", count_devices, METH_NOARGS, NULL},
    {"engine_create", (PyCFunction)(void (*)(void))engine_create, METH_VARARGS | METH_KEYWORDS, NULL},
    {0},
};
