/* Splits the qubits into bands that fit a tile, and launches a pass over the states for each. */
#include "backends/cuda/layers_passes.h"

#include <stdio.h>

#include "base/size.h"
#include "encodings/layers.h"

/* The qubits that one pass transforms: `bits` of them from index bit `first_bit` up. */
typedef struct {
    int first_bit, bits, tile_bits;
} band;

/* From the highest bits to the lowest, so that the pass with the shortest runs only writes. */
typedef struct {
    int count;
    band bands[QDP_MAX_QUBITS / QDP_NIBBLE_BITS];
} banding;

enum { USUAL_TILE_BITS = 12, SECTOR_BYTES = 32 };

static unsigned real_bytes(const qdp_encoder *encoder) {
    return qdp_layers_in_float32(encoder) ? sizeof(float) : sizeof(double);
}

static unsigned shared_bytes(const qdp_encoder *encoder, int tile_bits) {
    int state_bits = qdp_tile_state_bits(encoder->qubits, tile_bits);
    unsigned forms = ((unsigned)qdp_tile_form_stride(state_bits) << tile_bits) >> state_bits;
    return (2 * qdp_tile_spot(1U << tile_bits) + forms) * real_bytes(encoder);
}

static int largest_tile_bits(const qdp_cuda_device *device, const qdp_encoder *encoder) {
    int bits = qdp_layers_in_float32(encoder) ? QDP_MAX_TILE_BITS_FLOAT32 : QDP_MAX_TILE_BITS_FLOAT64;
    unsigned room = (unsigned)qdp_cuda_device_limits(device)->shared_bytes;
    while (bits > QDP_LEAST_TILE_BITS && shared_bytes(encoder, bits) > room) bits--;
    return bits;
}

/* The lowest band lies in one run. The others share the rest, in runs of a sector or more. */
static banding split(const qdp_encoder *encoder, int low_tile_bits, int tile_bits) {
    int widest = tile_bits - __builtin_ctzll(SECTOR_BYTES / qdp_dtype_size(encoder->dtype));
    int top = encoder->qubits;
    banding b = {0};
    for (int left = (int)qdp_ceil_div(qdp_max(top - low_tile_bits, 0), widest); left > 0; left--) {
        int bits = (int)qdp_max(qdp_ceil_div(top - low_tile_bits, left), QDP_NIBBLE_BITS);
        top -= bits;
        b.bands[b.count++] = (band){top, bits, tile_bits};
    }
    b.bands[b.count++] = (band){0, top, low_tile_bits};
    return b;
}

/* Smaller tiles keep more blocks in flight, so a larger one must save a pass. */
static banding choose_bands(const qdp_cuda_device *device, const qdp_encoder *encoder) {
    int largest = largest_tile_bits(device, encoder), fewest = split(encoder, largest, largest).count;
    int low_bits = (int)qdp_min(qdp_min(QDP_SMALL_TILE_BITS(encoder->qubits), USUAL_TILE_BITS), largest);
    int bits = low_bits;
    while (split(encoder, bits, bits).count > fewest) bits++;
    while (split(encoder, low_bits, bits).count > fewest) low_bits++;
    return split(encoder, low_bits, bits);
}

int64_t qdp_layers_form_bytes(const qdp_cuda_device *device, const qdp_encoder *encoder) {
    return choose_bands(device, encoder).count > 1
               ? qdp_tile_form_stride(encoder->qubits) * real_bytes(encoder)
               : 0;
}

static qdp_layers_term in_variables(const qdp_encoder *encoder, int j, int k) {
    qdp_angle_term term = qdp_angle_term_of(encoder, j, k);
    int u = j == k ? 0 : term.low_bit + 1, v = term.high_bit + 1;
    return (qdp_layers_term){.spot = qdp_form_spot(u, v), .u = u, .v = v, .count = term.count};
}

static void list_terms(const qdp_encoder *encoder, qdp_layers_term *terms) {
    for (int k = 0; k < encoder->qubits; k++) *terms++ = in_variables(encoder, k, k);
    for (int j = 0; j < encoder->qubits; j++)
        for (int k = j + 1; k < encoder->qubits; k++) *terms++ = in_variables(encoder, j, k);
}

static double hadamard_norm(int bits) { return ldexp(bits % 2 ? QDP_SQRT_HALF : 1, -(bits / 2)); }

static qdp_tile_shape shape_of(int qubits, band b) {
    qdp_tile_shape shape = qdp_tile_of_run(qubits, b.tile_bits, b.bits);
    if (b.first_bit == 0) return shape;
    shape.run_bits = b.tile_bits - b.bits;
    shape.far_bit = b.first_bit;
    shape.transformed <<= shape.run_bits;
    return shape;
}

/* A kernel that is compiled for one size, which ends its name. */
typedef struct {
    const char *module, *name;
    int size;
} sized_kernel;

/* `module` is NULL where only the general kernel will do. */
static sized_kernel sized_kernel_for(const qdp_encoder *encoder, band b, const qdp_layers_pass *pass) {
    const sized_kernel none = {0};
    int qubits = encoder->qubits;
    if (!qdp_layers_in_float32(encoder)) return none;
    if (!pass->source && qubits >= QDP_FEWEST_SMALL_QUBITS && qubits <= QDP_MOST_SMALL_QUBITS &&
        b.tile_bits == QDP_SMALL_TILE_BITS(qubits))
        return (sized_kernel){"layers_small", "layers_small", qubits};
    if (qubits <= b.tile_bits || b.tile_bits < QDP_FEWEST_LARGE_TILE_BITS ||
        b.tile_bits > QDP_MOST_LARGE_TILE_BITS)
        return none;
    if (b.first_bit > 0 && !pass->source && pass->end_step == 2)
        return (sized_kernel){"layers_large", "layers_first", b.tile_bits};
    if (b.first_bit == 0 && pass->first_step % 2 == 1 && pass->end_step <= pass->first_step + 2)
        return (sized_kernel){"layers_large", "layers_last", b.tile_bits};
    return none;
}

static qdp_status run_pass(const qdp_layers_rows *rows, band b, qdp_layers_pass *pass, qdp_error *err) {
    const qdp_encoder *encoder = rows->encoder;
    pass->shape = shape_of(encoder->qubits, b);
    pass->norm = hadamard_norm(b.bits);
    int64_t amplitudes = rows->input.view.rows << qdp_max(encoder->qubits, QDP_NIBBLE_BITS);
    qdp_cuda_launch launch = {.module = "layers",
                              .function =
                                  qdp_layers_in_float32(encoder) ? "layers_float32" : "layers_float64",
                              .params = pass,
                              .blocks = (unsigned)qdp_ceil_div(amplitudes, INT64_C(1) << b.tile_bits),
                              .threads = (1U << b.tile_bits) / QDP_NIBBLE,
                              .shared_bytes = shared_bytes(encoder, b.tile_bits)};
    char name[32];
    sized_kernel sized = sized_kernel_for(encoder, b, pass);
    if (sized.module) {
        (void)snprintf(name, sizeof name, "%s_%d", sized.name, sized.size);
        launch.module = sized.module;
        launch.function = name;
    }
    return qdp_cuda_run(rows->device, rows->stream, &launch, err);
}

static qdp_status write_forms(const qdp_layers_rows *rows, qdp_layers_pass *pass, qdp_error *err) {
    pass->shape.qubits = rows->encoder->qubits;
    pass->forms = rows->forms;
    qdp_cuda_launch launch = {.module = "layers",
                              .function = qdp_layers_in_float32(rows->encoder) ? "layers_form_float32"
                                                                               : "layers_form_float64",
                              .params = pass,
                              .blocks = (unsigned)rows->input.view.rows,
                              .threads = QDP_FORM_THREADS};
    return qdp_cuda_run(rows->device, rows->stream, &launch, err);
}

/* An H visits every band, in any order. So the pass that ends one H goes on with D and the next H, and the
 * passes sweep back and forth over the bands. */
static qdp_status sweep(const qdp_layers_rows *rows, const banding *b, qdp_layers_steps steps,
                        qdp_layers_pass *pass, qdp_error *err) {
    int at = 0, direction = 1;
    unsigned step = steps.first;
    for (bool first = true;; first = false, at += direction) {
        bool ends_h = !first && (at == 0 || at == b->count - 1);
        unsigned reach = ends_h ? step + 3 : (step | 1) + 1;
        pass->first_step = step;
        pass->end_step = b->count == 1 || reach > steps.end ? steps.end : reach;
        qdp_status rc = run_pass(rows, b->bands[at], pass, err);
        bool h_is_open = b->count > 1 && pass->end_step == reach;
        if (rc || !h_is_open) return rc;
        if (ends_h) direction = -direction;
        step = reach - 1;
        pass->source = steps.states;
    }
}

qdp_status qdp_layers_apply(const qdp_layers_rows *rows, qdp_layers_steps steps, qdp_error *err) {
    const qdp_encoder *encoder = rows->encoder;
    const qdp_angle_factors by = qdp_angle_factors_of(encoder);
    qdp_layers_pass pass = {.input = rows->input,
                            .verdict = rows->verdict,
                            .source = steps.source,
                            .states = steps.states,
                            .dtype = encoder->dtype,
                            .uniform = hadamard_norm(encoder->qubits),
                            .direct = encoder->form.layers.direct,
                            .scale = by.scale,
                            .gain = steps.inverse ? -by.gain : by.gain,
                            .offset = by.offset,
                            .offset_rest = by.offset_rest,
                            .shift = by.shift};
    list_terms(encoder, pass.terms);
    banding b = choose_bands(rows->device, encoder);
    if (b.count > 1 && qdp_steps_have_d(steps.first, steps.end)) QDP_TRY(write_forms(rows, &pass, err));
    /* D alone needs no particular bits in its tile. */
    if (steps.first % 2 == 0 && steps.end == steps.first + 1) b = (banding){1, {b.bands[b.count - 1]}};
    return sweep(rows, &b, steps, &pass, err);
}
