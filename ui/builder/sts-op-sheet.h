/* The operation palette. */
#pragma once

#include "ui/builder/sts-sheet.h"

#define STS_TYPE_OP_SHEET (sts_op_sheet_get_type())
G_DECLARE_FINAL_TYPE(StsOpSheet, sts_op_sheet, STS, OP_SHEET, StsSheet)

/* @tensor: the one that calls start from, or -1 for none. @n_gpus: how many to offer.
 * Returns: (transfer floating) (nullable): a sheet to be started with @script. */
StsSheet *sts_op_sheet_new(const StsScript *script, int tensor, int n_gpus, GError **error);
