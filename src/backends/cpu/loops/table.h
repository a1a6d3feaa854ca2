/* Defines the table LOOPS, for vectors of VECTOR_BYTES and reals of REAL_BYTES. */
#include "backends/cpu/loops/circuit.h"
#include "backends/cpu/loops/copy.h"
#include "backends/cpu/loops/layers.h"
#include "backends/cpu/loops/product.h"
#include "backends/cpu/loops/project.h"

const qdp_cpu_loops LOOPS = {
#ifdef STREAM
    .stream = stream,
#endif
    .sum_squares = sum_squares,
    .rescale = rescale,
    .factors = factors,
    .expand = expand,
    .scale = scale,
    .contract = contract,
    .diagonal = diagonal,
    .twist = twist,
    .multiply = multiply,
    .hadamard = hadamard,
    .hadamard_from = hadamard_from,
    .moments = moments,
    .project = project,
    .circuit_pass = circuit_pass,
    .lanes = LANES,
};
