/* A call that reads lent states follows their writer, and one that overwrites them follows their readers too.
 * Each then notes its own work for the calls to come. */
#include "api/chain.h"

#include <stddef.h>

/* ---- Lending ---- */

/* An array is known for lent states by this release, and a claimed one has the other. */
static void release_lent(void *states) { qdp_states_let_go(states); }
static void release_claimed(void *states) { qdp_states_let_go(states); }

qdp_status qdp_states_lend(qdp_states *states, qdp_array *array, qdp_error *err) {
    QDP_TRY(qdp_states_check(states, err));
    QDP_TRY(qdp_require(array, "the array", err));
    if (array->struct_size < offsetof(qdp_array, owner) + sizeof array->owner)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "struct_size of qdp_array is %zu; set it to the struct's size",
                        array->struct_size);
    bool is_on_gpu = states->device >= 0;
    qdp_array full = {.data = (void *)qdp_states_borrow_data(states),
                      .dtype = states->result.dtype,
                      .place = is_on_gpu ? QDP_PLACE_CUDA : QDP_PLACE_HOST,
                      .device = is_on_gpu ? states->device : 0,
                      .ndim = 2,
                      .shape = states->shape,
                      .release = release_lent,
                      .owner = states};
    states->holders++;
    qdp_struct_write(array, &full, sizeof full);
    return QDP_OK;
}

qdp_states *qdp_lent_states(const qdp_array *full) {
    return full->release == release_lent ? full->owner : NULL;
}

qdp_states *qdp_claim_lent_states(const qdp_array **array, qdp_array *copy) {
    *copy = (qdp_array){0};
    if (qdp_struct_read(*array, copy, sizeof *copy, "qdp_array", NULL)) return NULL;
    qdp_states *states = qdp_lent_states(copy);
    if (!states) return NULL;
    copy->release = release_claimed;
    *array = copy;
    return states;
}

qdp_status qdp_states_await(qdp_states *states, qdp_role role, qdp_progress *progress, qdp_error *err) {
    if (!states) return QDP_OK;
    QDP_TRY(qdp_states_finish(states, progress, err));
    if (qdp_core_is_inherited(states->core)) return QDP_OK;
    return qdp_uses_wait(states->uses, role, progress, err);
}

/* ---- One call ---- */

static void note_buffer(qdp_uses *uses, qdp_core *core, qdp_buffer *written) {
    qdp_event event;
    qdp_event_record(written, &event);
    qdp_uses_note(uses, core, &event, QDP_WRITE);
}

/* A reference to the states' uses, of which their own writing is the first. After a fork there are none. */
static qdp_status take_uses(qdp_states *states, qdp_uses **out, qdp_error *err) {
    if (qdp_core_is_inherited(states->core)) return qdp_states_check(states, err);
    if (!states->uses) {
        qdp_uses *fresh, *none = NULL;
        QDP_TRY(qdp_uses_create(&fresh, err));
        if (!states->is_finished) note_buffer(fresh, states->core, states->result.values);
        if (!atomic_compare_exchange_strong(&states->uses, &none, fresh)) qdp_uses_release(fresh);
    }
    *out = qdp_uses_retain(states->uses);
    return QDP_OK;
}

qdp_status qdp_chaining_take_out(qdp_chaining *chain, qdp_job *job, qdp_error *err) {
    qdp_states *states = qdp_claim_lent_states(&job->options.out, &chain->out);
    if (!states) return QDP_OK;
    qdp_status rc = take_uses(states, &chain->out_uses, err);
    if (!rc) {
        /* Only the first states in this memory are held, lest each result hold on to the one before. */
        chain->home = states->home ? states->home : states;
        chain->home->holders++;
        chain->out.owner = chain->home;
    }
    qdp_states_let_go(states);
    return rc;
}

qdp_status qdp_chaining_begin(qdp_chaining *chain, qdp_core *core, qdp_job *job, qdp_error *err) {
    /* On the CPU, an interrupted call waits for its own kernels to stop, so they must not stand behind
     * another's. A call that is going to wait loses nothing by doing so first. */
    bool waits_first = core->device < 0 && job->options.wait;
    if (waits_first) QDP_TRY(qdp_uses_wait(chain->out_uses, QDP_WRITE, &job->progress, err));

    qdp_states *input = job->source->states;
    if (!input) return QDP_OK;
    bool is_read_in_place = input->device == core->device && (core->device >= 0 || !core->pipeline.slots);
    if (waits_first || !is_read_in_place || qdp_core_is_inherited(input->core))
        return qdp_states_await(input, QDP_READ, &job->progress, err);
    QDP_TRY(take_uses(input, &chain->input_uses, err));
    return qdp_producers_find(input, &chain->producers, err);
}

qdp_status qdp_chaining_order(void *arg, qdp_queue *queue, qdp_error *err) {
    const qdp_chaining *chain = arg;
    QDP_TRY(qdp_uses_follow(chain->input_uses, QDP_READ, queue, err));
    return qdp_uses_follow(chain->out_uses, QDP_WRITE, queue, err);
}

void qdp_chaining_note(qdp_chaining *chain, qdp_core *core, qdp_buffer *out) {
    qdp_uses_note(chain->input_uses, core, &chain->input_read, QDP_READ);
    if (chain->out_uses && out) note_buffer(chain->out_uses, core, out);
}

void qdp_chaining_end(qdp_chaining *chain, qdp_states *states) {
    if (states) {
        states->home = chain->home;
        if (chain->out_uses) states->uses = qdp_uses_retain(chain->out_uses);
    }
    if (states && !states->is_finished)
        states->producers = chain->producers;
    else
        qdp_producers_clear(&chain->producers);
    qdp_uses_release(chain->input_uses);
    qdp_uses_release(chain->out_uses);
}
