/* The module qdp._native. */
#include "native.h"

qdp_py_type_table qdp_py_types;

void qdp_py_free(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static int add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type ? PyModule_AddType(module, *type) : -1;
}

static long default_shuffle_bytes(void) {
    qdp_loader_options opt;
    qdp_loader_options_init(&opt, sizeof opt);
    return (long)opt.shuffle_bytes;
}

static bool fill(PyObject *module) {
    PyMethodDef *tables[] = {qdp_py_array_functions,     qdp_py_dlpack_functions,   qdp_py_options_functions,
                             qdp_py_files_functions,     qdp_py_source_functions,   qdp_py_engine_functions,
                             qdp_py_loader_functions,    qdp_py_fidelity_functions, qdp_py_states_functions,
                             qdp_py_progress_functions,  qdp_py_circuit_functions,  qdp_py_xla_functions,
                             qdp_py_transform_functions, qdp_py_labelled_functions, qdp_py_guess_functions};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i])) return false;
    return !(add_type(module, &qdp_py_array_spec, &qdp_py_types.array) ||
             add_type(module, &qdp_py_options_spec, &qdp_py_types.options) ||
             add_type(module, &qdp_py_source_spec, &qdp_py_types.source) ||
             add_type(module, &qdp_py_engine_spec, &qdp_py_types.engine) ||
             add_type(module, &qdp_py_states_spec, &qdp_py_types.states) ||
             add_type(module, &qdp_py_loader_spec, &qdp_py_types.loader) ||
             PyModule_AddStringConstant(module, "VERSION", qdp_version()) ||
             PyModule_AddIntConstant(module, "SHUFFLE_BYTES", default_shuffle_bytes()) ||
             qdp_py_frame_init(module) || qdp_py_gil_init());
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "qdp._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module)) Py_CLEAR(module);
    return module;
}
