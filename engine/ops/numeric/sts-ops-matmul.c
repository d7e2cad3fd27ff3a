/* Matrix products. matmul has the shape rule; the others are its stricter forms. */
#include "engine/math/sts-cast.h"
#include "engine/ops/numeric/sts-numeric-gradients.h"
#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/sts-notation.h"

/* The three as batches of matrices: a vector gains a dim of size 1. */
typedef struct {
    StsLayout left, right, result;
} Product;

static gboolean fail_inner_sizes(StsCall *call, const StsTensor *a, const StsTensor *b) {
    const int dim = MAX(b->rank - 2, 0);
    const int64_t columns = a->shape[a->rank - 1], rows = b->shape[dim];
    const StsErrorFacts facts = {a->rank - 1, {columns, rows}};
    g_autofree char *cause = g_strdup_printf(
        _("%s() cannot multiply %s by %s: the last dim of the first, of size %lld, must match dim "
          "%d of the second, of size %lld"),
        call->entry->name, sts_sizes_text(a->rank, a->shape).text,
        sts_sizes_text(b->rank, b->shape).text, STS_LL(columns), dim, STS_LL(rows));
    if (b->rank >= 2 && b->shape[b->rank - 1] == columns)
        return sts_fail_with_facts(&call->error, STS_ERROR_SIZE_MISMATCH, facts,
                                   /* Translators: %s says why a matrix product failed. */
                                   _("%s; the second would fit if transposed with .mT"), cause);
    if (a->rank >= 2 && a->shape[a->rank - 2] == rows)
        return sts_fail_with_facts(&call->error, STS_ERROR_SIZE_MISMATCH, facts,
                                   /* Translators: %s says why a matrix product failed. */
                                   _("%s; the first would fit if transposed with .mT"), cause);
    return sts_fail_with_facts(&call->error, STS_ERROR_SIZE_MISMATCH, facts, "%s", cause);
}

static gboolean broadcast_batches(StsCall *call, Product *product) {
    StsLayout *result = &product->result;
    const StsLayout *left = &product->left, *right = &product->right;
    sts_layout_init(result, left->rank - 2, left->shape);
    if (!sts_layout_broadcast_shape(result, right->rank - 2, right->shape, &call->error)) {
        /* Translators: the cause follows. */
        g_prefix_error(
            &call->error,
            _("the dims before the last two of %s and %s are batches, which must broadcast: "),
            sts_sizes_text(left->rank, left->shape).text,
            sts_sizes_text(right->rank, right->shape).text);
        return FALSE;
    }
    result->shape[result->rank++] = left->shape[left->rank - 2];
    result->shape[result->rank++] = right->shape[right->rank - 1];
    if (!sts_shape_check(result->rank, result->shape, &call->error))
        return FALSE;
    sts_layout_init(result, result->rank, result->shape);
    return TRUE;
}

static gboolean matmul_meta(StsCall *call) {
    const StsTensor *a = call->args[0].tensor, *b = call->args[1].tensor;
    if (a->rank == 0 || b->rank == 0)
        return sts_fail_with_facts(
            &call->error, STS_ERROR_RANK, (StsErrorFacts){0, {0, 1}},
            _("a 0-d tensor has no dim for a matrix product to sum over; use * to scale by it"));
    if (a->shape[a->rank - 1] != b->shape[MAX(b->rank - 2, 0)])
        return fail_inner_sizes(call, a, b);

    Product *product = call->plan = sts_call_alloc(call, sizeof *product);
    sts_tensor_get_layout(a, &product->left);
    sts_tensor_get_layout(b, &product->right);
    if (a->rank == 1)
        sts_layout_insert_dim(&product->left, 0, 1, 1);
    if (b->rank == 1)
        sts_layout_insert_dim(&product->right, 1, 1, 1);
    if (!broadcast_batches(call, product) || !sts_check_same_dtype(call, a, b) ||
        !sts_check_kernel_exists(call, a->dtype, STS_NUMBERS))
        return FALSE;

    StsLayout result = product->result;
    if (a->rank == 1)
        sts_layout_remove_dim(&result, result.rank - 2);
    if (b->rank == 1)
        sts_layout_remove_dim(&result, result.rank - 1);
    return sts_call_new_result(call, result.rank, result.shape, a->dtype) != NULL;
}

/* A batch times one matrix is one taller product, if the batch's rows are evenly spaced. */
static void fold_batch(Product *product) {
    const int64_t inner = product->right.shape[0], columns = product->right.shape[1];
    const int64_t rows = sts_shape_numel(product->left.rank - 1, product->left.shape);
    StsLayout tall;
    if (!sts_layout_view(&product->left, 2, (int64_t[]){rows, inner}, &tall))
        return;
    tall.offset = product->left.offset;
    product->left = tall;
    sts_layout_init(&product->result, 2, (int64_t[]){rows, columns});
}

static gboolean matmul_kernel(StsCall *call) {
    Product *product = call->plan;
    const StsTensor *a = call->args[0].tensor, *b = call->args[1].tensor;
    const StsTensor *result = call->results.items[0];
    const StsBackend *backend = sts_call_get_backend(call);
    if (a->rank == 1 && b->rank == 1) {
        const StsOperand sum = sts_tensor_operand_as(result, &(StsLayout){1, 0, {1}, {1}});
        return backend->reduce(sum, STS_FN_ADD, a->dtype,
                               STS_FORMULA(STS_FN_MUL, a->dtype, STS_INPUT(a), STS_INPUT(b)),
                               &call->error);
    }
    if (a->rank > 2 && b->rank <= 2)
        fold_batch(product);
    return backend->gemm(sts_tensor_operand_as(result, &product->result),
                         sts_tensor_operand_as(a, &product->left),
                         sts_tensor_operand_as(b, &product->right), &call->error);
}

/* A composed row has the tensor to add to before its factors. */
static double count_flops(const StsCall *call) {
    const StsTensor *a = call->args[call->op->compose != NULL ? 1 : 0].tensor;
    const StsTensor *result = call->results.items[0];
    const int64_t summed_batches =
        call->op->compose != NULL && a->rank == 3 && result->rank == 2 ? a->shape[0] : 1;
    return 2 * (double)result->numel * (double)a->shape[a->rank - 1] * (double)summed_batches;
}

/* The variant of a strict form. */
#define RANKS(left, right) ((left) << 4 | (right))

static gboolean check_strict_form(StsCall *call, int first) {
    const int ranks[] = {call->op->variant >> 4, call->op->variant & 15};
    const StsTensor *a = call->args[first].tensor, *b = call->args[first + 1].tensor;
    if (a->rank != ranks[0] || b->rank != ranks[1]) {
        const int wrong = a->rank == ranks[0];
        return sts_fail_with_facts(
            &call->error, STS_ERROR_RANK, (StsErrorFacts){0, {(wrong ? b : a)->rank, ranks[wrong]}},
            _("%s() multiplies a %d-d by a %d-d tensor, but got %s and %s; matmul() takes other "
              "ranks too"),
            call->entry->name, ranks[0], ranks[1], sts_sizes_text(a->rank, a->shape).text,
            sts_sizes_text(b->rank, b->shape).text);
    }
    if (a->rank == 3 && a->shape[0] != b->shape[0])
        return sts_fail_with_facts(&call->error, STS_ERROR_SIZE_MISMATCH,
                                   (StsErrorFacts){0, {a->shape[0], b->shape[0]}},
                                   _("%s() needs batches of one size, but dim 0 is %lld and %lld; "
                                     "matmul() can broadcast a batch of 1"),
                                   call->entry->name, STS_LL(a->shape[0]), STS_LL(b->shape[0]));
    return TRUE;
}

static gboolean strict_meta(StsCall *call) {
    return check_strict_form(call, 0) && matmul_meta(call);
}

/* beta * input + alpha * product. Half types are widened so as to round once. */
static gboolean add_product(StsCall *call) {
    const StsValue *args = call->args;
    const StsDtype dtype = args[1].tensor->dtype;
    if (!check_strict_form(call, 1) ||
        !sts_check_same_dtype(call, args[1].tensor, args[2].tensor) ||
        !sts_check_same_dtype(call, args[0].tensor, args[1].tensor))
        return FALSE;
    const StsValue wide = STS_DTYPE(sts_dtype_widen_half(dtype));
    StsValue sum = STS_THEN(call, "matmul", STS_THEN(call, "to", args[1], wide),
                            STS_THEN(call, "to", args[2], wide));
    if (g_str_equal(call->schema->name, "addbmm"))
        sum = STS_THEN(call, "sum", sum, STS_INT(0), STS_FLAG(false), wide);
    StsLayout addend;
    sts_tensor_get_layout(args[0].tensor, &addend);
    if (call->error != NULL ||
        !sts_layout_broadcast_to(&addend, sum.tensor->rank, sum.tensor->shape, &call->error))
        return FALSE;

    StsScalar beta = args[3].scalar, alpha = args[4].scalar;
    if (sts_dtype_is_among(dtype, STS_INTEGERS)) {
        beta = sts_scalar_int(beta.kind <= STS_KIND_INT ? beta.integer
                                                        : sts_double_to_int64(beta.real));
        alpha = sts_scalar_int(alpha.kind <= STS_KIND_INT ? alpha.integer
                                                          : sts_double_to_int64(alpha.real));
    }
    if (alpha.real != 1 || alpha.imag != 0)
        STS_DO(call, "mul_", sum, STS_SCALAR(alpha));
    /* With a beta of 0 the input is not read, so its NaNs do not spread. */
    if (beta.real != 0 || beta.imag != 0)
        STS_DO(call, "add_", sum, args[0], STS_SCALAR(beta));
    return STS_RETURN(call, "to", sum, STS_DTYPE(dtype));
}

FORMULA(matmul_grad, sts_matmul_gradient(call, ARG(0), ARG(1), GRAD, param == 1))
FORMULA(add_product_grad,
        param == 0
            ? sts_scale_gradient(call, GRAD, ARG(3))
            : sts_scale_gradient(call, sts_matmul_gradient(call, ARG(1), ARG(2), GRAD, param == 2),
                                 ARG(4)))

/* PyTorch composes matmul from the strict forms and views; the last of those names the node. */
static const StsGradient *choose_matmul_grad(const StsCall *call) {
#define NAMED(name)                                                                                \
    { (name), matmul_grad, "0:1 1:0" }
    static const StsGradient small[2][2] = {{NAMED("DotBackward0"), NAMED("SqueezeBackward4")},
                                            {NAMED("MvBackward0"), NAMED("MmBackward0")}};
    static const StsGradient batched[] = {NAMED("BmmBackward0"), NAMED("UnsafeViewBackward0")};
#undef NAMED
    const int left = ARG(0).tensor->rank, right = ARG(1).tensor->rank;
    return MAX(left, right) > 2 ? &batched[call->op->variant == 0] : &small[left > 1][right > 1];
}

#define PRODUCT(rule, ranks, autocast, ...)                                                        \
    {                                                                                              \
        .meta = (rule), .kernel = matmul_kernel,                                                   \
        .grad = STS_GRADIENT(.choose = choose_matmul_grad), .flops = count_flops,                  \
        .variant = (ranks), .explain = STS_EXPLAIN_MATMUL,                                         \
        .flags = STS_OP_OUT | STS_OP_AUTOCAST_##autocast, .signature = __VA_ARGS__                 \
    }
#define ADDED(name, factors, ranks, autocast, text)                                                \
    {                                                                                              \
        name "(Tensor input, " factors ", *, Scalar beta=1, Scalar alpha=1) -> Tensor",            \
            .compose = add_product, .grad = STS_GRADIENT(NULL, add_product_grad, "1:2 2:1"),       \
            .flops = count_flops, .variant = (ranks), .explain = STS_EXPLAIN_MATMUL,               \
            .flags = STS_OP_OUT | STS_OP_IN_PLACE | STS_OP_AUTOCAST_##autocast, .caption = (text)  \
    }

#define ADDS_PRODUCT N_("%s adds a matrix product to a tensor.")

static const StsOp ops[] = {
    PRODUCT(matmul_meta, 0, LOWER, "matmul(Tensor input, Tensor other) -> Tensor",
            .caption = N_(
                "%s multiplies rows by columns over the last two axes, and broadcasts the rest.")),
    PRODUCT(strict_meta, RANKS(2, 2), LOWER, "mm(Tensor input, Tensor mat2) -> Tensor",
            .caption = N_("%s multiplies each row of one matrix by each column of another.")),
    PRODUCT(strict_meta, RANKS(3, 3), LOWER, "bmm(Tensor input, Tensor mat2) -> Tensor",
            .caption = N_("%s multiplies two batches of matrices, pair by pair.")),
    PRODUCT(strict_meta, RANKS(2, 1), LOWER_CUDA, "mv(Tensor input, Tensor vec) -> Tensor",
            .caption = N_("%s multiplies each row of a matrix by a vector.")),
    PRODUCT(strict_meta, RANKS(1, 1), PROMOTE_CUDA, "dot(Tensor input, Tensor tensor) -> Tensor",
            .caption = N_("%s multiplies two vectors element by element and adds the products.")),
    ADDED("addmm", "Tensor mat1, Tensor mat2", RANKS(2, 2), LOWER, ADDS_PRODUCT),
    ADDED("addmv", "Tensor mat, Tensor vec", RANKS(2, 1), LOWER_CUDA, ADDS_PRODUCT),
    ADDED("baddbmm", "Tensor batch1, Tensor batch2", RANKS(3, 3), LOWER, ADDS_PRODUCT),
    ADDED("addbmm", "Tensor batch1, Tensor batch2", RANKS(3, 3), LOWER,
          N_("%s adds all the products of two batches to one matrix.")),
};

STS_NUMERIC_FAMILY(matmul, N_("Matrix products"), ops);
