/* Product's factors, in float64, with a thread for each. Per row: reads a feature and writes 32 bytes for
 * each qubit. */
#include "backends/cuda/kernels/product.cuh"

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) product_factors(const qdp_product_params p) {
    int64_t index = thread_in_grid(), row = index / p.qubits;
    if (row >= p.input.view.rows) return;
    int qubit = qdp_bit_of_qubit(p.qubits, p.reversed, static_cast<int>(index % p.qubits));
    qdp_factor factor = qdp_factor_make(1, 0, 0, 0);
    if (qubit < p.input.view.width) {
        double x = load_real(value_address(p.input, row, qubit), p.input.view.dtype);
        double h = p.form.gain * (p.scale * x), c, s;
        sincos(h, &s, &c);
        factor = qdp_factor_value(&p.form, c, s);
        if (!isfinite(h)) {
            factor = qdp_factor_make(NAN, NAN, NAN, NAN);
            report_bad_row(p.verdict, row, QDP_BAD_NOT_FINITE);
        }
    }
    static_cast<qdp_factor *>(p.output)[index] = factor;
}
