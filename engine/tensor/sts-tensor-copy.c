/* Moving values between tensors, and between a device and the host. */
#include <glib/gi18n-lib.h>

#include "engine/tensor/device/sts-pinned.h"
#include "engine/tensor/device/sts-traffic.h"
#include "engine/tensor/sts-compound.h"
#include "engine/tensor/sts-uncomputed.h"

static const char *copy_reason = "copy";

static gboolean fail_without_values(const StsTensor *self, GError **error) {
    if (!sts_tensor_check_dense(self, NULL, STS_ERROR_INVALID, error))
        return FALSE;
    if (sts_storage_is_uncomputed(self->storage))
        return sts_fail_uncomputed(error);
    if (sts_tensor_get_device(self).type == STS_DEVICE_META)
        return sts_fail(error, STS_ERROR_NO_VALUES,
                        _("a tensor on the meta device has a shape but no values to read"));
    return sts_fail(error, STS_ERROR_NO_VALUES,
                    _("this needs a tensor's values, and a Shapes only run has none; run it on "
                      "the CPU"));
}

gboolean sts_tensor_check_writable(const StsTensor *self, GError **error) {
    StsLayout layout;
    sts_tensor_get_layout(self, &layout);
    if (!sts_layout_repeats_slots(&layout))
        return TRUE;
    return sts_fail(error, STS_ERROR_INVALID,
                    _("cannot write to a tensor with the strides %s: a stride of 0 makes several "
                      "elements share one slot; clone() it first"),
                    sts_sizes_text(self->rank, self->strides).text);
}

gboolean sts_tensor_check_apart(const StsTensor *self, const StsTensor *source, GError **error) {
    if (self->storage != source->storage ||
        sts_tensor_overlap(self, source) != STS_OVERLAP_PARTIAL || !sts_tensor_is_dense(self) ||
        !sts_tensor_is_dense(source))
        return TRUE;
    return sts_fail(error, STS_ERROR_INVALID,
                    _("the tensor being written shares some slots with one being read, so the "
                      "result would depend on the order of the work; clone() the one being read"));
}

/* Both are on one device, and @source broadcasts to @self. */
static gboolean copy_within_device(StsTensor *self, const StsTensor *source, GError **error) {
    if (!sts_tensor_has_values(self))
        return TRUE;
    StsLayout stretched;
    sts_tensor_get_layout(source, &stretched);
    return sts_layout_broadcast_to(&stretched, self->rank, self->shape, error) &&
           sts_tensor_get_backend(self)->copy(sts_tensor_operand(self),
                                              sts_tensor_operand_as(source, &stretched), error);
}

/* Returns: (transfer full): a contiguous copy of @self on @device. */
static StsTensor *pack(const StsTensor *self, StsDevice device, GError **error) {
    g_autoptr(StsTensor) packed =
        sts_tensor_new(self->rank, self->shape, self->dtype, device, error);
    /* Borrowed memory has values even in a shapes-only run, where new memory has none. */
    if (packed != NULL && !sts_tensor_has_values(packed)) {
        fail_without_values(packed, error);
        return NULL;
    }
    return packed != NULL && sts_tensor_copy(packed, self, error) ? g_steal_pointer(&packed) : NULL;
}

static gboolean ask_backend(const StsTransfer *transfer, void *to, const void *from,
                            GError **error) {
    static const int64_t step = 1;
    const StsBackend *source = sts_backend_lookup(transfer->from.type);
    const StsBackend *target = sts_backend_lookup(transfer->to.type);
    if (transfer->to.type == STS_DEVICE_CPU)
        return source->download(transfer->from.index, to, from, transfer->n_bytes, error);
    if (transfer->from.type == STS_DEVICE_CPU)
        return target->upload(transfer->to.index, to, from, transfer->n_bytes, error);
    return target->copy(
        (StsOperand){to, STS_UINT8, transfer->to.index, 1, &transfer->n_bytes, &step},
        (StsOperand){(void *)from, STS_UINT8, transfer->from.index, 1, &transfer->n_bytes, &step},
        error);
}

/* Queues the transfer on a real GPU without waiting, where CUDA allows that: from any memory of
 * the host, which it stages, but only to pinned memory. */
static gboolean start_transfer(const StsTransfer *transfer, void *to, const void *from,
                               const StsStorage *on_host, GError **error) {
    bool is_upload = transfer->from.type == STS_DEVICE_CPU;
    const StsGpuDevice *gpu = sts_gpus_get(is_upload ? transfer->to.index : transfer->from.index);
    if (gpu->driver == NULL || (!sts_pinned_use_on_gpu(on_host->data, gpu) && !is_upload))
        return ask_backend(transfer, to, from, error);
    return is_upload ? gpu->driver->start_upload(gpu->index, to, from, transfer->n_bytes, error)
                     : gpu->driver->start_download(gpu->index, to, from, transfer->n_bytes, error);
}

/* @to is NULL where only shapes exist, and then the transfer is only reported.
 * @unawaited: (nullable): the host's end, if the host need not wait. */
static gboolean move_bytes(const StsTransfer *transfer, void *to, const void *from,
                           const StsStorage *unawaited, GError **error) {
    const StsTrafficObserver *observer =
        sts_device_equal(transfer->from, transfer->to) ? NULL : sts_traffic_observer;
    if (observer != NULL)
        observer->beginning();
    gboolean done =
        to == NULL || (unawaited != NULL ? start_transfer(transfer, to, from, unawaited, error)
                                         : ask_backend(transfer, to, from, error));
    if (observer != NULL)
        observer->transferred(transfer);
    return done;
}

static bool has_form(const StsTensor *self, const StsLayout *layout, StsDtype dtype) {
    if (self->dtype != dtype ||
        !sts_shape_equal(self->rank, self->shape, layout->rank, layout->shape))
        return false;
    for (int dim = 0; dim < self->rank; dim++)
        if (self->shape[dim] > 1 && self->strides[dim] != layout->strides[dim])
            return false;
    return true;
}

/* Returns: (transfer full): @self if it has that form, and otherwise an empty tensor beside it. */
static StsTensor *find_stage(const StsTensor *self, const StsLayout *layout, StsDtype dtype,
                             GError **error) {
    return has_form(self, layout, dtype)
               ? sts_tensor_ref((StsTensor *)self)
               : sts_tensor_new_strided(layout, dtype, sts_tensor_get_device(self), error);
}

/* Only a run of bytes can cross, so an end that is not one goes through a temporary. As in PyTorch,
 * the dtype changes on the host, where that takes none of a GPU's memory. */
static gboolean copy_between_devices(StsTensor *self, const StsTensor *source, bool non_blocking,
                                     GError **error) {
    StsTransfer transfer = {sts_tensor_get_device(source), sts_tensor_get_device(self),
                            .reason = copy_reason};
    StsDtype dtype = transfer.to.type == STS_DEVICE_CPU ? source->dtype : self->dtype;
    StsLayout model, layout;
    sts_tensor_get_layout(self, &model);
    sts_layout_init_like(&layout, &model);
    g_autoptr(StsTensor) from = find_stage(source, &layout, dtype, error);
    g_autoptr(StsTensor) to = from != NULL ? find_stage(self, &layout, dtype, error) : NULL;
    if (to == NULL || (from != source && !copy_within_device(from, source, error)))
        return FALSE;
    transfer.n_bytes = self->numel * (int64_t)sts_dtype_size(dtype);
    transfer.is_pinned = from->storage->pinned || to->storage->pinned;
    transfer.is_blocking = !(non_blocking && transfer.is_pinned);
    const StsStorage *on_host = transfer.to.type == STS_DEVICE_CPU     ? to->storage
                                : transfer.from.type == STS_DEVICE_CPU ? from->storage
                                                                       : NULL;
    return move_bytes(&transfer, sts_tensor_get_data(to), sts_tensor_get_data(from),
                      non_blocking ? on_host : NULL, error) &&
           (to == self || copy_within_device(self, to, error));
}

gboolean sts_tensor_copy_with(StsTensor *self, const StsTensor *source, bool non_blocking,
                              GError **error) {
    StsLayout stretched;
    sts_tensor_get_layout(source, &stretched);
    if (!sts_tensor_check_dense(self, NULL, STS_ERROR_INVALID, error) ||
        !sts_layout_broadcast_to(&stretched, self->rank, self->shape, error))
        return FALSE;
    StsDevice to = sts_tensor_get_device(self), from = sts_tensor_get_device(source);
    if (self->numel == 0 || to.type == STS_DEVICE_META)
        return TRUE;
    if (sts_tensor_has_values(self) && !sts_tensor_has_values(source))
        return fail_without_values(source, error);
    if (!sts_device_equal(to, from) && from.type != STS_DEVICE_META)
        return copy_between_devices(self, source, non_blocking, error);
    StsOverlap overlap = sts_tensor_overlap(self, source);
    if (!sts_tensor_has_values(self) ||
        (overlap == STS_OVERLAP_SAME && self->dtype == source->dtype))
        return TRUE;
    if (overlap == STS_OVERLAP_NONE)
        return copy_within_device(self, source, error);
    g_autoptr(StsTensor) apart = pack(source, from, error);
    return apart != NULL && copy_within_device(self, apart, error);
}

gboolean sts_tensor_copy(StsTensor *self, const StsTensor *source, GError **error) {
    return sts_tensor_copy_with(self, source, false, error);
}

StsTensor *sts_tensor_to_host(StsTensor *self, GError **error) {
    if (!sts_tensor_has_values(self)) {
        fail_without_values(self, error);
        return NULL;
    }
    if (sts_tensor_get_device(self).type == STS_DEVICE_CPU &&
        sts_tensor_is_contiguous(self, STS_FORMAT_CONTIGUOUS))
        return sts_tensor_ref(self);
    return pack(self, STS_CPU, error);
}

StsTensor *sts_tensor_read(StsTensor *self, const char *reason, GError **error) {
    const char *outer = copy_reason;
    copy_reason = reason;
    StsTensor *host = sts_tensor_to_host(self, error);
    copy_reason = outer;
    return host;
}

gboolean sts_tensor_read_item(const StsTensor *self, StsScalar *item, GError **error) {
    *item = sts_scalar_int(0);
    if (self->numel != 1)
        return sts_fail_with_facts(
            error, STS_ERROR_ELEMENT_COUNT, (StsErrorFacts){0, {self->numel, 1}},
            _("only a tensor of one element can stand for a number, and this one has the shape %s"),
            sts_sizes_text(self->rank, self->shape).text);
    if (!sts_tensor_has_values(self))
        return fail_without_values(self, error);
    char element[2 * sizeof(double)];
    StsDtype dtype = self->dtype;
    StsTransfer transfer = {sts_tensor_get_device(self),
                            STS_CPU,
                            (int64_t)sts_dtype_size(dtype),
                            .is_pinned = true,
                            .is_blocking = true,
                            .reason = "item"};
    if (!move_bytes(&transfer, element, sts_tensor_get_data(self), NULL, error))
        return FALSE;
    *item = sts_scalar_load(dtype, element);
    return TRUE;
}
