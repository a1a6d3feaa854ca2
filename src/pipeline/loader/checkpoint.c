/* Lists a loader's traits, writes them, and holds a checkpoint's against them. */
#include "pipeline/loader/checkpoint.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "circuits/circuit.h"

#define MAGIC "qdp-loader "
/* Rises whenever the same text would stand for another order, or the traits change. */
enum { LAST_VERSION = 2 };

enum { MOST_TRAITS = 16, VALUE_BYTES = 48 };

typedef struct {
    const char *name;
    const char *difference; /* where the values would tell a person nothing; else NULL */
    bool is_data;
    char value[VALUE_BYTES];
} trait;

typedef struct {
    trait items[MOST_TRAITS];
    int count;
} traits;

static trait *add(traits *list, const char *name, const char *format, ...) QDP_PRINTF(3, 4);
static trait *add(traits *list, const char *name, const char *format, ...) {
    trait *added = &list->items[list->count++];
    *added = (trait){.name = name};
    va_list args;
    va_start(args, format);
    (void)vsnprintf(added->value, sizeof added->value, format, args);
    va_end(args);
    return added;
}

static void add_order(traits *list, const qdp_order *order) {
    trait *added;
    if (order->kind == QDP_ORDER_SOURCE)
        added = add(list, "order", "source");
    else if (order->places.count == order->rows && order->tranche_count == 1 && order->stratum_count == 1)
        added = add(list, "order", "full");
    else
        added = add(list, "order", "%" PRId64 "x%" PRId64, order->stratum_count, order->tranche_limit);
    added->difference =
        "the rows were shuffled in another way, which depends on shuffle_bytes and on whether "
        "the data is an array in memory";
}

/* In the order in which differences are reported. */
static void list_traits(const qdp_batches *batches, const qdp_order *order, const qdp_identity *identity,
                        traits *list) {
    const qdp_loader_options *opt = &batches->options;
    list->count = 0;
    add(list, "rows", "%" PRId64, (int64_t)batches->source->rows);
    add(list, "width", "%" PRId64, batches->source->width);
    add(list, "values", "%016" PRIx64, identity->data.values)->difference =
        "the shape is the same, but the values or their type differ";
    add(list, "labels", "%016" PRIx64, identity->data.labels)->difference = "the labels differ";
    for (int i = 0; i < list->count; i++) list->items[i].is_data = true;

    add(list, "batch_size", "%" PRId64, opt->batch_size);
    add(list, "shuffle", "%s", opt->shuffle ? "true" : "false");
    add(list, "seed", "%" PRIu64, opt->seed);
    add(list, "drop_last", "%s", opt->drop_last ? "true" : "false");
    add(list, "world_size", "%d", opt->world_size);
    add(list, "worker", "%d/%d", opt->worker, opt->worker_count);
    add_order(list, order);
    add(list, "encoding", "%s", identity->encoding);
    add(list, "qubits", "%d", batches->plan->encoder.qubits);
    add(list, "dtype", "%s", qdp_dtype_name(batches->plan->encoder.dtype));
    add(list, "options", "%016" PRIx64, identity->options)->difference =
        "the encoding's options differ, or its circuits, or the data's transform";
}

uint64_t qdp_checkpoint_hash_options(const qdp_encode_options *opt) {
    uint64_t sum = 0; /* in any order */
    for (size_t i = 0; i < opt->option_count; i++) {
        const qdp_option *option = &opt->options[i];
        uint64_t hash = qdp_hash_bytes(0, option->name, strlen(option->name));
        sum += qdp_hash_bytes(hash, option->value, strlen(option->value));
    }
    /* A circuit's weights change in training, and are left out. */
    if (opt->circuit) sum += qdp_hash_bytes(1, opt->circuit->qasm, strlen(opt->circuit->qasm));
    if (opt->then) sum += qdp_hash_bytes(2, opt->then->qasm, strlen(opt->then->qasm));
    return sum;
}

qdp_status qdp_checkpoint_write(const qdp_batches *batches, const qdp_identity *identity, char *text,
                                size_t bytes, qdp_error *err) {
    traits list;
    char coarsening[2 * VALUE_BYTES] = "";
    list_traits(batches, &batches->order, identity, &list);
    if (batches->order_version > 1)
        (void)snprintf(coarsening, sizeof coarsening, " strata=%" PRId64 " stages=%d",
                       batches->order.stratum_count, batches->order.trays);
    size_t used = (size_t)snprintf(text, bytes, MAGIC "%d%s epoch=%" PRId64 " step=%" PRId64,
                                   batches->order_version, coarsening, batches->epoch, batches->step);
    for (int i = 0; i < list.count && used < bytes; i++)
        used +=
            (size_t)snprintf(text + used, bytes - used, " %s=%s", list.items[i].name, list.items[i].value);
    if (used < bytes) return QDP_OK;
    if (bytes) text[0] = '\0';
    return qdp_fail(err, QDP_ERR_ARGUMENT, "a checkpoint does not fit %zu bytes; give it %d", bytes,
                    QDP_CHECKPOINT_BYTES);
}

/* Reads " name=value" at *text, and moves past it. */
static qdp_status take(const char **text, const char *name, char value[VALUE_BYTES], qdp_error *err) {
    const char *at = *text;
    size_t name_length = strlen(name), length = 0;
    if (at[0] == ' ' && strncmp(at + 1, name, name_length) == 0 && at[1 + name_length] == '=') {
        at += name_length + 2;
        length = strcspn(at, " \r\n");
    }
    if (length == 0 || length >= VALUE_BYTES)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the checkpoint is damaged: it has no valid '%s'", name);
    memcpy(value, at, length);
    value[length] = '\0';
    *text = at + length;
    return QDP_OK;
}

static qdp_status take_number(const char **text, const char *name, int64_t *number, qdp_error *err) {
    char value[VALUE_BYTES];
    QDP_TRY(take(text, name, value, err));
    *number = strtoll(value, NULL, 10);
    if (value[strspn(value, "0123456789")] == '\0' && *number <= QDP_LAST_EPOCH) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "the checkpoint is damaged: its %s is '%s'", name,
                    qdp_printable_string(value).text);
}

static qdp_status take_version(const char **text, int *number, qdp_error *err) {
    if (strncmp(*text, MAGIC, strlen(MAGIC)) != 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "this is not a checkpoint of a qdp loader");
    const char *version = *text + strlen(MAGIC);
    size_t length = strcspn(version, " ");
    *text = version + length;
    *number = length == 1 ? version[0] - '0' : 0;
    if (*number >= 1 && *number <= LAST_VERSION) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "the checkpoint has version '%s', and this release of qdp reads versions 1 to %d",
                    qdp_printable(version, length).text, LAST_VERSION);
}

static qdp_status take_order(const char **text, int version, qdp_order *order, qdp_error *err) {
    int64_t strata = order->most_strata, trays = 2;
    bool is_read = version == 1 || (!take_number(text, "strata", &strata, NULL) &&
                                    !take_number(text, "stages", &trays, NULL));
    if (!is_read || strata < 1 || trays < 1 || trays > 2)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the checkpoint is damaged: it has version '%d', but no valid 'strata' and 'stages'",
                        version);
    qdp_order_coarsen(order, strata, (int)trays);
    return QDP_OK;
}

static qdp_status check_trait(const char **text, const trait *ours, qdp_error *err) {
    char theirs[VALUE_BYTES];
    QDP_TRY(take(text, ours->name, theirs, err));
    if (strcmp(theirs, ours->value) == 0) return QDP_OK;
    const char *origin = ours->is_data ? "other data" : "other settings";
    if (ours->difference)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the checkpoint is from %s: %s", origin, ours->difference);
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "the checkpoint is from %s: it has %s=%s, and this loader has %s=%s", origin, ours->name,
                    qdp_printable_string(theirs).text, ours->name, ours->value);
}

qdp_status qdp_checkpoint_apply(qdp_batches *batches, const qdp_identity *identity, const char *text,
                                qdp_error *err) {
    int64_t epoch, step;
    traits list;
    int version;
    qdp_order order = batches->order;
    QDP_TRY(take_version(&text, &version, err));
    QDP_TRY(take_order(&text, version, &order, err));
    list_traits(batches, &order, identity, &list);
    QDP_TRY(take_number(&text, "epoch", &epoch, err));
    QDP_TRY(take_number(&text, "step", &step, err));
    for (int i = 0; i < list.count; i++) QDP_TRY(check_trait(&text, &list.items[i], err));
    if (text[strspn(text, " \r\n")])
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the checkpoint is damaged: it goes on after its last field");
    if (step > batches->schedule.steps.count)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the checkpoint is damaged: it is at step %" PRId64 " of an epoch of %" PRId64, step,
                        batches->schedule.steps.count);
    qdp_batches_adopt_order(batches, &order, version);
    return qdp_batches_seek(batches, epoch, step, err);
}
