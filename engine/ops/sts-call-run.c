/* The course of a call: device, shape rule, kernel, targets, effect and observer. */
#include <string.h>

#include "engine/ops/autograd/sts-autograd-private.h"
#include "engine/ops/sts-call-listener.h"
#include "engine/ops/sts-compound-call.h"
#include "engine/tensor/device/sts-pinned.h"
#include "engine/tensor/sts-uncomputed.h"

static const StsCallObserver *observer;
static const StsCallTracer *tracer;
static const StsCallTracer *tracing; /* while an observed call runs */
static _Thread_local const StsCallObserver *listener;
static _Thread_local int quiet_depth, tracing_depth;
static _Thread_local bool grad_enabled = true;
static _Thread_local bool is_within_uncomputed; /* a call with such an input is under way */

void sts_call_set_observer(const StsCallObserver *new_observer) { observer = new_observer; }

void sts_call_set_listener(const StsCallObserver *new_listener) { listener = new_listener; }

void sts_call_set_tracer(const StsCallTracer *new_tracer) { tracer = new_tracer; }

void sts_call_begin_quiet(void) { quiet_depth++; }

void sts_call_end_quiet(void) { quiet_depth--; }

void sts_call_begin_tracing(void) {
    if (tracing_depth++ == 0 && quiet_depth == 0)
        tracing = tracer;
}

void sts_call_end_tracing(void) {
    if (--tracing_depth == 0 && quiet_depth == 0)
        tracing = NULL;
}

bool sts_grad_get_enabled(void) { return grad_enabled; }

void sts_grad_set_enabled(bool enabled) { grad_enabled = enabled; }

/* What the tensor arguments have in common. */
typedef struct {
    const StsTensor *first;
    const StsTensor *leader;  /* the one whose device the call takes */
    const StsTensor *strayed; /* one that is elsewhere */
    bool lacks_values, requires_grad;
    bool has_compound;       /* a sparse or quantized one */
    bool takes_only_layouts; /* so a stand-in of the backward pass will do */
    GError **error;
} Survey;

static void survey_valueless(const StsTensor *tensor, Survey *survey) {
    survey->has_compound |= sts_tensor_get_compound(tensor) != NULL;
    survey->lacks_values |= !sts_tensor_has_values(sts_tensor_get_stored(tensor)) &&
                            !(survey->takes_only_layouts && sts_is_stand_in(tensor));
}

static void survey_tensor(StsTensor *tensor, void *user_data) {
    Survey *survey = user_data;
    StsDevice device = sts_tensor_get_device(tensor);
    if (!sts_tensor_has_values(tensor))
        survey_valueless(tensor, survey);
    if (tensor->base != NULL && grad_enabled)
        sts_history_refresh(tensor, survey->error);
    survey->requires_grad |= tensor->requires_grad;
    if (survey->first == NULL)
        survey->first = tensor;
    /* A 0-d CPU tensor goes anywhere, as a Python number does. */
    if (tensor->rank == 0 && device.type == STS_DEVICE_CPU)
        return;
    if (survey->leader == NULL)
        survey->leader = tensor;
    else if (!sts_device_equal(device, sts_tensor_get_device(survey->leader)))
        survey->strayed = tensor;
}

static void survey_index(StsTensor *tensor, void *user_data) {
    Survey *survey = user_data;
    if (sts_tensor_get_device(tensor).type != STS_DEVICE_CPU)
        survey_tensor(tensor, survey);
    else if (!sts_tensor_has_values(tensor))
        survey_valueless(tensor, survey);
}

static bool reads_no_input(const StsOp *op) {
    return op->explain == STS_EXPLAIN_CREATE || op->explain == STS_EXPLAIN_LIKE;
}

/* Only keywords that were given are compared: looking it up by name would slow every other op. */
static bool is_pinning_asked(const StsCall *self) {
    const StsParam *params = self->schema->params;
    for (int place = self->schema->n_params; place-- > 0 && params[place].is_keyword_only;)
        if ((self->given >> place & 1) && g_str_equal(params[place].name, "pin_memory"))
            return self->args[place].kind == STS_VALUE_SCALAR && self->args[place].scalar.integer;
    return false;
}

static gboolean pin_results(StsCall *self) {
    for (int i = 0; i < self->results.count; i++) {
        StsStorage *storage = self->results.items[i]->storage;
        if (storage->device.type != STS_DEVICE_CPU)
            return sts_call_fail(self, STS_ERROR_DEVICE,
                                 _("only main memory can be pinned, and this tensor is on %s; "
                                   "write device='cpu'"),
                                 sts_device_name(storage->device).text);
        if (!sts_storage_pin(storage, true, &self->error))
            return FALSE;
    }
    return TRUE;
}

static gboolean choose_device(StsCall *self, Survey *survey) {
    const StsValue *named = NULL;
    for (int place = 0; place < self->schema->n_params; place++) {
        const StsValue *arg = &self->args[place];
        if (arg->kind == STS_VALUE_DEVICE)
            named = arg;
        sts_value_foreach_tensor(arg, arg->kind == STS_VALUE_INDEX ? survey_index : survey_tensor,
                                 survey);
    }
    bool any_device = self->op->flags & STS_OP_ANY_DEVICE;
    if (survey->strayed != NULL && !any_device)
        return sts_call_fail(self, STS_ERROR_DEVICE,
                             _("%s() needs its tensors on one device, but got %s and %s; move one "
                               "with .to()"),
                             self->entry->name,
                             sts_device_name(sts_tensor_get_device(survey->leader)).text,
                             sts_device_name(sts_tensor_get_device(survey->strayed)).text);
    if (named != NULL && (survey->first == NULL || reads_no_input(self->op))) {
        self->device = named->device;
        survey->lacks_values = false;
    } else if (survey->first != NULL) {
        self->device = sts_tensor_get_device(survey->leader != NULL && !any_device ? survey->leader
                                                                                   : survey->first);
    }
    self->names_device |= named != NULL;
    self->device = sts_device_resolve(self->device);
    self->has_values = !survey->lacks_values && sts_device_has_values(self->device);
    return self->error == NULL;
}

gboolean sts_call_compute(StsCall *self) {
    const StsOp *op = self->op;
    gboolean done = op->compose != NULL
                        ? op->compose(self)
                        : op->meta(self) && self->error == NULL &&
                              (op->kernel == NULL || !self->has_values || op->kernel(self));
    self->has_kernel = done && op->kernel != NULL;
    if (!done && self->error == NULL)
        g_critical("%s failed without an error", op->signature);
    return (done && self->error == NULL) ||
           sts_call_fail(self, STS_ERROR_INVALID, _("%s() failed"), self->entry->name);
}

/* Returns: (nullable): the first argument, if the call writes to it. */
static StsTensor *find_written(const StsCall *self) {
    bool writes = self->schema->n_params > 0 && self->args[0].kind == STS_VALUE_TENSOR &&
                  (self->entry->is_in_place || self->schema->params[0].is_written);
    return writes ? self->args[0].tensor : NULL;
}

/* @is_counted: the parts have counted the write to the first argument.
 * Returns: whether the op has a Tensor! parameter. */
static bool note_writes(StsCall *self, bool is_counted) {
    bool written = false;
    for (int place = 0; place < self->schema->n_params; place++) {
        if (!self->schema->params[place].is_written)
            continue;
        /* An op that writes to a list counts those writes itself. */
        written |= self->args[place].kind == STS_VALUE_TENSORS && self->args[place].count > 0;
        if (self->args[place].kind != STS_VALUE_TENSOR)
            continue;
        written = true;
        if (place > 0 || !is_counted)
            sts_tensor_count_write(self->args[place].tensor);
        if (self->results.count == 0)
            sts_call_return(self, self->args[place].tensor);
    }
    return written;
}

static void find_shared_storage(StsTensor *input, void *user_data) {
    const StsStorage **sought = user_data;
    if (input->storage == *sought)
        *sought = NULL;
}

static bool shares_storage(const StsCall *self, const StsTensor *result) {
    const StsStorage *sought = result->storage;
    sts_call_foreach_input(self, find_shared_storage, &sought);
    return sought == NULL;
}

static StsEffect find_effect(const StsCall *self) {
    if (self->target != NULL || self->entry->is_in_place)
        return STS_EFFECT_IN_PLACE;
    /* Of copies to several devices the first may be there already, so the last counts too. */
    int last = self->op->flags & STS_OP_COPIES ? self->results.count - 1 : 0;
    if (self->results.count > 0 && shares_storage(self, self->results.items[0]) &&
        shares_storage(self, self->results.items[last]))
        return STS_EFFECT_VIEW;
    return self->op->flags & STS_OP_COPIES ? STS_EFFECT_COPY : STS_EFFECT_NEW;
}

static void find_tracked(StsTensor *tensor, void *found) {
    *(bool *)found |= tensor->requires_grad;
}

static gboolean produce(StsCall *self, bool is_tracked, bool outermost) {
    const StsTensor *written = find_written(self);
    uint64_t version = written != NULL ? sts_tensor_get_version(written) : 0;
    if (written != NULL && written->is_inference && !sts_inference_get_enabled())
        return sts_fail_with_facts(&self->error, STS_ERROR_INFERENCE,
                                   (StsErrorFacts){.tensor_id = written->id},
                                   _("%s() cannot write to a tensor made under inference_mode "
                                     "outside it; clone() it first"),
                                   self->entry->name);
    if (!sts_call_choose_target(self))
        return FALSE;
    sts_value_foreach_tensor(&self->out, find_tracked, &is_tracked);
    is_tracked = is_tracked && grad_enabled && !sts_inference_get_enabled();
    StsTape tape;
    gboolean done = is_tracked ? sts_tape_compute(self, &tape) : sts_call_compute(self);
    bool is_counted = written != NULL && sts_tensor_get_version(written) != version;
    done = done && sts_call_deliver(self) && (!is_pinning_asked(self) || pin_results(self));
    if (done)
        self->effect = note_writes(self, is_counted) ? STS_EFFECT_IN_PLACE : find_effect(self);
    if (is_tracked)
        done &= sts_tape_finish(self);
    return done && sts_tape_mark_results(self, outermost);
}

/* The observer is shown the arguments as they were given. */
static gboolean produce_mixed(StsCall *self, bool is_tracked, bool outermost) {
    StsValue given[STS_MAX_PARAMS];
    size_t n_bytes = (size_t)self->schema->n_params * sizeof *given;
    unsigned active = sts_autocast_active;
    memcpy(given, self->args, n_bytes);
    if (sts_autocast_convert(self))
        sts_autocast_active = 0;
    gboolean done = self->error == NULL && produce(self, is_tracked, outermost);
    sts_autocast_active = active;
    memcpy(self->args, given, n_bytes);
    return done;
}

static gboolean produce_any(StsCall *self, bool is_tracked, bool outermost) {
    return sts_autocast_active >> self->device.type & 1 ? produce_mixed(self, is_tracked, outermost)
                                                        : produce(self, is_tracked, outermost);
}

static G_GNUC_NO_INLINE gboolean produce_compound(StsCall *self, bool is_tracked, bool outermost) {
    StsOp form;
    if (!sts_call_choose_form(self, &form))
        return FALSE;
    self->op = &form;
    gboolean done = produce_any(self, is_tracked, outermost);
    self->op = self->schema->op;
    if (done)
        self->effect = sts_call_find_compound_effect(self);
    return done;
}

static gboolean dispatch(StsCall *self, const Survey *survey, bool outermost) {
    return survey->has_compound ? produce_compound(self, survey->requires_grad, outermost)
                                : produce_any(self, survey->requires_grad, outermost);
}

static void find_uncomputed(StsTensor *tensor, void *found) {
    *(bool *)found |= sts_storage_is_uncomputed(sts_tensor_get_stored(tensor)->storage);
}

static bool has_uncomputed_input(const StsCall *self) {
    bool found = is_within_uncomputed;
    sts_call_foreach_input(self, find_uncomputed, &found);
    return found;
}

static void forget_values(StsTensor *tensor, void *error) {
    sts_storage_forget_values(sts_tensor_get_stored(tensor)->storage, error);
}

/* What comes of values that were never computed has only a shape, be it new or written to. */
static gboolean dispatch_uncomputed(StsCall *self, const Survey *survey, bool outermost) {
    if (reads_no_input(self->op) && find_written(self) == NULL) {
        self->has_values = sts_device_has_values(self->device);
        return dispatch(self, survey, outermost);
    }
    const bool was_within = is_within_uncomputed;
    sts_device_set_shapes_only(is_within_uncomputed = true);
    gboolean done = dispatch(self, survey, outermost);
    sts_device_set_shapes_only(is_within_uncomputed = was_within);
    if (g_error_matches(self->error, STS_ERROR, STS_ERROR_NO_VALUES)) {
        g_clear_error(&self->error);
        return sts_fail_uncomputed(&self->error);
    }
    if (!done || sts_call_is_derived(self, STS_OP_IN_PLACE_LAYOUT))
        return done;
    for (int place = 0; place < self->schema->n_params; place++)
        if (self->schema->params[place].is_written || (place == 0 && self->entry->is_in_place))
            sts_value_foreach_tensor(&self->args[place], forget_values, &self->error);
    sts_value_foreach_tensor(&self->out, forget_values, &self->error);
    return self->error == NULL;
}

static gboolean execute(StsCall *self, bool outermost) {
    Survey survey = {.takes_only_layouts = reads_no_input(self->op), .error = &self->error};
    if (!choose_device(self, &survey))
        return FALSE;
    return G_UNLIKELY(survey.lacks_values) && has_uncomputed_input(self)
               ? dispatch_uncomputed(self, &survey, outermost)
               : dispatch(self, &survey, outermost);
}

static bool may_use_gpu(const StsCall *self) {
    return self->device.type == STS_DEVICE_CUDA ||
           self->op->flags & (STS_OP_ANY_DEVICE | STS_OP_COPIES);
}

/* Calls that are made meanwhile are part of this one. */
static gboolean execute_and_tell(StsCall *self) {
    const StsCallObserver *hearing = g_steal_pointer(&listener);
    hearing->before(self, hearing->user_data);
    gboolean done = execute(self, true);
    hearing->after(self, hearing->user_data);
    listener = hearing;
    return done;
}

gboolean sts_call_run(StsCall *self) {
    bool is_observed = quiet_depth++ == 0;
    const StsCallObserver *watching = is_observed ? observer : NULL;
    if (watching != NULL && watching->before != NULL)
        watching->before(self, watching->user_data);
    const StsCallTracer *following = is_observed ? tracer : NULL;
    if (following != NULL)
        following->enter(self);
    const StsCallTracer *outer = tracing;
    tracing = following;
    gboolean done = listener != NULL ? execute_and_tell(self) : execute(self, true);
    if (done && is_observed && sts_gpu_settings.pace == STS_PACE_STEPWISE && may_use_gpu(self))
        done = sts_gpus_settle(&self->error);
    /* Temporaries go first, so that the observer sees the memory as the script will. */
    sts_call_release_held(self, 0);
    tracing = outer;
    if (following != NULL)
        following->leave(self);
    if (watching != NULL && watching->after != NULL)
        watching->after(self, watching->user_data);
    quiet_depth--;
    return done;
}

static StsTensor *adopt_results(StsCall *self, const StsCall *inner, StsValue *results) {
    int count = inner->results.count;
    for (int i = 0; i < (results != NULL ? count : MIN(count, 1)); i++)
        sts_call_hold(self, sts_tensor_ref(inner->results.items[i]));
    if (results != NULL && inner->schema->returns == STS_RETURNS_SCALAR) {
        *results = STS_SCALAR(inner->scalar);
    } else if (results != NULL) {
        StsTensor **tensors = sts_call_alloc(self, (size_t)count * sizeof(void *));
        for (int i = 0; i < count; i++)
            tensors[i] = inner->results.items[i];
        *results = STS_TENSORS(count, tensors);
    }
    return count > 0 ? inner->results.items[0] : NULL;
}

static StsTensor *run_nested(StsCall *self, const char *name, const StsValue *args, int n_args,
                             StsValue out, StsValue *results) {
    if (results != NULL)
        *results = STS_NONE;
    if (self->error != NULL)
        return NULL;
    const StsOpEntry *entry = sts_op_table_lookup(name);
    if (entry == NULL) {
        sts_call_fail(self, STS_ERROR_NOT_IMPLEMENTED, _("%s() needs %s(), which is missing"),
                      self->entry->name, name);
        return NULL;
    }
    StsCall inner;
    StsTensor *first = NULL;
    if (sts_call_bind_nested(&inner, entry, args, n_args)) {
        inner.device = self->device; /* A factory makes its tensor where the caller works. */
        inner.out = out;
        inner.names_device = self->names_device;
        if (tracing != NULL)
            tracing->enter(&inner);
        if (execute(&inner, false))
            first = adopt_results(self, &inner, results);
        if (tracing != NULL)
            tracing->leave(&inner);
    }
    self->error = g_steal_pointer(&inner.error);
    sts_call_clear(&inner);
    return first;
}

StsTensor *sts_call_nested(StsCall *self, const char *name, const StsValue *args, int n_args,
                           StsValue *results) {
    return run_nested(self, name, args, n_args, STS_NONE, results);
}

StsTensor *sts_call_nested_into(StsCall *self, StsTensor *target, const char *name,
                                const StsValue *args, int n_args) {
    StsStorage *storage = target->storage;
    uint64_t version = storage->version;
    StsTensor *result = run_nested(self, name, args, n_args, STS_TENSOR(target), NULL);
    /* The caller's own delivery counts the write. */
    if (target->counter != NULL) {
        target->counter->count -= storage->version - version;
        storage->private_writes -= storage->version - version;
    }
    storage->version = version;
    return result;
}
