/* Recording a call in the graph. */
#include "engine/ops/autograd/sts-autograd-private.h"
#include "engine/tensor/sts-compound.h"

static _Thread_local bool is_inferring;

bool sts_inference_get_enabled(void) { return is_inferring; }

void sts_inference_set_enabled(bool enabled) { is_inferring = enabled; }

static void find_requirement(StsTensor *tensor, void *found) {
    *(bool *)found |= tensor->requires_grad;
}

static uint32_t find_wanted(const StsCall *call) {
    uint32_t wanted = 0;
    for (int place = 0; place < call->schema->n_params; place++) {
        bool found = false;
        sts_value_foreach_tensor(&call->args[place], find_requirement, &found);
        wanted |= (uint32_t)found << place;
    }
    return wanted;
}

typedef struct {
    const StsTensor *result;
    StsTensor *viewed; /* an input on the same storage */
    bool is_input;
} Kinship;

static void compare_with_input(StsTensor *input, void *user_data) {
    Kinship *kinship = user_data;
    kinship->is_input |= input == kinship->result;
    if (kinship->viewed == NULL && input->storage == kinship->result->storage)
        kinship->viewed = input;
}

static Kinship find_kinship(const StsCall *call, const StsTensor *result) {
    Kinship kinship = {result};
    sts_call_foreach_input(call, compare_with_input, &kinship);
    return kinship;
}

static bool changes_layout(const StsCall *call) {
    return sts_call_is_derived(call, STS_OP_IN_PLACE_LAYOUT);
}

static bool ignores_values(const StsOp *op) {
    return (op->flags & STS_OP_NO_GRAD) || op->explain == STS_EXPLAIN_CREATE ||
           op->explain == STS_EXPLAIN_LIKE;
}

/* Returns: (nullable) */
static const StsGradient *choose_gradient(const StsCall *call) {
    static const StsGradient missing = {"NotImplemented"}, zero = {.formula = sts_grad_zero},
                             view = {STS_STRIDED_NODE, sts_grad_unview, .constants = "1"};
    const StsGradient *gradient = call->op->grad;
    if (gradient != NULL && gradient->choose != NULL)
        gradient = gradient->choose(call);
    if (gradient != NULL && (gradient->formula != NULL || gradient->together != NULL))
        return gradient;
    if (ignores_values(call->op))
        return &zero;
    if (call->op->compose != NULL)
        return NULL;
    bool is_view = call->results.count == 1 && call->results.items[0]->base != NULL &&
                   call->args[0].kind == STS_VALUE_TENSOR &&
                   call->args[0].tensor->storage == call->results.items[0]->storage;
    return is_view ? &view : &missing;
}

/* Decides on one node for the call, and keeps the input that it is about to overwrite. */
static void prepare_node(StsCall *call, const StsGradient *gradient) {
    StsTape *tape = call->tape;
    const StsRecipe *recipe = sts_recipe_get(call->schema, gradient);
    tape->wanted &= recipe->with_edges;
    call->is_recorded = tape->wanted != 0;
    if (!call->is_recorded)
        return;
    tape->recipe = recipe;
    if (tape->written != NULL && (recipe->param_kept_for[0] & tape->wanted))
        tape->original = STS_DO(call, "clone", STS_TENSOR(tape->written));
}

static gboolean run_unrecorded(StsCall *call, gboolean (*stage)(StsCall *)) {
    if (call->error != NULL)
        return FALSE;
    sts_grad_set_enabled(false);
    gboolean done = stage(call);
    sts_grad_set_enabled(true);
    return done && call->error == NULL;
}

/* For NAME_, the parts work on a clone and make a new tensor, since they may save either. A
 * change of layout saves nothing, except that of a sparse tensor, which is composed of others. */
static gboolean record_parts(StsCall *call, gboolean (*parts)(StsCall *)) {
    StsTape *tape = call->tape;
    StsTensor *target = g_steal_pointer(&call->target);
    StsTensor *written = target;
    if (sts_call_is_derived(call, STS_OP_IN_PLACE_LAYOUT) &&
        sts_tensor_is_sparse(call->args[0].tensor))
        written = call->args[0].tensor;
    if (written != NULL)
        call->args[0].tensor = STS_DO(call, "clone", STS_TENSOR(written));
    gboolean done = call->error == NULL && parts(call) && call->error == NULL;
    if (written != NULL)
        call->args[0].tensor = written;
    call->target = target;
    for (int i = 0; done && i < call->results.count; i++) {
        StsTensor *result = call->results.items[i];
        if (result->base == NULL || result->grad_fn != NULL || !sts_is_differentiable(result))
            continue;
        Kinship kinship = find_kinship(call, result);
        if (!kinship.is_input && kinship.viewed != NULL && kinship.viewed->requires_grad) {
            g_autoptr(StsAutogradNode) node =
                sts_view_node_new(kinship.viewed, result, STS_STRIDED_NODE);
            sts_history_set(result, node, 0);
        }
    }
    if (done && call->entry->is_in_place && call->results.items[0] != tape->written)
        tape->outcome = sts_history_get_edge(call->results.items[0]);
    return done;
}

static bool is_recordable(const StsCall *call, int place) {
    StsTensor *result = call->results.items[place];
    if (call->tape->written != NULL && place == 0)
        return sts_is_differentiable(call->tape->written);
    return sts_is_differentiable(result) &&
           !(place < 32 && call->tape->recipe->gradient->constant_results >> place & 1) &&
           !find_kinship(call, result).is_input;
}

static gboolean compute(StsCall *call) {
    const StsOp *op = call->op;
    if (op->grad != NULL && op->grad->parts != NULL) {
        if (record_parts(call, op->grad->parts))
            return TRUE;
        if (call->error != NULL)
            return FALSE;
    }
    if (op->compose != NULL) {
        const StsGradient *gradient = choose_gradient(call);
        if (gradient == NULL)
            return record_parts(call, op->compose);
        prepare_node(call, gradient);
        return run_unrecorded(call, op->compose);
    }
    call->is_recorded = true;
    if (!run_unrecorded(call, op->meta))
        return FALSE;
    prepare_node(call, choose_gradient(call));
    call->has_kernel = op->kernel != NULL;
    return op->kernel == NULL || !call->has_values ? call->error == NULL
                                                   : run_unrecorded(call, op->kernel);
}

gboolean sts_tape_compute(StsCall *call, StsTape *tape) {
    *tape = (StsTape){.wanted = find_wanted(call)};
    call->tape = tape;
    if (call->entry->is_in_place || call->schema->params[0].is_written)
        tape->written = call->args[0].kind == STS_VALUE_TENSOR ? call->args[0].tensor : NULL;
    if (ignores_values(call->op) && call->op->grad == NULL &&
        (tape->written == NULL || !tape->written->requires_grad))
        return run_unrecorded(call, sts_call_compute);
    if (!sts_value_is_none(&call->out))
        return sts_call_fail(call, STS_ERROR_IN_GRAPH,
                             _("gradients cannot pass through the out= of %s(); use its result, or "
                               "call it under torch.no_grad()"),
                             call->entry->name);
    if (tape->written != NULL &&
        !sts_history_check_write(tape->written, call->entry->name, &call->error))
        return FALSE;
    if (!compute(call))
        return sts_call_fail(call, STS_ERROR_INVALID, _("%s() failed"), call->entry->name);
    if (tape->recipe == NULL)
        return TRUE;
    if (call->results.count == 0 && tape->written != NULL)
        sts_call_return(call, tape->written);
    for (int i = 0; i < call->results.count && tape->node == NULL; i++)
        if (is_recordable(call, i))
            tape->node = sts_op_node_new(call);
    return call->error == NULL;
}

static void set_written_history(const StsCall *call, StsAutogradNode *node, int slot) {
    (changes_layout(call) ? sts_history_set : sts_history_rebase)(call->tape->written, node, slot);
}

static void attach_node(StsCall *call) {
    const StsTape *tape = call->tape;
    StsAutogradNode *node = tape->node;
    for (int i = 0; i < MIN(node->n_results, STS_MAX_KEPT_RESULTS); i++)
        if (tape->recipe->result_kept_for[i] & tape->wanted)
            sts_saved_add(node, call->results.items[i], "result", i, -1, &call->error);
    if (call->error != NULL)
        return;
    STS_ANNOUNCE(node_made, node);
    for (int i = 0; i < node->n_results; i++) {
        StsTensor *result = call->results.items[i];
        if (!is_recordable(call, i))
            continue;
        if (result == tape->written) {
            set_written_history(call, node, i);
            continue;
        }
        /* A view of a temporary has a base without history, which a write must not bring in. */
        if (result->base != NULL && find_kinship(call, result).viewed == NULL)
            g_clear_pointer(&result->base, sts_tensor_unref);
        sts_history_set(result, node, i);
    }
}

gboolean sts_tape_finish(StsCall *call) {
    StsTape *tape = call->tape;
    if (call->error == NULL && tape->node != NULL)
        attach_node(call);
    else if (call->error == NULL && tape->outcome.node != NULL &&
             sts_is_differentiable(tape->written))
        set_written_history(call, tape->outcome.node, tape->outcome.slot);
    bool are_many =
        call->schema->returns == STS_RETURNS_TENSORS && call->op->explain == STS_EXPLAIN_SLICE;
    for (int i = 0; are_many && i < call->results.count; i++)
        if (call->results.items[i]->base != NULL && call->results.items[i]->grad_fn != NULL)
            call->results.items[i]->view_origin = STS_VIEW_ONE_OF_MANY;
    for (int slot = 0; slot < STS_MAX_EXTRAS; slot++)
        sts_tensor_unref(tape->extras[slot]);
    sts_node_unref(tape->node);
    sts_node_unref(tape->outcome.node);
    call->tape = NULL;
    call->is_recorded = false;
    return call->error == NULL;
}

static void mark_unrecorded(const StsCall *call, StsTensor *result) {
    Kinship kinship = find_kinship(call, result);
    if (kinship.viewed == NULL) {
        result->is_inference = is_inferring;
    } else if (!kinship.is_input && result->base != NULL) {
        result->view_origin = is_inferring ? STS_VIEW_IN_INFERENCE : STS_VIEW_IN_NO_GRAD;
        result->requires_grad = result->base->requires_grad && sts_is_differentiable(result);
    }
}

gboolean sts_tape_mark_results(StsCall *call, bool outermost) {
    if (outermost && (!sts_grad_get_enabled() || is_inferring) &&
        call->effect != STS_EFFECT_IN_PLACE)
        for (int i = 0; i < call->results.count; i++)
            mark_unrecorded(call, call->results.items[i]);
    /* Wherever it is a parameter, at least three others come before it. */
    const StsValue *asked = call->given >> 3 != 0 ? sts_call_find_arg(call, "requires_grad") : NULL;
    if (asked != NULL && asked->kind == STS_VALUE_SCALAR && asked->scalar.integer)
        for (int i = 0; i < call->results.count; i++)
            sts_history_set_requires_grad(call->results.items[i], true, &call->error);
    return call->error == NULL;
}
