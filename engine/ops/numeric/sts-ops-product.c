/* Products other than matmul, composed from it and from mul. */
#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/sts-notation.h"

static gboolean outer(StsCall *call) {
    const StsValue a = call->args[0], b = call->args[1];
    return sts_check_rank(call, "input", a.tensor, 1) &&
           sts_check_rank(call, "vec2", b.tensor, 1) &&
           STS_RETURN(call, "mul", STS_THEN(call, "unsqueeze", a, STS_INT(1)), b);
}

static gboolean add_outer(StsCall *call) {
    const StsValue *args = call->args;
    const StsValue product = STS_THEN(call, "outer", args[1], args[2]);
    const StsValue addend = STS_THEN(call, "expand_as", args[0], product);
    const bool ignores_input = args[3].scalar.real == 0 && args[3].scalar.imag == 0;
    return STS_RETURN_AS(call, "AddrBackward0", "add",
                         ignores_input ? STS_THEN(call, "zeros_like", addend)
                                       : STS_THEN(call, "mul", addend, args[3]),
                         product, args[4]);
}

static gboolean vdot(StsCall *call) {
    return STS_RETURN_AS(call, "VdotBackward0", "dot", STS_THEN(call, "conj", call->args[0]),
                         call->args[1]);
}

/* One factor of a tensordot: its dims in the order in which they form a matrix. */
typedef struct {
    StsValue tensor;
    uint64_t summed; /* bit i: dim i is summed over */
    int n_summed;
    int64_t dims[STS_MAX_RANK]; /* those summed over, in pairs with the other factor's */
} Factor;

static gboolean add_summed_dim(StsCall *call, Factor *factor, int64_t given) {
    int dim;
    if (factor->tensor.tensor->rank == 0)
        return sts_call_fail(call, STS_ERROR_DIM, _("a 0-d tensor has no dim for %s() to sum over"),
                             call->entry->name);
    if (!sts_wrap_dim(given, factor->tensor.tensor->rank, &dim, &call->error))
        return FALSE;
    if (factor->summed >> dim & 1)
        return sts_call_fail(call, STS_ERROR_INVALID, _("%s() cannot sum over dim %d twice"),
                             call->entry->name, dim);
    factor->summed |= (uint64_t)1 << dim;
    factor->dims[factor->n_summed++] = dim;
    return TRUE;
}

static gboolean pair_dims(StsCall *call, Factor *a, int64_t dim_a, Factor *b, int64_t dim_b) {
    if (!add_summed_dim(call, a, dim_a) || !add_summed_dim(call, b, dim_b))
        return FALSE;
    dim_a = a->dims[a->n_summed - 1];
    dim_b = b->dims[b->n_summed - 1];
    const StsTensor *left = a->tensor.tensor, *right = b->tensor.tensor;
    const int64_t size_a = left->shape[dim_a], size_b = right->shape[dim_b];
    if (size_a == size_b)
        return TRUE;
    if ((size_a != 1 && size_b != 1) || g_str_equal(call->schema->name, "inner"))
        return sts_fail_with_facts(
            &call->error, STS_ERROR_SIZE_MISMATCH, (StsErrorFacts){(int)dim_a, {size_a, size_b}},
            _("%s() sums dim %lld of %s against dim %lld of %s, but their sizes, %lld and %lld, "
              "differ"),
            call->entry->name, STS_LL(dim_a), sts_sizes_text(left->rank, left->shape).text,
            STS_LL(dim_b), sts_sizes_text(right->rank, right->shape).text, STS_LL(size_a),
            STS_LL(size_b));
    /* Against a size of 1, the other can be summed beforehand. */
    Factor *longer = size_b == 1 ? a : b;
    longer->tensor = STS_THEN(call, "sum", longer->tensor, STS_INT(size_b == 1 ? dim_a : dim_b),
                              STS_FLAG(true), STS_DTYPE(longer->tensor.tensor->dtype));
    return call->error == NULL;
}

/* Gives the factor as a matrix with a column for each summed position, and appends its other sizes
 * to @shape. */
static StsValue as_matrix(StsCall *call, const Factor *factor, int64_t *shape, int *rank) {
    const StsTensor *tensor = factor->tensor.tensor;
    int64_t order[STS_MAX_RANK], rows = 1, columns = 1;
    int count = 0;
    for (int dim = 0; dim < tensor->rank; dim++) {
        if (factor->summed >> dim & 1)
            continue;
        order[count++] = dim;
        rows *= shape[(*rank)++] = tensor->shape[dim];
    }
    for (int i = 0; i < factor->n_summed; i++) {
        order[count++] = factor->dims[i];
        columns *= tensor->shape[factor->dims[i]];
    }
    return STS_THEN(call, "reshape",
                    STS_THEN(call, "permute", factor->tensor, STS_INTS(count, order)),
                    STS_SIZES(rows, columns));
}

static gboolean contract(StsCall *call, int count, const int64_t *dims_a, const int64_t *dims_b) {
    Factor a = {call->args[0]}, b = {call->args[1]};
    if (!sts_check_same_dtype(call, a.tensor.tensor, b.tensor.tensor))
        return FALSE;
    for (int i = 0; i < count; i++)
        if (!pair_dims(call, &a, dims_a[i], &b, dims_b[i]))
            return FALSE;
    int64_t shape[2 * STS_MAX_RANK];
    int rank = 0;
    const StsValue left = as_matrix(call, &a, shape, &rank);
    const StsValue right = STS_THEN(call, "t", as_matrix(call, &b, shape, &rank));
    return STS_RETURN(call, "reshape", STS_THEN(call, "mm", left, right), STS_INTS(rank, shape));
}

static gboolean tensordot_ends(StsCall *call) {
    const int64_t count = call->args[2].scalar.integer;
    const int most = MIN(call->args[0].tensor->rank, call->args[1].tensor->rank);
    if (count < 0 || count > most)
        return sts_call_fail(
            call, STS_ERROR_RANK,
            _("for these tensors, dims of tensordot() must be from 0 to %d, not %lld"), most,
            STS_LL(count));
    int64_t last[STS_MAX_RANK], first[STS_MAX_RANK];
    for (int i = 0; i < count; i++) {
        last[i] = i - count;
        first[i] = i;
    }
    return contract(call, (int)count, last, first);
}

static gboolean tensordot_lists(StsCall *call) {
    const StsValue *a = &call->args[2], *b = &call->args[3];
    if (a->count != b->count)
        return sts_call_fail(
            call, STS_ERROR_INVALID,
            _("tensordot() pairs the dims %s with %s, so the lists must be equally long"),
            sts_sizes_text(a->count, a->ints).text, sts_sizes_text(b->count, b->ints).text);
    return contract(call, a->count, a->ints, b->ints);
}

static gboolean inner(StsCall *call) {
    if (call->args[0].tensor->rank == 0 || call->args[1].tensor->rank == 0)
        return STS_RETURN(call, "mul", call->args[0], call->args[1]);
    return contract(call, 1, (int64_t[]){-1}, (int64_t[]){-1});
}

/* The two are spread over alternate dims, so that broadcasting multiplies every pair. */
static gboolean kron(StsCall *call) {
    const int rank = MAX(call->args[0].tensor->rank, call->args[1].tensor->rank);
    int64_t shape[STS_MAX_RANK], spread[2][2 * STS_MAX_RANK];
    for (int dim = 0; dim < rank; dim++) {
        for (int i = 0; i < 2; i++) {
            const StsTensor *factor = call->args[i].tensor;
            const int own = dim - (rank - factor->rank);
            spread[i][2L * dim + i] = own >= 0 ? factor->shape[own] : 1;
            spread[i][2L * dim + 1 - i] = 1;
        }
        if (__builtin_mul_overflow(spread[0][2L * dim], spread[1][2L * dim + 1], &shape[dim]))
            shape[dim] = INT64_MAX; /* The product is refused before this is used. */
    }
    const StsValue product = STS_THEN(
        call, "mul", STS_THEN(call, "reshape", call->args[0], STS_INTS(2 * rank, spread[0])),
        STS_THEN(call, "reshape", call->args[1], STS_INTS(2 * rank, spread[1])));
    return STS_RETURN_AS(call, "UnsafeViewBackward0", "reshape", product, STS_INTS(rank, shape));
}

static gboolean cross(StsCall *call) {
    const StsValue a = call->args[0], b = call->args[1];
    int dim = 0;
    if (sts_value_is_none(&call->args[2]))
        while (dim + 1 < a.tensor->rank && a.tensor->shape[dim] != 3)
            dim++;
    else if (!sts_call_get_dim(call, &dim))
        return FALSE;
    if (a.tensor->rank != b.tensor->rank || sts_size_along(a.tensor, dim) != 3 ||
        b.tensor->shape[dim] != 3)
        return sts_call_fail(
            call, STS_ERROR_SIZE_MISMATCH,
            _("cross() needs two tensors of one rank with size 3 along dim %d, but got %s and %s"),
            dim, sts_sizes_text(a.tensor->rank, a.tensor->shape).text,
            sts_sizes_text(b.tensor->rank, b.tensor->shape).text);
    const StsValue along = STS_INT(dim), back = STS_INT(-1);
    const StsValue ahead = STS_THEN(call, "mul", a, STS_THEN(call, "roll", b, back, along));
    const StsValue behind = STS_THEN(call, "mul", STS_THEN(call, "roll", a, back, along), b);
    return sts_check_same_dtype(call, a.tensor, b.tensor) &&
           STS_RETURN_AS(call, "LinalgCrossBackward0", "contiguous",
                         STS_THEN(call, "roll", STS_THEN(call, "sub", ahead, behind), back, along));
}

#define IN_SHELL                                                                                   \
    (STS_OP_AUTOCAST_LOWER | STS_OP_OUT | STS_OP_NO_FUNCTION | STS_OP_NO_METHOD | STS_OP_NO_PALETTE)
#define CONTRACTS N_("%s multiplies two tensors and sums over pairs of their axes.")

static const StsOp ops[] = {
    {"outer(Tensor input, Tensor vec2) -> Tensor", .aliases = "ger", .compose = outer,
     .flags = STS_OP_OUT,
     .caption = N_("%s multiplies each element of one vector by each element of another.")},
    {"addr(Tensor input, Tensor vec1, Tensor vec2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
     .compose = add_outer, .flags = STS_OP_OUT | STS_OP_IN_PLACE | STS_OP_AUTOCAST_LOWER_CUDA,
     .caption = N_("%s adds the outer product of two vectors to a matrix.")},
    {"inner(Tensor input, Tensor other) -> Tensor", .compose = inner, .flags = STS_OP_OUT,
     .caption = N_("%s takes the dot product of each row of one tensor with each row of another.")},
    {"vdot(Tensor input, Tensor other) -> Tensor", .compose = vdot, .explain = STS_EXPLAIN_MATMUL,
     .flags = STS_OP_OUT,
     .caption = N_("%s takes a dot product, with the first vector conjugated.")},
    /* torch.tensordot is a shell that spreads a pair of lists over two parameters. */
    {"tensordot(Tensor a, Tensor b, int dims) -> Tensor", .compose = tensordot_ends,
     .flags = IN_SHELL, .caption = CONTRACTS},
    {"tensordot(Tensor a, Tensor b, int[] dims_a, int[] dims_b) -> Tensor",
     .compose = tensordot_lists, .flags = IN_SHELL, .caption = CONTRACTS},
    {"kron(Tensor input, Tensor other) -> Tensor", .compose = kron, .flags = STS_OP_OUT,
     .caption = N_("%s replaces each element by the other tensor scaled by it.")},
    {"cross(Tensor input, Tensor other, Dim? dim=None) -> Tensor", .compose = cross,
     .flags = STS_OP_OUT | STS_OP_AUTOCAST_PROMOTE_CUDA,
     .caption = N_("%s gives the vectors at right angles to pairs of 3-d vectors.")},
};

STS_NUMERIC_FAMILY(product, N_("Matrix products"), ops);
