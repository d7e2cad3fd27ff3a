#include "engine/tensor/sts-compound.h"

#include <glib/gi18n-lib.h>

static StsCompound share(const StsCompound *model) {
    StsCompound copy = {model->encoding};
    for (int part = 0; part < sts_encoding_count_parts(&model->encoding); part++)
        copy.parts[part] = sts_tensor_new_alias(model->parts[part]);
    return copy;
}

static void drop_parts(const StsCompound *self) {
    for (int part = 0; part < STS_MAX_PARTS; part++)
        sts_tensor_unref(self->parts[part]);
}

void sts_compound_free(void *self) {
    drop_parts(self);
    g_free(self);
}

StsTensor *sts_tensor_new_compound(const StsCompound *model, int rank, const int64_t *shape,
                                   GError **error) {
    if (!sts_shape_check(rank, shape, error))
        return NULL;
    StsLayout layout = {.rank = rank};
    for (int dim = 0; dim < rank; dim++)
        layout.shape[dim] = shape[dim];
    const StsTensor *stored = model->parts[STS_PART_STORED];
    StsCompound *compound = g_new(StsCompound, 1);
    *compound = share(model);
    g_autoptr(StsStorage) storage =
        sts_storage_new_hollow(sts_tensor_get_device(stored),
                               (int64_t)sts_dtype_size(stored->dtype), sts_compound_free, compound);
    return sts_tensor_new_on_storage(storage, &layout, stored->dtype, error);
}

gboolean sts_tensor_assign_compound(StsTensor *self, const StsTensor *source, GError **error) {
    StsCompound *own = self->storage->release_data;
    const StsCompound *other = sts_tensor_get_compound(source);
    StsTensor *stored = own->parts[STS_PART_STORED];
    /* A quantized tensor has views, which must see the write. A sparse one may share its values
     * with the tensor that it was made from, which must not. */
    if (sts_tensor_is_quantized(self)) {
        sts_tensor_count_write(stored);
        return sts_tensor_check_writable(stored, error) &&
               sts_tensor_copy(stored, other->parts[STS_PART_STORED], error);
    }
    const StsCompound former = *own;
    *own = share(other);
    drop_parts(&former);
    return TRUE;
}

const char *sts_compound_name_scheme(const StsCompound *self) {
    if (self->encoding.axis == STS_PER_TENSOR)
        return "per_tensor_affine";
    return self->parts[STS_PART_ZERO_POINTS]->dtype == STS_INT64
               ? "per_channel_affine"
               : "per_channel_affine_float_qparams";
}

int64_t sts_tensor_count_storage_bytes(const StsTensor *self) {
    const StsCompound *compound = sts_tensor_get_compound(self);
    if (compound == NULL)
        return self->storage->n_bytes;
    int64_t n_bytes = 0;
    for (int part = 0; part < sts_encoding_count_parts(&compound->encoding); part++)
        if (__builtin_add_overflow(n_bytes, compound->parts[part]->storage->n_bytes, &n_bytes))
            return INT64_MAX;
    return n_bytes;
}

gboolean sts_tensor_check_dense(const StsTensor *self, const char *what, StsErrorCode code,
                                GError **error) {
    const StsCompound *compound = sts_tensor_get_compound(self);
    if (compound == NULL)
        return TRUE;
    const StsForm form = compound->encoding.form;
    const char *way_out = sts_form_is_sparse(form) ? "to_dense" : "dequantize";
    if (what == NULL)
        return sts_fail(error, code, _("this cannot take a %s tensor; call %s() on it first"),
                        sts_form_name(form), way_out);
    return sts_fail(error, code, _("%s() cannot take a %s tensor here; call %s() on it first"),
                    what, sts_form_name(form), way_out);
}
