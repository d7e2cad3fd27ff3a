/* The entries of a tensor file as a tree, under a search field.
 *
 * Signals, both `void handler(StsTensorTree *, const StsFileEntry *, gpointer)`, for tensors only:
 *   "chosen"     the user moved to its row
 *   "activated"  by Enter or a double click */
#pragma once

#include <gtk/gtk.h>

#include "engine/formats/tensors/sts-tensor-file.h"

#define STS_TYPE_TENSOR_TREE (sts_tensor_tree_get_type())
G_DECLARE_FINAL_TYPE(StsTensorTree, sts_tensor_tree, STS, TENSOR_TREE, GtkBox)

/* @file: (nullable) */
void sts_tensor_tree_set_file(StsTensorTree *self, StsTensorFile *file);
/* Opens its groups, marks it and scrolls to it, without "chosen". NULL marks none. */
void sts_tensor_tree_select(StsTensorTree *self, const StsFileEntry *entry);
/* Returns: (nullable): NULL unless the marked row is a tensor's. */
const StsFileEntry *sts_tensor_tree_get_selected(StsTensorTree *self);
