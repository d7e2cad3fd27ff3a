/* A tensor as the New Tensor form describes it, and the code that makes it. */
#pragma once

#include "app/core/edit/sts-edit.h"

/* Beyond this, a literal is no longer something to read or edit. */
#define STS_MAX_TYPED_VALUES 1024

typedef enum {
    STS_FILL_RANGE,
    STS_FILL_ZEROS,
    STS_FILL_ONES,
    STS_FILL_RANDOM,
    STS_FILL_VALUES,
    STS_FILL_FILE,
    STS_N_FILLS,
} StsFill;

typedef struct {
    int64_t size;
    char *name; /* (nullable) */
    int origin; /* which axis of the tensor being edited it was, or -1 */
} StsAxisSpec;

/* Owns its strings. Change the number, order and sizes of axes only through the functions below,
 * which keep `order` and `values` in step. */
typedef struct {
    char *name;
    StsFill fill;
    int rank;
    StsAxisSpec axes[STS_MAX_RANK];
    int order[STS_MAX_RANK]; /* the axes as they lie in memory, outermost first */
    StsDtype dtype;
    bool spells_dtype; /* even where it is the one that PyTorch would pick */
    StsDevice device;  /* the first GPU has no index */
    GPtrArray *values; /* texts in row-major order; NULL until some are given */
    /* The values before one axis was last resized, since typing 12 passes through 1. */
    GPtrArray *uncut_values; /* (nullable) */
    int cut_axis;
    int64_t uncut_size;
    char *path; /* (nullable) */
    /* Read from code that says more than this struct can: only the axes may be changed. */
    bool is_axes_only;
} StsTensorSpec;

/* A float32 range on the CPU. */
StsTensorSpec *sts_tensor_spec_new(const char *name, int rank, const int64_t *shape);
void sts_tensor_spec_free(StsTensorSpec *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsTensorSpec, sts_tensor_spec_free)

/* Values keep their positions; new cells are 0. */
void sts_tensor_spec_set_size(StsTensorSpec *self, int axis, int64_t size);
void sts_tensor_spec_add_axis(StsTensorSpec *self, int64_t size);
void sts_tensor_spec_remove_axis(StsTensorSpec *self, int axis);
void sts_tensor_spec_move_axis(StsTensorSpec *self, int from, int to);
/* Forgets the values. */
void sts_tensor_spec_set_shape(StsTensorSpec *self, int rank, const int64_t *shape);
/* Moves an axis in memory only; @from and @to are positions in `order`. */
void sts_tensor_spec_move_in_memory(StsTensorSpec *self, int from, int to);
/* False, changing nothing, if @format is not for this rank. */
bool sts_tensor_spec_set_format(StsTensorSpec *self, StsMemoryFormat format);
/* STS_FORMAT_PRESERVE for an order that has no name. */
StsMemoryFormat sts_tensor_spec_get_format(const StsTensorSpec *self);
/* Fails if the number of elements overflows. */
gboolean sts_tensor_spec_get_layout(const StsTensorSpec *self, StsLayout *layout, GError **error);

/* @text: numbers between spaces or commas, one for each element, or nested lists, which also set
 * the shape. Changes nothing if it fails. */
gboolean sts_tensor_spec_parse_values(StsTensorSpec *self, const char *text, GError **error);
/* Returns: (transfer full): the values, a row of the last axis to a line; 1, 2, 3… by default. */
char *sts_tensor_spec_format_values(const StsTensorSpec *self);

/* Returns: (transfer full) (nullable): the assignment, without the comment that names the axes. */
char *sts_tensor_spec_write(const StsTensorSpec *self, GError **error);

/* Adds the tensor at the end of the script, or before the statement at which the script fails. */
StsEdit *sts_edit_add_tensor(const StsScript *script, const StsTensorSpec *spec, GError **error);
/* Returns: (transfer full) (nullable): what the script says of @tensor, or NULL with @error if it
 * does not spell out its sizes. */
StsTensorSpec *sts_edit_read_tensor(const StsScript *script, int tensor, GError **error);
/* @spec: from sts_edit_read_tensor(), changed in anything but its name. */
StsEdit *sts_edit_change_tensor(const StsScript *script, int tensor, const StsTensorSpec *spec,
                                GError **error);
