/* What the files of qdp._native share. The extension binds the public header and decides nothing: the package
 * around it checks arguments and supplies defaults. _native.pyi describes it from Python's side. */
#ifndef QDP_PYTHON_NATIVE_H
#define QDP_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>

#include <qdp/qdp.h>

/* ---- gil.c: crossing between Python and the library ---- */

int qdp_py_gil_init(void);
/* Gives up the GIL. Any library call that may wait needs this, since the library's threads may run Python. */
PyThreadState *qdp_py_pause(void);
/* Takes the GIL back, and drops the references that the library has returned. */
void qdp_py_resume(PyThreadState *paused);
/* qdp_py_resume, and true if the call succeeded. Otherwise an exception is set. */
bool qdp_py_finish(PyThreadState *paused, qdp_status status, const qdp_error *err);

/* A reference that the library holds. */
typedef struct qdp_py_loan {
    PyObject *object;
    struct qdp_py_loan *next;
} qdp_py_loan;

qdp_py_loan *qdp_py_lend(PyObject *object);
/* The release callback for a loan. It never waits for the GIL, so any thread may call it at any time. */
void qdp_py_return_loan(void *loan);

/* Takes the GIL for a callback on any thread, or returns false once the interpreter is shutting down. */
bool qdp_py_enter(PyGILState_STATE *state);
void qdp_py_leave(PyGILState_STATE state);

/* ---- progress.c ---- */

/* Runs signal handlers and the thread's watcher, and stops the call if one raises. */
int qdp_py_progress(void *arg, int64_t rows_done, int64_t rows_total);
extern const qdp_read_options qdp_py_interruptible;

/* ---- errors.c ---- */

void qdp_py_raise(const qdp_error *err);
/* Whether a call that kept the GIL succeeded. Otherwise it raises the error. */
bool qdp_py_check(qdp_status status, const qdp_error *err);
/* Raises the class of that name in qdp._errors, and returns NULL. The format is PyErr_Format's. */
void *qdp_py_fail(const char *kind, const char *format, ...);
/* Turns the exception that a read callback raised into *err. One that should end the program stays set. */
qdp_status qdp_py_catch(qdp_error *err);
/* What a callback returns when qdp_py_enter refuses. */
qdp_status qdp_py_shutting_down(qdp_error *err);

/* ---- convert.c ---- */

/* Converters for PyArg_ParseTuple's "O&". */
int qdp_py_to_dtype(PyObject *name, void *dtype);
int qdp_py_to_stream(PyObject *handle, void *stream); /* None is NULL */
/* The contents of a tuple of bytes, valid while it lives. Free the array with PyMem_Free. */
const char **qdp_py_strings(PyObject *tuple, size_t *count);
/* Takes the item over. It may be NULL, with an exception set. */
bool qdp_py_append(PyObject *list, PyObject *item);
/* A function's result: None, or NULL for an exception that is set. Not Py_RETURN_NONE, which in some later
 * Pythons' headers takes no reference, although 3.11 needs one. */
PyObject *qdp_py_none_if(bool succeeded);
PyObject *qdp_py_from_stream(void *stream); /* NULL is None */

/* ---- frame.c ---- */

int qdp_py_frame_init(PyObject *module);

/* ---- selection.c ---- */

/* The options' text is valid while the tuple lives. On success, free them with qdp_py_selection_free. */
bool qdp_py_selection_read(PyObject *selection, qdp_source_options *opt);
void qdp_py_selection_free(const qdp_source_options *opt);
PyObject *qdp_py_selection_write(const qdp_source_options *opt);

/* ---- Types. Only the module's functions make their instances. ---- */

#define QDP_PY_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE)

typedef struct {
    PyTypeObject *array, *options, *source, *engine, *states, *loader;
} qdp_py_type_table;

extern qdp_py_type_table qdp_py_types;
extern PyType_Spec qdp_py_array_spec, qdp_py_options_spec, qdp_py_source_spec, qdp_py_engine_spec,
    qdp_py_states_spec, qdp_py_loader_spec;
extern PyMethodDef qdp_py_array_functions[], qdp_py_dlpack_functions[], qdp_py_options_functions[],
    qdp_py_files_functions[], qdp_py_source_functions[], qdp_py_engine_functions[], qdp_py_loader_functions[],
    qdp_py_fidelity_functions[], qdp_py_states_functions[], qdp_py_xla_functions[],
    qdp_py_transform_functions[], qdp_py_labelled_functions[], qdp_py_guess_functions[],
    qdp_py_circuit_functions[], qdp_py_progress_functions[];

/* The last step of every deallocator. */
void qdp_py_free(PyObject *self);

typedef struct {
    PyVarObject base;
    qdp_array memory; /* its release runs with the GIL, when this object goes */
    void *stream;     /* work on this stream sees the values; NULL if there is none to follow */
    bool writable;
    qdp_states *states; /* if set, they describe themselves, and `memory` says only where they lie */
    int64_t extents[];  /* the shape, then the strides */
} qdp_py_array;

/* An array that describes nothing yet, but for its ndim. Zero dimensions become one, of one element. */
qdp_py_array *qdp_py_array_create(int ndim);
/* Makes the array keep the object that owns its memory. */
void qdp_py_array_hold(qdp_py_array *array, PyObject *owner);
/* Describes the array for the library, which must then call the description's release. */
bool qdp_py_array_lend(PyObject *array, qdp_array *lent);

typedef struct {
    PyObject base;
    qdp_encode_options value;
    PyObject *weights;   /* an Array, which each call lends; or None */
    PyObject *arguments; /* owns that, and the text and handles that `value` points to */
} qdp_py_options;

typedef struct {
    PyObject base;
    qdp_source *handle;
} qdp_py_source;

typedef struct {
    PyObject base;
    qdp_engine *handle;
    int device;
    Py_ssize_t calls; /* in progress; the last one to end destroys a closed engine */
    bool closed;
} qdp_py_engine;

/* qdp_py_pause for a call on an engine, or NULL with an exception if the engine is closed. */
PyThreadState *qdp_py_engine_pause(qdp_py_engine *engine);
/* The same, lending some arrays first, of which any may be None. On failure none is lent. */
PyThreadState *qdp_py_engine_pause_lending(qdp_py_engine *engine, PyObject *const *arrays, qdp_array *lent,
                                           int count);
/* What that call has made of an array. */
static inline const qdp_array *qdp_py_lent(PyObject *array, const qdp_array *lent) {
    return array == Py_None ? NULL : lent;
}
bool qdp_py_engine_finish(qdp_py_engine *engine, PyThreadState *paused, qdp_status status,
                          const qdp_error *err);

/* Takes the handle over. If `succeeded` is false it destroys the handle and returns NULL. */
PyObject *qdp_py_states_adopt(qdp_states *handle, bool succeeded);
PyObject *qdp_py_source_adopt(qdp_source *handle, bool succeeded);

/* Takes the tensor over, and wraps it for DLPack 1.x or for its predecessor. */
PyObject *qdp_py_capsule_create(struct DLManagedTensorVersioned *tensor, bool versioned, bool copied);

#endif
