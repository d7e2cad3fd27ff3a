/* Ops that keep an axis and work along it: running totals, differences and softmax. */
#include "engine/ops/numeric/sts-numeric-gradients.h"
#include "engine/ops/numeric/sts-reduction.h"
#include "engine/ops/sts-notation.h"

/* Adds a contiguous result in the input's shape, and leaves the dim as the plan. */
static gboolean plan_along_dim(StsCall *call, StsDtype dtype) {
    const StsTensor *input = call->args[0].tensor;
    call->plan = sts_call_alloc(call, sizeof(int));
    return sts_call_get_dim(call, call->plan) &&
           sts_call_new_result(call, input->rank, input->shape, dtype);
}

static int planned_dim(const StsCall *call) { return *(const int *)call->plan; }

static StsOperand result_operand(const StsCall *call, int place) {
    return sts_tensor_operand(call->results.items[place]);
}

/* The input, converted first if a `dtype` argument asks for that. */
static StsTensor *get_input(StsCall *call) {
    StsTensor *input = call->args[0].tensor;
    return sts_call_convert(call, input, sts_call_get_dtype(call, input->dtype));
}

static gboolean scan_meta(StsCall *call) {
    StsDtype dtype = call->args[0].tensor->dtype;
    if (call->op->variant == STS_FN_LOGADDEXP && !sts_check_kernel_exists(call, dtype, STS_FLOATS))
        return FALSE;
    if (sts_dtype_is_among(dtype, STS_BITS) && !call->entry->is_in_place)
        dtype = STS_INT64;
    return plan_along_dim(call, sts_call_get_dtype(call, dtype));
}

static gboolean scan_kernel(StsCall *call) {
    const StsTensor *input = get_input(call);
    return input != NULL && sts_call_get_backend(call)->scan(
                                result_operand(call, 0), call->op->variant,
                                sts_tensor_operand(input), planned_dim(call), &call->error);
}

static gboolean extreme_meta(StsCall *call) {
    const StsTensor *input = call->args[0].tensor;
    return sts_check_kernel_exists(call, input->dtype, STS_ORDERED) &&
           plan_along_dim(call, input->dtype) &&
           sts_call_new_result(call, input->rank, input->shape, STS_INT64);
}

static gboolean extreme_kernel(StsCall *call) {
    return sts_call_get_backend(call)->scan_extreme(
        result_operand(call, 0), result_operand(call, 1), call->op->variant,
        sts_tensor_operand(call->args[0].tensor), planned_dim(call), &call->error);
}

enum { PROBABILITIES, LOGARITHMS };

static gboolean softmax_meta(StsCall *call) {
    const StsDtype dtype = sts_call_get_dtype(call, call->args[0].tensor->dtype);
    return plan_along_dim(call, dtype) && sts_check_kernel_exists(call, dtype, STS_FLOATS);
}

static gboolean compose_softmax(StsCall *call, StsTensor *input) {
    const StsValue dim = STS_INT(planned_dim(call)), keepdim = STS_FLAG(true);
    const StsValue wide =
        STS_THEN(call, "to", STS_TENSOR(input), STS_DTYPE(sts_dtype_widen_half(input->dtype)));
    const StsValue shifted =
        STS_THEN(call, "sub", wide, STS_THEN(call, "amax", wide, dim, keepdim));
    const StsValue powers = STS_THEN(call, "exp", shifted);
    const StsValue total = STS_THEN(call, "sum", powers, dim, keepdim);
    const StsTensor *result = call->op->variant == LOGARITHMS
                                  ? STS_DO(call, "sub_", shifted, STS_THEN(call, "log", total))
                                  : STS_DO(call, "div_", powers, total);
    return result != NULL && sts_tensor_copy(call->results.items[0], result, &call->error);
}

static gboolean softmax_kernel(StsCall *call) {
    const StsBackend *backend = sts_call_get_backend(call);
    StsTensor *input = get_input(call);
    if (input == NULL || input->numel == 0)
        return input != NULL;
    if (backend->softmax == NULL)
        return compose_softmax(call, input);
    return backend->softmax(result_operand(call, 0), sts_tensor_operand(input), planned_dim(call),
                            call->op->variant == LOGARITHMS, &call->error);
}

/* Puts `prepend` and `append` around the input. */
static StsTensor *extend(StsCall *call, int dim) {
    StsTensor *parts[3];
    int count = 0;
    if (!sts_value_is_none(&call->args[3]))
        parts[count++] = call->args[3].tensor;
    parts[count++] = call->args[0].tensor;
    if (!sts_value_is_none(&call->args[4]))
        parts[count++] = call->args[4].tensor;
    return count > 1 ? STS_DO(call, "cat", STS_TENSORS(count, parts), STS_INT(dim)) : parts[0];
}

static gboolean differences(StsCall *call) {
    const int64_t order = call->args[1].scalar.integer;
    int dim;
    if (call->args[0].tensor->rank == 0)
        return sts_check_rank(call, "input", call->args[0].tensor, 1);
    if (order < 0)
        return sts_call_fail(call, STS_ERROR_INVALID, _("diff() cannot be taken %lld times"),
                             STS_LL(order));
    if (!sts_call_get_dim(call, &dim))
        return FALSE;
    if (order == 0)
        return STS_RETURN(call, "clone", call->args[0]);

    StsTensor *result = extend(call, dim);
    for (int64_t pass = 0; result != NULL && pass < order && result->shape[dim] > 0; pass++) {
        const StsValue whole = STS_TENSOR(result), length = STS_INT(result->shape[dim] - 1);
        result = STS_DO(call, result->dtype == STS_BOOL ? "logical_xor" : "sub",
                        STS_THEN(call, "narrow", whole, STS_INT(dim), STS_INT(1), length),
                        STS_THEN(call, "narrow", whole, STS_INT(dim), STS_INT(0), length));
    }
    return sts_call_return(call, result);
}

static StsTensor *softmax_grad(StsCall *call, int param, StsTensor *grad) {
    const bool is_log = call->op->variant == LOGARITHMS;
    StsTensor *terms = is_log ? NULL : STS_DO(call, "mul", GRAD, RESULT(0));
    const StsValue sum = OP("sum", is_log ? GRAD : STS_TENSOR(terms), ARG(1), STS_FLAG(true));
    sts_call_drop(call, terms);
    return STS_DO(call, is_log ? "log_softmax_backward" : "softmax_backward", GRAD, RESULT(0), sum);
}

/* The scan called @name, from the far end. */
static StsValue scan_back(StsCall *call, const char *name, StsValue values) {
    const StsValue dims = STS_SIZES(ARG(1).scalar.integer);
    return OP("flip", OP(name, OP("flip", values, dims), ARG(1)), dims);
}

FORMULA(cumsum_grad, scan_back(call, "cumsum", GRAD))

/* Before a line's first zero, a product can be divided by the element. For that zero, the products
 * are made again without it, and nothing after it has any effect. */
static StsTensor *cumprod_grad(StsCall *call, int param, StsTensor *grad) {
    const StsValue x = CONJUGATE_OF(ARG(0)), is_zero = OP("eq", x, NUM(0));
    const StsValue is_first =
        OP("logical_and", is_zero, OP("eq", OP("cumsum", is_zero, ARG(1)), STS_INT(1)));
    const StsValue without = OP("cumprod", IF(is_first, NUM(1), x), ARG(1));
    const StsValue sums = scan_back(call, "cumsum", TIMES(GRAD, CONJUGATE_OF(RESULT(0))));
    return IF(is_first, scan_back(call, "cumsum", TIMES(GRAD, without)),
              OVER(sums, IF(is_zero, NUM(1), x)))
        .tensor;
}

/* For the positive part of @grad, whose terms can be summed as logarithms. */
static StsValue sum_later_shares(StsCall *call, StsValue grad) {
    const StsValue counts = OP("gt", grad, NUM(0));
    const StsValue logs = MINUS(OP("log", IF(counts, grad, NUM(1))), RESULT(0));
    const StsValue nothing = NUM(RESULT(0).tensor->dtype == STS_FLOAT16 ? -6e4 : -1e38);
    return OP("exp", PLUS(ARG(0), scan_back(call, "logcumsumexp", IF(counts, logs, nothing))));
}

FORMULA(logcumsumexp_grad,
        MINUS(sum_later_shares(call, GRAD), sum_later_shares(call, NEGATED(GRAD))))

#define IN_DTYPE "(Tensor input, Dim dim, *, Dtype? dtype=None) -> Tensor"
#define SCAN(function, op_flags, ...)                                                              \
    {                                                                                              \
        .meta = scan_meta, .kernel = scan_kernel, .variant = (function),                           \
        .explain = STS_EXPLAIN_SCAN, .flags = STS_OP_OUT | (op_flags), .signature = __VA_ARGS__    \
    }
#define EXTREME(name, function, text)                                                              \
    {                                                                                              \
        name "(Tensor input, Dim dim)" STS_WITH_INDICES,                                           \
            .meta = extreme_meta, .kernel = extreme_kernel,                                        \
            .grad = STS_GRADIENT(NULL, sts_grad_by_indices, "result1"), .variant = (function),     \
            .explain = STS_EXPLAIN_SCAN, .flags = STS_OP_OUT, .caption = (text)                    \
    }
#define SOFTMAX(name, which, text)                                                                 \
    {                                                                                              \
        name "(Tensor input, Dim dim, Dtype? dtype=None) -> Tensor",                               \
            .meta = softmax_meta, .kernel = softmax_kernel,                                        \
            .grad = STS_GRADIENT(NULL, softmax_grad, "result"), .variant = (which),                \
            .explain = STS_EXPLAIN_SOFTMAX, .flags = STS_OP_OUT | STS_OP_AUTOCAST_FLOAT32_CUDA,    \
            .caption = (text)                                                                      \
    }

static const StsOp ops[] = {
    SOFTMAX("softmax", PROBABILITIES,
            N_("%s turns the scores along an axis into shares that add up to 1.")),
    SOFTMAX("log_softmax", LOGARITHMS, N_("%s gives the logarithm of softmax, without underflow.")),
    SCAN(STS_FN_ADD, STS_OP_IN_PLACE | STS_OP_AUTOCAST_FLOAT32_CUDA, "cumsum" IN_DTYPE,
         .grad = STS_GRADIENT(NULL, cumsum_grad),
         .caption = N_("%s keeps a running sum along an axis.")),
    SCAN(STS_FN_MUL, STS_OP_IN_PLACE | STS_OP_AUTOCAST_FLOAT32_CUDA, "cumprod" IN_DTYPE,
         .grad = STS_GRADIENT(NULL, cumprod_grad, "input result"),
         .caption = N_("%s keeps a running product along an axis.")),
    SCAN(STS_FN_LOGADDEXP, 0, "logcumsumexp(Tensor input, Dim dim) -> Tensor",
         .grad = STS_GRADIENT(NULL, logcumsumexp_grad, "input result"),
         .caption = N_("%s keeps a running logsumexp along an axis.")),
    EXTREME("cummax", STS_FN_MAXIMUM, N_("%s keeps the largest element so far along an axis.")),
    EXTREME("cummin", STS_FN_MINIMUM, N_("%s keeps the smallest element so far along an axis.")),
    {"diff(Tensor input, int n=1, Dim dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor",
     .compose = differences, .explain = STS_EXPLAIN_SCAN, .flags = STS_OP_OUT,
     .caption = N_("%s subtracts each element from the next along an axis.")},
};

STS_NUMERIC_FAMILY(scan, N_("Along an axis"), ops);
