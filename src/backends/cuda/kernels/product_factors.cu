/* Product's factors, in float64, with a team for each row. Per row: reads a feature and writes 32 bytes for
 * each qubit. */
#include "backends/cuda/kernels/product.cuh"

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) product_factors(const qdp_product_params p) {
    Team team(p.tiling.team_bits, p.input.view.rows);
    qdp_factor *factors = static_cast<qdp_factor *>(p.output) + team.row * p.qubits;
    bool is_bad = false;
    team.share(0, p.qubits, [&](int bit) {
        int qubit = qdp_bit_of_qubit(p.qubits, p.reversed, bit);
        qdp_factor factor = qdp_factor_make(1, 0, 0, 0);
        if (qubit < p.input.view.width) {
            double x = load_real(value_address(p.input, team.row, qubit), p.input.view.dtype);
            double h = p.form.gain * (p.scale * x), c, s;
            sincos(h, &s, &c);
            factor = qdp_factor_value(&p.form, c, s);
            is_bad |= !isfinite(h);
        }
        factors[bit] = factor;
    });
    if (!team_max(is_bad, p.tiling.team_bits)) return;
    for (int bit = team.lane; bit < p.qubits; bit += team.size)
        factors[bit] = qdp_factor_make(NAN, NAN, NAN, NAN);
    if (team.lane == 0) report_bad_row(p.verdict, team.row, QDP_BAD_NOT_FINITE);
}
