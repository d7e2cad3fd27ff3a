#include "engine/tensor/sts-tensor.h"

#include <glib/gi18n-lib.h>

StsTensorCallbacks sts_tensor_callbacks;

static void free_dims(StsTensor *self) {
    if (self->shape != self->inline_dims)
        g_free(self->shape);
}

static void store_layout(StsTensor *self, const StsLayout *layout) {
    free_dims(self);
    self->rank = layout->rank;
    self->offset = layout->offset;
    self->numel = sts_shape_numel(layout->rank, layout->shape);
    self->shape = layout->rank <= STS_INLINE_RANK ? self->inline_dims
                                                  : g_new(int64_t, 2 * (gsize)layout->rank);
    self->strides = self->shape + layout->rank;
    for (int dim = 0; dim < layout->rank; dim++) {
        self->shape[dim] = layout->shape[dim];
        self->strides[dim] = layout->strides[dim];
    }
}

/* Returns: the bytes that a storage needs to hold @layout, or -1 with @error. */
static int64_t measure(const StsLayout *layout, StsDtype dtype, GError **error) {
    if (!sts_shape_check(layout->rank, layout->shape, error))
        return -1;
    bool backwards = layout->offset < 0;
    for (int dim = 0; dim < layout->rank; dim++)
        backwards |= layout->strides[dim] < 0;
    if (backwards) {
        sts_fail(error, STS_ERROR_INVALID,
                 _("strides and offsets cannot be negative, but these are %s and %lld"),
                 sts_sizes_text(layout->rank, layout->strides).text, STS_LL(layout->offset));
        return -1;
    }
    int64_t extent = sts_layout_extent(layout), size = (int64_t)sts_dtype_size(dtype), n_bytes;
    if (extent < 0 || __builtin_mul_overflow(extent, size, &n_bytes)) {
        sts_fail(error, STS_ERROR_INVALID,
                 _("the shape %s with strides %s needs more bytes than 64 bits can count"),
                 sts_sizes_text(layout->rank, layout->shape).text,
                 sts_sizes_text(layout->rank, layout->strides).text);
        return -1;
    }
    return n_bytes;
}

/* @storage: (transfer full) */
static StsTensor *assemble(StsStorage *storage, const StsLayout *layout, StsDtype dtype) {
    static uint64_t last_id;
    StsTensor *self = g_new(StsTensor, 1);
    *self = (StsTensor){.references = 1, .id = ++last_id, .storage = storage, .dtype = dtype};
    self->shape = self->inline_dims;
    store_layout(self, layout);
    return self;
}

StsTensor *sts_tensor_new(int rank, const int64_t *shape, StsDtype dtype, StsDevice device,
                          GError **error) {
    if (!sts_shape_check(rank, shape, error))
        return NULL;
    StsLayout layout;
    sts_layout_init(&layout, rank, shape);
    return sts_tensor_new_strided(&layout, dtype, device, error);
}

StsTensor *sts_tensor_new_strided(const StsLayout *layout, StsDtype dtype, StsDevice device,
                                  GError **error) {
    int64_t n_bytes = measure(layout, dtype, error);
    StsStorage *storage = n_bytes < 0 ? NULL : sts_storage_new(device, n_bytes, error);
    return storage == NULL ? NULL : assemble(storage, layout, dtype);
}

StsTensor *sts_tensor_new_on_storage(StsStorage *storage, const StsLayout *layout, StsDtype dtype,
                                     GError **error) {
    int64_t n_bytes = measure(layout, dtype, error), size = (int64_t)sts_dtype_size(dtype);
    if (n_bytes < 0)
        return NULL;
    if (n_bytes > storage->n_bytes) {
        sts_fail(error, STS_ERROR_INVALID,
                 _("the shape %s with strides %s and offset %lld reaches slot %lld, but the "
                   "storage's length is %lld"),
                 sts_sizes_text(layout->rank, layout->shape).text,
                 sts_sizes_text(layout->rank, layout->strides).text, STS_LL(layout->offset),
                 STS_LL(n_bytes / size - 1), STS_LL(storage->n_bytes / size));
        return NULL;
    }
    return assemble(sts_storage_ref(storage), layout, dtype);
}

static void share_version(StsTensor *self, const StsTensor *source) {
    self->is_inference = source->is_inference;
    self->counter = source->counter;
    if (self->counter != NULL)
        self->counter->references++;
}

static void drop_counter(StsTensor *self) {
    if (self->counter != NULL && --self->counter->references == 0)
        g_free(self->counter);
}

StsTensor *sts_tensor_new_view(StsTensor *self, const StsLayout *layout, StsDtype dtype,
                               GError **error) {
    StsTensor *view = sts_tensor_new_on_storage(self->storage, layout, dtype, error);
    if (view == NULL)
        return NULL;
    view->base = sts_tensor_ref(self->base != NULL ? self->base : self);
    share_version(view, self);
    view->view_origin = self->view_origin;
    view->history_version = sts_tensor_get_version(view);
    return view;
}

StsTensor *sts_tensor_new_alias(const StsTensor *self) {
    StsLayout layout;
    sts_tensor_get_layout(self, &layout);
    StsTensor *alias = assemble(sts_storage_ref(self->storage), &layout, self->dtype);
    share_version(alias, self);
    return alias;
}

StsTensor *sts_tensor_ref(StsTensor *self) {
    if (self->references++ == 1 && self->keeps_wrapper)
        sts_tensor_callbacks.hold_wrapper(self->wrapper);
    return self;
}

void sts_tensor_unref(StsTensor *self) {
    while (self != NULL && --self->references == 0) {
        StsTensor *base = self->base;
        sts_storage_unref(self->storage);
        if (self->grad_fn != NULL || self->grad != NULL || self->hooks != NULL)
            sts_tensor_callbacks.forget_history(self);
        drop_counter(self);
        free_dims(self);
        g_free(self);
        self = base;
    }
    if (self != NULL && self->references == 1 && self->keeps_wrapper)
        sts_tensor_callbacks.release_wrapper(self->wrapper);
}

void sts_tensor_keep_wrapper(StsTensor *self) {
    if (!self->keeps_wrapper && self->references > 1)
        sts_tensor_callbacks.hold_wrapper(self->wrapper);
    self->keeps_wrapper = true;
}

void sts_tensor_count_write(StsTensor *self) {
    self->storage->version++;
    if (self->counter != NULL) {
        self->counter->count++;
        self->storage->private_writes++;
    }
}

void sts_tensor_count_apart(StsTensor *self, uint64_t version) {
    drop_counter(self);
    self->counter = g_new(StsVersionCounter, 1);
    *self->counter = (StsVersionCounter){1, version};
}

void sts_tensor_get_layout(const StsTensor *self, StsLayout *layout) {
    layout->rank = self->rank;
    layout->offset = self->offset;
    for (int dim = 0; dim < self->rank; dim++) {
        layout->shape[dim] = self->shape[dim];
        layout->strides[dim] = self->strides[dim];
    }
}

gboolean sts_tensor_set_layout(StsTensor *self, const StsLayout *layout, GError **error) {
    int64_t n_bytes = measure(layout, self->dtype, error);
    if (n_bytes < 0 || !sts_storage_grow(self->storage, n_bytes, error))
        return FALSE;
    store_layout(self, layout);
    return TRUE;
}

void sts_tensor_become(StsTensor *self, const StsTensor *source) {
    StsLayout layout;
    sts_tensor_get_layout(source, &layout);
    g_autoptr(StsStorage) former = self->storage;
    self->storage = sts_storage_ref(source->storage);
    self->dtype = source->dtype;
    store_layout(self, &layout);
    if (former != self->storage)
        g_clear_pointer(&self->base, sts_tensor_unref);
}

/* An empty tensor's offset may lie anywhere, so it gets the start of its storage. */
static void *address(const StsTensor *self, int64_t offset) {
    int64_t size = (int64_t)sts_dtype_size(self->dtype);
    char *data = self->storage->data;
    return data == NULL || offset > self->storage->n_bytes / size ? data : data + offset * size;
}

void *sts_tensor_get_data(const StsTensor *self) { return address(self, self->offset); }

bool sts_tensor_is_contiguous(const StsTensor *self, StsMemoryFormat format) {
    StsLayout layout;
    sts_tensor_get_layout(self, &layout);
    return sts_layout_is_contiguous(&layout, format);
}

bool sts_tensor_is_dense(const StsTensor *self) {
    StsLayout layout;
    sts_tensor_get_layout(self, &layout);
    return sts_layout_is_dense(&layout);
}

bool sts_tensor_same_shape(const StsTensor *a, const StsTensor *b) {
    return sts_shape_equal(a->rank, a->shape, b->rank, b->shape);
}

/* Two borrowed storages can be the same memory, so addresses are compared, not storages. */
static void find_range(const StsTensor *self, uintptr_t *start, uintptr_t *end) {
    uintptr_t size = sts_dtype_size(self->dtype);
    *start = (uintptr_t)self->storage->data + (uintptr_t)self->offset * size;
    *end = *start + size;
    for (int dim = 0; dim < self->rank; dim++)
        *end += (uintptr_t)(self->shape[dim] - 1) * (uintptr_t)self->strides[dim] * size;
}

StsOverlap sts_tensor_overlap(const StsTensor *a, const StsTensor *b) {
    bool addressed = a->storage->data != NULL && b->storage->data != NULL &&
                     sts_device_equal(a->storage->device, b->storage->device);
    if (a->numel == 0 || b->numel == 0 || (a->storage != b->storage && !addressed))
        return STS_OVERLAP_NONE;
    uintptr_t a_start, a_end, b_start, b_end;
    find_range(a, &a_start, &a_end);
    find_range(b, &b_start, &b_end);
    if (a_end <= b_start || b_end <= a_start)
        return STS_OVERLAP_NONE;
    bool same = a_start == b_start && a_end == b_end && sts_tensor_same_shape(a, b);
    for (int dim = 0; same && dim < a->rank; dim++)
        same = a->shape[dim] == 1 || a->strides[dim] == b->strides[dim];
    return same ? STS_OVERLAP_SAME : STS_OVERLAP_PARTIAL;
}

StsOperand sts_tensor_operand(const StsTensor *self) {
    return (StsOperand){sts_tensor_get_data(self),
                        self->dtype,
                        self->storage->device.index,
                        self->rank,
                        self->shape,
                        self->strides};
}

StsOperand sts_tensor_operand_as(const StsTensor *self, const StsLayout *layout) {
    return (StsOperand){address(self, layout->offset),
                        self->dtype,
                        self->storage->device.index,
                        layout->rank,
                        layout->shape,
                        layout->strides};
}

const StsBackend *sts_tensor_get_backend(const StsTensor *self) {
    return sts_backend_lookup(self->storage->device.type);
}
