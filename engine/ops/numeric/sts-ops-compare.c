/* Comparisons, logic, and the ops that choose between values. */
#include <math.h>

#include "engine/ops/numeric/sts-elementwise.h"
#include "engine/ops/sts-notation.h"

static gboolean logical_not_meta(StsCall *call) {
    StsElementwise op = sts_elementwise_read(call);
    sts_elementwise_add_number(&op, sts_scalar_bool(false));
    return sts_elementwise_plan(call, &op);
}

static gboolean bitwise_not_meta(StsCall *call) {
    const StsDtype dtype = call->args[0].tensor->dtype;
    if (!sts_dtype_is_among(dtype, STS_BITS))
        return sts_call_fail(call, STS_ERROR_TYPE,
                             _("~ inverts bools and integers, not %s; convert a mask with .bool()"),
                             sts_dtype_name(dtype));
    StsElementwise op = sts_elementwise_read(call);
    if (dtype == STS_BOOL) {
        op.function = STS_FN_EQ;
        sts_elementwise_add_number(&op, sts_scalar_bool(false));
    }
    return sts_elementwise_plan(call, &op);
}

static gboolean infinity_meta(StsCall *call) {
    StsElementwise op = sts_elementwise_read(call);
    sts_elementwise_add_number(&op, sts_scalar_float(*(const double *)call->op->data));
    return sts_elementwise_plan(call, &op);
}

static gboolean isclose_meta(StsCall *call) {
    StsElementwise op = sts_elementwise_read(call);
    if (!(call->args[2].scalar.real >= 0 && call->args[3].scalar.real >= 0))
        return sts_call_fail(call, STS_ERROR_INVALID, _("rtol and atol cannot be negative"));
    if (sts_call_get_flag(call, "equal_nan"))
        op.function = STS_FN_IS_CLOSE_OR_NAN;
    return sts_elementwise_plan(call, &op);
}

static gboolean return_whether_all(StsCall *call, StsValue flags) {
    return sts_call_read(call, STS_DO(call, "all", flags), &call->scalar);
}

static gboolean allclose(StsCall *call) {
    const StsValue *args = call->args;
    return sts_check_same_dtype(call, args[0].tensor, args[1].tensor) &&
           return_whether_all(
               call, STS_THEN(call, "isclose", args[0], args[1], args[2], args[3], args[4]));
}

static gboolean equal(StsCall *call) {
    call->scalar = sts_scalar_bool(false);
    return !sts_tensor_same_shape(call->args[0].tensor, call->args[1].tensor) ||
           return_whether_all(call, STS_THEN(call, "eq", call->args[0], call->args[1]));
}

static gboolean where_meta(StsCall *call) {
    const StsDtype dtype = call->args[0].tensor->dtype;
    if (dtype != STS_BOOL && dtype != STS_UINT8)
        return sts_call_fail(call, STS_ERROR_DTYPE,
                             _("the condition of where() must be bool, not %s; compare it with "
                               "something, or convert it with .bool()"),
                             sts_dtype_name(dtype));
    return sts_elementwise_meta(call);
}

static gboolean where_method(StsCall *call) {
    return STS_RETURN(call, "where", call->args[1], call->args[0], call->args[2]);
}

static gboolean clamp_meta(StsCall *call) {
    StsElementwise op = sts_elementwise_read(call);
    if (op.n_inputs == 1)
        return sts_call_fail(call, STS_ERROR_INVALID, _("%s() needs a min, a max or both"),
                             call->entry->name);
    if (op.n_inputs == 2)
        op.function = sts_value_is_none(&call->args[1]) ? STS_FN_MINIMUM : STS_FN_MAXIMUM;
    return sts_elementwise_plan(call, &op);
}

FORMULA(where_grad, param == 1 ? ONLY_IF(ARG(0), GRAD) : UNLESS(ARG(0), GRAD))

/* At a bound, the gradient goes to the input. */
static StsTensor *clamp_grad(StsCall *call, int param, StsTensor *grad) {
    const StsValue x = ARG(0), low = ARG(1), high = ARG(2);
    if (sts_value_is_none(&high))
        return ONLY_IF(OP(param == 0 ? "ge" : "lt", x, low), GRAD).tensor;
    if (sts_value_is_none(&low))
        return ONLY_IF(OP(param == 0 ? "le" : "gt", x, high), GRAD).tensor;
    const StsValue decides = param == 0 ? OP("logical_and", OP("ge", x, low), OP("le", x, high))
                             : param == 1
                                 ? OP("logical_and", OP("lt", x, low), OP("lt", low, high))
                                 : OP("logical_or", OP("gt", x, high), OP("gt", low, high));
    return ONLY_IF(decides, GRAD).tensor;
}

FORMULA(clamp_min_grad, ONLY_IF(OP(param == 0 ? "ge" : "lt", ARG(0), ARG(1)), GRAD))
FORMULA(clamp_max_grad, ONLY_IF(OP(param == 0 ? "le" : "gt", ARG(0), ARG(1)), GRAD))

/* Equal operands share the gradient. The row's data names the comparison that a loser passes. */
FORMULA(extreme_grad, UNLESS(OP(call->op->data, ARG(param), ARG(1 - param)),
                             IF(OP("eq", ARG(0), ARG(1)), OVER(GRAD, NUM(2)), GRAD)))

/* Here the first operand wins a tie, and the data names the comparison that it then passes. */
static StsTensor *extreme_number_grad(StsCall *call, int param, StsTensor *grad) {
    const StsValue first_wins =
        OP("logical_or", OP(call->op->data, ARG(0), ARG(1)), OP("isnan", ARG(1)));
    return (param == 0 ? ONLY_IF(first_wins, GRAD) : UNLESS(first_wins, GRAD)).tensor;
}

CHOICE(choose_clamp_grad, IS_NUMBER(1) && IS_NUMBER(2), ("ClampBackward1", clamp_grad, "input"),
       (NULL, clamp_grad, "input min max"))
CHOICE(choose_clamp_min_grad, IS_NUMBER(1), (NULL, clamp_min_grad, "input"),
       ("ClampMinBackward1", clamp_min_grad, "input min"))
CHOICE(choose_clamp_max_grad, IS_NUMBER(1), (NULL, clamp_max_grad, "input"),
       ("ClampMaxBackward1", clamp_max_grad, "input max"))

#define TEST(function, kinds, name, ...)                                                           \
    STS_MAP(function, (kinds) | STS_GIVES_BOOL, STS_WRITES | STS_OP_NO_GRAD, STS_OPERATOR(name),   \
            __VA_ARGS__)
#define LOGIC(function, name, ...)                                                                 \
    STS_MAP(function, STS_ALL_KINDS | STS_AS_BOOLS, STS_WRITES | STS_OP_NO_GRAD, STS_BINARY(name), \
            __VA_ARGS__)
#define CLASSIFY (STS_INEXACT | STS_TO_FLOAT | STS_GIVES_BOOL)
#define REAL_TEST (STS_ORDERED | STS_GIVES_BOOL | STS_CHECKS_KIND)
#define PICK (STS_ORDERED | STS_CHECKS_KIND)
#define BOUND (STS_ORDERED | STS_MUST_FIT)
#define TOLERANCES                                                                                 \
    "(Tensor input, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False)"

#define WHERE                                                                                      \
    N_("%s takes from one operand where the condition holds, and from the other elsewhere.")

static const StsOp ops[] = {
    TEST(EQ, STS_ALL_KINDS, "eq", .caption = N_("%s marks where the operands are equal.")),
    TEST(NE, STS_ALL_KINDS, "ne", .aliases = "not_equal",
         .caption = N_("%s marks where the operands differ.")),
    TEST(LT, STS_ORDERED, "lt", .aliases = "less",
         .caption = N_("%s marks where the first operand is smaller.")),
    TEST(LE, STS_ORDERED, "le", .aliases = "less_equal",
         .caption = N_("%s marks where the first operand is smaller or equal.")),
    TEST(GT, STS_ORDERED, "gt", .aliases = "greater",
         .caption = N_("%s marks where the first operand is larger.")),
    TEST(GE, STS_ORDERED, "ge", .aliases = "greater_equal",
         .caption = N_("%s marks where the first operand is larger or equal.")),
    STS_MAP_WITH(where_meta, WHERE, STS_ALL_KINDS | STS_HAS_CONDITION | STS_MUST_FIT,
                 STS_OP_OUT | STS_OP_NO_METHOD,
                 "where(Tensor condition, Operand input, Operand other) -> Tensor",
                 .grad = STS_GRADIENT(NULL, where_grad, "condition"), .caption = WHERE),
    STS_COMPOSED_MAP(where_method, STS_OP_NO_FUNCTION,
                     "where(Tensor input, Tensor condition, Operand other) -> Tensor",
                     .caption = WHERE),
    STS_MAP_WITH(clamp_meta, CLAMP, BOUND, STS_WRITES,
                 "clamp(Tensor input, Operand? min=None, Operand? max=None) -> Tensor",
                 .aliases = "clip", .grad = STS_GRADIENT(.choose = choose_clamp_grad),
                 .caption = N_("%s keeps each element within bounds.")),
    STS_MAP(MAXIMUM, BOUND, STS_WRITES | STS_OP_NO_PALETTE,
            "clamp_min(Tensor input, Operand min) -> Tensor",
            .grad = STS_GRADIENT(.choose = choose_clamp_min_grad),
            .caption = N_("%s raises the elements that are below a bound.")),
    STS_MAP(MINIMUM, BOUND, STS_WRITES | STS_OP_NO_PALETTE,
            "clamp_max(Tensor input, Operand max) -> Tensor",
            .grad = STS_GRADIENT(.choose = choose_clamp_max_grad),
            .caption = N_("%s lowers the elements that are above a bound.")),
    STS_MAP(MAXIMUM, PICK, STS_OP_OUT, STS_BINARY("maximum"),
            .grad = STS_GRADIENT(NULL, extreme_grad, "input other"), .data = "lt",
            .caption = N_("%s takes the larger of each pair.")),
    STS_MAP(MINIMUM, PICK, STS_OP_OUT, STS_BINARY("minimum"),
            .grad = STS_GRADIENT(NULL, extreme_grad, "input other"), .data = "gt",
            .caption = N_("%s takes the smaller of each pair.")),
    STS_MAP(FMAX, PICK, STS_OP_OUT, STS_BINARY("fmax"),
            .grad = STS_GRADIENT(NULL, extreme_number_grad, "input other"), .data = "ge",
            .caption = N_("%s takes the larger of each pair, passing over nan.")),
    STS_MAP(FMIN, PICK, STS_OP_OUT, STS_BINARY("fmin"),
            .grad = STS_GRADIENT(NULL, extreme_number_grad, "input other"), .data = "le",
            .caption = N_("%s takes the smaller of each pair, passing over nan.")),
    LOGIC(MINIMUM, "logical_and", .caption = N_("%s marks where both operands are nonzero.")),
    LOGIC(MAXIMUM, "logical_or", .caption = N_("%s marks where either operand is nonzero.")),
    LOGIC(NE, "logical_xor", .caption = N_("%s marks where just one operand is nonzero.")),
    STS_MAP_WITH(logical_not_meta, EQ, STS_ALL_KINDS | STS_AS_BOOLS, STS_WRITES | STS_OP_NO_GRAD,
                 STS_UNARY("logical_not"),
                 .caption = N_("%s marks the elements that are zero or False.")),
    STS_MAP_WITH(bitwise_not_meta, NOT, STS_BITS, STS_WRITES, STS_UNARY("bitwise_not"),
                 .caption = N_("%s inverts a mask, or each bit of an integer.")),
    STS_MAP(IS_NAN, CLASSIFY, 0, STS_UNARY("isnan"),
            .caption = N_("%s marks the elements that are nan.")),
    STS_MAP(IS_INF, CLASSIFY, 0, STS_UNARY("isinf"),
            .caption = N_("%s marks the elements that are infinite.")),
    STS_MAP(IS_FINITE, CLASSIFY, 0, STS_UNARY("isfinite"),
            .caption = N_("%s marks the elements that are neither infinite nor nan.")),
    STS_MAP_WITH(infinity_meta, EQ, REAL_TEST | STS_TO_FLOAT, STS_OP_OUT, STS_UNARY("isposinf"),
                 .data = &(const double){INFINITY},
                 .caption = N_("%s marks the elements that are inf.")),
    STS_MAP_WITH(infinity_meta, EQ, REAL_TEST | STS_TO_FLOAT, STS_OP_OUT, STS_UNARY("isneginf"),
                 .data = &(const double){-INFINITY},
                 .caption = N_("%s marks the elements that are -inf.")),
    STS_MAP(SIGNBIT, REAL_TEST, STS_OP_OUT, STS_UNARY("signbit"),
            .caption = N_("%s marks the elements that have a minus sign.")),
    STS_MAP_WITH(isclose_meta, IS_CLOSE, CLASSIFY | STS_SAME_DTYPES, 0,
                 "isclose" TOLERANCES " -> Tensor",
                 .caption = N_("%s marks where the operands are nearly equal.")),
    {"allclose" TOLERANCES " -> Scalar", .compose = allclose, .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s tells whether the operands are nearly equal everywhere.")},
    {"equal(Tensor input, Tensor other) -> Scalar", .compose = equal, .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s tells whether two tensors have the same shape and values.")},
};

STS_NUMERIC_FAMILY(compare, N_("Compare and choose"), ops);
