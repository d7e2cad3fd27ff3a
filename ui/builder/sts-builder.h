/* The builder: forms and gestures that write lines of the script.
 *
 * Lay it over the centre and right panes, as an overlay child of a GtkOverlay. It shows itself
 * while a sheet is open and is invisible otherwise, so "notify::visible" tells when that is.
 *
 * @tensor is always an index into the workspace's current recording. Each action ends in one
 * undoable edit. One that cannot be made changes nothing and emits "refused" (const char *reason),
 * a whole sentence in plain text for the host to show. */
#pragma once

#include <adwaita.h>
#include <stdint.h>

#include "ui/sts-workspace.h"

G_BEGIN_DECLS

#define STS_TYPE_BUILDER (sts_builder_get_type())
G_DECLARE_FINAL_TYPE(StsBuilder, sts_builder, STS, BUILDER, AdwBin)

GtkWidget *sts_builder_new(StsWorkspace *workspace);

/* These open a sheet, in place of any that is open. */
void sts_builder_new_tensor(StsBuilder *self);
/* Starts from the selected tensor. */
void sts_builder_add_operation(StsBuilder *self);
void sts_builder_edit_sizes(StsBuilder *self, int tensor);
/* Sliders for size, stride and offset. */
void sts_builder_edit_strides(StsBuilder *self, int tensor);
/* As Cancel does. */
void sts_builder_close(StsBuilder *self);

/* Whether the script spells out the sizes of @tensor in a form that can be rewritten. */
gboolean sts_builder_can_edit_sizes(StsBuilder *self, int tensor);

/* @order: for each axis of the result, the axis of @tensor that goes there. */
void sts_builder_permute(StsBuilder *self, int tensor, const int *order);
void sts_builder_add_contiguous(StsBuilder *self, int tensor);
/* A CUDA kernel over @tensor, and its launch in blocks of @n_threads. */
void sts_builder_add_kernel(StsBuilder *self, int tensor, int n_threads);
/* Opens a popover that points at @area of @parent, whose size_allocate need do nothing for it.
 * @index: one entry for each axis of @tensor. */
void sts_builder_edit_cell(StsBuilder *self, int tensor, const int64_t *index, GtkWidget *parent,
                           const GdkRectangle *area);

G_END_DECLS
