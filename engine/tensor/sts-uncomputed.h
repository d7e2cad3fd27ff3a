/* Values that do not exist because the kernel that was to write them did not run. Such a storage
 * keeps its device and its place in the allocator, and whatever is computed from it has no values
 * either. */
#pragma once

#include "engine/tensor/sts-storage.h"

/* Fails if NumPy or a buffer could still read the old values. */
gboolean sts_storage_forget_values(StsStorage *self, GError **error);
/* Returns: FALSE, with an STS_ERROR_NO_VALUES that says why there are none. */
gboolean sts_fail_uncomputed(GError **error);

/* A stand-in of the backward pass has the id 0, and the storage of a sparse or quantized tensor,
 * whose values are in its parts, has a `release`. */
static inline bool sts_storage_is_uncomputed(const StsStorage *self) {
    return !self->has_values && self->id != 0 && self->release == NULL &&
           sts_device_has_values(self->device);
}
