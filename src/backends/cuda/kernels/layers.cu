/* Any pass of Layers. The first writes the states once, and each further one reads and writes them once. */
#include "backends/cuda/kernels/layers_pass.cuh"

template <typename Real, typename Turn> __device__ void run_pass(const qdp_layers_pass &p) {
    extern __shared__ double2 shared_memory[];
    Pass<Real, Turn> pass(p, p.shape, shared_memory);
    bool has_d = qdp_steps_have_d(p.first_step, p.end_step);
    if (has_d && !p.forms) pass.build_forms();
    if (p.source) pass.load();
    /* While the loads are in flight. */
    if (has_d && p.forms) pass.cut_form();
    if (has_d) pass.take_angles();
    if (!p.source) pass.generate();
    for (unsigned step = p.first_step + !p.source; step < p.end_step; step++) {
        if (step % 2 == 0)
            pass.apply_d();
        else
            pass.apply_h();
    }
    pass.store();
}

extern "C" __global__ void __launch_bounds__(1 << (QDP_MAX_TILE_BITS_FLOAT32 - QDP_NIBBLE_BITS))
    layers_float32(const __grid_constant__ qdp_layers_pass p) {
    run_pass<float, uint32_t>(p);
}

extern "C" __global__ void __launch_bounds__(1 << (QDP_MAX_TILE_BITS_FLOAT64 - QDP_NIBBLE_BITS))
    layers_float64(const __grid_constant__ qdp_layers_pass p) {
    run_pass<double, uint64_t>(p);
}

/* For states larger than a tile: a block writes one row's form, which all its tiles then share. */
template <typename Turn> __device__ void write_form(const qdp_layers_pass &p) {
    __shared__ Turn form[QDP_MAX_QUBITS + QDP_MAX_PAIRS + 2];
    __shared__ double scratch[2 * QDP_MAX_QUBITS + 1];
    int qubits = p.shape.qubits;
    const TilePlace place{p.shape, qubits, 0, 1, blockIdx.x, 0};
    FormBuilder<Turn>(p, place, QDP_FORM_THREADS, form, scratch).build();
    Turn *out = static_cast<Turn *>(p.forms) + place.first_row * qdp_tile_form_stride(qubits);
    for (int i = threadIdx.x; i <= qdp_form_size(qubits); i += QDP_FORM_THREADS) out[i] = form[i];
}

extern "C" __global__ void layers_form_float32(const __grid_constant__ qdp_layers_pass p) {
    write_form<uint32_t>(p);
}

extern "C" __global__ void layers_form_float64(const __grid_constant__ qdp_layers_pass p) {
    write_form<uint64_t>(p);
}
