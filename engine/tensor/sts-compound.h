/* A sparse or quantized tensor: one that is made of dense tensors, its parts.
 *
 * Such a tensor has its shape, strides of 0 and a storage without values, which owns the parts. So
 * whatever shares a storage, as detach() does, shares the parts, and code that knows only dense
 * tensors finds no values to misread. A quantized tensor has the dtype of its integers. */
#pragma once

#include "engine/tensor/sts-encoding.h"
#include "engine/tensor/sts-tensor.h"

typedef struct {
    StsEncoding encoding;
    StsTensor *parts[STS_MAX_PARTS]; /* (owned): without history; NULL beyond the last */
} StsCompound;

/* Takes aliases of the parts of @model, which the caller has checked against the shape.
 * Returns: (transfer full): a tensor with the dtype and device of the stored part. */
StsTensor *sts_tensor_new_compound(const StsCompound *model, int rank, const int64_t *shape,
                                   GError **error);
/* Gives @self, and all that share its storage, what @source holds. They have one shape and form
 * and, if quantized, the same scales. */
gboolean sts_tensor_assign_compound(StsTensor *self, const StsTensor *source, GError **error);

/* The `release` of such a storage, by which it is known. */
void sts_compound_free(void *self);

/* Returns: (transfer none) (nullable): NULL for a dense tensor. */
static inline const StsCompound *sts_tensor_get_compound(const StsTensor *self) {
    return self->storage->release == sts_compound_free ? self->storage->release_data : NULL;
}

static inline bool sts_tensor_is_sparse(const StsTensor *self) {
    const StsCompound *compound = sts_tensor_get_compound(self);
    return compound != NULL && sts_form_is_sparse(compound->encoding.form);
}

static inline bool sts_tensor_is_quantized(const StsTensor *self) {
    return sts_tensor_get_compound(self) != NULL && !sts_tensor_is_sparse(self);
}

/* Returns: (transfer none): the values of a sparse tensor, the integers of a quantized one, or a
 * dense one itself. */
static inline StsTensor *sts_tensor_get_stored(const StsTensor *self) {
    const StsCompound *compound = sts_tensor_get_compound(self);
    return compound != NULL ? compound->parts[STS_PART_STORED] : (StsTensor *)self;
}

/* Of a quantized tensor: PyTorch's name of its scheme, such as "per_tensor_affine". */
const char *sts_compound_name_scheme(const StsCompound *self);
/* The bytes of the storages that hold @self. */
int64_t sts_tensor_count_storage_bytes(const StsTensor *self);
/* Fails with @code, and says how to get a dense tensor, unless @self is one.
 * @what: (nullable): the name of the function that needs it. */
gboolean sts_tensor_check_dense(const StsTensor *self, const char *what, StsErrorCode code,
                                GError **error);

/* In sts-storage.c. Returns: (transfer full): a storage that takes no memory and has no values. */
StsStorage *sts_storage_new_hollow(StsDevice device, int64_t n_bytes, GDestroyNotify release,
                                   void *release_data);
