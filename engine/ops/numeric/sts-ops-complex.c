/* Making complex numbers and taking them apart. */
#include "engine/ops/numeric/sts-elementwise.h"
#include "engine/ops/sts-notation.h"

static gboolean join_meta(StsCall *call) {
    return sts_check_full_float(call, call->args[0].tensor->dtype) && sts_elementwise_meta(call);
}

/* PyTorch's conj() only sets a flag, which resolve_conj() acts on. Ours is done at once. */
static gboolean conjugate_meta(StsCall *call) {
    StsTensor *input = call->args[0].tensor;
    return sts_dtype_is_among(input->dtype, STS_COMPLEXES) ? sts_elementwise_meta(call)
                                                           : sts_call_return(call, input);
}

static gboolean conjugate_kernel(StsCall *call) {
    return call->plan == NULL || sts_elementwise_kernel(call);
}

/* Unlike other elementwise results, the angles of complex numbers are always contiguous. */
static gboolean angle_meta(StsCall *call) {
    StsElementwise op = sts_elementwise_read(call);
    if (sts_dtype_is_among(call->args[0].tensor->dtype, STS_COMPLEXES))
        op.inputs[0] = STS_THEN(call, "contiguous", op.inputs[0]);
    return call->error == NULL && sts_elementwise_plan(call, &op);
}

static gboolean resolve(StsCall *call) { return sts_call_return(call, call->args[0].tensor); }

static gboolean is_real(StsCall *call) {
    if (sts_dtype_is_among(call->args[0].tensor->dtype, STS_COMPLEXES))
        return STS_RETURN(call, "eq", STS_THEN(call, "imag", call->args[0]), STS_INT(0));
    return STS_RETURN(call, "ones_like", call->args[0], STS_DTYPE(STS_BOOL));
}

#define TURNED(a) TIMES(a, STS_SCALAR(sts_scalar_complex(0, 1)))

FORMULA(join_grad, OP(param == 0 ? "real" : "imag", GRAD))
FORMULA(polar_grad,
        TIMES(CONJUGATE_OF(GRAD), param == 0 ? OP("exp", TURNED(ARG(1))) : TURNED(RESULT(0))))
FORMULA(conjugate_grad, CONJUGATE_OF(GRAD))
FORMULA(angle_grad, UNLESS(OP("eq", ARG(0), NUM(0)), OVER(TURNED(GRAD), CONJUGATE_OF(ARG(0)))))
CHOICE(choose_angle_grad, sts_dtype_is_among(ARG(0).tensor->dtype, STS_COMPLEXES),
       (NULL, angle_grad, "input"), (NULL, sts_grad_zero))

#define JOIN (STS_FLOATS | STS_SAME_DTYPES | STS_AS_COMPLEX)
#define CONJUGATE(name, op_flags)                                                                  \
    {                                                                                              \
        STS_UNARY(name), .meta = conjugate_meta, .kernel = conjugate_kernel, .flags = (op_flags),  \
                         .variant = STS_FN_CONJ | STS_COMPLEXES << STS_TRAITS_SHIFT,               \
                         .explain = STS_EXPLAIN_BROADCAST,                                         \
                         .grad = STS_GRADIENT(NULL, conjugate_grad),                               \
                         .caption = N_("%s changes the sign of each imaginary part.")              \
    }

static const StsOp ops[] = {
    STS_MAP_WITH(join_meta, COMPLEX, JOIN, STS_OP_OUT | STS_OP_NO_METHOD,
                 "complex(Tensor real, Tensor imag) -> Tensor",
                 .grad = STS_GRADIENT(NULL, join_grad),
                 .caption = N_("%s joins real and imaginary parts.")),
    STS_MAP_WITH(join_meta, POLAR, JOIN, STS_OP_OUT | STS_OP_NO_METHOD,
                 "polar(Tensor abs, Tensor angle) -> Tensor",
                 .grad = STS_GRADIENT(NULL, polar_grad, "angle:abs result:angle"),
                 .caption = N_("%s makes complex numbers from their sizes and angles.")),
    STS_MAP_WITH(angle_meta, ANGLE, STS_INEXACT | STS_TO_FLOAT | STS_GIVES_REAL, STS_OP_OUT,
                 STS_UNARY("angle"), .grad = STS_GRADIENT(.choose = choose_angle_grad),
                 .caption = N_("%s gives the angle of each element in the complex plane.")),
    CONJUGATE("conj", 0),
    CONJUGATE("conj_physical", STS_WRITES | STS_OP_NO_PALETTE),
    {STS_UNARY("resolve_conj"), .aliases = "resolve_neg", .compose = resolve,
     .explain = STS_EXPLAIN_SAME, .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s gives back the same tensor.")},
    STS_COMPOSED_MAP(is_real, 0, STS_UNARY("isreal"),
                     .caption = N_("%s marks the elements that have no imaginary part.")),
};

STS_NUMERIC_FAMILY(complex, N_("Complex numbers"), ops);
