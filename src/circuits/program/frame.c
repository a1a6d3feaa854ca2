/* Chains each qubit's rotations, decides when they become a rotor or a phase, and keeps the frame. */
#include "circuits/program/frame.h"

#include "circuits/program/entries.h"

/* What rounding leaves of a constant rotation that is undone, such as H after H. */
#define NEGLIGIBLE 1e-15
/* A phase joins an earlier one of its parity among so many actions. */
enum { LOOKBACK = 64 };

static const qdp_rotation_chain empty_chain = {-1, -1};

static int bit_of(const qdp_frame *frame, int qubit) {
    const qdp_program_spec *spec = &frame->draft->program->spec;
    return qubit < spec->qubits ? qdp_bit_of_qubit(spec->qubits, spec->reversed, qubit) : qubit;
}

static void set_waiting(qdp_frame *frame, int qubit, qdp_rotation_chain chain) {
    frame->waiting[qubit] = chain;
    frame->unchecked[qubit] = -1;
}

void qdp_frame_begin(qdp_frame *frame, qdp_draft *draft) {
    *frame = (qdp_frame){.draft = draft, .global = empty_chain, .constant_global = {.w = 1}};
    for (int k = 0; k < draft->bits; k++) {
        frame->parities[k] = frame->flips[k] = qdp_bit(bit_of(frame, k));
        set_waiting(frame, k, empty_chain);
    }
}

static qdp_quaternion constant_of(qdp_axis axis, qdp_angle angle) {
    return qdp_quaternion_about(axis, cos(angle.scale / 2), sin(angle.scale / 2));
}

/* Constants that meet become one. */
static void join(qdp_draft *draft, qdp_rotation_chain *chain, qdp_rotation_chain later) {
    if (chain->first < 0) {
        *chain = later;
        return;
    }
    qdp_rotation_link *last = &draft->links.items[chain->last];
    const qdp_rotation_link *first = &draft->links.items[later.first];
    last->next = later.first;
    if (last->rotation.node < 0 && first->rotation.node < 0) {
        last->rotation.constant = qdp_quaternion_product(first->rotation.constant, last->rotation.constant);
        last->next = first->next;
    }
    if (last->next >= 0) chain->last = later.last;
}

static bool extend(qdp_draft *draft, qdp_rotation_chain *chain, qdp_axis axis, qdp_angle angle) {
    qdp_rotation rotation = {.node = angle.node, .origin = angle.origin, .axis = axis, .scale = angle.scale};
    if (angle.node < 0) rotation.constant = constant_of(axis, angle);
    int32_t link = (int32_t)draft->links.count;
    if (!QDP_APPEND(draft->links, (qdp_rotation_link){rotation, -1})) return false;
    join(draft, chain, (qdp_rotation_chain){link, link});
    return true;
}

/* A bit for each axis that a rotation has a part along. */
static unsigned axes_of(const qdp_rotation *r) {
    if (r->node >= 0) return 1U << r->axis;
    return (unsigned)(fabs(r->constant.x) > NEGLIGIBLE) << QDP_AXIS_X |
           (unsigned)(fabs(r->constant.y) > NEGLIGIBLE) << QDP_AXIS_Y |
           (unsigned)(fabs(r->constant.z) > NEGLIGIBLE) << QDP_AXIS_Z;
}

static unsigned chain_axes(const qdp_draft *draft, qdp_rotation_chain chain) {
    unsigned axes = 0;
    for (int32_t i = chain.first; i >= 0; i = i == chain.last ? -1 : draft->links.items[i].next)
        axes |= axes_of(&draft->links.items[i].rotation);
    return axes;
}

static bool is_diagonal(const qdp_draft *draft, qdp_rotation_chain chain) {
    return !(chain_axes(draft, chain) & ~(1U << QDP_AXIS_Z));
}

/* Rotations about Z may pile up through a whole circuit, so each check starts at the last one's end, which a
 * constant may have joined since. */
static bool waits_diagonal(qdp_frame *frame, int qubit) {
    qdp_rotation_chain rest = frame->waiting[qubit];
    if (frame->unchecked[qubit] >= 0) rest.first = frame->unchecked[qubit];
    if (!is_diagonal(frame->draft, rest)) return false;
    frame->unchecked[qubit] = rest.last;
    return true;
}

static qdp_rotor_form form_of(const qdp_draft *draft, qdp_rotation_chain chain) {
    unsigned axes = chain_axes(draft, chain);
    return axes == 1U << QDP_AXIS_X   ? QDP_ROTOR_ABOUT_X
           : axes == 1U << QDP_AXIS_Y ? QDP_ROTOR_ABOUT_Y
                                      : QDP_ROTOR_ANY;
}

static bool add_phase(qdp_frame *frame, uint64_t parity, qdp_rotation_chain chain) {
    qdp_draft *draft = frame->draft;
    const qdp_rotation *only = &draft->links.items[chain.first].rotation;
    if (chain.first == chain.last && only->node < 0 && fabs(only->constant.z) < NEGLIGIBLE) {
        frame->constant_global =
            qdp_quaternion_product(frame->constant_global, (qdp_quaternion){.w = only->constant.w});
        return true;
    }
    if (parity & QDP_PARITY_ONE) {
        parity ^= QDP_PARITY_ONE;
        for (int32_t i = chain.first; i >= 0; i = draft->links.items[i].next) {
            draft->links.items[i].rotation.scale *= -1;
            draft->links.items[i].rotation.constant.z *= -1;
        }
    }
    for (size_t back = 1; back <= LOOKBACK && back <= draft->actions.count; back++) {
        qdp_action *earlier = &draft->actions.items[draft->actions.count - back];
        if (qdp_is_odd(earlier->flip & parity)) break;
        if (earlier->kind != QDP_ACTION_PHASE || earlier->parity != parity) continue;
        join(draft, &earlier->chain, chain);
        return true;
    }
    return QDP_APPEND(draft->actions, (qdp_action){QDP_ACTION_PHASE, .parity = parity, .chain = chain});
}

static bool have_same_pairs(const qdp_draft *draft, const qdp_action *a, const qdp_action *b) {
    if (a->flip != b->flip || a->parity != b->parity || a->controls != b->controls) return false;
    const uint64_t *parities = draft->control_parities.items;
    for (int32_t i = 0; i < a->controls; i++)
        if (parities[a->first_control + i] != parities[b->first_control + i]) return false;
    return true;
}

static bool add_rotor(qdp_frame *frame, int qubit, uint64_t controls, qdp_rotation_chain chain) {
    qdp_draft *draft = frame->draft;
    qdp_action rotor = {QDP_ACTION_ROTOR, frame->flips[qubit], frame->parities[qubit],
                        .first_control = (int32_t)draft->control_parities.count, .chain = chain};
    for (; controls; controls &= controls - 1, rotor.controls++)
        if (!QDP_APPEND(draft->control_parities, frame->parities[qdp_lowest_bit(controls)])) return false;
    qdp_action *last = draft->actions.count ? &draft->actions.items[draft->actions.count - 1] : NULL;
    if (!last || !have_same_pairs(draft, last, &rotor)) return QDP_APPEND(draft->actions, rotor);
    draft->control_parities.count = (size_t)rotor.first_control;
    join(draft, &last->chain, chain);
    return true;
}

/* A chain as the rotations about Z at its start, those at its end, and the core between. Their links are not
 * cut. */
typedef struct {
    qdp_rotation_chain lead, core, trail;
} split_chain;

static split_chain split(const qdp_draft *draft, qdp_rotation_chain chain) {
    split_chain parts = {empty_chain, empty_chain, empty_chain};
    for (int32_t i = chain.first; i >= 0; i = draft->links.items[i].next) {
        bool is_about_z = is_diagonal(draft, (qdp_rotation_chain){i, i});
        qdp_rotation_chain *part = !is_about_z            ? &parts.core
                                   : parts.core.first < 0 ? &parts.lead
                                                          : &parts.trail;
        if (part->first < 0) part->first = i;
        part->last = i;
        if (!is_about_z) parts.trail = empty_chain;
    }
    return parts;
}

static qdp_rotation_chain cut_off(qdp_draft *draft, qdp_rotation_chain chain) {
    if (chain.first >= 0) draft->links.items[chain.last].next = -1;
    return chain;
}

/* Adds the rotor that waits on a qubit. Next to a phase of several qubits, a rotation about Z costs almost
 * nothing as one more phase, so it is left out where the rotor is then about one axis. Those at the end wait
 * on. */
static bool add_waiting_rotor(qdp_frame *frame, int qubit, bool precedes_phase) {
    qdp_draft *draft = frame->draft;
    split_chain parts = split(draft, frame->waiting[qubit]);
    bool may_split = (parts.lead.first < 0 || frame->after_phase >> qubit & 1) &&
                     (parts.trail.first < 0 || precedes_phase);
    if (!may_split || form_of(draft, parts.core) == QDP_ROTOR_ANY)
        parts = (split_chain){empty_chain, frame->waiting[qubit], empty_chain};
    set_waiting(frame, qubit, parts.trail);
    frame->after_phase &= ~qdp_bit(qubit);
    if (parts.lead.first >= 0 && !add_phase(frame, frame->parities[qubit], cut_off(draft, parts.lead)))
        return false;
    return add_rotor(frame, qubit, 0, cut_off(draft, parts.core));
}

/* Before a gate that flips the qubit. */
static bool settle(qdp_frame *frame, int qubit) {
    qdp_rotation_chain chain = frame->waiting[qubit];
    if (!waits_diagonal(frame, qubit)) return add_waiting_rotor(frame, qubit, false);
    set_waiting(frame, qubit, empty_chain);
    return chain.first < 0 || add_phase(frame, frame->parities[qubit], chain);
}

/* Before a gate that only reads the qubits, and so lets rotations about Z wait on. */
static bool settle_values(qdp_frame *frame, uint64_t qubits, bool is_phase) {
    for (uint64_t rest = qubits; rest; rest &= rest - 1) {
        int qubit = qdp_lowest_bit(rest);
        if (!waits_diagonal(frame, qubit) && !add_waiting_rotor(frame, qubit, is_phase)) return false;
    }
    if (is_phase) frame->after_phase |= qubits;
    return true;
}

bool qdp_frame_rotate(qdp_frame *frame, int qubit, uint64_t controls, qdp_axis axis, qdp_angle angle) {
    if (!controls) return extend(frame->draft, &frame->waiting[qubit], axis, angle);
    qdp_rotation_chain chain = empty_chain;
    return settle(frame, qubit) && settle_values(frame, controls, false) &&
           extend(frame->draft, &chain, axis, angle) && add_rotor(frame, qubit, controls, chain);
}

bool qdp_frame_phase(qdp_frame *frame, uint64_t qubits, qdp_angle angle) {
    if (!qubits && angle.node < 0) {
        frame->constant_global =
            qdp_quaternion_product(frame->constant_global, constant_of(QDP_AXIS_Z, angle));
        return true;
    }
    if (!qubits) return extend(frame->draft, &frame->global, QDP_AXIS_Z, angle);
    if (!(qubits & (qubits - 1)))
        return qdp_frame_rotate(frame, qdp_lowest_bit(qubits), 0, QDP_AXIS_Z, angle);
    qdp_rotation_chain chain = empty_chain;
    return settle_values(frame, qubits, true) && extend(frame->draft, &chain, QDP_AXIS_Z, angle) &&
           add_phase(frame, qdp_combine(frame->parities, qubits), chain);
}

bool qdp_frame_not(qdp_frame *frame, int qubit) {
    /* X is i RX(pi), which is free where a rotor is due in any case. */
    if (!waits_diagonal(frame, qubit))
        return qdp_frame_rotate(frame, qubit, 0, QDP_AXIS_X, (qdp_angle){.node = -1, .scale = QDP_PI}) &&
               qdp_frame_phase(frame, 0, (qdp_angle){.node = -1, .scale = -QDP_PI});
    if (!settle(frame, qubit)) return false;
    frame->parities[qubit] ^= QDP_PARITY_ONE;
    return true;
}

bool qdp_frame_cnot(qdp_frame *frame, int control, int target) {
    if (!settle(frame, target) || !settle_values(frame, qdp_bit(control), false)) return false;
    frame->parities[target] ^= frame->parities[control];
    frame->flips[control] ^= frame->flips[target];
    return true;
}

/* Rewrites the actions for the indices in which the frame is the plain one. */
static void restate(const qdp_frame *frame) {
    qdp_draft *draft = frame->draft;
    uint64_t new_parities[64] = {[63] = QDP_PARITY_ONE}; /* of each old bit */
    for (int k = 0; k < draft->bits; k++) {
        uint64_t bit = qdp_bit(bit_of(frame, k)), constant = frame->parities[k] & QDP_PARITY_ONE;
        if (constant) draft->origin |= bit;
        draft->inverse_steps[bit_of(frame, k)] = frame->flips[k];
        for (int old = 0; old < draft->bits; old++) {
            if (frame->parities[k] >> old & 1) draft->input_steps[old] |= bit;
            if (frame->flips[k] >> old & 1) new_parities[old] ^= bit | constant;
        }
    }
    for (size_t i = 0; i < draft->actions.count; i++) {
        qdp_action *action = &draft->actions.items[i];
        action->flip = qdp_combine(draft->input_steps, action->flip);
        action->parity = qdp_combine(new_parities, action->parity);
    }
    for (size_t i = 0; i < draft->control_parities.count; i++)
        draft->control_parities.items[i] = qdp_combine(new_parities, draft->control_parities.items[i]);
}

bool qdp_frame_end(qdp_frame *frame) {
    qdp_draft *draft = frame->draft;
    for (int qubit = 0; qubit < draft->bits; qubit++)
        if (!settle(frame, qubit)) return false;

    qdp_action global = {QDP_ACTION_PHASE, .chain = frame->global};
    if (global.chain.first >= 0 && !QDP_APPEND(draft->actions, global)) return false;
    draft->global_phase = -atan2(frame->constant_global.z, frame->constant_global.w);
    restate(frame);
    draft->gate_actions = draft->actions.count;
    for (size_t i = 0; i < draft->actions.count; i++) {
        qdp_action *action = &draft->actions.items[i];
        action->form = action->controls ? QDP_ROTOR_CONTROLLED : form_of(draft, action->chain);
    }
    return true;
}
