/* New Tensor, and the same form for a tensor that the script already makes. */
#pragma once

#include "app/core/edit/sts-tensor-spec.h"
#include "ui/builder/sts-sheet.h"

#define STS_TYPE_TENSOR_SHEET (sts_tensor_sheet_get_type())
G_DECLARE_FINAL_TYPE(StsTensorSheet, sts_tensor_sheet, STS, TENSOR_SHEET, StsSheet)

/* @tensor: the one to edit, or -1 for a new one. @n_gpus: how many to offer.
 * Returns: (transfer floating) (nullable): a sheet to be started with @script. */
StsSheet *sts_tensor_sheet_new(const StsScript *script, int tensor, int n_gpus, GError **error);
