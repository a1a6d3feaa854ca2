/* Circuits and read-outs, which Python holds as capsules. */
#ifndef QDP_PYTHON_CIRCUIT_H
#define QDP_PYTHON_CIRCUIT_H

#include "native.h"

/* Converters for PyArg_ParseTuple's "O&". None is NULL, and a handle is valid while its capsule lives. */
int qdp_py_to_circuit(PyObject *capsule, void *circuit);
int qdp_py_to_readout(PyObject *capsule, void *readout);

#endif
