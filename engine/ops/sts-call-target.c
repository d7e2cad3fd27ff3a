/* NAME_ and out=, done once for every op. */
#include <glib/gi18n-lib.h>

#include "engine/ops/sts-call-private.h"
#include "engine/ops/sts-compound-call.h"

static void check_apart(StsTensor *input, void *user_data) {
    StsCall *self = user_data;
    sts_tensor_check_apart(self->target, input, &self->error);
}

static gboolean check_target_device(StsCall *self) {
    StsDevice device = sts_tensor_get_device(self->target);
    /* A factory that names no device makes its result where `out` is. */
    if (self->op->explain == STS_EXPLAIN_CREATE && !self->names_device &&
        sts_device_has_values(device) == self->has_values)
        self->device = device;
    if (sts_device_equal(device, self->device) ||
        (device.type != STS_DEVICE_CUDA && self->device.type != STS_DEVICE_CUDA))
        return TRUE;
    return sts_call_fail(self, STS_ERROR_DEVICE,
                         _("%s() works on %s, but the tensor that it must write to is on %s; move "
                           "one with .to()"),
                         self->entry->name, sts_device_name(self->device).text,
                         sts_device_name(device).text);
}

gboolean sts_call_choose_target(StsCall *self) {
    if (sts_call_is_derived(self, STS_OP_IN_PLACE))
        self->target = self->args[0].tensor;
    else if (self->out.kind == STS_VALUE_TENSOR)
        self->target = self->out.tensor;
    else if (self->out.kind == STS_VALUE_TENSORS && self->out.count > 0)
        self->target = self->out.tensors[0];
    if (self->target != NULL && !check_target_device(self))
        return FALSE;
    if (self->target != NULL && sts_tensor_get_compound(self->target) != NULL)
        return sts_value_is_none(&self->out) ||
               sts_tensor_check_dense(self->target, self->entry->name, STS_ERROR_NOT_IMPLEMENTED,
                                      &self->error);
    if (self->target == NULL || !sts_tensor_check_writable(self->target, &self->error))
        return self->error == NULL;
    if (self->op->explain == STS_EXPLAIN_BROADCAST)
        sts_call_foreach_input(self, check_apart, self);
    return self->error == NULL;
}

typedef struct {
    const StsTensor *target;
    bool found;
} OverlapSearch;

static void find_partial_overlap(StsTensor *input, void *user_data) {
    OverlapSearch *search = user_data;
    search->found |= sts_tensor_overlap(search->target, input) == STS_OVERLAP_PARTIAL;
}

bool sts_call_can_write_target(const StsCall *self, const StsLayout *layout, StsDtype dtype) {
    const StsTensor *target = self->target;
    if (target == NULL || !(self->op->flags & STS_OP_DIRECT) || self->results.count > 0 ||
        target->dtype != dtype || sts_tensor_has_values(target) != self->has_values ||
        !sts_device_equal(sts_tensor_get_device(target), self->device) ||
        !sts_shape_equal(target->rank, target->shape, layout->rank, layout->shape))
        return false;
    OverlapSearch search = {target};
    sts_call_foreach_input(self, find_partial_overlap, &search);
    return !search.found;
}

static gboolean fit_shape(StsCall *self, StsTensor *target, const StsTensor *result) {
    if (sts_tensor_same_shape(target, result))
        return TRUE;
    if (sts_value_is_none(&self->out))
        return sts_call_fail(self, STS_ERROR_BROADCAST,
                             _("%s() works in place, so its result must keep the shape %s, but it "
                               "would have the shape %s; use the form that makes a new tensor"),
                             self->entry->name, sts_sizes_text(target->rank, target->shape).text,
                             sts_sizes_text(result->rank, result->shape).text);
    StsLayout model, layout;
    sts_tensor_get_layout(result, &model);
    sts_layout_init_like(&layout, &model);
    layout.offset = target->offset;
    return sts_tensor_set_layout(target, &layout, &self->error);
}

static gboolean write_result(StsCall *self, StsTensor *target, const StsTensor *result) {
    if (!sts_dtype_can_cast(result->dtype, target->dtype))
        return sts_call_fail(self, STS_ERROR_DTYPE,
                             _("the result of %s() is %s, which cannot be stored in a tensor of "
                               "%s; use the form that makes a new tensor, or convert it first"),
                             self->entry->name, sts_dtype_name(result->dtype),
                             sts_dtype_name(target->dtype));
    if (!fit_shape(self, target, result))
        return FALSE;
    if (sts_tensor_get_compound(target) != NULL)
        return sts_call_write_compound(self, target, result);
    /* In a shapes-only run, NumPy's memory keeps what it had. */
    if (sts_device_get_shapes_only() && !sts_tensor_has_values(result))
        return TRUE;
    return sts_tensor_check_writable(target, &self->error) &&
           sts_tensor_copy(target, result, &self->error);
}

static void replace_result(StsCall *self, int place, StsTensor *target) {
    g_autoptr(StsTensor) former = self->results.items[place];
    self->results.items[place] = sts_tensor_ref(target);
    sts_tensor_count_write(target);
}

gboolean sts_call_deliver(StsCall *self) {
    if (sts_call_is_derived(self, STS_OP_IN_PLACE_LAYOUT)) {
        sts_tensor_become(self->args[0].tensor, self->results.items[0]);
        replace_result(self, 0, self->args[0].tensor);
        return TRUE;
    }
    if (self->target == NULL)
        return TRUE;
    bool several = self->out.kind == STS_VALUE_TENSORS;
    if (several && self->out.count != self->results.count)
        return sts_call_fail(self, STS_ERROR_TYPE,
                             _("out= needs a tensor for each result of %s(): %d, not %d"),
                             self->entry->name, self->results.count, self->out.count);
    for (int place = 0; place < (several ? self->out.count : 1); place++) {
        StsTensor *target = several ? self->out.tensors[place] : self->target;
        const StsTensor *result = self->results.items[place];
        if (several && !sts_tensor_check_dense(target, self->entry->name, STS_ERROR_NOT_IMPLEMENTED,
                                               &self->error))
            return FALSE;
        if (result != target && !write_result(self, target, result))
            return FALSE;
        replace_result(self, place, target);
    }
    return TRUE;
}
