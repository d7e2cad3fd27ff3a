/* What the printing of dense tensors and of those made of parts share. */
#pragma once

#include "engine/ops/exchange/sts-print.h"

/* The bracketed values of a dense tensor. Later lines are set in to where the first starts. */
gboolean sts_print_append_values(GString *text, StsTensor *tensor, const StsPrintOptions *options,
                                 GError **error);
/* Returns: (transfer full): "size=(2, 3)" */
char *sts_print_describe_size(const StsTensor *tensor);
/* Continues @text, which is "tensor(", for a sparse or quantized tensor, and adds the strings that
 * are to follow to @suffixes. */
gboolean sts_print_compound(GString *text, GPtrArray *suffixes, StsTensor *tensor,
                            const StsPrintOptions *options, GError **error);
