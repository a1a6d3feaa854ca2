/* Makes the entries, and puts the nodes that they need in levels: first those that all rows share, and then a
 * row's own. For a backward program it also lists what each node's gradient comes from. */
#include "circuits/program/draft.h"

/* What is known of a raw node. */
typedef struct {
    unsigned depends; /* on QDP_BY_FEATURES and QDP_BY_WEIGHTS */
    int32_t level;
    int32_t number; /* among the ordered nodes; before that, 0 if it is needed and -1 if not */
    int32_t cosine; /* the raw node for half of it, with the sine next; 0 if there is none yet */
} facts;

typedef struct {
    qdp_draft *draft;
    QDP_LIST(facts) facts;
} graph;

/* Extends the facts to the raw nodes that were added since. */
static bool learn(graph *g) {
    for (size_t i = g->facts.count; i < g->draft->raw_nodes.count; i++) {
        qdp_node node = g->draft->raw_nodes.items[i];
        facts known = {.number = -1};
        if (node.op == QDP_NODE_FEATURE) known.depends = QDP_BY_FEATURES;
        if (node.op == QDP_NODE_WEIGHT) known.depends = QDP_BY_WEIGHTS;
        if (!qdp_node_is_leaf(node.op)) {
            const facts *operands[] = {&g->facts.items[node.a], &g->facts.items[node.b]};
            known.depends = operands[0]->depends | operands[1]->depends;
            for (int k = 0; k < 2; k++) {
                bool is_in_set = !((operands[k]->depends ^ known.depends) & QDP_BY_FEATURES);
                if (is_in_set && operands[k]->level >= known.level) known.level = operands[k]->level + 1;
            }
        }
        if (!QDP_APPEND(g->facts, known)) return false;
    }
    return true;
}

/* As nodes, the sine and cosine of a weight are worked out once, and not in each row whose rotor has it. */
static bool add_halves(graph *g, qdp_rotation *rotation) {
    bool is_plain = rotation->scale == 1;
    int32_t cosine = is_plain ? g->facts.items[rotation->node].cosine : 0;
    if (!cosine) {
        int32_t first = (int32_t)g->draft->raw_nodes.count, half = first + 1;
        qdp_node nodes[] = {{QDP_NODE_CONSTANT, .constant = rotation->scale / 2},
                            {QDP_NODE_MULTIPLY, .a = rotation->node, .b = first},
                            {QDP_NODE_COS, .a = half, .b = half},
                            {QDP_NODE_SIN, .a = half, .b = half}};
        for (size_t i = 0; i < QDP_COUNTOF(nodes); i++)
            if (!QDP_APPEND(g->draft->raw_nodes, nodes[i])) return false;
        if (!learn(g)) return false;
        cosine = half + 1;
        if (is_plain) g->facts.items[rotation->node].cosine = cosine;
    }
    rotation->cosine = cosine;
    rotation->sine = cosine + 1;
    g->facts.items[cosine].number = g->facts.items[cosine + 1].number = 0;
    return true;
}

static bool add_rotation(graph *g, qdp_rotation rotation, bool in_rotor) {
    if (rotation.node >= 0) {
        g->facts.items[rotation.node].number = 0;
        if (in_rotor && !add_halves(g, &rotation)) return false;
    } else {
        qdp_quaternion q = rotation.constant;
        double length = sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
        rotation.constant = (qdp_quaternion){q.w / length, q.x / length, q.y / length, q.z / length};
        rotation.scale = in_rotor ? 0 : 2 * atan2(q.z, q.w);
    }
    return QDP_APPEND(g->draft->rotations, rotation);
}

static unsigned depends_of(const graph *g, qdp_rotation_chain chain) {
    unsigned depends = 0;
    for (int32_t i = chain.first; i >= 0; i = g->draft->links.items[i].next) {
        int32_t node = g->draft->links.items[i].rotation.node;
        if (node >= 0) depends |= g->facts.items[node].depends;
    }
    return depends;
}

static bool add_entry(graph *g, qdp_action *action, bool is_own, qdp_angle_set *set) {
    qdp_draft *draft = g->draft;
    qdp_entry entry = {.is_rotor = action->kind == QDP_ACTION_ROTOR,
                       .has_one_axis = action->kind != QDP_ACTION_ROTOR ||
                                       action->form == QDP_ROTOR_ABOUT_X || action->form == QDP_ROTOR_ABOUT_Y,
                       .first_rotation = (int32_t)draft->rotations.count,
                       .word = set->words,
                       .first_sum = -1};
    for (int32_t i = action->chain.first; i >= 0; i = draft->links.items[i].next, entry.rotations++)
        if (!add_rotation(g, draft->links.items[i].rotation, entry.is_rotor)) return false;
    if (action->kind != QDP_ACTION_NONE && depends_of(g, action->chain) & draft->program->spec.wanted) {
        entry.first_sum = draft->program->sums;
        for (; action->tallies < (entry.has_one_axis ? 1 : 3); action->tallies++)
            action->targets[action->tallies] = draft->program->sums++;
    }
    action->place = 2 * entry.word + is_own;
    set->words += entry.is_rotor ? 4 : 1;
    set->entries++;
    return QDP_APPEND(draft->entries, entry);
}

/* Rotors come first and tables are padded, so that a rotor's four words are aligned as one. */
static bool add_entries(graph *g, bool is_own, qdp_angle_set *set) {
    qdp_draft *draft = g->draft;
    set->first_entry = (int32_t)draft->entries.count;
    set->words = 4;
    for (int rotors = 1; rotors >= 0; rotors--)
        for (size_t i = 0; i < draft->gate_actions; i++) {
            qdp_action *action = &draft->actions.items[i];
            if ((action->kind == QDP_ACTION_ROTOR) != rotors) continue;
            if (((depends_of(g, action->chain) & QDP_BY_FEATURES) != 0) != is_own) continue;
            if (!add_entry(g, action, is_own, set)) return false;
        }
    set->words = (set->words + 3) / 4 * 4;
    return true;
}

static void mark_operands(graph *g) {
    for (size_t i = g->facts.count; i-- > 0;) {
        qdp_node node = g->draft->raw_nodes.items[i];
        if (g->facts.items[i].number == 0 && !qdp_node_is_leaf(node.op))
            g->facts.items[node.a].number = g->facts.items[node.b].number = 0;
    }
}

/* The order is by set, level and operation, so that neighbouring threads do alike. Equal leaves end up side
 * by side. */
typedef struct {
    uint64_t rank, leaf;
    int32_t raw;
} sort_key;

static int compare_keys(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->leaf != b->leaf) return a->leaf < b->leaf ? -1 : 1;
    return a->raw - b->raw;
}

static sort_key key_of(const graph *g, int32_t raw) {
    qdp_node node = g->draft->raw_nodes.items[raw];
    facts known = g->facts.items[raw];
    sort_key key = {(uint64_t)(known.depends & QDP_BY_FEATURES) << 48 | (uint64_t)known.level << 8 | node.op,
                    (uint64_t)(qdp_node_is_leaf(node.op) ? node.a : raw), raw};
    if (node.op == QDP_NODE_CONSTANT) memcpy(&key.leaf, &node.constant, sizeof key.leaf);
    return key;
}

static bool add_sorted_nodes(graph *g, const sort_key *keys, size_t count) {
    qdp_draft *draft = g->draft;
    qdp_angle_tables *tables = &draft->program->angle_offsets;
    for (const sort_key *key = keys; key < keys + count; key++) {
        facts *known = &g->facts.items[key->raw];
        known->number = (int32_t)draft->nodes.count;
        if (key > keys && key->rank == key[-1].rank && key->leaf == key[-1].leaf) {
            known->number--;
            continue;
        }
        qdp_angle_set *set = known->depends & QDP_BY_FEATURES ? &tables->own : &tables->shared;
        set->nodes++;
        if (key == keys || key->rank >> 8 != key[-1].rank >> 8) {
            set->levels++;
            if (!QDP_APPEND(draft->level_starts, known->number)) return false;
        }
        qdp_node node = draft->raw_nodes.items[key->raw];
        if (node.op == QDP_NODE_FEATURE) draft->feature_nodes.items[node.a] = known->number;
        if (node.op == QDP_NODE_WEIGHT) draft->weight_nodes.items[node.a] = known->number;
        if (!qdp_node_is_leaf(node.op))
            node.a = g->facts.items[node.a].number, node.b = g->facts.items[node.b].number;
        if (!QDP_APPEND(draft->nodes, node)) return false;
    }
    tables->own.first_node = tables->shared.nodes;
    tables->own.first_level = tables->shared.levels;
    tables->node_count = (int32_t)draft->nodes.count;
    return QDP_APPEND(draft->level_starts, tables->node_count);
}

static bool order_nodes(graph *g) {
    qdp_draft *draft = g->draft;
    for (int32_t i = 0; i < draft->program->features; i++)
        if (!QDP_APPEND(draft->feature_nodes, -1)) return false;
    for (int32_t i = 0; i < draft->program->weights; i++)
        if (!QDP_APPEND(draft->weight_nodes, -1)) return false;
    mark_operands(g);
    sort_key *keys = qdp_calloc(g->facts.count, sizeof *keys);
    if (!keys) return false;
    size_t count = 0;
    for (size_t i = 0; i < g->facts.count; i++)
        if (g->facts.items[i].number == 0) keys[count++] = key_of(g, (int32_t)i);
    qsort(keys, count, sizeof *keys, compare_keys);
    bool is_done = add_sorted_nodes(g, keys, count);
    free(keys);
    return is_done;
}

/* Counts a use of a raw node into use_starts, or with `files` puts it in its place. */
static void note_use(graph *g, int32_t raw, qdp_node_use use, bool files) {
    qdp_draft *draft = g->draft;
    facts known = g->facts.items[raw];
    if (!(known.depends & draft->program->spec.wanted)) return;
    int32_t *end = &draft->use_starts.items[known.number];
    if (files)
        draft->uses.items[--*end] = use;
    else
        ++*end;
}

/* The nodes of halves have no gradient: a rotation's goes straight to its angle. */
static void note_uses(graph *g, size_t circuit_nodes, bool files) {
    qdp_draft *draft = g->draft;
    for (size_t i = 0; i < circuit_nodes; i++) {
        qdp_node node = draft->raw_nodes.items[i];
        int32_t user = g->facts.items[i].number;
        if (user < 0 || qdp_node_is_leaf(node.op)) continue;
        note_use(g, node.a, (qdp_node_use){user, false}, files);
        if (qdp_node_is_binary(node.op)) note_use(g, node.b, (qdp_node_use){user, true}, files);
    }
    for (size_t e = 0; e < draft->entries.count; e++) {
        qdp_entry entry = draft->entries.items[e];
        for (int32_t i = entry.first_rotation;
             entry.first_sum >= 0 && i < entry.first_rotation + entry.rotations; i++) {
            int32_t raw = draft->rotations.items[i].node;
            if (raw >= 0) note_use(g, raw, (qdp_node_use){(int32_t)draft->nodes.count + i, false}, files);
        }
    }
}

static bool list_uses(graph *g, size_t circuit_nodes) {
    qdp_draft *draft = g->draft;
    for (size_t i = 0; i <= draft->nodes.count; i++)
        if (!QDP_APPEND(draft->use_starts, 0)) return false;
    note_uses(g, circuit_nodes, false);
    for (size_t i = 1; i <= draft->nodes.count; i++)
        draft->use_starts.items[i] += draft->use_starts.items[i - 1];
    size_t count = (size_t)draft->use_starts.items[draft->nodes.count];
    if (!QDP_RESERVE(draft->uses, count + 1)) return false;
    memset(draft->uses.items, 0, count * sizeof *draft->uses.items);
    draft->uses.count = count;
    note_uses(g, circuit_nodes, true);
    return true;
}

static void renumber_rotations(graph *g) {
    for (size_t i = 0; i < g->draft->rotations.count; i++) {
        qdp_rotation *rotation = &g->draft->rotations.items[i];
        if (rotation->node < 0) continue;
        rotation->node = g->facts.items[rotation->node].number;
        rotation->cosine = g->facts.items[rotation->cosine].number;
        rotation->sine = g->facts.items[rotation->sine].number;
    }
}

bool qdp_draft_angles(qdp_draft *draft) {
    qdp_angle_tables *tables = &draft->program->angle_offsets;
    graph g = {.draft = draft};
    size_t circuit_nodes = draft->raw_nodes.count;
    bool is_done = QDP_RESERVE(g.facts, circuit_nodes + 1) && learn(&g) &&
                   add_entries(&g, false, &tables->shared) && add_entries(&g, true, &tables->own) &&
                   order_nodes(&g) && (!draft->program->spec.wanted || list_uses(&g, circuit_nodes));
    if (is_done) renumber_rotations(&g);
    tables->rotation_count = (int32_t)draft->rotations.count;
    free(g.facts.items);
    return is_done;
}
