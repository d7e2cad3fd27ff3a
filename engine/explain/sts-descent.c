#include "engine/explain/sts-descent.h"

#include "engine/ops/numeric/sts-einsum-equation.h"

const StsTensorRecord *sts_descent_get_operand(const StsDescent *self, int position) {
    return sts_recording_get_tensor(self->recording, self->step->inputs[position]);
}

void sts_descent_continue(const StsDescent *self, int dim, const StsTensorRecord *input,
                          int from_dim) {
    if (dim >= 0 && dim < self->output->rank && from_dim >= 0 && from_dim < input->rank)
        self->axes[dim] = (StsAxis){
            .from_tensor = input->index, .from_dim = from_dim, .sources = UINT64_C(1) << from_dim};
}

static bool is_coloured(const StsDescent *self, int tensor, int dim) {
    return sts_lineage_get_axes(self->lineage, tensor)[dim].colour != STS_AXIS_GREY;
}

/* Of the inputs' axes that meet in @dim, the first of full size with a colour gives it its own. */
static void offer(const StsDescent *self, int dim, const StsTensorRecord *input, int from_dim) {
    if (dim < 0 || dim >= self->output->rank || from_dim < 0 || from_dim >= input->rank ||
        input->shape[from_dim] != self->output->shape[dim])
        return;
    const StsAxis *axis = &self->axes[dim];
    if (axis->from_tensor < 0 || (!is_coloured(self, axis->from_tensor, axis->from_dim) &&
                                  is_coloured(self, input->index, from_dim)))
        sts_descent_continue(self, dim, input, from_dim);
}

/* Offers the first @count axes of @input to those of the output that end before @end. */
static void offer_aligned(const StsDescent *self, const StsTensorRecord *input, int count,
                          int end) {
    for (int from_dim = 0; from_dim < count; from_dim++)
        offer(self, end - count + from_dim, input, from_dim);
}

static void trace_broadcast(const StsDescent *self, const StsTensorRecord *first) {
    for (int i = 0; i < self->n_operands; i++) {
        const StsTensorRecord *input = sts_descent_get_operand(self, i);
        offer_aligned(self, input, input->rank, self->output->rank);
    }
}

/* Sizes may change, and axes may be added on the left. */
static void trace_aligned(const StsDescent *self, const StsTensorRecord *input) {
    int n_added = self->output->rank - input->rank;
    for (int dim = 0; dim < input->rank && n_added >= 0; dim++)
        sts_descent_continue(self, n_added + dim, input, dim);
}

static void trace_same_rank(const StsDescent *self, const StsTensorRecord *input) {
    if (input->rank == self->output->rank)
        trace_aligned(self, input);
}

static void trace_expand(const StsDescent *self, const StsTensorRecord *input) {
    if (self->step->n_outputs == 1)
        trace_aligned(self, input);
    else
        sts_descent_probe_view(self, input);
}

static void trace_cat(const StsDescent *self, const StsTensorRecord *first) {
    /* An empty tensor of rank 1 may be joined to tensors of any rank. */
    const StsTensorRecord *model = first;
    for (int i = 1; i < self->n_operands && model->rank != self->output->rank; i++)
        model = sts_descent_get_operand(self, i);
    trace_aligned(self, model->rank == self->output->rank ? model : first);
}

/* The axes that the `dim` argument names, or its default does, as bits. */
static uint64_t find_dims(const StsDescent *self, int rank) {
    g_autoptr(StsStepCall) call = sts_step_call_new(self->recording, self->step);
    const StsValue *value = call != NULL ? sts_call_find_arg(sts_step_call_get(call), "dim") : NULL;
    if (value == NULL || (value->kind != STS_VALUE_SCALAR && value->kind != STS_VALUE_INTS))
        return 0;
    bool is_list = value->kind == STS_VALUE_INTS;
    uint64_t dims = 0;
    for (int i = 0; i < (is_list ? value->count : 1); i++) {
        int dim;
        if (sts_wrap_dim(is_list ? value->ints[i] : value->scalar.integer, rank, &dim, NULL))
            dims |= UINT64_C(1) << dim;
    }
    return dims;
}

static void trace_stack(const StsDescent *self, const StsTensorRecord *first) {
    uint64_t added = find_dims(self, self->output->rank);
    for (int dim = 0, from_dim = 0; dim < self->output->rank && added != 0; dim++)
        if ((added >> dim & 1) == 0)
            sts_descent_continue(self, dim, first, from_dim++);
}

static void trace_reduce(const StsDescent *self, const StsTensorRecord *input) {
    uint64_t removed = input->rank > self->output->rank ? find_dims(self, input->rank) : 0;
    if (input->rank - __builtin_popcountll(removed) != self->output->rank)
        return;
    for (int from_dim = 0, dim = 0; from_dim < input->rank; from_dim++)
        if ((removed >> from_dim & 1) == 0)
            sts_descent_continue(self, dim++, input, from_dim);
}

/* The factors are the last two operands; any before them is added to the product. */
static void trace_matmul(const StsDescent *self, const StsTensorRecord *first) {
    if (self->n_operands < 2)
        return;
    const StsTensorRecord *a = sts_descent_get_operand(self, self->n_operands - 2);
    const StsTensorRecord *b = sts_descent_get_operand(self, self->n_operands - 1);
    int rank = self->output->rank;
    if (a->rank == 1 && b->rank == 1) {
        offer(self, rank == 2 ? 0 : -1, a, 0);
        offer(self, 1, b, 0);
        return;
    }
    int n_batch_dims = rank - (a->rank > 1) - (b->rank > 1);
    offer_aligned(self, a, a->rank - 2, n_batch_dims);
    offer_aligned(self, b, b->rank - 2, n_batch_dims);
    offer(self, n_batch_dims, a, a->rank - 2);
    offer(self, b->rank > 1 ? rank - 1 : -1, b, b->rank - 1);
}

static void trace_einsum(const StsDescent *self, const StsTensorRecord *first) {
    const StsArg *text = sts_step_find_arg(self->step, "equation");
    if (text == NULL || text->kind != STS_ARG_STRING)
        return;
    g_autofree int *ranks = g_new(int, self->n_operands);
    for (int i = 0; i < self->n_operands; i++)
        ranks[i] = sts_descent_get_operand(self, i)->rank;
    g_autofree StsEinsumEquation *equation =
        sts_einsum_equation_parse(text->string, self->n_operands, ranks, NULL);
    for (int i = 0; equation != NULL && i < self->n_operands; i++)
        for (int from_dim = 0; from_dim < ranks[i]; from_dim++)
            for (int dim = 0; dim < equation->result.rank; dim++)
                if (equation->result.labels[dim] == equation->operands[i].labels[from_dim])
                    offer(self, dim, sts_descent_get_operand(self, i), from_dim);
}

/* Nothing is known of the op, but a result in the shape of its input probably has its axes. */
static void trace_other(const StsDescent *self, const StsTensorRecord *input) {
    const StsTensorRecord *output = self->output;
    if (sts_records_share_shape(input, output))
        trace_aligned(self, input);
    else
        sts_descent_trace_by_name(self, input);
}

static void trace_nothing(const StsDescent *self, const StsTensorRecord *input) {}

typedef void (*Rule)(const StsDescent *self, const StsTensorRecord *input);

static Rule rule_for(StsExplainKind kind) {
    switch (kind) {
    case STS_EXPLAIN_CREATE:
        return trace_nothing;
    case STS_EXPLAIN_LIKE:
    case STS_EXPLAIN_SAME:
    case STS_EXPLAIN_REARRANGE:
    case STS_EXPLAIN_GATHER:
    case STS_EXPLAIN_SCATTER:
    case STS_EXPLAIN_SCAN:
    case STS_EXPLAIN_SOFTMAX:
    case STS_EXPLAIN_SORT:
    case STS_EXPLAIN_WINDOW:
    case STS_EXPLAIN_NORM:
        return trace_same_rank;
    case STS_EXPLAIN_PERMUTE:
    case STS_EXPLAIN_SLICE:
        return sts_descent_probe_view;
    case STS_EXPLAIN_RESHAPE:
        return sts_descent_trace_reshape;
    case STS_EXPLAIN_EXPAND:
        return trace_expand;
    case STS_EXPLAIN_STRIDED:
        return sts_descent_trace_strided;
    case STS_EXPLAIN_INDEX:
        return sts_descent_trace_subscript;
    case STS_EXPLAIN_REPEAT:
        return trace_aligned;
    case STS_EXPLAIN_CAT:
        return trace_cat;
    case STS_EXPLAIN_STACK:
        return trace_stack;
    case STS_EXPLAIN_BROADCAST:
        return trace_broadcast;
    case STS_EXPLAIN_REDUCE:
        return trace_reduce;
    case STS_EXPLAIN_MATMUL:
        return trace_matmul;
    case STS_EXPLAIN_EINSUM:
        return trace_einsum;
    case STS_EXPLAIN_LINEAR:
        return sts_descent_trace_linear;
    case STS_EXPLAIN_CONVOLUTION:
        return sts_descent_trace_convolution;
    case STS_EXPLAIN_EMBEDDING:
        return sts_descent_trace_embedding;
    case STS_EXPLAIN_LOSS:
        return sts_descent_trace_loss;
    case STS_EXPLAIN_ATTENTION:
        return sts_descent_trace_attention;
    case STS_EXPLAIN_RECURRENCE:
        return sts_descent_trace_recurrence;
    default:
        return trace_other;
    }
}

static bool changes_layout(StsExplainKind kind) {
    return kind == STS_EXPLAIN_PERMUTE || kind == STS_EXPLAIN_RESHAPE ||
           kind == STS_EXPLAIN_STRIDED;
}

void sts_descent_trace(const StsDescent *self) {
    if (self->step->node >= 0)
        sts_descent_trace_gradient(self);
    if (self->n_operands == 0 || self->step->node >= 0)
        return;
    const StsOp *op = sts_step_find_op(self->recording, self->step);
    StsExplainKind kind = op != NULL ? op->explain : STS_EXPLAIN_OTHER;
    /* An op that returns as many tensors as it took treats each by itself. */
    bool is_paired = self->n_operands == self->step->n_outputs &&
                     (kind == STS_EXPLAIN_EXPAND || kind == STS_EXPLAIN_RESHAPE);
    const StsTensorRecord *input = sts_descent_get_operand(self, is_paired ? self->position : 0);
    bool is_written = self->step->effect == STS_EFFECT_IN_PLACE &&
                      input->first == self->output->first && !changes_layout(kind);
    (is_written ? trace_other : rule_for(kind))(self, input);
}
