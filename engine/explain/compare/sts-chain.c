#include "engine/explain/compare/sts-chain.h"

#include "engine/explain/sts-step-call.h"
#include "engine/record/sts-parts.h"

/* Each move costs time for every pixel of a picture. */
#define MAX_STEPS 64

static const StsStep *find_maker(const StsRecording *recording, const StsTensorRecord *tensor) {
    bool is_known = tensor->step >= 0 && tensor->step < sts_recording_get_n_steps(recording);
    return is_known ? sts_recording_get_step(recording, tensor->step) : NULL;
}

int sts_find_common_ancestor(const StsRecording *recording, int a, int b) {
    g_autofree guint8 *reached = g_new0(guint8, MAX(a, b) + 1);
    reached[a] |= 1;
    reached[b] |= 2;
    for (int index = MAX(a, b); index >= 0; index--) {
        if (reached[index] == 3 && sts_recording_get_parts(recording, index) == NULL)
            return index;
        const StsStep *step =
            reached[index] ? find_maker(recording, sts_recording_get_tensor(recording, index))
                           : NULL;
        for (int i = 0; step != NULL && i < sts_step_count_operands(step); i++)
            if (step->inputs[i] < index)
                reached[step->inputs[i]] |= reached[index];
    }
    return -1;
}

StsChain *sts_chain_new(int rank, const int64_t *shape) {
    StsChain *self = g_new0(StsChain, 1);
    sts_layout_init(&self->start, rank, shape);
    self->moves = g_array_new(FALSE, FALSE, sizeof(StsMove));
    return self;
}

void sts_chain_free(StsChain *self) {
    g_array_unref(self->moves);
    g_free(self);
}

static const StsMove *move_at(const StsChain *self, guint index) {
    return &g_array_index(self->moves, StsMove, index);
}

const StsLayout *sts_chain_get_end(const StsChain *self) {
    return self->moves->len > 0 ? &move_at(self, self->moves->len - 1)->layout : &self->start;
}

static StsLayout lay_out_end(const StsChain *self) {
    StsLayout dense;
    sts_layout_init(&dense, sts_chain_get_end(self)->rank, sts_chain_get_end(self)->shape);
    return dense;
}

void sts_chain_add_reshape(StsChain *self, int rank, const int64_t *shape) {
    StsMove move = {.recuts = true};
    sts_layout_init(&move.layout, rank, shape);
    g_array_append_val(self->moves, move);
}

void sts_chain_add_permute(StsChain *self, const int *order) {
    StsLayout dense = lay_out_end(self);
    StsMove move = {dense};
    for (int dim = 0; dim < dense.rank; dim++) {
        move.layout.shape[dim] = dense.shape[order[dim]];
        move.layout.strides[dim] = dense.strides[order[dim]];
    }
    g_array_append_val(self->moves, move);
}

static bool add_flip(StsChain *self, const StsArg *dims) {
    if (dims == NULL || dims->kind != STS_ARG_LIST)
        return false;
    StsMove move = {lay_out_end(self)};
    for (int i = 0; i < dims->count && move.layout.rank > 0; i++) {
        int dim;
        if (dims->items[i].kind != STS_ARG_SCALAR ||
            !sts_wrap_dim(dims->items[i].scalar.integer, move.layout.rank, &dim, NULL))
            return false;
        move.layout.offset += (move.layout.shape[dim] - 1) * move.layout.strides[dim];
        move.layout.strides[dim] *= -1;
    }
    g_array_append_val(self->moves, move);
    return true;
}

/* A view of a contiguous tensor has slots that are that tensor's row-major positions. */
static bool add_view(StsChain *self, const StsRecording *recording, const StsStep *step,
                     int output) {
    StsLayout dense = lay_out_end(self);
    g_autoptr(StsStepCall) again =
        sts_step_call_new_with_layout(recording, step, step->inputs[0], &dense);
    StsCall *call = again != NULL ? sts_step_call_get(again) : NULL;
    if (call == NULL || !sts_call_run(call))
        return false;
    for (int i = 0; i < MIN(step->n_outputs, call->results.count); i++) {
        if (step->outputs[i] != output)
            continue;
        StsMove move = {0};
        sts_tensor_get_layout(call->results.items[i], &move.layout);
        g_array_append_val(self->moves, move);
        return true;
    }
    return false;
}

/* The operand whose elements the result holds: of an elementwise op, the only one that was not
 * broadcast. Returns -1 if there is none. */
static int find_parent(const StsRecording *recording, const StsTensorRecord *tensor) {
    const StsStep *step = find_maker(recording, tensor);
    const StsOp *op = step != NULL ? sts_step_find_op(recording, step) : NULL;
    if (op == NULL || sts_step_count_operands(step) == 0)
        return -1;
    if (op->explain != STS_EXPLAIN_BROADCAST)
        return step->inputs[0];
    int parent = -1;
    for (int i = 0; i < sts_step_count_operands(step); i++) {
        if (!sts_records_share_shape(tensor, sts_recording_get_tensor(recording, step->inputs[i])))
            continue;
        if (parent >= 0 && parent != step->inputs[i])
            return -1;
        parent = step->inputs[i];
    }
    return parent;
}

static bool add_step(StsChain *self, const StsRecording *recording, const StsTensorRecord *tensor) {
    const StsStep *step = find_maker(recording, tensor);
    switch (sts_step_find_op(recording, step)->explain) {
    case STS_EXPLAIN_BROADCAST:
        self->computes = true;
        return true;
    case STS_EXPLAIN_SAME:
        return true;
    case STS_EXPLAIN_RESHAPE: {
        const StsLayout *end = sts_chain_get_end(self);
        if (sts_shape_numel(end->rank, end->shape) != sts_tensor_record_get_numel(tensor))
            return false;
        sts_chain_add_reshape(self, tensor->rank, tensor->shape);
        return true;
    }
    case STS_EXPLAIN_REARRANGE:
        return g_str_equal(step->op, "flip") && add_flip(self, sts_step_find_arg(step, "dims"));
    case STS_EXPLAIN_PERMUTE:
    case STS_EXPLAIN_SLICE:
    case STS_EXPLAIN_EXPAND:
    case STS_EXPLAIN_INDEX:
        return step->effect == STS_EFFECT_VIEW && add_view(self, recording, step, tensor->index);
    default:
        return false;
    }
}

StsChain *sts_chain_new_between(const StsRecording *recording, int ancestor, int tensor) {
    const StsTensorRecord *path[MAX_STEPS];
    int length = 0;
    while (tensor > ancestor && length < MAX_STEPS) {
        path[length] = sts_recording_get_tensor(recording, tensor);
        tensor = find_parent(recording, path[length++]);
    }
    if (tensor != ancestor || ancestor < 0)
        return NULL;
    const StsTensorRecord *start = sts_recording_get_tensor(recording, ancestor);
    g_autoptr(StsChain) self = sts_chain_new(start->rank, start->shape);
    while (length-- > 0) {
        if (!add_step(self, recording, path[length]))
            return NULL;
        const StsLayout *end = sts_chain_get_end(self);
        if (!sts_shape_equal(end->rank, end->shape, path[length]->rank, path[length]->shape))
            return NULL;
    }
    return g_steal_pointer(&self);
}

int64_t sts_chain_trace(const StsChain *self, int64_t element) {
    for (guint i = self->moves->len; i-- > 0;) {
        const StsLayout *layout = &move_at(self, i)->layout;
        if (move_at(self, i)->recuts)
            continue;
        int64_t before = layout->offset;
        for (int dim = layout->rank - 1; dim >= 0; dim--) {
            before += element % layout->shape[dim] * layout->strides[dim];
            element /= layout->shape[dim];
        }
        element = before;
    }
    return element;
}

bool sts_chain_has_reshape(const StsChain *self) {
    for (guint i = 0; i < self->moves->len; i++)
        if (move_at(self, i)->recuts)
            return true;
    return false;
}

bool sts_chain_has_permute(const StsChain *self) {
    for (guint i = 0; i < self->moves->len; i++) {
        const StsLayout *layout = &move_at(self, i)->layout;
        int64_t outer = INT64_MAX;
        for (int dim = 0; dim < layout->rank; dim++) {
            if (layout->shape[dim] < 2 || layout->strides[dim] == 0)
                continue;
            if (ABS(layout->strides[dim]) > outer)
                return true;
            outer = ABS(layout->strides[dim]);
        }
    }
    return false;
}
