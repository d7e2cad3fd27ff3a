/* Fitting gradients to their tensors, and adding them up. */
#include "engine/ops/autograd/sts-autograd-private.h"
#include "engine/tensor/sts-compound.h"

static StsTensor *sum_to(StsCall *call, StsTensor *grad, int rank, const int64_t *shape) {
    if (grad == NULL || sts_shape_equal(grad->rank, grad->shape, rank, shape))
        return grad;
    int64_t dims[STS_MAX_RANK];
    int n_dims = 0, n_leading = grad->rank - rank;
    bool fits = n_leading >= 0, keeps = false;
    for (int dim = 0; fits && dim < grad->rank; dim++) {
        if (dim >= n_leading && shape[dim - n_leading] == grad->shape[dim])
            continue;
        keeps = dim >= n_leading;
        fits = !keeps || shape[dim - n_leading] == 1;
        dims[n_dims++] = dim;
    }
    if (!fits) {
        sts_call_fail(call, STS_ERROR_SIZE_MISMATCH,
                      _("a gradient of shape %s does not fit its tensor, of shape %s"),
                      sts_sizes_text(grad->rank, grad->shape).text,
                      sts_sizes_text(rank, shape).text);
        return NULL;
    }
    grad = STS_DO(call, "sum", STS_TENSOR(grad), STS_INTS(n_dims, dims), STS_FLAG(keeps));
    return keeps && n_leading > 0 ? STS_DO(call, "view", STS_TENSOR(grad), STS_INTS(rank, shape))
                                  : grad;
}

StsTensor *sts_grad_sum_to(StsCall *call, StsTensor *grad, const StsTensor *model) {
    return call->error == NULL ? sum_to(call, grad, model->rank, model->shape) : NULL;
}

StsTensor *sts_accumulate_fit(StsCall *call, StsTensor *grad, const StsOutline *outline) {
    if (outline->has_values && !sts_tensor_has_values(sts_tensor_get_stored(grad))) {
        sts_call_fail(call, STS_ERROR_NO_VALUES,
                      _("a gradient without values cannot go to a tensor that has them"));
        return NULL;
    }
    grad = sum_to(call, grad, outline->rank, outline->shape);
    if (grad != NULL && sts_dtype_kind(grad->dtype) == STS_KIND_COMPLEX &&
        sts_dtype_kind(outline->dtype) != STS_KIND_COMPLEX)
        grad = STS_DO(call, "real", STS_TENSOR(grad));
    if (grad != NULL && (grad->dtype != outline->dtype ||
                         !sts_device_equal(sts_tensor_get_device(grad), outline->device)))
        grad = STS_DO(call, "to", STS_TENSOR(grad), STS_DEVICE(outline->device),
                      STS_DTYPE(outline->dtype));
    return grad;
}

static bool can_overwrite(const StsTensor *tensor) {
    return !sts_grad_get_enabled() && tensor->references == 1 && !tensor->is_inference &&
           tensor->storage->references == 1 && !tensor->storage->borrowed &&
           sts_tensor_is_dense(tensor);
}

/* @value: (nullable): held by a call that has failed if it is NULL. */
static void replace(StsTensor **place, StsTensor *value) {
    if (value == NULL)
        return;
    g_autoptr(StsTensor) former = *place;
    *place = sts_tensor_ref(value);
}

/* A sparse gradient can be added to a dense one, but not the other way round. */
static StsTensor *add(StsCall *call, StsTensor *sum, StsTensor *grad, bool in_place) {
    if (!sts_tensor_is_sparse(sum))
        return STS_DO(call, in_place ? "add_" : "add", STS_TENSOR(sum), STS_TENSOR(grad));
    if (!sts_tensor_is_sparse(grad))
        return STS_DO(call, "add", STS_TENSOR(grad), STS_TENSOR(sum));
    const StsForm form = sts_tensor_get_compound(sum)->encoding.form;
    grad = STS_DO(call, "to_sparse", STS_TENSOR(grad), STS_NONE, STS_FORM(sts_form_name(form)));
    return STS_DO(call, "add", STS_TENSOR(sum), STS_TENSOR(grad));
}

void sts_accumulate_sum(StsCall *call, StsTensor **sum, StsTensor *grad) {
    if (*sum == NULL) {
        *sum = grad;
        return;
    }
    StsTensor *total = add(call, *sum, grad, can_overwrite(*sum));
    replace(sum, total);
    sts_call_drop(call, total);
    sts_tensor_unref(grad);
}

void sts_accumulate_retained(StsCall *call, StsTensor *tensor, StsTensor *grad) {
    bool is_fresh = tensor->grad == NULL;
    const StsValue format =
        sts_tensor_is_sparse(grad) ? STS_NONE : STS_FORMAT(STS_FORMAT_CONTIGUOUS);
    replace(&tensor->grad, is_fresh ? STS_DO(call, "clone", STS_TENSOR(grad), format)
                                    : add(call, tensor->grad, grad, false));
    if (call->error == NULL)
        STS_ANNOUNCE(grad_changed, tensor, is_fresh ? STS_GRAD_FRESH : STS_GRAD_ADDED);
}

/* A dense leaf's gradient has the leaf's strides, and any other's is contiguous. */
static StsTensor *adopt(StsCall *call, const StsTensor *leaf, StsTensor *grad) {
    if (sts_tensor_is_sparse(grad))
        return STS_DO(call, "clone", STS_TENSOR(grad));
    StsLayout layout;
    if (sts_tensor_is_dense(leaf) && sts_tensor_same_shape(leaf, grad))
        sts_tensor_get_layout(leaf, &layout);
    else
        sts_layout_init(&layout, grad->rank, grad->shape);
    bool can_steal = !sts_grad_get_enabled() && grad->references == 1;
    for (int dim = 0; dim < grad->rank; dim++)
        can_steal &= grad->shape[dim] == 1 ? grad->strides[dim] != 0
                                           : grad->strides[dim] == layout.strides[dim];
    if (can_steal)
        return sts_call_hold(call, sts_tensor_new_alias(grad));
    layout.offset = 0;
    StsTensor *copy =
        sts_call_hold(call, sts_tensor_new_strided(&layout, grad->dtype,
                                                   sts_tensor_get_device(grad), &call->error));
    return STS_DO(call, "copy_", STS_TENSOR(copy), STS_TENSOR(grad));
}

static void apply(StsAutogradNode *node, StsNodeRun *run) {
    StsTensor *leaf = node->leaf, *grad = run->incoming[0];
    bool is_fresh = leaf->grad == NULL;
    if (!leaf->is_variable)
        return;
    replace(&leaf->grad, is_fresh ? adopt(run->call, leaf, grad)
                                  : add(run->call, leaf->grad, grad, !sts_grad_get_enabled()));
    if (run->call->error == NULL)
        STS_ANNOUNCE(grad_changed, leaf, is_fresh ? STS_GRAD_FRESH : STS_GRAD_ADDED);
}

StsAutogradNode *sts_accumulate_node_new(StsTensor *leaf) {
    static const StsNodeClass class = {STS_NODE_ACCUMULATE, sizeof(StsAutogradNode), apply};
    StsAutogradNode *self = sts_node_new(&class, "AccumulateGrad", 0, &leaf, 1, 0, 0, NULL);
    self->leaf = sts_tensor_ref(leaf);
    leaf->accumulator = self;
    STS_ANNOUNCE(node_made, self);
    return self;
}
