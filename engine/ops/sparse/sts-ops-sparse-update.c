/* The updates of optimizers, given a sparse gradient. */
#include <math.h>

#include "engine/ops/optim/sts-optim.h"
#include "engine/ops/sparse/sts-entries.h"

enum { PARAMETER, GRADIENT, MEAN, SQUARE };

static StsTensor *densify(StsCall *call, StsTensor *tensor) {
    return sts_tensor_is_sparse(tensor) ? STS_DO(call, "to_dense", STS_TENSOR(tensor)) : tensor;
}

/* For these optimizers a row without an entry is a row whose gradient is 0. */
static gboolean update(StsCall *call) {
    if (sts_tensor_is_sparse(ARG(PARAMETER).tensor))
        /* SGD is made of ops that keep a tensor sparse. */
        return sts_call_is_named(call, "sgd_step") ? call->schema->op->compose(call)
                                                   : sts_call_refuse_compound(call);
    sts_call_rerun(call, densify, NULL);
    return call->error == NULL;
}

static gboolean refuse_update(StsCall *call) {
    return sts_call_fail(call, STS_ERROR_INVALID,
                         _("this optimizer takes no sparse gradients; use SparseAdam, SGD or "
                           "Adagrad, or make the layer with sparse=False"));
}

const StsCompoundForm sts_sparse_update_forms[] = {
    {"sgd_step adagrad_step", update},
    {"adam_step adamw_step rmsprop_step adadelta_step", refuse_update},
    {NULL},
};

static double setting(const StsCall *call, const char *name) {
    return sts_call_find_arg(call, name)->scalar.real;
}

/* Moves @average towards @values in the cells of @entries. Returns: what those then hold. */
static StsValue blend(StsCall *call, StsEntries entries, StsValue average, StsValue values,
                      double keep) {
    const StsValue old = sts_entries_sample(call, &entries, average.tensor);
    entries.values = TIMES(MINUS(values, old), NUM(1 - keep));
    sts_entries_add_into(call, &entries, average.tensor);
    return PLUS(old, entries.values);
}

static gboolean sparse_adam(StsCall *call) {
    if (!sts_tensor_is_sparse(ARG(GRADIENT).tensor))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("SparseAdam takes only sparse gradients; use Adam, or make the "
                               "layer with sparse=True"));
    for (int place = PARAMETER; place <= SQUARE; place++) {
        const StsTensor *tensor = ARG(place).tensor, *grad = ARG(GRADIENT).tensor;
        if (place != GRADIENT && !sts_need_dense(call, tensor))
            return FALSE;
        if (!sts_tensor_same_shape(tensor, grad))
            return sts_call_fail(call, STS_ERROR_SIZE_MISMATCH,
                                 _("%s() needs two tensors of one shape, but got %s and %s"),
                                 call->entry->name,
                                 sts_sizes_text(tensor->rank, tensor->shape).text,
                                 sts_sizes_text(grad->rank, grad->shape).text);
    }
    /* With shapes only, the entries cannot be merged, and there is nothing to write. */
    if (!call->has_values)
        return TRUE;
    StsEntries entries = sts_entries_coalesce(call, sts_entries_of(call, ARG(GRADIENT).tensor));
    const StsValue grad =
        sts_call_get_flag(call, "maximize") ? NEGATED(entries.values) : entries.values;
    const double beta1 = setting(call, "beta1"), beta2 = setting(call, "beta2");
    const double step = setting(call, "step");
    const StsValue mean = blend(call, entries, ARG(MEAN), grad, beta1);
    const StsValue square = blend(call, entries, ARG(SQUARE), SQUARED(grad), beta2);
    const double rate = setting(call, "lr") * sqrt(1 - pow(beta2, step)) / (1 - pow(beta1, step));
    entries.values =
        TIMES(OVER(mean, PLUS(OP("sqrt", square), NUM(setting(call, "eps")))), NUM(-rate));
    sts_entries_add_into(call, &entries, ARG(PARAMETER).tensor);
    return call->error == NULL;
}

static const StsOp ops[] = {
    {"sparse_adam_step(Tensor! param, Tensor grad, Tensor! exp_avg, Tensor! exp_avg_sq, *, "
     "float lr=0.001, int step=1, float beta1=0.9, float beta2=0.999, float eps=1e-08, "
     "bool maximize=False) -> None",
     .compose = sparse_adam, .flags = STS_TRAINING_OP | STS_OP_TAKES_COMPOUNDS,
     .caption = N_("%s moves as Adam does, but only the cells in which the gradient has entries.")},
};

const StsOpFamily sts_sparse_update_family = {N_("Sparse"), ops, G_N_ELEMENTS(ops)};
