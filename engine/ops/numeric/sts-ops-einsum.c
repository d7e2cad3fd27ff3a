/* einsum. Every operand is viewed with one dim for each label: those of the result first, then the
 * summed ones. The operands are then multiplied from the left, each label being summed as soon as
 * no later operand has it. */
#include "engine/ops/numeric/sts-einsum-equation.h"
#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/sts-notation.h"

typedef struct {
    int rank;
    int dim_of[STS_EINSUM_LABELS]; /* -1 if unused */
    int64_t sizes[STS_MAX_RANK];
    int last_user[STS_MAX_RANK]; /* the last operand with a size other than 1 there */
} Frame;

static void add_labels(Frame *frame, const StsEinsumTerm *term) {
    for (int i = 0; i < term->rank; i++)
        if (frame->dim_of[term->labels[i]] < 0)
            frame->dim_of[term->labels[i]] = frame->rank++;
}

static void frame_init(Frame *frame, const StsEinsumEquation *equation) {
    *frame = (Frame){0};
    for (int label = 0; label < STS_EINSUM_LABELS; label++)
        frame->dim_of[label] = -1;
    for (int dim = 0; dim < STS_MAX_RANK; dim++)
        frame->sizes[dim] = 1;
    add_labels(frame, &equation->result);
    for (int i = 0; i < equation->n_operands; i++)
        add_labels(frame, &equation->operands[i]);
}

/* The way back from as_strided costs a copy, and that from these views nothing. */
static StsTensor *permute_into_frame(StsCall *call, const Frame *frame, const StsEinsumTerm *term,
                                     StsTensor *operand, const int64_t *shape) {
    int64_t order[STS_MAX_RANK];
    int count = 0;
    for (int dim = 0; dim < frame->rank; dim++)
        for (int own = 0; own < term->rank; own++)
            if (frame->dim_of[term->labels[own]] == dim)
                order[count++] = own;
    const StsValue permuted = OP("permute", STS_TENSOR(operand), STS_INTS(count, order));
    return count == frame->rank ? permuted.tensor
                                : STS_DO(call, "view", permuted, STS_INTS(frame->rank, shape));
}

/* A letter that an operand has twice takes its diagonal. */
static StsTensor *line_up(StsCall *call, Frame *frame, const StsEinsumTerm *term, int place) {
    StsTensor *operand = call->args[1].tensors[place];
    int64_t shape[STS_MAX_RANK], strides[STS_MAX_RANK];
    uint64_t seen = 0;
    for (int own = 0; own < term->rank; own++) {
        const int dim = frame->dim_of[term->labels[own]];
        const bool is_repeat = seen >> dim & 1;
        const int64_t size = operand->shape[own],
                      before = is_repeat ? shape[dim] : frame->sizes[dim];
        if (size != before && (is_repeat || (size != 1 && before != 1))) {
            const char letter[] = {sts_einsum_label_letter(term->labels[own]), '\0'};
            sts_fail_with_facts(
                &call->error, STS_ERROR_SIZE_MISMATCH, (StsErrorFacts){own, {before, size}},
                _("in einsum(), “%s” stands for a size of %lld, but then for dim %d "
                  "of operand %d, which has the shape %s"),
                *letter == '.' ? "..." : letter, STS_LL(before), own, place,
                sts_sizes_text(operand->rank, operand->shape).text);
            return NULL;
        }
        strides[dim] = (is_repeat && size > 1 ? strides[dim] : 0) + operand->strides[own];
        shape[dim] = size;
        seen |= (uint64_t)1 << dim;
        if (size != 1) {
            frame->sizes[dim] = size;
            frame->last_user[dim] = place;
        }
    }
    for (int dim = 0; dim < frame->rank; dim++)
        if (!(seen >> dim & 1))
            shape[dim] = strides[dim] = 1;
    if (operand->requires_grad && __builtin_popcountll(seen) == term->rank)
        return permute_into_frame(call, frame, term, operand, shape);
    return STS_DO(call, "as_strided", STS_TENSOR(operand), STS_INTS(frame->rank, shape),
                  STS_INTS(frame->rank, strides));
}

/* The plan is the arithmetic done so far. @result: (nullable) */
static void count_flops(StsCall *call, const StsTensor *result, double each) {
    if (result != NULL)
        *(double *)call->plan += (double)result->numel * each;
}

static double get_flops(const StsCall *call) { return *(const double *)call->plan; }

/* What a dim is to a batched matrix product. */
typedef enum { BATCH, ROWS, INNER, COLUMNS, N_ROLES } Role;

typedef struct {
    int rank;
    Role roles[STS_MAX_RANK];
    int64_t counts[N_ROLES]; /* of the elements that each role's dims span */
} Roles;

static void order_by_role(const Roles *self, const Role order[N_ROLES], int64_t *dims) {
    for (int i = 0; i < N_ROLES; i++)
        for (int dim = 0; dim < self->rank; dim++)
            if (self->roles[dim] == order[i])
                *dims++ = dim;
}

static StsValue as_matrices(StsCall *call, StsTensor *tensor, const Roles *roles,
                            const Role order[N_ROLES]) {
    int64_t dims[STS_MAX_RANK];
    order_by_role(roles, order, dims);
    return STS_THEN(
        call, "reshape", STS_THEN(call, "permute", STS_TENSOR(tensor), STS_INTS(roles->rank, dims)),
        STS_SIZES(roles->counts[order[0]], roles->counts[order[1]], roles->counts[order[2]]));
}

/* Returns: whether every dim of the columns comes before every dim of the rows. */
static bool assign_roles(Roles *self, const StsTensor *left, const StsTensor *right,
                         uint64_t summed) {
    *self = (Roles){left->rank, .counts = {1, 1, 1, 1}};
    int first_row = -1, last_column = -1;
    for (int dim = 0; dim < self->rank; dim++) {
        const bool in_left = left->shape[dim] != 1, in_right = right->shape[dim] != 1;
        const Role role = summed >> dim & 1 ? INNER : !in_left ? COLUMNS : in_right ? BATCH : ROWS;
        self->roles[dim] = role;
        self->counts[role] *= in_left ? left->shape[dim] : right->shape[dim];
        first_row = role == ROWS && first_row < 0 ? dim : first_row;
        last_column = role == COLUMNS ? dim : last_column;
    }
    return last_column >= 0 && last_column < first_row;
}

/* Both have every dim in @summed at its full size. */
static StsTensor *multiply_and_sum(StsCall *call, StsTensor *left, StsTensor *right,
                                   uint64_t summed) {
    static const Role left_order[] = {BATCH, ROWS, INNER, COLUMNS},
                      right_order[] = {BATCH, INNER, COLUMNS, ROWS};
    Roles roles;
    /* Taking them the other way round then makes the result contiguous. */
    if (assign_roles(&roles, left, right, summed))
        return multiply_and_sum(call, right, left, summed);
    if (!sts_check_same_dtype(call, left, right))
        return NULL;
    const StsValue product = STS_THEN(call, "bmm", as_matrices(call, left, &roles, left_order),
                                      as_matrices(call, right, &roles, right_order));
    count_flops(call, product.tensor, 2 * (double)roles.counts[INNER]);
    int64_t dims[STS_MAX_RANK], shape[STS_MAX_RANK], back[STS_MAX_RANK];
    order_by_role(&roles, left_order, dims);
    for (int i = 0; i < roles.rank; i++) {
        const Role role = roles.roles[dims[i]];
        shape[i] = role == INNER ? 1 : (role == COLUMNS ? right : left)->shape[dims[i]];
        back[dims[i]] = i;
    }
    return STS_DO(call, "permute", STS_THEN(call, "view", product, STS_INTS(roles.rank, shape)),
                  STS_INTS(roles.rank, back));
}

/* Multiplies @left by operand @place, summing what no later operand needs. */
static StsTensor *take_operand(StsCall *call, const Frame *frame, int first_summed, StsTensor *left,
                               StsTensor *right, int place) {
    uint64_t summed = 0;
    for (int dim = first_summed; dim < frame->rank && call->error == NULL; dim++) {
        const bool in_left = left->shape[dim] != 1, in_right = right->shape[dim] != 1;
        if (frame->last_user[dim] > place)
            continue;
        if (in_left && in_right)
            summed |= (uint64_t)1 << dim;
        else if (in_left)
            left = STS_DO(call, "sum", STS_TENSOR(left), STS_INT(dim), STS_FLAG(true));
        else if (in_right)
            right = STS_DO(call, "sum", STS_TENSOR(right), STS_INT(dim), STS_FLAG(true));
    }
    if (summed != 0 && call->error == NULL)
        return multiply_and_sum(call, left, right, summed);
    StsTensor *product = STS_DO(call, "mul", STS_TENSOR(left), STS_TENSOR(right));
    count_flops(call, product, 1);
    return product;
}

static StsEinsumEquation *parse(StsCall *call) {
    const StsValue *operands = &call->args[1];
    if (operands->count == 0) {
        sts_call_fail(call, STS_ERROR_VALUE,
                      _("einsum() needs at least one operand after the equation"));
        return NULL;
    }
    int *ranks = sts_call_alloc(call, operands->count * sizeof *ranks);
    for (int i = 0; i < operands->count; i++)
        ranks[i] = operands->tensors[i]->rank;
    return sts_einsum_equation_parse(call->args[0].string, operands->count, ranks, &call->error);
}

static gboolean einsum(StsCall *call) {
    g_autofree StsEinsumEquation *equation = parse(call);
    if (equation == NULL)
        return FALSE;
    call->plan = sts_call_alloc(call, sizeof(double));
    Frame frame;
    frame_init(&frame, equation);
    StsTensor **views = sts_call_alloc(call, equation->n_operands * sizeof(void *));
    for (int i = 0; i < equation->n_operands; i++)
        if ((views[i] = line_up(call, &frame, &equation->operands[i], i)) == NULL)
            return FALSE;

    const int rank = equation->result.rank;
    StsTensor *product = views[0];
    for (int i = 1; i < equation->n_operands && product != NULL; i++)
        product = take_operand(call, &frame, rank, product, views[i], i);
    if (rank == frame.rank)
        return sts_call_return(call, product);
    count_flops(call, product, equation->n_operands == 1);
    int64_t summed[STS_MAX_RANK];
    for (int dim = rank; dim < frame.rank; dim++)
        summed[dim - rank] = dim;
    const StsValue dims = STS_INTS(frame.rank - rank, summed);
    return equation->n_operands == 1
               ? STS_RETURN(call, "sum", STS_TENSOR(product), dims)
               : STS_RETURN_AS(call, "ViewBackward0", "squeeze", STS_TENSOR(product), dims);
}

static const StsOp ops[] = {
    {"einsum(str equation, Tensor[]... operands) -> Tensor", .compose = einsum, .flops = get_flops,
     .explain = STS_EXPLAIN_EINSUM, .flags = STS_OP_AUTOCAST_LOWER,
     .caption = N_("%s multiplies along the axes that share a letter, and sums over the letters "
                   "that the result lacks.")},
};

STS_NUMERIC_FAMILY(einsum, N_("Matrix products"), ops);
