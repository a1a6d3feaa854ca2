/* What XLA calls to run qdp within a program, on its own threads and without the GIL.
 *
 * The one attribute is the call's description (xla_options.h). Every array is a row-major matrix, and one
 * without elements is absent.
 *   forwards:   (input, weights, seed)       -> (result)
 *   backwards:  (input, weights, cotangent)  -> (gradient by the input, gradient by the weights)
 * The seed is two uint32, the high one first. A bad row becomes NaN, and is no error. */
#ifndef QDP_PYTHON_XLA_HANDLERS_H
#define QDP_PYTHON_XLA_HANDLERS_H

#include "xla_abi.h"

qdp_xla_handler qdp_xla_run_on_cpu, qdp_xla_run_on_cuda;

#endif
