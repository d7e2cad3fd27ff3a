/* A strided view of a storage. Reference-counted; use the engine from one thread at a time. */
#pragma once

#include "engine/tensor/sts-backend.h"
#include "engine/tensor/sts-error.h"
#include "engine/tensor/sts-layout.h"
#include "engine/tensor/sts-storage.h"

#define STS_INLINE_RANK 6

typedef struct StsTensor StsTensor;
typedef struct StsAutogradNode StsAutogradNode;

/* How a view came to be, which decides whether it may be written while a graph is recorded. */
typedef enum {
    STS_VIEW_PLAIN,
    STS_VIEW_ONE_OF_MANY, /* from split, unbind and the like */
    STS_VIEW_IN_NO_GRAD,
    STS_VIEW_IN_INFERENCE,
    STS_VIEW_IN_FUNCTION, /* returned by a custom Function */
} StsViewOrigin;

/* Counts the writes through a tensor and its views where the storage's count will not do. */
typedef struct {
    int references;
    uint64_t count;
} StsVersionCounter;

/* Read the fields freely; change the layout only through sts_tensor_set_layout(). */
struct StsTensor {
    int references;
    uint64_t id; /* from 1, never reused in a process */
    StsStorage *storage;
    StsDtype dtype;
    int rank;
    int64_t *shape;
    int64_t *strides; /* in elements */
    int64_t offset;   /* in elements */
    int64_t numel;
    StsTensor *base; /* (owned) (nullable): the tensor this is a view of, never itself a view */
    StsVersionCounter *counter; /* (owned) (nullable) */

    /* Autograd's fields; only engine/ops/autograd writes them. */
    bool requires_grad;
    bool is_variable;  /* a leaf that was itself asked to require a gradient */
    bool is_inference; /* made under inference_mode */
    bool retains_grad;
    StsViewOrigin view_origin;
    int grad_slot;                /* which result of grad_fn it is */
    uint64_t history_version;     /* of a view: its version when grad_fn was last right */
    StsAutogradNode *grad_fn;     /* (owned) (nullable): NULL for a leaf */
    StsAutogradNode *accumulator; /* (nullable): a leaf's AccumulateGrad, which owns the leaf */
    StsTensor *grad;              /* (owned) (nullable) */
    struct StsHook *hooks;        /* (owned) (nullable): of a leaf */

    bool keeps_wrapper;  /* see sts_tensor_keep_wrapper() */
    void *wrapper;       /* the binding's object for it, not owned */
    uint64_t record_tag; /* the recorder's note of it; 0 if it has none */
    int64_t inline_dims[2 * STS_INLINE_RANK];
};

/* These return (transfer full) a tensor, or NULL with @error. New memory is uninitialised. */
StsTensor *sts_tensor_new(int rank, const int64_t *shape, StsDtype dtype, StsDevice device,
                          GError **error);
StsTensor *sts_tensor_new_strided(const StsLayout *layout, StsDtype dtype, StsDevice device,
                                  GError **error);
/* Fails if @layout has a negative stride or reaches outside @storage. */
StsTensor *sts_tensor_new_on_storage(StsStorage *storage, const StsLayout *layout, StsDtype dtype,
                                     GError **error);
/* The same on the storage of @self, remembering the base. */
StsTensor *sts_tensor_new_view(StsTensor *self, const StsLayout *layout, StsDtype dtype,
                               GError **error);
/* Returns: (transfer full): a tensor with the storage, layout and version of @self, and with no
 * base and no history. */
StsTensor *sts_tensor_new_alias(const StsTensor *self);

StsTensor *sts_tensor_ref(StsTensor *self);
void sts_tensor_unref(StsTensor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsTensor, sts_tensor_unref)

/* What higher layers do for a tensor; each sets its own member once. */
typedef struct {
    void (*forget_history)(StsTensor *self); /* frees grad_fn, grad and hooks */
    void (*hold_wrapper)(void *wrapper);
    void (*release_wrapper)(void *wrapper);
} StsTensorCallbacks;
extern StsTensorCallbacks sts_tensor_callbacks;

/* From now on the wrapper, which owns one reference, is held for as long as there is another. */
void sts_tensor_keep_wrapper(StsTensor *self);

/* Tensor._version: the writes through @self, its views and what was detached from it. */
static inline uint64_t sts_tensor_get_version(const StsTensor *self) {
    return self->counter != NULL ? self->counter->count
                                 : self->storage->version - self->storage->private_writes;
}
void sts_tensor_count_write(StsTensor *self);
/* From now on @self counts its writes, from @version, apart from the others on its storage. */
void sts_tensor_count_apart(StsTensor *self, uint64_t version);

void sts_tensor_get_layout(const StsTensor *self, StsLayout *layout);
/* Changes @self in place, growing its storage if @layout needs more. */
gboolean sts_tensor_set_layout(StsTensor *self, const StsLayout *layout, GError **error);
/* Makes @self show what @source shows, as `self.set_(source)` does. */
void sts_tensor_become(StsTensor *self, const StsTensor *source);

static inline StsDevice sts_tensor_get_device(const StsTensor *self) {
    return self->storage->device;
}
static inline bool sts_tensor_has_values(const StsTensor *self) {
    return self->storage->has_values;
}
/* The device address of the first element; NULL if the storage has no memory. */
void *sts_tensor_get_data(const StsTensor *self);
bool sts_tensor_is_contiguous(const StsTensor *self, StsMemoryFormat format);
/* Contiguous in some order of its dims. */
bool sts_tensor_is_dense(const StsTensor *self);
bool sts_tensor_same_shape(const StsTensor *a, const StsTensor *b);

typedef enum { STS_OVERLAP_NONE, STS_OVERLAP_SAME, STS_OVERLAP_PARTIAL } StsOverlap;
/* SAME: element for element. PARTIAL: their address ranges meet in any other way. */
StsOverlap sts_tensor_overlap(const StsTensor *a, const StsTensor *b);

/* @self as a primitive takes it. Valid while @self lives unchanged. */
StsOperand sts_tensor_operand(const StsTensor *self);
/* The storage of @self seen through another @layout, which must outlive the result. */
StsOperand sts_tensor_operand_as(const StsTensor *self, const StsLayout *layout);
/* Returns: (transfer none): the back end of a tensor that has values. */
const StsBackend *sts_tensor_get_backend(const StsTensor *self);

/* PyTorch's two refusals before a write: elements of @self share a slot; @self and @source, both
 * dense, overlap in part. */
gboolean sts_tensor_check_writable(const StsTensor *self, GError **error);
gboolean sts_tensor_check_apart(const StsTensor *self, const StsTensor *source, GError **error);

/* Copies with conversion, between devices too; @source must broadcast to @self and may overlap
 * it. Only checks the shapes when @self has no values. */
gboolean sts_tensor_copy(StsTensor *self, const StsTensor *source, GError **error);
/* The same, but if @non_blocking the host need not wait for a copy to or from pinned memory. */
gboolean sts_tensor_copy_with(StsTensor *self, const StsTensor *source, bool non_blocking,
                              GError **error);
/* These wait for the device, and fail with STS_ERROR_NO_VALUES where only shapes exist. */
gboolean sts_tensor_read_item(const StsTensor *self, StsScalar *item, GError **error);
/* Returns: (transfer full): a contiguous CPU tensor with the same values; @self if it is one. */
StsTensor *sts_tensor_to_host(StsTensor *self, GError **error);
/* The same outside any op. @reason: a static name for the wait in a profile, such as "print". */
StsTensor *sts_tensor_read(StsTensor *self, const char *reason, GError **error);
